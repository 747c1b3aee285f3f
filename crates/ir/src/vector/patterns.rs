//! Vector constants, and the shapes of vector nodes that passes and selectors look for.

use smallvec::SmallVec;

use crate::{Flags, Function, Lanes, Node, Op, Type, Value, VectorBits};

/// For each lane of a shuffle, the lane that it comes from; the second operand's follow the first's.
pub type LaneIndices = SmallVec<[u8; 32]>;

/// A `Blend` that gives `a` where `a < b` (or with `is_max`, where `b < a`), and `b` elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extreme {
    pub is_max: bool,
    /// `SLt`, `ULt` or `FLt`.
    pub order: Op,
    pub lane: Type,
    pub a: Value,
    pub b: Value,
}

impl Function {
    /// The one leaf with these bits. A scalar's are a vector of one lane.
    pub fn constant_vector(&mut self, bits: VectorBits) -> Value {
        if bits.ty() != Type::V256 {
            return self.leaf(Node::constant(bits.ty(), bits.low_bits()));
        }
        let index = self.wide_constants.insert_full(bits).0;
        self.leaf(Node::new(Op::WideConstant, Type::V256, &[]).with_data(index as u32))
    }

    /// A leaf of another function, whose slots and labels have been renumbered for this one.
    pub fn import_leaf(&mut self, source: &Function, leaf: Node) -> Value {
        match leaf.op {
            Op::WideConstant => self.constant_vector(source.wide_constants[leaf.data as usize]),
            _ => self.leaf(leaf),
        }
    }

    /// The constant with `bits` in every lane.
    pub fn uniform_vector(&mut self, ty: Type, lane: Type, bits: u64) -> Value {
        self.constant_vector(VectorBits::from_lanes(ty, lane, |_| bits))
    }

    /// The constant of any type with `byte` in each of its bytes.
    pub fn filled_constant(&mut self, ty: Type, byte: u8) -> Value {
        self.uniform_vector(ty, Type::I8, byte.into())
    }

    /// The bits of a constant of any width.
    pub fn vector_constant(&self, value: Value) -> Option<VectorBits> {
        let node = &self[value];
        match node.op {
            Op::Constant => Some(VectorBits::from_bits(node.ty, node.bits())),
            Op::WideConstant => Some(self.wide_constants[node.data as usize]),
            _ => None,
        }
    }

    /// The node that applies `op`, which is no `Splat`, to these operands. Its type is `Void` if
    /// there is no vector of the result's size.
    pub fn vector_node(&self, op: Op, lanes: Lanes, operands: &[Value]) -> Node {
        let own = self.ty(operands[0]);
        let ty = match op {
            Op::ExtractLane => Some(lanes.ty),
            Op::Widen | Op::Concat => own.doubled(),
            Op::Narrow | Op::Half => own.halved(),
            _ => Some(own),
        };
        Node::new(op, ty.unwrap_or(Type::Void), operands).with_lanes(lanes)
    }

    /// The constant that a node with lanes gives, if its operands are constants.
    pub fn fold_vector(&self, node: &Node) -> Option<VectorBits> {
        if node.flags().contains(Flags::VOLATILE) {
            return None;
        }
        let operands = node.args().iter().map(|&operand| self.vector_constant(operand));
        let operands = operands.collect::<Option<SmallVec<[_; 3]>>>()?;
        let traps = node.flags().contains(Flags::MAY_TRAP) && VectorBits::raise(node, &operands);
        (!traps).then(|| VectorBits::evaluate(node, &operands))
    }

    /// The scalar that a `Splat` has put in every lane of this type.
    pub fn splatted(&self, value: Value, lane: Type) -> Option<Value> {
        let node = &self[value];
        (node.op == Op::Splat && node.lanes().ty == lane).then(|| node.arg(0))
    }

    /// What every lane of this type holds in a constant.
    pub fn uniform_constant(&self, value: Value, lane: Type) -> Option<u64> {
        self.vector_constant(value)?.uniform(lane)
    }

    /// Whether a vector is seen to have the same in every lane of this type.
    pub fn is_uniform(&self, value: Value, lane: Type) -> bool {
        self.splatted(value, lane).is_some() || self.uniform_constant(value, lane).is_some()
    }

    /// The indices of a `Shuffle`, if they are constant.
    pub fn shuffle_indices(&self, shuffle: &Node) -> Option<LaneIndices> {
        let lanes = shuffle.lanes();
        let limit = 2 * lanes.count(shuffle.ty) as u64;
        let indices = self.vector_constant(shuffle.arg(2))?;
        Some(indices.lanes(lanes.ty).map(|index| (index % limit) as u8).collect())
    }

    pub fn as_extreme(&self, blend: &Node) -> Option<Extreme> {
        let mask = &self[*blend.args().first().filter(|_| blend.op == Op::Blend)?];
        let order = match mask.lane_op()? {
            Op::SLt | Op::SLe => Op::SLt,
            Op::ULt | Op::ULe => Op::ULt,
            Op::FLt => Op::FLt,
            _ => return None,
        };
        let (a, b) = (blend.arg(1), blend.arg(2));
        let is_max = mask.args() == [b, a];
        (is_max || mask.args() == [a, b]).then(|| Extreme {
            is_max,
            order,
            lane: mask.lanes().ty,
            a,
            b,
        })
    }

    /// The vector whose signed lanes two `Blend`s keep from `low` to `high`.
    pub fn without_clamp(&self, value: Value, lane: Type, [low, high]: [i64; 2]) -> Option<Value> {
        let unbounded = |value: Value, is_max: bool, bound: i64| {
            let it = self.as_extreme(&self[value])?;
            let is_bound =
                self.uniform_constant(it.b, lane) == Some(bound as u64 & lane.mask() as u64);
            ((it.is_max, it.order, it.lane) == (is_max, Op::SLt, lane) && is_bound).then_some(it.a)
        };
        unbounded(unbounded(value, false, high)?, true, low)
    }

    /// The lanes and the vector, if a `Blend` negates just those lanes that are negative.
    pub fn as_magnitude(&self, blend: &Node) -> Option<(Type, Value)> {
        let &[mask, ones, zeros] = blend.args() else { return None };
        let mask =
            Some(&self[mask]).filter(|mask| matches!(mask.lane_op(), Some(Op::SLt | Op::SLe)))?;
        let lane = mask.lanes().ty;
        let constant =
            |side| self.uniform_constant(mask.arg(side), lane).map(|it| lane.signed(it.into()));
        let (vector, negated) = match (constant(0), constant(1)) {
            (_, Some(0)) if mask.arg(0) == zeros => (zeros, ones),
            (Some(0), _) if mask.arg(1) == ones => (ones, zeros),
            (Some(-1), _) if mask.arg(1) == ones && mask.lanes().op == Op::SLt => (ones, zeros),
            _ => return None,
        };
        let negated = &self[negated];
        let is_negation = negated.lane_op() == Some(Op::Neg)
            && negated.lanes().ty == lane
            && negated.arg(0) == vector;
        is_negation.then_some((lane, vector))
    }

    /// The operands of an `Instruction` or `EffectInstruction`.
    pub fn instruction_operands(&self, value: Value) -> &[Value] {
        let operands = self.operands(value);
        let is_padding = |&operand: &Value| self.ty(operand) == Type::Bool;
        &operands[..operands.iter().position(is_padding).unwrap_or(operands.len())]
    }
}
