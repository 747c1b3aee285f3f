//! Replaces a small loop that runs a constant number of times by that many copies of its body.
//!
//! ```text
//! loop(i = 0): store a + i, 0;  branch (slt i + 1, 2), loop(i + 1), done     =>     store a, 0;  store a + 1, 0
//! ```

use keel_ir::analysis::{Cfg, Loop, Predecessor};
use keel_ir::{Block, Cost, Function, Node, Op, RemarkKind, Type};

use crate::analysis::folding::{Folding, Known};
use crate::analysis::loops::{CanonicalLoop, Carried, CarriedKind, ExitTest, LoopFacts};
use crate::analysis::memory::address;
use crate::context::{Context, Growth, Pass};
use crate::edit::Cloner;
use crate::vectorize;

pub const PASS: Pass = Pass {
    name: "unroll-loops",
    run,
    growth: Growth::Bounded { percent: 50, small: 0, slack: 512 },
};

/// The same for the loops whose headers ask for that many copies, whatever they cost.
pub const AS_ASKED: Pass = Pass {
    name: "unroll-as-asked",
    run: unroll_as_asked,
    growth: Growth::Bounded { percent: 0, small: 0, slack: MOST_ASKED_SIZE },
};

/// What all the copies that are asked for may add to a function in one pass.
pub const MOST_ASKED_SIZE: u32 = 1 << 15;
pub const MOST_ITERATIONS: u32 = 16;
/// Of bytes, in the smallest vector.
const FEWEST_LANES: u32 = 8;
/// How much size one cycle saved on each run of the loop pays for.
const SIZE_PER_CYCLE: u32 = 1;
/// What is left of all copies after folding may not be larger than this.
const LARGEST_RESULT: u32 = 128;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let facts = cx.loop_facts(function, &cfg);
    let mut budget = None;
    let mut chosen = Vec::new();
    for id in cfg.loops().all().filter(|&id| cfg.loops().is_innermost(id)) {
        let Some(counted) = Counted::of(function, &cfg, &facts, id).filter(|it| {
            it.count <= MOST_ITERATIONS && function[cfg.loops().header(id)].unroll == 0
        }) else {
            continue;
        };
        if is_for_vectorizer(function, cx, &cfg, counted) {
            continue;
        }
        let (Counted { test, count, .. }, blocks) = (counted, cfg.loops().blocks(id));
        let size = blocks.iter().map(|&block| cx.costs.block(function, block)).sum::<Cost>().size;
        let saved = saved_by_iteration(function, cx, blocks, test);
        let iterations = counted.iterations(&cfg);
        let unrolled = iterations * size.saturating_sub(saved.size);
        let allowed = if cx.optimizes_for_size() {
            size
        } else {
            // The end of a short loop is often mispredicted.
            (size + SIZE_PER_CYCLE * (iterations * saved.cycles + cx.costs.mispredict_cycles()))
                .min(LARGEST_RESULT)
        };
        let budget = budget
            .get_or_insert_with(|| PASS.growth.budget(cx.costs.function_size(function, &cfg)));
        let pays = unrolled <= allowed
            && count * size <= *budget
            && blocks.iter().all(|&block| Cloner::can_copy(function, block));
        let (kind, verb) = if pays {
            (RemarkKind::Optimized, "unrolled")
        } else {
            (RemarkKind::Missed, "did not unroll")
        };
        cx.remark(kind, function, function[test.block].terminator, || {
            format!("{verb} a loop of {iterations} iterations: size {size} becomes {unrolled}, of {allowed} allowed, and each iteration saves {} cycles", saved.cycles)
        });
        if pays && cx.allows("unroll a loop") {
            *budget -= count * size;
            chosen.push(counted);
        }
    }
    unroll(function, &cfg, &chosen)
}

/// Whether a loop only sums up enough of an array to fill a vector. Nothing would find that in its copies.
fn is_for_vectorizer(
    function: &Function,
    cx: &Context<'_>,
    cfg: &Cfg,
    counted: Counted<'_>,
) -> bool {
    let may_vectorize = cx.target.lowering.vectors.is_some()
        && !cx.optimizes_for_size()
        && cx.is_enabled(&vectorize::loops::PASS);
    if !may_vectorize || counted.count < FEWEST_LANES || !counted.count.is_multiple_of(FEWEST_LANES)
    {
        return false;
    }
    let nodes = cfg
        .loops()
        .blocks(counted.id)
        .iter()
        .flat_map(|&block| &function[block].nodes)
        .map(|&it| &function[it]);
    let facts = cx.loop_facts(function, cfg);
    let is_of_row = |node: &Node| {
        let stride = facts
            .recurrence(function, counted.id, node.arg(0))
            .and_then(|it| it.stride.as_constant());
        node.is_plain_access()
            && matches!(node.ty, Type::I8 | Type::I16)
            && stride == Some(node.ty.bytes().into())
            && function[address::root(function, node.arg(0))].op != Op::SlotAddress
    };
    let is_sum = |it: &Carried| matches!(it.kind, CarriedKind::Reduction(_)) && !it.needs_order;
    let only_sums = || {
        let scope = CanonicalLoop::with_any_entry(cfg, counted.id)?;
        Some(Carried::all_in(function, &scope)?.iter().all(is_sum))
    };
    nodes.clone().all(|node| node.is_free() || node.op == Op::Load && is_of_row(node))
        && nodes.clone().any(|node| node.op == Op::Load)
        && only_sums() == Some(true)
}

