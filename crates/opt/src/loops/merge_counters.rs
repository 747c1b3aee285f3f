//! Computes a parameter that follows a counter by one iteration from that counter. Rotating a loop
//! like `while (n--)` leaves such a pair.
//!
//! ```text
//! loop(old = n, i = n - 1): ...;  jump loop(i, i - 1)     =>     loop(i = n - 1): old = i + 1; ...
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Flags, Function, Node, Op, Type, Value, fold};

use crate::analysis::loops::{CanonicalLoop, Counter};
use crate::context::{Context, Growth, Pass};
use crate::edit::apply_replacements;

pub const PASS: Pass = Pass { name: "merge-counters", run, growth: Growth::factor(8) };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let mut followers = Vec::new();
    for scope in cfg.loops().all().filter_map(|id| CanonicalLoop::with_any_entry(&cfg, id)) {
        let params = function[scope.header()].params.iter();
        followers
            .extend(params.filter_map(|&param| Some((param, leader(function, &scope, param)?))));
    }
    followers.retain(|_| cx.allows("merge two counters"));
    for &(param, (counter, flags)) in &followers {
        let (header, step) = (function.block_of(param), function[counter.next]);
        let back = function.int(function.ty(step.arg(1)), counter.step.wrapping_neg());
        let node = Node::new(step.op, step.ty, &[counter.param, back]).with_flags(flags);
        let computed = function.create(header, node, function.location(counter.next).detached());
        function[header].nodes.insert(0, computed);
        function.replace(param, computed);
    }
    if !followers.is_empty() {
        apply_replacements(function, &cfg);
    }
    !followers.is_empty()
}

/// The counter that a parameter follows, and the promise that a step back from it keeps.
fn leader(
    function: &Function,
    scope: &CanonicalLoop<'_>,
    param: Value,
) -> Option<(Counter, Flags)> {
    let counter = scope
        .counter(function, scope.next(function, param)?)
        .filter(|_| function.ty(param) != Type::I128)?;
    let [own, ahead] = [param, counter.param].map(|it| scope.start(function, it));
    let (own, first_step) = (own?, &function[ahead?]);
    let step = &function[counter.next];
    if first_step.op != step.op || first_step.args() != [own, step.arg(1)] {
        return None;
    }
    // The leader's steps must not make the follower poison where it was not.
    let branch = function.terminator(scope.latch);
    let is_tested =
        branch.op == Op::Branch && function[branch.arg(0)].args().contains(&counter.param);
    let has_one_exit = || {
        scope.blocks().iter().all(|&it| {
            it == scope.latch || function.successors(it).all(|next| scope.contains(next))
        })
    };
    let flags = first_step.flags() & step.flags() & Flags::NO_SIGNED_WRAP;
    let is_safe = (first_step.flags() | step.flags()) == Flags::NONE || is_tested && has_one_exit();
    // The least number has no negation.
    let has_inverse =
        function.as_constant(step.arg(1)) != Some(fold::sign_bit(function.ty(step.arg(1))));
    (is_safe && has_inverse).then_some((counter, flags))
}
