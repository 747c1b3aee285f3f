//! GCC's `gcc.c-torture/execute`: programs that abort when they are miscompiled.
//!
//! A test counts at a level only if gcc passes it there. keelcc may refuse one with a message;
//! a crash, a failed link or a wrong result fails the campaign.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use xtask::packages;
use xtask::targets::Target;

use super::process::{PATIENCE, Ran, attempt};
use super::runner::{Campaign, Scratch, Setup, Tally, Verdict, require_success};

const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];

/// Where the tests are in GCC's tarball.
const TESTS_IN_TARBALL: &str = "gcc/testsuite/gcc.c-torture/execute";

/// Starts of the options that bear on a test's meaning. The others only steer gcc's own passes.
const MEANINGFUL_OPTIONS: &[&str] = &[
    "-std=",
    "-fwrapv",
    "-fgnu89-inline",
    "-fno-strict-",
    "-fno-builtin",
    "-fno-inline",
    "-fno-common",
    "-fomit-frame-pointer",
    "-finstrument-functions",
    "-ffast-math",
    "-fno-trapping-math",
];

const NESTED_FUNCTIONS: &str = "nested functions are not supported";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    setup: Setup,
    /// Only the tests whose names hold one of these
    names: Vec<String>,
    /// Ask gcc only about the tests that keelcc fails: the same failures, out of a few more tests
    #[arg(long)]
    quick: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let (targets, keelcc) = (options.setup.targets()?, options.setup.keelcc()?);
    let mut tests = find_tests(&unpack()?)?;
    let is_named = |test: &Test| options.names.iter().any(|name| test.name.contains(name));
    tests.retain(|test| options.names.is_empty() || is_named(test));
    ensure!(!tests.is_empty(), "no test has such a name");
    let tallies = targets.into_iter().map(|target| run_on(target, &keelcc, &tests, options));
    require_success(&tallies.collect::<Result<Vec<_>>>()?)
}

fn run_on(target: Target, keelcc: &Path, tests: &[Test], options: &Options) -> Result<Tally> {
    let campaign = Campaign::new(&format!("torture-{}", target.name), &options.setup)?;
    let judge = Judge::new(target, keelcc, options.quick)?;
    campaign.run(tests, |test, scratch| judge.check(test, scratch))?;
    let tally = campaign.finish();
    report(&judge.outcomes.into_inner()?);
    Ok(tally)
}

struct Test {
    /// Such as `ieee/inf-1`.
    name: String,
    path: PathBuf,
    options: Vec<String>,
}

impl fmt::Display for Test {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// The folder of the tests, which is taken out of Debian's tarball the first time.
fn unpack() -> Result<PathBuf> {
    let folder = super::folder().join("torture-tests");
    if folder.exists() {
        return Ok(folder);
    }
    let (package, tarball) = packages::gcc_source();
    packages::install(&[package])?;
    eprintln!("Unpacking {}", tarball.display());
    fs::create_dir_all(super::folder())?;
    let partial = tempfile::tempdir_in(super::folder())?;
    let enclosing_folders = TESTS_IN_TARBALL.split('/').count() + 1;
    xtask::run(
        Command::new("tar")
            .current_dir(&partial)
            .arg("-xf")
            .arg(tarball)
            .arg(format!("--strip-components={enclosing_folders}"))
            .args(["--wildcards", &format!("*/{TESTS_IN_TARBALL}/*")]),
    )?;
    fs::rename(&partial, &folder)?;
    Ok(folder)
}

fn find_tests(root: &Path) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    // GCC's own driver gives the tests of each folder these options.
    for (folder, common) in [("", None), ("ieee", Some("-fno-inline"))] {
        for entry in fs::read_dir(root.join(folder))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "c") {
                let name = path.strip_prefix(root)?.with_extension("").display().to_string();
                let options = requested_options(&path)?.into_iter().chain(common.map(Into::into));
                tests.push(Test { name, options: options.collect(), path });
            }
        }
    }
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tests)
}

