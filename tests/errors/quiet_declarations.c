// gcc gives no other warnings here.
// flags: -Wall -pedantic
typedef int old __attribute__((deprecated));
old also_old(void) __attribute__((deprecated));
__attribute__((deprecated)) old old_variable;
old current(void); // warning: 'old' is deprecated

int matters(void) __attribute__((warn_unused_result));
static inline void unused(void) { matters(); }
static inline void only_by_unused(void) { matters(); }
static inline void unused_user(void) { only_by_unused(); }
static inline void used(void) { matters(); } // warning: must not be ignored
void user(void) { used(); }

int set_through_its_address(void) { int result; *&result = 1; return 0; }

#define NEXT(pointer) ((pointer) + 1)
#define VALUE(x) ({ int value = (x); value ?: 1; })
void *next(void *pointer) { return __extension__ NEXT(pointer); }
int value(int x) { return __extension__ VALUE(x); }
void *bare(void *pointer) { return NEXT(pointer); } // warning: is an extension

typedef int guard __attribute__((unused));
int guarded(const char *text) { guard held; return "text" != (const char *)0 && text; }
