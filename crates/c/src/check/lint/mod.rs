//! Warnings about code that is valid, but probably not what was meant. Nothing here changes the tree.
//!
//! Most are given as the checker reads a construct. Those that follow data come from `flow`, at the
//! end of the unit.
//!
//! Projects build with `-Werror`, so a warning that gcc would not give breaks them: in doubt, these
//! keep quiet.

mod arithmetic;
mod bounds;
mod calls;
mod comparisons;
mod conditions;
mod conversion;
mod declarations;
mod flow;
mod format;
mod indentation;
mod initializers;
mod layouts;
mod orderings;
mod origins;
mod pointers;
mod reach;
mod routines;
mod sequence;
mod signs;
mod statements;
mod switches;
mod unused;
mod usage;

pub use indentation::Guarded;
pub use initializers::Style;
pub use usage::Usage;

use std::fmt::Display;

use super::Checker;
use crate::ast::{ExprId, ExprKind, Form};
use crate::diagnostics::{Place, Warning};
use crate::source::Pos;
use crate::token::Kind;

/// Where an operator stands.
#[derive(Clone, Copy)]
pub struct Site {
    pub pos: Pos,
    /// In a macro's body or argument, where much that looks odd is right for another use.
    pub is_in_macro: bool,
}

impl Checker<'_> {
    /// Whether to look for a fault that matters only in code that runs.
    #[inline]
    fn watches(&self, warning: Warning) -> bool {
        self.usage.dormant == 0 && self.wants(warning)
    }

    #[inline]
    fn wants(&self, warning: Warning) -> bool {
        self.session.wants(warning)
    }

    #[cold]
    fn warn(&self, warning: Warning, place: impl Into<Place>, message: impl Display) {
        self.session.warn(warning, place, message)
    }

    fn without_conversions(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Convert(operand) = self.kind(expr) {
            expr = operand;
        }
        expr
    }

    /// The object that a member or an element is a part of.
    fn whole_of(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Member(whole, _) | ExprKind::Element(whole, _) = self.kind(expr) {
            expr = whole;
        }
        expr
    }

    /// `None` also if there are parentheses around it.
    fn operator_of(&self, expr: ExprId) -> Option<Kind> {
        match self.unit.exprs[expr].phrase.form {
            Form::Operator(operator) => Some(operator),
            _ => None,
        }
    }

    fn is_constant(&self, expr: ExprId) -> bool {
        self.unit.constant(expr).is_some()
    }

    fn quote_type_of(&self, expr: ExprId) -> String {
        self.quote(self.ty(expr).unqualified())
    }
}
