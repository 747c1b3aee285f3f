// flags: -std=c23
enum wide : __int128 { GREATEST = ((unsigned __int128)1 << 127) - 1, BEYOND }; // error: value overflows
