//! The enumerations of the header. C may pass any number for one, so the functions take plain
//! numbers, and look them up in lists that are in the same order. Both grow only at their ends.

use keel_backend::Level;
use keel_backend::ir::{Inlining, Linkage, Op, SymbolKind, Type};

use crate::boundary::Result;

fn pick<T: Copy>(name: &str, meanings: &[T], number: u32) -> Result<T> {
    meanings.get(number as usize).copied().ok_or_else(|| format!("{number} is no {name}").into())
}

/// The types of values. Integers have no sign: operations do. Comparisons give a `BOOL`.
#[repr(C)]
pub enum KeelType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    Ptr,
    F32,
    F64,
    F80,
    F128,
}

pub fn ty(number: u32) -> Result<Type> {
    use Type::*;
    pick("KeelType", &[Bool, I8, I16, I32, I64, I128, Ptr, F32, F64, F80, F128], number)
}

/// Arithmetic, comparisons and conversions, with the meanings that docs/ir.md gives them.
#[repr(C)]
pub enum KeelOp {
    Add,
    Sub,
    Mul,
    SmulHigh,
    UmulHigh,
    Sdiv,
    Udiv,
    Srem,
    Urem,
    And,
    Or,
    Xor,
    Shl,
    Lshr,
    Ashr,
    RotateLeft,
    Neg,
    Not,
    LeadingZeros,
    TrailingZeros,
    PopCount,
    ByteSwap,
    PtrAdd,
    Eq,
    Ne,
    Slt,
    Sle,
    Ult,
    Ule,
    Fadd,
    Fsub,
    Fmul,
    Fdiv,
    Fneg,
    Fabs,
    Fsqrt,
    Feq,
    Fne,
    Flt,
    Fle,
    Funordered,
    ZeroExtend,
    SignExtend,
    Truncate,
    FloatConvert,
    SintToFloat,
    UintToFloat,
    FloatToSint,
    FloatToUint,
    Bitcast,
    Ffloor,
    Fceil,
    Ftruncate,
    Fround,
    Frint,
    Fmin,
    Fmax,
}

pub fn op(number: u32) -> Result<Op> {
    use Op::*;
    pick(
        "KeelOp",
        &[
            Add,
            Sub,
            Mul,
            SMulHigh,
            UMulHigh,
            SDiv,
            UDiv,
            SRem,
            URem,
            And,
            Or,
            Xor,
            Shl,
            LShr,
            AShr,
            RotateLeft,
            Neg,
            Not,
            LeadingZeros,
            TrailingZeros,
            PopCount,
            ByteSwap,
            PtrAdd,
            Eq,
            Ne,
            SLt,
            SLe,
            ULt,
            ULe,
            FAdd,
            FSub,
            FMul,
            FDiv,
            FNeg,
            FAbs,
            FSqrt,
            FEq,
            FNe,
            FLt,
            FLe,
            FUnordered,
            ZeroExtend,
            SignExtend,
            Truncate,
            FloatConvert,
            SIntToFloat,
            UIntToFloat,
            FloatToSInt,
            FloatToUInt,
            Bitcast,
            FFloor,
            FCeil,
            FTruncate,
            FRound,
            FRint,
            FMin,
            FMax,
        ],
        number,
    )
}

/// What a symbol names.
#[repr(C)]
pub enum KeelKind {
    Function,
    Data,
    ThreadLocal,
}

pub fn kind(number: u32) -> Result<SymbolKind> {
    use SymbolKind::*;
    pick("KeelKind", &[Function, Data, ThreadLocal], number)
}

/// Who can see a symbol.
#[repr(C)]
pub enum KeelLinkage {
    External,
    /// Like C's `static`.
    Internal,
    /// Another definition may replace it.
    Weak,
}

pub fn linkage(number: u32) -> Result<Linkage> {
    use Linkage::*;
    pick("KeelLinkage", &[External, Internal, Weak], number)
}

/// When calls of a function are inlined.
#[repr(C)]
pub enum KeelInlining {
    ByBenefit,
    Always,
    Never,
}

pub fn inlining(number: u32) -> Result<Inlining> {
    use Inlining::*;
    pick("KeelInlining", &[ByBenefit, Always, Never], number)
}

/// Like -O0, -Og, -O1, -O2 and -Os.
#[repr(C)]
pub enum KeelLevel {
    None,
    Debug,
    Basic,
    Speed,
    Size,
}

pub fn level(number: u32) -> Result<Level> {
    pick("KeelLevel", &[Level::None, Level::Debug, Level::Basic, Level::Speed, Level::Size], number)
}

/// How a parameter or a result is passed.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum KeelPassing {
    /// A value of a type.
    Plain,
    /// A narrow integer, widened as C does a signed one.
    Signed,
    /// The same for an unsigned one.
    Unsigned,
    /// A struct by value. The caller gives its address, and the callee gets that of its own copy.
    Struct,
    /// The address for a struct result: the first parameter of a signature without results.
    StructResult,
}

pub fn passing(number: u32) -> Result<KeelPassing> {
    use KeelPassing::*;
    pick("KeelPassing", &[Plain, Signed, Unsigned, Struct, StructResult], number)
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    const HEADER: &str = include_str!("../include/keel.h");

    /// Each number must mean what the header calls it, and no other number may mean anything.
    fn check<T: Debug>(prefix: &str, meaning: fn(u32) -> Result<T>) {
        let names = HEADER.lines().filter_map(|line| line.trim().strip_prefix(prefix));
        let names: Vec<String> = names.map(|name| name.replace(['_', ','], "")).collect();
        let meanings = (0..).map_while(|number| meaning(number).ok());
        let meanings: Vec<String> = meanings.map(|it| format!("{it:?}").to_uppercase()).collect();
        assert_eq!(names, meanings, "{prefix}");
    }

    #[test]
    fn the_lists_agree_with_the_header() {
        check("KEEL_TYPE_", ty);
        check("KEEL_OP_", op);
        check("KEEL_KIND_", kind);
        check("KEEL_LINKAGE_", linkage);
        check("KEEL_INLINING_", inlining);
        check("KEEL_LEVEL_", level);
        check("KEEL_PASSING_", passing);
    }
}
