//! The attributes that speak of a function's arguments, which they count from 1.

use crate::names::Symbol;

/// Some of a function's first 32 arguments, or all that it may get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArgumentSet(u32);

impl ArgumentSet {
    pub const ALL: ArgumentSet = ArgumentSet(u32::MAX);

    /// Empty for a number that is too great.
    pub fn of_number(number: u8) -> ArgumentSet {
        ArgumentSet(1u32.checked_shl(u32::from(number).wrapping_sub(1)).unwrap_or(0))
    }

    pub fn with(self, other: ArgumentSet) -> ArgumentSet {
        ArgumentSet(self.0 | other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// `index` counts from zero.
    pub fn contains(self, index: usize) -> bool {
        self == ArgumentSet::ALL || index < u32::BITS as usize && self.0 >> index & 1 == 1
    }
}

/// What a function asks of its arguments, and does with them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Contract {
    /// From `nonnull`. It speaks only of those that are pointers.
    pub non_null: ArgumentSet,
    /// From `access`: the pointers through which nothing is read, and nothing is written.
    pub unread: ArgumentSet,
    pub unwritten: ArgumentSet,
    /// The parameters that are `restrict`.
    pub restricted: ArgumentSet,
    /// From `sentinel`: how many arguments follow the null pointer.
    pub sentinel: Option<u8>,
    /// From `format_arg`: the number of the format that the result stands for.
    pub translates: Option<u8>,
    /// From `malloc`: the names of the functions that release the result, with a space after each.
    pub deallocators: Symbol,
}

impl Contract {
    pub fn merge(&mut self, later: &Contract) {
        self.non_null = self.non_null.with(later.non_null);
        self.unread = self.unread.with(later.unread);
        self.unwritten = self.unwritten.with(later.unwritten);
        self.restricted = self.restricted.with(later.restricted);
        self.sentinel = later.sentinel.or(self.sentinel);
        self.translates = later.translates.or(self.translates);
        if !later.deallocators.is_empty() {
            self.deallocators = later.deallocators;
        }
    }
}
