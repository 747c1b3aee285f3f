// After an error the parser takes up the next statement.
struct Point { int x; unsigned bit : 1; };
int take(int (*)(struct Point *, ...));

void mistakes(struct Point point, struct Point *pointer, const int fixed, struct Opaque *opaque) {
    missing = 1; // error: 'missing' is undeclared
    point.y; // error: 'struct Point' has no member named 'y'
    pointer.x; // error: did you mean '->x'?
    opaque->x; // error: invalid use of incomplete type 'struct Opaque'
    fixed++; // error: cannot assign to a read-only object of type 'const int'
    1 = 2; // error: is not an lvalue
    &point.bit; // error: cannot take the address of a bit-field
    *fixed; // error: cannot dereference a value of type 'const int'
    point + 1; // error: invalid operands to binary + (have 'struct Point' and 'int')
    1.5 % 2; // error: invalid operands to binary % (have 'double' and 'int')
    (float)pointer; // error: cannot cast 'struct Point *' to 'float'
    take(); // error: too few arguments: expected 1, found 0
    take(point); // error: in argument 1: expected 'int (*)(struct Point *, ...)', found 'struct Point'
    _Generic(fixed, char: 0); // error: '_Generic' has no association for 'int'
    08; // error: invalid digit "8" in octal constant
    fixed @ 1; // error: stray '@' in the program
    take(0) // error: expected ';' after ')'
}
