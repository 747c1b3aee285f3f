//! AAPCS64: which registers and stack bytes carry what.
//!
//! An aggregate of up to 16 bytes becomes whole `I64`s, wherever they end up. A register or stack
//! word that the convention skips before it is filled by a spare copy of its first piece. So the
//! only aggregates left among the stack arguments are homogeneous floating-point ones.

use keel_codegen::lower::{Place, ResultPlaces};
use keel_codegen::mir::PhysReg;
use keel_ir::{
    Abi, Access, Aggregate, Cursor, Field, Module, Op, Param, Passing, Piece, Signature, Type,
    Value,
};

use super::registers::{RESULT_ADDRESS, v, x};

/// Of each kind.
pub const ARGUMENT_REGISTERS: u8 = 8;

/// The fields of a `va_list`.
pub mod va_list {
    pub const STACK: i32 = 0;
    pub const INTEGERS_END: i32 = 8;
    pub const FLOATS_END: i32 = 16;
    /// These count up to zero.
    pub const INTEGER_OFFSET: i32 = 24;
    pub const FLOAT_OFFSET: i32 = 28;
}

/// Hands out argument registers and stack bytes, in order.
#[derive(Clone, Copy, Default)]
pub struct Arguments {
    pub integers: u8,
    pub floats: u8,
    pub stack_size: u32,
}

impl Arguments {
    pub fn after(params: &[Param]) -> Self {
        let mut arguments = Self::default();
        params.iter().for_each(|&param| _ = arguments.next(param));
        arguments
    }

    pub fn next(&mut self, param: Param) -> Place {
        let ty = param.ty();
        let (used, register): (_, fn(u8) -> PhysReg) = match param {
            Param::ResultAddress => return Place::Register(RESULT_ADDRESS),
            Param::StaticChain => return Place::Register(x(18)),
            Param::Stack { size, align } => {
                self.floats = ARGUMENT_REGISTERS;
                return self.on_stack(size, align);
            }
            _ if ty.is_in_float_register() => (&mut self.floats, v),
            _ => (&mut self.integers, x),
        };
        if *used == ARGUMENT_REGISTERS {
            return self.on_stack(ty.bytes(), ty.align());
        }
        *used += 1;
        Place::Register(register(*used - 1))
    }

    fn on_stack(&mut self, size: u32, align: u32) -> Place {
        let offset = self.stack_size.next_multiple_of(align.clamp(8, 16));
        self.stack_size = offset + size.next_multiple_of(8);
        Place::Stack(offset)
    }

    /// Takes the places of an aggregate's integer pieces, and gives them with any spare ones first.
    fn take_words(&mut self, aggregate: &Aggregate, words: Vec<Piece>) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let is_aligned = aggregate.member_align >= 16;
        let must_skip = |taken: &Self| match ARGUMENT_REGISTERS - taken.integers {
            0 => is_aligned && !taken.stack_size.is_multiple_of(16),
            left => usize::from(left) < words.len() || is_aligned && left % 2 == 1,
        };
        while !words.is_empty() && must_skip(self) {
            self.next(Type::I64.into());
            pieces.push(words[0]);
        }
        words.iter().for_each(|word| _ = self.next(word.ty.into()));
        [pieces, words].concat()
    }

    /// Uses up the floating-point registers with spare pieces, so that an aggregate's own lie on
    /// the stack without the alignment that the whole has.
    fn take_float_words(&mut self, aggregate: &Aggregate) -> Vec<Piece> {
        let spare = std::iter::repeat_n(0, (ARGUMENT_REGISTERS - self.floats).into());
        let pieces: Vec<_> = spare
            .chain((0..aggregate.size).step_by(8))
            .map(|offset| Piece { offset, ty: Type::F64 })
            .collect();
        pieces.iter().for_each(|piece| _ = self.next(piece.ty.into()));
        pieces
    }
}

/// The place of each result, unless there are too few registers.
pub fn result_places(signature: &Signature) -> Option<ResultPlaces> {
    let mut arguments = Arguments::default();
    let places = signature.results.iter().map(|result| arguments.next(result.ty.into()));
    places.map(|place| place.register().map(Place::Register)).collect()
}

/// The members of a homogeneous aggregate of floats, or of short vectors.
fn homogeneous_members(aggregate: &Aggregate) -> Option<Vec<Piece>> {
    let &Field { ty, vector, half, .. } = aggregate.fields.first()?;
    let offsets = (0..aggregate.size).step_by(ty.bytes() as usize);
    let is_homogeneous = (half || ty.is_in_float_register())
        && aggregate.size <= 4 * ty.bytes()
        && aggregate
            .fields
            .iter()
            .all(|field| (field.ty, field.vector, field.half) == (ty, vector, half))
        && offsets
            .clone()
            .all(|offset| aggregate.fields.iter().any(|field| field.offset == offset));
    // A half is the low part of its piece, whose rest the next piece replaces.
    let ty = if half { Type::F32 } else { ty };
    is_homogeneous.then(|| offsets.map(|offset| Piece { offset, ty }).collect())
}

/// The integers that carry any other aggregate, unless it goes by reference.
fn words(aggregate: &Aggregate) -> Option<Vec<Piece>> {
    let word = |offset: u32| {
        let is_pointer =
            aggregate.fields.iter().any(|field| (field.offset, field.ty) == (offset, Type::Ptr));
        let bytes = (aggregate.size - offset).min(8).next_power_of_two();
        Some(Piece {
            offset,
            ty: if is_pointer { Type::Ptr } else { Type::int_of_bytes(bytes.into())? },
        })
    };
    (aggregate.size <= 16).then(|| (0..aggregate.size).step_by(8).map(word).collect())?
}

