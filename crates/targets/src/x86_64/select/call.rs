//! Calls, returns, incoming arguments and `va_start`.
//!
//! Values are copied to and from their fixed registers right beside the instruction that needs
//! them. The allocator removes the copies that it can.

use keel_codegen::Error;
use keel_codegen::frame::STACK_ALIGN;
use keel_codegen::lower::{ArgumentPlace as Place, Select};
use keel_codegen::mir::{
    Anchor, Inst, Opcode, Operand, PhysReg, Reg, RegClass, Slot, SlotData, Traits,
};
use keel_ir::{Block, Extension, Param, Scalar, Signature, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::integer::constant;
use super::memory::{load, unaligned_move};
use crate::x86_64::abi::{self, Arguments, FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, va_list};
use crate::x86_64::instruction::{Arg, Instruction, Mem, Operands, Reach};
use crate::x86_64::registers::{R11, RAX, RCX, RDI, RSI, RSP};
use crate::x86_64::table::X;

/// An aggregate argument above this size is copied by `rep movsb`.
const INLINE_COPY_LIMIT: u32 = 256;

type ResultRegisters = SmallVec<[Option<PhysReg>; 2]>;

fn scalar_of(param: Param) -> Scalar {
    match param {
        Param::Scalar(scalar) => scalar,
        _ => Type::Ptr.into(),
    }
}

/// The size of a call or return, by which `upper_halves.rs` knows whether it passes whole `ymm` registers.
fn transfer_size(signature: &Signature) -> u8 {
    let mut types =
        signature.params.iter().map(|it| it.ty()).chain(signature.results.iter().map(|it| it.ty));
    if types.any(|ty| ty == Type::V256) { 32 } else { 8 }
}

fn arguments_of(params: &[Param]) -> Arguments {
    let mut arguments = Arguments::default();
    params.iter().for_each(|&param| _ = arguments.next(param));
    arguments
}

impl Selector<'_> {
    fn result_registers(&self, signature: &Signature) -> Result<ResultRegisters, Error> {
        let refusal =
            || self.lowering.unsupported("x86-64 returns at most two results of each kind");
        abi::result_registers(signature).ok_or_else(refusal)
    }

    pub(super) fn call(&mut self, call: Value) -> Result<(), Error> {
        if !self.lowering.is_ordinary_call(call)? {
            return Ok(());
        }
        let registers = self.result_registers(self.lowering.signature_of(call))?;
        let (is_direct, callee) = self.callee(call);
        let stack_pointer = self.align_arguments(self.lowering.signature_of(call));
        let mut implied = self.pass_arguments(call, Anchor::Outgoing);
        implied.extend(registers.iter().flatten().map(|&register| Operand::write(register)));
        self.emit_with(
            Instruction::unary(
                if is_direct { X::Call } else { X::CallIndirect },
                transfer_size(self.lowering.signature_of(call)),
                callee,
            ),
            &implied,
        );
        let results = self.lowering.results();
        for (number, register) in registers.into_iter().enumerate() {
            let wanted = results
                .iter()
                .find(|result| result.0 == number && self.lowering.is_demanded(result.1));
            match (wanted, register) {
                (Some(&(_, value)), Some(register)) => {
                    let result = self.result(value);
                    self.copy(result, register);
                }
                (Some(&(_, value)), None) => self.pop_x87(value),
                (None, None) => self.emit(Instruction::bare(X::X87Drop)),
                (None, Some(_)) => {}
            }
        }
        if let Some(saved) = stack_pointer {
            self.emit(Instruction::new(X::Mov, 8, RSP, saved).with(Traits::BARRIER));
        }
        Ok(())
    }

    /// Lowers the stack pointer for an argument that needs more alignment than the stack has, if
    /// there is one, and gives its old value.
    fn align_arguments(&mut self, signature: &Signature) -> Option<Reg> {
        let aligns = signature
            .params
            .iter()
            .map(|param| if let Param::Stack { align, .. } = *param { align } else { 0 });
        let align = aligns.max().filter(|&align| align > STACK_ALIGN)?;
        self.make_stack_dynamic();
        let saved = self.temporary(8);
        self.emit(Instruction::new(X::Mov, 8, saved, RSP).with(Traits::BARRIER));
        self.emit(
            Instruction::new(X::And, 8, RSP, Arg::Imm(-i64::from(align))).with(Traits::BARRIER),
        );
        Some(saved)
    }

    /// Whether a call is direct, and its operand.
    fn callee(&mut self, call: Value) -> (bool, Arg) {
        match self.ir.direct_callee(call) {
            Some(symbol) if self.lowering.may_call_by_name(symbol) => {
                (true, Mem::symbol(symbol, Reach::Plt).into())
            }
            Some(symbol) => (false, Mem::symbol(symbol, Reach::Got).into()),
            None => (false, self.reg_or_memory(self.ir.operands(call)[0], 8)),
        }
    }

    /// Puts a call's arguments in place, and gives the registers that the call reads.
    fn pass_arguments(&mut self, call: Value, area: Anchor) -> Operands {
        let signature = self.lowering.signature_of(call);
        let mut arguments = Arguments::default();
        let mut in_registers = SmallVec::<[(PhysReg, Value, Scalar); 8]>::new();
        for (&param, &value) in signature.params.iter().zip(&self.ir.operands(call)[1..]) {
            match arguments.next(param) {
                Place::Register(register) => in_registers.push((register, value, scalar_of(param))),
                Place::Stack(offset) => {
                    self.pass_on_stack(Mem::at(area).plus(offset as i32), param, value)
                }
            }
        }
        self.lowering.reserve_arguments(area, arguments.stack_size);
        let mut implied = self.fill_registers(&mut in_registers);
        if signature.fixed_params.is_some() {
            self.emit(constant(RAX.into(), arguments.floats as u64));
            implied.push(Operand::read(RAX));
        }
        implied
    }

    /// Constants come last, so that their registers are free for as long as possible.
    fn fill_registers(&mut self, values: &mut [(PhysReg, Value, Scalar)]) -> Operands {
        values.sort_by_key(|&(_, value, _)| self.ir[value].is_leaf());
        for &mut (register, value, scalar) in &mut *values {
            match self.extension_needed(value, scalar) {
                Some(is_signed) => self.extend_into(register.into(), value, is_signed, 4),
                None => self.copy_into(register.into(), value),
            }
        }
        values.iter().map(|&(register, ..)| Operand::read(register)).collect()
    }

    /// Whether a narrow value must be extended with its sign or with zeros, if at all.
    fn extension_needed(&self, value: Value, scalar: Scalar) -> Option<bool> {
        let is_zero_extended = || self.buffers.upper_bits.is_zero_extended(self.ir, value);
        match scalar.extension {
            _ if scalar.ty.bits() >= 32 => None,
            Extension::Sign if self.ir.as_signed(value).is_none_or(|number| number < 0) => {
                Some(true)
            }
            Extension::Zero if !is_zero_extended() => Some(false),
            _ => None,
        }
    }

    fn pass_on_stack(&mut self, to: Mem, param: Param, value: Value) {
        let scalar = scalar_of(param);
        match param {
            Param::Stack { size, .. } => self.copy_aggregate(to, value, size),
            _ if scalar.ty == Type::F80 => {
                self.push_x87(value);
                self.x87_memory(X::X87Store, to);
            }
            _ if scalar.ty.bits() < 32 => {
                let extended = self.extended_to_32(value, scalar.extension == Extension::Sign);
                self.emit(Instruction::new(X::Mov, 4, to, extended));
            }
            _ => {
                let store = self.store_to(to, value);
                self.emit(store);
            }
        }
    }

    fn copy_aggregate(&mut self, to: Mem, address: Value, size: u32) {
        if size > INLINE_COPY_LIMIT {
            self.copy_into(RSI.into(), address);
            self.emit(Instruction::new(X::Lea, 8, RDI, to));
            self.emit(constant(RCX.into(), size.into()));
            let implied =
                [RSI, RDI, RCX].map(|register| [Operand::read(register), Operand::write(register)]);
            return self.emit_with(Instruction::bare(X::RepMovsb), implied.as_flattened());
        }
        let from = self.address(address, 0);
        let mut copied = 0;
        for ty in [Type::F128, Type::I64, Type::I32, Type::I16, Type::I8] {
            while size - copied >= ty.bytes() {
                let class = if ty.is_float() { RegClass::Float } else { RegClass::Integer };
                let part = self.lowering.mir.new_reg(class, ty.bytes().max(4) as u8);
                self.emit(load(part, ty, from.plus(copied as i32)));
                self.emit(Instruction::new(
                    unaligned_move(ty),
                    ty.bytes() as u8,
                    to.plus(copied as i32),
                    part,
                ));
                copied += ty.bytes();
            }
        }
    }

    pub(super) fn return_or_jump(&mut self, results: &[Value]) -> Result<(), Error> {
        if let Some(call) =
            self.lowering.take_tail_call(|it| Some(arguments_of(&it.params).stack_size))
        {
            return self.jump_to_callee(call);
        }
        let signature = self.lowering.own_signature();
        let results = results.iter().zip(&signature.results);
        let mut in_registers = SmallVec::<[_; 2]>::new();
        for ((&value, &scalar), register) in results.zip(self.result_registers(signature)?).rev() {
            match register {
                Some(register) => in_registers.push((register, value, scalar)),
                None => self.push_x87(value),
            }
        }
        let implied = self.fill_registers(&mut in_registers);
        self.emit_with(Instruction::unary(X::Ret, transfer_size(signature), Arg::None), &implied);
        Ok(())
    }

    fn jump_to_callee(&mut self, call: Value) -> Result<(), Error> {
        let implied = self.pass_arguments(call, Anchor::Incoming);
        let (is_direct, callee) = if self.ir.direct_callee(call).is_some() {
            self.callee(call)
        } else {
            // The epilogue comes between, so the target goes in a register that it leaves alone.
            self.copy_into(R11.into(), self.ir.operands(call)[0]);
            (false, R11.into())
        };
        self.emit_with(
            Instruction::unary(
                if is_direct { X::TailCall } else { X::TailCallIndirect },
                transfer_size(self.lowering.signature_of(call)),
                callee,
            ),
            &implied,
        );
        Ok(())
    }

    pub(super) fn receive_arguments(&mut self) {
        let mut arguments = Arguments::default();
        let params = self.lowering.own_signature().params.iter().zip(&self.ir[Block::ENTRY].params);
        let mut received: SmallVec<[_; 8]> =
            params.map(|(&param, &value)| (arguments.next(param), param, value)).collect();
        received.retain(|&mut (_, _, value)| self.lowering.is_demanded(value));
        let mut defined = Operands::new();
        for (place, ..) in &received {
            if let Place::Register(register) = *place {
                defined.push(Operand::write(register));
            }
        }
        let unnamed =
            self.save_area.map(|area| unnamed_registers(area, arguments)).unwrap_or_default();
        defined.extend(unnamed.iter().filter_map(|store| store.source.reg()).map(Operand::write));
        self.lowering.mir.code.push(Inst::shared(Opcode::DEFINE), &defined);
        unnamed.into_iter().for_each(|store| self.emit(store));
        received.sort_by_key(|(place, ..)| matches!(place, Place::Stack(_)));
        received.into_iter().for_each(|(place, param, value)| self.receive(place, param, value));
    }

    /// A stack argument stays where it is, so it can be loaded again rather than spilled.
    fn receive(&mut self, place: Place, param: Param, value: Value) {
        let mem = match place {
            Place::Register(register) => {
                let result = self.result(value);
                return self.copy(result, register);
            }
            Place::Stack(offset) => Mem::at(Anchor::Incoming).plus(offset as i32),
        };
        let instruction = match (param, param.ty()) {
            (Param::Stack { .. }, _) => Instruction::new(X::Lea, 8, self.result(value), mem),
            (_, Type::F80) => {
                self.x87_memory(X::X87Load, mem);
                return self.pop_x87(value);
            }
            (_, Type::I8 | Type::I16) => load(self.result(value), Type::I32, mem),
            (_, ty) => load(self.result(value), ty, mem),
        };
        self.emit(instruction.with(self.lowering.incoming_traits()));
    }

    pub(super) fn va_start(&mut self, list: Value) {
        let named = arguments_of(&self.lowering.own_signature().params);
        let slots = &mut self.lowering.mir.slots;
        let area = *self
            .save_area
            .get_or_insert_with(|| slots.push(SlotData::new(va_list::FLOATS_END as u64, 16)));
        let list = self.address(list, 0);
        for (field, offset) in [
            (va_list::INTEGER_OFFSET, 8 * named.integers as i64),
            (va_list::FLOAT_OFFSET, i64::from(va_list::INTEGERS_END) + 16 * named.floats as i64),
        ] {
            self.emit(Instruction::new(X::Mov, 4, list.plus(field), Arg::Imm(offset)));
        }
        for (field, target) in [
            (va_list::STACK_AREA, Mem::at(Anchor::Incoming).plus(named.stack_size as i32)),
            (va_list::SAVE_AREA, Mem::at(Anchor::Slot(area))),
        ] {
            let pointer = self.compute(X::Lea, 8, target);
            self.emit(Instruction::new(X::Mov, 8, list.plus(field), pointer));
        }
    }
}

/// The stores that save the argument registers which no named parameter uses. Storing the SSE
/// registers always costs less than a branch on `al`.
fn unnamed_registers(area: Slot, named: Arguments) -> Vec<Instruction> {
    let at = |offset| Mem::at(Anchor::Slot(area)).plus(offset);
    let integers = (0..).zip(INTEGER_ARGUMENTS).skip(named.integers);
    let floats = (0..).zip(FLOAT_ARGUMENTS).skip(named.floats);
    let integers =
        integers.map(|(number, register)| Instruction::new(X::Mov, 8, at(8 * number), register));
    let floats = floats.map(|(number, &register)| {
        Instruction::new(X::MovAligned, 16, at(va_list::INTEGERS_END + 16 * number), register)
    });
    integers.chain(floats).collect()
}
