//! Declarators, parameter lists and type names.
//!
//! A declarator's steps are pushed from the name outwards, and applied to the specifiers' type in
//! the opposite order: `*(*f)(void)` pushes pointer, function, pointer.

use smallvec::SmallVec;

use super::Parser;
use super::specifiers::{Specifiers, qualifier};
use crate::attributes::{Attributes, Marks};
use crate::check::{Declaration, Inward, Parameters, Storage};
use crate::diagnostics::{Result, Warning};
use crate::names::Symbol;
use crate::options::Standard;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Length, Qualifiers, Type};

pub enum Derivation {
    Pointer(Qualifiers, Pos),
    Array(Length, Brackets, Pos),
    Function(Parameters, Pos),
    /// Those after a `*` or a `(`.
    Attributes(Box<Attributes>, Pos),
    /// `[[…]]` after a `]` or a parameter list, which never pass on to the declaration.
    TypeAttributes(Box<Attributes>, Pos),
}

/// What only a parameter's brackets may hold.
pub struct Brackets {
    qualifiers: Qualifiers,
    is_static: bool,
    has_star: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    /// Of a parameter in an old-style definition.
    OldStyle,
    /// Of one in a prototype, where it is optional.
    Parameter,
    Forbidden,
}

impl Naming {
    fn is_required(self) -> bool {
        matches!(self, Naming::Required | Naming::OldStyle)
    }
}

pub struct Declarator {
    pub declaration: Declaration,
    /// If the step next to the name is a parameter list.
    pub parameters: Option<Parameters>,
    /// If that step is an array: the qualifiers that a parameter's pointer gets.
    pub array_qualifiers: Qualifiers,
    /// Where it has `[*]`.
    unspecified_length: Option<Pos>,
}

/// The storage class in a type name, which only a compound literal's may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LiteralStorage {
    None,
    Register,
    Static,
    ThreadLocal,
    Constexpr,
}

