//! For coverage: notes which lines each block stands for, as the body is lowered.
//!
//! `plan` decides beforehand what gets a line. The hooks here do nothing without a plan.

mod plan;

use keel_ir::{Block, Landmark, LandmarkKind, Outline};

use self::plan::Plan;
use super::ModuleLowering;
use super::function::FunctionLowering;
use crate::ast::{ExprId, Function, GlobalId, Linkage, StmtId, StmtKind};
use crate::attributes::Marks;
use crate::builtins;
use crate::source::Pos;

pub struct Outliner {
    plan: Plan,
    landmarks: Vec<Landmark>,
    /// Of the `return` that is being lowered; the inner `None` if it has no line.
    returning: Option<Option<Pos>>,
}

/// A point in the order of the landmarks.
#[derive(Clone, Copy)]
pub struct Bookmark(usize);

impl ModuleLowering<'_, '_> {
    pub(super) fn outliner(&self, id: GlobalId, body: &Function) -> Option<Box<Outliner>> {
        let global = &self.unit.globals[id];
        let is_exempt =
            global.attributes.has(Marks::NO_COVERAGE | Marks::NAKED) || self.has_wrapper(global);
        (self.session.options.coverage && !is_exempt).then(|| {
            let plan = Plan::of(self.unit, body);
            Box::new(Outliner { plan, landmarks: Vec::new(), returning: None })
        })
    }

    /// What a macro's arguments do is on the line of its name.
    fn line_position(&mut self, pos: Pos) -> keel_ir::Position {
        let pos = self.session.sources.borrow().outermost_call(pos);
        self.position(pos)
    }
}

