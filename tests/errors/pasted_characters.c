// What is no letter does not become part of a name, however much it looks like a space or a sign.
int x; // error: stray U+00A0
int y = 2 − 1; // error: stray U+2212
int café, *same = &caf\u00e9;
int caf�; // error: stray byte 0xE8
