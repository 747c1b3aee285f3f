// Of two versions of a symbol, an unversioned reference gets the default one.
// look: -S
// has: .symver old_api, api@VERSION_1
// has: .symver new_api, api@@VERSION_2
__attribute__((symver("api@VERSION_1"))) int old_api(void) { return 1; }
__attribute__((symver("api@@VERSION_2"))) int new_api(void) { return 2; }

int api(void);

int main(void) { return api() != 2; }
