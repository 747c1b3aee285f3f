// The result of an operator has the alignment of the operand whose typedef gcc keeps.
typedef int wide __attribute__((aligned(32)));
typedef int other __attribute__((aligned(16)));
typedef unsigned natural __attribute__((aligned(64)));
typedef long large __attribute__((aligned(32)));
typedef double real __attribute__((aligned(32)));
typedef double _Complex both __attribute__((aligned(64)));
typedef char *text __attribute__((aligned(32)));
typedef struct { int x; } plain;
typedef plain boxed __attribute__((aligned(32)));

wide w; other o; natural n; large l; real r; both z; text t; plain p; boxed b; int i;

#define ALIGN(bytes, x) _Static_assert(_Alignof(__typeof__(x)) == bytes, #x)
ALIGN(32, w + w); ALIGN(4, w + i); ALIGN(32, i + w); ALIGN(16, w * o); ALIGN(64, n - w); ALIGN(64, w & n);
ALIGN(32, l + l); ALIGN(32, i + l); ALIGN(8, l + 1L); ALIGN(8, w + 1L);
ALIGN(32, r + i); ALIGN(32, 1.0f * r); ALIGN(8, r + 1.0); ALIGN(64, z + z); ALIGN(64, 1.0 * z);
ALIGN(32, -w); ALIGN(32, w << o); ALIGN(4, i << w); ALIGN(4, w < w); ALIGN(32, t + 1);
ALIGN(32, i ? w : w); ALIGN(4, i ? w : i); ALIGN(4, i ? w : o); ALIGN(64, i ? w : n); ALIGN(32, i ? i : r);
ALIGN(32, i ? t : t); ALIGN(8, i ? t : (char *)8); ALIGN(32, i ? t : 0); ALIGN(32, i ? 0 : t);
ALIGN(32, i ? b : b); ALIGN(4, i ? b : p);

int main(void) {}
