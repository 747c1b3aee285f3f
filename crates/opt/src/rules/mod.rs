//! Local rewrites, written as one-line rules in the `.rules` files and compiled by `build/`.
//!
//! ```text
//! add_constants: (add (add x #c) #d) => (add x {c + d})
//! ```
//!
//! The first rule that matches wins, and every node of its result is simplified in turn.
//! "Rules" in `docs/optimizer.md` describes the language. This file has what the compiled rules call.

#[cfg(test)]
mod tests;

use keel_ir::{Function, Node, Op, Type, Value};

pub use generated::rewrite;

#[allow(
    unused_variables,
    unused_parens,
    irrefutable_let_patterns,
    clippy::all,
    reason = "generated code"
)]
mod generated {
    use keel_ir::{Flags, Node, Op, Type, Value};

    use super::{Limits, Rewriter, fits, is_power_of_two};

    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}

struct Limits {
    bits: i128,
    mask: i128,
    min: i128,
    max: i128,
}

impl Limits {
    #[inline]
    fn of(ty: Type) -> Option<Limits> {
        let mask = i128::from(u64::MAX >> 64u32.checked_sub(ty.bits())?);
        Some(Limits { bits: ty.bits().into(), mask, min: !(mask >> 1), max: mask >> 1 })
    }
}

/// Whether a number is in the signed range of a type.
fn fits(number: i128, ty: Type) -> bool {
    ty.signed(number as u128) == number
}

fn is_power_of_two(number: i128) -> bool {
    number > 0 && number.count_ones() == 1
}

/// What rules need of the pass that applies them.
pub trait Rewriter {
    fn function(&self) -> &Function;

    fn function_mut(&mut self) -> &mut Function;

    /// The value of a new node.
    fn make(&mut self, node: Node) -> Value;

    /// Asked last, once a rule has matched.
    fn allows(&mut self, rule: &'static str) -> bool;

    /// The bits that may be set where the matched node is, which is also an unsigned upper bound.
    fn ones(&self, value: Value) -> i128;

    fn non_negative(&self, value: Value) -> bool;

    fn non_null(&self, pointer: Value) -> bool;

    /// Whether the target has an instruction for an operation that some lack.
    fn has(&self, op: Op) -> bool;

    /// Whether the matched node is this value's only user, as far as is known.
    fn used_once(&self, value: Value) -> bool;

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function().ty(value)
    }

    fn is_constant(&self, value: Value) -> bool {
        self.function()[value].op == Op::Constant
    }

    #[inline]
    fn node_if(&self, value: Value, op: Op) -> Option<Node> {
        let node = &self.function()[value];
        (node.op == op && !node.flags().contains(keel_ir::Flags::VOLATILE)).then_some(*node)
    }

    /// An integer constant, signed and unsigned.
    #[inline]
    fn number(&self, value: Value) -> Option<(i128, i128)> {
        let node = &self.function()[value];
        if node.op != Op::Constant || node.ty.is_in_float_register() || node.ty == Type::I128 {
            return None;
        }
        let (unsigned, unused) = (node.bits() as u64, 64 - node.ty.bits());
        Some((((unsigned << unused) as i64 >> unused).into(), unsigned.into()))
    }

    #[inline]
    fn is_literal(&self, value: Value, literal: i128) -> bool {
        if literal == 0 {
            return self.function().as_constant(value) == Some(0);
        }
        self.number(value)
            .is_some_and(|(signed, unsigned)| signed == literal || unsigned == literal)
    }

    fn constant(&mut self, ty: Type, number: i128) -> Value {
        self.function_mut().constant(ty, number as u128)
    }

    fn convert(&mut self, op: Op, ty: Type, value: Value) -> Value {
        match keel_rules::conversion(op, self.ty(value), ty) {
            Some(op) => self.make(Node::new(op, ty, &[value])),
            None => value,
        }
    }
}
