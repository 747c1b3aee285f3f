//! Variables of the file that live in a register: `register long *next asm("r15");`.

use super::{Checker, Declaration, Storage};
use crate::ast::{ExprId, ExprKind, GlobalId};
use crate::attributes::Marks;
use crate::diagnostics::Result;
use crate::names::Symbol;

/// The bytes of a general register.
const LARGEST: u64 = 8;

impl Checker<'_> {
    pub(super) fn declare_global_register(
        &mut self,
        declaration: &Declaration,
    ) -> Result<GlobalId> {
        let (types, ty) = (self.types(), declaration.ty);
        if declaration.asm_name.is_empty() || declaration.thread_local {
            return Err(self.declaration_error(declaration, "has an invalid storage class"));
        }
        if !types.is_scalar(ty) || types.size(ty) > LARGEST {
            let problem = "is a global register variable, which must be a scalar of up to 8 bytes";
            return Err(self.declaration_error(declaration, problem));
        }
        let register = self.session.bytes(declaration.asm_name);
        let register = register.strip_prefix(b"%").unwrap_or(register);
        let link_name = self.session.intern_copy(&[b"%", register].concat());
        let mut external =
            Declaration { storage: Storage::Extern, asm_name: Symbol::EMPTY, ..*declaration };
        external.attributes.marks |= Marks::IN_REGISTER;
        let id = self.declare_linked(&external)?;
        self.unit.globals[id].link_name = link_name;
        Ok(id)
    }

    /// The name of the register, if an expression is such a variable.
    pub(super) fn global_register(&self, expr: ExprId) -> Option<Symbol> {
        let ExprKind::Global(id) = self.kind(expr) else { return None };
        let global = &self.unit.globals[id];
        global.attributes.has(Marks::IN_REGISTER).then_some(global.link_name)
    }

    pub(super) fn check_register_assignment(&self, target: ExprId) -> Result<()> {
        match self.global_register(target).map(|name| self.session.text(name)) {
            Some(name) if self.session.target.c.is_standing_register(&name) => Err(self.error(
                self.extent(target),
                format_args!("giving a value to the register '{name}' is not supported"),
            )),
            _ => Ok(()),
        }
    }
}
