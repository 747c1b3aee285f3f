//! Trampolines and jumps between frames.

use keel_ir::FixedRegister;
use keel_ir::nonlocal::Support;

use super::inline_asm::DIALECT;
use super::registers::{FRAME_POINTER, LINK, name, v, x};

pub const SUPPORT: Support = Support {
    // bti c; adr x18, . - 4; ldr x17, [x18, #16]; br x17
    trampoline: [0xd503_245f, 0x10ff_fff2, 0xf940_0a51, 0xd61f_0220],
    clear_cache: "__clear_cache",
    routines,
};

/// `hint 34` is `bti c`, and `hint 36` is `bti j`.
fn routines(fixed: &[FixedRegister], has_float_registers: bool) -> String {
    let (mut stores, mut loads) = (String::new(), String::new());
    let floats = (8..=15).map(v).filter(|_| has_float_registers);
    let kept = (19..=28).map(x).chain(floats).filter(|&it| !DIALECT.is_fixed(it, fixed));
    // The frame pointer leads to the others, and so comes last.
    for (offset, register) in (0..).step_by(8).zip(kept.chain([LINK, FRAME_POINTER])) {
        stores += &format!("\n    str {}, [x1, {offset}]", name(register, 8));
        loads += &format!("\n    ldr {}, [x29, {offset}]", name(register, 8));
    }
    format!(
        "
    .pushsection .text
    .balign 4
__keel_save_place:
    hint 34{stores}
    adr x2, 1f
    mov x3, sp
    stp x1, x2, [x0]
    str x3, [x0, 16]
    mov w0, 0
    ret
1:  hint 36{loads}
    mov w0, 1
    ret
__keel_jump_to_place:
    hint 34
    ldp x29, x1, [x0]
    ldr x2, [x0, 16]
    mov sp, x2
    br x1
    .popsection
"
    )
}
