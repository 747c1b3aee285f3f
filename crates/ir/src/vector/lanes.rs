//! What a vector node keeps in its `data`.

use crate::{Node, Op, Type};

/// How a node divides its vector operands, and what it does with a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Lanes {
    /// The scalar operation, for `Lanewise`, `LanewiseUnary`, `Widen` and `Narrow`.
    pub op: Op,
    /// The type of the operands' lanes.
    pub ty: Type,
    /// The lane of `ExtractLane` and `InsertLane`, or the half of `Half`.
    pub index: u8,
}

impl Lanes {
    /// For `Concat`, which has no use for lanes.
    pub const ANY: Lanes = Lanes::of(Type::I64);

    pub const fn of(ty: Type) -> Lanes {
        Lanes::at(ty, 0)
    }

    pub const fn at(ty: Type, index: u8) -> Lanes {
        Lanes { op: Op::Forward, ty, index }
    }

    pub const fn half(index: u8) -> Lanes {
        Lanes::at(Type::I64, index)
    }

    /// Bitwise operations mean the same at any width, and always get `I64` lanes.
    pub const fn each(op: Op, ty: Type) -> Lanes {
        let is_bitwise = matches!(op, Op::And | Op::Or | Op::Xor | Op::Not);
        Lanes { op, ty: if is_bitwise { Type::I64 } else { ty }, index: 0 }
    }

    /// How many of these lanes a vector has.
    #[inline]
    pub const fn count(self, vector: Type) -> usize {
        (vector.bytes() / self.ty.bytes()) as usize
    }

    /// The type of the result's lanes in a node of the operation `outer`, if that can apply
    /// `self.op` to such lanes.
    pub fn result(self, outer: Op) -> Option<Type> {
        use Op::*;
        let Lanes { op, ty, .. } = self;
        let (int, float) = (ty.is_int(), ty.is_float());
        let as_int = Type::int_of_bytes(ty.bytes().into());
        let result = match (outer, op) {
            (Lanewise, And | Or | Xor) | (LanewiseUnary, Not) if ty == Type::I64 => Some(ty),
            (Lanewise, Add | Sub | Mul | SMulHigh | UMulHigh | Shl | LShr | AShr) if int => {
                Some(ty)
            }
            (Lanewise, FAdd | FSub | FMul | FDiv | FMin | FMax) if float => Some(ty),
            (Lanewise, _) if op.is_int_comparison() && int => as_int,
            (Lanewise, FEq | FNe | FLt | FLe | FUnordered) if float => as_int,
            (LanewiseUnary, Neg | PopCount | ByteSwap) if int => Some(ty),
            (LanewiseUnary, FNeg | FAbs | FSqrt) if float => Some(ty),
            (LanewiseUnary, _) if op.is_rounding() && float => Some(ty),
            (LanewiseUnary, SIntToFloat | UIntToFloat) if ty == Type::I32 => Some(Type::F32),
            (LanewiseUnary, SIntToFloat | UIntToFloat) if ty == Type::I64 => Some(Type::F64),
            (LanewiseUnary, FloatToSInt | FloatToUInt) if float => as_int,
            (Widen, ZeroExtend | SignExtend) if int => ty.doubled(),
            (Widen, FloatConvert) if float => ty.doubled(),
            (Widen, SIntToFloat) if ty == Type::I32 => Some(Type::F64),
            (Narrow, Truncate) if int => ty.halved(),
            (Narrow, FloatConvert) if float => ty.halved(),
            (Narrow, FloatToSInt) if ty == Type::F64 => Some(Type::I32),
            (Lanewise | LanewiseUnary | Widen | Narrow, _) => None,
            _ => (op == Forward).then_some(ty),
        };
        result.filter(|result| ty.is_lane() && result.is_lane())
    }
}

#[doc(hidden)]
impl Node {
    /// Of an operation that [has them](Op::has_lanes).
    #[inline]
    pub fn lanes(&self) -> Lanes {
        let [op, ty, index, _] = self.data.to_le_bytes();
        Lanes { op: Op::ALL[usize::from(op)], ty: Type::ALL[usize::from(ty)], index }
    }

    #[must_use]
    pub fn with_lanes(self, lanes: Lanes) -> Node {
        // What is no scalar becomes `Void`, which the verifier refuses.
        let ty = if lanes.ty.is_vector() { Type::Void } else { lanes.ty };
        self.with_data(u32::from_le_bytes([lanes.op as u8, ty as u8, lanes.index, 0]))
    }

    /// The scalar operation of a `Lanewise` or `LanewiseUnary` node.
    #[inline]
    pub fn lane_op(&self) -> Option<Op> {
        matches!(self.op, Op::Lanewise | Op::LanewiseUnary).then(|| self.lanes().op)
    }
}
