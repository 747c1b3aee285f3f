//! The handle by which a type is known, with its qualifiers, and the handles of the basic types.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU8;

use cranelift_entity::entity_impl;
use keel_ir::Type as IrType;

use super::Written;
use crate::soft_float::{DecimalFormat, SoftFormat};

/// The alignment of `long double` and `__int128`; what `alloca` and a bare `aligned` give.
pub const LARGEST_BASIC_ALIGN: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub(super) id: TypeId,
    pub qualifiers: Qualifiers,
    /// From the `may_alias` attribute.
    pub may_alias: bool,
    /// From an `aligned` attribute on a typedef.
    pub(super) alignment: Option<Alignment>,
    /// As in gcc, a bit-field's value has its own number of bits, with which one wider than `int` computes.
    pub precision: Option<NonZeroU8>,
    /// The typedef names that it was written with. Comparisons ignore this.
    pub written: Written,
}

/// The logarithm plus one, and perhaps [`Alignment::AT_LEAST`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Alignment(NonZeroU8);

impl Alignment {
    /// The type was incomplete, and its own alignment prevails if that is stricter.
    const AT_LEAST: u8 = 0x80;

    pub(super) fn applied_to(self, own: u32) -> u32 {
        let asked = 1 << ((self.0.get() & !Alignment::AT_LEAST) - 1);
        if self.0.get() & Alignment::AT_LEAST == 0 { asked } else { own.max(asked) }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        self.meaning() == other.meaning()
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.meaning().hash(state);
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
        const ATOMIC = 8;
        /// A member whose bytes `scalar_storage_order` stores in the order that is not the target's.
        const REVERSED = 16;
        /// On x86-64: its address counts from the base of that segment register.
        const SEGMENT_FS = 32;
        const SEGMENT_GS = 64;
        const SEGMENTS = Self::SEGMENT_FS.bits() | Self::SEGMENT_GS.bits();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(u32);
entity_impl!(TypeId);

macro_rules! basic_types {
    ($($name:ident $spelling:literal $ir_type:ident $signed:literal;)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "numbers the constants of these names")]
        enum Basic { $($name,)* }

        impl Type {
            $(pub const $name: Type = Type::plain(TypeId(Basic::$name as u32));)*
        }

        pub(super) const BASIC_TYPES: &[(Type, &str, IrType, bool)] = &[$((Type::$name, $spelling, IrType::$ir_type, $signed),)*];
    };
}

// In the order of preference of the usual arithmetic conversions. The target decides the sign of
// `char` and the format of the types listed as `F80`.
basic_types! {
    VOID "void" Void false;
    BOOL "_Bool" I8 false;
    CHAR "char" I8 true;
    SIGNED_CHAR "signed char" I8 true;
    UNSIGNED_CHAR "unsigned char" I8 false;
    SHORT "short" I16 true;
    UNSIGNED_SHORT "unsigned short" I16 false;
    INT "int" I32 true;
    UNSIGNED "unsigned int" I32 false;
    LONG "long" I64 true;
    UNSIGNED_LONG "unsigned long" I64 false;
    LONG_LONG "long long" I64 true;
    UNSIGNED_LONG_LONG "unsigned long long" I64 false;
    INT128 "__int128" I128 true;
    UNSIGNED_INT128 "unsigned __int128" I128 false;
    FP16 "__fp16" I16 true;
    FLOAT16 "_Float16" I16 true;
    FLOAT "float" F32 true;
    FLOAT32 "_Float32" F32 true;
    FLOAT32X "_Float32x" F64 true;
    DOUBLE "double" F64 true;
    FLOAT64 "_Float64" F64 true;
    FLOAT64X "_Float64x" F80 true;
    LONG_DOUBLE "long double" F80 true;
    FLOAT128 "_Float128" F128 true;
    DECIMAL32 "_Decimal32" F32 true;
    DECIMAL64 "_Decimal64" F64 true;
    DECIMAL128 "_Decimal128" F128 true;
}

impl Type {
    pub const SIZE: Type = Type::UNSIGNED_LONG;
    pub const POINTER_DIFFERENCE: Type = Type::LONG;
    pub const VOID_POINTER: Type = Type::plain(TypeId(BASIC_TYPES.len() as u32));
    pub const NULL_POINTER: Type = Type::plain(TypeId(BASIC_TYPES.len() as u32 + 1));

