//! Division by a constant as a multiplication, after Granlund and Montgomery.
//!
//! ```text
//! udiv.i32 x, 10     =>     trunc ((zext x) * 0xcccccccd >> 35)
//! ```

use keel_ir::{Cursor, Flags, Op, Type, Value};

/// Any of the four divisions of an `I32` or `I64` by a constant other than zero.
pub fn by_constant(
    cursor: &mut Cursor<'_>,
    op: Op,
    flags: Flags,
    dividend: Value,
    divisor: u64,
) -> Value {
    let ty = cursor.ty(dividend);
    let signed_divisor = ty.signed(divisor.into()) as i64;
    let quotient = match op {
        Op::SDiv if flags.contains(Flags::EXACT) => {
            exact_quotient(cursor, dividend, signed_divisor)
        }
        Op::SDiv | Op::SRem => {
            let magnitude = signed_divisor.unsigned_abs();
            let quotient = Integers { cursor, ty }.signed_quotient(dividend, magnitude);
            if signed_divisor < 0 { cursor.unary(Op::Neg, quotient) } else { quotient }
        }
        _ => Integers { cursor, ty }.unsigned_quotient(dividend, divisor),
    };
    if matches!(op, Op::SDiv | Op::UDiv) {
        return quotient;
    }
    let multiple = cursor.binary_int(Op::Mul, quotient, signed_divisor);
    cursor.binary(Op::Sub, dividend, multiple)
}

/// The quotients of a vector's lanes and a divisor that is positive in such a lane.
pub fn of_lanes(
    cursor: &mut Cursor<'_>,
    dividend: Value,
    lane: Type,
    is_signed: bool,
    divisor: u64,
) -> Value {
    let mut lanes = Integers { cursor, ty: lane };
    if is_signed {
        lanes.signed_quotient(dividend, divisor)
    } else {
        lanes.unsigned_quotient(dividend, divisor)
    }
}

/// The least `shift`, and the multiplier `2^(bits + shift) / divisor` rounded up, for which the
/// rounding error stays too small to change the quotient of a dividend of `precision` bits.
fn multiplier(divisor: u64, bits: u32, precision: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let mut shift = 0;
    loop {
        let below_power = u128::MAX >> (128 - bits - shift);
        let error = divisor - 1 - below_power % divisor;
        if error <= 1 << (shift + bits - precision) {
            return (below_power / divisor + 1, shift);
        }
        shift += 1;
    }
}

/// Computes on integers of one type, alone or in the lanes of vectors.
struct Integers<'c, 'f> {
    cursor: &'c mut Cursor<'f>,
    ty: Type,
}

impl Integers<'_, '_> {
    fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        if self.cursor.ty(left).is_vector() {
            self.cursor.lanewise(op, self.ty, left, right)
        } else {
            self.cursor.binary(op, left, right)
        }
    }

    fn with(&mut self, op: Op, left: Value, number: u64) -> Value {
        let right = match self.cursor.ty(left) {
            ty if ty.is_vector() => self.cursor.function.uniform_vector(ty, self.ty, number),
            ty => self.cursor.int(ty, number as i64),
        };
        self.binary(op, left, right)
    }

    fn unsigned_quotient(&mut self, dividend: Value, divisor: u64) -> Value {
        if divisor.is_power_of_two() {
            return self.with(Op::LShr, dividend, divisor.ilog2().into());
        }
        let (factor, shift) = multiplier(divisor, self.ty.bits(), self.ty.bits());
        let fits = factor <= self.ty.mask();
        if self.cursor.ty(dividend) == Type::I32 {
            let wide = self.cursor.convert(Op::ZeroExtend, Type::I64, dividend);
            let quotient = if fits {
                let product = self.with(Op::Mul, wide, factor as u64);
                self.with(Op::LShr, product, (32 + shift).into())
            } else {
                self.with(Op::UMulHigh, wide, u64::MAX / divisor + 1)
            };
            return self.cursor.convert(Op::Truncate, Type::I32, quotient);
        }
        let high = self.with(Op::UMulHigh, dividend, factor as u64);
        if fits {
            return self.with(Op::LShr, high, shift.into());
        }
        // The multiplier's extra bit adds the dividend; halve first, so that the sum cannot overflow.
        let difference = self.binary(Op::Sub, dividend, high);
        let half = self.with(Op::LShr, difference, 1);
        let mean = self.binary(Op::Add, half, high);
        self.with(Op::LShr, mean, (shift - 1).into())
    }

    /// Of a signed dividend and a positive divisor.
    fn signed_quotient(&mut self, dividend: Value, divisor: u64) -> Value {
        if divisor == 1 {
            return dividend;
        }
        let bits = self.ty.bits();
        let sign = self.with(Op::AShr, dividend, (bits - 1).into());
        if divisor.is_power_of_two() {
            let bias = self.with(Op::LShr, sign, (bits - divisor.ilog2()).into());
            let biased = self.binary(Op::Add, dividend, bias);
            return self.with(Op::AShr, biased, divisor.ilog2().into());
        }
        let rounded_down = self.signed_product(dividend, multiplier(divisor, bits, bits - 1));
        self.binary(Op::Sub, rounded_down, sign)
    }

    /// `dividend * factor >> (bits + shift)`, for an unsigned factor of the dividend's width.
    fn signed_product(&mut self, dividend: Value, (factor, shift): (u128, u32)) -> Value {
        if self.cursor.ty(dividend) == Type::I32 {
            let wide = self.cursor.convert(Op::SignExtend, Type::I64, dividend);
            let product = self.with(Op::Mul, wide, factor as u64);
            let shifted = self.with(Op::AShr, product, (32 + shift).into());
            return self.cursor.convert(Op::Truncate, Type::I32, shifted);
        }
        let mut high = self.with(Op::SMulHigh, dividend, factor as u64);
        if self.ty.signed(factor) < 0 {
            high = self.binary(Op::Add, high, dividend);
        }
        self.with(Op::AShr, high, shift.into())
    }
}