impl FunctionLowering<'_, '_, '_> {
    /// `None` in a body that is lowered in place of its call, too.
    #[inline]
    fn plan(&self) -> Option<&Plan> {
        let is_own = self.in_place_depth == 0 && !self.frame.is_intrinsic;
        self.outliner.as_ref().filter(|_| is_own).map(|outliner| &outliner.plan)
    }

    fn mark(&mut self, kind: LandmarkKind, pos: Option<Pos>) {
        if !self.builder.is_terminated() {
            let block = self.builder.current_block();
            self.mark_in(block, kind, pos);
        }
    }

    fn mark_in(&mut self, block: Block, kind: LandmarkKind, pos: Option<Pos>) {
        let position = pos.map(|pos| self.outer.line_position(pos));
        if let Some(outliner) = &mut self.outliner {
            outliner.landmarks.push(Landmark { block, kind, position });
        }
    }

    fn begin_block(&mut self) {
        if !self.builder.is_terminated() {
            let block = self.builder.create_block();
            self.builder.jump(block);
            self.builder.switch_to_block(block);
        }
    }

    #[inline]
    pub fn outline_statement_start(&mut self, id: StmtId) {
        let Some(plan) = self.plan() else { return };
        let (code, jump) = (plan.starts.get(&id).copied(), plan.leaps.get(&id).copied());
        let returning = plan.returns.get(&id).copied();
        code.into_iter().for_each(|pos| self.mark(LandmarkKind::Code, Some(pos)));
        jump.into_iter().for_each(|(kind, pos)| self.mark(kind, Some(pos)));
        if let (Some(outliner), Some(_)) = (&mut self.outliner, returning) {
            outliner.returning = returning;
        }
    }

    #[inline]
    pub fn outline_statement_end(&mut self, id: StmtId) {
        let Some(plan) = self.plan() else { return };
        let (code, jump) = (plan.ends.get(&id).copied(), plan.sequels.get(&id).copied());
        let skips = plan.first_arms.contains(&id);
        if let StmtKind::Label(label) = self.unit.stmts[id].kind {
            let label = &self.unit.labels[label];
            let kind = if label.name.is_empty() { LandmarkKind::Case } else { LandmarkKind::Label };
            self.mark(kind, Some(label.pos));
        }
        code.into_iter().for_each(|pos| self.mark(LandmarkKind::Code, Some(pos)));
        jump.into_iter().for_each(|(kind, pos)| self.mark(kind, Some(pos)));
        if skips {
            self.mark(LandmarkKind::Skip, None);
        }
    }

    /// Before the jump back of a loop that has no test.
    pub fn outline_repetition(&mut self, body: StmtId) {
        if let Some(&(kind, pos)) = self.plan().and_then(|plan| plan.repetitions.get(&body)) {
            self.mark(kind, Some(pos));
        }
    }

    /// After an expression has been evaluated.
    #[inline]
    pub fn outline_value(&mut self, expr: ExprId) {
        if let Some(&pos) = self.plan().and_then(|plan| plan.computed.get(&expr)) {
            self.mark(LandmarkKind::Code, Some(pos));
        }
    }

    /// For the blocks that give `&&` or `||` its value.
    pub fn outline_outcomes(&mut self, expr: ExprId, mut blocks: [Block; 2]) {
        let Some(plan) = self.plan() else { return };
        if plan.exchanged.contains(&expr) {
            blocks.reverse();
        }
        if let Some(&pos) = plan.outcomes.get(&expr) {
            blocks.into_iter().for_each(|block| self.mark_in(block, LandmarkKind::Code, Some(pos)));
        }
    }

    /// Whether a condition must be one branch, and not be taken apart.
    #[inline]
    pub fn is_tested_whole(&self, condition: ExprId) -> bool {
        self.plan().is_some_and(|plan| plan.tests.contains_key(&condition))
    }

    /// Before the branch on an expression.
    #[inline]
    pub fn outline_test(&mut self, condition: ExprId) {
        if let Some(&pos) = self.plan().and_then(|plan| plan.tests.get(&condition)) {
            self.mark(LandmarkKind::Test, Some(pos));
        }
    }

    pub fn outline_switch(&mut self, value: ExprId, dispatch: Block) {
        if let Some(&pos) = self.plan().and_then(|plan| plan.tests.get(&value)) {
            self.mark_in(dispatch, LandmarkKind::Test, Some(pos));
        }
    }

    /// After the arguments.
    #[inline]
    pub fn outline_call_start(&mut self, call: ExprId) {
        // A cleanup runs where its scope ends, and not again on the line of its variable.
        let Some(plan) = self.plan().filter(|_| !self.cleanups.includes(call)) else { return };
        let pos = plan.calls.get(&call).copied().unwrap_or(self.unit.exprs[call].pos);
        for pos in plan.preludes.get(&call).copied().into_iter().chain([pos]) {
            self.mark(LandmarkKind::Code, Some(pos));
        }
    }

    #[inline]
    pub fn outline_call_end(&mut self, callee: Option<GlobalId>) {
        if self.plan().is_some() && !callee.is_some_and(|callee| self.returns_once(callee)) {
            self.mark(LandmarkKind::Call, None);
            self.begin_block();
        }
    }

    fn returns_once(&self, callee: GlobalId) -> bool {
        let global = &self.unit.globals[callee];
        let name = self.outer.session.bytes(global.name);
        let is_of_library = global.is_builtin
            || (global.linkage == Linkage::External && builtins::library(name).is_some());
        let is_quiet = global.attributes.has(Marks::NO_THROW) || global.is_builtin;
        let changes_process = name.ends_with(b"fork") || name.starts_with(b"exec");
        let marks = global.attributes.marks | global.library_marks;
        !self.outer.marks_of(global).contains(Marks::RETURNS_TWICE)
            && (marks.intersects(Marks::PURE | Marks::CONST)
                || (is_of_library && is_quiet && !changes_process))
    }

    /// Just before the function returns.
    pub fn outline_return(&mut self) {
        let Some(plan) = self.plan() else { return };
        let has_plain_returns = plan.has_plain_returns;
        match self.outliner.as_mut().and_then(|outliner| outliner.returning.take()) {
            Some(pos) => self.mark(LandmarkKind::Return, pos),
            None if has_plain_returns => self.mark(LandmarkKind::Return, None),
            None => self.mark(LandmarkKind::Code, Some(self.frame.body.end)),
        }
    }

    #[inline]
    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.outliner.as_ref().map_or(0, |outliner| outliner.landmarks.len()))
    }

    /// Lists what was lowered between two bookmarks after all that has been since.
    pub fn list_last(&mut self, Bookmark(start): Bookmark, Bookmark(end): Bookmark) {
        if let Some(outliner) = &mut self.outliner {
            outliner.landmarks[start..].rotate_left(end - start);
        }
    }

    /// The same for the first arm of a `?:`, if gcc would exchange the two.
    pub fn order_arms(&mut self, condition: ExprId, [first, second]: [Bookmark; 2]) {
        if self.plan().is_some_and(|plan| plan.exchanged.contains(&condition)) {
            self.list_last(first, second);
        }
    }

    pub fn finish_outline(&mut self) {
        let Some(outliner) = self.outliner.take() else { return };
        let places = [self.unit.globals[self.global].pos, self.frame.body.end];
        let [start, end] = places.map(|pos| self.outer.line_position(pos));
        let is_always_listed = self.outer.is_always_listed(&self.unit.globals[self.global]);
        self.builder.set_outline(Outline {
            start,
            end,
            is_always_listed,
            landmarks: outliner.landmarks,
        });
    }
}
