//! Messages as text: a `file:line:column:` line that editors parse, and the source line below it.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Extent, Place, Severity};
use crate::preprocess::token_length;
use crate::session::Session;
use crate::source::Pos;

/// More of a line than the renderer shows on either side of a mark. Generated code may have very
/// many warnings on one very long line.
const CONTEXT_BYTES: usize = 400;

pub fn render(session: &Session<'_>, list: &[Diagnostic]) -> Vec<u8> {
    let mut out = Vec::new();
    for diagnostic in list.iter().flat_map(|it| std::iter::once(it).chain(&it.notes)) {
        write(session, diagnostic, &mut out).expect("writing to memory cannot fail");
    }
    out
}

/// The bytes of an extent in the file that was read, where a macro's name stands for its expansion.
pub fn bytes_of(session: &Session<'_>, extent: Extent) -> Range<Pos> {
    let sources = session.sources.borrow();
    let (first, last) = (sources.root(extent.first), sources.root(extent.last));
    let last = if sources.text_between(first, last).is_some() { last } else { first };
    first..Pos(last.0 + token_length(sources.rest(last), session.options) as u32)
}

fn write(session: &Session<'_>, diagnostic: &Diagnostic, out: &mut Vec<u8>) -> io::Result<()> {
    let (level, color) = match diagnostic.severity {
        Severity::Error => (Level::ERROR, "\x1b[1;31m"),
        Severity::Warning => (Level::WARNING, "\x1b[1;33m"),
        Severity::Note => (Level::NOTE, "\x1b[1;32m"),
    };
    let (color, reset) = if session.options.color { (color, "\x1b[0m") } else { ("", "") };
    if let Some(Place { subject, .. }) = diagnostic.place {
        if diagnostic.severity != Severity::Note {
            write_include_chain(session, subject.first, out)?;
        }
        let location = session.locate(subject.first);
        out.extend_from_slice(session.bytes(location.file));
        write!(out, ":{}:{}: ", location.line, location.column)?;
    }
    let option = diagnostic.option().map(|option| format!(" [{option}]")).unwrap_or_default();
    writeln!(out, "{color}{}:{reset} {}{option}", diagnostic.label(), diagnostic.message)?;
    diagnostic.place.map_or(Ok(()), |place| writeln!(out, "{}", snippet(session, place, level)))
}

fn snippet(session: &Session<'_>, place: Place, level: Level<'_>) -> String {
    let (location, subject) =
        (session.locate(place.subject.first), bytes_of(session, place.subject));
    let line = session.sources.borrow().line_text(subject.start);
    let column = (location.column as usize - 1).min(line.len());
    let from = column.saturating_sub(CONTEXT_BYTES);
    let shown = &line[from..line.len().min(column + 2 * CONTEXT_BYTES)];
    let text = String::from_utf8_lossy(shown);
    let offset = |pos: Pos| {
        let bytes = (pos.0 as usize + column - from).saturating_sub(subject.start.0 as usize);
        text.floor_char_boundary(String::from_utf8_lossy(&shown[..bytes.min(shown.len())]).len())
    };
    let span = |bytes: &Range<Pos>| offset(bytes.start)..offset(bytes.end);
    let operands = place.operands.into_iter().flatten().map(|it| span(&bytes_of(session, it)));
    let is_apart = |it: &Range<usize>| !it.is_empty() && !it.contains(&offset(subject.start));
    let snippet = Snippet::source(&*text)
        .line_start(location.line as usize)
        .annotation(AnnotationKind::Primary.span(span(&subject)))
        .annotations(operands.filter(is_apart).map(|it| AnnotationKind::Context.span(it)));
    let renderer = if session.options.color { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[Group::with_level(level).element(snippet)])
}

fn write_include_chain(session: &Session<'_>, pos: Pos, out: &mut Vec<u8>) -> io::Result<()> {
    let sources = session.sources.borrow();
    for &include in sources.order(pos).split_last().map_or(&[][..], |(_, includes)| includes) {
        let location = sources.locate(include);
        out.extend_from_slice(b"In file included from ");
        out.extend_from_slice(session.bytes(location.file));
        writeln!(out, ":{}:", location.line)?;
    }
    Ok(())
}
