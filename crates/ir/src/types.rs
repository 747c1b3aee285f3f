//! The types of values. Integers have no sign: operations do.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
}

impl Type {
    pub const ALL: [Type; 13] = {
        use Type::*;
        [Void, Tuple, Bool, I8, I16, I32, I64, I128, Ptr, F32, F64, F80, F128]
    };

    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Type::Void | Type::Tuple => 0,
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::Ptr | Type::F64 => 64,
            Type::F80 => 80,
            Type::I128 | Type::F128 => 128,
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

    /// All of this type's bits, set.
    #[inline]
    pub const fn mask(self) -> u128 {
        match self.bits() {
            128 => u128::MAX,
            bits => (1 << bits) - 1,
        }
    }

    /// Reads a bit pattern of this type as a signed number.
    #[inline]
    pub const fn signed(self, bits: u128) -> i128 {
        let unused = 128 - self.bits();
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
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
