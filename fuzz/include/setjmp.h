typedef long jmp_buf[32];
int setjmp(jmp_buf);
void longjmp(jmp_buf, int);
