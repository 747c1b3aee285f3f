//! What code generation makes of a function: the only thing that passes from a target to the
//! object writer, the assembly writer and the JIT.
//!
//! Nothing here depends on the format of the object file: a [`Fixup`] says what a field must hold,
//! and each format has its own number for that.

pub mod debug;
pub mod fixup;
mod format;
mod function;
mod names;
mod unwind;

pub use fixup::{Fixup, Relocation, RelocationTarget};
pub use format::{Architecture, ObjectFormat};
pub use function::{Assembly, CompiledFunction, Fragment, FrameSize};
pub use names::{AssemblyName, LabelName};
pub use unwind::UnwindStep;
