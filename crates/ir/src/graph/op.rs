//! The operations of the IR, in one table. `docs/ir.md` gives their meaning in full.
//!
//! Unless a row says otherwise, operands and result have one type. `data` is [`Node::data`].
//!
//! [`Node::data`]: crate::Node::data

use serde::{Deserialize, Serialize};

use crate::Type;

/// What a pass may do with a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Has no operands and is available everywhere: unique in its function, and listed in no block.
    Leaf,
    /// Listed among its block's parameters.
    Param,
    /// Pure: may be merged with an equal node, moved and, unless it may trap, executed speculatively.
    Free,
    /// Stays in its place, but may go when nothing uses it.
    Pinned,
    /// Stays in its place, and matters even when nothing uses it.
    Effect,
    /// Says something about its place; keeps nothing alive and costs nothing.
    Marker,
    /// Ends a block.
    Terminator,
}

/// How many operands an operation takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    Fixed(u8),
    /// Any number, kept in the function's operand pool.
    List,
}

const LIST: u8 = u8::MAX;

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $kind:ident $arity:expr;)*) => {
        /// An operation. Unless it says otherwise, its operands and its result have one type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];

            /// The operation's name in the text form and in rewrite rules.
            pub const fn name(self) -> &'static str {
                match self { $(Op::$op => $name,)* }
            }

            #[inline]
            pub const fn kind(self) -> Kind {
                const KINDS: &[Kind] = &[$(Kind::$kind),*];
                KINDS[self as usize]
            }

            #[inline]
            pub const fn arity(self) -> Arity {
                const COUNTS: &[u8] = &[$($arity),*];
                let count = COUNTS[self as usize];
                if count == LIST { Arity::List } else { Arity::Fixed(count) }
            }
        }
    };
}

