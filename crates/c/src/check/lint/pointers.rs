//! Casts and conversions of pointers that lose a qualifier, an alignment or a type.

use crate::ast::{ExprId, ExprKind};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::check::convert::Purpose;
use crate::diagnostics::{Place, Warning};
use crate::source::Pos;
use crate::types::{FunctionType, Qualifiers, Type, TypeKind};

const PROTECTIONS: Qualifiers = Qualifiers::CONST.union(Qualifiers::VOLATILE);

impl Checker<'_> {
    pub(in crate::check) fn lint_cast(&self, operand: ExprId, to: Type, pos: Pos) {
        let (from, types) = (self.ty(operand), self.types());
        let report = |warning, problem: &str| {
            if self.wants(warning) {
                let place =
                    Place { subject: pos.into(), operands: [Some(self.extent(operand)), None] };
                let (from, to) = (self.quote_type_of(operand), self.quote(to));
                self.warn(warning, place, format_args!("the cast from {from} to {to} {problem}"));
            }
        };
        if matches!(self.kind(operand), ExprKind::Call(..))
            && self.class_of(from) != self.class_of(to)
        {
            report(Warning::BadFunctionCast, "makes another kind of value of a function's result");
        }
        let is_other_size = |it: Type| {
            types.kind(it) == TypeKind::Integer
                && !it.is(Type::BOOL)
                && types.size(it) != types.size(Type::VOID_POINTER)
        };
        let (source, target) = match (types.pointee(from), types.pointee(to)) {
            (Some(_), None) if is_other_size(to) => {
                return report(Warning::PointerToIntCast, "changes the size");
            }
            (None, Some(_)) if is_other_size(from) && !self.is_constant(operand) => {
                return report(Warning::IntToPointerCast, "changes the size");
            }
            (Some(source), Some(target)) => (source, target),
            _ => return,
        };
        match (types.as_function(source), types.as_function(target)) {
            (Some(a), Some(b)) if !self.are_called_alike(a, b) => {
                report(Warning::CastFunctionType, "changes how the function is called")
            }
            (Some(_), Some(_)) => {}
            (None, None) => {
                if self.wants(Warning::CastQual)
                    && let Some(problem) = self.lost_protection(operand, source, target)
                {
                    report(Warning::CastQual, problem);
                }
                if types.is_complete(source)
                    && types.is_complete(target)
                    && types.align(target) > types.align(source)
                {
                    let matters = !self.session.target.unaligned_access
                        || self.wants(Warning::CastAlignStrict);
                    matters.then(|| report(Warning::CastAlign, "needs a stricter alignment"));
                }
            }
            _ if self.is_null_pointer(operand) => {}
            _ => self
                .session
                .extension(pos, "a cast between pointers to a function and to an object"),
        }
    }

    fn class_of(&self, ty: Type) -> (std::mem::Discriminant<TypeKind>, bool) {
        (std::mem::discriminant(&self.types().kind(ty)), ty.is(Type::BOOL))
    }

    /// `void (*)(void)` stands for any function, and one pointer for another.
    pub(super) fn are_called_alike(&self, a: FunctionType, b: FunctionType) -> bool {
        let types = self.types();
        let is_generic = |it: FunctionType| {
            it.result.is(Type::VOID) && it.prototyped && types.parameters(it).is_empty()
        };
        let pass_alike = |a: Type, b: Type| {
            let are_integers =
                types.is_integer(a) && types.is_integer(b) && types.size(a) == types.size(b);
            types.is_pointer(a) && types.is_pointer(b)
                || are_integers
                    && (types.size(a) >= types.size(Type::INT)
                        || types.is_signed(a) == types.is_signed(b))
                || types.are_compatible_unqualified(a, b)
        };
        let (these, those) = (types.parameters(a), types.parameters(b));
        let shorter = if these.len() < those.len() { a } else { b };
        is_generic(a)
            || is_generic(b)
            || pass_alike(a.result, b.result)
                && these.iter().zip(those).all(|(&a, &b)| pass_alike(a, b))
                && (these.len() == those.len() || shorter.variadic || !shorter.prototyped)
    }

    /// Under `-Wwrite-strings`, a literal counts as `const`.
    pub(in crate::check) fn is_protected_literal(&self, pointer: ExprId) -> bool {
        let is_literal = |it| matches!(self.kind(it), ExprKind::Address(text) if matches!(self.kind(text), ExprKind::String(_)));
        self.wants(Warning::WriteStrings)
            && match self.kind(pointer) {
                ExprKind::Conditional(_, then, otherwise) => {
                    is_literal(then) || is_literal(otherwise)
                }
                _ => is_literal(pointer),
            }
    }

    fn lost_protection(
        &self,
        operand: ExprId,
        mut source: Type,
        mut target: Type,
    ) -> Option<&'static str> {
        let types = self.types();
        if self.is_protected_literal(operand) {
            source.qualifiers |= Qualifiers::CONST;
        }
        let (mut is_all_const, mut opens_hole) = (true, false);
        loop {
            let [own, wanted] = [source, target].map(|it| it.qualifiers & PROTECTIONS);
            if types.is_array(target) {
                return None;
            }
            if !wanted.contains(own) {
                return Some("discards a qualifier");
            }
            opens_hole |= wanted != own && !is_all_const;
            is_all_const &= wanted.contains(Qualifiers::CONST);
            match (types.pointee(source), types.pointee(target)) {
                (Some(a), Some(b)) => (source, target) = (a, b),
                _ => {
                    return (opens_hole && source.is(target))
                        .then_some("adds a qualifier behind a pointer that is not 'const'");
                }
            }
        }
    }

    /// `pointer` is converted as if by assignment.
    #[inline]
    pub(in crate::check) fn lint_packed_address(&self, pointer: ExprId, to: Type) {
        let types = self.types();
        if let ExprKind::Address(object) = self.kind(pointer)
            && let object = self.array_around(object)
            && let ExprKind::Member(whole, id) = self.kind(object)
            && let Some(target) = types.pointee(to).filter(|&it| types.is_complete(it))
            && let field = &types.fields[id]
            && field.align < types.align(target).min(types.align(field.ty))
            && (types.align(self.ty(whole)) < types.align(target)
                || !field.offset.is_multiple_of(types.align(target).into()))
            && self.attributes_of_operand(object).has(Marks::PACKED)
        {
            let message = format_args!(
                "'{}' is packed, so a pointer to it may be misaligned",
                self.session.text(field.name)
            );
            self.warn(Warning::AddressOfPackedMember, self.extent(pointer), message);
        }
    }

    /// `pointer` is converted as if by assignment. As in gcc, the library may handle any bytes.
    pub(in crate::check) fn lint_storage_orders(
        &self,
        pointer: ExprId,
        to: Type,
        purpose: Purpose,
    ) {
        let types = self.types();
        let is_reversed = |pointer| {
            let record = types.as_record(types.pointee(pointer)?);
            Some(record.is_some_and(|id| types.records[id].is_reversed))
        };
        if is_reversed(self.ty(pointer)).zip(is_reversed(to)).is_none_or(|(a, b)| a == b) {
            return;
        }
        let is_for_library = match purpose {
            Purpose::Parameter(_, id) => {
                let callee = &self.unit.globals[id];
                callee.is_builtin || self.session.library_function(callee.name).is_some()
            }
            // Built-ins get their arguments so, like the functions that are called through pointers.
            _ => matches!(purpose, Purpose::Argument(_)),
        };
        let is_fresh = match self.kind(self.without_conversions(pointer)) {
            ExprKind::Call(callee, _) => self.attributes_of_operand(callee).has(Marks::MALLOC),
            kind => matches!(kind, ExprKind::Primitive(..)),
        };
        if !is_for_library && !is_fresh && !self.is_null_pointer(pointer) {
            let (from, to) = (self.quote_type_of(pointer), self.quote(to.unqualified()));
            let message =
                format_args!("{purpose} converts {from} to {to}, which has another storage order");
            self.warn(Warning::ScalarStorageOrder, self.extent(pointer), message);
        }
    }

    /// The address of `object` is taken, or it decays.
    pub(in crate::check) fn lint_reversed_array(&self, object: ExprId) {
        if self.types().innermost_element(self.ty(object)).has(Qualifiers::REVERSED) {
            let message = "this takes the address of an array in reversed storage order";
            self.warn(Warning::ScalarStorageOrder, self.extent(object), message);
        }
    }

    fn array_around(&self, mut element: ExprId) -> ExprId {
        while let ExprKind::Element(array, _) = self.kind(element) {
            element = array;
        }
        element
    }

    /// `*(T *)&object`, where the optimizer may take the two types to be apart.
    #[inline]
    pub(in crate::check) fn lint_punning(&self, pointer: ExprId, seen: Type) {
        let ExprKind::Convert(address) = self.kind(pointer) else { return };
        let ExprKind::Address(object) = self.kind(address) else { return };
        let (types, own) = (self.types(), self.ty(object));
        let is_in_union = matches!(self.kind(object), ExprKind::Member(_, id) if types.records[types.fields[id].record].is_union);
        let is_strict = |it: Type| types.is_scalar(it) && types.size(it) > 1 && !it.may_alias;
        if self.options.strict_aliasing
            && self.options.optimize
            && is_strict(own)
            && is_strict(seen)
            && !is_in_union
            && !(types.is_pointer(own) && types.is_pointer(seen))
            && matches!(self.kind(self.whole_of(object)), ExprKind::Local(_) | ExprKind::Global(_))
            && types.underlying(own).to_unsigned() != types.underlying(seen).to_unsigned()
            && self.watches(Warning::StrictAliasing)
        {
            let (own, seen) = (self.quote_type_of(object), self.quote(seen.unqualified()));
            let message = format_args!(
                "an object of type {own} is used as {seen}, which breaks the rules of aliasing"
            );
            self.warn(Warning::StrictAliasing, self.extent(pointer), message);
        }
    }
}
