//! Samples a run with `perf`, to find each function's share of its time.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::output_of;
use xtask::packages::{self, Package};

/// By function. The shares add up to one.
pub type Shares = BTreeMap<String, f64>;

/// A timer, unlike a counter of cycles, works in virtual machines too.
const SAMPLING: [&str; 2] = ["--event=cpu-clock", "--freq=5000"];

/// Installs perf if need be, and checks that the system lets it sample.
pub fn prepare() -> Result<()> {
    packages::install(&[Package::new("linux-perf", "perf")]).context("--functions needs perf")?;
    let samples = tempfile::tempdir()?;
    output_of(recorder(&samples.path().join("samples")).arg("true"))
        .context("--functions needs perf, which cannot sample here")?;
    Ok(())
}

pub fn sample(program: &Path, arguments: &[&str], dir: &Path) -> Result<Shares> {
    let scratch = tempfile::tempdir()?;
    let samples = scratch.path().join("samples");
    output_of(recorder(&samples).arg(program).args(arguments).current_dir(dir))?;
    let mut report = Command::new("perf");
    report.args([
        "report",
        "--stdio",
        "--quiet",
        "--fields=period,dso,symbol",
        "--field-separator=|",
    ]);
    let report = output_of(report.arg("--input").arg(&samples))?;
    shares(&String::from_utf8_lossy(&report))
        .with_context(|| format!("cannot profile {}", program.display()))
}

/// A command that runs the program after it, and writes to `samples`.
fn recorder(samples: &Path) -> Command {
    let mut perf = Command::new("perf");
    perf.args(["record", "--no-buildid", "--no-buildid-cache"]).args(SAMPLING);
    perf.arg("--output").arg(samples).arg("--");
    perf
}

/// Reads lines such as `250000 |lua |[.] luaH_get.isra.0`.
fn shares(report: &str) -> Result<Shares> {
    let mut periods = Shares::new();
    for line in report.lines().filter(|line| !line.trim().is_empty()) {
        let (function, period) = entry(line).with_context(|| format!("perf reports '{line}'"))?;
        *periods.entry(function).or_default() += period;
    }
    let total: f64 = periods.values().sum();
    ensure!(total > 0.0, "perf took no samples");
    Ok(periods.into_iter().map(|(function, period)| (function, period / total)).collect())
}

fn entry(line: &str) -> Option<(String, f64)> {
    let mut fields = line.split('|').map(str::trim);
    let (period, object) = (fields.next()?.parse().ok()?, fields.next()?);
    let function = match fields.next()?.split_once(' ')? {
        ("[k]", _) => "[kernel]".to_owned(),
        // An address stands where there is no symbol.
        (_, symbol) if symbol.starts_with('0') => format!("[{object}]"),
        // No name in C has a dot, so one starts the suffix of a clone or of a part.
        (_, symbol) => symbol.split('.').next()?.to_owned(),
    };
    Some((function, period))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clones_and_parts_count_for_their_function() {
        let report = " 2 |lua |[.] get.isra.0\n 1 |lua |[.] get.constprop.1.cold\n 1 |lua |[.] get\n\
            1 |libm.so.6 |[.] 0x0000000000074ab0\n 1 |libm.so.6 |[.] 0x0000000000074ab4\n\
            2 |[kernel.kallsyms] |[k] clear_page\n\n";
        let expected = [("get", 0.5), ("[libm.so.6]", 0.25), ("[kernel]", 0.25)];
        assert_eq!(
            shares(report).unwrap(),
            expected.map(|(name, share)| (name.to_owned(), share)).into()
        );
    }

    #[test]
    fn an_empty_or_strange_report_is_an_error() {
        assert_eq!(shares("\n").unwrap_err().to_string(), "perf took no samples");
        assert_eq!(shares("12% lua").unwrap_err().to_string(), "perf reports '12% lua'");
    }
}
