;;; A store of documents, each a search tree that is changed by copying a path. Nine requests in ten
;;; go to a hundredth of the documents.

(use-modules (srfi srfi-1))

(define seed 1)
(define (random-below limit)
  (set! seed (modulo (* seed 16807) 2147483647))
  (modulo seed limit))

;; A node takes 48 bytes, and its pair and vector 16 and 80.
(define nodes 63)
(define documents (ceiling-quotient (* (string->number (last (command-line))) 1048576) (* nodes 144)))

(define (fields stamp) (cons stamp (make-vector 9 stamp)))

(define (build low high stamp)
  (and (< low high)
       (let ((key (ash (+ low high) -1)))
         (vector key (fields (+ key stamp)) (build low key stamp) (build (+ key 1) high stamp)))))

(define (update node key stamp)
  (let ((here (vector-ref node 0))
        (copy (vector-copy node)))
    (cond ((< key here) (vector-set! copy 2 (update (vector-ref node 2) key stamp)))
          ((> key here) (vector-set! copy 3 (update (vector-ref node 3) key stamp)))
          (else (vector-set! copy 1 (fields stamp))))
    copy))

(define (total node)
  (if node
      (let ((fields (vector-ref node 1)))
        (+ (car fields) (vector-ref (cdr fields) 8)
           (total (vector-ref node 2)) (total (vector-ref node 3))))
      0))

(define checksum 0)
(define (note! number)
  (set! checksum (modulo (+ (* checksum 31) number) 1000000007)))

(define store (make-vector documents #f))
(do ((index 0 (+ index 1))) ((= index documents))
  (vector-set! store index (build 0 nodes index)))

(do ((request 0 (+ request 1))) ((= request (* documents 4)))
  (let* ((range (if (zero? (random-below 10)) documents (ceiling-quotient documents 100)))
         (index (random-below range))
         (document (update (vector-ref store index) (random-below nodes) request))
         (reply (list-copy (make-list 256 document))))
    (vector-set! store index document)
    (note! (total (vector-ref (list-ref reply 255) 2)))))

(do ((index 0 (+ index 1))) ((= index documents))
  (note! (total (vector-ref store index))))
(format #t "guile-live ~a\n" checksum)
