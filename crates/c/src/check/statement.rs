//! Statements. Each is appended to the innermost open block as it is finished.

use std::collections::BTreeMap;

use super::Checker;
use super::convert::Purpose;
use super::function::FunctionState;
use super::scope::{Entity, Namespace};
use crate::ast::{
    Case, ExprId, ExprKind, Label, LabelId, List, LocalId, Stmt, StmtId, StmtKind, Switch, SwitchId,
};
use crate::attributes::Marks;
use crate::diagnostics::{Result, Warning};
use crate::names::Symbol;
use crate::options::Standard;
use crate::source::Pos;
use crate::types::Type;

/// What to restore when a block ends.
#[derive(Clone, Copy)]
pub struct OpenBlock {
    first_statement: usize,
    /// Locals from this one on belong to the block.
    first_local: LocalId,
    guard: Option<LocalId>,
    has_scope: bool,
}

pub struct OpenSwitch {
    id: SwitchId,
    first_local: LocalId,
    guard: Option<LocalId>,
    /// How many loops were open at its start.
    open_loops: u32,
    /// The cases so far, in the order of their values: the least value, the greatest and the place.
    ranges: BTreeMap<i128, (i128, Pos)>,
}

pub struct Goto {
    pub label: LabelId,
    pub pos: Pos,
    /// The innermost guard at the jump; `None` as a whole where only the label's address is taken.
    pub from: Option<Option<LocalId>>,
}

