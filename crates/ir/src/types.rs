//! The types of values. Integers have no sign: operations do.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Type {
    /// Of a node that has no result.
    Void,
    /// Of a node with several results, each read by an [`Op::Project`](crate::Op::Project).
    Tuple,
    /// One bit: what comparisons give and branches take. Never in memory or in a signature.
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    /// A 64-bit address.
    Ptr,
    F32,
    F64,
    /// The x87 extended format. Ten bytes are accessed in memory.
    F80,
    /// IEEE binary128.
    F128,
    /// A vector: bits that each operation divides into [`Lanes`](crate::Lanes) in its own way.
    V64,
    V128,
    V256,
}

impl Type {
    /// Every type but the [vectors](Self::VECTORS).
    pub const ALL: [Type; 13] = {
        use Type::*;
        [Void, Tuple, Bool, I8, I16, I32, I64, I128, Ptr, F32, F64, F80, F128]
    };

    /// Narrowest first.
    pub const VECTORS: &[Type] = &[Type::V64, Type::V128, Type::V256];

    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Type::Void | Type::Tuple => 0,
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::Ptr | Type::F64 | Type::V64 => 64,
            Type::F80 => 80,
            Type::I128 | Type::F128 | Type::V128 => 128,
            Type::V256 => 256,
        }
    }

    /// How many bytes a load or store of this type touches.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The natural alignment, in bytes.
    #[inline]
    pub const fn align(self) -> u32 {
        self.bytes().next_power_of_two()
    }

    /// Whether this is `I8` to `I128`.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::I128)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64 | Type::F80 | Type::F128)
    }

    /// Whether it is a floating-point or a vector type, which share their registers.
    #[inline]
    pub const fn is_in_float_register(self) -> bool {
        self.is_float() || self.is_vector()
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self, Type::V64 | Type::V128 | Type::V256)
    }

    /// Whether a vector can be divided into lanes of this type.
    pub const fn is_lane(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64)
    }

    /// The type of the lane that holds a scalar of this type, if any does.
    pub fn as_lane(self) -> Option<Type> {
        if self == Type::Ptr { Some(Type::I64) } else { self.is_lane().then_some(self) }
    }

    /// The vector type of exactly this many bytes.
    pub const fn vector_of_bytes(bytes: u64) -> Option<Type> {
        match bytes {
            8 => Some(Type::V64),
            16 => Some(Type::V128),
            32 => Some(Type::V256),
            _ => None,
        }
    }

    /// The type of the same kind, integer, floating-point or vector, with twice the bits.
    pub const fn doubled(self) -> Option<Type> {
        self.of_same_kind(self.bytes() as u64 * 2)
    }

    /// The type of the same kind with half the bits.
    pub const fn halved(self) -> Option<Type> {
        self.of_same_kind(self.bytes() as u64 / 2)
    }

    const fn of_same_kind(self, bytes: u64) -> Option<Type> {
        match bytes {
            _ if self.is_int() => Type::int_of_bytes(bytes),
            _ if self.is_vector() => Type::vector_of_bytes(bytes),
            4 if self.is_float() => Some(Type::F32),
            8 if self.is_float() => Some(Type::F64),
            _ => None,
        }
    }

    /// For the type of a lane, the integer with as many bits.
    pub const fn same_size_int(self) -> Type {
        match self {
            Type::F32 => Type::I32,
            Type::F64 | Type::Ptr => Type::I64,
            other => other,
        }
    }

    /// The integer type of exactly this many bytes.
    pub const fn int_of_bytes(bytes: u64) -> Option<Type> {
        match bytes {
            1 => Some(Type::I8),
            2 => Some(Type::I16),
            4 => Some(Type::I32),
            8 => Some(Type::I64),
            16 => Some(Type::I128),
            _ => None,
        }
    }

    /// All of this type's bits, or its low 128, set.
    #[inline]
    pub const fn mask(self) -> u128 {
        match self.bits() {
            128.. => u128::MAX,
            bits => (1 << bits) - 1,
        }
    }

    /// Reads a bit pattern of this type as a signed number.
    #[inline]
    pub const fn signed(self, bits: u128) -> i128 {
        let unused = 128u32.saturating_sub(self.bits());
        (bits << unused) as i128 >> unused
    }

    pub const fn name(self) -> &'static str {
        match self {
            Type::Void => "void",
            Type::Tuple => "tuple",
            Type::Bool => "bool",
            Type::I8 => "i8",
            Type::I16 => "i16",
            Type::I32 => "i32",
            Type::I64 => "i64",
            Type::I128 => "i128",
            Type::Ptr => "ptr",
            Type::F32 => "f32",
            Type::F64 => "f64",
            Type::F80 => "f80",
            Type::F128 => "f128",
            Type::V64 => "v64",
            Type::V128 => "v128",
            Type::V256 => "v256",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
