//! Expands the vector operations for which the target has no instructions: into halves if that
//! helps, and otherwise lane by lane. Single lanes of a `V256` are reached through its halves.
//!
//! ```text
//! lanewise mul.i64 a, b     =>     insert_lane (insert_lane undef, (mul a0, b0), 0), (mul a1, b1), 1
//! ```

use keel_ir::{Access, Cursor, Flags, Function, Lanes, Node, Op, Type, Value, ValueList};

use super::rounding;
use crate::analysis::throughput;
use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;

pub const PASS: Pass = Pass { name: "expand-vectors", run, growth: Growth::Required };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let vectors = function.all_values().filter(|&value| function.ty(value).is_vector());
    let Some(widest) = vectors.max_by_key(|&value| function.ty(value).bits()) else { return false };
    let ty = function.ty(widest);
    if !cx.target.vector_types(cx.features).contains(&ty) {
        cx.unsupported(
            function,
            widest,
            format!("the type {ty}, for which this function has no registers"),
        );
        return false;
    }
    let is_missing = |function: &Function, node: &Node| {
        node.op.has_lanes() && (!is_selectable(function, node, cx) || may_trap_unasked(node, cx))
    };
    expand_nodes(function, is_missing, |cursor, value| {
        let node = cursor.function[value];
        Some(expand(cursor, &node, cx))
    })
}

fn is_selectable(function: &Function, node: &Node, cx: &Context<'_>) -> bool {
    throughput::vector_cost(function, cx, node).is_some()
}

fn may_trap_unasked(node: &Node, cx: &Context<'_>) -> bool {
    node.ty == Type::V64
        && node.lane_op().is_some()
        && node.flags().contains(Flags::MAY_TRAP)
        && cx.target.lowering.vectors.is_some_and(|vectors| vectors.computes_unused_lanes())
}

/// The unused lanes repeat the others, and so raise no exception of their own.
fn on_whole_register(cursor: &mut Cursor<'_>, node: &Node, cx: &Context<'_>) -> Value {
    let operands: ValueList = node.args().iter().map(|&it| cursor.concat(it, it)).collect();
    let whole = cursor.function.vector_node(node.op, node.lanes(), &operands);
    let whole = emit(cursor, whole.with_flags(node.flags()), cx);
    cursor.half(whole, 0)
}

fn expand(cursor: &mut Cursor<'_>, node: &Node, cx: &Context<'_>) -> Value {
    let is_wide = node.ty == Type::V256 || cursor.ty(node.arg(0)) == Type::V256;
    match node.op {
        Op::ExtractLane => extract(cursor, node.lanes().ty, node.arg(0), node.lanes().index.into()),
        Op::InsertLane => insert_into_half(cursor, node),
        Op::Shuffle => shuffle(cursor, node, cx),
        _ if may_trap_unasked(node, cx) => on_whole_register(cursor, node, cx),
        _ if rounding::is_expanded_here(node.lanes().op) => {
            rounding::expand(cursor, node.lanes().op, node.lanes().ty, node.args())
        }
        _ if is_wide => in_halves(cursor, node, cx),
        _ => lane_by_lane(cursor, node),
    }
}

fn emit(cursor: &mut Cursor<'_>, node: Node, cx: &Context<'_>) -> Value {
    match is_selectable(cursor.function, &node, cx) {
        true => cursor.fold_or_append_vector(node),
        false => expand(cursor, &node, cx),
    }
}

/// Keeps a splat recognizable, as the count of a shift.
fn half(cursor: &mut Cursor<'_>, vector: Value, index: usize) -> Value {
    let node = cursor.function[vector];
    match node.op {
        Op::Concat => node.arg(index),
        Op::Splat if node.ty == Type::V256 => cursor.splat(Type::V128, node.arg(0)),
        _ => cursor.half(vector, index),
    }
}

fn extract(cursor: &mut Cursor<'_>, lane: Type, vector: Value, index: usize) -> Value {
    if cursor.ty(vector) != Type::V256 {
        return cursor.extract_lane(lane, vector, index);
    }
    let count = Lanes::of(lane).count(Type::V128);
    let half = half(cursor, vector, index / count);
    cursor.extract_lane(lane, half, index % count)
}

fn insert_into_half(cursor: &mut Cursor<'_>, node: &Node) -> Value {
    let (index, count) = (usize::from(node.lanes().index), node.lanes().count(Type::V128));
    let mut halves = [0, 1].map(|index| half(cursor, node.arg(0), index));
    halves[index / count] = cursor.insert_lane(halves[index / count], index % count, node.arg(1));
    cursor.concat(halves[0], halves[1])
}

