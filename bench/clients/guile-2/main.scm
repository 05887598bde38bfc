;;; A text editor's buffers: long-lived vectors of lines, edited at random, with
;;; a ring of undo records and a word count over each buffer at the end.
(use-modules (srfi srfi-1) (srfi srfi-9))

(define seed 99)
(define (below n)
  (set! seed (modulo (* seed 16807) 2147483647))
  (modulo seed n))

(define words
  #("let" "define" "lambda" "vector" "string" "buffer" "cursor" "window" "mark" "point"))
(define (random-word)
  (string-append (vector-ref words (below 10)) (number->string (below 100))))
(define (random-line)
  (string-join (list-tabulate (+ 2 (below 6)) (lambda (i) (random-word)))))

(define-record-type buffer
  (make-buffer lines undo)
  buffer?
  (lines buffer-lines)
  (undo buffer-undo))

(define line-count 6000)
(define undo-depth 2000)
(define buffers
  (list->vector
   (list-tabulate 40 (lambda (i)
                       (make-buffer (list->vector (list-tabulate line-count
                                                                 (lambda (j) (random-line))))
                                    (make-vector undo-depth #f))))))

(define (edited line)
  (case (below 4)
    ((0) (random-line))
    ((1) (string-append line " " (random-word)))
    ((2) (string-join (reverse (string-split line #\space))))
    (else (string-copy line (quotient (string-length line) 4)))))

(define (edit! buffer)
  (let* ((lines (buffer-lines buffer))
         (slot (below undo-depth))
         (record (vector-ref (buffer-undo buffer) slot)))
    (if (and record (zero? (below 8)))
        (vector-set! lines (car record) (cdr record))
        (let* ((at (below line-count))
               (line (vector-ref lines at)))
          (vector-set! (buffer-undo buffer) slot (cons at line))
          (vector-set! lines at (edited line))))))

(do ((i 0 (+ i 1))) ((= i 700000))
  (edit! (vector-ref buffers (below (vector-length buffers)))))

(define counts (make-hash-table))
(define (count-words! line)
  (for-each (lambda (word) (hash-set! counts word (+ 1 (hash-ref counts word 0))))
            (string-split line #\space)))
(array-for-each (lambda (buffer) (array-for-each count-words! (buffer-lines buffer))) buffers)

(format #t "~a different words, ~a in all, cursor42 ~a times~%"
        (hash-count (const #t) counts)
        (hash-fold (lambda (word count total) (+ count total)) 0 counts)
        (hash-ref counts "cursor42"))
