//! Runs a campaign's cases in parallel, shows its progress, keeps what fails, and sums up.
//!
//! Each case gets an empty folder. If it fails, that folder stays, with a `report.txt`, as
//! `target/campaign/CAMPAIGN/CASE`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::iter::{ParallelBridge, ParallelIterator};
use xtask::packages;
use xtask::targets::{TARGETS, Target};

/// How often a log, which cannot show the bar, gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// The options of every campaign that runs keelcc as a command.
#[derive(clap::Args)]
pub struct Setup {
    /// Only for this processor [default: all]
    #[arg(long, value_parser = Target::named)]
    target: Option<Target>,
    /// How many cases run at once [default: one for each core]
    #[arg(long, short)]
    jobs: Option<NonZeroUsize>,
    /// Test this keelcc instead of building one with assertions
    #[arg(long, value_name = "PATH")]
    keelcc: Option<PathBuf>,
}

impl Setup {
    /// The chosen targets, with their toolchains installed.
    pub fn targets(&self) -> Result<Vec<Target>> {
        let targets = self.target.map_or(TARGETS.into(), |target| vec![target]);
        let needed: Vec<_> = targets.iter().copied().flat_map(packages::toolchain).collect();
        packages::install(&needed)?;
        Ok(targets)
    }

    /// The absolute path of the compiler under test, built if need be.
    pub fn keelcc(&self) -> Result<PathBuf> {
        if let Some(path) = &self.keelcc {
            return path.canonicalize().with_context(|| format!("cannot find {}", path.display()));
        }
        xtask::run(xtask::cargo().args(["build", "--package=keelcc", "--bin=keelcc"]))?;
        Ok(xtask::target_dir().join("debug/keelcc"))
    }
}

/// The options of a campaign whose programs are given.
#[derive(clap::Args)]
pub struct Crossed {
    #[command(flatten)]
    pub setup: Setup,
    /// Chooses the options with which each program is crossed
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

/// What became of a case that did not fail. One that fails gives an error.
pub enum Verdict {
    Passed,
    /// It says nothing about keelcc, for this reason. The summary counts each reason.
    Skipped(String),
}

/// The folder in which a case runs.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A command that runs here.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0);
        command
    }

    /// The command that runs a target's program in this folder, under qemu if need be.
    pub fn program(&self, target: Target, name: &str) -> Command {
        let mut words = target.emulator();
        words.push(self.path(name).into());
        let mut command = self.command(&words[0]);
        command.args(&words[1..]);
        command
    }
}

/// The names of the cases, by how they ended.
#[derive(Default)]
pub struct Tally {
    pub passed: Vec<String>,
    /// By reason.
    pub skipped: BTreeMap<String, Vec<String>>,
    /// With the folder that is kept.
    pub failed: BTreeMap<String, PathBuf>,
}

impl Tally {
    /// How many cases say something about keelcc.
    pub fn judged(&self) -> usize {
        self.passed.len() + self.failed.len()
    }
}

/// Fails if a case of any of these did.
pub fn require_success(tallies: &[Tally]) -> Result<()> {
    let failed: usize = tallies.iter().map(|tally| tally.failed.len()).sum();
    ensure!(failed == 0, "cases that failed: {failed}");
    Ok(())
}

pub struct Campaign {
    name: String,
    folder: PathBuf,
    threads: rayon::ThreadPool,
    bar: ProgressBar,
    tally: Mutex<Tally>,
    last_log_line: Mutex<Instant>,
}

impl Campaign {
    /// `name`, such as `csmith-aarch64`, is the title, and the folder for what fails.
    pub fn new(name: &str, setup: &Setup) -> Result<Campaign> {
        let folder = super::folder().join(name);
        fs::create_dir_all(&folder)?;
        let jobs = setup.jobs.map_or(0, NonZeroUsize::get);
        let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {elapsed} {msg}")?;
        Ok(Campaign {
            name: name.to_owned(),
            folder,
            threads: rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?,
            bar: ProgressBar::new(0).with_style(style).with_prefix(name.to_owned()),
            tally: Mutex::default(),
            last_log_line: Mutex::new(Instant::now()),
        })
    }

    /// Checks each case, whose text is its name. It may be called again with more.
    pub fn run<Case: Display + Sync>(
        &self,
        cases: &[Case],
        check: impl Fn(&Case, &Scratch) -> Result<Verdict> + Sync,
    ) -> Result<()> {
        self.bar.inc_length(cases.len() as u64);
        let run_one = |case: &Case| {
            let scratch = Scratch(tempfile::tempdir_in(&self.folder)?);
            let verdict = check(case, &scratch);
            self.record(case.to_string(), verdict, scratch.0.path())?;
            self.advance();
            Ok(())
        };
        self.threads.install(|| cases.iter().par_bridge().try_for_each(run_one))
    }

    /// The results so far.
    pub fn tally(&self) -> std::sync::MutexGuard<'_, Tally> {
        self.tally.lock().expect("no thread panics while it counts")
    }

    /// Prints the summary.
    pub fn finish(self) -> Tally {
        self.bar.finish_and_clear();
        let tally = std::mem::take(&mut *self.tally());
        let (passed, failed) = (tally.passed.len(), tally.failed.len());
        let seconds = self.bar.elapsed().as_secs();
        println!("{}: {passed} passed, {failed} failed, in {seconds} s", self.name);
        for (reason, cases) in &tally.skipped {
            println!("  {} skipped: {reason}", cases.len());
        }
        for (case, folder) in &tally.failed {
            println!("  {case} failed: see {}", folder.display());
        }
        tally
    }

    fn record(&self, case: String, verdict: Result<Verdict>, scratch: &Path) -> Result<()> {
        let kept = self.folder.join(case.replace(['/', ' '], "_"));
        if kept.exists() {
            fs::remove_dir_all(&kept)?;
        }
        match verdict {
            Ok(Verdict::Passed) => self.tally().passed.push(case),
            Ok(Verdict::Skipped(why)) => self.tally().skipped.entry(why).or_default().push(case),
            Err(error) => {
                let report = format!("{error:#}\n");
                fs::write(scratch.join("report.txt"), &report)?;
                fs::rename(scratch, &kept)?;
                let headline = report.lines().next().unwrap_or_default();
                self.bar.suspend(|| eprintln!("{}: {case} failed: {headline}", self.name));
                self.tally().failed.insert(case, kept);
            }
        }
        Ok(())
    }

    fn advance(&self) {
        let failures = format!("{} failed", self.tally().failed.len());
        self.bar.inc(1);
        let mut last = self.last_log_line.lock().expect("no thread panics while it logs");
        if self.bar.is_hidden() && last.elapsed() > LOG_INTERVAL {
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or_default());
            eprintln!("{}: {done}/{all}, {failures}", self.name);
            *last = Instant::now();
        }
        self.bar.set_message(failures);
    }
}
