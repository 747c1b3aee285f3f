//! Microsoft's calling convention. Each argument takes one 8-byte slot, and what does not fill one
//! as an integer would is passed by address. The first four travel in registers, and their slots
//! are the callee's to use.

use keel_codegen::lower::{ArgumentPlaces, Place, ResultPlaces};
use keel_codegen::mir::{Address, Anchor, PhysReg, RegSet};
use keel_ir::{Module, Param, Passing, Piece, Signature, Type};

use super::registers::{R8, R9, RAX, RCX, RDI, RDX, RSI, XMM};

const INTEGER_ARGUMENTS: [PhysReg; 4] = [RCX, RDX, R8, R9];

pub const ARGUMENTS: RegSet =
    RegSet(RegSet::of(&INTEGER_ARGUMENTS).0 | RegSet::of(XMM.split_at(4).0).0);

pub const SLOT_BYTES: u32 = 8;

/// The slots of the arguments in registers. A caller always provides them all.
pub const HOME_BYTES: u32 = SLOT_BYTES * INTEGER_ARGUMENTS.len() as u32;

/// Beyond what System V's functions keep. Of a vector register, only 16 bytes are kept.
pub const ALSO_KEPT: RegSet = RegSet(RegSet::of(&[RSI, RDI]).0 | RegSet::of(XMM.split_at(6).1).0);

fn is_float(ty: Type) -> bool {
    matches!(ty, Type::F32 | Type::F64)
}

fn as_integer(size: u32) -> Passing {
    match Type::int_of_bytes(size.into()).filter(|_| size <= SLOT_BYTES) {
        Some(ty) => Passing::Pieces(vec![Piece { offset: 0, ty }]),
        None => Passing::Reference,
    }
}

pub fn classify(module: &Module, signature: &Signature) -> Vec<Passing> {
    let passing = |&param: &Param| match param {
        Param::AggregateResult(id) => {
            let result = &module.aggregates[id];
            let is_vector_or_integer = result.scalar
                && result.fields.iter().all(|field| field.vector || field.ty == Type::I128);
            match result.size {
                0 => Passing::Pieces(Vec::new()),
                16 if is_vector_or_integer => {
                    Passing::Pieces(vec![Piece { offset: 0, ty: Type::V128 }])
                }
                size => as_integer(size),
            }
        }
        Param::Aggregate(id) => as_integer(module.aggregates[id].size),
        _ if is_float(param.ty()) => Passing::Direct,
        _ if param.ty().is_in_float_register() || param.ty().bytes() > SLOT_BYTES => {
            as_integer(param.ty().bytes())
        }
        _ => Passing::Direct,
    };
    signature.params.iter().map(passing).collect()
}

pub fn param_places(signature: &Signature) -> ArgumentPlaces {
    let place = |(index, param): (usize, &Param)| match INTEGER_ARGUMENTS.get(index) {
        Some(_) if is_float(param.ty()) => (index, Place::Register(XMM[index])),
        Some(&register) => (index, Place::Register(register)),
        None => (index, Place::Stack(SLOT_BYTES * index as u32)),
    };
    ArgumentPlaces {
        places: signature.params.iter().enumerate().map(place).collect(),
        stack_bytes: HOME_BYTES.max(SLOT_BYTES * signature.params.len() as u32),
    }
}

/// A variadic callee looks for floats in the integer registers, so they go there too.
pub fn argument_places(signature: &Signature) -> ArgumentPlaces {
    let mut arguments = param_places(signature);
    if signature.fixed_params.is_some() {
        let in_registers = signature.params.iter().zip(INTEGER_ARGUMENTS).enumerate();
        let floats = in_registers.filter(|(_, (param, _))| is_float(param.ty()));
        arguments.places.extend(floats.map(|(index, (_, to))| (index, Place::Register(to))));
    }
    arguments
}

/// The place of the result, unless there are several or it has no register.
pub fn result_places(signature: &Signature) -> Option<ResultPlaces> {
    let register = match signature.results[..] {
        [] => return Some(ResultPlaces::new()),
        [only] if is_float(only.ty) || matches!(only.ty, Type::V128 | Type::V256) => XMM[0],
        [only] if !only.ty.is_in_float_register() && only.ty.bytes() <= SLOT_BYTES => RAX,
        _ => return None,
    };
    Some(ResultPlaces::from_slice(&[Place::Register(register)]))
}

/// The registers that `va_arg` may want, each with its slot.
pub fn unnamed_registers(signature: &Signature) -> Vec<(PhysReg, Address)> {
    let slots = (0..).step_by(SLOT_BYTES as usize).map(|at| Address::at(Anchor::Incoming, at));
    INTEGER_ARGUMENTS.into_iter().zip(slots).skip(signature.params.len()).collect()
}
