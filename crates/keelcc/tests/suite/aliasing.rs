//! Random functions that reach the same members of structs in many ways, in branches and loops, among
//! calls that only read and blocks with `restrict` pointers. Their pointers are equal in some calls.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const FUNCTIONS: usize = 30;
const CALLS: usize = 6;
const DEEPEST_NEST: usize = 2;

/// `x`, `y` and `z` all point to `rows`, which is three rows of four numbers. Only `spare` reaches the last.
pub const DECLARATIONS: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct inner { unsigned x; unsigned char c[4]; unsigned v[2], y; };
struct outer {
    unsigned n, v[2], m[2][2];
    struct inner p[2], q, r;
    unsigned char c[4];
    union { unsigned w[2]; unsigned char b[8]; } u;
    unsigned low : 5, high : 7, last[2];
};
struct leaf { unsigned z; };
struct twig { unsigned z; struct leaf next; };
struct bough { unsigned z; struct twig next; };
extern struct bough tree;
extern struct twig *twig;
extern struct outer g, *heap;
extern unsigned rows[12];
unsigned *same(unsigned *p);
__attribute__((pure)) unsigned declared_pure(const unsigned *p);
void bump(struct inner *p);
__attribute__((noinline)) static unsigned found_pure(const unsigned *p) { return *p * 3; }
static void show(int number, unsigned sum) {
    for (int at = 0; at < sizeof g; at++) sum = sum * 31 + ((unsigned char *)&g)[at] * 7 + ((unsigned char *)heap)[at];
    for (int at = 0; at < 12; at++) sum = sum * 31 + rows[at];
    printf("f%d: %x\n", number, sum);
}
"#;
pub const DEFINITIONS: &str = "struct outer g, *heap;
struct bough tree;
struct twig *twig = &tree.next;
unsigned rows[12];
__attribute__((noipa)) unsigned *same(unsigned *p) { return p; }
__attribute__((noipa, pure)) unsigned declared_pure(const unsigned *p) { return *p + g.n; }
__attribute__((noinline)) void bump(struct inner *p) { p->x++; p->c[1]++; }
";
const PARAMETERS: &str = "struct outer *a, struct outer *b, struct inner *p, unsigned *u, \
    unsigned char *c, unsigned *x, unsigned *y, unsigned *z, unsigned *restrict spare, \
    int i, int j, int n";

/// Each `#` stands for an index of 0 or 1.
const INNERS: &[&str] = &["p[#]", "q", "r"];
const INNER_NUMBERS: &[&str] = &["x", "v[#]", "y"];
const OUTER_NUMBERS: &[&str] = &["n", "v[#]", "m[#][#]", "last[#]"];
const ODD_MEMBERS: &[&str] = &["c[#]", "u.w[#]", "u.b[#]", "low", "high"];

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("aliasing::{seed}"), move |scratch| {
            let crossing = Crossing::optimizing(scratch.target, seed);
            scratch.compare_with_gcc(&format!("aliasing-{seed}"), &source(seed)?, &crossing)
        })
    };
    seeds(4).flat_map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let Program { functions, main } = Program::random(seed)?;
    let functions: String =
        functions.iter().map(|it| format!("__attribute__((noipa)) {it}")).collect();
    Ok(format!("{DECLARATIONS}{DEFINITIONS}{functions}{main}"))
}

pub struct Program {
    pub functions: Vec<String>,
    pub main: String,
}

impl Program {
    pub fn random(seed: u64) -> Result<Program> {
        let (mut rng, mut functions, mut calls) = (Rng::with_seed(seed), Vec::new(), String::new());
        for number in 0..FUNCTIONS {
            let mut function = Function::random(&mut rng);
            let mut text = format!("unsigned f{number}({PARAMETERS}) {{\n");
            writeln!(text, "unsigned sum = 1, turn = 0, own[2] = {{n, 2}};")?;
            writeln!(text, "{}return sum + own[i];\n}}", function.statements(0, Rows::Free))?;
            functions.push(text);
            for _ in 0..CALLS {
                writeln!(calls, "show({number}, f{number}({}));", function.arguments())?;
            }
        }
        Ok(Program {
            functions,
            main: format!("int main(void) {{\nheap = calloc(1, sizeof *heap);\n{calls}}}\n"),
        })
    }
}

/// How `rows` may be reached.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Free,
    /// The first two only through the `restrict` pointers that were declared at this depth.
    Restricted(usize),
}

/// Keeps to a few members, so that its accesses meet.
struct Function<'a> {
    rng: &'a mut Rng,
    inner: &'static str,
    inner_number: &'static str,
    outer_number: &'static str,
    odd_member: &'static str,
    uses_rows: bool,
    labels: usize,
}

