; What a profile is made from. It shares no code with the timed program: queens on a board, and derivatives.
(define (safe? column placed distance)
  (or (null? placed)
      (and (not (= column (car placed)))
           (not (= distance (abs (- column (car placed)))))
           (safe? column (cdr placed) (+ distance 1)))))

(define (queens size placed)
  (if (= (length placed) size)
      1
      (let try ((column 0) (found 0))
        (cond ((>= column size) found)
              ((safe? column placed 1) (try (+ column 1) (+ found (queens size (cons column placed)))))
              (else (try (+ column 1) found))))))

(define (derive term)
  (cond ((not (pair? term)) (if (eq? term 'x) 1 0))
        ((eq? (car term) '+) (cons '+ (map derive (cdr term))))
        (else (let ((left (cadr term)) (right (caddr term)))
                (list '+ (list '* (derive left) right) (list '* left (derive right)))))))

(define (leaves tree)
  (if (pair? tree) (+ (leaves (car tree)) (leaves (cdr tree))) 1))

(display (list (queens 6 '()) (leaves (derive (derive (derive (derive '(* x (* (+ x 2) (* x x))))))))))
(newline)
