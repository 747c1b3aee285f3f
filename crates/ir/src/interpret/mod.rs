//! The IR's meaning, in executable form: `docs/ir.md` says the same in words.
//!
//! Two modules behave alike if their [`Outcome`]s are equal. A pass may turn a run that ends in
//! [`End::Undefined`] into anything, and must leave every other outcome as it is.
//!
//! ```
//! use keel_ir::interpret::{End, Options, run};
//!
//! let text = b"keel 1\nfunction @main() -> i32 {\n%x = mul i32 6, 7\nreturn %x\n}";
//! let outcome = run(&keel_ir::text::parse(text)?, &Options::default());
//! assert_eq!(outcome.end, End::Returned(vec![42]));
//! # Ok::<(), keel_ir::text::ParseError>(())
//! ```

mod calls;
mod library;
mod memory;
mod nodes;
mod printf;
mod state;
mod vectors;

use std::fmt;

use crate::{ByteOrder, Module, Type};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The function to call, after the constructors.
    pub entry: String,
    /// The bits of its arguments. Those that are not given are zero.
    pub arguments: Vec<u128>,
    /// How many nodes may run.
    pub step_limit: u64,
    pub byte_order: ByteOrder,
    /// A call of a function that is neither defined nor built in enters the trace and gives zeros,
    /// instead of ending the run.
    pub trace_unknown_calls: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            entry: "main".to_owned(),
            arguments: Vec::new(),
            step_limit: 100_000_000,
            byte_order: ByteOrder::Little,
            trace_unknown_calls: false,
        }
    }
}

/// Everything that can be observed of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    pub end: End,
    /// What was written to standard output.
    pub output: Vec<u8>,
    /// The volatile accesses and the calls of unknown functions, one line each.
    pub trace: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum End {
    /// The entry function gave these results.
    Returned(Vec<u128>),
    Exited(i32),
    Aborted,
    Trapped,
    /// An exception left the entry function.
    Unwound,
    StepLimit,
    /// The program did something that has no meaning.
    Undefined(String),
    /// The program may be right, but needs what the interpreter lacks.
    Unsupported(String),
}

impl End {
    /// The status with which the same program would exit as a process, if it would.
    pub fn exit_status(&self) -> Option<u8> {
        match self {
            End::Returned(results) => Some(results.first().map_or(0, |&bits| bits as u8)),
            End::Exited(status) => Some(*status as u8),
            _ => None,
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            End::Returned(results) => write!(f, "the program returned {results:?}"),
            End::Exited(status) => write!(f, "the program exited with status {status}"),
            End::Aborted => write!(f, "the program aborted"),
            End::Trapped => write!(f, "the program trapped"),
            End::Unwound => write!(f, "an exception was not handled"),
            End::StepLimit => write!(f, "the limit on steps was reached"),
            End::Undefined(what) => write!(f, "undefined behaviour: {what}"),
            End::Unsupported(what) => write!(f, "the interpreter does not support {what}"),
        }
    }
}

/// Runs a module that passes the verifier.
pub fn run(module: &Module, options: &Options) -> Outcome {
    state::run(module, options)
}

/// A value's bits, zero-extended, or `None` for poison.
type Bits = Option<u128>;

/// A step either goes on or ends the run.
type Step<T = ()> = Result<T, End>;

/// What `undef` and fresh memory hold: bits that no program relies on by accident.
const ARBITRARY_BYTE: u8 = 0xa5;

fn arbitrary(ty: Type) -> u128 {
    u128::from_le_bytes([ARBITRARY_BYTE; 16]) & ty.mask()
}

fn undefined<T>(what: impl Into<String>) -> Step<T> {
    Err(End::Undefined(what.into()))
}

fn unsupported<T>(what: impl Into<String>) -> Step<T> {
    Err(End::Unsupported(what.into()))
}

/// The bits of a value that is put to a use for which poison will not do.
fn defined(bits: Bits, role: &str) -> Step<u128> {
    bits.map_or_else(|| undefined(format!("{role} is poison")), Ok)
}
