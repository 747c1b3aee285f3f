//! The types that declarators and attributes derive.

use keel_ir::Convention;

use super::Checker;
use super::function::Parameters;
use crate::ast::{ExprId, ExprKind};
use crate::attributes::{Attributes, Marks, plain_name};
use crate::diagnostics::{Result, Warning};
use crate::limits;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Length, Qualifiers, Type, TypeKind, WIDEST_BIT_PRECISE};

/// An operation on a vector may become one for each lane.
const MOST_LANES: u64 = 1 << 10;

/// What a declarator has next, on the way from its specifiers to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inward {
    Pointer,
    Array,
    Function,
    Name,
}

impl Checker<'_> {
    fn within_depth(&self, ty: Type, pos: Pos) -> Result<Type> {
        if self.types().depth(ty) > self.session.max_nesting {
            Err(self.session.too_deep(pos))
        } else {
            Ok(ty)
        }
    }

    pub fn qualified(&mut self, ty: Type, qualifiers: Qualifiers, pos: Pos) -> Result<Type> {
        let types = self.types();
        if qualifiers.contains(Qualifiers::RESTRICT)
            && types.pointee(types.innermost_element(ty)).is_none_or(|it| types.is_function(it))
        {
            return Err(self.error(pos, "only a pointer to an object can be 'restrict'"));
        }
        if qualifiers.contains(Qualifiers::ATOMIC) && (types.is_array(ty) || types.is_function(ty))
        {
            return Err(self.error(pos, "an array or a function cannot be '_Atomic'"));
        }
        let all = qualifiers | ty.qualifiers;
        if all.contains(Qualifiers::SEGMENTS)
            || all.intersects(Qualifiers::SEGMENTS) && all.contains(Qualifiers::ATOMIC)
        {
            return Err(
                self.error(pos, "an object in a segment cannot be in another too, or be '_Atomic'")
            );
        }
        Ok(self.unit.types.qualify(ty, qualifiers))
    }

    pub fn bit_precise_type(&mut self, width: u64, signed: bool, pos: Pos) -> Result<Type> {
        let (target, least) = (self.session.target, 1 + u64::from(signed));
        if target.c.wide_integer_align.is_none() {
            return Err(
                self.error(pos, format_args!("'_BitInt' is not supported on {}", target.triple))
            );
        }
        if !(least..=WIDEST_BIT_PRECISE.into()).contains(&width) {
            return Err(self.error(
                pos,
                format_args!(
                    "the width of this '_BitInt' must be from {least} to {WIDEST_BIT_PRECISE}"
                ),
            ));
        }
        Ok(self.unit.types.bit_precise(width as u32, signed))
    }

    pub fn pointer_type(
        &mut self,
        pointee: Type,
        qualifiers: Qualifiers,
        pos: Pos,
    ) -> Result<Type> {
        let ty = self.unit.types.pointer(pointee);
        let ty = self.qualified(ty, qualifiers, pos)?;
        self.within_depth(ty, pos)
    }

    /// The length between an array declarator's brackets.
    pub fn array_length(&mut self, written: ExprId, must_be_constant: bool) -> Result<Length> {
        let pos = self.pos(written);
        if !self.types().is_integer(self.ty(written)) {
            return Err(self.error(pos, "the array's size is not an integer"));
        }
        let folded = if must_be_constant { self.refold(written) } else { written };
        match self.integer_value(folded) {
            Some(..0) => Err(self.error(pos, "the array's size is negative")),
            Some(count) if must_be_constant || self.is_strict_constant(written) => {
                (count == 0).then(|| self.session.extension(pos, "an array of length zero"));
                Ok(Length::Fixed(count.try_into().unwrap_or(u64::MAX)))
            }
            _ => {
                self.session.warn(
                    Warning::Vla,
                    self.extent(written),
                    "the array's length is not a constant",
                );
                let length = self.checked_length(written);
                Ok(Length::Variable(self.hold_size(length)))
            }
        }
    }

    pub fn array_type(&mut self, element: Type, length: Length, pos: Pos) -> Result<Type> {
        let types = self.types();
        if !types.is_complete(element) {
            let kind = if types.is_function(element) { "function" } else { "incomplete" };
            return Err(
                self.error(pos, format_args!("array of the {kind} type '{}'", self.spell(element)))
            );
        }
        if !types.size(element).is_multiple_of(types.align(element).into()) {
            return Err(self
                .error(pos, "the size of the array's element is not a multiple of its alignment"));
        }
        if matches!(length, Length::Fixed(count) if count.saturating_mul(types.size(element)) > limits::OBJECT_BYTES)
        {
            return Err(self.error(
                pos,
                format_args!("the array exceeds the limit of {} bytes", limits::OBJECT_BYTES),
            ));
        }
        let ty = self.unit.types.array(element, length);
        self.within_depth(ty, pos)
    }

    pub fn function_type(
        &mut self,
        result: Type,
        parameters: &Parameters,
        pos: Pos,
    ) -> Result<Type> {
        if self.types().is_array(result) || self.types().is_function(result) {
            return Err(
                self.error(pos, format_args!("a function cannot return '{}'", self.spell(result)))
            );
        }
        if self.types().has_variable_size(result) {
            return Err(self.error(pos, "a result of variable size is not supported"));
        }
        self.lint_result_type(result, pos);
        let listed = if parameters.prototyped { &parameters.locals[..] } else { &[] };
        let types: smallvec::SmallVec<[Type; 8]> =
            listed.iter().map(|&local| self.unit.locals[local].ty.unqualified()).collect();
        let ty = self.unit.types.function(
            result.unqualified(),
            &types,
            parameters.variadic,
            parameters.prototyped,
        );
        self.within_depth(ty, pos)
    }

    /// Applies `mode` and `vector_size`, which change the type in the specifiers.
    pub fn with_machine_attributes(
        &mut self,
        mut ty: Type,
        attributes: &Attributes,
        pos: Pos,
    ) -> Result<Type> {
        let qualifiers = ty.qualifiers;
        if !attributes.mode.is_empty() {
            ty = self.with_mode(ty, attributes.mode, pos)?;
        }
        if attributes.vector_bytes > 0 {
            let (bytes, size) = (u64::from(attributes.vector_bytes), self.types().size(ty));
            if !self.types().is_real(ty)
                || ty.is(Type::BOOL)
                || self.types().precise_width(ty).is_some()
                || !bytes.is_power_of_two()
                || !(1..=MOST_LANES).contains(&(bytes / size))
            {
                return Err(self.error(
                    pos,
                    format_args!("there is no vector of '{}' with {bytes} bytes", self.spell(ty)),
                ));
            }
            ty = self.unit.types.vector(ty, (bytes / size) as u32);
        }
        Ok(self.unit.types.qualify(ty, qualifiers))
    }

    /// A `mode`, if there is one, after the declarator of a pointer cannot change its size.
    pub fn require_pointer_mode(&mut self, mode: Symbol, pos: Pos) -> Result<()> {
        if mode.is_empty() || self.with_mode(Type::LONG, mode, pos)? == Type::LONG {
            return Ok(());
        }
        Err(self.error(
            pos,
            format_args!("mode '{}' is not supported for a pointer", self.session.text(mode)),
        ))
    }

    pub(super) fn with_mode(&mut self, ty: Type, mode: Symbol, pos: Pos) -> Result<Type> {
        let types = self.types();
        let integer =
            |bytes| types.is_integer(ty).then(|| Type::integer(bytes, types.is_signed(ty)));
        let name = plain_name(self.session.bytes(mode));
        let changed = match name {
            b"QI" | b"byte" => integer(1),
            b"HI" => integer(2),
            b"SI" => integer(4),
            b"DI" | b"word" | b"pointer" | b"unwind_word" | b"libgcc_shift_count" => integer(8),
            b"libgcc_cmp_return" => integer(self.session.target.c.comparison_result_bytes),
            b"TI" => integer(16),
            b"SD" => types.is_float(ty).then_some(Type::DECIMAL32),
            b"DD" => types.is_float(ty).then_some(Type::DECIMAL64),
            b"TD" => types.is_float(ty).then_some(Type::DECIMAL128),
            [format, b'F' | b'C'] => {
                let formats = [
                    (b'H', Type::FLOAT16),
                    (b'S', Type::FLOAT),
                    (b'D', Type::DOUBLE),
                    (b'X', Type::LONG_DOUBLE),
                    (b'T', Type::FLOAT128),
                ];
                let real =
                    formats.iter().find(|(letter, _)| letter == format).map(|&(_, real)| real);
                match name[1] {
                    b'F' => real.filter(|_| types.is_float(ty)),
                    _ => real
                        .filter(|_| types.is_complex(ty))
                        .map(|real| self.unit.types.complex(real)),
                }
            }
            _ => None,
        };
        let is_available =
            |&ty: &Type| self.session.has_type(self.types().lanes(ty).map_or(ty, |(part, _)| part));
        changed.filter(is_available).ok_or_else(|| {
            self.error(
                pos,
                format_args!(
                    "mode '{}' is not supported for '{}'",
                    self.session.text(mode),
                    self.spell(ty)
                ),
            )
        })
    }

    /// Applies the attributes that a typedef or a type name passes on to its type.
    pub fn with_type_attributes(&mut self, mut ty: Type, attributes: &Attributes) -> Type {
        if let Some(align @ 1..) = attributes.type_align {
            let is_pending = self.types().as_record(ty).is_some() && !self.types().is_complete(ty);
            ty = if is_pending { ty.aligned_at_least(align) } else { ty.aligned(align) };
        }
        ty.may_alias |= attributes.has(Marks::MAY_ALIAS);
        if let TypeKind::Record(record) = self.types().kind(ty) {
            self.unit.types.records[record].transparent |= attributes.has(Marks::TRANSPARENT_UNION);
        }
        ty
    }

    /// Moves `ms_abi` or `sysv_abi` into a function's type, or that of a pointer to one.
    pub fn with_convention(
        &mut self,
        ty: Type,
        attributes: &mut Attributes,
        pos: Pos,
    ) -> Result<Type> {
        let marks = attributes.marks & Marks::CONVENTIONS;
        if marks.is_empty() {
            return Ok(ty);
        }
        attributes.marks -= marks;
        let types = self.types();
        let Some(function) = types.as_function(types.pointee(ty).unwrap_or(ty)) else {
            let message = "the calling convention is ignored, because this is no function type";
            self.session.warn(Warning::Attributes, pos, message);
            return Ok(ty);
        };
        let is_microsoft =
            marks.contains(Marks::MS_ABI) || function.convention == Convention::Microsoft;
        match (is_microsoft, marks.contains(Marks::SYSV_ABI)) {
            (true, true) => Err(self.error(pos, "'ms_abi' and 'sysv_abi' exclude each other")),
            (true, false) => Ok(self.unit.types.with_convention(ty, Convention::Microsoft)),
            (false, _) => Ok(ty),
        }
    }

    /// Applies attributes that stand inside a declarator, where the type so far is `ty`. As in gcc,
    /// those that only a declaration can have are passed on to `outer`, unless a pointer comes next.
    pub fn with_inner_attributes(
        &mut self,
        mut ty: Type,
        mut inner: Attributes,
        next: Inward,
        outer: &mut Attributes,
        pos: Pos,
    ) -> Result<Type> {
        let is_callable = self.types().is_function(self.types().pointee(ty).unwrap_or(ty));
        if is_callable || next != Inward::Function {
            ty = self.with_convention(ty, &mut inner, pos)?;
        }
        let types = self.types();
        let is_function = types.is_function(ty);
        let of_function = inner.take_those_of_function_types();
        if next == if is_callable { Inward::Name } else { Inward::Function } {
            outer.merge(&of_function);
        }

        if types.pointee(ty).is_some() {
            self.require_pointer_mode(std::mem::take(&mut inner.mode), pos)?;
        }
        ty = self.with_machine_attributes(ty, &inner, pos)?;
        if !is_function {
            ty = self.with_type_attributes(ty, &inner);
            inner.align = 0;
        }
        let makes_new_type = inner.type_align.is_some()
            || inner.has(Marks::MAYBE_UNUSED)
            || inner.has(Marks::MAY_ALIAS);
        if makes_new_type && ty.has(Qualifiers::ATOMIC) {
            // As in gcc, that type is made atomic afresh, and so is aligned as atomics need.
            ty = self.unit.types.qualify(ty.unqualified(), ty.qualifiers);
        }
        outer.marks |= inner.marks & Marks::MAYBE_UNUSED;

        let for_types = Marks::MAY_ALIAS | Marks::TRANSPARENT_UNION | Marks::MAYBE_UNUSED;
        let rest = Attributes {
            marks: inner.marks - for_types,
            mode: Symbol::EMPTY,
            notice: None,
            type_align: None,
            ..inner
        };
        let mut passed = Attributes {
            notes: rest.notes,
            are_written: rest.are_written,
            ..Attributes::default()
        };
        if next != Inward::Pointer {
            passed = Attributes { marks: rest.marks - Marks::PACKED, visibility: None, ..rest };
        }
        if passed != rest {
            let message = "the attribute is ignored, because it applies to a type here, and not to the declaration";
            self.session.warn(Warning::Attributes, pos, message);
        }
        outer.merge(&passed);
        Ok(ty)
    }

    /// The attributes of the function or variable that the argument of `copy` names.
    pub fn attributes_of(&self, original: ExprId) -> Result<Attributes> {
        match self.kind(original) {
            ExprKind::Address(named) => self.attributes_of(named),
            ExprKind::Global(global) => {
                let (global, types) = (&self.unit.globals[global], self.types());
                let function = types.as_function(types.pointee(global.ty).unwrap_or(global.ty));
                let allocation_size = function.and_then(|function| function.allocation_size);
                Ok(Attributes { allocation_size, ..global.attributes })
            }
            _ => Err(self.error(
                self.extent(original),
                "'copy' is supported only from a function or a global variable",
            )),
        }
    }

    /// The type that `typeof` gives an expression, which is evaluated if that is variably modified.
    pub fn type_of(&mut self, expr: ExprId) -> Type {
        let mut ty = self.exact_type(expr);
        ty.qualifiers -= Qualifiers::REVERSED;
        if self.types().is_variably_modified(ty) {
            let evaluated = self.decay(expr);
            self.lengths.push(evaluated);
        }
        ty
    }
}
