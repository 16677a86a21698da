;;; *SIZE* rounds of algebra, text, objects and large numbers, on a small heap.

(defvar *seed* 1)
(defun random-below (limit)
  (mod (setf *seed* (mod (* *seed* 16807) 2147483647)) limit))

(defvar *checksum* 0)
(defun note (number)
  (setf *checksum* (mod (+ (* *checksum* 31) number) 1000000007)))

(defun formula (depth)
  (cond ((plusp depth)
         (list (if (zerop (random-below 2)) '+ '*) (formula (1- depth)) (formula (1- depth))))
        ((zerop (random-below 2)) 'x)
        (t (random-below 9))))

(defun derive (formula)
  (if (atom formula)
      (if (eq formula 'x) 1 0)
      (let ((a (second formula)) (b (third formula)))
        (if (eq (first formula) '+)
            `(+ ,(derive a) ,(derive b))
            `(+ (* ,(derive a) ,b) (* ,a ,(derive b)))))))

;; Through the printer, the reader and the bytecode compiler, at a point that needs large numbers.
(defun algebra ()
  (let ((text (write-to-string (derive (formula 6)) :pretty nil)))
    (note (eval (subst 1000000000039 'x (derive (read-from-string text)))))))

(defstruct entry word count)

(defun concordance ()
  (let ((counts (make-hash-table :test 'equal)))
    (dotimes (i 1000)
      (let ((digits (write-to-string (random-below 400) :base 36)))
        (incf (gethash (concatenate 'string "w-" (string-downcase digits)) counts 0))))
    (dolist (entry (sort (loop for word being the hash-keys of counts using (hash-value count)
                               collect (make-entry :word word :count count))
                         #'string< :key #'entry-word))
      (note (* (entry-count entry) (char-code (char (entry-word entry) 2)))))))

(defun permutations (items)
  (if items
      (mapcan (lambda (first)
                (mapcar (lambda (rest) (cons first rest)) (permutations (remove first items))))
              items)
      (list nil)))

(defclass account () ((balance :initarg :balance :reader balance)))
(defmethod deposit ((account account) amount)
  (make-instance 'account :balance (+ (balance account) amount)))

(defun fractions ()
  (let ((account (make-instance 'account :balance 0)))
    (dolist (order (permutations (loop repeat 5 for n from (1+ (random-below 100)) collect n)))
      (setf account (deposit account (reduce (lambda (a b) (+ b (/ a))) order))))
    (note (numerator (balance account)))))

(dotimes (i (* 16 *size*))
  (algebra)
  (concordance)
  (fractions))
(format t "ecl ~d~%" *checksum*)
