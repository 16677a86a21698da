;;; *SIZE* MiB of formulas, all of conses. Each step rewrites a copy of one, and every eighth keeps
;;; the result in place of the oldest.

(defvar *seed* 1)
(defun random-below (limit)
  (mod (setf *seed* (mod (* *seed* 16807) 2147483647)) limit))

(defvar *checksum* 0)
(defun note (number)
  (setf *checksum* (mod (+ (* *checksum* 31) number) 1000000007)))

;; 512 terms of four conses, each of at least 16 bytes.
(defun formula ()
  (loop repeat 512 collect (list '* (random-below 1000) 'x)))

(defun note-formula (formula)
  (note (reduce #'+ (mapcar #'second formula))))

(let* ((count (* *size* 32))
       (patterns (coerce (loop repeat 16 collect (formula)) 'vector))
       (store (make-array count)))
  (dotimes (index count)
    (setf (svref store index) (copy-tree (svref patterns (random-below 16)))))
  (dotimes (step (* count 2))
    (let ((copy (copy-tree (svref store (random-below count)))))
      (incf (second (nth (random-below 512) copy)) step)
      (note (second (nth (random-below 512) (reverse copy))))
      (when (zerop (mod step 8))
        (setf (svref store (floor step 8)) copy))))
  (map nil #'note-formula store))
(format t "ecl-live ~d~%" *checksum*)
