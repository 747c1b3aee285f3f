//! `asm` statements, and variables that stand for a register. An operand that no one value of the
//! IR holds is passed in parts: as words, or as the vectors that it is made of.

use keel_ir::{AsmOperand, AsmRole, InlineAsm, Op, Type as IrType, Value, ValueList};

use super::expression::Operand;
use super::function::{FunctionLowering, Storage};
use super::place::{Memory, Place};
use crate::ast::{self, Asm, LabelId, LocalId};
use crate::names::Symbol;
use crate::types::Type;

/// An operand of the IR, with its input, and the number of the output that it is a part of.
struct Entry {
    operand: AsmOperand,
    input: Option<Value>,
    owner: usize,
}

impl FunctionLowering<'_, '_, '_> {
    pub fn asm(&mut self, asm: &Asm) {
        let (mut entries, mut further, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for (owner, operand) in asm.operands.iter().enumerate() {
            if operand.in_memory {
                entries.push(self.memory_entry(operand, &entries));
                continue;
            }
            let ty = self.unit.exprs[operand.expr].ty;
            let (role, value) = if operand.writes {
                let place = self.place(operand.expr);
                outputs.push((owner, place, ty));
                let role = if operand.reads { AsmRole::InOut } else { AsmRole::Output };
                (role, operand.reads.then(|| self.load(place, ty)))
            } else {
                (AsmRole::Input, Some(self.evaluate(operand.expr)))
            };
            let inputs = value.map(|value| self.take_apart(value, ty)).unwrap_or_default();
            let (part, count) = self.asm_parts(ty);
            let entry = |index: usize, constraint: String| Entry {
                operand: AsmOperand { role, constraint, ty: part },
                input: inputs.get(index).copied(),
                owner,
            };
            entries.push(entry(0, operand.constraint.clone()));
            further.extend((1..count).map(|it| entry(it, format!("{}{owner}", InlineAsm::PART))));
        }
        let exit = asm.operands.len();
        if !asm.labels.is_empty() {
            let constraint = format!("{}{}", InlineAsm::EXITS, asm.labels.len());
            let operand = AsmOperand { role: AsmRole::Output, constraint, ty: IrType::I32 };
            entries.push(Entry { operand, input: None, owner: exit });
        }
        entries.append(&mut further);
        let results = self.add_asm(asm, entries);
        let of = |owner| results.iter().filter(move |it| it.0 == owner).map(|it| it.1).collect();
        for (owner, place, ty) in outputs {
            let value = self.put_together(of(owner), ty.unqualified());
            self.store(place, ty, value);
        }
        of(exit).into_iter().for_each(|exit| self.take_exit(exit, &asm.labels));
    }

    /// Gives each result with its owner.
    fn add_asm(&mut self, asm: &Asm, entries: Vec<Entry>) -> Vec<(usize, Value)> {
        let is_result = |it: &&Entry| matches!(it.operand.role, AsmRole::Output | AsmRole::InOut);
        let owners: Vec<usize> = entries.iter().filter(is_result).map(|it| it.owner).collect();
        let inputs: ValueList = entries.iter().filter_map(|entry| entry.input).collect();
        let lowered = InlineAsm {
            template: asm.template.clone(),
            basic: asm.basic,
            operands: entries.into_iter().map(|entry| entry.operand).collect(),
            clobbers: asm.clobbers.clone(),
        };
        owners.into_iter().zip(self.ins().inline_asm(lowered, &inputs)).collect()
    }

    fn memory_entry(&mut self, operand: &ast::AsmOperand, earlier: &[Entry]) -> Entry {
        let (types, pointer) = (self.types, self.unit.exprs[operand.expr].ty);
        let sized = types
            .pointee(pointer)
            .filter(|&it| types.is_complete(it) && !types.has_variable_size(it));
        // The type only chooses a mnemonic's suffix, and the widest integer has none.
        let ty = sized.and_then(|ty| match self.register_type(ty) {
            IrType::Void => IrType::int_of_bytes(types.size(ty)),
            scalar => Some(scalar),
        });
        let (mut address, mut constraint) = (self.scalar(operand.expr), &operand.constraint);
        if let Some(output) = constraint.parse().ok().and_then(|it: usize| earlier.get(it))
            && let (AsmRole::Memory, Some(to), Some(ty)) =
                (output.operand.role, output.input, sized)
        {
            self.copy_unless_same(to, address, types.size(ty));
            (address, constraint) = (to, &output.operand.constraint);
        }
        let (constraint, ty) = (constraint.clone(), ty.unwrap_or(IrType::I128));
        let operand = AsmOperand { role: AsmRole::Memory, constraint, ty };
        Entry { operand, input: Some(address), owner: earlier.len() }
    }

    /// An input that is tied to memory is usually that memory, which another thread may be changing.
    fn copy_unless_same(&mut self, to: Value, from: Value, bytes: u64) {
        let [copy, next] = [(); 2].map(|()| self.builder.create_block());
        let is_same = self.ins().binary(Op::Eq, to, from);
        self.builder.branch(is_same, next, copy);
        self.builder.switch_to_block(copy);
        let size = self.ins().constant(IrType::I64, bytes.into());
        self.copy(Memory::untyped(to, 1), Memory::untyped(from, 1), size, false);
        self.builder.jump(next);
        self.builder.switch_to_block(next);
    }

    /// The type of an operand's parts, and their number.
    fn asm_parts(&self, ty: Type) -> (IrType, usize) {
        let (whole, size) = (self.register_type(ty), self.types.size(ty));
        if whole != IrType::Void && !self.outer.session.target.splits(whole) {
            return (whole, 1);
        }
        let vector = self.types.tuple_member(ty).and_then(|it| self.in_vector_register(it));
        let narrow = IrType::int_of_bytes(size).filter(|&it| it != IrType::I128);
        let part = vector.or(narrow).unwrap_or(IrType::I64);
        (part, (size / u64::from(part.bytes())) as usize)
    }

    pub fn take_apart(&mut self, value: Operand, ty: Type) -> ValueList {
        let (part, count) = self.asm_parts(ty);
        if let (Operand::Scalar(whole), 1) = (value, count) {
            return ValueList::from_slice(&[whole]);
        }
        let memory = self.spill(value, ty);
        let offsets = (0..).step_by(part.bytes() as usize).take(count);
        offsets.map(|offset| self.load_part(memory, offset, part)).collect()
    }

    pub fn put_together(&mut self, parts: ValueList, ty: Type) -> Operand {
        let (part, _) = self.asm_parts(ty);
        if part == self.register_type(ty) {
            return Operand::Scalar(parts[0]);
        }
        let memory = self.temporary(ty);
        for (offset, value) in (0..).step_by(part.bytes() as usize).zip(parts) {
            self.store_part(memory, offset, value);
        }
        self.load(Place::Memory(memory), ty)
    }

    /// Goes to the label with the number `exit`, or on if that is 0.
    fn take_exit(&mut self, exit: Value, labels: &[LabelId]) {
        for (number, &label) in (1..).zip(labels) {
            let [taken, next] = [(); 2].map(|()| self.builder.create_block());
            let is_taken = self.ins().binary_int(Op::Eq, exit, number);
            self.builder.branch(is_taken, taken, next);
            self.builder.switch_to_block(taken);
            self.goto(label);
            self.builder.switch_to_block(next);
        }
    }

    /// A variable that names a register and is never given a value stands for that register, as
    /// one that names the stack pointer always must. Any other is in it only as an operand.
    pub fn declare_register(&mut self, id: LocalId, is_initialized: bool) {
        let (local, session) = (&self.unit.locals[id], self.outer.session);
        let name = session.text(local.register_name);
        if !local.assigned && !is_initialized && self.asm_parts(local.ty).1 == 1 {
            if self.types.is_scalar(local.ty) && !local.address_taken {
                *self.frame.storage(id) = Some(Storage::Register);
            }
        } else if session.target.c.is_standing_register(&name) {
            let message = format_args!("giving a value to the register '{name}' is not supported");
            session.error(local.pos, message);
        }
    }

    /// What the register that a variable stands for holds now.
    pub fn read_register(&mut self, id: LocalId) -> Value {
        let local = &self.unit.locals[id];
        self.read_named_register(local.register_name, local.ty)
    }

    pub fn read_named_register(&mut self, name: Symbol, ty: Type) -> Value {
        let name = self.outer.session.text(name);
        let constraint = format!("{{{}}}", name.trim_start_matches('%'));
        let ty = self.register_type(ty);
        let operands = vec![AsmOperand { role: AsmRole::Output, constraint, ty }];
        self.ins().inline_asm(InlineAsm { operands, ..InlineAsm::default() }, &[])[0]
    }
}
