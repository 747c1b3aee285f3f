//! Declarations that say too little, say it twice, or disagree with an earlier one.

use crate::ast::{ExprId, GlobalId, Linkage, LocalId};
use crate::attributes::{ArgumentSet, Marks};
use crate::check::scope::Entity;
use crate::check::{Checker, Declaration, Parameters, Storage};
use crate::diagnostics::Warning;
use crate::options::Standard;
use crate::source::Pos;
use crate::types::{FunctionType, Length, Qualifiers, Type};

/// The priorities of constructors up to this one are the system's.
const LAST_RESERVED_PRIORITY: u16 = 100;

/// The attributes that callers of an alias would gain by, with their names.
const PROMISES: [(Marks, &str); 6] = [
    (Marks::COLD, "cold"),
    (Marks::CONST, "const"),
    (Marks::MALLOC, "malloc"),
    (Marks::NO_RETURN, "noreturn"),
    (Marks::NO_THROW, "nothrow"),
    (Marks::PURE, "pure"),
];

impl Checker<'_> {
    fn report_declared(&self, warning: Warning, declaration: &Declaration, problem: &str) {
        if self.wants(warning) {
            self.warn(
                warning,
                declaration.pos,
                format_args!("'{}' {problem}", self.session.text(declaration.name)),
            );
        }
    }

    /// A function declarator that is not that of a definition.
    pub fn lint_parameter_list(&self, parameters: &Parameters, pos: Pos) {
        if !parameters.prototyped && parameters.locals.is_empty() {
            self.warn(
                Warning::StrictPrototypes,
                pos,
                "'()' is no prototype, and lets any arguments pass; write '(void)' for none",
            );
        }
    }

    pub(in crate::check) fn lint_result_type(&self, result: Type, pos: Pos) {
        if result.has(Qualifiers::CONST | Qualifiers::VOLATILE) && !result.is(Type::VOID) {
            self.warn(
                Warning::IgnoredQualifiers,
                pos,
                "a qualifier on a function's result means nothing",
            );
        }
    }

    /// Precedes any declaration but a function's definition.
    pub fn lint_declaration(&self, declaration: &Declaration, has_initializer: bool) {
        let &Declaration { name, ty, storage, .. } = declaration;
        let is_function = self.types().is_function(ty);
        if storage == Storage::Typedef {
            return;
        }
        if !self.is_file_scope()
            && storage != Storage::Auto
            && (is_function || storage == Storage::Extern)
        {
            self.report_declared(
                Warning::NestedExterns,
                declaration,
                "is external, but is declared inside a function",
            );
        }
        let is_const = self.types().innermost_element(ty).has(Qualifiers::CONST);
        if storage == Storage::Extern && has_initializer && self.is_file_scope() && !is_const {
            self.report_declared(
                Warning::Unnamed,
                declaration,
                "is 'extern', but its initializer makes this its definition",
            );
        }
        if self.wants(Warning::LargerThan)
            && let Some(limit) = self.session.limit_of(Warning::LargerThan)
            && self.types().size(ty) > limit
            && !is_function
            && storage != Storage::Extern
        {
            self.report_declared(
                Warning::LargerThan,
                declaration,
                &format!("has {} bytes, which is more than {limit}", self.types().size(ty)),
            );
        }
        if storage == Storage::Register && self.is_file_scope() && ty.has(Qualifiers::VOLATILE) {
            self.report_declared(
                Warning::VolatileRegisterVar,
                declaration,
                "is in a register, where 'volatile' does not keep accesses",
            );
        }
        if self.wants(Warning::RedundantDecls)
            && !has_initializer
            && declaration.attributes.alias.is_empty()
            && let Some(Entity::Global(id)) = self.lookup(name)
        {
            let earlier = &self.unit.globals[id];
            let is_defined = !matches!(earlier.definition, crate::ast::Definition::None);
            let repeats =
                is_function || storage == Storage::Extern || self.is_file_scope() && is_defined;
            if repeats
                && earlier.linkage != Linkage::None
                && !earlier.is_builtin
                && !earlier.attributes.has(Marks::IMPLICIT)
            {
                self.report_declared(
                    Warning::RedundantDecls,
                    declaration,
                    "has already been declared",
                );
                self.session.note(earlier.pos, "the earlier declaration is here");
            }
        }
    }

    /// Precedes a function's definition at file scope.
    pub fn lint_definition(&self, declaration: &Declaration, parameters: &Parameters) {
        let Some(function) = self.types().as_function(declaration.ty) else { return };
        let earlier = self.linked.get(declaration.name).map(|id| &self.unit.globals[id]);
        let earlier = earlier.filter(|it| !it.attributes.has(Marks::IMPLICIT));
        let has_prototype =
            earlier.and_then(|it| self.types().as_function(it.ty)).is_some_and(|it| it.prototyped);
        let is_main = self.session.bytes(declaration.name) == b"main";
        let is_public = declaration.storage != Storage::Static
            && earlier.is_none_or(|it| it.linkage == Linkage::External);
        let needs_header = is_public && !is_main && !declaration.inline;
        let report = |warning, problem| self.report_declared(warning, declaration, problem);
        if !parameters.prototyped && !has_prototype && self.wants(Warning::StrictPrototypes) {
            report(Warning::StrictPrototypes, "has no prototype, and lets any arguments pass");
        } else if needs_header && !has_prototype && self.wants(Warning::MissingPrototypes) {
            report(
                Warning::MissingPrototypes,
                "has no earlier prototype; declare it in a header, or make it static",
            );
        } else if needs_header && earlier.is_none() {
            report(
                Warning::MissingDeclarations,
                "has no earlier declaration; declare it in a header, or make it static",
            );
        }
        if !parameters.prototyped
            && (self.session.options.standard < Standard::C23 || !parameters.locals.is_empty())
        {
            report(Warning::OldStyleDefinition, "is defined in the old style, without a prototype");
        }
        if self.types().as_record(function.result).is_some() && needs_header {
            report(Warning::AggregateReturn, "returns a struct or a union");
        }
        if is_main && self.session.options.hosted {
            self.lint_main(declaration, function);
        }
    }

    fn lint_main(&self, declaration: &Declaration, function: FunctionType) {
        let types = self.types();
        let is_list = |&it: &Type| {
            types.pointee(it).and_then(|it| types.pointee(it)).is_some_and(|it| it.is(Type::CHAR))
        };
        let has_usual_parameters = match types.parameters(function) {
            [] => true,
            [count, lists @ ..] => {
                count.is(Type::INT) && (1..=2).contains(&lists.len()) && lists.iter().all(is_list)
            }
        };
        let problem = match declaration.storage {
            _ if !function.result.is(Type::INT) => "should return 'int'",
            _ if !has_usual_parameters => "should take nothing, or an 'int' and a 'char **'",
            Storage::Static => "should not be static",
            _ => return,
        };
        self.report_declared(Warning::Main, declaration, problem);
    }

    /// Precedes a declaration or a definition whose declarator has these parameters, and notes which are `restrict`.
    pub fn lint_signature(&mut self, declaration: &mut Declaration, parameters: &Parameters) {
        let attributes = &declaration.attributes;
        if [attributes.constructor_priority, attributes.destructor_priority]
            .into_iter()
            .flatten()
            .any(|it| it <= LAST_RESERVED_PRIORITY)
        {
            self.report_declared(
                Warning::PrioCtorDtor,
                declaration,
                "has a priority of up to 100, which is reserved for the system",
            );
        }
        for (number, &local) in (1..=u8::MAX).zip(&parameters.locals) {
            if self.unit.locals[local].ty.has(Qualifiers::RESTRICT) {
                let restricted = &mut declaration.attributes.contract.restricted;
                *restricted = restricted.with(ArgumentSet::of_number(number));
            }
        }
        if declaration.storage == Storage::Typedef
            || self.session.is_in_system_header(declaration.pos)
        {
            return;
        }
        match self.linked.get(declaration.name) {
            Some(id) if parameters.prototyped => self.lint_array_parameters(id, &parameters.locals),
            Some(_) => {}
            None => {
                self.lint_library_type(declaration);
                if parameters.locals.iter().any(|it| self.usage.array_parameters.contains_key(it)) {
                    self.usage
                        .first_parameters
                        .insert(declaration.name, parameters.locals.to_vec());
                }
            }
        }
    }

    /// Precedes a declaration whose declarator has no parameters.
    pub fn note_declared_by_type_name(&mut self, declaration: &Declaration) {
        if self.types().is_function(declaration.ty) && declaration.storage != Storage::Typedef {
            self.usage.declared_by_type_name.insert(declaration.name);
        }
    }

    fn lint_array_parameters(&self, id: GlobalId, parameters: &[LocalId]) {
        let global = &self.unit.globals[id];
        if self.usage.declared_by_type_name.contains(&global.name) {
            return;
        }
        let first = self.usage.first_parameters.get(&global.name);
        let length = |local: Option<&LocalId>| {
            *local.and_then(|it| self.usage.array_parameters.get(it)).unwrap_or(&Length::Unknown)
        };
        for (index, local) in parameters.iter().enumerate() {
            let warning = match (length(first.and_then(|it| it.get(index))), length(Some(local))) {
                (Length::Variable(_), Length::Variable(_)) => continue,
                (earlier, later) if earlier == later => continue,
                (Length::Variable(_), _) | (_, Length::Variable(_)) => Warning::VlaParameter,
                _ => Warning::ArrayParameter,
            };
            if warning == Warning::ArrayParameter && self.session.level_of(warning) == Some(1) {
                continue;
            }
            let has_prototype = self.types().as_function(global.ty).is_some_and(|it| it.prototyped);
            if has_prototype
                && !global.attributes.has(Marks::IMPLICIT)
                && !self.session.is_in_system_header(global.pos)
            {
                let message = format_args!(
                    "parameter {} has another length than in the first declaration",
                    index + 1
                );
                self.warn(warning, self.unit.locals[*local].pos, message);
                self.session.note(global.pos, "the earlier declaration is here");
            }
        }
    }

    /// Pointers may differ, and so may the signs of integers.
    fn lint_library_type(&mut self, declaration: &Declaration) {
        let is_watched = declaration.storage != Storage::Static
            && self.wants(Warning::BuiltinDeclarationMismatch);
        let Some(usual) = is_watched.then(|| self.library_type(declaration.name)).flatten() else {
            return;
        };
        let types = self.types();
        let (Some(own), Some(known)) =
            (types.as_function(declaration.ty), types.as_function(usual))
        else {
            return;
        };
        let agree = |a: Type, b: Type| types.ir_type(a) == types.ir_type(b);
        let (these, those) = (types.parameters(own), types.parameters(known));
        let parameters_agree =
            these.len() == those.len() && these.iter().zip(those).all(|(&a, &b)| agree(a, b));
        if !agree(own.result, known.result) || own.prototyped && !parameters_agree {
            let problem =
                format!("is a function of the C library, whose type is {}", self.quote(usual));
            self.report_declared(Warning::BuiltinDeclarationMismatch, declaration, &problem);
        }
    }

    /// At the end of the unit.
    pub(super) fn lint_aliases(&self) {
        for alias in self
            .unit
            .globals
            .values()
            .filter(|it| it.is_alias() && !it.attributes.has(Marks::INDIRECT_FUNCTION))
        {
            let Some(target) =
                self.linked.get(alias.attributes.alias).map(|id| &self.unit.globals[id])
            else {
                continue;
            };
            if let (Some(own), Some(other)) =
                (self.types().as_function(alias.ty), self.types().as_function(target.ty))
                && !self.are_called_alike(own, other)
            {
                let message = format_args!(
                    "the alias '{}' has another type than its target, {}",
                    self.session.text(alias.name),
                    self.quote(target.ty)
                );
                self.session.warn_in_hindsight(Warning::AttributeAlias, alias.pos, message);
            }
            let is_lost = |&&(mark, _): &&(Marks, _)| {
                target.attributes.has(mark) && !alias.attributes.has(mark | Marks::CONST)
            };
            if let Some((_, name)) =
                PROMISES.iter().find(is_lost).filter(|_| self.types().is_function(alias.ty))
            {
                let message = format_args!(
                    "the alias '{}' lacks the attribute '{name}' of its target",
                    self.session.text(alias.name)
                );
                self.session.warn_in_hindsight(Warning::MissingAttributes, alias.pos, message);
            }
        }
    }

    pub fn lint_string(&self, string: ExprId) {
        let most = if self.session.options.standard >= Standard::C99 { 4095 } else { 509 };
        let (types, ty) = (self.types(), self.ty(string));
        if types.size(ty) > most + 1 && types.is_text(ty) {
            let message = format_args!(
                "the string is longer than the {most} characters that ISO C guarantees"
            );
            self.warn(Warning::OverlengthStrings, self.pos(string), message);
        }
    }
}
