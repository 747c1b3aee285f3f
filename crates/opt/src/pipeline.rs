//! The order of the passes. The driver takes all functions through one stage before the next.

use keel_ir::Function;
use keel_ir::analysis::Cfg;
use keel_ir::trace::Step;

use crate::context::{Context, Pass};
use crate::instrument::{guard_stack, probe_allocations, prune_roots, root_references};
use crate::loops::*;
use crate::lower::{
    expand_operations, expand_vectors, expand_wide, lower_switches, resolve_queries, resolve_sizes,
    spill_results, split_aggregates,
};
use crate::module::inline;
use crate::scalar::*;
use crate::vectorize::{blocks as vectorize_blocks, loops as vectorize_loops};
use crate::{Error, Level};

/// Gives every function its final signature, so that any body can be inlined into any other.
pub fn prepare(function: &mut Function, cx: &mut Context<'_>) {
    cx.run(&root_references::PASS, function);
    cx.run(&spill_results::PASS, function);
    cx.run(&split_aggregates::PASS, function);
}

/// Runs callees first, and leaves a body as small as it gets, for its callers to measure.
pub fn simplify_and_inline(function: &mut Function, cx: &mut Context<'_>) {
    cx.run(&inline::ALWAYS, function);
    if cx.options.level == Level::None {
        return compact(function, cx);
    }
    cx.run(&scalarize::PASS, function);
    tidy(function, cx);
    if cx.run(&inline::PASS, function) {
        cx.run(&scalarize::PASS, function);
        tidy(function, cx);
    }
    if cx.options.level != Level::Debug {
        let changed = cx.run(&loop_recursion::PASS, function)
            | cx.run(&combine_bytes::PASS, function)
            | cx.run(&propagate_constants::PASS, function)
            | cx.run(&forward_loads::PASS, function);
        tidy_if(changed, function, cx);
        tidy_if(cx.run(&thread_jumps::PASS, function), function, cx);
        tidy_if(cx.run(&scalarize::PASS, function), function, cx);
        cx.run(&remove_dead_stores::PASS, function);
    }
    if cx.run(&remove_dead_code::PASS, function) {
        cx.run(&clean_cfg::PASS, function);
    }
    compact(function, cx);
}

/// Everything that would make a body harder to inline or to measure, on the functions that are left.
pub fn finish(function: &mut Function, cx: &mut Context<'_>) {
    let level = cx.options.level;
    // Fortified code asks whether what it computes from a size is a constant.
    tidy_if(cx.run(&resolve_sizes::PASS, function) && level != Level::None, function, cx);
    let resolved = cx.run(&resolve_queries::PASS, function);
    if level == Level::None {
        lower(function, cx);
        return harden(function, cx);
    }
    tidy_if(resolved, function, cx);
    if level != Level::Debug {
        tidy_if(level == Level::Speed && cx.run(&inline::recursive::PASS, function), function, cx);
        shape_loops(function, cx);
        shape_branches(function, cx);
        if level == Level::Speed {
            tidy_if(cx.run(&vectorize_blocks::PASS, function), function, cx);
            tidy_if(cx.run(&vectorize_loops::PASS, function), function, cx);
        }
        if level != Level::Size {
            tidy_if(
                cx.run(&carry_stores::PASS, function) | cx.run(&reduce_strength::PASS, function),
                function,
                cx,
            );
        }
    }
    if cx.options.remarks {
        scalarize::explain_slots_left(function, cx);
    }
    tidy_if(
        (level != Level::Debug && cx.run(&merge_stores::PASS, function)) | lower(function, cx),
        function,
        cx,
    );
    if level == Level::Speed {
        cx.run(&split_products::PASS, function);
    }
    cx.run(&place_nodes::PASS, function);
    cx.run(&clean_cfg::PASS, function);
    if matches!(level, Level::Speed | Level::Size) {
        cx.run(&mark_tail_calls::PASS, function);
    }
    harden(function, cx);
}

/// Comes last, so that no pass can weaken it.
fn harden(function: &mut Function, cx: &mut Context<'_>) {
    cx.run(&prune_roots::PASS, function);
    cx.run(&probe_allocations::PASS, function);
    cx.run(&guard_stack::PASS, function);
    compact(function, cx);
}

