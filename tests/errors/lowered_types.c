// What only the generated code cannot do.
_Decimal64 wide(__int128 n) { return n; } // error: supported only for constants
__attribute__((ms_abi)) void foreign(_Float16 h) {} // error: passing '_Float16' under 'ms_abi' is not supported