impl Checker<'_> {
    pub fn emit(&mut self, kind: StmtKind, pos: Pos) {
        let statement = self.unit.stmts.push(Stmt { kind, pos });
        self.statements.push(statement);
    }

    /// The block of a statement that has no braces of its own is a scope only since C99.
    pub fn open_block(&mut self, has_braces: bool) -> OpenBlock {
        let has_scope = has_braces || self.session.options.standard >= Standard::C99;
        if has_scope {
            self.scopes.open();
        }
        let guard = self.function.as_ref().and_then(|state| state.guard);
        OpenBlock {
            first_statement: self.statements.len(),
            first_local: self.unit.locals.next_key(),
            guard,
            has_scope,
        }
    }

    fn leave_block(&mut self, block: OpenBlock) {
        if block.has_scope {
            self.scopes.close();
        }
        while self.usage.initialized.pop_if(|local| *local >= block.first_local).is_some() {}
        if let Some(state) = &mut self.function {
            while state.open_locals.pop_if(|local| *local >= block.first_local).is_some() {}
            state.guard = block.guard;
        }
    }

    fn take_statements(&mut self, block: OpenBlock) -> List<StmtId> {
        let list = self.builder.unit.stmt_lists.add(&self.statements[block.first_statement..]);
        self.statements.truncate(block.first_statement);
        list
    }

    /// Ends a block and gives it as one statement, which has not been emitted.
    pub fn close_block(&mut self, block: OpenBlock, pos: Pos) -> StmtId {
        self.leave_block(block);
        if let [only] = self.statements[block.first_statement..]
            && !self.unit.stmts[only].kind.is_declaration()
        {
            self.statements.pop();
            return only;
        }
        let kind = StmtKind::Block(self.take_statements(block));
        self.unit.stmts.push(Stmt { kind, pos })
    }

    pub fn emit_block(&mut self, block: OpenBlock, pos: Pos) {
        let statement = self.close_block(block, pos);
        self.statements.push(statement);
    }

    /// Notes that a local's scope has begun.
    pub(super) fn open_local(&mut self, local: LocalId, is_guard: bool) {
        if let Some(state) = &mut self.function {
            state.open_locals.push(local);
            if is_guard {
                self.unit.locals[local].outer_guard = state.guard.replace(local);
            }
        }
    }

    /// No jump may enter a statement expression, so a nameless `void` local guards it.
    pub fn open_statement_expression(&mut self, pos: Pos) -> Result<OpenBlock> {
        self.state(pos)?;
        let block = self.open_block(true);
        let guard = self.new_local(Symbol::EMPTY, pos, Type::VOID);
        self.open_local(guard, true);
        Ok(block)
    }

    /// `has_value` tells whether the last statement was an expression.
    pub fn close_statement_expression(
        &mut self,
        block: OpenBlock,
        has_value: bool,
        pos: Pos,
    ) -> ExprId {
        let value = self.latest_expression.filter(|_| has_value);
        let ty = value.map_or(Type::VOID, |value| self.ty(value).unqualified());
        if value.is_some() {
            self.statements.pop();
        }
        if self.types().has_variable_size(ty) {
            self.keep_stack(block.guard);
        }
        self.leave_block(block);
        let statements = self.take_statements(block);
        self.add(ExprKind::Statements(statements, value), ty, pos)
    }

    pub fn expression_statement(&mut self, expr: ExprId, pos: Pos) {
        let expr = self.decay(expr);
        self.latest_expression = Some(expr);
        self.emit(StmtKind::Expr(expr), pos);
    }

    /// Emits an `if` with its chain of `else if`s: the position, condition and body of each.
    pub fn if_chain(&mut self, arms: &[(Pos, ExprId, StmtId)], otherwise: Option<StmtId>) {
        let chain = arms.iter().rev().fold(otherwise, |otherwise, &(pos, condition, then)| {
            Some(self.unit.stmts.push(Stmt { kind: StmtKind::If(condition, then, otherwise), pos }))
        });
        self.statements.extend(chain);
    }

    pub fn open_loop(&mut self, pos: Pos) -> Result<()> {
        self.state(pos).map(|state| state.open_loops += 1)
    }

    pub fn close_loop(&mut self, pos: Pos) -> Result<()> {
        self.state(pos).map(|state| state.open_loops -= 1)
    }

    pub fn break_or_continue(&mut self, is_break: bool, pos: Pos) -> Result<()> {
        self.check_break_from_region(is_break, pos)?;
        let state = self.state(pos)?;
        match (is_break, state.open_loops, state.open_switches.len()) {
            (true, 0, 0) => return Err(self.error(pos, "'break' is not within a loop or a switch")),
            (false, 0, _) => return Err(self.error(pos, "'continue' is not within a loop")),
            _ => self.emit(if is_break { StmtKind::Break } else { StmtKind::Continue }, pos),
        }
        Ok(())
    }

    pub fn return_statement(&mut self, value: Option<ExprId>, pos: Pos) -> Result<()> {
        self.check_return_from_region(pos)?;
        let &mut FunctionState { result, global, .. } = self.state(pos)?;
        if self.unit.globals[global].attributes.has(Marks::NO_RETURN) {
            self.session.warn(
                Warning::Unnamed,
                pos,
                "'return' in a function that is declared 'noreturn'",
            );
        }
        let value = match value {
            Some(value) if result.is(Type::VOID) => {
                if !self.ty(value).is(Type::VOID) {
                    self.session.warn(
                        Warning::ReturnMismatch,
                        pos,
                        "'return' with a value, in a function that returns void",
                    );
                } else {
                    self.session.extension(
                        pos,
                        "'return' with an expression, in a function that returns void",
                    );
                }
                self.expression_statement(value, pos);
                None
            }
            Some(value) => Some(self.assignable(value, result, Purpose::Return)?),
            None if !result.is(Type::VOID)
                && (self.session.options.standard >= Standard::C99
                    || self.session.wants(Warning::ReturnType)) =>
            {
                self.session.warn(
                    Warning::ReturnMismatch,
                    pos,
                    "'return' with no value, in a function that returns one",
                );
                None
            }
            None => None,
        };
        value.into_iter().for_each(|value| self.lint_returned(value));
        self.emit(StmtKind::Return(value), pos);
        Ok(())
    }

    pub fn open_switch(&mut self, value: ExprId, pos: Pos) -> Result<SwitchId> {
        let value = self.value(value)?;
        if !self.types().is_integer(self.ty(value)) {
            return Err(self.error(self.extent(value), "the switch's value is not an integer"));
        }
        let (written_type, types) = (self.ty(value), self.types());
        let promoted = match types.precise_width(written_type) {
            Some(129..) => {
                return Err(self
                    .error(self.extent(value), "a switch on more than 128 bits is not supported"));
            }
            Some(65..) => Type::integer(16, types.is_signed(written_type)),
            _ => self.promoted_type(value).bare(),
        };
        let value = self.convert(value, promoted);
        let id = self.unit.switches.push(Switch {
            value,
            written_type,
            cases: Vec::new(),
            default: None,
        });
        let first_local = self.unit.locals.next_key();
        let state = self.state(pos)?;
        state.open_switches.push(OpenSwitch {
            id,
            first_local,
            guard: state.guard,
            open_loops: state.open_loops,
            ranges: BTreeMap::new(),
        });
        Ok(id)
    }

    pub fn close_switch(&mut self, switch: SwitchId, body: StmtId, pos: Pos) -> Result<()> {
        self.state(pos)?.open_switches.pop();
        self.lint_switch(&self.unit.switches[switch], body, pos);
        self.emit(StmtKind::Switch(switch, body), pos);
        Ok(())
    }

    /// `case low ... high:`, or `default:` if there is no range.
    pub fn case(&mut self, range: Option<(ExprId, ExprId)>, pos: Pos) -> Result<()> {
        let Some(&OpenSwitch { id, first_local, guard, open_loops, .. }) =
            self.state(pos)?.open_switches.last()
        else {
            return Err(self.error(pos, "the label is not within a switch"));
        };
        let label = self.new_label(Symbol::EMPTY, pos)?;
        self.place_label(label, Some(first_local), pos)?;
        self.usage.entries += u32::from(self.state(pos)?.open_loops > open_loops);
        if let Some(&skipped) = self.usage.initialized.last().filter(|&&it| it >= first_local) {
            self.lint_skipped_initializer(skipped, pos);
        }
        if std::mem::take(&mut self.usage.is_announcing) {
            self.usage.announced.insert(label);
        }
        self.check_entry(guard, label, pos)?;
        let Some((low, high)) = range else {
            if let Some(earlier) = self.unit.switches[id].default.replace(label) {
                let reported = self.error(pos, "the switch has two default labels");
                self.session.note(self.unit.labels[earlier].pos, "the first is here");
                return Err(reported);
            }
            return Ok(());
        };
        let ty = self.ty(self.unit.switches[id].value);
        let mut bound = |written: ExprId| {
            let mut value = self.integer_constant(written, "the case label")?;
            let own = self.unit.switches[id].written_type;
            if self.types().precise_width(own).is_some() {
                value = self.wrapped(value.into(), own).try_into().unwrap_or(value);
            }
            let converted = self.integer(ty, value, pos);
            Ok(self.integer_value(converted).unwrap_or(value))
        };
        let (low, high) = (bound(low)?, bound(high)?);
        if low > high {
            self.session.warn(Warning::Unnamed, pos, "the case's range is empty");
            return Ok(());
        }
        if let Some(switch) =
            self.function.as_mut().and_then(|state| state.open_switches.last_mut())
        {
            if let Some((_, &(_, earlier))) =
                switch.ranges.range(..=high).next_back().filter(|(_, (end, _))| *end >= low)
            {
                let reported = self.session.error(pos, "duplicate case value");
                self.session.note(earlier, "the earlier case is here");
                return Err(reported);
            }
            switch.ranges.insert(low, (high, pos));
        }
        self.unit.switches[id].cases.push(Case { low: low as u128, high: high as u128, label });
        Ok(())
    }

    pub(super) fn new_label(&mut self, name: Symbol, pos: Pos) -> Result<LabelId> {
        let function = self.state(pos)?.global;
        Ok(self.unit.labels.push(Label {
            name,
            pos,
            defined: false,
            guard: None,
            function,
            number: None,
            buffer: None,
        }))
    }

    /// `__label__`.
    pub fn declare_local_label(&mut self, name: Symbol, pos: Pos) -> Result<()> {
        let label = self.new_label(name, pos)?;
        self.unit.labels[label].buffer = Some(self.jump_buffer(pos));
        self.scopes.bind(name, pos, Entity::Label(label));
        Ok(())
    }

    fn named_label(&mut self, name: Symbol, pos: Pos) -> Result<LabelId> {
        if let Some(Entity::Label(label)) =
            self.scopes.find(Namespace::Label, name).map(|binding| binding.entity)
        {
            return Ok(label);
        }
        if let Some(&label) = self.state(pos)?.labels.get(&name) {
            return Ok(label);
        }
        let label = self.new_label(name, pos)?;
        self.state(pos)?.labels.insert(name, label);
        Ok(label)
    }

    pub fn define_label(&mut self, name: Symbol, pos: Pos, is_excused: bool) -> Result<()> {
        let mut label = self.named_label(name, pos)?;
        if self.is_outer_label(label) {
            self.declare_local_label(name, pos)?;
            label = self.named_label(name, pos)?;
        }
        if self.unit.labels[label].defined {
            let reported =
                self.error(pos, format_args!("duplicate label '{}'", self.session.text(name)));
            self.session.note(self.unit.labels[label].pos, "the earlier definition is here");
            return Err(reported);
        }
        self.usage.entries += 1;
        self.note_label(label);
        if is_excused {
            self.usage.labels.insert(label);
        }
        self.place_label(label, None, pos)
    }

    /// A jump to the label may bypass every open local from `first_bypassed` on; all, if that is `None`.
    pub(super) fn place_label(
        &mut self,
        id: LabelId,
        first_bypassed: Option<LocalId>,
        pos: Pos,
    ) -> Result<()> {
        if let Some(state) = &mut self.function {
            while let Some(local) = state.open_locals.pop_if(|local| Some(*local) >= first_bypassed)
            {
                self.builder.unit.locals[local].bypassed = true;
            }
            let label = &mut self.builder.unit.labels[id];
            (label.defined, label.pos, label.guard) = (true, pos, state.guard);
        }
        self.emit(StmtKind::Label(id), pos);
        Ok(())
    }

    /// The label that a jump from here names.
    pub(super) fn jump_target(&mut self, name: Symbol, pos: Pos) -> Result<LabelId> {
        let label = self.named_label(name, pos)?;
        if self.is_outer_label(label) {
            return Err(self.error(pos, "only 'goto' can jump to a label of an outer function"));
        }
        self.note_jump(label, pos);
        let state = self.state(pos)?;
        state.gotos.push(Goto { label, pos, from: Some(state.guard) });
        Ok(label)
    }

    pub fn goto(&mut self, name: Symbol, pos: Pos) -> Result<()> {
        let label = self.named_label(name, pos)?;
        if self.is_outer_label(label) {
            self.usage.labels.insert(label);
            return self.nonlocal_goto(label, pos);
        }
        let label = self.jump_target(name, pos)?;
        self.emit(StmtKind::Goto(label), pos);
        Ok(())
    }

    pub fn label_address(&mut self, name: Symbol, pos: Pos) -> Result<ExprId> {
        let label = self.named_label(name, pos)?;
        self.usage.labels.insert(label);
        if self.unit.labels[label].number.is_none() {
            let state = self.owner_of(label, pos)?;
            state.gotos.push(Goto { label, pos, from: None });
            state.address_labels.push(label);
            self.unit.labels[label].number = Some(state.address_labels.len() as u32 - 1);
        }
        self.session.extension(pos, "taking the address of a label");
        let address = self.add(ExprKind::LabelAddress(label), Type::VOID_POINTER, pos);
        // The block of an OpenMP construct may become another function.
        let may_be_elsewhere = self.is_outer_label(label) || !self.regions().is_empty();
        let needs_data = may_be_elsewhere && !self.demands_constant;
        if needs_data { self.label_address_in_data(address, pos) } else { Ok(address) }
    }

    pub fn goto_address(&mut self, address: ExprId, pos: Pos) -> Result<()> {
        let address = self.value(address)?;
        if !self.types().is_pointer(self.ty(address)) {
            return Err(self.error(pos, "the operand of a computed goto is not a pointer"));
        }
        self.emit(StmtKind::GotoAddress(address), pos);
        Ok(())
    }

    pub(super) fn check_gotos(&self, gotos: &[Goto]) -> Result<()> {
        for &Goto { label, pos, from } in gotos {
            let Label { name, defined, .. } = self.unit.labels[label];
            if !defined {
                return Err(self.error(
                    pos,
                    format_args!("label '{}' is used but not defined", self.session.text(name)),
                ));
            }
            if let Some(guard) = from {
                self.check_entry(guard, label, pos)?;
            }
        }
        Ok(())
    }

    /// Refuses a jump, from under the guard `from`, into a scope that only its start can set up, or
    /// out of the block of an OpenMP construct.
    fn check_entry(&self, mut from: Option<LocalId>, label: LabelId, pos: Pos) -> Result<()> {
        let mut to = self.unit.labels[label].guard;
        // An inner guard has the greater number, so the two chains meet by stepping the greater one.
        while let Some(deeper) = from.max(to).filter(|_| from != to) {
            let guard = &self.unit.locals[deeper];
            if guard.ty.is(Type::VOID) && !guard.name.is_empty() {
                return Err(self.region_crossed(
                    deeper,
                    if from > to { "out of" } else { "into" },
                    pos,
                ));
            } else if from > to {
                from = guard.outer_guard;
            } else if guard.ty.is(Type::VOID) {
                return Err(self.error(pos, "jump into a statement expression"));
            } else if self.types().is_variably_modified(guard.ty) {
                let name = self.session.text(guard.name);
                return Err(self.error(
                    pos,
                    format_args!(
                        "jump into the scope of '{name}', whose type is variably modified"
                    ),
                ));
            } else {
                to = guard.outer_guard;
            }
        }
        Ok(())
    }
}
