//! Going on after an error: back to a known state, and quiet about the error's consequences.

use super::Checker;
use crate::ast::LocalId;
use crate::diagnostics::Reported;
use crate::names::Symbol;
use crate::source::Pos;

/// What was open before a statement or declaration.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    scopes: usize,
    lengths: usize,
    interrupted: usize,
    /// Inside a function: the open loops and switches, and the guard.
    function: Option<(u32, usize, Option<LocalId>)>,
}

impl Checker<'_> {
    #[inline]
    pub fn checkpoint(&self) -> Checkpoint {
        let function = self
            .function
            .as_ref()
            .map(|state| (state.open_loops, state.open_switches.len(), state.guard));
        let interrupted = self.interrupted.len();
        Checkpoint {
            scopes: self.scopes.depth(),
            lengths: self.lengths.len(),
            interrupted,
            function,
        }
    }

    /// Closes what has been opened since. Nodes that were made stay, but nothing is lowered after an error.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        while self.scopes.depth() > checkpoint.scopes {
            self.scopes.close();
        }
        while self.interrupted.len() > checkpoint.interrupted {
            self.resume();
        }
        self.lengths.truncate(checkpoint.lengths);
        match (&mut self.function, checkpoint.function) {
            (Some(state), Some((loops, switches, guard))) => {
                (state.open_loops, state.guard) = (loops, guard);
                state.open_switches.truncate(switches);
                state.regions.retain(|region| Some(region.guard) <= guard);
            }
            _ => (self.function, self.in_function) = (None, false),
        }
    }

    /// Notes a name in text that was skipped, which may have declared it.
    pub fn doubt(&mut self, name: Symbol) {
        self.doubtful.replace(name, true);
    }

    /// Reports a name that is not declared, unless it has been reported or is in doubt.
    pub fn unknown_name(&mut self, name: Symbol, pos: Pos, is_type: bool) -> Reported {
        if self.doubtful.replace(name, true) {
            return Reported;
        }
        let (text, hint) = (self.session.text(name), self.suggest_name(name, is_type));
        match is_type {
            true => self.error(pos, format_args!("unknown type name '{text}'{hint}")),
            false => self.error(pos, format_args!("'{text}' is undeclared{hint}")),
        }
    }
}
