//! `cargo xtask bench`: builds real programs with several compilers, checks that they print the
//! same, and reports each compiler's figures as ratios to the first one's.

mod build;
mod choice;
mod compilers;
mod functions;
mod kernels;
mod loops;
mod plot;
mod profile;
mod report;
mod scheduler;
mod threads;
mod training;
mod workload;

use std::path::PathBuf;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use xtask::programs::{PROGRAMS, Program};

use xtask::packages::{self, Package};
use xtask::targets::Target;

use crate::usage::median;
use build::Build;
use choice::Choice;
use compilers::Compiler;
use workload::Figures;
pub use workload::TIMED_SCALE;

#[derive(clap::Args)]
pub struct Options {
    /// The programs or single workloads to measure, as in "lua,jpeg/decode" [default: all]
    #[arg(long, value_delimiter = ',', value_parser = Choice::named)]
    programs: Vec<Choice>,
    /// Compilers, each with any options after its default -O2, as in "gcc,gcc -O1,keelcc -Os";
    /// ratios are to the first. One with -fprofile-use is trained first. gcc-16 and clang-23 are installed from conda-forge
    #[arg(long, value_delimiter = ',', default_value = "gcc,clang-19,tcc,keelcc")]
    compilers: Vec<String>,
    /// Compile for this processor; under qemu, instructions are counted and nothing is timed
    #[arg(long, value_parser = Target::named, default_value = Target::host().name)]
    target: Target,
    /// Judge the schedules of straight-line code for a Cortex-A55 with llvm-mca instead
    #[arg(long, conflicts_with_all = ["compilers", "programs", "ablate", "scheduler", "target"])]
    kernels: bool,
    /// Time typical loops at -O3 instead
    #[arg(long, conflicts_with_all = ["compilers", "programs", "ablate", "scheduler", "target", "kernels"])]
    loops: bool,
    /// Time the compilation of sqlite3.c on one thread and on two instead
    #[arg(long, conflicts_with_all = ["compilers", "programs", "ablate", "scheduler", "kernels", "loops"])]
    threads: bool,
    /// Compare keelcc with itself, with one mechanism switched off at a time
    #[arg(long, conflicts_with = "compilers")]
    ablate: bool,
    /// Time the scheduler on blocks of 5,000 and 50,000 instructions instead
    #[arg(long, conflicts_with_all = ["compilers", "programs", "ablate"])]
    scheduler: bool,
    /// How often each workload is timed; with 0, only the builds are measured
    #[arg(long, default_value_t = 15)]
    rounds: u32,
    /// How often each file is compiled; the median time counts
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    builds: u32,
    /// Also count executed instructions, with valgrind (--ablate always does)
    #[arg(long)]
    instructions: bool,
    /// Also list the functions whose time is furthest from the fastest other compiler's, with perf
    #[arg(long, conflicts_with_all = ["ablate", "target", "kernels", "loops", "threads", "scheduler"])]
    functions: bool,
    /// Take the other compilers' builds and compile times from the cache, where they are up to date
    #[arg(long)]
    reuse: bool,
    /// Draw run time against compile time in this SVG file
    #[arg(long, value_name = "PATH")]
    plot: Option<PathBuf>,
    /// Measure this keelcc instead of building one in release mode
    #[arg(long, value_name = "PATH")]
    keelcc: Option<PathBuf>,
}

impl Options {
    fn counts_instructions(&self) -> bool {
        self.instructions || self.ablate || !self.target.is_host()
    }
}

/// One program's build by each compiler that can build it, and the figures of each workload.
struct Measured {
    program: &'static Program,
    builds: Vec<Build>,
    workloads: Vec<Figures>,
}

pub fn run(options: &Options) -> Result<()> {
    if options.kernels {
        return kernels::run(options);
    }
    if options.loops {
        return loops::run(options);
    }
    if options.threads {
        return threads::run(
            &compilers::prepare("keelcc", options.target, options)?,
            options.rounds.max(1),
        );
    }
    if options.scheduler {
        return scheduler::run(
            &compilers::prepare("keelcc", options.target, options)?,
            options.rounds.max(1),
        );
    }
    let compilers = compilers::choose(options)?;
    if options.counts_instructions() && options.target.is_host() {
        packages::install(&[Package::command("valgrind")])?;
    }
    if options.functions {
        functions::prepare(&compilers, options.rounds)?;
    }
    let programs =
        PROGRAMS.iter().filter(|program| !choice::workloads(&options.programs, program).is_empty());
    let results: Result<Vec<_>> = programs.map(|p| measure(p, &compilers, options)).collect();
    let results = results?;
    report::print(&compilers, &results);
    if options.functions {
        functions::print(&compilers, &results)?;
    }
    options.plot.iter().try_for_each(|path| plot::draw(path, &compilers, &results))
}

fn measure(
    program: &'static Program,
    compilers: &[Compiler],
    options: &Options,
) -> Result<Measured> {
    let sources = program.fetch()?;
    let builds = build::build_all(program, &sources, compilers, options)?;
    let workloads = choice::workloads(&options.programs, program)
        .into_iter()
        .map(|w| workload::measure(program, w, &builds, options));
    Ok(Measured { program, workloads: workloads.collect::<Result<_>>()?, builds })
}

/// Announces a step, which a log shows too, and gives a terminal a bar for it.
fn progress(title: &str, steps: usize) -> ProgressBar {
    eprintln!("{title}");
    let style = ProgressStyle::with_template("  {bar:40} {pos}/{len} {elapsed}");
    ProgressBar::new(steps as u64).with_style(style.expect("the template is well formed"))
}