impl Function<'_> {
    fn random(rng: &mut Rng) -> Function<'_> {
        Function {
            inner: pick(rng, INNERS),
            inner_number: pick(rng, INNER_NUMBERS),
            outer_number: pick(rng, OUTER_NUMBERS),
            odd_member: pick(rng, ODD_MEMBERS),
            uses_rows: rng.u8(..3) == 0,
            labels: 0,
            rng,
        }
    }

    fn with_indices(&mut self, pattern: &str, indices: &[&str]) -> String {
        let spell =
            |it: char| if it == '#' { pick(self.rng, indices).into() } else { it.to_string() };
        pattern.chars().map(spell).collect()
    }

    fn number_member(&mut self) -> String {
        match self.rng.u8(..5) {
            0 | 1 => self.outer_number.into(),
            2 | 3 => format!("{}.{}", self.inner, self.inner_number),
            _ => format!("{}.{}", pick(self.rng, INNERS), self.inner_number),
        }
    }

    fn arguments(&mut self) -> String {
        let [a, b, p, u, c] = [(); 5].map(|()| pick(self.rng, &["(&g)", "(&g)", "heap"]));
        let (inner, number, bytes) = (self.inner, self.number_member(), self.number_member());
        let pattern = format!(
            "{a}, {b}, &{p}->{inner}, &{u}->{number}, (void *)&{c}->{bytes}, rows, rows, rows, rows + 11, #, #, 3"
        );
        self.with_indices(&pattern, &["0", "1"])
    }

    fn place(&mut self, rows: Rows) -> String {
        let root = pick(self.rng, &["a->", "a->", "b->", "g."]);
        let pattern = match (self.rng.u8(..12), rows) {
            (0..8, Rows::Free) if self.uses_rows => {
                pick(self.rng, &["x[#]", "y[#]", "z[#]", "z[4]", "*spare"]).into()
            }
            (0..8, Rows::Restricted(depth)) => {
                pick(self.rng, &["r@[#]", "s@[#]", "*d@", "z[8]"]).replace('@', &depth.to_string())
            }
            (0..5, _) => format!("{root}{}", self.number_member()),
            (5, _) => format!("{root}{}", self.odd_member),
            (6, _) => format!("{root}{}.c[#]", self.inner),
            (7 | 8, _) => format!("p->{}", self.inner_number),
            // These structs differ only in what they hold.
            (9, _) => pick(self.rng, &["tree.next.z", "twig->z"]).into(),
            _ => pick(self.rng, &["*u", "*u", "c[#]", "p->c[#]", "own[#]"]).into(),
        };
        self.with_indices(&pattern, &["0", "1", "i", "j", "turn & 1"])
    }

    fn statements(&mut self, depth: usize, rows: Rows) -> String {
        // Few places, so that each is used again.
        let places = [(); 4].map(|()| self.place(rows));
        let count = if depth == 0 { self.rng.usize(6..14) } else { self.rng.usize(2..7) };
        (0..count).map(|_| self.statement(depth, rows, &places) + "\n").collect()
    }

    fn statement(&mut self, depth: usize, rows: Rows, places: &[String]) -> String {
        let [target, source] = [(); 2].map(|()| &places[self.rng.usize(..places.len())]);
        match self.rng.u8(..if depth < DEEPEST_NEST { 16 } else { 12 }) {
            0..3 => format!("{target} = sum + 1;"),
            3 | 4 => format!("{target} += {source} + 1;"),
            5..8 => format!("sum = sum * 5 + {source};"),
            8..11 => {
                let callee = pick(self.rng, &["declared_pure", "found_pure"]);
                format!("sum = sum * 5 + {callee}({});", pick(self.rng, &["u", "own"]))
            }
            11 => pick(self.rng, &["bump(p);", "a->q = b->r;", "memset(c, sum, 2);"]).into(),
            12..16 if self.uses_rows && self.rng.bool() => {
                let block = self.restricted_block(depth + 1, rows);
                format!("{target} = sum;\n{block}\nsum = sum * 5 + {target};")
            }
            12 => format!("if (sum & 2) {{\n{}}}", self.statements(depth + 1, rows)),
            13 => {
                self.labels += 1;
                let (label, body) = (self.labels, self.statements(depth + 1, rows));
                format!("again{label}: {{\n{body}}}\nif (++turn < 7) goto again{label};")
            }
            _ => {
                let (count, body) = (pick(self.rng, &["n", "2"]), self.statements(depth + 1, rows));
                format!("for (int k = 0; k < {count}; k++, turn++) {{\n{body}}}")
            }
        }
    }

    /// Its two pointers exchange their rows from one run to the next.
    fn restricted_block(&mut self, depth: usize, outer: Rows) -> String {
        let [first, second] = match outer {
            Rows::Free => ["x + turn % 2 * 4", "y + 4 - turn % 2 * 4"].map(String::from),
            Rows::Restricted(outer) => [format!("s{outer}"), format!("r{outer}")],
        };
        let first = if self.rng.bool() { format!("same({first})") } else { first };
        format!(
            "{{\nunsigned *restrict r{depth} = {first}, *restrict s{depth} = {second}, \
             *d{depth} = r{depth} + i;\n{}}}",
            self.statements(depth, Rows::Restricted(depth))
        )
    }
}
