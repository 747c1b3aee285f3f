//! Which bits of an object are padding: part of no member, and of no number's value.

use std::ops::Range;

use keel_ir::Type as IrType;

use super::{Length, Type, TypeKind, Types};

/// A longer array whose elements have padding is left to a loop, unless it is in a union.
const MOST_UNROLLED: u64 = 4;

/// The search gives up after so many members and elements.
const MOST_PARTS: u32 = 1 << 22;

#[derive(Default)]
pub struct Padding {
    /// In order. Bits are counted from the object's first byte, and in each byte from the lowest.
    pub gaps: Vec<Range<u64>>,
    /// The offsets and types of arrays whose elements have more.
    pub arrays: Vec<(u64, Type)>,
}

impl Padding {
    pub fn is_empty(&self) -> bool {
        self.gaps.is_empty() && self.arrays.is_empty()
    }
}

struct Search<'t> {
    types: &'t Types,
    used: Vec<Range<u64>>,
    arrays: Vec<(u64, Type)>,
    parts_left: u32,
}

impl Types {
    /// Of a type of constant size. `None` if it has too many parts.
    pub fn padding(&self, ty: Type) -> Option<Padding> {
        Search { types: self, used: Vec::new(), arrays: Vec::new(), parts_left: MOST_PARTS }.run(ty)
    }
}

impl Search<'_> {
    fn run(&mut self, ty: Type) -> Option<Padding> {
        let outer = (std::mem::take(&mut self.used), std::mem::take(&mut self.arrays));
        self.visit(ty, 0, false)?;
        let mut used = std::mem::replace(&mut self.used, outer.0);
        let arrays = std::mem::replace(&mut self.arrays, outer.1);
        let size = self.types.size(ty) * 8;
        used.push(size..size);
        used.sort_unstable_by_key(|range| range.start);
        let (mut gaps, mut end) = (Vec::new(), 0);
        for range in used {
            if range.start > end {
                gaps.push(end..range.start);
            }
            end = end.max(range.end);
        }
        Some(Padding { gaps, arrays })
    }

    fn visit(&mut self, ty: Type, offset: u64, is_in_union: bool) -> Option<()> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        let (types, size) = (self.types, self.types.size(ty));
        let bytes = |count: u64| offset * 8..(offset + count) * 8;
        let (element, count) = match types.kind(ty) {
            TypeKind::Record(_) => return self.visit_members(ty, offset, is_in_union),
            TypeKind::Array(element, Length::Fixed(count)) if size > 0 => (element, count),
            TypeKind::Complex(part) => (part, 2),
            TypeKind::Vector(lane, count) => (lane, count.into()),
            _ => {
                let is_x87 = types.ir_type(ty) == IrType::F80;
                self.used.push(bytes(if is_x87 { IrType::F80.bytes().into() } else { size }));
                return Some(());
            }
        };
        if count > MOST_UNROLLED {
            let is_dense = self.run(element)?.is_empty();
            if is_dense || !is_in_union && types.is_array(ty) {
                self.used.push(bytes(size));
                self.arrays.extend((!is_dense).then_some((offset, ty)));
                return Some(());
            }
        }
        (0..count)
            .try_for_each(|index| self.visit(element, offset + index * (size / count), is_in_union))
    }

    fn visit_members(&mut self, ty: Type, offset: u64, is_in_union: bool) -> Option<()> {
        let types = self.types;
        let record = &types.records[types.as_record(ty)?];
        for field in record.fields().map(|id| &types.fields[id]) {
            let start = offset + field.offset;
            match field.bits {
                None => self.visit(field.ty, start, is_in_union || record.is_union)?,
                Some(_) if field.name.is_empty() => {}
                // As in gcc, one of a union has whole bytes.
                Some(bits) if record.is_union => {
                    self.used.push(start * 8..(start + u64::from(bits.width).div_ceil(8)) * 8);
                }
                Some(bits) => {
                    let places =
                        bits.places().map(|(byte, bit, _)| (start + byte) * 8 + u64::from(bit));
                    self.used.extend(places.map(|bit| bit..bit + 1));
                }
            }
        }
        Some(())
    }
}
