//! The lines of statements, and of the jumps between them.

use keel_ir::LandmarkKind;

use super::{Form, Leap, Planner, Role, Work};
use crate::ast::{ExprId, ExprKind, InitId, InitItem, List, LocalId, Stmt, StmtId, StmtKind};
use crate::source::Pos;

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    First,
    Last,
}

impl Planner<'_> {
    pub(super) fn statements(&mut self, list: List<StmtId>, arm_of: Option<Pos>) {
        let statements = self.unit.stmt_lists[list].iter();
        self.pending.extend(statements.map(|&id| Work::Statement(id, arm_of)));
    }

    pub(super) fn later(&mut self, expr: ExprId, role: Role) {
        self.pending.push(Work::Expr(expr, role));
    }

    pub(super) fn statement(&mut self, id: StmtId, arm_of: Option<Pos>) {
        let Stmt { kind, pos } = self.unit.stmts[id];
        match kind {
            StmtKind::Expr(expr) => self.later(expr, Role::Unread(pos)),
            StmtKind::Declare(local, Some(initializer)) => self.declaration(id, local, initializer),
            StmtKind::DeclareArray(_, value) | StmtKind::GotoAddress(value) => {
                self.later(value, Role::Stored(pos))
            }
            StmtKind::Block(list) => self.statements(list, arm_of),
            StmtKind::If(condition, then, otherwise) => {
                self.if_statement(condition, then, otherwise, pos)
            }
            StmtKind::Loop { condition, step, body, tests_first, .. } => {
                self.loop_test(id, condition, body, tests_first);
                step.into_iter().for_each(|step| self.later(step, Role::Unread(pos)));
                self.pending.push(Work::Statement(body, arm_of));
            }
            StmtKind::Switch(switch, body) => {
                let value = self.unit.switches[switch].value;
                self.plan.tests.insert(value, pos);
                self.later(value, Role::Operand(pos));
                self.pending.push(Work::Statement(body, arm_of));
            }
            StmtKind::Break if self.silent.contains(&id) => {}
            StmtKind::Break => _ = self.plan.leaps.insert(id, (LandmarkKind::Jump, pos)),
            StmtKind::Continue => {
                self.plan.starts.insert(id, arm_of.unwrap_or(pos));
                self.plan.leaps.insert(id, (LandmarkKind::Jump, pos));
            }
            StmtKind::Goto(_) => {
                self.plan.starts.insert(id, pos);
                self.plan.leaps.insert(id, (LandmarkKind::Onward, pos));
            }
            StmtKind::Return(value) => self.return_statement(id, value, arm_of.is_some()),
            StmtKind::Asm(asm) => {
                self.plan.starts.insert(id, pos);
                for operand in &self.unit.asms[asm].operands {
                    self.later(operand.expr, Role::Operand(pos));
                }
            }
            StmtKind::Declare(_, None) | StmtKind::DeclareStatic(_) | StmtKind::Label(_) => {}
        }
    }

    fn declaration(&mut self, id: StmtId, local: LocalId, initializer: InitId) {
        let pos = self.unit.locals[local].pos;
        match &self.unit.initializers[initializer].items[..] {
            &[InitItem { value: Some(value), .. }] if self.is_plain(local) => {
                self.later(value, Role::Stored(pos))
            }
            _ => {
                self.items(initializer, pos);
                self.plan.ends.insert(id, pos);
            }
        }
    }

    pub(super) fn items(&mut self, initializer: InitId, pos: Pos) {
        let initializer = &self.unit.initializers[initializer];
        for &value in initializer.items.iter().flat_map(|it| &it.value).chain(&initializer.shared) {
            self.later(value, Role::Operand(pos));
        }
    }

    fn if_statement(
        &mut self,
        mut condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
        mut at: Pos,
    ) {
        let otherwise = otherwise.filter(|&arm| !self.does_nothing(arm));
        let form = if otherwise.is_some() { Form::Whole } else { Form::OneArmed };
        self.later(condition, Role::Tested { at, form });
        while let (ExprKind::And(_, right), None) = (self.unit.exprs[condition].kind, otherwise) {
            (at, condition) = (self.unit.exprs[condition].pos, right);
        }
        let arms = || [then].into_iter().chain(otherwise);
        self.pending.extend(arms().map(|arm| Work::Statement(arm, Some(at))));
        self.plan.first_arms.extend(otherwise.map(|_| then));
        if self.chain_kind(condition).is_some_and(|is_and| !is_and || otherwise.is_some()) {
            // Such tests go straight to where a `break` goes, and the jump past an `else` gets a place.
            self.silent
                .extend(arms().filter(|&arm| matches!(self.unit.stmts[arm].kind, StmtKind::Break)));
            let leap = self.leap_like(then, End::Last).filter(|_| otherwise.is_some());
            self.plan.sequels.extend(leap.map(|leap| (then, leap)));
        }
    }

    fn does_nothing(&self, id: StmtId) -> bool {
        match self.unit.stmts[id].kind {
            StmtKind::Block(list) => self.unit.stmt_lists[list].is_empty(),
            StmtKind::Expr(expr) => {
                matches!(self.unit.exprs[expr].kind, ExprKind::Convert(it) if self.unit.constant(it).is_some())
            }
            _ => false,
        }
    }

    /// Whether a condition is an `&&` or else an `||`, once negations have moved inward.
    pub(super) fn chain_kind(&self, mut condition: ExprId) -> Option<bool> {
        let mut is_negated = false;
        while let Some((inner, negates)) = self.same_test(condition) {
            (condition, is_negated) = (inner, is_negated != negates);
        }
        match self.unit.exprs[condition].kind {
            ExprKind::And(..) => Some(!is_negated),
            ExprKind::Or(..) => Some(is_negated),
            _ => None,
        }
    }

    /// A jump that has the place of the first or last statement in a body. A block that declares
    /// something is one statement, on the line of its brace.
    fn leap_like(&self, mut id: StmtId, end: End) -> Option<Leap> {
        loop {
            let Stmt { kind, pos } = self.unit.stmts[id];
            match kind {
                StmtKind::Block(list) => {
                    let list = &self.unit.stmt_lists[list];
                    if list.iter().any(|&it| self.unit.stmts[it].kind.is_declaration()) {
                        return Some((LandmarkKind::Jump, pos));
                    }
                    id = *if end == End::First { list.first() } else { list.last() }?;
                }
                StmtKind::Loop { condition: Some(test), tests_first: true, .. }
                    if end == End::First && self.unit.constant(test).is_none() =>
                {
                    return Some((LandmarkKind::Onward, pos));
                }
                StmtKind::Loop { condition: Some(test), body, tests_first: false, .. }
                    if self.unit.constant(test) == Some(0) =>
                {
                    id = body
                }
                StmtKind::Loop { .. } => return None,
                StmtKind::Expr(expr) => {
                    return Some(
                        self.unshown_place(expr)
                            .map_or((LandmarkKind::Onward, pos), |at| (LandmarkKind::Jump, at)),
                    );
                }
                StmtKind::Switch(..) if end == End::Last => return None,
                _ => return Some((LandmarkKind::Onward, pos)),
            }
        }
    }

    /// The place of a statement that assigns a call's result, which none of its steps has.
    fn unshown_place(&self, expr: ExprId) -> Option<Pos> {
        let is_call = |value: ExprId| matches!(self.unit.exprs[value].kind, ExprKind::Call(..));
        match self.unit.exprs[expr].kind {
            ExprKind::Assign(target, value) if is_call(value) && self.is_direct(target) => {
                self.own_place(expr)
            }
            ExprKind::Let(value, _) if is_call(value) => self.own_place(value),
            _ => None,
        }
    }

    fn loop_test(
        &mut self,
        id: StmtId,
        condition: Option<ExprId>,
        body: StmtId,
        tests_first: bool,
    ) {
        let pos = self.unit.stmts[id].pos;
        let truth = condition.map_or(Some(true), |it| self.unit.constant(it).map(|bits| bits != 0));
        if truth == Some(true) {
            let leap = self.leap_like(body, End::First).unwrap_or((LandmarkKind::Jump, pos));
            self.plan.repetitions.insert(body, leap);
            return;
        }
        if tests_first {
            self.plan.leaps.insert(id, (LandmarkKind::Jump, pos));
        }
        if let (Some(condition), None) = (condition, truth) {
            let at = match self.is_truth_value(condition) {
                true => self.unit.exprs[condition].pos,
                false => self.unit.exprs[condition].phrase.extent.first,
            };
            self.later(condition, Role::Tested { at, form: Form::Whole });
        }
    }

    fn return_statement(&mut self, id: StmtId, value: Option<ExprId>, is_in_arm: bool) {
        let keyword = self.unit.stmts[id].pos;
        if keyword == self.body.end {
            self.plan.returns.insert(id, None);
            return;
        }
        let Some(value) = value else {
            self.plan.has_plain_returns = true;
            self.plan.starts.insert(id, keyword);
            self.plan.returns.insert(id, Some(keyword));
            return;
        };
        let at = self.own_place(value).unwrap_or(self.unit.exprs[value].phrase.extent.first);
        self.plan.returns.insert(id, Some(at));
        self.later(value, Role::Stored(at));
        if is_in_arm {
            self.plan.computed.insert(value, at);
        }
    }
}
