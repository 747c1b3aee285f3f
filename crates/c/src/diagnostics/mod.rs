//! Errors, warnings and notes: which are on, and how they are drawn.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::limits;
use crate::options::Options;
use crate::preprocess::token_length;
use crate::session::Session;
use crate::source::Pos;

/// More of a line than the renderer shows on either side of a mark. Generated code may have very
/// many warnings on one very long line.
const CONTEXT_BYTES: usize = 400;

/// Proof that an error has been reported; what failed is abandoned.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Result<T> = std::result::Result<T, Reported>;

/// A class of warnings. Each is on unless switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warning {
    /// gcc gives these no name; only `-w` silences them.
    Unnamed,
    Attributes,
    Cpp,
    DiscardedQualifiers,
    ImplicitFunctionDeclaration,
    ImplicitInt,
    IncompatiblePointerTypes,
    IntConversion,
    Multichar,
    Pragmas,
    ReturnType,
}

impl Warning {
    fn name(self) -> &'static str {
        match self {
            Warning::Unnamed => "",
            Warning::Attributes => "attributes",
            Warning::Cpp => "cpp",
            Warning::DiscardedQualifiers => "discarded-qualifiers",
            Warning::ImplicitFunctionDeclaration => "implicit-function-declaration",
            Warning::ImplicitInt => "implicit-int",
            Warning::IncompatiblePointerTypes => "incompatible-pointer-types",
            Warning::IntConversion => "int-conversion",
            Warning::Multichar => "multichar",
            Warning::Pragmas => "pragmas",
            Warning::ReturnType => "return-type",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Severity {
    Error,
    Warning,
    Note,
}

struct Diagnostic {
    severity: Severity,
    /// `None` for a fault of the command line, such as a missing input.
    range: Option<Range<Pos>>,
    message: String,
}

pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
    /// After a fatal error, anything further would only be its echo.
    stopped: bool,
    /// Whether the latest error or warning was dropped, and so its notes must be.
    dropped: bool,
    /// The command line's switches, then those of `#pragma GCC diagnostic`.
    switches: Vec<String>,
    saved_switch_counts: Vec<usize>,
}

impl Diagnostics {
    pub fn new(options: &Options) -> Self {
        Diagnostics {
            list: Vec::new(),
            errors: 0,
            stopped: false,
            dropped: false,
            switches: options.warning_switches.clone(),
            saved_switch_counts: Vec::new(),
        }
    }

    /// Adds a switch in the form of [`Options::warning_switches`].
    pub fn add_switch(&mut self, switch: String) {
        self.switches.push(switch);
    }

    pub fn save_switches(&mut self) {
        self.saved_switch_counts.push(self.switches.len());
    }

    pub fn restore_switches(&mut self) {
        if let Some(count) = self.saved_switch_counts.pop() {
            self.switches.truncate(count);
        }
    }

    fn severity_of(&self, warning: Warning, options: &Options) -> Option<Severity> {
        let (mut enabled, mut is_error) = (true, options.warnings_are_errors);
        for switch in &self.switches {
            match switch.strip_suffix(warning.name()) {
                Some("") => enabled = true,
                Some("no-") => enabled = false,
                Some("error=") => (enabled, is_error) = (true, true),
                Some("no-error=") => is_error = false,
                _ => {}
            }
        }
        (enabled && options.warnings).then_some(if is_error {
            Severity::Error
        } else {
            Severity::Warning
        })
    }

    fn push(&mut self, severity: Severity, range: Option<Range<Pos>>, message: String) {
        self.dropped = self.stopped;
        if !self.stopped {
            self.list.push(Diagnostic { severity, range, message });
            self.errors += usize::from(severity == Severity::Error);
            self.stopped = self.errors >= limits::ERRORS;
        }
    }
}

impl Session<'_> {
    #[cold]
    pub fn error(&self, pos: Pos, message: impl Display) -> Reported {
        self.report(Severity::Error, pos, message.to_string());
        Reported
    }

    /// An error after which the translation ends.
    #[cold]
    pub fn fatal(&self, pos: Option<Pos>, message: impl Display) -> Reported {
        let range = pos.map(|pos| self.token_range(pos));
        let mut diagnostics = self.diagnostics.borrow_mut();
        diagnostics.push(Severity::Error, range, message.to_string());
        diagnostics.stopped = true;
        Reported
    }

    #[cold]
    pub fn too_deep(&self, pos: Pos) -> Reported {
        self.fatal(
            Some(pos),
            format_args!("nesting is deeper than the limit of {} levels", limits::NESTING),
        )
    }

