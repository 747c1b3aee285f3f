// Attributes that are refused, or ignored with a warning.
// flags: -fcf-protection
#define WITH(...) __attribute__((__VA_ARGS__))

WITH(indirect_branch("thunk")) void thunked(void); // error: 'indirect_branch' is not supported
WITH(function_return("thunk")) void returns(void); // error: 'function_return' is not supported
WITH(nocf_check) void unchecked(void); // error: 'nocf_check' is not supported
WITH(indirect_branch("keep"), zero_call_used_regs("skip"), patchable_function_entry(0)) void usual(void);

WITH(simd) double declared(double);
double declared(double x) { return x; } // error: 'simd' is not supported on a definition

int placed WITH(section("first"));
int placed WITH(section("second")); // warning: an earlier declaration names 'first'

int *WITH(weak) *inner; // warning: it applies to a type here
void *WITH(visibility("hidden")) after_star(void); // warning: it applies to a type here

void function(void) {
    int automatic WITH(section("first")); // error: 'automatic' is automatic
}

int after_suffix(void) [[gnu::const]]; // warning: it applies to a type here
