//! Regroups sums and the like in a loop, so that the term which the last iteration hands on, and
//! which is ready last, is the last to be needed.
//!
//! ```text
//! loop(h): add (add (mul h, 31), x), y     =>     loop(h): add (mul h, 31), (add x, y)
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Flags, Function, Node, Op, RemarkKind, Value};
use rustc_hash::FxHashMap;

use crate::analysis::loops::Counter;
use crate::analysis::uses::use_counts;
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "shorten-chains", run, growth: Growth::factor(2) };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let (loops, mut uses, mut changed) = (cfg.loops(), None, false);
    for id in loops.all().filter(|&id| loops.is_innermost(id)) {
        let params = function[loops.header(id)].params.iter().copied();
        let carried = params.filter(|&param| Counter::of(function, &cfg, id, param).is_none());
        let mut delays = Delays(carried.map(|param| (param, 0)).collect());
        if delays.0.is_empty() {
            continue;
        }
        for &block in loops.blocks(id) {
            delays.enter(function, &cfg, block);
            for position in 0..function[block].nodes.len() {
                let value = function[block].nodes[position];
                if let Some(regrouping) = Regrouping::of(function, &delays, value)
                    && uses.get_or_insert_with(|| use_counts(function, &cfg))
                        [regrouping.inner.index()]
                        == 1
                    && cx.allows("regroup a chain")
                {
                    let cycles = cx.costs.node(&function[value]).cycles;
                    cx.remark(RemarkKind::Optimized, function, value, || {
                        format!(
                            "regrouped terms, so that the next iteration waits {cycles} cycles less"
                        )
                    });
                    let early = regrouping.apply(function, value, position);
                    delays.note(function, cx, early);
                    changed = true;
                }
                delays.note(function, cx, value);
            }
        }
    }
    changed
}

/// For what depends on a carried value: how many cycles after that it is ready.
struct Delays(FxHashMap<Value, u32>);

impl Delays {
    fn of(&self, value: Value) -> Option<u32> {
        self.0.get(&value).copied()
    }

    fn enter(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        for (index, &param) in function[block]
            .params
            .iter()
            .enumerate()
            .filter(|_| cfg.loops().headed_by(block).is_none())
        {
            let args =
                cfg.predecessors(block).iter().map(|edge| edge.edge_in(function).args[index]);
            let latest = args.filter_map(|arg| self.of(arg)).max();
            self.0.extend(latest.map(|delay| (param, delay)));
        }
    }

    fn note(&mut self, function: &Function, cx: &Context<'_>, value: Value) {
        let latest = function.operands(value).iter().filter_map(|&it| self.of(it)).max();
        self.0.extend(latest.map(|delay| (value, delay + cx.costs.node(&function[value]).cycles)));
    }
}

#[derive(Clone, Copy)]
struct Term {
    value: Value,
    is_subtracted: bool,
}

/// Of a node that has another of its family as an operand.
struct Regrouping {
    inner: Value,
    late: Value,
    others: [Term; 2],
    /// The operation, and its inverse.
    ops: [Op; 2],
}

impl Regrouping {
    fn of(function: &Function, delays: &Delays, value: Value) -> Option<Regrouping> {
        let (ops, [first, second]) = terms(&function[value])?;
        let (inner, last) = if delays.of(second.value) > delays.of(first.value) {
            (second, first)
        } else {
            (first, second)
        };
        delays.of(inner.value)?;
        let (inner_ops, [a, b]) = terms(&function[inner.value])?;
        let (late, early) = if delays.of(b.value) > delays.of(a.value) { (b, a) } else { (a, b) };
        let pays = delays.of(late.value) > delays.of(early.value).max(delays.of(last.value));
        let is_possible = ops == inner_ops
            && !inner.is_subtracted
            && !late.is_subtracted
            && function.block_of(inner.value) == function.block_of(value);
        (pays && is_possible).then_some(Regrouping {
            inner: inner.value,
            late: late.value,
            others: [early, last],
            ops,
        })
    }

    /// Combines the others just before `value`, in the place of the inner node. Gives that combination.
    fn apply(&self, function: &mut Function, value: Value, position: usize) -> Value {
        let (block, node) = (function.block_of(value), function[value]);
        let flags = node.flags().merged(function[self.inner].flags());
        let flags = flags.without(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
        let make = |subtracts: bool, a, b| {
            Node::new(self.ops[usize::from(subtracts)], node.ty, &[a, b]).with_flags(flags)
        };
        let [a, b] = self.others;
        let [a, b] = if a.is_subtracted { [b, a] } else { [a, b] };
        let early = make(a.is_subtracted != b.is_subtracted, a.value, b.value);
        let early = function.create(block, early, function.location(value));
        function[value] = make(a.is_subtracted, self.late, early);
        let nodes = &mut function[block].nodes;
        let old = nodes[..position]
            .iter()
            .rposition(|&it| it == self.inner)
            .expect("an operand comes first");
        nodes[old..position].rotate_left(1);
        nodes[position - 1] = early;
        early
    }
}

fn terms(node: &Node) -> Option<([Op; 2], [Term; 2])> {
    let may_regroup_floats = node.flags().contains(Flags::REASSOCIATE) && node.is_speculable();
    let ops = match node.op {
        Op::Add | Op::Sub => [Op::Add, Op::Sub],
        Op::Mul | Op::And | Op::Or | Op::Xor => [node.op; 2],
        Op::FAdd | Op::FSub if may_regroup_floats => [Op::FAdd, Op::FSub],
        Op::FMul if may_regroup_floats => [node.op; 2],
        _ => return None,
    };
    let term = |index: usize| Term {
        value: node.arg(index),
        is_subtracted: index == 1 && node.op != ops[0],
    };
    Some((ops, [term(0), term(1)]))
}
