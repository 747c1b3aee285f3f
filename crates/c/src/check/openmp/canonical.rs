//! Loops in canonical form: a variable that goes from a start to a bound in equal steps. Such a
//! loop's iterations are numbered from zero, and only the numbers are shared out.
//!
//! ```text
//! for (i = a; i >= b; i -= 3)    =>    count = a >= b ? (a - b) / 3 + 1 : 0;   i = a + number * -3
//! ```

use keel_ir::Op;

use super::code::{COUNT, Expansion};
use super::directive::Variable;
use crate::ast::{ExprId, ExprKind, StmtKind};
use crate::check::convert::Purpose;
use crate::diagnostics::Result;
use crate::mentions::{Part, mentions};
use crate::names::Symbol;
use crate::token::Kind;
use crate::types::Type;

/// One loop of a nest.
#[derive(Clone, Copy)]
pub struct Level {
    pub(super) name: Symbol,
    /// The private variable, and what it is a copy of, unless the loop declares it.
    pub(super) variable: ExprId,
    pub(super) original: Option<ExprId>,
    start: ExprId,
    /// Signed, and for a pointer in bytes.
    pub(super) step: ExprId,
    pub(super) goes_up: bool,
    pub(super) count: ExprId,
    /// The number of the iteration that runs.
    pub(super) index: ExprId,
}

/// What precedes a loop's first `;`.
pub struct Start {
    name: Symbol,
    variable: ExprId,
    original: Option<ExprId>,
    value: ExprId,
}

struct Test {
    bound: ExprId,
    /// With the variable on its left.
    relation: Kind,
}

impl Expansion<'_, '_> {
    /// `i = value`.
    pub fn assigned_start(
        &mut self,
        original: Variable,
        value: ExprId,
        outer: &[Level],
    ) -> Result<Start> {
        let (Variable { name, object }, place) = (original, self.place);
        if self.is_threadprivate(object) {
            return self.misuse(name, "is threadprivate, and so cannot be a loop's variable");
        }
        if outer.iter().any(|level| level.name == name) {
            return self.misuse(name, "is the variable of two loops of the nest");
        }
        self.check_modifiable(object, place)?;
        self.check_loop_variable(name, object)?;
        self.check_invariant(Part::Expr(value), outer, None)?;
        if !self.reads_of(object, value).is_empty() {
            return self.misuse(name, "may not be in the start of its own loop");
        }
        let ty = self.ty(object);
        let value = self.assignable(value, ty, Purpose::Assignment)?;
        let value = self.hold(value);
        Ok(Start {
            name,
            variable: self.declare_like(name, object)?,
            original: Some(object),
            value,
        })
    }

    /// `int i = value`, which is the latest statement.
    pub fn declared_start(&mut self, outer: &[Level]) -> Result<Start> {
        let latest = self.statements.last().map(|&it| (it, self.unit.stmts[it].kind));
        let Some((declaration, StmtKind::Declare(local, Some(initializer)))) = latest else {
            return self.fail("the loop must give its variable a first value");
        };
        let (name, place) = (self.unit.locals[local].name, self.place);
        let variable = self.local(local, place);
        self.check_loop_variable(name, variable)?;
        self.check_invariant(Part::Stmt(declaration), outer, None)?;
        let written = self.unit.initializers[initializer].items.first().and_then(|item| item.value);
        let constant = written.filter(|&value| self.unit.constant(value).is_some());
        Ok(Start { name, variable, original: None, value: self.hold(constant.unwrap_or(variable)) })
    }

    fn check_loop_variable(&self, name: Symbol, object: ExprId) -> Result<()> {
        let (types, ty) = (self.types(), self.ty(object));
        if types.precise_width(ty).is_some() {
            return self.misuse(name, "is a _BitInt, which is not supported as a loop's variable");
        }
        if (types.is_integer(ty) && !ty.is(Type::BOOL)) || types.is_pointer(ty) {
            return Ok(());
        }
        self.misuse(name, "is the loop's variable, but neither an integer nor a pointer")
    }

    fn check_invariant(&self, part: Part, outer: &[Level], own: Option<ExprId>) -> Result<()> {
        let mentioned = mentions(&self.unit, [part]);
        let find = |variable: ExprId| {
            let local = self.as_local(variable).filter(|local| mentioned.contains_key(local))?;
            Some(self.unit.locals[local].name)
        };
        if let Some(name) = own.and_then(find) {
            return self.misuse(name, "may not be in the bound or step of its own loop");
        }
        if outer.iter().any(|level| find(level.variable).is_some()) {
            return self.fail(
                "a nest that is not rectangular is not supported: it is newer than OpenMP 4.5",
            );
        }
        Ok(())
    }

