//! The instructions for the IR's operations on each lane, and what vector operations cost.

use keel_ir::{Cost, Features, Lanes, Op, Type, VectorQuery, Vectors};

use super::{Permutation, V, byte_indices};

/// One instruction, perhaps with an inversion after it.
#[derive(Clone, Copy)]
pub struct Operation {
    pub op: V,
    pub swaps_operands: bool,
    pub is_inverted: bool,
    /// The forms for a first and for a second operand that is zero.
    pub against_zero: Option<[V; 2]>,
}

impl Operation {
    pub fn of(lanes: Lanes) -> Option<Operation> {
        let plain =
            |op| Operation { op, swaps_operands: false, is_inverted: false, against_zero: None };
        let greater =
            |op, against_zero| Operation { swaps_operands: true, against_zero, ..plain(op) };
        let equal = |op, zero, is_inverted| Operation {
            is_inverted,
            against_zero: Some([zero; 2]),
            ..plain(op)
        };
        Some(match lanes.op {
            Op::Add => plain(V::Add),
            Op::Sub => plain(V::Sub),
            Op::Mul if lanes.ty != Type::I64 => plain(V::Mul),
            Op::And => plain(V::And),
            Op::Or => plain(V::Orr),
            Op::Xor => plain(V::Eor),
            Op::Not => plain(V::Mvn),
            Op::Neg => plain(V::Neg),
            Op::ByteSwap if lanes.ty == Type::I16 => plain(V::Rev16),
            Op::ByteSwap if lanes.ty == Type::I32 => plain(V::Rev32),
            Op::ByteSwap if lanes.ty == Type::I64 => plain(V::Rev64),
            Op::Eq | Op::Ne => equal(V::Cmeq, V::CmeqZero, lanes.op == Op::Ne),
            Op::SLt => greater(V::Cmgt, Some([V::CmgtZero, V::CmltZero])),
            Op::SLe => greater(V::Cmge, Some([V::CmgeZero, V::CmleZero])),
            Op::ULt => greater(V::Cmhi, None),
            Op::ULe => greater(V::Cmhs, None),
            Op::FAdd => plain(V::Fadd),
            Op::FSub => plain(V::Fsub),
            Op::FMul => plain(V::Fmul),
            Op::FDiv => plain(V::Fdiv),
            Op::FNeg => plain(V::Fneg),
            Op::FAbs => plain(V::Fabs),
            Op::FSqrt => plain(V::Fsqrt),
            Op::FFloor => plain(V::Frintm),
            Op::FCeil => plain(V::Frintp),
            Op::FTruncate => plain(V::Frintz),
            Op::FRound => plain(V::Frinta),
            Op::FRint => plain(V::Frintx),
            Op::FMin => plain(V::Fminnm),
            Op::FMax => plain(V::Fmaxnm),
            Op::FEq | Op::FNe => equal(V::Fcmeq, V::FcmeqZero, lanes.op == Op::FNe),
            Op::FLt => greater(V::Fcmgt, Some([V::FcmgtZero, V::FcmltZero])),
            Op::FLe => greater(V::Fcmge, Some([V::FcmgeZero, V::FcmleZero])),
            Op::SIntToFloat => plain(V::Scvtf),
            Op::UIntToFloat => plain(V::Ucvtf),
            Op::FloatToSInt => plain(V::Fcvtzs),
            Op::FloatToUInt => plain(V::Fcvtzu),
            _ => return None,
        })
    }
}

/// The latencies of a common out-of-order core.
const SIMPLE: Cost = Cost::new(2, 1);
const SLOW: Cost = Cost::new(4, 1);
const DIVISION: Cost = Cost::new(12, 1);

#[derive(Debug)]
pub struct Costs;

impl Vectors for Costs {
    fn widths(&self, _: Features) -> &'static [Type] {
        &[Type::V64, Type::V128]
    }

    fn cost(&self, query: &VectorQuery<'_>, _: Features) -> Option<Cost> {
        let lanes = query.lanes;
        Some(match (query.op, lanes.op) {
            (Op::Shuffle, _) => match Permutation::find(&byte_indices(lanes.ty, query.indices)) {
                Some(_) => SIMPLE,
                None => SIMPLE.times(2),
            },
            (Op::Widen, Op::SIntToFloat) | (Op::Narrow, Op::FloatToSInt) => SIMPLE + SLOW,
            (Op::Widen | Op::Narrow | Op::Blend, _) | (_, Op::Shl) => SIMPLE,
            (_, Op::LShr | Op::AShr) => SIMPLE.times(if query.uniform_count { 1 } else { 2 }),
            (_, Op::SMulHigh | Op::UMulHigh) if lanes.ty != Type::I64 => SLOW.times(2) + SIMPLE,
            (_, Op::PopCount) => SIMPLE.times(1 + lanes.ty.bytes().ilog2()),
            (_, Op::FDiv | Op::FSqrt) => DIVISION,
            _ => {
                let inversions = Operation::of(lanes)?.is_inverted.into();
                let is_slow = lanes.op == Op::Mul || lanes.ty.is_float();
                SIMPLE.times(inversions) + if is_slow { SLOW } else { SIMPLE }
            }
        })
    }
}
