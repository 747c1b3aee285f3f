//! The names of built-in functions.

pub mod cpu;
mod library;
mod listing;

pub use library::{
    Expansion, LibraryFunction, allocation_size, is_const_under, library, returns_destination,
    returns_twice,
};
pub use listing::entries;

use keel_ir::{AtomicOp, Convention, Op};

use crate::catalog::{Meaning, Support, name_table};
use crate::session::Session;
use crate::types::Type;

/// What a built-in does with a `va_list`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListStep {
    Start,
    End,
    Copy,
}

/// A built-in that is not simply a function of the C library.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    // These take a type or choose among their arguments, so the parser has a rule for each.
    VaArg,
    Offsetof,
    TypesCompatible,
    ChooseExpr,
    HasAttribute,
    ConvertVector,
    /// `Op::Instruction` or `Op::EffectInstruction`.
    Instruction(Op),

    /// With the convention that its name gives, as only x86-64's do.
    VaList(ListStep, Option<Convention>),
    VaArgPack,
    VaArgPackLength,
    Expect,
    ExpectWithProbability,
    ConstantP,
    ObjectSize {
        dynamic: bool,
    },
    ClassifyType,
    ClearPadding,
    Trap,
    Unreachable,
    SetJump,
    LongJump,
    AllocaWithAlign,
    Prefetch,
    /// From a stored return address to where execution goes on, or the other way.
    ReturnPoint {
        reverse: bool,
    },
    /// Gives its first argument, a pointer.
    Assumption,
    AssociationBarrier,
    FrameAddress,
    ReturnAddress,
    Pause,
    ThreadPointer,
    SpeculationBarrier,
    SaveRegisters,
    CanonicalFrameAddress,
    Line,
    File,
    Function,
    Complex,
    TypeGeneric,
    Shuffle,
    ShuffleVector,
    Blend,
    Bits(BitCount, Type),
    GenericBits(BitCount),
    StandardBits {
        query: BitQuery,
        of_complement: bool,
    },
    Rotate {
        is_left: bool,
    },
    ByteSwap(Type),
    /// With the operands' type, unless it is generic.
    Overflow(Op, Option<Type>),
    OverflowTest(Op),
    Float(FloatBuiltin),
    Atomic(Atomic),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BitCount {
    LeadingZeros,
    TrailingZeros,
    Ones,
    Parity,
    FirstSet,
    RedundantSign,
}

/// What `<stdbit.h>` asks of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BitQuery {
    LeadingZeros,
    TrailingZeros,
    FirstLeadingOne,
    FirstTrailingOne,
    Ones,
    HasSingleBit,
    Width,
    Floor,
    Ceiling,
}

