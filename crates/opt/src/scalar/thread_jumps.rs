//! Lets an edge skip a branch whose outcome is known along that edge, through a copy of its block.
//!
//! ```text
//! b1: jump b3(0);  b2: jump b3(x)                 b1: jump no
//! b3(v): branch (ne v, 0), yes, no          =>    b2: branch (ne x, 0), yes, no
//! ```
//!
//! Loop headers are left alone: a copy of one would give its loop a second entry.

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Block, Function, Op, RemarkKind, Value};

use crate::analysis::folding::{Folding, Known};
use crate::analysis::values::Values;
use crate::context::{Context, Growth, Pass};
use crate::edit::{Cloner, weights};

pub const PASS: Pass = Pass {
    name: "thread-jumps",
    run,
    growth: Growth::Bounded { percent: 25, small: 64, slack: 0 },
};

/// How much size may be copied for each cycle that the skipped branch costs.
const SIZE_PER_CYCLE: u32 = 3;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let values = cx.values(function, &cfg);
    let mut threads = Vec::new();
    let mut budget = None;
    for &block in cfg.order().iter().filter(|&&block| is_candidate(function, &cfg, block)) {
        let branch = function[block].terminator;
        let saved =
            cx.costs.node(&function[branch]) + cx.costs.operation(Op::Ne, keel_ir::Type::I32);
        let size = cx.costs.block(function, block).size - cx.costs.node(&function[branch]).size;
        let limit =
            if cx.optimizes_for_size() { saved.size } else { SIZE_PER_CYCLE * saved.cycles };
        if size > limit || !Cloner::can_copy(function, block) {
            continue;
        }
        let decided = |&edge: &Predecessor| Some((outcome(function, cx, &values, edge)?, edge));
        let mut edges: Vec<(usize, Predecessor)> =
            cfg.predecessors(block).iter().filter_map(decided).collect();
        edges.sort_by_key(|&(outcome, _)| outcome);
        for group in edges.chunk_by(|a, b| a.0 == b.0) {
            let budget = budget
                .get_or_insert_with(|| PASS.growth.budget(cx.costs.function_size(function, &cfg)));
            if size <= *budget && cx.allows("thread a jump") {
                *budget -= size;
                cx.remark(RemarkKind::Optimized, function, branch, || {
                    format!("{} edges skip this branch, for a copy of size {size}", group.len())
                });
                threads.push((block, group.to_vec()));
            }
        }
    }
    if function.is_measured && !threads.is_empty() {
        let frequencies = cx.frequencies(function, &cfg);
        for of_block in threads.chunk_by(|a, b| a.0 == b.0) {
            let edges = of_block.iter().flat_map(|(_, group)| group);
            let skipping = edges.map(|&(taken, it)| (taken, frequencies.edge(it.block, it.edge())));
            weights::divert(function, &frequencies, of_block[0].0, skipping);
        }
    }
    let mut cloner = Cloner::default();
    // Later blocks first, so that a copy inherits the edges that its original already redirected.
    for (block, group) in threads.iter().rev() {
        let copy = cloner.copy_region(function, &[*block])[0];
        function.keep_only_edge(copy, group[0].0);
        group.iter().for_each(|(_, edge)| edge.edge_in_mut(function).target = copy);
    }
    cloner.repair(function);
    !threads.is_empty()
}

fn is_candidate(function: &Function, cfg: &Cfg, block: Block) -> bool {
    let edges = cfg.predecessors(block);
    edges.len() > 1
        && matches!(function.terminator(block).op, Op::Branch | Op::Switch)
        && edges.iter().all(|edge| !cfg.is_back_edge(edge.block, block))
}

/// The edge by which a block is left when it is entered by `edge`.
fn outcome(
    function: &Function,
    cx: &Context<'_>,
    values: &Values,
    edge: Predecessor,
) -> Option<usize> {
    let (block, args) = (edge.edge_in(function).target, &edge.edge_in(function).args);
    let params = &function[block].params;
    let mut known = params
        .iter()
        .zip(args)
        .filter_map(|(&param, &arg)| Some((param, Known::of(cx.module, function, arg)?)))
        .peekable();
    if known.peek().is_some() {
        let mut folding = Folding::new(function, cx.costs);
        known.for_each(|(param, known)| folding.assume(param, known));
        function[block].nodes.iter().for_each(|&value| _ = folding.visit(value));
        if let Some(taken) = folding.edge_taken(block) {
            return Some(taken);
        }
    }
    let branch = Some(function.terminator(block)).filter(|node| node.op == Op::Branch)?;
    let incoming =
        |value: Value| function.param_index(block, value).map_or(value, |index| args[index]);
    let condition = incoming(branch.arg(0));
    let mut test = function[condition];
    let truth = if test.op.is_comparison() {
        test.args_mut().iter_mut().for_each(|operand| *operand = incoming(*operand));
        values.decide_on(function, &test, edge)
    } else {
        values.truth_on(function, condition, edge)
    };
    truth.map(|truth| usize::from(!truth))
}
