//! Several nodes that some targets have one instruction for. The vectorizer writes them in just
//! these shapes, and a selector that does not look for one is still right.

use crate::{Cursor, Function, Lanes, Node, Op, Type, Value};

/// Each has lanes of the type with which it is made or found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idiom {
    /// Half the sum of unsigned lanes, rounded up.
    Average(Value, Value),
    /// How far unsigned lanes are apart.
    Distance(Value, Value),
    /// The sum of the two unsigned halves of each lane.
    SumOfHalves(Value),
    /// The product of the signed lower halves of two lanes, plus that of their upper halves.
    SumOfProducts(Value, Value),
}

impl Cursor<'_> {
    fn with_uniform(&mut self, op: Op, lane: Type, vector: Value, bits: u64) -> Value {
        let uniform = self.function.uniform_vector(self.ty(vector), lane, bits);
        self.lanewise(op, lane, vector, uniform)
    }

    /// The lower and the upper half of each lane, extended to all of it.
    pub fn halves_of_lanes(&mut self, lane: Type, vector: Value, is_signed: bool) -> [Value; 2] {
        let half = u64::from(lane.bits() / 2);
        if is_signed {
            [self.with_uniform(Op::Shl, lane, vector, half), vector]
                .map(|it| self.with_uniform(Op::AShr, lane, it, half))
        } else {
            [
                self.with_uniform(Op::And, lane, vector, (1 << half) - 1),
                self.with_uniform(Op::LShr, lane, vector, half),
            ]
        }
    }

    pub fn idiom(&mut self, idiom: Idiom, lane: Type) -> Value {
        let (op, [left, right]) = match idiom {
            Idiom::Average(a, b) => {
                let [either, one] = [Op::Or, Op::Xor].map(|op| self.lanewise(op, lane, a, b));
                (Op::Sub, [either, self.with_uniform(Op::LShr, lane, one, 1)])
            }
            Idiom::Distance(a, b) => {
                let less = self.lanewise(Op::ULt, lane, a, b);
                (
                    Op::Sub,
                    [[less, b, a], [less, a, b]]
                        .map(|operands| self.vector(Op::Blend, Lanes::of(lane), &operands)),
                )
            }
            Idiom::SumOfHalves(a) => (Op::Add, self.halves_of_lanes(lane, a, false)),
            Idiom::SumOfProducts(a, b) => {
                let [a, b] = [a, b].map(|it| self.halves_of_lanes(lane, it, true));
                (Op::Add, [0, 1].map(|half| self.lanewise(Op::Mul, lane, a[half], b[half])))
            }
        };
        self.lanewise(op, lane, left, right)
    }
}

impl Function {
    /// The idiom that ends in this node, and its lanes.
    pub fn as_idiom(&self, node: &Node) -> Option<(Idiom, Type)> {
        let (Op::Lanewise, &[left, right]) = (node.op, node.args()) else { return None };
        let lane = node.lanes().ty;
        let idiom = match node.lanes().op {
            Op::Sub => {
                self.as_average(lane, left, right).or_else(|| self.as_distance(lane, left, right))
            }
            Op::Add if lane != Type::I8 => {
                self.as_sum(lane, left, right).or_else(|| self.as_sum(lane, right, left))
            }
            _ => None,
        };
        Some((idiom?, lane))
    }

    fn operands_of(&self, value: Value, op: Op, lane: Type) -> Option<[Value; 2]> {
        let node = &self[value];
        (node.op == Op::Lanewise && node.lanes() == Lanes::each(op, lane))
            .then(|| [node.arg(0), node.arg(1)])
    }

    fn without_uniform(&self, value: Value, op: Op, lane: Type, bits: u64) -> Option<Value> {
        let [vector, uniform] = self.operands_of(value, op, lane)?;
        (self.uniform_constant(uniform, lane) == Some(bits)).then_some(vector)
    }

    fn as_average(&self, lane: Type, left: Value, right: Value) -> Option<Idiom> {
        let [a, b] = self.operands_of(left, Op::Or, lane)?;
        let again =
            self.operands_of(self.without_uniform(right, Op::LShr, lane, 1)?, Op::Xor, lane)?;
        (again == [a, b] || again == [b, a]).then_some(Idiom::Average(a, b))
    }

    fn as_distance(&self, lane: Type, left: Value, right: Value) -> Option<Idiom> {
        let (most, least) = (self.as_extreme(&self[left])?, self.as_extreme(&self[right])?);
        let is_unsigned = [most, least].iter().all(|it| (it.order, it.lane) == (Op::ULt, lane));
        let is_same = [[least.a, least.b], [least.b, least.a]].contains(&[most.a, most.b]);
        (is_unsigned && is_same && most.is_max && !least.is_max)
            .then_some(Idiom::Distance(most.a, most.b))
    }

    fn as_sum(&self, lane: Type, lower: Value, upper: Value) -> Option<Idiom> {
        let half = u64::from(lane.bits() / 2);
        if let Some(vector) = self.without_uniform(upper, Op::LShr, lane, half) {
            return (self.without_uniform(lower, Op::And, lane, (1 << half) - 1) == Some(vector))
                .then_some(Idiom::SumOfHalves(vector));
        }
        let upper_of = |value| self.without_uniform(value, Op::AShr, lane, half);
        let lower_of = |value| self.without_uniform(upper_of(value)?, Op::Shl, lane, half);
        let [a, b] = self.operands_of(upper, Op::Mul, lane)?.map(upper_of);
        let again = self.operands_of(lower, Op::Mul, lane)?.map(lower_of);
        (again == [a, b] || again == [b, a]).then_some(Idiom::SumOfProducts(a?, b?))
    }
}
