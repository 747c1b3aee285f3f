//! Statements, and what leaving a scope must do: run cleanups, free arrays and end slots' lifetimes.

use keel_ir::{Block, Op, Slot, Type as IrType, Value, Variable, debug};

use super::function::{FunctionLowering, Storage};
use super::unwind::CleanupId;
use crate::ast::{ExprId, InitId, LabelId, List, LocalId, Stmt, StmtId, StmtKind, Switch};
use crate::types::LARGEST_BASIC_ALIGN;

#[derive(Clone, Copy)]
pub enum Exit {
    EndLifetime {
        slot: Slot,
        /// How many labels come before the block that declares it.
        labels_before: usize,
    },
    /// The promise of a `restrict` pointer ends, which takes no code.
    EndRestrict,
    Cleanup(LocalId, CleanupId),
    /// The variable holds the stack pointer from before the array.
    FreeArray(LocalId, Variable),
}

/// Where `break` or `continue` goes, and how many exits stay open there.
#[derive(Clone, Copy)]
pub struct Target {
    block: Block,
    exits: usize,
}

/// As in gcc, a large local shares its memory even without optimization, which deep recursion needs.
const LEAST_SHARED_UNOPTIMIZED: u64 = 32;

impl FunctionLowering<'_, '_, '_> {
    pub fn statements(&mut self, list: List<StmtId>) {
        let mut after_label = false;
        for &statement in &self.unit.stmt_lists[list] {
            match self.unit.stmts[statement].kind {
                // Labels in a row share a block.
                StmtKind::Label(label) if after_label && self.frame.block(label).is_none() => {
                    *self.frame.block(label) = Some(self.builder.current_block());
                    self.pass_label(label);
                }
                kind => {
                    self.statement(statement);
                    after_label = matches!(kind, StmtKind::Label(_)) && self.outliner.is_none();
                }
            }
        }
    }

    fn statement(&mut self, id: StmtId) {
        let Stmt { kind, pos } = self.unit.stmts[id];
        if !matches!(
            kind,
            StmtKind::Block(_)
                | StmtKind::Label(_)
                | StmtKind::If(..)
                | StmtKind::Declare(_, None)
                | StmtKind::DeclareStatic(_)
        ) {
            self.locate(pos);
        }
        self.outline_statement_start(id);
        match kind {
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Declare(local, initializer) => self.declare(local, initializer),
            StmtKind::DeclareArray(local, size) => self.declare_array(local, size),
            StmtKind::DeclareStatic(global) => {
                self.outer.keep_local_static(global);
                self.describe_static(global)
            }
            StmtKind::Block(list) => {
                let (scope, outer) = (self.frame.exits.len(), self.enter_source_scope(list));
                let passed = self.frame.passed_labels.len();
                let before_outer = std::mem::replace(&mut self.frame.labels_before_block, passed);
                self.depth += 1;
                self.statements(list);
                self.depth -= 1;
                self.frame.labels_before_block = before_outer;
                self.leave_scope(scope);
                self.leave_source_scope(list, outer);
            }
            StmtKind::If(..) => self.if_chain(id),
            StmtKind::Loop { condition, step, body, tests_first, unroll } => {
                self.frame.restricted.open_loops += 1;
                self.loop_statement(condition, step, body, tests_first, unroll);
                self.frame.restricted.open_loops -= 1;
            }
            StmtKind::Switch(switch, body) => self.switch(&self.unit.switches[switch], body),
            StmtKind::Label(label) => {
                let block = self.label_block(label);
                self.enter(block);
                self.pass_label(label);
            }
            StmtKind::Goto(label) => {
                self.outer.may_have_loops = true;
                self.goto(label);
            }
            StmtKind::GotoAddress(address) => {
                let address = self.scalar(address);
                self.builder.indirect_jump(address);
            }
            StmtKind::Break => self.jump_out(self.frame.break_target),
            StmtKind::Continue => self.jump_out(self.frame.continue_target),
            StmtKind::Return(value) => self.return_statement(value),
            StmtKind::Asm(asm) => self.asm(&self.unit.asms[asm]),
        }
        self.outline_statement_end(id);
    }

    fn pass_label(&mut self, label: LabelId) {
        let passed = self.frame.passed_labels.len();
        self.frame.passed_labels.insert(label, passed);
    }

    /// Falls into a block.
    fn enter(&mut self, block: Block) {
        self.builder.jump(block);
        self.builder.switch_to_block(block);
    }

    fn declare(&mut self, id: LocalId, initializer: Option<InitId>) {
        self.describe_local(id, debug::Storage::Local);
        let local = &self.unit.locals[id];
        if local.bypassed && self.options.local_fill.is_some() {
            self.describe_storage(id);
        }
        if !local.register_name.is_empty() {
            self.declare_register(id, initializer.is_some());
        }
        // A local of the function's outermost block is in use throughout, and needs no markers.
        if self.depth > 0
            && !local.bypassed
            && !self.frame.body.nest.receives_jumps()
            && (self.options.optimize
                || self.types.size(local.ty) >= LEAST_SHARED_UNOPTIMIZED
                || local.address_taken && self.sanitizes(crate::Sanitizers::ANY_ADDRESS))
            && let Storage::Slot(slot) = self.storage(id)
        {
            self.ins().lifetime_start(slot);
            let labels_before = self.frame.labels_before_block;
            self.frame.exits.push(Exit::EndLifetime { slot, labels_before });
        }
        if let Some(initializer) = initializer {
            self.initialize(id, initializer);
            self.fill_padding_of_local(id);
            self.track_local(id, initializer);
        } else {
            self.fill_local(id, None);
        }
        self.frame
            .exits
            .extend(local.cleanup.map(|call| Exit::Cleanup(id, self.cleanups.open(call))));
    }

    fn declare_array(&mut self, id: LocalId, size: ExprId) {
        self.describe_local(id, debug::Storage::Local);
        let local = &self.unit.locals[id];
        let align = self.types.align(local.ty).max(local.align).max(LARGEST_BASIC_ALIGN);
        let (size, saved) = (self.scalar(size), self.builder.create_variable(IrType::Ptr));
        let stack = self.ins().operation(Op::StackSave, IrType::Ptr, &[], 0);
        self.builder.write(saved, stack);
        let address = self.ins().alloca(size, align);
        if let Storage::Indirect(variable) = self.storage(id) {
            self.set_address(id, variable, address);
        }
        self.update_environments(id);
        if self.frame.body.nest.receives_jumps() {
            self.expose(address);
            self.save_landings();
        }
        self.fill_local(id, Some(size));
        if !local.keeps_stack {
            self.frame.exits.push(Exit::FreeArray(id, saved));
        }
        self.frame
            .exits
            .extend(local.cleanup.map(|call| Exit::Cleanup(id, self.cleanups.open(call))));
    }

    fn run_exit(&mut self, exit: Exit) {
        match exit {
            _ if self.builder.is_terminated() => {}
            Exit::EndRestrict => {}
            Exit::EndLifetime { slot, .. } => self.ins().lifetime_end(slot),
            Exit::Cleanup(_, cleanup) => self.run_cleanup(cleanup),
            Exit::FreeArray(_, saved) => {
                let stack = self.builder.read(saved);
                self.ins().operation(Op::StackRestore, IrType::Void, &[stack], 0);
                self.save_landings();
            }
        }
    }

    /// Runs all exits but the outermost `kept`, which stay open for the code that follows.
    pub fn run_exits(&mut self, kept: usize) {
        for index in (kept..self.frame.exits.len()).rev() {
            self.run_exit(self.frame.exits[index]);
        }
    }

    pub fn leave_scope(&mut self, kept: usize) {
        self.run_exits(kept);
        for exit in self.frame.exits.drain(kept..).rev() {
            match exit {
                Exit::Cleanup(_, cleanup) => self.cleanups.close(cleanup),
                Exit::EndRestrict => self.frame.restricted.close(),
                Exit::EndLifetime { .. } | Exit::FreeArray(..) => {}
            }
        }
    }

    fn jump_out(&mut self, target: Option<Target>) {
        let Target { block, exits } =
            target.expect("the checker allows this jump only where it has a target");
        self.run_exits(exits);
        self.builder.jump(block);
    }

    /// A jump back over a declaration stays within the object's block, so its lifetime goes on. A
    /// jump forward leaves that block, since a local with a label in its scope has no markers.
    pub fn goto(&mut self, label: LabelId) {
        let mut guard = self.unit.labels[label].guard;
        let number = self.frame.passed_labels.get(&label).copied();
        for index in (0..self.frame.exits.len()).rev() {
            let exit = self.frame.exits[index];
            if let Exit::EndLifetime { labels_before, .. } = exit
                && number.is_none_or(|number| number < labels_before)
            {
                self.run_exit(exit);
            }
            let (Exit::Cleanup(local, _) | Exit::FreeArray(local, _)) = exit else { continue };
            while let Some(inner) = guard.filter(|&guard| guard > local) {
                guard = self.unit.locals[inner].outer_guard;
            }
            if guard == Some(local) {
                break;
            }
            self.run_exit(exit);
        }
        let block = self.label_block(label);
        self.builder.jump(block);
    }

    fn if_chain(&mut self, first: StmtId) {
        let join = self.builder.create_block();
        let mut next = Some(first);
        while let Some(statement) = next {
            let Stmt { kind: StmtKind::If(condition, then, otherwise), pos } =
                self.unit.stmts[statement]
            else {
                self.statement(statement);
                self.builder.jump(join);
                break;
            };
            let yes = self.builder.create_block();
            let no = if otherwise.is_some() { self.builder.create_block() } else { join };
            self.locate(pos);
            self.branch(condition, yes, no);
            self.builder.switch_to_block(yes);
            self.statement(then);
            self.builder.jump(join);
            self.builder.switch_to_block(no);
            next = otherwise;
        }
        self.builder.switch_to_block(join);
    }

    /// Lowers a loop's or a switch's body with its own targets for `break` and `continue`.
    fn body(&mut self, body: StmtId, after: Block, again: Option<Block>) {
        let frame = &mut self.frame;
        let (saved, exits) = ((frame.break_target, frame.continue_target), frame.exits.len());
        frame.break_target = Some(Target { block: after, exits });
        frame.continue_target = again.map(|block| Target { block, exits }).or(saved.1);
        self.statement(body);
        (self.frame.break_target, self.frame.continue_target) = saved;
    }

    fn loop_statement(
        &mut self,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
        tests_first: bool,
        unroll: u16,
    ) {
        let [header, latch, after] = [(); 3].map(|()| self.builder.create_block());
        self.enter(header);
        self.builder.ask_to_unroll(header, unroll);
        self.outer.may_have_loops = true;
        if self.options.finite_loops
            && condition.is_some_and(|condition| self.unit.constant(condition).is_none())
        {
            self.builder.mark_must_progress(header);
        }
        let before_test = self.bookmark();
        if let Some(condition) = condition.filter(|_| tests_first) {
            let start = self.builder.create_block();
            self.branch(condition, start, after);
            self.builder.switch_to_block(start);
        }
        let after_test = self.bookmark();
        self.body(body, after, Some(latch));
        self.enter(latch);
        if let Some(step) = step {
            self.locate(self.unit.exprs[step].pos);
            self.discard(step);
        }
        self.outline_repetition(body);
        self.list_last(before_test, after_test);
        match condition.filter(|_| !tests_first) {
            Some(condition) => {
                self.locate(self.unit.exprs[condition].pos);
                self.branch(condition, header, after);
            }
            None => self.builder.jump(header),
        }
        self.builder.switch_to_block(after);
    }

    /// The body goes first, so that the dispatch knows which labels share a block.
    fn switch(&mut self, switch: &Switch, body: StmtId) {
        let value = self.scalar(switch.value);
        let [dispatch, after] = [(); 2].map(|()| self.builder.create_block());
        self.outline_switch(switch.value, dispatch);
        self.builder.jump(dispatch);
        self.body(body, after, None);
        self.builder.jump(after);
        self.builder.switch_to_block(dispatch);
        self.locate(self.unit.exprs[switch.value].pos);
        let default = switch.default.map_or(after, |label| self.label_block(label));
        if self.builder.ty(value) == IrType::I128 {
            self.compare_each_case(switch, value, default);
        } else {
            let cases: Vec<_> = switch
                .cases
                .iter()
                .map(|case| (case.low as u64, case.high as u64, self.label_block(case.label)))
                .collect();
            self.builder.switch(value, &cases, default);
        }
        self.builder.switch_to_block(after);
    }

    /// The IR's switch takes at most 64 bits.
    fn compare_each_case(&mut self, switch: &Switch, value: Value, default: Block) {
        for case in &switch.cases {
            let mut ins = self.ins();
            let (low, span) = (
                ins.constant(IrType::I128, case.low),
                ins.constant(IrType::I128, case.high.wrapping_sub(case.low)),
            );
            let distance = ins.binary(Op::Sub, value, low);
            let matches = ins.binary(Op::ULe, distance, span);
            let (target, next) = (self.label_block(case.label), self.builder.create_block());
            self.builder.branch(matches, target, next);
            self.builder.switch_to_block(next);
        }
        self.builder.jump(default);
    }
}
