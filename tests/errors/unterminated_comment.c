int before;
/* never closed // error: unterminated comment
