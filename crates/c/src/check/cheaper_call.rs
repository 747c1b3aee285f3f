//! When optimizing, replaces a call of the C library with a cheaper one that does the same.
//!
//! ```text
//! printf("done\n");    =>    puts("done");          floor((double)f)    =>    (double)floorf(f)
//! ```

use super::Checker;
use crate::ast::{ExprId, ExprKind, GlobalId, Linkage};
use crate::source::Pos;
use crate::types::Type;

/// Where a function of the `printf` family has its arguments.
struct Printer {
    /// Whether the first is a stream.
    has_stream: bool,
    format: usize,
    /// Whether the values come in a `va_list`.
    has_list: bool,
}

impl Printer {
    fn named(name: &[u8]) -> Option<Printer> {
        let checked = name.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"_chk"));
        let (has_list, has_stream) = match checked.unwrap_or(name) {
            b"printf" => (false, false),
            b"fprintf" => (false, true),
            b"vprintf" => (true, false),
            b"vfprintf" => (true, true),
            _ => return None,
        };
        let format = usize::from(has_stream) + usize::from(checked.is_some());
        Some(Printer { has_stream, format, has_list })
    }
}

/// What a call prints, if that takes no formatting.
enum Output {
    Literal(Vec<u8>),
    Character(ExprId),
    String(ExprId),
    /// A string, and then a newline.
    Line(ExprId),
}

impl Checker<'_> {
    /// A call of the library's function, unless the name means something else in this unit, or the
    /// unit is where the function is implemented.
    fn substitute_call(&mut self, name: &[u8], arguments: &[ExprId], pos: Pos) -> Option<ExprId> {
        let name = self.session.intern_copy(name);
        let is_taken = self.linked.get(name).is_some_and(|id| {
            let global = &self.unit.globals[id];
            let is_defined = global.is_defined_here(self.session.gnu89_inline());
            let is_being_defined = self.function.as_ref().is_some_and(|state| state.global == id);
            global.linkage != Linkage::External
                || is_defined
                || is_being_defined
                || !self.types().is_function(global.ty)
        });
        let ty = self.library_type(name).filter(|_| !is_taken)?;
        let signature = self.types().as_function(ty)?;
        let parameters = self.types().parameters(signature).to_vec();
        let arguments: Vec<_> =
            arguments.iter().zip(parameters).map(|(&value, ty)| self.convert(value, ty)).collect();
        let function = self.hidden_function(name, ty, pos);
        let callee = self.global(function, pos);
        self.call(callee, &arguments, pos).ok()
    }

    /// Rounding a `float` to a whole number gives the same in every format.
    pub(super) fn narrow_rounding(
        &mut self,
        function: GlobalId,
        value: ExprId,
        pos: Pos,
    ) -> Option<ExprId> {
        let ExprKind::Convert(narrow) = self.kind(value) else { return None };
        if !self.session.options.functions.optimize
            || !self.ty(narrow).is(Type::FLOAT)
            || !self.ty(value).is(Type::DOUBLE)
        {
            return None;
        }
        let name = [self.session.bytes(self.unit.globals[function].name), b"f"].concat();
        let rounded = self.substitute_call(&name, &[narrow], pos)?;
        Some(self.convert(rounded, Type::DOUBLE))
    }

    /// What does the same as `expr`, whose value is unused, if that is a `printf` that formats nothing.
    pub(super) fn simplify_output_call(&mut self, expr: ExprId) -> Option<ExprId> {
        let ExprKind::Call(callee, arguments) = self.kind(expr) else { return None };
        let ExprKind::Global(id) = self.kind(callee) else { return None };
        let printer = Printer::named(self.session.bytes(self.unit.globals[id].name))?;
        self.library_function(id).filter(|_| self.session.options.functions.optimize)?;
        let (arguments, pos) = (self.unit.expr_lists[arguments].to_vec(), self.pos(expr));
        let (before, rest) = arguments.split_at_checked(printer.format)?;
        let (&format, values) = rest.split_first()?;
        let (stream, flag) = before.split_at(printer.has_stream.into());
        let (values, list) = if printer.has_list { (&[][..], values) } else { (values, &[][..]) };
        if flag.iter().chain(list).any(|&dropped| self.may_have_effect(dropped)) {
            return None;
        }
        let output = self.plain_output(format, values)?;
        match *stream {
            [] => self.print(output, pos),
            [stream] if self.types().is_pointer(self.ty(stream)) => self.write(output, stream, pos),
            _ => None,
        }
    }

    fn plain_output(&self, format: ExprId, values: &[ExprId]) -> Option<Output> {
        let is_pointer = |value: ExprId| self.types().is_pointer(self.ty(value));
        let is_int = |value: ExprId| {
            self.ty(value).is(Type::INT) && !matches!(self.kind(value), ExprKind::Primitive(..))
        };
        Some(match (self.literal_text(format)?, values) {
            (b"%s", &[value]) if is_pointer(value) => self
                .literal_text(value)
                .map_or(Output::String(value), |text| Output::Literal(text.into())),
            (b"%s\n", &[value]) if is_pointer(value) => Output::Line(value),
            (b"%c", &[value]) if is_int(value) => Output::Character(value),
            (text, []) if !text.contains(&b'%') => Output::Literal(text.into()),
            _ => return None,
        })
    }

    fn text_pointer(&mut self, text: &[u8], pos: Pos) -> ExprId {
        let string = self.string_of(text.into(), Type::CHAR, pos);
        self.decay(string)
    }

    fn print(&mut self, output: Output, pos: Pos) -> Option<ExprId> {
        let (name, argument) = match output {
            Output::Character(character) => ("putchar", character),
            Output::Line(line) => ("puts", line),
            Output::String(_) => return None,
            Output::Literal(text) => match text[..] {
                [] => return Some(self.integer(Type::INT, 0, pos)),
                [only] => ("putchar", self.integer(Type::INT, only.into(), pos)),
                [ref line @ .., b'\n'] => ("puts", self.text_pointer(line, pos)),
                _ => return None,
            },
        };
        self.substitute_call(name.as_bytes(), &[argument], pos)
    }

    fn write(&mut self, output: Output, stream: ExprId, pos: Pos) -> Option<ExprId> {
        let (name, argument) = match output {
            Output::Character(character) => ("fputc", character),
            Output::String(string) => ("fputs", string),
            Output::Line(_) => return None,
            Output::Literal(text) if text.is_empty() => return Some(stream),
            Output::Literal(text) => ("fputs", self.text_pointer(&text, pos)),
        };
        self.substitute_call(name.as_bytes(), &[argument, stream], pos)
    }
}
