//! Which bits of an object are padding: part of no member, and of no number's value.

use std::ops::Range;

use keel_ir::Type as IrType;

use super::{Length, Type, TypeKind, Types};

/// A longer array whose elements have padding is left to a loop, but for the part that other
/// members of a union overlap.
const MOST_UNROLLED: u64 = 4;

/// The search gives up after so many members and elements.
const MOST_PARTS: u32 = 1 << 22;

#[derive(Default)]
pub struct Padding {
    /// In order. Bits are counted from the object's first byte, and in each byte from the lowest.
    pub gaps: Vec<Range<u64>>,
    pub arrays: Vec<PaddedArray>,
}

/// The end of an array, or all of it, whose elements have padding.
#[derive(Clone, Copy)]
pub struct PaddedArray {
    pub ty: Type,
    pub offset: u64,
    pub bytes: u64,
}

impl Padding {
    pub fn is_empty(&self) -> bool {
        self.gaps.is_empty() && self.arrays.is_empty()
    }
}

struct Search<'t> {
    types: &'t Types,
    used: Vec<Range<u64>>,
    arrays: Vec<PaddedArray>,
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
        self.visit(ty, 0, 0)?;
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

    /// Other members of unions overlap what lies below the offset `shared`.
    fn visit(&mut self, ty: Type, offset: u64, shared: u64) -> Option<()> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        let (types, size) = (self.types, self.types.size(ty));
        let bytes = |count: u64| offset * 8..(offset + count) * 8;
        let (element, count) = match types.kind(ty) {
            TypeKind::Record(_) => return self.visit_members(ty, offset, shared),
            TypeKind::Array(element, Length::Fixed(count)) if size > 0 => (element, count),
            TypeKind::Complex(part) => (part, 2),
            TypeKind::Vector(lane, count) => (lane, count.into()),
            _ => {
                let is_x87 = types.ir_type(ty) == IrType::F80;
                self.used.push(bytes(if is_x87 { IrType::F80.bytes().into() } else { size }));
                return Some(());
            }
        };
        let (stride, mut unrolled) = (size / count, count);
        if count > MOST_UNROLLED {
            if self.run(element)?.is_empty() {
                self.used.push(bytes(size));
                return Some(());
            }
            let overlapped = shared.saturating_sub(offset).div_ceil(stride);
            if types.is_array(ty) && overlapped < count {
                let rest = PaddedArray {
                    ty,
                    offset: offset + overlapped * stride,
                    bytes: (count - overlapped) * stride,
                };
                self.used.push(rest.offset * 8..(offset + size) * 8);
                self.arrays.push(rest);
                unrolled = overlapped;
            }
        }
        (0..unrolled).try_for_each(|index| self.visit(element, offset + index * stride, shared))
    }

    fn visit_members(&mut self, ty: Type, offset: u64, mut shared: u64) -> Option<()> {
        let types = self.types;
        let record = &types.records[types.as_record(ty)?];
        if record.is_union {
            let mut sizes: Vec<_> =
                record.fields().map(|id| types.size(types.fields[id].ty)).collect();
            sizes.sort_unstable();
            let second_largest = sizes.into_iter().nth_back(1).unwrap_or(0);
            shared = shared.max(offset + second_largest);
        }
        for field in record.fields().map(|id| &types.fields[id]) {
            let start = offset + field.offset;
            match field.bits {
                None => self.visit(field.ty, start, shared)?,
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
