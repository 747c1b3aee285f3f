#define COUNTED(by) __attribute__((counted_by(by)))
struct fixed { int count; int items[2] COUNTED(count); }; // error: is no flexible array member
struct unknown { int count; int items[] COUNTED(length); }; // error: the counter 'length' is no member
struct floating { float count; int items[] COUNTED(count); }; // error: the counter 'count' is not an integer
struct wide { _BitInt(200) count; int items[] COUNTED(count); }; // error: the counter 'count' is too wide
struct level { int count; int items[1] __attribute__((strict_flex_array(4))); }; // error: invalid argument

void clear(void *anything, const int *constant) {
    __builtin_clear_padding(anything); // error: complete type
    __builtin_clear_padding(constant); // error: read-only
    (void)__builtin_has_attribute(clear, alloc_align(1)); // error: is not supported in '__builtin_has_attribute'
    (void)__builtin_has_attribute(clear, splendid); // error: is unknown
}
