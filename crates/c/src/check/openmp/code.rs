//! The means of writing out statements that the program does not spell, all at one directive's place.

use std::ops::{Deref, DerefMut};

use keel_ir::Op;

use crate::ast::{ExprId, ExprKind, LocalId, Primitive, StmtId, StmtKind};
use crate::check::Checker;
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Length, Type};

/// The type in which iterations and elements are counted.
pub const COUNT: Type = Type::UNSIGNED_LONG_LONG;

pub struct Expansion<'c, 'a> {
    check: &'c mut Checker<'a>,
    pub(super) place: Pos,
}

impl<'a> Deref for Expansion<'_, 'a> {
    type Target = Checker<'a>;

    fn deref(&self) -> &Checker<'a> {
        self.check
    }
}

impl DerefMut for Expansion<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.check
    }
}

impl<'a> Checker<'a> {
    pub fn expansion(&mut self, place: Pos) -> Expansion<'_, 'a> {
        Expansion { check: self, place }
    }
}

impl Expansion<'_, '_> {
    pub(super) fn fail<T>(&self, message: impl std::fmt::Display) -> Result<T> {
        Err(self.check.error(self.place, message))
    }

    pub(super) fn literal(&mut self, ty: Type, value: i128) -> ExprId {
        self.check.integer(ty, value, self.place)
    }

    /// An operator on real operands.
    pub(super) fn op(&mut self, left: ExprId, operator: Kind, right: ExprId) -> ExprId {
        self.check.arithmetic(operator, left, right, self.place)
    }

    pub(super) fn op_literal(&mut self, left: ExprId, operator: Kind, right: i128) -> ExprId {
        let right = self.literal(self.ty(left).bare(), right);
        self.op(left, operator, right)
    }

    pub(super) fn both(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.check.logical(true, left, right, self.place)
    }

    pub(super) fn choose(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        self.check.select(condition, then, otherwise, self.place)
    }

    /// The operands may be evaluated twice.
    pub(super) fn lesser(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let is_less = self.op(left, Kind::Less, right);
        self.choose(is_less, left, right)
    }

    /// A clause's condition as a `_Bool`.
    pub(super) fn truth_or(&mut self, condition: Option<ExprId>, otherwise: bool) -> ExprId {
        match condition {
            Some(condition) => self.convert(condition, Type::BOOL),
            None => self.literal(Type::BOOL, otherwise.into()),
        }
    }

    pub(super) fn misuse<T>(&self, name: Symbol, problem: &str) -> Result<T> {
        self.fail(format_args!("'{}' {problem}", self.session.text(name)))
    }

    pub(super) fn as_local(&self, object: ExprId) -> Option<LocalId> {
        if let ExprKind::Local(local) = self.kind(object) { Some(local) } else { None }
    }

    pub(super) fn value_or_zero(&mut self, value: Option<ExprId>, ty: Type) -> ExprId {
        match value {
            Some(value) => self.convert(value, ty),
            None => self.literal(ty, 0),
        }
    }

    /// A nameless local, which lasts as long as its function.
    pub(super) fn temporary(&mut self, ty: Type) -> ExprId {
        let local = self.check.new_local(Symbol::EMPTY, self.place, ty);
        self.check.local(local, self.place)
    }

    /// Evaluates a value here, for use later.
    pub fn hold(&mut self, value: ExprId) -> ExprId {
        if self.unit.constant(value).is_some() { value } else { self.variable(value) }
    }

    /// A new temporary that starts with this value.
    pub(super) fn variable(&mut self, value: ExprId) -> ExprId {
        let temporary = self.temporary(self.ty(value).bare());
        self.set(temporary, value);
        temporary
    }

    pub(super) fn hold_as(&mut self, ty: Type, value: ExprId) -> ExprId {
        let value = self.convert(value, ty);
        self.hold(value)
    }

    pub(super) fn assignment(&mut self, target: ExprId, value: ExprId) -> ExprId {
        if let ExprKind::Local(local) = self.kind(target) {
            let local = &mut self.unit.locals[local];
            (local.assigned, local.replaced) = (true, true);
        }
        let ty = self.ty(target);
        let value = self.convert(value, ty);
        self.check.store(target, value, self.place)
    }

    pub(super) fn increment(&mut self, counter: ExprId) -> ExprId {
        let next = self.op_literal(counter, Kind::Plus, 1);
        self.assignment(counter, next)
    }

