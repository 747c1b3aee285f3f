//! `cargo xtask projects`: real projects, unpatched, built by their own build systems with `CC` set
//! to gcc and to keelcc. Each test that passes with gcc must pass with keelcc.

pub mod network;
mod site;
mod table;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use xtask::packages::{self, Package};
use xtask::targets::Target;

use crate::bench::TIMED_SCALE;
use crate::usage;
use site::{Site, Verdicts};
use table::{PROJECTS, Project};

/// How many of a project's failing tests are named; the log has them all.
const FAILURES_SHOWN: usize = 20;

const HEADING: [&str; 7] =
    ["Project", "Built by", "Tests passed", "Fail with gcc too", "gcc", "keelcc", "Ratio"];

#[derive(clap::Args)]
pub struct Options {
    /// Only these [default: all]
    #[arg(value_parser = PossibleValuesParser::new(PROJECTS.iter().map(|project| project.name)))]
    names: Vec<String>,
    /// Use this keelcc instead of building one in release mode
    #[arg(long, value_name = "PATH")]
    keelcc: Option<PathBuf>,
    /// Take gcc's builds and test results from the last run, where there are any
    #[arg(long)]
    reuse: bool,
    /// Leave gcc out: then no test may fail
    #[arg(long, conflicts_with_all = ["reuse", "no_tests", "rounds"])]
    alone: bool,
    /// Build, and run no tests
    #[arg(long)]
    no_tests: bool,
    /// Build the libraries with code for vectors for this processor, and test them under qemu
    #[arg(long, value_parser = Target::named, default_value = Target::host().name)]
    target: Target,
    /// Build with these sanitizers, as in "address,undefined"; a report fails its test
    #[arg(long, value_name = "GROUPS", conflicts_with = "target")]
    sanitize: Option<String>,
    /// Also time those libraries, so often
    #[arg(long, default_value_t = 0, conflicts_with = "target")]
    rounds: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let keelcc = options.keelcc.clone().map_or_else(xtask::release_keelcc, Ok)?;
    let keelcc = for_target(keelcc.canonicalize().context("cannot find keelcc")?, options.target)?;
    let is_chosen = |project: &&Project| {
        (options.names.is_empty() || options.names.iter().any(|name| name == project.name))
            && (options.target.is_host() || !project.workloads.is_empty())
    };
    let mut lines = vec![HEADING.map(String::from).into()];
    let mut failed = Vec::new();
    for project in PROJECTS.iter().filter(is_chosen) {
        match compare(project, &keelcc, options) {
            Ok(line) => lines.push(line),
            Err(error) => {
                eprintln!("{}: {error:#}", project.name);
                failed.push(project.name);
            }
        }
    }
    crate::table::print(lines);
    ensure!(failed.is_empty(), "these fail: {}", failed.join(", "));
    if options.rounds > 0 {
        time(PROJECTS.iter().filter(is_chosen), &keelcc, options)?;
    }
    Ok(())
}

/// A build system takes the compiler as one word, so a link's name says the target.
fn for_target(keelcc: PathBuf, target: Target) -> Result<PathBuf> {
    if target.is_host() {
        return Ok(keelcc);
    }
    let link = xtask::target_dir().join(target.tool("keelcc"));
    xtask::run(Command::new("ln").arg("-sf").arg(keelcc).arg(&link))?;
    Ok(link)
}

/// Each library counts once in the mean, however many workloads it has.
fn time<'a>(
    projects: impl Iterator<Item = &'a Project>,
    keelcc: &Path,
    options: &Options,
) -> Result<()> {
    let mut lines = vec![["Run time", "gcc", "Ratio"].map(String::from).into()];
    let mut logarithms = Vec::new();
    for project in projects.filter(|project| !project.workloads.is_empty()) {
        let [ours, gccs] = Site::pair(project, keelcc, options);
        let drivers = [gccs, ours].map(|site| site.dir.join("tree/driver"));
        let mut sum = 0.0;
        for workload in project.workloads {
            let seconds = usage::time_in_turns(
                &drivers,
                &[workload, TIMED_SCALE],
                xtask::workspace(),
                options.rounds,
            )?;
            let ratio = seconds[1] / seconds[0];
            lines.push(vec![
                format!("{} {workload}", project.name),
                format!("{:.2} s", seconds[0]),
                format!("{ratio:.2}"),
            ]);
            sum += ratio.ln();
        }
        logarithms.push(sum / project.workloads.len() as f64);
    }
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    lines.push(vec!["Geometric mean".into(), String::new(), format!("{mean:.3}")]);
    crate::table::print(lines);
    Ok(())
}

/// The project's line of the table.
fn compare(project: &Project, keelcc: &Path, options: &Options) -> Result<Vec<String>> {
    let needed = project.packages.iter().map(|&(name, provides)| Package::new(name, provides));
    packages::install(&needed.chain(["gcc", "make"].map(Package::command)).collect::<Vec<_>>())?;
    packages::install(&packages::toolchain(options.target))?;
    let [ours, gccs] = Site::pair(project, keelcc, options);

    eprintln!("{}: building", project.name);
    let our_seconds = ours.build()?;
    if options.alone {
        return test_alone(project, &ours, our_seconds);
    }
    let gcc_seconds =
        gccs.earlier_build().filter(|_| options.reuse).map_or_else(|| gccs.build(), Ok)?;
    let mut counts = ["-".to_owned(), "-".to_owned()];
    if !options.no_tests {
        eprintln!("{}: testing", project.name);
        let verdicts = ours.test()?;
        let expected = gccs.earlier_tests().map_or_else(|| gccs.test(), Ok)?;
        judge(&verdicts, &expected).with_context(|| format!("see {}", ours.dir.display()))?;
        counts = [verdicts.passed.len(), verdicts.failed.len()].map(|count| count.to_string());
    }
    let names = [project.name, project.build_system].map(String::from);
    let times = [gcc_seconds, our_seconds].map(|seconds| format!("{seconds:.1} s"));
    Ok([&names[..], &counts, &times, &[format!("{:.2}", our_seconds / gcc_seconds)]].concat())
}

fn test_alone(project: &Project, site: &Site<'_>, seconds: f64) -> Result<Vec<String>> {
    eprintln!("{}: testing", project.name);
    let Verdicts { passed, failed } = site.test()?;
    let shown: Vec<_> = failed.iter().take(FAILURES_SHOWN).collect();
    ensure!(
        !passed.is_empty() && failed.is_empty(),
        "{} tests pass, and these fail: {shown:?}",
        passed.len()
    );
    let cells = [
        project.name,
        project.build_system,
        &passed.len().to_string(),
        "-",
        "-",
        &format!("{seconds:.1} s"),
        "-",
    ];
    Ok(cells.map(String::from).into())
}

/// A test that is skipped or never reached fails too, unless the same happens with gcc.
fn judge(ours: &Verdicts, gccs: &Verdicts) -> Result<()> {
    ensure!(!gccs.passed.is_empty(), "no test passes with gcc");
    let failures = &(&ours.failed - &gccs.failed) | &(&gccs.passed - &ours.passed);
    let shown: Vec<_> = failures.iter().take(FAILURES_SHOWN).map(String::as_str).collect();
    ensure!(shown.is_empty(), "{} tests pass only with gcc:\n{}", failures.len(), shown.join("\n"));
    Ok(())
}