#[derive(Debug)]
pub struct Aapcs64;

impl Abi for Aapcs64 {
    fn classify(&self, module: &Module, signature: &Signature) -> Vec<Passing> {
        let mut arguments = Arguments::default();
        let wide = Aggregate::of_scalar(Type::I128);
        let passing = |&param: &Param| {
            let aggregate = match param {
                Param::AggregateResult(id) => {
                    let aggregate = &module.aggregates[id];
                    return homogeneous_members(aggregate)
                        .or_else(|| words(aggregate))
                        .map_or(Passing::Reference, Passing::Pieces);
                }
                Param::Aggregate(id) => &module.aggregates[id],
                _ if param.ty() == Type::I128 => &wide,
                _ => {
                    arguments.next(param);
                    return Passing::Direct;
                }
            };
            match (homogeneous_members(aggregate), words(aggregate)) {
                (Some(members), _)
                    if members.len() <= usize::from(ARGUMENT_REGISTERS - arguments.floats) =>
                {
                    arguments.floats += members.len() as u8;
                    Passing::Pieces(members)
                }
                (Some(_), _) if aggregate.align >= 16 && aggregate.member_align < 16 => {
                    Passing::Pieces(arguments.take_float_words(aggregate))
                }
                (Some(_), _) => {
                    arguments.next(Param::Stack { size: aggregate.size, align: aggregate.align });
                    Passing::Stack
                }
                (None, Some(words)) => Passing::Pieces(arguments.take_words(aggregate, words)),
                (None, None) => {
                    arguments.next(Type::Ptr.into());
                    Passing::Reference
                }
            }
        };
        signature.params.iter().map(passing).collect()
    }

    fn has_result_registers(&self, signature: &Signature) -> bool {
        result_places(signature).is_some()
    }

    fn returns_result_address(&self) -> bool {
        false
    }

    fn expand_va_arg(&self, cursor: &mut Cursor<'_>, list: Value, argument: &Aggregate) -> Value {
        let members = homogeneous_members(argument);
        if members.is_none() && argument.size > 16 {
            let pointer = self.expand_va_arg(cursor, list, &Aggregate::of_scalar(Type::Ptr));
            return cursor.load(Type::Ptr, pointer, Access::of(Type::Ptr));
        }
        let field = Access::of(Type::Ptr).at(va_list::STACK);
        let stack = cursor.load(Type::Ptr, list, field);
        if argument.size == 0 {
            return stack;
        }
        let (fits, saved) = take_saved_registers(cursor, list, argument, members.as_deref());
        let mut address = stack;
        if argument.member_align >= 16 {
            let bits = cursor.convert(Op::Bitcast, Type::I64, stack);
            let padding = cursor.binary_int(Op::And, bits, 8);
            address = cursor.binary(Op::PtrAdd, stack, padding);
        }
        let beyond = cursor.offset(address, argument.size.next_multiple_of(8).into());
        let next = cursor.select(fits, stack, beyond);
        cursor.store(list, next, field);
        cursor.select(fits, saved, address)
    }
}

/// Steps a `va_list` over an argument's registers. Gives whether it had them all, and where the
/// argument is in that case.
fn take_saved_registers(
    cursor: &mut Cursor<'_>,
    list: Value,
    argument: &Aggregate,
    members: Option<&[Piece]>,
) -> (Value, Value) {
    let (end, field, bytes) = match members {
        Some(members) => (va_list::FLOATS_END, va_list::FLOAT_OFFSET, 16 * members.len() as i64),
        None => (
            va_list::INTEGERS_END,
            va_list::INTEGER_OFFSET,
            argument.size.next_multiple_of(8).into(),
        ),
    };
    let field = Access::of(Type::I32).at(field);
    let mut offset = cursor.load(Type::I32, list, field);
    if members.is_none() && argument.member_align >= 16 {
        let padding = cursor.binary_int(Op::And, offset, 8);
        offset = cursor.binary(Op::Add, offset, padding);
    }
    let advanced = cursor.binary_int(Op::Add, offset, bytes);
    cursor.store(list, advanced, field);
    let fits = cursor.binary_int(Op::SLe, advanced, 0);
    let end = cursor.load(Type::Ptr, list, Access::of(Type::Ptr).at(end));
    let offset = cursor.convert(Op::SignExtend, Type::I64, offset);
    let first = cursor.binary(Op::PtrAdd, end, offset);
    let Some(members) = members.filter(|members| members.len() > 1 && members[0].ty.bytes() < 16)
    else {
        return (fits, first);
    };
    // The members lie 16 bytes apart, so they are gathered in a slot, from itself if they are not there.
    let slot = cursor.function.add_slot(16 * members.len() as u64, argument.align.max(16));
    let gathered = cursor.slot_address(slot);
    let source = cursor.select(fits, first, gathered);
    for (index, member) in (0..).zip(members) {
        let bits = cursor.load(member.ty, source, Access::of(member.ty).at(16 * index));
        cursor.store(gathered, bits, Access::of(member.ty).at(member.offset as i32));
    }
    (fits, gathered)
}