fn in_halves(cursor: &mut Cursor<'_>, node: &Node, cx: &Context<'_>) -> Value {
    let [low, high] = [0, 1].map(|index| {
        let operands: ValueList = node.args().iter().map(|&it| half(cursor, it, index)).collect();
        let part = cursor.function.vector_node(node.op, node.lanes(), &operands);
        emit(cursor, part.with_flags(node.flags()), cx)
    });
    cursor.concat(low, high)
}

fn lane_by_lane(cursor: &mut Cursor<'_>, node: &Node) -> Value {
    let lanes = node.lanes();
    let result = lanes.result(node.op).unwrap_or(lanes.ty);
    let lane = |index: usize| {
        let operands: ValueList =
            node.args().iter().map(|&it| extract(cursor, lanes.ty, it, index)).collect();
        if !lanes.op.is_comparison() {
            return cursor.append(Node::new(lanes.op, result, &operands).with_flags(node.flags()));
        }
        let truth = cursor.binary_with(lanes.op, node.flags(), operands[0], operands[1]);
        cursor.convert(Op::SignExtend, result, truth)
    };
    let scalars: ValueList = (0..Lanes::of(result).count(node.ty)).map(lane).collect();
    cursor.vector_of(node.ty, &scalars)
}

fn shuffle(cursor: &mut Cursor<'_>, node: &Node, cx: &Context<'_>) -> Value {
    let Some(indices) = cursor.function.shuffle_indices(node) else {
        return shuffle_in_memory(cursor, node);
    };
    let (lane, count) = (node.lanes().ty, indices.len());
    if node.ty == Type::V256 {
        let [low, high] = [0, count / 2]
            .map(|start| half_of_shuffle(cursor, node, &indices[start..][..count / 2], cx));
        return cursor.concat(low, high);
    }
    let pick = |&index: &u8| {
        extract(cursor, lane, node.arg(usize::from(index) / count), usize::from(index) % count)
    };
    let scalars: ValueList = indices.iter().map(pick).collect();
    cursor.vector_of(node.ty, &scalars)
}

/// Picks from the halves of each operand, and then from those two results.
fn half_of_shuffle(
    cursor: &mut Cursor<'_>,
    node: &Node,
    indices: &[u8],
    cx: &Context<'_>,
) -> Value {
    let (lanes, count) = (node.lanes(), indices.len());
    let pick = |cursor: &mut Cursor<'_>, [a, b]: [Value; 2], index: &dyn Fn(usize) -> usize| {
        let bits = keel_ir::VectorBits::from_lanes(Type::V128, lanes.ty, |lane| index(lane) as u64);
        let indices = cursor.function.constant_vector(bits);
        emit(cursor, cursor.function.vector_node(Op::Shuffle, lanes, &[a, b, indices]), cx)
    };
    let operand_of = |lane: usize| usize::from(indices[lane]) / (2 * count);
    let used = (0..2).filter(|&operand| (0..count).any(|lane| operand_of(lane) == operand));
    let mut picked = ValueList::new();
    for operand in used {
        let halves = [0, 1].map(|index| half(cursor, node.arg(operand), index));
        picked.push(pick(cursor, halves, &|lane| usize::from(indices[lane]) % (2 * count)));
    }
    match picked[..] {
        [a, b] => pick(cursor, [a, b], &|lane| operand_of(lane) * count + lane),
        _ => picked[0],
    }
}

fn shuffle_in_memory(cursor: &mut Cursor<'_>, node: &Node) -> Value {
    let (lane, size) = (node.lanes().ty, node.ty.bytes());
    let count = node.lanes().count(node.ty);
    let slot = cursor.function.add_slot(u64::from(2 * size), lane.align());
    let table = cursor.slot_address(slot);
    cursor.store(table, node.arg(0), Access::of(lane));
    cursor.store(table, node.arg(1), Access::of(lane).at(size as i32));
    let index_type = lane.same_size_int();
    let pick = |place: usize| {
        let index = extract(cursor, index_type, node.arg(2), place);
        let index = cursor.resize(Type::I64, index, false);
        let index = cursor.binary_int(Op::And, index, 2 * count as i64 - 1);
        let offset = cursor.binary_int(Op::Shl, index, lane.bytes().ilog2().into());
        let address = cursor.binary(Op::PtrAdd, table, offset);
        cursor.load(lane, address, Access::of(lane))
    };
    let scalars: ValueList = (0..count).map(pick).collect();
    cursor.vector_of(node.ty, &scalars)
}
