//! The IR operations behind C's operators and conversions on scalars, for folding and lowering alike.

use keel_ir::{Op, Type as IrType};
use smallvec::SmallVec;

use crate::token::Kind;
use crate::types::{Type, Types};

/// What a binary operator other than `&&` and `||` does with operands of this type, if it takes them.
#[inline]
pub fn binary_operation(types: &Types, operator: Kind, ty: Type) -> Option<Op> {
    let (float, signed, unsigned) = match operator {
        Kind::Plus => (Some(Op::FAdd), Op::Add, Op::Add),
        Kind::Minus => (Some(Op::FSub), Op::Sub, Op::Sub),
        Kind::Star => (Some(Op::FMul), Op::Mul, Op::Mul),
        Kind::Slash => (Some(Op::FDiv), Op::SDiv, Op::UDiv),
        Kind::Less | Kind::Greater => (Some(Op::FLt), Op::SLt, Op::ULt),
        Kind::LessEqual | Kind::GreaterEqual => (Some(Op::FLe), Op::SLe, Op::ULe),
        Kind::EqualEqual => (Some(Op::FEq), Op::Eq, Op::Eq),
        Kind::BangEqual => (Some(Op::FNe), Op::Ne, Op::Ne),
        Kind::Percent => (None, Op::SRem, Op::URem),
        Kind::ShiftLeft => (None, Op::Shl, Op::Shl),
        Kind::ShiftRight => (None, Op::AShr, Op::LShr),
        Kind::Amp => (None, Op::And, Op::And),
        Kind::Pipe => (None, Op::Or, Op::Or),
        Kind::Caret => (None, Op::Xor, Op::Xor),
        _ => return None,
    };
    if types.is_float(ty) {
        float
    } else {
        Some(if types.is_signed(ty) { signed } else { unsigned })
    }
}

/// The IR compares only with "less", so `a > b` is `b < a`.
pub fn swaps_operands(operator: Kind) -> bool {
    matches!(operator, Kind::Greater | Kind::GreaterEqual)
}

/// Each step's operation and result. A conversion to `_Bool` is a comparison, and is not covered.
#[inline]
pub fn conversion(types: &Types, from: Type, to: Type) -> SmallVec<[(Op, IrType); 2]> {
    let (mut source, target) = (types.ir_type(from), types.ir_type(to));
    let mut steps = SmallVec::new();
    if source == target {
        return steps;
    }
    // gcc extends a pointer by its sign.
    let signed = types.is_signed(from) || source == IrType::Ptr;
    if source == IrType::Ptr {
        source = IrType::I64;
        steps.push((Op::Bitcast, source));
    }
    let number = if target == IrType::Ptr { IrType::I64 } else { target };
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
    if target == IrType::Ptr {
        steps.push((Op::Bitcast, target));
    }
    steps
}
