//! Partial unrolling: runs several copies of a loop's body for each test of its count.
//!
//! ```text
//! loop(i): body(i)     =>     rounds(i, r = (n - 1) / 2): body(i);  body(i + 1);  branch (ne r - 1, 0), rounds, loop
//!                             loop(i): body(i)
//! ```
//!
//! The loop itself takes the last iterations. If there is no count, each copy keeps its tests.

use keel_ir::analysis::Predecessor;
use keel_ir::{Block, Cursor, Edge, Function, Node, Op, RemarkKind, Type, ValueList};

use super::unroll_loops::MOST_ASKED_SIZE;
use crate::analysis::loops::{CanonicalLoop, ExitTest};
use crate::analysis::throughput;
use crate::context::{Context, Growth, Pass};
use crate::edit::{Cloner, canonicalize_loops, weights};

pub const PASS: Pass = Pass {
    name: "repeat-bodies",
    run,
    growth: Growth::Bounded { percent: 0, small: 0, slack: MOST_ASKED_SIZE },
};

/// What the copies that nobody has asked for may add.
const BUDGET: Growth = Growth::Bounded { percent: 50, small: 0, slack: 256 };
/// A body is repeated until it has about this cost, so that the loop's own steps matter little.
const WANTED_COST: u32 = 32;
const MOST_COPIES: u32 = 4;
/// The count of the rounds, and the branches around them.
const SIZE_OF_ROUNDS: u32 = 24;
/// The odds that there is a round, and another.
const ROUND_ODDS: u32 = 7;

struct Choice<'a> {
    scope: CanonicalLoop<'a>,
    copies: u32,
    test: Option<ExitTest>,
    /// For each entry, if they were measured.
    iterations: Option<u64>,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let is_wanted = cx.options.unroll_loops && !cx.optimizes_for_size();
    let may_be_hot = cx.options.unroll_hot_loops && cx.profile.is_some_and(|it| it.calls > 0);
    if !is_wanted && !may_be_hot && function.all_blocks().all(|block| function[block].unroll <= 1) {
        return false;
    }
    let cfg = canonicalize_loops(function, cx);
    let (facts, frequencies) = (cx.loop_facts(function, &cfg), cx.frequencies(function, &cfg));
    let mut budget = BUDGET.budget(cx.costs.function_size(function, &cfg));
    let (mut limit, mut chosen) = (MOST_ASKED_SIZE, Vec::new());
    for scope in CanonicalLoop::innermost(function, &cfg) {
        let is_usable = |it: &&ExitTest| {
            it.approaches_limit() && it.recurrence.extensions.iter().all(|it| it.is_exact)
        };
        let test = facts.exit_tests(function, scope.id).iter().find(is_usable);
        let asked = u32::from(function[scope.header()].unroll);
        let frequency = frequencies.block(scope.header());
        let is_wanted = is_wanted || may_be_hot && cx.is_hot(frequency);
        let iterations = scope.measured_iterations(function, &frequencies);
        let copies = match test {
            Some(test) if asked == 0 && is_wanted && !frequencies.is_cold(scope.header()) => {
                copies_that_pay(function, cx, &scope, test, iterations)
            }
            _ => asked,
        };
        if copies <= 1 || !scope.can_be_copied(function) {
            continue;
        }
        let size = scope
            .cost(function, cx.costs)
            .size
            .saturating_mul(copies)
            .saturating_add(SIZE_OF_ROUNDS);
        let allowed = if asked == 0 { budget.min(limit) } else { limit };
        let (kind, verb) = if size <= allowed {
            (RemarkKind::Optimized, "made")
        } else {
            (RemarkKind::Missed, "did not make")
        };
        let runs = cx.measured_runs(frequency);
        cx.remark(kind, function, function[scope.latch].terminator, || {
            format!("{verb} {copies} copies of a loop's body: they have size {size}, of {allowed} allowed{runs}")
        });
        if size <= allowed && cx.allows("repeat a body") {
            (budget, limit) = (budget.saturating_sub(size), limit - size);
            chosen.push(Choice { scope, copies, test: test.cloned(), iterations });
        }
    }
    let mut cloner = Cloner::default();
    chosen.iter().for_each(|choice| choice.carry_out(function, &mut cloner));
    cloner.repair(function);
    !chosen.is_empty()
}

