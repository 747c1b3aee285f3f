// flags: -std=gnu23
// Constant expressions read `constexpr` objects, and, as in gcc, `const` ones and vectors.
#include <stddef.h>

#include "../support/check.h"

struct shape { int sides; signed turn : 5; double area; const char *name; struct { short x, y; } at; };

constexpr struct shape square = { 4, -3, 2.25, nullptr, { .y = 7 } };
constexpr int count = square.sides + square.at.y;
static_assert(count == 11 && square.turn == -3 && square.at.x == 0);

static const struct shape shapes[] = { [2] = { 3, .name = "triangle" } };
static const int primes[] = { 2, 3, 5, 7 }, last = 3;
int seventh = primes[last] + *(primes + 1) - shapes[2].sides;
const char *angle = shapes[2].name + 3;
const int *third = &primes[last - 1];
struct shape copy = square;
extern int elsewhere;
bool distinct = &seventh != &elsewhere;

typedef int lanes __attribute__((vector_size(16)));
lanes doubled = (lanes){ 1, 2, 3 } * 2 + -(lanes){ 1, 1, 1, 1 };

static int *counter(void) { return &(static int){ 5 }; }

int main(void) {
    constexpr struct shape line = { .sides = 2 };
    constexpr auto twice = 2 * line.sides;
    int fixed[twice][line.sides] = { { 1 } };
    static lanes mask = (lanes){ 1, 5, 1, 5 } > 2;
    static_assert(sizeof fixed == 8 * sizeof(int));
    CHECK(*&twice == 4 && *&line.sides == 2 && (&square)->area == 2.25 && copy.at.y == 7);
    CHECK(seventh == 7 && *angle == 'a' && *third == 5 && distinct);
    CHECK(doubled[0] == 1 && doubled[2] == 5 && doubled[3] == -1 && !mask[0] && mask[1] == -1);
    ++*counter();
    CHECK(*counter() == 6);

    nullptr_t nothing = nullptr;
    static_assert(_Generic(nullptr, void *: 0, nullptr_t: 1));
    HAS_TYPE(true ? nothing : &seventh, int *);
    HAS_TYPE(&(typeof_unqual(primes)){}[0], int *);
    CHECK(!nothing && nothing == NULL && angle != nothing);
}
