//! One project with one compiler: building it, and running its tests.
//!
//! All is kept in a folder under `target/projects/TARGET/PROJECT`: the `tree`, `build.log`,
//! `tests.log`, and the figures, so that gcc's need be found only once.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use rayon::prelude::*;
use xtask::targets::Target;

use super::table::{ASAN_OPTIONS, Project};
use super::{Options, network};

/// Turns a test that hangs into one that fails.
const PATIENCE: &str = "1h";

/// In `tests.log`, one of these and a command begin that command's output.
const SUCCEEDED: &str = "#### succeeded: ";
const FAILED: &str = "#### failed: ";

pub struct Site<'a> {
    project: &'a Project,
    compiler: PathBuf,
    /// The groups of `-fsanitize=` that every command is given.
    sanitizers: Option<&'a str>,
    target: Target,
    pub dir: PathBuf,
}

/// The names of the tests, each after the command that runs it.
#[derive(Default)]
pub struct Verdicts {
    pub passed: BTreeSet<String>,
    /// Also each command that fails as a whole.
    pub failed: BTreeSet<String>,
}

impl<'a> Site<'a> {
    /// keelcc's and gcc's. Their paths are equally long, because SQLite numbers some tests by that length.
    pub fn pair(project: &'a Project, keelcc: &Path, options: &'a Options) -> [Site<'a>; 2] {
        let (target, sanitizers) = (options.target, options.sanitize.as_deref());
        let folder = [project.name]
            .into_iter()
            .chain(sanitizers)
            .collect::<Vec<_>>()
            .join("-")
            .replace(',', "-");
        let parent = xtask::target_dir().join("projects").join(target.name).join(folder);
        [(keelcc.to_owned(), "tested"), (target.tool("gcc").into(), "oracle")].map(
            |(compiler, name)| Site {
                project,
                compiler,
                sanitizers,
                target,
                dir: parent.join(name),
            },
        )
    }

    /// A build system takes the compiler as one word, so a script adds the sanitizers.
    fn compiler(&self) -> PathBuf {
        if self.sanitizers.is_some() { self.dir.join("cc") } else { self.compiler.clone() }
    }

    fn write_script(&self, sanitizers: &str) -> Result<()> {
        let compiler = self.compiler.display();
        let script = format!(
            "#!/bin/sh\nexec '{compiler}' -fsanitize={sanitizers} -fno-sanitize-recover=all \"$@\"\n"
        );
        fs::write(self.compiler(), script)?;
        Ok(fs::set_permissions(self.compiler(), fs::Permissions::from_mode(0o755))?)
    }

    /// Builds from fresh sources, and gives the CPU seconds of configuring and building.
    pub fn build(&self) -> Result<f64> {
        if self.dir.exists() {
            fs::remove_dir_all(&self.dir)?;
        }
        fs::create_dir_all(&self.dir)?;
        self.sanitizers.map(|it| self.write_script(it)).transpose()?;
        (self.project.unpack)(&self.dir.join("tree"))?;
        fs::write(self.dir.join("machine.ini"), self.meson_machine())?;
        let path = self.dir.join("build.log");
        let log = File::create(&path)?;
        let mut seconds = 0.0;
        for step in self.project.build {
            let mut command = self.command(Command::new("env"), step, &log)?;
            let usage = crate::usage::measure_logged(&mut command);
            seconds += usage.with_context(|| format!("see {}", path.display()))?.cpu_seconds;
        }
        fs::write(self.dir.join("seconds"), seconds.to_string())?;
        Ok(seconds)
    }

    /// What an earlier [`Site::build`] gave.
    pub fn earlier_build(&self) -> Option<f64> {
        fs::read_to_string(self.dir.join("seconds")).ok()?.parse().ok()
    }

    pub fn test(&self) -> Result<Verdicts> {
        let commands = (self.project.tests)(&self.dir.join("tree"))?;
        let runs = commands.par_iter().with_max_len(1).map(|command| self.run_tests(command));
        let log = runs.collect::<Result<String>>()?;
        fs::write(self.dir.join("tests.log"), &log)?;
        Ok(self.read_verdicts(&log))
    }

    /// What an earlier [`Site::test`] gave.
    pub fn earlier_tests(&self) -> Option<Verdicts> {
        Some(self.read_verdicts(&fs::read_to_string(self.dir.join("tests.log")).ok()?))
    }

    /// The command's part of the log.
    fn run_tests(&self, command: &str) -> Result<String> {
        let output = tempfile::NamedTempFile::new_in(&self.dir)?;
        let limited = format!("timeout {PATIENCE} {command}");
        let status = self.command(network::isolated()?, &limited, output.as_file())?.status()?;
        let heading = if status.success() { SUCCEEDED } else { FAILED };
        Ok(format!("{heading}{command}\n{}\n", String::from_utf8_lossy(&fs::read(&output)?)))
    }

    fn read_verdicts(&self, log: &str) -> Verdicts {
        let mut verdicts = Verdicts::default();
        let mut command = "";
        for line in log.lines() {
            if let Some(next) = line.strip_prefix(SUCCEEDED) {
                command = next;
            } else if let Some(next) = line.strip_prefix(FAILED) {
                command = next;
                verdicts.failed.insert(command.to_owned());
            } else if let Some((name, passed)) = (self.project.verdict)(line) {
                let set = if passed { &mut verdicts.passed } else { &mut verdicts.failed };
                set.insert(format!("{command}: {name}"));
            }
        }
        verdicts
    }

    fn runner(&self) -> String {
        if self.target.is_host() { "env".into() } else { format!("qemu-{}", self.target.name) }
    }

    fn meson_machine(&self) -> String {
        let (compiler, runner, cpu) =
            (self.compiler().display().to_string(), self.runner(), self.target.name);
        format!(
            "[binaries]\nc = '{compiler}'\nar = 'ar'\nexe_wrapper = '{runner}'\n\
             [host_machine]\nsystem = 'linux'\ncpu_family = '{cpu}'\ncpu = '{cpu}'\nendian = 'little'\n"
        )
    }

    /// `command` is a program that runs its arguments.
    fn command(&self, mut command: Command, words: &str, log: &File) -> Result<Command> {
        let fill_in = |word: &str| {
            word.replace("$CC", &self.compiler().to_string_lossy())
                .replace("$BENCH", &xtask::workspace().join("bench").to_string_lossy())
                .replace("$PROCESSOR", self.target.name)
                .replace("$RUN", &self.runner())
        };
        let chosen = words.split(' ').filter_map(|word| match word.split_once(':') {
            Some(("cross", rest)) => (!self.target.is_host()).then_some(rest),
            Some(("sanitized", rest)) => self.sanitizers.map(|_| rest),
            _ => Some(word),
        });
        let words = chosen.map(fill_in);
        command.args(words).current_dir(self.dir.join("tree"));
        command.env("CC", self.compiler()).env("TERM", "dumb");
        command.env("ASAN_OPTIONS", ASAN_OPTIONS);
        command.env("QEMU_LD_PREFIX", self.target.libc_dir());
        command.env("MAKEFLAGS", format!("-j{}", std::thread::available_parallelism()?));
        // Or the sources would take the checkout around them for their own repository.
        command.env("GIT_CEILING_DIRECTORIES", &self.dir);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        Ok(command)
    }
}
