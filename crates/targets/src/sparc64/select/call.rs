//! The places of arguments and results, the instructions of calls and returns, and `va_start`.
//!
//! Code is selected as if the function had a window: it receives and returns in the in registers,
//! and so does a tail call pass its arguments. `legalize` renames them if it needs none.

use keel_codegen::Error;
use keel_codegen::lower::{
    ArgumentPlaces, Implied, Place, ResultPlaces, Select, SelectCalls, Side, scalar_of,
};
use keel_codegen::mir::{Address, Anchor, PhysReg, Reg, RegSet, Traits};
use keel_ir::{Extension, Param, Scalar, Signature, Type, Value};

use super::Selector;
use super::address::load_op;
use crate::sparc64::abi::{LARGEST_RESULT, SLOT_BYTES, slots_of};
use crate::sparc64::instruction::{Instruction, Mem, Part};
use crate::sparc64::registers::{FLOATS, I7, INS, LOCALS, OUTS, STATIC_CHAIN};
use crate::sparc64::table::V9;

/// A return goes to the instruction after the call's delay slot.
const RETURN_OFFSET: i64 = 8;

/// A static chain takes no slot of its own.
fn param_slots(signature: &Signature) -> impl Iterator<Item = (usize, Scalar)> + '_ {
    slots_of(signature.params.iter().map(|&param| match param {
        Param::StaticChain => Scalar { extension: Extension::SameSlot, ..scalar_of(param) },
        _ => scalar_of(param),
    }))
}

fn slot_count(signature: &Signature) -> usize {
    param_slots(signature).filter(|(_, scalar)| scalar.extension != Extension::SameSlot).count()
}

fn slot_offset(slot: usize) -> u32 {
    (slot as u32).saturating_mul(SLOT_BYTES)
}

fn integer_registers(side: Side) -> &'static [PhysReg] {
    if side == Side::Caller { &OUTS } else { &INS }
}

/// Where a named parameter travels. A single is in the odd half of its pair.
fn place_of(slot: usize, ty: Type, side: Side) -> Place {
    let register = if ty.is_float() { FLOATS.get(slot) } else { integer_registers(side).get(slot) };
    match register {
        Some(&register) if ty == Type::F32 => Place::OddHalf(register),
        Some(&register) => Place::Register(register),
        None => Place::Stack(slot_offset(slot)),
    }
}

/// A value narrower than its slot lies at the slot's end.
fn in_slot(slot: Address, bytes: u32) -> Mem {
    Mem::at(slot.anchor, slot.displacement.wrapping_add((SLOT_BYTES - bytes) as i32))
}

