//! Atomic operations. Linux runs SPARC in total store order, so only a load after a store needs a
//! fence. A byte or a halfword is changed by swapping the word that holds it.

use keel_codegen::lower::Select;
use keel_codegen::mir::{Operand, Reg, Role};
use keel_ir::{Op, Ordering, Type, Value};

use super::Selector;
use crate::sparc64::instruction::Instruction;
use crate::sparc64::table::V9;

/// Where a byte or a halfword lies in its word.
#[derive(Clone, Copy)]
struct Field {
    shift: Reg,
    mask: Reg,
}

impl Selector<'_> {
    pub(super) fn fence(&mut self, ordering: Ordering) {
        match ordering {
            Ordering::Sequential => self.emit(Instruction::bare(V9::Membar)),
            _ => self.compiler_fence(),
        }
    }

    pub(super) fn atomic(&mut self, value: Value) {
        let node = self.ir[value];
        let (result, mut address) = (self.result(value), self.reg(node.arg(0)));
        let field = (node.ty.bytes() < 4).then(|| self.field_at(&mut address, node.ty));
        let inputs: Vec<Reg> =
            node.args()[1..].iter().map(|&input| self.in_field(input, field)).collect();
        let old = self.temporary(8);
        if let (Op::CompareExchange, None) = (node.op, field) {
            self.copy(old, inputs[1]);
            let op = if node.ty.bytes() == 8 { V9::Casx } else { V9::Cas };
            self.emit_with(Instruction::new(op, old, address, inputs[0]), &[Operand::read(old)]);
        } else {
            let early = [old, self.temporary(8)].map(|reg| Operand::new(reg, Role::EarlyDef));
            let read = [address]
                .into_iter()
                .chain(inputs)
                .chain(field.map(|field| field.mask))
                .map(|reg| Operand::new(reg, Role::LateUse));
            let sequence = match node.op {
                Op::CompareExchange => Instruction::bare(V9::MaskedCas),
                _ => Instruction {
                    variant: node.data as u8,
                    rs2: i64::from(node.ty.bytes()).into(),
                    ..Instruction::bare(V9::AtomicLoop)
                },
            };
            self.emit_with(sequence, &early.into_iter().chain(read).collect::<Vec<_>>());
        }
        match field {
            Some(field) => self.emit(Instruction::new(V9::Srl, result, old, field.shift)),
            None => self.copy(result, old),
        }
    }

    /// Also makes `address` that of the word. The first byte is the most significant.
    fn field_at(&mut self, address: &mut Reg, ty: Type) -> Field {
        let within = self.compute(V9::And, *address, 3);
        let from_end = self.compute(V9::Xor, within, 4 - i64::from(ty.bytes()));
        let (shift, ones) = (self.compute(V9::Sll, from_end, 3), self.temporary(8));
        self.set(ones, ty.mask() as i64);
        *address = self.compute(V9::And, *address, -4);
        Field { shift, mask: self.compute(V9::Sll, ones, shift) }
    }

    fn in_field(&mut self, value: Value, field: Option<Field>) -> Reg {
        let Some(field) = field else { return self.reg(value) };
        let extended = self.extended(value, false);
        self.compute(V9::Sll, extended, field.shift)
    }
}
