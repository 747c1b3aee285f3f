//! Expressions. A scalar becomes an SSA value; an aggregate stays in memory and is known by its
//! address. A vector may be either.

use keel_ir::{Edge, Flags, Op, Type as IrType, Value};

use super::function::FunctionLowering;
use super::place::{Memory, Place};
use super::sanitize::Use;
use crate::Sanitizers;
use crate::ast::{Bits, Expr, ExprId, ExprKind, List, StmtId};
use crate::scalar::conversion;
use crate::types::{Qualifiers, Type};

/// The parser bounds nesting, and the checker adds a few nodes to each level. Only a long chain of
/// complex or vector operators is deeper.
const NODES_PER_LEVEL: u32 = 8;

#[derive(Clone, Copy)]
pub enum Operand {
    Void,
    Scalar(Value),
    Object(Memory),
}

impl Operand {
    #[inline]
    pub fn scalar(self) -> Value {
        let Operand::Scalar(value) = self else {
            unreachable!("the checker made this operand a scalar")
        };
        value
    }
}

impl FunctionLowering<'_, '_, '_> {
    #[inline]
    pub fn scalar(&mut self, expr: ExprId) -> Value {
        match self.unit.exprs[expr] {
            Expr { kind: ExprKind::Constant(Bits(bits)), ty, .. } => {
                let ir_type = self.types.ir_type(ty);
                self.outline_value(expr);
                self.sanitize_constant(expr);
                self.ins().constant(ir_type, bits)
            }
            _ => self.evaluate(expr).scalar(),
        }
    }

    pub fn evaluate(&mut self, expr: ExprId) -> Operand {
        let Expr { ty, pos, .. } = self.unit.exprs[expr];
        if self.depth >= NODES_PER_LEVEL * self.outer.session.max_nesting {
            self.outer.session.too_deep(pos);
            return self.undefined(ty);
        }
        self.depth += 1;
        let result = self.evaluate_kind(expr);
        self.outline_value(expr);
        self.depth -= 1;
        result
    }

    pub fn undefined(&mut self, ty: Type) -> Operand {
        match self.types.ir_type(ty) {
            IrType::Void => Operand::Object(self.temporary(ty)),
            ir_type => Operand::Scalar(self.ins().undefined(ir_type)),
        }
    }

    #[inline]
    fn evaluate_kind(&mut self, expr: ExprId) -> Operand {
        use ExprKind::*;
        let Expr { kind, ty, .. } = self.unit.exprs[expr];
        Operand::Scalar(match kind {
            Constant(_) => self.scalar(expr),
            Element(whole, offset)
                if self.types.is_vector(self.unit.exprs[whole].ty)
                    && !self.sanitizes(Sanitizers::BOUNDS) =>
            {
                return self.lane_of_value(whole, offset, ty).unwrap_or_else(|| self.read(expr));
            }
            CompoundLiteral(_, items) if self.types.is_vector(ty) => {
                return self.vector_literal(items, ty).unwrap_or_else(|| self.read(expr));
            }
            Local(_) | Global(_) | String(_) | Deref(_) | Member(..) | Element(..)
            | CompoundLiteral(..) => return self.read(expr),
            Address(object) => self.address_of(object, self.unit.exprs[expr].pos),
            LabelAddress(label) => self.builder.ins().label_address(self.outer.label(label)),
            Convert(operand) if ty.is(Type::VOID) => {
                self.discard(operand);
                return Operand::Void;
            }
            Convert(operand) if !self.types.is_scalar(ty) => return self.evaluate(operand),
            Convert(_) | Unary(..) | Binary(..) | Compare { .. } => self.operator_chain(expr),
            Reinterpret(operand) => {
                let value = self.evaluate(operand);
                return self.reinterpret(value, self.unit.exprs[operand].ty.unqualified(), ty);
            }
            Not(operand) => {
                let truth = self.truth(operand);
                let negated = self.ins().unary(Op::Not, truth);
                self.ins().resize(IrType::I32, negated, false)
            }
            And(..) | Or(..) => self.logical_value(expr),
            Conditional(condition, then, otherwise) => {
                return self.conditional(condition, [then, otherwise], ty);
            }
            Comma(first, second) => {
                self.discard(first);
                return self.evaluate(second);
            }
            Assign(target, value) => {
                let value = self.evaluate(value);
                let place = self.place_for(target, Use::Store);
                return self.store(place, self.unit.exprs[target].ty, value);
            }
            Update { target, result, postfix } => {
                return self.update(target, result)[usize::from(!postfix)];
            }
            Let(value, body) => {
                let operand = self.snapshot(value);
                return self.with_bound(value, operand, |this| this.evaluate(body));
            }
            Bound(value) => {
                let binding = self.bound.iter().rev().find(|&&(bound, _)| bound == value);
                return binding.expect("the checker encloses each use of a shared value").1;
            }
            Compose(parts) => {
                return self.compose_vector(parts, ty).unwrap_or_else(|| self.compose(parts, ty));
            }
            Vector(op, operands) => return self.vector_operation(expr, op, operands),
            Call(callee, arguments) => return self.call(expr, callee, arguments, None),
            Primitive(primitive, arguments) => return self.primitive(expr, primitive, arguments),
            Statements(statements, value) => return self.statement_expression(statements, value),
        })
    }

    #[inline]
    fn read(&mut self, lvalue: ExprId) -> Operand {
        let place = self.place_for(lvalue, Use::Load);
        match (self.load_lvalue(lvalue, place), place) {
            (Operand::Scalar(pointer), Place::Memory(memory)) if self.unit.measures_objects => {
                Operand::Scalar(self.counted(lvalue, memory, pointer))
            }
            (value, _) => value,
        }
    }

    #[inline]
    fn load_lvalue(&mut self, lvalue: ExprId, place: Place) -> Operand {
        let value = self.load(place, self.unit.exprs[lvalue].ty);
        if let (Operand::Scalar(value), Place::Memory(_)) = (value, place) {
            self.sanitize_loaded(lvalue, value);
        }
        value
    }

    /// Evaluates an expression for its effects.
    pub fn discard(&mut self, mut expr: ExprId) {
        let first = self.spine.len();
        while let ExprKind::Comma(left, right) = self.unit.exprs[expr].kind {
            self.spine.push(right);
            expr = left;
        }
        self.spine.push(expr);
        while self.spine.len() > first
            && let Some(next) = self.spine.pop()
        {
            match self.unit.exprs[next].kind {
                ExprKind::Constant(_) => self.sanitize_constant(next),
                ExprKind::Conditional(condition, then, otherwise) => {
                    self.conditional(condition, [then, otherwise], Type::VOID);
                }
                _ => {
                    self.evaluate(next);
                }
            }
        }
    }

    /// The expression's value, safe from later changes to the object that held it.
    pub fn snapshot(&mut self, expr: ExprId) -> Operand {
        let Expr { kind, ty, .. } = self.unit.exprs[expr];
        let value = self.evaluate(expr);
        if matches!(kind, ExprKind::Compose(_) | ExprKind::Vector(..) | ExprKind::Call(..)) {
            value
        } else {
            self.detach(value, ty)
        }
    }

    /// Copies an aggregate out of the object that holds it.
    pub fn detach(&mut self, value: Operand, ty: Type) -> Operand {
        if let Operand::Object(_) = value {
            Operand::Object(self.copy_of(value, ty))
        } else {
            value
        }
    }

    pub fn with_bound<T>(
        &mut self,
        name: ExprId,
        value: Operand,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.bound.push((name, value));
        let result = lower(self);
        self.bound.pop();
        result
    }

    /// Walks down the left operands in a loop, so that `a + b + c + …` needs no stack.
    fn operator_chain(&mut self, mut expr: ExprId) -> Value {
        let first = self.spine.len();
        while let ExprKind::Convert(left)
        | ExprKind::Unary(_, _, left)
        | ExprKind::Binary(_, _, left, _)
        | ExprKind::Compare { left, .. } = self.unit.exprs[expr].kind
        {
            self.spine.push(expr);
            expr = left;
        }
        let mut value = self.scalar(expr);
        while self.spine.len() > first
            && let Some(operator) = self.spine.pop()
        {
            value = self.apply(operator, value);
            self.outline_value(operator);
        }
        value
    }

    #[inline]
    fn apply(&mut self, operator: ExprId, left: Value) -> Value {
        let (Expr { kind, ty, .. }, is_sanitized) =
            (self.unit.exprs[operator], !self.sanitizers.is_empty());
        if is_sanitized && let Some(result) = self.sanitize_operator(operator, left) {
            return result;
        }
        match kind {
            ExprKind::Convert(operand) => {
                let from = self.unit.exprs[operand].ty;
                if from.is_decimal() != ty.is_decimal()
                    && [from, ty].iter().any(|&it| self.types.ir_type(it) == IrType::I128)
                {
                    let message = "converting between a decimal number and an integer of 128 bits is supported only for constants";
                    self.outer.session.error(self.unit.exprs[operator].pos, message);
                }
                self.convert(left, from, ty)
            }
            ExprKind::Unary(op, ..) if ty.is_half() => self.change_sign_of_half(op, left),
            ExprKind::Binary(op, _, _, right) if ty.is_decimal() => {
                let right = self.scalar(right);
                self.decimal_arithmetic(op, ty, left, right)
            }
            ExprKind::Unary(op, flags, _) => {
                self.check_overflow(op, flags, left, None);
                let flags = flags | self.float_flags(op, left);
                self.ins().unary_with(op, flags, left)
            }
            ExprKind::Binary(op, flags, start, right) => {
                let (right, mut flags) = (self.scalar(right), flags | self.float_flags(op, left));
                if is_sanitized {
                    flags = self.sanitize_binary(operator, op, flags, [left, right]);
                }
                if op == Op::PtrAdd && self.unit.measures_objects {
                    return self.step_from(start, left, right);
                }
                self.check_overflow(op, flags, left, Some(right));
                self.ins().binary_with(op, flags, left, right)
            }
            ExprKind::Compare { op, swapped, right, .. } => {
                let truth = self.compare(op, swapped, left, right);
                self.ins().resize(IrType::I32, truth, false)
            }
            _ => unreachable!("only operators are on the spine"),
        }
    }

    pub fn compare(&mut self, op: Op, swapped: bool, left: Value, right: ExprId) -> Value {
        let (format, right) = (self.unit.exprs[right].ty.soft_format(), self.scalar(right));
        let (first, second) = if swapped { (right, left) } else { (left, right) };
        if let Some(format) = format {
            return self.compare_soft(op, format, first, second);
        }
        if self.sanitizes(Sanitizers::POINTER_COMPARE) {
            self.sanitize_comparison(op, [left, right]);
        }
        let flags = self.float_flags(op, left);
        self.ins().binary_with(op, flags, first, second)
    }

    #[inline]
    pub fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        if self.types.underlying(to).is(Type::BOOL) && !from.is(Type::BOOL) {
            let truth = self.is_nonzero(value, from);
            return self.ins().resize(IrType::I8, truth, false);
        }
        if from.soft_format().is_some() || to.soft_format().is_some() {
            return self.convert_soft(value, from, to);
        }
        conversion(self.types, from, to).into_iter().fold(value, |value, (op, ty)| {
            let flags = self.options.floats.flags(op, self.builder.ty(value), ty);
            self.ins().convert_with(op, flags, ty, value)
        })
    }

    /// What the options make of an operation on this operand, if that is a floating-point number.
    #[inline]
    pub fn float_flags(&self, op: Op, operand: Value) -> Flags {
        let ty = self.builder.ty(operand);
        self.options.floats.flags(op, ty, ty)
    }

    /// The bytes of a value of one type as a value of another.
    pub fn reinterpret(&mut self, value: Operand, from: Type, to: Type) -> Operand {
        let (source, target) = (self.register_type(from), self.register_type(to));
        let has_bitcast = source.is_vector() == target.is_vector() || source.bits() == 64;
        if let Operand::Scalar(value) = value
            && source.bits() == target.bits()
            && has_bitcast
        {
            let bits = self.ins().convert(Op::Bitcast, target, value);
            return Operand::Scalar(self.with_padding_set(bits, to));
        }
        let memory = self.spill(value, from);
        let memory = self.untyped_part(memory, 0, None);
        self.load(Place::Memory(memory), to)
    }

    /// The type of the SSA value that holds an rvalue, or `Void` if none does.
    pub fn register_type(&self, ty: Type) -> IrType {
        match self.types.ir_type(ty) {
            IrType::Void => self.in_vector_register(ty).unwrap_or(IrType::Void),
            scalar => scalar,
        }
    }

    /// The old value and the new one.
    fn update(&mut self, target: ExprId, result: ExprId) -> [Operand; 2] {
        let (place, ty) = (self.place_for(target, Use::Load), self.unit.exprs[target].ty);
        if let Place::Memory(memory) = place
            && ty.has(Qualifiers::ATOMIC)
        {
            return self.update_atomic(memory, target, result);
        }
        let old = self.load_lvalue(target, place);
        let old = self.detach(old, ty);
        let new = self.with_bound(target, old, |this| this.evaluate(result));
        [old, self.store(place, ty, new)]
    }

    fn logical_value(&mut self, expr: ExprId) -> Value {
        let [yes, no, join] = [(); 3].map(|()| self.builder.create_block());
        self.branch(expr, yes, no);
        self.outline_outcomes(expr, [yes, no]);
        for (block, number) in [(yes, 1), (no, 0)] {
            self.builder.switch_to_block(block);
            let value = self.ins().int(IrType::I32, number);
            self.builder.jump(Edge::with_args(join, &[value]));
        }
        self.builder.switch_to_block(join);
        self.builder.add_block_param(join, IrType::I32)
    }

    /// With `void` for `ty`, the arms are evaluated for their effects.
    fn conditional(&mut self, condition: ExprId, arms: [ExprId; 2], ty: Type) -> Operand {
        // An intrinsic chooses by its immediates, and what it chooses may be an immediate in turn.
        let truth = self.frame.is_intrinsic.then(|| self.truth(condition));
        if let Some(known) = truth.and_then(|truth| self.builder.as_signed(truth)) {
            return self.evaluate(arms[usize::from(known == 0)]);
        }
        let [then, otherwise, join] = [(); 3].map(|()| self.builder.create_block());
        let result = match self.register_type(ty) {
            IrType::Void if ty.is(Type::VOID) => Operand::Void,
            IrType::Void => Operand::Object(self.temporary(ty)),
            ir_type => Operand::Scalar(self.builder.add_block_param(join, ir_type)),
        };
        match truth {
            Some(truth) => self.builder.branch(truth, then, otherwise),
            None => self.branch(condition, then, otherwise),
        }
        let mut starts = [self.bookmark(); 2];
        for ((block, arm), start) in [then, otherwise].into_iter().zip(arms).zip(&mut starts) {
            self.builder.switch_to_block(block);
            *start = self.bookmark();
            let mut edge = Edge::to(join);
            match result {
                Operand::Void => self.discard(arm),
                Operand::Scalar(_) => {
                    let value = self.evaluate(arm);
                    edge.args.push(self.in_register(value, ty));
                }
                Operand::Object(memory) => self.initialize_with(Place::Memory(memory), arm, true),
            }
            self.builder.jump(edge);
        }
        self.order_arms(condition, starts);
        self.builder.switch_to_block(join);
        result
    }

    fn compose(&mut self, parts: List<ExprId>, ty: Type) -> Operand {
        let whole = self.temporary(ty);
        let lane_bytes = self.types.size(ty) / self.unit.expr_lists[parts].len() as u64;
        for (index, &part) in (0..).zip(&self.unit.expr_lists[parts]) {
            let lane = self.part(whole, index * lane_bytes);
            self.initialize_with(Place::Memory(lane), part, false);
        }
        Operand::Object(whole)
    }

    fn statement_expression(&mut self, statements: List<StmtId>, value: Option<ExprId>) -> Operand {
        let (scope, outer) = (self.frame.exits.len(), self.enter_source_scope(statements));
        self.statements(statements);
        let result = value.map_or(Operand::Void, |value| {
            self.locate(self.unit.exprs[value].pos);
            self.snapshot(value)
        });
        self.leave_scope(scope);
        self.leave_source_scope(statements, outer);
        result
    }
}
