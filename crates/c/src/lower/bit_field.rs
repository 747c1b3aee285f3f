//! Reads and writes of bit-fields. A unit is one integer, except in a packed struct, where it is
//! cut into pieces whose sizes are powers of two.

use keel_ir::{Access, ByteOrder, Op, Type as IrType, Value};

use super::function::FunctionLowering;
use crate::types::{BitField, Type};

/// The bits of a field that lie in one access.
struct Piece {
    /// From the unit's start.
    offset: u32,
    ty: IrType,
    /// Their place in the piece, and in the field's value, counted from the low bit.
    shift: u32,
    value_shift: u32,
    width: u32,
}

fn pieces(field: BitField) -> impl Iterator<Item = Piece> {
    let (start, end) = (u32::from(field.start), u32::from(field.start) + u32::from(field.width));
    let mut next = 0;
    std::iter::from_fn(move || {
        let (offset, left) = (next, u32::from(field.unit_bytes) - next);
        let ty = [IrType::I64, IrType::I32, IrType::I16, IrType::I8]
            .into_iter()
            .find(|ty| ty.bytes() <= left)?;
        next += ty.bytes();
        let (first, after) = (start.max(offset * 8), end.min(next * 8));
        let (shift, value_shift) = match field.order {
            ByteOrder::Little => (first - offset * 8, first - start),
            ByteOrder::Big => (next * 8 - after, end - after),
        };
        Some(Piece { offset, ty, shift, value_shift, width: after - first })
    })
}

fn ones(width: u32) -> u128 {
    u128::MAX >> (u128::BITS - width)
}

impl FunctionLowering<'_, '_, '_> {
    /// The type in which a field's bits are moved about; never narrower than a piece.
    fn working_type(&self, ty: Type) -> IrType {
        self.types.ir_type(ty).max(IrType::I32)
    }

    /// A piece on its way from or to memory.
    fn in_order_of(&mut self, field: BitField, piece: Value) -> Value {
        let is_reversed = field.order != self.outer.session.target.byte_order;
        if is_reversed { self.reverse_bytes(piece) } else { piece }
    }

    fn shift(&mut self, op: Op, value: Value, count: u32) -> Value {
        if count == 0 { value } else { self.ins().binary_int(op, value, count.into()) }
    }

    fn mask(&mut self, value: Value, bits: u128) -> Value {
        let mut ins = self.ins();
        let mask = ins.constant(ins.ty(value), bits);
        ins.binary(Op::And, value, mask)
    }

    /// The `width` bits of `value` from `shift` up, extended by their sign or by zeros.
    pub fn extract(&mut self, value: Value, shift: u32, width: u32, signed: bool) -> Value {
        let unused = self.builder.ty(value).bits() - width;
        if signed {
            let high = self.shift(Op::Shl, value, unused - shift);
            return self.shift(Op::AShr, high, unused);
        }
        let low = self.shift(Op::LShr, value, shift);
        self.mask(low, ones(width))
    }

    pub fn load_bit_field(
        &mut self,
        address: Value,
        access: Access,
        field: BitField,
        ty: Type,
    ) -> Value {
        let (working, signed) = (self.working_type(ty), self.types.is_signed(ty));
        let mut whole = None;
        for piece in pieces(field) {
            let loaded = self.ins().load(piece.ty, address, access.part(piece.offset));
            let loaded = self.in_order_of(field, loaded);
            let loaded = self.ins().resize(working, loaded, false);
            let holds_sign = signed && piece.value_shift + piece.width == u32::from(field.width);
            let bits = self.extract(loaded, piece.shift, piece.width, holds_sign);
            let bits = self.shift(Op::Shl, bits, piece.value_shift);
            whole = Some(whole.map_or(bits, |others| self.ins().binary(Op::Or, others, bits)));
        }
        let (whole, ir_type) =
            (whole.expect("a bit-field has at least one bit"), self.types.ir_type(ty));
        self.ins().resize(ir_type, whole, signed)
    }

    /// Gives the value that the field then has.
    pub fn store_bit_field(
        &mut self,
        address: Value,
        access: Access,
        field: BitField,
        ty: Type,
        value: Value,
    ) -> Value {
        let (working, signed) = (self.working_type(ty), self.types.is_signed(ty));
        let value = self.ins().resize(working, value, false);
        for piece in pieces(field) {
            let access = access.part(piece.offset);
            let bits = self.extract(value, piece.value_shift, piece.width, false);
            let mut bits = self.shift(Op::Shl, bits, piece.shift);
            if piece.width < piece.ty.bits() {
                let old = self.ins().load(piece.ty, address, access);
                let old = self.in_order_of(field, old);
                let old = self.ins().resize(working, old, false);
                let others = self.mask(old, !(ones(piece.width) << piece.shift));
                bits = self.ins().binary(Op::Or, others, bits);
            }
            let bits = self.ins().resize(piece.ty, bits, false);
            let bits = self.in_order_of(field, bits);
            self.ins().store(address, bits, access);
        }
        let (stored, ir_type) =
            (self.extract(value, 0, field.width.into(), signed), self.types.ir_type(ty));
        self.ins().resize(ir_type, stored, signed)
    }
}
