//! Every header of the C library and of Linux that gcc accepts alone must compile.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::crossing::{Crossing, seed_for};
use xtask::targets::Target;

use super::runner::{Campaign, Crossed, Scratch, Verdict, require_success};
use crate::process::{PATIENCE, attempt};

/// The second brings in the extensions, the inline functions and the checking wrappers.
const MODES: [&str; 2] = ["-O0", "-O2 -D_GNU_SOURCE -D_FORTIFY_SOURCE=2"];

struct Case {
    header: PathBuf,
    mode: &'static str,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.header.display(), self.mode)
    }
}

pub fn run(Crossed { setup, seed }: &Crossed) -> Result<()> {
    let (targets, keelcc) = (setup.targets()?, setup.keelcc()?);
    let (seed, mut tallies) = (*seed, Vec::new());
    for target in targets {
        let in_each_mode =
            |header: PathBuf| MODES.map(|mode| Case { header: header.clone(), mode });
        let cases: Vec<_> = headers(target)?.into_iter().flat_map(in_each_mode).collect();
        let campaign = Campaign::new(&format!("headers-{}", target.name), setup)?;
        campaign.run(&cases, |case, scratch| check(case, target, &keelcc, seed, scratch))?;
        tallies.push(campaign.finish());
    }
    require_success(&tallies)
}

/// The names by which the headers of the target's two packages are included.
fn headers(target: Target) -> Result<Vec<PathBuf>> {
    let libc = target.libc_package();
    let mut dpkg = Command::new("dpkg-query");
    dpkg.arg("--listfiles").arg(libc.replace("libc6", "linux-libc")).arg(libc);
    let files = attempt(&mut dpkg, PATIENCE)?.output()?;
    let include = target.libc_dir().join("include");
    let name = |file: &str| {
        let name = Path::new(file).strip_prefix(&include).ok()?;
        Some(name.strip_prefix(target.triple()).unwrap_or(name).to_owned())
    };
    let names: Vec<_> =
        files.lines().filter(|file| file.ends_with(".h")).filter_map(name).collect();
    ensure!(!names.is_empty(), "the packages have no header in {}", include.display());
    Ok(names)
}

fn check(
    case: &Case,
    target: Target,
    keelcc: &Path,
    seed: u64,
    scratch: &Scratch,
) -> Result<Verdict> {
    fs::write(scratch.path("alone.c"), format!("#include <{}>\n", case.header.display()))?;
    let crossing = Crossing::new(target, seed_for(&case.to_string(), seed)).unfortified();
    let compile = |command: &mut Command| {
        command.args(crossing.words());
        attempt(command.args(case.mode.split(' ')).args(["-c", "alone.c"]), PATIENCE)
    };
    let ours = compile(scratch.command(keelcc).arg(target.option()))?;
    let is_refusal = ours.status.and_then(|status| status.code()) == Some(1);
    if is_refusal && !compile(&mut scratch.command(target.tool("gcc")))?.succeeded() {
        return Ok(Verdict::Skipped("gcc refuses it too".into()));
    }
    ours.output().map(|_| Verdict::Passed)
}
