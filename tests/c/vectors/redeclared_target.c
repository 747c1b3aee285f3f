// The last declaration that names instruction sets, by a pragma or an attribute, decides.
// targets: x86_64
// look: -O2 -S
// count: 2 lzcnt
// count: 1 popcnt
#pragma GCC push_options
#pragma GCC target("popcnt")
int replaced(unsigned), kept(unsigned);
#pragma GCC pop_options
__attribute__((target("popcnt"))) int attributed(unsigned);

#pragma GCC push_options
#pragma GCC target("lzcnt")
int replaced(unsigned x) { return __builtin_clz(x); }
int attributed(unsigned x) { return __builtin_clz(x) + 1; }
#pragma GCC pop_options
int kept(unsigned x) { return __builtin_popcount(x); }

int main(void) {}
