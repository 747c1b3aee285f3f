//! Keeps a loop's sum in lanes, where each iteration would add up the lanes of a vector. That is what
//! a short inner loop leaves in the loop around it.
//!
//! ```text
//! loop(s): next s is s + (total v)     =>     loop(w): next w is w + v;  after it, s + (total w)
//! ```
//!
//! The total stays where it is, and `place-nodes` takes it out of the loop.

use keel_ir::analysis::Cfg;
use keel_ir::{EntityRef, Flags, Function, Lanes, Op, RemarkKind, Value};

use crate::analysis::loops::CanonicalLoop;
use crate::analysis::uses::use_counts;
use crate::context::{Context, Growth, Pass};
use crate::edit::canonicalize_loops;

pub const PASS: Pass = Pass { name: "defer-totals", run, growth: Growth::factor(8) };

struct Total {
    param: Value,
    /// The sum of the parameter and the total.
    next: Value,
    /// The vector whose lanes are added up, and the nodes that do so, from the last to the first.
    vector: Value,
    steps: Vec<Value>,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let mut loops = cfg.loops().all().filter_map(|id| CanonicalLoop::with_any_entry(&cfg, id));
    if loops.all(|scope| totals(function, &scope).is_empty()) {
        return false;
    }
    let cfg = canonicalize_loops(function, cx);
    let (uses, mut changed) = (use_counts(function, &cfg), false);
    for scope in CanonicalLoop::innermost(function, &cfg) {
        for total in totals(function, &scope) {
            if total.is_private(function, &uses) && cx.allows("defer a total") {
                cx.remark(RemarkKind::Optimized, function, total.next, || {
                    let count = total.steps.len();
                    format!("kept a sum in lanes, which takes {count} operations out of its loop")
                });
                total.defer(function, &scope);
                changed = true;
            }
        }
    }
    changed
}

fn totals(function: &Function, scope: &CanonicalLoop<'_>) -> Vec<Total> {
    let params = function[scope.header()].params.iter();
    params.filter_map(|&param| Total::of(function, scope, param)).collect()
}

impl Total {
    fn of(function: &Function, scope: &CanonicalLoop<'_>, param: Value) -> Option<Total> {
        let next = scope.next(function, param).filter(|&it| function[it].op == Op::Add)?;
        let side = function[next].args().iter().position(|&it| it == param)?;
        let term = function[next].arg(1 - side);
        if function[term].op != Op::ExtractLane {
            return None;
        }
        let lane = function.ty(param);
        let (mut vector, mut steps) = (function[term].arg(0), vec![term]);
        while let Some((source, moves)) = as_fold(function, vector, Lanes::each(Op::Add, lane)) {
            steps.push(vector);
            steps.extend(moves);
            vector = source;
        }
        let is_beside = |&it: &Value| function.block_of(it) == function.block_of(next);
        (steps.len() > 1 && steps.iter().all(is_beside)).then_some(Total {
            param,
            next,
            vector,
            steps,
        })
    }

    /// Whether nothing else sees the steps, or the sum before them.
    fn is_private(&self, function: &Function, uses: &[u8]) -> bool {
        let own_uses = |value: Value| {
            let users = self.steps.iter().chain([&self.next]);
            users.flat_map(|&it| function[it].args()).filter(|&&it| it == value).count()
        };
        self.steps
            .iter()
            .chain([&self.param])
            .all(|&it| usize::from(uses[it.index()]) == own_uses(it))
    }

    fn defer(&self, function: &mut Function, scope: &CanonicalLoop<'_>) {
        let (block, lanes) =
            (function.block_of(self.next), Lanes::each(Op::Add, function.ty(self.param)));
        let zeros = function.filled_constant(function.ty(self.vector), 0);
        let start = scope.start(function, self.param).expect("it is a parameter of the header");
        let so_far = scope.carry(function, zeros, |function, before| {
            let node = function.vector_node(Op::Lanewise, lanes, &[before, self.vector]);
            function.create(block, node, function.location(self.next).detached())
        });
        let sum = scope.next(function, so_far).expect("it is carried");
        let first = function[block].nodes.iter().position(|it| self.steps.contains(it));
        function[block].nodes.insert(first.expect("the steps are in this block"), sum);
        for &step in self.steps.iter().chain([&self.next]) {
            for arg in function[step].args_mut() {
                if *arg == self.vector {
                    *arg = sum;
                } else if *arg == self.param {
                    *arg = start;
                }
            }
        }
        function[self.next] = function[self.next].with_flags(Flags::NONE);
    }
}

/// If a vector is the sum of another's lanes in two orders: that one, and the nodes that move its lanes.
fn as_fold(function: &Function, vector: Value, add: Lanes) -> Option<(Value, Vec<Value>)> {
    let node = &function[vector];
    if node.op != Op::Lanewise || node.lanes() != add {
        return None;
    }
    let moves_whole_lanes = |it: Value| match function[it].op {
        Op::Half => true,
        Op::Shuffle => {
            function[it].arg(0) == function[it].arg(1)
                && function[it].lanes().ty.bytes() >= add.ty.bytes()
        }
        _ => false,
    };
    let [a, b] = [node.arg(0), node.arg(1)];
    let source_of = |it: Value| moves_whole_lanes(it).then(|| function[it].arg(0));
    match (source_of(a), source_of(b)) {
        (_, Some(source)) if source == a => Some((a, vec![b])),
        (Some(source), _) if source == b => Some((b, vec![a])),
        (Some(source), Some(other)) if source == other && a != b => Some((source, vec![a, b])),
        _ => None,
    }
}
