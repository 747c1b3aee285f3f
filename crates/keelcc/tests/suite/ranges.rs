//! Random integer code on which the analyses of values and loops have much to say: tests against small
//! constants, masks, clamps, and loops in every spelling. No signed arithmetic overflows.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const FUNCTIONS: usize = 40;
const DEEPEST_EXPRESSION: u32 = 3;
const DEEPEST_STATEMENT: u32 = 3;
const MOST_ITERATIONS: usize = 70;
/// How far from the middle of an array an index may go.
const REACH: i128 = 400;

#[derive(Clone, Copy)]
struct Integer {
    name: &'static str,
    bits: u32,
    is_signed: bool,
}

const fn integer(name: &'static str, bits: u32, is_signed: bool) -> Integer {
    Integer { name, bits, is_signed }
}

const INTEGERS: &[Integer] = &[
    integer("signed char", 8, true),
    integer("unsigned char", 8, false),
    integer("short", 16, true),
    integer("unsigned short", 16, false),
    integer("int", 32, true),
    integer("int", 32, true),
    integer("unsigned", 32, false),
    integer("long", 64, true),
    integer("unsigned long", 64, false),
];
const NUMBERS: &[i128] = &[
    -129, -128, -9, -2, -1, 0, 0, 0, 1, 1, 2, 3, 4, 7, 8, 9, 10, 15, 16, 17, 32, 64, 100, 127, 128,
    255, 256,
];
const TESTS: &[&str] = &["<", "<", "<=", ">", ">=", "!=", "=="];

const PRELUDE: &str = r#"int printf(const char *, ...);
static unsigned long hash;
static int words[1024];
static unsigned char bytes[1024];
static short halves[1024];
static const int inputs[] = {0, 1, -1, 2, 7, 8, 9, 10, 16, 63, 100, 127, 128, 255, 256, -128, -32768, 32767};
static void try(const char *name, unsigned long function(int, int, int)) {
    for (int i = 0; i < 1024; i++) words[i] = i * 37 % 301 - 150, bytes[i] = i * 29, halves[i] = i * 1021;
    hash = 0;
    for (int i = 0; i < 18 * 18; i += 5)
        hash = hash * 31 + function(inputs[i % 18], inputs[i / 18], inputs[i * 7 % 18]);
    for (int i = 0; i < 1024; i++) hash = hash * 31 + words[i] + bytes[i] + halves[i];
    printf("%s %lx\n", name, hash);
}
"#;

impl Integer {
    fn wrapped(self, number: i128) -> i128 {
        let shifted = number << (128 - self.bits);
        if self.is_signed {
            shifted >> (128 - self.bits)
        } else {
            (shifted as u128 >> (128 - self.bits)) as i128
        }
    }
}

/// A variable in scope. A wide signed one stays so small that no expression overflows.
#[derive(Clone)]
struct Variable {
    name: String,
    ty: Integer,
    is_counter: bool,
}

struct Generator {
    rng: Rng,
    variables: Vec<Variable>,
    /// The elements that the loops around step through, as patterns in which `@` stands for an array.
    elements: Vec<String>,
    loops: u32,
}

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("ranges::{seed}"), move |scratch| {
            let crossing = Crossing::optimizing(scratch.target, seed);
            scratch.compare_with_gcc(&format!("ranges-{seed}"), &source(seed)?, &crossing)
        })
    };
    seeds(4).flat_map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let (variables, elements) = Default::default();
    let mut generator = Generator { rng: Rng::with_seed(seed), variables, elements, loops: 0 };
    let (mut text, mut calls) = (PRELUDE.to_owned(), String::new());
    for number in 0..FUNCTIONS {
        text += &generator.function(number)?;
        writeln!(calls, "    try(\"f{number}\", f{number});")?;
    }
    Ok(format!("{text}int main(void) {{\n{calls}}}\n"))
}