    pub(super) const fn plain(id: TypeId) -> Type {
        Type {
            id,
            qualifiers: Qualifiers::empty(),
            may_alias: false,
            alignment: None,
            precision: None,
            written: Written::PLAIN,
        }
    }

    fn meaning(self) -> (TypeId, u32) {
        let [alignment, precision] =
            [self.alignment.map(|it| it.0), self.precision].map(|it| it.map_or(0, NonZeroU8::get));
        (
            self.id,
            u32::from_le_bytes([
                self.qualifiers.bits(),
                self.may_alias.into(),
                alignment,
                precision,
            ]),
        )
    }

    /// For basic types, also their rank.
    pub fn id(self) -> TypeId {
        self.id
    }

    /// The format of a floating type whose IR type only holds its bits.
    #[inline]
    pub fn soft_format(self) -> Option<SoftFormat> {
        let decimal = match self {
            _ if self.is_half() => return Some(SoftFormat::Half),
            _ if !self.is_decimal() => return None,
            _ if self.is(Type::DECIMAL32) => DecimalFormat::SINGLE,
            _ if self.is(Type::DECIMAL64) => DecimalFormat::DOUBLE,
            _ => DecimalFormat::QUAD,
        };
        Some(SoftFormat::Decimal(decimal))
    }

    #[inline]
    pub fn is_half(self) -> bool {
        self.is(Type::FP16) || self.is(Type::FLOAT16)
    }

    #[inline]
    pub fn is_decimal(self) -> bool {
        (Type::DECIMAL32.id..=Type::DECIMAL128.id).contains(&self.id)
    }

    /// Whether both are one type, but for qualifiers and attributes.
    pub fn is(self, other: Type) -> bool {
        self.id == other.id
    }

    /// The type of a value read from an object of this type.
    pub fn unqualified(self) -> Type {
        Type { qualifiers: Qualifiers::empty(), ..self }
    }

    /// Another type, with this one's qualifiers and attributes.
    pub fn reshaped(self, other: Type) -> Type {
        Type { id: other.id, written: other.written, ..self }
    }

    /// Without qualifiers and attributes.
    pub fn bare(self) -> Type {
        Type::plain(self.id)
    }

    pub fn has(self, qualifiers: Qualifiers) -> bool {
        self.qualifiers.intersects(qualifiers)
    }

    pub fn aligned(self, align: u32) -> Type {
        Type { alignment: NonZeroU8::new(align.trailing_zeros() as u8 + 1).map(Alignment), ..self }
    }

    /// The same for a type whose own alignment is not known yet.
    pub fn aligned_at_least(self, align: u32) -> Type {
        let alignment =
            self.aligned(align).alignment.map(|it| Alignment(it.0 | Alignment::AT_LEAST));
        Type { alignment, ..self }
    }

    pub fn aligned_as(self, other: Type) -> Type {
        Type { alignment: other.alignment, ..self }
    }

    pub fn with_natural_alignment(self) -> Type {
        Type { alignment: None, ..self }
    }

    /// Whether an attribute has set the alignment.
    pub fn is_realigned(self) -> bool {
        self.alignment.is_some()
    }

    /// The standard integer type of this many bytes.
    pub fn integer(bytes: u64, signed: bool) -> Type {
        let ty = match bytes {
            1 => Type::SIGNED_CHAR,
            2 => Type::SHORT,
            4 => Type::INT,
            8 => Type::LONG,
            _ => Type::INT128,
        };
        if signed { ty } else { ty.to_unsigned() }
    }

    /// The unsigned partner of a basic integer type; any other type itself.
    pub fn to_unsigned(self) -> Type {
        let signed =
            [Type::SIGNED_CHAR, Type::SHORT, Type::INT, Type::LONG, Type::LONG_LONG, Type::INT128];
        match self.bare() {
            ty if ty == Type::CHAR => Type::UNSIGNED_CHAR,
            ty if signed.contains(&ty) => Type::plain(TypeId(self.id.0 + 1)),
            other => other,
        }
    }
}
