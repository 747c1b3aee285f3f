//! The code of one function. Offsets count bytes from the start of its code or of its constants.

use keel_ir::Label;

use crate::debug::DebugCode;
use crate::{Relocation, UnwindStep};

/// One function's machine code and everything that describes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CompiledFunction {
    /// The instructions. The entry point is at offset 0.
    pub code: Fragment,
    /// Read-only literals and jump tables. They hold no absolute address in position-independent code.
    pub constants: Fragment,
    /// The offset of each of the function's labels, in order; 0 for one with no reachable block.
    pub label_offsets: Vec<u32>,
    /// Each trap with a code, and that code. Its label is numbered after the IR's.
    pub traps: Vec<(Label, i64)>,
    /// Each root slot that is live during a call: the return address, as such a label, and the
    /// slot's distance from the frame address.
    pub roots: Vec<(Label, i64)>,
    /// Changes to the frame, by ascending offset of the first instruction that runs after each.
    pub unwind: Vec<(u32, UnwindStep)>,
    /// If some call has a landing pad: where among the constants the table of call sites is, which
    /// the personality routine reads.
    pub call_sites: Option<u32>,
    pub frame: FrameSize,
    /// Empty unless the module has debug information.
    pub debug: DebugCode,
    /// The same function in GNU syntax, if that was asked for.
    pub assembly: Option<Assembly>,
    /// The function holds inline assembly that only the system's assembler can encode, so that
    /// only `assembly` is complete.
    pub needs_assembler: bool,
}

/// How much of the stack a function takes, without what it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameSize {
    /// Down from the caller's stack pointer before the call. A red zone does not count.
    pub bytes: u64,
    /// The slots of variables and spilled values, also in a red zone.
    pub local_bytes: u64,
    /// It takes more at run time.
    pub is_dynamic: bool,
}

/// Bytes that are placed as one piece.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fragment {
    pub bytes: Vec<u8>,
    /// The first byte's address is a multiple of two to this power.
    pub align_log2: u8,
    pub relocations: Vec<Relocation>,
}

/// A function as text. The module's writer adds the section, alignment, symbol directives and entry
/// label, and `.cfi_startproc` and `.cfi_endproc`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assembly {
    /// Instructions, local labels and `.cfi_` directives.
    pub code: Vec<u8>,
    /// Labels and data directives, which the writer puts in a read-only section.
    pub constants: Vec<u8>,
}