fn standard_bits(query: BitQuery, of_complement: bool) -> Builtin {
    Builtin::StandardBits { query, of_complement }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FloatBuiltin {
    Infinity(Type),
    Nan {
        ty: Type,
        signaling: bool,
    },
    IntegerPower(Type),
    /// The library's function of this name on a number of the first type, converted to the second.
    ToInteger(&'static str, Type, Type),
    IsNan,
    IsInfinite,
    InfinitySign,
    IsFinite,
    IsNormal,
    Classify,
    SignBit,
    /// The comparison, and whether its operands are exchanged.
    Compare(Op, bool),
    IsLessOrGreater,
}

/// Where a variant has `sync`, that tells the older `__sync` form, which takes no ordering.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atomic {
    /// `indirect`: values are passed by address.
    Load {
        indirect: bool,
    },
    Store {
        indirect: bool,
    },
    Exchange {
        indirect: bool,
    },
    CompareExchange {
        indirect: bool,
    },
    Update {
        op: AtomicOp,
        gives_new: bool,
        sync: bool,
    },
    TestAndSet,
    Clear,
    ThreadFence,
    SignalFence,
    IsLockFree,
    SyncCompareAndSwap {
        gives_bool: bool,
    },
    SyncLock,
    SyncUnlock,
    SyncFence,
}

/// The answer of `__has_builtin`.
pub fn exists(name: &[u8], session: &Session<'_>) -> bool {
    let target = session.target;
    let Some(plain) = name.strip_prefix(b"__builtin_") else {
        return find(name).is_some()
            || session.library_function(session.intern_copy(name)).is_some();
    };
    match find(name) {
        Some(Builtin::VaList(_, Some(_))) => return target.c.has_microsoft_convention,
        Some(Builtin::CanonicalFrameAddress) => return target.c.canonical_frame_offset.is_some(),
        _ => {}
    }
    let is_intrinsic = crate::intrinsics::find(target.architecture_name(), name).is_some();
    is_intrinsic
        || find(name).is_some_and(|builtin| match builtin {
            Builtin::Pause => false,
            Builtin::Float(FloatBuiltin::Infinity(ty) | FloatBuiltin::Nan { ty, .. }) => {
                session.has_type(ty)
            }
            _ => true,
        })
        || cpu::CpuQuery::named(name, target).is_some()
        || library(plain).is_some_and(|function| session.has_type(function.float))
}

pub fn find(name: &[u8]) -> Option<Builtin> {
    let name = str::from_utf8(name.strip_prefix(b"__")?).ok()?;
    match name.split_once('_')? {
        ("builtin", name) => {
            general(name).or_else(|| integer(name)).or_else(|| float(name).map(Builtin::Float))
        }
        ("atomic", name) => atomic(name).map(Builtin::Atomic),
        ("sync", name) => sync(without_size(name)).map(Builtin::Atomic),
        _ => None,
    }
}

impl Builtin {
    /// Whether the parser has a rule for it.
    pub fn has_own_syntax(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            VaArg
                | Offsetof
                | TypesCompatible
                | ChooseExpr
                | HasAttribute
                | ConvertVector
                | Instruction(_)
        )
    }
}

impl Meaning for Builtin {
    fn support(&self) -> Support {
        if *self == Builtin::Assumption { Support::Harmless } else { Support::Implemented }
    }
}

