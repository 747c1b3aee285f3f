void take(void (*)(void));

void declarations(int n) {
    static void fixed(void) {} // error: 'fixed' is nested, and so can have no storage class but 'auto'
    void twice(void) {}
    void twice(void) {} // error: 'twice' is defined twice
    auto int other(void);
    long other(void) { return n; } // error: conflicting types for 'other'
    static void (*pointer)(void) = twice; // error: constant
    void stray(void) { break; } // error: 'break' is not within a loop or a switch
    __builtin_longjmp(0, 2); // error: the argument is 2, but only 1 is supported
}

void plain_label(void) {
    void leave(void) { goto out; } // error: label 'out' is used but not defined
out:;
}

void into_array(int n) {
    __label__ inside;
    void enter(void) { goto inside; } // error: jump into the scope of 'array'
    int array[n];
inside:;
}
