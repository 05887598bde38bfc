(define table (make-weak-table))
(define (size) (length (table->list table)))

; Each value refers to its key, and every fifth key is kept.
(define kept '())
(times 200 (lambda (i)
  (let ((key (make-vector 1 i)))
    (table-set! table key (cons i key))
    (if (= (remainder i 5) 0) (set! kept (cons key kept))))))
(compact)
(map (lambda (key) (check (table-ref table key #f) (cons (vector-ref key 0) key))) kept)
; A stale word on the C stack may keep a few more.
(check (and (> (size) 39) (< (size) 50)) #t)

; A chain in which each value is the next key lives by its first key alone.
(set! table (make-weak-table))
(define first (list 'first))
(fold (lambda (i key) (let ((next (list i))) (table-set! table key next) next)) first (range 100))
(compact)
(check (size) 100)
(check (fold (lambda (i key) (table-ref table key #f)) first (range 100)) '(99))
(check (table-remove! table first) #t)
(check (table-ref table first 'absent) 'absent)

(check-error (lambda () (table-set! table 1 2)) "not an object")
