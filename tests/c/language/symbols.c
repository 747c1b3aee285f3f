// Attributes that shape symbols: aliases, weak references, sections and constructors.
#include "../support/check.h"

static int order;
static void __attribute__((constructor(200))) later(void) { order = order * 10 + 2; }
static void __attribute__((constructor(101))) sooner(void) { order = order * 10 + 1; }

static int hidden(void) { return 3; }
int exposed(void) __attribute__((alias("hidden")));
int object = 4;
extern int other_name __attribute__((alias("object")));

extern int absent __attribute__((weak));
int also_absent(void);
#pragma weak also_absent
static int optional(void) __attribute__((weakref("not_anywhere")));

static int (*resolve(void))(void) { return hidden; }
int resolved(void) __attribute__((ifunc("resolve")));

static const int first_entry __attribute__((used, section("entries"))) = 10;
static const int second_entry __attribute__((used, section("entries"))) = 20;
extern const int __start_entries[], __stop_entries[];

int main(void) {
    CHECK(order == 12 && exposed() == 3 && resolved() == 3 && other_name == 4);
    CHECK(!&absent && !also_absent && !optional);
    int sum = 0;
    for (const int *entry = __start_entries; entry != __stop_entries; entry++) sum += *entry;
    CHECK(sum == 30);
}
