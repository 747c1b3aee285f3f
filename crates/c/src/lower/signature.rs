//! C's function types as IR signatures, and its aggregates as the layouts that calling conventions read.

use keel_ir::{
    Aggregate, AggregateId, Extension, Field, Param, Scalar, Signature, SignatureId, Type as IrType,
};

use super::ModuleLowering;
use crate::source::Pos;
use crate::types::{Length, Type, TypeKind, widest_register};

/// The size of AVX-512's registers.
const WIDEST_VECTOR_BYTES: u64 = 64;

impl ModuleLowering<'_, '_> {
    /// Adopts the vector registers of a function.
    pub(super) fn use_vectors_of(&mut self, function: keel_ir::Symbol) {
        let target = self.session.target;
        let features = target.features_of(&self.module.symbols[function].attributes);
        let widest = target.vector_types(features).last().copied();
        if std::mem::replace(&mut self.widest_vector, widest) != widest {
            self.signatures.clear();
            self.aggregates.clear();
        }
    }

    /// With AVX-512, gcc's code would expect these in registers that Keel does not use.
    pub(super) fn refuse_widest_vectors(
        &self,
        within: keel_ir::Symbol,
        passed: impl IntoIterator<Item = Type>,
        pos: Pos,
    ) {
        let (target, types) = (self.session.target, &self.unit.types);
        let features = target.features_of(&self.module.symbols[within].attributes);
        if passed.into_iter().any(|ty| types.is_vector(ty) && types.size(ty) == WIDEST_VECTOR_BYTES)
            && u64::from(widest_register(self.session, features)) == WIDEST_VECTOR_BYTES
        {
            self.session.error(pos, "passing a 64-byte vector by value is not supported, except to and from a static function");
        }
    }

    /// `fixed` counts the parameters before a `...`.
    pub(super) fn signature(
        &mut self,
        result: Type,
        parameters: &[Type],
        fixed: Option<usize>,
        convention: keel_ir::Convention,
        pos: Pos,
    ) -> SignatureId {
        let mut soft = parameters.iter().chain([&result]).filter(|ty| ty.soft_format().is_some());
        if convention != keel_ir::Convention::default()
            && let Some(&ty) = soft.next()
        {
            let ty = self.unit.types.spell(self.session, ty.bare());
            self.session.error(pos, format_args!("passing '{ty}' under 'ms_abi' is not supported"));
        }
        let mut signature = Signature::default().following(convention);
        if self.unit.types.is_scalar(result) {
            signature.results.push(self.scalar(result));
        } else if !result.is(Type::VOID) {
            signature.params.push(Param::AggregateResult(self.aggregate(result, pos)));
        }
        signature.fixed_params = fixed.map(|count| (count + signature.params.len()) as u32);
        for &ty in parameters {
            let is_scalar = self.unit.types.is_scalar(ty);
            signature.params.push(if is_scalar {
                Param::Scalar(self.scalar(ty))
            } else {
                Param::Aggregate(self.aggregate(ty, pos))
            });
        }
        self.module.add_signature(signature)
    }

    fn scalar(&self, ty: Type) -> Scalar {
        let types = &self.unit.types;
        if ty.is_half() {
            return IrType::F32.into();
        }
        if types.precise_width(ty).is_some() {
            return types.ir_type(ty).max(IrType::I32).into();
        }
        let extension = match types.ir_type(ty) {
            IrType::I8 | IrType::I16 | IrType::I32 if types.is_signed(ty) => Extension::Sign,
            IrType::I8 | IrType::I16 | IrType::I32 => Extension::Zero,
            _ => Extension::None,
        };
        Scalar { ty: types.ir_type(ty), extension }
    }

    /// The layout of any complete type.
    pub(super) fn aggregate(&mut self, ty: Type, pos: Pos) -> AggregateId {
        if let Some(id) = self.aggregates[ty.id()] {
            return id;
        }
        let types = &self.unit.types;
        let size = i32::try_from(types.size(ty)).unwrap_or_else(|_| {
            self.session.error(pos, "an object of 2 GiB or more cannot be passed by value");
            0
        });
        let mut aggregate = Aggregate::new(size as u32, types.align(ty.bare()), Vec::new());
        if let TypeKind::Record(id) = types.kind(ty) {
            let aligns = types.records[id].fields().map(|field| types.fields[field].align);
            aggregate.member_align = aligns.max().unwrap_or(1);
        }
        aggregate.complex = types.is_complex(ty);
        aggregate.scalar = types.is_scalar(ty) || types.is_vector(ty);
        if (1..=Aggregate::LARGEST_IN_REGISTERS).contains(&aggregate.size) {
            aggregate.irregular = self.is_irregular(ty, types.size(ty));
            self.flatten(ty, &mut aggregate.fields, pos);
            let has_floats = aggregate.fields.iter().any(|it| it.vector || it.ty.is_float());
            if has_floats && self.holds_union_of_empty_bit_fields(ty) {
                let message = "passing floating-point numbers beside a union of only bit-fields of width zero is not supported";
                self.session.error_unless_echo(pos, message);
            }
        }
        let id = self.module.add_aggregate(aggregate);
        self.aggregates[ty.id()] = Some(id);
        id
    }

