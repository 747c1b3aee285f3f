//! What constants were before they were folded: enumerators, and the sizes of operands.

use crate::ast::ExprId;
use crate::check::Checker;
use crate::types::{Type, TypeKind};

/// Nodes are numbered as they are made, so each list is sorted.
#[derive(Default)]
pub struct Origins {
    /// The enumerators' own nodes, with their enums.
    pub enumerators: Vec<(ExprId, Type)>,
    /// Their mentions, with those nodes.
    pub mentions: Vec<(ExprId, ExprId)>,
    /// The results of `sizeof`, with its operands.
    pub sizes: Vec<(ExprId, ExprId)>,
}

fn find<T: Copy>(list: &[(ExprId, T)], expr: ExprId) -> Option<T> {
    list.binary_search_by_key(&expr, |&(key, _)| key).ok().map(|index| list[index].1)
}

impl Checker<'_> {
    /// An enumerator's own type is `int`.
    pub(super) fn enum_of(&self, expr: ExprId) -> Option<Type> {
        let origins = &self.usage.origins;
        match self.types().kind(self.ty(expr)) {
            TypeKind::Enum(_) => Some(self.ty(expr).unqualified()),
            _ if self.is_constant(expr) => {
                find(&origins.enumerators, find(&origins.mentions, expr)?)
            }
            _ => None,
        }
    }

    pub(super) fn operand_of_sizeof(&self, size: ExprId) -> Option<ExprId> {
        self.is_constant(size).then(|| find(&self.usage.origins.sizes, size))?
    }
}
