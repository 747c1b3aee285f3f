//! `-Wframe-larger-than=` and `-Wstack-usage=`, which are due only when the code has been generated.
//!
//! The source is gone by then, so each function's messages are drawn beforehand, with a gap for the size.

use keel_ir::Position;
use rustc_hash::FxHashMap;

use super::{Severity, Warning};
use crate::session::Session;
use crate::source::Pos;

const GAP: &str = "<the size of the frame>";

/// What a function takes of the stack.
#[derive(Clone, Copy, Debug)]
pub struct FrameUse {
    /// For its variables and spilled values.
    pub local_bytes: u64,
    /// Also for saved registers and arguments.
    pub bytes: u64,
    /// It takes more at run time.
    pub is_dynamic: bool,
}

/// The messages for functions, by the positions of their symbols.
#[derive(Debug, Default)]
pub struct WatchedFrames {
    limits: FxHashMap<Position, Vec<Limit>>,
}

#[derive(Debug)]
struct Limit {
    warning: Warning,
    bytes: u64,
    is_error: bool,
    before_gap: Vec<u8>,
    after_gap: Vec<u8>,
}

impl Limit {
    /// What fills the gap, if the frame is too large.
    fn excess(&self, frame: FrameUse) -> Option<String> {
        let bytes = match self.warning {
            Warning::FrameLargerThan => frame.local_bytes,
            _ if frame.is_dynamic => return Some("an unbounded number of".into()),
            _ => frame.bytes,
        };
        (bytes > self.bytes).then(|| bytes.to_string())
    }
}

impl WatchedFrames {
    pub fn is_empty(&self) -> bool {
        self.limits.is_empty()
    }

    /// The messages for the functions at these positions, and whether any is an error.
    pub fn exceeded_by(
        &self,
        frames: impl Iterator<Item = (Position, FrameUse)>,
    ) -> (Vec<u8>, bool) {
        let (mut text, mut has_error) = (Vec::new(), false);
        for (position, frame) in frames {
            for limit in self.limits.get(&position).into_iter().flatten() {
                let Some(size) = limit.excess(frame) else { continue };
                text.extend([&limit.before_gap, size.as_bytes(), &limit.after_gap].concat());
                has_error |= limit.is_error;
            }
        }
        (text, has_error)
    }
}

impl Session<'_> {
    /// Prepares the messages for the function at `pos`, whose symbol has this `position`.
    pub fn watch_frame(&self, position: Position, pos: Pos) {
        let watched = [
            (Warning::FrameLargerThan, "the variables of this function take"),
            (Warning::StackUsage, "this function takes"),
        ];
        let limits = watched.into_iter().filter_map(|(it, what)| self.frame_limit(it, what, pos));
        let limits: Vec<_> = limits.collect();
        if !limits.is_empty() {
            self.watched_frames.borrow_mut().limits.insert(position, limits);
        }
    }

    fn frame_limit(&self, warning: Warning, what: &str, pos: Pos) -> Option<Limit> {
        let bytes = self.limit_of(warning).filter(|_| self.options.warnings)?;
        let severity = self.switches_at(pos).severity(warning);
        let severity = severity.filter(|_| !self.is_in_system_header(pos))?;
        let message = format_args!("{what} {GAP} bytes of the stack; the limit is {bytes}");
        let text = self.render_alone(warning, severity, pos, message);
        let gap = memchr::memmem::find(&text, GAP.as_bytes())?;
        Some(Limit {
            warning,
            bytes,
            is_error: severity == Severity::Error,
            before_gap: text[..gap].to_vec(),
            after_gap: text[gap + GAP.len()..].to_vec(),
        })
    }
}
