//! On the benchmark's programs, each warning of `-Wall -Wextra`, and of those that projects often name, must be
//! one that gcc gives too.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use xtask::crossing::{Crossing, seed_for};
use xtask::programs::{PROGRAMS, Program};
use xtask::targets::Target;

use super::runner::{Campaign, Crossed, Scratch, Verdict, require_success};

const OPTIONS: &str = "-O2 -Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition \
    -Wnested-externs -Wredundant-decls -Wvla -Wundef -Wdeclaration-after-statement -Wformat=2 -Wcast-qual \
    -Wfloat-equal -Wswitch-default -Wbad-function-cast -Wlogical-op -Wduplicated-cond \
    -fdiagnostics-format=json -S -o out.s";

struct Case {
    program: &'static Program,
    sources: PathBuf,
    file: PathBuf,
    seed: u64,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.program.name, self.file.file_name().unwrap_or_default().display())
    }
}

pub fn run(Crossed { setup, seed }: &Crossed) -> Result<()> {
    let (keelcc, mut cases) = (setup.keelcc()?, Vec::new());
    for program in PROGRAMS {
        let sources = program.fetch()?;
        let case = |file| Case { program, sources: sources.clone(), file, seed: *seed };
        cases.extend(program.files(&sources)?.into_iter().map(case));
    }
    let campaign = Campaign::new("warnings", setup)?;
    campaign.run(&cases, |case, scratch| check(case, &keelcc, scratch))?;
    require_success(&[campaign.finish()])
}

fn check(case: &Case, keelcc: &Path, scratch: &Scratch) -> Result<Verdict> {
    let ours = warnings(case, keelcc, scratch)?;
    // The compilers may point at different lines of a statement or a macro, and so only numbers count.
    let gccs =
        if ours.is_empty() { BTreeMap::new() } else { warnings(case, "gcc".as_ref(), scratch)? };
    for (option, places) in &ours {
        let theirs = gccs.get(option).map_or(0, Vec::len);
        ensure!(places.len() <= theirs, "gcc has {theirs} of {option}, and keelcc: {places:#?}");
    }
    Ok(Verdict::Passed)
}

/// The places, by option.
fn warnings(
    case: &Case,
    compiler: &Path,
    scratch: &Scratch,
) -> Result<BTreeMap<String, Vec<String>>> {
    let mut command = scratch.command(compiler);
    command.args(Crossing::new(Target::host(), seed_for(&case.to_string(), case.seed)).words());
    case.program.add_flags(&mut command, &case.sources);
    let output = command.args(OPTIONS.split(' ')).arg(&case.file).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut found = BTreeMap::<_, Vec<_>>::new();
    // With `-save-temps`, gcc's preprocessor prints a list of its own.
    let lists = serde_json::Deserializer::from_slice(&output.stderr).into_iter::<Vec<Value>>();
    let mut messages = lists.collect::<Result<Vec<_>, _>>()?.concat();
    while let Some(message) = messages.pop() {
        // gcc files some warnings under the one before.
        let children = message["children"].as_array().into_iter().flatten();
        messages.extend(children.filter(|it| it["kind"] == "warning").cloned());
        let option = message["option"].as_str().unwrap_or_default().trim_end_matches('=');
        let caret = &message["locations"][0]["caret"];
        found
            .entry(option.to_owned())
            .or_default()
            .push(format!("{}:{}", caret["file"], caret["line"]));
    }
    Ok(found)
}
