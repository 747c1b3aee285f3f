//! The two commands: `keelcc`, a C compiler that stands in for gcc, and `keel`, the tools for Keel's
//! IR. This library exists for them alone; `keel-backend` is the one for other programs.

mod allocator;
mod cc;
mod explain;
mod failure;
mod files;
mod input;
mod ir_tools;
mod manuals;
mod output;
mod remarks;
mod temporary;

use std::process::ExitCode;

/// As the foot of a manual page has it.
const PRODUCT: &str = concat!("Keel ", env!("CARGO_PKG_VERSION"));

/// Runs the C compiler on the arguments of this process, and ends it.
pub fn keelcc() -> ! {
    let status = failure::guard(cc::NAME, || cc::run(cc::arguments()).map(|()| ExitCode::SUCCESS));
    // All output is written. At an ordinary exit, the allocator gives its pages back one by one.
    signal_hook::low_level::exit(i32::from(status != ExitCode::SUCCESS))
}

/// For tests that compile IR in their own process: what a command line asks of the back end. The
/// module takes the options that it records itself, and the instruction sets.
#[doc(hidden)]
pub fn configure(
    arguments: &str,
    module: &mut keel_ir::Module,
) -> anyhow::Result<(keel_backend::Machine, keel_backend::Options)> {
    let invocation = cc::options::parse(arguments.split_whitespace().map(Into::into).collect())?;
    let (machine, mut options) = (invocation.machine()?, invocation.back_end.clone());
    invocation.configure(module, machine.target());
    let features = invocation.features(machine.target())?;
    for symbol in module.symbols.values_mut() {
        if symbol.kind == keel_ir::SymbolKind::Function {
            symbol.attributes.target_features |= features.0;
        }
    }
    if invocation.keep_stages.is_some() {
        options.format = keel_backend::Format::Assembly;
    }
    Ok((machine, options))
}

/// Runs one of the IR's tools on the arguments of this process.
pub fn keel() -> ExitCode {
    failure::guard(ir_tools::NAME, ir_tools::run)
}
