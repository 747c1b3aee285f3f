//! Regroups sums and the like, so that the term which is ready last is the last to be needed. In a
//! loop, that is what the iteration before hands on.
//!
//! ```text
//! loop(h): add (add (mul h, 31), x), y     =>     loop(h): add (mul h, 31), (add x, y)
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Flags, Function, Node, Op, RemarkKind, Value};

use crate::analysis::loops::Counter;
use crate::analysis::uses::use_counts;
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "shorten-chains", run, growth: Growth::factor(2) };

/// Outside a loop, a shorter block overlaps with what is around it.
const FEWEST_NODES: usize = 64;
/// What a loop carries is taken to be ready so many cycles after all else, which can run ahead.
const CARRIED_DELAY: u32 = 1 << 16;
/// A term must be this much later than the others: more than a load and an operation on it take.
const LEAST_LEAD: u32 = 8;
/// How many nodes apart two of a chain may be.
const WINDOW: usize = 64;
/// How far one term moves into a chain.
const DEEPEST: u32 = 4;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let loops = cfg.loops();
    let is_wanted = |&block: &Block| {
        loops.loop_of(block).is_some_and(|id| loops.is_innermost(id))
            || function[block].nodes.len() >= FEWEST_NODES
    };
    let blocks: Vec<Block> = cfg.order().iter().copied().filter(is_wanted).collect();
    if blocks.is_empty() {
        return false;
    }
    let delays = vec![0; function.value_count()];
    let mut sweep = Sweep { function, cx, cfg: &cfg, delays, uses: None, changed: false };
    blocks.into_iter().for_each(|block| sweep.visit_block(block));
    sweep.changed
}

struct Sweep<'a, 'cx> {
    function: &'a mut Function,
    cx: &'a mut Context<'cx>,
    cfg: &'a Cfg,
    /// By value: in how many cycles it is ready.
    delays: Vec<u32>,
    uses: Option<Vec<u8>>,
    changed: bool,
}

impl Sweep<'_, '_> {
    fn visit_block(&mut self, block: Block) {
        let (function, cfg) = (&*self.function, self.cfg);
        for (index, &param) in function[block].params.iter().enumerate() {
            let args =
                cfg.predecessors(block).iter().map(|edge| edge.edge_in(function).args[index]);
            self.delays[param.index()] = match cfg.loops().headed_by(block) {
                Some(id) if Counter::of(function, cfg, id, param).is_some() => 0,
                Some(_) => CARRIED_DELAY,
                None => args.map(|arg| self.delay_in(block, arg)).max().unwrap_or(0),
            };
        }
        (0..self.function[block].nodes.len())
            .for_each(|position| self.visit_node(block, position, 0));
    }

    /// What comes from outside a block's loop is ready.
    fn delay_in(&self, block: Block, value: Value) -> u32 {
        let (home, loops) = (self.function.block_of(value), self.cfg.loops());
        let is_near = home == block
            || loops.loop_of(block).is_some() && loops.loop_of(home) == loops.loop_of(block);
        if is_near && !self.function[value].is_leaf() { self.delays[value.index()] } else { 0 }
    }

    fn visit_node(&mut self, block: Block, position: usize, depth: u32) {
        let value = self.function[block].nodes[position];
        if depth < DEEPEST
            && let Some(regrouping) =
                Regrouping::of(self.function, |it| self.delay_in(block, it), value)
            && self.function[block].nodes[position.saturating_sub(WINDOW)..position]
                .contains(&regrouping.inner)
            && self.is_used_once(regrouping.inner)
            && self.cx.allows("regroup a chain")
        {
            let cycles = self.cx.costs.node(&self.function[value]).cycles;
            self.cx.remark(RemarkKind::Optimized, self.function, value, || {
                format!("regrouped terms, so that the result is ready {cycles} cycles sooner")
            });
            regrouping.apply(self.function, value, position);
            self.delays.resize(self.function.value_count(), 0);
            self.changed = true;
            // The other terms may be in the wrong order among themselves.
            self.visit_node(block, position - 1, depth + 1);
        }
        let operands = self.function.operands(value).iter().map(|&it| self.delay_in(block, it));
        let cycles = self.cx.costs.node(&self.function[value]).cycles;
        self.delays[value.index()] = operands.max().unwrap_or(0).saturating_add(cycles);
    }

    fn is_used_once(&mut self, value: Value) -> bool {
        let uses = self.uses.get_or_insert_with(|| use_counts(self.function, self.cfg));
        uses.get(value.index()).is_none_or(|&count| count == 1)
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
    fn of(function: &Function, delay: impl Fn(Value) -> u32, value: Value) -> Option<Regrouping> {
        let by_delay =
            |[a, b]: [Term; 2]| if delay(b.value) > delay(a.value) { (b, a) } else { (a, b) };
        let (ops, outer_terms) = terms(&function[value])?;
        let (inner, last) = by_delay(outer_terms);
        let (inner_ops, inner_terms) = terms(&function[inner.value])?;
        let (late, early) = by_delay(inner_terms);
        let pays = delay(late.value) > delay(early.value)
            && delay(late.value) >= delay(last.value).saturating_add(LEAST_LEAD);
        let is_possible = ops == inner_ops && !inner.is_subtracted && !late.is_subtracted;
        (pays && is_possible).then_some(Regrouping {
            inner: inner.value,
            late: late.value,
            others: [early, last],
            ops,
        })
    }

    /// Combines the others just before `value`, in the place of the inner node.
    fn apply(&self, function: &mut Function, value: Value, position: usize) {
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
