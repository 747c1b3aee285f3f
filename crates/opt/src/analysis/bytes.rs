//! Where each byte of an integer comes from, when shifts, masks and `or` only move whole bytes.

use keel_ir::{Function, Op, Value};

/// How many nodes are looked at for one integer.
const MOST_NODES: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    Zero,
    /// This byte of that value, counted from the least significant.
    Of(Value, u8),
}

/// Least significant first. Those beyond the integer's width are zero.
pub type Bytes = [Byte; 8];

/// `None` if the value is too wide, or takes too long to see through.
pub fn of(function: &Function, value: Value) -> Option<Bytes> {
    let ty = function.ty(value);
    let mut budget = MOST_NODES;
    (ty.is_int() && ty.bits() <= 64)
        .then(|| trace(function, value, &mut budget))
        .filter(|_| budget > 0)
}

fn trace(function: &Function, value: Value, budget: &mut u32) -> Bytes {
    let width = function.ty(value).bytes() as usize;
    let moved = budget.checked_sub(1).and_then(|left| {
        *budget = left;
        trace_operands(function, value, budget)
    });
    let bytes = moved.unwrap_or(std::array::from_fn(|index| Byte::Of(value, index as u8)));
    std::array::from_fn(|index| if index < width { bytes[index] } else { Byte::Zero })
}

fn trace_operands(function: &Function, value: Value, budget: &mut u32) -> Option<Bytes> {
    let node = &function[value];
    let width = node.ty.bytes() as usize;
    let first = *node
        .args()
        .first()
        .filter(|&&first| function.ty(first).is_int() && function.ty(first).bits() <= 64)?;
    let constant = node.args().get(1).and_then(|&second| function.as_constant(second));
    let places = constant
        .filter(|&count| count % 8 == 0 && count < node.ty.bits().into())
        .map(|count| count as usize / 8);
    let mut rearranged = |source: &dyn Fn(usize) -> Option<usize>| {
        let bytes = trace(function, first, budget);
        std::array::from_fn(|index| {
            source(index).and_then(|from| bytes.get(from).copied()).unwrap_or(Byte::Zero)
        })
    };
    Some(match (node.op, places) {
        (Op::ZeroExtend | Op::Truncate, _) => rearranged(&Some),
        (Op::Shl, Some(places)) => rearranged(&|index| index.checked_sub(places)),
        (Op::LShr, Some(places)) => rearranged(&|index| Some(index + places)),
        (Op::RotateLeft, Some(places)) => {
            rearranged(&|index| Some((index + width - places) % width))
        }
        (Op::ByteSwap, _) => rearranged(&|index| (width - 1).checked_sub(index)),
        // The copies of the sign are bytes of their own.
        (Op::AShr, Some(places)) => {
            let bytes = rearranged(&|index| Some(index + places));
            std::array::from_fn(|index| {
                if index + places < width { bytes[index] } else { Byte::Of(value, index as u8) }
            })
        }
        (Op::And, _) => {
            let mask = constant
                .map(u128::to_le_bytes)
                .filter(|mask| mask.iter().all(|&byte| byte == 0 || byte == 0xff))?;
            rearranged(&|index| (mask[index] != 0).then_some(index))
        }
        (Op::Or | Op::Add | Op::Xor, _) if constant.is_none() => {
            let mut bytes = trace(function, first, budget);
            for (own, other) in bytes.iter_mut().zip(trace(function, node.arg(1), budget)) {
                match (*own, other) {
                    (_, Byte::Zero) => {}
                    (Byte::Zero, _) => *own = other,
                    _ => return None,
                }
            }
            bytes
        }
        _ => return None,
    })
}

/// The order in which some numbers run through consecutive values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Ascending,
    Descending,
}

impl Run {
    /// Also gives the least of the numbers, of which there are at least two.
    pub fn of(numbers: &[i64]) -> Option<(Run, i64)> {
        let steps_by = |step: i64| numbers.windows(2).all(|pair| pair[1] - pair[0] == step);
        if steps_by(1) {
            Some((Run::Ascending, numbers[0]))
        } else {
            steps_by(-1).then(|| (Run::Descending, numbers[numbers.len() - 1]))
        }
    }

    /// How the addresses of an integer's bytes run on a target, from the least significant.
    pub fn native(target: &keel_ir::Target) -> Run {
        if target.byte_order == keel_ir::ByteOrder::Little {
            Run::Ascending
        } else {
            Run::Descending
        }
    }
}
