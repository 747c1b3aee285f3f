//! Declaring tests, and running the compilers and their programs in a scratch folder.

use std::ffi::OsStr;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

pub const KEELCC: &str = env!("CARGO_BIN_EXE_keelcc");
pub const KEEL: &str = env!("CARGO_BIN_EXE_keel");

/// Only turns a hang into a failure; no test is timed.
const PATIENCE_SECONDS: &str = "120";

/// Something that a test needs of the system.
#[derive(Clone, Copy)]
pub enum Need {
    /// binutils, and the C library's headers and start files.
    CLibrary,
    Csmith,
    Gcc,
    Make,
}

impl Need {
    /// The Debian package that is missing, if one is.
    fn missing(self) -> Option<&'static str> {
        let lacks = |tool| {
            !std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
                .any(|dir| dir.join(tool).exists())
        };
        match self {
            Need::CLibrary if lacks("ld") => Some("binutils"),
            Need::CLibrary => (!Path::new("/usr/include/stdio.h").exists()).then_some("libc6-dev"),
            Need::Csmith => lacks("csmith").then_some("csmith"),
            Need::Gcc => lacks("gcc").then_some("gcc"),
            Need::Make => lacks("make").then_some("make"),
        }
    }
}

/// A test that runs in a scratch folder, or is ignored, with the reason, if a need is not met.
pub fn test(
    name: impl Into<String>,
    needs: &[Need],
    body: impl FnOnce(&Scratch) -> Result<()> + Send + 'static,
) -> Trial {
    let trial = Trial::test(name, move || {
        Scratch::new()
            .and_then(|scratch| body(&scratch))
            .map_err(|error| format!("{error:#}").into())
    });
    match needs.iter().find_map(|need| need.missing()) {
        Some(package) => {
            trial.with_ignored_flag(true).with_kind(format!("needs the package {package}"))
        }
        None => trial,
    }
}

/// A test of each file with this extension below `tests/FOLDER`, but for those in `support` folders.
pub fn file_tests(
    folder: &str,
    extension: &str,
    needs: &[Need],
    body: fn(&Path, &Scratch) -> Result<()>,
) -> Vec<Trial> {
    let root = xtask::workspace().join("tests");
    let entries = walkdir::WalkDir::new(root.join(folder)).sort_by_file_name().into_iter();
    let paths = entries
        .filter_entry(|entry| entry.file_name() != "support")
        .flatten()
        .map(|entry| entry.into_path());
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap_or(&path).display().to_string();
        test(name, needs, move |scratch| body(&path, scratch))
    };
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .map(trial)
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

/// A folder that goes when its test ends.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Result<Scratch> {
        Ok(Scratch(tempfile::tempdir()?))
    }

    pub fn dir(&self) -> &Path {
        self.0.path()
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

    /// The same, to a successful end; gives what it printed.
    pub fn run(&self, program: &str, arguments: &str) -> Result<String> {
        Ok(self.attempt(program, arguments)?.with_status(0)?.stdout)
    }
}
