//! From a module to an object file or assembly.

use std::panic::{AssertUnwindSafe, catch_unwind};

use keel_ir::debug::Bindings;
use keel_ir::pass_clock::{InternalError, PassClock};
use keel_ir::{Module, verify};

use crate::workers::{SpareGenerator, Workers};
use crate::{Error, ErrorKind, Format, Machine, Options, Report, call_errors, generate, tables};

/// What [`compile`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// Assembly, even if an object was asked for, when the module holds inline assembly that only
    /// the system's assembler can encode. The other functions are then in it as bytes.
    pub format: Format,
    /// The contents of the file.
    pub bytes: Vec<u8>,
    /// Each function that is left after optimization, with the size of its frame.
    pub frames: Vec<(keel_ir::Symbol, crate::FrameSize)>,
    /// The remarks and dumps that the options ask for.
    pub report: Report,
}

/// Optimizes a module in place, and generates its code.
///
/// The output is the same bytes at any thread count. To compile a module twice, clone it first.
pub fn compile(
    module: &mut Module,
    machine: &Machine,
    options: &Options,
) -> Result<Compiled, Error> {
    compile_with(module, machine, options, &mut None)
}

pub(crate) fn compile_with(
    module: &mut Module,
    machine: &Machine,
    options: &Options,
    generator: &mut SpareGenerator,
) -> Result<Compiled, Error> {
    checked(module, options, |module| {
        let mut workers = Workers::start(module, options, generator)?;
        let mut report = workers.optimize(module, machine, options)?;
        call_errors::check(module)?;

        let mut clock = PassClock::new(options.optimizer.time_passes);
        let mut generated =
            generate::functions(&mut workers, module, machine, options, &mut clock)?;
        let needs_assembler = !module.top_level_asm.is_empty() || generated.needs_assembler();
        let format = if needs_assembler { Format::Assembly } else { options.format };
        tables::define(module, &generated, machine.target().byte_order);
        // Writing the debug information can then use their memory.
        module
            .functions
            .values_mut()
            .flatten()
            .for_each(|body| body.bindings = Bindings::default());

        let unit = options.unit(module, &generated, machine);
        let written = clock.run("write", &module.name, || match format {
            Format::Object => keel_emit::object(&unit),
            Format::Assembly => keel_emit::assembly(&unit),
        });
        let bytes = written.map_err(|error| Error::in_writing(error, module))?;
        report.dumps.push_str(&generated.dumps);
        report.clock.merge(&clock);
        for trace in &mut report.traces {
            trace.code = generated.traces[trace.function].take().map(|code| *code);
        }
        let frames = generated
            .functions
            .iter()
            .filter_map(|(symbol, it)| Some((symbol, it.as_ref()?.frame)))
            .collect();
        Ok(Compiled { format, bytes, frames, report })
    })
}

/// The first half of [`compile`]: leaves the module as the code generator would get it.
pub fn optimize(
    module: &mut Module,
    machine: &Machine,
    options: &Options,
) -> Result<Report, Error> {
    checked(module, options, |module| {
        Workers::start(module, options, &mut None)?.optimize(module, machine, options)
    })
}

/// Runs just these passes, out of [`pass_names`](crate::pass_names), on each function, callees first.
pub fn run_passes(
    module: &mut Module,
    machine: &Machine,
    options: &Options,
    passes: &[&str],
) -> Result<Report, Error> {
    checked(module, options, |module| {
        Ok(keel_opt::run_passes(module, machine.target(), &options.optimizing(), passes)?)
    })
}

/// Checks the module before the work, and turns a panic in either into an error.
fn checked<T>(
    module: &mut Module,
    options: &Options,
    work: impl FnOnce(&mut Module) -> Result<T, Error>,
) -> Result<T, Error> {
    let check = if options.optimizer.verify { verify::module } else { verify::symbols };
    let result = catch_unwind(AssertUnwindSafe(|| {
        check(module)?;
        check_named_options(module, options)?;
        work(module)
    }));
    result.unwrap_or_else(|panic| {
        Err(Error::new(
            ErrorKind::Internal,
            InternalError::from_panic(panic, "compile", &module.name),
        ))
    })
}

fn check_named_options(module: &Module, options: &Options) -> Result<(), Error> {
    let Some(symbol) = module.symbols.values().find(|it| options.of(&it.attributes).is_none())
    else {
        return Ok(());
    };
    let (function, name) =
        (symbol.name(), symbol.attributes.options.as_deref().unwrap_or_default());
    let message = format!("'{function}' asks for the options '{name}', which are not given");
    Err(Error::new(ErrorKind::Unsupported, message))
}
