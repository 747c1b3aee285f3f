//! Marks the calls that the code generator may turn into jumps.
//!
//! ```text
//! b1: r = call f(x);  jump b2(r)          b1: r = call f(x) tail;  return r
//! b2(v): return v                   =>
//! ```
//!
//! A callee could be handed the address of any local that escapes, so such a function has none.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Extension, Flags, Function, Module, Op, Scalar, Type, Value, ValueList};

use crate::analysis::calls::{is_marker, returned_values, shows_its_frame};
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "tail-calls", run, growth: Growth::factor(2) };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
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