    pub(super) fn set(&mut self, target: ExprId, value: ExprId) {
        let assignment = self.assignment(target, value);
        self.run(assignment);
    }

    pub(super) fn run(&mut self, expr: ExprId) {
        self.check.emit(StmtKind::Expr(expr), self.place);
    }

    pub(super) fn place_statement(&mut self, statement: StmtId) {
        self.check.statements.push(statement);
    }

    pub(super) fn address_as(&mut self, object: ExprId, pointee: Type) -> ExprId {
        self.check.address(object, pointee, self.place)
    }

    pub(super) fn untyped_address(&mut self, object: ExprId) -> ExprId {
        self.address_as(object, Type::VOID)
    }

    pub(super) fn object_at(&mut self, pointer: ExprId, ty: Type) -> ExprId {
        self.check.add(ExprKind::Deref(pointer), ty, self.place)
    }

    pub(super) fn offset_by(&mut self, pointer: ExprId, bytes: ExprId) -> ExprId {
        let bytes = self.convert(bytes, Type::LONG);
        self.check.binary(Op::PtrAdd, keel_ir::Flags::NONE, pointer, bytes, self.place)
    }

    pub(super) fn bytes_of(&mut self, ty: Type) -> Result<ExprId> {
        self.check.size_of_type(ty, self.place)
    }

    /// Assigns an object of any type to another of that type.
    pub(super) fn copy_object(&mut self, target: ExprId, source: ExprId) -> Result<()> {
        let ty = self.ty(target);
        if !self.types().is_array(ty) {
            self.set(target, source);
            return Ok(());
        }
        let arguments =
            [self.untyped_address(target), self.untyped_address(source), self.bytes_of(ty)?];
        let copy =
            self.intrinsic_call(Primitive::Memory(Op::MemCopy), &arguments, Type::VOID_POINTER);
        self.run(copy);
        Ok(())
    }

    pub(super) fn intrinsic_call(
        &mut self,
        what: Primitive,
        arguments: &[ExprId],
        ty: Type,
    ) -> ExprId {
        self.check.primitive(what, arguments, ty, self.place)
    }

    /// The address of a new array with these values.
    pub(super) fn array_of(&mut self, ty: Type, values: &[ExprId]) -> ExprId {
        let array_type = self.unit.types.array(ty, Length::Fixed(values.len() as u64));
        let array = self.temporary(array_type);
        let start = self.address_as(array, ty);
        for (index, &value) in values.iter().enumerate() {
            let element = self.nth(start, index, ty);
            self.set(element, value);
        }
        self.untyped_address(array)
    }

    pub(super) fn nth(&mut self, start: ExprId, index: usize, ty: Type) -> ExprId {
        let offset = self.literal(Type::LONG, index as i128 * i128::from(self.types().size(ty)));
        let address = self.offset_by(start, offset);
        self.object_at(address, ty)
    }

    /// A call of the run-time library, for its result.
    pub(super) fn ask(&mut self, routine: &str, result: Type, arguments: &[ExprId]) -> ExprId {
        self.check.support_call(routine, result, arguments, self.place)
    }

    pub(super) fn tell(&mut self, routine: &str, arguments: &[ExprId]) {
        let call = self.ask(routine, Type::VOID, arguments);
        self.run(call);
    }

    /// What `write` emits, as one statement that has not been emitted.
    pub(super) fn block(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<StmtId> {
        let block = self.open_block(true);
        write(self)?;
        Ok(self.check.close_block(block, self.place))
    }

    pub(super) fn when(
        &mut self,
        condition: ExprId,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let then = self.block(write)?;
        self.check.emit(StmtKind::If(condition, then, None), self.place);
        Ok(())
    }

    /// `for (; condition; step) …`
    pub(super) fn repeat(
        &mut self,
        condition: ExprId,
        step: Option<ExprId>,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (condition, body) = (Some(condition), self.block(write)?);
        let kind = StmtKind::Loop { condition, step, body, tests_first: true, unroll: 0 };
        self.check.emit(kind, self.place);
        Ok(())
    }

    /// `do … while (condition)`
    pub(super) fn repeat_after(&mut self, body: StmtId, condition: ExprId) {
        let condition = Some(condition);
        let kind = StmtKind::Loop { condition, step: None, body, tests_first: false, unroll: 0 };
        self.check.emit(kind, self.place);
    }
}
