//! Yes-or-no facts about a node. Each promise is optional: dropping one is always correct,
//! except for `VOLATILE`, `MAY_TRAP`, `RETURNS_TWICE` and `MUST_TAIL`, which are demands.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags(pub(super) u16);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// An access that must happen as written, or a floating-point operation that depends on the
    /// rounding mode and so is pinned.
    pub const VOLATILE: Flags = Flags(1);

    /// `add`, `sub`, `mul`, `neg`, `shl`: signed overflow gives poison.
    pub const NO_SIGNED_WRAP: Flags = Flags(1 << 1);
    /// `add`, `sub`, `mul`, `shl`: unsigned overflow gives poison.
    pub const NO_UNSIGNED_WRAP: Flags = Flags(1 << 2);
    /// Divisions and right shifts: a remainder gives poison.
    pub const EXACT: Flags = Flags(1 << 3);

    /// A call that reads no memory that the program can change.
    pub const NO_READ: Flags = Flags(1 << 4);
    /// A call that writes no memory that the caller can see, and has no other effect.
    pub const NO_WRITE: Flags = Flags(1 << 5);
    /// A call that always comes back.
    pub const WILL_RETURN: Flags = Flags(1 << 6);
    /// A call that never comes back.
    pub const NO_RETURN: Flags = Flags(1 << 7);
    /// A call like `setjmp`.
    pub const RETURNS_TWICE: Flags = Flags(1 << 8);
    /// A call that rarely runs.
    pub const COLD: Flags = Flags(1 << 9);
    /// A call whose block then only returns its results, and whose callee cannot see this frame:
    /// it may become a jump.
    pub const TAIL: Flags = Flags(1 << 10);
    /// A tail call that must become a jump.
    pub const MUST_TAIL: Flags = Flags(1 << 11);
    /// A call whose result points to memory that nothing else points to, like `malloc`.
    pub const FRESH_RESULT: Flags = Flags(1 << 12);

    /// A floating-point operation whose exceptions the program may see. It never runs where the
    /// program would not have run it.
    pub const MAY_TRAP: Flags = Flags(1 << 13);
    /// `fadd`, `fsub`, `fmul`, and a comparison that picks the least or greatest: a chain of
    /// operations that all allow it may take its terms in any order.
    pub const REASSOCIATE: Flags = Flags(1 << 14);
    /// `fadd`, `fsub`, `fmul`: a product and a sum that both allow it may be rounded only once.
    pub const CONTRACT: Flags = Flags(1 << 15);

    /// Every flag, with its name in the text form.
    pub const NAMED: &[(Flags, &str)] = &[
        (Flags::VOLATILE, "volatile"),
        (Flags::NO_SIGNED_WRAP, "nsw"),
        (Flags::NO_UNSIGNED_WRAP, "nuw"),
        (Flags::EXACT, "exact"),
        (Flags::NO_READ, "no_read"),
        (Flags::NO_WRITE, "no_write"),
        (Flags::WILL_RETURN, "will_return"),
        (Flags::NO_RETURN, "no_return"),
        (Flags::RETURNS_TWICE, "returns_twice"),
        (Flags::COLD, "cold"),
        (Flags::TAIL, "tail"),
        (Flags::MUST_TAIL, "must_tail"),
        (Flags::FRESH_RESULT, "fresh_result"),
        (Flags::MAY_TRAP, "may_trap"),
        (Flags::REASSOCIATE, "reassociate"),
        (Flags::CONTRACT, "contract"),
    ];

    #[inline]
    pub const fn contains(self, all: Flags) -> bool {
        self.0 & all.0 == all.0
    }

    #[inline]
    pub const fn intersects(self, any: Flags) -> bool {
        self.0 & any.0 != 0
    }

    #[inline]
    #[must_use]
    pub const fn without(self, dropped: Flags) -> Flags {
        Flags(self.0 & !dropped.0)
    }

    /// Of one node that does the work of two: the promises of both, and the demand of either.
    #[inline]
    #[must_use]
    pub const fn merged(self, other: Flags) -> Flags {
        Flags(self.0 & other.0 | (self.0 | other.0) & (Flags::MAY_TRAP.0 | Flags::RETURNS_TWICE.0))
    }

    /// Those that keep their meaning when the operation is done on each lane of a vector.
    #[inline]
    #[must_use]
    pub const fn for_lanes(self) -> Flags {
        Flags(self.0 & (Flags::VOLATILE.0 | Flags::MAY_TRAP.0 | Flags::CONTRACT.0))
    }
}

impl BitOr for Flags {
    type Output = Flags;

    #[inline]
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    #[inline]
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

impl BitAnd for Flags {
    type Output = Flags;

    #[inline]
    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}
