//! The sixteen general registers, numbered as they are encoded, then the sixteen SSE registers,
//! and the eight of MMX, which hold only operands of inline assembly.

use keel_codegen::instruction_info::RegisterFile;
use keel_codegen::mir::{PhysReg, RegSet};

pub const RAX: PhysReg = PhysReg(0);
pub const RCX: PhysReg = PhysReg(1);
pub const RDX: PhysReg = PhysReg(2);
pub const RBX: PhysReg = PhysReg(3);
pub const RSP: PhysReg = PhysReg(4);
pub const RBP: PhysReg = PhysReg(5);
pub const RSI: PhysReg = PhysReg(6);
pub const RDI: PhysReg = PhysReg(7);
pub const R8: PhysReg = PhysReg(8);
pub const R9: PhysReg = PhysReg(9);
pub const R10: PhysReg = PhysReg(10);
pub const R11: PhysReg = PhysReg(11);
pub const R12: PhysReg = PhysReg(12);
pub const R13: PhysReg = PhysReg(13);
pub const R14: PhysReg = PhysReg(14);
pub const R15: PhysReg = PhysReg(15);

pub const XMM: [PhysReg; 16] = {
    let mut registers = [RAX; 16];
    let mut number = 0;
    while number < 16 {
        registers[number] = PhysReg(16 + number as u8);
        number += 1;
    }
    registers
};

pub const FIRST_MMX: PhysReg = PhysReg(32);
pub const MMX: RegSet = RegSet(0xff << FIRST_MMX.0);

const CALLEE_SAVED: RegSet = RegSet::of(&[RBX, RBP, R12, R13, R14, R15]);

/// Registers that need no prefix come early. As a base, `r12` costs a byte more than the others.
pub static REGISTERS: RegisterFile = RegisterFile {
    order: [&[RAX, RDX, RCX, RSI, RDI, R8, R9, R10, R11, RBX, RBP, R14, R15, R13, R12], &XMM],
    callee_saved: CALLEE_SAVED,
    call_clobbered: RegSet(u32::MAX as u64 & !CALLEE_SAVED.0 & !RegSet::of(&[RSP]).0),
    exception: [RAX, RDX],
    names: &[
        "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12",
        "r13", "r14", "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
        "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "mm0", "mm1", "mm2",
        "mm3", "mm4", "mm5", "mm6", "mm7",
    ],
};

const NARROW_NAMES: [[&str; 16]; 3] = [
    [
        "al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b",
        "r13b", "r14b", "r15b",
    ],
    [
        "ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w",
        "r13w", "r14w", "r15w",
    ],
    [
        "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d",
        "r12d", "r13d", "r14d", "r15d",
    ],
];

const WIDE_NAMES: [&str; 16] = [
    "ymm0", "ymm1", "ymm2", "ymm3", "ymm4", "ymm5", "ymm6", "ymm7", "ymm8", "ymm9", "ymm10",
    "ymm11", "ymm12", "ymm13", "ymm14", "ymm15",
];

pub fn is_xmm(register: PhysReg) -> bool {
    register >= XMM[0]
}

/// The name of a register's low `size` bytes.
pub fn name(register: PhysReg, size: u8) -> &'static str {
    if size == 32 && XMM.contains(&register) {
        return WIDE_NAMES[register.index() - XMM[0].index()];
    }
    if size >= 8 || is_xmm(register) {
        return REGISTERS.names[register.index()];
    }
    NARROW_NAMES[size.ilog2() as usize][register.index()]
}

pub const DWARF_RETURN_ADDRESS: u16 = 16;

pub const fn dwarf_number(register: PhysReg) -> u16 {
    const FIRST_XMM: u16 = 17;
    if let Some(number) = register.0.checked_sub(XMM[0].0) {
        return FIRST_XMM + number as u16;
    }
    [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15][register.index()]
}
