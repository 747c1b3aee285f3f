//! How values of vector types, and of the structs of them that instructions take, lie in registers.

use keel_ir::Type as IrType;

use super::{Length, Type, TypeKind, Types};

/// No instruction has more operands than this in one struct.
const MOST_PARTS: usize = 4;

impl Types {
    /// The lanes of a vector that fills at least the smallest vector register.
    pub fn register_lanes(&self, ty: Type) -> Option<IrType> {
        let TypeKind::Vector(element, _) = self.kind(ty) else { return None };
        let lane = self.ir_type(element);
        (lane.is_lane() && self.size(ty) >= IrType::V64.bytes().into()).then_some(lane)
    }

    /// The IR's type for such a vector, if it has one of that size.
    pub fn whole_vector(&self, ty: Type) -> Option<IrType> {
        self.register_lanes(ty).and_then(|_| IrType::vector_of_bytes(self.size(ty)))
    }

    /// The vector that a struct is made of, as NEON's `int32x4x2_t` is, if it holds nothing else.
    pub fn tuple_member(&self, ty: Type) -> Option<Type> {
        let parts = self.register_parts(ty)?;
        let &(_, first) = parts.first()?;
        let whole = self.whole_vector(first)?;
        let is_uniform = parts.iter().all(|part| self.whole_vector(part.1) == Some(whole));
        (is_uniform && self.size(ty) == parts.len() as u64 * self.size(first)).then_some(first)
    }

    /// The offset and type of each scalar and vector in a value.
    pub fn register_parts(&self, ty: Type) -> Option<Vec<(u64, Type)>> {
        let members: Vec<(u64, Type)> = match self.kind(ty) {
            _ if self.is_scalar(ty) || self.whole_vector(ty).is_some() => {
                return Some(vec![(0, ty)]);
            }
            TypeKind::Array(element, Length::Fixed(count)) if count <= MOST_PARTS as u64 => {
                (0..count).map(|index| (index * self.size(element), element)).collect()
            }
            TypeKind::Record(id) if self.is_complete(ty) && !self.records[id].is_union => {
                let fields = self.records[id].fields().map(|field| &self.fields[field]);
                fields
                    .map(|it| it.bits.is_none().then_some((it.offset, it.ty)))
                    .collect::<Option<_>>()?
            }
            _ => return None,
        };
        let mut parts = Vec::new();
        for (start, member) in members {
            parts.extend(self.register_parts(member)?.into_iter().map(|(at, ty)| (start + at, ty)));
            if parts.len() > MOST_PARTS {
                return None;
            }
        }
        Some(parts)
    }
}
