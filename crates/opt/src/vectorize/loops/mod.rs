//! Runs several iterations of an inner loop at once, one in each lane of a vector.
//!
//! ```text
//! loop(i): store a[i], (add b[i], c)     =>     loop(k): store.v128 a[k], (lanewise add b[k], (splat c))
//! ```
//!
//! The scalar loop stays, for the iterations that are left and for when a check fails. Vector code
//! is first built in blocks that nothing leads to, so its cost is that of the very nodes that run.

mod candidate;
mod checks;
mod idioms;
mod lanes;
mod latest;
mod masks;
mod memory;
mod reductions;
mod round;
mod stages;
mod transfers;
mod widths;

use std::fmt;

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Function, Op, RemarkKind, Type, Value};

use self::candidate::Candidate;
use self::lanes::Shape;
use self::stages::{Replacement, StageCost};
use crate::analysis::throughput;
use crate::analysis::uses::LoopResults;
use crate::context::{Context, Growth, Pass};
use crate::edit::{Cloner, canonicalize_loops};

pub const PASS: Pass = Pass {
    name: "vectorize-loops",
    run,
    growth: Growth::Bounded { percent: 300, small: 0, slack: 4096 },
};

/// How often a loop is taken to run if that is not known.
const USUAL_COUNT: u64 = 64;
/// Unless it is eager, the pass wants vector code to save this part of its cost, to be worth its size.
const LEAST_GAIN: u64 = 4;
/// A round of this cost must save as much again as it costs.
const LARGE_ROUND: u64 = 128;
/// A vector body is repeated until it has about this cost, so that the loop's own steps matter little.
const UNROLLED_COST: u32 = 32;
const INSTRUCTIONS_PER_CYCLE: u32 = 3;
const MOST_COPIES: u32 = 4;
/// From this many lanes on, a second stage follows. With fewer, the scalar loop does as well.
const MANY_LANES: u32 = 16;
/// The second stage has one in this many of the first one's lanes.
const LATER_SHARE: u32 = 4;

/// Why a loop stays scalar.
#[derive(Clone, Copy, Debug)]
enum Refusal {
    Because(&'static str),
    Operation(Op, Type),
    Cost { scalar: u64, vector: u64 },
}

type Outcome<T> = Result<T, Refusal>;

fn require(condition: bool, reason: &'static str) -> Outcome<()> {
    if condition { Ok(()) } else { Err(Refusal::Because(reason)) }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::Because(reason) => out.write_str(reason),
            Refusal::Operation(op, Type::Void) => write!(out, "it contains a {}", op.name()),
            Refusal::Operation(op, ty) => write!(out, "{} has no vector form for {ty}", op.name()),
            Refusal::Cost { scalar, vector } => {
                write!(out, "vectors would cost {vector}, and scalars cost {scalar}")
            }
        }
    }
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !cx.may_vectorize() {
        return false;
    }
    let cfg = canonicalize_loops(function, cx);
    let mut candidates = Vec::new();
    for id in cfg.loops().all().filter(|&id| cfg.loops().is_innermost(id)) {
        match Candidate::find(function, cx, &cfg, id) {
            Ok(candidate) => candidates.push(candidate),
            Err(refusal) => explain(function, cx, &cfg, id, refusal),
        }
    }
    if candidates.is_empty() {
        return false;
    }
    let (oracle, results) = (cx.oracle(function, &cfg), LoopResults::compute(function, &cfg));
    let mut budget = PASS.growth.budget(cx.costs.function_size(function, &cfg));
    let (mut cloner, mut changed) = (Cloner::default(), false);
    // The analyses describe the function only until the first loop is replaced.
    let complete = |candidate: &mut Candidate<'_>| {
        candidate.complete(function, cx, &oracle, results.of(candidate.scope.id))
    };
    let verdicts: Vec<Outcome<()>> = candidates.iter_mut().map(complete).collect();
    for (candidate, verdict) in candidates.into_iter().zip(verdicts) {
        let id = candidate.scope.id;
        match verdict.and_then(|()| build(function, cx, &candidate, budget)) {
            Ok((replacement, message)) if cx.allows("vectorize a loop") => {
                cx.remark(RemarkKind::Optimized, function, place(function, &cfg, id), || message);
                budget -= replacement.size;
                replacement.link(function, &candidate, &mut cloner);
                changed = true;
            }
            Ok(_) => {}
            Err(refusal) => explain(function, cx, &cfg, id, refusal),
        }
    }
    cloner.repair(function);
    changed
}

/// The node that stands for a loop in remarks.
fn place(function: &Function, cfg: &Cfg, id: Loop) -> Value {
    function[cfg.latches(id).next().expect("a loop has a latch").block].terminator
}

fn explain(function: &Function, cx: &mut Context<'_>, cfg: &Cfg, id: Loop, refusal: Refusal) {
    cx.remark(RemarkKind::Missed, function, place(function, cfg, id), || {
        format!("did not vectorize a loop: {refusal}")
    });
}

