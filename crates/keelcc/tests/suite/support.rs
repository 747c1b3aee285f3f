//! Declaring tests, and running the compilers and their programs in a scratch folder.

use std::ffi::OsStr;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use libtest_mimic::Trial;
use xtask::crossing::Crossing;
use xtask::packages::{self, Package};
use xtask::targets::{TARGETS, Target};

use crate::profiles::scramble::scrambled;

pub const KEELCC: &str = env!("CARGO_BIN_EXE_keelcc");
pub const KEEL: &str = env!("CARGO_BIN_EXE_keel");

/// Only turns a hang into a failure; no test is timed.
const PATIENCE_SECONDS: &str = "120";

/// A test that runs in a scratch folder, or is ignored, with the reason, if a package is missing.
/// It needs the target's toolchain, and `more`.
pub fn test_on(
    target: Target,
    name: &str,
    more: &[Package],
    body: impl FnOnce(&Scratch) -> Result<()> + Send + 'static,
) -> Trial {
    let name = if target.is_host() { name.to_owned() } else { format!("{}::{name}", target.name) };
    let trial = Trial::test(name, move || {
        Scratch::new(target)
            .and_then(|scratch| body(&scratch))
            .map_err(|error| format!("{error:#}").into())
    });
    match packages::toolchain(target).iter().chain(more).find(|package| !package.is_installed()) {
        Some(package) => {
            trial.with_ignored_flag(true).with_kind(format!("needs the package {}", package.name))
        }
        None => trial,
    }
}

pub fn test(name: &str, body: impl FnOnce(&Scratch) -> Result<()> + Send + 'static) -> Trial {
    test_on(Target::host(), name, &[], body)
}

/// The targets to test: that of `KEEL_TARGET`, or else all.
pub fn targets() -> Vec<Target> {
    match std::env::var("KEEL_TARGET") {
        Ok(name) => vec![Target::named(&name).expect("KEEL_TARGET names a target")],
        Err(_) => TARGETS.into(),
    }
}

/// The same test for every target.
pub fn test_everywhere(
    name: &str,
    body: impl Fn(&Scratch) -> Result<()> + Clone + Send + 'static,
) -> Vec<Trial> {
    targets().into_iter().map(|target| test_on(target, name, &[], body.clone())).collect()
}

/// The name and path of each file with this extension below `tests/FOLDER`, but not in a `support` folder.
pub fn test_files(folder: &str, extension: &str) -> Vec<(String, PathBuf)> {
    let root = xtask::workspace().join("tests");
    let entries = walkdir::WalkDir::new(root.join(folder)).sort_by_file_name().into_iter();
    let paths = entries
        .filter_entry(|entry| entry.file_name() != "support")
        .flatten()
        .map(|entry| entry.into_path());
    let named =
        |path: PathBuf| (path.strip_prefix(&root).unwrap_or(&path).display().to_string(), path);
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .map(named)
        .collect()
}

/// The seeds of a generated test: `KEEL_SEEDS=FIRST..END`, or else the first `count`.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("KEEL_SEEDS") else { return 0..count };
    let bounds = range
        .split_once("..")
        .and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("KEEL_SEEDS is FIRST..END")
}

pub fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// Keeps a failing generated program after the run, and gives its path.
pub fn keep(name: &str, text: &str) -> Result<PathBuf> {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, text)?;
    Ok(path)
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    command: String,
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn with_status(self, status: i32) -> Result<Ran> {
        let Ran { command, stdout, stderr, .. } = &self;
        ensure!(
            self.status == Some(status),
            "{command}\nended with {:?}, not {status}:\n{stdout}{stderr}",
            self.status
        );
        Ok(self)
    }
}

