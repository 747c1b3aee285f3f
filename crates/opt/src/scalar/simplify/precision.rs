//! Does in `f32` what C writes in `f64`, where that gives the same bits.
//!
//! ```text
//! fconvert.f32 (fmul (fconvert.f64 x), 0.5)     =>     fmul x, 0.5
//! ```
//!
//! An `f64` has more than twice the digits, so one sum, product, quotient or root is not harmed by being rounded twice.

use keel_ir::{Flags, Node, Op, Type, Value, fold};

use super::Simplifier;
use crate::rules::Rewriter;

impl Simplifier<'_, '_> {
    pub(super) fn with_less_precision(&mut self, node: &Node) -> Option<Value> {
        let operand = self.function[node.arg(0)];
        if operand.ty != Type::F64 || node.flags().contains(Flags::VOLATILE) {
            return None;
        }
        match node.op {
            Op::FAbs | Op::FNeg => {
                let narrow = self.as_single(node.arg(0)).filter(|_| self.used_once(node.arg(0)))?;
                self.cx.allows("change a sign before widening").then(|| {
                    let changed = self.make(Node::new(node.op, Type::F32, &[narrow]));
                    self.make(Node::new(Op::FloatConvert, Type::F64, &[changed]))
                })
            }
            Op::FloatConvert if node.ty == Type::F32 => match operand.op {
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FSqrt
                    if self.is_private_here(node.arg(0)) =>
                {
                    self.on_singles(&operand, Type::F32)
                }
                // Only a signaling NaN would change.
                _ => self.as_single(node.arg(0)).filter(|_| self.cx.allows("undo a widening")),
            },
            op if op.is_float_comparison() => self.on_singles(node, Type::Bool),
            _ => None,
        }
    }

    /// Whether an operation may be done here instead.
    fn is_private_here(&self, value: Value) -> bool {
        self.function[value].is_free()
            && self.used_once(value)
            && self.function.block_of(value) == self.block
    }

    fn on_singles(&mut self, node: &Node, ty: Type) -> Option<Value> {
        let operands: Vec<Value> =
            node.args().iter().map(|&it| self.as_single(it)).collect::<Option<_>>()?;
        let narrow = Node::new(node.op, ty, &operands).with_flags(node.flags());
        self.cx.allows("compute in single precision").then(|| self.make(narrow))
    }

    /// The `f32` that an `f64` equals.
    fn as_single(&mut self, value: Value) -> Option<Value> {
        let node = self.function[value];
        if node.op == Op::FloatConvert {
            return Some(node.arg(0))
                .filter(|&it| self.function.ty(it) == Type::F32 && node.is_speculable());
        }
        let number = fold::exact_double(node.ty, self.function.as_constant(value)?)?;
        let bits = fold::float_bits(Type::F32, number);
        // A subnormal one might be flushed to zero.
        let is_exact =
            fold::exact_double(Type::F32, bits) == Some(number) && !(number as f32).is_subnormal();
        is_exact.then(|| self.function.constant(Type::F32, bits))
    }
}