impl Parser<'_, '_> {
    /// Reads a declarator with the `asm` name and attributes after it. `constant_lengths` asks for
    /// every effort to make its arrays' lengths constant.
    pub(super) fn declarator(
        &mut self,
        specifiers: &Specifiers,
        naming: Naming,
        constant_lengths: bool,
    ) -> Result<Declarator> {
        let &Specifiers { ty, storage, thread_local, inline, attributes, .. } = specifiers;
        let (name, pos, asm_name) = (Symbol::EMPTY, self.token.pos, Symbol::EMPTY);
        let declaration =
            Declaration { name, pos, ty, storage, thread_local, inline, attributes, asm_name };
        let mut declarator = Declarator {
            declaration,
            parameters: None,
            array_qualifiers: Qualifiers::empty(),
            unspecified_length: None,
        };
        let declaration = &mut declarator.declaration;
        let first = self.derivations.len();
        self.derivations_of(declaration, naming, constant_lengths)?;
        if naming == Naming::Required && self.eat(Kind::Asm) {
            let name = self.parenthesized(Self::string_bytes)?;
            declaration.asm_name =
                self.session.intern_copy(name.strip_prefix(b"*").unwrap_or(&name));
        }
        self.attributes_applied_first(&mut declaration.attributes)?;
        if self.next_step(first) != Inward::Name {
            self.check
                .require_pointer_mode(std::mem::take(&mut declaration.attributes.mode), pos)?;
        }
        let mut ty =
            self.check.with_machine_attributes(ty, &declaration.attributes, declaration.pos)?;
        while self.derivations.len() > first
            && let Some(derivation) = self.derivations.pop()
        {
            if !matches!(derivation, Derivation::Attributes(..) | Derivation::TypeAttributes(..)) {
                (declarator.parameters, declarator.array_qualifiers) = (None, Qualifiers::empty());
            }
            ty = match derivation {
                Derivation::Attributes(attributes, pos) => {
                    let (next, outer) =
                        (self.next_step(first), &mut declarator.declaration.attributes);
                    self.check.with_inner_attributes(ty, *attributes, next, outer, pos)?
                }
                Derivation::TypeAttributes(mut attributes, pos) => {
                    if self.next_step(first) == Inward::Name {
                        declarator
                            .declaration
                            .attributes
                            .merge(&attributes.take_those_of_function_types());
                    }
                    let outer = &mut declarator.declaration.attributes;
                    self.check.with_inner_attributes(
                        ty,
                        *attributes,
                        Inward::Pointer,
                        outer,
                        pos,
                    )?
                }
                Derivation::Pointer(qualifiers, pos) => {
                    self.check.pointer_type(ty, qualifiers, pos)?
                }
                Derivation::Array(length, brackets, pos) => {
                    let is_adjusted = matches!(naming, Naming::Parameter | Naming::OldStyle)
                        && self.next_step(first) == Inward::Name;
                    if !is_adjusted && (brackets.is_static || !brackets.qualifiers.is_empty()) {
                        return Err(self.session.error(pos, "'static' and qualifiers in brackets are allowed only for a parameter's outermost array"));
                    }
                    if brackets.has_star && naming != Naming::Parameter {
                        return Err(self
                            .session
                            .error(pos, "'[*]' is allowed only in a prototype"));
                    }
                    declarator.array_qualifiers = brackets.qualifiers;
                    declarator.unspecified_length =
                        declarator.unspecified_length.or(brackets.has_star.then_some(pos));
                    self.check.array_type(ty, length, pos)?
                }
                Derivation::Function(parameters, pos) => {
                    if naming != Naming::Required || self.next_step(first) != Inward::Name {
                        self.check.lint_parameter_list(&parameters, pos);
                    }
                    self.check.function_type(ty, declarator.parameters.insert(parameters), pos)?
                }
            };
        }
        if let Some(name) =
            specifiers.deprecated.filter(|_| declarator.declaration.attributes.notice.is_none())
        {
            self.give_typedef_notice(name);
        }
        ty.may_alias |= declarator.declaration.attributes.has(Marks::MAY_ALIAS);
        let attributes = &mut declarator.declaration.attributes;
        if attributes.allocation_size.is_some() || attributes.format.is_some() {
            let size = attributes.allocation_size.take();
            ty = self.check.unit.types.with_call_attributes(ty, size, attributes.format);
        }
        let non_null = attributes.contract.non_null;
        if !non_null.is_empty()
            && (storage == Storage::Typedef || self.check.types().is_pointer(ty))
        {
            ty = self.check.unit.types.with_non_null(ty, non_null);
        }
        declarator.declaration.ty = self.check.with_convention(ty, attributes, pos)?;
        Ok(declarator)
    }

    /// What is applied next, of the declarator whose steps start at `first`.
    fn next_step(&self, first: usize) -> Inward {
        let step = self.derivations[first..].iter().rev().find_map(|step| match step {
            Derivation::Pointer(..) => Some(Inward::Pointer),
            Derivation::Array(..) => Some(Inward::Array),
            Derivation::Function(..) => Some(Inward::Function),
            Derivation::Attributes(..) | Derivation::TypeAttributes(..) => None,
        });
        step.unwrap_or(Inward::Name)
    }

    /// Reads the attributes after a `*` or a `(`, and adds them to any that were read before.
    #[inline]
    fn inner_attributes(&mut self, inner: &mut Option<Box<Attributes>>) -> Result<()> {
        if self.at_attribute() { self.attributes(inner.get_or_insert_default()) } else { Ok(()) }
    }

    fn push_attributes(
        &mut self,
        inner: Option<Box<Attributes>>,
        outer: &mut Attributes,
        pos: Pos,
    ) {
        if let Some(mut inner) = inner {
            // Wherever it stands, `vector_size` is about the type in the specifiers.
            outer.vector_bytes = outer.vector_bytes.max(std::mem::take(&mut inner.vector_bytes));
            self.derivations.push(Derivation::Attributes(inner, pos));
        }
    }

