//! The formats of `printf` and `scanf`, held against the arguments that follow them.

mod directive;

pub(super) use directive::{Amount, Directive};

use super::routines::Routine;
use crate::ast::{ExprId, ExprKind, GlobalId, Linkage, Primitive};
use crate::attributes::Format;
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::literal::Encoding;
use crate::types::{Qualifiers, Type};
use directive::{Reader, Stop, Wanted};

/// How many choices and translations deep a literal is looked for.
const SEARCH_DEPTH: u32 = 6;

/// What a format argument may be.
#[derive(Default)]
struct Candidates {
    literals: Vec<ExprId>,
    has_variable: bool,
    /// Whether it may be a constant whose text is not at hand.
    has_other: bool,
}

impl Checker<'_> {
    /// The C library's headers leave it to the compiler to know its functions.
    fn format_of(&self, id: GlobalId) -> Option<Format> {
        let global = &self.unit.globals[id];
        let name = self.session.bytes(global.name);
        global.attributes.format.or_else(|| {
            let scans = name.ends_with(b"scanf");
            let is_known =
                (scans || name.ends_with(b"printf")) && global.linkage == Linkage::External;
            let signature =
                is_known.then(|| self.session.library_function(global.name))??.signature;
            let string = signature.rfind('S')? as u8;
            Some(Format {
                scans,
                string,
                first: if signature.ends_with('.') { string + 1 } else { 0 },
            })
        })
    }

    pub(super) fn format_reader<'t>(&self, text: &'t [u8], scans: bool) -> Reader<'t> {
        Reader {
            rest: text,
            scans,
            wide_character: Encoding::wide(self.session).unit_type(self.session),
        }
    }

    /// `arguments` have been converted. `of_type` is what the callee's type says.
    pub(super) fn lint_format(
        &self,
        callee: Option<GlobalId>,
        of_type: Option<Format>,
        arguments: &[ExprId],
    ) -> Option<()> {
        let is_wanted = self.session.wants_any(&[Warning::Format, Warning::SuggestAttributeFormat]);
        let format = is_wanted.then(|| of_type.or_else(|| self.format_of(callee?)))??;
        let string = *arguments.get(usize::from(format.string).checked_sub(1)?)?;
        let Some(first) = usize::from(format.first).checked_sub(1) else {
            self.lint_forwarded_format(string);
            return None;
        };
        let values = arguments.get(first..).filter(|_| self.wants(Warning::Format))?;
        if values
            .iter()
            .any(|&it| matches!(self.kind(it), ExprKind::Primitive(Primitive::VaArgPack, _)))
        {
            return None;
        }
        if values.is_empty() && self.literal_bytes(string) == Some(b"\0") {
            self.warn(Warning::FormatZeroLength, self.extent(string), "the format is empty");
        }
        let mut candidates = Candidates::default();
        self.find_formats(string, SEARCH_DEPTH, &mut candidates);
        if candidates.has_variable && values.is_empty() && self.wants(Warning::FormatSecurity) {
            let message =
                "the format is not a literal, and no arguments follow; print it with \"%s\"";
            self.warn(Warning::FormatSecurity, self.extent(string), message);
        } else if candidates.has_variable {
            self.warn(
                Warning::FormatNonliteral,
                self.extent(string),
                "the format is not a literal, and so is not checked",
            );
        }
        let counts: Vec<_> = candidates
            .literals
            .iter()
            .map(|&it| self.lint_literal_format(it, format.scans, values))
            .collect();
        let used = counts.into_iter().collect::<Option<Vec<_>>>()?.into_iter().max()?;
        let unused =
            values.get(used).filter(|_| !candidates.has_variable && !candidates.has_other)?;
        self.warn(
            Warning::FormatExtraArgs,
            self.extent(*unused),
            "the format does not use this argument",
        );
        Some(())
    }

    /// That of `strftime`.
    pub(super) fn lint_time_format(&self, string: ExprId) {
        const MODIFIERS: &[u8] = b"_-^#+0123456789EO";
        const CONVERSIONS: &[u8] = b"aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%";
        const WITH_SHORT_YEARS: &[u8] = b"cDgxy";
        let Some(mut rest) = self.literal_text(string).filter(|_| self.wants(Warning::Format))
        else {
            return;
        };
        while let Some(start) = memchr::memchr(b'%', rest) {
            let modifiers =
                rest[start + 1..].iter().take_while(|it| MODIFIERS.contains(it)).count();
            let (written, after) = rest[start..].split_at((modifiers + 2).min(rest.len() - start));
            let report = |warning, problem| {
                self.warn(
                    warning,
                    self.extent(string),
                    format_args!("'{}' in the format {problem}", written.escape_ascii()),
                )
            };
            match written.get(modifiers + 1) {
                Some(letter) if WITH_SHORT_YEARS.contains(letter) && !written.contains(&b'E') => {
                    report(Warning::FormatY2k, "may give only two digits of the year")
                }
                Some(letter) if CONVERSIONS.contains(letter) => {}
                _ => report(Warning::Format, "is not a valid conversion"),
            }
            rest = after;
        }
    }

    fn find_formats(&self, string: ExprId, depth: u32, found: &mut Candidates) {
        let string = self.without_conversions(string);
        let is_const =
            |it: ExprId| self.types().innermost_element(self.ty(it)).has(Qualifiers::CONST);
        let is_named =
            |it: ExprId| matches!(self.kind(it), ExprKind::Local(_) | ExprKind::Global(_));
        match self.kind(string) {
            _ if self.literal_text(string).is_some() => found.literals.push(string),
            ExprKind::Conditional(_, then, otherwise) if depth > 0 => {
                [then, otherwise].into_iter().for_each(|it| self.find_formats(it, depth - 1, found))
            }
            ExprKind::Call(callee, arguments) if depth > 0 => {
                match self
                    .translated_argument(callee)
                    .and_then(|index| self.unit.expr_lists[arguments].get(index))
                {
                    Some(&original) => self.find_formats(original, depth - 1, found),
                    None => found.has_variable = true,
                }
            }
            ExprKind::Address(array) if !is_const(array) => found.has_variable = true,
            _ if self.is_lvalue(string) && !(is_named(string) && is_const(string)) => {
                found.has_variable = true
            }
            _ => found.has_other = true,
        }
    }

    fn translated_argument(&self, callee: ExprId) -> Option<usize> {
        let ExprKind::Global(id) = self.kind(callee) else { return None };
        match (self.unit.globals[id].attributes.contract.translates, self.routine(id)) {
            (Some(number), _) => Some(usize::from(number) - 1),
            (None, Some(Routine::Translate(index))) => Some(index),
            _ => None,
        }
    }

    /// A function that hands its parameter on as a format could have its own calls checked.
    fn lint_forwarded_format(&self, string: ExprId) {
        let Some(state) = &self.function else { return };
        let (own, string) = (&self.unit.globals[state.global], self.without_conversions(string));
        let is_parameter = matches!(self.kind(string), ExprKind::Local(id) if state.parameters.iter().any(|it| it.local == id));
        let is_checked = own.attributes.format.is_some()
            || self.types().as_function(own.ty).is_some_and(|it| it.format.is_some());
        if is_parameter && !is_checked {
            let message = format_args!(
                "with the attribute 'format', the calls of '{}' would be checked",
                self.session.text(own.name)
            );
            self.warn(Warning::SuggestAttributeFormat, self.extent(string), message);
        }
    }

    /// Tells how many of the values it uses, unless it could not be read to its end.
    fn lint_literal_format(&self, string: ExprId, scans: bool, values: &[ExprId]) -> Option<usize> {
        let (text, extent) = (self.literal_text(string)?, self.extent(string));
        if self.literal_bytes(string)?.len() > text.len() + 1 {
            self.warn(Warning::FormatContainsNul, extent, "the format ends early, at a '\\0'");
        }
        let (mut reader, mut used) = (self.format_reader(text, scans), 0);
        loop {
            reader.plain_text();
            let start = reader.rest;
            if start.is_empty() {
                return Some(used);
            }
            let outcome = reader.directive();
            let written = start[..start.len() - reader.rest.len()].escape_ascii();
            let report = |problem| {
                self.warn(
                    Warning::Format,
                    extent,
                    format_args!("'{written}' in the format {problem}"),
                )
            };
            let directive = outcome
                .map_err(|stop| {
                    matches!(stop, Stop::Invalid).then(|| report("is not a valid conversion"))
                })
                .ok()?;
            directive.idle_part().filter(|_| !scans).map(report);
            for &(number, wanted) in &directive.wanted {
                let count = number.map_or(used + 1, |it| it as usize);
                let Some(&value) = values.get(count.wrapping_sub(1)) else {
                    report("has no argument");
                    return None;
                };
                self.lint_argument(value, wanted, (&directive, scans), &written);
                used = used.max(count);
            }
        }
    }

    /// The sign does not usually matter, nor what a pointer for `%p` points to.
    fn lint_argument(
        &self,
        argument: ExprId,
        Wanted { ty: wanted, pointers }: Wanted,
        (&Directive { size, letter, .. }, scans): (&Directive<'_>, bool),
        directive: &impl std::fmt::Display,
    ) {
        let (types, is_stored) = (self.types(), scans || letter == b'n');
        let is_narrowed = pointers == 0 && (size.starts_with(b"h") || letter == b'c');
        let given = (0..pointers).try_fold(self.ty(argument), |ty, _| types.pointee(ty));
        let fits = |given: Type| {
            let is_same_float = types.is_float(given)
                && given.soft_format().is_none()
                && types.ir_type(given) == types.ir_type(wanted);
            wanted.is(Type::VOID)
                || is_same_float
                || types.underlying(given).to_unsigned() == wanted.to_unsigned()
        };
        let has_other_sign = |given: Type| {
            let is_promoted = pointers == 0
                && self.bounds_of(argument).least >= 0
                && types.is_signed(given)
                && !self.is_constant(argument);
            types.is_integer(wanted)
                && types.size(wanted) > 1
                && types.is_signed(given) != types.is_signed(wanted)
                && !is_promoted
                && !is_narrowed
        };
        let is_read_only = is_stored
            && types.pointee(self.ty(argument)).is_some_and(|it| it.has(Qualifiers::CONST));
        let warning = match given {
            Some(given) if fits(given) && !is_read_only => {
                if !self.wants(Warning::FormatSignedness) || !has_other_sign(given) {
                    return;
                }
                Warning::FormatSignedness
            }
            _ => Warning::Format,
        };
        let stars =
            if pointers == 0 { String::new() } else { format!(" {}", "*".repeat(pointers.into())) };
        let (wanted, given) = (self.spell(wanted), self.quote_type_of(argument));
        let message = format_args!(
            "'{directive}' expects '{wanted}{stars}', but the argument has type {given}"
        );
        self.warn(warning, self.extent(argument), message);
    }
}
