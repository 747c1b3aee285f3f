//! `cargo xtask bench --kernels`: the cycles that `llvm-mca` gives straight-line code on a
//! Cortex-A55, an in-order core, where the order of instructions decides the speed.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use xtask::packages;
use xtask::targets::AARCH64;

use super::Options;
use super::compilers::{self, Compiler};
use super::report::{Row, print_table};
use crate::usage;

const CPU: &str = "-mcpu=cortex-a55";

const COMPILERS: [&str; 3] = [
    "gcc -fno-tree-vectorize",
    "keelcc -fno-tree-vectorize",
    "keelcc -fno-tree-vectorize -fno-schedule-insns -fno-schedule-insns2",
];

/// `llvm-mca` runs a kernel this often, back to back.
const ITERATIONS: u32 = 100;

pub fn run(options: &Options) -> Result<()> {
    packages::install(&[packages::llvm()])?;
    let compilers = COMPILERS
        .iter()
        .map(|name| compilers::prepare(name, AARCH64, options))
        .collect::<Result<Vec<_>>>()?;
    let texts = compilers.iter().map(assembly).collect::<Result<Vec<_>>>()?;
    let scratch = xtask::target_dir().join("bench/kernel.s");
    fs::create_dir_all(xtask::target_dir().join("bench"))?;

    let names = texts[0]
        .lines()
        .filter_map(|line| line.strip_suffix(':'))
        .filter(|name| !name.starts_with('.'));
    let row = |name: &str| {
        let figures = texts
            .iter()
            .map(|text| cycles(&instructions(text, name), &scratch))
            .collect::<Result<Vec<_>>>()?;
        let named = compilers.iter().map(|compiler| compiler.name.clone()).zip(figures);
        Ok(Row::of(name, named.collect(), 1.0, "cycles"))
    };
    print_table("Cortex-A55", &compilers, &names.map(row).collect::<Result<Vec<_>>>()?);
    Ok(())
}

fn assembly(compiler: &Compiler) -> Result<String> {
    let source = xtask::workspace().join("bench/kernels.c");
    Ok(String::from_utf8(
        usage::measure(compiler.command().args([CPU, "-S", "-o", "-"]).arg(source))?.output,
    )?)
}

/// A function's instructions, without its return.
fn instructions(text: &str, function: &str) -> String {
    let body =
        text.lines().map(str::trim).skip_while(|line| line.strip_suffix(':') != Some(function));
    let code = body
        .take_while(|&line| line != ".cfi_endproc")
        .filter(|line| !line.starts_with('.') && !line.ends_with(':'));
    code.filter(|&line| line != "ret").flat_map(|line| [line, "\n"]).collect()
}

fn cycles(instructions: &str, scratch: &Path) -> Result<f64> {
    fs::write(scratch, instructions)?;
    let mut mca = Command::new("llvm-mca-19");
    mca.args(["-mtriple=aarch64", CPU, &format!("-iterations={ITERATIONS}")]).arg(scratch);
    let report = String::from_utf8(usage::measure(&mut mca)?.output)?;
    let total = report
        .lines()
        .find_map(|line| line.strip_prefix("Total Cycles:"))
        .context("llvm-mca gives no total")?;
    Ok(total.trim().parse::<f64>()? / f64::from(ITERATIONS))
}
