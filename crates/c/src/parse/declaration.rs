//! Declarations and function definitions.

use super::Parser;
use super::declarator::{Declarator, Naming};
use super::specifiers::Specifiers;
use crate::ast::{Declared, GlobalId, LocalId};
use crate::attributes::{Attributes, Marks};
use crate::check::{Declaration, Parameters, Storage};
use crate::diagnostics::{Result, Warning};
use crate::token::Kind;

impl Parser<'_, '_> {
    pub(super) fn external_declaration(&mut self) -> Result<()> {
        match self.token.kind {
            Kind::Semicolon => {
                self.session.extension(self.advance().pos, "a ';' on its own outside a function")
            }
            Kind::Extension => drop(self.advance()),
            Kind::StaticAssert => self.static_assert()?,
            Kind::Asm => self.top_level_asm()?,
            Kind::Pragma => self.directive(true)?,
            Kind::Identifier | Kind::Star | Kind::LeftParen | Kind::LeftBracket => {
                self.declaration(Attributes::default())?
            }
            _ if self.starts_specifiers(self.token) => self.declaration(Attributes::default())?,
            _ => return Err(self.unexpected("a declaration")),
        }
        Ok(())
    }

    pub(super) fn static_assert(&mut self) -> Result<()> {
        let pos = self.advance().pos;
        let (value, message) = self.parenthesized(|parser| {
            let value = parser.constant_expression("the assertion")?;
            Ok((value, if parser.eat(Kind::Comma) { Some(parser.string_bytes()?) } else { None }))
        })?;
        if value == 0 {
            let message = message
                .map(|text| format!(": \"{}\"", String::from_utf8_lossy(&text)))
                .unwrap_or_default();
            return Err(self.session.error(pos, format_args!("static assertion failed{message}")));
        }
        self.expect(Kind::Semicolon).map(drop)
    }

