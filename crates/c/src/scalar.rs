//! The IR operations that convert one scalar type to another, for folding and lowering alike.

use keel_ir::{Op, Type as Machine};
use smallvec::SmallVec;

use crate::types::{Type, Types};

/// Each step's operation and result. A conversion to `_Bool` is a comparison, and is not covered.
#[inline]
pub fn conversion(types: &Types, from: Type, to: Type) -> SmallVec<[(Op, Machine); 2]> {
    let (mut source, target) = (types.machine(from), types.machine(to));
    let mut steps = SmallVec::new();
    if source == target {
        return steps;
    }
    // gcc extends a pointer by its sign.
    let signed = types.is_signed(from) || source == Machine::Ptr;
    if source == Machine::Ptr {
        source = Machine::I64;
        steps.push((Op::Bitcast, source));
    }
    let number = if target == Machine::Ptr { Machine::I64 } else { target };
    let op = match (source.is_float(), number.is_float()) {
        (true, true) => Op::FloatConvert,
        (true, false) if types.is_signed(to) => Op::FloatToSInt,
        (true, false) => Op::FloatToUInt,
        (false, true) if signed => Op::SIntToFloat,
        (false, true) => Op::UIntToFloat,
        (false, false) if number.bits() < source.bits() => Op::Truncate,
        (false, false) if signed => Op::SignExtend,
        (false, false) => Op::ZeroExtend,
    };
    if source != number {
        steps.push((op, number));
    }
    if target == Machine::Ptr {
        steps.push((Op::Bitcast, target));
    }
    steps
}

/// Whether an operation's result may depend on the rounding mode.
pub fn rounds(op: Op) -> bool {
    matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FSqrt)
        || matches!(op, Op::FloatConvert | Op::SIntToFloat | Op::UIntToFloat)
}
