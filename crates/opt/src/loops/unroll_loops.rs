//! Replaces a small loop that runs a constant number of times by that many copies of its body.
//!
//! ```text
//! loop(i = 0): store a + i, 0;  branch (slt i + 1, 2), loop(i + 1), done     =>     store a, 0;  store a + 1, 0
//! ```
//!
//! The copies keep their tests, for `simplify` to fold.

use keel_ir::analysis::{Cfg, Loop, Predecessor};
use keel_ir::{Block, Cost, Function, RemarkKind};

use crate::analysis::folding::{Folding, Known};
use crate::analysis::induction::{self, ExitTest};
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
    let mut budget = None;
    let mut chosen = Vec::new();
    for id in cfg.loops().all().filter(|&id| cfg.loops().is_innermost(id)) {
        let Some((entry, test, count)) = constant_count(function, &cfg, id) else { continue };
        let blocks = cfg.loops().blocks(id);
        let size = blocks.iter().map(|&block| cx.costs.block(function, block)).sum::<Cost>().size;
        let saved = saved_by_iteration(function, cx, blocks, &test);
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
            chosen.push((id, entry, count));
        }
    }
    let mut cloner = Cloner::default();
    // Later loops first: one loop's exit edge may be the next one's entry.
    for &(id, entry, count) in &chosen {
        peel(function, &mut cloner, cfg.loops().blocks(id), entry, count);
    }
    cloner.repair(function);
    !chosen.is_empty()
}

fn constant_count(
    function: &Function,
    cfg: &Cfg,
    id: Loop,
) -> Option<(Predecessor, ExitTest, u32)> {
    let entry = cfg.preheader(id).and_then(|_| cfg.entries(id).next())?;
    let count = |test: &ExitTest| {
        test.count(function, entry.edge_in(function).args[test.counter.index], MOST_ITERATIONS)
    };
    induction::exit_tests(function, cfg, id).find_map(|test| Some((entry, test, count(&test)?)))
}

/// What folds in one iteration, once the counter is a constant.
fn saved_by_iteration(
    function: &Function,
    cx: &Context<'_>,
    blocks: &[Block],
    test: &ExitTest,
) -> Cost {
    let mut folding = Folding::new(function, cx.costs);
    folding.assume(test.counter.param, Known::Bits(1));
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
    count: u32,
) {
    let header = blocks[0];
    let mut into_header = vec![entry];
    for _ in 0..count {
        let copies = cloner.copy_region(function, blocks);
        function[copies[0]].must_progress = false;
        into_header.drain(..).for_each(|edge| edge.edge_in_mut(function).target = copies[0]);
        for &copy in &copies {
            let back_edges =
                function.successors(copy).enumerate().filter(|&(_, target)| target == header);
            into_header.extend(back_edges.map(|(index, _)| Predecessor::new(copy, index)));
        }
    }
}