fn shape_loops(function: &mut Function, cx: &mut Context<'_>) {
    /// Unrolling an inner loop may make the one around it small enough.
    const NEST_LEVELS: usize = 2;
    let changed = cx.run(&tabulate_switches::PASS, function)
        | cx.run(&merge_tests::PASS, function)
        | cx.run(&rotate_loops::PASS, function);
    tidy_if(changed, function, cx);
    for _ in 0..NEST_LEVELS {
        if cx.options.level == Level::Basic || !cx.run(&unroll_loops::PASS, function) {
            break;
        }
        tidy(function, cx);
        tidy_if(
            cx.run(&scalarize::PASS, function) | cx.run(&combine_bytes::PASS, function),
            function,
            cx,
        );
    }
    let widened = cx.run(&widen_counters::PASS, function);
    if widened {
        // Addresses that differ by a constant now get one base.
        cx.run(&simplify::PASS, function);
    }
    let changed = widened
        | cx.run(&hoist_invariants::PASS, function)
        | cx.run(&promote_memory::PASS, function)
        | cx.run(&forward_loads::PASS, function);
    if changed {
        tidy(function, cx);
    } else {
        // Empty preheaders are all that is new.
        cx.run(&clean_cfg::PASS, function);
    }
}

fn shape_branches(function: &mut Function, cx: &mut Context<'_>) {
    tidy_if(cx.run(&thread_jumps::PASS, function), function, cx);
    tidy_if(
        cx.options.level != Level::Basic && cx.run(&duplicate_tails::PASS, function),
        function,
        cx,
    );
    cx.run(&remove_dead_code::SWEEP, function);
    tidy_if(cx.run(&convert_ifs::PASS, function), function, cx);
}

fn lower(function: &mut Function, cx: &mut Context<'_>) -> bool {
    cx.run(&expand_vectors::PASS, function)
        | cx.run(&expand_wide::PASS, function)
        | cx.run(&expand_operations::PASS, function)
        | cx.run(&lower_switches::PASS, function)
}

fn tidy(function: &mut Function, cx: &mut Context<'_>) {
    cx.run(&simplify::PASS, function);
    cx.run(&remove_dead_code::SWEEP, function);
    cx.run(&clean_cfg::PASS, function);
}

fn tidy_if(changed: bool, function: &mut Function, cx: &mut Context<'_>) {
    if changed {
        tidy(function, cx);
    }
}

pub fn compact(function: &mut Function, cx: &Context<'_>) {
    function.compact(Cfg::of(function).order());
    cx.record(Step::RENUMBERING, function);
}

/// Runs a pass as a step of the one that is running, which answers for its time and its growth.
pub fn run_within(pass: &Pass, function: &mut Function, cx: &mut Context<'_>) {
    if cx.is_enabled(pass) {
        (pass.run)(function, cx);
        cx.is_swept = false;
    }
}

const ALL: &[Pass] = &[
    root_references::PASS,
    spill_results::PASS,
    split_aggregates::PASS,
    inline::ALWAYS,
    scalarize::PASS,
    simplify::PASS,
    remove_dead_code::SWEEP,
    clean_cfg::PASS,
    inline::PASS,
    loop_recursion::PASS,
    combine_bytes::PASS,
    propagate_constants::PASS,
    forward_loads::PASS,
    thread_jumps::PASS,
    remove_dead_stores::PASS,
    remove_dead_code::PASS,
    resolve_sizes::PASS,
    resolve_queries::PASS,
    inline::recursive::PASS,
    tabulate_switches::PASS,
    merge_tests::PASS,
    rotate_loops::PASS,
    unroll_loops::PASS,
    widen_counters::PASS,
    hoist_invariants::PASS,
    promote_memory::PASS,
    duplicate_tails::PASS,
    convert_ifs::PASS,
    vectorize_blocks::PASS,
    vectorize_loops::PASS,
    carry_stores::PASS,
    reduce_strength::PASS,
    merge_stores::PASS,
    expand_vectors::PASS,
    expand_wide::PASS,
    expand_operations::PASS,
    lower_switches::PASS,
    split_products::PASS,
    place_nodes::PASS,
    mark_tail_calls::PASS,
    prune_roots::PASS,
    probe_allocations::PASS,
    guard_stack::PASS,
];

/// In the order in which they first run.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|pass| pass.name)
}

pub fn find_pass(name: &str) -> Result<&'static Pass, Error> {
    ALL.iter().find(|pass| pass.name == name).ok_or_else(|| Error::UnknownPass(name.to_owned()))
}