impl<'a> SelectCalls<'a> for Selector<'a> {
    type Callee = Instruction;

    fn param_places(&self, signature: &Signature, side: Side) -> Result<ArgumentPlaces, Error> {
        if signature.params.iter().any(|param| matches!(param, Param::Stack { .. })) {
            return Err(self.lowering.unsupported("passing a vector of under 4 bytes, or an empty struct after six argument slots and before a floating-point argument, is not supported on SPARC"));
        }
        let places = param_slots(signature).zip(&signature.params).map(
            |((slot, scalar), param)| match param {
                Param::StaticChain => Place::Register(STATIC_CHAIN),
                _ => place_of(slot, scalar.ty, side),
            },
        );
        let stack_bytes = slot_offset(slot_count(signature));
        Ok(ArgumentPlaces { places: places.enumerate().collect(), stack_bytes })
    }

    /// An unnamed float travels as an integer would. Without a prototype, all arguments are named,
    /// and a float goes both ways.
    fn argument_places(&self, signature: &Signature, side: Side) -> Result<ArgumentPlaces, Error> {
        let mut arguments = self.param_places(signature, side)?;
        let Some(named) = signature.fixed_params.map(|count| count as usize) else {
            return Ok(arguments);
        };
        for (index, (slot, scalar)) in param_slots(signature).enumerate() {
            if !scalar.ty.is_float() || index < named && named != signature.params.len() {
                continue;
            }
            let as_integer = match place_of(slot, Type::I64, side) {
                // Half of a slot cannot have an integer register to itself.
                Place::Register(_) if scalar.extension == Extension::SameSlot => None,
                place => Some(place),
            };
            if index >= named {
                arguments.places[index].1 = as_integer.unwrap_or(Place::Stack(slot_offset(slot)));
            } else if let Some(place) = as_integer {
                // The second half of a struct's slot may have claimed the register already.
                let claims = |&(_, taken): &(usize, Place)| taken == place;
                let is_taken = match place {
                    Place::Stack(_) => claims(&arguments.places[index]),
                    _ => arguments.places.iter().any(claims),
                };
                if !is_taken {
                    arguments.places.push((index, place));
                }
            }
        }
        Ok(arguments)
    }

    /// Unlike an argument, a single that is a result of its own is in the even half.
    fn result_places(&self, signature: &Signature, side: Side) -> Result<ResultPlaces, Error> {
        let place = |(slot, scalar): (usize, Scalar)| match place_of(slot, scalar.ty, side) {
            _ if slot_offset(slot) >= LARGEST_RESULT => {
                Err(self.lowering.unsupported("SPARC returns at most four results"))
            }
            Place::OddHalf(register) if scalar.extension != Extension::SameSlot => {
                Ok(Place::Register(register))
            }
            place => Ok(place),
        };
        slots_of(signature.results.iter().copied()).map(place).collect()
    }

    fn tail_call_bytes(&self, signature: &Signature) -> Option<u32> {
        (slot_count(signature) <= INS.len()).then_some(0)
    }

    fn put_in_register(&mut self, register: PhysReg, scalar: Scalar, value: Value) {
        match scalar.extension {
            _ if scalar.ty.is_float() && !FLOATS.contains(&register) => {
                let bits = self.bits_of(value);
                self.copy(register, bits);
            }
            Extension::Sign | Extension::Zero => {
                self.extend_into(register.into(), value, scalar.extension == Extension::Sign)
            }
            _ => self.copy_into(register.into(), value),
        }
    }

    fn change_half(&mut self, register: PhysReg, to_odd: bool) {
        let op = if to_odd { V9::FMovToOdd } else { V9::FMovFromOdd };
        self.emit(Instruction::unary(op, register, register));
    }

    fn store_argument(&mut self, to: Address, param: Param, value: Value) {
        let scalar = scalar_of(param);
        let store = match scalar.extension {
            Extension::Sign | Extension::Zero => {
                let extended = self.extended(value, scalar.extension == Extension::Sign);
                Instruction::memory(V9::Stx, extended, in_slot(to, SLOT_BYTES))
            }
            _ => self.store_to(in_slot(to, scalar.ty.bytes()), value),
        };
        self.emit(store);
    }

    fn load_param(&mut self, value: Value, param: Param, from: Address, traits: Traits) {
        let scalar = scalar_of(param);
        let op = load_op(scalar.ty, scalar.extension == Extension::Sign);
        let load = Instruction::memory(op, self.result(value), in_slot(from, scalar.ty.bytes()));
        self.emit(load.with(traits));
    }

    fn unnamed_registers(&self) -> Vec<(PhysReg, Address)> {
        if !self.reads_variadic_arguments {
            return Vec::new();
        }
        let unnamed = INS.into_iter().enumerate().skip(slot_count(self.lowering.own_signature()));
        let own_slot = |slot| Address::at(Anchor::Incoming, slot_offset(slot) as i32);
        unnamed.map(|(slot, register)| (register, own_slot(slot))).collect()
    }

    fn save_unnamed(&mut self, register: PhysReg, to: Address) {
        let store = Instruction::memory(V9::Stx, register, in_slot(to, SLOT_BYTES));
        self.emit(store.with(Traits::ORDERED));
    }

    fn callee(&mut self, call: Value) -> Instruction {
        self.transfer(call, V9::Call, V9::CallIndirect)
    }

    /// `longjmp` gives the window back as it last was, not as it is now.
    fn lost_in_second_return(&self) -> RegSet {
        LOCALS.into_iter().chain(INS).collect()
    }

    fn emit_call(&mut self, _: Value, callee: Instruction, implied: Implied) {
        self.makes_calls = true;
        self.emit_with(callee, &implied);
    }

    fn emit_tail_call(&mut self, call: Value, implied: Implied) {
        let jump = self.transfer(call, V9::TailCall, V9::TailCallIndirect);
        self.emit_with(jump, &implied);
    }

    fn emit_return(&mut self, implied: Implied) {
        self.emit_with(Instruction::reading(V9::Ret, I7, RETURN_OFFSET), &implied);
    }
}

impl Selector<'_> {
    fn transfer(&mut self, call: Value, direct: V9, indirect: V9) -> Instruction {
        match self.lowering.named_callee(call) {
            Some(symbol) => Instruction::bare(direct).taking(Part::CALL, Anchor::Symbol(symbol, 0)),
            None => Instruction::reading(indirect, self.operand(self.ir.operands(call)[0]), 0),
        }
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

    /// The entry block stores the unnamed register arguments in their own slots, beside the rest.
    pub(super) fn va_start(&mut self, list: Value) {
        self.reads_variadic_arguments = true;
        let (first, list) = (self.temporary(8), self.address(list, 0));
        self.emit(Instruction::memory(
            V9::Add,
            first,
            Mem::at(
                Anchor::Incoming,
                slot_offset(slot_count(self.lowering.own_signature())) as i32,
            ),
        ));
        self.emit(Instruction::memory(V9::Stx, first, list));
    }
}
