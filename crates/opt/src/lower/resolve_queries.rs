//! Answers the `is_constant` nodes that inlining and simplification left open.
//!
//! ```text
//! is_constant x     =>     false
//! ```

use keel_ir::{Function, Op, Type};

use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;

pub const PASS: Pass = Pass { name: "resolve-queries", run, growth: Growth::Required };

fn run(function: &mut Function, _: &mut Context<'_>) -> bool {
    expand_nodes(
        function,
        |_, node| node.op == Op::IsConstant,
        |cursor, value| {
            let is_constant = cursor.function.as_constant(cursor.function[value].arg(0)).is_some();
            Some(cursor.constant(Type::Bool, is_constant.into()))
        },
    )
}
