//! `tests/errors`: sources that must get exactly the messages that their comments name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use xtask::targets::Target;

use crate::directives::{CHECKS, Directives, matches, target_of};
use crate::support::{KEELCC, Scratch, run_on, test_files, test_on};

const OWN_DIRECTIVES: &[&[&str]] = &[CHECKS, &["error", "warning"]];

pub fn tests() -> Vec<Trial> {
    let trial = |(name, file): (String, PathBuf)| {
        let target = Directives::read(&file, OWN_DIRECTIVES)
            .map_or(Target::host(), |directives| target_of(&directives.flags()));
        test_on(target, &name, &[], move |scratch| check(&file, scratch))
    };
    test_files("errors", "c").into_iter().map(trial).collect()
}

fn check(file: &Path, scratch: &Scratch) -> Result<()> {
    let directives = Directives::read(file, OWN_DIRECTIVES)?;
    let name = file.file_name().context("a test is a file")?.display();
    let object = scratch.path("out.o");
    let is_warning_test =
        directives.named("error").count() == 0 && directives.named("warning").count() > 0;
    let ran = run_on(
        file,
        KEELCC,
        &[&scratch.target.option(), "-c", "-o", &object],
        &directives.flags(),
    )?;
    let messages = ran.with_status(if is_warning_test { 0 } else { 1 })?.stderr;
    ensure!(Path::new(&object).exists() == is_warning_test, "only a success leaves an output file");
    ensure!(!messages.contains("internal error"), "the compiler failed:\n{messages}");

    let mut checked = directives.check(&messages, |_| Ok(None))?;
    for severity in ["error", "warning"] {
        let pattern = |line: usize, text: &str| format!("{name}:{line}:...: {severity}: ...{text}");
        let patterns: Vec<_> = directives
            .named(severity)
            .map(|directive| pattern(directive.line, &directive.text))
            .collect();
        for pattern in &patterns {
            ensure!(
                messages.lines().any(|line| matches(pattern, line)),
                "no '{pattern}' in:\n{messages}"
            );
            checked = true;
        }
        let count = messages
            .lines()
            .filter(|line| {
                line.starts_with(&name.to_string()) && line.contains(&format!(": {severity}: "))
            })
            .count();
        ensure!(
            patterns.is_empty() || count == patterns.len(),
            "expected {} of kind {severity} in:\n{messages}",
            patterns.len()
        );
    }
    ensure!(checked, "the file expects no message");
    Ok(())
}
