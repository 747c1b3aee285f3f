//! Warnings about the text of a file, and about macros that nothing uses.

use std::ops::Range;

use super::Preprocessor;
use crate::diagnostics::Warning;
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::Token;

/// What follows `??` in a trigraph.
const TRIGRAPH_ENDS: &[u8] = b"=/'()!<>-";

/// The first byte of each character that changes the direction of writing, in UTF-8.
const DIRECTION_LEAD: u8 = 0xe2;

/// The comments of a text that ends with a newline, without their closing `*/`.
fn comments(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr3(b'/', b'"', b'\'', text.get(at..)?)?;
            let (length, closer) = match text[start..] {
                [b'/', b'*', ref rest @ ..] => (2 + memchr::memmem::find(rest, b"*/")?, 2),
                [b'/', b'/', ..] => (memchr::memchr(b'\n', &text[start..])?, 0),
                _ => {
                    at = start + quoted_length(&text[start..]);
                    continue;
                }
            };
            at = start + length + closer;
            return Some(start..start + length);
        }
    })
}

/// Of the literal that starts a text; 1 if none does.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while text[0] != b'/' && at < text.len() {
        match text[at] {
            b'\\' => at += 2,
            byte if byte == text[0] || byte == b'\n' => return at + 1,
            _ => at += 1,
        }
    }
    at
}

/// Where a line changes the direction of writing without changing it back.
fn unpaired_direction(line: &[u8]) -> Option<usize> {
    let mut open = Vec::new();
    let is_isolate = |&at: &usize| line[at + 1] == 0x81;
    for at in memchr::memchr_iter(DIRECTION_LEAD, line) {
        match line[at + 1..] {
            [0x80, 0xaa | 0xab | 0xad | 0xae, ..] | [0x81, 0xa6..=0xa8, ..] => open.push(at),
            [0x80, 0xac, ..] => drop(open.pop_if(|it| !is_isolate(it))),
            // The end of an isolate ends all that is open inside it.
            [0x81, 0xa9, ..] => while open.pop().is_some_and(|it| !is_isolate(&it)) {},
            _ => {}
        }
    }
    open.first().copied()
}

impl Preprocessor<'_> {
    /// Follows the reading of the file whose text begins at `start`, so that its pragmas count.
    pub(super) fn lint_text(&self, start: Pos) {
        let session = self.session;
        let text = session.sources.borrow().rest(start);
        let warn = |warning, at: usize, message: &str| {
            session.warn_in_hindsight(warning, Pos(start.0 + at as u32), message)
        };
        if session.wants(Warning::Comment) {
            for comment in comments(text) {
                let (pos, body) = (Pos(start.0 + comment.start as u32), &text[comment.clone()]);
                if body[1] == b'/' {
                    let splices = session.sources.borrow().splices(pos, body.len() + 1);
                    if let Some(at) = splices.into_iter().find(|&it| it > 0) {
                        warn(
                            Warning::Comment,
                            comment.start + at,
                            "a backslash makes this line a part of the '//' comment before it",
                        );
                    }
                } else if let Some(at) = memchr::memchr_iter(b'/', body)
                    .skip(1)
                    .find(|&at| body.get(at + 1) == Some(&b'*'))
                {
                    warn(
                        Warning::Comment,
                        comment.start + at,
                        "'/*' within a comment; is a '*/' missing?",
                    );
                }
            }
        }
        if session.wants(Warning::Trigraphs) {
            let mut comments = comments(text).peekable();
            let is_trigraph =
                |&at: &usize| text[at + 1] == b'?' && TRIGRAPH_ENDS.contains(&text[at + 2]);
            for at in memchr::memchr_iter(b'?', text).filter(is_trigraph) {
                while comments.next_if(|it| it.end <= at).is_some() {}
                if comments.peek().is_none_or(|it| at < it.start) {
                    warn(
                        Warning::Trigraphs,
                        at,
                        "this is a trigraph in ISO C, but not without -trigraphs",
                    );
                }
            }
        }
        if session.wants(Warning::BidiChars) && memchr::memchr(DIRECTION_LEAD, text).is_some() {
            let mut line_start = 0;
            for line in text.split_inclusive(|&it| it == b'\n') {
                if let Some(at) = unpaired_direction(line) {
                    let message = "this invisible character reverses the text after it, and nothing ends that";
                    warn(Warning::BidiChars, line_start + at, message);
                }
                line_start += line.len();
            }
        }
    }

    pub(super) fn lint_include_folders(&self) {
        let (session, options) = (self.session, self.session.options);
        let folders = options.quote_dirs.iter().chain(&options.include_dirs);
        for folder in
            folders.filter(|it| session.wants(Warning::MissingIncludeDirs) && !it.exists())
        {
            session.warn_of_option(
                Warning::MissingIncludeDirs,
                format_args!("there is no folder '{}'", folder.display()),
            );
        }
    }

    /// Follows `#else` or `#endif`.
    pub(super) fn lint_label(&mut self) {
        if self.lexer.skip_blanks() != b'\n'
            && !self.session.options.assembly
            && !self.session.options.traditional
        {
            let message = "the text after the directive is ignored; make it a comment";
            self.session.warn(Warning::EndifLabels, self.lexer.pos(), message);
        }
    }

    /// Precedes a `#define`, if `defines`, or an `#undef`.
    #[inline]
    pub(super) fn lint_macro_change(&mut self, name: Token, defines: bool) {
        if !self.unused_macros.is_empty()
            && let Some(pos) = self.unused_macros.remove(&name.symbol)
        {
            self.report_unused_macro(name.symbol, pos);
        }
        let session = self.session;
        if defines
            && session.wants(Warning::UnusedMacros)
            && session.sources.borrow().is_in_main_file(name.pos)
        {
            self.unused_macros.insert(name.symbol, name.pos);
        }
    }

    #[inline]
    pub(super) fn note_macro_use(&mut self, name: Symbol) {
        if !self.unused_macros.is_empty() {
            self.unused_macros.remove(&name);
        }
    }

    /// The answer of `defined` and `#ifdef`.
    pub(super) fn test_macro(&mut self, name: Symbol) -> bool {
        self.note_macro_use(name);
        self.macros.is_defined(name)
    }

    /// At the end of the unit.
    pub(super) fn lint_unused_macros(&mut self) {
        let mut unused: Vec<_> = self.unused_macros.drain().collect();
        unused.sort_by_key(|&(_, pos)| pos);
        unused.into_iter().for_each(|(name, pos)| self.report_unused_macro(name, pos));
    }

    fn report_unused_macro(&self, name: Symbol, pos: Pos) {
        let message = format_args!("unused macro '{}'", self.session.text(name));
        self.session.warn_in_hindsight(Warning::UnusedMacros, pos, message);
    }
}
