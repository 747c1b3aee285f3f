// flags: -Werror=implicit-function-declaration
int main(void) { return undeclared(); } // error: [-Werror=implicit-function-declaration]
