//! Calls, returns, incoming arguments and `va_start`.

use keel_codegen::Error;
use keel_codegen::lower::{ArgumentPlace, Select, exact_size};
use keel_codegen::mir::{Address, Anchor, Inst, Opcode, Operand, PhysReg, RegClass, SlotData};
use keel_ir::{Block, Param, Signature, Value};
use smallvec::SmallVec;

use super::Selector;
use crate::aarch64::abi::{self, ARGUMENT_REGISTERS, Arguments, va_list};
use crate::aarch64::instruction::{Instruction, Mem, Operands, Reach, access_op};
use crate::aarch64::registers::{SECOND_SCRATCH, v, x};
use crate::aarch64::table::A;

/// The save area of a variadic function has the vector registers, and then the general ones.
const FLOATS_END: i32 = 16 * ARGUMENT_REGISTERS as i32;
const INTEGERS_END: i32 = FLOATS_END + 8 * ARGUMENT_REGISTERS as i32;

impl Selector<'_> {
    fn result_registers(&self, signature: &Signature) -> Result<SmallVec<[PhysReg; 4]>, Error> {
        abi::result_registers(signature).ok_or_else(|| {
            self.lowering.unsupported("AArch64 returns at most eight results of each kind")
        })
    }

    pub(super) fn call(&mut self, call: Value) -> Result<(), Error> {
        if !self.lowering.is_ordinary_call(call)? {
            return Ok(());
        }
        let registers = self.result_registers(self.lowering.signature_of(call))?;
        let instruction = match self.direct_callee(call) {
            Some(address) => Instruction::bare(A::Call).at(address),
            None => Instruction::new(A::CallIndirect, 8, [self.reg(self.ir.operands(call)[0])]),
        };
        let mut implied = self.pass_arguments(call, Anchor::Outgoing);
        implied.extend(registers.iter().map(|&register| Operand::write(register)));
        self.emit_with(instruction, &implied);
        for (number, value) in self.lowering.results() {
            if self.lowering.is_demanded(value) {
                let result = self.result(value);
                self.copy(result, registers[number]);
            }
        }
        Ok(())
    }

    fn direct_callee(&self, call: Value) -> Option<Address> {
        let is_direct = |&symbol: &_| self.lowering.may_call_by_name(symbol);
        self.ir.direct_callee(call).filter(is_direct).map(|symbol| Reach::Direct.to(symbol))
    }

    /// Puts a call's arguments in place, and gives the registers that the call reads.
    fn pass_arguments(&mut self, call: Value, area: Anchor) -> Operands {
        let mut arguments = Arguments::default();
        let mut in_registers = SmallVec::<[(PhysReg, Value); 8]>::new();
        for (&param, &value) in
            self.lowering.signature_of(call).params.iter().zip(&self.ir.operands(call)[1..])
        {
            match arguments.next(param) {
                ArgumentPlace::Register(register) => in_registers.push((register, value)),
                ArgumentPlace::Stack(offset) => {
                    self.pass_on_stack(Mem::at(Address::at(area, offset as i32)), param, value)
                }
            }
        }
        self.lowering.reserve_arguments(area, arguments.stack_size);
        self.fill_registers(&mut in_registers)
    }

    /// Constants come last, so that their registers are free for as long as possible. Whoever
    /// receives a narrow value extends it.
    fn fill_registers(&mut self, values: &mut [(PhysReg, Value)]) -> Operands {
        values.sort_by_key(|&(_, value)| self.ir[value].is_leaf());
        values.iter().for_each(|&(register, value)| self.copy_into(register.into(), value));
        values.iter().map(|&(register, _)| Operand::read(register)).collect()
    }

    fn pass_on_stack(&mut self, to: Mem, param: Param, value: Value) {
        let Param::Stack { size, .. } = param else {
            let store = self.store_to(to, value);
            return self.emit(store);
        };
        let (from, mut copied) = (Mem::based(self.reg(value), 0), 0);
        for piece in [16, 8, 4] {
            while size as i32 - copied >= piece.into() {
                let part = self.lowering.mir.new_reg(RegClass::Float, piece);
                self.emit(Instruction::access(
                    access_op(false, true, piece),
                    [part],
                    from.plus(copied),
                ));
                self.emit(Instruction::access(
                    access_op(true, true, piece),
                    [part],
                    to.plus(copied),
                ));
                copied += i32::from(piece);
            }
        }
    }

    pub(super) fn return_or_jump(&mut self, results: &[Value]) -> Result<(), Error> {
        if let Some(call) =
            self.lowering.take_tail_call(|it| Some(Arguments::after(&it.params).stack_size))
        {
            let implied = self.pass_arguments(call, Anchor::Incoming);
            let jump = match self.direct_callee(call) {
                Some(address) => Instruction::bare(A::TailCall).at(address),
                None => {
                    // The epilogue comes between, so the target goes in a register that it leaves alone.
                    self.copy_into(SECOND_SCRATCH.into(), self.ir.operands(call)[0]);
                    Instruction::new(A::TailCallIndirect, 8, [SECOND_SCRATCH])
                }
            };
            self.emit_with(jump, &implied);
            return Ok(());
        }
        let registers = self.result_registers(self.lowering.own_signature())?;
        let implied = self.fill_registers(
            &mut registers.into_iter().zip(results.iter().copied()).collect::<SmallVec<[_; 4]>>(),
        );
        self.emit_with(Instruction::bare(A::Ret), &implied);
        Ok(())
    }

    pub(super) fn receive_arguments(&mut self) {
        let mut arguments = Arguments::default();
        let (mut in_registers, mut on_stack) = (SmallVec::<[_; 8]>::new(), Vec::new());
        for (&param, &value) in
            self.lowering.own_signature().params.iter().zip(&self.ir[Block::ENTRY].params)
        {
            match arguments.next(param) {
                _ if !self.lowering.is_demanded(value) => {}
                ArgumentPlace::Register(register) => {
                    in_registers.push((self.result(value), register))
                }
                ArgumentPlace::Stack(offset) => {
                    on_stack.push((param, value, Address::at(Anchor::Incoming, offset as i32)))
                }
            }
        }
        let unnamed = self.unnamed_registers(arguments);
        let defined = in_registers
            .iter()
            .map(|received| received.1)
            .chain(unnamed.iter().map(|store| store.register(0)));
        self.lowering
            .mir
            .code
            .push(Inst::shared(Opcode::DEFINE), &defined.map(Operand::write).collect::<Operands>());
        unnamed.into_iter().for_each(|store| self.emit(store));
        in_registers.into_iter().for_each(|(result, register)| self.copy(result, register));
        // A stack argument stays where it is, so it can be loaded again rather than spilled.
        for (param, value, address) in on_stack {
            let (result, ty) = (self.result(value), param.ty());
            let instruction = match param {
                Param::Stack { .. } => Instruction::new(A::Offset, 8, [result]).at(address),
                _ => Instruction::access(
                    access_op(false, ty.is_in_float_register(), exact_size(ty)),
                    [result],
                    Mem::at(address),
                ),
            };
            self.emit(instruction.with(self.lowering.incoming_traits()));
        }
    }

    /// The stores that save the argument registers which no named parameter uses.
    fn unnamed_registers(&self, named: Arguments) -> Vec<Instruction> {
        let Some(area) = self.save_area else { return Vec::new() };
        let store = |register, size, offset| {
            Instruction::transfer(
                true,
                register,
                size,
                Mem::at(Address::at(Anchor::Slot(area), offset)),
            )
        };
        let floats = (named.floats..ARGUMENT_REGISTERS)
            .map(|number| store(v(number), 16, 16 * i32::from(number)));
        let integers = (named.integers..ARGUMENT_REGISTERS)
            .map(|number| store(x(number), 8, FLOATS_END + 8 * i32::from(number)));
        floats.chain(integers).collect()
    }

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
