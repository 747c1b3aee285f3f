//! What an `ObjectSize` node asks for, and what an `Extent` node tells it.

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

/// What starts at the pointer of an [`Op::Extent`](crate::Op::Extent). Its number is the node's `data`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtentKind {
    /// A whole object.
    Object,
    /// A member, which a pointer leaves by a constant step to before its start.
    Member,
    /// For dynamic queries, a pointer also leaves this member by an inlined constant step past its end.
    Header,
    /// As much of an object as a function promises to use. Only dynamic queries heed it.
    Promise,
}

impl ExtentKind {
    /// From a node's `data`.
    pub fn from_data(data: u32) -> Option<ExtentKind> {
        [Self::Object, Self::Member, Self::Header, Self::Promise].get(data as usize).copied()
    }

    /// Whether only queries that end at a member heed it.
    pub fn is_member(self) -> bool {
        matches!(self, Self::Member | Self::Header)
    }
}
