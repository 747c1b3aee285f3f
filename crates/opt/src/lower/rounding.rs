//! Expansions of rounding to whole numbers, and of minimum and maximum, for a scalar or for each lane.
//!
//! ```text
//! frint x     =>     the sign of x, on (x + m) - m, where m has that sign and is too large for a fraction
//! ```

use keel_ir::{Cursor, Lanes, Node, Op, Type, Value, VectorQuery, fold};

use crate::context::Context;

pub fn is_expanded_here(op: Op) -> bool {
    op.is_rounding() || matches!(op, Op::FMin | Op::FMax)
}

/// Whether the target has an instruction for one of these operations, on a scalar and on lanes alike.
pub fn is_native(cx: &Context<'_>, op: Op, ty: Type) -> bool {
    let outer = if op.is_rounding() { Op::LanewiseUnary } else { Op::Lanewise };
    cx.vector_cost(&VectorQuery::new(outer, Type::V128, Lanes::each(op, ty))).is_some()
}

/// Works in a vector register if there is one, where a choice takes no branch.
pub fn expand_scalar(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) -> Value {
    if cx.target.lowering.vectors.is_none() {
        return expand(cursor, node.op, node.ty, node.args());
    }
    let operands: Vec<Value> = node.args().iter().map(|&it| cursor.splat(Type::V128, it)).collect();
    let result = expand(cursor, node.op, node.ty, &operands);
    cursor.extract_lane(node.ty, result, 0)
}

/// The operands are numbers of type `lane`, or vectors of them.
pub fn expand(cursor: &mut Cursor<'_>, op: Op, lane: Type, operands: &[Value]) -> Value {
    let mut numbers = Numbers { ty: cursor.ty(operands[0]), cursor, lane };
    match *operands {
        [a, b] => numbers.extreme(op, a, b),
        _ => numbers.round(op, operands[0]),
    }
}

struct Numbers<'c, 'f> {
    cursor: &'c mut Cursor<'f>,
    ty: Type,
    lane: Type,
}

impl Numbers<'_, '_> {
    fn round(&mut self, op: Op, x: Value) -> Value {
        let fraction_bits =
            if self.lane == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
        let limit = self.number(2f64.powi(fraction_bits as i32));
        // Comparing a NaN would signal, so one goes the way of the numbers that are whole already.
        let (argument, is_nan) = (x, self.apply(Op::FUnordered, x, x));
        let x = self.choose(is_nan, limit, x);
        let magnitude = self.magnitude_of(x);
        let may_have_fraction = self.apply(Op::FLt, magnitude, limit);
        // Those stay out of the sums, which could be inexact or overflow.
        let x = self.or_zero(may_have_fraction, x);
        let (sign, magnitude) = (self.sign_of(x), self.magnitude_of(x));
        let signed_limit = self.bitwise(Op::Or, limit, sign);
        let shifted = self.apply(Op::FAdd, x, signed_limit);
        let near = self.apply(Op::FSub, shifted, signed_limit);
        let whole = match op {
            Op::FFloor => self.step_if_less([x, near], near, -1.0),
            Op::FCeil => self.step_if_less([near, x], near, 1.0),
            Op::FTruncate => self.truncate(magnitude, near),
            Op::FRound => {
                let truncated = self.truncate(magnitude, near);
                let fraction = self.apply(Op::FSub, magnitude, truncated);
                let half = self.number(0.5);
                let is_large = self.apply(Op::FLe, half, fraction);
                self.step_if(is_large, truncated, 1.0)
            }
            _ => near,
        };
        let whole = self.magnitude_of(whole);
        let whole = self.bitwise(Op::Or, whole, sign);
        self.choose(may_have_fraction, whole, argument)
    }

    /// `near` is a whole number next to one with this magnitude.
    fn truncate(&mut self, magnitude: Value, near: Value) -> Value {
        let near = self.magnitude_of(near);
        self.step_if_less([magnitude, near], near, -1.0)
    }

