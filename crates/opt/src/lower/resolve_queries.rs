//! Answers the `is_constant` and `object_size` nodes that inlining and simplification left open.
//!
//! ```text
//! is_constant x                  =>   false
//! object_size (slot of 16) + 4   =>   12
//! ```

use keel_ir::{Function, Op, Type};

use crate::analysis::address::bytes_left_in_object;
use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;

pub const PASS: Pass = Pass { name: "resolve-queries", run, growth: Growth::Required };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let wanted =
        |_: &Function, node: &keel_ir::Node| matches!(node.op, Op::IsConstant | Op::ObjectSize);
    expand_nodes(function, wanted, |cursor, value| {
        let node = cursor.function[value];
        if node.op == Op::IsConstant {
            let is_constant = cursor.function.as_constant(node.arg(0)).is_some();
            return Some(cursor.constant(Type::Bool, is_constant.into()));
        }
        let unknown = if node.data == 0 { u64::MAX } else { 0 };
        let size = bytes_left_in_object(cx.module, cursor.function, node.arg(0)).unwrap_or(unknown);
        Some(cursor.constant(Type::I64, size.into()))
    })
}
