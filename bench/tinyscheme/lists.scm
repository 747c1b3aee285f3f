; Recursion, closures, lists and the garbage collector.
(define seed 1)
(define (random limit)
  (set! seed (modulo (+ (* seed 75) 74) 65537))
  (modulo seed limit))

(define (numbers count)
  (if (= count 0) '() (cons (random 1000) (numbers (- count 1)))))

(define (keep wanted? items)
  (cond ((null? items) '())
        ((wanted? (car items)) (cons (car items) (keep wanted? (cdr items))))
        (else (keep wanted? (cdr items)))))

(define (sorted items)
  (if (null? items)
      '()
      (let ((pivot (car items)))
        (append (sorted (keep (lambda (item) (< item pivot)) (cdr items)))
                (list pivot)
                (sorted (keep (lambda (item) (>= item pivot)) (cdr items)))))))

(define (ways-to-pay amount coins)
  (cond ((= amount 0) 1)
        ((or (< amount 0) (null? coins)) 0)
        (else (+ (ways-to-pay (- amount (car coins)) coins) (ways-to-pay amount (cdr coins))))))

(let repeat ((round 0))
  (if (< round scale)
      (begin
        (display (list (list-ref (sorted (numbers 200)) 100) (ways-to-pay (+ 30 round) '(20 10 5 2 1))))
        (newline)
        (repeat (+ round 1)))))
