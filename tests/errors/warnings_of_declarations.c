// flags: -Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wnested-externs -Wredundant-decls
// flags: -Wvla -Wdeclaration-after-statement -Waggregate-return -Wlong-long -Wshadow=local -Wsuggest-attribute=noreturn
int open_list(); // warning: '()' is no prototype
typedef void (*callback)(); // warning: '()' is no prototype
int declared(void);
int declared(void) { return 0; }
int undeclared(void) { return 0; } // warning: has no earlier prototype
static inline int private(void) { return 0; }
int old(int);
int old(a) int a; { return a; } // warning: in the old style
int twice(void);
int twice(void); // warning: has already been declared
extern int variable;
int variable;
static int never(void); // warning: declared but never defined
const int qualified(void); // warning: qualifier on a function's result
const int *pointer(void);
int extern late; // warning: 'extern' should begin
extern const const int doubled; // warning: 'const' is given twice
static const int unused = 1; // warning: unused variable 'unused'
extern long long wide; // warning: no 'long long'
__extension__ extern long long excused;
int strlen(const char *); // warning: is a function of the C library
int abs(int);
void early(void) __attribute__((constructor(50))); // warning: reserved for the system
void later(void) __attribute__((constructor(101)));

void fixed(int a[2], int b[], int c[3]);
void fixed(int a[3], // warning: parameter 1 has another length
           int *b, int c[3]) { *a = *b + *c; }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wvla"
void varying(int n, int *a);
void varying(int n, int a[n]) { *a = n; } // warning: parameter 2 has another length
#pragma GCC diagnostic pop

struct pair { int a, b; };
struct pair make(void);
int body(int n, int set);
int body(int n, int set) { // warning: parameter 'set' is set but not used
    extern int inner; // warning: declared inside a function
    typedef int idle; // warning: unused typedef 'idle'
    typedef int busy;
    char text[n]; // warning: length is not a constant
    busy table[2]; // warning: 'table' is set but not used
    int variable = 0, through;
    table[0] = 1;
    int tardy = // warning: follows a statement
        make().a; // warning: gives a struct or a union
    {
        long n = 1; // warning: shadows a local
        set = *&through = (int)n;
        *&through = 1;
    }
    return inner + (int)sizeof text + tardy + variable;
}

struct __attribute__((aligned(8))) strict { char c; };
struct __attribute__((packed)) loose { char c; struct strict s; }; // warning: takes away the alignment of 8

__attribute__((cold)) void target(void);
void target(void) {}
void other_name(void) __attribute__((alias("target"))); // warning: lacks the attribute 'cold'
long other_type(int) __attribute__((alias("declared"))); // warning: another type than its target
void same_promise(void) __attribute__((cold, alias("target")));

__attribute__((noreturn)) void stop(void);
void die(void);
void die(void) { stop(); } // warning: could have the attribute 'noreturn'

void main(void) {} // warning: should return 'int'

void sized(int row[2]);
extern __typeof__(sized) sized_twin;
void sized_twin(int row[2]) { *row = 0; }
extern __typeof__(sized) sized __attribute__((alias("sized_twin")));
