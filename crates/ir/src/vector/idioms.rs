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
    Saturating(Saturation, Value, Value),
}

/// A sum or difference that stops at the ends of its lane's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Saturation {
    pub subtracts: bool,
    pub is_signed: bool,
}

impl Cursor<'_> {
    fn with_uniform(&mut self, op: Op, lane: Type, vector: Value, bits: u64) -> Value {
        let uniform = self.function.uniform_vector(self.ty(vector), lane, bits);
        self.lanewise(op, lane, vector, uniform)
    }

    /// Keeps signed lanes from `low` to `high`, in the shape that [`Function::without_clamp`] finds.
    pub fn clamp(&mut self, lane: Type, vector: Value, [low, high]: [i64; 2]) -> Value {
        let ty = self.ty(vector);
        let [low, high] = [low, high].map(|it| self.function.uniform_vector(ty, lane, it as u64));
        let is_above = self.lanewise(Op::SLt, lane, low, vector);
        let raised = self.vector(Op::Blend, Lanes::of(lane), &[is_above, vector, low]);
        let is_below = self.lanewise(Op::SLt, lane, raised, high);
        self.vector(Op::Blend, Lanes::of(lane), &[is_below, raised, high])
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
            Idiom::Saturating(kind, a, b) => return self.saturating(kind, lane, a, b),
            Idiom::SumOfHalves(a) => (Op::Add, self.halves_of_lanes(lane, a, false)),
            Idiom::SumOfProducts(a, b) => {
                let [a, b] = [a, b].map(|it| self.halves_of_lanes(lane, it, true));
                (Op::Add, [0, 1].map(|half| self.lanewise(Op::Mul, lane, a[half], b[half])))
            }
        };
        self.lanewise(op, lane, left, right)
    }

    fn saturating(&mut self, kind: Saturation, lane: Type, a: Value, b: Value) -> Value {
        let wrapped = self.lanewise(if kind.subtracts { Op::Sub } else { Op::Add }, lane, a, b);
        match kind {
            Saturation { is_signed: false, subtracts: false } => {
                let carries = self.lanewise(Op::ULt, lane, wrapped, a);
                self.lanewise(Op::Or, lane, wrapped, carries)
            }
            Saturation { is_signed: false, subtracts: true } => {
                let is_positive = self.lanewise(Op::ULt, lane, b, a);
                self.lanewise(Op::And, lane, wrapped, is_positive)
            }
            Saturation { is_signed: true, subtracts } => {
                let changed = self.lanewise(Op::Xor, lane, wrapped, a);
                let may_change =
                    self.lanewise(Op::Xor, lane, if subtracts { a } else { wrapped }, b);
                let both = self.lanewise(Op::And, lane, changed, may_change);
                let overflows = self.with_uniform(Op::SLt, lane, both, 0);
                let signs = self.with_uniform(Op::SLt, lane, wrapped, 0);
                let end = self.with_uniform(Op::Xor, lane, signs, 1 << (lane.bits() - 1));
                self.vector(Op::Blend, Lanes::of(lane), &[overflows, end, wrapped])
            }
        }
    }
}

impl Function {
    /// The idiom that ends in this node, and its lanes.
    pub fn as_idiom(&self, node: &Node) -> Option<(Idiom, Type)> {
        if node.op == Op::Blend {
            return self.as_signed_saturation(node);
        }
        let (Op::Lanewise, &[left, right]) = (node.op, node.args()) else { return None };
        let lane = node.lanes().ty;
        let idiom = match node.lanes().op {
            op @ (Op::Or | Op::And) => {
                let find = |wrapped, mask| self.as_unsigned_saturation(op, wrapped, mask);
                return find(left, right).or_else(|| find(right, left));
            }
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

    /// The operands of a sum or difference, whether it is a difference, and its lanes.
    fn as_sum_or_difference(&self, value: Value) -> Option<([Value; 2], bool, Type)> {
        let node = &self[value];
        let op = node.lane_op().filter(|op| matches!(op, Op::Add | Op::Sub))?;
        Some(([node.arg(0), node.arg(1)], op == Op::Sub, node.lanes().ty))
    }

    fn as_unsigned_saturation(&self, op: Op, wrapped: Value, mask: Value) -> Option<(Idiom, Type)> {
        let ([a, b], subtracts, lane) = self.as_sum_or_difference(wrapped)?;
        let compared = self.operands_of(mask, Op::ULt, lane)?;
        let matches = match subtracts {
            true => op == Op::And && compared == [b, a],
            false => op == Op::Or && (compared == [wrapped, a] || compared == [wrapped, b]),
        };
        matches
            .then_some((Idiom::Saturating(Saturation { subtracts, is_signed: false }, a, b), lane))
    }

    fn as_signed_saturation(&self, blend: &Node) -> Option<(Idiom, Type)> {
        let &[overflows, end, wrapped] = blend.args() else { return None };
        let ([a, b], subtracts, lane) = self.as_sum_or_difference(wrapped)?;
        let signs = self.without_uniform(end, Op::Xor, lane, 1 << (lane.bits() - 1))?;
        let both = self.without_uniform(overflows, Op::SLt, lane, 0)?;
        let [first, second] = self.operands_of(both, Op::And, lane)?;
        let is_xor = |value: Value, [x, y]: [Value; 2]| {
            self.operands_of(value, Op::Xor, lane).is_some_and(|it| it == [x, y] || it == [y, x])
        };
        let other = [if subtracts { a } else { wrapped }, b];
        let tests_overflow = is_xor(first, [wrapped, a]) && is_xor(second, other)
            || is_xor(second, [wrapped, a]) && is_xor(first, other);
        let matches =
            tests_overflow && self.without_uniform(signs, Op::SLt, lane, 0) == Some(wrapped);
        matches
            .then_some((Idiom::Saturating(Saturation { subtracts, is_signed: true }, a, b), lane))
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
