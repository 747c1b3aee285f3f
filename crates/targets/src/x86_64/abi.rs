//! The System V calling convention: which registers and stack bytes carry what.

use keel_codegen::lower::{Place, ResultPlaces};
use keel_codegen::mir::{PhysReg, RegSet};
use keel_ir::{
    Abi, Access, Aggregate, Convention, Cursor, Field, Module, Op, Param, Passing, Piece,
    Signature, Type, Value,
};

use super::microsoft;
use super::registers::{R8, R9, RAX, RCX, RDI, RDX, RSI, XMM};

pub const INTEGER_ARGUMENTS: [PhysReg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const FLOAT_ARGUMENTS: &[PhysReg] = XMM.split_at(8).0;

/// With `rax`, which tells a variadic function how many floats there are.
pub const ARGUMENTS: RegSet =
    RegSet(RegSet::of(&INTEGER_ARGUMENTS).0 | RegSet::of(FLOAT_ARGUMENTS).0 | RegSet::of(&[RAX]).0);

/// The fields of a `va_list`, and the register save area that it points to.
pub mod va_list {
    pub const INTEGER_OFFSET: i32 = 0;
    pub const FLOAT_OFFSET: i32 = 4;
    pub const STACK_AREA: i32 = 8;
    pub const SAVE_AREA: i32 = 16;
    /// In the save area, the floating-point registers start here.
    pub const INTEGERS_END: i32 = 6 * 8;
    pub const FLOATS_END: i32 = INTEGERS_END + 8 * 16;
}

/// Hands out argument registers and stack bytes, in order.
#[derive(Clone, Copy, Default)]
pub struct Arguments {
    pub integers: usize,
    pub floats: usize,
    /// Saturates: the frame is then refused as too large.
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
        let (used, registers) = match param {
            Param::StaticChain => return Place::Register(super::registers::R10),
            Param::Stack { size, align } => return self.on_stack(size, align),
            _ if ty == Type::F80 => return self.on_stack(16, 16),
            _ if ty.is_in_float_register() => (&mut self.floats, FLOAT_ARGUMENTS),
            _ => (&mut self.integers, &INTEGER_ARGUMENTS[..]),
        };
        let Some(&register) = registers.get(*used) else {
            return self.on_stack(ty.bytes(), ty.align());
        };
        *used += 1;
        Place::Register(register)
    }

    fn on_stack(&mut self, size: u32, align: u32) -> Place {
        let round_up = |bytes: u32, to: u32| bytes.checked_next_multiple_of(to).unwrap_or(u32::MAX);
        let offset = round_up(self.stack_size, align.max(8));
        self.stack_size = offset.saturating_add(round_up(size, 8));
        Place::Stack(offset)
    }

    /// Takes a register for every piece, or none if there are too few.
    fn take_all(&mut self, pieces: &[Piece]) -> bool {
        let mut after = *self;
        let fits =
            pieces.iter().all(|piece| matches!(after.next(piece.ty.into()), Place::Register(_)));
        if fits {
            *self = after;
        }
        fits
    }
}

/// The place of each result, unless there are too many.
pub fn result_places(signature: &Signature) -> Option<ResultPlaces> {
    if signature.convention == Convention::Microsoft {
        return microsoft::result_places(signature);
    }
    let mut integers = [RAX, RDX].map(Place::Register).into_iter();
    let mut floats = [XMM[0], XMM[1]].map(Place::Register).into_iter();
    let mut extended = [Place::RegisterStack; 2].into_iter();
    let next = |ty: Type| match ty {
        Type::F80 => extended.next(),
        _ if ty.is_in_float_register() => floats.next(),
        _ => integers.next(),
    };
    signature.results.iter().map(|result| result.ty).map(next).collect()
}

/// The class of an eightbyte.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Padding,
    Integer,
    Sse,
    SseUp,
    X87,
    X87Up,
    Memory,
}

impl Class {
    fn merge(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Padding, only) | (only, Self::Padding) => only,
            (Self::Memory, _) | (_, Self::Memory) => Self::Memory,
            (Self::Integer, _) | (_, Self::Integer) => Self::Integer,
            (Self::X87 | Self::X87Up, _) | (_, Self::X87 | Self::X87Up) => Self::Memory,
            _ => Self::Sse,
        }
    }
}

