//! The instructions of calls and returns, and `va_start`.

use keel_codegen::Error;
use keel_codegen::frame::STACK_ALIGN;
use keel_codegen::lower::{
    ArgumentPlaces, Implied, ResultPlaces, Select, SelectCalls, Side, scalar_of,
};
use keel_codegen::mir::{
    Address, Anchor, Operand, PhysReg, Reg, RegClass, RegSet, SlotData, Traits,
};
use keel_ir::{Block, Convention, Extension, Kind, Op, Param, Scalar, Signature, Type, Value};

use super::Selector;
use super::integer::constant;
use super::memory::{load, unaligned_move};
use crate::x86_64::abi::{self, Arguments, FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, va_list};
use crate::x86_64::instruction::{Arg, Instruction, Mem, Reach};
use crate::x86_64::instruction_info::{memory_at, move_op};
use crate::x86_64::microsoft;
use crate::x86_64::registers::{R11, RAX, RBP, RCX, RDI, REGISTERS, RSI, RSP, is_xmm};
use crate::x86_64::table::X;

/// An aggregate argument above this size is copied by `rep movsb`.
const INLINE_COPY_LIMIT: u32 = 256;

/// The size of a call or return, by which `upper_halves.rs` knows whether it passes whole `ymm` registers.
fn transfer_size(signature: &Signature) -> u8 {
    let mut types =
        signature.params.iter().map(|it| it.ty()).chain(signature.results.iter().map(|it| it.ty));
    if types.any(|ty| ty == Type::V256) { 32 } else { 8 }
}

fn is_microsoft(signature: &Signature) -> bool {
    signature.convention == Convention::Microsoft
}

pub struct Callee {
    operand: Arg,
    /// Its value before the arguments were aligned, if they had to be.
    stack_pointer: Option<Reg>,
}

