//! Errors, warnings and notes. They are collected as they come, and drawn at the end.

mod json;
mod listing;
mod render;
mod spelling;
mod switches;
mod warnings;
mod watched_calls;
mod watched_frames;

use std::fmt::Display;

pub use listing::{entries, unchecked_errors, warning_names};
pub use spelling::nearest;
use switches::{Switch, Switches};
pub use warnings::Warning;
pub use watched_calls::WatchedCalls;
pub use watched_frames::{FrameUse, WatchedFrames};

use crate::options::Options;
use crate::session::Session;
use crate::source::Pos;

/// Proof that an error has been reported; what failed is abandoned.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Result<T> = std::result::Result<T, Reported>;

/// The first and the last token of a piece of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub first: Pos,
    pub last: Pos,
}

/// What a message points at, and the operands that it also underlines.
#[derive(Clone, Copy)]
pub struct Place {
    pub subject: Extent,
    pub operands: [Option<Extent>; 2],
}

impl From<Pos> for Extent {
    fn from(pos: Pos) -> Extent {
        Extent { first: pos, last: pos }
    }
}

impl<T: Into<Extent>> From<T> for Place {
    fn from(subject: T) -> Place {
        Place { subject: subject.into(), operands: [None; 2] }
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
    place: Option<Place>,
    message: String,
    warning: Option<Warning>,
    notes: Vec<Diagnostic>,
}

impl Diagnostic {
    fn new(severity: Severity, place: Option<Place>, message: impl Display) -> Diagnostic {
        Diagnostic {
            severity,
            place,
            message: message.to_string(),
            warning: None,
            notes: Vec::new(),
        }
    }

    fn label(&self) -> &'static str {
        match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }

    /// The option that it is due to.
    fn option(&self) -> Option<String> {
        let warning = self.warning?;
        let sign = if warning.takes_size() { "=" } else { "" };
        match (warning.name(), self.severity) {
            ("", Severity::Error) => Some("-Werror".into()),
            ("", _) => None,
            (name, Severity::Error) => Some(format!("-Werror={name}{sign}")),
            (name, _) => Some(format!("-W{name}{sign}")),
        }
    }
}

pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
    /// Whether there has been an error that is not just a warning under `-Werror`.
    is_invalid: bool,
    /// After a fatal error, anything further would only be its echo.
    stopped: bool,
    /// Whether the latest error or warning was dropped, and so its notes must be.
    dropped: bool,
    switches: Switches,
    saved: Vec<Switches>,
    /// Each `#pragma GCC diagnostic`, with the switches from before it.
    history: Vec<(Pos, Switches)>,
    /// Whether `__extension__` has come in this declaration at file scope.
    pub in_extension: bool,
    /// Whether the compiler's own text is being read, which gets no warnings.
    pub in_own_text: bool,
}

/// For `-Wlto-type-mismatch`, which a link gives: `None` if it is off, and else whether it is an error.
pub fn is_type_mismatch_an_error(options: &Options) -> Option<bool> {
    let switches = Switches::new(options.warnings_are_errors, &options.warning_switches);
    let severity = switches.severity(Warning::LtoTypeMismatch).filter(|_| options.warnings);
    severity.map(|severity| severity == Severity::Error)
}

impl Diagnostics {
    pub fn new(options: &Options) -> Self {
        let switches = Switches::new(options.warnings_are_errors, &options.warning_switches);
        Diagnostics {
            list: Vec::new(),
            errors: 0,
            is_invalid: false,
            stopped: false,
            dropped: false,
            switches,
            saved: Vec::new(),
            history: Vec::new(),
            in_extension: false,
            in_own_text: false,
        }
    }

    /// Obeys `#pragma GCC diagnostic`.
    fn pragma(&mut self, pos: Pos, action: &[u8], option: &str) {
        self.history.push((pos, self.switches));
        let name = option.strip_prefix("-W").unwrap_or_default();
        let prefixes: &[&str] = match action {
            b"push" => return self.saved.push(self.switches),
            b"pop" => return self.switches = self.saved.pop().unwrap_or(self.history[0].1),
            b"ignored" => &["no-"],
            b"warning" => &["", "no-error="],
            b"error" => &["error="],
            _ => &[],
        };
        self.switches.apply(&prefixes.iter().map(|it| format!("{it}{name}")).collect::<Vec<_>>());
    }
}