fn classes_of(aggregate: &Aggregate) -> [Class; 2] {
    let mut classes = [Class::Padding; 2];
    for field in &aggregate.fields {
        let parts: &[Class] = match field.ty {
            ty if field.offset % ty.align() != 0 => &[Class::Memory],
            Type::I128 => &[Class::Integer, Class::Integer],
            _ if field.half => &[Class::Sse],
            Type::F32 | Type::F64 | Type::V64 => &[Class::Sse],
            Type::F80 => &[Class::X87, Class::X87Up],
            Type::F128 | Type::V128 => &[Class::Sse, Class::SseUp],
            _ => &[Class::Integer],
        };
        for (class, &part) in classes.iter_mut().skip(field.offset as usize / 8).zip(parts) {
            *class = class.merge(part);
        }
    }
    classes
}

/// The scalars that carry an aggregate, or `None` if it belongs in memory. An `F80` among them is
/// good only for a result.
fn pieces_of(aggregate: &Aggregate) -> Option<Vec<Piece>> {
    let whole = |ty| Piece { offset: 0, ty };
    let fills = |ty: Type| {
        aggregate.size == ty.bytes() && aggregate.fields.iter().any(|field| field.ty == ty)
    };
    let starts_register = |field: &Field| {
        field.offset == 0
            && (field.half || field.ty.is_in_float_register() && field.ty != Type::F80)
    };
    if let Some(&vector) = Type::VECTORS.iter().find(|&&ty| fills(ty))
        && aggregate.fields.iter().all(starts_register)
    {
        return Some(vec![whole(vector)]);
    }
    if aggregate.size > 16 {
        let is_complex_x87 = aggregate.complex && aggregate.fields.first()?.ty == Type::F80;
        return is_complex_x87.then(|| vec![whole(Type::F80), Piece { offset: 16, ty: Type::F80 }]);
    }
    let classes = match classes_of(aggregate) {
        [Class::X87, Class::X87Up] => return Some(vec![whole(Type::F80)]),
        [Class::Sse, Class::SseUp] => return Some(vec![whole(Type::F128)]),
        classes => classes,
    };
    let mut pieces = Vec::new();
    for (offset, class) in [0, 8].into_iter().zip(classes) {
        let mut fields = aggregate.fields.iter().filter(|field| field.offset / 8 == offset / 8);
        let bytes = aggregate.size.saturating_sub(offset).min(8);
        let ty = match class {
            Class::Padding => continue,
            Class::Integer if fields.next().is_some_and(|field| field.ty == Type::Ptr) => Type::Ptr,
            Class::Integer => Type::int_of_bytes(bytes.next_power_of_two().into())?,
            Class::Sse | Class::SseUp if bytes <= 4 => Type::F32,
            Class::Sse | Class::SseUp => Type::F64,
            Class::X87 | Class::X87Up | Class::Memory => return None,
        };
        pieces.push(Piece { offset, ty });
    }
    Some(pieces)
}

/// The save area of a variadic function has only 16 bytes of each register.
fn unnamed_pieces_of(aggregate: &Aggregate) -> Option<Vec<Piece>> {
    pieces_of(aggregate).filter(|_| aggregate.size <= 16)
}

#[derive(Debug)]
pub struct SystemV;

impl Abi for SystemV {
    fn classify(&self, module: &Module, signature: &Signature) -> Vec<Passing> {
        if signature.convention == Convention::Microsoft {
            return microsoft::classify(module, signature);
        }
        let mut arguments = Arguments::default();
        let passing = |(position, &param): (usize, &Param)| {
            let pieces = match param {
                Param::AggregateResult(id) => {
                    let pieces = pieces_of(&module.aggregates[id]);
                    arguments.integers += usize::from(pieces.is_none());
                    return pieces.map_or(Passing::Reference, Passing::Pieces);
                }
                Param::Aggregate(id)
                    if signature.fixed_params.is_some_and(|fixed| position >= fixed as usize) =>
                {
                    unnamed_pieces_of(&module.aggregates[id])
                }
                Param::Aggregate(id) => pieces_of(&module.aggregates[id]),
                _ if param.ty() == Type::I128 => pieces_of(&Aggregate::of_scalar(Type::I128)),
                _ => {
                    arguments.next(param);
                    return Passing::Direct;
                }
            };
            pieces
                .filter(|pieces| arguments.take_all(pieces))
                .map_or(Passing::Stack, Passing::Pieces)
        };
        signature.params.iter().enumerate().map(passing).collect()
    }

