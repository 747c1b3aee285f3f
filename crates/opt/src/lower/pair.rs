//! 128-bit arithmetic on pairs of `I64` values, without branches.

use keel_ir::{Cursor, Op, Type, Value};

#[derive(Clone, Copy)]
pub struct Pair {
    pub low: Value,
    pub high: Value,
}

impl Pair {
    pub fn zero(cursor: &mut Cursor<'_>) -> Pair {
        let zero = cursor.int(Type::I64, 0);
        Pair { low: zero, high: zero }
    }

    pub fn extend(cursor: &mut Cursor<'_>, narrow: Value, signed: bool) -> Pair {
        let low = cursor.resize(Type::I64, narrow, signed);
        let high =
            if signed { cursor.binary_int(Op::AShr, low, 63) } else { cursor.int(Type::I64, 0) };
        Pair { low, high }
    }

    pub fn select(
        cursor: &mut Cursor<'_>,
        condition: Value,
        if_true: Pair,
        if_false: Pair,
    ) -> Pair {
        let low = cursor.select(condition, if_true.low, if_false.low);
        Pair { low, high: cursor.select(condition, if_true.high, if_false.high) }
    }

    pub fn bitwise(self, cursor: &mut Cursor<'_>, op: Op, other: Pair) -> Pair {
        Pair {
            low: cursor.binary(op, self.low, other.low),
            high: cursor.binary(op, self.high, other.high),
        }
    }

    pub fn add(self, cursor: &mut Cursor<'_>, other: Pair) -> Pair {
        let sum = self.bitwise(cursor, Op::Add, other);
        let carry = cursor.binary(Op::ULt, sum.low, other.low);
        let carry = cursor.resize(Type::I64, carry, false);
        Pair { high: cursor.binary(Op::Add, sum.high, carry), ..sum }
    }

    pub fn subtract(self, cursor: &mut Cursor<'_>, other: Pair) -> Pair {
        let difference = self.bitwise(cursor, Op::Sub, other);
        let borrow = cursor.binary(Op::ULt, self.low, other.low);
        let borrow = cursor.resize(Type::I64, borrow, false);
        Pair { high: cursor.binary(Op::Sub, difference.high, borrow), ..difference }
    }

    /// The full product of two unsigned halves.
    fn product(cursor: &mut Cursor<'_>, a: Value, b: Value) -> Pair {
        Pair { low: cursor.binary(Op::Mul, a, b), high: cursor.binary(Op::UMulHigh, a, b) }
    }

    fn is_sign_extended(self, cursor: &Cursor<'_>) -> bool {
        let high = &cursor.function[self.high];
        high.op == Op::AShr
            && high.arg(0) == self.low
            && cursor.function.as_signed(high.arg(1)) == Some(63)
    }

    pub fn multiply(self, cursor: &mut Cursor<'_>, other: Pair) -> Pair {
        if self.is_sign_extended(cursor) && other.is_sign_extended(cursor) {
            let low = cursor.binary(Op::Mul, self.low, other.low);
            return Pair { low, high: cursor.binary(Op::SMulHigh, self.low, other.low) };
        }
        let Pair { low, mut high } = Pair::product(cursor, self.low, other.low);
        for (a, b) in [(self.low, other.high), (self.high, other.low)] {
            let cross = cursor.binary(Op::Mul, a, b);
            high = cursor.binary(Op::Add, high, cross);
        }
        Pair { low, high }
    }

