//! The groups of `-fsanitize=`, and what the checker keeps for their checks.

use crate::ast::ExprId;

bitflags::bitflags! {
    /// A set of the groups that `-fsanitize=` names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Sanitizers: u32 {
        const ADDRESS = 1;
        const KERNEL_ADDRESS = 1 << 1;
        const THREAD = 1 << 2;
        const LEAK = 1 << 3;
        const POINTER_COMPARE = 1 << 4;
        const POINTER_SUBTRACT = 1 << 5;
        /// `-fsanitize-coverage=`, which has no name among the others.
        const COVERAGE = 1 << 6;

        const SHIFT_BASE = 1 << 8;
        const SHIFT_EXPONENT = 1 << 9;
        const INTEGER_DIVISION = 1 << 10;
        const UNREACHABLE = 1 << 11;
        const ARRAY_LENGTH = 1 << 12;
        const NULL = 1 << 13;
        const SIGNED_OVERFLOW = 1 << 14;
        const BOOL = 1 << 15;
        const BOUNDS = 1 << 16;
        const ALIGNMENT = 1 << 17;
        const NULL_ARGUMENT = 1 << 18;
        const NULL_RESULT = 1 << 19;
        const OBJECT_SIZE = 1 << 20;
        const POINTER_OVERFLOW = 1 << 21;
        const BUILTIN = 1 << 22;
        /// `enum`, `return` and `vptr`, which check rules that C does not have.
        const OF_CXX = 1 << 23;
        const UNDEFINED = (1 << 24) - (1 << 8);

        const FLOAT_DIVISION = 1 << 24;
        const FLOAT_CAST = 1 << 25;
        const STRICT_BOUNDS = 1 << 26;
        /// All that the runtime for undefined behaviour reports.
        const RULES = (1 << 27) - (1 << 8);
        const ANY_ADDRESS = Self::ADDRESS.bits() | Self::KERNEL_ADDRESS.bits();
        /// Those that have no form that recovers.
        const FINAL = Self::THREAD.bits() | Self::LEAK.bits() | Self::UNREACHABLE.bits();
    }
}

impl Sanitizers {
    /// With the names that gcc gives them.
    pub const NAMED: &[(&str, Sanitizers)] = &[
        ("address", Self::ADDRESS),
        ("alignment", Self::ALIGNMENT),
        ("bool", Self::BOOL),
        ("bounds", Self::BOUNDS),
        ("bounds-strict", Self::BOUNDS.union(Self::STRICT_BOUNDS)),
        ("builtin", Self::BUILTIN),
        ("enum", Self::OF_CXX),
        ("float-cast-overflow", Self::FLOAT_CAST),
        ("float-divide-by-zero", Self::FLOAT_DIVISION),
        ("integer-divide-by-zero", Self::INTEGER_DIVISION),
        ("kernel-address", Self::KERNEL_ADDRESS),
        ("leak", Self::LEAK),
        ("nonnull-attribute", Self::NULL_ARGUMENT),
        ("null", Self::NULL),
        ("object-size", Self::OBJECT_SIZE),
        ("pointer-compare", Self::POINTER_COMPARE),
        ("pointer-overflow", Self::POINTER_OVERFLOW),
        ("pointer-subtract", Self::POINTER_SUBTRACT),
        ("return", Self::OF_CXX),
        ("returns-nonnull-attribute", Self::NULL_RESULT),
        ("shift", Self::SHIFT_BASE.union(Self::SHIFT_EXPONENT)),
        ("shift-base", Self::SHIFT_BASE),
        ("shift-exponent", Self::SHIFT_EXPONENT),
        ("signed-integer-overflow", Self::SIGNED_OVERFLOW),
        ("thread", Self::THREAD),
        ("undefined", Self::UNDEFINED),
        ("unreachable", Self::UNREACHABLE),
        ("vla-bound", Self::ARRAY_LENGTH),
        ("vptr", Self::OF_CXX),
    ];

    /// Also knows `all`.
    pub fn named(name: &[u8]) -> Option<Sanitizers> {
        let all = ("all", Sanitizers::all() - Sanitizers::COVERAGE);
        Self::NAMED.iter().chain([&all]).find(|it| it.0.as_bytes() == name).map(|it| it.1)
    }
}

/// Which groups are checked, and what follows a fault.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sanitizing {
    pub checked: Sanitizers,
    /// The program goes on after the report.
    pub recovered: Sanitizers,
    /// There is a trap, and no report.
    pub trapped: Sanitizers,
}

impl Default for Sanitizing {
    fn default() -> Sanitizing {
        let recovered = (Sanitizers::RULES | Sanitizers::KERNEL_ADDRESS) - Sanitizers::FINAL;
        Sanitizing { checked: Sanitizers::empty(), recovered, trapped: Sanitizers::empty() }
    }
}

/// What an expression was in the source, where its node no longer shows it.
#[derive(Clone, Copy)]
pub enum Written {
    /// With its count, before that took the other operand's type.
    Shift { count: ExprId },
    /// Of an array. The stride is a `long`.
    Subscript { index: ExprId, stride: ExprId },
    /// The subtraction of two pointers, as integers.
    Difference,
    /// A conversion that stands for the length of a variable-length array.
    Length,
    /// `__builtin_clz`, `__builtin_ctz` or one of their kin.
    ZeroCount,
    /// A constant that was folded from this faulty operation, which is still to be reported.
    Folded(ExprId),
}
