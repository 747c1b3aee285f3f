//! What code generation says of one function for a debugger. Registers are DWARF's numbers.

use std::fmt;
use std::ops::Range;

use keel_ir::debug::{Formula, Instance, Part};
use keel_ir::{Location, Symbol};
use smallvec::SmallVec;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DebugCode {
    /// In the order of the code. The last marks its end.
    pub rows: Vec<Row>,
    pub formulas: Vec<Formula<Origin>>,
    /// Sorted by variable, and then by place in the code.
    pub placements: Vec<Placement>,
    /// A register and a distance from it, if offsets in the frame count from there.
    pub frame_base: Option<(u16, i32)>,
    /// With every tail call, if calls are listed at all.
    pub calls: Option<Vec<CallSite>>,
    /// Where the tail calls among those end, in order.
    pub tail_call_ends: Vec<Row>,
}

/// The start of a run of instructions that a debugger need not tell apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub offset: u32,
    /// Tells its label in assembly from the function's others.
    pub number: u32,
    pub location: Location,
    /// Whether it is a place for a breakpoint.
    pub begins_statement: bool,
}

impl Row {
    pub fn label(function: Symbol, number: u32) -> impl fmt::Display {
        fmt::from_fn(move |f| write!(f, ".LR{}_{number}", function.as_u32()))
    }
}

/// Where a debugger finds a number. Offsets are from the frame address, or the frame base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Register(u16),
    /// What this register held as the function was entered.
    Entry(u16),
    /// Four bytes in this register, then four in the next.
    Halves(u16),
    /// What this many bytes of the frame hold.
    Stored {
        offset: i64,
        bytes: u8,
    },
    /// The first address in the frame from this offset on that is so aligned.
    Address {
        offset: i64,
        align: u32,
    },
    /// The low half first.
    Constant([u64; 2]),
    Symbol(Symbol),
}

/// Parts of a variable in order, each with the number of its formula.
pub type Whereabouts = SmallVec<[(Part, u32); 1]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub instance: Instance,
    /// The rows in which it holds; `None` for all, and an empty range for just the first byte of a row.
    pub rows: Option<Range<u32>>,
    pub whereabouts: Whereabouts,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallSite {
    /// Where the call returns to. That row need not be among the function's.
    pub after: Row,
    pub is_tail_call: bool,
    pub callee: Option<Symbol>,
    /// Or else the number of the formula for its address.
    pub address: Option<u32>,
    /// Registers, each with the number of the formula for what it passes.
    pub arguments: SmallVec<[(u16, u32); 4]>,
}
