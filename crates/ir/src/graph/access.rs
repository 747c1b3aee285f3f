//! What a memory operation says about itself, beside its address.

use serde::{Deserialize, Serialize};

use crate::Type;

/// A class in a module's tree of type classes. Two accesses may alias only if one's class is the
/// other's, or an ancestor of it; but see [`Module::add_member_class`](crate::Module::add_member_class).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct AliasClass(pub u16);

impl AliasClass {
    /// The root, which may alias everything.
    pub const ANY: AliasClass = AliasClass(0);
}

/// Says which `restrict` pointer an access is based on. Accesses of one non-zero group and
/// different members do not alias. Each inlined copy of a function gets fresh groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RestrictScope {
    pub group: u8,
    pub member: u8,
}

impl RestrictScope {
    /// Whether accesses with these two scopes are promised not to alias.
    #[inline]
    pub fn excludes(self, other: RestrictScope) -> bool {
        self.group != 0 && self.group == other.group && self.member != other.member
    }
}

/// How an access is ordered against other threads, with C11's meanings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl Ordering {
    pub const ALL: [Ordering; 6] = {
        use Ordering::*;
        [NotAtomic, Relaxed, Acquire, Release, AcquireRelease, Sequential]
    };
}

/// What an [`Op::AtomicUpdate`](crate::Op::AtomicUpdate) does to the value in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOp {
    Exchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Nand,
}

impl AtomicOp {
    pub const ALL: [AtomicOp; 7] = {
        use AtomicOp::*;
        [Exchange, Add, Sub, And, Or, Xor, Nand]
    };
}

/// Only loads and stores have an offset, a class and a scope; other operations ignore them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Access {
    /// Added to the address operand.
    pub offset: i32,
    /// The known alignment of the address plus the offset: a power of two. For a copy, of both ends.
    pub align: u32,
    pub volatile: bool,
    pub ordering: Ordering,
    pub class: AliasClass,
    pub scope: RestrictScope,
}

impl Access {
    /// A plain access that may alias anything.
    pub fn aligned(align: u32) -> Access {
        Access {
            offset: 0,
            align,
            volatile: false,
            ordering: Ordering::NotAtomic,
            class: AliasClass::ANY,
            scope: RestrictScope::default(),
        }
    }

    /// A plain, naturally aligned access to a value of this type.
    pub fn of(ty: Type) -> Access {
        Access::aligned(ty.align())
    }

    #[must_use]
    pub fn at(self, offset: i32) -> Access {
        Access { offset, ..self }
    }

    /// The access to the part that starts `delta` bytes further on.
    #[must_use]
    pub fn part(self, delta: u32) -> Access {
        let align = 1 << (self.align | delta).trailing_zeros();
        Access { offset: self.offset.wrapping_add_unsigned(delta), align, ..self }
    }
}
