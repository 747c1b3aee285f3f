//! What a front end says of a function's blocks, so that coverage can be reported by source line.

use serde::{Deserialize, Serialize};

use crate::{Block, Position};

/// It describes the function as it was built. The pass that adds the counters takes it away.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    pub start: Position,
    pub end: Position,
    /// The function is in the report even if nothing uses it.
    pub is_always_listed: bool,
    /// In the order in which a report lists the blocks.
    pub landmarks: Vec<Landmark>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Landmark {
    pub block: Block,
    pub kind: LandmarkKind,
    /// `None` for what stands on no line.
    pub position: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LandmarkKind {
    /// The block begins with a named label.
    Label,
    /// The block begins with a case of a switch.
    Case,
    /// The block does something.
    Code,
    /// The block's branch is one of the source's. Any other is hidden from the report.
    Test,
    /// The block ends with a call that need not return once.
    Call,
    /// The block's jump is a statement of its own.
    Jump,
    /// The block's jump is the end of a statement that has been marked.
    Onward,
    /// The block's jump passes over other code, such as an `else`.
    Skip,
    /// The block's return is a jump to the one place where the function ends.
    Return,
}
