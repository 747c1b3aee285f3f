//! The instructions of calls and returns, and `va_start`. Whoever receives a narrow value extends it.

use keel_codegen::Error;
use keel_codegen::lower::{
    ArgumentPlaces, Implied, ResultPlaces, Select, SelectCalls, Side, exact_size,
};
use keel_codegen::mir::{Address, Anchor, PhysReg, RegClass, RegSet, SlotData, Traits};
use keel_ir::{Param, Signature, Value};

use super::Selector;
use crate::aarch64::abi::{self, ARGUMENT_REGISTERS, Arguments, va_list};
use crate::aarch64::instruction::{Instruction, Mem, Reach, access_op};
use crate::aarch64::registers::{SECOND_SCRATCH, is_vector, v, x};
use crate::aarch64::table::A;

/// The save area of a variadic function has the vector registers, and then the general ones.
const FLOATS_END: i32 = 16 * ARGUMENT_REGISTERS as i32;
const INTEGERS_END: i32 = FLOATS_END + 8 * ARGUMENT_REGISTERS as i32;

impl<'a> SelectCalls<'a> for Selector<'a> {
    type Callee = Instruction;

    fn param_places(&self, signature: &Signature, _: Side) -> Result<ArgumentPlaces, Error> {
        let mut arguments = Arguments::default();
        let places =
            signature.params.iter().map(|&param| arguments.next(param)).enumerate().collect();
        Ok(ArgumentPlaces { places, stack_bytes: arguments.stack_size })
    }

    fn result_places(&self, signature: &Signature, _: Side) -> Result<ResultPlaces, Error> {
        abi::result_places(signature).ok_or_else(|| {
            self.lowering.unsupported("AArch64 returns at most eight results of each kind")
        })
    }

    fn store_argument(&mut self, to: Address, param: Param, value: Value) {
        let to = Mem::at(to);
        let Param::Stack { size, .. } = param else {
            let store = self.store_to(to, value);
            return self.emit(store);
        };
        let (from, mut copied) = (Mem::based(self.reg(value), 0), 0);
        let has_floats = !self.lowering.mir.has_only_general_registers;
        for piece in [16, 8, 4, 2, 1].into_iter().skip((!has_floats).into()) {
            let is_float = piece >= 4 && has_floats;
            while size as i32 - copied >= piece.into() {
                let class = if is_float { RegClass::Float } else { RegClass::Integer };
                let part = self.lowering.mir.new_reg(class, piece);
                for (is_store, place) in [(false, from), (true, to)] {
                    let op = access_op(is_store, is_float, piece);
                    self.emit(Instruction::access(op, [part], place.plus(copied)));
                }
                copied += i32::from(piece);
            }
        }
    }

    fn load_param(&mut self, value: Value, param: Param, from: Address, traits: Traits) {
        let (result, ty) = (self.result(value), param.ty());
        let instruction = match param {
            Param::Stack { .. } => Instruction::new(A::Offset, 8, [result]).at(from),
            _ => {
                let op = access_op(false, ty.is_in_float_register(), exact_size(ty));
                Instruction::access(op, [result], Mem::at(from))
            }
        };
        self.emit(instruction.with(traits));
    }

    fn unnamed_registers(&self) -> Vec<(PhysReg, Address)> {
        let Some(area) = self.save_area else { return Vec::new() };
        let named = Arguments::after(&self.lowering.own_signature().params);
        let at = |offset| Address::at(Anchor::Slot(area), offset);
        let floats = (named.floats..ARGUMENT_REGISTERS)
            .map(|number| (v(number), at(16 * i32::from(number))));
        let integers = (named.integers..ARGUMENT_REGISTERS)
            .map(|number| (x(number), at(FLOATS_END + 8 * i32::from(number))));
        floats.filter(|_| !self.lowering.mir.has_only_general_registers).chain(integers).collect()
    }

    fn save_unnamed(&mut self, register: PhysReg, to: Address) {
        let size = if is_vector(register) { 16 } else { 8 };
        self.emit(Instruction::transfer(true, register, size, Mem::at(to)));
    }

    fn callee(&mut self, call: Value) -> Instruction {
        match self.lowering.named_callee(call) {
            Some(symbol) => Instruction::bare(A::Call).at(Reach::Direct.to(symbol)),
            None => Instruction::new(A::CallIndirect, 8, [self.reg(self.ir.operands(call)[0])]),
        }
    }

    fn lost_in_second_return(&self) -> RegSet {
        let floats = (8..=15).map(v).filter(|_| !self.lowering.mir.has_only_general_registers);
        (19..=28).map(x).chain(floats).collect()
    }

    fn emit_call(&mut self, _: Value, callee: Instruction, implied: Implied) {
        self.emit_with(callee, &implied);
    }

    fn emit_tail_call(&mut self, call: Value, implied: Implied) {
        let jump = match self.lowering.named_callee(call) {
            Some(symbol) => Instruction::bare(A::TailCall).at(Reach::Direct.to(symbol)),
            None => {
                // The epilogue comes between, so the target goes in a register that it leaves alone.
                self.copy_into(SECOND_SCRATCH.into(), self.ir.operands(call)[0]);
                Instruction::new(A::TailCallIndirect, 8, [SECOND_SCRATCH])
            }
        };
        self.emit_with(jump, &implied);
    }

    fn emit_return(&mut self, implied: Implied) {
        self.emit_with(Instruction::bare(A::Ret), &implied);
    }
}

impl Selector<'_> {
    pub(super) fn va_start(&mut self, list: Value) {
        let named = Arguments::after(&self.lowering.own_signature().params);
        let slots = &mut self.lowering.mir.slots;
        let area = Anchor::Slot(
            *self
                .save_area
                .get_or_insert_with(|| slots.push(SlotData::new(INTEGERS_END as u64, 16))),
        );
        let list = self.reg(list);
        for (field, target) in [
            (va_list::STACK, Address::at(Anchor::Incoming, named.stack_size as i32)),
            (va_list::INTEGERS_END, Address::at(area, INTEGERS_END)),
            (va_list::FLOATS_END, Address::at(area, FLOATS_END)),
        ] {
            let pointer = self.compute(Instruction::bare(A::Offset).at(target));
            self.emit(Instruction::access(A::StoreLong, [pointer], Mem::based(list, field)));
        }
        for (field, used, size) in [
            (va_list::INTEGER_OFFSET, named.integers, 8),
            (va_list::FLOAT_OFFSET, named.floats, 16),
        ] {
            let offset =
                self.number((-size * i32::from(ARGUMENT_REGISTERS - used)).cast_unsigned().into());
            self.emit(Instruction::access(A::StoreWord, [offset], Mem::based(list, field)));
        }
    }
}