fn copies_that_pay(
    function: &Function,
    cx: &Context<'_>,
    scope: &CanonicalLoop<'_>,
    test: &ExitTest,
    iterations: Option<u64>,
) -> u32 {
    if scope.nodes(function).any(|value| function[value].op == Op::Call) {
        return 1;
    }
    let cost = throughput::of_scalar_loop(function, cx, scope.blocks()).max(1);
    let copies: u32 = 1 << (WANTED_COST / cost).clamp(1, MOST_COPIES).ilog2();
    let most = test.most_runs(function, &cx.values(function, scope.cfg));
    let has_rounds = iterations.unwrap_or(most).min(most) > (2 * copies).into();
    if has_rounds { copies } else { 1 }
}

impl Choice<'_> {
    fn carry_out(&self, function: &mut Function, cloner: &mut Cloner) {
        let (scope, header) = (&self.scope, self.scope.header());
        function[header].unroll = 1;
        let count = if self.test.is_some() { self.copies } else { self.copies - 1 };
        let bodies: Vec<Body> = (0..count).map(|_| self.copy_body(function, cloner)).collect();
        for pair in bodies.windows(2) {
            pair[0].back_edge.edge_in_mut(function).target = pair[1].header;
        }
        let (first, last) = (bodies[0].header, bodies[bodies.len() - 1].back_edge);
        match &self.test {
            Some(test) => self.count_rounds(function, test, first, last),
            None => back_edge(function, scope.latch, header).edge_in_mut(function).target = first,
        }
    }

    fn copy_body(&self, function: &mut Function, cloner: &mut Cloner) -> Body {
        let blocks = self.scope.blocks();
        let copies = cloner.copy_region(function, blocks);
        let copy_of = |block: Block| {
            copies[blocks.iter().position(|&it| it == block).expect("it is in the loop")]
        };
        function[copies[0]].forget_loop();
        if let Some(test) = &self.test {
            function.keep_only_edge(copy_of(test.block), 1 - test.exit);
        }
        Body {
            header: copies[0],
            back_edge: back_edge(function, copy_of(self.scope.latch), self.scope.header()),
        }
    }

    /// Makes a loop of the copies from `first` to the edge `last`, before the loop itself.
    fn count_rounds(
        &self,
        function: &mut Function,
        test: &ExitTest,
        first: Block,
        last: Predecessor,
    ) {
        let (scope, location) = (&self.scope, self.scope.location(function));
        let rounds_left = function.add_param(first, Type::I64);
        function[first].unroll = 1;
        let measured_odds = |count: u64| weights::odds_of_rounds(count, self.copies);
        let odds = self.iterations.map_or(ROUND_ODDS, measured_odds);
        if self.iterations.is_some() {
            // The loop itself is left with less than a round.
            let edges = function[test.block].edges.iter_mut().enumerate();
            edges.for_each(|(index, it)| {
                it.weight = if index == test.exit { 2 } else { self.copies }
            });
        }
        let choose = |function: &mut Function, block: Block, mut args: ValueList, rounds| {
            let has_rounds = Cursor::new(function, block, location).binary_int(Op::Ne, rounds, 0);
            let to_loop = Edge::with_args(scope.header(), &args).weighted(1);
            args.push(rounds);
            let edges = [Edge::with_args(first, &args).weighted(odds), to_loop];
            function.terminate(
                block,
                Node::new(Op::Branch, Type::Void, &[has_rounds]),
                edges,
                location,
            );
        };
        let cursor = &mut Cursor::new(function, scope.preheader, location);
        let repeats = test.compute_repeats(cursor, scope);
        let rounds = cursor.binary_int(Op::UDiv, repeats, self.copies.into());
        let starts = function[scope.preheader].edges[0].args.clone();
        choose(function, scope.preheader, starts, rounds);

        let end = function.add_block();
        let nexts = std::mem::take(&mut last.edge_in_mut(function).args);
        last.edge_in_mut(function).target = end;
        let fewer = Cursor::new(function, end, location).binary_int(Op::Add, rounds_left, -1);
        choose(function, end, nexts, fewer);
    }
}

struct Body {
    header: Block,
    /// Still leads to the header of the loop itself.
    back_edge: Predecessor,
}

fn back_edge(function: &Function, latch: Block, header: Block) -> Predecessor {
    let index = function.successors(latch).position(|next| next == header);
    Predecessor::new(latch, index.expect("a latch leads to the header"))
}
