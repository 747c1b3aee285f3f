//! An optimizing compiler back end for language authors.
//!
//! Build a module with [`ir::FunctionBuilder`], and [`compile`] it to an ELF object:
//!
//! ```
//! use keel_backend::ir::{FunctionBuilder, Module, Op, Signature, SymbolKind, Type};
//! use keel_backend::{Machine, Options};
//!
//! let mut module = Module::new("example");
//! let symbol = module.declare("twice", SymbolKind::Function);
//! let signature = module.add_signature(Signature::new([Type::I32], [Type::I32]));
//! let mut builder = FunctionBuilder::new(&module, symbol, signature);
//! let x = builder.params()[0];
//! let sum = builder.ins().binary(Op::Add, x, x);
//! builder.ret(&[sum]);
//! module.define_function(builder.finish());
//!
//! let machine = Machine::named("x86_64-linux-gnu")?;
//! let compiled = keel_backend::compile(&mut module, &machine, &Options::default())?;
//! assert!(compiled.bytes.starts_with(b"\x7fELF"));
//! # Ok::<(), keel_backend::Error>(())
//! ```
//!
//! There is no global state, and the output is the same bytes at any thread count.

mod call_errors;
mod error;
mod generate;
mod machine;
mod options;

use std::num::NonZero;

pub use error::Error;
pub use keel_codegen::{Options as GeneratorOptions, SelectorKind};
pub use keel_ir as ir;
pub use keel_opt::{Level, Options as OptimizerOptions, Report, pass_names};
pub use machine::Machine;
pub use options::{Dwarf, Format, Options};

use ir::Module;
use ir::pass_clock::PassClock;

/// Passes recurse no deeper than fixed limits, and untouched stack costs nothing.
const THREAD_STACK_BYTES: usize = 64 << 20;

/// Less work than this does not pay for starting another thread.
const NODES_PER_THREAD: usize = 2000;

#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// Assembly, even if an object was asked for, when the module holds inline assembly that only
    /// the system's assembler can encode.
    pub format: Format,
    pub bytes: Vec<u8>,
    pub report: Report,
}

/// Optimizes a module in place, and generates its code.
pub fn compile(
    module: &mut Module,
    machine: &Machine,
    options: &Options,
) -> Result<Compiled, Error> {
    let pool = prepare(module, options)?;
    let mut report =
        pool.install(|| keel_opt::optimize(module, machine.target(), &options.optimizer))?;
    call_errors::check(module)?;

    let mut clock = PassClock::new(options.optimizer.time_passes);
    let mut format =
        if module.top_level_asm.is_empty() { options.format } else { Format::Assembly };
    let mut generate = |format| {
        generate::functions(&pool, module, machine, &options.generating(format), &mut clock)
    };
    let mut generated = generate(format)?;
    if format == Format::Object && generated.needs_assembler() {
        format = Format::Assembly;
        generated = generate(format)?;
    }

    let unit = keel_emit::Unit {
        module,
        functions: &generated.functions,
        format: machine.object_format(),
        byte_order: machine.target().byte_order,
        function_sections: options.function_sections,
        data_sections: options.data_sections,
        marks_branch_targets: options.generator.mark_branch_targets,
        allows_shadow_stack: options.generator.shadow_stack,
        dwarf_version: options.dwarf as u16,
    };
    let bytes = clock.run("write", &module.name, || match format {
        Format::Object => keel_emit::object(&unit),
        Format::Assembly => keel_emit::assembly(&unit),
    })?;
    report.dumps.push_str(&generated.dumps);
    report.clock.merge(&clock);
    Ok(Compiled { format, bytes, report })
}

/// The first half of [`compile`]: leaves the module as the code generator would get it.
pub fn optimize(
    module: &mut Module,
    machine: &Machine,
    options: &Options,
) -> Result<Report, Error> {
    let pool = prepare(module, options)?;
    Ok(pool.install(|| keel_opt::optimize(module, machine.target(), &options.optimizer))?)
}

/// Runs just these passes, out of [`pass_names`], on each function, callees first.
pub fn run_passes(
    module: &mut Module,
    machine: &Machine,
    options: &Options,
    passes: &[&str],
) -> Result<Report, Error> {
    let pool = prepare(module, options)?;
    Ok(pool
        .install(|| keel_opt::run_passes(module, machine.target(), &options.optimizer, passes))?)
}

/// The default of [`Options::threads`]: as many as there are processors, and work for them.
pub fn useful_threads(module: &Module) -> NonZero<usize> {
    let nodes: usize = module.defined_functions().map(|function| function.value_count()).sum();
    let one = NonZero::<usize>::MIN;
    match NonZero::new(nodes / NODES_PER_THREAD).filter(|&useful| useful > one) {
        Some(useful) => std::thread::available_parallelism().unwrap_or(one).min(useful),
        None => one,
    }
}

/// Checks the module, and starts as many threads as it can keep busy.
fn prepare(module: &Module, options: &Options) -> Result<rayon::ThreadPool, Error> {
    if options.optimizer.verify {
        ir::verify::module(module)
    } else {
        ir::verify::symbols(module)
    }?;
    let threads = match options.threads {
        Some(threads) => threads.get().min(module.defined_functions().count()).max(1),
        None => useful_threads(module).get(),
    };
    let builder =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(THREAD_STACK_BYTES);
    builder.build().map_err(|error| Error::refusal(format!("cannot start a thread: {error}"), None))
}