/// Runs a program in `dir`, to any end.
pub fn run_in(
    dir: &Path,
    program: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Result<Ran> {
    let mut command = Command::new("timeout");
    command
        .current_dir(dir)
        .stdin(Stdio::null())
        .arg(PATIENCE_SECONDS)
        .arg(program)
        .args(arguments);
    let words: Vec<_> = command.get_args().skip(1).map(OsStr::to_string_lossy).collect();
    let shown = words.join(" ");
    let output = command.output().with_context(|| format!("cannot run {shown}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Ran {
        command: shown,
        status: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    })
}

/// Runs a program on a test file, by its bare name, so that messages do not depend on the checkout.
pub fn run_on(file: &Path, program: &str, before: &[&str], after: &[&str]) -> Result<Ran> {
    let name = file.file_name().context("a test is a file")?;
    let arguments = before.iter().map(OsStr::new).chain([name]).chain(after.iter().map(OsStr::new));
    run_in(file.parent().context("a test is in a folder")?, program, arguments)
}

/// A folder that goes when its test ends, and the target that the test is for.
pub struct Scratch {
    dir: tempfile::TempDir,
    pub target: Target,
}

impl Scratch {
    fn new(target: Target) -> Result<Scratch> {
        Ok(Scratch { dir: tempfile::tempdir()?, target })
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn path(&self, name: &str) -> String {
        self.dir().join(name).display().to_string()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.path(name), contents)?)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.path(name)).with_context(|| format!("cannot read {name}"))
    }

    /// Runs a program with arguments that are separated by spaces, to any end.
    pub fn attempt(&self, program: &str, arguments: &str) -> Result<Ran> {
        run_in(self.dir(), program, arguments.split_whitespace())
    }

    /// Runs keelcc for the target. It must succeed, and print nothing to standard error.
    pub fn keelcc(&self, arguments: &str) -> Result<String> {
        let ran = self
            .attempt(KEELCC, &format!("{} {arguments}", self.target.option()))?
            .with_status(0)?;
        ensure!(ran.stderr.is_empty(), "keelcc {arguments} complains:\n{}", ran.stderr);
        Ok(ran.stdout)
    }

    /// Runs the target's `gcc`, `nm` or the like.
    pub fn tool(&self, name: &str, arguments: &str) -> Result<String> {
        self.run(&self.target.tool(name), arguments)
    }

    /// Runs `a.out`, the program that was linked last, in `dir` and to any end.
    pub fn execute_in(&self, dir: &Path, arguments: &[&str]) -> Result<Ran> {
        let mut words = self.target.emulator();
        words.push(self.path("a.out").into());
        words.extend(arguments.iter().map(Into::into));
        run_in(dir, &words[0], &words[1..])
    }

    /// Runs it here, to a successful end; gives what it printed.
    pub fn execute(&self) -> Result<String> {
        Ok(self.execute_in(self.dir(), &[])?.with_status(0)?.stdout)
    }

    /// A generated program must print what gcc's unoptimized build does. If not, it is kept under this name.
    pub fn compare_with_gcc(&self, name: &str, source: &str, crossing: &Crossing) -> Result<()> {
        self.compare_with_plain_gcc(name, source, crossing, "")
    }

    /// The same, with options that only keelcc is given.
    pub fn compare_with_plain_gcc(
        &self,
        name: &str,
        source: &str,
        crossing: &Crossing,
        options: &str,
    ) -> Result<()> {
        self.compare_builds(name, source, crossing, "", options)
    }

    /// The same, with options that both are given.
    pub fn compare_under(
        &self,
        options: &str,
        name: &str,
        source: &str,
        crossing: &Crossing,
    ) -> Result<()> {
        self.compare_builds(name, source, crossing, options, options)
    }

    fn compare_builds(
        &self,
        name: &str,
        source: &str,
        crossing: &Crossing,
        for_gcc: &str,
        options: &str,
    ) -> Result<()> {
        const PROFILE: &str = "a-generated.gcda";
        let compare = || {
            self.write("generated.c", source)?;
            self.tool(
                "gcc",
                &format!("-w {for_gcc} {} generated.c -lm", crossing.instruction_sets),
            )?;
            let expected = self.execute()?;
            let check = |more: &str| {
                self.keelcc(&format!(
                    "-w -fkeel-verify {crossing} {options} {more} generated.c -lm"
                ))?;
                let printed = self.execute()?;
                for (ours, gccs) in printed.lines().zip(expected.lines()) {
                    ensure!(ours == gccs, "the program prints\n{ours}\ninstead of\n{gccs}");
                }
                ensure!(printed == expected, "the program prints another number of lines");
                Ok(())
            };
            check("")?;
            let Some(seed) = crossing.profile_seed else { return Ok(()) };
            check("-fprofile-generate").context("with counters")?;
            check("-fprofile-use").context("with its profile")?;
            self.write(PROFILE, scrambled(&self.read(PROFILE)?, seed))?;
            check("-fprofile-use").context("with a random profile")?;
            Ok::<(), anyhow::Error>(fs::remove_file(self.path(PROFILE))?)
        };
        compare().with_context(|| match keep(&format!("{name}.c"), source) {
            Ok(path) => format!("with {options} {crossing} on {}", path.display()),
            Err(error) => format!("with {crossing}, and the program cannot be kept: {error}"),
        })
    }

    /// Runs a program to a successful end; gives what it printed.
    pub fn run(&self, program: &str, arguments: &str) -> Result<String> {
        Ok(self.attempt(program, arguments)?.with_status(0)?.stdout)
    }
}
