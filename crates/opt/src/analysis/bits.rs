//! Which bits of an integer can be set, from a short look at how it is computed.

use keel_ir::{Flags, Function, Op, Value};

/// How many nodes deep the look goes.
const DEPTH: u32 = 5;

/// The bits of a value of up to 64 bits that are not known to be zero. It is also an upper bound.
pub fn possible_ones(function: &Function, value: Value) -> u64 {
    ones_within(function, value, DEPTH)
}

pub fn is_non_negative(function: &Function, value: Value) -> bool {
    let ty = function.ty(value);
    ty.bits() <= 64 && possible_ones(function, value) >> (ty.bits() - 1) == 0
}

fn ones_within(function: &Function, value: Value, depth: u32) -> u64 {
    let node = &function[function.resolve(value)];
    let all = node.ty.mask() as u64;
    if node.op == Op::Constant {
        return node.bits() as u64;
    }
    if depth == 0 || node.ty.bits() > 64 {
        return all;
    }
    let operand = |index: usize| ones_within(function, node.arg(index), depth - 1);
    let count = || function.as_constant(node.arg(1)).filter(|&count| count < node.ty.bits().into());
    let sign = all - all / 2;
    let ones = match node.op {
        Op::And => operand(0) & operand(1),
        Op::Or | Op::Xor => operand(0) | operand(1),
        Op::Select => operand(1) | operand(2),
        Op::ZeroExtend | Op::Truncate => operand(0),
        Op::SignExtend => function.ty(node.arg(0)).signed(operand(0).into()) as u64,
        Op::Shl => count().map_or(all, |count| operand(0) << count),
        Op::LShr => count().map_or_else(|| up_to(operand(0)), |count| operand(0) >> count),
        Op::AShr => {
            count().map_or(all, |count| (node.ty.signed(operand(0).into()) >> count) as u64)
        }
        Op::UDiv => up_to(operand(0)),
        Op::URem => up_to(operand(0).min(operand(1))),
        Op::Add | Op::Mul => {
            let (a, b) = (operand(0), operand(1));
            let (bound, zeros) = match node.op {
                Op::Add => (a.saturating_add(b), (a | b).trailing_zeros()),
                _ => (a.saturating_mul(b), a.trailing_zeros() + b.trailing_zeros()),
            };
            let stays_positive =
                node.flags().contains(Flags::NO_SIGNED_WRAP) && (a | b) & sign == 0;
            up_to(bound) & u64::MAX.unbounded_shl(zeros) & if stays_positive { !sign } else { all }
        }
        Op::LeadingZeros | Op::TrailingZeros => u64::from(node.ty.bits()) - 1,
        Op::PopCount => up_to(node.ty.bits().into()),
        _ => all,
    };
    ones & all
}

/// The bits that numbers up to `bound` use.
fn up_to(bound: u64) -> u64 {
    u64::MAX.unbounded_shr(bound.leading_zeros())
}
