//! Builds and runs one test with one set of options, and remembers what need not be done again.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xtask::targets::Target;

use super::folders::{Ending, Test};
use crate::campaign::runner::Scratch;
use crate::process::{PATIENCE, Ran, attempt};

pub enum Outcome {
    Passed,
    /// With the first error, and all that the compiler said.
    Refused {
        message: String,
        details: String,
    },
    /// A crash, a failed link or a wrong result, as the first line says.
    Failed(String),
}

pub struct Judge<'a> {
    pub target: Target,
    keelcc: &'a Path,
    /// Holds a file for each build that gcc has been asked about, and for each of keelcc's that has passed.
    verdicts: PathBuf,
}

impl<'a> Judge<'a> {
    pub fn new(target: Target, keelcc: &'a Path) -> Result<Self> {
        let mut gcc = Command::new(target.tool("gcc"));
        let version = attempt(gcc.arg("-dumpfullversion"), PATIENCE)?.output()?;
        let name = format!("torture-verdicts-{}-{}", version.trim(), target.name);
        let verdicts = crate::campaign::folder().join(name);
        fs::create_dir_all(&verdicts)?;
        Ok(Judge { target, keelcc, verdicts })
    }

    /// Levels and runs often give the same program, and one that has passed is not run again.
    pub fn try_keelcc(&self, test: &Test, build: &[String], scratch: &Scratch) -> Result<Outcome> {
        let keelcc = || {
            let mut command = scratch.command(self.keelcc);
            command.args([&self.target.option(), "-w", "-fkeel-verify"]);
            command.args(build).args(&test.options);
            command
        };
        let mut objects = Vec::new();
        for (index, source) in test.sources.iter().enumerate() {
            let object = scratch.path(&format!("keelcc{index}.o"));
            let compiled = attempt(keelcc().args(["-c", "-o"]).args([&object, source]), PATIENCE)?;
            if !compiled.succeeded() {
                return Ok(match refusal(&compiled) {
                    Some(message) => Outcome::Refused { message, details: details(compiled) },
                    None => Outcome::Failed(format!("crash\n{}", details(compiled))),
                });
            }
            objects.push(object);
        }
        if matches!(test.ending, Ending::Compiles) {
            return Ok(Outcome::Passed);
        }
        let linked = attempt(keelcc().args(objects).args(["-lm", "-o", "keelcc.out"]), PATIENCE)?;
        if !linked.succeeded() {
            return Ok(Outcome::Failed(format!("link failure\n{}", details(linked))));
        }
        let program = fs::read(scratch.path("keelcc.out"))?;
        let has_passed = self.verdict_file("keelcc", (program, &test.environment, &test.ending));
        if has_passed.exists() {
            return Ok(Outcome::Passed);
        }
        let ran = self.run(test, "keelcc.out", scratch)?;
        if !ends_as(&test.ending, &ran) {
            let (options, stderr) = ([build, &test.options].concat().join(" "), ran.stderr.clone());
            let details = if ran.succeeded() { stderr } else { details(ran) };
            return Ok(Outcome::Failed(format!("wrong result with {options}\n{details}")));
        }
        fs::write(has_passed, "")?;
        Ok(Outcome::Passed)
    }

    pub fn gcc_passes(&self, test: &Test, build: &[String], scratch: &Scratch) -> Result<bool> {
        let verdict = self.verdict_file("gcc", (&test.name, build, &test.options));
        if let Some(passes) = fs::read_to_string(&verdict).ok().and_then(|it| it.parse().ok()) {
            return Ok(passes);
        }
        let mut gcc = scratch.command(self.target.tool("gcc"));
        gcc.arg("-w").args(build).args(&test.options).args(&test.sources);
        let passes = match test.ending {
            Ending::Compiles => attempt(gcc.arg("-c"), PATIENCE)?.succeeded(),
            Ending::Runs { .. } => {
                attempt(gcc.args(["-lm", "-o", "gcc.out"]), PATIENCE)?.succeeded()
                    && ends_as(&test.ending, &self.run(test, "gcc.out", scratch)?)
            }
        };
        fs::write(verdict, passes.to_string())?;
        Ok(passes)
    }

    fn run(&self, test: &Test, program: &str, scratch: &Scratch) -> Result<Ran> {
        let mut command = scratch.program(self.target, program);
        // The search for leaks traces its own process, which qemu cannot do.
        command.envs(
            (!self.target.emulator().is_empty()).then_some(("LSAN_OPTIONS", "detect_leaks=0")),
        );
        attempt(command.envs(test.environment.clone()), PATIENCE)
    }

    fn verdict_file(&self, compiler: &str, subject: impl Hash) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        subject.hash(&mut hasher);
        self.verdicts.join(format!("{compiler}-{:016x}", hasher.finish()))
    }
}

fn ends_as(ending: &Ending, ran: &Ran) -> bool {
    let Ending::Runs { fails, output } = ending else { return true };
    let printed = [&ran.stdout[..], &ran.stderr, &ran.stdout].concat();
    let pattern = regex_lite::RegexBuilder::new(output).dot_matches_new_line(true).build();
    ran.status.is_some_and(|it| it.success() != *fails)
        && pattern.is_ok_and(|it| it.is_match(&printed))
}

/// The first error of a compilation that keelcc itself has ended in an orderly way.
fn refusal(compiled: &Ran) -> Option<String> {
    compiled.status?.code().filter(|&code| code == 1)?;
    let (_, message) = compiled.stderr.lines().find_map(|line| line.split_once("error: "))?;
    let is_fault = compiled.stderr.contains("internal error") || message.contains("as failed");
    (!is_fault).then(|| message.to_owned())
}

fn details(failed: Ran) -> String {
    failed.output().err().map(|error| error.to_string()).unwrap_or_default()
}
