//! Statements, and the jumps between them.

use super::state::{Decision, FactId, Object, State, Value};
use super::{BUDGET_PER_STATEMENT, Flow};
use crate::ast::{
    AsmId, ExprId, ExprKind, InitId, LabelId, List, LocalId, Stmt, StmtId, StmtKind, Switch,
};
use crate::attributes::Marks;
use crate::check::lint::bounds::Bounds;
use crate::diagnostics::Warning;
use crate::source::Pos;

/// The jumps to a place that is yet to come.
#[derive(Default)]
pub struct Pending {
    pub state: Option<State>,
    pub count: u32,
}

pub struct OpenSwitch<'c> {
    switch: &'c Switch,
    entry: State,
    values: Bounds,
}

impl<'c> Flow<'c, '_> {
    pub(super) fn statements(&mut self, list: List<StmtId>) {
        self.check.unit.stmt_lists[list].iter().for_each(|&it| self.statement(it));
    }

    pub(super) fn statement(&mut self, id: StmtId) {
        self.budget += BUDGET_PER_STATEMENT;
        self.nested(|flow| flow.follow(id));
    }

    fn follow(&mut self, id: StmtId) {
        let unit = &self.check.unit;
        match unit.stmts[id].kind {
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Declare(local, None) => self.declare(local, FactId::UNSET),
            StmtKind::Declare(local, Some(initializer)) => self.define(local, initializer),
            StmtKind::DeclareArray(local, size) => {
                self.value(size);
                self.check_array_size(local);
                self.declare(local, FactId::UNTRACKED);
            }
            StmtKind::DeclareStatic(_) => {}
            StmtKind::Block(list) => {
                let outer = self.state.slots.len();
                self.statements(list);
                self.state.slots.truncate(outer);
            }
            StmtKind::If(..) => self.choose(id, None),
            StmtKind::Loop { .. } => self.repeat(id),
            StmtKind::Switch(switch, body) => self.switch(&unit.switches[switch], body),
            StmtKind::Label(label) => self.label(label),
            StmtKind::Goto(label) => {
                let earlier = self.gotos.remove(&label).flatten();
                let all = self.jump(earlier);
                self.gotos.insert(label, all);
            }
            StmtKind::GotoAddress(address) => {
                self.value(address);
                self.stop();
            }
            StmtKind::Break => self.jump_to(|flow| &mut flow.breaks),
            StmtKind::Continue => self.jump_to(|flow| &mut flow.continues),
            StmtKind::Return(value) => {
                value.into_iter().for_each(|value| self.returned(value));
                self.leave(unit.stmts[id].pos);
            }
            StmtKind::Asm(asm) => self.asm(asm),
        }
    }

    /// An `if`, which may be the `else` of one with the `earlier` condition.
    fn choose(&mut self, id: StmtId, earlier: Option<ExprId>) {
        let Stmt { kind: StmtKind::If(condition, then, otherwise), pos } =
            self.check.unit.stmts[id]
        else {
            return self.statement(id);
        };
        self.choice = pos;
        self.branch(condition, |flow, holds| match otherwise {
            _ if holds => flow.statement(then),
            Some(next) => {
                flow.budget += BUDGET_PER_STATEMENT;
                flow.nested(|flow| flow.choose(next, Some(condition)));
            }
            None => {
                flow.state.history.may_be_dead |=
                    earlier.is_some_and(|it| flow.may_exhaust(it, condition));
            }
        });
    }

    fn define(&mut self, local: LocalId, initializer: InitId) {
        let first = self.check.unit.initializers[initializer].items.first().and_then(|it| it.value);
        // `int x = x;` is an old way to silence warnings.
        let is_own = first.is_some_and(
            |it| matches!(self.check.kind(it), ExprKind::Local(same) if same == local),
        );
        let is_excused = is_own && !self.check.session.wants(Warning::InitSelf);
        self.declare(local, if is_excused { FactId::UNKNOWN } else { FactId::UNSET });
        let value = self.initializer(initializer);
        self.assign(local, value);
    }

    /// Gives the value of the last item.
    pub(super) fn initializer(&mut self, id: InitId) -> Value {
        let initializer = &self.check.unit.initializers[id];
        let values = initializer
            .shared
            .iter()
            .copied()
            .chain(initializer.items.iter().filter_map(|it| it.value));
        values.fold(Value::Unknown, |_, it| self.value(it))
    }

    /// Control does not go on from here.
    pub(super) fn stop(&mut self) {
        self.jumps += u32::from(std::mem::take(&mut self.state.is_reached));
    }

    /// Gives the state at a jump's target, to which `earlier` jumps may lead too.
    fn jump(&mut self, earlier: Option<State>) -> Option<State> {
        if !self.state.is_reached {
            return earlier;
        }
        if let Some(earlier) = earlier {
            let region = self.new_region();
            self.join(&earlier, region);
        }
        let state = self.fork();
        self.stop();
        Some(state)
    }

    fn jump_to(&mut self, target: for<'f> fn(&'f mut Self) -> &'f mut Pending) {
        let Pending { state, count } = std::mem::take(target(self));
        let count = count + u32::from(self.state.is_reached);
        *target(self) = Pending { state: self.jump(state), count };
    }

    fn label(&mut self, id: LabelId) {
        let label = &self.check.unit.labels[id];
        let from_gotos = self.gotos.remove(&id).flatten();
        if self.check.usage.revisited.contains(id)
            || label.number.is_some()
            || self.unpredictable.contains(&id)
        {
            self.forget_all();
        } else if let Some(state) = from_gotos.or_else(|| self.entry_of_case(id)) {
            let region = self.new_region();
            self.join(&state, region);
        }
    }

    fn entry_of_case(&mut self, label: LabelId) -> Option<State> {
        let &OpenSwitch { switch, ref entry, values } = self.switch.as_ref()?;
        let taken = match switch.cases.binary_search_by_key(&label, |it| it.label) {
            Ok(index) => values.overlap(switch.cases[index].values())?,
            Err(_) => {
                Some(values).filter(|_| switch.default == Some(label) && !covers(switch, values))?
            }
        };
        let (entry, pos) = (entry.clone(), self.check.unit.labels[label].pos);
        let falling = std::mem::replace(&mut self.state, entry);
        if values.single().is_none() {
            self.decide(Decision::Case(pos));
        }
        self.narrow(switch.value, Value::Number(taken));
        Some(std::mem::replace(&mut self.state, falling))
    }

    fn switch(&mut self, switch: &'c Switch, body: StmtId) {
        let value = self.value(switch.value);
        let values = value.number().unwrap_or_else(|| self.check.bounds_of(switch.value));
        let (region, jumps, entry) = (self.state.region, self.jumps, self.fork());
        let (outer, outer_breaks) = (
            self.switch.replace(OpenSwitch { switch, entry, values }),
            std::mem::take(&mut self.breaks),
        );
        self.state.is_reached = false;
        self.statement(body);
        let (open, breaks) = (
            std::mem::replace(&mut self.switch, outer),
            std::mem::replace(&mut self.breaks, outer_breaks),
        );
        self.jumps -= breaks.count;
        let region = if self.jumps == jumps { region } else { self.new_region() };
        if let Some(OpenSwitch { mut entry, .. }) =
            open.filter(|_| switch.default.is_none() && !covers(switch, values))
        {
            // The cases may be all that there are.
            entry.history.may_have_ended = true;
            self.join(&entry, region);
        }
        breaks.state.iter().for_each(|state| self.join(state, region));
    }

    fn returned(&mut self, expr: ExprId) {
        let value = self.value(expr);
        let is_inlined = self.check.unit.globals[self.id].attributes.has(Marks::ALWAYS_INLINE);
        match value.pointer().map(|it| it.object) {
            Some(Object::Stack(_)) if is_inlined => {}
            Some(object @ (Object::Local(_) | Object::Stack(_)))
                if self.check.addressed_local(expr).is_none() =>
            {
                self.report_about(
                    Warning::ReturnLocalAddr,
                    expr,
                    object,
                    "the function returns an address in its own frame",
                )
            }
            _ => self.use_pointer(expr),
        }
    }

    /// The function returns.
    pub(super) fn leave(&mut self, pos: Pos) {
        if !self.state.is_reached {
            return;
        }
        self.report_unterminated();
        let history = self.state.history;
        if let Some((store, local)) = history.escape {
            let local = &self.check.unit.locals[local];
            let message = format_args!(
                "the address of the local '{}' is stored where it outlives the function",
                self.check.session.text(local.name)
            );
            if self.report(Warning::DanglingPointer, self.check.extent(store), message) {
                self.check.session.note(pos, "it is still there when the function returns here");
            }
        }
        let marks =
            self.check.unit.globals[self.id].attributes.marks & (Marks::NO_RETURN | Marks::NAKED);
        if marks == Marks::NO_RETURN
            && pos == self.function.end
            && !history.may_have_ended
            && self.steps.is_empty()
        {
            self.report(
                Warning::Unnamed,
                pos,
                "control reaches the end of a function that is declared 'noreturn'",
            );
        }
        self.exits.returns = true;
        self.exits.after_recursion |= history.has_recursed;
        self.exits.without_recursion |= !history.has_recursed;
        self.stop();
    }

    fn asm(&mut self, id: AsmId) {
        let asm = &self.check.unit.asms[id];
        for operand in &asm.operands {
            if operand.writes || operand.in_memory {
                self.store(operand.expr, Value::Unknown, false);
            } else {
                self.value(operand.expr);
            }
        }
        self.unpredictable.extend(&asm.labels);
        self.jumps += asm.labels.len() as u32;
        // It may even leave the function.
        self.exits.without_recursion = true;
        self.state.history.escape = None;
    }
}

/// Whether each of the values has a case.
fn covers(switch: &Switch, values: Bounds) -> bool {
    let count = |it: Bounds| it.most.abs_diff(it.least).saturating_add(1);
    let covered = switch.cases.iter().filter_map(|it| values.overlap(it.values()));
    covered.map(count).fold(0, u128::saturating_add) >= count(values)
}
