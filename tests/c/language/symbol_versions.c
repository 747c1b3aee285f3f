// Of two versions of a symbol, an unversioned reference gets the default one.
// look: -S
// has: .symver old_api, api@VERSION_1
// has: .symver new_api, api@@VERSION_2
__attribute__((symver("api@VERSION_1"))) int old_api(void) { return 1; }
__attribute__((symver("api@@VERSION_2"))) int new_api(void) { return 2; }

int api(void);

// Those of several declarations add up.
// has: .symver both, first@VERSION_1
// has: .symver both, second@VERSION_2
__attribute__((symver("first@VERSION_1"))) void both(void);
__attribute__((symver("second@VERSION_2"))) void both(void) {}

int main(void) { return api() != 2; }
