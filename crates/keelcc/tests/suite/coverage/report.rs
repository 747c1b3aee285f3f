//! What `gcov` says of a run.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::support::Scratch;

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub count: u64,
    pub branches: Vec<u64>,
}

/// By the file's name and the line's number.
pub type Report = BTreeMap<(String, u64), Line>;

fn items<'a>(value: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    value[name].as_array().into_iter().flatten()
}

impl Scratch {
    /// `notes` are names with spaces between them. gcov must have nothing to complain of.
    pub fn gcov(&self, notes: &str) -> Result<Report> {
        let ran = self.attempt("gcov", &format!("-b -t -j {notes}"))?.with_status(0)?;
        let mut complaints = ran.stderr.lines().filter(|line| !is_about_unused_file(line));
        ensure!(complaints.next().is_none(), "gcov complains:\n{}", ran.stderr);
        let mut report = Report::new();
        for text in ran.stdout.lines() {
            for file in items(&serde_json::from_str(text)?, "files") {
                let name = file["file"].as_str().context("a file has a name")?;
                for line in items(file, "lines") {
                    let number = |value: &Value, name: &str| {
                        value[name].as_u64().context("a count is negative")
                    };
                    let branches = items(line, "branches").map(|branch| number(branch, "count"));
                    let found = Line {
                        count: number(line, "count")?,
                        branches: branches.collect::<Result<_>>()?,
                    };
                    report.insert((name.to_owned(), number(line, "line_number")?), found);
                }
            }
        }
        Ok(report)
    }
}

fn is_about_unused_file(complaint: &str) -> bool {
    complaint.ends_with("no functions found") || complaint.ends_with("assuming not executed")
}

/// One text for each line that the reports disagree on.
pub fn differences(ours: &Report, gccs: &Report) -> Vec<String> {
    let places = ours.keys().chain(gccs.keys().filter(|place| !ours.contains_key(place)));
    let describe = |place @ (file, line): &(String, u64)| {
        let (ours, gccs) = (ours.get(place), gccs.get(place));
        (ours != gccs).then(|| format!("{file}:{line}: {ours:?}, but gcc's is {gccs:?}"))
    };
    places.filter_map(describe).collect()
}