    fn derivations_of(
        &mut self,
        declaration: &mut Declaration,
        naming: Naming,
        mut constant_lengths: bool,
    ) -> Result<()> {
        let mut pointers: SmallVec<[_; 4]> = SmallVec::new();
        while self.at(Kind::Star) {
            let (pos, mut inner) = (self.advance().pos, None);
            pointers.push((self.qualifiers(&mut inner)?, inner, pos));
        }
        if self.at(Kind::Identifier) && naming != Naming::Forbidden {
            (declaration.name, declaration.pos) = (self.token.symbol, self.advance().pos);
        } else if self.at(Kind::LeftParen) {
            let (pos, mut inner) = (self.advance().pos, None);
            self.inner_attributes(&mut inner)?;
            let is_list = self.starts_specifiers(self.token)
                || self.at(Kind::RightParen)
                || self.at(Kind::Ellipsis);
            if is_list && !naming.is_required() {
                self.parameter_list(inner.map(|it| *it).unwrap_or_default(), pos)?;
            } else {
                let first = self.derivations.len();
                self.nested(|parser| parser.derivations_of(declaration, naming, constant_lengths))?;
                // In a block, what a pointer leads to may always be variable.
                constant_lengths = constant_lengths
                    && (self.check.is_file_scope()
                        || !self.derivations[first..]
                            .iter()
                            .any(|step| matches!(step, Derivation::Pointer(..))));
                self.expect(Kind::RightParen)?;
                self.push_attributes(inner, &mut declaration.attributes, pos);
            }
        } else if naming.is_required() {
            return Err(self.unexpected("an identifier or '('"));
        }
        let before_suffixes = self.derivations.len();
        loop {
            let pos = self.token.pos;
            if self.eat(Kind::LeftParen) {
                self.parameter_list(Attributes::default(), pos)?;
            } else if !self.at(Kind::LeftBracket) {
                break;
            } else if self.at_attribute() && self.derivations.len() > before_suffixes {
                let mut attributes = Box::default();
                self.attribute_specifier(&mut attributes)?;
                // They are applied after the suffix that they follow.
                let suffix = self.derivations.len() - 1;
                self.derivations.insert(suffix, Derivation::TypeAttributes(attributes, pos));
            } else if self.at_attribute() {
                self.attributes(&mut declaration.attributes)?;
            } else {
                self.array_suffix(constant_lengths)?;
            }
        }
        for (qualifiers, inner, pos) in pointers.into_iter().rev() {
            self.push_attributes(inner, &mut declaration.attributes, pos);
            self.derivations.push(Derivation::Pointer(qualifiers, pos));
        }
        Ok(())
    }

    fn qualifiers(&mut self, attributes: &mut Option<Box<Attributes>>) -> Result<Qualifiers> {
        let mut qualifiers = Qualifiers::empty();
        loop {
            self.inner_attributes(attributes)?;
            let Some(qualifier) = qualifier(self.token.kind) else { return Ok(qualifiers) };
            self.add_qualifier(&mut qualifiers, qualifier);
            self.advance();
        }
    }

    fn array_suffix(&mut self, constant_length: bool) -> Result<()> {
        let pos = self.advance().pos;
        let starts_static = self.eat(Kind::Static);
        let qualifiers = self.qualifiers(&mut None)?;
        let is_static = starts_static || self.eat(Kind::Static);
        let has_star = !is_static && self.at(Kind::Star) && self.peek().kind == Kind::RightBracket;
        let length = if !is_static && self.at(Kind::RightBracket) {
            Length::Unknown
        } else if has_star {
            self.advance();
            self.check.unspecified_length(pos)
        } else {
            let written = self.nested(Self::assignment)?;
            self.check.array_length(written, constant_length)?
        };
        self.expect(Kind::RightBracket)?;
        self.derivations.push(Derivation::Array(
            length,
            Brackets { qualifiers, is_static, has_star },
            pos,
        ));
        Ok(())
    }

    /// The `(` has been read, and perhaps the first parameter's attributes.
    fn parameter_list(&mut self, attributes: Attributes, pos: Pos) -> Result<()> {
        let mut parameters = Parameters::default();
        if self.at(Kind::RightParen) {
            let options = self.session.options;
            parameters.prototyped = options.standard >= Standard::C23 && !options.is_draft;
        } else {
            let lengths = self.check.lengths_mark();
            self.check.open_scope();
            let is_old_style = self.at(Kind::Identifier)
                && !self.starts_specifiers(self.token)
                && matches!(self.peek().kind, Kind::Comma | Kind::RightParen);
            if is_old_style {
                self.parameter_names(&mut parameters)?;
            } else {
                self.nested(|parser| parser.parameter_declarations(&mut parameters, attributes))?;
            }
            self.check.close_parameters(&mut parameters, lengths);
        }
        self.expect(Kind::RightParen)?;
        self.derivations.push(Derivation::Function(parameters, pos));
        Ok(())
    }

