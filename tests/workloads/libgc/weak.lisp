;;; Finalizers, weak pointers and weak tables, *SIZE* times. What is kept must always stay. Of what is
;;; dropped, a conservative collector may keep a little, so nine tenths must go.

(defconstant +count+ 1000)
(defvar *failed* nil)

(defun check (name passed)
  (format t "~a: ~:[FAILED~;ok~]~%" name passed)
  (unless passed (setf *failed* t)))

;; The contents lie in blocks of their own, which must last as long as the object.
(defun object (index) (vector index (write-to-string index) (list index)))
(defun index (object) (svref object 0))
(defun intact (object) (and (simple-vector-p object) (equalp object (object (index object)))))
(defun objects ()
  (let ((all (make-array +count+)))
    (dotimes (i +count+ all) (setf (svref all i) (object i)))))
(defun most (number) (>= number (* 9/10 +count+)))

;; Collects, and then takes over whatever was freed by mistake.
(defun collect ()
  (ext:gc t)
  (dotimes (i +count+) (make-list 20 :initial-element (object (- -1 i)))))

(defun eventually (holds)
  (loop repeat 20 do (collect) thereis (funcall holds)))

(defun finalizers ()
  (let* ((kept (objects))
         (runs (make-array (* 3 +count+) :initial-element 0))
         (damaged nil)
         (finalizer (lambda (object)
                      (if (intact object) (incf (svref runs (index object))) (setf damaged t)))))
    (flet ((finalized (third)
             (count-if #'plusp runs :start (* third +count+) :end (* (1+ third) +count+))))
      (dotimes (i +count+)
        (ext:set-finalizer (svref kept i) finalizer)
        (ext:set-finalizer (object (+ +count+ i)) finalizer)
        (let ((cancelled (object (+ +count+ +count+ i))))
          (ext:set-finalizer cancelled finalizer)
          (ext:set-finalizer cancelled nil)))
      (check "what was dropped is finalized" (eventually (lambda () (most (finalized 1)))))
      (collect)
      (check "a finalizer sees its object intact" (not damaged))
      (check "no finalizer runs twice" (every (lambda (count) (<= count 1)) runs))
      (check "nothing that is kept is finalized" (and (zerop (finalized 0)) (every #'intact kept)))
      (check "a cancelled finalizer does not run" (zerop (finalized 2))))))

(defun resurrection ()
  (let* ((saved (make-array +count+ :initial-element nil))
         (second-runs 0)
         (save (lambda (object) (setf (svref saved (index object)) object)))
         (tally (lambda (object) (when (intact object) (incf second-runs)))))
    (dotimes (i +count+) (ext:set-finalizer (object i) save))
    (check "a finalizer can save its object"
           (eventually (lambda () (most (count-if #'identity saved)))))
    (map nil (lambda (object) (when object (ext:set-finalizer object tally))) saved)
    (collect)
    (collect)
    (check "what was saved stays intact"
           (and (zerop second-runs) (every (lambda (object) (or (null object) (intact object))) saved)))
    (fill saved nil)
    (check "it can be finalized again" (eventually (lambda () (>= second-runs (* 8/10 +count+)))))))

(defun weak-pointers ()
  (let* ((kept (objects))
         (held (map 'vector #'ext:make-weak-pointer kept))
         (lost (make-array +count+)))
    (dotimes (i +count+) (setf (svref lost i) (ext:make-weak-pointer (object i))))
    (check "a weak pointer loses what was dropped"
           (eventually (lambda () (most (count-if-not #'ext:weak-pointer-value lost)))))
    (check "a weak pointer holds what is kept"
           (every (lambda (pointer object) (eq (ext:weak-pointer-value pointer) object)) held kept))
    (check "a weak pointer holds nothing damaged"
           (loop for i below +count+
                 for left = (ext:weak-pointer-value (svref lost i))
                 always (or (null left) (equalp left (object i)))))))

;; MAPHASH shows the insides of a weak table in some versions, so weak pointers watch the entries.
(defun weak-table (weakness)
  (let ((table (make-hash-table :test 'eq :weakness weakness))
        (keys (objects))
        (items (objects))
        (others (objects))
        (watched (make-array +count+)))
    (flet ((name (text) (format nil "a table with a weak ~(~a~) ~a" weakness text)))
      (dotimes (i +count+)
        (let ((dropped (object i)))
          (setf (gethash (svref keys i) table) (svref items i)
                (svref watched i) (ext:make-weak-pointer dropped))
          (if (eq weakness :key)
              (setf (gethash dropped table) (svref others i))
              (setf (gethash (svref others i) table) dropped))))
      (check (name "lets go of what was dropped")
             (eventually (lambda () (most (count-if-not #'ext:weak-pointer-value watched)))))
      (check (name "holds what is kept")
             (every (lambda (key item) (eq (gethash key table) item)) keys items))
      (check (name "holds nothing damaged")
             (loop for i below +count+
                   for left = (if (eq weakness :key)
                                  (let ((key (ext:weak-pointer-value (svref watched i))))
                                    (and key (gethash key table)))
                                  (gethash (svref others i) table))
                   always (or (null left) (equalp left (object i))))))))

(dotimes (i *size*)
  (finalizers)
  (resurrection)
  (weak-pointers)
  (weak-table :key)
  (weak-table :value))
(ext:quit (if *failed* 1 0))
