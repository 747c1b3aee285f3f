//! Touches the stack a step at a time before each dynamic allocation, so that a huge one faults on
//! the unmapped pages below the stack instead of landing beyond them.
//!
//! ```text
//!                            saved = stack_save
//!                            for what is left of n, a step at a time: store (alloca step), 0
//! p = alloca n      =>       stack_restore saved
//!                            p = alloca n
//! ```
//!
//! The code generator probes the fixed part of a frame.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Access, Block, Cursor, Edge, Function, Module, Node, Op, PROBE_STEP, Param, Type, Value,
};

use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "probe-allocations", run, growth: Growth::Required };

/// No scalar argument takes more of the stack.
const LARGEST_SCALAR: u64 = 16;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !cx.options.probe_stack {
        return false;
    }
    let cfg = Cfg::of(function);
    let nodes = cfg.order().iter().flat_map(|&block| &function[block].nodes).copied();
    let arguments = nodes.map(|value| argument_bytes(cx.module, &function[value])).max();
    let mut changed = false;
    for &block in cfg.order() {
        // From the last to the first, so that those still to do stay in this block.
        let mut end = function[block].nodes.len();
        while let Some(position) =
            function[block].nodes[..end].iter().rposition(|&it| function[it].op == Op::Alloca)
        {
            probe_before(function, block, position, arguments.unwrap_or(0));
            (end, changed) = (position, true);
        }
    }
    changed
}

/// A bound on the stack arguments of a call, which lie below any allocation.
fn argument_bytes(module: &Module, node: &Node) -> u64 {
    if node.op != Op::Call {
        return 0;
    }
    let bytes = |param: &Param| match *param {
        Param::Stack { size, align } => u64::from(size) + u64::from(align),
        _ => LARGEST_SCALAR,
    };
    module.signature(node.signature()).params.iter().map(bytes).sum()
}

fn probe_before(function: &mut Function, block: Block, position: usize, margin: u64) {
    let allocation = function[block].nodes[position];
    let (node, location) = (function[allocation], function.location(allocation));
    let rest = function.split_block(block, position);
    let (again, done) = (function.add_block(), function.add_block());

    let mut cursor = Cursor::new(function, block, location);
    let saved = cursor.append(Node::new(Op::StackSave, Type::Ptr, &[]));
    let total = cursor.binary_int(Op::Add, node.arg(0), (margin + u64::from(node.data)) as i64);
    let jump = Node::new(Op::Jump, Type::Void, &[]);
    function.terminate(block, jump, [Edge::with_args(again, &[total])], location);

    let left = function.add_param(again, Type::I64);
    let mut cursor = Cursor::new(function, again, location);
    let (is_last, next) = take_step(&mut cursor, left);
    let edges = [Edge::to(done), Edge::with_args(again, &[next])];
    function.terminate(again, Node::new(Op::Branch, Type::Void, &[is_last]), edges, location);

    function.append(done, Node::new(Op::StackRestore, Type::Void, &[saved]), location);
    function.terminate(done, jump, [Edge::to(rest)], location);
}

/// Gives whether nothing is left after this step, and how much is.
fn take_step(cursor: &mut Cursor<'_>, left: Value) -> (Value, Value) {
    let whole = cursor.int(Type::I64, PROBE_STEP.into());
    let is_short = cursor.binary(Op::ULt, left, whole);
    let step = cursor.select(is_short, left, whole);
    // One byte at least is ours to write.
    let size = cursor.binary_int(Op::Or, step, 1);
    let (bottom, zero) = (cursor.alloca(size, 1), cursor.int(Type::I8, 0));
    let mut access = Access::of(Type::I8);
    access.volatile = true;
    cursor.store(bottom, zero, access);
    let next = cursor.binary(Op::Sub, left, step);
    (cursor.binary_int(Op::Eq, next, 0), next)
}
