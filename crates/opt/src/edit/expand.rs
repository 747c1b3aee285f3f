//! Replaces single nodes by straight-line code.

use keel_ir::analysis::Cfg;
use keel_ir::{Cursor, Function, Node, Value};

/// What an expansion gives for a node whose value, if it has one, is no longer needed.
pub const DROPPED: Value = Value::NONE;

/// Offers each node that is `wanted` to `expand`, in an order that has definitions before uses.
/// `expand` emits code in the node's place and gives the value that replaces it, or `None` to keep
/// it. Says whether any node was replaced.
pub fn expand_nodes(
    function: &mut Function,
    wanted: impl Fn(&Function, &Node) -> bool,
    mut expand: impl FnMut(&mut Cursor<'_>, Value) -> Option<Value>,
) -> bool {
    if !function.all_values().any(|value| wanted(function, &function[value])) {
        return false;
    }
    let cfg = Cfg::of(function);
    let mut changed = false;
    for &block in cfg.order() {
        if !function[block].nodes.iter().any(|&value| wanted(function, &function[value])) {
            continue;
        }
        for value in std::mem::take(&mut function[block].nodes) {
            let mut replacement = None;
            if wanted(function, &function[value]) {
                function.resolve_operands(value);
                replacement =
                    expand(&mut Cursor::new(function, block, function.location(value)), value);
            }
            changed |= replacement.is_some();
            match replacement {
                None => function[block].nodes.push(value),
                Some(DROPPED) => {}
                Some(new) => function.replace(value, new),
            }
        }
    }
    if changed {
        function.apply_replacements(cfg.order());
    }
    changed
}
