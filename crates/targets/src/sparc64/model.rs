//! Two processors: the in-order UltraSPARC III and the out-of-order T4. The latencies are those
//! that gcc schedules by.

use keel_codegen::mir::Inst;
use keel_codegen::schedule::{MachineModel, Timing};

use super::Sparc;
use super::table::{Speed, V9};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cpu {
    #[default]
    UltraSparc,
    T4,
}

impl Cpu {
    /// The T4's successors are more like it than like an UltraSPARC.
    pub fn named(name: Option<&str>) -> Cpu {
        match name {
            Some("niagara4" | "niagara7" | "m8") => Cpu::T4,
            _ => Cpu::UltraSparc,
        }
    }
}

// The kinds of unit, as indices into `units`.
const INTEGER: u8 = 0;
const MEMORY: u8 = 1;
const FLOAT: u8 = 2;
const DIVIDER: u8 = 3;

impl MachineModel for Sparc {
    fn issue_width(&self) -> u32 {
        if self.cpu == Cpu::T4 { 2 } else { 4 }
    }

    fn units(&self) -> &[u8] {
        if self.cpu == Cpu::T4 { &[2, 1, 1, 1] } else { &[2, 1, 2, 1] }
    }

    fn is_out_of_order(&self) -> bool {
        self.cpu == Cpu::T4
    }

    fn timing(&self, inst: &Inst) -> Timing {
        // The unit, then the execution time and the latency on each processor.
        let (unit, ultrasparc, t4) =
            match V9::of(inst.opcode).map_or(Speed::Simple, |op| op.row().speed) {
                Speed::Simple | Speed::Control => (INTEGER, (1, 1), (1, 1)),
                Speed::Multiply => (INTEGER, (5, 6), (1, 12)),
                Speed::Divide => (DIVIDER, (70, 71), (35, 35)),
                Speed::Read => (MEMORY, (1, 3), (1, 5)),
                Speed::Write => (MEMORY, (1, 1), (1, 1)),
                Speed::FloatMove => (FLOAT, (1, 3), (1, 11)),
                Speed::FloatArithmetic => (FLOAT, (1, 4), (1, 11)),
                Speed::SingleDivide => (DIVIDER, (14, 17), (24, 24)),
                Speed::DoubleDivide => (DIVIDER, (17, 20), (37, 37)),
            };
        let (execution_time, latency) = if self.cpu == Cpu::T4 { t4 } else { ultrasparc };
        Timing { unit, execution_time, latency }
    }
}