name_table! {
    fn general(name), general_entries -> Builtin;

    "va_arg" => Builtin::VaArg, "As in gcc";
    "offsetof" => Builtin::Offsetof;
    "types_compatible_p" => Builtin::TypesCompatible;
    "choose_expr" => Builtin::ChooseExpr;
    "convertvector" => Builtin::ConvertVector;
    "va_start" => Builtin::VaList(ListStep::Start, None);
    "va_end" => Builtin::VaList(ListStep::End, None);
    "va_copy" => Builtin::VaList(ListStep::Copy, None);
    "va_arg_pack" => Builtin::VaArgPack;
    "va_arg_pack_len" => Builtin::VaArgPackLength;
    "expect" => Builtin::Expect;
    "expect_with_probability" => Builtin::ExpectWithProbability;
    "constant_p" => Builtin::ConstantP;
    "object_size" => Builtin::ObjectSize { dynamic: false };
    "dynamic_object_size" => Builtin::ObjectSize { dynamic: true };
    "classify_type" => Builtin::ClassifyType;
    "trap" => Builtin::Trap;
    "unreachable" => Builtin::Unreachable;
    "setjmp" => Builtin::SetJump;
    "longjmp" => Builtin::LongJump;
    "alloca_with_align" => Builtin::AllocaWithAlign;
    "prefetch" => Builtin::Prefetch;
    "assoc_barrier" => Builtin::AssociationBarrier;
    "frame_address" => Builtin::FrameAddress;
    "return_address" => Builtin::ReturnAddress;
    "LINE" => Builtin::Line;
    "FILE" => Builtin::File;
    "FUNCTION" => Builtin::Function;
    "complex" => Builtin::Complex;
    "tgmath" => Builtin::TypeGeneric;
    "shuffle" => Builtin::Shuffle;
    "shufflevector" => Builtin::ShuffleVector;
    "bswap16" => Builtin::ByteSwap(Type::UNSIGNED_SHORT);
    "bswap32" => Builtin::ByteSwap(Type::UNSIGNED);
    "bswap64" => Builtin::ByteSwap(Type::UNSIGNED_LONG);
    "bswap128" => Builtin::ByteSwap(Type::UNSIGNED_INT128);
    "extract_return_addr" => Builtin::ReturnPoint { reverse: false };
    "frob_return_addr" => Builtin::ReturnPoint { reverse: true };
    "has_attribute" => Builtin::HasAttribute;
    "clear_padding" => Builtin::ClearPadding;
    "thread_pointer" => Builtin::ThreadPointer;
    "unwind_init" => Builtin::SaveRegisters;
    "dwarf_cfa" => Builtin::CanonicalFrameAddress;
    "speculation_safe_value" => Builtin::SpeculationBarrier;
    "stdc_bit_ceil" => standard_bits(BitQuery::Ceiling, false), "As in gcc 15, for C23's stdbit.h";
    "stdc_bit_floor" => standard_bits(BitQuery::Floor, false);
    "stdc_bit_width" => standard_bits(BitQuery::Width, false);
    "stdc_count_ones" => standard_bits(BitQuery::Ones, false);
    "stdc_count_zeros" => standard_bits(BitQuery::Ones, true);
    "stdc_first_leading_one" => standard_bits(BitQuery::FirstLeadingOne, false);
    "stdc_first_leading_zero" => standard_bits(BitQuery::FirstLeadingOne, true);
    "stdc_first_trailing_one" => standard_bits(BitQuery::FirstTrailingOne, false);
    "stdc_first_trailing_zero" => standard_bits(BitQuery::FirstTrailingOne, true);
    "stdc_has_single_bit" => standard_bits(BitQuery::HasSingleBit, false);
    "stdc_leading_ones" => standard_bits(BitQuery::LeadingZeros, true);
    "stdc_leading_zeros" => standard_bits(BitQuery::LeadingZeros, false);
    "stdc_trailing_ones" => standard_bits(BitQuery::TrailingZeros, true);
    "stdc_trailing_zeros" => standard_bits(BitQuery::TrailingZeros, false);
    "stdc_rotate_left" => Builtin::Rotate { is_left: true };
    "stdc_rotate_right" => Builtin::Rotate { is_left: false };
    "keel_blend" => Builtin::Blend, "For Keel's own tables of intrinsics";
    "keel_effect" => Builtin::Instruction(Op::EffectInstruction);
    "keel_instruction" => Builtin::Instruction(Op::Instruction);
    "ia32_pause" => Builtin::Pause, "The hint for a spinning loop";
    "ms_va_start" => Builtin::VaList(ListStep::Start, Some(Convention::Microsoft)), "For a __builtin_ms_va_list, which va_arg reads too";
    "ms_va_end" => Builtin::VaList(ListStep::End, Some(Convention::Microsoft));
    "ms_va_copy" => Builtin::VaList(ListStep::Copy, Some(Convention::Microsoft));
    "sysv_va_start" => Builtin::VaList(ListStep::Start, Some(Convention::Standard)), "For a __builtin_sysv_va_list, which is the usual one";
    "sysv_va_end" => Builtin::VaList(ListStep::End, Some(Convention::Standard));
    "sysv_va_copy" => Builtin::VaList(ListStep::Copy, Some(Convention::Standard));
    "assume_aligned" => Builtin::Assumption, "A promise that the optimizer does not rely on; it gives its pointer";
}

/// The entry whose name starts `name`, and the rest of `name`.
fn by_prefix<'n, T: Copy>(table: &[(&str, T)], name: &'n str) -> Option<(T, &'n str)> {
    table.iter().find_map(|&(prefix, entry)| Some((entry, name.strip_prefix(prefix)?)))
}