/// What the test's `dg-options` comments and its `.x` file ask for on every target.
fn requested_options(test: &Path) -> Result<Vec<String>> {
    let source = fs::read(test)?;
    let script = fs::read_to_string(test.with_extension("x")).unwrap_or_default();
    let source = String::from_utf8_lossy(&source);
    let comments = source.lines().filter(|line| {
        (line.contains("dg-options") || line.contains("dg-additional-options"))
            && !line.contains("target")
    });
    let commands = script.lines().filter(|line| line.starts_with("lappend additional_flags"));
    let words = comments.chain(commands).flat_map(|line| line.split([' ', '"']));
    let is_meaningful = |word: &&str| MEANINGFUL_OPTIONS.iter().any(|it| word.starts_with(it));
    Ok(words.filter(is_meaningful).map(Into::into).collect())
}

/// What became of one test at one level.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Passed,
    GccFails,
    Refused(String),
    Crash,
    LinkFailure,
    WrongResult,
}

impl Outcome {
    fn is_fault(&self) -> bool {
        matches!(self, Outcome::Crash | Outcome::LinkFailure | Outcome::WrongResult)
    }

    fn is_nested_function(&self) -> bool {
        matches!(self, Outcome::Refused(message) if message == NESTED_FUNCTIONS)
    }

    fn cause(&self) -> String {
        match self {
            Outcome::Passed => "passed".into(),
            Outcome::GccFails => "gcc fails it".into(),
            Outcome::Refused(message) => format!("refused: {message}"),
            Outcome::Crash => "crash".into(),
            Outcome::LinkFailure => "link failure".into(),
            Outcome::WrongResult => "wrong result".into(),
        }
    }
}

/// An outcome, and the step that decided it.
type Trial = (Outcome, Ran);

struct Judge<'a> {
    target: Target,
    keelcc: &'a Path,
    quick: bool,
    /// Holds a file for each test and level that gcc has been asked about.
    gcc_verdicts: PathBuf,
    /// By test, then by level.
    outcomes: Mutex<BTreeMap<String, Vec<Outcome>>>,
}

impl<'a> Judge<'a> {
    fn new(target: Target, keelcc: &'a Path, quick: bool) -> Result<Self> {
        let mut gcc = Command::new(target.tool("gcc"));
        let version = attempt(gcc.arg("-dumpfullversion"), PATIENCE)?.output()?;
        let gcc_verdicts =
            super::folder().join(format!("torture-gcc-{}-{}", version.trim(), target.name));
        fs::create_dir_all(&gcc_verdicts)?;
        Ok(Judge { target, keelcc, quick, gcc_verdicts, outcomes: Mutex::default() })
    }

    fn check(&self, test: &Test, scratch: &Scratch) -> Result<Verdict> {
        let (mut outcomes, mut faults) = (Vec::new(), Vec::new());
        let mut passing_objects = Vec::new();
        for level in LEVELS {
            let (mut outcome, step) =
                self.try_keelcc(test, level, scratch, &mut passing_objects)?;
            let is_settled = self.quick && outcome == Outcome::Passed;
            if !is_settled && !self.gcc_passes(test, level, scratch)? {
                outcome = Outcome::GccFails;
            }
            if outcome.is_fault() {
                let details = step.output().err().context("a fault comes from a failed step")?;
                faults.push(format!("{} at {level}\n{details}", outcome.cause()));
            }
            outcomes.push(outcome);
        }
        let worst = outcomes.iter().max().cloned();
        self.outcomes.lock().expect("no thread panics here").insert(test.name.clone(), outcomes);
        match worst {
            Some(Outcome::Passed) => Ok(Verdict::Passed),
            Some(Outcome::GccFails) => Ok(Verdict::Skipped("gcc fails it at some level".into())),
            Some(Outcome::Refused(_)) => Ok(Verdict::Skipped("keelcc refuses it".into())),
            _ => bail!("{}", faults.join("\n")),
        }
    }

