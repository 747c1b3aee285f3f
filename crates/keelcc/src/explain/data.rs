//! The page's data, in the shapes that `page/report.js` describes. Long lists go in columns, which
//! are quick to write and to read.

use std::collections::BTreeMap;

use keel_backend::ir::{Position, Remark};
use keel_backend::trace::{Code, Issue, Line, Schedule, Trace};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::graph::Drawings;
use super::request::{Request, Variant};
use crate::remarks;

pub fn describe(request: &Request) -> Value {
    let mut tables =
        Tables { drawings: Drawings::new(request.function.is_some()), ..Tables::default() };
    let variants: Vec<Value> =
        request.variants.iter().map(|it| tables.variant(request, it)).collect();
    let mut files = vec![Value::Null; tables.files.len()];
    for (name, number) in tables.files {
        // A built-in header, or standard input, is no file.
        let bytes = std::fs::metadata(&name)
            .is_ok_and(|it| it.is_file())
            .then(|| std::fs::read(&name).ok());
        let text = bytes.flatten().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        files[number] = object([("name", name.into()), ("text", text.into())]);
    }
    object([
        ("file", request.file.to_string_lossy().into()),
        ("files", files.into()),
        ("places", tables.places.into()),
        ("drawings", tables.drawings.into_values().into()),
        ("variants", variants.into()),
    ])
}

/// Unlike `json!`, it moves its parts.
fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    members.into_iter().collect()
}

/// What all variants share.
#[derive(Default)]
struct Tables {
    files: BTreeMap<String, usize>,
    /// Each is a file and a line, and then the same for each inlined call, from the inside out.
    places: Vec<Vec<usize>>,
    numbers: FxHashMap<Vec<usize>, usize>,
    /// The same, by the positions of the current variant.
    known: FxHashMap<Vec<Position>, usize>,
    drawings: Drawings,
}

impl Tables {
    fn place(&mut self, variant: &Variant, positions: &[Position]) -> usize {
        if let Some(&number) = self.known.get(positions) {
            return number;
        }
        let (sources, mut place) = (&variant.module.sources, Vec::new());
        for at in positions.iter().map(|&position| sources.line_column(position)) {
            let count = self.files.len();
            place.extend([
                *self.files.entry(sources.file_name(at.file).into()).or_insert(count),
                at.line as usize,
            ]);
        }
        let number = *self.numbers.entry(place).or_insert_with_key(|place| {
            self.places.push(place.clone());
            self.places.len() - 1
        });
        *self.known.entry(positions.to_vec()).or_insert(number)
    }

    fn variant(&mut self, request: &Request, variant: &Variant) -> Value {
        self.known.clear();
        let functions: Vec<_> =
            request.traces(variant).map(|trace| self.function(variant, trace)).collect();
        // The tree of a function's calls goes on in its callees.
        let is_wanted = |remark: &&Remark| {
            remark.pass.ends_with("inline")
                || request.function.as_ref().is_none_or(|it| it == variant.name_of(remark.function))
        };
        let remarks: Vec<_> = variant
            .report
            .remarks
            .iter()
            .filter(is_wanted)
            .map(|it| self.remark(variant, it))
            .collect();
        object([
            ("title", variant.title.clone().into()),
            ("functions", functions.into()),
            ("remarks", remarks.into()),
        ])
    }

    fn remark(&mut self, variant: &Variant, remark: &Remark) -> Value {
        let positions: Vec<_> = remark.position.iter().chain(&remark.inlined_at).copied().collect();
        let column = |&position: &Position| variant.module.sources.line_column(position).column;
        object([
            ("function", variant.name_of(remark.function).into()),
            ("kind", remarks::kind_name(remark).into()),
            ("pass", remark.pass.into()),
            ("place", self.place(variant, &positions).into()),
            ("columns", positions.iter().map(column).collect()),
            ("message", remark.message.clone().into()),
            ("facts", remarks::facts(remark).into()),
        ])
    }

    fn function(&mut self, variant: &Variant, trace: &Trace) -> Value {
        let steps = trace.steps.iter().map(|step| {
            let drawing = self.drawings.number(trace, step);
            object([
                ("pass", step.pass.into()),
                ("runs", runs(&step.lines).into()),
                ("drawing", drawing.into()),
            ])
        });
        let steps: Value = steps.collect();
        let last = trace.steps.last().map_or(&[][..], |step| &step.lines);
        let cycles = last.iter().map(|&line| rounded(trace.lines[line as usize].cycles));
        let position = variant.module.symbols[trace.function].position.expand();
        object([
            ("name", variant.name_of(trace.function).into()),
            ("place", self.place(variant, position.as_slice()).into()),
            ("size", trace.size.into()),
            ("ir", self.listing(variant, trace.lines.iter())),
            ("steps", steps),
            ("cycles", cycles.collect()),
            ("code", trace.code.as_ref().map(|code| self.code(variant, code)).into()),
        ])
    }

    fn listing<'a>(
        &mut self,
        variant: &Variant,
        lines: impl Iterator<Item = &'a Line> + Clone,
    ) -> Value {
        let texts: Vec<&str> = lines.clone().map(|line| &*line.text).collect();
        let places = lines.map(|line| self.place(variant, &line.places));
        object([("text", texts.join("\n").into()), ("places", places.collect())])
    }

    fn code(&mut self, variant: &Variant, code: &Code) -> Value {
        object([
            ("assembly", self.listing(variant, code.assembly.iter())),
            ("schedules", code.schedules.iter().map(|it| self.schedule(variant, it)).collect()),
            ("spills", json!(code.spills.map(|count| (count.instructions, rounded(count.runs))))),
        ])
    }

    fn schedule(&mut self, variant: &Variant, schedule: &Schedule) -> Value {
        let timings =
            schedule.instructions.iter().map(|it| json!((it.latency, it.is_critical, it.is_spill)));
        let issues = |order: &Vec<Issue>| -> Value {
            order.iter().map(|it| json!((it.instruction, it.cycle, it.live))).collect()
        };
        object([
            ("block", schedule.block.into()),
            ("frequency", rounded(schedule.frequency).into()),
            ("isAllocated", schedule.is_allocated.into()),
            ("registers", json!(schedule.registers)),
            (
                "instructions",
                self.listing(variant, schedule.instructions.iter().map(|it| &it.line)),
            ),
            ("timings", timings.collect()),
            ("orders", schedule.orders.iter().map(issues).collect()),
        ])
    }
}

fn rounded(number: f32) -> f64 {
    const STEPS: f64 = 10_000.0;
    (f64::from(number) * STEPS).round() / STEPS
}

/// The first number and the length of each run of consecutive numbers.
fn runs(numbers: &[u32]) -> Vec<u32> {
    numbers.chunk_by(|a, b| a + 1 == *b).flat_map(|run| [run[0], run.len() as u32]).collect()
}
