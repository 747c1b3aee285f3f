//! Makes a program's profile, for a compiler that has `-fprofile-use` among its options.
//!
//! The training has other inputs than are timed: a script of its own, or data from another seed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xtask::programs::Program;
use xtask::targets::Target;

use super::compilers::Compiler;
use crate::usage::{self, Usage};

/// For `bench/support/driver.h`. It changes a constant, and so no function's graph.
const OTHER_DATA: &str = "-DDATA_SEED=2024";
const SCALE: &str = "1";

pub struct Training<'a> {
    pub program: &'a Program,
    pub sources: &'a Path,
    pub compiler: &'a Compiler,
    pub target: Target,
    /// Each source with its object, beside which the profile goes.
    pub files: Vec<(PathBuf, PathBuf)>,
}

impl Training<'_> {
    /// Builds the program with counters, and runs it. Gives what each step of the build used.
    pub fn run(&self, executable: &Path) -> Result<Vec<Usage>> {
        let mut steps = Vec::new();
        for (file, object) in &self.files {
            let stale = object.with_extension("gcda");
            if stale.exists() {
                fs::remove_file(stale)?;
            }
            let mut command = self.compiler.command_for_training();
            self.program.add_flags(command.arg(OTHER_DATA), self.sources);
            steps.push(usage::measure(command.arg("-c").arg(file).arg("-o").arg(object))?);
        }
        let mut link = self.compiler.command_for_training();
        link.args(self.files.iter().map(|(_, object)| object)).args(self.program.libraries);
        let linking = usage::measure(link.arg("-o").arg(executable))?;
        steps.extend(self.compiler.compiles_at_link().then_some(linking));
        for workload in workloads(self.program) {
            let mut words = self.target.emulator();
            words.extend([executable.into(), workload.into(), SCALE.into()]);
            let mut command = Command::new(&words[0]);
            usage::measure(command.args(&words[1..]).current_dir(self.program.bench_dir()))?;
        }
        Ok(steps)
    }
}

fn workloads(program: &Program) -> Vec<String> {
    match program.workloads[0].split_once('.') {
        Some((_, extension)) => vec![format!("training.{extension}")],
        None => program.workloads.iter().map(|&name| name.to_owned()).collect(),
    }
}
