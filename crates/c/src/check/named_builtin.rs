//! Built-ins that are named apart from their calls: in parentheses, by `_Generic`, or in a declaration.
//!
//! Such a name designates a function that exists nowhere. A call of it is the built-in's, and
//! lowering refuses any other use.

use super::{Checker, Declaration, Storage};
use crate::ast::{ExprId, GlobalId};
use crate::builtins::{self, Builtin};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::{Kind, Token};
use crate::types::Type;

impl Checker<'_> {
    /// The function that a name with `__builtin_` designates, if it is one's.
    pub(super) fn builtin_function(&mut self, name: Symbol, pos: Pos) -> Option<GlobalId> {
        let spelling = Some(self.session.bytes(name)).filter(|it| it.starts_with(b"__builtin_"))?;
        if let Some(function) = self.library_builtin(name, pos) {
            return Some(function);
        }
        let types = &mut self.builder.unit.types;
        let ty = match builtins::find(spelling).filter(|it| !it.has_own_syntax())? {
            Builtin::Bits(_, operand) => types.function(Type::INT, &[operand], false, true),
            Builtin::ByteSwap(ty) => types.function(ty, &[ty], false, true),
            _ => types.function(Type::INT, &[], false, false),
        };
        Some(self.hidden_function(name, ty, pos))
    }

    /// As in gcc, declaring a built-in changes nothing.
    #[inline]
    pub(super) fn redeclared_builtin(&mut self, declaration: &Declaration) -> Option<GlobalId> {
        let is_plain = matches!(declaration.storage, Storage::None | Storage::Extern)
            && declaration.asm_name.is_empty()
            && self.linked.get(declaration.name).is_none();
        is_plain.then(|| self.builtin_function(declaration.name, declaration.pos))?
    }

    /// The call of a function that [`Self::builtin_function`] has given, unless that is the library's.
    pub(super) fn call_of_named_builtin(
        &mut self,
        callee: GlobalId,
        arguments: &[ExprId],
        pos: Pos,
    ) -> Option<Result<ExprId>> {
        let global = Some(&self.unit.globals[callee]).filter(|it| it.is_builtin)?;
        let (name, spelling) = (global.name, self.session.bytes(global.name));
        let builtin = builtins::find(spelling).filter(|_| spelling.starts_with(b"__builtin_"))?;
        Some(self.builtin_call(builtin, Token::new(Kind::Identifier, pos, name), arguments))
    }
}
