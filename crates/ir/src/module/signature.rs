//! What a function takes and gives, in the terms of the target's C calling convention.
//!
//! Front ends describe aggregates and leave the convention to the back end. An early pass asks
//! the target's [`Abi`](crate::Abi) and rewrites every signature so that it holds no aggregate
//! and no `I128`; only then do [`Param::Stack`] and [`Param::ResultAddress`] appear.

use serde::{Deserialize, Serialize};

use crate::{AggregateId, Type};

/// How an integer narrower than a register is widened when it is passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Extension {
    /// The upper bits mean nothing.
    #[default]
    None,
    Sign,
    Zero,
    /// In a lowered signature: this is the second half of the 8-byte slot that the scalar before it
    /// fills, and travels again, in the other kind of register.
    SameSlot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scalar {
    pub ty: Type,
    pub extension: Extension,
}

impl From<Type> for Scalar {
    fn from(ty: Type) -> Scalar {
        Scalar { ty, extension: Extension::None }
    }
}

/// Each parameter is one argument of a call and one parameter of the callee's entry block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Param {
    Scalar(Scalar),
    /// Passed by value. The caller gives its address; the callee gets the address of its own copy.
    Aggregate(AggregateId),
    /// The address at which the callee leaves its aggregate result, memory that it can reach in no
    /// other way. Only the first parameter of a signature without results.
    AggregateResult(AggregateId),
    /// Like `Aggregate`, once it is known that the copy lies among the stack arguments.
    Stack {
        size: u32,
        align: u32,
    },
    /// Like `AggregateResult`, once it is known that the address itself is passed.
    ResultAddress,
    /// An address in the register that the target sets aside for nested functions. It takes no place
    /// among the others, so a trampoline can add it to a call that lacks it.
    StaticChain,
}

impl Param {
    /// The type of the argument.
    pub fn ty(self) -> Type {
        match self {
            Param::Scalar(scalar) => scalar.ty,
            _ => Type::Ptr,
        }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Param {
        Param::Scalar(ty.into())
    }
}

/// The rules by which a call passes its values, and which registers it keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Convention {
    /// That of the target's C.
    #[default]
    Standard,
    /// On x86-64: that of Windows and UEFI.
    Microsoft,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Signature {
    /// For a variadic call, every argument that it passes.
    pub params: Vec<Param>,
    pub results: Vec<Scalar>,
    /// For a variadic function or call, how many parameters come before the `...`. A call
    /// without a prototype counts all of its arguments here.
    pub fixed_params: Option<u32>,
    pub convention: Convention,
}

impl Signature {
    pub fn new(
        params: impl IntoIterator<Item = impl Into<Param>>,
        results: impl IntoIterator<Item = impl Into<Scalar>>,
    ) -> Signature {
        Signature {
            params: params.into_iter().map(Into::into).collect(),
            results: results.into_iter().map(Into::into).collect(),
            fixed_params: None,
            convention: Convention::Standard,
        }
    }

    /// The same under another convention.
    #[must_use]
    pub fn following(self, convention: Convention) -> Signature {
        Signature { convention, ..self }
    }

    /// The type of a call's node.
    pub(crate) fn call_type(&self) -> Type {
        match self.results[..] {
            [] => Type::Void,
            [only] => only.ty,
            _ => Type::Tuple,
        }
    }
}

/// One scalar inside an aggregate, however deeply nested. A bit-field is the bytes that it touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    pub offset: u32,
    pub ty: Type,
    /// It lies in an array or a union, or is packed: some conventions then treat it as plain bytes.
    pub opaque: bool,
    /// It is a vector: a float if that has 8 or 16 bytes, an integer if it has fewer, and otherwise
    /// several `I128`s.
    pub vector: bool,
    /// It is an `I16` that holds a binary16 number, and so belongs in a floating-point register.
    pub half: bool,
}

impl Field {
    pub fn new(offset: u32, ty: Type) -> Field {
        Field { offset, ty, opaque: false, vector: false, half: false }
    }
}

/// The layout of a struct or union, as far as calling conventions care.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Aggregate {
    pub size: u32,
    pub align: u32,
    /// The most that a member demands. Some conventions ignore what an attribute on the whole adds.
    pub member_align: u32,
    /// They overlap in a union. May be left empty above [`Aggregate::LARGEST_IN_REGISTERS`] bytes.
    pub fields: Vec<Field>,
    /// A complex number, which some conventions tell from a struct of two members.
    pub complex: bool,
    /// No struct at all, but one scalar or vector, which some conventions put at the end of its slot.
    pub scalar: bool,
    /// Some member, however deep, has a size that is not a power of two, is a vector of floats, or is a
    /// complex number that fills the whole. gcc then never treats it as one integer, which shows in
    /// SPARC's convention.
    pub irregular: bool,
}

impl Aggregate {
    /// No target passes more in registers: four binary128 members, on AArch64.
    pub const LARGEST_IN_REGISTERS: u32 = 64;

    pub fn new(size: u32, align: u32, fields: Vec<Field>) -> Aggregate {
        Aggregate {
            size,
            align,
            member_align: align,
            fields,
            complex: false,
            scalar: false,
            irregular: false,
        }
    }

    /// The layout of one scalar, as `va_arg` needs it.
    pub fn of_scalar(ty: Type) -> Aggregate {
        Aggregate {
            scalar: true,
            ..Aggregate::new(ty.align(), ty.align(), vec![Field::new(0, ty)])
        }
    }
}
