//! Floating-point arithmetic with constants, and what the options and the nodes' flags allow beyond it.
//! Most of these change a result's bits, and so cannot be proved as rules are.

use keel_ir::{Flags, Node, Op, Type, Value, fold};

use super::Simplifier;
use crate::analysis::loops::is_fixed;
use crate::rules::Rewriter;

impl Simplifier<'_, '_> {
    pub(super) fn rewrite_float(&mut self, node: &Node) -> Option<Value> {
        let simpler = self.without_identity(node).or_else(|| self.without_cancelling_terms(node));
        if let Some(simpler) = simpler {
            return self.cx.allows("drop floating-point arithmetic").then_some(simpler);
        }
        match node.op {
            Op::FDiv => self.as_product(node),
            _ => self.with_constants_joined(node),
        }
    }

    fn number_in(&self, value: Value) -> Option<f64> {
        fold::exact_double(self.function.ty(value), self.function.as_constant(value)?)
    }

    /// These would at most make a signaling NaN quiet.
    fn without_identity(&mut self, node: &Node) -> Option<Value> {
        let (freedoms, [x, y]) = (self.cx.options.float_freedoms, [node.arg(0), node.arg(1)]);
        if !node.is_speculable() || !freedoms.ignores_exceptions {
            return None;
        }
        if x == y && node.op == Op::FSub && freedoms.is_finite {
            return Some(self.function.constant(node.ty, 0));
        }
        let number = self.number_in(y)?;
        let keeps_zeros =
            freedoms.ignores_sign_of_zero || number.is_sign_negative() == (node.op == Op::FAdd);
        match node.op {
            Op::FMul | Op::FDiv if number == 1.0 => Some(x),
            Op::FAdd | Op::FSub if number == 0.0 && keeps_zeros => Some(x),
            Op::FMul if number == 0.0 && freedoms.is_finite && freedoms.ignores_sign_of_zero => {
                Some(y)
            }
            _ => None,
        }
    }

    /// `(x + y) - y` and `(x - y) + y`.
    fn without_cancelling_terms(&self, node: &Node) -> Option<Value> {
        let cancels = |side: usize| {
            let (inner, term) = (&self.function[node.arg(side)], node.arg(1 - side));
            let position = match (node.op, inner.op) {
                (Op::FSub, Op::FAdd) if side == 0 => {
                    inner.args().iter().position(|&it| it == term)?
                }
                (Op::FAdd, Op::FSub) if inner.arg(1) == term => 1,
                _ => return None,
            };
            may_regroup(inner).then(|| inner.arg(1 - position))
        };
        (0..2)
            .find_map(cancels)
            .filter(|_| may_regroup(node) && self.cx.options.float_freedoms.is_finite)
    }

    /// `(x + c) + d` and `(x * c) * d`.
    fn with_constants_joined(&mut self, node: &Node) -> Option<Value> {
        let inner = self.function[node.arg(0)];
        if inner.op != node.op || node.op == Op::FSub || !may_regroup(node) || !may_regroup(&inner)
        {
            return None;
        }
        let [c, d] = [inner.arg(1), node.arg(1)].map(|it| self.function.as_constant(it));
        let joined =
            fold::binary(node.op, node.ty, c?, d?).filter(|&bits| is_normal(node.ty, bits))?;
        let joined = self.function.constant(node.ty, joined);
        let node = Node::new(node.op, node.ty, &[inner.arg(0), joined]).with_flags(node.flags());
        self.cx.allows("join two constants").then(|| self.make(node))
    }

    /// Exact for a power of two. Another reciprocal pays if it is a constant, or can leave a loop.
    fn as_product(&mut self, node: &Node) -> Option<Value> {
        let (may_round, divisor) = (self.cx.options.float_freedoms.uses_reciprocals, node.arg(1));
        let one = self.function.constant(node.ty, fold::float_bits(node.ty, 1.0));
        let reciprocal = if let Some(bits) = self.function.as_constant(divisor) {
            let inverse = fold::binary(Op::FDiv, node.ty, fold::float_bits(node.ty, 1.0), bits)?;
            let is_power_of_two = self.number_in(divisor).is_some_and(|it| {
                it.is_normal() && it.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1
            });
            let is_good = is_normal(node.ty, inverse)
                && is_normal(node.ty, bits)
                && (may_round || is_power_of_two);
            is_good.then(|| self.function.constant(node.ty, inverse))?
        } else if may_round
            && node.is_speculable()
            && node.arg(0) != one
            && self.is_fixed_here(divisor)
        {
            self.make(Node::new(Op::FDiv, node.ty, &[one, divisor]))
        } else {
            return None;
        };
        let product =
            Node::new(Op::FMul, node.ty, &[node.arg(0), reciprocal]).with_flags(node.flags());
        self.cx.allows("multiply by a reciprocal").then(|| self.make(product))
    }

    fn is_fixed_here(&self, value: Value) -> bool {
        let innermost = self.cfg.loops().loop_of(self.block);
        innermost.is_some_and(|id| is_fixed(self.function, self.cfg, id, value))
    }
}

fn may_regroup(node: &Node) -> bool {
    node.flags().contains(Flags::REASSOCIATE) && node.is_speculable()
}

/// Well within the range of its type, and of an `f64`.
fn is_normal(ty: Type, bits: u128) -> bool {
    let rounded =
        fold::unary(Op::FloatConvert, ty, Type::F64, bits).map(|it| f64::from_bits(it as u64));
    rounded.is_some_and(|it| if ty == Type::F32 { (it as f32).is_normal() } else { it.is_normal() })
}
