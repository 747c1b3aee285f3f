//! Machine models: the in-order Cortex-A53 and A55, and a generic out-of-order core.

use keel_codegen::mir::Inst;
use keel_codegen::schedule::{MachineModel, Timing};

use super::Arm64;
use super::table::{A, Speed, Tail};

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
        let Some(row) = A::of(inst.opcode).map(A::row) else { return Timing::default() };
        let (is_wide, is_a55) = (inst.size == 8, self.core == Core::CortexA55);
        let (unit, execution_time, latency) = match row.speed {
            Speed::Simple
                if row.tail == Tail::Extend || row.tail == Tail::Shift && inst.immediate != 0 =>
            {
                (ALU, 1, 2)
            }
            Speed::Simple | Speed::Control => (ALU, 1, 1),
            Speed::Shift => (ALU, 1, if self.is_out_of_order() { 1 } else { 2 }),
            Speed::Multiply => (MULTIPLIER, 1, if is_wide || is_a55 { 4 } else { 3 }),
            Speed::Divide => (DIVIDER, 8, if is_wide { 12 } else { 8 }),
            Speed::Load => (LOAD, 1, if is_a55 && inst.address.scale == 0 { 3 } else { 4 }),
            // The Cortex-A53 has one pipeline for both.
            Speed::Store => (if self.core == Core::CortexA53 { LOAD } else { STORE }, 1, 1),
            Speed::FloatMove => (FLOAT, 1, 3),
            Speed::Float => (FLOAT, 1, 4),
            Speed::FloatDivide if is_wide => (FLOAT_DIVIDER, 19, 22),
            Speed::FloatDivide => (FLOAT_DIVIDER, 10, 13),
        };
        Timing { unit, execution_time, latency }
    }
}
