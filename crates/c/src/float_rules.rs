//! What the options promise and demand of floating-point arithmetic, and what that makes of each operation.

use keel_ir::{Flags, Op, Type as IrType};

/// The defaults are gcc's for GNU C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatRules {
    /// `-fmath-errno`.
    pub sets_errno: bool,
    /// `-ftrapping-math`: the program may see exceptions.
    pub traps: bool,
    /// `-frounding-math`: operations run where they stand, in that moment's mode.
    pub rounds_late: bool,
    /// `-fsignaling-nans`: even a test for equality may trap.
    pub signaling_nans: bool,
    /// `-fsigned-zeros`.
    pub signed_zeros: bool,
    /// `-fassociative-math`, which counts only without traps and signed zeros.
    pub associative: bool,
    /// `-freciprocal-math`.
    pub reciprocal: bool,
    /// `-ffinite-math-only`.
    pub finite: bool,
    /// `-funsafe-math-optimizations` itself, beside the parts that it sets.
    pub is_unsafe: bool,
    /// `-fcx-limited-range`.
    pub limited_complex_range: bool,
    /// `-fexcess-precision=standard`. No target has excess precision, so only a macro tells.
    pub standard_precision: bool,
    /// `-ffp-contract=fast`.
    pub contracts: bool,
}

impl Default for FloatRules {
    fn default() -> FloatRules {
        FloatRules {
            sets_errno: true,
            traps: true,
            rounds_late: false,
            signaling_nans: false,
            signed_zeros: true,
            associative: false,
            reciprocal: false,
            finite: false,
            is_unsafe: false,
            limited_complex_range: false,
            standard_precision: false,
            contracts: true,
        }
    }
}

impl FloatRules {
    fn may_trap(self) -> bool {
        self.traps || self.signaling_nans
    }

    /// Whether sums and products may take their terms in another order.
    pub fn reassociates(self) -> bool {
        self.associative && !self.may_trap() && !self.signed_zeros
    }

    /// The flags of an operation from the type `from` to the type `to`, or on lanes of these.
    #[inline]
    pub(crate) fn flags(self, op: Op, from: IrType, to: IrType) -> Flags {
        if !from.is_float() && !to.is_float() {
            return Flags::NONE;
        }
        let is_sum_or_product = matches!(op, Op::FAdd | Op::FSub | Op::FMul);
        let traps_on_numbers =
            rounds(op, from, to) || op.signals() || matches!(op, Op::FloatToSInt | Op::FloatToUInt);
        let traps_on_signaling_nans = op.is_float_comparison() || op == Op::FloatConvert;
        let conditions = [
            (Flags::VOLATILE, self.rounds_late && rounds(op, from, to)),
            (Flags::MAY_TRAP, self.may_trap() && traps_on_numbers),
            (Flags::MAY_TRAP, self.signaling_nans && traps_on_signaling_nans),
            (
                Flags::REASSOCIATE,
                self.reassociates() && (is_sum_or_product || op.signals() && self.finite),
            ),
            (Flags::CONTRACT, self.contracts && is_sum_or_product),
        ];
        conditions
            .into_iter()
            .filter(|&(_, holds)| holds)
            .fold(Flags::NONE, |all, (flag, _)| all | flag)
    }

    /// The flags of one of the target's own instructions that works on floating-point numbers.
    pub(crate) fn instruction_flags(self) -> Flags {
        self.flags(Op::FDiv, IrType::F64, IrType::F64)
    }

    /// The macros that tell of the rules, each with its value unless it is undefined.
    pub(crate) fn macros(self) -> [(&'static str, Option<u8>); 11] {
        let is_fast = self.is_unsafe
            && self.finite
            && !(self.may_trap()
                || self.signed_zeros
                || self.sets_errno
                || self.standard_precision);
        let is_ieee = self.signed_zeros
            && !(self.is_unsafe || self.reassociates() || self.reciprocal || self.finite);
        let flag = |holds: bool| holds.then_some(1);
        let edition = |conforms: bool| Some(if conforms { 2 } else { 0 });
        [
            ("__FAST_MATH__", flag(is_fast)),
            ("__NO_MATH_ERRNO__", flag(!self.sets_errno)),
            ("__NO_TRAPPING_MATH__", flag(!self.may_trap())),
            ("__ROUNDING_MATH__", flag(self.rounds_late)),
            ("__SUPPORT_SNAN__", flag(self.signaling_nans)),
            ("__NO_SIGNED_ZEROS__", flag(!self.signed_zeros)),
            ("__ASSOCIATIVE_MATH__", flag(self.reassociates())),
            ("__RECIPROCAL_MATH__", flag(self.reciprocal)),
            ("__FINITE_MATH_ONLY__", Some(self.finite.into())),
            ("__GCC_IEC_559", edition(is_ieee)),
            ("__GCC_IEC_559_COMPLEX", edition(is_ieee && !self.limited_complex_range)),
        ]
    }
}

/// Whether an operation's result may be inexact, and so depend on the rounding mode.
pub(crate) fn rounds(op: Op, from: IrType, to: IrType) -> bool {
    match op {
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FSqrt => true,
        Op::FloatConvert => to.bits() < from.bits(),
        // Each format has at least half of its bits for the significand.
        Op::SIntToFloat | Op::UIntToFloat => to.bits() <= from.bits(),
        _ => false,
    }
}
