// gcc passes the neighbours of such a union in other registers, by rules that differ for each target.
struct pair { float x; union { int : 0; } between; float y; };
float first(struct pair pair) { return pair.x; } // error: only bit-fields of width zero
struct listed { double x; struct { union { int : 0; } each[1]; } after; };
double only(struct listed listed) { return listed.x; } // error: only bit-fields of width zero
struct whole { int x; union { int : 0; } after; };
int number(struct whole whole) { return whole.x; }
