//! Random functions that are on the edge of a fault, under tests that prove some of their checks
//! needless. For each input, the first statement that is reported must be the one in gcc's build.

use std::fmt::Write;

use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const FUNCTIONS: usize = 40;
const DEEPEST_STATEMENT: u32 = 2;
const NUMBERS: [&str; 14] =
    ["0", "1", "2", "3", "7", "8", "9", "10", "31", "32", "-1", "-2", "2147483646", "-2147483647"];
const VARIABLES: [&str; 4] = ["a", "b", "c", "l"];
/// All have `LENGTH` elements.
const ARRAYS: [&str; 7] = ["bytes", "words", "longs", "heap", "own", "own_bytes", "pointer"];

/// The program's own handlers take the place of the runtime's, and leave the function.
const PRELUDE: &str = r#"#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#define LENGTH 9
#define HANDLER(name) __attribute__((no_sanitize("all"))) void name(void) { longjmp(back, 1); }
#define RULE(name) HANDLER(__ubsan_handle_##name##_abort)
#define ACCESS(size) HANDLER(__asan_report_load##size) HANDLER(__asan_report_store##size)
static jmp_buf back;
RULE(add_overflow) RULE(sub_overflow) RULE(mul_overflow) RULE(negate_overflow) RULE(divrem_overflow)
RULE(shift_out_of_bounds) RULE(out_of_bounds) RULE(type_mismatch_v1)
ACCESS(1) ACCESS(2) ACCESS(4) ACCESS(8)
const char *__asan_default_options(void) { return "detect_leaks=0"; }
/* Each array has a neighbour, whose red zone lies before it. */
struct pair { short first; int second; } pairs[2];
char first[1] = {1}, bytes[LENGTH] = {1};
int words[LENGTH] = {2};
long longs[LENGTH] = {3};
short *heap;
struct { unsigned long wide : 40; long other : 33; } fields;
volatile int at;
volatile unsigned long sum;
__attribute__((noipa)) void show(void *array) { (void)array; }
__attribute__((noipa)) void try(int function(int, int, int, long, int *, struct pair *)) {
    static const int inputs[] = {0, 1, -1, 8, 9, 31, 32, 65536, 2147483647, -2147483647 - 1, 2};
    for (volatile int i = 0; i < 11 * 11; i += 3) {
        struct pair *volatile pair = i % 7 == 0 ? 0 : (struct pair *)((char *)pairs + (i % 5 == 0 ? 2 : 0));
        heap = calloc(LENGTH, sizeof *heap);
        int a = inputs[i % 11], b = inputs[i / 11], c = inputs[i * 7 % 11];
        if (setjmp(back) == 0) printf(" %d", function(a, b, c, (long)a * 4294967296 + (b & 15), words, pair) & 0);
        else printf(" at%d", at);
    }
    printf(" %lx\n", sum);
}
"#;

pub fn tests() -> Vec<Trial> {
    let trial = |seed: u64| {
        test_everywhere(&format!("sanitizers::random::{seed}"), move |scratch| {
            let checks_addresses = seed % 2 == 1 && super::has_shadow(scratch.target);
            let groups = if checks_addresses { "address" } else { "bounds" };
            let options = format!(
                "-fsanitize={groups},signed-integer-overflow,shift,integer-divide-by-zero,null,alignment \
                 -fno-sanitize-recover=all"
            );
            let crossing = Crossing::optimizing(scratch.target, seed).unfortified();
            let source =
                Generator { rng: Rng::with_seed(seed), statements: 0, checks_addresses }.program();
            scratch.compare_under(&options, &format!("sanitized-{seed}"), &source, &crossing)
        })
    };
    seeds(4).flat_map(trial).collect()
}

struct Generator {
    rng: Rng,
    statements: u32,
    checks_addresses: bool,
}

