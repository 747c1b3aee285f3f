//! Jumps between frames: `__builtin_setjmp` and `__builtin_longjmp`, and a nested function's `goto` to a
//! `__label__` around it, which is such a jump to a buffer of the label's own.

use super::Checker;
use super::builtin::BuiltinCall;
use super::statement::Goto;
use crate::ast::{ExprId, InitItem, Initializer, LabelId, LocalId, Primitive, StmtKind};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Length, Qualifiers, Type};

/// The pointers in a buffer, as gcc documents it.
const BUFFER_WORDS: u64 = 5;

impl Checker<'_> {
    pub(super) fn set_jump(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 1..=1)?;
        let (buffer, pos) = (self.pointer_argument(call)?, call.name.pos);
        self.state(pos)?.nest.sets_jump = true;
        Ok(self.primitive(Primitive::SetJump, &[buffer], Type::INT, pos))
    }

    pub(super) fn long_jump(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 2..=2)?;
        self.constant_argument(call, 1, 1..=1, 1)?;
        let buffer = self.pointer_argument(call)?;
        Ok(self.primitive(Primitive::LongJump, &[buffer], Type::VOID, call.name.pos))
    }

    /// A label's buffer takes no room until a nested function jumps there.
    pub(super) fn jump_buffer(&mut self, pos: Pos) -> LocalId {
        let ty = self.unit.types.array(Type::VOID_POINTER, Length::Fixed(BUFFER_WORDS));
        self.new_local(Symbol::EMPTY, pos, ty)
    }

    /// Whether a label belongs to a function around the one that is being read.
    pub(super) fn is_outer_label(&self, label: LabelId) -> bool {
        let function = self.unit.labels[label].function;
        self.interrupted
            .iter()
            .any(|outer| outer.function.as_ref().is_some_and(|it| it.global == function))
    }

    pub(super) fn nonlocal_goto(&mut self, label: LabelId, pos: Pos) -> Result<()> {
        self.check_return_from_region(pos)?;
        let owner = self.owner_of(label, pos)?;
        // It counts as a jump from where the nested function is defined.
        owner.gotos.push(Goto { label, pos, from: Some(owner.guard) });
        if !owner.nest.landings.contains(&label) {
            owner.nest.landings.push(label);
        }
        let buffer = self.unit.labels[label].buffer.expect("only a __label__ is seen from inside");
        let buffer = self.local(buffer, pos);
        let buffer = self.address(buffer, Type::VOID, pos);
        let jump = self.primitive(Primitive::LongJump, &[buffer], Type::VOID, pos);
        self.emit(StmtKind::Expr(jump), pos);
        Ok(())
    }

    /// Code can name only its own function's labels, but data can name any.
    pub(super) fn label_address_in_data(&mut self, address: ExprId, pos: Pos) -> Result<ExprId> {
        let ty = self.unit.types.qualify(Type::VOID_POINTER, Qualifiers::CONST);
        let item =
            InitItem { offset: 0, size: self.types().size(ty), bits: None, value: Some(address) };
        let object = self.anonymous_global(
            ty,
            &Initializer { items: vec![item], ..Initializer::default() },
            pos,
        )?;
        Ok(self.retype(object, Type::VOID_POINTER))
    }
}
