//! Warnings about code that is valid, but probably not what was meant. Nothing here changes the tree.
//!
//! Projects build with `-Werror`, so a warning that gcc would not give breaks them: in doubt, these
//! keep quiet.

mod calls;
mod conversion;
mod flow;
mod format;
mod statements;
mod usage;
mod values;

pub use usage::Usage;

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Warning;

impl Checker<'_> {
    /// Whether to look for a fault that matters only in code that runs.
    #[inline]
    fn watches(&self, warning: Warning) -> bool {
        self.usage.dormant == 0 && self.session.wants(warning)
    }

    fn without_conversions(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Convert(operand) = self.kind(expr) {
            expr = operand;
        }
        expr
    }
}
