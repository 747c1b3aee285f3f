//! Where the shadow of an address is, and what it may hold.

use keel_ir::{Access, Cursor, Op, Type, Value};

use crate::sanitize::routine::as_word;

/// The bytes that one shadow byte stands for. It is zero if all may be touched, or else says how many.
pub const GRANULE: u64 = 8;
/// The least that lies between two objects.
pub const RED_ZONE: u64 = 32;

// Why none of a granule may be touched.
pub const BEFORE_FRAME: u8 = 0xf1;
pub const WITHIN_FRAME: u8 = 0xf2;
pub const AFTER_FRAME: u8 = 0xf3;
pub const OUT_OF_SCOPE: u8 = 0xf8;

#[derive(Clone, Copy)]
pub struct Shadow {
    pub offset: u64,
}

/// A place in the shadow.
#[derive(Clone, Copy)]
pub struct Place {
    base: Value,
    offset: i32,
}

impl Shadow {
    /// `reach` bounds how far from there it will be accessed.
    pub fn of(self, cursor: &mut Cursor<'_>, address: Value, reach: u64) -> Place {
        let address = as_word(cursor, address);
        let index = cursor.binary_int(Op::LShr, address, GRANULE.ilog2().into());
        let base = cursor.convert(Op::Bitcast, Type::Ptr, index);
        if self.offset.saturating_add(reach) <= i32::MAX as u64 {
            return Place { base, offset: self.offset as i32 };
        }
        Place { base: cursor.offset(base, self.offset as i64), offset: 0 }
    }
}

impl Place {
    pub fn load(self, cursor: &mut Cursor<'_>, ty: Type) -> Value {
        let access = Access::aligned(1).at(self.offset);
        cursor.append(keel_ir::Node::new(Op::Load, ty, &[self.base]).with_access(access))
    }

    pub fn address(self, cursor: &mut Cursor<'_>, distance: usize) -> Value {
        cursor.offset(self.base, i64::from(self.offset) + distance as i64)
    }

    /// Writes 1, 2, 4 or 8 bytes. Every target with a shadow is little-endian.
    pub fn store(self, cursor: &mut Cursor<'_>, distance: usize, bytes: &[u8]) {
        let ty = Type::int_of_bytes(bytes.len() as u64).expect("the bytes are an integer's");
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << u8::BITS | u128::from(byte));
        let (value, access) =
            (cursor.constant(ty, bits), Access::aligned(1).at(self.offset + distance as i32));
        cursor.append(
            keel_ir::Node::new(Op::Store, Type::Void, &[self.base, value]).with_access(access),
        );
    }
}

/// The shadow of an object of this size, while it may be touched.
pub fn of_object(size: u64) -> impl Iterator<Item = u8> {
    let partial = Some((size % GRANULE) as u8).filter(|&bytes| bytes != 0);
    std::iter::repeat_n(0, (size / GRANULE) as usize).chain(partial)
}