operations! {
    /// A bit pattern of any type but `V256`; see [`Node::bits`](crate::Node::bits).
    Constant "const" Leaf 0;
    /// Arbitrary bits, which may differ from use to use. Not poison.
    Undefined "undef" Leaf 0;
    /// The address of the symbol `data`, which is not thread-local.
    SymbolAddress "symbol_address" Leaf 0;
    /// The address of the stack slot `data`.
    SlotAddress "slot_address" Leaf 0;
    /// The address of the label `data`.
    LabelAddress "label_address" Leaf 0;
    Param "param" Param 0;
    /// A node that was replaced by its operand. None is reachable between passes.
    Forward "forward" Free 1;
    /// Result number `data` of a node with several. Projections directly follow that node.
    Project "project" Pinned 1;
    /// The address of this thread's copy of the symbol `data`.
    ThreadLocalAddress "tls_address" Free 0;

    Add "add" Free 2;
    Sub "sub" Free 2;
    Mul "mul" Free 2;
    /// The upper half of the signed double-width product.
    SMulHigh "smul_high" Free 2;
    /// The upper half of the unsigned double-width product.
    UMulHigh "umul_high" Free 2;
    SDiv "sdiv" Pinned 2;
    UDiv "udiv" Pinned 2;
    SRem "srem" Pinned 2;
    URem "urem" Pinned 2;
    /// Also on `Bool`, like `Or`, `Xor` and `Not`.
    And "and" Free 2;
    Or "or" Free 2;
    Xor "xor" Free 2;
    /// Like the other shifts, poison when the count is not below the width.
    Shl "shl" Free 2;
    LShr "lshr" Free 2;
    AShr "ashr" Free 2;
    /// The count is taken modulo the width.
    RotateLeft "rotl" Free 2;
    Neg "neg" Free 1;
    Not "not" Free 1;
    /// Poison for zero.
    LeadingZeros "clz" Free 1;
    /// Poison for zero.
    TrailingZeros "ctz" Free 1;
    PopCount "popcount" Free 1;
    ByteSwap "bswap" Free 1;
    /// A pointer plus an `I64`. The result points into the same object.
    PtrAdd "ptr_add" Free 2;

    /// Integer comparisons take integers or pointers, and give `Bool`. For "greater", swap the operands.
    Eq "eq" Free 2;
    Ne "ne" Free 2;
    SLt "slt" Free 2;
    SLe "sle" Free 2;
    ULt "ult" Free 2;
    ULe "ule" Free 2;

    FAdd "fadd" Free 2;
    FSub "fsub" Free 2;
    FMul "fmul" Free 2;
    FDiv "fdiv" Free 2;
    FNeg "fneg" Free 1;
    FAbs "fabs" Free 1;
    FSqrt "fsqrt" Free 1;
    /// The next whole number below. Like the six that follow, only for `F32` and `F64`.
    FFloor "ffloor" Free 1;
    FCeil "fceil" Free 1;
    /// The next whole number toward zero.
    FTruncate "ftrunc" Free 1;
    /// The nearest whole number, and of two the one further from zero.
    FRound "fround" Free 1;
    /// A whole number, rounded as arithmetic is.
    FRint "frint" Free 1;
    /// The lesser operand; of a NaN and a number, the number; of two zeros, either.
    FMin "fmin" Free 2;
    FMax "fmax" Free 2;
    /// False if either operand is a NaN, like `FLt` and `FLe`.
    FEq "feq" Free 2;
    /// True if either operand is a NaN.
    FNe "fne" Free 2;
    FLt "flt" Free 2;
    FLe "fle" Free 2;
    FUnordered "funordered" Free 2;
    /// Like `FLt`, but a quiet NaN raises no exception.
    FLtQuiet "flt_quiet" Free 2;
    FLeQuiet "fle_quiet" Free 2;

    /// From `Bool` or an integer to a wider integer.
    ZeroExtend "zext" Free 1;
    /// From `Bool` or an integer to a wider integer.
    SignExtend "sext" Free 1;
    /// From an integer to a narrower integer, never to `Bool`.
    Truncate "trunc" Free 1;
    /// From one floating-point type to another.
    FloatConvert "fconvert" Free 1;
    SIntToFloat "sint_to_float" Free 1;
    UIntToFloat "uint_to_float" Free 1;
    /// Rounds toward zero; poison when the result does not fit.
    FloatToSInt "float_to_sint" Free 1;
    /// Rounds toward zero; poison when the result does not fit.
    FloatToUInt "float_to_uint" Free 1;
    /// The same bits, between an integer and a pointer or floating-point type of its width, or
    /// between `V64` and `I64` or `F64`.
    Bitcast "bitcast" Free 1;

    /// Operands: a `Bool`, the value if it is true, the value if it is false.
    Select "select" Free 3;
    /// An integer, `Bool` or pointer as it is; but for poison or `undef`, some value that all uses agree on.
    Freeze "freeze" Free 1;
    /// Whether the operand turns out to be a constant, as a `Bool`. Resolved after inlining.
    IsConstant "is_constant" Free 1;
    /// The bytes left in the object that the operand points into, as an `I64`. Resolved after
    /// inlining. `data` is a [`SizeQuery`](crate::SizeQuery).
    ObjectSize "object_size" Free 1;
    /// Operands: a pointer, an `I64`. Gives the pointer, and tells `ObjectSize` that so many bytes
    /// are left of what starts there. `data` is an [`ExtentKind`](crate::ExtentKind).
    Extent "extent" Free 2;

    /// Operand: the address. See [`Node::access`](crate::Node::access).
    Load "load" Pinned 1;
    /// Operands: the address, the value.
    Store "store" Effect 2;
    /// Operands: destination, source, `I64` size. The ranges are equal or disjoint.
    MemCopy "memcopy" Effect 3;
    /// Operands: destination, source, `I64` size. The ranges may overlap.
    MemMove "memmove" Effect 3;
    /// Operands: destination, `I8` byte, `I64` size.
    MemSet "memset" Effect 3;
    /// Operands: address, integer. Applies the [`AtomicOp`](crate::AtomicOp) `data`; gives the old value.
    AtomicUpdate "atomic_update" Effect 2;
    /// Operands: address, expected integer, new integer. Gives the old value.
    CompareExchange "compare_exchange" Effect 3;
    Fence "fence" Effect 0;
    /// Operand: an address. `data` is the locality, 0 to 3, plus 4 for a write.
    Prefetch "prefetch" Effect 1;

    /// Operand: a pointer, which is a reference wherever it is used: a collector may move its
    /// object during any call.
    Reference "reference" Effect 1;

    /// Operand: an `I64` size. Gives stack memory aligned to `data` bytes.
    Alloca "alloca" Pinned 1;
    StackSave "stack_save" Pinned 0;
    /// Operand: what a `StackSave` gave. Frees what was allocated since.
    StackRestore "stack_restore" Effect 1;
    /// The slot `data` is in use from here, with undefined contents. A slot with no such marker
    /// is in use throughout.
    LifetimeStart "lifetime_start" Marker 0;
    /// The slot `data` is no longer in use.
    LifetimeEnd "lifetime_end" Marker 0;
    FrameAddress "frame_address" Pinned 0;
    ReturnAddress "return_address" Pinned 0;
    /// The C library's secret for detecting an overwritten frame, as an `I64`.
    StackGuard "stack_guard" Pinned 0;
    /// The exclusive or of two `I64`s, made in the register of the first, which is then in none.
    Erase "erase" Effect 2;
    /// Operand: the address of a `va_list`, which is set to the first variadic argument.
    VaStart "va_start" Effect 1;
    /// Operand: the address of a `va_list`. Steps over one argument laid out as the aggregate
    /// `data`, and gives that argument's address.
    VaArg "va_arg" Effect 1;

    /// Operands: the callee, then one argument for each parameter of the signature `data`.
    Call "call" Effect LIST;
    /// Operands and results as the [`InlineAsm`](crate::InlineAsm) `data` lists them.
    InlineAsm "asm" Effect LIST;
    /// The first node after an exception edge. Gives the exception's address.
    LandingPad "landing_pad" Effect 0;
    /// Operands: a handler, a pointer to pass it, and the subjects of the [`Fault`](crate::Fault)
    /// `data`. If there is that fault, calls the handler, or traps if that is null. With
    /// `NO_RETURN` the handler does not come back. It changes nothing that the program sees.
    Check "check" Effect LIST;

    Jump "jump" Terminator 0;
    /// Operand: a `Bool`. Takes edge 0 if it is true, edge 1 if it is false.
    Branch "branch" Terminator 1;
    /// Operand: an integer of up to 64 bits, looked up in the case table `data`. Edge 0 is the default.
    Switch "switch" Terminator 1;
    /// A `Switch` on an `I64` that is at most the last case: one indexed jump. Edge 0 fills the gaps.
    JumpTable "jump_table" Terminator 1;
    /// Operand: a label's address. A function has at most one; its edges lead to the labels' blocks,
    /// which have no parameters and no other predecessor.
    IndirectJump "indirect_jump" Terminator 1;
    Return "return" Terminator LIST;
    /// Takes edge 1 if the block's last call unwinds, else edge 0. Only projections follow that call.
    CheckUnwind "check_unwind" Terminator 0;
    /// Operand: an exception's address. Leaves for a caller's handler.
    Resume "resume" Terminator 1;
    /// Unless `data` is zero, the table of traps lists its address under that code.
    Trap "trap" Terminator 0;
    Unreachable "unreachable" Terminator 0;

    /// A constant of type `V256`: entry `data` of its function's table.
    WideConstant "wide_const" Leaf 0;
    /// The scalar operation that its [`Lanes`](crate::Lanes) name, on each pair of lanes. A
    /// comparison gives lanes of all ones or zeros.
    Lanewise "lanewise" Free 2;
    LanewiseUnary "lanewise_unary" Free 1;
    /// Operands: a mask whose lanes are all ones or zeros, the lanes for ones, the lanes for zeros.
    Blend "blend" Free 3;
    /// A scalar in every lane.
    Splat "splat" Free 1;
    ExtractLane "extract_lane" Free 1;
    /// Operands: a vector, a scalar.
    InsertLane "insert_lane" Free 2;
    /// Operands: two vectors, and for each lane its index among theirs, modulo their number.
    Shuffle "shuffle" Free 3;
    /// Converts each lane to one of twice the width.
    Widen "widen" Free 1;
    /// Converts each lane to one of half the width.
    Narrow "narrow" Free 1;
    /// Operands: the first half of a vector, the second.
    Concat "concat" Free 2;
    /// The first or second half of a vector, as its lanes' index says.
    Half "half" Free 1;
    /// The target's [`Instruction`](crate::Instruction) `data`, which only computes a value.
    /// Operands that it does not have are undefined `Bool`s.
    Instruction "instruction" Free 3;
    /// The target's [`Instruction`](crate::Instruction) `data`, which may touch any memory.
    EffectInstruction "effect_instruction" Effect LIST;
}

