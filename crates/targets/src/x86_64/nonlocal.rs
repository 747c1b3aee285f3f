//! Trampolines and jumps between frames.

use keel_ir::FixedRegister;
use keel_ir::nonlocal::Support;

use super::inline_asm::DIALECT;
use super::registers::{R12, R13, R14, R15, RBP, RBX, name};

pub const SUPPORT: Support = Support {
    // endbr64; lea -11(%rip), %r10; jmp *16(%r10); int3
    trampoline: [
        u32::from_le_bytes([0xf3, 0x0f, 0x1e, 0xfa]),
        u32::from_le_bytes([0x4c, 0x8d, 0x15, 0xf5]),
        u32::from_le_bytes([0xff, 0xff, 0xff, 0x41]),
        u32::from_le_bytes([0xff, 0x62, 0x10, 0xcc]),
    ],
    clear_cache: "__clear_cache",
    routines,
};

/// Without a shadow stack, `rdssp` leaves its register zero. With one, the entries of the frames that
/// are left must go.
fn routines(fixed: &[FixedRegister], _has_float_registers: bool) -> String {
    let (mut stores, mut loads) = (String::new(), String::new());
    // `rbp` leads to the others, and so comes last.
    for (offset, register) in (16..).step_by(8).zip([RBX, R12, R13, R14, R15, RBP]) {
        if register == RBP || !DIALECT.is_fixed(register, fixed) {
            stores += &format!("\n    mov %{}, {offset}(%rsi)", name(register, 8));
            loads += &format!("\n    mov {offset}(%rbp), %{}", name(register, 8));
        }
    }
    format!(
        "
    .pushsection .text
__keel_save_place:
    endbr64{stores}
    mov (%rsp), %rax
    mov %rax, (%rsi)
    xor %eax, %eax
    rdsspq %rax
    mov %rax, 8(%rsi)
    mov %rsi, (%rdi)
    lea 1f(%rip), %rax
    mov %rax, 8(%rdi)
    lea 8(%rsp), %rax
    mov %rax, 16(%rdi)
    xor %eax, %eax
    ret
1:  endbr64
    xor %eax, %eax
    rdsspq %rax
    test %rax, %rax
    jz 3f
    mov $1, %ecx
2:  incsspq %rcx
    add $8, %rax
    cmp 8(%rbp), %rax
    jbe 2b
3:  mov (%rbp), %rcx{loads}
    mov $1, %eax
    jmp *%rcx
__keel_jump_to_place:
    endbr64
    mov 8(%rdi), %rax
    mov (%rdi), %rbp
    mov 16(%rdi), %rsp
    jmp *%rax
    .popsection
"
    )
}
