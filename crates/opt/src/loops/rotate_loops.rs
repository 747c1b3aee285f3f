//! Turns a loop that tests at the top into a guard and a loop that tests at the bottom. Its body
//! is then sure to run once the loop is entered, so loads can move out of it.
//!
//! ```text
//! head(i): branch (slt i, n), body, done          branch (slt 0, n), body(0), done
//! body: ...;  jump head(i + 1)              =>    body(i): ...;  branch (slt i + 1, n), body(i + 1), done
//! ```

use keel_ir::analysis::{Cfg, Loop, Loops};
use keel_ir::{Function, Op, RemarkKind};

use crate::analysis::calls::is_plain_query;
use crate::context::{Context, Growth, Pass};
use crate::edit::Cloner;

pub const PASS: Pass = Pass {
    name: "rotate-loops",
    run,
    growth: Growth::Bounded { percent: 25, small: 128, slack: 0 },
};

/// The largest test that is copied.
const LARGEST_HEADER: u32 = 16;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    if let Some(header) = cfg.loops().cut_off_at() {
        cx.remark(RemarkKind::Missed, function, function[header].terminator, || {
            let levels = Loops::DEEPEST;
            format!("loops around and before this nest are not optimized: it has {levels} levels")
        });
    }
    if cfg.loops().count() == 0 {
        return false;
    }
    let mut budget = PASS.growth.budget(cx.costs.function_size(function, &cfg));
    let mut chosen = Vec::new();
    for id in cfg.loops().all() {
        let header = cfg.loops().header(id);
        let size = cx.costs.block(function, header).size;
        let Some(stay) =
            staying_edge(function, &cfg, id).filter(|_| size <= LARGEST_HEADER.min(budget))
        else {
            continue;
        };
        if Cloner::can_copy(function, header) && cx.allows("rotate a loop") {
            budget -= size;
            cx.remark(RemarkKind::Optimized, function, function[header].terminator, || {
                format!("moved a loop's test of size {size} to its end")
            });
            chosen.push((id, stay));
        }
    }
    let mut cloner = Cloner::default();
    // Later loops first: a header's exit edge may be the next loop's entry.
    for &(id, stay) in &chosen {
        let header = cfg.loops().header(id);
        let body = function.split_edge(header, stay);
        function[body].must_progress = std::mem::take(&mut function[header].must_progress);
        function[body].unroll = std::mem::take(&mut function[header].unroll);
        let guard = cloner.copy_region(function, &[header])[0];
        cfg.entries(id).for_each(|entry| entry.edge_in_mut(function).target = guard);
    }
    cloner.repair(function);
    !chosen.is_empty()
}

/// The header's edge into the body, if the header can leave the loop and no latch can.
fn staying_edge(function: &Function, cfg: &Cfg, id: Loop) -> Option<usize> {
    let header = cfg.loops().header(id);
    let leaves =
        |block| function.successors(block).position(|next| !cfg.loops().contains(id, next));
    let exit = leaves(header).filter(|_| function.terminator(header).op == Op::Branch)?;
    // A query like `strlen` may yet leave the loop.
    let has_call = function[header]
        .nodes
        .iter()
        .any(|&it| function[it].op == Op::Call && !is_plain_query(function, it));
    let tests_at_end = cfg.latches(id).any(|latch| latch.block == header)
        || cfg.latches(id).all(|latch| leaves(latch.block).is_some());
    (!has_call && !tests_at_end).then_some(1 - exit)
}
