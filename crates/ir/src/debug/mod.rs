//! Debug information: what a debugger needs to show a program as its source.
//!
//! A front end describes its types, scopes and variables in the module's [`DebugInfo`], and tells
//! the [builder](crate::FunctionBuilder) which slot or variable stands for which. No node, slot or
//! symbol exists for the sake of any of this, so it never changes the code.

mod bindings;
mod formula;
mod observer;
mod source;

pub use bindings::{Atom, Binding, Bindings, Home, Instance, Part, Translation};
pub use formula::{Formula, Step};
pub use observer::{Observer, View};
pub use source::*;
