//! Checks the rules that every pass relies on, and must keep.
//!
//! Only reachable blocks are looked at. A malformed graph gives an error, never a panic: handles
//! are checked before they are followed.

mod graph;
mod node;
mod symbols;

use std::fmt;

pub(crate) use node::{check_shape, check_signature, check_subjects};
pub use symbols::symbols;

use crate::{Block, Function, Module, Symbol, Value};

/// The first broken rule that was found.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct VerifyError {
    pub symbol: Symbol,
    pub symbol_name: String,
    /// In a function that the builder refused, it is the handle that the builder gave out.
    pub block: Option<Block>,
    /// The node at fault, if it is one.
    pub value: Option<Value>,
    /// Names the operand, if one is at fault.
    pub message: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid IR in '{}'", self.symbol_name)?;
        self.block.map_or(Ok(()), |block| write!(f, ", block {block}"))?;
        self.value.map_or(Ok(()), |value| write!(f, " at %{value}"))?;
        write!(f, ": {}", self.message)
    }
}

/// A check's result, with the message of a failure.
pub(crate) type Check = Result<(), String>;

/// Fails the enclosing check, with a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}
pub(crate) use require;

pub(crate) fn error(
    module: &Module,
    symbol: Symbol,
    value: Option<Value>,
    message: String,
) -> VerifyError {
    let symbol_name = module.symbols.get(symbol).map_or("", |data| data.name()).to_owned();
    VerifyError { symbol, symbol_name, block: None, value, message }
}

/// Checks the symbols, the data and every function.
pub fn module(module: &Module) -> Result<(), VerifyError> {
    symbols(module)?;
    module.defined_functions().try_for_each(|body| function(module, body))
}

/// Checks one function, which need not be in the module's list; nor need its callees' bodies.
pub fn function(module: &Module, function: &Function) -> Result<(), VerifyError> {
    graph::check(module, function).map_err(|(value, message)| VerifyError {
        block: value.map(|value| function.block_of(value)),
        ..error(module, function.symbol, value, message)
    })
}
