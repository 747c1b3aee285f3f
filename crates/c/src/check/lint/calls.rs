//! Arguments that do not suit the function that gets them.

use crate::ast::ExprId;
use crate::check::Checker;
use crate::diagnostics::Warning;

impl Checker<'_> {
    pub(in crate::check) fn lint_null_arguments(&self, callee: ExprId, arguments: &[ExprId]) {
        if !self.watches(Warning::Nonnull) {
            return;
        }
        let non_null = self.unit.non_null_arguments(callee);
        for (index, &argument) in arguments.iter().enumerate() {
            let is_pointer = self.types().is_pointer(self.ty(argument));
            if non_null.contains(index) && is_pointer && self.unit.constant(argument) == Some(0) {
                let message = format_args!("argument {} is null, but must not be", index + 1);
                self.session.warn(Warning::Nonnull, self.extent(argument), message);
            }
        }
    }
}