    fn has_result_registers(&self, signature: &Signature) -> bool {
        result_places(signature).is_some()
    }

    fn returns_result_address(&self) -> bool {
        true
    }

    fn expand_va_arg(&self, cursor: &mut Cursor<'_>, list: Value, argument: &Aggregate) -> Value {
        let field = Access::of(Type::Ptr).at(va_list::STACK_AREA);
        let stack = cursor.load(Type::Ptr, list, field);
        let mut address = stack;
        // An empty struct takes no room, and so no padding either.
        if argument.align > 8 && argument.size > 0 {
            let bits = cursor.convert(Op::Bitcast, Type::I64, stack);
            let negated = cursor.unary(Op::Neg, bits);
            let padding = cursor.binary_int(Op::And, negated, i64::from(argument.align) - 1);
            address = cursor.binary(Op::PtrAdd, stack, padding);
        }
        let mut next = cursor.offset(address, (i64::from(argument.size) + 7) & !7);
        if let Some(pieces) = unnamed_pieces_of(argument)
            && !pieces.is_empty()
            && Arguments::default().take_all(&pieces)
        {
            let (fits, saved) = take_saved_registers(cursor, list, argument, &pieces);
            address = cursor.select(fits, saved, address);
            next = cursor.select(fits, stack, next);
        }
        cursor.store(list, next, field);
        address
    }
}

/// Steps a `va_list` over the registers that carry `pieces`, if it has them all. Gives whether it
/// had, and where the argument is in that case.
fn take_saved_registers(
    cursor: &mut Cursor<'_>,
    list: Value,
    argument: &Aggregate,
    pieces: &[Piece],
) -> (Value, Value) {
    let area = cursor.load(Type::Ptr, list, Access::of(Type::Ptr).at(va_list::SAVE_AREA));
    // For each bank of registers that is needed: whether it is the floating-point one, its field,
    // the field's value, and the bytes to take.
    let mut banks = Vec::new();
    let mut fits = None;
    for (is_float, field, end, step) in [
        (false, va_list::INTEGER_OFFSET, va_list::INTEGERS_END, 8),
        (true, va_list::FLOAT_OFFSET, va_list::FLOATS_END, 16),
    ] {
        let bytes = step
            * pieces.iter().filter(|piece| piece.ty.is_in_float_register() == is_float).count()
                as i64;
        if bytes > 0 {
            let field = Access::of(Type::I32).at(field);
            let offset = cursor.load(Type::I32, list, field);
            let has_room = cursor.binary_int(Op::ULe, offset, i64::from(end) - bytes);
            fits = Some(fits.map_or(has_room, |fits| cursor.binary(Op::And, fits, has_room)));
            banks.push((is_float, field, offset, bytes, step));
        }
    }
    let fits = fits.expect("an argument with pieces");
    let mut sources = Vec::new();
    for (is_float, field, offset, bytes, step) in banks {
        let advanced = cursor.binary_int(Op::Add, offset, bytes);
        let updated = cursor.select(fits, advanced, offset);
        cursor.store(list, updated, field);
        let offset = cursor.convert(Op::ZeroExtend, Type::I64, offset);
        let first = cursor.binary(Op::PtrAdd, area, offset);
        let members = pieces.iter().filter(|piece| piece.ty.is_in_float_register() == is_float);
        sources.extend(
            (0..).zip(members).map(|(index, &piece)| (piece, first, (index * step) as i32)),
        );
    }
    if let [(Piece { offset: 0, ty }, address, _)] = sources[..]
        && argument.align <= ty.align().max(8)
    {
        return (fits, address);
    }
    // The pieces lie apart, or too loosely aligned, so they are gathered in a slot.
    let slot = cursor.function.add_slot(16, 16);
    let gathered = cursor.slot_address(slot);
    for (piece, first, offset) in sources {
        let source = cursor.select(fits, first, area);
        let bits = cursor.load(piece.ty, source, Access::of(piece.ty).at(offset));
        cursor.store(gathered, bits, Access::of(piece.ty).at(piece.offset as i32));
    }
    (fits, gathered)
}