fn integer(name: &str) -> Option<Builtin> {
    const COUNTS: &[(&str, BitCount)] = &[
        ("clz", BitCount::LeadingZeros),
        ("ctz", BitCount::TrailingZeros),
        ("popcount", BitCount::Ones),
        ("parity", BitCount::Parity),
        ("ffs", BitCount::FirstSet),
        ("clrsb", BitCount::RedundantSign),
    ];
    const OPERATIONS: &[(&str, Op)] = &[("add", Op::Add), ("sub", Op::Sub), ("mul", Op::Mul)];
    let by_suffix = |suffix: &str| match suffix {
        "" => Some(Type::INT),
        "l" | "imax" => Some(Type::LONG),
        "ll" => Some(Type::LONG_LONG),
        _ => None,
    };
    if let Some((count, suffix)) = by_prefix(COUNTS, name) {
        return Some(if suffix == "g" {
            Builtin::GenericBits(count)
        } else {
            Builtin::Bits(count, by_suffix(suffix)?)
        });
    }
    match by_prefix(OPERATIONS, name) {
        Some((op, "_overflow")) => return Some(Builtin::Overflow(op, None)),
        Some((op, "_overflow_p")) => return Some(Builtin::OverflowTest(op)),
        _ => {}
    }
    let (signed, name) = by_prefix(&[("s", true), ("u", false)], name.strip_suffix("_overflow")?)?;
    let (op, suffix) = by_prefix(OPERATIONS, name)?;
    let ty = by_suffix(suffix)?;
    Some(Builtin::Overflow(op, Some(if signed { ty } else { ty.to_unsigned() })))
}

/// The floating types by the suffixes of their functions, the empty suffix first.
const FLOAT_SUFFIXES: &[(&str, Type)] = &[
    ("", Type::DOUBLE),
    ("f", Type::FLOAT),
    ("l", Type::LONG_DOUBLE),
    ("f32", Type::FLOAT32),
    ("f64", Type::FLOAT64),
    ("f128", Type::FLOAT128),
    ("f32x", Type::FLOAT32X),
    ("f64x", Type::FLOAT64X),
    ("q", Type::FLOAT128),
    ("f16", Type::FLOAT16),
    ("d32", Type::DECIMAL32),
    ("d64", Type::DECIMAL64),
    ("d128", Type::DECIMAL128),
];

/// The name of the member of a family of functions for this floating type.
pub fn family_member(family: &str, ty: Type) -> String {
    let suffix =
        FLOAT_SUFFIXES.iter().find(|(_, listed)| listed.is(ty)).map_or("", |(suffix, _)| suffix);
    format!("{family}{suffix}")
}

/// The first answer of `find` for `name` less the suffix of a floating type.
fn in_float_family<T>(name: &str, find: impl Fn(&str, Type) -> Option<T>) -> Option<T> {
    FLOAT_SUFFIXES.iter().find_map(|&(suffix, ty)| {
        let family = name.strip_suffix(suffix)?;
        find(family, ty).filter(|_| exists_for(family, ty))
    })
}

/// Only a few families have members for halves and decimal numbers.
fn exists_for(family: &str, ty: Type) -> bool {
    match family {
        "fabs" | "inf" | "nan" | "nans" => true,
        "finite" | "isinf" | "isnan" | "signbit" => !ty.is_half(),
        "copysign" | "huge_val" => !ty.is_decimal(),
        _ => ty.soft_format().is_none(),
    }
}