    fn step_if_less(&mut self, [a, b]: [Value; 2], value: Value, step: f64) -> Value {
        let is_less = self.apply(Op::FLt, a, b);
        self.step_if(is_less, value, step)
    }

    fn step_if(&mut self, condition: Value, value: Value, step: f64) -> Value {
        let step = self.number(step);
        let step = self.or_zero(condition, step);
        self.apply(Op::FAdd, value, step)
    }

    /// No NaN reaches the comparison, which would signal.
    fn extreme(&mut self, op: Op, a: Value, b: Value) -> Value {
        let is_number = |it: Value| {
            let bits = self
                .cursor
                .function
                .vector_constant(it)
                .filter(|_| self.cursor.function.is_uniform(it, self.lane));
            bits.is_some_and(|bits| !fold::is_nan(self.lane, bits.lane(self.lane, 0).into()))
        };
        if self.ty.is_vector() && is_number(b) {
            let is_nan = self.apply(Op::FUnordered, a, a);
            let a = self.choose(is_nan, b, a);
            return self.extreme_of_numbers(op, a, b);
        }
        let [a_is_nan, b_is_nan] = [a, b].map(|it| self.apply(Op::FUnordered, it, it));
        let (zero, is_unordered) = (self.number(0.0), self.apply(Op::FUnordered, a, b));
        let [first, second] = [a, b].map(|it| self.choose(is_unordered, zero, it));
        let of_numbers = self.extreme_of_numbers(op, first, second);
        let (only_a, only_b) = (self.or_zero(b_is_nan, a), self.or_zero(a_is_nan, b));
        let of_nans = self.bitwise(Op::Or, only_a, only_b);
        self.bitwise(Op::Or, of_numbers, of_nans)
    }

    fn extreme_of_numbers(&mut self, op: Op, a: Value, b: Value) -> Value {
        let is_less = self.apply(Op::FLt, a, b);
        if op == Op::FMin { self.choose(is_less, a, b) } else { self.choose(is_less, b, a) }
    }

    fn bits(&mut self, bits: u128) -> Value {
        match self.ty.is_vector() {
            true => self.cursor.function.uniform_vector(self.ty, self.lane, bits as u64),
            false => self.cursor.constant(self.ty, bits),
        }
    }

    fn number(&mut self, number: f64) -> Value {
        self.bits(fold::float_bits(self.lane, number))
    }

    fn sign_of(&mut self, value: Value) -> Value {
        let mask = self.bits(fold::sign_bit(self.lane));
        self.bitwise(Op::And, value, mask)
    }

    fn magnitude_of(&mut self, value: Value) -> Value {
        let mask = self.bits(fold::sign_bit(self.lane) - 1);
        self.bitwise(Op::And, value, mask)
    }

    fn apply(&mut self, op: Op, a: Value, b: Value) -> Value {
        match self.ty.is_vector() {
            true => self.cursor.lanewise(op, self.lane, a, b),
            false => self.cursor.binary(op, a, b),
        }
    }

    fn bitwise(&mut self, op: Op, a: Value, b: Value) -> Value {
        if self.ty.is_vector() {
            return self.cursor.lanewise(op, Type::I64, a, b);
        }
        let int = self.lane.same_size_int();
        let [a, b] = [a, b].map(|it| self.cursor.convert(Op::Bitcast, int, it));
        let bits = self.cursor.binary(op, a, b);
        self.cursor.convert(Op::Bitcast, self.ty, bits)
    }

    fn choose(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.ty.is_vector() {
            true => {
                self.cursor.vector(Op::Blend, Lanes::of(self.lane), &[condition, if_true, if_false])
            }
            false => self.cursor.select(condition, if_true, if_false),
        }
    }

    fn or_zero(&mut self, condition: Value, value: Value) -> Value {
        if self.ty.is_vector() {
            return self.bitwise(Op::And, condition, value);
        }
        let zero = self.number(0.0);
        self.choose(condition, value, zero)
    }
}
