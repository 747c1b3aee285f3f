//! `omp atomic`. As with gcc, an aligned scalar of up to eight bytes is reached by the processor's
//! atomic instructions, and any other under libgomp's lock.
//!
//! ```text
//! x *= e    =>    seen = x;  do { old = seen;  seen = compare_exchange(&x, old, old * e); } while (seen != old);
//! ```

use keel_ir::{AtomicOp, Op, Ordering};

use super::code::Expansion;
use crate::ast::{ExprId, ExprKind, Primitive};
use crate::check::atomic::is_lock_free;
use crate::check::convert::Purpose;
use crate::diagnostics::Result;
use crate::mentions::subexpressions;
use crate::token::Kind;
use crate::types::{Qualifiers, Type};

/// What a statement does to an object.
#[derive(Clone, Copy)]
pub struct AtomicChange {
    pub object: ExprId,
    /// `Kind::Assign` if the operand replaces the value.
    pub operator: Kind,
    pub operand: ExprId,
    /// Whether the object is the right operand.
    pub is_reversed: bool,
}

/// Where a value of the changed object goes.
#[derive(Clone, Copy)]
pub enum Captured {
    Old(ExprId),
    New(ExprId),
}

/// The memory that atomic instructions work on.
struct Word {
    address: ExprId,
    /// An unsigned integer.
    ty: Type,
}

impl Expansion<'_, '_> {
    /// The places in an expression that take an object's value.
    pub(super) fn reads_of(&self, object: ExprId, within: ExprId) -> Vec<ExprId> {
        let parts = subexpressions(&self.unit, within);
        let is_addressed = |part: ExprId| {
            parts
                .iter()
                .any(|&it| matches!(self.kind(it), ExprKind::Address(inner) if inner == part))
        };
        parts.iter().copied().filter(|&it| self.are_same(it, object) && !is_addressed(it)).collect()
    }

    /// Whether the new value depends on the old one.
    pub fn is_update(&self, change: AtomicChange) -> bool {
        change.operator != Kind::Assign || !self.reads_of(change.object, change.operand).is_empty()
    }

    /// The change that an expression is, if it is `++` or `--`, and whether that follows its operand.
    pub fn as_step(&mut self, expr: ExprId) -> Option<(AtomicChange, bool)> {
        let ExprKind::Update { target: object, mut result, postfix } = self.kind(expr) else {
            return None;
        };
        while let ExprKind::Convert(inner) = self.kind(result) {
            result = inner;
        }
        let ExprKind::Binary(op, _, _, step) = self.kind(result) else { return None };
        let goes_down = match op {
            Op::PtrAdd => self.integer_value(step)? < 0,
            _ => matches!(op, Op::Sub | Op::FSub),
        };
        let operator = if goes_down { Kind::Minus } else { Kind::Plus };
        let change = AtomicChange {
            object,
            operator,
            operand: self.literal(Type::INT, 1),
            is_reversed: false,
        };
        Some((change, postfix))
    }

    /// Evaluates another mention of an object for its effects, as the statement would without its directive.
    pub fn repeat_mention(&mut self, object: ExprId) {
        if self.is_lvalue(object) {
            self.settle(object);
        }
    }

    fn check_atomic_object(&self, object: ExprId) -> Result<()> {
        let (types, ty) = (self.types(), self.ty(object));
        if self.is_lvalue(object) && (types.is_scalar(ty) || types.is_arithmetic(ty)) {
            return Ok(());
        }
        Err(self.error(self.extent(object), "'omp atomic' needs an object of a scalar type"))
    }

    /// Evaluates the object's address, and gives an lvalue that does not do so again.
    fn settle(&mut self, object: ExprId) -> ExprId {
        let ty = self.ty(object);
        if let ExprKind::Member(record, field) = self.kind(object) {
            let (record, place) = (self.settle(record), self.place);
            return self.add(ExprKind::Member(record, field), ty, place);
        }
        let address = self.untyped_address(object);
        let address = self.hold(address);
        self.object_at(address, ty)
    }

    /// The word of a settled object, unless it needs the lock.
    fn word_of(&mut self, object: ExprId) -> Option<Word> {
        let (types, ty) = (self.types(), self.ty(object));
        let (mut bytes, mut align) = (types.size(ty), types.align(ty));
        if let ExprKind::Member(_, field) = self.kind(object) {
            let field = &types.fields[field];
            (bytes, align) = (field.bits.map_or(bytes, |bits| bits.unit_bytes.into()), u32::MAX);
        }
        let (mut part, mut offset) = (object, 0);
        while let ExprKind::Member(whole, field) = self.kind(part) {
            (part, offset) = (whole, offset + types.fields[field].offset);
            align = types.align(self.ty(whole));
        }
        let is_aligned = is_lock_free(bytes) && (u64::from(align) | offset).is_multiple_of(bytes);
        if !types.is_scalar(ty) || !is_aligned {
            return None;
        }
        let (start, offset) = (self.untyped_address(part), self.literal(Type::LONG, offset.into()));
        Some(Word { address: self.offset_by(start, offset), ty: Type::integer(bytes, false) })
    }

