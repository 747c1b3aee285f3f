//! The formats of `printf` and `scanf`, held against the arguments that follow them.

use crate::ast::{ExprId, ExprKind, GlobalId, Linkage, Primitive};
use crate::attributes::Format;
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::literal::Encoding;
use crate::types::{Qualifiers, Type};

/// An argument that a directive takes: a type, behind this many pointers.
#[derive(Clone, Copy)]
struct Wanted(Type, u8);

enum Stop {
    /// Numbered arguments, or one of glibc's rarer extensions.
    Unchecked,
    Invalid,
}

/// Reads one directive after its `%`.
struct Directive<'t> {
    rest: &'t [u8],
    scans: bool,
    wide_character: Type,
    wanted: Vec<Wanted>,
}

impl<'t> Directive<'t> {
    fn take_all(&mut self, set: &[u8]) -> &'t [u8] {
        let (taken, rest) =
            self.rest.split_at(self.rest.iter().take_while(|it| set.contains(it)).count());
        self.rest = rest;
        taken
    }

    fn read(&mut self) -> Result<(), Stop> {
        let modifiers = self.take_all(b"-+ #'I0123456789.*$");
        if modifiers.contains(&b'$') {
            return Err(Stop::Unchecked);
        }
        let stars = modifiers.iter().filter(|&&it| it == b'*').count();
        let allocates = self.scans && !self.take_all(b"m").is_empty();
        let (size, letter) = (self.size()?, *self.rest.split_off_first().ok_or(Stop::Invalid)?);
        if letter == b'[' {
            let first = 1 + usize::from(self.rest.starts_with(b"^"));
            let length =
                self.rest.iter().skip(first).position(|&it| it == b']').ok_or(Stop::Invalid)?;
            self.rest = &self.rest[first + length + 1..];
        }
        let argument = self.argument(size, letter)?;
        if self.scans {
            let stored = argument.filter(|_| stars == 0);
            self.wanted.extend(
                stored.map(|Wanted(ty, pointers)| Wanted(ty, pointers + u8::from(allocates))),
            );
        } else {
            self.wanted.extend(std::iter::repeat_n(Wanted(Type::INT, 0), stars).chain(argument));
        }
        Ok(())
    }

    /// For C23's `wN` and `wfN`, the older spelling of that size.
    fn size(&mut self) -> Result<&'t [u8], Stop> {
        if self.take_all(b"w").is_empty() {
            return Ok(self.take_all(b"hlLqjzZt"));
        }
        match (self.take_all(b"f").is_empty(), self.take_all(b"0123456789")) {
            (_, b"8") => Ok(b"hh"),
            (true, b"16") => Ok(b"h"),
            (true, b"32") => Ok(b""),
            (_, b"16" | b"32" | b"64") => Ok(b"l"),
            _ => Err(Stop::Invalid),
        }
    }

    fn argument(&self, size: &[u8], letter: u8) -> Result<Option<Wanted>, Stop> {
        let (stores, is_wide) = (self.scans || letter == b'n', size == b"l");
        let integer = match size {
            b"hh" if stores => Type::SIGNED_CHAR,
            b"h" if stores => Type::SHORT,
            b"" | b"h" | b"hh" => Type::INT,
            b"ll" | b"L" | b"q" => Type::LONG_LONG,
            _ => Type::LONG,
        };
        let ty = match letter {
            b'%' | b'm' => return Ok(None),
            b'd' | b'i' | b'n' => integer,
            b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => integer.to_unsigned(),
            b'a' if self.scans && self.rest.starts_with(b"s") => return Err(Stop::Unchecked),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => match size {
                b"L" => Type::LONG_DOUBLE,
                _ if self.scans && !is_wide => Type::FLOAT,
                _ => Type::DOUBLE,
            },
            b'c' if !self.scans => Type::INT,
            b'[' if !self.scans => return Err(Stop::Invalid),
            b'c' | b's' | b'[' => {
                return Ok(Some(Wanted(if is_wide { self.wide_character } else { Type::CHAR }, 1)));
            }
            b'p' => return Ok(Some(Wanted(Type::VOID, 1 + u8::from(self.scans)))),
            b'C' | b'S' | b'H' | b'D' => return Err(Stop::Unchecked),
            _ => return Err(Stop::Invalid),
        };
        Ok(Some(Wanted(ty, stores.into())))
    }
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

    /// `arguments` have been converted. `of_type` is what the callee's type says.
    pub(in crate::check) fn lint_format(
        &self,
        callee: Option<GlobalId>,
        of_type: Option<Format>,
        arguments: &[ExprId],
    ) -> Option<()> {
        let format = self
            .session
            .wants(Warning::Format)
            .then(|| of_type.or_else(|| self.format_of(callee?)))??;
        let string = *arguments.get(usize::from(format.string).checked_sub(1)?)?;
        let mut unused = arguments.get(usize::from(format.first).checked_sub(1)?..)?;
        let is_pack =
            |&it: &ExprId| matches!(self.kind(it), ExprKind::Primitive(Primitive::VaArgPack, _));
        if unused.iter().any(is_pack) {
            return None;
        }
        let Some(mut text) = self.literal_text(string) else {
            unused.is_empty().then(|| self.lint_variable_format(string));
            return None;
        };
        while let Some(start) = memchr::memchr(b'%', text) {
            let mut directive = Directive {
                rest: &text[start + 1..],
                scans: format.scans,
                wide_character: Encoding::wide(self.session).unit_type(self.session),
                wanted: Vec::new(),
            };
            let outcome = directive.read();
            let written = text[start..text.len() - directive.rest.len()].escape_ascii();
            let problem = match outcome {
                Err(Stop::Unchecked) => return None,
                Err(Stop::Invalid) => "is not a valid conversion",
                Ok(()) if directive.wanted.len() > unused.len() => "has no argument",
                Ok(()) => {
                    let (taken, rest) = unused.split_at(directive.wanted.len());
                    taken
                        .iter()
                        .zip(directive.wanted)
                        .for_each(|(&it, wanted)| self.lint_argument(it, wanted, &written));
                    (text, unused) = (directive.rest, rest);
                    continue;
                }
            };
            self.session.warn(
                Warning::Format,
                self.extent(string),
                format_args!("'{written}' in the format {problem}"),
            );
            return None;
        }
        self.session.warn(
            Warning::FormatExtraArgs,
            self.extent(*unused.first()?),
            "the format does not use this argument",
        );
        Some(())
    }

    fn lint_variable_format(&self, string: ExprId) {
        let variable = self.without_conversions(string);
        if self.is_lvalue(variable) && !self.ty(variable).has(Qualifiers::CONST) {
            let message =
                "the format is not a literal, and no arguments follow; print it with \"%s\"";
            self.session.warn(Warning::FormatSecurity, self.extent(string), message);
        }
    }

    /// The sign does not matter, nor what a pointer for `%p` points to.
    fn lint_argument(
        &self,
        argument: ExprId,
        Wanted(wanted, pointers): Wanted,
        directive: &impl std::fmt::Display,
    ) {
        let types = self.types();
        let given = (0..pointers).try_fold(self.ty(argument), |ty, _| types.pointee(ty));
        let fits = |given: Type| {
            let is_same_float = types.is_float(given)
                && given.soft_format().is_none()
                && types.ir_type(given) == types.ir_type(wanted);
            wanted.is(Type::VOID)
                || is_same_float
                || types.underlying(given).to_unsigned() == wanted.to_unsigned()
        };
        if !given.is_some_and(fits) {
            let stars = if pointers == 0 {
                String::new()
            } else {
                format!(" {}", "*".repeat(pointers.into()))
            };
            let (wanted, given) = (self.spell(wanted), self.quote(self.ty(argument).unqualified()));
            let message = format_args!(
                "'{directive}' expects '{wanted}{stars}', but the argument has type {given}"
            );
            self.session.warn(Warning::Format, self.extent(argument), message);
        }
    }
}
