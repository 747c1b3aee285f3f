//! Brings an operand's bits into registers of any shape, and back. A value that does not already
//! lie that way crosses with one instruction if it fits a word, and else goes through the frame.

use keel_ir::{Type, Value};
use smallvec::SmallVec;

use super::SelectAsm;
use super::choice::{Shape, WORD, class_of};
use super::operand::Operand;
use crate::frame::STACK_ALIGN;
use crate::mir::{Address, Anchor, Reg, RegClass, Slot, SlotData};

pub type Pieces = SmallVec<[Reg; 4]>;

#[derive(PartialEq, Eq)]
pub enum Route {
    /// Each part is one of the registers.
    Direct,
    Crossing,
    ThroughMemory,
}

impl Route {
    pub fn of(operand: &Operand, shape: Shape) -> Self {
        let ty = operand.ty();
        let is_one_to_one = operand.parts.len() == shape.count && ty != Type::F80;
        if is_one_to_one && class_of(ty) == shape.class {
            Self::Direct
        } else if is_one_to_one && operand.size() <= WORD {
            Self::Crossing
        } else {
            Self::ThroughMemory
        }
    }
}

pub fn new_slot<'a>(selector: &mut impl SelectAsm<'a>, size: u32) -> Slot {
    let size = size.next_power_of_two();
    selector.lowering().mir.slots.push(SlotData::new(size.into(), size.min(STACK_ALIGN)))
}

fn place(slot: Slot, index: usize, size: u32) -> Address {
    Address::at(Anchor::Slot(slot), (index as u32 * size) as i32)
}

/// A type that fills one register of a shape.
pub fn piece_type(shape: Shape) -> Type {
    match (shape.class, shape.size) {
        (RegClass::Integer, 4) => Type::I32,
        (RegClass::Integer, _) => Type::I64,
        (RegClass::Float, 4) => Type::F32,
        (RegClass::Float, 8) => Type::F64,
        (RegClass::Float, 16) => Type::V128,
        (RegClass::Float, _) => Type::V256,
    }
}

pub fn new_pieces<'a>(selector: &mut impl SelectAsm<'a>, shape: Shape) -> Pieces {
    (0..shape.count).map(|_| selector.lowering().mir.new_reg(shape.class, shape.size)).collect()
}

fn crossing_size(operand: &Operand) -> u8 {
    operand.size().max(4) as u8
}

fn slot_for<'a>(selector: &mut impl SelectAsm<'a>, operand: &Operand, shape: Shape) -> Slot {
    new_slot(selector, operand.size().max(shape.count as u32 * u32::from(shape.size)))
}

pub fn store_input<'a>(selector: &mut impl SelectAsm<'a>, operand: &Operand, slot: Slot) {
    for (index, input) in operand.parts.iter().filter_map(|part| part.input).enumerate() {
        selector.store_value(input, place(slot, index, operand.ty().bytes()));
    }
}

/// Registers that hold an input in this shape. They may be the value's own.
pub fn input_pieces<'a>(
    selector: &mut impl SelectAsm<'a>,
    operand: &Operand,
    shape: Shape,
) -> Pieces {
    let inputs = operand.parts.iter().filter_map(|part| part.input);
    let route = Route::of(operand, shape);
    if route == Route::Direct {
        return inputs.map(|input| selector.reg(input)).collect();
    }
    let pieces = new_pieces(selector, shape);
    if route == Route::Crossing {
        for (&piece, input) in pieces.iter().zip(inputs) {
            let from = selector.reg(input);
            selector.cross_to(shape.class, piece, from, crossing_size(operand));
        }
        return pieces;
    }
    let slot = slot_for(selector, operand, shape);
    store_input(selector, operand, slot);
    for (index, &piece) in pieces.iter().enumerate() {
        selector.load_reg(piece, piece_type(shape), place(slot, index, shape.size.into()));
    }
    pieces
}

/// The values that stand for an output's parts, each with the part's number.
pub fn results_of<'a>(
    selector: &mut impl SelectAsm<'a>,
    operand: &Operand,
) -> SmallVec<[(usize, Value); 2]> {
    let part_of = |number| operand.parts.iter().position(|part| part.result == Some(number));
    let results = selector.lowering().results().into_iter();
    results.filter_map(|(number, value)| Some((part_of(number)?, value))).collect()
}

pub fn load_output<'a>(selector: &mut impl SelectAsm<'a>, operand: &Operand, slot: Slot) {
    for (index, value) in results_of(selector, operand) {
        selector.load_value(value, place(slot, index, operand.ty().bytes()));
    }
}

/// Gives an output its value from registers of this shape.
pub fn take_pieces<'a>(
    selector: &mut impl SelectAsm<'a>,
    operand: &Operand,
    shape: Shape,
    pieces: &[Reg],
) {
    let route = Route::of(operand, shape);
    if route == Route::ThroughMemory {
        let slot = slot_for(selector, operand, shape);
        for (index, &piece) in pieces.iter().enumerate() {
            selector.store_reg(piece, piece_type(shape), place(slot, index, shape.size.into()));
        }
        return load_output(selector, operand, slot);
    }
    for (index, value) in results_of(selector, operand) {
        let result = selector.result(value);
        if route == Route::Direct {
            selector.copy(result, pieces[index]);
        } else {
            let class = class_of(operand.ty());
            selector.cross_to(class, result, pieces[index], crossing_size(operand));
        }
    }
}
