; Loaded before each test program.
(define (check actual expected)
  (if (not (equal? actual expected)) (error "wrong value" actual 'for expected)))

(define (check-error thunk message)
  (check (try thunk (lambda (message culprit) message)) message))

(define (range count)
  (let loop ((i count) (items '()))
    (if (= i 0) items (loop (- i 1) (cons (- i 1) items)))))
