//! Compatible and composite types (C17 6.2.7), and the conversions that depend on types alone.

use super::{FunctionType, Length, Qualifiers, Type, TypeKind, Types};

impl Types {
    pub fn are_compatible(&self, a: Type, b: Type) -> bool {
        a.qualifiers == b.qualifiers && self.are_compatible_unqualified(a, b)
    }

    /// Ignores the outermost qualifiers.
    pub fn are_compatible_unqualified(&self, a: Type, b: Type) -> bool {
        a.is(b)
            || match (self.kind(a), self.kind(b)) {
                (TypeKind::Record(a), TypeKind::Record(b)) => a == b,
                (TypeKind::Enum(a), TypeKind::Enum(b)) => a == b,
                (TypeKind::Enum(_), TypeKind::Integer) => self.underlying(a).is(b),
                (TypeKind::Integer, TypeKind::Enum(_)) => self.underlying(b).is(a),
                _ if a.is(Type::NULL_POINTER) || b.is(Type::NULL_POINTER) => false,
                (TypeKind::Pointer(a), TypeKind::Pointer(b)) => self.are_compatible(a, b),
                (TypeKind::Array(_, Length::Fixed(m)), TypeKind::Array(_, Length::Fixed(n)))
                    if m != n =>
                {
                    false
                }
                (TypeKind::Array(a, _), TypeKind::Array(b, _)) => self.are_compatible(a, b),
                (TypeKind::Function(a), TypeKind::Function(b)) => {
                    self.functions_are_compatible(a, b)
                }
                _ => false,
            }
    }

    /// Also ignores the qualifiers of an array's elements, as pointer conversions do.
    pub fn pointees_are_compatible(&self, a: Type, b: Type) -> bool {
        match (self.kind(a), self.kind(b)) {
            (TypeKind::Array(_, Length::Fixed(m)), TypeKind::Array(_, Length::Fixed(n)))
                if m != n =>
            {
                false
            }
            (TypeKind::Array(a, _), TypeKind::Array(b, _)) => self.pointees_are_compatible(a, b),
            _ => {
                a.has(Qualifiers::ATOMIC) == b.has(Qualifiers::ATOMIC)
                    && self.are_compatible_unqualified(a, b)
            }
        }
    }

    fn functions_are_compatible(&self, a: FunctionType, b: FunctionType) -> bool {
        let (first, second) = (self.parameters(a), self.parameters(b));
        let survives_promotion =
            |&ty: &Type| self.are_compatible_unqualified(ty, self.promote_argument(ty));
        a.convention == b.convention
            && self.are_compatible_unqualified(a.result, b.result)
            && match (a.prototyped, b.prototyped) {
                (true, true) => {
                    a.variadic == b.variadic
                        && first.len() == second.len()
                        && first
                            .iter()
                            .zip(second)
                            .all(|(&a, &b)| self.parameters_are_compatible(a, b))
                }
                (true, false) => !a.variadic && first.iter().all(survives_promotion),
                (false, true) => !b.variadic && second.iter().all(survives_promotion),
                (false, false) => true,
            }
    }

    fn parameters_are_compatible(&self, a: Type, b: Type) -> bool {
        let is_member = |union: Type, ty: Type| {
            let record = self
                .as_record(union)
                .map(|id| self.records[id])
                .filter(|record| record.transparent);
            record.is_some_and(|record| {
                record.fields().any(|id| self.are_compatible_unqualified(self.fields[id].ty, ty))
            })
        };
        self.are_compatible_unqualified(a, b) || is_member(a, b) || is_member(b, a)
    }

