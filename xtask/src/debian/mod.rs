//! `cargo xtask debian`: Debian's packages, built and tested by `dpkg-buildpackage` with keelcc in
//! gcc's place. A sample of packages that were never tried gives the rate of success at the first try.

mod exports;
mod probes;
mod root;
mod sample;
mod trial;
pub mod watcher;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::{Context, Result, ensure};

use trial::{Outcome, Trial};

/// How many of a package's problems are named.
const PROBLEMS_SHOWN: usize = 12;

#[derive(clap::Args)]
pub struct Options {
    /// Build these source packages, and draw none
    #[arg(value_parser = package_name)]
    names: Vec<String>,
    /// Decides which packages are drawn
    #[arg(long, required_unless_present = "names", conflicts_with = "names")]
    seed: Option<u64>,
    /// Draw until so many count
    #[arg(long, default_value_t = 10, conflicts_with = "names")]
    count: usize,
    /// Use this keelcc instead of building one in release mode
    #[arg(long, value_name = "PATH")]
    keelcc: Option<PathBuf>,
    /// Build with gcc even if nothing fails, and compare the headers that the probes write
    #[arg(long)]
    with_gcc: bool,
    /// Never build with gcc: then every failure counts
    #[arg(long, conflicts_with_all = ["with_gcc", "time"])]
    alone: bool,
    /// Time the builds of both compilers, without tests and unwatched
    #[arg(long, requires = "names")]
    time: bool,
    /// Run no tests
    #[arg(long, requires = "names")]
    no_tests: bool,
    /// More words for DEB_BUILD_OPTIONS, such as "nocross nopgo"
    #[arg(long, requires = "names", value_parser = package_options, default_value = "")]
    build_options: String,
    /// The packages that are built side by side
    #[arg(long, default_value_t = 1, conflicts_with = "time")]
    at_once: usize,
    /// The jobs of each build
    #[arg(long, default_value_t = 2)]
    jobs: usize,
    /// The time that a build may take
    #[arg(long, default_value_t = 60)]
    minutes: u32,
}

/// A name becomes that of a folder which is removed, and so must be no path.
fn package_name(word: &str) -> Result<String> {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_name =
        word.starts_with(is_plain) && word.chars().all(|it| is_plain(it) || "+.-".contains(it));
    ensure!(is_name, "that is not the name of a Debian package");
    Ok(word.to_owned())
}

/// They go into a line of the shell.
fn package_options(words: &str) -> Result<String> {
    let is_plain = words.chars().all(|it| it.is_ascii_alphanumeric() || " =-".contains(it));
    ensure!(is_plain, "options are words of letters, digits, '=' and '-'");
    Ok(words.to_owned())
}

impl Options {
    fn asks_gcc(&self, is_amiss: bool) -> bool {
        self.with_gcc || self.time || (is_amiss && !self.alone)
    }
}

/// The packages that wait, and what has become of the others.
struct Round {
    waiting: std::vec::IntoIter<String>,
    /// How many more may start: one that is left out makes room for another.
    room: usize,
    outcomes: Vec<(String, Outcome)>,
}

impl Round {
    fn next(&mut self) -> Option<String> {
        self.room = self.room.checked_sub(1)?;
        self.waiting.next()
    }
}

pub fn run(options: &Options) -> Result<()> {
    let keelcc = options.keelcc.clone().map_or_else(xtask::release_keelcc, Ok)?;
    let base = root::base().context("cannot make the system to build in, which takes root")?;
    let (names, room) = match options.seed {
        Some(seed) => (sample::fresh(seed)?, options.count),
        None => (options.names.clone(), options.names.len()),
    };
    let round = Mutex::new(Round { waiting: names.into_iter(), room, outcomes: Vec::new() });
    thread::scope(|scope| {
        let start = |_| scope.spawn(|| work(&round, &base, &keelcc, options));
        let workers: Vec<_> = (0..options.at_once).map(start).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })?;
    summarize(&round.into_inner()?.outcomes, options)
}

fn work(round: &Mutex<Round>, base: &Path, keelcc: &Path, options: &Options) -> Result<()> {
    let lock = || round.lock().unwrap_or_else(PoisonError::into_inner);
    loop {
        let Some(name) = lock().next() else { return Ok(()) };
        let outcome = Trial::run(&name, base, keelcc, options).with_context(|| name.clone())?;
        let mut round = lock();
        report(&name, &outcome);
        if let Some(seed) = options.seed {
            sample::record(&name, seed, &verdict(&outcome))?;
        }
        round.room += usize::from(matches!(outcome, Outcome::LeftOut(_)));
        round.outcomes.push((name, outcome));
    }
}

fn verdict(outcome: &Outcome) -> String {
    match outcome {
        Outcome::LeftOut(reason) => format!("left out: {reason}"),
        Outcome::Passes { .. } => "passes".into(),
        Outcome::Fails { .. } => "fails".into(),
    }
}

fn report(name: &str, outcome: &Outcome) {
    println!("{name}: {}", verdict(outcome));
    if let Outcome::Fails { problems } = outcome {
        for problem in problems.iter().take(PROBLEMS_SHOWN) {
            println!("    {problem}");
        }
    }
}

fn summarize(outcomes: &[(String, Outcome)], options: &Options) -> Result<()> {
    let (mut passed, mut failed) = (0, Vec::new());
    let mut times = vec![["Package", "gcc", "keelcc", "Ratio"].map(String::from).into()];
    for (name, outcome) in outcomes {
        match outcome {
            Outcome::LeftOut(_) => {}
            Outcome::Fails { .. } => failed.push(name.as_str()),
            Outcome::Passes { cpu_seconds } => {
                passed += 1;
                times.extend(cpu_seconds.map(|seconds| {
                    let (gcc, keel) = (seconds.gcc, seconds.keel);
                    vec![
                        name.clone(),
                        format!("{gcc:.1} s"),
                        format!("{keel:.1} s"),
                        format!("{:.2}", keel / gcc),
                    ]
                }));
            }
        }
    }
    if options.time {
        crate::table::print(times);
    }
    println!("\n{passed} of {} pass; the logs are in target/debian", passed + failed.len());
    ensure!(failed.is_empty(), "these fail: {}", failed.join(", "));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_no_package() {
        assert!(["libpng1.6", "gtk+3.0", "xz-utils"].iter().all(|name| package_name(name).is_ok()));
        assert!(
            ["", "..", "/home/me/zlib", "zlib/..", "-a"]
                .iter()
                .all(|name| package_name(name).is_err())
        );
    }
}
