//! The operands that a row can have. The encoder would make bytes of others too, which the
//! processor refuses or takes for something else.

use keel_codegen::mir::Reg;

use crate::x86_64::instruction::{Arg, Instruction};
use crate::x86_64::registers::{RSP, XMM};
use crate::x86_64::table::{Access, Encoding, Extra, Memory, Sizing, Width};

impl Instruction {
    /// What is wrong with an instruction whose registers are physical, if anything is.
    pub fn fault(&self) -> Option<&'static str> {
        let row = self.op.row();
        let is_vector = |width| matches!(width, Width::Vector(_));
        let is_sized =
            row.sizing != Sizing::Unsized || is_vector(row.destination) || is_vector(row.source);
        let checks = [
            (row.sizes & self.size != 0 || !is_sized, "a size that it does not have"),
            (self.size < 32 || self.is_vex() || !is_sized, "32 bytes without AVX"),
            (self.has_its_operands(), "operands that it does not have"),
            (self.has_its_memory(), "a register for memory, or memory for a register"),
            (self.has_its_classes(), "a register of the wrong class"),
            (self.has_its_tie(), "an input beside its result"),
            (self.has_its_extra(), "an extra register too many or too few"),
            (self.immediate_fits(), "an immediate that does not fit"),
        ];
        checks.into_iter().find(|check| !check.0).map(|check| check.1)
    }

    fn has_its_operands(&self) -> bool {
        use Arg::{Imm, Mem, None, Reg, Tied};
        use Encoding::*;
        let row = self.op.row();
        match (row.encoding, self.destination, self.source) {
            (Bytes(_) | PlusDepth(..), None, None) => true,
            (_, None | Imm(_), _) | (_, _, Tied(..)) | (_, Mem(_), Mem(_)) => false,
            (Arithmetic(_), destination, Reg(_) | Imm(_) | Mem(_)) => {
                // Only an update of memory can be locked.
                row.prefix == 0 || matches!(destination, Mem(_))
            }
            (Move, _, Reg(_) | Imm(_) | Mem(_))
            | (Test, _, Reg(_) | Imm(_))
            | (Shift(_), _, None | Imm(_))
            | (Unary(..) | PlusReg(_) | ShiftLanes(..), _, None)
            | (FromReg(_), _, Reg(_))
            | (Either(..), _, Reg(_) | Mem(_))
            | (Direct(_), Mem(_), None) => true,
            (encoding, Reg(_) | Tied(..), Reg(_) | Mem(_)) => encoding.has_register_destination(),
            _ => false,
        }
    }

    fn has_its_memory(&self) -> bool {
        match self.op.row().memory {
            Memory::Allowed => true,
            Memory::Never => self.memory().is_none(),
            Memory::Always | Memory::AddressOnly => self.memory().is_some(),
        }
    }

    fn has_its_classes(&self) -> bool {
        let row = self.op.row();
        let is_general = |reg: Reg| reg < XMM[0].into();
        let suits = |reg: Option<Reg>, width: Width| {
            reg.is_none_or(|reg| is_general(reg) == width.is_general())
        };
        let is_address = self.memory().is_none_or(|mem| {
            let index = mem.index.map(|index| index.0);
            mem.base.is_none_or(is_general)
                && index != Some(RSP.into())
                && index.is_none_or(is_general) != self.is_gather()
        });
        is_address
            && suits(self.source.reg(), row.source)
            && [self.destination.reg(), self.first_input(), self.extra]
                .into_iter()
                .all(|reg| suits(reg, row.destination))
    }

    fn has_its_tie(&self) -> bool {
        let (row, Arg::Tied(result, input)) = (self.op.row(), self.destination) else {
            return true;
        };
        row.access == Access::Modify && (result == input || row.is_untied(self.has_avx))
    }

    fn has_its_extra(&self) -> bool {
        match self.op.row().extra {
            Extra::None => self.extra.is_none(),
            Extra::Selector if !self.is_vex() => self.extra == Some(XMM[0].into()),
            _ => self.extra.is_some(),
        }
    }

    fn immediate_fits(&self) -> bool {
        let encoding = self.op.row().encoding;
        let (number, bytes) = match (encoding, self.destination, self.source) {
            (Encoding::Move, Arg::Reg(_), Arg::Imm(_)) if self.size == 8 => return true,
            (Encoding::Shift(_), _, Arg::Imm(count)) => return (0..64).contains(&count),
            (Encoding::PlusDepth(..), ..) => return (0..8).contains(&self.immediate),
            (Encoding::ToRegImmediate(_), ..) => (self.immediate, self.size),
            (_, _, Arg::Imm(number)) => (number, self.size),
            _ => return true,
        };
        // At eight bytes, it is extended with its sign. Otherwise it may be written either way.
        let half = 1_i64 << (8 * bytes.min(4) - 1);
        (-half..if bytes == 8 { half } else { 2 * half }).contains(&number)
    }
}
