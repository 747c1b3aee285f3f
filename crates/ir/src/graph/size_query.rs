//! What an `ObjectSize` node asks for.

/// The default asks for the most bytes that may be left in the whole object, as a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SizeQuery {
    /// The least that is sure to be left, in place of the most.
    pub least: bool,
    /// Up to the end of the closest member that an [`Op::Extent`](crate::Op::Extent) tells of.
    pub in_member: bool,
    /// The answer may be computed at run time.
    pub dynamic: bool,
}

impl SizeQuery {
    pub(crate) const LARGEST_DATA: u32 = 7;

    /// From a node's `data`.
    pub fn from_data(data: u32) -> SizeQuery {
        SizeQuery { least: data & 1 != 0, in_member: data & 2 != 0, dynamic: data & 4 != 0 }
    }

    /// As a node's `data`.
    pub fn data(self) -> u32 {
        u32::from(self.least) | u32::from(self.in_member) << 1 | u32::from(self.dynamic) << 2
    }

    /// The answer when nothing is known.
    pub fn unknown(self) -> u64 {
        if self.least { 0 } else { u64::MAX }
    }
}
