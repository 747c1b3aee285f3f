//! Inlines just the tests at the start of a callee that let it return at once.
//!
//! ```text
//! call grow(v)     =>     branch (ult (load v), (load v+8)), done, b1;  b1: call grow(v)
//! ```
//!
//! The callee stays as it is, and makes those tests again. They have no effect, so that does no harm.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, Cost, Cursor, Edge, Flags, Function, Module, Op, Param, RemarkKind, Type, Value,
};

use super::{LEAST_BENEFIT_PER_SIZE, legality};
use crate::analysis::calls::is_marker;
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass {
    name: "inline-exits",
    run,
    growth: Growth::Bounded { percent: 25, small: 0, slack: 4 * LARGEST_HEAD },
};

/// Of the tests and of what is computed for the early return.
const LARGEST_HEAD: u32 = 12;
/// A call that is not inlined also saves and restores registers, and hides its result from its caller.
const CALL_FACTOR: f32 = 2.0;

/// The start of a function as a function of its own, which calls the whole one if it does not return early.
pub struct Head {
    blocks: Vec<Block>,
    /// Made when it is first inlined.
    body: OnceLock<Function>,
    cost: Cost,
    /// Of returning early.
    probability: f32,
}

impl Head {
    /// `function` is finished, and so has its blocks in reverse postorder.
    pub fn of(function: &Function, cx: &Context<'_>) -> Option<Head> {
        let module = cx.module;
        let signature = module.signature(function.signature);
        let is_plain = signature.fixed_params.is_none()
            && signature.params.iter().all(|it| matches!(it, Param::Scalar(_)));
        let blocks = is_plain.then(|| early_blocks(function, cx))??;
        let (cfg, mut reach) = (Cfg::of(function), vec![0.0; blocks.len()]);
        let (frequencies, mut probability) = (cfg.frequencies(function), 0.0);
        reach[0] = 1.0;
        for (index, &block) in blocks.iter().enumerate() {
            probability +=
                if function.terminator(block).op == Op::Return { reach[index] } else { 0.0 };
            for (edge, next) in function.successors(block).enumerate() {
                if let Some(next) = blocks.iter().position(|&it| it == next) {
                    reach[next] += reach[index] * frequencies.probability(block, edge);
                }
            }
        }
        let cost = blocks.iter().map(|&block| cx.costs.block(function, block)).sum();
        Some(Head { blocks, body: OnceLock::new(), cost, probability })
    }
}

/// The blocks on the paths without effects from the entry to a return, if there are other paths too.
fn early_blocks(function: &Function, cx: &Context<'_>) -> Option<Vec<Block>> {
    let is_harmless = |&value: &Value| {
        let node = &function[value];
        let uses_frame =
            function.operands(value).iter().any(|&it| function[it].op == Op::SlotAddress);
        let only_reads = node.is_free() || node.op == Op::Load && node.is_plain_access();
        only_reads && !uses_frame || is_marker(function, value)
    };
    let (mut blocks, mut pending, mut size) = (Vec::new(), BTreeSet::from([Block::ENTRY]), 0);
    while let Some(block) = pending.pop_first() {
        let is_simple = function[block].nodes.len() <= LARGEST_HEAD as usize
            && matches!(function.terminator(block).op, Op::Jump | Op::Branch | Op::Return)
            && function.successors(block).all(|next| next > block)
            && function[block].nodes.iter().all(is_harmless);
        let own = is_simple.then(|| cx.costs.block(function, block).size);
        if let Some(own) = own.filter(|own| size + own <= 2 * LARGEST_HEAD) {
            size += own;
            blocks.push(block);
            pending.extend(function.successors(block));
        }
    }
    let mut returning: Vec<Block> = Vec::new();
    for &block in blocks.iter().rev() {
        if function.terminator(block).op == Op::Return
            || function.successors(block).any(|it| returning.contains(&it))
        {
            returning.insert(0, block);
        }
    }
    let size: u32 = returning.iter().map(|&block| cx.costs.block(function, block).size).sum();
    let is_whole = returning.len() == function.block_count();
    (!returning.is_empty() && !is_whole && size <= LARGEST_HEAD).then_some(returning)
}

fn cut_off(module: &Module, function: &Function, blocks: &[Block]) -> Function {
    let mut body = function.clone();
    let (rest, location) =
        (body.add_block(), body.location(body[Block::ENTRY].terminator).detached());
    let (callee, params) = (body.symbol_address(body.symbol), body[Block::ENTRY].params.clone());
    let results = Cursor::new(&mut body, rest, location).call(
        module,
        function.signature,
        callee,
        &params,
        Flags::NONE,
    );
    let leave = body.list_node(Op::Return, Type::Void, results);
    body.terminate(rest, leave, [], location);
    for &block in blocks {
        body[block].nodes.retain(|&value| !is_marker(function, value));
        for edge in body[block].edges.iter_mut().filter(|edge| !blocks.contains(&edge.target)) {
            *edge = Edge::to(rest).weighted(edge.weight);
        }
    }
    body.compact(Cfg::of(&body).order());
    body
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let (mut budget, mut frequencies, mut chosen) = (None, None, Vec::new());
    for (call, callee) in super::direct_calls(function, &cfg) {
        let has_head = cx.shared.summaries.get(callee).is_some_and(|it| it.head.is_some());
        let Some(Ok((whole, summary))) =
            has_head.then(|| legality::finished_callee(cx, function, call, callee))
        else {
            continue;
        };
        let Some(head) = summary.head.as_ref().filter(|_| cx.is_enabled(&super::PASS)) else {
            continue;
        };
        let frequencies = frequencies.get_or_insert_with(|| cfg.frequencies(function));
        let overhead = cx.costs.node(&function[call]) + cx.costs.operation(Op::Return, Type::Void);
        let saved = head.probability * CALL_FACTOR * overhead.cycles as f32
            - (1.0 - head.probability) * head.cost.size as f32;
        let frequency = frequencies.block(function.block_of(call));
        let benefit = saved * if cx.is_hot(frequency) { frequency.max(1.0) } else { frequency };
        // The call stays, and each way out gets a jump.
        let size = head.cost.size + 2 * head.blocks.len() as u32;
        let budget = budget
            .get_or_insert_with(|| PASS.growth.budget(cx.costs.function_size(function, &cfg)));
        let pays = benefit >= LEAST_BENEFIT_PER_SIZE * head.cost.size as f32 && size <= *budget;
        let (kind, verb) = if pays {
            (RemarkKind::Optimized, "inlined")
        } else {
            (RemarkKind::Missed, "did not inline")
        };
        let name = cx.name(callee);
        cx.remark(kind, function, call, || {
            format!("{verb} the early exit of '{name}': size {}, benefit {benefit:.1}, taken with probability {:.2}", head.cost.size, head.probability)
        });
        if pays && cx.allows(format_args!("inline the exit of '{name}'")) {
            *budget -= size;
            chosen.push((call, head.body.get_or_init(|| cut_off(cx.module, whole, &head.blocks))));
        }
    }
    if !chosen.is_empty() {
        super::inline_calls(function, cx, &chosen);
    }
    !chosen.is_empty()
}
