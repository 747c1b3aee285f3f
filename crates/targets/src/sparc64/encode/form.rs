//! The operands that a format can have. Others would lose bits, or be taken for another class.

use keel_codegen::mir::Reg;

use super::physical;
use crate::sparc64::instruction::{Instruction, Source};
use crate::sparc64::registers::is_float;
use crate::sparc64::table::{Format, V9};

impl Instruction {
    /// What is wrong with an instruction whose registers are physical, if anything is.
    pub fn fault(&self) -> Option<&'static str> {
        if !self.has_its_classes() {
            return Some("a register of the wrong class");
        }
        (!self.immediate_fits()).then_some("an immediate that does not fit")
    }

    fn has_its_classes(&self) -> bool {
        let computes_floats = matches!(
            self.op.row().format,
            Format::FloatUnary(_)
                | Format::FloatBinary(_)
                | Format::FloatCompare(_)
                | Format::FloatMoveIf(_)
        );
        let moves_float = matches!(self.op, V9::Ldf | V9::Lddf | V9::Stf | V9::Stdf);
        let is = |reg: Option<Reg>, float| reg.is_none_or(|reg| is_float(physical(reg)) == float);
        let second = if let Source::Reg(reg) = self.rs2 { Some(reg) } else { None };
        is(self.rd, computes_floats || moves_float)
            && is(self.rs1, computes_floats)
            && is(second, computes_floats)
    }

    fn immediate_fits(&self) -> bool {
        let Source::Imm(number) = self.rs2 else { return true };
        let signed = |bits: u32| (-1 << (bits - 1)..1 << (bits - 1)).contains(&number);
        match self.op.row().format {
            _ if self.part().is_some() => true,
            Format::Shift(_, is_wide) => (0..if is_wide { 64 } else { 32 }).contains(&number),
            Format::Sethi => number & !0xffff_fc00 == 0,
            Format::MoveIf => signed(11),
            Format::CompareAndSwap(_)
            | Format::FloatUnary(_)
            | Format::FloatBinary(_)
            | Format::FloatCompare(_)
            | Format::FloatMoveIf(_) => false,
            _ => signed(13),
        }
    }
}
