//! What each operation may give, from what its operands may be. A result that would be poison, or a
//! division that would trap, need not be among the answers.

use keel_ir::{Flags, Op};

use super::bits::Bits;
use super::{Bounds, Possible, Range};

/// Whether [`unary`] or [`binary`] can tell anything about an operation.
#[inline]
pub fn knows(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | UMulHigh | And | Or | Xor | Shl | LShr | AShr | Neg | Not)
        || matches!(
            op,
            ZeroExtend | SignExtend | Truncate | LeadingZeros | TrailingZeros | PopCount
        )
        || op.is_division()
}

/// `mask` has the bits of the result's type.
pub fn unary(op: Op, flags: Flags, a: &Possible, mask: u64) -> Possible {
    let (own, width) = (a.range.mask, u64::from(a.range.width()));
    match op {
        Op::Neg => binary(Op::Sub, flags, &Possible::only(0, own), a),
        Op::Not => Possible { range: a.range.flipped(), bits: a.bits.flipped(own) },
        Op::ZeroExtend => Possible::new(Range::wrapping(a.range.unsigned(), mask), a.bits),
        Op::SignExtend => {
            let bits = a.bits.map(|it| with_sign(it, a.range) as u64 & mask);
            Possible::new(Range::wrapping(a.range.signed(), mask), bits)
        }
        Op::Truncate => {
            let low = i128::from(a.range.start);
            let unwrapped = Bounds { low, high: low + i128::from(a.range.span) };
            Possible::new(Range::wrapping(unwrapped, mask), a.bits.map(|it| it & mask))
        }
        Op::LeadingZeros | Op::TrailingZeros => {
            Possible::in_range(Range::between(0, width - 1, mask))
        }
        Op::PopCount => Possible::in_range(Range::between(0, a.ones().count_ones().into(), mask)),
        _ => Possible::any(mask),
    }
}

pub fn binary(op: Op, flags: Flags, a: &Possible, b: &Possible) -> Possible {
    let mask = a.range.mask;
    let bitwise = |surely: u64, maybe: u64| Possible::with_bits(Bits { surely, maybe }, mask);
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => arithmetic(op, flags, a, b),
        Op::And => {
            let greatest = a.range.extremes().1.min(b.range.extremes().1);
            bitwise(a.bits.surely & b.bits.surely, a.bits.maybe & b.bits.maybe)
                .within(Range::between(0, greatest, mask))
        }
        Op::Or => bitwise(a.bits.surely | b.bits.surely, a.bits.maybe | b.bits.maybe),
        Op::Xor => {
            let open = a.bits.open() | b.bits.open();
            Possible::with_bits(Bits::except(a.bits.surely ^ b.bits.surely, open), mask)
        }
        Op::LShr | Op::AShr => shifted_right(op, a, b),
        Op::UMulHigh => {
            let upper =
                |a: i128, b: i128| ((a as u128 * b as u128) >> mask.trailing_ones()) as i128;
            let bounds = a.range.unsigned().of_corners(b.range.unsigned(), upper);
            Possible::in_range(Range::wrapping(bounds, mask))
        }
        _ => divided(op, a.range, b.range)
            .map_or(Possible::any(mask), |it| Possible::in_range(Range::wrapping(it, mask))),
    }
}

/// The results of a sum, difference, product or left shift of signed numbers, if they did not wrap.
pub fn signed_results(op: Op, a: &Possible, b: &Possible) -> Bounds {
    unwrapped(op, a.range.signed(), b.range.signed(), b.range)
}

fn unwrapped(op: Op, a: Bounds, b: Bounds, count: Range) -> Bounds {
    match op {
        Op::Add => a.plus(b),
        Op::Sub => a.minus(b),
        // Only unsigned 64-bit products saturate, and then far above what their type holds.
        Op::Mul => a.of_corners(b, i128::saturating_mul),
        _ => a.of_corners(shift_counts(count), |a, count| a << count),
    }
}

fn arithmetic(op: Op, flags: Flags, a: &Possible, b: &Possible) -> Possible {
    let (mask, all) = (a.range.mask, Range::full(a.range.mask));
    let signed = || signed_results(op, a, b);
    let unsigned = || unwrapped(op, a.range.unsigned(), b.range.unsigned(), b.range);
    let (mut range, bits) = match op {
        Op::Add => (a.range.plus(b.range), a.bits.plus(b.bits, mask)),
        // `a - b` is `!(!a + b)`.
        Op::Sub => (
            a.range.flipped().plus(b.range).flipped(),
            a.bits.flipped(mask).plus(b.bits, mask).flipped(mask),
        ),
        Op::Mul => (Range::wrapping(signed(), mask), a.bits.times(b.bits, mask)),
        _ => (Range::wrapping(signed(), mask), shifted_left(a.bits, b.range)),
    };
    let mut keep_within = |results: Bounds, allowed: Bounds| {
        let kept = results.intersection(allowed).map(|it| Range::wrapping(it, mask));
        range = kept.and_then(|kept| range.intersection(kept)).unwrap_or(range);
    };
    if flags.contains(Flags::NO_SIGNED_WRAP) {
        keep_within(signed(), all.signed());
    }
    if flags.contains(Flags::NO_UNSIGNED_WRAP) {
        keep_within(unsigned(), all.unsigned());
    }
    Possible::new(range, bits)
}

/// Those that give no poison.
fn shift_counts(count: Range) -> Bounds {
    let allowed = Bounds { low: 0, high: i128::from(count.width()) - 1 };
    count.unsigned().intersection(allowed).unwrap_or(allowed)
}

fn shifted_left(bits: Bits, count: Range) -> Bits {
    let Bounds { low, high } = shift_counts(count);
    if low == high {
        bits.map(|it| it << low & count.mask)
    } else {
        bits.times(Bits::only(1 << low), count.mask)
    }
}

fn shifted_right(op: Op, a: &Possible, count: &Possible) -> Possible {
    let (mask, counts) = (a.range.mask, shift_counts(count.range));
    let numbers = if op == Op::AShr { a.range.signed() } else { a.range.unsigned() };
    let range = Range::wrapping(numbers.of_corners(counts, |a, count| a >> count), mask);
    let bits = match op {
        _ if counts.low != counts.high => Bits::unknown(mask),
        Op::AShr => a.bits.map(|it| (with_sign(it, a.range) >> counts.low) as u64 & mask),
        _ => a.bits.map(|it| it >> counts.low),
    };
    Possible::new(range, bits)
}

fn divided(op: Op, a: Range, b: Range) -> Option<Bounds> {
    let is_signed = matches!(op, Op::SDiv | Op::SRem);
    let [a, b] = [a, b].map(|it| if is_signed { it.signed() } else { it.unsigned() });
    if matches!(op, Op::SRem | Op::URem) {
        let largest = (b.low.abs().max(b.high.abs()) - 1).max(0);
        return Some(Bounds { low: a.low.clamp(-largest, 0), high: a.high.clamp(0, largest) });
    }
    let divisors = Bounds { low: b.low.max(1), high: b.high.max(1) };
    (op.is_division() && b.low >= 0).then(|| a.of_corners(divisors, |a, b| a / b))
}

/// Copies the sign bit of a range's type into the bits above it.
fn with_sign(bits: u64, of: Range) -> i64 {
    let unused = of.mask.leading_zeros();
    (bits << unused) as i64 >> unused
}