impl Session<'_> {
    pub fn diagnostic_pragma(&self, pos: Pos, action: &[u8], option: &str) {
        self.diagnostics.borrow_mut().pragma(pos, action, option);
        let is_unchecked = |name| action == b"error" && Switch::read(name).is_unchecked();
        if option.strip_prefix("-W").is_some_and(is_unchecked)
            && self.options.warnings
            && !self.is_in_system_header(pos)
        {
            self.inform(pos, format_args!("Keel does not check {option}"));
        }
    }

    #[cold]
    pub fn error(&self, place: impl Into<Place>, message: impl Display) -> Reported {
        self.report(Diagnostic::new(Severity::Error, Some(place.into()), message));
        Reported
    }

    /// A second syntax error on a line is most often a consequence of the first error there.
    #[cold]
    pub fn error_unless_echo(&self, pos: Pos, message: impl Display) -> Reported {
        let is_echo = self.diagnostics.borrow().list.last().is_some_and(|latest| {
            let between = |it: Place| self.sources.borrow().text_between(it.subject.first, pos);
            let is_error = latest.severity == Severity::Error && latest.warning.is_none();
            is_error && latest.place.and_then(between).is_some_and(|text| !text.contains(&b'\n'))
        });
        self.diagnostics.borrow_mut().dropped = true;
        if is_echo { Reported } else { self.error(pos, message) }
    }

    /// An error after which the translation ends.
    #[cold]
    pub fn fatal(&self, pos: Option<Pos>, message: impl Display) -> Reported {
        self.report(Diagnostic::new(Severity::Error, pos.map(Place::from), message));
        self.diagnostics.borrow_mut().stopped = true;
        Reported
    }

    #[cold]
    pub fn too_deep(&self, pos: Pos) -> Reported {
        self.fatal(
            Some(pos),
            format_args!("nesting is deeper than the limit of {} levels", self.max_nesting),
        )
    }

    /// Whether it is worth looking for a reason to give this warning.
    #[inline]
    pub fn wants(&self, warning: Warning) -> bool {
        self.options.warnings && self.diagnostics.borrow().switches.is_on(warning)
    }

    #[inline]
    pub fn wants_any(&self, warnings: &[Warning]) -> bool {
        let switches = &self.diagnostics.borrow().switches;
        self.options.warnings && warnings.iter().any(|&it| switches.is_on(it))
    }

    /// Whether a switch asks for this very warning, and not only for its group.
    pub fn wants_by_name(&self, warning: Warning) -> bool {
        self.diagnostics.borrow().switches.is_named(warning)
    }

    /// The size that the command line gives for a warning about sizes.
    pub fn limit_of(&self, warning: Warning) -> Option<u64> {
        let switches = self.options.warning_switches.iter().rev().map(|it| Switch::read(it));
        switches.filter(|it| it.is_on && it.name() == warning.name()).find_map(|it| it.bytes())
    }

    /// For a fault of the command line, which has no place.
    pub fn warn_of_option(&self, warning: Warning, message: impl Display) {
        let severity = self.diagnostics.borrow().switches.severity(warning);
        if let Some(severity) = severity.filter(|_| self.options.warnings) {
            self.report(Diagnostic {
                warning: Some(warning),
                ..Diagnostic::new(severity, None, message)
            });
        }
    }

    /// The `N` of `-Wname=N`.
    pub fn level_of(&self, warning: Warning) -> Option<u8> {
        self.diagnostics.borrow().switches.level(warning)
    }

    #[cold]
    pub fn warn(&self, warning: Warning, place: impl Into<Place>, message: impl Display) {
        let switches = self.diagnostics.borrow().switches;
        self.warn_under(&switches, warning, place.into(), &message);
    }

    /// For what is found out long after it was read: the pragmas count as they were there.
    #[cold]
    pub fn warn_in_hindsight(
        &self,
        warning: Warning,
        place: impl Into<Place>,
        message: impl Display,
    ) {
        let place = place.into();
        self.warn_under(&self.switches_at(place.subject.first), warning, place, &message);
    }

    fn switches_at(&self, place: Pos) -> Switches {
        let (sources, diagnostics) = (self.sources.borrow(), self.diagnostics.borrow());
        let is_earlier = |&(pos, _): &(Pos, _)| sources.order(pos) < sources.order(place);
        let later = diagnostics.history.get(diagnostics.history.partition_point(is_earlier));
        later.map_or(diagnostics.switches, |&(_, before)| before)
    }

    /// Reports a use of what GNU C allows and the standard does not.
    #[inline]
    pub fn extension(&self, place: impl Into<Place>, what: &str) {
        if self.wants(Warning::Pedantic) {
            self.warn(Warning::Pedantic, place, format_args!("ISO C forbids {what}"));
        }
    }

    pub fn is_in_system_header(&self, pos: Pos) -> bool {
        self.sources.borrow().is_system(pos)
    }

    fn warn_under(
        &self,
        switches: &Switches,
        warning: Warning,
        place: Place,
        message: &dyn Display,
    ) {
        let is_excused = || {
            let (sources, pos) = (self.sources.borrow(), place.subject.first);
            let spelled = if warning.concerns_use() { pos } else { sources.spelling(pos) };
            let is_system = self.is_in_system_header(pos) || self.is_in_system_header(spelled);
            is_system && warning != Warning::Cpp && !switches.is_on(Warning::SystemHeaders)
                || self.diagnostics.borrow().in_own_text
                || warning.is_about_extensions() && self.diagnostics.borrow().in_extension
        };
        match switches.severity(warning).filter(|_| self.options.warnings && !is_excused()) {
            Some(severity) => self.report(Diagnostic {
                warning: Some(warning),
                ..Diagnostic::new(severity, Some(place), message)
            }),
            None => self.diagnostics.borrow_mut().dropped = true,
        }
    }

    /// Adds to the latest error or warning. What the compiler itself declares has no place to show.
    #[cold]
    pub fn note(&self, place: impl Into<Place>, message: impl Display) {
        let (place, diagnostics) = (place.into(), &mut *self.diagnostics.borrow_mut());
        let is_shown = !diagnostics.dropped && place.subject.first != Pos::default();
        if let Some(latest) = diagnostics.list.last_mut().filter(|_| is_shown) {
            latest.notes.push(Diagnostic::new(Severity::Note, Some(place), message));
        }
    }

    /// A note that stands alone.
    pub fn inform(&self, pos: Pos, message: impl Display) {
        self.report(Diagnostic::new(Severity::Note, Some(pos.into()), message));
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.borrow().errors > 0
    }

    /// Whether some of the program has been skipped, so that what seems unused may not be.
    pub fn is_invalid(&self) -> bool {
        self.diagnostics.borrow().is_invalid
    }

    pub fn is_stopped(&self) -> bool {
        self.diagnostics.borrow().stopped
    }

    fn report(&self, mut diagnostic: Diagnostic) {
        diagnostic.notes = self.expansion_notes(diagnostic.place);
        let diagnostics = &mut *self.diagnostics.borrow_mut();
        diagnostics.dropped = diagnostics.stopped;
        if diagnostics.stopped {
            return;
        }
        if diagnostic.severity == Severity::Error {
            diagnostics.errors += 1;
            diagnostics.is_invalid |= diagnostic.warning.is_none();
            diagnostics.stopped = diagnostics.errors == self.options.max_errors;
        }
        diagnostics.list.push(diagnostic);
    }

    /// The user's macros that a place comes from, outermost first.
    fn expansion_notes(&self, place: Option<Place>) -> Vec<Diagnostic> {
        /// Of a longer chain, this many at each end are shown.
        const SHOWN: usize = 3;
        let sources = self.sources.borrow();
        let chain = place.into_iter().flat_map(|place| sources.expansions(place.subject.first));
        let mut chain: Vec<_> = chain.filter(|&(_, pos)| !sources.locate(pos).system).collect();
        if chain.len() > 2 * SHOWN {
            chain.drain(SHOWN..chain.len() - SHOWN);
        }
        let note = |(name, pos): (_, Pos)| {
            Diagnostic::new(
                Severity::Note,
                Some(pos.into()),
                format_args!("expanded from macro '{}'", self.text(name)),
            )
        };
        chain.into_iter().rev().map(note).collect()
    }

    /// A warning as it would go to standard error, for when it proves due after the translation.
    fn render_alone(
        &self,
        warning: Warning,
        severity: Severity,
        pos: Pos,
        message: impl Display,
    ) -> Vec<u8> {
        let list = [Diagnostic {
            warning: Some(warning),
            ..Diagnostic::new(severity, Some(pos.into()), message)
        }];
        if self.options.json_messages {
            json::render(self, &list)
        } else {
            render::render(self, &list)
        }
    }

    /// Everything reported, as it goes to standard error.
    pub fn render_diagnostics(&self) -> Vec<u8> {
        let diagnostics = self.diagnostics.borrow();
        if self.options.json_messages {
            return json::render(self, &diagnostics.list);
        }
        let mut out = render::render(self, &diagnostics.list);
        if diagnostics.stopped && diagnostics.errors == self.options.max_errors {
            let limit = diagnostics.errors;
            out.extend(format!("compilation terminated due to -fmax-errors={limit}.\n").bytes());
        }
        out
    }
}