    #[cold]
    pub fn warn(&self, warning: Warning, pos: Pos, message: impl Display) {
        let severity = self.diagnostics.borrow().severity_of(warning, self.options);
        let Some(severity) =
            severity.filter(|_| warning == Warning::Cpp || !self.locate(pos).system)
        else {
            self.diagnostics.borrow_mut().dropped = true;
            return;
        };
        let message = match (warning.name(), severity) {
            ("", Severity::Error) => format!("{message} [-Werror]"),
            ("", _) => message.to_string(),
            (name, Severity::Error) => format!("{message} [-Werror={name}]"),
            (name, _) => format!("{message} [-W{name}]"),
        };
        self.report(severity, pos, message);
    }

    /// Adds to the latest error or warning.
    #[cold]
    pub fn note(&self, pos: Pos, message: impl Display) {
        if !self.diagnostics.borrow().dropped {
            self.inform(pos, message);
        }
    }

    /// A note that stands alone.
    pub fn inform(&self, pos: Pos, message: impl Display) {
        self.report(Severity::Note, pos, message.to_string());
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.borrow().errors > 0
    }

    pub fn is_stopped(&self) -> bool {
        self.diagnostics.borrow().stopped
    }

    fn report(&self, severity: Severity, pos: Pos, message: String) {
        let range = self.token_range(pos);
        self.diagnostics.borrow_mut().push(severity, Some(range), message);
    }

    fn token_range(&self, pos: Pos) -> Range<Pos> {
        let rest = self.sources.borrow().rest(pos);
        pos..Pos(pos.0 + token_length(rest, self.options) as u32)
    }

    /// Everything reported, as it goes to standard error.
    pub fn render_diagnostics(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for diagnostic in &self.diagnostics.borrow().list {
            self.render(diagnostic, &mut out).expect("writing to memory cannot fail");
        }
        out
    }

    fn render(&self, diagnostic: &Diagnostic, out: &mut Vec<u8>) -> std::io::Result<()> {
        let (label, level, color) = match diagnostic.severity {
            Severity::Error => ("error", Level::ERROR, "\x1b[1;31m"),
            Severity::Warning => ("warning", Level::WARNING, "\x1b[1;33m"),
            Severity::Note => ("note", Level::NOTE, "\x1b[1;32m"),
        };
        let (color, reset) = if self.options.color { (color, "\x1b[0m") } else { ("", "") };
        let Some(range) = &diagnostic.range else {
            return writeln!(out, "{color}error:{reset} {}", diagnostic.message);
        };
        if diagnostic.severity != Severity::Note {
            self.render_include_chain(range.start, out)?;
        }
        let location = self.locate(range.start);
        out.extend_from_slice(self.bytes(location.file));
        writeln!(
            out,
            ":{}:{}: {color}{label}:{reset} {}",
            location.line, location.column, diagnostic.message
        )?;

        let line = self.sources.borrow().line_text(range.start);
        let start = (location.column as usize - 1).min(line.len());
        let end = (start + (range.end.0 - range.start.0) as usize).min(line.len());
        let (from, to) = (start.saturating_sub(CONTEXT_BYTES), line.len().min(end + CONTEXT_BYTES));
        let [before, marked, after] =
            [&line[from..start], &line[start..end], &line[end..to]].map(String::from_utf8_lossy);
        let snippet = Snippet::source(format!("{before}{marked}{after}"))
            .line_start(location.line as usize)
            .annotation(AnnotationKind::Primary.span(before.len()..before.len() + marked.len()));
        let renderer = if self.options.color { Renderer::styled() } else { Renderer::plain() };
        writeln!(out, "{}", renderer.render(&[Group::with_level(level).element(snippet)]))
    }

    fn render_include_chain(&self, pos: Pos, out: &mut Vec<u8>) -> std::io::Result<()> {
        let sources = self.sources.borrow();
        for include in
            std::iter::successors(sources.included_at(pos), |&pos| sources.included_at(pos))
        {
            let location = sources.locate(include);
            out.extend_from_slice(b"In file included from ");
            out.extend_from_slice(self.bytes(location.file));
            writeln!(out, ":{}:", location.line)?;
        }
        Ok(())
    }
}

/// What may follow `-W` for gcc 12. A name that takes a value ends in `=`.
pub fn warning_names() -> impl Iterator<Item = &'static str> {
    include_str!("gcc_warnings.txt").split_ascii_whitespace()
}
