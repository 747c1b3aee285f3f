//! Reads scalars out of objects whose contents are known: string literals, `const` and `constexpr`
//! objects with static storage, compound literals and the lanes of vectors.
//!
//! ```text
//! static const struct { int a[2]; } s = { { 3, 4 } };    s.a[1]    =>    4
//! ```

use keel_ir::{ByteOrder, Flags, Op, Type as IrType};

use crate::ast::{Address, Base, Definition, ExprId, ExprKind, GlobalId, Image, InitId};
use crate::attributes::Marks;
use crate::builder::TreeBuilder;
use crate::source::Pos;
use crate::types::{BitField, Qualifiers, Type};

/// A scalar inside some object.
#[derive(Clone, Copy)]
struct Wanted {
    ty: Type,
    offset: u64,
    bits: Option<BitField>,
    pos: Pos,
}

impl Wanted {
    fn further(self, bytes: u64) -> Wanted {
        Wanted { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl TreeBuilder<'_> {
    /// The value of a scalar lvalue, if it is known. `steps` is the budget of [`Self::refold`].
    pub(super) fn read_constant(&mut self, lvalue: ExprId, steps: &mut u32) -> Option<ExprId> {
        let (ty, pos) = (self.ty(lvalue), self.pos(lvalue));
        let is_special = ty.has(Qualifiers::VOLATILE | Qualifiers::ATOMIC | Qualifiers::REVERSED);
        if is_special || !self.types().is_scalar(ty) {
            return None;
        }
        let mut wanted = Wanted { ty: ty.unqualified(), offset: 0, bits: None, pos };
        let mut object = lvalue;
        loop {
            *steps = steps.checked_sub(1)?;
            object = match self.kind(object) {
                ExprKind::Member(whole, field) => {
                    let field = &self.types().fields[field];
                    wanted =
                        Wanted { bits: wanted.bits.or(field.bits), ..wanted.further(field.offset) };
                    whole
                }
                ExprKind::Element(whole, step) => {
                    let step = self.refold_within(step, steps);
                    wanted = wanted.further(self.unit.constant(step)? as u64);
                    whole
                }
                ExprKind::Bound(whole)
                | ExprKind::Convert(whole)
                | ExprKind::Reinterpret(whole) => whole,
                ExprKind::Let(value, whole) if !self.may_have_effect(value) => whole,
                _ => return self.read_part(object, wanted, steps),
            };
        }
    }

    fn read_part(&mut self, whole: ExprId, wanted: Wanted, steps: &mut u32) -> Option<ExprId> {
        let Address { base, addend } = match self.kind(whole) {
            ExprKind::Global(global) => Address { base: Base::Global(global), addend: 0 },
            ExprKind::String(string) => Address { base: Base::String(string), addend: 0 },
            ExprKind::Deref(pointer) => {
                let pointer = self.refold_within(pointer, steps);
                self.static_address(pointer)?
            }
            ExprKind::Compose(lanes) => {
                let size = self.types().size(wanted.ty);
                let lanes = &self.unit.expr_lists[lanes];
                let is_lane = self.types().size(self.ty(lanes[0])) == size
                    && wanted.offset.is_multiple_of(size);
                let lane = *lanes.get((wanted.offset / size) as usize).filter(|_| is_lane)?;
                return self.read_whole(lane, wanted, steps);
            }
            ExprKind::CompoundLiteral(_, id) if !self.may_have_effect(whole) => {
                return self.read_item(id, wanted, steps);
            }
            _ => return None,
        };
        let wanted = wanted.further(addend as u64);
        let size = wanted.bits.map_or(self.types().size(wanted.ty), |bits| bits.unit_bytes.into());
        let range = wanted.offset..wanted.offset.checked_add(size)?;
        let bytes: Vec<u8> = match base {
            Base::String(string) => self.unit.strings[string]
                .bytes
                .get(range.start as usize..range.end as usize)?
                .into(),
            Base::Global(global) => {
                let is_direct = matches!(self.kind(whole), ExprKind::Global(_));
                let image =
                    self.fixed_image(global, is_direct).filter(|image| range.end <= image.size)?;
                let after = image.addresses.partition_point(|&(at, _)| at < range.end);
                match image.addresses[..after].last() {
                    Some(&(at, address)) if at == range.start => {
                        return self.address_constant(address, wanted);
                    }
                    Some(&(at, _)) if at + u64::from(IrType::Ptr.bytes()) > range.start => {
                        return None;
                    }
                    _ => range.map(|offset| byte_at(image, offset)).collect(),
                }
            }
            Base::Label(_) | Base::LabelDifference { .. } => return None,
        };
        let bits = self.decode(&bytes, wanted);
        Some(self.constant(wanted.ty, bits, wanted.pos))
    }

    /// The contents of an object that nothing can have changed. A compound literal is one where it
    /// is written, `is_direct`, even if it is not `const`.
    pub(super) fn fixed_image(&self, id: GlobalId, is_direct: bool) -> Option<&Image> {
        let global = &self.unit.globals[id];
        let Definition::Data(image) = &global.definition else { return None };
        let is_const = self.types().innermost_element(global.ty).qualifiers == Qualifiers::CONST;
        let is_fixed = is_const || (is_direct && global.name.is_empty());
        (is_fixed && !global.attributes.has(Marks::WEAK)).then_some(image)
    }

    /// A scalar that has the size of what is wanted, as that type.
    fn read_whole(&mut self, value: ExprId, wanted: Wanted, steps: &mut u32) -> Option<ExprId> {
        let value = self.refold_within(value, steps);
        let bits = self.unit.constant(value).filter(|_| wanted.bits.is_none())?;
        Some(self.constant(wanted.ty, bits, wanted.pos))
    }

    fn read_item(&mut self, id: InitId, wanted: Wanted, steps: &mut u32) -> Option<ExprId> {
        let (start, size) = (wanted.offset, self.types().size(wanted.ty));
        let end = start.checked_add(size)?;
        let mut items = self.unit.initializers[id].items.iter();
        match items.rfind(|item| item.offset < end && start < item.offset + item.size) {
            None => Some(self.constant(wanted.ty, 0, wanted.pos)),
            Some(item) if (item.offset, item.size, item.bits) == (start, size, None) => {
                self.read_whole(item.value?, wanted, steps)
            }
            Some(_) => None,
        }
    }

    fn decode(&self, bytes: &[u8], wanted: Wanted) -> u128 {
        let Some(field) = wanted.bits else {
            let append = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
            return match self.session.target.byte_order {
                ByteOrder::Little => bytes.iter().rev().fold(0, append),
                ByteOrder::Big => bytes.iter().fold(0, append),
            };
        };
        let bit = |(byte, in_byte, in_value): (u64, u32, u32)| {
            u128::from(bytes[byte as usize] >> in_byte & 1) << in_value
        };
        let unused = u128::BITS - u32::from(field.width);
        let bits = field.places().map(bit).sum::<u128>();
        if self.types().is_signed(wanted.ty) {
            ((bits << unused) as i128 >> unused) as u128
        } else {
            bits
        }
    }

    fn address_constant(&mut self, address: Address, wanted: Wanted) -> Option<ExprId> {
        let kind = match address.base {
            _ if !self.types().is_pointer(wanted.ty) => return None,
            Base::Global(global) => ExprKind::Global(global),
            Base::String(string) => ExprKind::String(string),
            Base::Label(_) | Base::LabelDifference { .. } => return None,
        };
        let object = self.add(kind, Type::CHAR, wanted.pos);
        let start = self.add(ExprKind::Address(object), wanted.ty, wanted.pos);
        let offset = self.integer(Type::LONG, address.addend.into(), wanted.pos);
        Some(self.binary(Op::PtrAdd, Flags::NONE, start, offset, wanted.pos))
    }
}

pub(super) fn byte_at(image: &Image, offset: u64) -> u8 {
    let after = image.chunks.partition_point(|chunk| chunk.offset <= offset);
    let chunk = image.chunks[..after].last();
    chunk.and_then(|chunk| chunk.bytes.get((offset - chunk.offset) as usize).copied()).unwrap_or(0)
}
