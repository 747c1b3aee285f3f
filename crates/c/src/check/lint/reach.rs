//! Where control can go: off the end of a function that returns a value, or on into the next case.

use crate::ast::{
    ExprId, ExprKind, Function, GlobalId, LabelId, List, Primitive, StmtId, StmtKind, Switch,
};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::source::Pos;
use crate::types::Type;

/// How far into an expression to look for a call that never returns.
const SEARCH_DEPTH: u32 = 32;

/// How far before a case to look for a comment that speaks of falling through.
const COMMENT_BYTES: usize = 1000;

/// The levels of `-Wimplicit-fallthrough=` at which any comment serves, and none.
const ANY_COMMENT: u8 = 1;
const NO_COMMENT: u8 = 5;

struct Reach<'c, 'a> {
    check: &'c Checker<'a>,
    is_reached: bool,
    /// Whether the innermost loop or switch is left, and the innermost loop continued.
    breaks: bool,
    continues: bool,
    /// The last statement that did something since the last label.
    work: Option<Pos>,
    /// Such a statement, and the case that it falls into, until it is clear that the case does work too.
    fall: Option<(Pos, Pos)>,
}

impl Checker<'_> {
    pub(super) fn lint_reach(&self, id: GlobalId, function: &Function) {
        if !self.session.wants(Warning::ReturnType)
            && !self.session.wants(Warning::ImplicitFallthrough)
        {
            return;
        }
        let reach = Reach::through(self, function);
        let global = &self.unit.globals[id];
        let has_result =
            self.types().as_function(global.ty).is_some_and(|it| !it.result.is(Type::VOID));
        if reach.is_reached && has_result && !global.attributes.has(Marks::NO_RETURN | Marks::NAKED)
        {
            let message = format_args!(
                "control reaches the end of '{}', which must return a value",
                self.session.text(global.name)
            );
            self.session.warn(Warning::ReturnType, function.end, message);
        }
    }
}

impl<'c, 'a> Reach<'c, 'a> {
    fn through(check: &'c Checker<'a>, function: &Function) -> Self {
        let mut reach = Reach {
            check,
            is_reached: true,
            breaks: false,
            continues: false,
            work: None,
            fall: None,
        };
        reach.statements(function.body);
        reach
    }

    fn statements(&mut self, list: List<StmtId>) {
        self.check.unit.stmt_lists[list].iter().for_each(|&statement| self.statement(statement));
    }

    fn statement(&mut self, id: StmtId) {
        let (unit, statement) = (&self.check.unit, self.check.unit.stmts[id]);
        match statement.kind {
            StmtKind::Block(list) => self.statements(list),
            StmtKind::Label(label) => self.label(label),
            StmtKind::Declare(_, None) | StmtKind::DeclareStatic(_) => {}
            StmtKind::Expr(expr) if !self.check.may_have_effect(expr) => {}
            StmtKind::Expr(expr) => {
                self.work(statement.pos);
                self.expression(expr, SEARCH_DEPTH);
            }
            StmtKind::Declare(..) | StmtKind::DeclareArray(..) | StmtKind::Asm(_) => {
                self.work(statement.pos)
            }
            StmtKind::If(..) => self.if_chain(id),
            StmtKind::Loop { condition, body, tests_first, .. } => {
                self.loop_statement(condition, body, tests_first)
            }
            StmtKind::Switch(switch, body) => {
                self.work(statement.pos);
                self.switch(&unit.switches[switch], body);
            }
            kind @ (StmtKind::Goto(_)
            | StmtKind::GotoAddress(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_)) => {
                self.breaks |= self.is_reached && matches!(kind, StmtKind::Break);
                self.continues |= self.is_reached && matches!(kind, StmtKind::Continue);
                (self.is_reached, self.fall) = (false, None);
            }
        }
    }

    fn work(&mut self, pos: Pos) {
        if let Some((from, case)) = self.fall.take() {
            let session = self.check.session;
            session.warn_in_hindsight(
                Warning::ImplicitFallthrough,
                from,
                "this statement may fall through",
            );
            session.note(
                case,
                "into this case; add 'break', or '__attribute__((fallthrough))' if that is meant",
            );
        }
        self.work = Some(pos).filter(|_| self.is_reached).or(self.work);
    }

    fn label(&mut self, id: LabelId) {
        let (label, usage) = (&self.check.unit.labels[id], &self.check.usage);
        let from = self.work.take().filter(|_| self.is_reached && !usage.announced.contains(id));
        let fall =
            from.filter(|&from| !self.has_comment(from, label.pos)).map(|from| (from, label.pos));
        self.fall = fall.or(self.fall).filter(|_| label.name.is_empty());
        self.is_reached |= label.name.is_empty() || usage.labels.contains(id);
    }

