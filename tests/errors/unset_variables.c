// flags: -Wall -Winit-self
// has: variable 'x' may be used uninitialized [-Wmaybe-uninitialized]
// then: note: it is declared here
// then: note: when this is false
int use(int), get(int *), look(const int *);
__attribute__((noreturn)) void stop(void);
struct pair { int a, b; };

int one_arm(int a) { int x; if (a) x = use(0); return x; } // warning: 'x' may be used
int both_arms(int a) { int x; if (a) x = 1; else x = 2; return x; }
int related(int a, int b) { int x; if (a) x = use(0); if (b) return x; return 0; }
int guarded(int a, int b) { int x; if (a) x = use(0); if (b) return 0; return x; }
int after_a_detour(int a, int b) { int x; if (a) x = use(0); if (b) use(1); return x; } // warning: may be used
int by_flag(int a) { int x, done = 1; if (done) x = a; return x; }
int stopped(int a) { int x; if (a) x = use(0); else stop(); return x; }
static void fail(void) { stop(); }
int failed(int a) { int x; if (a) x = use(0); else fail(); return x; }
int cleanup(int a) { int x; if (a) goto out; x = use(0); out: return x; } // warning: may be used
int in_a_condition(int a) { int x; if (a && (x = use(0))) return x; return 0; }
int all_cases(int a) { int x; switch (a) { case 1: x = 1; break; case 2: x = use(0); } return x; }
int by_default(int a) { int x; switch (a) { case 1: x = use(0); break; default: break; } return x; } // warning: may be used
int masked(int a) { int x; switch (a & 1) { case 0: case 1: x = use(0); break; default: break; } return x; }
int sum(int n) { int x; for (int i = 0; i < n; i++) x += i; return 0 * use(x); } // warning: is used
int first_round(int n) { int x; while (n--) { use(x); x = n; } return 0; } // warning: is used
int later_rounds(int n) { int x; for (int i = 0; i < n; i++) { if (i) use(x); x = i; } return 0; }
int set_at_first(int n) { int x; for (int i = 0; i < n; i++) { if (i == 0) x = n; use(x); } return 0; }
int found(int n) { int x; while (n--) if (use(n)) { x = n; break; } return x; } // warning: may be used
int last(int n) { int x; while (use(n)) x = n; return x; }
int by_address(void) { int x; get(&x); return x; }
int only_read(void) { int x; return look(&x); } // warning: can only read it
int member(void) { struct pair p; return p.a; } // warning: 'p' is used
int set_member(void) { struct pair p; p.a = 1; return p.a; }
int itself(void) { int x = x; return x; } // warning: is used
int backwards(int n) { int x; again: if (!n) return x; x = n--; goto again; }
