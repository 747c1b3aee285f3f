//! Inlines a small function into its own calls of itself, so that one real call does the work of
//! several levels, and those at the leaves of the recursion are not made at all.

use keel_ir::analysis::Cfg;
use keel_ir::{Function, Inlining, Op, RemarkKind};

use crate::context::{Context, Growth, Pass};
use crate::loops::loop_recursion::{calls_itself, is_recursive_call};
use crate::module::summary;

pub const PASS: Pass = Pass {
    name: "inline-recursion",
    run,
    growth: Growth::Bounded { percent: 0, small: 0, slack: 2 * LARGEST_RESULT },
};

/// Past this size, more levels only spill more registers.
const LARGEST_RESULT: u32 = 120;
const MOST_LEVELS: u32 = 3;
/// A call must be at least one part in this many of the cycles of the function's body.
const LEAST_CALL_SHARE: u32 = 10;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let may_inline = cx.module.symbols[function.symbol].attributes.inlining != Inlining::Never
        && cx.is_enabled(&super::PASS);
    if !may_inline
        || !function.slots.is_empty()
        || !calls_itself(function, cx)
        || summary::obstacle(function).is_some()
    {
        return false;
    }
    let body = function.clone();
    let cost: keel_ir::Cost =
        Cfg::of(&body).order().iter().map(|&block| cx.costs.block(&body, block)).sum();
    let (mut size, mut levels) = (cost.size, 0);
    while levels < MOST_LEVELS {
        let cfg = Cfg::of(function);
        let nodes = cfg.order().iter().flat_map(|&block| &function[block].nodes);
        let calls: Vec<_> = nodes
            .filter(|&&value| is_recursive_call(function, value))
            .map(|&call| (call, &body))
            .collect();
        let Some(&(first, _)) = calls.first() else { break };
        let overhead =
            cx.costs.node(&function[first]) + cx.costs.operation(Op::Return, keel_ir::Type::Void);
        size = size.saturating_add(cost.size.saturating_mul(calls.len() as u32));
        if size > LARGEST_RESULT
            || overhead.cycles * LEAST_CALL_SHARE < cost.cycles
            || !cx.allows("inline a recursive call")
        {
            break;
        }
        cx.remark(RemarkKind::Optimized, function, first, || {
            format!("inlined the function into {} calls of itself, each of {} cycles; its size is now {size}", calls.len(), overhead.cycles)
        });
        super::inline_calls(function, cx, &calls);
        levels += 1;
    }
    levels > 0
}