fn unroll_as_asked(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if function.all_blocks().all(|block| function[block].unroll <= 1) {
        return false;
    }
    let cfg = Cfg::of(function);
    let (facts, loops) = (cx.loop_facts(function, &cfg), cfg.loops());
    let (mut budget, mut chosen) = (MOST_ASKED_SIZE, Vec::<Counted<'_>>::new());
    for counted in loops.all().filter_map(|id| Counted::of(function, &cfg, &facts, id)) {
        let (blocks, asked) = (loops.blocks(counted.id), function[loops.header(counted.id)].unroll);
        let size = blocks.iter().map(|&block| cx.costs.block(function, block).size).sum::<u32>();
        let size = size.saturating_mul(counted.count);
        // A copy must not be copied, so a loop around a chosen one waits for the next run.
        let is_possible = size <= budget
            && chosen.iter().all(|inner| !loops.contains(counted.id, loops.header(inner.id)))
            && blocks.iter().all(|&block| Cloner::can_copy(function, block));
        let iterations = counted.iterations(&cfg);
        if asked > 1 && iterations <= asked.into() && is_possible && cx.allows("unroll a loop") {
            cx.remark(
                RemarkKind::Optimized,
                function,
                function[counted.test.block].terminator,
                || format!("unrolled a loop of {iterations} iterations as asked, to size {size}"),
            );
            budget -= size;
            chosen.push(counted);
        }
    }
    unroll(function, &cfg, &chosen)
}

fn unroll(function: &mut Function, cfg: &Cfg, chosen: &[Counted<'_>]) -> bool {
    let mut cloner = Cloner::default();
    // Later loops first: one loop's exit edge may be the next one's entry.
    for &Counted { id, entry, test, count } in chosen {
        peel(function, &mut cloner, cfg.loops().blocks(id), entry, test, count);
    }
    cloner.repair(function);
    !chosen.is_empty()
}

/// A loop with a test that runs a constant number of times.
#[derive(Clone, Copy)]
struct Counted<'a> {
    id: Loop,
    entry: Predecessor,
    test: &'a ExitTest,
    count: u32,
}

impl<'a> Counted<'a> {
    fn of(function: &Function, cfg: &Cfg, facts: &'a LoopFacts, id: Loop) -> Option<Counted<'a>> {
        let entry = cfg.preheader(id).and_then(|_| cfg.entries(id).next())?;
        let exact =
            facts.exit_tests(function, id).iter().filter(|it| it.recurrence.extensions.is_empty());
        let (test, count) =
            exact.filter_map(|it| Some((it, it.count?))).min_by_key(|&(_, count)| count)?;
        Some(Counted { id, entry, test, count: count.try_into().ok()? })
    }

    /// A test at the top runs once more than the body.
    fn iterations(&self, cfg: &Cfg) -> u32 {
        self.count - u32::from(cfg.latches(self.id).all(|latch| latch.block != self.test.block))
    }
}

/// What folds in one iteration, once the counters of the test are constants.
fn saved_by_iteration(
    function: &Function,
    cx: &Context<'_>,
    blocks: &[Block],
    test: &ExitTest,
) -> Cost {
    let mut folding = Folding::new(function, cx.costs);
    for (counter, _) in &test.recurrence.counters {
        folding.assume(counter.param, Known::Bits(1));
    }
    blocks
        .iter()
        .flat_map(|&block| function.nodes_and_terminator(block))
        .map(|value| folding.visit(value))
        .sum()
}

/// Puts `count` copies of the body before the loop, which can then no longer be reached.
fn peel(
    function: &mut Function,
    cloner: &mut Cloner,
    blocks: &[Block],
    entry: Predecessor,
    test: &ExitTest,
    count: u32,
) {
    let header = blocks[0];
    let mut into_header = vec![entry];
    let tested_at = blocks.iter().position(|&it| it == test.block).expect("a test is in its loop");
    for run in 1..=count {
        let copies = cloner.copy_region(function, blocks);
        let taken = if run == count { test.exit } else { 1 - test.exit };
        function.keep_only_edge(copies[tested_at], taken);
        function[copies[0]].forget_loop();
        into_header.drain(..).for_each(|edge| edge.edge_in_mut(function).target = copies[0]);
        for &copy in &copies {
            let back_edges =
                function.successors(copy).enumerate().filter(|&(_, target)| target == header);
            into_header.extend(back_edges.map(|(index, _)| Predecessor::new(copy, index)));
        }
    }
}