    fn parameter_names(&mut self, parameters: &mut Parameters) -> Result<()> {
        loop {
            let name = self.identifier()?;
            parameters.locals.push(self.check.parameter_name(name.symbol, name.pos)?);
            if !self.eat(Kind::Comma) {
                return Ok(());
            }
        }
    }

    fn parameter_declarations(
        &mut self,
        parameters: &mut Parameters,
        mut attributes: Attributes,
    ) -> Result<()> {
        parameters.prototyped = true;
        let mut forward = Vec::new();
        loop {
            if self.eat(Kind::Ellipsis) {
                if parameters.locals.is_empty() && self.session.options.standard < Standard::C23 {
                    self.session.warn(
                        Warning::Constraint,
                        self.previous.pos,
                        "before C23, '...' needs a parameter before it",
                    );
                }
                parameters.variadic = true;
                return Ok(());
            }
            if !self.starts_specifiers(self.token) && !self.at_attribute() {
                return Err(self.not_a_type("a parameter's type or '...'"));
            }
            let specifiers = self.specifiers(std::mem::take(&mut attributes))?;
            let Declarator { declaration, array_qualifiers, unspecified_length, .. } =
                self.declarator(&specifiers, Naming::Parameter, false)?;
            parameters.unspecified_length = parameters.unspecified_length.or(unspecified_length);
            if declaration.ty == Type::VOID
                && declaration.name.is_empty()
                && parameters.locals.is_empty()
                && self.at(Kind::RightParen)
            {
                return Ok(());
            }
            parameters.locals.push(self.check.parameter(
                &declaration,
                array_qualifiers,
                &forward,
            )?);
            if self.eat(Kind::Semicolon) {
                forward.extend(parameters.locals.drain(..));
            } else if !self.eat(Kind::Comma) {
                return Ok(());
            }
        }
    }

    #[cold]
    fn not_a_type(&mut self, wanted: &str) -> crate::diagnostics::Reported {
        if self.at(Kind::Identifier) {
            return self.check.unknown_name(self.token.symbol, self.token.pos, true);
        }
        self.unexpected(wanted)
    }

    pub(super) fn type_name(&mut self) -> Result<Type> {
        let pos = self.token.pos;
        match self.type_name_with_storage()? {
            (ty, LiteralStorage::None) => Ok(ty),
            _ => Err(self.session.error(pos, "a type name cannot have a storage class")),
        }
    }

    /// In C23, a compound literal's type may come with a storage class.
    pub(super) fn type_name_with_storage(&mut self) -> Result<(Type, LiteralStorage)> {
        if !self.starts_specifiers(self.token) {
            return Err(self.not_a_type("a type"));
        }
        let specifiers = self.specifiers(Attributes::default())?;
        let storage = match (specifiers.storage, specifiers.thread_local) {
            _ if specifiers.inferred => None,
            _ if specifiers.attributes.has(crate::attributes::Marks::CONSTEXPR) => {
                Some(LiteralStorage::Constexpr)
            }
            (Storage::None, false) => Some(LiteralStorage::None),
            (Storage::Register, false) => Some(LiteralStorage::Register),
            (Storage::Static, false) => Some(LiteralStorage::Static),
            (Storage::Static, true) => Some(LiteralStorage::ThreadLocal),
            (Storage::None, true) if self.check.is_file_scope() => {
                Some(LiteralStorage::ThreadLocal)
            }
            _ => None,
        };
        let storage = storage.ok_or_else(|| {
            self.session.error(specifiers.pos, "a type name cannot have a storage class")
        })?;
        let constant_lengths = self.check.is_file_scope() && !self.compares_types;
        let declaration =
            self.declarator(&specifiers, Naming::Forbidden, constant_lengths)?.declaration;
        let ty = self.check.with_type_attributes(declaration.ty, &declaration.attributes);
        Ok((ty, storage))
    }
}
