//! The constraints of C whose violation would not keep a program from being translated.
//!
//! As in gcc, some are errors, some are warnings, and those that GNU C lifts need `-pedantic`.

use super::scope::{Entity, Namespace};
use super::{Checker, Declaration, Parameters, Storage};
use crate::ast::{ExprId, ExprKind, GlobalId, Linkage};
use crate::attributes::Marks;
use crate::diagnostics::{Result, Warning};
use crate::options::Standard;
use crate::source::Pos;
use crate::types::{Length, Member, Qualifiers, Type, TypeKind};

/// What a declarator declares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    Parameter,
    Member,
    BitField,
}

impl Checker<'_> {
    fn violation(&self, declaration: &Declaration, problem: &str) {
        let name = self.session.text(declaration.name);
        self.session.warn(Warning::Constraint, declaration.pos, format_args!("'{name}' {problem}"));
    }

    /// `_Alignas` and `inline` where they mean nothing.
    #[inline]
    pub(super) fn check_specifiers(&self, declaration: &Declaration, role: Role) -> Result<()> {
        let &Declaration { ty, storage, inline, ref attributes, .. } = declaration;
        let may_be_in_segment =
            matches!(storage, Storage::Typedef | Storage::Static | Storage::Extern)
                || role == Role::Ordinary && self.is_file_scope();
        if !may_be_in_segment && self.types().innermost_element(ty).has(Qualifiers::SEGMENTS) {
            return Err(
                self.declaration_error(declaration, "is not static, and so cannot be in a segment")
            );
        }
        if attributes.alignas > 0 {
            let is_object =
                matches!(role, Role::Ordinary | Role::Member) && !self.types().is_function(ty);
            if !is_object || matches!(storage, Storage::Typedef | Storage::Register) {
                return Err(self.declaration_error(
                    declaration,
                    "is not the kind of object that '_Alignas' applies to",
                ));
            }
            if attributes.alignas < self.least_align(ty) {
                return Err(self.declaration_error(
                    declaration,
                    "needs more alignment than '_Alignas' gives it",
                ));
            }
        }
        if inline || attributes.has(Marks::NO_RETURN_KEYWORD) {
            if role != Role::Ordinary
                || storage == Storage::Typedef
                || !self.types().is_function(ty)
            {
                self.violation(
                    declaration,
                    "is not a function, and cannot be 'inline' or '_Noreturn'",
                );
            } else if self.session.options.hosted && self.session.bytes(declaration.name) == b"main"
            {
                self.violation(declaration, "cannot be 'inline' or '_Noreturn'");
            }
        }
        if role == Role::BitField && ty.has(Qualifiers::ATOMIC) {
            return Err(
                self.declaration_error(declaration, "is a bit-field, and cannot be '_Atomic'")
            );
        }
        Ok(())
    }

    /// A body that is only for inlining is one of several copies, which must not differ.
    pub(super) fn check_use_of_static(&self, id: GlobalId, pos: Pos) {
        let (global, Some(state)) = (&self.unit.globals[id], &self.function) else { return };
        let user = &self.unit.globals[state.global];
        if !user.inline
            || user.is_replaceable(self.session.gnu89_inline())
            || !user.is_inline_only(self.session.gnu89_inline())
        {
            return;
        }
        let is_constant = self.types().innermost_element(global.ty).has(Qualifiers::CONST);
        if global.linkage == Linkage::Internal || global.linkage == Linkage::None && !is_constant {
            let [name, user] = [global.name, user.name].map(|it| self.session.text(it));
            let message = format!(
                "'{name}' is static, but is used in the inline function '{user}', which is not"
            );
            self.inline_violations.borrow_mut().push((state.global, pos, message));
        }
    }

    /// A later declaration may have made the function's body its real one.
    pub(super) fn report_inline_violations(&self) {
        for (function, pos, message) in self.inline_violations.take() {
            if self.unit.globals[function].is_inline_only(self.session.gnu89_inline()) {
                self.session.warn_in_hindsight(Warning::Constraint, pos, message);
            }
        }
    }

    /// Refuses the address of a register variable, or of a part of one.
    pub(super) fn check_addressable(&self, mut object: ExprId) -> Result<()> {
        let extent = self.extent(object);
        while let ExprKind::Member(whole, _) | ExprKind::Element(whole, _) = self.kind(object) {
            object = whole;
        }
        let is_local_register =
            matches!(self.kind(object), ExprKind::Local(id) if self.unit.locals[id].is_register);
        if is_local_register || self.global_register(object).is_some() {
            return Err(self.error(extent, "cannot take the address of a register variable"));
        }
        Ok(())
    }

    pub(super) fn check_members(&self, ty: Type, members: &[Member], pos: Pos) -> Result<()> {
        let types = self.types();
        let is_flexible = |ty: Type| matches!(types.kind(ty), TypeKind::Array(_, Length::Unknown));
        let is_union = types.as_record(ty).is_some_and(|id| types.records[id].is_union);
        for (index, member) in members.iter().enumerate() {
            let problem = match is_flexible(member.ty) {
                true if is_union => "cannot be in a union",
                true if index + 1 < members.len() => "must be the last member of a struct",
                true if members[..index]
                    .iter()
                    .all(|it| it.name.is_empty() && it.width.is_some()) =>
                {
                    "must follow a named member"
                }
                _ => {
                    let last =
                        types.as_record(member.ty).and_then(|id| types.records[id].fields().last());
                    if !is_union && last.is_some_and(|id| is_flexible(types.fields[id].ty)) {
                        self.session
                            .extension(member.pos, "a member that ends in a flexible array");
                    }
                    continue;
                }
            };
            return Err(self.error(member.pos, format_args!("a flexible array member {problem}")));
        }
        members
            .is_empty()
            .then(|| self.session.extension(pos, "a struct or union without members"));
        Ok(())
    }

    /// Follows the declaration in a `for`, which has a scope to itself.
    pub fn check_loop_declaration(&self) -> Result<()> {
        if self.session.options.standard >= Standard::C23 {
            return Ok(());
        }
        for binding in self.scopes.current() {
            match binding.entity {
                Entity::Global(id) if self.unit.globals[id].attributes.has(Marks::IMPLICIT) => {}
                Entity::Tag(ty) if !self.types().is_complete(ty) => {}
                Entity::Local(_) | Entity::Label(_) => {}
                _ => {
                    let name = self.session.text(binding.name);
                    return Err(self.error(
                        binding.pos,
                        format_args!(
                            "a 'for' may declare only automatic variables, and '{name}' is none"
                        ),
                    ));
                }
            }
        }
        Ok(())
    }

    /// Precedes the end of a parameter list's scope.
    pub(super) fn check_parameter_scope(&self) {
        for binding in self.scopes.current() {
            if let Entity::Tag(ty) = binding.entity {
                let message = format_args!(
                    "'{}' is declared inside a parameter list, and will not be visible outside it",
                    self.spell(ty)
                );
                self.session.warn(Warning::Unnamed, binding.pos, message);
            }
        }
    }

    pub fn check_defined_parameters(&self, parameters: &Parameters) {
        let standard = self.session.options.standard;
        for (id, local) in parameters.locals.iter().map(|&id| (id, &self.unit.locals[id])) {
            if local.name.is_empty() && standard < Standard::C23 {
                self.session.extension(local.pos, "a parameter without a name in a definition");
            } else if !parameters.prototyped && !self.typed_parameters.contains(&id) {
                let warning = if standard >= Standard::C99 {
                    Warning::ImplicitInt
                } else {
                    Warning::MissingParameterType
                };
                let message = format_args!(
                    "the type of '{}' defaults to 'int'",
                    self.session.text(local.name)
                );
                self.session.warn(warning, local.pos, message);
            }
        }
    }

    /// `earlier` are the types of the associations before it.
    pub fn check_association(&self, ty: Type, earlier: &[Type], pos: Pos) -> Result<()> {
        let types = self.types();
        if !types.is_complete(ty) || types.is_variably_modified(ty) {
            return Err(self.error(
                pos,
                format_args!(
                    "'_Generic' cannot select on {}, whose size is not a constant",
                    self.quote(ty)
                ),
            ));
        }
        if earlier.iter().any(|&it| types.are_compatible(it, ty)) {
            return Err(self.error(
                pos,
                format_args!("'_Generic' has two associations for {}", self.quote(ty)),
            ));
        }
        Ok(())
    }

    pub fn require_undefined(&self, ty: Type, pos: Pos) -> Result<()> {
        if !self.types().is_complete(ty) {
            return Ok(());
        }
        let reported = self.error(pos, format_args!("redefinition of '{}'", self.spell(ty)));
        let tag = match self.types().kind(ty) {
            TypeKind::Record(id) => self.types().records[id].tag,
            TypeKind::Enum(id) => self.types().enums[id].tag,
            _ => return Err(reported),
        };
        if let Some(earlier) = self.scopes.find(Namespace::Tag, tag) {
            self.session.note(earlier.pos, "the earlier declaration is here");
        }
        Err(reported)
    }
}
