//! The typing rule of each operation that has a fixed number of operands. The verifier checks it,
//! and the text form relies on it to write a node with a single type.

use crate::{Function, Node, Op, Type};

/// The types that an operation may be applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// The operation has no type of its own.
    Untyped,
    Int,
    IntOrBool,
    IntOrPointer,
    IntBoolOrPointer,
    Float,
    SingleOrDouble,
    Vector,
    Storable,
    AnyValue,
}

impl Family {
    pub(crate) fn contains(self, ty: Type) -> bool {
        match self {
            Family::Untyped => true,
            Family::Int => ty.is_int(),
            Family::IntOrBool => ty.is_int() || ty == Type::Bool,
            Family::IntOrPointer => ty.is_int() || ty == Type::Ptr,
            Family::IntBoolOrPointer => ty.is_int() || matches!(ty, Type::Bool | Type::Ptr),
            Family::Float => ty.is_float(),
            Family::SingleOrDouble => matches!(ty, Type::F32 | Type::F64),
            Family::Vector => ty.is_vector(),
            Family::Storable => ty.bits() > 1,
            Family::AnyValue => ty.bits() > 0,
        }
    }
}

/// The type of one operand or of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// The type that the operation is applied to.
    Own,
    Exactly(Type),
    /// The result of a conversion.
    Converted(Family),
    Lane,
    /// The vector of twice the size.
    Doubled,
    Halved,
}

impl Place {
    /// `node` supplies the lanes.
    pub(crate) fn given(self, own: Type, node: &Node) -> Type {
        match self {
            Place::Exactly(ty) => ty,
            Place::Own | Place::Converted(_) => own,
            Place::Lane => node.lanes().ty,
            Place::Doubled => own.doubled().unwrap_or(Type::Tuple),
            Place::Halved => own.halved().unwrap_or(Type::Tuple),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) family: Family,
    pub(crate) operands: &'static [Place],
    pub(crate) result: Place,
}

impl Shape {
    /// `None` for leaves, parameters, instructions and the operations that take a list.
    pub(crate) fn of(op: Op) -> Option<Shape> {
        use Family::*;
        use Op::*;
        use Place::{Converted, Doubled, Halved, Lane, Own};
        const VOID: Place = Place::Exactly(Type::Void);
        const BOOL: Place = Place::Exactly(Type::Bool);
        const PTR: Place = Place::Exactly(Type::Ptr);
        const SIZE: Place = Place::Exactly(Type::I64);

        let (family, operands, result): (_, &[Place], _) = match op {
            Constant | Undefined | SymbolAddress | SlotAddress | LabelAddress | Param => {
                return None;
            }
            WideConstant | Call | InlineAsm | Check | Return | Instruction | EffectInstruction => {
                return None;
            }
            Forward => (AnyValue, &[Own], Own),
            Project => (AnyValue, &[Place::Exactly(Type::Tuple)], Own),

            Add | Sub | Mul | SMulHigh | UMulHigh | SDiv | UDiv | SRem | URem => {
                (Int, &[Own, Own], Own)
            }
            Shl | LShr | AShr | RotateLeft => (Int, &[Own, Own], Own),
            And | Or | Xor => (IntOrBool, &[Own, Own], Own),
            Neg | LeadingZeros | TrailingZeros | PopCount | ByteSwap => (Int, &[Own], Own),
            Not => (IntOrBool, &[Own], Own),
            PtrAdd | Extent => (Untyped, &[PTR, SIZE], PTR),
            Eq | Ne => (IntBoolOrPointer, &[Own, Own], BOOL),
            SLt | SLe | ULt | ULe => (IntOrPointer, &[Own, Own], BOOL),

            FAdd | FSub | FMul | FDiv => (Float, &[Own, Own], Own),
            FNeg | FAbs | FSqrt => (Float, &[Own], Own),
            FFloor | FCeil | FTruncate | FRound | FRint => (SingleOrDouble, &[Own], Own),
            FMin | FMax => (SingleOrDouble, &[Own, Own], Own),
            FEq | FNe | FLt | FLe | FUnordered | FLtQuiet | FLeQuiet => (Float, &[Own, Own], BOOL),

            ZeroExtend | SignExtend => (IntOrBool, &[Own], Converted(Int)),
            Truncate => (Int, &[Own], Converted(Int)),
            FloatConvert => (Float, &[Own], Converted(Float)),
            SIntToFloat | UIntToFloat => (Int, &[Own], Converted(Float)),
            FloatToSInt | FloatToUInt => (Float, &[Own], Converted(Int)),
            Bitcast => (Storable, &[Own], Converted(Storable)),

            Lanewise => (Vector, &[Own, Own], Own),
            LanewiseUnary => (Vector, &[Own], Own),
            Blend | Shuffle => (Vector, &[Own, Own, Own], Own),
            Splat => (Vector, &[Lane], Own),
            ExtractLane => (Vector, &[Own], Lane),
            InsertLane => (Vector, &[Own, Lane], Own),
            Widen => (Vector, &[Own], Doubled),
            Concat => (Vector, &[Own, Own], Doubled),
            Narrow | Half => (Vector, &[Own], Halved),

            Select => (AnyValue, &[BOOL, Own, Own], Own),
            Freeze => (IntBoolOrPointer, &[Own], Own),
            IsConstant => (AnyValue, &[Own], BOOL),
            ObjectSize => (Untyped, &[PTR], SIZE),

            Load => (Storable, &[PTR], Own),
            Store => (Storable, &[PTR, Own], VOID),
            MemCopy | MemMove => (Untyped, &[PTR, PTR, SIZE], VOID),
            MemSet => (Untyped, &[PTR, Place::Exactly(Type::I8), SIZE], VOID),
            AtomicUpdate => (Int, &[PTR, Own], Own),
            CompareExchange => (Int, &[PTR, Own, Own], Own),

            Alloca => (Untyped, &[SIZE], PTR),
            VaArg => (Untyped, &[PTR], PTR),
            Prefetch | Reference | StackRestore | VaStart | IndirectJump | Resume => {
                (Untyped, &[PTR], VOID)
            }
            StackGuard => (Untyped, &[], SIZE),
            Erase => (Untyped, &[SIZE, SIZE], SIZE),
            ThreadLocalAddress | StackSave | FrameAddress | ReturnAddress | LandingPad => {
                (Untyped, &[], PTR)
            }
            Fence | LifetimeStart | LifetimeEnd => (Untyped, &[], VOID),

            Jump | CheckUnwind | Trap | Unreachable => (Untyped, &[], VOID),
            Branch => (Untyped, &[BOOL], VOID),
            Switch | JumpTable => (Int, &[Own], VOID),
        };
        Some(Shape { family, operands, result })
    }

    /// The type that a node of this shape applies its operation to.
    pub(crate) fn own_type(&self, function: &Function, node: &Node) -> Type {
        match self.operands.iter().position(|&place| place == Place::Own) {
            Some(index) if self.result != Place::Own => function.ty(node.arg(index)),
            _ => node.ty,
        }
    }
}
