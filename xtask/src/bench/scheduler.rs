//! `cargo xtask bench --scheduler`: the scheduler's time on one block, as the block grows tenfold.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::compilers::Compiler;
use super::median;

/// A term is two loads, a multiplication, an addition and a store; x86-64 folds one load away.
const INSTRUCTIONS_PER_TERM: usize = 4;
const BLOCK_SIZES: [usize; 2] = [5_000, 50_000];

pub fn run(keelcc: &Compiler, rounds: u32) -> Result<()> {
    let dir = xtask::target_dir().join("bench/scheduler");
    fs::create_dir_all(&dir)?;
    println!("| Instructions | Scheduling | For each instruction |\n|---|---|---|");
    for size in BLOCK_SIZES {
        let source = dir.join(format!("block{size}.c"));
        fs::write(&source, block(size / INSTRUCTIONS_PER_TERM))?;
        let runs = (0..rounds).map(|_| compile(keelcc, &source)).collect::<Result<Vec<_>>>()?;
        ensure!(
            runs.iter().all(|(_, object)| *object == runs[0].1),
            "the code differs from run to run"
        );
        let milliseconds = median(runs.iter().map(|&(time, _)| time));
        println!("| {size} | {milliseconds:.1} ms | {:.0} ns |", milliseconds * 1e6 / size as f64);
    }
    Ok(())
}

/// Loads and stores that may overlap, so that there are dependences of every kind.
fn block(terms: usize) -> String {
    let term = |index| format!("    out[{index}] = sum += a[{index}] * b[{index}];\n");
    let body: String = (0..terms).map(term).collect();
    format!("void block(long *out, long *a, long *b, long sum) {{\n{body}}}\n")
}

/// The milliseconds in the scheduler's passes, and the object.
fn compile(keelcc: &Compiler, source: &Path) -> Result<(f64, Vec<u8>)> {
    let output = keelcc.command().args(["-c", "-ftime-report", "-o", "-"]).arg(source).output()?;
    let report = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "keelcc failed:\n{report}");
    let rows = report.lines().filter(|line| line.trim_start().starts_with("schedule"));
    let times =
        rows.filter_map(|row| row.split_whitespace().find_map(|word| word.parse::<f64>().ok()));
    let total = times.reduce(|a, b| a + b).context("the time report has no scheduling pass")?;
    Ok((total, output.stdout))
}
