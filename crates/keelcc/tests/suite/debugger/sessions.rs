//! `tests/debug`: programs whose comments say where gdb is to stop, what to ask, and the answers.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xtask::targets::Target;

use super::{copy_in, debug};
use crate::directives::{Directives, matches};
use crate::support::Scratch;

const OWN_DIRECTIVES: &[&[&str]] = &[&["targets", "stop", "gdb"]];

/// Printed before each answer.
const SEPARATOR: &str = "@@@";

/// Both versions, both ways of writing an object, and a file of its own.
const FORMS: [&str; 3] = ["-g", "-gdwarf-4 -save-temps", "-g -gsplit-dwarf"];

pub fn is_meant(file: &Path, target: Target) -> bool {
    Directives::read(file, OWN_DIRECTIVES).ok().is_none_or(|directives| directives.includes(target))
}

pub fn check(file: &Path, scratch: &Scratch) -> Result<()> {
    let (directives, name) = (Directives::read(file, OWN_DIRECTIVES)?, copy_in(file, scratch)?);
    // Each stop, with its questions; they come in whatever order the program runs.
    let stops =
        directives.0.chunk_by(|_, next| next.name != "stop").filter(|it| it[0].name == "stop");
    let stops: Vec<_> = stops.collect();
    ensure!(!stops.is_empty(), "the file asks nothing");
    for (form, stop) in FORMS.iter().flat_map(|form| stops.iter().map(move |stop| (form, stop))) {
        scratch.keelcc(&format!("{form} {} {name}", directives.flags().join(" ")))?;
        let mut commands = vec![format!("tbreak {name}:{}", stop[0].line), "continue".into()];
        let mut expected = Vec::new();
        for question in stop.iter().filter(|directive| directive.name == "gdb") {
            let (command, answer) = question.text.split_once(" => ").context("no '=>'")?;
            commands.extend([format!("echo {SEPARATOR}"), command.into()]);
            expected.push((command, answer));
        }
        let printed = debug(scratch, &commands)?;
        let mut answers = printed.split(SEPARATOR).skip(1);
        for (command, pattern) in expected {
            let holds =
                answers.next().is_some_and(|it| it.lines().any(|line| matches(pattern, line)));
            ensure!(holds, "with {form}, '{command}' does not give '{pattern}':\n{printed}");
        }
    }
    Ok(())
}
