//! The form that `edit::canonicalize_loops` gives each innermost loop, and the code before it that
//! computes a recurrence for any iteration.
//!
//! ```text
//! preheader ──> header ──> … ──> latch
//!                 ^────────────────┘
//! ```

use keel_ir::analysis::{Cfg, Frequencies, Loop, Predecessor};
use keel_ir::{
    Block, Cost, CostModel, Cursor, Function, Location, Node, Op, Type, Value, ValueList,
};

use super::{Counter, is_fixed};
use crate::edit::Cloner;

/// A loop with one entry, from a block that leads nowhere else, and one edge back.
#[derive(Clone, Copy)]
pub struct CanonicalLoop<'a> {
    pub cfg: &'a Cfg,
    pub id: Loop,
    pub preheader: Block,
    pub latch: Block,
    entry: Predecessor,
    back_edge: Predecessor,
}

impl<'a> CanonicalLoop<'a> {
    pub fn of(function: &Function, cfg: &'a Cfg, id: Loop) -> Option<CanonicalLoop<'a>> {
        CanonicalLoop::with_any_entry(cfg, id)
            .filter(|it| function.terminator(it.preheader).op == Op::Jump)
    }

    /// For questions about the loop alone: its preheader may lead elsewhere too.
    pub fn with_any_entry(cfg: &'a Cfg, id: Loop) -> Option<CanonicalLoop<'a>> {
        let (preheader, entry) = (cfg.preheader(id)?, cfg.entries(id).next()?);
        let mut latches = cfg.latches(id);
        let back_edge = latches.next().filter(|_| latches.next().is_none())?;
        Some(CanonicalLoop { cfg, id, preheader, latch: back_edge.block, entry, back_edge })
    }

    /// Those of a function that have no loop inside.
    pub fn innermost(function: &Function, cfg: &'a Cfg) -> Vec<CanonicalLoop<'a>> {
        let innermost = cfg.loops().all().filter(|&id| cfg.loops().is_innermost(id));
        innermost.filter_map(|id| CanonicalLoop::of(function, cfg, id)).collect()
    }

    /// In an order that has definitions before uses.
    pub fn blocks(&self) -> &'a [Block] {
        self.cfg.loops().blocks(self.id)
    }

    pub fn header(&self) -> Block {
        self.cfg.loops().header(self.id)
    }

    /// All nodes but the terminators.
    pub fn nodes<'f>(
        &self,
        function: &'f Function,
    ) -> impl Iterator<Item = Value> + Clone + use<'a, 'f> {
        self.blocks().iter().flat_map(|&block| &function[block].nodes).copied()
    }

    /// The block that leaves the loop and the index of that edge, if no other block has a choice.
    pub fn only_choice(&self, function: &Function) -> Option<(Block, usize)> {
        let mut choices =
            self.blocks().iter().filter(|&&it| function.terminator(it).op != Op::Jump);
        let block = *choices.next().filter(|_| choices.next().is_none())?;
        let exit = function.successors(block).position(|next| !self.contains(next))?;
        (function.terminator(block).op == Op::Branch).then_some((block, exit))
    }

    pub fn contains(&self, block: Block) -> bool {
        self.cfg.loops().contains(self.id, block)
    }

    /// For code that is made for the loop as a whole.
    pub fn location(&self, function: &Function) -> Location {
        function.location(function[self.latch].terminator).detached()
    }

    /// How often the header ran for each entry, if a profile says.
    pub fn measured_iterations(
        &self,
        function: &Function,
        frequencies: &Frequencies,
    ) -> Option<u64> {
        let is_known = function.is_measured && !frequencies.is_cold(self.header());
        let ratio = || frequencies.block(self.header()) / frequencies.block(self.preheader);
        is_known.then(|| ratio().round() as u64)
    }

    pub fn can_be_copied(&self, function: &Function) -> bool {
        self.blocks().iter().all(|&block| Cloner::can_copy(function, block))
    }

    pub fn cost(&self, function: &Function, costs: &CostModel) -> Cost {
        self.blocks().iter().map(|&block| costs.block(function, block)).sum()
    }

    pub fn is_fixed(&self, function: &Function, value: Value) -> bool {
        is_fixed(function, self.cfg, self.id, value)
    }

    /// Whether a value is a comparison of fixed operands. Such a one stays in its loop, beside what tests it.
    pub fn is_fixed_comparison(&self, function: &Function, value: Value) -> bool {
        let node = &function[value];
        node.op.is_comparison()
            && node.is_speculable()
            && node.args().iter().all(|&it| self.is_fixed(function, it))
    }

    /// Whether each iteration that is followed by another runs a block.
    pub fn always_runs(&self, block: Block) -> bool {
        self.cfg.dominators().dominates(block, self.latch)
    }

    pub fn counter(&self, function: &Function, param: Value) -> Option<Counter> {
        Counter::of(function, self.cfg, self.id, param)
    }

    /// What a parameter of the header is in the first iteration.
    pub fn start(&self, function: &Function, param: Value) -> Option<Value> {
        Some(self.entry.edge_in(function).args[function.param_index(self.header(), param)?])
    }

    /// What it is in the next one.
    pub fn next(&self, function: &Function, param: Value) -> Option<Value> {
        Some(self.back_edge.edge_in(function).args[function.param_index(self.header(), param)?])
    }

    /// Adds a parameter to the header. `next` computes what it is in the next iteration.
    pub fn carry(
        &self,
        function: &mut Function,
        start: Value,
        next: impl FnOnce(&mut Function, Value) -> Value,
    ) -> Value {
        let param = function.add_param(self.header(), function.ty(start));
        let next = next(function, param);
        function[self.preheader].edges[0].args.push(start);
        self.back_edge.edge_in_mut(function).args.push(next);
        param
    }

    /// Computes what a recurrence is in the first iteration.
    pub fn first(&self, cursor: &mut Cursor<'_>, value: Value) -> Value {
        self.with_counters(cursor, value, None)
    }

    /// Computes what a recurrence of one counter would be if that were `substitute`; or with `None`,
    /// what any is when its counters are at their start.
    pub fn with_counters(
        &self,
        cursor: &mut Cursor<'_>,
        value: Value,
        substitute: Option<Value>,
    ) -> Value {
        if self.is_fixed(cursor.function, value) {
            return value;
        }
        if let Some(start) = self.start(cursor.function, value) {
            return substitute.unwrap_or(start);
        }
        let node = cursor.function[value];
        let operands: ValueList =
            node.args().iter().map(|&it| self.with_counters(cursor, it, substitute)).collect();
        recompute(cursor, &node, &operands)
    }

    /// Computes what a recurrence is after `iterations`, which is an `I64`.
    pub fn after(
        &self,
        cursor: &mut Cursor<'_>,
        value: Value,
        stride: i64,
        iterations: Value,
    ) -> Value {
        let (first, ty) = (self.first(cursor, value), cursor.ty(value));
        let distance = cursor.binary_int(Op::Mul, iterations, stride);
        if ty == Type::Ptr {
            return cursor.binary(Op::PtrAdd, first, distance);
        }
        let distance = cursor.convert(Op::Truncate, ty, distance);
        cursor.binary(Op::Add, first, distance)
    }
}

/// A node of a recurrence with other operands, for an iteration that may never run it.
pub(super) fn recompute(cursor: &mut Cursor<'_>, node: &Node, operands: &[Value]) -> Value {
    match (node.op, operands) {
        // An `or` is a sum only in the iterations that run it.
        (Op::Or, &[left, right]) => cursor.binary(Op::Add, left, right),
        (op, &[left, right]) => cursor.binary(op, left, right),
        (op @ (Op::Neg | Op::Not), _) => cursor.unary(op, operands[0]),
        (op, _) => cursor.convert(op, node.ty, operands[0]),
    }
}
