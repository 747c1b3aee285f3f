//! The simplification of nodes that have lanes.
//!
//! ```text
//! v = insert_lane w, x, 1;  y = extract_lane v, 1     =>     x
//! ```

use keel_ir::{LaneIndices, Lanes, Node, Op, Type, Value, VectorBits, VectorQuery};

use super::Simplifier;
use crate::rules::Rewriter;

/// A shuffle that takes the place of two nodes may take as many instructions.
const LONGEST_MERGED_SHUFFLE: u32 = 2;

impl Simplifier<'_, '_> {
    pub(super) fn rewrite_vector(&mut self, node: &Node) -> Option<Value> {
        if !self.allows("for vectors") {
            return None;
        }
        if let Some(bits) = self.function.fold_vector(node) {
            return Some(self.function.constant_vector(bits));
        }
        let (first, lanes) = (self.function[node.arg(0)], node.lanes());
        match node.op {
            Op::ExtractLane | Op::Half | Op::Splat if first.op == Op::Undefined => {
                Some(self.function.undefined(node.ty))
            }
            Op::Lanewise => self.lanewise_identity(node),
            Op::LanewiseUnary if lanes.op == Op::Not => self.inverse(node.arg(0)),
            Op::Blend => self.simplify_blend(node),
            Op::ExtractLane => self.known_lane(&first, lanes),
            Op::InsertLane => self.simplify_insertion(node),
            Op::Splat if self.is_lane_of(&first, node.ty) => {
                let indices = LaneIndices::from_elem(first.lanes().index, lanes.count(node.ty));
                self.cheap_shuffle(lanes.ty, [first.arg(0); 2], &indices, LONGEST_MERGED_SHUFFLE)
            }
            Op::Shuffle => self.simplify_shuffle(node),
            Op::Half if first.op == Op::Concat => Some(first.arg(lanes.index.into())),
            Op::Half if first.op == Op::Splat && first.lanes().ty.bytes() < node.ty.bytes() => {
                Some(
                    self.make(
                        Node::new(Op::Splat, node.ty, first.args()).with_lanes(first.lanes()),
                    ),
                )
            }
            Op::Concat => self.simplify_concatenation(node),
            _ => None,
        }
    }

    fn make_vector(&mut self, op: Op, lanes: Lanes, operands: &[Value]) -> Value {
        self.make(self.function.vector_node(op, lanes, operands))
    }

    fn make_not(&mut self, vector: Value) -> Value {
        self.make_vector(Op::LanewiseUnary, Lanes::each(Op::Not, Type::I64), &[vector])
    }

    fn make_and(&mut self, a: Value, b: Value) -> Value {
        self.make_vector(Op::Lanewise, Lanes::each(Op::And, Type::I64), &[a, b])
    }

    fn is_filled_with(&self, vector: Value, byte: u8) -> bool {
        self.function.uniform_constant(vector, Type::I8) == Some(byte.into())
    }

    fn is_lane_of(&self, scalar: &Node, ty: Type) -> bool {
        scalar.op == Op::ExtractLane && self.function.ty(scalar.arg(0)) == ty
    }