    /// The lvalue that the object would be if its word were the temporary `bits`.
    fn object_within(&mut self, object: ExprId, bits: ExprId) -> ExprId {
        let (mut ty, address) = (self.ty(object), self.untyped_address(bits));
        ty.qualifiers &= Qualifiers::REVERSED;
        ty.may_alias = true;
        match self.kind(object) {
            ExprKind::Member(record, field) if self.types().fields[field].bits.is_some() => {
                let back = self.literal(Type::LONG, -i128::from(self.types().fields[field].offset));
                let (start, place) = (self.offset_by(address, back), self.place);
                let record = self.object_at(start, self.ty(record).bare().aligned(1));
                self.add(ExprKind::Member(record, field), ty, place)
            }
            _ => self.object_at(address, ty),
        }
    }

    fn load_word(&mut self, word: &Word, ordering: Ordering) -> ExprId {
        let ordering = match ordering {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcquireRelease => Ordering::Acquire,
            other => other,
        };
        let bits = self.intrinsic_call(Primitive::AtomicLoad(ordering), &[word.address], word.ty);
        self.variable(bits)
    }

    /// Stores what `compute` makes of the old value. Gives that value and the new one.
    pub(super) fn update_atomically(
        &mut self,
        object: ExprId,
        ordering: Ordering,
        compute: impl FnOnce(&mut Self, ExprId) -> Result<ExprId>,
    ) -> Result<[ExprId; 2]> {
        let object = self.settle(object);
        let [old, new] = [(); 2].map(|()| self.temporary(self.ty(object).bare()));
        let update = |it: &mut Self, target: ExprId| {
            let promoted = it.promoted_type(target).bare();
            it.set(old, target);
            let operand =
                if it.bit_field_width(target).is_some() { it.convert(old, promoted) } else { old };
            let result = compute(it, operand)?;
            it.set(target, result);
            it.set(new, target);
            Ok(())
        };
        let Some(word) = self.word_of(object) else {
            self.locked(|it| update(it, object))?;
            return Ok([old, new]);
        };
        let seen = self.load_word(&word, Ordering::Relaxed);
        let [expected, desired] = [(); 2].map(|()| self.temporary(word.ty));
        let attempt = self.block(|it| {
            it.set(expected, seen);
            it.set(desired, seen);
            let target = it.object_within(object, desired);
            update(it, target)?;
            let arguments = [word.address, expected, desired];
            let found =
                it.intrinsic_call(Primitive::CompareExchange(ordering), &arguments, word.ty);
            it.set(seen, found);
            Ok(())
        })?;
        let has_failed = self.op(seen, Kind::BangEqual, expected);
        self.repeat_after(attempt, has_failed);
        Ok([old, new])
    }

    /// `target = object`
    pub fn atomic_read(
        &mut self,
        target: ExprId,
        object: ExprId,
        ordering: Ordering,
    ) -> Result<()> {
        self.check_atomic_object(object)?;
        let object = self.settle(object);
        let value = match self.word_of(object) {
            Some(word) => {
                let bits = self.load_word(&word, ordering);
                self.object_within(object, bits)
            }
            None => {
                let copy = self.temporary(self.ty(object).bare());
                self.locked(|it| it.copy_object(copy, object))?;
                copy
            }
        };
        self.deliver(target, value)
    }

    fn deliver(&mut self, target: ExprId, value: ExprId) -> Result<()> {
        let place = self.place;
        self.assign(target, value, place).map(|assignment| self.run(assignment))
    }

    /// `object = operand`
    pub fn atomic_write(
        &mut self,
        object: ExprId,
        operand: ExprId,
        ordering: Ordering,
    ) -> Result<()> {
        self.check_changed_object(object)?;
        let change = AtomicChange { object, operator: Kind::Assign, operand, is_reversed: false };
        self.change_by_operand(change, false, ordering).map(drop)
    }

    fn check_changed_object(&mut self, object: ExprId) -> Result<()> {
        let place = self.place;
        self.check_atomic_object(object)?;
        self.check_modifiable(object, place)
    }

    pub fn atomic_change(
        &mut self,
        change: AtomicChange,
        captured: Option<Captured>,
        ordering: Ordering,
    ) -> Result<()> {
        self.check_changed_object(change.object)?;
        let values = if change.operator == Kind::Assign && self.is_update(change) {
            self.change_by_formula(change, ordering)?
        } else {
            self.change_by_operand(change, captured.is_some(), ordering)?
        };
        match (captured, values) {
            (Some(Captured::Old(target)), [value, _])
            | (Some(Captured::New(target)), [_, value]) => self.deliver(target, value),
            (None, _) => Ok(()),
        }
    }

