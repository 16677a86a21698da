;;; Guardians, weak tables and weak vectors. What is kept must always stay. Of what is dropped, a
;;; conservative collector may keep a little, so nine tenths must go.

(use-modules (ice-9 threads) (ice-9 weak-vector) (srfi srfi-1))

(define size 1000)
(define failed #f)

(define (check name passed)
  (format #t "~a: ~a\n" name (if passed "ok" "FAILED"))
  (unless passed (set! failed #t)))

;; The contents lie in blocks of their own, which must last as long as the object.
(define (object index) (vector index (number->string index) (list index)))
(define (object-index object) (vector-ref object 0))
(define (intact? candidate)
  (and (vector? candidate) (equal? candidate (object (object-index candidate)))))
(define (objects) (list->vector (map object (iota size))))
(define (every-index holds?) (every holds? (iota size)))
(define (each-index visit) (for-each visit (iota size)))

;; Takes over whatever was freed by mistake.
(define (churn)
  (each-index (lambda (index) (make-list 20 (object (- -1 index))))))

;; Finalizers run on a thread of their own, so their effects may come late.
(define (eventually holds?)
  (let try ((left 50))
    (gc)
    (churn)
    (or (holds?) (and (positive? left) (begin (usleep 10000) (try (- left 1)))))))

(define (most? number) (>= number (* 9/10 size)))
(define (entries table) (hash-fold (lambda (key item count) (+ count 1)) 0 table))
(define (drain guardian) (unfold not identity (lambda (_) (guardian)) (guardian)))
(define (distinct? objects)
  (let ((indices (sort (map object-index objects) <)))
    (or (null? indices) (every < indices (cdr indices)))))

(define (guardians)
  (let ((guardian (make-guardian))
        (kept (objects))
        (returned '()))
    (define (most-return?)
      (set! returned (append (drain guardian) returned))
      (most? (length returned)))
    (each-index (lambda (index)
                  (guardian (vector-ref kept index))
                  (guardian (object (+ size index)))))
    (check "a guardian returns what was dropped" (eventually most-return?))
    (gc)
    (churn)
    (check "what it returns is intact" (every intact? returned))
    (check "it returns nothing twice" (distinct? returned))
    (check "it returns nothing that is kept"
           (and (every (lambda (object) (>= (object-index object) size)) returned)
                (every intact? (vector->list kept))))))

;; A guardian keeps what it will return in a list, of which one stale word can hold all. So each
;; object has guardians of its own.
(define (guarded-again)
  (let ((firsts (list-tabulate size (lambda (_) (make-guardian))))
        (seconds (list-tabulate size (lambda (_) (make-guardian))))
        (count 0))
    (define (pass-on first second)
      (let ((once (first)) (twice (second)))
        (when once (second once))
        (when (intact? twice) (set! count (+ count 1)))))
    (for-each (lambda (first index) (first (object index))) firsts (iota size))
    (check "what came back can be guarded again"
           (eventually (lambda () (for-each pass-on firsts seconds) (>= count (* 8/10 size)))))))

(define (guarded-cycles)
  (let ((guardian (make-guardian))
        (count 0))
    (each-index (lambda (index)
                  (let ((ring (list (object index) index)))
                    (set-cdr! (cdr ring) ring)
                    (guardian ring))))
    (check "a guardian returns cycles"
           (eventually (lambda ()
                         (for-each (lambda (ring)
                                     (when (and (intact? (car ring)) (eq? ring (cddr ring)))
                                       (set! count (+ count 1))))
                                   (drain guardian))
                         (most? count))))))

;; Each of DOOMED makes an entry that the table must lose, from an object that is kept.
(define (weak-table name table . doomed)
  (let ((keys (objects))
        (items (objects))
        (others (list-tabulate (length doomed) (lambda (_) (objects)))))
    (each-index (lambda (index)
                  (hashq-set! table (vector-ref keys index) (vector-ref items index))
                  (for-each (lambda (add! kept) (add! table (vector-ref kept index) (object index)))
                            doomed others)))
    (check (string-append name " loses what was dropped")
           (eventually (lambda () (<= (entries table) (* 11/10 size)))))
    (check (string-append name " holds what is kept")
           (every-index (lambda (index) (eq? (hashq-ref table (vector-ref keys index))
                                             (vector-ref items index)))))
    (check (string-append name " holds nothing damaged")
           (and (hash-fold (lambda (key item good) (and good (intact? key) (intact? item))) #t table)
                (every intact? (append-map vector->list others))))))

(define (dropped-key! table kept dropped) (hashq-set! table dropped kept))
(define (dropped-value! table kept dropped) (hashq-set! table kept dropped))

(define (strong-halves)
  (let ((by-key (make-weak-key-hash-table))
        (by-value (make-weak-value-hash-table))
        (kept (objects)))
    (each-index (lambda (index)
                  (hashq-set! by-key (vector-ref kept index) (object index))
                  (hash-set! by-value (number->string index) (vector-ref kept index))))
    (gc)
    (churn)
    (check "a kept key keeps its value"
           (every-index (lambda (index) (equal? (hashq-ref by-key (vector-ref kept index))
                                                (object index)))))
    (check "a kept value keeps its key"
           (every-index (lambda (index) (eq? (hash-ref by-value (number->string index))
                                             (vector-ref kept index)))))))

(define (weak-vectors)
  (let ((held (make-weak-vector size #f))
        (lost (make-weak-vector size #f))
        (kept (objects)))
    (define (empty? index) (not (weak-vector-ref lost index)))
    (each-index (lambda (index)
                  (weak-vector-set! held index (vector-ref kept index))
                  (weak-vector-set! lost index (object index))))
    (check "a weak vector loses what was dropped"
           (eventually (lambda () (most? (count empty? (iota size))))))
    (check "a weak vector holds what is kept"
           (every-index (lambda (index) (eq? (weak-vector-ref held index) (vector-ref kept index)))))
    (check "a weak vector holds nothing damaged"
           (every-index (lambda (index)
                          (let ((left (weak-vector-ref lost index)))
                            (or (not left) (equal? left (object index)))))))))

;; Threads take objects out of weak places while collections run, and hold them for a while.
(define (threads)
  (let ((table (make-weak-value-hash-table))
        (slots (make-weak-vector size #f))
        (setting (make-mutex)) ; Guile stores to a slot and registers its link in separate steps
        (guardian (make-guardian)))
    (define (work number)
      (let ((held (make-vector 64 (object 0)))
            (own (object (+ size number))))
        (guardian own)
        (let step ((turn 0) (good #t))
          (if (= turn (* 10 size))
              (and good (intact? own) (cons own (every intact? (vector->list held))))
              (let* ((index (modulo (* turn (+ 7 (* 10 number))) size))
                     (found (or (if (even? number)
                                    (hashv-ref table index)
                                    (weak-vector-ref slots index))
                                (object index)))
                     (place (modulo turn 64))
                     (old (vector-ref held place)))
                (hashv-set! table index found)
                (with-mutex setting (weak-vector-set! slots index found))
                (vector-set! held place found)
                (make-list 20 turn)
                (when (= (modulo turn 5000) (* 1000 number)) (gc))
                (step (+ turn 1) (and good (intact? old) (equal? found (object index)))))))))
    (let ((results (map join-thread
                        (map (lambda (number) (call-with-new-thread (lambda () (work number))))
                             (iota 4)))))
      (check "what threads read from weak places stays intact"
             (every (lambda (result) (and result (cdr result))) results))
      (check "a thread's stack keeps its objects"
             (and (not (guardian))
                  (every (lambda (result) (and result (intact? (car result)))) results)))
      (check "what threads dropped goes, but for what their stacks may still hold"
             (eventually (lambda () (<= (entries table) (* 1/2 size))))))))

(do ((left (string->number (last (command-line))) (- left 1))) ((zero? left))
  (guardians)
  (guarded-again)
  (guarded-cycles)
  (weak-table "a weak-key table" (make-weak-key-hash-table) dropped-key!)
  (weak-table "a weak-value table" (make-weak-value-hash-table) dropped-value!)
  (weak-table "a doubly weak table" (make-doubly-weak-hash-table) dropped-key! dropped-value!)
  (strong-halves)
  (weak-vectors)
  (threads))
(exit (not failed))
