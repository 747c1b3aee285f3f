//! Copies a merge block into one of its incoming edges, where that edge's constants make it cheaper.
//!
//! ```text
//! b1: jump b3(8);  b2: jump b3(n)             b1: q1 = lshr x, 3;  jump b4(q1)
//! b3(d): q = udiv x, d                  =>    b2: q2 = udiv x, n;  jump b4(q2)
//! ```
//!
//! After Graal: a copy is made when the cycles that it saves, times the chance of the edge,
//! outweigh its size and the merges that it forces on later code.

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Block, EntityRef, Function, Op, RemarkKind, Type};

use crate::analysis::folding::{Folding, Known};
use crate::analysis::uses;
use crate::context::{Context, Growth, Pass};
use crate::edit::{Cloner, weights};

pub const PASS: Pass = Pass {
    name: "duplicate-tails",
    run,
    growth: Growth::Bounded { percent: 25, small: 64, slack: 0 },
};

/// One cycle saved on every call pays for this much size.
const SIZE_PER_CYCLE: f32 = 64.0;
/// What a value that needs a new parameter after the copies counts as, in size.
const SIZE_OF_NEW_PARAM: u32 = 16;
/// A longer block is not even simulated.
const MOST_NODES: usize = 48;

struct Candidate {
    edge: Predecessor,
    merge: Block,
    cycles_saved: u32,
    /// The edge by which the copy is sure to be left.
    outcome: Option<usize>,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let candidates = find_candidates(function, cx, &cfg);
    if candidates.is_empty() {
        return false;
    }
    let frequencies = cx.frequencies(function, &cfg);
    let hottest = cfg.order().iter().map(|&block| frequencies.block(block)).fold(1.0, f32::max);
    let used_outside = uses::used_outside_block(function, &cfg);
    let mut budget = PASS.growth.budget(cx.costs.function_size(function, &cfg));
    let (mut chosen, mut decided) = (Vec::new(), Vec::new());
    for Candidate { edge, merge, cycles_saved, outcome } in candidates {
        let size = cx.costs.block(function, merge).size;
        let new_params =
            function[merge].nodes.iter().filter(|value| used_outside[value.index()]).count() as u32;
        let probability = frequencies.edge(edge.block, edge.edge()) / hottest;
        let (gain, price) = (
            cycles_saved as f32 * probability,
            (size + SIZE_OF_NEW_PARAM * new_params) as f32 / SIZE_PER_CYCLE,
        );
        let refusal = match () {
            () if frequencies.is_cold_edge(edge.block, edge.edge()) => Some("the path is cold"),
            () if is_counted_latch(function, cx, &cfg, merge) => {
                Some("its loop would lose its count")
            }
            () if gain <= price => Some("it does not pay"),
            () if size > budget => Some("the budget is spent"),
            () => None,
        };
        if refusal.is_none() && cx.allows("duplicate a tail") {
            budget -= size;
            chosen.push(edge);
            let frequency = frequencies.edge(edge.block, edge.edge());
            decided.extend(
                outcome.filter(|_| function.is_measured).map(|it| (merge, (it, frequency))),
            );
        }
        let kind = if refusal.is_some() { RemarkKind::Missed } else { RemarkKind::Optimized };
        cx.remark(kind, function, function[merge].nodes[0], || {
            let verdict = refusal.map_or("duplicated a merge into one path".to_owned(), |why| format!("did not duplicate a merge, as {why}"));
            format!("{verdict}: {cycles_saved} cycles x probability {probability:.2} = {gain:.2}, against (size {size} + {SIZE_OF_NEW_PARAM} x {new_params} new parameters) / {SIZE_PER_CYCLE} = {price:.2}; budget left {budget}")
        });
    }
    for of_merge in decided.chunk_by(|a, b| a.0 == b.0) {
        weights::divert(function, &frequencies, of_merge[0].0, of_merge.iter().map(|it| it.1));
    }
    let mut cloner = Cloner::default();
    for edge in chosen.iter().rev() {
        cloner.copy_for_edge(function, edge.block, edge.edge());
    }
    cloner.repair(function);
    !chosen.is_empty()
}

fn find_candidates(function: &Function, cx: &Context<'_>, cfg: &Cfg) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for &merge in cfg.order() {
        let edges = cfg.predecessors(merge);
        let is_small_merge = edges.len() > 1
            && !function[merge].params.is_empty()
            && (1..=MOST_NODES).contains(&function[merge].nodes.len());
        if is_small_merge
            && edges.iter().all(|edge| !cfg.is_back_edge(edge.block, merge))
            && Cloner::can_copy(function, merge)
        {
            let simulated = edges.iter().map(|&edge| simulate(function, cx, edge));
            candidates.extend(simulated.filter(|candidate| candidate.cycles_saved > 0));
        }
    }
    candidates
}

/// Folding a simple operation does not count: that gains less than the selection it would prevent.
fn simulate(function: &Function, cx: &Context<'_>, way_in: Predecessor) -> Candidate {
    let edge = way_in.edge_in(function);
    let mut folding = Folding::new(function, cx.costs);
    for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
        Known::of(cx.module, function, arg)
            .into_iter()
            .for_each(|known| folding.assume(param, known));
    }
    let simple = cx.costs.operation(Op::Add, Type::I64).cycles;
    let cycles_saved = function
        .nodes_and_terminator(edge.target)
        .map(|value| folding.visit(value).cycles)
        .filter(|&cycles| cycles > simple)
        .sum();
    Candidate {
        edge: way_in,
        merge: edge.target,
        cycles_saved,
        outcome: folding.edge_taken(edge.target),
    }
}

/// Whether a block ends the iterations of a loop that might be vectorized.
fn is_counted_latch(function: &Function, cx: &Context<'_>, cfg: &Cfg, block: Block) -> bool {
    let Some(id) = cfg.loops().loop_of(block).filter(|&id| cfg.loops().is_innermost(id)) else {
        return false;
    };
    cx.target.lowering.vectors.is_some()
        && cfg.latches(id).all(|latch| latch.block == block)
        && cx
            .loop_facts(function, cfg)
            .exit_tests(function, id)
            .iter()
            .any(|test| test.block == block)
}