impl Generator {
    fn program(&mut self) -> String {
        let (mut text, mut calls) = (PRELUDE.to_owned(), String::new());
        for number in 0..FUNCTIONS {
            let body: String = (0..3).map(|_| self.statement(DEEPEST_STATEMENT)).collect();
            _ = write!(
                text,
                "int f{number}(int a, int b, int c, long l, int *pointer, struct pair *pair) {{\n\
                 int own[LENGTH] = {{4}}; char own_bytes[LENGTH] = {{5}};\n\
                 {body}show(own); show(own_bytes);\nreturn a;\n}}\n"
            );
            _ = writeln!(calls, "    try(f{number});");
        }
        format!("{text}int main(void) {{\n{calls}}}\n")
    }

    fn operand(&mut self) -> &'static str {
        if self.rng.bool() {
            pick(&mut self.rng, &VARIABLES)
        } else {
            pick(&mut self.rng, &NUMBERS)
        }
    }

    /// With the test that it needs. An index that is past its array stays within the red zone.
    fn element(&mut self) -> (String, String) {
        let arrays = if self.checks_addresses {
            &ARRAYS[..]
        } else {
            &["bytes", "words", "own", "own_bytes"]
        };
        let (array, variable) = (pick(&mut self.rng, arrays), pick(&mut self.rng, &VARIABLES));
        let (test, index) = match self.rng.u8(..4) {
            0 => ("1".to_owned(), format!("{variable} & {}", pick(&mut self.rng, &[7, 8, 9]))),
            1 => ("1".to_owned(), self.rng.u8(6..10).to_string()),
            _ => (
                format!("{variable} >= 0 && {variable} < {}", self.rng.u8(8..11)),
                variable.to_owned(),
            ),
        };
        (test, format!("{array}[{index}]"))
    }

    /// One operator to a statement, so that gcc folds no fault away.
    fn statement(&mut self, depth: u32) -> String {
        self.statements += 1;
        let at = format!("at = {};", self.statements);
        let [target, left] = [(); 2].map(|()| pick(&mut self.rng, &VARIABLES));
        match self.rng.u8(..if depth > 0 { 14 } else { 9 }) {
            0..=2 => {
                let (operator, right) =
                    (pick(&mut self.rng, &["+", "-", "*", "/", "<<", ">>", "&"]), self.operand());
                let right = if right == left { "3" } else { right };
                format!(
                    "{at} {{ __auto_type result = {left} {operator} {right}; sum += {target} = result; }}\n"
                )
            }
            3 => format!("{at} {{ __auto_type result = -{left}; sum += {target} = result; }}\n"),
            4 | 5 => {
                let (test, element) = self.element();
                format!("if ({test}) {{ {at} sum += {element}; }}\n")
            }
            6 => {
                let (test, element) = self.element();
                format!("if ({test}) {{ {at} {element} = {left} & 63; sum++; }}\n")
            }
            7 if self.rng.bool() => {
                let field = pick(&mut self.rng, &["fields.wide", "fields.other"]);
                let operator = pick(&mut self.rng, &["<<=", ">>=", "+="]);
                format!(
                    "{at} {field} = {left} & 65535; {field} {operator} {target} & 15; sum += {field};\n"
                )
            }
            7 => format!("{at} sum += pair->{};\n", pick(&mut self.rng, &["first", "second"])),
            8 if self.checks_addresses => format!(
                "{at} {{ int *kept; {{ int inner = 6; show(kept = &inner); sum += *kept; }} if ({left} == 9) sum += *kept; }}\n"
            ),
            8 => format!("{target} &= {};\n", pick(&mut self.rng, &[7, 31, 63, 65535])),
            9..=11 => {
                let (test, bound) =
                    (pick(&mut self.rng, &["<", "<=", ">", ">=", "==", "!="]), self.operand());
                format!(
                    "if ({left} {test} {bound}) {{\n{}{}}}\n",
                    self.statement(depth - 1),
                    self.statement(depth - 1)
                )
            }
            _ => {
                let (end, body) = (self.rng.u8(8..11), self.statement(depth - 1));
                format!("for (int i = 0; i < {end}; i++) {{\n{target} = i;\n{body}}}\n")
            }
        }
    }
}
