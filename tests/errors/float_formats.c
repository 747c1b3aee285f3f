// Decimal numbers meet no binary ones in an operation, and have no complex or hexadecimal form.
_Decimal64 money;
double mixed(double rate) { return money * rate; } // error: invalid operands to binary *
double chosen(double rate) { return rate ? money : rate; } // error: type mismatch
_Complex _Decimal32 plane; // error: invalid combination
_Decimal32 hexadecimal = 0x1p3df; // error: unsupported suffix
