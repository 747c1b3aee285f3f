// flags: -Werror=frame-larger-than=0
void use(void *);

void any_frame(void) { char a[16]; use(a); } // error: the limit is 0 [-Werror=frame-larger-than=]
