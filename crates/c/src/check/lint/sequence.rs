//! `-Wsequence-point`: an object that an expression changes and also uses, in no defined order.

use smallvec::SmallVec;

use crate::ast::{ExprId, ExprKind};
use crate::check::Checker;
use crate::diagnostics::Warning;

/// Larger expressions are not searched.
const SEARCH_DEPTH: u32 = 24;
const MOST_ACCESSES: usize = 64;

#[derive(Clone, Copy)]
struct Access {
    object: ExprId,
    writes: bool,
    /// Whether a sequence point lies between it and the value of the whole.
    is_settled: bool,
}

type Accesses = SmallVec<[Access; 8]>;

enum Stop {
    Conflict(ExprId),
    TooLarge,
}

fn settled(mut accesses: Accesses) -> Accesses {
    accesses.iter_mut().for_each(|it| it.is_settled = true);
    accesses
}

impl Checker<'_> {
    /// Follows a full expression.
    #[inline]
    pub fn lint_sequence(&mut self, expr: ExprId) {
        let is_store = matches!(
            self.kind(expr),
            ExprKind::Assign(..) | ExprKind::Update { .. } | ExprKind::Let(..)
        );
        if std::mem::take(&mut self.usage.recent_stores) > u32::from(is_store)
            && self.watches(Warning::SequencePoint)
            && let Err(Stop::Conflict(object)) = self.accesses(expr, SEARCH_DEPTH)
        {
            let message = "this is changed and used again in one expression, in no defined order";
            self.warn(Warning::SequencePoint, self.extent(object), message);
        }
    }

    fn accesses(&self, expr: ExprId, depth: u32) -> Result<Accesses, Stop> {
        use ExprKind::*;
        let depth = depth.checked_sub(1).ok_or(Stop::TooLarge)?;
        let of = |operand| self.accesses(operand, depth);
        let then =
            |first: Accesses, second: Accesses| Ok(first.into_iter().chain(second).collect());
        match self.kind(expr) {
            Local(_) | Global(_) | Member(..) | Element(..) | Deref(_) => {
                let mut all = self.accesses_of_address(expr, depth)?;
                all.push(Access { object: expr, writes: false, is_settled: false });
                Ok(all)
            }
            Address(object) => self.accesses_of_address(object, depth),
            Convert(a) | Reinterpret(a) | Unary(_, _, a) | Not(a) => of(a),
            Binary(_, _, a, b) | Compare { left: a, right: b, .. } => {
                self.unsequenced(of(a)?, of(b)?)
            }
            And(a, b) | Or(a, b) | Comma(a, b) => then(settled(of(a)?), of(b)?),
            Conditional(test, a, b) => then(then(settled(of(test)?), of(a)?)?, of(b)?),
            Assign(target, value) => self.stored(target, of(value)?, depth),
            Update { target, .. } => self.stored(target, Accesses::new(), depth),
            Let(value, body) => match self.kind(body) {
                Update { target, .. } => self.stored(target, of(value)?, depth),
                _ => then(settled(of(value)?), of(body)?),
            },
            Call(_, arguments) => {
                let mut arguments = self.unit.expr_lists[arguments].iter();
                arguments
                    .try_fold(Accesses::new(), |all, &it| self.unsequenced(all, of(it)?))
                    .map(settled)
            }
            _ => Ok(Accesses::new()),
        }
    }

    fn accesses_of_address(&self, object: ExprId, depth: u32) -> Result<Accesses, Stop> {
        match self.kind(object) {
            ExprKind::Member(whole, _) => self.accesses_of_address(whole, depth),
            ExprKind::Element(whole, offset) => self.unsequenced(
                self.accesses_of_address(whole, depth)?,
                self.accesses(offset, depth)?,
            ),
            ExprKind::Deref(pointer) => self.accesses(pointer, depth),
            _ => Ok(Accesses::new()),
        }
    }

    fn stored(&self, target: ExprId, value: Accesses, depth: u32) -> Result<Accesses, Stop> {
        let mut all = self.unsequenced(self.accesses_of_address(target, depth)?, value)?;
        if all
            .iter()
            .any(|it| it.writes && !it.is_settled && self.is_same_object(it.object, target))
        {
            return Err(Stop::Conflict(target));
        }
        all.push(Access { object: target, writes: true, is_settled: false });
        Ok(all)
    }

    fn unsequenced(&self, mut these: Accesses, those: Accesses) -> Result<Accesses, Stop> {
        if these.len() + those.len() > MOST_ACCESSES {
            return Err(Stop::TooLarge);
        }
        let clash = |a: &Access, b: &Access| {
            (a.writes || b.writes) && self.is_same_object(a.object, b.object)
        };
        if let Some(access) = those.iter().find(|b| these.iter().any(|a| clash(a, b))) {
            return Err(Stop::Conflict(access.object));
        }
        these.extend(those);
        Ok(these)
    }

    fn is_same_object(&self, a: ExprId, b: ExprId) -> bool {
        match (self.kind(a), self.kind(b)) {
            (ExprKind::Local(a), ExprKind::Local(b)) => a == b,
            (ExprKind::Local(_), _) | (_, ExprKind::Local(_)) => false,
            _ => self.are_same(a, b) && !self.may_have_effect(a),
        }
    }
}