impl Op {
    /// The conversion between two integer types.
    pub(crate) fn resizing(from: Type, to: Type, signed: bool) -> Op {
        match (to.bits() < from.bits(), signed) {
            (true, _) => Op::Truncate,
            (false, true) => Op::SignExtend,
            (false, false) => Op::ZeroExtend,
        }
    }

    #[inline]
    pub const fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | SMulHigh | UMulHigh | And | Or | Xor | Eq | Ne)
            || matches!(self, FAdd | FMul | FMin | FMax | FEq | FNe | FUnordered)
    }

    /// Whether it makes a floating-point number whole.
    #[inline]
    pub const fn is_rounding(self) -> bool {
        matches!(self, Op::FFloor | Op::FCeil | Op::FTruncate | Op::FRound | Op::FRint)
    }

    #[inline]
    pub const fn is_int_comparison(self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::SLt | Op::SLe | Op::ULt | Op::ULe)
    }

    #[inline]
    pub const fn is_float_comparison(self) -> bool {
        use Op::*;
        matches!(self, FEq | FNe | FLt | FLe | FUnordered | FLtQuiet | FLeQuiet)
    }

    /// Whether it is a comparison that raises the invalid exception for any NaN.
    #[inline]
    pub const fn signals(self) -> bool {
        matches!(self, Op::FLt | Op::FLe)
    }

    /// The operation with the same result that may raise exceptions.
    #[inline]
    pub const fn signaling(self) -> Op {
        match self {
            Op::FLtQuiet => Op::FLt,
            Op::FLeQuiet => Op::FLe,
            other => other,
        }
    }

    #[inline]
    pub const fn is_comparison(self) -> bool {
        self.is_int_comparison() || self.is_float_comparison()
    }

    #[inline]
    pub const fn is_division(self) -> bool {
        matches!(self, Op::SDiv | Op::UDiv | Op::SRem | Op::URem)
    }

    /// Whether the result's type differs from the one operand's.
    #[inline]
    pub const fn is_conversion(self) -> bool {
        use Op::*;
        matches!(self, ZeroExtend | SignExtend | Truncate | FloatConvert | Bitcast)
            || matches!(self, SIntToFloat | UIntToFloat | FloatToSInt | FloatToUInt)
    }

    /// Whether nodes of this operation carry [`Lanes`](crate::Lanes).
    #[inline]
    pub const fn has_lanes(self) -> bool {
        use Op::*;
        matches!(self, Lanewise | LanewiseUnary | Blend | Splat | ExtractLane | InsertLane)
            || matches!(self, Shuffle | Widen | Narrow | Concat | Half)
    }

    /// Whether nodes of this operation carry an [`Access`](crate::Access).
    #[inline]
    pub const fn has_access(self) -> bool {
        use Op::*;
        matches!(self, Load | Store | MemCopy | MemMove | MemSet)
            || matches!(self, AtomicUpdate | CompareExchange | Fence)
    }
}
