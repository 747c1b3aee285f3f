typedef int even __attribute__((warn_if_not_aligned(8)));

struct bits { even few : 3; }; // error: is a bit-field, and so cannot have 'warn_if_not_aligned'
int variable __attribute__((warn_if_not_aligned(8))); // error: is no type or member
struct odd { int member __attribute__((warn_if_not_aligned(3))); }; // error: not a power of two