    /// Levels often give the same object, and one that has passed is not linked and run again.
    fn try_keelcc(
        &self,
        test: &Test,
        level: &str,
        scratch: &Scratch,
        passing_objects: &mut Vec<Vec<u8>>,
    ) -> Result<Trial> {
        let keelcc = || {
            let mut command = scratch.command(self.keelcc);
            command.arg(self.target.option());
            command
        };
        let (object, program) = (format!("keelcc{level}.o"), format!("keelcc{level}"));
        let mut compile = keelcc();
        compile.args([level, "-w", "-fkeel-verify", "-c", "-o", &object]).args(&test.options);
        let compiled = attempt(compile.arg(&test.path), PATIENCE)?;
        if !compiled.succeeded() {
            return Ok((refusal(&compiled).map_or(Outcome::Crash, Outcome::Refused), compiled));
        }
        let bytes = fs::read(scratch.path(&object))?;
        if passing_objects.contains(&bytes) {
            return Ok((Outcome::Passed, compiled));
        }
        let linked = attempt(keelcc().args([&object, "-lm", "-o", &program]), PATIENCE)?;
        if !linked.succeeded() {
            return Ok((Outcome::LinkFailure, linked));
        }
        let ran = attempt(&mut scratch.program(self.target, &program), PATIENCE)?;
        if !ran.succeeded() {
            return Ok((Outcome::WrongResult, ran));
        }
        passing_objects.push(bytes);
        Ok((Outcome::Passed, ran))
    }

    fn gcc_passes(&self, test: &Test, level: &str, scratch: &Scratch) -> Result<bool> {
        let verdict = self.gcc_verdicts.join(test.name.replace('/', "_") + level);
        if let Some(passes) = fs::read_to_string(&verdict).ok().and_then(|it| it.parse().ok()) {
            return Ok(passes);
        }
        let program = format!("gcc{level}");
        let mut gcc = scratch.command(self.target.tool("gcc"));
        gcc.args([level, "-w", "-o", &program]).args(&test.options).arg(&test.path).arg("-lm");
        let passes = attempt(&mut gcc, PATIENCE)?.succeeded()
            && attempt(&mut scratch.program(self.target, &program), PATIENCE)?.succeeded();
        fs::write(verdict, passes.to_string())?;
        Ok(passes)
    }
}

/// The message of a compilation that ended by saying what keelcc does not do.
fn refusal(compiled: &Ran) -> Option<String> {
    compiled.status?.code().filter(|&code| code == 1)?;
    let errors = compiled.stderr.lines().filter_map(|line| line.split_once("error: "));
    let messages: Vec<&str> = errors.map(|(_, message)| message).collect();
    // A test with nested functions counts as one, whatever else it needs.
    let message = messages.iter().find(|&&it| it == NESTED_FUNCTIONS).or(messages.first())?;
    let is_clear = ["supported", "limit"].iter().any(|word| message.contains(word));
    is_clear.then(|| message.to_string())
}

fn report(outcomes: &BTreeMap<String, Vec<Outcome>>) {
    for (index, level) in LEVELS.iter().enumerate() {
        let count = |wanted: fn(&Outcome) -> bool| {
            outcomes.values().filter(|levels| wanted(&levels[index])).count()
        };
        let (passed, nested) =
            (count(|it| *it == Outcome::Passed), count(Outcome::is_nested_function));
        let counted = count(|it| *it != Outcome::GccFails) - nested;
        let percent = 100.0 * passed as f64 / counted.max(1) as f64;
        println!(
            "  {level}: {passed} of {counted} pass ({percent:.2}%); {nested} more have nested functions"
        );
    }
    let mut by_cause: BTreeMap<&Outcome, BTreeSet<&str>> = BTreeMap::new();
    for (test, levels) in outcomes {
        for outcome in levels.iter().filter(|&it| *it != Outcome::Passed) {
            by_cause.entry(outcome).or_default().insert(test);
        }
    }
    for (outcome, tests) in by_cause {
        println!("  {}: {}", outcome.cause(), Vec::from_iter(tests).join(" "));
    }
}
