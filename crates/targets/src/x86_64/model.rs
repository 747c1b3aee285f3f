//! A generic out-of-order x86-64 core. The figures are typical of Skylake and Zen.

use keel_codegen::mir::{Inst, Traits};
use keel_codegen::schedule::{MachineModel, Timing};

use super::X64;
use super::table::{Speed, X};

// The kinds of unit, as indices into `units`.
const ALU: u8 = 0;
const MULTIPLIER: u8 = 1;
const LOAD: u8 = 2;
const STORE: u8 = 3;
const FLOAT: u8 = 4;
const DIVIDER: u8 = 5;
const VECTOR: u8 = 6;
const SHUFFLER: u8 = 7;

const LOAD_LATENCY: u32 = 4;

/// The unit, the time that it is kept, and the latency, apart from any access.
fn execution(speed: Speed, size: u8) -> (u8, u32, u32) {
    match speed {
        Speed::Move | Speed::Simple | Speed::Control => (ALU, 1, 1),
        Speed::Multiply => (MULTIPLIER, 1, 3),
        Speed::Divide if size == 8 => (DIVIDER, 20, 35),
        Speed::Divide => (DIVIDER, 6, 20),
        Speed::FloatSimple => (FLOAT, 1, 1),
        Speed::FloatAdd | Speed::FloatMultiply | Speed::Convert => (FLOAT, 1, 4),
        Speed::FloatDivide => (DIVIDER, 4, 13),
        Speed::VectorSimple => (VECTOR, 1, 1),
        Speed::VectorMultiply => (FLOAT, 1, 5),
        Speed::VectorSlow => (FLOAT, 2, 10),
        Speed::Shuffle => (SHUFFLER, 1, 1),
        Speed::Crossing => (SHUFFLER, 1, 3),
        Speed::Gather => (LOAD, 8, 18),
    }
}

pub fn latency(op: X, size: u8) -> u32 {
    execution(op.row().speed, size).2
}

impl MachineModel for X64 {
    fn issue_width(&self) -> u32 {
        4
    }

    fn units(&self) -> &[u8] {
        &[4, 1, 2, 1, 2, 1, 3, 1]
    }

    fn is_out_of_order(&self) -> bool {
        true
    }

    fn timing(&self, inst: &Inst) -> Timing {
        let (unit, execution_time, latency) =
            match X::of(inst.opcode).map_or(Speed::Move, |op| op.row().speed) {
                Speed::Move | Speed::Simple if inst.is(Traits::STORES) => (STORE, 1, 1),
                Speed::Move if inst.is(Traits::LOADS) => (LOAD, 1, 0),
                speed => execution(speed, inst.size),
            };
        Timing {
            unit,
            execution_time,
            latency: latency + if inst.is(Traits::LOADS) { LOAD_LATENCY } else { 0 },
        }
    }

    fn access_size(&self, inst: &Inst) -> u8 {
        let Some(row) = X::of(inst.opcode).map(X::row) else { return inst.size };
        row.destination.bytes(inst.size).max(row.source.bytes(inst.size))
    }
}
