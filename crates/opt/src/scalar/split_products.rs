//! Takes a product with a constant apart into two quicker steps.
//!
//! ```text
//! mul i, 24     =>     shl (mul i, 3), 3          mul h, 31     =>     sub (shl h, 5), h
//! ```
//!
//! It runs after the last simplification, which would join the two again.

use keel_ir::analysis::Cfg;
use keel_ir::{Cursor, Function, Node, Op, RemarkKind, Target, Type, Value};

use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;

pub const PASS: Pass = Pass { name: "split-products", run, growth: Growth::factor(8) };

#[derive(Clone, Copy)]
enum Steps {
    /// Two that addressing can do.
    Scales(i64, i64),
    /// A shift, and then a sum with or a difference from the operand.
    ShiftAnd(Op, u32),
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let (target, cycles) = (cx.target, |op| cx.costs.operation(op, Type::I64).cycles);
    let (whole, split) = (cycles(Op::Mul), cycles(Op::Add) + cycles(Op::Shl));
    let cfg = Cfg::of(function);
    let replace = |cursor: &mut Cursor<'_>, value: Value| {
        let node = cursor.function[value];
        // It takes a register and an instruction more, which only a loop makes up for.
        let pays =
            |it: &Steps| matches!(it, Steps::Scales(..)) || cfg.loops().depth(cursor.block) > 0;
        let steps = steps(target, cursor.function, &node)
            .filter(|it| pays(it) && cx.allows("split a product"))?;
        cx.remark(RemarkKind::Optimized, cursor.function, value, || {
            format!("multiplied in two steps, in {split} cycles instead of {whole}")
        });
        Some(match steps {
            Steps::Scales(inner, outer) => {
                let product = cursor.binary_int(Op::Mul, node.arg(0), inner);
                cursor.binary_int(Op::Shl, product, outer.ilog2().into())
            }
            Steps::ShiftAnd(op, count) => {
                let shifted = cursor.binary_int(Op::Shl, node.arg(0), count.into());
                cursor.binary(op, shifted, node.arg(0))
            }
        })
    };
    split < whole
        && expand_nodes(function, |function, node| steps(target, function, node).is_some(), replace)
}

fn steps(target: &Target, function: &Function, node: &Node) -> Option<Steps> {
    let is_product = node.op == Op::Mul && matches!(node.ty, Type::I32 | Type::I64);
    let constant = is_product.then(|| function.as_signed(node.arg(1)))??;
    let is_one_step =
        target.lowering.index_scales.iter().any(|&scale| i64::from(scale) + 1 == constant);
    let beside_power = |(op, power): (Op, i64)| {
        let is_power = power > 1 && power.count_ones() == 1 && power.ilog2() < node.ty.bits();
        is_power.then(|| Steps::ShiftAnd(op, power.ilog2()))
    };
    let neighbours = [(Op::Add, constant.wrapping_sub(1)), (Op::Sub, constant.wrapping_add(1))];
    let scales = factors(target, constant).filter(|_| node.ty == Type::I64);
    scales
        .map(|(inner, outer)| Steps::Scales(inner, outer))
        .or_else(|| neighbours.into_iter().find_map(beside_power).filter(|_| !is_one_step))
}

/// One more than a scale, which is a value plus itself scaled, and a scale.
fn factors(target: &Target, constant: i64) -> Option<(i64, i64)> {
    let scales = || {
        target
            .lowering
            .index_scales
            .iter()
            .map(|&scale| i64::from(scale))
            .filter(|&scale| scale > 1)
    };
    scales()
        .flat_map(|outer| scales().map(move |inner| (inner + 1, outer)))
        .find(|(inner, outer)| inner * outer == constant)
}
