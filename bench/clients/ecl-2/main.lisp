;;; An in-memory table.  Rows with strings and vectors of boxed floats stay
;;; alive in a hash table, while transactions rewrite them and reports group them.

(defconstant +rows+ 150000)
(defvar *seed* 2024)

(defun below (n)
  (setf *seed* (mod (* *seed* 16807) 2147483647))
  (mod *seed* n))

(defun random-name (length)
  (let ((name (make-string length)))
    (dotimes (i length name)
      (setf (char name i) (code-char (+ 97 (below 26)))))))

(defstruct row name city prices history)

(defun random-row ()
  (make-row :name (random-name (+ 6 (below 10)))
            :city (random-name 2)
            :prices (vector (* 0.25d0 (below 400)) (* 0.5d0 (below 200)))))

(defun transact (table)
  (let* ((id (below +rows+))
         (row (gethash id table)))
    (case (below 4)
      (0 (setf (gethash id table) (random-row)))
      (1 (setf (row-name row)
               (concatenate 'string (subseq (row-name row) 3) (random-name 3))))
      (2 (setf (row-prices row) (map 'vector (lambda (p) (+ p 0.25d0)) (row-prices row))))
      (t (push (cons (string-upcase (row-name row)) (copy-seq (row-prices row)))
               (row-history row))))))

(defun report (table)
  (let ((cities (make-hash-table :test 'equal)))
    (dotimes (id +rows+)
      (let ((row (gethash id table)))
        (push row (gethash (row-city row) cities))))
    (let ((rows (sort (gethash "ox" cities) #'string< :key #'row-name)))
      (format t "~d cities; ox: ~d rows from ~a, worth ~d, ~d changes~%"
              (hash-table-count cities) (length rows) (row-name (first rows))
              (round (loop for row in rows sum (reduce #'+ (row-prices row))))
              (loop for row in rows sum (length (row-history row)))))))

(defun main ()
  (let ((table (make-hash-table)))
    (dotimes (id +rows+)
      (setf (gethash id table) (random-row)))
    (loop repeat 3
          do (loop repeat 130000 do (transact table))
             (report table))))
