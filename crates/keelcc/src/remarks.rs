//! Prints the optimizer's remarks, for `-fopt-info`, and its dumps.

use std::path::PathBuf;

use anyhow::{Context, Result};
use keel_backend::Report;
use keel_ir::{Fact, Module, Remark, RemarkKind};
use serde_json::{Map, Value, json};

use crate::files::Files;

const KINDS: &[(RemarkKind, &str)] = &[
    (RemarkKind::Optimized, "optimized"),
    (RemarkKind::Missed, "missed"),
    (RemarkKind::Note, "note"),
];

/// gcc's groups of passes that select nothing here, and its word for all of them.
const IDLE_GROUPS: &[&str] = &["omp"];
const EVERY_GROUP: &str = "optall";
/// gcc's word for its vectorizers.
const VECTOR_GROUP: &str = "vec";

/// One `-fopt-info` option.
#[derive(Debug, Default)]
struct Filter {
    kinds: Vec<RemarkKind>,
    /// Empty for all.
    passes: Vec<&'static str>,
}

#[derive(Debug, Default)]
pub struct RemarkOptions {
    filters: Vec<Filter>,
    json: bool,
    /// Standard error, if there is none.
    pub file: Option<PathBuf>,
}

impl RemarkOptions {
    /// Takes the words of one option, such as `-inline-missed`.
    pub fn add(&mut self, mut words: &str) -> Result<()> {
        let mut filter = Filter::default();
        while !words.is_empty() {
            let own = ["all", "json", EVERY_GROUP, VECTOR_GROUP]
                .into_iter()
                .chain(KINDS.iter().map(|&(_, name)| name));
            let known = own.chain(IDLE_GROUPS.iter().copied()).chain(keel_backend::pass_names());
            let rest = |word: &str| {
                words
                    .strip_prefix('-')?
                    .strip_prefix(word)
                    .filter(|rest| rest.is_empty() || rest.starts_with('-'))
            };
            let found = known
                .filter_map(|word| Some((word, rest(word)?)))
                .max_by_key(|(word, _)| word.len());
            let (word, rest) =
                found.with_context(|| format!("'{words}' names no kind of remark and no pass"))?;
            match (word, KINDS.iter().find(|&&(_, name)| name == word)) {
                (_, Some(&(kind, _))) => filter.kinds.push(kind),
                ("all", _) => filter.kinds.extend(KINDS.iter().map(|&(kind, _)| kind)),
                ("json", _) => self.json = true,
                (EVERY_GROUP, _) => {}
                (VECTOR_GROUP, _) => filter.passes.extend(["vectorize-loops", "vectorize-blocks"]),
                _ => filter.passes.push(word),
            }
            words = rest;
        }
        if filter.kinds.is_empty() {
            filter.kinds.push(RemarkKind::Optimized);
        }
        self.filters.push(filter);
        Ok(())
    }

    /// The file is written even if there has been no remark.
    pub fn finish(&self, files: &Files) {
        self.file.iter().for_each(|path| files.append(path, &[]));
    }

    pub fn print(&self, module: &Module, report: &Report, files: &Files) {
        crate::output::tell(&report.dumps);
        let wanted = report
            .remarks
            .iter()
            .filter(|remark| self.filters.iter().any(|filter| filter.admits(remark)));
        let line = if self.json { json_line } else { text_line };
        let text: String = wanted.map(|remark| line(module, remark) + "\n").collect();
        match &self.file {
            None => crate::output::tell(text),
            Some(path) => files.append(path, text.as_bytes()),
        }
    }
}

impl Filter {
    fn admits(&self, remark: &Remark) -> bool {
        self.kinds.contains(&remark.kind)
            && (self.passes.is_empty() || self.passes.contains(&remark.pass))
    }
}

pub fn kind_name(remark: &Remark) -> &'static str {
    KINDS.iter().find(|(kind, _)| *kind == remark.kind).map_or("note", |&(_, name)| name)
}

fn text_line(module: &Module, remark: &Remark) -> String {
    let function = &module.symbols[remark.function];
    let position = remark.position.or(function.position.expand());
    let place = position
        .map_or_else(|| function.name().to_owned(), |position| module.sources.describe(position));
    format!("{place}: {}: {} [{}]", kind_name(remark), remark.message, remark.pass)
}

fn json_line(module: &Module, remark: &Remark) -> String {
    let function = &module.symbols[remark.function];
    let place = remark
        .position
        .or(function.position.expand())
        .map(|position| module.sources.line_column(position));
    json!({
        "file": place.map(|place| module.sources.file_name(place.file)),
        "line": place.map(|place| place.line),
        "column": place.map(|place| place.column),
        "function": function.name(),
        "kind": kind_name(remark),
        "pass": remark.pass,
        "message": remark.message,
        "facts": facts(remark),
    })
    .to_string()
}

pub fn facts(remark: &Remark) -> Map<String, Value> {
    let value = |fact: &Fact| match fact {
        Fact::Number(number) => json!(number),
        Fact::Text(text) => json!(text),
        _ => Value::Null,
    };
    remark.facts.iter().map(|(name, fact)| ((*name).to_owned(), value(fact))).collect()
}
