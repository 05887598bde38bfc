; Runs under a small heap limit.
(check (let loop ((i 0) (sum 0)) (if (= i 1000000) sum (loop (+ i 1) (+ sum i)))) 499999500000)

(define (descend) (+ 1 (descend)))
(check-error descend "nested too deeply")

(define hoard (make-vector 1000 '()))
(check-error (lambda () (times 1000 (lambda (i) (vector-set! hoard i (make-vector 50000 i)))))
             "out of memory")
(check (vector-ref (vector-ref hoard 9) 49999) 9)
(times 1000 (lambda (i) (vector-set! hoard i '())))
(times 1000 (lambda (i) (check (vector-length (make-vector 50000 i)) 50000)))
