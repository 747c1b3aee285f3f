// flags: --target=x86_64-linux-gnu
#define MS __attribute__((ms_abi))

MS int declared(int);
int declared(int); // error: conflicting types for 'declared'
MS __attribute__((sysv_abi)) int both(int); // error: exclude each other
MS int variable; // warning: no function type

MS void starts(int count, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, count); // error: needs '__builtin_ms_va_start'
}