    /// A declaration with its semicolon, or a function definition.
    pub(super) fn declaration(&mut self, attributes: Attributes) -> Result<()> {
        let lengths = self.check.lengths_mark();
        let mut simd_directives = std::mem::take(&mut self.simd_directives);
        let common = self.specifiers(attributes)?;
        if self.at(Kind::Semicolon) {
            if !common.has_tag || common.storage != Storage::None {
                let message = if common.has_tag {
                    "the storage class applies to nothing"
                } else {
                    "the declaration does not declare anything"
                };
                self.session.warn(Warning::Constraint, common.pos, message);
            }
            self.advance();
            self.check.emit_lengths(lengths);
            return Ok(());
        }
        let is_file_scope = self.check.is_file_scope();
        let constant_lengths =
            is_file_scope || matches!(common.storage, Storage::Static | Storage::Extern);
        let (mut specifiers, mut is_first) = (common, true);
        loop {
            let first_local = self.check.unit.locals.next_key();
            let Declarator { mut declaration, parameters, .. } =
                self.declarator(&specifiers, Naming::Required, constant_lengths)?;
            if !simd_directives.is_empty() {
                self.request_variants(
                    std::mem::take(&mut simd_directives),
                    &declaration,
                    parameters.as_ref(),
                )?;
            }
            let has_names =
                parameters.as_ref().is_some_and(|it| !it.prototyped && !it.locals.is_empty());
            let is_defined = |parameters: &Parameters| is_first && self.starts_body(parameters);
            let is_definition = parameters.as_ref().is_some_and(is_defined);
            if let Some(parameters) = &parameters {
                if is_file_scope || !is_definition {
                    self.check.lint_signature(&mut declaration, parameters);
                }
                (!is_definition)
                    .then(|| self.check.lint_parameter_list(parameters, declaration.pos));
            } else {
                self.check.note_declared_by_type_name(&declaration);
            }
            if let Some(parameters) = parameters.filter(|_| is_definition) {
                if !is_file_scope {
                    self.check.emit_lengths(lengths);
                    return self.nested_definition(&declaration, &parameters, first_local);
                }
                self.check.lint_definition(&declaration, &parameters);
                let function = self.check.declare_function(&declaration, &parameters)?;
                return self.function_definition(function, &parameters);
            }
            if has_names {
                self.session.warn(
                    Warning::Constraint,
                    declaration.pos,
                    "the parameters have names but no types, which only a definition allows",
                );
            }
            self.init_declarator(&specifiers, declaration, lengths)?;
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon).map(drop);
            }
            (specifiers, is_first) = (common, false);
            self.attributes(&mut specifiers.attributes)?;
        }
    }

    fn starts_body(&self, parameters: &Parameters) -> bool {
        let has_names = !parameters.prototyped && !parameters.locals.is_empty();
        self.at(Kind::LeftBrace) || (has_names && self.starts_specifiers(self.token))
    }

    fn init_declarator(
        &mut self,
        specifiers: &Specifiers,
        mut declaration: Declaration,
        lengths: usize,
    ) -> Result<()> {
        let mut inferred_from = None;
        if specifiers.inferred {
            self.expect(Kind::Assign)?;
            let value = self.assignment().and_then(|value| self.check.value(value))?;
            declaration.ty = self.check.qualified(
                self.check.exact_type(value).unqualified(),
                specifiers.ty.qualifiers,
                declaration.pos,
            )?;
            inferred_from = Some(value);
        }
        if declaration.attributes.has(Marks::CONSTEXPR) {
            declaration.ty = self.check.constexpr_type(declaration.ty, declaration.pos)?;
        }
        self.check.lint_declaration(&declaration, inferred_from.is_some() || self.at(Kind::Assign));
        let declared = self.check.declare(&declaration)?;
        self.check.emit_lengths(lengths);
        let (ty, pos) = (self.check.declared_type(declared), declaration.pos);
        let initializer = match inferred_from {
            Some(value) => {
                let mut builder = self.check.begin_initializer(ty, pos)?;
                self.check.initialize(&mut builder, value)?;
                Some(self.check.finish_initializer(builder, pos)?)
            }
            None if self.at(Kind::Assign) && declaration.storage == Storage::Typedef => {
                return Err(self.unexpected("';'"));
            }
            None if self.eat(Kind::Assign) => {
                if let Declared::Local(local) = declared
                    && self.check.types().has_variable_size(ty)
                    && (self.token.kind, self.peek().kind) == (Kind::LeftBrace, Kind::RightBrace)
                {
                    self.advance();
                    self.advance();
                    self.check.define(declared, &declaration, None)?;
                    return self.check.clear_variable_object(local, pos);
                }
                let is_static = !matches!(declared, Declared::Local(_));
                let outer = std::mem::replace(&mut self.check.demands_constant, is_static);
                let initializer = self.initializer(ty, pos);
                self.check.demands_constant = outer;
                Some(initializer?)
            }
            None => None,
        };
        self.check.define(declared, &declaration, initializer)
    }

    fn nested_definition(
        &mut self,
        declaration: &Declaration,
        parameters: &Parameters,
        first_local: LocalId,
    ) -> Result<()> {
        self.check.check_definable(parameters)?;
        let function = self.check.begin_nested(declaration, first_local)?;
        let outer = std::mem::take(&mut self.in_statement_expression);
        let result = self.nested(|parser| parser.function_definition(function, parameters));
        self.in_statement_expression = outer;
        result.and_then(|()| self.check.end_nested(function, first_local))
    }

    fn function_definition(&mut self, function: GlobalId, parameters: &Parameters) -> Result<()> {
        self.check.reopen_parameters(parameters);
        while self.starts_specifiers(self.token) {
            self.old_style_declaration()?;
        }
        self.check.check_defined_parameters(parameters);
        self.check.begin_function(function, parameters)?;
        self.expect(Kind::LeftBrace)?;
        self.block_items()?;
        self.check.finish_function(self.token.pos)?;
        self.advance();
        Ok(())
    }

    fn old_style_declaration(&mut self) -> Result<()> {
        let specifiers = self.specifiers(Attributes::default())?;
        while !self.at(Kind::Semicolon) {
            let declarator = self.declarator(&specifiers, Naming::OldStyle, false)?;
            self.check.old_style_parameter(&declarator.declaration, declarator.array_qualifiers)?;
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::Semicolon).map(drop)
    }
}
