//! `tests/mistakes`: typical mistakes, each with a snapshot of all that keelcc says of it.
//!
//! A file holds many: `=== NAME OPTIONS`, the source, `---`, and the messages.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use xtask::targets::X86_64;

use crate::support::{KEELCC, Scratch, test_files, test_on};

const HEADING: &str = "=== ";
const DIVIDER: &str = "---\n";

pub fn tests() -> Vec<Trial> {
    let trial =
        |(name, file): (String, PathBuf)| test_on(X86_64, &name, &[], move |it| check(&file, it));
    test_files("mistakes", "txt").into_iter().map(trial).collect()
}

fn check(file: &Path, scratch: &Scratch) -> Result<()> {
    let (blesses, mut updated) = (std::env::var_os("KEEL_BLESS").is_some(), String::new());
    for case in
        format!("\n{}", std::fs::read_to_string(file)?).split(&format!("\n{HEADING}")).skip(1)
    {
        let (heading, rest) = case.split_once('\n').context("a case has no source")?;
        let (name, options) = heading.split_once(' ').unwrap_or((heading, ""));
        let (source, expected) = rest.split_once(DIVIDER).unwrap_or((rest, ""));
        let source = source.trim_end();
        scratch.write(&format!("{name}.c"), format!("{source}\n"))?;
        let ran = scratch
            .attempt(KEELCC, &format!("{} -c -Wall -Wextra {options} {name}.c", X86_64.option()))?;
        let is_error = ran.stderr.contains("error: ") || ran.stderr.contains(r#""kind":"error""#);
        let messages = ran.with_status(is_error.into())?.stderr;
        ensure!(!messages.is_empty() && !messages.contains("internal error"), "{name}: {messages}");
        ensure!(
            blesses || messages.trim_end() == expected.trim_end(),
            "{name} now gets:\n{messages}"
        );
        writeln!(updated, "{HEADING}{heading}\n{source}\n{DIVIDER}{messages}")?;
    }
    if blesses {
        std::fs::write(file, format!("{}\n", updated.trim_end()))?;
    }
    Ok(())
}
