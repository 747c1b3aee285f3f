// flags: -Wconversion
struct flags { unsigned small : 3; };
enum level { LOW };
double measure(void);
void take(short);

int convert(long wide, int plain, unsigned char byte, struct flags *flags, enum level level) {
    const int known = 1;
    unsigned sizes[] = {byte, flags->small, level, known, plain & 7, (unsigned)wide};
    _Bool truth = wide;
    long wider = sizes[0];
    sizes[1] = plain; // warning: from 'int' to 'unsigned int' may change the sign [-Wsign-conversion]
    plain = sizes[2]; // warning: [-Wsign-conversion]
    take(wide); // warning: from 'long' to 'short' may change the value [-Wconversion]
    float single = measure(); // warning: [-Wfloat-conversion]
    return single; // warning: [-Wfloat-conversion]
}
