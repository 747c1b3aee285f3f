//! Copies and fills of memory: a few moves when the size is small and constant, else a call.
//!
//! ```text
//! memcopy d, s, 12     =>     store d, (load.i64 s);  store d+8, (load.i32 s+8)
//! ```

use keel_ir::{Access, Cursor, Node, Op, Target, Type, Value};
use smallvec::SmallVec;

use crate::context::Context;

/// Each move is a type and an offset.
type Moves = SmallVec<[(Type, u32); 16]>;

/// No plan is made for more bytes: the C library's loops win.
const MOST_BYTES_PLANNED: u128 = 256;
/// A `memmove` loads everything before it stores, and so needs a register for each move.
const MOST_OVERLAPPING_MOVES: usize = 4;

pub fn expand(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) {
    let size = cursor.function.as_constant(node.arg(2)).filter(|&size| size <= MOST_BYTES_PLANNED);
    let plan = size.map(|size| {
        plan_moves(cx.target, widest_move(cursor, cx, node), size as u32, node.access().align)
    });
    match plan.filter(|moves| is_worth_inlining(cx, node, moves)) {
        Some(moves) if node.op == Op::MemSet => fill(cursor, node, &moves),
        Some(moves) => copy(cursor, node, &moves),
        None => {
            let source = if node.op == Op::MemSet {
                cursor.resize(Type::I32, node.arg(1), false)
            } else {
                node.arg(1)
            };
            cx.shared.runtime.call(
                cursor,
                cx.module,
                (node.op, Type::Ptr, Type::Void),
                &[node.arg(0), source, node.arg(2)],
            );
        }
    }
}

/// A byte that is not a constant is spread over integer registers only.
fn widest_move(cursor: &Cursor<'_>, cx: &Context<'_>, node: &Node) -> Type {
    let is_variable_fill =
        node.op == Op::MemSet && cursor.function.as_constant(node.arg(1)).is_none();
    if is_variable_fill { Type::I64 } else { cx.widest_move() }
}

fn plan_moves(target: &Target, widest: Type, size: u32, align: u32) -> Moves {
    let types = [widest, Type::I64, Type::I32, Type::I16, Type::I8];
    let mut moves = Moves::new();
    let mut offset = 0;
    while offset < size {
        let left = size - offset;
        // One wider move that overlaps the last is cheaper than several narrow ones.
        let covering = types.iter().rev().find(|ty| (left..=size).contains(&ty.bytes()));
        if let Some(&ty) = covering.filter(|_| target.unaligned_access) {
            moves.push((ty, size - ty.bytes()));
            break;
        }
        let fits =
            |ty: &Type| ty.bytes() <= left && (target.unaligned_access || ty.bytes() <= align);
        let ty = types.into_iter().find(fits).unwrap_or(Type::I8);
        moves.push((ty, offset));
        offset += ty.bytes();
    }
    moves
}

/// Loads overlap each other, so the stores set the pace.
fn is_worth_inlining(cx: &Context<'_>, node: &Node, moves: &Moves) -> bool {
    let (call, count) = (cx.costs.node(node), moves.len() as u32);
    let stores = cx.costs.operation(Op::Store, Type::I64).times(count);
    let loads = cx.costs.operation(Op::Load, Type::I64).times(if node.op == Op::MemSet {
        0
    } else {
        count
    });
    if node.op == Op::MemMove && moves.len() > MOST_OVERLAPPING_MOVES {
        return false;
    }
    if cx.optimizes_for_size() {
        (stores + loads).size <= call.size
    } else {
        stores.cycles <= call.cycles
    }
}

fn part(node: &Node, offset: u32) -> Access {
    node.access().part(offset)
}

fn copy(cursor: &mut Cursor<'_>, node: &Node, moves: &Moves) {
    let batch = if node.op == Op::MemMove { MOST_OVERLAPPING_MOVES } else { 1 };
    for moves in moves.chunks(batch) {
        let load = |&(ty, offset): &(Type, u32)| cursor.load(ty, node.arg(1), part(node, offset));
        let values: SmallVec<[Value; MOST_OVERLAPPING_MOVES]> = moves.iter().map(load).collect();
        for (&(_, offset), value) in moves.iter().zip(values) {
            cursor.store(node.arg(0), value, part(node, offset));
        }
    }
}

fn fill(cursor: &mut Cursor<'_>, node: &Node, moves: &Moves) {
    for &(ty, offset) in moves {
        let value = repeat_byte(cursor, node.arg(1), ty);
        cursor.store(node.arg(0), value, part(node, offset));
    }
}

/// A value of type `ty` with `byte` in each of its bytes. Only a constant can fill a scalar of more than 8.
pub fn repeat_byte(cursor: &mut Cursor<'_>, byte: Value, ty: Type) -> Value {
    const ONE_IN_EACH_BYTE: u128 = u128::MAX / 0xff;
    if let Some(byte) = cursor.function.as_constant(byte) {
        return cursor.function.filled_constant(ty, byte as u8);
    }
    if ty.is_vector() {
        return cursor.splat(ty, byte);
    }
    let int = Type::int_of_bytes(ty.bytes().into()).expect("a fill is made of whole registers");
    let (wide, ones) = (cursor.resize(int, byte, false), cursor.constant(int, ONE_IN_EACH_BYTE));
    let repeated = if int == Type::I8 { byte } else { cursor.binary(Op::Mul, wide, ones) };
    cursor.convert(Op::Bitcast, ty, repeated)
}