/// Builds the vector code with the widest vectors that pay, and says what it is like.
fn build(
    function: &mut Function,
    cx: &Context<'_>,
    candidate: &Candidate<'_>,
    budget: u32,
) -> Outcome<(Replacement, String)> {
    let widths = cx.target.vector_types(cx.features).iter().rev().filter(|&&ty| ty != Type::V64);
    let scalar = throughput::of_scalar_loop(function, cx, candidate.scope.blocks());
    let mut trial = Err(Refusal::Because("the target has no vectors"));
    for &widest in widths {
        trial = trial.or_else(|_| try_width(function, cx, candidate, widest, scalar));
    }
    let needs_order = candidate.carried.iter().any(|it| it.needs_order);
    let (shape, cost) = trial.map_err(|refusal| match refusal {
        Refusal::Cost { .. } if needs_order => Refusal::Because(reductions::NEEDS_ORDER),
        other => other,
    })?;
    let shapes = choose_stages(candidate, shape, cost);
    let replacement = Replacement::build(function, cx, candidate, &shapes)?;
    require(replacement.size <= budget, "the function has grown too much")?;
    let (lanes, checks) = (shape.lanes, candidate.memory.overlaps.len());
    let message = format!(
        "vectorized a loop with {}-byte vectors: {lanes} iterations cost {} instead of {}; \
         a round takes {}; checks for overlap: {checks}",
        shape.widest.bytes(),
        cost.round,
        scalar * lanes,
        shapes[0].lanes,
    );
    Ok((replacement, message))
}

fn try_width(
    function: &mut Function,
    cx: &Context<'_>,
    candidate: &Candidate<'_>,
    widest: Type,
    scalar: u32,
) -> Outcome<(Shape, StageCost)> {
    let natural = widest.bytes() / candidate.narrowest.bytes();
    let lanes = natural.min(candidate.most_lanes());
    let fills_a_vector = lanes > 1 && lanes * candidate.narrowest.bytes() >= Type::V64.bytes();
    require(fills_a_vector, "too few of its iterations can run together to fill a vector")?;
    let shape = Shape { lanes, widest };
    let cost = stages::try_out(function, cx, candidate, shape)?;
    let usual = candidate.usual_iterations.unwrap_or(USUAL_COUNT);
    let count = candidate.count().unwrap_or(usual.min(candidate.most_iterations));
    let rounds = count / u64::from(lanes);
    // Steps that must keep their order wait for each other, in vector code too.
    let ordered = candidate.carried.iter().filter(|it| it.needs_order);
    let chain = ordered.map(|it| cx.costs.node(&function[it.next]).cycles).max().unwrap_or(0);
    let round = cost.round.max(lanes * chain * INSTRUCTIONS_PER_CYCLE);
    let once = cost.once + checks::cost(candidate);
    let vector = rounds.saturating_mul(round.into()).saturating_add(once.into());
    let scalar = rounds.saturating_mul((lanes * scalar).into());
    let for_size = vector.saturating_mul(cost.round.into()) / LARGE_ROUND;
    let margin = if candidate.is_eager { 0 } else { vector / LEAST_GAIN + for_size };
    if vector.saturating_add(margin) < scalar {
        Ok((shape, cost))
    } else {
        Err(Refusal::Cost { scalar, vector })
    }
}

/// The vector loops that follow each other, each taking fewer iterations a round.
fn choose_stages(candidate: &Candidate<'_>, shape: Shape, cost: StageCost) -> Vec<Shape> {
    let wanted = if candidate.is_eager { UNROLLED_COST } else { UNROLLED_COST / 2 };
    let most_copies = if candidate.is_eager { MOST_COPIES } else { MOST_COPIES / 2 };
    let usual_rounds =
        candidate.usual_iterations.map_or(u64::MAX, |it| it / u64::from(shape.lanes));
    let most_copies = usual_rounds.clamp(1, most_copies.into()) as u32;
    let copies = 1 << (wanted / cost.round.max(1)).clamp(1, most_copies).ilog2();
    let first = Shape { lanes: (shape.lanes * copies).min(candidate.most_lanes()), ..shape };
    let fewest = (Type::V64.bytes() / candidate.narrowest.bytes()).max(shape.lanes / 2);
    let second = Shape { lanes: (first.lanes / LATER_SHARE).max(fewest), ..shape };
    let left =
        candidate.count().map_or(first.lanes - 1, |count| (count % u64::from(first.lanes)) as u32);
    let is_small = candidate.is_eager || cost.round <= wanted;
    let may_follow = is_small && candidate.memory.within_pages.is_none();
    if first.lanes >= MANY_LANES && left >= second.lanes && may_follow {
        vec![first, second]
    } else {
        vec![first]
    }
}
