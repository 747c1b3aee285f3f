//! How a function's frame changes as it runs. Registers are DWARF's numbers.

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
