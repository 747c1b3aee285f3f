//! Remarks: what a pass decided, where, and by what arithmetic.

use crate::{Position, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RemarkKind {
    /// A transformation was made.
    Optimized,
    /// A transformation was considered and refused.
    Missed,
    /// A finding that decisions rest on.
    Note,
}

/// One of the figures or names behind a decision.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fact {
    Number(f64),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Remark {
    pub kind: RemarkKind,
    /// The name of the pass that decided.
    pub pass: &'static str,
    pub function: Symbol,
    pub position: Option<Position>,
    /// The places of the inlined calls that brought the subject into the function, from the inside out.
    pub inlined_at: Vec<Position>,
    /// One line for a person.
    pub message: String,
    /// The same, for a program.
    pub facts: Vec<(&'static str, Fact)>,
}

#[doc(hidden)]
impl Remark {
    pub fn new(
        kind: RemarkKind,
        pass: &'static str,
        function: Symbol,
        position: Option<Position>,
        message: String,
    ) -> Remark {
        Remark {
            kind,
            pass,
            function,
            position,
            inlined_at: Vec::new(),
            message,
            facts: Vec::new(),
        }
    }

    #[must_use]
    pub fn number(mut self, name: &'static str, number: impl Into<f64>) -> Remark {
        self.facts.push((name, Fact::Number(number.into())));
        self
    }

    #[must_use]
    pub fn text(mut self, name: &'static str, text: impl Into<String>) -> Remark {
        self.facts.push((name, Fact::Text(text.into())));
        self
    }
}
