// gcc passes the neighbours of such a union in other registers, by rules that differ for each target.
struct pair { float x; union { int : 0; } between; float y; };
float first(struct pair pair) { return pair.x; } // error: only bit-fields of width zero