    /// Takes more spellings than gcc does.
    fn has_comment(&self, from: Pos, case: Pos) -> bool {
        let sources = self.check.session.sources.borrow();
        let level = self.check.session.level_of(Warning::ImplicitFallthrough);
        let speaks = |text: &[u8]| {
            match level {
                Some(ANY_COMMENT) => return text.windows(2).any(|it| matches!(it, b"/*" | b"//")),
                Some(NO_COMMENT) => return false,
                _ => {}
            }
            let text = text[text.len().saturating_sub(COMMENT_BYTES)..].to_ascii_lowercase();
            memchr::memmem::find(&text, b"fall")
                .is_some_and(|at| memchr::memmem::find(&text[at..], b"thr").is_some())
        };
        // The comment may be in a macro's definition, or at its use.
        sources.text_between(from, case).is_none_or(speaks)
            || case.is_expanded()
                && sources
                    .text_between(sources.spelling(from), sources.spelling(case))
                    .is_none_or(speaks)
    }

    fn expression(&mut self, expr: ExprId, depth: u32) {
        let (check, Some(depth)) = (self.check, depth.checked_sub(1)) else { return };
        match check.kind(expr) {
            ExprKind::Convert(operand) | ExprKind::Assign(_, operand) => {
                self.expression(operand, depth)
            }
            ExprKind::Comma(first, second) | ExprKind::Let(first, second) => {
                [first, second].into_iter().for_each(|it| self.expression(it, depth))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let skipped = self.arm(condition, |reach| reach.expression(then, depth));
                let after_then = std::mem::replace(&mut self.is_reached, skipped);
                self.expression(otherwise, depth);
                self.is_reached |= after_then;
            }
            ExprKind::Statements(list, value) => {
                self.statements(list);
                value.into_iter().for_each(|value| self.expression(value, depth));
            }
            ExprKind::Primitive(
                Primitive::Trap | Primitive::Unreachable | Primitive::LongJump,
                _,
            ) => self.is_reached = false,
            ExprKind::Call(callee, _) => {
                self.is_reached &= match check.kind(callee) {
                    ExprKind::Global(id) if check.types().is_function(check.ty(callee)) => {
                        let global = &check.unit.globals[id];
                        !(global.attributes.marks | global.library_marks).contains(Marks::NO_RETURN)
                    }
                    // A pointer's type does not remember `noreturn`.
                    _ => !check.ty(expr).is(Type::VOID),
                };
            }
            _ => {}
        }
    }

    /// Walks what runs if a condition holds, and tells whether it can be skipped.
    fn arm(&mut self, condition: ExprId, walk: impl FnOnce(&mut Self)) -> bool {
        let truth = self.check.evident_truth(condition);
        let skipped = self.is_reached && truth != Some(true);
        self.is_reached &= truth != Some(false);
        walk(self);
        skipped
    }

    fn if_chain(&mut self, first: StmtId) {
        let (mut next, mut joins) = (Some(first), false);
        let pos = self.check.unit.stmts[first].pos;
        while let Some(statement) = next {
            let StmtKind::If(condition, then, otherwise) = self.check.unit.stmts[statement].kind
            else {
                self.statement(statement);
                break;
            };
            let is_test = self.check.known_truth(condition).is_none();
            is_test.then(|| self.work(pos));
            // A case that labels the arm itself is entered on purpose.
            let earlier = self.work.take();
            let skipped = self.arm(condition, |reach| reach.statement(then));
            joins |= std::mem::replace(&mut self.is_reached, skipped);
            self.work = self.work.or(earlier).map(|work| if is_test { pos } else { work });
            next = otherwise;
        }
        self.is_reached |= joins;
    }

    fn loop_statement(&mut self, condition: Option<ExprId>, body: StmtId, tests_first: bool) {
        let truth = condition.map_or(Some(true), |it| self.check.evident_truth(it));
        let outer = (std::mem::take(&mut self.breaks), std::mem::take(&mut self.continues));
        if tests_first && condition.is_some() {
            // gcc takes the jump to the test for one that leaves the case.
            self.fall = None;
        }
        let is_tested_at_once = self.is_reached && tests_first;
        self.statement(body);
        let is_tested = is_tested_at_once || self.is_reached || self.continues;
        self.is_reached = self.breaks || is_tested && truth != Some(true);
        (self.breaks, self.continues) = outer;
    }

    fn switch(&mut self, switch: &Switch, body: StmtId) {
        let (was_reached, outer) =
            (std::mem::take(&mut self.is_reached), std::mem::take(&mut self.breaks));
        let work = self.work.take();
        self.statement(body);
        let is_covered = switch.default.is_some()
            || self.check.unit.constant(switch.value).is_some()
            || self.check.unhandled_enumerators(switch).is_some_and(|names| names.is_empty());
        self.is_reached = was_reached && (self.is_reached || self.breaks || !is_covered);
        (self.breaks, self.work, self.fall) = (outer, work, None);
    }
}
