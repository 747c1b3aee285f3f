//! `-flto`: what it finds across files, and that it links whatever links without it.

mod debugging;
mod linking;
mod objects;
mod optimizing;
mod random;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::directives::matches;
use crate::support::Scratch;

pub fn tests() -> Vec<Trial> {
    let groups =
        [debugging::tests, linking::tests, objects::tests, optimizing::tests, random::tests];
    groups.into_iter().flat_map(|group| group()).collect()
}

/// Writes each file, and compiles it to an object with its own options after these.
fn compile(scratch: &Scratch, options: &str, files: &[(&str, &str)]) -> Result<()> {
    for (command, text) in files {
        let name = command.split(' ').next().unwrap_or(command);
        scratch.write(name, format!("int printf(const char *, ...);\n{text}\n"))?;
        scratch.keelcc(&format!("-O2 -fkeel-verify {options} -c {command}"))?;
    }
    Ok(())
}

fn prints(scratch: &Scratch, link: &str, expected: &str) -> Result<()> {
    scratch.keelcc(link)?;
    let printed = scratch.execute()?;
    ensure!(
        printed == expected,
        "after {link}, the program prints {printed:?} instead of {expected:?}"
    );
    Ok(())
}

/// The letter by which `nm` with these arguments lists a symbol.
fn letter_of(scratch: &Scratch, arguments: &str, symbol: &str) -> Result<Option<char>> {
    let listed =
        scratch.tool("nm", &format!("--portability --without-symbol-versions {arguments}"))?;
    Ok(listed.lines().find_map(|line| line.strip_prefix(symbol)?.strip_prefix(' ')?.chars().next()))
}

fn says(text: &str, pattern: &str) -> Result<()> {
    ensure!(matches(pattern, &text.replace('\n', " ")), "no '{pattern}' in:\n{text}");
    Ok(())
}
