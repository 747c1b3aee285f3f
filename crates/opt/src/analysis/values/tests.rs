//! Holds the domains and their operations against plain arithmetic: on every case at small widths, and
//! on seeded ones at the IR's.

use fastrand::Rng;
use keel_ir::{Flags, Op, Type, fold};

use super::bits::Bits;
use super::{Possible, Range, transfer};

const BINARY: &[Op] = {
    use Op::*;
    &[Add, Sub, Mul, UMulHigh, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr]
};
const COMPARISONS: &[Op] = &[Op::Eq, Op::Ne, Op::SLt, Op::SLe, Op::ULt, Op::ULe];
const WITHIN_ONE_TYPE: &[Op] =
    &[Op::Neg, Op::Not, Op::LeadingZeros, Op::TrailingZeros, Op::PopCount];
const NSW: Flags = Flags::NO_SIGNED_WRAP;
const NUW: Flags = Flags::NO_UNSIGNED_WRAP;

fn flags_of(op: Op) -> Vec<Flags> {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => vec![Flags::NONE, NSW, NUW, NSW | NUW],
        Op::Neg => vec![Flags::NONE, NSW],
        _ => vec![Flags::NONE],
    }
}

fn signed(number: u64, width: u32) -> i128 {
    i128::from(number) << (128 - width) >> (128 - width)
}

/// An operation at any width; `None` for poison or a trap. One on a single operand ignores `b`.
fn compute(op: Op, flags: Flags, width: u32, a: u64, b: u64) -> Option<u64> {
    let (mask, count) = (u64::MAX >> (64 - width), (b < width.into()).then_some(b));
    let exact = |a: i128, b: i128| match op {
        Op::Add => Some(a + b),
        Op::Sub => Some(a - b),
        Op::Neg => Some(-a),
        Op::Mul => Some(a.wrapping_mul(b)),
        Op::Shl => Some(a << count?),
        Op::SDiv | Op::UDiv => a.checked_div(b),
        Op::SRem | Op::URem => a.checked_rem(b),
        Op::AShr | Op::LShr => Some(a >> count?),
        Op::SLt | Op::ULt => Some((a < b).into()),
        Op::SLe | Op::ULe => Some((a <= b).into()),
        _ => None,
    };
    let (as_signed, as_unsigned) =
        (exact(signed(a, width), signed(b, width)), exact(a.into(), b.into()));
    let fits = as_signed.is_some_and(|it| signed(it as u64 & mask, width) == it);
    let fits_unsigned = as_unsigned.is_some_and(|it| (0..=mask.into()).contains(&it));
    if flags.contains(NSW) && !fits || flags.contains(NUW) && !fits_unsigned {
        return None;
    }
    let result = match op {
        Op::SDiv | Op::SRem if a == mask - mask / 2 && b == mask => return None,
        Op::SDiv | Op::SRem | Op::AShr | Op::SLt | Op::SLe => as_signed? as u64,
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::LeadingZeros => (width - 1 - a.checked_ilog2()?).into(),
        Op::TrailingZeros => (a != 0).then(|| a.trailing_zeros())?.into(),
        Op::PopCount => a.count_ones().into(),
        _ => as_unsigned? as u64,
    };
    Some(result & mask)
}

fn has(possible: &Possible, number: u64) -> bool {
    possible.range.has(number) && possible.bits.contains(Bits::only(number))
}

fn all_ranges(mask: u64) -> Vec<Range> {
    let ranges =
        (0..=mask).flat_map(|start| (0..mask).map(move |span| Range { start, span, mask }));
    ranges.chain([Range::full(mask)]).collect()
}

fn all_bits(mask: u64) -> Vec<Bits> {
    let pairs = (0..=mask).flat_map(|surely| (0..=mask).map(move |maybe| Bits { surely, maybe }));
    pairs.filter(|bits| bits.surely & !bits.maybe == 0).collect()
}

fn members(possible: &Possible) -> Vec<u64> {
    (0..=possible.range.mask).filter(|&number| has(possible, number)).collect()
}

/// At three bits, each combination of a range and bits; at four, each of them alone.
fn all_sets(width: u32) -> Vec<(Possible, Vec<u64>)> {
    let mask = (1 << width) - 1;
    let mut sets: Vec<Possible> = Vec::new();
    for range in all_ranges(mask) {
        for bits in all_bits(mask) {
            let numbers = members(&Possible { range, bits });
            if !numbers.is_empty() && (width < 4 || range.is_full() || bits.open() == mask) {
                let set = Possible::new(range, bits);
                assert!(numbers.iter().all(|&it| has(&set, it)), "{range:?} with {bits:?}");
                sets.extend((!sets.contains(&set)).then_some(set));
            }
        }
    }
    sets.into_iter().map(|set| (set, members(&set))).collect()
}

