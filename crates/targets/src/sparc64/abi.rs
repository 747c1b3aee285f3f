//! The V9 calling convention. Arguments fill 8-byte slots, in order; what a slot holds decides
//! whether it travels in an integer register, a floating-point one, or both.

use keel_ir::{
    Abi, Access, Aggregate, Cursor, Extension, Field, Module, Op, Param, Passing, Piece, Scalar,
    Signature, Type, Value,
};

use super::registers::OUTS;

pub const SLOT_BYTES: u32 = 8;
const LARGEST_ARGUMENT: u32 = 16;
pub const LARGEST_RESULT: u32 = 32;

/// The slot of each scalar of a lowered signature.
pub fn slots_of(scalars: impl Iterator<Item = Scalar>) -> impl Iterator<Item = (usize, Scalar)> {
    let mut count = 0;
    scalars.map(move |scalar| {
        count += usize::from(scalar.extension != Extension::SameSlot);
        (count.saturating_sub(1), scalar)
    })
}

fn is_float_or_vector(field: &Field) -> bool {
    field.ty.is_float() || field.vector
}

/// A vector that is narrower than a slot, and in no struct, travels as a scalar does: as a `float`
/// if it is named. Any narrower than that would fill part of a register, and is refused.
fn narrow_vector(aggregate: &Aggregate, is_named: bool) -> Option<Passing> {
    let is_too_narrow = |field: &Field| field.vector && field.ty.bytes() < Type::F32.bytes();
    if aggregate.size <= LARGEST_RESULT && aggregate.fields.iter().any(is_too_narrow) {
        return Some(Passing::Stack);
    }
    let ty = if is_named { Type::F32 } else { Type::I32 };
    (aggregate.scalar && aggregate.size == ty.bytes())
        .then(|| Passing::Pieces(vec![Piece { offset: 0, ty }]))
}

/// The pieces of one slot. Where a float shares it with anything else, the whole slot goes as its
/// first half does, and the second half goes again on its own.
fn slot_pieces(aggregate: &Aggregate, offset: u32, floats_apart: bool, pieces: &mut Vec<Piece>) {
    let is_float = |field: &Field| floats_apart && is_float_or_vector(field) && !field.opaque;
    let in_half = |start: u32| {
        aggregate.fields.iter().filter(move |field| {
            field.offset < start + 4 && start < field.offset + field.ty.bytes()
        })
    };
    let (first, second) = (offset, offset + 4);
    let (whole, half) = match (in_half(first).any(is_float), in_half(second).any(is_float)) {
        (true, false) if in_half(second).next().is_some() => (Type::F64, Some(Type::I32)),
        (true, _) => (Type::F64, None),
        (false, true) => (Type::I64, Some(Type::F32)),
        (false, false)
            if in_half(first).any(|field| field.ty == Type::Ptr && field.offset == offset) =>
        {
            (Type::Ptr, None)
        }
        (false, false) => (Type::I64, None),
    };
    pieces.push(Piece { offset, ty: whole });
    pieces.extend(half.map(|ty| Piece { offset: second, ty }));
}

fn pieces_of(aggregate: &Aggregate, slots: u32, floats_apart: bool) -> Vec<Piece> {
    let mut pieces = Vec::new();
    (0..slots)
        .for_each(|slot| slot_pieces(aggregate, slot * SLOT_BYTES, floats_apart, &mut pieces));
    pieces
}

/// Even an empty struct takes a slot, while it is in the registers.
fn slots_for(aggregate: &Aggregate) -> u32 {
    aggregate.size.div_ceil(SLOT_BYTES).max(1)
}

fn starts_at_even_slot(aggregate: &Aggregate) -> bool {
    aggregate.align > SLOT_BYTES && aggregate.size <= LARGEST_ARGUMENT
}

/// gcc takes a struct that is aligned to its whole size for one integer, unless it is one float.
/// Past the integer registers, such a struct goes on the stack, floats and all.
fn is_one_integer(aggregate: &Aggregate) -> bool {
    let fills =
        |field: &Field| field.ty.is_float() && !field.vector && field.ty.bytes() == aggregate.size;
    let is_one_float = aggregate.complex
        || aggregate.fields.iter().any(|field| fills(field) || (aggregate.scalar && field.vector));
    aggregate.align >= aggregate.size && !aggregate.irregular && !is_one_float
}

fn is_past_integer_registers(aggregate: &Aggregate, used: u32) -> bool {
    let slot = used.next_multiple_of(if starts_at_even_slot(aggregate) { 2 } else { 1 });
    slot as usize >= OUTS.len()
}

