//! Trampolines and jumps between frames.

use keel_ir::nonlocal::Support;

pub const SUPPORT: Support = Support {
    // bti c; adr x18, . - 4; ldr x17, [x18, #16]; br x17
    trampoline: [0xd503_245f, 0x10ff_fff2, 0xf940_0a51, 0xd61f_0220],
    clear_cache: "__clear_cache",
    routines: ROUTINES,
};

/// `hint 34` is `bti c`.
const ROUTINES: &str = "
    .pushsection .text
    .balign 4
__keel_save_place:
    hint 34
    mov x1, sp
    stp x29, x30, [x0]
    str x1, [x0, 16]
    ret
__keel_jump_to_place:
    hint 34
    ldp x29, x1, [x0]
    ldr x2, [x0, 16]
    mov sp, x2
    br x1
    .popsection
";
