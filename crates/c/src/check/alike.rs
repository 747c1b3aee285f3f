//! Compares expressions by their form.

use super::Checker;
use crate::ast::{ExprId, ExprKind, Unit};

impl Checker<'_> {
    pub fn are_same(&self, first: ExprId, second: ExprId) -> bool {
        self.unit.are_same(first, second)
    }
}

impl Unit {
    /// Whether two expressions are written alike.
    pub fn are_same(&self, first: ExprId, second: ExprId) -> bool {
        use ExprKind::*;
        let mut pairs = vec![(first, second)];
        while let Some((a, b)) = pairs.pop() {
            match (self.exprs[a].kind, self.exprs[b].kind) {
                _ if !self.exprs[a].ty.is(self.exprs[b].ty) => return false,
                (Constant(_), Constant(_)) if self.constant(a) == self.constant(b) => {}
                (Local(a), Local(b)) if a == b => {}
                (Global(a), Global(b)) if a == b => {}
                (Deref(a), Deref(b))
                | (Address(a), Address(b))
                | (Convert(a), Convert(b))
                | (Bound(a), Bound(b))
                | (Not(a), Not(b)) => pairs.push((a, b)),
                (Member(a, field), Member(b, other)) if field == other => pairs.push((a, b)),
                (Unary(op, _, a), Unary(other, _, b)) if op == other => pairs.push((a, b)),
                (Element(a, c), Element(b, d))
                | (Let(a, c), Let(b, d))
                | (Comma(a, c), Comma(b, d)) => pairs.extend([(a, b), (c, d)]),
                (Binary(op, _, a, c), Binary(other, _, b, d)) if op == other => {
                    pairs.extend([(a, b), (c, d)])
                }
                (
                    Compare { op, swapped, left, right },
                    Compare { op: other, swapped: too, left: b, right: d },
                ) if (op, swapped) == (other, too) => pairs.extend([(left, b), (right, d)]),
                (Conditional(a, c, e), Conditional(b, d, f)) => {
                    pairs.extend([(a, b), (c, d), (e, f)])
                }
                (Call(a, these), Call(b, those)) => {
                    let (these, those) = (&self.expr_lists[these], &self.expr_lists[those]);
                    if these.len() != those.len() {
                        return false;
                    }
                    pairs.extend(these.iter().copied().zip(those.iter().copied()).chain([(a, b)]));
                }
                _ => return false,
            }
        }
        true
    }
}
