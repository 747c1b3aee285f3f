//! Runs passes under their names, for time reports and for the wording of internal errors.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

/// A fault in the compiler itself.
#[derive(Clone, Debug, thiserror::Error)]
#[error("internal error in pass '{pass}' on '{function}': {message}")]
pub struct InternalError {
    pub pass: &'static str,
    /// Or the file, for work on a whole module.
    pub function: String,
    pub message: String,
}

/// The time that one thread has spent in each pass.
#[derive(Clone, Debug, Default)]
pub struct PassClock {
    enabled: bool,
    /// In order of first run.
    totals: Vec<(&'static str, Duration)>,
}

impl PassClock {
    /// A clock that measures only if `enabled`.
    pub fn new(enabled: bool) -> Self {
        PassClock { enabled, totals: Vec::new() }
    }

    /// A clock like this one for another thread, at zero.
    #[must_use]
    pub fn fresh(&self) -> Self {
        PassClock::new(self.enabled)
    }

    /// Runs `body` as `pass` on `function`. If it panics, the panic goes on with an
    /// [`InternalError`] as its payload.
    pub fn run<T>(&mut self, pass: &'static str, function: &str, body: impl FnOnce() -> T) -> T {
        let start = self.enabled.then(Instant::now);
        let result = panic::catch_unwind(AssertUnwindSafe(body));
        if let Some(start) = start {
            self.add(pass, start.elapsed());
        }
        result.unwrap_or_else(|payload| {
            panic::resume_unwind(Box::new(InternalError::from_panic(payload, pass, function)))
        })
    }

    /// Adds another thread's times to this one's.
    pub fn merge(&mut self, other: &PassClock) {
        for &(pass, time) in &other.totals {
            self.add(pass, time);
        }
    }

    pub fn totals(&self) -> &[(&'static str, Duration)] {
        &self.totals
    }

    fn add(&mut self, pass: &'static str, time: Duration) {
        match self.totals.iter_mut().find(|(name, _)| *name == pass) {
            Some((_, total)) => *total += time,
            None => self.totals.push((pass, time)),
        }
    }
}

impl InternalError {
    /// Describes a caught panic. One that names its pass and function already keeps them.
    pub fn from_panic(payload: Box<dyn Any + Send>, pass: &'static str, function: &str) -> Self {
        if let Some(error) = payload.downcast_ref::<InternalError>() {
            return error.clone();
        }
        let literal = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
        let message = literal.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default();
        InternalError { pass, function: function.to_owned(), message }
    }
}
