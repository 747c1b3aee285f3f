//! Makes expression nodes from operands that need no more checking, and folds constants on the way.
//! Folding is the IR's, so that a constant expression has the value that the same code computes.

use keel_ir::{Flags, Op, Type as IrType, fold};

use super::Checker;
use crate::ast::{
    Bits, Constancy, Expr, ExprId, ExprKind, Form, Initializer, Phrase, Primitive, VectorOp,
};
use crate::diagnostics::{Extent, Place};
use crate::source::Pos;
use crate::types::{FieldId, Qualifiers, Type};

/// An expression searched deeper than this is assumed to have a side effect.
const SIDE_EFFECT_SEARCH_DEPTH: u32 = 16;

/// The values that an expression under construction uses more than once; see [`Checker::share`].
pub type Shared = smallvec::SmallVec<[ExprId; 4]>;

impl Checker<'_> {
    #[inline]
    pub(super) fn add(&mut self, kind: ExprKind, ty: Type, pos: Pos) -> ExprId {
        self.unit.exprs.push(Expr {
            kind,
            ty,
            pos,
            phrase: Phrase { extent: pos.into(), form: Form::Other },
            constancy: match kind {
                ExprKind::Constant(_) => Constancy::Strict,
                _ => Constancy::None,
            },
        })
    }

    #[inline]
    pub fn extent(&self, expr: ExprId) -> Extent {
        self.unit.exprs[expr].phrase.extent
    }

    /// An operator between its operands.
    pub(super) fn around(&self, operator: Pos, left: ExprId, right: ExprId) -> Place {
        Place { subject: operator.into(), operands: [left, right].map(|it| Some(self.extent(it))) }
    }

    /// Lets a conversion stand in messages for what it converts.
    #[inline]
    pub(super) fn in_place_of(&mut self, original: ExprId, converted: ExprId) -> ExprId {
        self.unit.exprs[converted].phrase = self.unit.exprs[original].phrase;
        converted
    }

    /// With the qualifiers of an lvalue.
    #[inline]
    pub fn ty(&self, expr: ExprId) -> Type {
        self.unit.exprs[expr].ty
    }

    #[inline]
    pub fn pos(&self, expr: ExprId) -> Pos {
        self.unit.exprs[expr].pos
    }

    #[inline]
    pub(super) fn kind(&self, expr: ExprId) -> ExprKind {
        self.unit.exprs[expr].kind
    }

    pub(super) fn ir_type(&self, expr: ExprId) -> IrType {
        self.types().ir_type(self.ty(expr))
    }

    /// The constant with the low bits of `bits`.
    pub(super) fn constant(&mut self, ty: Type, bits: u128, pos: Pos) -> ExprId {
        self.add(ExprKind::Constant(Bits(bits & self.types().ir_type(ty).mask())), ty, pos)
    }

    pub fn integer(&mut self, ty: Type, value: i128, pos: Pos) -> ExprId {
        self.constant(ty, value as u128, pos)
    }

    /// The value of an integer constant; one of 2¹²⁷ or more wraps.
    pub fn integer_value(&self, expr: ExprId) -> Option<i128> {
        let (ty, bits) = (self.ty(expr), self.unit.constant(expr)?);
        let value = || {
            if self.types().is_signed(ty) { self.ir_type(expr).signed(bits) } else { bits as i128 }
        };
        self.types().is_integer(ty).then(value)
    }

    /// Whether a scalar is not zero, if that is known now.
    pub fn known_truth(&self, expr: ExprId) -> Option<bool> {
        let ir_type = self.ir_type(expr);
        match self.kind(expr) {
            ExprKind::Constant(bits) if ir_type.is_float() => {
                Some(bits.0 & !fold::sign_bit(ir_type) != 0)
            }
            ExprKind::Constant(Bits(bits)) => Some(bits != 0),
            // Outside a function no code could test an address, so the answer is needed now.
            _ if self.function.is_none() && ir_type == IrType::Ptr => {
                self.is_non_null_address(expr).then_some(true)
            }
            _ => None,
        }
    }

    /// Whether what is being checked is to run, and need not have its value now.
    pub(super) fn runs_later(&self) -> bool {
        self.function.is_some() && !self.demands_constant
    }

    /// Whether the rounding mode is known only when the program runs.
    pub(super) fn rounds_late(&self) -> bool {
        self.options.floats.rounds_late && self.runs_later()
    }

    /// Whether an operation on these constants is left to run time, for the rounding mode or the
    /// exception that it has there.
    fn must_run(&self, op: Op, ir_type: IrType, a: u128, b: u128) -> bool {
        let flags = self.options.floats.flags(op, ir_type, ir_type);
        let raises = || fold::raises_exception(op, ir_type, ir_type, a, b);
        self.runs_later()
            && (flags.contains(Flags::VOLATILE) || flags.contains(Flags::MAY_TRAP) && raises())
    }

    pub(super) fn unary(&mut self, op: Op, flags: Flags, operand: ExprId, pos: Pos) -> ExprId {
        let (ty, ir_type) = (self.ty(operand).unqualified(), self.ir_type(operand));
        let result = match self
            .unit
            .constant(operand)
            .filter(|&bits| !self.must_run(op, ir_type, bits, bits))
            .and_then(|bits| fold::unary(op, ir_type, ir_type, bits))
        {
            Some(bits) => self.constant(ty, bits, pos),
            None => self.add(ExprKind::Unary(op, flags, operand), ty, pos),
        };
        self.cut_to_precision(result)
    }

    /// A scalar's bytes in the opposite order, as an integer.
    pub(super) fn reverse_bytes(&mut self, value: ExprId) -> ExprId {
        let (ty, pos) = (Type::integer(self.types().size(self.ty(value)), false), self.pos(value));
        let bits = self.add(ExprKind::Reinterpret(value), ty, pos);
        self.unary(Op::ByteSwap, Flags::NONE, bits, pos)
    }

    /// An operation whose result has the left operand's type.
    pub(super) fn binary(
        &mut self,
        op: Op,
        flags: Flags,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> ExprId {
        let ty = self.ty(left).unqualified();
        let result = match self.fold_binary(op, left, right) {
            Some(bits) => self.constant(ty, bits, pos),
            None => self.add(ExprKind::Binary(op, flags, left, right), ty, pos),
        };
        self.cut_to_precision(result)
    }

    /// An operation whose right operand is a constant of the left one's type.
    pub(super) fn binary_integer(&mut self, op: Op, left: ExprId, right: i128) -> ExprId {
        let pos = self.pos(left);
        let right = self.integer(self.ty(left).bare(), right, pos);
        self.binary(op, Flags::NONE, left, right, pos)
    }

    #[inline]
    fn fold_binary(&self, op: Op, left: ExprId, right: ExprId) -> Option<u128> {
        let (a, b, ir_type) =
            (self.unit.constant(left)?, self.unit.constant(right)?, self.ir_type(left));
        if self.must_run(op, ir_type, a, b) {
            return None;
        }
        // Where C leaves the result undefined but gcc still sees a constant, so do we.
        fold::binary(op, ir_type, a, b).or_else(|| match op {
            Op::Shl | Op::LShr => Some(0),
            Op::AShr => Some((ir_type.signed(a) >> (i128::BITS - 1)) as u128),
            Op::SDiv if b != 0 => Some(a),
            Op::SRem if b != 0 => Some(0),
            _ => None,
        })
    }

    /// Drops the bits that the type of a wide bit-field does not have.
    #[inline]
    pub(super) fn cut_to_precision(&mut self, value: ExprId) -> ExprId {
        let ty = self.ty(value);
        let Some(precision) = ty.precision else { return value };
        let unused = i128::from(self.ir_type(value).bits()) - i128::from(precision.get());
        let whole = self.retype(value, ty.bare());
        let high = self.binary_integer(Op::Shl, whole, unused);
        let cut = self.binary_integer(
            if self.types().is_signed(ty) { Op::AShr } else { Op::LShr },
            high,
            unused,
        );
        self.retype(cut, ty)
    }

    /// The same value as an rvalue of another type with the same representation.
    pub(super) fn retype(&mut self, value: ExprId, ty: Type) -> ExprId {
        let kind = match self.kind(value) {
            kind @ (ExprKind::Constant(_) | ExprKind::Compose(_)) => kind,
            _ => ExprKind::Convert(value),
        };
        self.add(kind, ty, self.pos(value))
    }

    pub(super) fn compare(
        &mut self,
        op: Op,
        swapped: bool,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> ExprId {
        let (first, second) = if swapped { (right, left) } else { (left, right) };
        match self.fold_binary(op, first, second) {
            Some(bits) => self.constant(Type::INT, bits, pos),
            None => self.add(ExprKind::Compare { op, swapped, left, right }, Type::INT, pos),
        }
    }

    pub(super) fn not(&mut self, operand: ExprId, pos: Pos) -> ExprId {
        match self.known_truth(operand) {
            Some(truth) => self.integer(Type::INT, (!truth).into(), pos),
            None => self.add(ExprKind::Not(operand), Type::INT, pos),
        }
    }

    /// `&&` if `is_and`, else `||`.
    pub(super) fn logical(
        &mut self,
        is_and: bool,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> ExprId {
        match (self.known_truth(left), self.known_truth(right)) {
            (Some(truth), _) if truth != is_and => self.integer(Type::INT, truth.into(), pos),
            (Some(_), Some(truth)) => self.integer(Type::INT, truth.into(), pos),
            _ => self.add(
                if is_and { ExprKind::And(left, right) } else { ExprKind::Or(left, right) },
                Type::INT,
                pos,
            ),
        }
    }

    /// Both arms have one type.
    pub(super) fn select(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        pos: Pos,
    ) -> ExprId {
        let ty = self.ty(then).unqualified();
        match self.known_truth(condition) {
            Some(truth) => self.retype(if truth { then } else { otherwise }, ty),
            None => self.add(ExprKind::Conditional(condition, then, otherwise), ty, pos),
        }
    }

    pub(super) fn sequence(&mut self, first: ExprId, second: ExprId) -> ExprId {
        self.add(ExprKind::Comma(first, second), self.ty(second).unqualified(), self.pos(second))
    }

    pub(super) fn store(&mut self, target: ExprId, value: ExprId, pos: Pos) -> ExprId {
        self.add(ExprKind::Assign(target, value), self.ty(target).unqualified(), pos)
    }

    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        arguments: &[ExprId],
        ty: Type,
        pos: Pos,
    ) -> ExprId {
        let arguments = self.unit.expr_lists.add(arguments);
        self.add(ExprKind::Primitive(primitive, arguments), ty, pos)
    }

    pub(super) fn compose(&mut self, ty: Type, parts: &[ExprId], pos: Pos) -> ExprId {
        let parts = self.unit.expr_lists.add(parts);
        self.add(ExprKind::Compose(parts), ty.unqualified(), pos)
    }

    /// A stand-in for `value` that can be used many times. [`Self::with_shared`] must enclose the uses.
    pub(super) fn share(&mut self, value: ExprId, shared: &mut Shared) -> ExprId {
        let is_free =
            |expr: ExprId| matches!(self.kind(expr), ExprKind::Constant(_) | ExprKind::Bound(_));
        if is_free(value)
            || matches!(self.kind(value), ExprKind::Compose(parts) if self.unit.expr_lists[parts].iter().all(|&part| is_free(part)))
        {
            return value;
        }
        shared.push(value);
        self.add(ExprKind::Bound(value), self.ty(value).unqualified(), self.pos(value))
    }

    pub(super) fn with_shared(&mut self, shared: &Shared, body: ExprId) -> ExprId {
        let (ty, pos) = (self.ty(body).unqualified(), self.pos(body));
        shared.iter().rev().fold(body, |body, &value| self.add(ExprKind::Let(value, body), ty, pos))
    }

    /// One part of a complex number or vector that may be evaluated many times, or of an lvalue.
    pub(super) fn lane(&mut self, whole: ExprId, index: u32) -> ExprId {
        if let ExprKind::Compose(parts) = self.kind(whole) {
            return self.unit.expr_lists[parts][index as usize];
        }
        let (ty, pos) = (self.ty(whole), self.pos(whole));
        let part = self.types().lanes(ty).map_or(ty, |(part, _)| part);
        let offset =
            self.integer(Type::LONG, (self.types().size(part) * u64::from(index)).into(), pos);
        let part = self.unit.types.qualify(part, ty.qualifiers - Qualifiers::ATOMIC);
        self.add(ExprKind::Element(whole, offset), part, pos)
    }

    pub(super) fn field(&mut self, record: ExprId, field: FieldId, pos: Pos) -> ExprId {
        let inherited = self.ty(record).qualifiers & (Qualifiers::CONST | Qualifiers::VOLATILE);
        let ty = self.unit.types.qualify(self.unit.types.fields[field].ty, inherited);
        let record = self.at_origin(record, field, pos);
        self.add(ExprKind::Member(record, field), ty, pos)
    }

    /// False only if evaluating the expression surely changes nothing.
    pub(super) fn may_have_effect(&self, expr: ExprId) -> bool {
        self.may_have_effect_within(expr, SIDE_EFFECT_SEARCH_DEPTH)
    }

    fn may_have_effect_within(&self, expr: ExprId, depth: u32) -> bool {
        use ExprKind::*;
        let any = |operands: &[ExprId]| {
            depth == 0 || operands.iter().any(|&it| self.may_have_effect_within(it, depth - 1))
        };
        self.ty(expr).has(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
            || match self.kind(expr) {
                Constant(_) | Local(_) | Global(_) | String(_) | LabelAddress(_) | Bound(_) => {
                    false
                }
                Deref(a)
                | Member(a, _)
                | Address(a)
                | Convert(a)
                | Reinterpret(a)
                | Unary(_, _, a)
                | Not(a) => any(&[a]),
                Element(a, b)
                | Binary(_, _, a, b)
                | And(a, b)
                | Or(a, b)
                | Comma(a, b)
                | Let(a, b) => any(&[a, b]),
                Compare { left, right, .. } => any(&[left, right]),
                Conditional(a, b, c) => any(&[a, b, c]),
                Vector(VectorOp::Instruction(Op::EffectInstruction), _) => true,
                Compose(parts) | Vector(_, parts) => any(&self.unit.expr_lists[parts]),
                Primitive(primitive, arguments) if primitive.is_pure() => {
                    any(&self.unit.expr_lists[arguments])
                }
                CompoundLiteral(_, id) => {
                    let Initializer { items, shared, .. } = &self.unit.initializers[id];
                    any(shared) || items.iter().any(|item| any(item.value.as_slice()))
                }
                _ => true,
            }
    }
}
