//! The lines of the steps of expressions, and of the tests in conditions.

use keel_ir::Op;

use super::choice::Choice;
use super::{Form, Planner, Role, Work};
use crate::ast::{Expr, ExprId, ExprKind, List, LocalId, Primitive};
use crate::source::Pos;
use crate::types::{Qualifiers, Type};

impl Planner<'_> {
    /// Whether gcc has a local in a register.
    pub(super) fn is_plain(&self, local: LocalId) -> bool {
        let local = &self.unit.locals[local];
        self.unit.types.is_scalar(local.ty)
            && !local.address_taken
            && !local.ty.has(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
    }

    /// Whether the step that computes a value can leave it in this target.
    pub(super) fn is_direct(&self, target: ExprId) -> bool {
        let Expr { kind, ty, .. } = self.unit.exprs[target];
        matches!(kind, ExprKind::Local(local) if self.is_plain(local))
            || !self.unit.types.is_scalar(ty)
    }

    /// The place of an expression's operator, if it has one.
    pub(super) fn own_place(&self, mut expr: ExprId) -> Option<Pos> {
        loop {
            let Expr { kind, pos, phrase, .. } = self.unit.exprs[expr];
            return match kind {
                ExprKind::Convert(operand) if !self.is_cast(expr, operand) => {
                    expr = operand;
                    continue;
                }
                ExprKind::Constant(_)
                | ExprKind::Local(_)
                | ExprKind::Global(_)
                | ExprKind::String(_)
                | ExprKind::Bound(_) => None,
                ExprKind::Convert(_) => Some(phrase.extent.first),
                ExprKind::Call(callee, _) => Some(self.unit.exprs[callee].phrase.extent.first),
                ExprKind::Conditional(..) => {
                    Some(self.unit.colons.get(&pos).copied().unwrap_or(pos))
                }
                _ => Some(pos),
            };
        }
    }

    fn is_cast(&self, conversion: ExprId, operand: ExprId) -> bool {
        let [outer, inner] = [conversion, operand].map(|it| self.unit.exprs[it].phrase.extent);
        outer.first != inner.first && outer.first != outer.last
    }

    /// Whether a conversion to `void` is all that is left of a call of a built-in, as of `va_end`.
    fn is_spent_call(&self, conversion: ExprId, operand: ExprId) -> bool {
        let [outer, inner] = [conversion, operand].map(|it| self.unit.exprs[it]);
        outer.ty.is(Type::VOID)
            && outer.pos == outer.phrase.extent.first
            && outer.phrase.extent.first != outer.phrase.extent.last
            && outer.phrase.extent.last != inner.phrase.extent.last
    }

    /// Whether a conversion takes no step.
    fn is_idle(&self, from: Type, to: Type) -> bool {
        let types = &self.unit.types;
        let is_alike = types.ir_type(from) == types.ir_type(to)
            && (!types.is_integer(from) || types.is_signed(from) == types.is_signed(to));
        is_alike || to.is(Type::VOID)
    }

    /// Whether gcc treats it as a condition. A `_Bool` variable is none, though it is 0 or 1.
    pub(super) fn is_truth_value(&self, mut expr: ExprId) -> bool {
        while let ExprKind::Convert(operand) = self.unit.exprs[expr].kind {
            expr = operand;
        }
        let kind = self.unit.exprs[expr].kind;
        kind.is_test() || matches!(kind, ExprKind::Primitive(Primitive::Expect(_), _))
    }

    /// The part of a condition that decides it, and whether that is negated.
    pub(super) fn same_test(&self, condition: ExprId) -> Option<(ExprId, bool)> {
        match self.unit.exprs[condition].kind {
            ExprKind::Not(operand) => Some((operand, true)),
            ExprKind::Compare { op: op @ (Op::Eq | Op::Ne), left, right, .. }
                if self.unit.constant(right) == Some(0) && self.is_truth_value(left) =>
            {
                Some((left, op == Op::Eq))
            }
            ExprKind::Convert(operand) if self.is_truth_value(operand) => {
                let [from, to] = [operand, condition].map(|it| self.unit.exprs[it].ty);
                let is_wider = self.unit.types.size(from) <= self.unit.types.size(to);
                (is_wider || to.is(Type::BOOL)).then_some((operand, false))
            }
            _ => None,
        }
    }

    fn test(&mut self, condition: ExprId, at: Pos, form: Form) {
        if let Some((inner, negates)) = self.same_test(condition) {
            let form = if negates && form == Form::OneArmed { Form::Whole } else { form };
            return self.later(inner, Role::Tested { at, form });
        }
        let own = self.own_place(condition).unwrap_or(at);
        let chained = |at| Role::Tested { at, form: Form::Chained };
        match self.unit.exprs[condition].kind {
            ExprKind::Constant(_) => {}
            kind @ (ExprKind::And(left, right) | ExprKind::Or(left, right)) => {
                let is_nested = form == Form::OneArmed && matches!(kind, ExprKind::And(..));
                let form = if is_nested { form } else { Form::Chained };
                let second = if self.unit.constant(left).is_some() { at } else { own };
                self.later(left, Role::Tested { at, form });
                self.later(right, Role::Tested { at: second, form });
            }
            ExprKind::Primitive(Primitive::Expect(_), arguments) => {
                let value = self.unit.expr_lists[arguments][0];
                self.plan.tests.insert(value, at);
                self.later(value, Role::Operand(own));
            }
            ExprKind::Conditional(first, then, otherwise) => {
                let choice = Choice { unit: self.unit, condition: first, then, otherwise };
                if form == Form::Chained && !choice.is_branchless() {
                    self.later(first, Role::Tested { at, form: Form::Whole });
                    self.later(then, chained(at));
                    self.later(otherwise, chained(at));
                } else {
                    self.plan.tests.insert(condition, at);
                    self.choice(condition, choice, at);
                }
            }
            kind => {
                self.plan.tests.insert(condition, at);
                let is_comparison = matches!(kind, ExprKind::Compare { .. });
                self.later(
                    condition,
                    if is_comparison { Role::Absorbed(at) } else { Role::Operand(at) },
                );
            }
        }
    }

    pub(super) fn expression(&mut self, expr: ExprId, role: Role) {
        use ExprKind::*;
        let Expr { kind, ty, .. } = self.unit.exprs[expr];
        let (around, is_read) = match role {
            Role::Tested { at, form } => return self.test(expr, at, form),
            Role::Operand(at) | Role::Moved(at) => (at, true),
            Role::Absorbed(at) | Role::Stored(at) | Role::Unread(at) => (at, false),
        };
        let is_decayed =
            matches!(kind, Address(object) if self.unit.types.is_array(self.unit.exprs[object].ty));
        let is_moved = matches!(role, Role::Moved(_)) && !is_decayed;
        let at = self.own_place(expr).filter(|_| !is_moved).unwrap_or(around);
        let is_read = is_read && self.unit.types.is_scalar(ty);
        let has_step = match kind {
            Convert(operand) if self.is_spent_call(expr, operand) => {
                self.later(operand, Role::Unread(at));
                true
            }
            Convert(operand) if self.is_idle(self.unit.exprs[operand].ty, ty) => {
                let inner = match role {
                    _ if ty.is(Type::VOID) => Role::Unread(at),
                    Role::Moved(_) if !self.unit.exprs[operand].ty.is(ty) => Role::Operand(at),
                    _ => role,
                };
                return self.later(operand, inner);
            }
            Comma(first, second) => {
                self.later(first, Role::Unread(at));
                return self.later(second, role);
            }
            Let(value, body) => {
                let is_update = matches!(self.unit.exprs[body].kind, Update { .. });
                let own = self.own_place(value).filter(|_| is_update);
                self.later(value, own.map_or(Role::Operand(at), Role::Stored));
                return self.later(body, role);
            }
            Call(callee, arguments) => return self.call(expr, callee, arguments, at),
            Conditional(condition, then, otherwise) => {
                self.choice(expr, Choice { unit: self.unit, condition, then, otherwise }, at)
                    && is_read
            }
            Assign(target, value) => self.assignment(target, value, at),
            Update { target, result, .. } => {
                self.later(target, Role::Unread(at));
                self.later(result, Role::Absorbed(at));
                true
            }
            Primitive(primitive, arguments) => {
                let operands = self.unit.expr_lists[arguments].iter();
                self.pending.extend(operands.map(|&it| Work::Expr(it, Role::Moved(at))));
                if !primitive.is_pure() {
                    // It may end the block, so its last argument stands in for it.
                    let last = self.unit.expr_lists[arguments].last();
                    self.plan.computed.insert(*last.unwrap_or(&expr), at);
                }
                is_read || !primitive.is_pure()
            }
            _ => self.operands(expr, at) && is_read,
        };
        if let Role::Stored(at) = role {
            self.plan.computed.insert(expr, at);
        } else if has_step {
            self.plan.computed.insert(expr, at);
        }
    }

    /// Plans the parts of an expression without effects. Tells whether reading it takes a step.
    fn operands(&mut self, expr: ExprId, at: Pos) -> bool {
        use ExprKind::*;
        match self.unit.exprs[expr].kind {
            Local(local) => return !self.is_plain(local),
            Global(_) => {}
            Address(object) => {
                self.later(object, Role::Unread(at));
                return !self.has_fixed_address(object);
            }
            Member(whole, _) => self.later(whole, Role::Unread(at)),
            Element(whole, offset) => {
                self.later(whole, Role::Unread(at));
                self.later(self.index_of(offset), Role::Operand(at));
            }
            Convert(a) => {
                let [from, to] = [a, expr].map(|it| self.unit.types.size(self.unit.exprs[it].ty));
                let is_pushed = to < from && matches!(self.unit.exprs[a].kind, Conditional(..));
                self.narrowed.extend(is_pushed.then_some(a));
                self.later(a, if is_pushed { Role::Moved(at) } else { Role::Operand(at) });
            }
            Deref(a) | Reinterpret(a) | Unary(_, _, a) => self.later(a, Role::Operand(at)),
            Not(a) if self.is_truth_value(a) => {
                if self.chain_kind(a).is_some() {
                    self.plan.exchanged.insert(a);
                }
                self.later(a, Role::Absorbed(at))
            }
            Compare { left, right, .. } if self.unit.constant(right).is_some() => {
                self.later(self.unpromoted(left), Role::Operand(at))
            }
            Not(a) => self.later(a, Role::Operand(at)),
            Binary(_, _, left, right) | Compare { left, right, .. } => {
                self.later(left, Role::Operand(at));
                self.later(right, Role::Operand(at));
            }
            And(..) | Or(..) => {
                self.plan.outcomes.insert(expr, at);
                self.later(expr, Role::Tested { at, form: Form::Whole });
                return false;
            }
            Compose(parts) | Vector(_, parts) => {
                let parts = self.unit.expr_lists[parts].iter();
                self.pending.extend(parts.map(|&part| Work::Expr(part, Role::Operand(at))));
            }
            CompoundLiteral(_, initializer) => self.items(initializer, at),
            Statements(list, value) => {
                self.statements(list, None);
                let stored = |value| (value, Role::Stored(self.unit.exprs[value].pos));
                value.map(stored).into_iter().for_each(|(value, role)| self.later(value, role));
                return false;
            }
            _ => return false,
        }
        true
    }

    /// gcc scales an array's index as a part of the access.
    fn index_of(&self, mut offset: ExprId) -> ExprId {
        if let ExprKind::Binary(Op::Mul, _, index, _) = self.unit.exprs[offset].kind
            && self.unit.constant(offset).is_none()
            && self.unit.exprs[offset].phrase.extent.first == self.unit.exprs[offset].pos
        {
            offset = index;
        }
        self.unpromoted(offset)
    }

    fn unpromoted(&self, expr: ExprId) -> ExprId {
        match self.unit.exprs[expr].kind {
            ExprKind::Convert(operand) if !self.is_cast(expr, operand) => operand,
            _ => expr,
        }
    }

    fn takes_steps_to_reach(&self, mut object: ExprId) -> bool {
        let is_ready = |value: ExprId| match self.unit.exprs[value].kind {
            ExprKind::Local(local) => self.is_plain(local),
            kind => matches!(kind, ExprKind::Constant(_)),
        };
        loop {
            object = match self.unit.exprs[object].kind {
                ExprKind::Member(whole, _) => whole,
                ExprKind::Element(whole, offset) if is_ready(self.index_of(offset)) => whole,
                ExprKind::Deref(pointer) => return !is_ready(pointer),
                kind => return matches!(kind, ExprKind::Element(..)),
            };
        }
    }

    fn has_fixed_address(&self, mut object: ExprId) -> bool {
        loop {
            object = match self.unit.exprs[object].kind {
                ExprKind::Member(whole, _) => whole,
                ExprKind::Element(whole, offset) if self.unit.constant(offset).is_some() => whole,
                kind => return !matches!(kind, ExprKind::Deref(_) | ExprKind::Element(..)),
            };
        }
    }

    fn call(&mut self, call: ExprId, callee: ExprId, arguments: List<ExprId>, at: Pos) {
        self.plan.calls.insert(call, at);
        match self.unit.exprs[callee].kind {
            ExprKind::Global(global) if self.unit.globals[global].intrinsic.is_some() => {
                self.plan.computed.insert(call, at);
            }
            _ => self.later(callee, Role::Operand(at)),
        }
        let arguments = self.unit.expr_lists[arguments].iter();
        self.pending.extend(arguments.map(|&argument| Work::Expr(argument, Role::Moved(at))));
    }

    /// Tells whether a step is left for the assignment itself.
    fn assignment(&mut self, target: ExprId, value: ExprId, at: Pos) -> bool {
        let is_direct = self.is_direct(target);
        if matches!(self.unit.exprs[value].kind, ExprKind::Call(..))
            && self.takes_steps_to_reach(target)
        {
            self.plan.preludes.insert(value, self.own_place(target).unwrap_or(at));
        }
        self.later(target, Role::Unread(at));
        self.later(value, if is_direct { Role::Stored(at) } else { Role::Operand(at) });
        !is_direct
    }

    /// Tells whether it is one step. So is a choice that the checker has made, as for `abs`.
    fn choice(&mut self, expr: ExprId, choice: Choice<'_>, at: Pos) -> bool {
        let Choice { condition, then, otherwise, .. } = choice;
        let Expr { ty, pos, .. } = self.unit.exprs[expr];
        let is_written = self.unit.colons.contains_key(&pos);
        let is_folded =
            choice.is_truth() || (choice.is_branchless() && !self.narrowed.contains(&expr));
        let is_chain = self.chain_kind(condition).is_some();
        let at = self.own_place(condition).filter(|_| is_chain && choice.is_truth()).unwrap_or(at);
        if !is_written || (is_folded && !is_chain) {
            self.later(condition, Role::Absorbed(at));
            for arm in [then, otherwise].into_iter().filter(|_| !is_written) {
                self.later(arm, Role::Absorbed(at));
            }
            return true;
        }
        self.later(condition, Role::Tested { at, form: Form::Whole });
        for arm in [then, otherwise] {
            self.later(arm, if ty.is(Type::VOID) { Role::Unread(at) } else { Role::Stored(at) });
        }
        if choice.exchanges_arms() {
            self.plan.exchanged.insert(condition);
        }
        false
    }
}
