//! What the target-independent passes ask of a target.

use crate::mir::{Address, Code, Inst, Operand, PhysReg, Reg, RegClass, RegSet};

/// A target's registers.
#[derive(Debug)]
pub struct RegisterFile {
    /// For each [`RegClass`], the allocatable registers, the most desirable first.
    pub order: [&'static [PhysReg]; 2],
    /// The registers that a function must give back as it found them.
    pub callee_saved: RegSet,
    /// The registers that a call may overwrite.
    pub call_clobbered: RegSet,
    /// Where the unwinder leaves an exception's address and its selector for a landing pad.
    pub exception: [PhysReg; 2],
    /// By register number, for dumps.
    pub names: &'static [&'static str],
}

impl RegisterFile {
    pub fn allocatable(&self, class: RegClass) -> RegSet {
        RegSet::of(self.order[class as usize])
    }
}

/// A set of an instruction's first eight operands, one bit each.
pub type OperandMask = u8;

/// The instructions that the allocator adds or changes. None of them may alter the flags.
pub trait InstructionInfo {
    fn registers(&self) -> &'static RegisterFile;

    /// The registers that cannot hold a value of this size, because calls keep only part of them.
    fn too_narrow_for(&self, _size: u8) -> RegSet {
        RegSet::EMPTY
    }

    /// A name for one of the target's own instructions, for dumps.
    fn mnemonic(&self, inst: &Inst) -> String;

    /// The base register of an instruction's address, if it has one.
    fn address_base(&self, inst: &Inst, operands: &[Operand]) -> Option<Reg>;

    fn load(&self, code: &mut Code, to: PhysReg, from: Address, size: u8);

    fn store(&self, code: &mut Code, to: Address, from: PhysReg, size: u8);

    /// Exchanges two registers of one class, in at least their low `size` bytes.
    fn swap(&self, code: &mut Code, a: PhysReg, b: PhysReg, size: u8);

    /// Whether the operands in `mask`, which are all one value of `size` bytes, could be in memory.
    fn can_fold(&self, _inst: &Inst, _operands: &[Operand], _mask: OperandMask, _size: u8) -> bool {
        false
    }

    /// Turns the operands in `mask` into `address`, after [`InstructionInfo::can_fold`] has agreed.
    fn fold(
        &self,
        _inst: &mut Inst,
        _operands: &mut Vec<Operand>,
        _mask: OperandMask,
        _address: Address,
    ) {
    }

    /// Turns a tied instruction into one that leaves its first input alone, if there is one.
    fn untie(&self, _inst: &mut Inst, _operands: &mut Vec<Operand>) -> bool {
        false
    }

    /// Adjusts an instruction whose commuting operands have changed places.
    fn commute(&self, _inst: &mut Inst) {}
}

/// Declares a target's instructions: an enum with a variant for each, and their rows. A second
/// table takes the opcodes `after` those of the first.
#[macro_export]
macro_rules! instruction_table {
    (
        $(#[$about:meta])* $set:ident: $row_type:ty $(, after $first:ty)?;
        $($(#[$doc:meta])* $name:ident = $row:expr;)*
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $set {
            $($(#[$doc])* $name,)*
        }

        impl $set {
            pub const ALL: &[Self] = &[$(Self::$name),*];
            const FIRST: u16 = $crate::mir::Opcode::FIRST_OF_TARGET $(+ <$first>::ALL.len() as u16)?;

            pub fn row(self) -> &'static $row_type {
                static ROWS: &[$row_type] = &[$($row),*];
                &ROWS[self as usize]
            }

            pub const fn opcode(self) -> $crate::mir::Opcode {
                $crate::mir::Opcode(Self::FIRST + self as u16)
            }

            /// `None` for the operations that all targets share, and for those of another table.
            pub fn of(opcode: $crate::mir::Opcode) -> Option<Self> {
                Self::ALL.get(usize::from(opcode.0.checked_sub(Self::FIRST)?)).copied()
            }
        }
    };
}