    /// What two compatible types say together, with `a`'s qualifiers.
    pub fn composite(&mut self, a: Type, b: Type) -> Type {
        if a.is(b) {
            return a;
        }
        let merged = match (self.kind(a), self.kind(b)) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                let pointee = self.composite(a, b);
                self.pointer(pointee)
            }
            (TypeKind::Array(a, m), TypeKind::Array(b, n)) => {
                let element = self.composite(a, b);
                self.array(
                    element,
                    if m == Length::Unknown || matches!(n, Length::Fixed(_)) { n } else { m },
                )
            }
            (TypeKind::Function(first), TypeKind::Function(second))
                if first.prototyped && second.prototyped =>
            {
                let pairs: Vec<_> = self
                    .parameters(first)
                    .iter()
                    .copied()
                    .zip(self.parameters(second).to_vec())
                    .collect();
                let parameters: Vec<_> =
                    pairs.into_iter().map(|(a, b)| self.composite(a, b)).collect();
                let result = self.composite(first.result, second.result);
                let merged = self.function(result, &parameters, first.variadic, true);
                self.with_convention(merged, first.convention)
            }
            (TypeKind::Function(_), TypeKind::Function(second)) if second.prototyped => b,
            _ => a,
        };
        let merged = match self.as_function(a).zip(self.as_function(b)) {
            Some((first, second)) => self.with_call_attributes(
                merged,
                first.allocation_size.or(second.allocation_size),
                first.format.or(second.format),
            ),
            None => merged,
        };
        a.reshaped(merged)
    }

    /// The integer promotions. Other types only lose their qualifiers.
    #[inline]
    pub fn promote(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Integer | TypeKind::Enum(_) if self.precision(ty) < i32::BITS => Type::INT,
            TypeKind::Enum(id) => self.enums[id].underlying,
            TypeKind::Float if ty.is(Type::FP16) => Type::FLOAT,
            _ => ty.unqualified(),
        }
    }

    /// The default argument promotions.
    pub fn promote_argument(&self, ty: Type) -> Type {
        if ty.is(Type::FLOAT) || ty.is(Type::FP16) { Type::DOUBLE } else { self.promote(ty) }
    }

    /// How many bits an integer type computes with.
    pub fn precision(&self, ty: Type) -> u32 {
        let whole = self.precise_width(ty).unwrap_or(self.ir_type(ty).bits());
        ty.precision.map_or(whole, |bits| bits.get().into())
    }

    /// Whether both are one type by one name.
    pub fn are_identical(&self, a: Type, b: Type) -> bool {
        a.unqualified() == b.unqualified() && a.written == b.written
    }

    /// Of two promoted arithmetic types, the one whose typedef gcc keeps for their `common` type, and
    /// with it the alignment.
    pub fn prevailing(&self, a: Type, b: Type, common: Type) -> Option<Type> {
        if self.are_identical(a, b) {
            return Some(a);
        }
        if self.is_complex(common) {
            return [a, b].into_iter().find(|ty| ty.is(common));
        }
        let width = |ty: Type| (self.is_float(ty), self.precision(ty));
        match width(a).cmp(&width(b)) {
            std::cmp::Ordering::Greater => Some(a),
            std::cmp::Ordering::Less => Some(b),
            _ if self.is_float(a) || self.precision(a) == i64::BITS => None,
            _ => Some(if self.is_signed(a) { b } else { a }),
        }
    }

    /// Whether one of two arithmetic types is decimal, and the other binary or complex. No operator takes both.
    #[inline]
    pub fn mix_radices(&self, a: Type, b: Type) -> bool {
        a.is_decimal() != b.is_decimal() && !self.is_integer(a) && !self.is_integer(b)
    }

    /// The result of the usual arithmetic conversions on two promoted real types.
    pub fn common_real(&self, a: Type, b: Type) -> Type {
        let (higher, lower) = if a.id > b.id { (a, b) } else { (b, a) };
        if self.precise_width(higher).is_some() {
            return if self.is_float(lower) {
                lower.bare()
            } else {
                self.common_with_bit_precise(a, b)
            };
        }
        if self.is_float(higher) {
            return higher.bare();
        }
        let ty = match self.precision(higher).cmp(&self.precision(lower)) {
            std::cmp::Ordering::Less => lower,
            std::cmp::Ordering::Equal if !self.is_signed(lower) => {
                Type { id: higher.to_unsigned().id, ..higher }
            }
            _ => higher,
        };
        Type { precision: ty.precision, ..ty.bare() }
    }
}
