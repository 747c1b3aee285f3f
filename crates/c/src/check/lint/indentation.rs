//! Statements that look as if an `if`, an `else` or a loop controlled them, and are outside it.

use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::source::Pos;
use crate::token::{Kind, Token};

const TAB_STOP: usize = 8;

/// A body without braces.
#[derive(Clone, Copy)]
pub struct Guarded {
    pub keyword: Pos,
    pub first: Token,
    pub last: Token,
    /// The token after it.
    pub next: Token,
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn indentation(line: &[u8]) -> usize {
    let step = |column: usize, &byte: &u8| {
        if byte == b'\t' { (column + 1).next_multiple_of(TAB_STOP) } else { column + 1 }
    };
    line.iter().take_while(|it| is_blank(it)).fold(0, step)
}

/// The indentation of the token after a text, if that token begins a line.
fn final_indentation(text: &[u8]) -> Option<usize> {
    let line = &text[memchr::memrchr(b'\n', text)? + 1..];
    line.iter().all(is_blank).then(|| indentation(line))
}

impl Checker<'_> {
    pub fn lint_guarded(&self, guarded: Guarded) {
        let Guarded { keyword, first, last, next } = guarded;
        if matches!(next.kind, Kind::RightBrace | Kind::Else | Kind::Semicolon | Kind::End)
            || keyword.is_expanded()
        {
            return;
        }
        if first.pos.is_expanded() && next.pos.is_expanded() {
            let sources = self.session.sources.borrow();
            let (name, start) = (
                |it: Token| sources.expansions(it.pos).last().map(|(name, _)| name),
                sources.root(first.pos),
            );
            if keyword < start
                && start == sources.root(next.pos)
                && let Some(name) = name(first)
            {
                let message = format_args!(
                    "'{}' is several statements, and only the first is controlled by this",
                    self.session.text(name)
                );
                self.warn(Warning::MultistatementMacros, keyword, message);
            }
        } else if self.wants(Warning::MisleadingIndentation)
            && last.pos < next.pos
            && ![first, last, next].iter().any(|it| it.pos.is_expanded())
            && self.misleads(guarded) == Some(true)
        {
            self.warn(Warning::MisleadingIndentation, keyword, "this controls only one statement");
            self.session.note(next.pos, "and not this one, which is laid out as if it did");
        }
    }

    fn misleads(&self, Guarded { keyword, first, last, next }: Guarded) -> Option<bool> {
        let sources = self.session.sources.borrow();
        let (before, after) =
            (sources.text_between(keyword, first.pos)?, sources.text_between(last.pos, next.pos)?);
        let keyword_line = || sources.line_text(keyword);
        // Lines that were joined or renumbered show nothing of what was meant.
        let is_as_written = || {
            let [from, to] = [keyword, next.pos].map(|it| sources.locate(it).line as usize);
            let breaks = sources
                .text_between(keyword, next.pos)
                .map(|it| memchr::memchr_iter(b'\n', it).count());
            !self.session.options.preprocessed && breaks == to.checked_sub(from)
        };
        if !after.contains(&b'\n') {
            let is_last_word = !sources.text_between(first.pos, last.pos)?.contains(&b'\n')
                && after.len() == 1 + after[1..].iter().take_while(|it| is_blank(it)).count();
            let begins_line = || {
                keyword_line().iter().take_while(|it| is_blank(it)).count() + 1
                    == sources.locate(keyword).column as usize
            };
            return Some(
                is_last_word && (before.contains(&b'\n') || begins_line()) && is_as_written(),
            );
        }
        let column = final_indentation(after)?;
        // What else stands between them has been skipped, or has expanded to nothing.
        let has_no_code = || {
            after
                .split(|&it| it == b'\n')
                .skip(1)
                .all(|line| matches!(line.trim_ascii_start(), [] | [b'/' | b'*', ..]))
        };
        let leads_line = || {
            let before = &keyword_line()[..sources.locate(keyword).column as usize - 1];
            before.split(is_blank).all(|word| matches!(word, b"" | b"}" | b"else"))
        };
        let is_aligned = match first.kind {
            Kind::Semicolon if !before.contains(&b'\n') => {
                let outer = indentation(keyword_line());
                column > outer || column == outer && next.kind == Kind::LeftBrace
            }
            Kind::Semicolon => false,
            _ => final_indentation(before)? == column && column > indentation(keyword_line()),
        };
        Some(
            is_aligned
                && has_no_code()
                && leads_line()
                && !before.contains(&b'#')
                && is_as_written(),
        )
    }
}
