//! The general registers and `sp`, numbered as they are encoded, and then the vector registers.
//! The zero register takes the number of `v31`, which is never allocated.

use keel_codegen::instruction_info::RegisterFile;
use keel_codegen::mir::{PhysReg, RegSet};

pub const fn x(number: u8) -> PhysReg {
    PhysReg(number)
}

pub const fn v(number: u8) -> PhysReg {
    PhysReg(32 + number)
}

/// Where a caller passes the address for a large result.
pub const RESULT_ADDRESS: PhysReg = x(8);
/// Never allocated: the emitter uses them within the sequences that stand for one instruction.
pub const SCRATCH: PhysReg = x(16);
pub const SECOND_SCRATCH: PhysReg = x(17);
/// The real `v31`. Only NEON instructions name it, and none of those has a zero register.
pub const VECTOR_SCRATCH: PhysReg = v(31);
pub const FRAME_POINTER: PhysReg = x(29);
pub const LINK: PhysReg = x(30);
pub const SP: PhysReg = x(31);
pub const ZERO: PhysReg = v(31);

pub const GENERAL: RegSet = RegSet(u32::MAX as u64);
pub const ARGUMENTS: RegSet = RegSet(0xff << x(0).0 | 0xff << v(0).0);

/// Calls keep only the low eight bytes of these.
pub const HALF_SAVED: RegSet = RegSet(0xff << v(8).0);

/// `x19` to `x30`, and those.
const CALLEE_SAVED: RegSet = RegSet(0xfff << 19 | HALF_SAVED.0);

#[rustfmt::skip]
pub static REGISTERS: RegisterFile = RegisterFile {
    order: [
        &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7), x(8), x(9), x(10), x(11), x(12), x(13),
          x(14), x(15), x(18), x(19), x(20), x(21), x(22), x(23), x(24), x(25), x(26), x(27), x(28),
          x(29)],
        &[v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7), v(16), v(17), v(18), v(19), v(20),
          v(21), v(22), v(23), v(24), v(25), v(26), v(27), v(28), v(29), v(30),
          v(8), v(9), v(10), v(11), v(12), v(13), v(14), v(15)],
    ],
    callee_saved: CALLEE_SAVED,
    call_clobbered: RegSet(!CALLEE_SAVED.0 & !RegSet::of(&[SP, ZERO]).0),
    exception: [x(0), x(1)],
    names: &NAMES,
};

const NAMES: [&str; 64] = [
    "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
    "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27",
    "x28", "x29", "x30", "sp", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10",
    "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23",
    "v24", "v25", "v26", "v27", "v28", "v29", "v30", "xzr",
];

pub const fn is_vector(register: PhysReg) -> bool {
    register.0 >= v(0).0 && register.0 != ZERO.0
}

/// The name of a register's low `size` bytes.
pub fn name(register: PhysReg, size: u8) -> String {
    let number = register.0 % 32;
    match register {
        SP => "sp".to_owned(),
        ZERO => if size == 8 { "xzr" } else { "wzr" }.to_owned(),
        _ if is_vector(register) => {
            format!("{}{number}", ['b', 'h', 's', 'd', 'q'][size.ilog2() as usize])
        }
        _ => format!("{}{number}", if size >= 8 { 'x' } else { 'w' }),
    }
}

pub const fn dwarf_number(register: PhysReg) -> u16 {
    register.0 as u16 + if is_vector(register) { 32 } else { 0 }
}
