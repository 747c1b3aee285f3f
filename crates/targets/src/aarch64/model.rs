//! Machine models: the in-order Cortex-A53 and A55, and a generic out-of-order core.

use keel_codegen::mir::Inst;
use keel_codegen::schedule::{MachineModel, Timing};

use super::Arm64;
use super::neon::V;
use super::table::{A, Speed, Tail};

// The kinds of unit, as indices into `units`.
const ALU: u8 = 0;
const MULTIPLIER: u8 = 1;
const LOAD: u8 = 2;
const STORE: u8 = 3;
const FLOAT: u8 = 4;
const DIVIDER: u8 = 5;
const FLOAT_DIVIDER: u8 = 6;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Core {
    #[default]
    Generic,
    CortexA53,
    CortexA55,
}

impl Core {
    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("cortex-a53") => Self::CortexA53,
            Some("cortex-a55") => Self::CortexA55,
            _ => Self::Generic,
        }
    }
}

impl MachineModel for Arm64 {
    fn issue_width(&self) -> u32 {
        if self.is_out_of_order() { 4 } else { 2 }
    }

    fn units(&self) -> &[u8] {
        if self.is_out_of_order() { &[3, 1, 2, 1, 2, 1, 1] } else { &[2, 1, 1, 1, 2, 1, 1] }
    }

    fn is_out_of_order(&self) -> bool {
        self.core == Core::Generic
    }

    fn timing(&self, inst: &Inst) -> Timing {
        let (speed, tail) = match (A::of(inst.opcode), V::of(inst.opcode)) {
            (Some(op), _) => (op.row().speed, op.row().tail),
            (_, Some(op)) => (op.row().speed, Tail::Nothing),
            _ => return Timing::default(),
        };
        self.core.timing(
            speed,
            tail == Tail::Extend || tail == Tail::Shift && inst.immediate != 0,
            inst,
        )
    }
}

impl Core {
    fn timing(self, speed: Speed, changes_operand: bool, inst: &Inst) -> Timing {
        let (is_wide, is_a55) = (inst.size >= 8, self == Core::CortexA55);
        let is_out_of_order = self == Core::Generic;
        let (unit, execution_time, latency) = match speed {
            Speed::Simple if changes_operand => (ALU, 1, 2),
            Speed::Simple | Speed::Control => (ALU, 1, 1),
            Speed::Shift => (ALU, 1, if is_out_of_order { 1 } else { 2 }),
            Speed::Multiply => (MULTIPLIER, 1, if is_wide || is_a55 { 4 } else { 3 }),
            Speed::Divide => (DIVIDER, 8, if is_wide { 12 } else { 8 }),
            Speed::Load => (LOAD, 1, if is_a55 && inst.address.scale == 0 { 3 } else { 4 }),
            // The Cortex-A53 has one pipeline for both.
            Speed::Store => (if self == Core::CortexA53 { LOAD } else { STORE }, 1, 1),
            Speed::FloatMove => (FLOAT, 1, 3),
            Speed::Float => (FLOAT, 1, 4),
            Speed::FloatDivide if is_wide => (FLOAT_DIVIDER, 19, 22),
            Speed::FloatDivide => (FLOAT_DIVIDER, 10, 13),
            Speed::Vector => (FLOAT, 1, if is_out_of_order { 2 } else { 3 }),
            Speed::VectorSlow | Speed::Transfer => (FLOAT, 1, 4),
            Speed::StructureLoad => (LOAD, 2, 7),
        };
        Timing { unit, execution_time, latency }
    }
}
