//! Which nodes may run where the program would not have run them.

use keel_ir::{Function, Node, Value, fold};

/// Whether running `node` as well as `guards`, which run in any case, can raise no new exception.
/// The second comparison of a clamp signals only for the NaN that the first one did.
pub fn is_harmless_beside(function: &Function, node: &Node, guards: &[Value]) -> bool {
    let is_covered = |operand: &Value| match function.as_constant(*operand) {
        Some(bits) => !fold::is_nan(function.ty(*operand), bits),
        None => guards
            .iter()
            .map(|&guard| &function[guard])
            .any(|guard| guard.op.signals() && guard.args().contains(operand)),
    };
    node.is_speculable()
        || node.is_free() && node.op.signals() && node.args().iter().all(is_covered)
}
