//! Makes the nodes of the typed tree from operands that need no more checking.
//!
//! The builder knows no scopes or declarations, and nothing of the checker. It asks `evaluate` for
//! the value of what is constant, and `decompose` for the scalar form of what is complex or a vector.

mod convert;
mod excess;
mod node;
mod operator;
mod support;

pub use node::Shared;
pub use support::mode_letter;

use rustc_hash::FxHashMap;

use crate::ast::{Declared, ExprId, GlobalId, Unit};
use crate::function_options::FunctionOptions;
use crate::names::Symbol;
use crate::session::Session;
use crate::types::Types;

/// The fields are all that the checker tells it.
pub struct TreeBuilder<'a> {
    pub session: &'a Session<'a>,
    pub unit: Unit,
    /// Whether a function's body is being read.
    pub in_function: bool,
    /// The C library functions that built-ins have called, by name.
    pub library: FxHashMap<Symbol, GlobalId>,
    /// The initializers of `const` scalars, which gcc lets constant expressions read.
    pub known_values: FxHashMap<Declared, ExprId>,
    /// Of the function whose body is being read, or else of the unit.
    pub options: FunctionOptions,
    /// Whether a constant is being worked out, for which the default rounding mode holds.
    pub demands_constant: bool,
    /// Where the routines for wide integers were first needed.
    pub first_wide_operation: Option<crate::source::Pos>,
    /// The values with excess precision, by the nodes that round them.
    excess: FxHashMap<ExprId, ExprId>,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        TreeBuilder {
            session,
            unit: Unit::new(Types::new(session)),
            in_function: false,
            library: FxHashMap::default(),
            known_values: FxHashMap::default(),
            options: session.options.functions,
            demands_constant: false,
            first_wide_operation: None,
            excess: FxHashMap::default(),
        }
    }

    /// Whether any of these is on for the unit.
    pub fn sanitizes(&self, groups: crate::Sanitizers) -> bool {
        self.session.options.sanitizing.checked.intersects(groups)
    }

    #[inline]
    pub fn types(&self) -> &Types {
        &self.unit.types
    }
}
