//! `cargo xtask bench --functions`: the functions whose time is furthest from the fastest peer's.
//!
//! That peer is chosen for a whole workload. The least time of each function would favour
//! whichever compiler inlined it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::compilers::Compiler;
use super::workload::{Figures, TIMED_SCALE, short_name};
use super::{Measured, profile};

const ROWS_OF_A_WORKLOAD: usize = 8;
const ROWS_OVERALL: usize = 40;
/// A smaller difference is a handful of samples.
const LEAST_SECONDS: f64 = 0.001;

/// One function's time in one workload.
#[derive(Clone, Default)]
struct Times {
    /// By the compiler's name, for the builds in which the function was seen.
    seconds: BTreeMap<String, f64>,
    /// keelcc's seconds, less those of the fastest peer.
    excess: f64,
}

/// Fails before anything is built, if there could be no list.
pub fn prepare(compilers: &[Compiler], rounds: u32) -> Result<()> {
    let has = |is_keelcc| compilers.iter().any(|compiler| compiler.is_keelcc == is_keelcc);
    ensure!(
        has(true) && has(false),
        "--functions needs keelcc and another compiler in --compilers"
    );
    ensure!(rounds > 0, "--functions needs at least one round");
    profile::prepare()
}

pub fn print(compilers: &[Compiler], results: &[Measured]) -> Result<()> {
    let mut overall = Vec::new();
    for result in results {
        for workload in &result.workloads {
            let title = format!("{} {}", result.program.name, short_name(workload.name));
            let (peer, mut rows) = compare(compilers, result, workload)?;
            rows.retain(|(_, times)| times.excess.abs() >= LEAST_SECONDS);
            // Both ways, as a function that only one compiler inlines is offset by its caller.
            rows.sort_by(|(_, a), (_, b)| b.excess.abs().total_cmp(&a.excess.abs()));
            print_table(&format!("{title}, against {peer}"), compilers, &rows, ROWS_OF_A_WORKLOAD);
            overall
                .extend(rows.into_iter().map(|(name, times)| (format!("{title}: {name}"), times)));
        }
    }
    overall.retain(|(_, times)| times.excess > 0.0);
    overall.sort_by(|(_, a), (_, b)| b.excess.total_cmp(&a.excess));
    print_table("Furthest behind of all", compilers, &overall, ROWS_OVERALL);
    Ok(())
}

/// The fastest peer, and each function's share of one sampled run, as seconds of the timed runs.
fn compare<'a>(
    compilers: &[Compiler],
    Measured { program, builds, .. }: &'a Measured,
    workload: &Figures,
) -> Result<(&'a str, Vec<(String, Times)>)> {
    let timed = builds.iter().zip(workload.seconds.iter().flatten());
    let mut functions = BTreeMap::<_, Times>::new();
    for (build, seconds) in timed.clone() {
        let arguments = [workload.name, TIMED_SCALE];
        for (name, share) in profile::sample(&build.executable, &arguments, &program.bench_dir())? {
            functions
                .entry(name)
                .or_default()
                .seconds
                .insert(build.compiler.clone(), share * seconds);
        }
    }
    let keelcc =
        compilers.iter().find(|it| it.is_keelcc).context("keelcc is not among the compilers")?;
    let is_peer = |name: &str| compilers.iter().any(|it| it.name == name && !it.is_keelcc);
    let peers = timed.filter(|(build, _)| is_peer(&build.compiler));
    let (peer, _) = peers
        .min_by(|(_, a), (_, b)| a.total_cmp(b))
        .with_context(|| format!("no other compiler builds {}", program.name))?;
    for times in functions.values_mut() {
        let of = |compiler: &str| times.seconds.get(compiler).copied().unwrap_or(0.0);
        times.excess = of(&keelcc.name) - of(&peer.compiler);
    }
    Ok((&peer.compiler, functions.into_iter().collect()))
}

fn print_table(title: &str, compilers: &[Compiler], rows: &[(String, Times)], most: usize) {
    let mut heading = vec![title.to_owned(), "Excess".to_owned()];
    heading.extend(compilers.iter().map(|compiler| compiler.name.clone()));
    let mut lines = vec![heading];
    for (name, times) in rows.iter().take(most) {
        let cell = |compiler: &Compiler| {
            times
                .seconds
                .get(&compiler.name)
                .map_or("-".to_owned(), |seconds| format!("{seconds:.3} s"))
        };
        let mut line = vec![name.clone(), format!("{:+.3} s", times.excess)];
        line.extend(compilers.iter().map(cell));
        lines.push(line);
    }
    crate::table::print(lines);
}
