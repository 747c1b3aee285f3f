//! Removes each `freeze`, once no pass is left that takes advantage of poison: a register has some value.
//!
//! ```text
//! branch (freeze c), a, b     =>     branch c, a, b
//! ```

use keel_ir::{Function, Op};

use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;

pub const PASS: Pass = Pass { name: "drop-freezes", run, growth: Growth::Required };

fn run(function: &mut Function, _: &mut Context<'_>) -> bool {
    expand_nodes(
        function,
        |_, node| node.op == Op::Freeze,
        |cursor, value| {
            let node = cursor.function[value];
            let is_undefined = cursor.function[node.arg(0)].op == Op::Undefined;
            Some(if is_undefined { cursor.constant(node.ty, 0) } else { node.arg(0) })
        },
    )
}
