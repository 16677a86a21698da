;;; Rounds of algebra, text, sorting, large numbers and generators, on a small heap.

(use-modules (ice-9 match) (rnrs bytevectors) (srfi srfi-1) (srfi srfi-9))

(define seed 1)
(define (random-below limit)
  (set! seed (modulo (* seed 16807) 2147483647))
  (modulo seed limit))

(define checksum 0)
(define (note! number)
  (set! checksum (modulo (+ (* checksum 31) number) 1000000007)))

(define (formula depth)
  (if (zero? depth)
      (if (zero? (random-below 2)) 'x (random-below 9))
      (let* ((operator (if (zero? (random-below 2)) '+ '*))
             (left (formula (- depth 1))))
        (list operator left (formula (- depth 1))))))

(define (derive formula)
  (match formula
    ('x 1)
    (('+ a b) `(+ ,(derive a) ,(derive b)))
    (('* a b) `(+ (* ,(derive a) ,b) (* ,a ,(derive b))))
    (_ 0)))

(define (value formula x)
  (match formula
    ('x x)
    (('+ a b) (+ (value a x) (value b x)))
    (('* a b) (* (value a x) (value b x)))
    (number number)))

;; Through a port and back, and then at a point that needs large numbers.
(define (algebra)
  (let ((text (object->string (derive (formula 6)))))
    (note! (value (derive (call-with-input-string text read)) 1000000000039))))

(define-record-type entry (make-entry word count) entry?
  (word entry-word)
  (count entry-count))

(define (concordance)
  (let ((counts (make-hash-table))
        (text (string-join (list-tabulate 3000 (lambda (_) (number->string (random-below 900) 36))))))
    (for-each (lambda (word)
                (let ((key (string->symbol (string-append "w-" (string-upcase word)))))
                  (hashq-set! counts key (+ 1 (hashq-ref counts key 0)))))
              (string-split text #\space))
    (for-each (lambda (entry)
                (note! (* (entry-count entry) (bytevector-u8-ref (string->utf8 (entry-word entry)) 2))))
              (sort (hash-map->list (lambda (key count) (make-entry (symbol->string key) count)) counts)
                    (lambda (a b) (string<? (entry-word a) (entry-word b)))))))

(define (permutations items)
  (if (null? items)
      '(())
      (append-map (lambda (first)
                    (map (lambda (rest) (cons first rest)) (permutations (delete first items))))
                  items)))

;; Each leaf leaves the walk's frames in a continuation on the heap.
(define (generate tree)
  (define (walk tree)
    (cond ((pair? tree) (walk (car tree)) (walk (cdr tree)))
          ((number? tree) (abort-to-prompt 'leaf tree))))
  (let next ((resume (lambda () (walk tree))))
    (call-with-prompt 'leaf resume (lambda (rest leaf) (note! leaf) (next rest)))))

(do ((left (* 3 (string->number (last (command-line)))) (- left 1))) ((zero? left))
  (algebra)
  (concordance)
  (generate (permutations (iota 6 (random-below 100)))))
(format #t "guile ~a\n" checksum)
