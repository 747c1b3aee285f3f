//! The builder's terminators.

use rustc_hash::FxHashMap;

use super::FunctionBuilder;
use crate::verify::Check;
use crate::{Block, Case, Edge, Flags, Label, Module, Node, Op, SignatureId, Type, Value};

/// Ending a block.
impl FunctionBuilder {
    /// Goes on in another block. Directly after a terminator, it does nothing.
    pub fn jump(&mut self, edge: impl Into<Edge>) {
        if self.block.is_some() {
            self.terminate(Node::new(Op::Jump, Type::Void, &[]), [edge.into().weighted(0)]);
        }
    }

    /// Takes a `Bool`. A branch on a constant becomes a jump. Weigh the edges to say which is likely.
    pub fn branch(
        &mut self,
        condition: Value,
        if_true: impl Into<Edge>,
        if_false: impl Into<Edge>,
    ) {
        if !self.accepts(self.check_node(Op::Branch, Type::Void, &[condition])) {
            return;
        }
        let (mut condition, mut edges) = (condition, [if_true.into(), if_false.into()]);
        while self.function[condition].op == Op::Not {
            condition = self.function[condition].arg(0);
            edges.reverse();
        }
        match self.function.as_constant(condition) {
            Some(truth) => self.jump(edges[usize::from(truth == 0)].clone()),
            None => self.terminate(Node::new(Op::Branch, Type::Void, &[condition]), edges),
        }
    }

    /// Goes to the block of the case `(low, high, block)` that holds `operand`, or else to
    /// `default`. The ranges are disjoint, in any order. Bounds are cut to the operand's width, and
    /// a range may wrap around from all ones to zero, as one from -1 to 1 does.
    pub fn switch(&mut self, operand: Value, cases: &[(u64, u64, Block)], default: Block) {
        if !self.accepts(self.check_node(Op::Switch, Type::Void, &[operand])) {
            return;
        }
        let mask = self.function.ty(operand).mask() as u64;
        let mut edges = vec![Edge::to(default)];
        let mut edge_numbers = FxHashMap::from_iter([(default, 0)]);
        let mut table = Vec::with_capacity(cases.len());
        for &(low, high, target) in cases {
            let edge = *edge_numbers.entry(target).or_insert_with(|| {
                edges.push(Edge::to(target));
                edges.len() as u32 - 1
            });
            let (low, high) = (low & mask, high & mask);
            if low <= high {
                table.push(Case { low, high, edge });
            } else {
                table.extend([Case { low, high: mask, edge }, Case { low: 0, high, edge }]);
            }
        }
        table.sort_unstable_by_key(|case| case.low);
        let (block, node) =
            (self.current_block(), self.function.case_node(Op::Switch, operand, table));
        self.terminate(node, edges);
        if let Some(constant) = self.function.as_constant(operand).filter(|_| self.is_terminated())
        {
            self.function.keep_only_edge(block, self.function.edge_taken(block, constant));
        }
    }

    /// Makes `target`, a block without parameters, a destination of this function's indirect jumps.
    pub fn create_label(&mut self, target: Block) -> Label {
        let landing = self.function.add_block();
        if self.accepts(self.check_target(target)) {
            self.function.set_jump(landing, Edge::to(target));
        }
        self.function.labels.push(landing.into())
    }

    /// Jumps to the label at this address.
    pub fn indirect_jump(&mut self, address: Value) {
        let create = || (self.function.add_block(), self.variables.declare(Type::Ptr));
        let (dispatch, target) = *self.dispatch.get_or_insert_with(create);
        self.write(target, address);
        self.jump(dispatch);
    }

    /// Returns one value for each result of the signature.
    pub fn ret(&mut self, results: &[Value]) {
        if self.accepts(self.check_operands("return", results)) {
            let node = self.function.list_node(Op::Return, Type::Void, results.iter().copied());
            self.terminate(node, []);
        }
    }

    /// Jumps to a function with the same results, in place of this one: the stack does not grow, at
    /// any level of optimization. Compilation fails if the callee takes more bytes of arguments on
    /// the stack than this function does, or a struct there.
    pub fn tail_call(
        &mut self,
        module: &Module,
        signature: SignatureId,
        callee: Value,
        args: &[Value],
    ) {
        let results = self.ins().call(module, signature, callee, args, Flags::MUST_TAIL);
        self.ret(&results);
    }

    /// Gives the call that was just built an exception edge to `handler`, a block whose one
    /// parameter gets the exception's address. Building goes on where the call has returned.
    pub fn on_unwind(&mut self, handler: Block) {
        let (normal, pad) = (self.create_block(), self.create_block());
        self.check_unwind(normal, pad);
        self.switch_to_block(pad);
        let exception = self.ins().operation(Op::LandingPad, Type::Ptr, &[], 0);
        self.jump(Edge::with_args(handler, &[exception]));
        self.switch_to_block(normal);
    }

    /// The same in two steps, so that calls can share a pad: ends the block after a call, and goes to
    /// `pad` if that unwinds. The pad begins with an [`Op::LandingPad`].
    pub fn check_unwind(&mut self, normal: impl Into<Edge>, pad: impl Into<Edge>) {
        self.terminate(Node::new(Op::CheckUnwind, Type::Void, &[]), [normal.into(), pad.into()]);
    }

    /// After a cleanup, hands the exception back to the unwinder.
    pub fn resume(&mut self, exception: Value) {
        self.terminate(Node::new(Op::Resume, Type::Void, &[exception]), []);
    }

    /// Raises a signal. Unless `code` is zero, the table of traps lists the address under it.
    pub fn trap(&mut self, code: u32) {
        self.terminate(Node::new(Op::Trap, Type::Void, &[]).with_data(code), []);
    }

    /// Traps if a `Bool` is true, which is taken to be rare. Building goes on where it is false.
    pub fn trap_if(&mut self, condition: Value, code: u32) {
        let (failure, rest) = (self.create_block(), self.create_block());
        let rare = Edge::to(failure).weighted(Edge::UNLIKELY);
        self.branch(condition, rare, Edge::to(rest).weighted(Edge::LIKELY));
        self.switch_to_block(failure);
        self.trap(code);
        self.switch_to_block(rest);
    }

    /// Promises that control never gets here.
    pub fn unreachable(&mut self) {
        self.terminate(Node::new(Op::Unreachable, Type::Void, &[]), []);
    }

    pub(super) fn terminate(
        &mut self,
        node: Node,
        edges: impl AsRef<[Edge]> + IntoIterator<Item = Edge>,
    ) {
        let block = self.current_block();
        if self.accepts(self.check_exits(&node, edges.as_ref())) {
            self.function.terminate(block, node, edges, self.location);
            self.block = None;
        }
    }

    fn check_exits(&self, node: &Node, edges: &[Edge]) -> Check {
        self.check_operands(node.op.name(), node.args())?;
        edges.iter().try_for_each(|edge| {
            self.check_target(edge.target)?;
            self.check_operands("an edge", &edge.args)
        })
    }
}
