// flags: -Wall -Wextra -Wnull-dereference
// has: 'p' may be used after it is freed [-Wuse-after-free]
// then: note: when this is true
// then: note: it is freed here
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
struct node { struct node *next; char name[4]; int after; char tail[1]; };
struct gap { int none[0]; int after; };
void keep(const void *), fill(void *);
int use(int), *outside;

int freed(int *p) { free(p); return *p; } // warning: 'p' is used after it is freed
int sometimes(int *p, int a) { if (a) free(p); return *p; } // warning: may be used after
int related(int *p, int a, int b) { if (a) free(p); return b ? *p : 0; }
void twice(int *p) { int *q = p; free(p); free(q); } // warning: 'q' is used after
void renewed(int *p) { free(p); p = malloc(4); keep(p); }
void list(struct node *p) { for (; p; p = p->next) free(p); } // warning: is used after
void careful(struct node *p) { for (struct node *next; p; p = next) { next = p->next; free(p); } }
void grown(char *p) { char *q = realloc(p, 9); if (!q) free(p); else keep(p); } // warning: is used after
void not_of_the_heap(void) { char text[4], *p = text; fill(p); free(p); } // warning: not on the heap
void inside(void) { char *p = malloc(4); fill(p); free(p + 1); } // warning: not to its start
void mismatched(void) { FILE *file = fopen("a", "r"); free(file); } // warning: another function must release
void matched(void) { FILE *file = fopen("a", "r"); if (file) fclose(file); }

int dangling(void) { int *p; { int x = 1; p = &x; } return *p; } // warning: the scope of 'x' has ended
int *returned(void) { int x = 1, *p = &x; return p; } // warning: in its own frame
void escaped(void) { int x = 1; outside = &x; } // warning: outlives the function
void lent(void) { int x = 1; outside = &x; use(0); outside = 0; }

size_t null(const char *p) { if (p) return 0; return strlen(p); } // warning: argument 1 is null
int dereferenced(int *p) { if (!p) return *p; return 0; } // warning: is null, and is dereferenced
__attribute__((nonnull)) int tested(int *p) { return p ? *p : 0; } // warning: is declared 'nonnull'
__attribute__((nonnull)) void walked(struct node *p) { while (p) p = p->next; }

void bounds(struct node *node, struct gap *gap, int n) {
    int table[4], *p = table, last = 4;
    table[last] = 0; // warning: index 4 is outside
    if (last < 4) table[last] = 0;
    p[5] = 0; // warning: at offset 20 are outside
    keep(&table[4]);
    if (n > 4) table[n] = 0; // warning: index 5 or further
    for (int i = 0; i <= 4; i++) table[i] = i; // warning: index 4 is outside
    for (int i = 0; i < 4; i++) table[i] = i;
    for (int i = 0; i <= 4; i++) { if (use(i)) break; table[i] = i; }
    node->tail[3] = 0;
    gap->none[0] = 1; // warning: whose length is 0
}

void buffers(struct node *node, const char *text, int n) {
    char small[4], large[16], *heap = malloc(4);
    memset(small, 0, 5); // warning: writes at least 5 bytes
    memcpy(large, small, 8); // warning: reads at least 8 bytes
    memset(heap + 1, 0, 4); // warning: has only 3
    strcpy(node->name, "four"); // warning: writes at least 5 bytes
    strcpy(node->tail, "four");
    use(read(0, small, 8)); // warning: writes at least 8 bytes
    strncat(large, text, sizeof large); // warning: counts only what is appended
    sprintf(small, "%04d", n); // warning: writes at least 5 bytes
    sprintf(small, "%03d", n);
    snprintf(small, sizeof small, "%s!", "abc"); // warning: which are cut to 4
    use(snprintf(small, sizeof small, "%s!", "abc"));
    use(strcmp(small, "four") == 0); // warning: never holds this text
    strncpy(large, text, sizeof large); // warning: without a terminator
    keep(large);
    strncpy(large, text, sizeof large);
    large[15] = 0;
    keep(large), keep(heap);
}

int forever(int n) { return n ? forever(n - 1) : forever(n + 1); } // warning: calls itself on every path
int ends(int n) { return n ? ends(n - 1) : 0; }
