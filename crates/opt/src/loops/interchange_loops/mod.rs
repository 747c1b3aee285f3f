//! Exchanges the two innermost loops of a nest, where the outer one goes along the rows of its arrays.
//!
//! ```text
//! for j: for i: a[i][j] += 1     =>     for i: for j: a[i][j] += 1
//! ```
//!
//! A value that the inner loop accumulates, and that is then stored, is kept in its place in memory.
//! Each gets its terms in the same order as before, so this also vectorizes the outer loop of a sum of floats.
//!
//! ```text
//! for j: { s = 0;  for i: s += a[i][j];  b[j] = s }     =>     for i: for j: b[j] = (i == 0 ? 0 : b[j]) + a[i][j]
//! ```

mod accesses;
mod nest;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Cursor, Flags, Function, Node, Op, RemarkKind, Value};

use self::accesses::Accesses;
use self::nest::{Accumulator, Level, Nest};
use super::hoist_invariants;
use super::unroll_loops::MOST_ITERATIONS;
use crate::analysis::cache::Holds;
use crate::analysis::uses::LoopResults;
use crate::context::{Context, Growth, Pass};
use crate::edit::{Cloner, apply_replacements, canonicalize_loops, version_loop};
use crate::pipeline;

pub const PASS: Pass = Pass {
    name: "interchange-loops",
    run,
    growth: Growth::Bounded { percent: 0, small: 0, slack: MOST_NESTS * 4 * LARGEST_NEST },
};

const LARGEST_NEST: u32 = 128;
const MOST_NESTS: u32 = 16;
/// A shorter outer loop makes a poor inner one.
const FEWEST_ITERATIONS: u64 = 8;
/// The odds that the checks pass.
const CHECK_ODDS: u32 = 1000;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    if cfg.loops().all().all(|id| !Nest::may_be_around(&cfg, id)) {
        return false;
    }
    let computes_bound = |id| {
        let headers =
            cfg.loops().enclosing(cfg.loops().header(id)).map(|it| cfg.loops().header(it));
        Nest::may_be_around(&cfg, id) && headers.take(2).any(|it| function[it].nodes.len() > 1)
    };
    let has_hoisted = cfg.loops().all().any(computes_bound);
    if has_hoisted {
        pipeline::run_within(&hoist_invariants::PASS, function, cx);
    }
    let cfg = canonicalize_loops(function, cx);
    let mut chosen = choose(function, cx, &cfg);
    chosen.retain(|_| cx.allows("interchange two loops"));
    if chosen.is_empty() {
        return has_hoisted;
    }
    // The copy is the one to change: where it joins the original, no variable is left with a counter
    // that has moved into the inner loop.
    let mut cloner = Cloner::default();
    let headers: Vec<Block> =
        chosen.iter().map(|(nest, accesses)| copy(function, &mut cloner, nest, accesses)).collect();
    cloner.repair(function);
    cx.analyses.keep_only(Holds::empty());
    let cfg = canonicalize_loops(function, cx);
    let facts = cx.loop_facts(function, &cfg);
    let loops = headers.iter().filter_map(|&header| cfg.loops().headed_by(header));
    let nests: Vec<Nest<'_>> =
        loops.filter_map(|id| Nest::around(function, &facts, &cfg, id)).collect();
    nests.iter().for_each(|nest| interchange(function, nest));
    apply_replacements(function, &cfg);
    true
}

fn choose<'a>(
    function: &Function,
    cx: &mut Context<'_>,
    cfg: &'a Cfg,
) -> Vec<(Nest<'a>, Accesses)> {
    let (facts, mut chosen, mut results) = (cx.loop_facts(function, cfg), Vec::new(), None);
    let innermost = cfg.loops().all().filter(|&id| cfg.loops().is_innermost(id));
    for nest in innermost.filter_map(|id| Nest::around(function, &facts, cfg, id)) {
        let Some(mut accesses) = Accesses::of(function, &facts, &nest) else { continue };
        let (outer, [before, after]) = (&nest.outer, accesses.traffic());
        if !pays(function, cx, &nest, &accesses) || chosen.len() == MOST_NESTS as usize {
            continue;
        }
        let results =
            results.get_or_insert_with(|| LoopResults::compute(function, cfg)).of(outer.scope.id);
        let is_sum =
            |&value: &Value| function[value].op == Op::Param && value != outer.counter.param;
        let is_allowed = results.iter().all(is_sum)
            && accesses.allow_interchange(function, &cx.oracle(function, cfg), &nest)
            && accesses.have_fixed_strides(function, &nest);
        let (kind, verb) = if is_allowed {
            (RemarkKind::Optimized, "interchanged this loop with the one inside")
        } else {
            (
                RemarkKind::Missed,
                "could not interchange this loop with the one inside, as the order of their iterations may matter",
            )
        };
        cx.remark(kind, function, function[outer.scope.header()].terminator, || {
            format!("{verb}: an iteration moves on by {after} bytes of cache instead of {before}")
        });
        chosen.extend(is_allowed.then_some((nest, accesses)));
    }
    chosen
}

