;; Threads, weak tables, finalizers and big numbers, for ECL.
(defun work (thread)
  (loop with table = (make-hash-table :test 'eq :weakness :key)
        for round below 60
        for key = (list round thread)
        for weak = (ext:make-weak-pointer key)
        do (setf (gethash key table) (loop for i below 3000 collect (expt 7 (+ 30 (mod i 50)))))
           (ext:set-finalizer (list round) #'identity)
        sum (mod (reduce #'+ (gethash (ext:weak-pointer-value weak) table)) 1000003)
        sum (second key)))

(defun start (thread)
  (mp:process-run-function "worker" (lambda () (work thread))))

(print (mapcar #'mp:process-join (mapcar #'start '(0 1 2 3))))
