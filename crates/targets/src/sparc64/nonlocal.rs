//! Trampolines and jumps between frames.

use keel_ir::nonlocal::Support;

pub const SUPPORT: Support = Support {
    // rd %pc, %g5; ldx [%g5 + 16], %g1; jmp %g1; nop
    trampoline: [0x8b41_4000, 0xc259_6010, 0x81c0_4000, 0x0100_0000],
    // libgcc's routine does nothing.
    clear_cache: "__keel_flush_trampoline",
    routines: ROUTINES,
};

/// A jump stays in its window, and gives that the other frame; once the windows before it are
/// flushed, they are loaded from there.
const ROUTINES: &str = "
    .pushsection .text
    .balign 4
__keel_save_place:
    stx %fp, [%o0]
    add %o7, 8, %o1
    stx %o1, [%o0 + 8]
    stx %sp, [%o0 + 16]
    retl
    stx %i7, [%o0 + 24]
__keel_jump_to_place:
    flushw
    ldx [%o0 + 8], %g1
    ldx [%o0 + 24], %i7
    ldx [%o0], %fp
    ldx [%o0 + 16], %sp
    jmp %g1
    nop
__keel_flush_trampoline:
    flush %o0
    retl
    flush %o0 + 8
    .popsection
";