fn has_floats(module: &Module, param: Param) -> bool {
    match param {
        Param::Aggregate(id) => module.aggregates[id].fields.iter().any(is_float_or_vector),
        _ => param.ty().is_float(),
    }
}

/// Past the integer registers, gcc gives an empty struct no room on the stack, and yet skips a
/// floating-point register for it. Slots cannot say both, so where both show the call is refused,
/// as any with a [`Passing::Stack`] is.
fn empty_on_stack(aggregate: &Aggregate, floats_follow: bool, used: &mut u32) -> Passing {
    if floats_follow {
        return Passing::Stack;
    }
    let padding = u32::from(starts_at_even_slot(aggregate) && *used % 2 == 1);
    *used += padding;
    Passing::Pieces(pieces_of(aggregate, padding, false))
}

/// `used` counts the slots so far.
fn argument(aggregate: &Aggregate, is_named: bool, used: &mut u32) -> Passing {
    if aggregate.size > LARGEST_ARGUMENT {
        *used += 1;
        return Passing::Reference;
    }
    if let Some(passing) = narrow_vector(aggregate, is_named) {
        *used += 1;
        return passing;
    }
    let floats_apart =
        is_named && !(is_past_integer_registers(aggregate, *used) && is_one_integer(aggregate));
    let mut pieces = pieces_of(aggregate, slots_for(aggregate), floats_apart);
    if starts_at_even_slot(aggregate) && *used % 2 == 1 {
        // Any bytes can fill the slot that is skipped: the real pieces overwrite them.
        pieces.insert(0, Piece { offset: 0, ty: Type::I64 });
        *used += 1;
    }
    *used += slots_for(aggregate);
    Passing::Pieces(pieces)
}

#[derive(Debug)]
pub struct Convention;

impl Abi for Convention {
    fn classify(&self, module: &Module, signature: &Signature) -> Vec<Passing> {
        let mut used = 0;
        let passing = |(index, &param): (u32, &Param)| {
            let is_named = signature.fixed_params.is_none_or(|named| index < named);
            match param {
                Param::AggregateResult(id) if module.aggregates[id].size <= LARGEST_RESULT => {
                    let aggregate = &module.aggregates[id];
                    let slots = aggregate.size.div_ceil(SLOT_BYTES);
                    narrow_vector(aggregate, true)
                        .unwrap_or_else(|| Passing::Pieces(pieces_of(aggregate, slots, true)))
                }
                Param::Aggregate(id)
                    if is_named
                        && module.aggregates[id].size == 0
                        && is_past_integer_registers(&module.aggregates[id], used) =>
                {
                    let named = signature
                        .params
                        .iter()
                        .take(signature.fixed_params.map_or(usize::MAX, |named| named as usize));
                    let floats_follow =
                        named.skip(index as usize).any(|&later| has_floats(module, later));
                    empty_on_stack(&module.aggregates[id], floats_follow, &mut used)
                }
                Param::StaticChain => Passing::Direct,
                Param::Aggregate(id) => argument(&module.aggregates[id], is_named, &mut used),
                _ if param.ty().bytes() > SLOT_BYTES => {
                    argument(&Aggregate::of_scalar(param.ty()), is_named, &mut used)
                }
                _ => {
                    used += 1;
                    if matches!(param, Param::AggregateResult(_)) {
                        Passing::Reference
                    } else {
                        Passing::Direct
                    }
                }
            }
        };
        (0..).zip(&signature.params).map(passing).collect()
    }

    fn has_result_registers(&self, signature: &Signature) -> bool {
        slots_of(signature.results.iter().copied())
            .all(|(slot, _)| (slot as u32) < LARGEST_RESULT / SLOT_BYTES)
    }

    fn returns_result_address(&self) -> bool {
        true
    }

    fn expand_va_arg(&self, cursor: &mut Cursor<'_>, list: Value, argument: &Aggregate) -> Value {
        let mut slot = cursor.load(Type::Ptr, list, Access::of(Type::Ptr));
        if starts_at_even_slot(argument) {
            let bits = cursor.convert(Op::Bitcast, Type::I64, slot);
            let padding = cursor.binary_int(Op::And, bits, SLOT_BYTES.into());
            slot = cursor.binary(Op::PtrAdd, slot, padding);
        }
        let is_reference = argument.size > LARGEST_ARGUMENT;
        let next = cursor
            .offset(slot, (SLOT_BYTES * if is_reference { 1 } else { slots_for(argument) }).into());
        cursor.store(list, next, Access::of(Type::Ptr));
        match argument.scalar {
            _ if is_reference => cursor.load(Type::Ptr, slot, Access::of(Type::Ptr)),
            true => cursor.offset(slot, SLOT_BYTES.saturating_sub(argument.size).into()),
            false => slot,
        }
    }
}
