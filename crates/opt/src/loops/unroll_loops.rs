//! Replaces a small loop that runs a constant number of times by that many copies of its body.
//!
//! ```text
//! loop(i = 0): store a + i, 0;  branch (slt i + 1, 2), loop(i + 1), done     =>     store a, 0;  store a + 1, 0
//! ```

use keel_ir::analysis::{Cfg, Loop, Predecessor};
use keel_ir::{Block, Cost, Function, RemarkKind};

use crate::analysis::folding::{Folding, Known};
use crate::analysis::loops::{ExitTest, LoopFacts};
use crate::context::{Context, Growth, Pass};
use crate::edit::Cloner;

pub const PASS: Pass = Pass {
    name: "unroll-loops",
    run,
    growth: Growth::Bounded { percent: 50, small: 0, slack: 512 },
};

const MOST_ITERATIONS: u32 = 16;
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
        let Some((entry, test, count)) = constant_count(function, &cfg, &facts, id) else {
            continue;
        };
        let blocks = cfg.loops().blocks(id);
        let size = blocks.iter().map(|&block| cx.costs.block(function, block)).sum::<Cost>().size;
        let saved = saved_by_iteration(function, cx, blocks, test);
        // A test at the top runs once more than the body.
        let iterations = count - u32::from(cfg.latches(id).all(|latch| latch.block != test.block));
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
            chosen.push((id, entry, test, count));
        }
    }
    let mut cloner = Cloner::default();
    // Later loops first: one loop's exit edge may be the next one's entry.
    for &(id, entry, test, count) in &chosen {
        peel(function, &mut cloner, cfg.loops().blocks(id), entry, test, count);
    }
    cloner.repair(function);
    !chosen.is_empty()
}

fn constant_count<'a>(
    function: &Function,
    cfg: &Cfg,
    facts: &'a LoopFacts,
    id: Loop,
) -> Option<(Predecessor, &'a ExitTest, u32)> {
    let entry = cfg.preheader(id).and_then(|_| cfg.entries(id).next())?;
    let exact =
        facts.exit_tests(function, id).iter().filter(|it| it.recurrence.extensions.is_empty());
    let (test, count) =
        exact.filter_map(|it| Some((it, it.count?))).min_by_key(|&(_, count)| count)?;
    (count <= MOST_ITERATIONS.into()).then_some((entry, test, count as u32))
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
        function[copies[0]].must_progress = false;
        into_header.drain(..).for_each(|edge| edge.edge_in_mut(function).target = copies[0]);
        for &copy in &copies {
            let back_edges =
                function.successors(copy).enumerate().filter(|&(_, target)| target == header);
            into_header.extend(back_edges.map(|(index, _)| Predecessor::new(copy, index)));
        }
    }
}
