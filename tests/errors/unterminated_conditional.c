#ifdef ANYTHING // error: #endif is missing
int inside;