impl Generator {
    fn function(&mut self, number: usize) -> Result<String> {
        let mut text =
            format!("__attribute__((noipa)) unsigned long f{number}(int a, int b, int c) {{\n");
        text += "unsigned long sum = 0;\n";
        self.variables.clear();
        for (index, input) in ["a", "b", "c", "a & 15", "0"].into_iter().enumerate() {
            let (name, ty) = (format!("v{index}"), pick(&mut self.rng, INTEGERS));
            writeln!(text, "{} {name} = {input};", ty.name)?;
            self.variables.push(Variable { name, ty, is_counter: false });
        }
        for _ in 0..3 {
            text += &self.statement(DEEPEST_STATEMENT);
        }
        Ok(text + "return (((sum * 3 + v0) * 5 + v1) * 7 + v2) * 11 + v3 + v4;\n}\n")
    }

    fn number(&mut self) -> i128 {
        pick(&mut self.rng, NUMBERS)
    }

    /// Mostly one of the latest, so that a test and a use meet.
    fn variable(&mut self) -> String {
        let first = if self.rng.bool() { self.variables.len() - 2 } else { 0 };
        pick(&mut self.rng, &self.variables[first..]).name
    }

    fn element(&mut self) -> String {
        let pattern = match self.elements.last().filter(|_| self.rng.u8(..5) > 0) {
            Some(pattern) => pattern.replace('#', &self.rng.i32(-2..=2).to_string()),
            None => format!("@[{} & 255]", self.variable()),
        };
        pattern.replace('@', pick(&mut self.rng, &["words", "bytes", "halves"]))
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..5) == 0 {
            return if self.rng.u8(..4) == 0 { self.element() } else { self.variable() };
        }
        let (a, number, small) = (self.expression(depth - 1), self.number(), self.rng.u8(1..5));
        match self.rng.u8(..14) {
            0 | 1 => format!("({a} + {number})"),
            2 => format!("({number} - {a})"),
            3 => format!("({a} * {small})"),
            4 => format!("({a} {} {number})", pick(&mut self.rng, &["&", "&", "|", "^"])),
            5 => format!("({a} >> {small})"),
            6 => format!("((unsigned){a} << {small})"),
            7 => format!("({a} {} {})", pick(&mut self.rng, &["/", "%"]), number.abs() + 1),
            8 => format!(
                "({}){a}",
                pick(&mut self.rng, &[&INTEGERS[..4], &INTEGERS[8..]].concat()).name
            ),
            9 => format!("({a} {} {number} ? {a} : {number})", pick(&mut self.rng, TESTS)),
            10 => format!("({} ? {a} : {number})", self.condition(depth - 1)),
            11 => self.condition(depth - 1),
            _ => format!(
                "({a} {} {})",
                pick(&mut self.rng, &["+", "-", "&", "|"]),
                self.expression(depth - 1)
            ),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (left, test) = (self.expression(depth), pick(&mut self.rng, TESTS));
        match self.rng.u8(..8) {
            0 => format!("({left} {test} {})", self.variable()),
            3 => format!("(({} & {}) {test} {})", self.variable(), self.number(), self.rng.u8(..4)),
            1 => format!("({left} >= 0 && {left} < {})", self.number()),
            2 if depth > 0 => {
                let join = pick(&mut self.rng, &["&&", "||", "&", "|"]);
                format!("({} {join} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            _ => format!("({left} {test} {})", self.number()),
        }
    }

    fn assignment(&mut self) -> String {
        let others: Vec<_> = self.variables.iter().filter(|it| !it.is_counter).cloned().collect();
        let Variable { name, ty, .. } = pick(&mut self.rng, &others);
        let value = self.expression(DEEPEST_EXPRESSION);
        match self.rng.u8(..4) {
            0 => format!("{name} += {};\n", self.rng.i8(-3..=4)),
            _ if ty.bits < 32 || !ty.is_signed => format!("{name} = {value};\n"),
            1 => format!("{name} = (short){value};\n"),
            _ => format!("{name} = {value} % {};\n", self.number().abs() + 1),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let statements: String = (0..self.rng.u8(1..=2)).map(|_| self.statement(depth)).collect();
        format!("{{\n{statements}}}\n")
    }

    fn statement(&mut self, depth: u32) -> String {
        let first_nested = if self.loops == 0 { 3 } else { 0 };
        match self.rng.u8(if depth == 0 { 0..6 } else { first_nested..11 }) {
            0 | 1 => format!("{} = (short){};\n", self.element(), self.expression(2)),
            2 => format!("sum += {};\n", self.expression(DEEPEST_EXPRESSION)),
            3 => format!("sum = sum * 3 + {};\n", self.condition(DEEPEST_EXPRESSION)),
            4 | 5 => self.assignment(),
            6 => format!("if {} {}", self.condition(1), self.block(depth - 1)),
            7 => format!(
                "if {} {}else {}",
                self.condition(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            8 if self.loops > 0 => {
                format!(
                    "if {} {};\n",
                    self.condition(1),
                    pick(&mut self.rng, &["break", "continue"])
                )
            }
            8 => {
                let tested = self.expression(2);
                let cases = [-1, 0, 1, 3, 7, 255].map(|it| {
                    format!(
                        "case {it}: sum += {tested} * 5 + 2;{}",
                        ["", " break;"][self.rng.usize(..2)]
                    )
                });
                format!("switch ({tested}) {{ {} default: sum ^= 1; }}\n", cases.join(" "))
            }
            _ if self.loops < 2 => self.any_loop(depth - 1),
            _ => self.assignment(),
        }
    }

    fn any_loop(&mut self, depth: u32) -> String {
        let (name, ty) = (format!("i{}", self.loops), pick(&mut self.rng, INTEGERS));
        let step = pick(&mut self.rng, &[1, 1, 1, -1, -1, 2, -2, 3, 4]);
        let mut element = format!("(@ + 512)[(long){name} + #]");
        let mut counter = Some(Variable { name: name.clone(), ty, is_counter: true });
        let head = match self.rng.u8(..6) {
            0 => {
                let (start, count) = (self.number(), pick(&mut self.rng, &[0, 1, 3, 8, 16, 33]));
                let test = if self.rng.bool() {
                    "!="
                } else if step > 0 {
                    "<"
                } else {
                    ">"
                };
                let end = start + count * step;
                (element, counter) = (format!("{name}[#]"), None);
                format!(
                    "short *{name} = halves + 512 + {start}; {name} {test} halves + 512 + {end}; {name} += {step}"
                )
            }
            1 if step > 0 => {
                element = format!("@[{name} + 2 + #]");
                format!(
                    "{} {name} = 0; {name} < ({} & 63); {name} += {step}",
                    ty.name,
                    self.limit()
                )
            }
            1 => {
                element = format!("@[2 * {name} + 2 + #]");
                format!("{} {name} = {} & 63; {name} > 1; {name} += {step}", ty.name, self.limit())
            }
            _ => self.counted_head(&name, ty, step, &mut element),
        };
        let outside = self.variables.len();
        self.variables.extend(counter);
        self.elements.push(element);
        self.loops += 1;
        let body = self.block(depth);
        self.loops -= 1;
        self.elements.pop();
        self.variables.truncate(outside);
        format!("for ({head}) {body}")
    }

    fn limit(&mut self) -> &'static str {
        pick(&mut self.rng, &["a", "b", "c"])
    }

    /// Tries constants until the loop ends soon, perhaps after its counter has wrapped around.
    fn counted_head(
        &mut self,
        name: &str,
        ty: Integer,
        step: i128,
        element: &mut String,
    ) -> String {
        loop {
            let (start, test) = (ty.wrapped(self.number()), pick(&mut self.rng, TESTS));
            let distance = pick(&mut self.rng, &[1, 2, 4, 5, 8, 16, 32, 48]) * step;
            let limit = ty.wrapped(if self.rng.bool() { start + distance } else { self.number() });
            let goes_on = |&value: &i128| match test {
                "<" => value < limit,
                "<=" => value <= limit,
                ">" => value > limit,
                ">=" => value >= limit,
                "!=" => value != limit,
                _ => value == limit,
            };
            let values = std::iter::successors(Some(start), |value| Some(ty.wrapped(value + step)));
            let values: Vec<i128> = values.take_while(goes_on).take(MOST_ITERATIONS + 1).collect();
            if values.len() <= MOST_ITERATIONS {
                if values.iter().any(|value| value.abs() > REACH) {
                    *element = format!("@[({name} + #) & 63]");
                }
                let [start, limit] =
                    [start, limit].map(|it| format!("({}){}ul", ty.name, it as u64));
                return format!(
                    "{} {name} = {start}; {name} {test} {limit}; {name} += {step}",
                    ty.name
                );
            }
        }
    }
}
