//! Finds the calls that a program expected optimization to remove, as C's `error` attribute asks.

use keel_ir::analysis::Cfg;
use keel_ir::{Module, Op};

use crate::{Error, ErrorKind};

pub(crate) fn check(module: &Module) -> Result<(), Error> {
    if module.symbols.values().all(|symbol| symbol.call_error.is_none()) {
        return Ok(());
    }
    for function in module.defined_functions() {
        let cfg = Cfg::of(function);
        let values = cfg.order().iter().flat_map(|&block| function.nodes_and_terminator(block));
        for call in values.filter(|&value| function[value].op == Op::Call) {
            if let Some(callee) = function.direct_callee(call).map(|symbol| &module.symbols[symbol])
                && let Some(reason) = &callee.call_error
            {
                let position = function.location(call).position.expand();
                let message = format!("'{}' must not be called: {reason}", callee.name());
                let place = position.map(|position| module.sources.describe(position));
                return Err(Error::new(ErrorKind::InvalidIr, message).at(place));
            }
        }
    }
    Ok(())
}
