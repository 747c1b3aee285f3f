//! The two commands: `keelcc`, a C compiler that stands in for gcc, and `keel`, the tools for Keel's
//! IR. This library exists for them alone; `keel-backend` is the one for other programs.

mod cc;
mod explain;
mod failure;
mod files;
mod input;
mod ir_tools;
mod output;
mod remarks;
mod temporary;

use std::process::ExitCode;

/// A compiler makes many small, short-lived allocations on several threads, which is what mimalloc
/// does much faster than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[doc(hidden)]
pub fn keelcc() -> ! {
    let status = failure::guard(cc::NAME, || cc::run(cc::arguments()).map(|()| ExitCode::SUCCESS));
    // All output is written. At an ordinary exit, the allocator gives its pages back one by one.
    signal_hook::low_level::exit(i32::from(status != ExitCode::SUCCESS))
}

#[doc(hidden)]
pub fn keel() -> ExitCode {
    failure::guard(ir_tools::NAME, ir_tools::run)
}
