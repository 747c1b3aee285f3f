//! Calls, returns, incoming arguments and `va_start`.
//!
//! Code is selected as if the function had a window: it receives and returns in the in registers,
//! and so does a tail call pass its arguments. `legalize` renames them if it needs none.

use keel_codegen::Error;
use keel_codegen::lower::Select;
use keel_codegen::mir::{Anchor, Inst, Opcode, Operand, PhysReg, Reg, Traits};
use keel_ir::{Block, Extension, Flags, Param, Scalar, Signature, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::address::load_op;
use crate::sparc64::abi::{LARGEST_RESULT, SLOT_BYTES, slots_of};
use crate::sparc64::instruction::{Instruction, Mem, Operands, Part};
use crate::sparc64::registers::{FLOATS, I7, INS, LOCALS, OUTS};
use crate::sparc64::table::V9;

/// A return goes to the instruction after the call's delay slot.
const RETURN_OFFSET: i64 = 8;

/// A scalar in the register of its slot.
#[derive(Clone, Copy)]
struct InRegister {
    register: PhysReg,
    scalar: Scalar,
    /// A single in the odd half of its pair.
    is_odd: bool,
}

fn param_slots(signature: &Signature) -> impl Iterator<Item = (usize, Scalar)> + '_ {
    slots_of(
        signature.params.iter().map(|&param| {
            if let Param::Scalar(scalar) = param { scalar } else { Type::Ptr.into() }
        }),
    )
}

fn slot_count(signature: &Signature) -> usize {
    param_slots(signature).last().map_or(0, |(slot, _)| slot + 1)
}

/// `integers` are the out registers for a caller, and the in registers for a callee.
fn argument_register(slot: usize, scalar: Scalar, integers: &[PhysReg]) -> Option<InRegister> {
    let register = *if scalar.ty.is_float() { FLOATS.get(slot) } else { integers.get(slot) }?;
    Some(InRegister { register, scalar, is_odd: scalar.ty == Type::F32 })
}

/// A value narrower than its slot lies at the slot's end.
fn in_slot(area: Anchor, slot: usize, bytes: u32) -> Mem {
    Mem::at(area, (slot as u32 * SLOT_BYTES + SLOT_BYTES - bytes) as i32)
}

