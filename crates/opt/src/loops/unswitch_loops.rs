//! Takes a test that a small loop does not change out of it, by making a version for each outcome.
//!
//! ```text
//! loop: branch c, a, b;  a: …;  b: …     =>     branch (freeze c), loop1, loop2;  loop1: a: …;  loop2: b: …
//! ```
//!
//! The loop might never have reached the test, so its condition may be poison, and is frozen.

use keel_ir::analysis::Frequencies;
use keel_ir::{Block, Cursor, Edge, Function, Op, RemarkKind, Value};

use crate::analysis::loops::CanonicalLoop;
use crate::context::{Context, Growth, Pass};
use crate::edit::{Cloner, canonicalize_loops, copy_loop, version_loop};

pub const PASS: Pass = Pass {
    name: "unswitch-loops",
    run,
    growth: Growth::Bounded { percent: 25, small: 0, slack: 2 * LARGEST_LOOP },
};

const LARGEST_LOOP: u32 = 48;
const MOST_VERSIONS: usize = 6;
/// The test must be at least one part in this many of an iteration's cycles.
const LEAST_SHARE: f32 = 12.0;
/// What the test before the loops adds.
const SIZE_OF_CHOICE: u32 = 4;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = canonicalize_loops(function, cx);
    let (mut chosen, mut budget) = (Vec::new(), None);
    for scope in CanonicalLoop::innermost(function, &cfg) {
        let Some(block) =
            scope.blocks().iter().copied().find(|&it| has_fixed_test(function, &scope, it))
        else {
            continue;
        };
        let size = added_size(function, cx, &scope, block);
        let budget = budget
            .get_or_insert_with(|| PASS.growth.budget(cx.costs.function_size(function, &cfg)));
        let versions = function[block].edges.len() as u32;
        let allowed = (LARGEST_LOOP * versions / 2).min(budget.saturating_sub(SIZE_OF_CHOICE));
        let (saved, cycles) = cycles(function, cx, &cx.frequencies(function, &cfg), &scope, block);
        // The cycles of a callee are not known.
        let is_sure_call =
            |it: Value| function[it].op == Op::Call && scope.always_runs(function.block_of(it));
        let pays = size <= allowed
            && saved * LEAST_SHARE >= cycles
            && !scope.nodes(function).any(is_sure_call)
            && scope.can_be_copied(function);
        let (kind, verb) = if pays {
            (RemarkKind::Optimized, "took")
        } else {
            (RemarkKind::Missed, "did not take")
        };
        cx.remark(kind, function, function[block].terminator, || {
            format!(
                "{verb} this test out of its loop: it is {saved:.1} of an iteration's {cycles:.1} cycles, \
                 and the further loops have size {size}, of {allowed} allowed"
            )
        });
        if pays && cx.allows("unswitch a loop") {
            *budget -= size + SIZE_OF_CHOICE;
            chosen.push((scope, block));
        }
    }
    let mut cloner = Cloner::default();
    for (scope, block) in &chosen {
        let unswitch =
            if function.terminator(*block).op == Op::Switch { unswitch_cases } else { unswitch };
        unswitch(function, &mut cloner, scope, *block);
    }
    cloner.repair(function);
    !chosen.is_empty()
}

fn has_fixed_test(function: &Function, scope: &CanonicalLoop<'_>, block: Block) -> bool {
    let branch = function.terminator(block);
    let is_fixed = || scope.is_fixed(function, branch.arg(0));
    match branch.op {
        Op::Switch => function[block].edges.len() <= MOST_VERSIONS && is_fixed(),
        Op::Branch => is_fixed() || scope.is_fixed_comparison(function, branch.arg(0)),
        _ => false,
    }
}

/// What only one outcome of the test in `block` reaches is not copied.
fn added_size(
    function: &Function,
    cx: &Context<'_>,
    scope: &CanonicalLoop<'_>,
    block: Block,
) -> u32 {
    let (cfg, versions) = (scope.cfg, function[block].edges.len() as u32);
    let is_arm = |top: Block| cfg.predecessors(top).len() == 1;
    let is_shared = |&&it: &&Block| {
        !function.successors(block).any(|top| is_arm(top) && cfg.dominators().dominates(top, it))
    };
    let shared: u32 =
        scope.blocks().iter().filter(is_shared).map(|&it| cx.costs.block(function, it).size).sum();
    shared * (versions - 1)
}

/// Of the test in `block`, and of a whole iteration.
fn cycles(
    function: &Function,
    cx: &Context<'_>,
    frequencies: &Frequencies,
    scope: &CanonicalLoop<'_>,
    block: Block,
) -> (f32, f32) {
    let share = |block: Block| {
        frequencies.block(block) / frequencies.block(scope.header()).max(f32::MIN_POSITIVE)
    };
    let branch = function.terminator(block);
    let test = cx.costs.node(branch) + cx.costs.node(&function[branch.arg(0)]);
    let blocks =
        scope.blocks().iter().map(|&it| share(it) * cx.costs.block(function, it).cycles as f32);
    (share(block) * test.cycles as f32, blocks.sum())
}

fn unswitch(function: &mut Function, cloner: &mut Cloner, scope: &CanonicalLoop<'_>, block: Block) {
    let condition = function.terminator(block).arg(0);
    let (test, is_outside) = (function[condition], scope.is_fixed(function, condition));
    let location = function.location(function[block].terminator).detached();
    let mut cursor = Cursor::new(function, scope.preheader, location);
    let early = if is_outside { condition } else { cursor.append(test) };
    let frozen = cursor.unary(Op::Freeze, early);
    let copies = version_loop(function, cloner, scope, frozen);
    // The choice has the odds of the test.
    for index in 0..2 {
        function[scope.preheader].edges[index].weight = function[block].edges[index].weight;
    }
    for (&original, copy) in scope.blocks().iter().zip(copies) {
        let branch = function.terminator(original);
        if branch.op == Op::Branch && branch.arg(0) == condition {
            function.keep_only_edge(copy, 0);
            function.keep_only_edge(original, 1);
        }
    }
}

/// The loop itself is left for the first edge.
fn unswitch_cases(
    function: &mut Function,
    cloner: &mut Cloner,
    scope: &CanonicalLoop<'_>,
    block: Block,
) {
    let position = scope.blocks().iter().position(|&it| it == block).expect("it is in the loop");
    let entry = function[scope.preheader].edges[0].clone();
    let mut edges = vec![entry.clone().weighted(function[block].edges[0].weight)];
    for index in 1..function[block].edges.len() {
        let copies = copy_loop(function, cloner, scope);
        edges.push(
            Edge { target: copies[0], ..entry.clone() }
                .weighted(function[block].edges[index].weight),
        );
        function.keep_only_edge(copies[position], index);
    }
    let (switch, cases) = (function[block].terminator, function.cases(block).to_vec());
    let (operand, location) = (function[switch].arg(0), function.location(switch).detached());
    let frozen = Cursor::new(function, scope.preheader, location).unary(Op::Freeze, operand);
    let choice = function.case_node(Op::Switch, frozen, cases);
    function.terminate(scope.preheader, choice, edges, location);
    function.keep_only_edge(block, 0);
}
