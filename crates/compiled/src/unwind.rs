//! How a function's frame changes as it runs. Registers are DWARF's numbers.

use std::fmt;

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
    /// On AArch64: the return address is now signed if it was not, and the other way round.
    ToggleSigned,
    /// Pushes the current rules, before an epilogue that more code follows.
    RememberState,
    /// Pops them, after that epilogue.
    RestoreState,
}

/// As a directive of the assembler.
impl fmt::Display for UnwindStep {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FrameAddress { register, offset } => {
                write!(out, ".cfi_def_cfa {register}, {offset}")
            }
            Self::FrameOffset(offset) => write!(out, ".cfi_def_cfa_offset {offset}"),
            Self::FrameRegister(register) => write!(out, ".cfi_def_cfa_register {register}"),
            Self::Saved { register, offset } => write!(out, ".cfi_offset {register}, {offset}"),
            Self::Restored(register) => write!(out, ".cfi_restore {register}"),
            Self::InRegister { register, holder } => {
                write!(out, ".cfi_register {register}, {holder}")
            }
            Self::WindowSave => out.write_str(".cfi_window_save"),
            Self::ToggleSigned => out.write_str(".cfi_negate_ra_state"),
            Self::RememberState => out.write_str(".cfi_remember_state"),
            Self::RestoreState => out.write_str(".cfi_restore_state"),
        }
    }
}
