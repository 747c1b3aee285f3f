//! The IR as text, which prints and parses back. `docs/ir.md` describes the syntax.
//!
//! ```
//! let text = "keel 1
//!
//! function @twice(%0: i32) -> i32 {
//! b0:
//!     %1 = mul i32 %0, 2 nsw
//!     return %1
//! }
//! ";
//! let module = keel_ir::text::parse(text.as_bytes())?;
//! assert_eq!(keel_ir::text::print_module(&module), text);
//! # Ok::<(), keel_ir::text::ParseError>(())
//! ```

mod literal;
mod names;
mod parse;
mod print_function;
mod print_module;
mod recorder;

pub use parse::{ParseError, parse};
pub use print_function::{Annotate, print_function};
pub use print_module::print_module;
pub use recorder::Recorder;

/// The number on the first line. Text of an older version must go on parsing.
const VERSION: u32 = 1;