    /// For `x = (x + 1) * 2`. The formula is computed at each attempt, and so must have no effect.
    fn change_by_formula(
        &mut self,
        change: AtomicChange,
        ordering: Ordering,
    ) -> Result<[ExprId; 2]> {
        use ExprKind::{Assign, Call, Statements, Update};
        let ty = self.ty(change.object).bare();
        let (formula, old) = (self.value(change.operand)?, self.temporary(ty));
        for read in self.reads_of(change.object, formula) {
            self.unit.exprs[read].kind = self.kind(old);
        }
        let has_effect = |&part: &ExprId| {
            matches!(self.kind(part), Assign(..) | Update { .. } | Call(..) | Statements(..))
        };
        if subexpressions(&self.unit, formula).iter().any(has_effect) {
            return self.fail(
                "with a call or an assignment in it, 'omp atomic' needs the form 'x = x + e'",
            );
        }
        self.update_atomically(change.object, ordering, |it, value| {
            it.set(old, value);
            it.assignable(formula, ty, Purpose::Assignment)
        })
    }

    fn change_by_operand(
        &mut self,
        change: AtomicChange,
        wants_old: bool,
        ordering: Ordering,
    ) -> Result<[ExprId; 2]> {
        let operand = self.value(change.operand)?;
        let operand =
            if self.bit_field_width(operand).is_some() { self.promote(operand) } else { operand };
        let change = AtomicChange {
            operand: self.hold(operand),
            object: self.settle(change.object),
            ..change
        };
        match self.change_at_once(change, wants_old, ordering)? {
            Some(values) => Ok(values),
            None => {
                self.update_atomically(change.object, ordering, |it, old| it.changed(change, old))
            }
        }
    }

    fn changed(&mut self, change: AtomicChange, old: ExprId) -> Result<ExprId> {
        let (AtomicChange { object, operator, operand, is_reversed }, place) = (change, self.place);
        let result = match operator {
            Kind::Assign => operand,
            _ if is_reversed => self.binary_operator(operator, operand, old, place)?,
            _ => self.binary_operator(operator, old, operand, place)?,
        };
        let ty = self.ty(object).bare();
        self.assignable(result, ty, Purpose::Assignment)
    }

    /// Makes the change if one instruction can, and gives the old value and the new.
    fn change_at_once(
        &mut self,
        change: AtomicChange,
        wants_old: bool,
        ordering: Ordering,
    ) -> Result<Option<[ExprId; 2]>> {
        let (types, ty) = (self.types(), self.ty(change.object));
        let is_integer = types.is_integer(ty)
            && !ty.is(Type::BOOL)
            && types.precise_width(ty).is_none()
            && types.is_integer(self.ty(change.operand));
        let op = match change.operator {
            _ if self.bit_field_width(change.object).is_some() || ty.has(Qualifiers::REVERSED) => {
                return Ok(None);
            }
            Kind::Assign => AtomicOp::Exchange,
            Kind::Plus if is_integer => AtomicOp::Add,
            Kind::Minus if is_integer && !change.is_reversed => AtomicOp::Sub,
            Kind::Amp if is_integer => AtomicOp::And,
            Kind::Pipe if is_integer => AtomicOp::Or,
            Kind::Caret if is_integer => AtomicOp::Xor,
            _ => return Ok(None),
        };
        let Some(word) = self.word_of(change.object) else { return Ok(None) };
        let (bits, ty) = (self.temporary(word.ty), ty.bare());
        let value = self.object_within(change.object, bits);
        let operand = self.assignable(change.operand, ty, Purpose::Assignment)?;
        self.set(value, operand);
        if op == AtomicOp::Exchange && !wants_old {
            let ordering = match ordering {
                Ordering::Acquire => Ordering::Relaxed,
                Ordering::AcquireRelease => Ordering::Release,
                other => other,
            };
            let store = self.intrinsic_call(
                Primitive::AtomicStore(ordering),
                &[word.address, bits],
                Type::VOID,
            );
            self.run(store);
            return Ok(Some([value; 2]));
        }
        let old = self.intrinsic_call(
            Primitive::AtomicUpdate(op, ordering),
            &[word.address, bits],
            word.ty,
        );
        self.set(bits, old);
        // The instruction wraps around.
        let wrapv = std::mem::replace(&mut self.options.wrapv, true);
        let new = self.changed(change, value);
        self.options.wrapv = wrapv;
        Ok(Some([value, new?]))
    }
}