impl<'a> SelectCalls<'a> for Selector<'a> {
    type Callee = Callee;

    fn also_kept_by(convention: Convention) -> Option<RegSet> {
        Some(if convention == Convention::Microsoft { microsoft::ALSO_KEPT } else { RegSet::EMPTY })
    }

    fn param_places(&self, signature: &Signature, _: Side) -> Result<ArgumentPlaces, Error> {
        if is_microsoft(signature) {
            return Ok(microsoft::param_places(signature));
        }
        let mut arguments = Arguments::default();
        let places =
            signature.params.iter().map(|&param| arguments.next(param)).enumerate().collect();
        Ok(ArgumentPlaces { places, stack_bytes: arguments.stack_size })
    }

    fn argument_places(&self, signature: &Signature, side: Side) -> Result<ArgumentPlaces, Error> {
        if is_microsoft(signature) {
            return Ok(microsoft::argument_places(signature));
        }
        self.param_places(signature, side)
    }

    fn tail_call_bytes(&self, signature: &Signature) -> Option<u32> {
        let provided = if is_microsoft(signature) { microsoft::HOME_BYTES } else { 0 };
        Some(self.param_places(signature, Side::Callee).ok()?.stack_bytes - provided)
    }

    fn result_places(&self, signature: &Signature, _: Side) -> Result<ResultPlaces, Error> {
        abi::result_places(signature).ok_or_else(|| {
            self.lowering.unsupported("x86-64 returns at most two results of each kind")
        })
    }

    fn put_in_register(&mut self, register: PhysReg, scalar: Scalar, value: Value) {
        if scalar.ty.is_float() && !is_xmm(register) {
            let from = self.reg(value);
            return self.emit(Instruction::new(X::MovFromXmm, 8, register, from));
        }
        let is_signed = scalar.extension == Extension::Sign;
        let is_wanted = scalar.ty.bits() < 32 && (is_signed || scalar.extension == Extension::Zero);
        if is_wanted && !self.lowering.is_extended(value, is_signed, 4) {
            return self.extend_into(register.into(), value, is_signed, 4);
        }
        if self.may_hold_stray_bits(value) {
            return self.extend_into(register.into(), value, false, 8);
        }
        self.copy_into(register.into(), value);
    }

    fn store_argument(&mut self, to: Address, param: Param, value: Value) {
        let (to, scalar) = (memory_at(to), scalar_of(param));
        match param {
            Param::Stack { size, .. } => self.copy_aggregate(to, value, size),
            _ if scalar.ty == Type::F80 => {
                self.push_x87(value);
                self.x87_memory(X::X87Store, to);
            }
            // gcc pushes whole registers, and hand-written assembly has come to read all eight bytes.
            _ if scalar.ty.is_int() && scalar.ty.bits() <= 32 => {
                let whole = self.whole_argument(scalar, value);
                self.emit(Instruction::new(X::Mov, 8, to, whole));
            }
            _ => {
                let store = self.store_to(to, value);
                self.emit(store);
            }
        }
    }

    fn load_param(&mut self, value: Value, param: Param, from: Address, traits: Traits) {
        let mem = memory_at(from);
        let instruction = match (param, param.ty()) {
            (Param::Stack { .. }, _) => Instruction::new(X::Lea, 8, self.result(value), mem),
            (_, Type::F80) => {
                self.x87_memory(X::X87Load, mem);
                return self.pop_x87(value);
            }
            (_, Type::I8 | Type::I16) => load(self.result(value), Type::I32, mem),
            (_, ty) => load(self.result(value), ty, mem),
        };
        self.emit(instruction.with(traits));
    }

    /// Storing the SSE registers always costs less than a branch on `al`.
    fn unnamed_registers(&self) -> Vec<(PhysReg, Address)> {
        if self.reads_home_slots {
            return microsoft::unnamed_registers(self.lowering.own_signature());
        }
        let Some(area) = self.save_area else { return Vec::new() };
        let named = Arguments::after(&self.lowering.own_signature().params);
        let at = |offset| Address::at(Anchor::Slot(area), offset);
        let integers =
            (0..).zip(INTEGER_ARGUMENTS).map(|(number, register)| (register, at(8 * number)));
        let floats = (0..)
            .zip(FLOAT_ARGUMENTS)
            .map(|(number, &register)| (register, at(va_list::INTEGERS_END + 16 * number)));
        let floats = floats.filter(|_| !self.lowering.mir.has_only_general_registers);
        integers.skip(named.integers).chain(floats.skip(named.floats)).collect()
    }

    fn save_unnamed(&mut self, register: PhysReg, to: Address) {
        let size = if is_xmm(register) { 16 } else { 8 };
        self.emit(Instruction::new(move_op(is_xmm(register), size), size, memory_at(to), register));
    }

    fn callee(&mut self, call: Value) -> Callee {
        let operand = self
            .symbol_operand(call)
            .unwrap_or_else(|| self.reg_or_memory(self.ir.operands(call)[0], 8));
        Callee { operand, stack_pointer: self.align_arguments(self.lowering.signature_of(call)) }
    }

    fn lost_in_second_return(&self) -> RegSet {
        REGISTERS.callee_saved & !RegSet::from(RBP)
    }

    fn emit_call(&mut self, call: Value, callee: Callee, mut implied: Implied) {
        self.count_float_arguments(call, &mut implied);
        let op = if self.lowering.named_callee(call).is_some() { X::Call } else { X::CallIndirect };
        let size = transfer_size(self.lowering.signature_of(call));
        self.emit_with(Instruction::unary(op, size, callee.operand), &implied);
        if let Some(saved) = callee.stack_pointer {
            self.emit(Instruction::new(X::Mov, 8, RSP, saved).with(Traits::BARRIER));
        }
    }

    fn emit_tail_call(&mut self, call: Value, mut implied: Implied) {
        self.count_float_arguments(call, &mut implied);
        let operand = self.symbol_operand(call).unwrap_or_else(|| {
            // The epilogue comes between, so the target goes in a register that it leaves alone.
            self.copy_into(R11.into(), self.ir.operands(call)[0]);
            R11.into()
        });
        let op = if self.lowering.named_callee(call).is_some() {
            X::TailCall
        } else {
            X::TailCallIndirect
        };
        let size = transfer_size(self.lowering.signature_of(call));
        self.emit_with(Instruction::unary(op, size, operand), &implied);
    }

    fn emit_return(&mut self, implied: Implied) {
        let size = transfer_size(self.lowering.own_signature());
        self.emit_with(Instruction::unary(X::Ret, size, Arg::None), &implied);
    }

    fn push_result(&mut self, value: Value) {
        self.push_x87(value);
    }

    fn pop_result(&mut self, value: Option<Value>) {
        match value {
            Some(value) => self.pop_x87(value),
            None => self.emit(Instruction::bare(X::X87Drop)),
        }
    }
}

