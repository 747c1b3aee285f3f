//! C23's `_BitInt(N)`, laid out as the targets' ABIs say.
//!
//! One of up to 64 bits is a scalar, which registers hold extended. Any other is *wide*: limbs of 64
//! bits in memory, the lowest first. In memory and in calls, the bits beyond the width mean nothing.

use keel_ir::Type as IrType;

use super::{Type, TypeData, TypeKind, Types};

/// `BITINT_MAXWIDTH`, which is gcc's.
pub const WIDEST_BIT_PRECISE: u32 = 65535;

pub const LIMB_BITS: u32 = 64;

impl Types {
    pub fn bit_precise(&mut self, width: u32, signed: bool) -> Type {
        let (bytes, limb_align) = (width.div_ceil(8), self.wide_integer_align);
        let kind = TypeKind::BitPrecise { width, signed };
        self.derive(kind, Type::INT, |kind, _| {
            let data = match IrType::int_of_bytes(bytes.next_power_of_two().into()) {
                Some(ir_type) if width <= LIMB_BITS => TypeData::scalar(kind, ir_type),
                _ => {
                    TypeData::aggregate(kind, bytes.next_multiple_of(limb_align).into(), limb_align)
                }
            };
            TypeData { signed, ..data }
        })
    }

    /// `None` unless it is such a type.
    #[inline]
    pub fn precise_width(&self, ty: Type) -> Option<u32> {
        if let TypeKind::BitPrecise { width, .. } = self.data[ty.id].kind {
            Some(width)
        } else {
            None
        }
    }

    #[inline]
    pub fn is_wide(&self, ty: Type) -> bool {
        self.precise_width(ty).is_some_and(|width| width > LIMB_BITS)
    }

    /// Of two integer types, one of which is bit-precise. At one width, the other has the higher rank.
    pub(super) fn common_with_bit_precise(&self, a: Type, b: Type) -> Type {
        let rank =
            |ty: Type| (self.precision(ty), self.precise_width(ty).is_none(), !self.is_signed(ty));
        let (higher, lower) = if rank(a) > rank(b) { (a, b) } else { (b, a) };
        let is_unsigned = self.precision(higher) == self.precision(lower) && !self.is_signed(lower);
        Type {
            precision: higher.precision,
            ..if is_unsigned { higher.to_unsigned() } else { higher.bare() }
        }
    }
}
