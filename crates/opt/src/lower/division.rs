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
        Op::SDiv | Op::SRem => signed_quotient(cursor, dividend, signed_divisor),
        _ => unsigned_quotient(cursor, dividend, divisor),
    };
    if matches!(op, Op::SDiv | Op::UDiv) {
        return quotient;
    }
    let multiple = cursor.binary_int(Op::Mul, quotient, signed_divisor);
    cursor.binary(Op::Sub, dividend, multiple)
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

fn unsigned_quotient(cursor: &mut Cursor<'_>, dividend: Value, divisor: u64) -> Value {
    let ty = cursor.ty(dividend);
    if divisor.is_power_of_two() {
        return cursor.binary_int(Op::LShr, dividend, divisor.ilog2().into());
    }
    let (factor, shift) = multiplier(divisor, ty.bits(), ty.bits());
    let fits = factor <= ty.mask();
    if ty == Type::I32 {
        let wide = cursor.convert(Op::ZeroExtend, Type::I64, dividend);
        let quotient = if fits {
            let product = cursor.binary_int(Op::Mul, wide, factor as i64);
            cursor.binary_int(Op::LShr, product, (32 + shift).into())
        } else {
            cursor.binary_int(Op::UMulHigh, wide, (u64::MAX / divisor + 1) as i64)
        };
        return cursor.convert(Op::Truncate, ty, quotient);
    }
    let high = cursor.binary_int(Op::UMulHigh, dividend, factor as i64);
    if fits {
        return cursor.binary_int(Op::LShr, high, shift.into());
    }
    // The multiplier's 65th bit adds the dividend; halve first, so that the sum cannot overflow.
    let difference = cursor.binary(Op::Sub, dividend, high);
    let half = cursor.binary_int(Op::LShr, difference, 1);
    let mean = cursor.binary(Op::Add, half, high);
    cursor.binary_int(Op::LShr, mean, (shift - 1).into())
}

fn signed_quotient(cursor: &mut Cursor<'_>, dividend: Value, divisor: i64) -> Value {
    let bits = cursor.ty(dividend).bits();
    let magnitude = divisor.unsigned_abs();
    let sign = cursor.binary_int(Op::AShr, dividend, (bits - 1).into());
    let quotient = if magnitude == 1 {
        dividend
    } else if magnitude.is_power_of_two() {
        let bias = cursor.binary_int(Op::LShr, sign, (bits - magnitude.ilog2()).into());
        let biased = cursor.binary(Op::Add, dividend, bias);
        cursor.binary_int(Op::AShr, biased, magnitude.ilog2().into())
    } else {
        let rounded_down = signed_product(cursor, dividend, multiplier(magnitude, bits, bits - 1));
        cursor.binary(Op::Sub, rounded_down, sign)
    };
    if divisor < 0 { cursor.unary(Op::Neg, quotient) } else { quotient }
}

/// `dividend * factor >> (bits + shift)`, for an unsigned factor of the dividend's width.
fn signed_product(cursor: &mut Cursor<'_>, dividend: Value, (factor, shift): (u128, u32)) -> Value {
    if cursor.ty(dividend) == Type::I32 {
        let wide = cursor.convert(Op::SignExtend, Type::I64, dividend);
        let product = cursor.binary_int(Op::Mul, wide, factor as i64);
        let shifted = cursor.binary_int(Op::AShr, product, (32 + shift).into());
        return cursor.convert(Op::Truncate, Type::I32, shifted);
    }
    let mut high = cursor.binary_int(Op::SMulHigh, dividend, factor as i64);
    if (factor as i64) < 0 {
        high = cursor.binary(Op::Add, high, dividend);
    }
    cursor.binary_int(Op::AShr, high, shift.into())
}

/// The quotients of a vector's lanes and a divisor that is above one, and positive in such a lane.
pub fn of_lanes(
    cursor: &mut Cursor<'_>,
    dividend: Value,
    lane: Type,
    is_signed: bool,
    divisor: u64,
) -> Value {
    let with = |cursor: &mut Cursor<'_>, op, vector, number: u64| {
        let number = cursor.function.uniform_vector(cursor.ty(vector), lane, number);
        cursor.lanewise(op, lane, vector, number)
    };
    let (bits, power) = (u64::from(lane.bits()), u64::from(divisor.ilog2()));
    let (factor, shift) = multiplier(divisor, lane.bits(), lane.bits() - u32::from(is_signed));
    if is_signed {
        let sign = with(cursor, Op::AShr, dividend, bits - 1);
        if divisor.is_power_of_two() {
            let bias = with(cursor, Op::LShr, sign, bits - power);
            let biased = cursor.lanewise(Op::Add, lane, dividend, bias);
            return with(cursor, Op::AShr, biased, power);
        }
        let mut high = with(cursor, Op::SMulHigh, dividend, factor as u64);
        if lane.signed(factor) < 0 {
            high = cursor.lanewise(Op::Add, lane, high, dividend);
        }
        let rounded_down = with(cursor, Op::AShr, high, shift.into());
        return cursor.lanewise(Op::Sub, lane, rounded_down, sign);
    }
    if divisor.is_power_of_two() {
        return with(cursor, Op::LShr, dividend, power);
    }
    let high = with(cursor, Op::UMulHigh, dividend, factor as u64);
    if factor <= lane.mask() {
        return with(cursor, Op::LShr, high, shift.into());
    }
    let difference = cursor.lanewise(Op::Sub, lane, dividend, high);
    let half = with(cursor, Op::LShr, difference, 1);
    let mean = cursor.lanewise(Op::Add, lane, half, high);
    with(cursor, Op::LShr, mean, (shift - 1).into())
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
