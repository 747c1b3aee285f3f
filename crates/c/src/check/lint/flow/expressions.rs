//! The values of expressions.

use keel_ir::Op;

use super::Flow;
use super::state::{Object, Value};
use crate::ast::{ExprId, ExprKind, List, Primitive};
use crate::check::lint::bounds::Bounds;
use crate::check::lint::routines::Routine;
use crate::types::Type;

impl Flow<'_, '_> {
    /// Evaluates an expression whose value is not used. `(void)x` reads nothing.
    pub(super) fn discard(&mut self, expr: ExprId) {
        self.discarded = Some(expr);
        if !matches!(self.check.kind(self.check.whole_of(expr)), ExprKind::Local(_)) {
            self.value(expr);
        }
    }

    #[inline]
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        match self.check.kind(expr) {
            _ if !self.state.is_reached => Value::Unknown,
            ExprKind::Constant(bits) => match self.check.integer_value(expr) {
                Some(value) => Value::Number(Bounds::exactly(value)),
                None if { bits.0 } == 0 && self.check.types().is_pointer(self.check.ty(expr)) => {
                    Value::ZERO
                }
                None => Value::Unknown,
            },
            ExprKind::Local(local) => self.read(local, expr),
            _ => self.nested(|flow| flow.evaluate(expr)).unwrap_or(Value::Unknown),
        }
    }

    fn evaluate(&mut self, expr: ExprId) -> Value {
        use ExprKind::*;
        let check = self.check;
        match check.kind(expr) {
            Constant(_) | Local(_) => return self.value(expr),
            Global(_) => {
                return check
                    .value_if_const(expr)
                    .filter(|&it| check.is_constant(it))
                    .map_or(Value::Unknown, |it| self.value(it));
            }
            String(_) | LabelAddress(_) => {}
            Deref(_) | Member(..) | Element(..) => self.load(expr),
            CompoundLiteral(_, initializer) => drop(self.initializer(initializer)),
            Address(object) => return self.address(object),
            Convert(operand) if check.ty(expr).is(Type::VOID) => self.discard(operand),
            Convert(operand) => {
                let value = self.value(operand);
                return self.converted(value, check.ty(operand), check.ty(expr));
            }
            Unary(Op::Neg, _, operand) => {
                let value = self.value(operand);
                return self.computed(expr, Op::Sub, Value::ZERO, value);
            }
            Reinterpret(operand) | Unary(_, _, operand) => drop(self.value(operand)),
            Binary(op, _, left, right) => {
                let (a, b) = (self.value(left), self.value(right));
                return self.computed(expr, op, a, b);
            }
            Compare { .. } | Not(_) | And(..) | Or(..) => {
                return either(
                    self.branch(expr, |_, holds| Value::Number(Bounds::exactly(holds.into()))),
                );
            }
            Conditional(condition, then, otherwise) => {
                self.choice = check.pos(expr);
                return either(self.branch(condition, |flow, holds| {
                    flow.value(if holds { then } else { otherwise })
                }));
            }
            Comma(first, second) => {
                self.discard(first);
                return self.value(second);
            }
            Assign(target, source) => return self.assignment(expr, target, source),
            Update { target, result, postfix } => return self.update(target, result, postfix),
            Let(shared, body) => {
                let value = self.value(shared);
                return self.with_bound(shared, value, body);
            }
            Bound(shared) => {
                return self
                    .bound
                    .iter()
                    .rfind(|(it, _)| *it == shared)
                    .map_or(Value::Unknown, |&(_, value)| value);
            }
            Compose(parts) | Vector(_, parts) => self.each(parts),
            Call(callee, arguments) => {
                return self.call(expr, callee, &check.unit.expr_lists[arguments]);
            }
            Primitive(primitive, arguments) => return self.primitive(expr, primitive, arguments),
            Statements(list, result) => {
                let outer = self.state.slots.len();
                self.statements(list);
                let value = result.map_or(Value::Unknown, |it| self.value(it));
                self.state.slots.truncate(outer);
                return value;
            }
        }
        Value::Unknown
    }

    fn each(&mut self, list: List<ExprId>) {
        self.check.unit.expr_lists[list].iter().for_each(|&it| _ = self.value(it));
    }

    fn with_bound(&mut self, shared: ExprId, value: Value, body: ExprId) -> Value {
        self.bound.push((shared, value));
        let result = self.value(body);
        self.bound.pop();
        result
    }

    fn converted(&self, value: Value, from: Type, to: Type) -> Value {
        let types = self.check.types();
        match value {
            Value::Unknown => value,
            _ if types.is_pointer(from) && types.is_pointer(to) => value,
            Value::Number(bounds)
                if types.is_integer(to) && self.check.bounds_of_type(to).covers(bounds) =>
            {
                value
            }
            Value::Number(bounds)
                if types.is_integer(to)
                    && !types.is_signed(to)
                    && !to.is(Type::BOOL)
                    && bounds.most < 0 =>
            {
                let all = self.check.bounds_of_type(to);
                let wrapped = all
                    .most
                    .checked_add(1)
                    .and_then(|it| bounds.after(Op::Add, Bounds::exactly(it)));
                wrapped
                    .filter(|&it| bounds.single().is_some() && all.covers(it))
                    .map_or(Value::Unknown, Value::Number)
            }
            _ => Value::Unknown,
        }
    }

    fn computed(&self, expr: ExprId, op: Op, a: Value, b: Value) -> Value {
        match (op, a, b) {
            (Op::PtrAdd, Value::Pointer(pointer), _) => Value::Pointer(pointer.moved(b.single())),
            (Op::PtrAdd, Value::Released(_), _) => a,
            (Op::PtrAdd, ..) => Value::Unknown,
            (_, Value::Number(_), Value::Number(_))
            | (Op::And | Op::URem | Op::SRem | Op::LShr, _, Value::Number(_)) => {
                let all = self.check.bounds_of_type(self.check.ty(expr));
                let result = a.number().unwrap_or(all).after(op, b.number().unwrap_or(all));
                result.filter(|&it| all.covers(it)).map_or(Value::Unknown, Value::Number)
            }
            _ => Value::Unknown,
        }
    }

    fn assignment(&mut self, expr: ExprId, target: ExprId, source: ExprId) -> Value {
        // `x = x` is an old way to silence warnings.
        let is_own = matches!((self.check.kind(target), self.check.kind(source)), (ExprKind::Local(a), ExprKind::Local(b)) if a == b);
        let value = if is_own { Value::Unknown } else { self.value(source) };
        self.note_length(target, source, value);
        let is_outside = self.store(target, value, true);
        if let Some(Object::Local(local)) =
            value.pointer().map(|it| it.object).filter(|_| is_outside)
        {
            self.state.history.escape = Some((expr, local));
        }
        if self.check.bit_field_width(target).is_some() { Value::Unknown } else { value }
    }

    fn update(&mut self, target: ExprId, result: ExprId, postfix: bool) -> Value {
        let old = self.value(target);
        let new = self.with_bound(target, old, result);
        match self.check.kind(target) {
            ExprKind::Local(local) => {
                self.note_change(local, target);
                self.assign(local, new)
            }
            _ => self.note_store(),
        }
        if postfix { old } else { new }
    }

    fn primitive(&mut self, expr: ExprId, primitive: Primitive, arguments: List<ExprId>) -> Value {
        let list = &self.check.unit.expr_lists[arguments];
        match primitive {
            Primitive::Expect(_) => return self.value(list[0]),
            Primitive::Memory(op) => {
                return self.built_in_call(expr, routine_of(op), list);
            }
            Primitive::Alloca(_) => {
                return self.built_in_call(expr, Routine::AllocateOnStack, list);
            }
            Primitive::IsConstant => {
                let is_constant = self.foreseen(list[0]).and_then(Bounds::single).is_some();
                return Value::Number(Bounds::exactly(is_constant.into()));
            }
            Primitive::ObjectSize(_) => self.hidden_constants += 1,
            Primitive::Prefetch(_) => {}
            Primitive::Trap | Primitive::Unreachable | Primitive::LongJump => {
                self.end_without_return()
            }
            Primitive::Capture(_) | Primitive::SetJump => self.give_up(),
            _ => {
                self.each(arguments);
                self.note_store();
            }
        }
        Value::Unknown
    }
}

fn either(arms: [Option<Value>; 2]) -> Value {
    arms.into_iter().flatten().reduce(Value::either).unwrap_or(Value::Unknown)
}

fn routine_of(op: Op) -> Routine {
    match op {
        Op::MemSet => Routine::Fill,
        Op::MemCopy => Routine::Copy,
        _ => Routine::Move,
    }
}
