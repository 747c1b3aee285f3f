//! Trampolines and jumps between frames.

use keel_ir::nonlocal::Support;

pub const SUPPORT: Support = Support {
    // endbr64; lea -11(%rip), %r10; jmp *16(%r10); int3
    trampoline: [
        u32::from_le_bytes([0xf3, 0x0f, 0x1e, 0xfa]),
        u32::from_le_bytes([0x4c, 0x8d, 0x15, 0xf5]),
        u32::from_le_bytes([0xff, 0xff, 0xff, 0x41]),
        u32::from_le_bytes([0xff, 0x62, 0x10, 0xcc]),
    ],
    clear_cache: "__clear_cache",
    routines: ROUTINES,
};

/// Without a shadow stack, `rdssp` leaves its register zero. With one, the entries of the frames that
/// are left must go.
const ROUTINES: &str = "
    .pushsection .text
__keel_save_place:
    endbr64
    mov %rbp, (%rdi)
    mov (%rsp), %rax
    mov %rax, 8(%rdi)
    lea 8(%rsp), %rax
    mov %rax, 16(%rdi)
    xor %eax, %eax
    rdsspq %rax
    mov %rax, 24(%rdi)
    ret
__keel_jump_to_place:
    endbr64
    xor %eax, %eax
    rdsspq %rax
    test %rax, %rax
    jz 2f
    mov $1, %ecx
1:  incsspq %rcx
    add $8, %rax
    cmp 24(%rdi), %rax
    jbe 1b
2:  mov 8(%rdi), %rax
    mov (%rdi), %rbp
    mov 16(%rdi), %rsp
    jmp *%rax
    .popsection
";
