// Jumps and labels that have no meaning.
void misplaced(int n) {
    else n++; // error: 'else' without an 'if'
    break; // error: 'break' is not within a loop or a switch
    case 1:; // error: the label is not within a switch
    switch (n) {
    case 1 ... 5:;
    case 3:; // error: duplicate case value
    case n:; // error: the case label is not an integer constant
        continue; // error: 'continue' is not within a loop
    }
twice:;
twice:; // error: duplicate label 'twice'
}

void undefined_label(void) {
    goto nowhere; // error: label 'nowhere' is used but not defined
}

void past_typedef(int n) {
    goto inside; // error: jump into the scope of 'row'
    typedef int row[1 || n];
inside:;
}

void into_array_scope(int n) {
    goto inside; // error: jump into the scope of 'array'
    int array[n];
inside:;
}

void into_expression(void) {
    goto inside; // error: jump into a statement expression
    ({ inside: 1; });
}
