//! Picks the directive that a line holds, and obeys the small ones.

use std::ffi::OsStr;
use std::num::IntErrorKind;
use std::os::unix::ffi::OsStrExt;

use super::print::Event;
use super::{Preprocessor, headers};
use crate::diagnostics::{Result, Warning, nearest};
use crate::literal;
use crate::options::MacroDump;
use crate::pragmas::IDENT;
use crate::source::Pos;
use crate::token::{Flags, Kind, Token};

/// Those that a misspelled one is likely to be.
const DIRECTIVES: &str =
    "define elif else embed endif error if ifdef ifndef include line pragma undef warning";

impl Preprocessor<'_> {
    /// Obeys the directive that starts with `hash`. Returns a token if it leaves one in the stream.
    pub(super) fn directive(&mut self, hash: Token) -> Option<Token> {
        let after_hash = self.lexer;
        self.lexer.in_directive = true;
        self.lexer.skip_blanks();
        let (before_name, pos) = (self.lexer, self.lexer.pos());
        let name = self.lexer.word();
        let mut left = Vec::new();
        if matches!(name, b"import" | b"assert" | b"unassert") && !self.session.options.assembly {
            self.session.warn(Warning::Deprecated, pos, "this directive is a deprecated extension");
        }
        // An error has been reported where it was found, and the rest of the line is dropped.
        let _ = match name {
            // The output of `-dD` has definitions, but is not to be expanded again.
            b"define" if !self.session.options.expands_macros() => Ok(()),
            b"define" => self.define().map(|id| self.record_macro(Event::Define(hash.pos, id))),
            b"undef" => self.undefine(hash.pos),
            b"if" | b"ifdef" | b"ifndef" => {
                self.open_conditional(name, hash.pos);
                Ok(())
            }
            _ if self.begins_group(name) => self.leave_taken_group(name, pos),
            b"endif" => self.close_conditional(pos),
            b"include" | b"include_next" | b"import" => {
                if self.include(name, pos).is_ok() {
                    return None;
                }
                Ok(())
            }
            b"assert" | b"unassert" => self.assert(name == b"assert"),
            b"embed" => self.embed(pos).map(|tokens| left = tokens),
            b"pragma" => self.pragma_directive(hash.pos).map(|token| left.extend(token)),
            b"line" => self.line_directive(true),
            [b'0'..=b'9', ..] if !self.session.options.assembly => {
                self.lexer = before_name;
                self.line_directive(false)
            }
            b"error" => {
                Err(self.session.error(pos, format_args!("#error {}", self.message_text())))
            }
            b"warning" => {
                self.session.warn(
                    Warning::Cpp,
                    pos,
                    format_args!("#warning {}", self.message_text()),
                );
                Ok(())
            }
            b"ident" | b"sccs" => self.ident(hash.pos).map(|token| left.push(token)),
            b"" if self.lexer.skip_blanks() == b'\n' => Ok(()),
            _ if self.session.options.assembly => {
                self.lexer = after_hash;
                return Some(hash);
            }
            _ => {
                let hint = nearest(name, DIRECTIVES.split(' ').map(str::as_bytes));
                let name = String::from_utf8_lossy(name);
                let message = format!("invalid preprocessing directive #{name}{hint}");
                Err(self.session.error(pos, message))
            }
        };
        self.end_directive();
        self.pending.extend(left.iter().rev());
        self.pending.pop()
    }

    /// Drops what is left of the directive's line.
    pub(super) fn end_directive(&mut self) {
        self.drop_pending();
        self.lexer.skip_line();
        self.lexer.in_directive = false;
    }

    pub(super) fn drop_pending(&mut self) {
        for marker in self.pending.drain(..).filter(|token| token.kind == Kind::MacroEnd) {
            self.macros.end_expansion(marker);
        }
    }

    fn record_macro(&mut self, event: Event) {
        let options = self.session.options;
        if options.defers_macros()
            || self.history.is_some()
            || matches!(options.macro_dump, MacroDump::WithText | MacroDump::NamesWithText)
        {
            self.record(event);
        }
    }

    fn undefine(&mut self, pos: Pos) -> Result<()> {
        let name = self.macro_name("undef")?;
        self.lint_macro_change(name, false);
        self.macros.undefine(name.symbol);
        self.record_macro(Event::Undefine(pos, name.symbol));
        Ok(())
    }

    /// It travels on as a pragma does.
    fn ident(&mut self, pos: Pos) -> Result<Token> {
        let text = self.next();
        if text.kind != Kind::String {
            return Err(self.session.error(text.pos, "#ident takes a string literal"));
        }
        let line = self.session.intern_copy(&[IDENT, self.session.spelling(text)].concat());
        Ok(Token { flags: Flags::LINE_START, ..Token::new(Kind::Pragma, pos, line) })
    }

    fn message_text(&mut self) -> String {
        let mut text = Vec::new();
        let tokens = self.rest_of_line(false);
        self.spell(&tokens, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Obeys `#line 7 "name"`, or the line marker `# 7 "name" 3`, which is not macro-expanded.
    fn line_directive(&mut self, is_standard: bool) -> Result<()> {
        const SYSTEM_FLAG: &[u8] = b"3";
        let session = self.session;
        let here = self.lexer.pos();
        let tokens = self.rest_of_line(is_standard);
        let number = tokens.first().filter(|token| token.kind == Kind::Number);
        let line = match number
            .map(|number| session.text(number.symbol).replace('\'', "").parse::<u32>())
        {
            Some(Ok(line)) => line,
            Some(Err(error)) if *error.kind() == IntErrorKind::PosOverflow => {
                return Err(session.error(tokens[0].pos, "line number out of range"));
            }
            _ => {
                return Err(session.error(
                    tokens.first().map_or(here, |token| token.pos),
                    "expected a line number",
                ));
            }
        };
        let mut location = session.locate(here);
        if let Some(&name) = tokens.get(1) {
            if name.kind != Kind::String {
                return Err(session.error(name.pos, "expected a file name in quotes"));
            }
            let path = literal::narrow_string(session, name)?;
            let embedded = headers::shown_name_of_copy(OsStr::from_bytes(&path).as_ref());
            let embedded = embedded.filter(|_| self.events.is_none());
            location.file = session.intern_copy(&embedded.map_or(path, String::into_bytes));
            if !is_standard {
                location.system =
                    tokens[2..].iter().any(|flag| session.bytes(flag.symbol) == SYSTEM_FLAG);
            }
        }
        let next_line = Pos(self.lexer.pos().0 + 1);
        session.sources.borrow_mut().rename(next_line, location.file, line, location.system);
        self.record(Event::Line(next_line));
        Ok(())
    }
}
