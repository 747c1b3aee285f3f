//! The excess precision of `_Float16`. As in gcc, literals and arithmetic have the range and the
//! digits of `float` until a cast or an assignment takes them away.
//!
//! ```text
//! a * b + c    =>    (_Float16)((float)a * (float)b + (float)c)
//! ```
//!
//! Such a value is a node that rounds it. Whatever converts that node takes the unrounded one.

use super::TreeBuilder;
use crate::ast::ExprId;
use crate::types::{Type, TypeKind};

impl TreeBuilder<'_> {
    /// The type in which values of a real or complex type are computed.
    #[inline]
    pub fn evaluation_type(&mut self, ty: Type) -> Type {
        match self.types().kind(ty) {
            TypeKind::Float if ty.is(Type::FLOAT16) => Type::FLOAT,
            TypeKind::Complex(part) if part.is(Type::FLOAT16) => {
                self.unit.types.complex(Type::FLOAT)
            }
            _ => ty,
        }
    }

    /// The value with all the precision that it has.
    #[inline]
    pub fn unrounded(&self, value: ExprId) -> ExprId {
        if self.excess.is_empty() {
            return value;
        }
        self.excess.get(&value).copied().unwrap_or(value)
    }

    /// Gives a value of the evaluation type of `ty` that type, without loss so far.
    pub fn with_excess(&mut self, wide: ExprId, ty: Type) -> ExprId {
        if self.ty(wide).is(ty) {
            return wide;
        }
        let rounded = self.convert(wide, ty);
        if self.session.options.excess_precision {
            self.excess.insert(rounded, wide);
        }
        rounded
    }
}