impl Selector<'_> {
    pub(super) fn check_params(&self, signature: &Signature) -> Result<(), Error> {
        if signature.params.iter().any(|param| matches!(param, Param::Stack { .. })) {
            return Err(self.lowering.unsupported("passing a vector of under 4 bytes, or an empty struct after six argument slots and before a floating-point argument, is not supported on SPARC"));
        }
        Ok(())
    }

    /// Unlike an argument, a single that is a result of its own is in the even half.
    fn result_registers(
        &self,
        signature: &Signature,
        integers: &[PhysReg],
    ) -> Result<SmallVec<[InRegister; 2]>, Error> {
        let place = |(slot, scalar): (usize, Scalar)| {
            let place = argument_register(slot, scalar, integers)
                .filter(|_| (slot as u32) < LARGEST_RESULT / SLOT_BYTES)?;
            Some(InRegister {
                is_odd: place.is_odd && scalar.extension == Extension::SameSlot,
                ..place
            })
        };
        let places: Option<_> = slots_of(signature.results.iter().copied()).map(place).collect();
        places.ok_or_else(|| self.lowering.unsupported("SPARC returns at most four results"))
    }

    pub(super) fn call(&mut self, call: Value) -> Result<(), Error> {
        if !self.lowering.is_ordinary_call(call)? {
            return Ok(());
        }
        self.check_params(self.lowering.signature_of(call))?;
        self.makes_calls = true;
        let places = self.result_registers(self.lowering.signature_of(call), &OUTS)?;
        let transfer = self.callee(call, V9::Call, V9::CallIndirect);
        let mut implied = self.pass_arguments(call, &OUTS);
        implied.extend(places.iter().map(|place| Operand::write(place.register)));
        if self.ir[call].flags().contains(Flags::RETURNS_TWICE) {
            // `longjmp` gives the window back as it last was, not as it is now.
            implied.extend(LOCALS.into_iter().chain(INS).map(Operand::write));
        }
        self.emit_with(transfer, &implied);
        for (number, value) in self.lowering.results() {
            if self.lowering.is_demanded(value) {
                self.take(value, places[number]);
            }
        }
        Ok(())
    }

    fn callee(&mut self, call: Value, direct: V9, indirect: V9) -> Instruction {
        let is_direct = |&symbol: &_| self.lowering.may_call_by_name(symbol);
        match self.ir.direct_callee(call).filter(is_direct) {
            Some(symbol) => Instruction::bare(direct).taking(Part::CALL, Anchor::Symbol(symbol, 0)),
            None => Instruction::reading(indirect, self.operand(self.ir.operands(call)[0]), 0),
        }
    }

    fn take(&mut self, value: Value, place: InRegister) {
        let result = self.result(value);
        if place.is_odd {
            self.emit(Instruction::unary(V9::FMovFromOdd, place.register, place.register));
        }
        self.copy(result, place.register);
    }

    /// Puts a call's arguments in place, and gives the registers that the call reads.
    fn pass_arguments(&mut self, call: Value, integers: &[PhysReg]) -> Operands {
        let signature = self.lowering.signature_of(call);
        let named = signature.fixed_params.map_or(usize::MAX, |named| named as usize);
        let mut in_registers = SmallVec::<[(InRegister, Value); 8]>::new();
        let mut float_bits = SmallVec::<[(PhysReg, Reg); 4]>::new();
        for (index, ((slot, scalar), &value)) in
            param_slots(signature).zip(&self.ir.operands(call)[1..]).enumerate()
        {
            // Without a prototype, all arguments are named, and a float goes both ways.
            let as_integer =
                scalar.ty.is_float() && (index >= named || named == signature.params.len());
            let place =
                argument_register(slot, scalar, integers).filter(|_| index < named || !as_integer);
            in_registers.extend(place.map(|place| (place, value)));
            match integers
                .get(slot)
                .filter(|_| as_integer && scalar.extension != Extension::SameSlot)
            {
                Some(&register) => float_bits.push((register, self.bits_of(value))),
                None if place.is_none() || (as_integer && slot >= integers.len()) => {
                    self.pass_on_stack(slot, scalar, value)
                }
                None => {}
            }
        }
        let outgoing = &mut self.lowering.mir.outgoing_size;
        *outgoing = (slot_count(signature) as u32).saturating_mul(SLOT_BYTES).max(*outgoing);
        // The second half of a struct's slot may have claimed the register already.
        float_bits.retain(|&mut (register, _)| {
            in_registers.iter().all(|(place, _)| place.register != register)
        });
        float_bits.iter().for_each(|&(register, bits)| self.copy(register, bits));
        let mut implied = self.fill_registers(&mut in_registers);
        implied.extend(float_bits.iter().map(|&(register, _)| Operand::read(register)));
        implied
    }

    fn bits_of(&mut self, float: Value) -> Reg {
        let bits = self.temporary(8);
        match self.ir.as_signed(float) {
            Some(number) => self.set(bits, number),
            None => {
                let from = self.reg(float);
                self.cross(bits, from, self.ir.ty(float).bytes(), false);
            }
        }
        bits
    }

    fn pass_on_stack(&mut self, slot: usize, scalar: Scalar, value: Value) {
        let store = match scalar.extension {
            Extension::Sign | Extension::Zero => {
                let extended = self.extended(value, scalar.extension == Extension::Sign);
                Instruction::memory(V9::Stx, extended, in_slot(Anchor::Outgoing, slot, SLOT_BYTES))
            }
            _ => self.store_to(in_slot(Anchor::Outgoing, slot, scalar.ty.bytes()), value),
        };
        self.emit(store);
    }

    /// Constants come last, so that their registers are free for as long as possible.
    fn fill_registers(&mut self, values: &mut [(InRegister, Value)]) -> Operands {
        values.sort_by_key(|&(_, value)| self.ir[value].is_leaf());
        for &mut (InRegister { register, scalar, is_odd }, value) in &mut *values {
            match scalar.extension {
                Extension::Sign | Extension::Zero => {
                    self.extend_into(register.into(), value, scalar.extension == Extension::Sign)
                }
                _ => self.copy_into(register.into(), value),
            }
            if is_odd {
                self.emit(Instruction::unary(V9::FMovToOdd, register, register));
            }
        }
        values.iter().map(|(place, _)| Operand::read(place.register)).collect()
    }

    pub(super) fn return_or_jump(&mut self, results: &[Value]) -> Result<(), Error> {
        if let Some(call) =
            self.lowering.take_tail_call(|it| (slot_count(it) <= INS.len()).then_some(0))
        {
            let transfer = self.callee(call, V9::TailCall, V9::TailCallIndirect);
            let implied = self.pass_arguments(call, &INS);
            self.emit_with(transfer, &implied);
            return Ok(());
        }
        let places = self.result_registers(self.lowering.own_signature(), &INS)?;
        let implied = self.fill_registers(
            &mut places.into_iter().zip(results.iter().copied()).collect::<SmallVec<[_; 2]>>(),
        );
        self.emit_with(Instruction::reading(V9::Ret, I7, RETURN_OFFSET), &implied);
        Ok(())
    }

    pub(super) fn receive_arguments(&mut self) {
        let signature = self.lowering.own_signature();
        let all = param_slots(signature)
            .zip(&self.ir[Block::ENTRY].params)
            .filter(|(_, value)| self.lowering.is_demanded(**value));
        let mut received: Vec<_> = all
            .map(|((slot, scalar), &value)| {
                (argument_register(slot, scalar, &INS), slot, scalar, value)
            })
            .collect();
        received.sort_by_key(|(place, ..)| place.is_none());
        let first_unnamed =
            if self.reads_variadic_arguments { slot_count(signature) } else { INS.len() };
        let unnamed = INS.into_iter().enumerate().skip(first_unnamed);
        let registers = received.iter().filter_map(|(place, ..)| place.map(|place| place.register));
        let defined: Operands = registers
            .chain(unnamed.clone().map(|(_, register)| register))
            .map(Operand::write)
            .collect();
        self.lowering.mir.code.push(Inst::shared(Opcode::DEFINE), &defined);
        for (slot, register) in unnamed {
            self.emit(
                Instruction::memory(V9::Stx, register, in_slot(Anchor::Incoming, slot, SLOT_BYTES))
                    .with(Traits::ORDERED),
            );
        }
        for (place, slot, scalar, value) in received {
            match place {
                Some(place) => self.take(value, place),
                // It stays where it is, so it can be loaded again rather than spilled.
                None => {
                    let (op, mem) = (
                        load_op(scalar.ty, scalar.extension == Extension::Sign),
                        in_slot(Anchor::Incoming, slot, scalar.ty.bytes()),
                    );
                    let load = Instruction::memory(op, self.result(value), mem);
                    self.emit(load.with(Traits::REMATERIALIZABLE));
                }
            }
        }
    }

    /// The entry block stores the unnamed register arguments in their own slots, beside the rest.
    pub(super) fn va_start(&mut self, list: Value) {
        self.reads_variadic_arguments = true;
        let (first, list) = (self.temporary(8), self.address(list, 0));
        self.emit(Instruction::memory(
            V9::Add,
            first,
            in_slot(Anchor::Incoming, slot_count(self.lowering.own_signature()), SLOT_BYTES),
        ));
        self.emit(Instruction::memory(V9::Stx, first, list));
    }
}
