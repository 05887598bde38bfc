;; Threads, weak tables, a guardian and deep recursion, for Guile.
(use-modules (ice-9 threads) (srfi srfi-1))

(define table (make-weak-key-hash-table))
(define guardian (make-guardian))

(define (numerals n)
  (if (= n 0) '() (cons (number->string n) (numerals (- n 1)))))

(define (one-round thread round)
  (let ((key (list thread round)))
    (hashq-set! table key (numerals 10000))
    (guardian (list 1 2 3))
    (string->symbol (format #f "name-~a-~a" thread round))
    (call/cc (lambda (return)
               (return (fold + 0 (map (lambda (text) (* 1.5 (string->number text)))
                                      (hashq-ref table key))))))))

(define (start thread)
  (call-with-new-thread
   (lambda () (fold + 0 (map (lambda (round) (one-round thread round)) (iota 80))))))

(format #t "~a~%" (map join-thread (map start (iota 4))))
(gc)
(let ((revived (unfold not identity (lambda (_) (guardian)) (guardian))))
  (format #t "most revived: ~a, intact: ~a~%"
          (> (length revived) 250)
          (every (lambda (object) (equal? object '(1 2 3))) revived)))