/// With no remainder, dividing by an odd number is multiplying by its inverse modulo `2^64`.
fn exact_quotient(cursor: &mut Cursor<'_>, dividend: Value, divisor: i64) -> Value {
    /// Newton's iteration starts with 3 right bits, and doubles them each time.
    const STEPS: usize = 5;
    let odd = divisor >> divisor.trailing_zeros();
    let improve =
        |inverse: i64, _| inverse.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(inverse)));
    let count = cursor.int(cursor.ty(dividend), divisor.trailing_zeros().into());
    let shifted = cursor.binary_with(Op::AShr, Flags::EXACT, dividend, count);
    cursor.binary_int(Op::Mul, shifted, (0..STEPS).fold(odd, improve))
}

#[cfg(test)]
mod tests {
    use keel_ir::{Block, EntityRef, Function, Location, SignatureId, Symbol, fold};

    use super::*;

    /// Numbers around every power of two and around some of their fractions, of both signs.
    fn telling_numbers() -> Vec<u64> {
        let landmarks = (0..64).flat_map(|power| [1, 3, 7, 10].map(|part| (1u64 << power) / part));
        let near = landmarks.flat_map(|number| [number.wrapping_sub(1), number, number + 1]);
        near.chain(0..30).flat_map(|number| [number, number.wrapping_neg()]).collect()
    }

    /// The cursor folds constants, so the expansion of a constant division is its result.
    #[test]
    fn expansions_agree_with_division() {
        let numbers = telling_numbers();
        let cases = [
            (Op::SDiv, Flags::NONE),
            (Op::SDiv, Flags::EXACT),
            (Op::SRem, Flags::NONE),
            (Op::UDiv, Flags::NONE),
        ];
        for (ty, (op, flags)) in
            [Type::I32, Type::I64].into_iter().flat_map(|ty| cases.map(|case| (ty, case)))
        {
            for divisor in numbers.iter().step_by(5).map(|&number| u128::from(number) & ty.mask()) {
                let mut function = Function::new(Symbol::new(0), SignatureId::new(0));
                let cursor = &mut Cursor::new(&mut function, Block::ENTRY, Location::default());
                for dividend in
                    numbers.iter().step_by(3).map(|&number| u128::from(number) & ty.mask())
                {
                    let Some(expected) = fold::binary(op, ty, dividend, divisor) else { continue };
                    if !fold::breaks_promise(op, flags, ty, dividend, divisor) {
                        let operand = cursor.constant(ty, dividend);
                        let result = by_constant(cursor, op, flags, operand, divisor as u64);
                        assert_eq!(
                            cursor.function.as_constant(result),
                            Some(expected),
                            "{op:?}.{ty} {dividend}, {divisor}"
                        );
                    }
                }
            }
        }
    }
}
