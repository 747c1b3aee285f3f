//! The single nodes. An operation on constants gives a constant.

use keel_ir::{Flags, Op, Type as IrType};

use super::TreeBuilder;
use crate::ast::{
    Bits, Constancy, Expr, ExprId, ExprKind, Form, Initializer, Phrase, Primitive, VectorOp,
};
use crate::attributes::Marks;
use crate::diagnostics::Extent;
use crate::sanitizers::Written;
use crate::source::Pos;
use crate::types::{Qualifiers, Type};

/// An expression searched deeper than this is assumed to have a side effect.
const SIDE_EFFECT_SEARCH_DEPTH: u32 = 16;

/// The values that an expression under construction uses more than once; see [`TreeBuilder::share`].
pub type Shared = smallvec::SmallVec<[ExprId; 4]>;

impl TreeBuilder<'_> {
    #[inline]
    pub fn add(&mut self, kind: ExprKind, ty: Type, pos: Pos) -> ExprId {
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

    /// Lets a conversion stand in messages for what it converts.
    #[inline]
    pub fn in_place_of(&mut self, original: ExprId, converted: ExprId) -> ExprId {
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
    pub fn kind(&self, expr: ExprId) -> ExprKind {
        self.unit.exprs[expr].kind
    }

    pub fn ir_type(&self, expr: ExprId) -> IrType {
        self.types().ir_type(self.ty(expr))
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u128, pos: Pos) -> ExprId {
        self.add(ExprKind::Constant(Bits(bits & self.types().ir_type(ty).mask())), ty, pos)
    }

    /// The same, as the result of an operation on these constants.
    #[inline]
    pub fn folded(&mut self, ty: Type, bits: u128, operands: &[ExprId], pos: Pos) -> ExprId {
        let constant = self.constant(ty, bits, pos);
        self.inherit_fault(constant, operands);
        constant
    }

    /// A sanitizer is still to report what went wrong in the making of an operand.
    #[inline]
    fn inherit_fault(&mut self, constant: ExprId, operands: &[ExprId]) {
        let mut written = operands.iter().filter_map(|it| self.unit.written.get(it).copied());
        if let Some(fault) = written.find(|it| matches!(it, Written::Folded(_))) {
            self.unit.written.insert(constant, fault);
        }
    }

    pub fn integer(&mut self, ty: Type, value: i128, pos: Pos) -> ExprId {
        if self.types().is_wide(ty) {
            self.exact_constant(ty, value.into(), pos)
        } else {
            self.constant(ty, value as u128, pos)
        }
    }

    pub fn unary(&mut self, op: Op, flags: Flags, operand: ExprId, pos: Pos) -> ExprId {
        let ty = self.ty(operand).unqualified();
        let result = match self.fold_unary(op, operand) {
            Some(bits) => self.folded(ty, bits, &[operand], pos),
            None => self.add(ExprKind::Unary(op, flags, operand), ty, pos),
        };
        self.cut_to_precision(result)
    }

    /// A scalar's bytes in the opposite order, as an integer.
    pub fn reverse_bytes(&mut self, value: ExprId) -> ExprId {
        let (ty, pos) = (Type::integer(self.types().size(self.ty(value)), false), self.pos(value));
        let bits = self.add(ExprKind::Reinterpret(value), ty, pos);
        self.unary(Op::ByteSwap, Flags::NONE, bits, pos)
    }

    /// An operation whose result has the left operand's type.
    pub fn binary(
        &mut self,
        op: Op,
        flags: Flags,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> ExprId {
        let ty = self.ty(left).unqualified();
        let result = match self.fold_binary(op, left, right) {
            Some(bits) => self.folded(ty, bits, &[left, right], pos),
            None => self.add(ExprKind::Binary(op, flags, left, right), ty, pos),
        };
        self.cut_to_precision(result)
    }

    /// An operation whose right operand is a constant of the left one's type.
    pub fn binary_integer(&mut self, op: Op, left: ExprId, right: i128) -> ExprId {
        let pos = self.pos(left);
        let right = self.integer(self.ty(left).bare(), right, pos);
        self.binary(op, Flags::NONE, left, right, pos)
    }

    /// Drops the bits that the type of a wide bit-field, or a `_BitInt`, does not have.
    #[inline]
    pub fn cut_to_precision(&mut self, value: ExprId) -> ExprId {
        let ty = self.ty(value);
        if ty.precision.is_none() && self.types().precise_width(ty).is_none() {
            return value;
        }
        self.cut_to_width(value, self.types().precision(ty))
    }

    /// Extends the low `width` bits of a scalar, as its sign says.
    pub fn cut_to_width(&mut self, value: ExprId, width: u32) -> ExprId {
        let (ty, unused) = (self.ty(value), i128::from(self.ir_type(value).bits() - width));
        if unused == 0 {
            return value;
        }
        let is_signed = self.types().is_signed(ty);
        let whole = self.retype(value, Type::integer(self.types().size(ty), is_signed));
        let high = self.binary_integer(Op::Shl, whole, unused);
        let cut = self.binary_integer(if is_signed { Op::AShr } else { Op::LShr }, high, unused);
        self.retype(cut, ty)
    }

    /// The same value as an rvalue of another type with the same representation.
    pub fn retype(&mut self, value: ExprId, ty: Type) -> ExprId {
        let kind = match self.kind(value) {
            kind @ (ExprKind::Constant(_) | ExprKind::Compose(_)) => kind,
            _ => ExprKind::Convert(value),
        };
        let retyped = self.add(kind, ty, self.pos(value));
        if let ExprKind::Constant(_) = kind {
            self.inherit_fault(retyped, &[value]);
        }
        retyped
    }

    pub fn compare(
        &mut self,
        op: Op,
        swapped: bool,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> ExprId {
        let (first, second) = if swapped { (right, left) } else { (left, right) };
        match self.fold_binary(op, first, second) {
            Some(bits) => self.folded(Type::INT, bits, &[left, right], pos),
            None => self.add(ExprKind::Compare { op, swapped, left, right }, Type::INT, pos),
        }
    }

    pub fn not(&mut self, operand: ExprId, pos: Pos) -> ExprId {
        match self.known_truth(operand) {
            Some(truth) => self.integer(Type::INT, (!truth).into(), pos),
            None => self.add(ExprKind::Not(operand), Type::INT, pos),
        }
    }

    /// `&&` if `is_and`, else `||`.
    pub fn logical(&mut self, is_and: bool, left: ExprId, right: ExprId, pos: Pos) -> ExprId {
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
    pub fn select(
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

    pub fn sequence(&mut self, first: ExprId, second: ExprId) -> ExprId {
        let value = self.unrounded(second);
        let both =
            self.add(ExprKind::Comma(first, value), self.ty(value).unqualified(), self.pos(second));
        self.with_excess(both, self.ty(second))
    }

    pub fn store(&mut self, target: ExprId, value: ExprId, pos: Pos) -> ExprId {
        self.add(ExprKind::Assign(target, value), self.ty(target).unqualified(), pos)
    }

    pub fn primitive(
        &mut self,
        primitive: Primitive,
        arguments: &[ExprId],
        ty: Type,
        pos: Pos,
    ) -> ExprId {
        let arguments = self.unit.expr_lists.add(arguments);
        self.add(ExprKind::Primitive(primitive, arguments), ty, pos)
    }

    pub fn compose(&mut self, ty: Type, parts: &[ExprId], pos: Pos) -> ExprId {
        let parts = self.unit.expr_lists.add(parts);
        self.add(ExprKind::Compose(parts), ty.unqualified(), pos)
    }

    /// A stand-in for `value` that can be used many times. [`Self::with_shared`] must enclose the uses.
    pub fn share(&mut self, value: ExprId, shared: &mut Shared) -> ExprId {
        if self.unrounded(value) != value {
            let wide = self.share(self.unrounded(value), shared);
            return self.with_excess(wide, self.ty(value));
        }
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

    pub fn with_shared(&mut self, shared: &Shared, body: ExprId) -> ExprId {
        let (ty, pos) = (self.ty(body).unqualified(), self.pos(body));
        shared.iter().rev().fold(body, |body, &value| self.add(ExprKind::Let(value, body), ty, pos))
    }

    /// One part of a complex number or vector that may be evaluated many times, or of an lvalue.
    pub fn lane(&mut self, whole: ExprId, index: u32) -> ExprId {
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

    /// False only if evaluating the expression surely changes nothing.
    pub fn may_have_effect(&self, expr: ExprId) -> bool {
        self.may_have_effect_within(expr, Marks::empty(), SIDE_EFFECT_SEARCH_DEPTH)
    }

    /// The same, but for calls like `strlen`, which only an optimizer removes when they are unused.
    pub fn may_have_effect_when_optimized(&self, expr: ExprId) -> bool {
        self.may_have_effect_within(expr, Marks::PURE, SIDE_EFFECT_SEARCH_DEPTH)
    }

    /// A library function with one of the `harmless` marks has none.
    fn may_have_effect_within(&self, expr: ExprId, harmless: Marks, depth: u32) -> bool {
        use ExprKind::*;
        let any = |operands: &[ExprId]| {
            depth == 0
                || operands.iter().any(|&it| self.may_have_effect_within(it, harmless, depth - 1))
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
                Call(callee, arguments) => match self.kind(callee) {
                    Global(id) if self.unit.globals[id].library_marks.intersects(harmless) => {
                        any(&self.unit.expr_lists[arguments])
                    }
                    _ => true,
                },
                CompoundLiteral(_, id) => {
                    let Initializer { items, shared, .. } = &self.unit.initializers[id];
                    any(shared) || items.iter().any(|item| any(item.value.as_slice()))
                }
                _ => true,
            }
    }

    /// The address of an object, as a pointer to `pointee`.
    pub fn address(&mut self, object: ExprId, pointee: Type, pos: Pos) -> ExprId {
        let ty = self.unit.types.pointer(pointee);
        if let Some(address) = self.absolute_address(object) {
            return self.constant(ty, address, pos);
        }
        let mut root = object;
        while let ExprKind::Member(whole, _) | ExprKind::Element(whole, _) = self.kind(root) {
            root = whole;
        }
        match self.kind(root) {
            ExprKind::Local(local) => self.unit.locals[local].address_taken = true,
            ExprKind::Global(global) => {
                if let Some(chain) = &mut self.unit.globals[global].chain {
                    chain.has_trampoline = true;
                }
            }
            _ => {}
        }
        self.add(ExprKind::Address(object), ty, pos)
    }

    /// The address of an object inside one at a constant address, as in the classic `offsetof`.
    fn absolute_address(&self, mut object: ExprId) -> Option<u128> {
        let mut offset = 0u128;
        loop {
            let (whole, step) = match self.kind(object) {
                ExprKind::Deref(pointer) => return Some(self.unit.constant(pointer)? + offset),
                ExprKind::Member(whole, field) => (whole, self.types().fields[field].offset.into()),
                ExprKind::Element(whole, step) => (whole, self.unit.constant(step)?),
                _ => return None,
            };
            (object, offset) = (whole, offset + step);
        }
    }
}
