//! What it takes to move a call, or to make it the last thing that a function does.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Flags, Function, Kind, Module, Op, Param, Value, ValueList};

use super::memory::escape::Pointers;

/// Whether a callee could get hold of an address in the function's frame.
pub fn shows_its_frame(module: &Module, function: &Function, cfg: &Cfg) -> bool {
    let pointers = Pointers::of_slots(function, cfg);
    let pins_frame = |&value: &Value| {
        matches!(function[value].op, Op::Alloca | Op::FrameAddress | Op::VaStart)
            || function[value].op == Op::Call
                && function[value].flags().contains(Flags::RETURNS_TWICE)
    };
    (0..function.slots.len()).any(|slot| !pointers.uses(slot).is_private())
        || module
            .signature(function.signature)
            .params
            .iter()
            .any(|param| matches!(param, Param::Stack { .. }))
        || cfg.order().iter().flat_map(|&block| &function[block].nodes).any(pins_frame)
}

pub fn is_marker(function: &Function, value: Value) -> bool {
    function[value].op.kind() == Kind::Marker
}

/// What the function returns after `block`, if it does nothing else.
pub fn returned_values(function: &Function, block: Block) -> Option<ValueList> {
    let terminator = function[block].terminator;
    if function[terminator].op == Op::Return {
        return Some(ValueList::from_slice(function.operands(terminator)));
    }
    let edge = function[block].edges.first().filter(|_| function[terminator].op == Op::Jump)?;
    let next = &function[edge.target];
    let only_returns = function[next.terminator].op == Op::Return
        && next.nodes.iter().all(|&value| is_marker(function, value));
    let incoming = |value: &Value| {
        next.params.iter().position(|param| param == value).map_or(*value, |index| edge.args[index])
    };
    only_returns.then(|| function.operands(next.terminator).iter().map(incoming).collect())
}

/// Whether a call only gives one value, and nothing ties it to its place in its block.
pub fn is_plain_query(function: &Function, call: Value) -> bool {
    !function[call].has_effect() && can_be_replaced(function, call)
}

/// Whether a call gives one value, which could take its place if it had no effect.
pub fn can_be_replaced(function: &Function, call: Value) -> bool {
    let node = &function[call];
    node.ty.bits() > 0
        && !node
            .flags()
            .intersects(Flags::TAIL | Flags::MUST_TAIL | Flags::RETURNS_TWICE | Flags::FRESH_RESULT)
        && function.terminator(function.block_of(call)).op != Op::CheckUnwind
}
