//! `tests/debug/samples`: what gdb shows of optimized code is right, or else "optimized out".
//!
//! gdb steps through a whole run and prints every frame at every stop. Each frame of the optimized
//! run must agree, in all the values that it shows, with one at that line in the unoptimized run.
//! That run does not stop between the clauses of a `for`, so the samples leave the first one empty.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use xtask::targets::SPARC64;

use super::{copy_in, debug};
use crate::support::Scratch;

/// Of the variables that gcc's build shows at each line, ours must show this many in a hundred.
const LEAST_PERCENT: usize = 80;

#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Frame {
    function: String,
    line: u32,
    /// Whether gdb has come back to the line from a call.
    is_mid_line: bool,
    /// By variable, or by member of one.
    values: BTreeMap<String, String>,
}

pub fn check(file: &Path, scratch: &Scratch) -> Result<()> {
    let name = copy_in(file, scratch)?;
    scratch.keelcc(&format!("-g -O0 {name}"))?;
    let truth = trace(scratch)?;
    scratch.keelcc(&format!("-g -O2 -fkeel-verify {name}"))?;
    scratch.execute()?;
    let ours = trace(scratch)?;
    for frame in &ours {
        let in_function = || truth.iter().filter(|it| it.function == frame.function);
        // Unoptimized code stops at no heading, nor at the same place within a line.
        let has_line = !frame.is_mid_line && in_function().any(|it| it.line == frame.line);
        let candidates: Vec<_> =
            in_function().filter(|it| it.line == frame.line || !has_line).collect();
        let agrees = |it: &&Frame| {
            frame.values.iter().all(|(name, value)| it.values.get(name) == Some(value))
        };
        ensure!(candidates.iter().any(agrees), "{frame:?} is none of {candidates:?}");
    }
    scratch.tool("gcc", &format!("-g -O2 {name}"))?;
    let (ours, theirs) = (count_shown(&ours), count_shown(&trace(scratch)?));
    println!("{name} on {}: {ours} values are shown, and {theirs} with gcc", scratch.target.name);
    ensure!(theirs > 0 && 100 * ours >= LEAST_PERCENT * theirs, "that is too few");
    Ok(())
}

fn count_shown(frames: &BTreeSet<Frame>) -> usize {
    let shown = frames.iter().flat_map(|it| it.values.keys().map(|name| (it.line, name)));
    shown.collect::<BTreeSet<_>>().len()
}

fn trace(scratch: &Scratch) -> Result<BTreeSet<Frame>> {
    // On SPARC gdb reads outer frames wrongly, whatever the compiler.
    let depth = if scratch.target == SPARC64 { "1" } else { "" };
    let script = format!(
        "while 1\nbacktrace -full -frame-arguments all -entry-values no {depth}\nstep\nend\n"
    );
    scratch.write("script", script)?;
    let commands = ["tbreak main", "continue", "source script"].map(String::from);
    let mut frames: Vec<Frame> = Vec::new();
    let (mut last_lines, mut current) = (BTreeMap::new(), String::new());
    for line in debug(scratch, &commands)?.lines() {
        if line.starts_with('#') {
            let mut frame = Frame::from_heading(line).unwrap_or_default();
            if line.starts_with("#0") {
                let earlier = last_lines.insert(frame.function.clone(), frame.line);
                let has_returned =
                    std::mem::replace(&mut current, frame.function.clone()) != current;
                frame.is_mid_line = has_returned && earlier == Some(frame.line);
            }
            frames.push(frame);
        } else if let Some(frame) = frames.last_mut().filter(|it| it.line > 0)
            && let Some((name, value)) =
                line.strip_prefix("        ").and_then(|it| it.split_once(" = "))
        {
            frame.add(name, value);
        }
    }
    Ok(frames.into_iter().filter(|frame| frame.line > 0).collect())
}

impl Frame {
    /// From `#1  0x1234 in f (a=1, b={x = 2, y = 3}) at file.c:7`.
    fn from_heading(heading: &str) -> Option<Frame> {
        let (before, rest) = heading.split_once(" (")?;
        let (arguments, place) = rest.rsplit_once(") at ")?;
        let (function, line) =
            (before.rsplit(' ').next()?.into(), place.rsplit(':').next()?.parse().ok()?);
        let mut frame = Frame { function, line, ..Frame::default() };
        let parts: Vec<_> = arguments.split(", ").collect();
        let is_member =
            |part: &str| part.split_once('=').is_some_and(|(name, _)| name.ends_with(' '));
        for argument in parts.chunk_by(|_, next| is_member(next)).map(|parts| parts.join(", ")) {
            argument.split_once('=').into_iter().for_each(|(name, value)| frame.add(name, value));
        }
        Some(frame)
    }

    fn add(&mut self, name: &str, value: &str) {
        if let Some(members) = value.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
            for (member, value) in members.split(", ").filter_map(|it| it.split_once(" = ")) {
                self.add(&format!("{name}.{member}"), value);
            }
        } else if value != "<optimized out>" {
            // Addresses differ between builds; what gdb says that they point to does not.
            let value = value
                .strip_prefix("0x")
                .map_or(value, |it| it.trim_start_matches(char::is_alphanumeric));
            self.values.insert(name.into(), value.into());
        }
    }
}
