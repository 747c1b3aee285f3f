//! Marks the calls that the code generator may turn into jumps.
//!
//! ```text
//! b1: r = call f(x);  jump b2(r)          b1: r = call f(x) tail;  return r
//! b2(v): return v                   =>
//! ```
//!
//! A callee could be handed the address of any local that escapes, so such a function has none.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, Extension, Flags, Function, Kind, Module, Op, Param, Scalar, Type, Value, ValueList,
};

use crate::analysis::escape::Pointers;
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "tail-calls", run, growth: Growth::factor(2) };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::compute(function);
    let candidate = |&block: &Block| Some((block, final_call(cx.module, function, block)?));
    let candidates: Vec<_> = cfg.order().iter().filter_map(candidate).collect();
    if candidates.is_empty() || !cx.options.tail_calls || shows_its_frame(cx.module, function, &cfg)
    {
        return false;
    }
    for (block, (position, results)) in candidates {
        if cx.allows("mark a tail call") {
            function[block]
                .nodes
                .truncate(position + 1 + if results.len() > 1 { results.len() } else { 0 });
            let call = function[block].nodes[position];
            function[call] = function[call].with_flags(function[call].flags() | Flags::TAIL);
            let node = function.list_node(Op::Return, Type::Void, results);
            function.terminate(block, node, [], function.location(call));
        }
    }
    true
}

fn shows_its_frame(module: &Module, function: &Function, cfg: &Cfg) -> bool {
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

/// The position of a call whose results the function then only returns, and those results.
fn final_call(module: &Module, function: &Function, block: Block) -> Option<(usize, ValueList)> {
    let nodes = &function[block].nodes;
    let position = nodes
        .iter()
        .rposition(|&value| function[value].op != Op::Project && !is_marker(function, value))?;
    let call = Some(&function[nodes[position]])
        .filter(|node| node.op == Op::Call && !node.flags().contains(Flags::NO_RETURN))?;
    let results = returned_values(function, block)?;
    let (given, promised) = (
        &module.signature(call.signature()).results,
        &module.signature(function.signature).results,
    );
    let is_result = |(index, &value): (usize, &Value)| match results.len() {
        1 => value == nodes[position],
        _ => {
            nodes.get(position + 1 + index) == Some(&value)
                && function[value].op == Op::Project
                && function[value].data as usize == index
        }
    };
    let keeps_promise = |(given, promised): (&Scalar, &Scalar)| {
        promised.extension == Extension::None || promised == given
    };
    // An x87 result that nobody takes would stay on its stack.
    let fits = if promised.is_empty() {
        given.iter().all(|result| result.ty != Type::F80)
    } else {
        given.len() == promised.len()
    };
    (fits
        && results.iter().enumerate().all(is_result)
        && given.iter().zip(promised).all(keeps_promise))
    .then_some((position, results))
}

fn is_marker(function: &Function, value: Value) -> bool {
    function[value].op.kind() == Kind::Marker
}

/// What the function returns after `block`, if it does nothing else.
fn returned_values(function: &Function, block: Block) -> Option<ValueList> {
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