    pub fn level(
        &mut self,
        start: Start,
        test: ExprId,
        change: ExprId,
        outer: &[Level],
    ) -> Result<Level> {
        let Start { name, variable, original, value: start } = start;
        let Some(test) = self.loop_test(test, variable) else {
            return self
                .misuse(name, "must be compared with a bound by '<', '<=', '>', '>=' or '!='");
        };
        let Some(step) = self.loop_step(change, variable) else {
            return self.misuse(name, "must be changed by adding or subtracting an integer step");
        };
        for part in [test.bound, step] {
            self.check_invariant(Part::Expr(part), outer, Some(variable))?;
        }
        let (ty, step) = (self.ty(variable).bare(), self.hold(step));
        let relation = match test.relation {
            Kind::BangEqual => self.direction_of(step, ty)?,
            relation => relation,
        };
        // A step is known only modulo the variable's range. The relation tells its sign.
        let goes_up = matches!(relation, Kind::Less | Kind::LessEqual);
        let distance = if goes_up { step } else { self.negated(step) };
        let distance = self.within_range(distance, ty);
        let distance = self.hold(distance);
        if self.unit.constant(distance) == Some(0) {
            return self.fail("the loop's step is zero");
        }
        let step = if goes_up { distance } else { self.negated(distance) };
        // The bound may lie outside the variable's range, as -1 does for an unsigned short.
        let (written, place) = (self.hold(test.bound), self.place);
        let bound = self.hold_as(ty, written);
        let written_type = self.ty(written);
        let restored = self.convert(bound, written_type);
        let is_outside = self.op(restored, Kind::BangEqual, written);
        let runs_as_written = self.binary_operator(test.relation, start, written, place)?;
        let runs = self.binary_operator(test.relation, start, bound, place)?;
        let runs_either_way = self.both(runs_as_written, runs);
        let runs = self.choose(is_outside, runs_either_way, runs);
        let [low, high] = if goes_up { [start, bound] } else { [bound, start] };
        let is_inclusive = matches!(relation, Kind::LessEqual | Kind::GreaterEqual);
        let (count, none) =
            (self.iterations([low, high], is_inclusive, distance), self.literal(COUNT, 0));
        let count = self.choose(runs, count, none);
        let (step, count, index) = (self.hold(step), self.hold(count), self.temporary(COUNT));
        Ok(Level { name, variable, original, start, step, goes_up, count, index })
    }

    /// The relation that `!=` stands for.
    fn direction_of(&mut self, step: ExprId, ty: Type) -> Result<Kind> {
        let unit = self.types().pointee(ty).map_or(1, |element| self.types().size(element));
        for (relation, distance) in [(Kind::Less, step), (Kind::Greater, self.negated(step))] {
            let distance = self.within_range(distance, ty);
            if self.unit.constant(distance) == Some(unit.into()) {
                return Ok(relation);
            }
        }
        self.fail("a loop with '!=' must step by 1 or -1")
    }

    fn iterations(&mut self, ends: [ExprId; 2], is_inclusive: bool, distance: ExprId) -> ExprId {
        let ty = self.ty(ends[0]);
        let wide = self.wide_type(ty);
        let [low, high] = ends.map(|end| self.convert(end, wide));
        let span = self.op(high, Kind::Minus, low);
        let span = self.within_range(span, ty);
        let span = self.op_literal(span, Kind::Minus, (!is_inclusive).into());
        let further = self.op(span, Kind::Slash, distance);
        let count = self.op_literal(further, Kind::Plus, 1);
        self.convert(count, COUNT)
    }

    /// The unsigned type in which the steps of a variable of this type are computed.
    fn wide_type(&self, ty: Type) -> Type {
        if self.types().size(ty) > self.types().size(COUNT) { Type::UNSIGNED_INT128 } else { COUNT }
    }

    fn within_range(&mut self, value: ExprId, ty: Type) -> ExprId {
        let (narrow, wide) = (Type::integer(self.types().size(ty), false), self.wide_type(ty));
        let value = self.convert(value, narrow);
        self.convert(value, wide)
    }

    fn negated(&mut self, value: ExprId) -> ExprId {
        let zero = self.literal(self.ty(value).bare(), 0);
        self.op(zero, Kind::Minus, value)
    }