    /// The upper 128 bits of the 256-bit product.
    pub fn high_product(self, cursor: &mut Cursor<'_>, other: Pair, signed: bool) -> Pair {
        let multiply_add = |cursor: &mut Cursor<'_>, a, b, half| {
            let addend = Pair::extend(cursor, half, false);
            Pair::product(cursor, a, b).add(cursor, addend)
        };
        let lowest = Pair::product(cursor, self.low, other.low);
        let first_cross = multiply_add(cursor, self.high, other.low, lowest.high);
        let second_cross = multiply_add(cursor, self.low, other.high, first_cross.low);
        let carry = Pair::extend(cursor, second_cross.high, false);
        let mut high =
            multiply_add(cursor, self.high, other.high, first_cross.high).add(cursor, carry);
        for (factor, cofactor) in [(self, other), (other, self)].into_iter().filter(|_| signed) {
            let sign = cursor.binary_int(Op::AShr, factor.high, 63);
            let excess = cofactor.bitwise(cursor, Op::And, Pair { low: sign, high: sign });
            high = high.subtract(cursor, excess);
        }
        high
    }

    pub fn shift(self, cursor: &mut Cursor<'_>, op: Op, count: Value) -> Pair {
        let is_left = op == Op::Shl;
        // Bits move from the `giver` half into the `taker` half.
        let (giver, taker) = if is_left { (self.low, self.high) } else { (self.high, self.low) };
        let (forward, backward) = if is_left { (Op::Shl, Op::LShr) } else { (Op::LShr, Op::Shl) };
        let within = cursor.binary_int(Op::And, count, 63);
        let given = cursor.binary(op, giver, within);
        // In two steps, so that a count of zero does not become a shift by 64.
        let (first_step, rest) =
            (cursor.binary_int(backward, giver, 1), cursor.binary_int(Op::Xor, within, 63));
        let (carried, kept) =
            (cursor.binary(backward, first_step, rest), cursor.binary(forward, taker, within));
        let taken = cursor.binary(Op::Or, kept, carried);
        let filler = if op == Op::AShr {
            cursor.binary_int(Op::AShr, giver, 63)
        } else {
            cursor.int(Type::I64, 0)
        };
        let is_short = cursor.binary_int(Op::ULt, count, 64);
        let (giver, taker) =
            (cursor.select(is_short, given, filler), cursor.select(is_short, taken, given));
        if is_left { Pair { low: giver, high: taker } } else { Pair { low: taker, high: giver } }
    }

    pub fn rotate_left(self, cursor: &mut Cursor<'_>, count: Value) -> Pair {
        let negated = cursor.unary(Op::Neg, count);
        let [left, right] = [count, negated].map(|count| cursor.binary_int(Op::And, count, 127));
        let wrapped = self.shift(cursor, Op::LShr, right);
        self.shift(cursor, Op::Shl, left).bitwise(cursor, Op::Or, wrapped)
    }

    pub fn count_bits(self, cursor: &mut Cursor<'_>, op: Op) -> Pair {
        let (first, second) =
            if op == Op::LeadingZeros { (self.high, self.low) } else { (self.low, self.high) };
        let (in_first, in_second) = (cursor.unary(op, first), cursor.unary(op, second));
        let count = if op == Op::PopCount {
            cursor.binary(Op::Add, in_first, in_second)
        } else {
            let (is_zero, beyond) =
                (cursor.binary_int(Op::Eq, first, 0), cursor.binary_int(Op::Add, in_second, 64));
            cursor.select(is_zero, beyond, in_first)
        };
        Pair::extend(cursor, count, false)
    }

    pub fn compare(self, cursor: &mut Cursor<'_>, op: Op, other: Pair) -> Value {
        if matches!(op, Op::Eq | Op::Ne) {
            let difference = self.bitwise(cursor, Op::Xor, other);
            let any = cursor.binary(Op::Or, difference.low, difference.high);
            return cursor.binary_int(op, any, 0);
        }
        let unsigned = if matches!(op, Op::SLt | Op::ULt) { Op::ULt } else { Op::ULe };
        let by_low = cursor.binary(unsigned, self.low, other.low);
        let (is_tie, by_high) = (
            cursor.binary(Op::Eq, self.high, other.high),
            cursor.binary(op, self.high, other.high),
        );
        cursor.select(is_tie, by_low, by_high)
    }
}