fn float(name: &str) -> Option<FloatBuiltin> {
    in_float_family(name, |name, ty| {
        Some(match name {
            "inf" | "huge_val" => FloatBuiltin::Infinity(ty),
            "nan" | "nans" => FloatBuiltin::Nan { ty, signaling: name == "nans" },
            "powi" => FloatBuiltin::IntegerPower(ty),
            "iceil" => FloatBuiltin::ToInteger("ceil", ty, Type::INT),
            "lceil" => FloatBuiltin::ToInteger("ceil", ty, Type::LONG),
            "llceil" => FloatBuiltin::ToInteger("ceil", ty, Type::LONG_LONG),
            "ifloor" => FloatBuiltin::ToInteger("floor", ty, Type::INT),
            "lfloor" => FloatBuiltin::ToInteger("floor", ty, Type::LONG),
            "llfloor" => FloatBuiltin::ToInteger("floor", ty, Type::LONG_LONG),
            "irint" => FloatBuiltin::ToInteger("lrint", ty, Type::INT),
            "iround" => FloatBuiltin::ToInteger("lround", ty, Type::INT),
            "isnan" => FloatBuiltin::IsNan,
            "isinf" | "isinf_sign" => {
                if name == "isinf" {
                    FloatBuiltin::IsInfinite
                } else {
                    FloatBuiltin::InfinitySign
                }
            }
            "isfinite" | "finite" => FloatBuiltin::IsFinite,
            "isnormal" => FloatBuiltin::IsNormal,
            "fpclassify" => FloatBuiltin::Classify,
            "signbit" => FloatBuiltin::SignBit,
            "isless" => FloatBuiltin::Compare(Op::FLt, false),
            "islessequal" => FloatBuiltin::Compare(Op::FLe, false),
            "isgreater" => FloatBuiltin::Compare(Op::FLt, true),
            "isgreaterequal" => FloatBuiltin::Compare(Op::FLe, true),
            "isunordered" => FloatBuiltin::Compare(Op::FUnordered, false),
            "islessgreater" => FloatBuiltin::IsLessOrGreater,
            _ => return None,
        })
    })
}

/// Drops the `_4` of `__sync_fetch_and_add_4`: the pointer's type tells the size.
fn without_size(name: &str) -> &str {
    ["_1", "_2", "_4", "_8", "_16"].iter().find_map(|size| name.strip_suffix(size)).unwrap_or(name)
}

fn atomic_update(name: &str, before: &str, after: &str, sync: bool) -> Option<Atomic> {
    let (name, gives_new) = name
        .strip_prefix(before)
        .map(|name| (name, false))
        .or(name.strip_suffix(after).map(|name| (name, true)))?;
    let op = match name {
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Sub,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "nand" => AtomicOp::Nand,
        _ => return None,
    };
    Some(Atomic::Update { op, gives_new, sync })
}

fn atomic(sized_name: &str) -> Option<Atomic> {
    let name = without_size(sized_name);
    let indirect = name == sized_name && !name.ends_with("_n");
    Some(match name {
        "load" | "load_n" => Atomic::Load { indirect },
        "store" | "store_n" => Atomic::Store { indirect },
        "exchange" | "exchange_n" => Atomic::Exchange { indirect },
        "compare_exchange" | "compare_exchange_n" => Atomic::CompareExchange { indirect },
        "test_and_set" => Atomic::TestAndSet,
        "clear" => Atomic::Clear,
        "thread_fence" => Atomic::ThreadFence,
        "signal_fence" => Atomic::SignalFence,
        "always_lock_free" | "is_lock_free" => Atomic::IsLockFree,
        _ => atomic_update(name, "fetch_", "_fetch", false)?,
    })
}

fn sync(name: &str) -> Option<Atomic> {
    Some(match name {
        "bool_compare_and_swap" => Atomic::SyncCompareAndSwap { gives_bool: true },
        "val_compare_and_swap" => Atomic::SyncCompareAndSwap { gives_bool: false },
        "lock_test_and_set" => Atomic::SyncLock,
        "lock_release" => Atomic::SyncUnlock,
        "synchronize" => Atomic::SyncFence,
        _ => atomic_update(name, "fetch_and_", "_and_fetch", true)?,
    })
}
