//! Random functions that store values of many types over each other in allocated memory, in loops
//! and in rows. A load has a type only if that is the type of its bytes each time that it runs.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const FUNCTIONS: usize = 40;
const POINTERS: usize = 4;
const ARENA_BYTES: usize = 512;
/// Pointers start this close to each other, so that their elements meet.
const WINDOW_BYTES: usize = 32;
const MOST_ITERATIONS: usize = 40;
const ROW: usize = 4;

const PRELUDE: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef struct { unsigned member; } one;
typedef struct { unsigned member; } other;
#define BYTE(place) (*(unsigned char *)&(place))
static void show(int number, unsigned long sum, unsigned char *arena, int size) {
    for (int at = 0; at < size; at++) sum = sum * 31 + arena[at];
    printf("f%d: %lx\n", number, sum);
}
"#;

#[derive(Clone, Copy, PartialEq)]
struct Element {
    name: &'static str,
    /// What leads from an element to its number.
    path: &'static str,
    bytes: usize,
}

const ELEMENTS: &[Element] = &[
    Element { name: "unsigned", path: "", bytes: 4 },
    Element { name: "float", path: "", bytes: 4 },
    Element { name: "unsigned long", path: "", bytes: 8 },
    Element { name: "double", path: "", bytes: 8 },
    Element { name: "unsigned short", path: "", bytes: 2 },
    Element { name: "one", path: ".member", bytes: 4 },
    Element { name: "other", path: ".member", bytes: 4 },
];

#[derive(Clone, Copy)]
struct Pointer {
    element: Element,
    start: usize,
}

#[derive(Clone, Copy)]
struct Place {
    pointer: usize,
    index: usize,
    /// Whether the iteration's number is added to the index.
    advances: bool,
}

struct Statement {
    /// Without it, the value goes into a sum.
    target: Option<Place>,
    /// Without it, the value is the iteration's number.
    source: Option<Place>,
    is_source_typed: bool,
    /// It runs in every iteration whose number is a multiple of this.
    period: usize,
}

struct Function {
    pointers: [Pointer; POINTERS],
    iterations: usize,
    is_count_known: bool,
    statements: Vec<Statement>,
}

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("retyping::{seed}"), move |scratch| {
            let crossing = Crossing::optimizing(scratch.target, seed);
            scratch.compare_with_gcc(&format!("retyping-{seed}"), &source(seed)?, &crossing)
        })
    };
    seeds(4).flat_map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let (mut rng, mut text, mut calls) = (Rng::with_seed(seed), PRELUDE.to_owned(), String::new());
    for number in 0..FUNCTIONS {
        let mut function = Function::random(&mut rng);
        function.find_untyped_loads();
        function.define(number, &mut text)?;
        function.call(number, &mut calls)?;
    }
    Ok(format!(
        "{text}int main(void) {{\n    unsigned char *arena = malloc({ARENA_BYTES});\n{calls}}}\n"
    ))
}

impl Function {
    fn random(rng: &mut Rng) -> Function {
        let pointers = std::array::from_fn(|_| {
            let element = pick(rng, ELEMENTS);
            Pointer { element, start: rng.usize(..WINDOW_BYTES / element.bytes) * element.bytes }
        });
        let iterations = pick(rng, &[1, 1, 5, 16, 32, MOST_ITERATIONS - 3]);
        // The vectorizer takes only loops whose stores all advance, and promotion those that stay.
        let advancing_share = if iterations == 1 { 0 } else { pick(rng, &[0, 2, 4, 4]) };
        let place = |rng: &mut Rng| Place {
            pointer: rng.usize(..POINTERS),
            index: rng.usize(..ROW),
            advances: rng.u8(..4) < advancing_share,
        };
        let mut statements = Vec::new();
        for _ in 0..rng.usize(2..5) {
            let (target, source) =
                ((rng.u8(..5) > 0).then(|| place(rng)), rng.bool().then(|| place(rng)));
            let period = if advancing_share < 4 { pick(rng, &[1, 1, 1, 2, 3]) } else { 1 };
            for index in if iterations == 1 && rng.bool() { 0..ROW } else { 0..1 } {
                let [target, source] =
                    [target, source].map(|it| it.map(|it| Place { index: it.index + index, ..it }));
                let position = rng.usize(statements.len().saturating_sub(2)..=statements.len());
                statements
                    .insert(position, Statement { target, source, is_source_typed: true, period });
            }
        }
        Function { pointers, iterations, is_count_known: rng.bool(), statements }
    }

    /// Follows the type of each byte through a run. The caller has filled the memory through the first pointer.
    fn find_untyped_loads(&mut self) {
        let mut types = [self.pointers[0].element; ARENA_BYTES];
        for iteration in 0..self.iterations {
            let locate = |place: Place| {
                let Pointer { element, start } = self.pointers[place.pointer];
                let start =
                    start + (place.index + usize::from(place.advances) * iteration) * element.bytes;
                (element, start..start + element.bytes)
            };
            for statement in self.statements.iter_mut().filter(|it| iteration % it.period == 0) {
                if let Some((element, bytes)) = statement.source.map(locate) {
                    statement.is_source_typed &= types[bytes].iter().all(|&it| it == element);
                }
                if let Some((element, bytes)) = statement.target.map(locate) {
                    types[bytes].fill(element);
                }
            }
        }
    }

    fn spell(&self, Place { pointer, index, advances }: Place) -> String {
        let iteration = if advances { "i + " } else { "" };
        format!("p{pointer}[{iteration}{index}]{}", self.pointers[pointer].element.path)
    }

    fn define(&self, number: usize, text: &mut String) -> Result<()> {
        write!(text, "__attribute__((noipa)) unsigned long f{number}(int n")?;
        for (index, pointer) in self.pointers.iter().enumerate() {
            write!(text, ", {} *p{index}", pointer.element.name)?;
        }
        let count = if self.is_count_known || self.iterations == 1 {
            self.iterations.to_string()
        } else {
            "n".into()
        };
        writeln!(
            text,
            ") {{\n    unsigned long sum = 0;\n    for (int i = 0; i < {count}; i++) {{"
        )?;
        for statement in &self.statements {
            let element = |place: Option<Place>| place.map(|it| self.pointers[it.pointer].element);
            // Every floating-point number stays small, so that it converts to any integer.
            let value = match statement.source.map(|place| self.spell(place)) {
                None => "i + n".to_owned(),
                Some(place) if !statement.is_source_typed => format!("BYTE({place})"),
                Some(place) if element(statement.source) == element(statement.target) => {
                    format!("{place} + 1")
                }
                Some(place) => format!("((unsigned){place} & 255)"),
            };
            let target =
                statement.target.map_or("sum +".to_owned(), |place| self.spell(place) + " ");
            writeln!(text, "        if (i % {} == 0) {target}= {value};", statement.period)?;
        }
        Ok(writeln!(text, "    }}\n    return sum;\n}}")?)
    }

    fn call(&self, number: usize, text: &mut String) -> Result<()> {
        let Element { name, path, bytes } = self.pointers[0].element;
        writeln!(
            text,
            "    for (int i = 0; i < {}; i++) (({name} *)arena)[i]{path} = i;",
            ARENA_BYTES / bytes
        )?;
        write!(text, "    show({number}, f{number}({}", self.iterations)?;
        for pointer in &self.pointers {
            write!(text, ", (void *)(arena + {})", pointer.start)?;
        }
        Ok(writeln!(text, "), arena, {ARENA_BYTES});")?)
    }
}