fn check_binary(width: u32, (a, xs): (&Possible, &[u64]), (b, ys): (&Possible, &[u64])) {
    let pairs = || xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y)));
    for &op in BINARY {
        for flags in flags_of(op) {
            let result = transfer::binary(op, flags, a, b);
            for (x, y) in pairs().filter(|_| !result.is_any()) {
                let holds = compute(op, flags, width, x, y).is_none_or(|it| has(&result, it));
                assert!(
                    holds,
                    "{op:?} {flags:?} of {x} in {a:?} and {y} in {b:?} is not in {result:?}"
                );
            }
        }
    }
    for &op in COMPARISONS {
        let (answer, lefts, rights) =
            (a.compare(op, b), b.range.left_operands(op), a.range.right_operands(op));
        for (x, y) in pairs() {
            let truth = compute(op, Flags::NONE, width, x, y) == Some(1);
            assert!(answer.is_none_or(|it| it == truth), "{op:?} of {a:?} and {b:?}");
            assert!(
                !truth || lefts.is_some_and(|it| it.has(x)) && rights.is_some_and(|it| it.has(y))
            );
        }
        assert!(answer.is_some() || a.range.span > 0 || b.range.span > 0, "constants are decided");
    }
    let (either, both) = (a.union(b), a.intersection(b));
    assert!(xs.iter().chain(ys).all(|&it| has(&either, it)), "{a:?} or {b:?}");
    assert!(xs.iter().all(|&it| !has(b, it) || has(&both, it)), "{a:?} and {b:?}");
    assert!(!a.contains(b) || ys.iter().all(|&it| has(a, it)), "{b:?} in {a:?}");
}

fn check_unary(width: u32, a: &Possible, xs: &[u64]) {
    for &op in WITHIN_ONE_TYPE {
        for flags in flags_of(op) {
            let result = transfer::unary(op, flags, a, a.range.mask);
            let mut results = xs.iter().filter_map(|&x| compute(op, flags, width, x, 0));
            assert!(results.all(|it| has(&result, it)), "{op:?} {flags:?} of {a:?}");
        }
    }
    let masks = (0..=a.range.mask.min(15)).flat_map(|mask| xs.iter().map(move |&x| (mask, x)));
    for (mask, x) in masks {
        assert!(has(&a.masked(mask, x & mask), x), "{a:?} under {mask:#x}");
    }
    for to in (1..=64).filter(|&to| to != width) {
        let mask = u64::MAX >> (64 - to);
        for op in if to < width { vec![Op::Truncate] } else { vec![Op::ZeroExtend, Op::SignExtend] }
        {
            let result = transfer::unary(op, Flags::NONE, a, mask);
            let convert = |x: u64| if op == Op::SignExtend { signed(x, width) as u64 } else { x };
            assert!(xs.iter().all(|&x| has(&result, convert(x) & mask)), "{op:?} of {a:?} to {to}");
        }
    }
}

#[test]
fn every_operation_on_every_set_of_up_to_four_bits_has_all_its_results() {
    for width in 1..=4 {
        let sets = all_sets(width);
        for (a, xs) in &sets {
            check_unary(width, a, xs);
            sets.iter().for_each(|(b, ys)| check_binary(width, (a, xs), (b, ys)));
        }
    }
}

#[test]
fn operations_on_ranges_of_four_bits_are_exact() {
    let set =
        |range: Range| (0..16).filter(|&it| range.has(it)).fold(0u32, |all, it| all | 1 << it);
    let ranges = all_ranges(15);
    for (&a, &b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
        let shortest = |numbers: u32| {
            ranges.iter().filter(|&&it| numbers & !set(it) == 0).map(|it| it.span).min()
        };
        let (both, either) = (set(a) & set(b), set(a) | set(b));
        assert_eq!(a.contains(b), both == set(b));
        assert_eq!(a.decides(b), (both == 0 || both == set(a)).then_some(both != 0));
        assert_eq!(a.intersection(b).is_some(), both != 0);
        assert_eq!(a.exact_union(b).map(set), Some(either).filter(|&it| it == set(a.hull(b))));
        // The ranges look the same from each start.
        if a.start == 0 || a.start == 13 {
            assert_eq!(Some(a.hull(b).span), shortest(either), "{a:?} {b:?}");
            assert!(
                both == 0 || a.intersection(b).map(|it| it.span) == shortest(both),
                "{a:?} {b:?}"
            );
        }
    }
}

/// A few numbers near the places where arithmetic wraps, and the least set that is sure to have them.
fn random_set(rng: &mut Rng, ty: Type) -> (Possible, Vec<u64>) {
    let mask = ty.mask() as u64;
    let mut number = || {
        let near = [0, mask / 2, 1 << rng.u32(..ty.bits()), rng.u64(..)][rng.usize(..4)];
        near.wrapping_add_signed(rng.i64(-4..=4)) & mask
    };
    let numbers = [number(), number(), number()][..rng.usize(1..=3)].to_vec();
    let sets = numbers.iter().map(|&it| Possible::only(it, mask));
    (sets.reduce(|a, b| a.union(&b)).unwrap(), numbers)
}

#[test]
fn the_same_holds_in_the_types_of_the_ir_and_by_its_own_arithmetic() {
    let rng = &mut Rng::with_seed(1);
    for ty in [Type::I8, Type::I16, Type::I32, Type::I64].repeat(2000) {
        let ((a, xs), (b, ys)) = (random_set(rng, ty), random_set(rng, ty));
        check_unary(ty.bits(), &a, &xs);
        check_binary(ty.bits(), (&a, &xs), (&b, &ys));
        let (x, y) = (xs[0], ys[0]);
        for &op in BINARY.iter().chain(COMPARISONS).chain(WITHIN_ONE_TYPE) {
            for flags in flags_of(op) {
                let folded = match WITHIN_ONE_TYPE.contains(&op) {
                    true => fold::unary(op, ty, ty, x.into()),
                    false => fold::binary(op, ty, x.into(), y.into()),
                };
                let folded =
                    folded.filter(|_| !fold::breaks_promise(op, flags, ty, x.into(), y.into()));
                assert_eq!(
                    compute(op, flags, ty.bits(), x, y).map(u128::from),
                    folded,
                    "{op:?} {x} {y}"
                );
            }
        }
    }
}
