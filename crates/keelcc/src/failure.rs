//! How the commands report errors, their own faults included.

use std::fmt;
use std::panic::{self, UnwindSafe};
use std::process::ExitCode;

use anyhow::Result;
use keel_ir::pass_clock::InternalError;

use crate::output;

const NOT_YOUR_FAULT: &str = "note: this is a fault in Keel, not in the input; please report it";

/// An error whose messages have been printed already.
#[derive(Debug)]
pub struct Reported;

impl fmt::Display for Reported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("stopped by earlier errors")
    }
}

/// Runs a command, and turns an error or a panic into a message and exit status 1.
pub fn guard(
    name: &'static str,
    command: impl FnOnce() -> Result<ExitCode> + UnwindSafe,
) -> ExitCode {
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        // Whoever catches the panic prints its message, with the pass and the function.
        panic::set_hook(Box::new(move |panic| {
            if let Some(location) = panic.location() {
                output::tell(format!("{name}: note: a check failed at {location}\n"));
            }
        }));
    }
    match panic::catch_unwind(command) {
        Ok(Ok(status)) => return status,
        Ok(Err(error)) => report(name, &error),
        Err(panic) => {
            let error = InternalError::from_panic(panic, "driver", "the command line");
            output::tell(format!("{name}: {error}\n{name}: {NOT_YOUR_FAULT}\n"));
        }
    }
    ExitCode::FAILURE
}

pub fn report(name: &str, error: &anyhow::Error) {
    match error.downcast_ref::<keel_backend::Error>() {
        Some(error) if error.kind() == keel_backend::ErrorKind::Internal => {
            output::tell(format!("{name}: {error}\n{name}: {NOT_YOUR_FAULT}\n"))
        }
        Some(error) => output::tell(format!("{}: error: {error}\n", error.place().unwrap_or(name))),
        None if error.is::<Reported>() => {}
        None => output::tell(format!("{name}: error: {error:#}\n")),
    }
}
