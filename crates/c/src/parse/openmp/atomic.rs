//! The statements that `omp atomic` takes.

use keel_ir::Ordering;

use crate::ast::ExprId;
use crate::check::{AtomicChange, AtomicKind, Captured, Directive};
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::parse::expression::applied_operator;
use crate::token::Kind;

impl Parser<'_, '_> {
    pub(super) fn atomic_statement(&mut self, directive: &Directive) -> Result<()> {
        let ordering = directive.clauses.ordering.unwrap_or(Ordering::Relaxed);
        let pos = self.token.pos;
        let (change, captured) = match directive.clauses.atomic.unwrap_or(AtomicKind::Update) {
            AtomicKind::Read => {
                let (target, object) = (self.assigned_object()?, self.unary()?);
                self.expect(Kind::Semicolon)?;
                return self.check.expansion(pos).atomic_read(target, object, ordering);
            }
            AtomicKind::Write => {
                let (object, operand) = (self.assigned_object()?, self.expression()?);
                self.expect(Kind::Semicolon)?;
                return self.check.expansion(pos).atomic_write(object, operand, ordering);
            }
            AtomicKind::Update => (self.atomic_update()?.0, None),
            AtomicKind::Capture if self.at(Kind::LeftBrace) => {
                let (change, captured) = self.capture_block()?;
                return self.check.expansion(pos).atomic_change(change, Some(captured), ordering);
            }
            AtomicKind::Capture => {
                let (target, (change, is_postfix)) =
                    (self.assigned_object()?, self.atomic_update()?);
                (
                    change,
                    Some(if is_postfix { Captured::Old(target) } else { Captured::New(target) }),
                )
            }
        };
        self.expect(Kind::Semicolon)?;
        self.check.expansion(pos).atomic_change(change, captured, ordering)
    }

    /// `object =`
    fn assigned_object(&mut self) -> Result<ExprId> {
        let object = self.unary()?;
        self.expect(Kind::Assign).map(|_| object)
    }

    /// A change that takes in the old value, and whether it is a postfix one.
    fn atomic_update(&mut self) -> Result<(AtomicChange, bool)> {
        let (change, is_postfix) = self.atomic_assignment()?;
        if !self.check.expansion(self.token.pos).is_update(change) {
            return self
                .refuse("'omp atomic' needs an update such as 'x += e', 'x = x + e' or 'x++'");
        }
        Ok((change, is_postfix))
    }

    fn atomic_assignment(&mut self) -> Result<(AtomicChange, bool)> {
        let object = self.unary()?;
        if let Some(operator) = applied_operator(self.token.kind) {
            self.advance();
            let operand = self.expression()?;
            return Ok((AtomicChange { object, operator, operand, is_reversed: false }, false));
        }
        if self.eat(Kind::Assign) {
            return self.assigned_value(object).map(|change| (change, false));
        }
        let step = self.check.expansion(self.token.pos).as_step(object);
        step.ok_or_else(|| self.unexpected("an assignment for 'omp atomic'"))
    }

    /// What follows `object =`. It is an update if the operator that is applied last has the object for an operand.
    fn assigned_value(&mut self, object: ExprId) -> Result<AtomicChange> {
        let mut left = self.unary()?;
        while self.token.kind.precedence() > 0 {
            let operator = self.advance();
            let right = self.right_operand(operator.kind)?;
            let is_update = self.at(Kind::Semicolon)
                && !operator.kind.is_comparison()
                && !matches!(operator.kind, Kind::AmpAmp | Kind::PipePipe);
            let mut expansion = self.check.expansion(operator.pos);
            for (own, operand, is_reversed) in [(left, right, false), (right, left, true)] {
                if is_update && expansion.are_same(own, object) {
                    expansion.repeat_mention(own);
                    return Ok(AtomicChange {
                        object,
                        operator: operator.kind,
                        operand,
                        is_reversed,
                    });
                }
            }
            left = self.check.binary_operator(operator.kind, left, right, operator.pos)?;
        }
        let operand = if self.at(Kind::Question) { self.conditional_arms(left)? } else { left };
        let operand = self.assignment_to(operand)?;
        Ok(AtomicChange { object, operator: Kind::Assign, operand, is_reversed: false })
    }

    /// `{ v = x; CHANGE; }` or `{ UPDATE; v = x; }`
    fn capture_block(&mut self) -> Result<(AtomicChange, Captured)> {
        let open = self.advance();
        let (first, _) = self.atomic_assignment()?;
        self.expect(Kind::Semicolon)?;
        let (second, _) = self.atomic_assignment()?;
        self.expect(Kind::Semicolon)?;
        let mut expansion = self.check.expansion(open.pos);
        let reads = |read: AtomicChange, change: AtomicChange| {
            read.operator == Kind::Assign && expansion.are_same(read.operand, change.object)
        };
        let (read, result) = if reads(first, second) {
            (first, (second, Captured::Old(first.object)))
        } else if reads(second, first) && expansion.is_update(first) {
            (second, (first, Captured::New(second.object)))
        } else {
            return Err(self
                .session
                .error(open.pos, "'omp atomic capture' must read and change the same object"));
        };
        expansion.repeat_mention(read.operand);
        self.close(open, Kind::RightBrace).map(|()| result)
    }
}
