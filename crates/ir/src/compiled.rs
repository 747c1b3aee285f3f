//! What code generation makes of one function: the only thing that passes from a target to the
//! object writer, the assembly writer and the JIT.
//!
//! Nothing here depends on the processor. Relocation types are the target's ELF numbers and
//! registers are its DWARF numbers, so that a new target adds nothing to this file. Offsets count
//! bytes from the start of the function's code or of its constants.

use std::fmt;

use crate::debug::DebugCode;
use crate::{Label, Symbol};

/// The distance between probes of the stack: half of the smallest page. The other half is for the
/// frames that are too small to be probed.
pub const PROBE_STEP: u32 = 2048;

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
    /// Empty unless the module has debug information.
    pub debug: DebugCode,
    /// The same function in GNU syntax, if that was asked for.
    pub assembly: Option<Assembly>,
    /// The function holds inline assembly that only the system's assembler can encode, so that
    /// only `assembly` is complete.
    pub needs_assembler: bool,
}

/// Bytes that are placed as one piece.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fragment {
    pub bytes: Vec<u8>,
    /// The first byte's address is a multiple of two to this power.
    pub align_log2: u8,
    pub relocations: Vec<Relocation>,
}

/// A field that is filled in once addresses are known. The field itself holds zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relocation {
    pub offset: u32,
    /// The type's number in the target's ELF supplement, such as `R_X86_64_PLT32`.
    pub kind: u32,
    pub target: RelocationTarget,
    /// As in ELF's `r_addend`: a displacement that ends an x86 instruction has -4 here.
    pub addend: i64,
}

/// The address that a relocation's addend is added to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RelocationTarget {
    Symbol(Symbol),
    /// A routine that the code generator calls of its own accord, such as `memcpy` or `__divti3`.
    /// If the module has a symbol of that name, it is meant.
    Runtime(&'static str),
    /// The start of this function's code, even if its symbol is interposed.
    Code,
    /// The start of this function's constants.
    Constants,
}

/// A change in how to find the caller's registers. The frame address is DWARF's CFA.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnwindStep {
    /// The frame address is now `register + offset`.
    FrameAddress { register: u16, offset: i32 },
    /// The frame address is now this far from the same register.
    FrameOffset(i32),
    /// The frame address is now as far from this register.
    FrameRegister(u16),
    /// The caller's `register` is stored at the frame address plus `offset`.
    Saved { register: u16, offset: i32 },
    /// `register` holds the caller's value again.
    Restored(u16),
    /// The caller's `register` is in the register `holder`.
    InRegister { register: u16, holder: u16 },
    /// SPARC's `save` has opened a new register window.
    WindowSave,
    /// Pushes the current rules, before an epilogue that more code follows.
    RememberState,
    /// Pops them, after that epilogue.
    RestoreState,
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

/// What the object and assembly writers need to know of a target.
#[derive(Clone, Copy, Debug)]
pub struct ObjectFormat {
    /// ELF's `e_machine`.
    pub machine: u16,
    /// The directives with which an assembly file starts.
    pub prologue: &'static str,
    /// The relocation type of a pointer in data.
    pub pointer_relocation: u32,
    /// The relocation type of a 32-bit distance from the field itself, for unwind tables.
    pub relative_relocation: u32,
    /// The relocation types of unaligned fields of 32 and 64 bits, for debug information.
    pub unaligned_relocations: [u32; 2],
    /// The type of a 64-bit offset in a module's thread-local data, if debug information may hold
    /// one, and what stands before and after the symbol's name in assembly.
    pub thread_offset: Option<(u32, [&'static str; 2])>,
    /// The byte that fills the gaps between functions.
    pub code_padding: u8,
    /// Every instruction's length is a multiple of this.
    pub instruction_alignment: u8,
    /// Every saved register's offset is a multiple of this.
    pub save_slot_alignment: i8,
    pub return_address_register: u16,
    /// The rules that hold at a function's first instruction.
    pub entry_unwind: &'static [UnwindStep],
}

/// A [`Label`]'s name in assembly. A function's code defines all of its labels; data may refer to them.
#[derive(Clone, Copy, Debug)]
pub struct LabelName {
    pub function: Symbol,
    pub label: Label,
}

impl fmt::Display for LabelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".Laddress{}_{}", self.function.as_u32(), self.label.as_u32())
    }
}

/// A symbol's name as the assembler reads it: in quotes unless it is a plain identifier.
#[derive(Clone, Copy, Debug)]
pub struct AssemblyName<'a>(pub &'a str);

impl fmt::Display for AssemblyName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0;
        let plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '.')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
        if plain {
            f.write_str(name)
        } else {
            write!(f, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
        }
    }
}
