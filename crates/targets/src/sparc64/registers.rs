//! The 32 integer registers of a window, numbered as they are encoded, and then the even-odd pairs
//! of floating-point registers. A single lives in the even half of its pair.

use keel_codegen::instruction_info::RegisterFile;
use keel_codegen::mir::{PhysReg, RegSet};

const fn run<const N: usize>(first: u8) -> [PhysReg; N] {
    let mut registers = [PhysReg(first); N];
    let mut index = 0;
    while index < N {
        registers[index] = PhysReg(first + index as u8);
        index += 1;
    }
    registers
}

const G: [PhysReg; 8] = run(0);
pub const OUTS: [PhysReg; 6] = run(8);
pub const LOCALS: [PhysReg; 8] = run(16);
pub const INS: [PhysReg; 6] = run(24);
/// `%f0` to `%f31`: the pairs that singles can reach.
pub const FLOATS: [PhysReg; 16] = run(32);

pub const ZERO: PhysReg = G[0];
/// Kept from the allocator, for large offsets and within sequences of instructions.
pub const SCRATCH: PhysReg = G[1];
/// Holds nothing when a function is entered.
pub const PROBE_END: PhysReg = G[4];
pub const STATIC_CHAIN: PhysReg = G[5];
pub const THREAD_POINTER: PhysReg = G[7];
pub const SP: PhysReg = PhysReg(14);
/// The address of a call, as the caller sees it.
pub const O7: PhysReg = PhysReg(15);
pub const FP: PhysReg = PhysReg(30);
/// The address of a call, as the callee sees it after `save`.
pub const I7: PhysReg = PhysReg(31);
/// `%f32`.
pub const FLOAT_SCRATCH: PhysReg = PhysReg(48);

/// What `save` adds to the number of an out register.
const WINDOW_SHIFT: u8 = 16;

const NAMES: &[&str] = &[
    "g0", "g1", "g2", "g3", "g4", "g5", "g6", "g7", "o0", "o1", "o2", "o3", "o4", "o5", "sp", "o7",
    "l0", "l1", "l2", "l3", "l4", "l5", "l6", "l7", "i0", "i1", "i2", "i3", "i4", "i5", "fp", "i7",
    "f0", "f2", "f4", "f6", "f8", "f10", "f12", "f14", "f16", "f18", "f20", "f22", "f24", "f26",
    "f28", "f30", "f32", "f34", "f36", "f38", "f40", "f42", "f44", "f46", "f48", "f50", "f52",
    "f54", "f56", "f58", "f60", "f62",
];

const CALL_CLOBBERED: RegSet = RegSet(
    RegSet::of(&[G[1], G[2], G[3], G[4], G[5], O7]).0 | RegSet::of(&OUTS).0 | RegSet::of(&FLOATS).0,
);

const fn file(integers: &'static [PhysReg]) -> RegisterFile {
    // A window saves every local and in register at once, so none has a price of its own.
    RegisterFile {
        order: [integers, &FLOATS],
        callee_saved: RegSet::EMPTY,
        call_clobbered: CALL_CLOBBERED,
        exception: [INS[0], INS[1]],
        names: NAMES,
    }
}

const fn joined<const N: usize>(parts: [&[PhysReg]; 4]) -> [PhysReg; N] {
    let (mut all, mut part, mut count) = ([ZERO; N], 0, 0);
    while part < parts.len() {
        let mut index = 0;
        while index < parts[part].len() {
            all[count] = parts[part][index];
            (index, count) = (index + 1, count + 1);
        }
        part += 1;
    }
    all
}

const GLOBALS: [PhysReg; 4] = [G[2], G[3], G[4], G[5]];
const INS_LAST_FIRST: [PhysReg; 6] = [INS[5], INS[4], INS[3], INS[2], INS[1], INS[0]];
const CALLER_ORDER: [PhysReg; 24] = joined([&GLOBALS, &OUTS, &LOCALS, &INS_LAST_FIRST]);
const LEAF_ORDER: [PhysReg; 24] = joined([&GLOBALS, &INS_LAST_FIRST, &OUTS, &LOCALS]);

/// For a function that calls: the registers that a call overwrites go first.
pub static CALLER_REGISTERS: RegisterFile = file(&CALLER_ORDER);
/// For one that does not: while it keeps to the globals and the ins, it needs no window.
pub static LEAF_REGISTERS: RegisterFile = file(&LEAF_ORDER);

pub fn is_float(register: PhysReg) -> bool {
    register >= FLOATS[0]
}

/// The number in `%fN` of a pair's even half.
pub fn float_number(register: PhysReg) -> u32 {
    2 * u32::from(register.0 - FLOATS[0].0)
}

/// Whether the caller's window has this register too, under the name that [`in_caller`] gives.
pub fn is_shared_with_caller(register: PhysReg) -> bool {
    register <= THREAD_POINTER || INS.contains(&register) || is_float(register)
}

/// What the caller calls a register that it shares.
pub fn in_caller(register: PhysReg) -> PhysReg {
    if (INS[0]..=I7).contains(&register) { PhysReg(register.0 - WINDOW_SHIFT) } else { register }
}

pub fn name(register: PhysReg) -> &'static str {
    NAMES[register.index()]
}