    fn lanewise_identity(&mut self, node: &Node) -> Option<Value> {
        let (a, b, lanes) = (node.arg(0), node.arg(1), node.lanes());
        let (is_zero, is_ones) = (self.is_filled_with(b, 0), self.is_filled_with(b, u8::MAX));
        match lanes.op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr if is_zero => {
                Some(a)
            }
            Op::Add | Op::Or | Op::Xor if self.is_filled_with(a, 0) => Some(b),
            Op::And | Op::Mul if is_zero => Some(b),
            Op::And if is_ones => Some(a),
            Op::Or if is_ones => Some(b),
            Op::Xor if is_ones => Some(self.make_not(a)),
            Op::And | Op::Or if a == b => Some(a),
            Op::Xor | Op::Sub if a == b => Some(self.function.filled_constant(node.ty, 0)),
            Op::Eq if a == b => Some(self.function.filled_constant(node.ty, u8::MAX)),
            Op::Mul => {
                let factor = self
                    .function
                    .uniform_constant(b, lanes.ty)
                    .filter(|it| it.is_power_of_two())?;
                let count = self.function.uniform_vector(node.ty, lanes.ty, factor.ilog2().into());
                Some(self.make_vector(Op::Lanewise, Lanes::each(Op::Shl, lanes.ty), &[a, count]))
            }
            _ => None,
        }
    }

    /// The vector with the other bits, if that is simpler than this one.
    fn inverse(&mut self, vector: Value) -> Option<Value> {
        let node = self.function[vector];
        let (op, operands) = match node.lane_op()? {
            Op::Not => return Some(node.arg(0)),
            Op::Ne => (Op::Eq, [node.arg(0), node.arg(1)]),
            Op::SLe => (Op::SLt, [node.arg(1), node.arg(0)]),
            _ => return None,
        };
        Some(self.make_vector(Op::Lanewise, Lanes::each(op, node.lanes().ty), &operands))
    }

    fn simplify_blend(&mut self, node: &Node) -> Option<Value> {
        let &[mask, a, b] = node.args() else { return None };
        if a == b || self.is_filled_with(mask, u8::MAX) {
            Some(a)
        } else if self.is_filled_with(mask, 0) {
            Some(b)
        } else if self.function.as_extreme(node).is_some() {
            None
        } else if self.is_filled_with(b, 0) {
            Some(self.make_and(mask, a))
        } else if self.is_filled_with(a, 0) {
            let others = self.make_not(mask);
            Some(self.make_and(others, b))
        } else if self.is_filled_with(a, u8::MAX) {
            Some(self.make_vector(Op::Lanewise, Lanes::each(Op::Or, Type::I64), &[mask, b]))
        } else if let Some(step) = self.masked_step(node) {
            Some(step)
        } else {
            let inverse = self.inverse(mask)?;
            Some(self.make_vector(Op::Blend, node.lanes(), &[inverse, b, a]))
        }
    }

    /// `blend m, (add x, y), x` as `add x, (and m, y)`.
    fn masked_step(&mut self, blend: &Node) -> Option<Value> {
        let &[mask, stepped, kept] = blend.args() else { return None };
        let step = self.function[stepped];
        let is_step = matches!(step.lane_op(), Some(Op::Add | Op::Sub | Op::Or | Op::Xor))
            && step.lanes().ty.bytes() == blend.lanes().ty.bytes()
            && step.arg(0) == kept
            && self.used_once(stepped);
        is_step.then(|| {
            let term = self.make_and(mask, step.arg(1));
            self.make_vector(Op::Lanewise, step.lanes(), &[kept, term])
        })
    }

    /// A lane of a vector, from what the vector was made of.
    fn known_lane(&mut self, vector: &Node, wanted: Lanes) -> Option<Value> {
        let own = vector.op.has_lanes().then(|| vector.lanes())?;
        let is_alike = own.ty.bytes() == wanted.ty.bytes();
        let (index, count) = (usize::from(wanted.index), wanted.count(vector.ty));
        let bytes = |lanes: Lanes| {
            let start = u32::from(lanes.index) * lanes.ty.bytes();
            start..start + lanes.ty.bytes()
        };
        let (source, index) = match vector.op {
            Op::Splat if is_alike => {
                return Some(self.convert(Op::Bitcast, wanted.ty, vector.arg(0)));
            }
            Op::InsertLane if bytes(own) == bytes(wanted) => {
                return Some(self.convert(Op::Bitcast, wanted.ty, vector.arg(1)));
            }
            Op::InsertLane
                if bytes(own).end <= bytes(wanted).start
                    || bytes(wanted).end <= bytes(own).start =>
            {
                (vector.arg(0), index)
            }
            Op::Concat => (vector.arg(2 * index / count), index % (count / 2)),
            Op::Half if vector.ty == Type::V64 => {
                (vector.arg(0), usize::from(own.index) * count + index)
            }
            Op::Shuffle if is_alike => {
                let from = usize::from(self.function.shuffle_indices(vector)?[index]);
                (vector.arg(from / count), from % count)
            }
            _ => return None,
        };
        Some(self.make_vector(Op::ExtractLane, Lanes::at(wanted.ty, index as u8), &[source]))
    }

    fn simplify_insertion(&mut self, node: &Node) -> Option<Value> {
        let (vector, scalar) = (self.function[node.arg(0)], self.function[node.arg(1)]);
        let lanes = node.lanes();
        if scalar.op == Op::Undefined {
            return Some(node.arg(0));
        }
        if vector.op == Op::InsertLane && vector.lanes() == lanes {
            return Some(self.make_vector(Op::InsertLane, lanes, &[vector.arg(0), node.arg(1)]));
        }
        if !self.is_lane_of(&scalar, node.ty) {
            return None;
        }
        let count = lanes.count(node.ty) as u8;
        let mut indices: LaneIndices = (0..count).collect();
        indices[usize::from(lanes.index)] = count + scalar.lanes().index;
        self.cheap_shuffle(lanes.ty, [node.arg(0), scalar.arg(0)], &indices, LONGEST_MERGED_SHUFFLE)
    }

    fn simplify_concatenation(&mut self, node: &Node) -> Option<Value> {
        let [low, high] = [0, 1].map(|index| self.function[node.arg(index)]);
        if low.op != high.op || !low.op.has_lanes() {
            return None;
        }
        let sources = [low.arg(0), high.arg(0)];
        let (lane, indices): (Type, LaneIndices) = match low.op {
            Op::Half => {
                let count = Lanes::ANY.count(low.ty) as u8;
                let starts = [low.lanes().index * count, (2 + high.lanes().index) * count];
                (Type::I64, starts.into_iter().flat_map(|start| start..start + count).collect())
            }
            Op::Narrow if low.lanes() == high.lanes() && low.lanes().op == Op::Truncate => {
                let lane = low.lanes().ty.halved()?;
                (lane, (0..Lanes::of(lane).count(node.ty) as u8).map(|index| 2 * index).collect())
            }
            _ => return None,
        };
        self.cheap_shuffle(lane, sources, &indices, if low.op == Op::Half { 1 } else { u32::MAX })
    }

    /// Drops an operand that is not read, and merges in a shuffle that is the only operand.
    fn simplify_shuffle(&mut self, node: &Node) -> Option<Value> {
        let indices = self.function.shuffle_indices(node)?;
        let (lane, count) = (node.lanes().ty, indices.len() as u8);
        let operand_of = |index: u8| node.arg(usize::from(index / count));
        let source = operand_of(indices[0]);
        if indices.iter().any(|&index| operand_of(index) != source) {
            return None;
        }
        let own: LaneIndices = indices.iter().map(|index| index % count).collect();
        if own.iter().copied().eq(0..count) {
            return Some(source);
        }
        if own != indices || node.arg(0) != node.arg(1) {
            return Some(self.make_shuffle(lane, [source; 2], &own));
        }
        let inner = self.function[source];
        if inner.op != Op::Shuffle
            || inner.lanes().ty.bytes() != lane.bytes()
            || !self.used_once(source)
        {
            return None;
        }
        let inner_indices = self.function.shuffle_indices(&inner)?;
        let merged: LaneIndices =
            own.iter().map(|&index| inner_indices[usize::from(index)]).collect();
        self.cheap_shuffle(lane, [inner.arg(0), inner.arg(1)], &merged, LONGEST_MERGED_SHUFFLE)
    }

    /// A shuffle, if the target does it in at most `most` instructions.
    fn cheap_shuffle(
        &mut self,
        lane: Type,
        sources: [Value; 2],
        indices: &[u8],
        most: u32,
    ) -> Option<Value> {
        let limit = indices.len() as u8 * if sources[0] == sources[1] { 1 } else { 2 };
        let indices: LaneIndices = indices.iter().map(|index| index % limit).collect();
        let cost = self.cx.vector_cost(&VectorQuery::shuffle(
            self.function.ty(sources[0]),
            lane,
            &indices,
        ))?;
        (cost.size <= most).then(|| self.make_shuffle(lane, sources, &indices))
    }

    fn make_shuffle(&mut self, lane: Type, [a, b]: [Value; 2], indices: &[u8]) -> Value {
        let bits = VectorBits::from_lanes(self.function.ty(a), lane, |index| indices[index].into());
        let indices = self.function.constant_vector(bits);
        self.make_vector(Op::Shuffle, Lanes::of(lane), &[a, b, indices])
    }
}
