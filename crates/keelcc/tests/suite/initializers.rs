//! Random initializers whose designators, ranges, strings and whole values override each other. The
//! program prints the objects, and must print what gcc's does.
//!
//! No type has padding, and a union's members have one size, so that every byte is defined.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const OBJECTS: usize = 60;
const FLEXIBLE_OBJECTS: usize = 15;

const PRELUDE: &str = r#"int printf(const char *, ...);
typedef char text[4];
typedef struct { int a, b; } pair;
typedef int row[3];
typedef struct { unsigned a : 7, b : 9, c : 16; text d; } bits;
typedef union { pair a; bits b; } either;
typedef either eithers[3];
typedef pair pairs[3];
typedef struct { pair a; row b; either c; text d; } mixed;
typedef mixed table[3];
typedef struct { eithers a; mixed b; pairs c; } all;
static int calls;
static int next(void) { return ++calls; }
static void show(const char *name, const void *object, unsigned long size) {
    printf("%s, after %d calls:", name, calls);
    for (unsigned long at = 0; at < size; at++) printf(" %x", ((unsigned char *)object)[at]);
    printf("\n");
}
"#;

const INT: &str = "int";
const MEMBERS: [&str; 4] = ["a", "b", "c", "d"];

enum Shape {
    Number,
    Array(&'static str, usize),
    Struct(&'static [&'static str]),
    Union(&'static [&'static str]),
}

fn shape(ty: &str) -> Shape {
    match ty {
        "text" => Shape::Array(INT, 4),
        "pair" => Shape::Struct(&[INT, INT]),
        "row" => Shape::Array(INT, 3),
        "bits" => Shape::Struct(&[INT, INT, INT, "text"]),
        "either" => Shape::Union(&["pair", "bits"]),
        "eithers" => Shape::Array("either", 3),
        "pairs" => Shape::Array("pair", 3),
        "mixed" => Shape::Struct(&["pair", "row", "either", "text"]),
        "table" => Shape::Array("mixed", 3),
        "all" => Shape::Struct(&["eithers", "mixed", "pairs"]),
        _ => Shape::Number,
    }
}

struct Generator {
    rng: Rng,
}

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("initializers::{seed}"), move |scratch| {
            let crossing = Crossing::new(scratch.target, seed);
            scratch.compare_with_gcc(&format!("initializers-{seed}"), &source(seed)?, &crossing)
        })
    };
    seeds(3).flat_map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let mut generator = Generator { rng: Rng::with_seed(seed) };
    let mut source = format!("{PRELUDE}int main(void) {{\n");
    for number in 0..OBJECTS {
        let is_static = generator.rng.bool();
        let storage = if is_static { "static " } else { "" };
        let ty = pick(&mut generator.rng, &["all", "table", "mixed", "eithers", "pairs", "either"]);
        writeln!(source, "    {storage}{ty} v{number} = {};", generator.list(ty, is_static))?;
        writeln!(source, "    show(\"v{number}\", &v{number}, sizeof v{number});")?;
    }
    for number in 0..FLEXIBLE_OBJECTS {
        let (element, list) = generator.flexible_list();
        writeln!(source, "    static struct {{ int a; {element} b[]; }} f{number} = {list};")?;
        writeln!(
            source,
            "    show(\"f{number}\", &f{number}, __builtin_object_size(&f{number}, 0));"
        )?;
    }
    Ok(source + "}\n")
}

impl Generator {
    /// The element type of a flexible array member `b`, and an initializer that goes to it repeatedly.
    fn flexible_list(&mut self) -> (&'static str, String) {
        let choices = [("char", "text"), (INT, "row"), ("pair", "pairs"), ("either", "eithers")];
        let (element, array) = pick(&mut self.rng, &choices);
        let item = |_| match self.rng.u8(..3) {
            0 => format!(".b = {}", self.value(array, true)),
            1 => format!(".b = {}", self.list(array, true)),
            _ => {
                let (designator, part) = self.designator(array);
                format!(".b{designator} = {}", self.value(part, true))
            }
        };
        (element, format!("{{ {} }}", [(); 3].map(item).join(", ")))
    }

    fn list(&mut self, ty: &'static str, is_constant: bool) -> String {
        let mut items = Vec::new();
        for _ in 0..self.rng.u8(1..5) {
            let (designator, part) = self.designator(ty);
            // gcc loses a repeated list that is not constant, once a part of it is overridden.
            let repeats_list = designator.contains("...") && part != INT;
            let value = self.value(part, is_constant || repeats_list);
            items.push(format!("{designator} = {value}"));
            // This one goes to the part that follows, if there is one.
            if self.rng.u8(..5) == 0 {
                items.push(self.rng.u8(1..100).to_string());
            }
        }
        format!("{{ {} }}", items.join(", "))
    }

    /// One or more steps into the type, and the type that they lead to.
    fn designator(&mut self, ty: &'static str) -> (String, &'static str) {
        let (step, part) = match shape(ty) {
            Shape::Number => return (String::new(), ty),
            Shape::Array(element, length) => {
                let first = self.rng.usize(..length);
                let last =
                    if self.rng.u8(..3) == 0 { self.rng.usize(first..length) } else { first };
                let range = if last > first { format!(" ... {last}") } else { String::new() };
                (format!("[{first}{range}]"), element)
            }
            Shape::Struct(members) | Shape::Union(members) => {
                let index = self.rng.usize(..members.len());
                (format!(".{}", MEMBERS[index]), members[index])
            }
        };
        if self.rng.u8(..3) == 0 {
            return (step, part);
        }
        let (rest, part) = self.designator(part);
        (step + &rest, part)
    }

    fn value(&mut self, ty: &'static str, is_constant: bool) -> String {
        match (shape(ty), self.rng.u8(..4)) {
            (Shape::Number, 0) if !is_constant => "next()".into(),
            (Shape::Number, _) | (_, 0) => self.rng.u8(1..100).to_string(),
            _ if ty == "text" => pick(&mut self.rng, &[r#""x""#, r#""abc""#, r#""wxyz""#]).into(),
            (Shape::Struct(_) | Shape::Union(_), 1) if !is_constant => {
                format!("({ty}){}", self.list(ty, is_constant))
            }
            _ => self.list(ty, is_constant),
        }
    }
}
