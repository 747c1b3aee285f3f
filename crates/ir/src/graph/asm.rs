//! Inline assembly, in GNU's terms.

use serde::{Deserialize, Serialize};

use crate::Type;

/// One `asm` statement. Its node has one operand for each entry of `operands` that is not an
/// [`AsmRole::Output`], and one result for each `Output` or `InOut`, both in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlineAsm {
    /// Refers to operands by number (`%0`, `%k1`); names are already resolved.
    pub template: Vec<u8>,
    /// Whether the template is passed on as it is, `%` included: an `asm` without a colon.
    pub basic: bool,
    pub operands: Vec<AsmOperand>,
    /// Register names, `cc` and `memory`.
    pub clobbers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AsmOperand {
    pub role: AsmRole,
    /// As in gcc, without `=` and `+`. A final `{name}` names the register to use: always if it
    /// stands alone, and else whenever the letters before it admit that register.
    pub constraint: String,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AsmRole {
    Input,
    Output,
    InOut,
    /// Memory that is read or written. The node's operand is its address.
    Memory,
}

impl AsmOperand {
    /// Whether only a constant will do. On every target, gcc's letters `I` to `P` are for ranges of integers.
    /// Commas separate alternatives.
    pub fn needs_constant(&self) -> bool {
        let is_for_constants = |letter| matches!(letter, 'i' | 'n' | 'I'..='P' | ',');
        self.role == AsmRole::Input
            && !self.constraint.is_empty()
            && self.constraint.chars().all(is_for_constants)
    }
}

impl InlineAsm {
    /// Starts the constraint of an `I32` output that tells how the statement was left, as for C's
    /// `asm goto`: with `@exits2`, it is 0 if the text ran to its end, and 1 or 2 if it jumped to
    /// `%l1` or `%l2`.
    pub const EXITS: &str = "@exits";

    /// Starts the constraint of a further part of an operand that no one value holds: `@part1`
    /// follows operand 1 in memory order, and takes the next register. It has that operand's role.
    pub const PART: &str = "@part";

    /// The constraints that ask for memory on every target.
    pub const MEMORY_CONSTRAINTS: &[&str] = &["m", "o", "V", "<", ">"];

    pub fn result_types(&self) -> impl Iterator<Item = Type> + '_ {
        let is_result =
            |operand: &&AsmOperand| matches!(operand.role, AsmRole::Output | AsmRole::InOut);
        self.operands.iter().filter(is_result).map(|operand| operand.ty)
    }
}
