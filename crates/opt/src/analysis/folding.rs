//! Predicts what would fold if some values were constants, without changing anything. Inlining,
//! tail duplication and jump threading weigh a copy of some code by it.

use keel_ir::{Block, Cost, CostModel, EntityRef, Function, Node, Op, Value, fold};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    Bits(u128),
    /// The address of a slot or of a symbol that is not weak.
    Address {
        is_function: bool,
    },
}

impl Known {
    pub fn of(module: &keel_ir::Module, function: &Function, value: Value) -> Option<Known> {
        let is_address = || super::memory::address::is_non_null(module, function, value);
        Known::of_leaf(module, &function[value])
            .or_else(|| is_address().then_some(Known::Address { is_function: false }))
    }

    /// Of a constant or a symbol's address.
    pub fn of_leaf(module: &keel_ir::Module, node: &Node) -> Option<Known> {
        match node.op {
            Op::Constant => Some(Known::Bits(node.bits())),
            Op::SymbolAddress if !module.may_be_null(node.symbol()) => {
                let is_function =
                    module.symbols[node.symbol()].kind == keel_ir::SymbolKind::Function;
                Some(Known::Address { is_function })
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Savings {
    pub cycles: f32,
    pub size: u32,
}

pub struct Folding<'a> {
    function: &'a Function,
    costs: &'a CostModel,
    known: FxHashMap<Value, Known>,
}

impl<'a> Folding<'a> {
    pub fn new(function: &'a Function, costs: &'a CostModel) -> Folding<'a> {
        Folding { function, costs, known: FxHashMap::default() }
    }

    pub fn assume(&mut self, value: Value, known: Known) {
        self.known.insert(value, known);
    }

    pub fn known(&self, value: Value) -> Option<Known> {
        self.function
            .as_constant(value)
            .map(Known::Bits)
            .or_else(|| self.known.get(&value).copied())
    }

    fn bits(&self, value: Value) -> Option<u128> {
        match self.known(value)? {
            Known::Bits(bits) => Some(bits),
            Known::Address { .. } => None,
        }
    }

    /// The edge that a block would take, once its nodes are visited.
    pub fn edge_taken(&self, block: Block) -> Option<usize> {
        let node = self.function.terminator(block);
        let operand =
            matches!(node.op, Op::Branch | Op::Switch).then(|| self.bits(node.arg(0)))??;
        Some(self.function.edge_taken(block, operand))
    }

    /// Visits a whole function. Gives the cycles of each call, and the size, that would go.
    pub fn savings(
        &mut self,
        order: impl Iterator<Item = Block>,
        frequency: impl Fn(Block) -> f32,
    ) -> Savings {
        let (function, mut savings) = (self.function, Savings::default());
        let mut reached = vec![false; function.block_count()];
        reached[Block::ENTRY.index()] = true;
        for block in order {
            if !reached[block.index()] {
                savings.size += self.costs.block(function, block).size;
                continue;
            }
            let saved: Cost =
                function.nodes_and_terminator(block).map(|value| self.visit(value)).sum();
            if saved != Cost::FREE {
                savings.cycles += saved.cycles as f32 * frequency(block);
                savings.size += saved.size;
            }
            let taken = self.edge_taken(block);
            let possible = function
                .successors(block)
                .enumerate()
                .filter(|&(index, _)| taken.is_none_or(|it| it == index));
            possible.for_each(|(_, next)| reached[next.index()] = true);
        }
        savings
    }

    /// What a node would no longer cost. Visit nodes after their operands.
    pub fn visit(&mut self, value: Value) -> Cost {
        let node = &self.function[value];
        if !self.function.operands(value).iter().any(|operand| self.known.contains_key(operand)) {
            return Cost::FREE;
        }
        if let Some(bits) = self.result(node) {
            self.known.insert(value, Known::Bits(bits));
            return self.costs.node(node);
        }
        let (before, after) = (self.costs.node(node), self.reduced_cost(value));
        after.map_or(Cost::FREE, |after| {
            Cost::new(
                before.cycles.saturating_sub(after.cycles),
                before.size.saturating_sub(after.size),
            )
        })
    }

    fn result(&self, node: &Node) -> Option<u128> {
        let ty = self.function.ty(*node.args().first()?);
        match *node.args() {
            [_] if node.op == Op::IsConstant => Some(1),
            [a] => fold::unary(node.op, ty, node.ty, self.bits(a)?),
            [a, b] => match (self.known(a), self.known(b)) {
                (Some(Known::Bits(a)), Some(Known::Bits(b))) => fold::binary(node.op, ty, a, b),
                (Some(Known::Address { .. }), Some(Known::Bits(0)))
                    if matches!(node.op, Op::Eq | Op::Ne) =>
                {
                    Some((node.op == Op::Ne).into())
                }
                (Some(Known::Bits(0)), _) | (_, Some(Known::Bits(0)))
                    if matches!(node.op, Op::And | Op::Mul) =>
                {
                    Some(0)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The cost of a node that would not fold, but become cheaper.
    fn reduced_cost(&self, value: Value) -> Option<Cost> {
        let node = &self.function[value];
        let cost = |op: Op| self.costs.operation(op, node.ty);
        let assumed = |index: usize| self.known.get(&self.function.operands(value)[index]).copied();
        match (node.op, assumed(0)) {
            (Op::Branch | Op::Switch | Op::Select, Some(_)) => return Some(Cost::FREE),
            // A direct call cannot be mispredicted, and may be inlined in turn.
            (Op::Call, Some(Known::Address { is_function: true })) => {
                return Some(Cost::new(0, self.costs.node(node).size));
            }
            _ => {}
        }
        match node.op {
            // A constant step becomes the offset of an access.
            Op::PtrAdd => assumed(1).map(|_| Cost::FREE),
            Op::MemCopy | Op::MemMove | Op::MemSet => {
                assumed(2).map(|_| cost(Op::Load) + cost(Op::Store))
            }
            op if op.is_division() || op == Op::Mul => match assumed(1)? {
                Known::Bits(bits) if bits.is_power_of_two() => Some(cost(Op::Shl)),
                _ => Some(cost(Op::UMulHigh) + cost(Op::LShr) + cost(Op::Sub)),
            },
            _ => None,
        }
    }
}
