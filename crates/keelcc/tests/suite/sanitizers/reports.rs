//! `tests/sanitizers`: programs with faults, each of which must be reported with its line.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use xtask::crossing::{Crossing, seed_for};

use crate::directives::{Directives, matches};
use crate::support::{KEELCC, Scratch, run_on, targets, test_files, test_on};

const OWN_DIRECTIVES: &[&[&str]] = &[&["targets", "report", "levels"]];
/// A line with one of these begins a report.
const OPENINGS: [&str; 4] = [
    "runtime error: ",
    "ERROR: AddressSanitizer",
    "ERROR: LeakSanitizer",
    "WARNING: ThreadSanitizer",
];

pub fn tests() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (name, file) in test_files("sanitizers", "c") {
        let directives = Directives::read(&file, OWN_DIRECTIVES).ok();
        for target in targets()
            .into_iter()
            .filter(|&it| directives.as_ref().is_none_or(|own| own.includes(it)))
        {
            let file = file.clone();
            trials.push(test_on(target, &name, &[], move |scratch| check(&file, scratch)));
        }
    }
    trials
}

fn check(file: &Path, scratch: &Scratch) -> Result<()> {
    let directives = Directives::read(file, OWN_DIRECTIVES)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let levels = directives.named("levels").next().map_or("-O0 -O1 -O2", |it| &it.text);
    let crossed = Crossing::optimizing(scratch.target, seed_for(&name, 0)).unfortified().at("-O2");
    for mode in levels.split(' ').map(str::to_owned).chain([crossed.to_string()]) {
        let (target, program) = (scratch.target.option(), scratch.path("a.out"));
        let options: Vec<_> =
            mode.split(' ').chain([&target, "-g", "-w", "-fkeel-verify", "-o", &program]).collect();
        run_on(file, KEELCC, &options, &directives.flags())?.with_status(0)?;
        let ran = scratch.execute_in(scratch.dir(), &[])?;
        ensure!(ran.stdout == "done\n", "with {mode}, the program ends early:\n{}", ran.stderr);
        compare(&directives, &name, &ran.stderr)
            .with_context(|| format!("with {mode}, of:\n{}", ran.stderr))?;
    }
    Ok(())
}

fn compare(directives: &Directives, file: &str, printed: &str) -> Result<()> {
    let mut reports = split(printed);
    for expected in directives.named("report") {
        let places = [' ', ':'].map(|end| format!("{file}:{}{end}", expected.line));
        let fits = |report: &String| {
            places.iter().any(|it| report.contains(it)) && matches(&expected.text, report)
        };
        let found = reports.iter().position(fits);
        reports.remove(found.with_context(|| format!("line {} is not reported", expected.line))?);
    }
    ensure!(reports.is_empty(), "this is reported too: {}", reports[0]);
    Ok(())
}

/// Each report as one line.
fn split(printed: &str) -> Vec<String> {
    let mut reports = Vec::new();
    for line in printed.lines() {
        if OPENINGS.iter().any(|opening| line.contains(opening)) {
            reports.push(String::new());
        }
        if let Some(report) = reports.last_mut() {
            *report += &format!("{line} ");
        }
    }
    reports
}