    fn flatten(&mut self, ty: Type, fields: &mut Vec<Field>, pos: Pos) {
        let types = &self.unit.types;
        let size = types.size(ty) as u32;
        match types.kind(ty) {
            TypeKind::Vector(element, count) => {
                // gcc has no rule for these: how it passes one depends on what encloses it.
                // AArch64's `float64x1_t` has one.
                let is_in_register = size == 8 && self.session.target.feature("simd").is_some();
                let is_lone = count == 1
                    && !is_in_register
                    && (types.is_float(element) || types.ir_type(element) == IrType::I128);
                if is_lone || element.is_decimal() || element.is_half() && size < 8 {
                    let ty = types.spell(self.session, ty);
                    self.session
                        .error(pos, format_args!("passing '{ty}' by value is not supported"));
                }
                fields.extend(vector_fields(size, self.widest_vector));
            }
            TypeKind::Array(element, Length::Fixed(_)) | TypeKind::Complex(element) => {
                for offset in (0..size).step_by(types.size(element) as usize) {
                    self.add_part(element, offset, !types.is_complex(ty), fields, pos);
                }
            }
            TypeKind::BitPrecise { .. } if types.is_wide(ty) => {
                fields.extend(
                    (0..size)
                        .step_by(IrType::I64.bytes() as usize)
                        .map(|it| Field::new(it, IrType::I64)),
                );
            }
            TypeKind::Record(id) => {
                let record = &types.records[id];
                // gcc overlooks such a field only in a struct.
                if record.is_union && record.has_empty_bit_field {
                    add(fields, Field::new(0, IrType::I8), true);
                }
                for field in record.fields().map(|field| &types.fields[field]) {
                    let start = field.offset as u32;
                    if let Some(bits) = field.bits {
                        let touched = u32::from(bits.start) / 8
                            ..(u32::from(bits.start) + u32::from(bits.width)).div_ceil(8);
                        touched.for_each(|byte| {
                            add(fields, Field::new(start + byte, IrType::I8), record.is_union)
                        });
                    } else {
                        self.add_part(
                            field.ty,
                            start,
                            record.is_union || field.align < types.align(field.ty),
                            fields,
                            pos,
                        );
                    }
                }
            }
            _ => {
                let mut field = Field::new(0, types.ir_type(ty));
                field.half = ty.is_half();
                fields.push(field);
            }
        }
    }

    /// Such a union has no bytes, and yet changes the registers that gcc chooses for its neighbours.
    fn holds_union_of_empty_bit_fields(&self, ty: Type) -> bool {
        let types = &self.unit.types;
        let ty = types.innermost_element(ty);
        let Some(record) = types.as_record(ty).map(|id| &types.records[id]) else { return false };
        let holds = |field| self.holds_union_of_empty_bit_fields(types.fields[field].ty);
        (record.is_union && record.has_empty_bit_field && types.size(ty) == 0)
            || record.fields().any(holds)
    }

    /// Whether some part of `ty` has an odd size, is a vector of floats, or is a complex number of the `whole` size.
    fn is_irregular(&self, ty: Type, whole: u64) -> bool {
        let types = &self.unit.types;
        let is_odd = |part: Type| {
            !types.is_complete(part)
                || types.size(part).count_ones() > 1
                || (types.is_complex(part) && types.size(part) == whole)
                || matches!(types.kind(part), TypeKind::Vector(lane, _) if types.is_float(lane))
                || self.is_irregular(part, whole)
        };
        match types.kind(ty) {
            TypeKind::Array(element, length) => {
                // gcc also gives up on an array of one struct that is aligned to less than its size.
                let is_loose = || {
                    !types.is_scalar(element)
                        && u64::from(types.align(element)) < types.size(element)
                };
                is_odd(element) || (matches!(length, Length::Fixed(1)) && is_loose())
            }
            TypeKind::Record(id) => {
                types.records[id].fields().any(|field| is_odd(types.fields[field].ty))
            }
            _ => false,
        }
    }

    /// Goes through the part's own cached layout, so that nested unions do not multiply the work.
    fn add_part(&mut self, ty: Type, offset: u32, opaque: bool, fields: &mut Vec<Field>, pos: Pos) {
        let part = self.aggregate(ty, pos);
        for mut field in self.module.aggregates[part].fields.iter().copied() {
            field.offset += offset;
            add(fields, field, opaque);
        }
    }
}

fn vector_fields(size: u32, widest: Option<IrType>) -> impl Iterator<Item = Field> {
    let in_register = IrType::vector_of_bytes(size.into()).filter(|&ty| Some(ty) <= widest);
    let ty = in_register.unwrap_or(match size {
        8 => IrType::F64,
        16 => IrType::F128,
        _ => IrType::int_of_bytes(size.into()).unwrap_or(IrType::I128),
    });
    (0..size).step_by(ty.bytes() as usize).map(move |offset| {
        let mut field = Field::new(offset, ty);
        field.vector = true;
        field
    })
}

fn add(fields: &mut Vec<Field>, mut field: Field, opaque: bool) {
    field.opaque |= opaque;
    if !fields.contains(&field) {
        fields.push(field);
    }
}
