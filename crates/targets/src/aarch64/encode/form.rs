//! The operands that a row can have. Others would spill into neighbouring fields, or name the stack
//! pointer for the zero register.

use crate::aarch64::instruction::{Instruction, extend};
use crate::aarch64::registers::{SP, VECTOR_SCRATCH, ZERO, is_vector};
use crate::aarch64::table::{Kind, Tail};

impl Instruction {
    /// What is wrong with an instruction whose registers are physical, if anything is.
    pub fn fault(&self) -> Option<&'static str> {
        if !self.has_its_registers() {
            return Some("a register that it cannot name");
        }
        (!self.has_its_tail()).then_some("an immediate or an address that does not fit")
    }

    fn has_its_registers(&self) -> bool {
        let row = self.op.row();
        let is_access = matches!(row.tail, Tail::Memory(_) | Tail::Pair(_));
        let base = is_access.then_some(Kind::SizedOrSp);
        let index = (is_access && self.address.scale != 0).then_some(Kind::Sized);
        let mut kinds = row.fields.iter().map(|field| field.0).chain(base).chain(index).enumerate();
        kinds.all(|(position, kind)| {
            let Some(register) = self.regs.get(position).and_then(|reg| reg.physical()) else {
                return false;
            };
            match kind {
                Kind::Sized => !is_vector(register) && register != SP,
                Kind::SizedOrSp => !is_vector(register) && register != ZERO,
                Kind::General(_) if row.tail == Tail::Bracketed => !is_vector(register),
                Kind::General(_) => !is_vector(register) && register != SP,
                Kind::Scalar | Kind::Float(_) => is_vector(register),
                Kind::Vector => is_vector(register) || register == VECTOR_SCRATCH,
            }
        })
    }

    /// The encoder itself refuses the other immediates that do not fit.
    fn has_its_tail(&self) -> bool {
        let (bits, form) = (8 * i64::from(self.size), i64::from(self.form));
        let is_below = |limit: i64| (0..limit).contains(&self.immediate);
        match self.op.row().tail {
            Tail::Shift => is_below(bits) && form < 3,
            Tail::Extend => is_below(5) && form < 8,
            Tail::Half => is_below(1 << 16) && 16 * form < bits,
            Tail::Bitfield => is_below(bits) && form < bits,
            Tail::Extract => is_below(bits),
            Tail::CompareIf => form < 16,
            Tail::CompareImmediateIf => is_below(32) && form < 16,
            Tail::Memory(size) if self.address.scale != 0 => {
                let extensions = [extend::NONE, extend::of(4, false), extend::of(4, true)];
                [1, size].contains(&self.address.scale)
                    && self.address.displacement == 0
                    && extensions.contains(&self.form)
            }
            Tail::Pair(_) => self.address.scale == 0,
            _ => true,
        }
    }
}
