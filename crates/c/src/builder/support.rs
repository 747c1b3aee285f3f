//! Calls that the program does not spell out.

use keel_ir::Type as IrType;
use smallvec::SmallVec;

use super::TreeBuilder;
use crate::ast::{ExprId, ExprKind, Global, GlobalId, Linkage};
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::Type;

/// The letter for a floating format in the names of libgcc's routines.
pub fn mode_letter(format: IrType) -> char {
    match format {
        IrType::F32 => 's',
        IrType::F64 => 'd',
        IrType::F80 => 'x',
        _ => 't',
    }
}

impl TreeBuilder<'_> {
    /// A function that is called by its link name, whatever the program declares.
    pub fn hidden_function(&mut self, name: Symbol, ty: Type, pos: Pos) -> GlobalId {
        *self.library.entry(name).or_insert_with(|| {
            let global = Global::new(name, pos, ty, Linkage::External);
            self.unit.globals.push(Global { is_builtin: true, ..global })
        })
    }

    /// Calls a routine of libgcc, or another that the compiler alone names.
    pub fn support_call(
        &mut self,
        name: &str,
        result: Type,
        arguments: &[ExprId],
        pos: Pos,
    ) -> ExprId {
        let parameters: SmallVec<[Type; 4]> =
            arguments.iter().map(|&it| self.ty(it).bare()).collect();
        let ty = self.unit.types.function(result, &parameters, false, true);
        let function = self.hidden_function(self.session.intern_copy(name.as_bytes()), ty, pos);
        let callee = self.add(ExprKind::Global(function), ty, pos);
        let arguments = self.unit.expr_lists.add(arguments);
        self.add(ExprKind::Call(callee, arguments), result, pos)
    }
}
