//! Takes a product in an address apart into two steps that addressing can do.
//!
//! ```text
//! ptr_add p, (mul i, 24)     =>     ptr_add p, (shl (mul i, 3), 3)
//! ```
//!
//! It runs after the last simplification, which would join the two again.

use keel_ir::{Function, Node, Op, RemarkKind, Target, Type};

use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;

pub const PASS: Pass = Pass { name: "split-products", run, growth: Growth::factor(8) };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let (target, cycles) = (cx.target, |op| cx.costs.operation(op, Type::I64).cycles);
    let (whole, split) = (cycles(Op::Mul), cycles(Op::Add) + cycles(Op::Shl));
    split < whole
        && expand_nodes(
            function,
            |function, node| factors(target, function, node).is_some(),
            |cursor, value| {
                let node = cursor.function[value];
                let (inner, outer) = factors(target, cursor.function, &node)
                    .filter(|_| cx.allows("split a product"))?;
                cx.remark(RemarkKind::Optimized, cursor.function, value, || {
                    format!(
                        "multiplied by {inner} and by {outer}, in {split} cycles instead of {whole}"
                    )
                });
                let product = cursor.binary_int(Op::Mul, node.arg(0), inner);
                Some(cursor.binary_int(Op::Shl, product, outer.ilog2().into()))
            },
        )
}

/// One more than a scale, which is a value plus itself scaled, and a scale.
fn factors(target: &Target, function: &Function, node: &Node) -> Option<(i64, i64)> {
    let is_product = node.op == Op::Mul && node.ty == Type::I64;
    let constant = is_product.then(|| function.as_signed(node.arg(1)))??;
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
