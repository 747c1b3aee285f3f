//! `cargo xtask scale`: time and memory must grow with the input and no faster, and input past a
//! limit must be refused soon, with its place.

mod shapes;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xtask::targets::Target;

use crate::usage;
use shapes::{EXCESSES, Excess, SHAPES, Shape};

const GROWTH: usize = 10;
const MOST_COST_GROWTH: f64 = 15.0;
/// The least of these counts, since noise only adds time.
const RUNS: usize = 3;
const PATIENCE_SECONDS: &str = "10";
const MEMORY_CAP: u64 = 4 << 30;
/// Ends a compilation that is far from linear.
const LONGEST_SECONDS: &str = "120";

#[derive(clap::Args)]
pub struct Options {
    /// Only the shapes and limits whose names hold one of these [default: all]
    names: Vec<String>,
    /// The options to compile each shape with
    #[arg(
        long,
        value_delimiter = ',',
        allow_hyphen_values = true,
        default_value = "-O0,-O2,-O3 -g"
    )]
    modes: Vec<String>,
    /// Compile for this processor
    #[arg(long, value_parser = Target::named, default_value = Target::host().name)]
    target: Target,
    /// Use this keelcc instead of building one in release mode
    #[arg(long, value_name = "PATH")]
    keelcc: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let keelcc = options.keelcc.clone().map_or_else(xtask::release_keelcc, Ok)?;
    let keelcc = keelcc.canonicalize().context("cannot find keelcc")?;
    let is_chosen = |name: &str| {
        options.names.is_empty() || options.names.iter().any(|part| name.contains(part))
    };
    let mut failed = Vec::new();
    let mut judge = |name: String, outcome: Result<(Vec<String>, bool)>| {
        let (figures, holds) =
            outcome.unwrap_or_else(|error| (vec![format!("{error:.60}")], false));
        eprintln!("{name}: {}", figures.join(", "));
        failed.extend((!holds).then(|| name.clone()));
        [vec![name], figures].concat()
    };

    let mut lines = vec![["Shape", "Time", "Growth", "Memory", "Growth"].map(String::from).into()];
    for shape in SHAPES.iter().filter(|shape| is_chosen(shape.name)) {
        let dirs = [write(shape, shape.size / GROWTH)?, write(shape, shape.size)?];
        for mode in &options.modes {
            let flags = format!("{} {mode}", options.target.option());
            let mut line = judge(
                format!("{} {}, {mode}", shape.size, shape.name),
                grow(&keelcc, &dirs, &flags),
            );
            line.resize(lines.first().map_or(0, Vec::len), String::new());
            lines.push(line);
        }
    }
    let mut refusals = vec![["Past a limit", "Refused after"].map(String::from).into()];
    for excess in EXCESSES.iter().filter(|excess| is_chosen(excess.name)) {
        refusals.push(judge(excess.name.into(), refuse(&keelcc, excess)));
    }
    [lines, refusals].into_iter().filter(|lines| lines.len() > 1).for_each(crate::table::print);
    ensure!(failed.is_empty(), "these fail: {}", failed.join("; "));
    Ok(())
}

fn folder(name: &str) -> Result<PathBuf> {
    let dir = xtask::target_dir().join("scale").join(name.replace(' ', "-"));
    fs::create_dir_all(&dir)?;
    Ok(dir)
}

fn write(shape: &Shape, size: usize) -> Result<PathBuf> {
    let dir = folder(&format!("{} {size}", shape.name))?;
    (shape.write)(size).into_iter().try_for_each(|(name, text)| fs::write(dir.join(name), text))?;
    Ok(dir)
}

/// The figures of the larger input, and whether they have grown little enough.
fn grow(keelcc: &Path, dirs: &[PathBuf; 2], flags: &str) -> Result<(Vec<String>, bool)> {
    let mut least = [[f64::MAX; 2]; 2];
    for _ in 0..RUNS {
        for (dir, [seconds, bytes]) in dirs.iter().zip(&mut least) {
            let mut command = Command::new("timeout");
            command.arg(LONGEST_SECONDS).arg(keelcc).args(flags.split(' '));
            let usage = usage::measure(command.args(["-c", "main.c"]).current_dir(dir))?;
            (*seconds, *bytes) = (seconds.min(usage.cpu_seconds), bytes.min(usage.peak_bytes));
        }
    }
    let [small, [seconds, bytes]] = least;
    let growths = [seconds / small[0], bytes / small[1]];
    let figures = vec![
        format!("{seconds:.2} s"),
        format!("{:.1}", growths[0]),
        format!("{:.0} MB", bytes / 1e6),
        format!("{:.1}", growths[1]),
    ];
    Ok((figures, growths.iter().all(|&growth| growth <= MOST_COST_GROWTH)))
}

fn refuse(keelcc: &Path, excess: &Excess) -> Result<(Vec<String>, bool)> {
    let dir = folder(excess.name)?;
    fs::write(dir.join("main.c"), (excess.write)())?;
    let mut command = Command::new("timeout");
    command.args([PATIENCE_SECONDS, "prlimit", &format!("--as={MEMORY_CAP}")]).arg(keelcc);
    let start = Instant::now();
    let output = command.args(["-O2", "-c", "main.c"]).current_dir(dir).output()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.code() == Some(1), "{}", output.status);
    let is_located = |line: &str| line.starts_with("main.c:") && line.contains(": error: ");
    ensure!(
        String::from_utf8_lossy(&output.stderr).lines().any(is_located),
        "no error with a place"
    );
    Ok((vec![format!("{seconds:.1} s")], true))
}