fn pays(function: &Function, cx: &Context<'_>, nest: &Nest<'_>, accesses: &Accesses) -> bool {
    let [before, after] = accesses.traffic();
    let is_ordered = |it: &Accumulator| {
        let next = nest.inner.scope.next(function, it.param).map(|next| &function[next]);
        next.is_some_and(|it| it.ty.is_float() && !it.flags().contains(Flags::REASSOCIATE))
    };
    let frees_vectorizer = cx.target.lowering.vectors.is_some()
        && accesses.are_outer_rows()
        && nest.accumulators.iter().any(is_ordered);
    // A short inner loop is better unrolled.
    let are_long = nest.inner.test.count.is_none_or(|count| count > u64::from(MOST_ITERATIONS) + 1)
        && nest.outer.test.count.is_none_or(|count| count > FEWEST_ITERATIONS);
    (2 * after <= before && after < before || frees_vectorizer)
        && are_long
        && nest.outer.scope.cost(function, cx.costs).size <= LARGEST_NEST
        && nest.outer.scope.can_be_copied(function)
}

/// Makes a second nest for when the checks pass, and gives its inner header.
fn copy(
    function: &mut Function,
    cloner: &mut Cloner,
    nest: &Nest<'_>,
    accesses: &Accesses,
) -> Block {
    let (outer, inner) = (&nest.outer, &nest.inner);
    let location = outer.scope.location(function);
    let cursor = &mut Cursor::new(function, outer.scope.preheader, location);
    let [outer_count, inner_count] =
        [outer, inner].map(|it| it.test.compute_repeats(cursor, &it.scope));
    let mut holds = accesses.check(cursor, outer_count);
    if !nest.accumulators.is_empty() {
        let has_terms = cursor.binary_int(Op::Ne, inner_count, 0);
        holds = cursor.binary(Op::And, holds, has_terms);
    }
    if cursor.function.as_constant(holds).is_none() {
        holds = cursor.unary(Op::Freeze, holds);
    }
    let copies = version_loop(function, cloner, &outer.scope, holds);
    (
        function[outer.scope.preheader].edges[0].weight,
        function[outer.scope.preheader].edges[1].weight,
    ) = (CHECK_ODDS, 1);
    // The original is only a fallback, and worth no more code.
    function[inner.scope.header()].unroll = 1;
    let position = outer.scope.blocks().iter().position(|&it| it == inner.scope.header());
    copies[position.expect("the inner loop is in the outer")]
}

fn interchange(function: &mut Function, nest: &Nest<'_>) {
    let (outer, inner) = (&nest.outer, &nest.inner);
    let between = nest.nodes_between(function);
    for block in
        [outer.scope.header(), inner.scope.preheader, inner.scope.header(), outer.scope.latch]
    {
        function
            .nodes_and_terminator(block)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|it| function.detach(it));
    }
    let body = std::mem::take(&mut function[nest.body].nodes);
    for value in
        between.into_iter().filter(|&it| nest.accumulators.iter().all(|own| own.store != it))
    {
        function.move_to_end(value, nest.body);
    }
    nest.accumulators.iter().for_each(|it| keep_in_memory(function, nest, it));
    function[nest.body].nodes.extend(body);
    nest.accumulators.iter().for_each(|it| function.move_to_end(it.store, inner.scope.latch));
    // A partial sum in another order may overflow.
    for &step in &nest.reduction_steps {
        if matches!(function[step].op, Op::Add | Op::Sub | Op::Mul) {
            function[step] = function[step].with_flags(Flags::NONE);
        }
    }
    let [of_outer, of_inner] = [outer, inner].map(|level| Control::of(function, level));
    of_inner.install(function, outer);
    of_outer.install(function, inner);
}

fn keep_in_memory(function: &mut Function, nest: &Nest<'_>, accumulator: &Accumulator) {
    let (inner, Accumulator { param, store }) = (&nest.inner, accumulator);
    let ends = inner.scope.start(function, *param).zip(inner.scope.next(function, *param));
    let (start, next) = ends.expect("it is a parameter of the inner header");
    let (first, place, location) =
        (inner.start(function), function[*store], function.location(*store));
    let cursor = &mut Cursor::new(function, nest.body, location);
    let so_far = cursor.load(
        cursor.ty(*param),
        place.arg(0),
        keel_ir::Access::aligned(place.access().align).at(place.offset()),
    );
    let is_first = cursor.binary(Op::Eq, inner.counter.param, first);
    let so_far = cursor.select(is_first, start, so_far);
    function[*store].args_mut()[1] = next;
    function.replace(*param, so_far);
}

/// What makes a loop count.
struct Control {
    param: Value,
    start: Value,
    step: Node,
    test: Value,
    exit: usize,
}

impl Control {
    fn of(function: &Function, level: &Level<'_>) -> Control {
        Control {
            param: level.counter.param,
            start: level.start(function),
            step: function[level.counter.next],
            test: function.terminator(level.scope.header()).arg(0),
            exit: level.test.exit,
        }
    }

    fn install(self, function: &mut Function, level: &Level<'_>) {
        let (scope, header, index) = (&level.scope, level.scope.header(), level.counter.index);
        function[header].params[index] = self.param;
        function[header].nodes[0] = self.test;
        [self.param, self.test].into_iter().for_each(|it| function.set_block_of(it, header));
        let branch = function[header].terminator;
        function[branch].args_mut()[0] = self.test;
        if self.exit != level.test.exit {
            function[header].edges.swap(0, 1);
        }
        function[scope.preheader].edges[0].args[index] = self.start;
        let next = function.append(scope.latch, self.step, scope.location(function));
        function[scope.latch].edges[0].args[index] = next;
    }
}