    fn is_variable(&self, mut expr: ExprId, variable: ExprId) -> bool {
        while let ExprKind::Convert(inner) | ExprKind::Bound(inner) = self.kind(expr) {
            expr = inner;
        }
        self.as_local(expr) == self.as_local(variable)
    }

    fn loop_test(&self, test: ExprId, variable: ExprId) -> Option<Test> {
        let ExprKind::Compare { op, swapped, left, right } = self.kind(test) else { return None };
        let (lesser, greater) = if swapped { (right, left) } else { (left, right) };
        let [upward, downward] = match op {
            Op::SLt | Op::ULt => [Kind::Less, Kind::Greater],
            Op::SLe | Op::ULe => [Kind::LessEqual, Kind::GreaterEqual],
            Op::Ne => [Kind::BangEqual; 2],
            _ => return None,
        };
        if self.is_variable(lesser, variable) {
            return Some(Test { bound: greater, relation: upward });
        }
        self.is_variable(greater, variable).then_some(Test { bound: lesser, relation: downward })
    }

    /// What an assignment adds to the variable.
    fn loop_step(&mut self, change: ExprId, variable: ExprId) -> Option<ExprId> {
        match self.kind(change) {
            ExprKind::Let(operand, update) => {
                let (step, place) = (self.loop_step(update, variable)?, self.place);
                let ty = self.ty(step);
                Some(self.add(ExprKind::Let(operand, step), ty, place))
            }
            ExprKind::Assign(target, sum) | ExprKind::Update { target, result: sum, .. }
                if self.is_variable(target, variable) && !self.is_variable(sum, variable) =>
            {
                self.other_terms(sum, variable, self.session.max_nesting)
            }
            _ => None,
        }
    }

    /// A sum without one of its terms, the variable.
    fn other_terms(&mut self, sum: ExprId, variable: ExprId, depth: u32) -> Option<ExprId> {
        let (wide, depth) = (self.wide_type(self.ty(variable)), depth.checked_sub(1)?);
        if self.is_variable(sum, variable) {
            return Some(self.literal(wide, 0));
        }
        let (op, left, right) = match self.kind(sum) {
            ExprKind::Convert(inner) => return self.other_terms(inner, variable, depth),
            ExprKind::Binary(op @ (Op::Add | Op::Sub | Op::PtrAdd), _, left, right) => {
                (op, left, right)
            }
            _ => return None,
        };
        let (rest, term) = match self.other_terms(left, variable, depth) {
            Some(rest) => (rest, right),
            None if op == Op::Add => (self.other_terms(right, variable, depth)?, left),
            None => return None,
        };
        let term = self.convert(term, wide);
        Some(self.op(rest, if op == Op::Sub { Kind::Minus } else { Kind::Plus }, term))
    }

    /// `start + number * step`, in the type of `start`, which may be a pointer's.
    pub(super) fn advanced(&mut self, start: ExprId, number: ExprId, step: ExprId) -> ExprId {
        let ty = self.ty(start).bare();
        let wide = self.wide_type(ty);
        let [number, step] = [number, step].map(|it| self.convert(it, wide));
        let distance = self.op(number, Kind::Star, step);
        if self.types().is_pointer(ty) {
            return self.offset_by(start, distance);
        }
        let start = self.convert(start, wide);
        let sum = self.op(start, Kind::Plus, distance);
        self.convert(sum, ty)
    }

    /// Gives the variable the value that it has in the iteration of this number.
    pub(super) fn move_to(&mut self, level: &Level, number: ExprId) {
        self.set(level.index, number);
        let value = self.advanced(level.start, level.index, level.step);
        self.set(level.variable, value);
    }

    /// The variable's value so many iterations after the one that runs.
    pub(super) fn value_after(&mut self, level: &Level, iterations: ExprId) -> ExprId {
        let number = self.op(level.index, Kind::Plus, iterations);
        self.advanced(level.start, number, level.step)
    }

    /// The expression that goes on to the next iteration.
    pub(super) fn next_iteration(&mut self, level: &Level) -> ExprId {
        let ty = self.ty(level.variable).bare();
        let next = if self.types().is_pointer(ty) {
            self.offset_by(level.variable, level.step)
        } else {
            let step = self.convert(level.step, ty);
            self.op(level.variable, Kind::Plus, step)
        };
        let (stepped, counted) =
            (self.assignment(level.variable, next), self.increment(level.index));
        self.sequence(stepped, counted)
    }
}
