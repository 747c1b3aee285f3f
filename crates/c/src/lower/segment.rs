//! Objects in `__seg_fs` and `__seg_gs`. An access goes through a copy in the frame, which inline
//! assembly fills or empties a word at a time, and which the optimizer then removes.
//!
//! ```text
//! x = *p     =>     asm "mov %%gs:(%1), %0"
//! ```

use keel_ir::{AsmOperand, AsmRole, InlineAsm, Type as IrType, Value};

use super::expression::Operand;
use super::function::FunctionLowering;
use super::place::{Memory, Place};
use crate::types::{Qualifiers, Type};

/// The most bytes that one access may copy.
const LARGEST: u64 = 4096;
const WORD: u32 = 8;

fn operand(role: AsmRole, ty: IrType) -> AsmOperand {
    AsmOperand { role, constraint: "r".into(), ty }
}

fn name_of_segment(ty: Type) -> &'static str {
    if ty.has(Qualifiers::SEGMENT_FS) { "fs" } else { "gs" }
}

fn in_frame(mut ty: Type) -> Type {
    ty.qualifiers -= Qualifiers::SEGMENTS | Qualifiers::VOLATILE;
    ty
}

impl FunctionLowering<'_, '_, '_> {
    pub fn load_from_segment(&mut self, memory: Memory, ty: Type) -> Operand {
        let copy = self.copy_from_segment(memory, ty);
        self.load(Place::Memory(copy), in_frame(ty))
    }

    pub fn store_in_segment(&mut self, memory: Memory, ty: Type, value: Operand) -> Operand {
        let copy = match memory.bits {
            Some(_) => self.copy_from_segment(memory, ty),
            None => self.temporary(in_frame(ty)),
        };
        let stored = self.store(Place::Memory(copy), in_frame(ty), value);
        let template = format!("mov %0, %%{}:(%1)", name_of_segment(ty));
        for (offset, word) in self.words_of(memory, ty) {
            let inputs = [self.load_part(copy, offset, word), self.address_of_word(memory, offset)];
            self.segment_move(&template, operand(AsmRole::Input, word), &inputs);
        }
        stored
    }

    fn copy_from_segment(&mut self, memory: Memory, ty: Type) -> Memory {
        let align = self.types.align(ty).max(WORD);
        let slot = self.builder.create_slot(self.bytes_of(memory, ty), align);
        let mut copy = Memory::untyped(self.ins().slot_address(slot), align);
        let template = format!("mov %%{}:(%1), %0", name_of_segment(ty));
        for (offset, word) in self.words_of(memory, ty) {
            let address = self.address_of_word(memory, offset);
            let loaded = self.segment_move(&template, operand(AsmRole::Output, word), &[address]);
            self.store_part(copy, offset, loaded[0]);
        }
        copy.bits = memory.bits;
        copy
    }

    fn bytes_of(&self, memory: Memory, ty: Type) -> u64 {
        memory.bits.map_or(self.types.size(ty), |bits| bits.unit_bytes.into())
    }

    /// The offset and type of each move.
    fn words_of(&self, memory: Memory, ty: Type) -> Vec<(u64, IrType)> {
        let (size, mut offset, mut words) = (self.bytes_of(memory, ty), 0, Vec::new());
        if size > LARGEST || self.types.has_variable_size(ty) {
            let message =
                format_args!("copying over {LARGEST} bytes of a segment is not supported");
            self.outer.session.error(self.unit.globals[self.global].pos, message);
            return words;
        }
        for word in [IrType::I64, IrType::I32, IrType::I16, IrType::I8] {
            while size - offset >= word.bytes().into() {
                words.push((offset, word));
                offset += u64::from(word.bytes());
            }
        }
        words
    }

    fn address_of_word(&mut self, memory: Memory, offset: u64) -> Value {
        let word = self.part(memory, offset);
        self.address(word)
    }

    fn segment_move(
        &mut self,
        template: &str,
        word: AsmOperand,
        inputs: &[Value],
    ) -> keel_ir::ValueList {
        let operands = vec![word, operand(AsmRole::Input, IrType::Ptr)];
        let clobbers = vec!["memory".into()];
        self.ins().inline_asm(
            InlineAsm { template: template.into(), basic: false, operands, clobbers },
            inputs,
        )
    }
}