impl Selector<'_> {
    /// Whether a word's register may have upper bits that it would not have in gcc's code. The ABI
    /// allows that, but hand-written assembly relies on gcc. It too passes on what it was given.
    fn may_hold_stray_bits(&self, value: Value) -> bool {
        let source = self.lowering.source_of(value);
        let was_given = match self.ir[source].op {
            Op::Param => self.ir.block_of(source) == Block::ENTRY,
            op => op == Op::Call || op.kind() == Kind::Leaf,
        };
        self.ir.ty(value) == Type::I32
            && self.lowering.is_calling_outside()
            && !(was_given && self.ir.ty(source) == Type::I32)
            && !self.lowering.is_extended(value, false, 8)
    }

    /// A narrow integer as gcc pushes it: a constant with its sign, and else with zeros above 32 bits.
    fn whole_argument(&mut self, scalar: Scalar, value: Value) -> Arg {
        let is_signed = scalar.extension == Extension::Sign;
        match self.immediate(value) {
            Some(number) if is_signed || scalar.ty == Type::I32 || number >= 0 => Arg::Imm(number),
            _ if scalar.ty == Type::I32 && self.lowering.is_extended(value, false, 8) => {
                self.reg(value).into()
            }
            _ => {
                let whole = self.temporary(8);
                match scalar.ty {
                    Type::I32 => self.extend_into(whole, value, false, 8),
                    _ => self.extend_into(whole, value, is_signed, 4),
                }
                whole.into()
            }
        }
    }

    /// The operand of a call to a symbol: its name, or its entry of the global offset table.
    fn symbol_operand(&self, call: Value) -> Option<Arg> {
        let reach =
            if self.lowering.named_callee(call).is_some() { Reach::Plt } else { Reach::Got };
        Some(Mem::symbol(self.ir.direct_callee(call)?, reach).into())
    }

    /// Tells a variadic callee in `al` how many SSE registers hold arguments.
    fn count_float_arguments(&mut self, call: Value, implied: &mut Implied) {
        let signature = self.lowering.signature_of(call);
        if signature.fixed_params.is_some() && !is_microsoft(signature) {
            self.emit(constant(RAX.into(), Arguments::after(&signature.params).floats as u64));
            implied.push(Operand::read(RAX));
        }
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
        let types = [Type::F128, Type::I64, Type::I32, Type::I16, Type::I8];
        for &ty in &types[self.lowering.mir.has_only_general_registers.into()..] {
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

    /// Such a list is a pointer to the next argument's slot.
    fn microsoft_va_start(&mut self, list: Value) {
        self.reads_home_slots = true;
        let named = microsoft::SLOT_BYTES * self.lowering.own_signature().params.len() as u32;
        let first = self.compute(X::Lea, 8, Mem::at(Anchor::Incoming).plus(named as i32));
        let list = self.address(list, 0);
        self.emit(Instruction::new(X::Mov, 8, list, first));
    }

    pub(super) fn va_start(&mut self, list: Value) {
        if is_microsoft(self.lowering.own_signature()) {
            return self.microsoft_va_start(list);
        }
        let named = Arguments::after(&self.lowering.own_signature().params);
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
