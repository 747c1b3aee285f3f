//! `keel`: runs programs from source, and optimizes, compiles and interprets the IR's text form.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{Args, CommandFactory, Parser};
use keel_ir::interpret::{self, End};
use keel_ir::{self as ir, ByteOrder};

use crate::{cc, explain, input, manuals, output};

pub const NAME: &str = "keel";

/// Runs C from source, and works on Keel's IR, which docs/ir.md describes. A FILE of '-' is standard input.
#[derive(Parser)]
#[command(name = NAME, version)]
enum Tool {
    /// Compile a C or IR file in memory, and run it
    #[command(override_usage = "keel run [--perf] [KEELCC'S OPTIONS] FILE [ARGUMENTS]")]
    Run {
        /// Tell perf the names of its functions
        #[arg(long)]
        perf: bool,
        /// Options such as -O0, -I, -D and -l; then the file, and its own arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    /// Write a page that shows what the compiler did with a C or IR file, and why
    #[command(override_usage = "keel explain [--function NAME] [KEELCC'S OPTIONS] FILE [-o PAGE]")]
    Explain(Subject),
    /// Print the optimized control-flow graphs of a C or IR file for Graphviz
    #[command(override_usage = "keel dot [--function NAME] [KEELCC'S OPTIONS] FILE [-o GRAPH]")]
    Dot(Subject),
    /// Optimize a module and print it
    Opt {
        /// Run just these passes, in this order, and not the whole pipeline
        #[arg(long, value_delimiter = ',', num_args = 0.., require_equals = true)]
        passes: Option<Vec<String>>,
        #[command(flatten)]
        common: Common,
    },
    /// Compile a module to an object file
    Compile {
        /// Write assembly instead
        #[arg(short = 'S')]
        assembly: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Run a module in the interpreter, and exit with its status
    Interpret(Interpret),
    /// List the optimizer's passes
    Passes,
    /// Write the manual pages of keel and keelcc, and their completion for bash, zsh and fish
    InstallHelp {
        /// The folder that has 'man', such as ~/.local/share or /usr/local/share
        share: PathBuf,
    },
}

#[derive(Args)]
struct Subject {
    /// In any order. The level is -O2 by default; 'explain' compares several levels or --target options
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

#[derive(Args)]
struct Common {
    file: PathBuf,
    /// Where the result goes
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The optimization level: 0, g, 1, 2 or s
    #[arg(short = 'O', default_value = "2", overrides_with = "level")]
    level: String,
    /// Any -f option of keelcc, such as -fopt-info or -fkeel-verify
    #[arg(short = 'f', value_name = "SWITCH")]
    switches: Vec<String>,
    /// The machine to compile for [default: this one]
    #[arg(long, value_name = "TRIPLE", overrides_with = "target")]
    target: Option<String>,
}

#[derive(Args)]
struct Interpret {
    file: PathBuf,
    /// Call this function and print its results, instead of running main
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The function's integer arguments
    #[arg(allow_negative_numbers = true)]
    arguments: Vec<i128>,
    /// How many nodes may run
    #[arg(long, default_value_t = interpret::Options::default().step_limit)]
    steps: u64,
    /// List volatile accesses and calls of unknown functions, which then give zeros
    #[arg(long)]
    trace: bool,
    /// Lay out memory with the most significant byte first
    #[arg(long)]
    big_endian: bool,
}

impl Interpret {
    fn run(self) -> Result<ExitCode> {
        let mut options = interpret::Options::default();
        options.entry = self.entry.clone().unwrap_or(options.entry);
        options.arguments = self.arguments.iter().map(|&number| number as u128).collect();
        options.step_limit = self.steps;
        options.trace_unknown_calls = self.trace;
        options.byte_order = if self.big_endian { ByteOrder::Big } else { ByteOrder::Little };
        let mut outcome = interpret::run(&input::read_ir(&self.file)?, &options);
        if let (End::Returned(results), Some(_)) = (&outcome.end, &self.entry) {
            outcome.output.extend(results.iter().flat_map(|bits| format!("{bits}\n").into_bytes()));
            outcome.end = End::Exited(0);
        }
        output::write(output::STANDARD_STREAM.as_ref(), &outcome.output)?;
        for line in outcome.trace.iter().filter(|_| self.trace) {
            output::tell(format!("{line}\n"));
        }
        outcome.end.exit_status().map(ExitCode::from).ok_or_else(|| anyhow!("{}", outcome.end))
    }
}

impl Common {
    /// The same request in `keelcc`'s words.
    fn keelcc_arguments(&self, stage: &str) -> Vec<OsString> {
        let mut words = vec![stage.to_owned(), format!("-O{}", self.level), "-xir".to_owned()];
        words.extend(self.switches.iter().map(|switch| format!("-f{switch}")));
        words.extend(self.target.iter().map(|triple| format!("--target={triple}")));
        let mut words: Vec<OsString> = words.into_iter().map(Into::into).collect();
        words.extend(self.output.iter().flat_map(|path| ["-o".into(), path.into()]));
        words.push(self.file.clone().into());
        words
    }
}

/// All that follows the command in a `#!` line arrives as one argument.
fn arguments() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if let Some(line) = words.get(1).and_then(|it| it.to_str()).filter(|it| it.starts_with("run "))
    {
        let parts: Vec<_> = line.split_whitespace().map(OsString::from).collect();
        words.splice(1..2, parts);
    }
    words
}

pub fn run() -> Result<ExitCode> {
    match Tool::parse_from(arguments()) {
        Tool::Run { perf, words } => match cc::script::run(words, perf)? {},
        Tool::Explain(subject) => explain::write_page(subject.words)?,
        Tool::Dot(subject) => explain::write_graphs(subject.words)?,
        Tool::Opt { passes: None, common } => {
            cc::run(common.keelcc_arguments("--emit=optimized-ir"))?
        }
        Tool::Opt { passes: Some(passes), common } => run_passes(&passes, &common)?,
        Tool::Compile { assembly, common } => {
            cc::run(common.keelcc_arguments(if assembly { "-S" } else { "-c" }))?
        }
        Tool::Interpret(interpret) => return interpret.run(),
        Tool::InstallHelp { share } => manuals::install(Tool::command(), &share)?,
        Tool::Passes => {
            let lines: String = keel_backend::pass_names().flat_map(|name| [name, "\n"]).collect();
            output::write(output::STANDARD_STREAM.as_ref(), lines.as_bytes())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn run_passes(passes: &[String], common: &Common) -> Result<()> {
    let invocation = cc::options::parse(common.keelcc_arguments("-c"))?;
    let destination = common.output.as_deref().unwrap_or(output::STANDARD_STREAM.as_ref());
    let files = invocation.files();
    let mut module = input::read_ir(&common.file)?;
    invocation.configure(&mut module, invocation.machine()?.target());
    let passes: Vec<_> =
        passes.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    let options = invocation.back_end_for(&module)?;
    let report = keel_backend::run_passes(&mut module, &invocation.machine()?, &options, &passes)?;
    invocation.remarks.print(&module, &report, &files);
    files.write(destination, ir::text::print_module(&module).as_bytes())?;
    files.finish()
}
