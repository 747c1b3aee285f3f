//! Applies the target's calling convention to aggregates and split scalars, and expands `va_arg`.
//!
//! ```text
//! call f(aggregate p)     =>     a = load.i64 p;  b = load.f64 p+8;  call f(a, b)
//! ```
//!
//! Everything goes through stack slots, which keeps byte order out of this pass. It runs first,
//! so that scalar replacement then removes them.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Access, Block, Cursor, Flags, Function, Location, Op, Param, Passing, Piece, Type, Value,
    ValueList,
};

use super::signatures::{Lowered, halves, is_boxed, layout};
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};
use crate::instrument::guard_stack;

pub const PASS: Pass = Pass { name: "split-aggregates", run, growth: Growth::Required };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let signatures = &cx.shared.signatures;
    let wanted = |_: &Function, node: &keel_ir::Node| match node.op {
        Op::Call => signatures.get(node.signature()).is_some(),
        op => op == Op::VaArg,
    };
    let mut unwinding_calls = Vec::new();
    let changed = expand_nodes(function, wanted, |cursor, value| {
        let node = cursor.function[value];
        if node.op == Op::VaArg {
            return Some(cx.target.lowering.abi.expand_va_arg(
                cursor,
                node.arg(0),
                &cx.module.aggregates[node.aggregate()],
            ));
        }
        if cursor.function.terminator(cursor.block).op == Op::CheckUnwind {
            unwinding_calls.push(cursor.block);
        }
        Some(split_call(cursor, cx, value, signatures.get(node.signature())?))
    });
    if changed {
        forward_projections(function);
    }
    for block in unwinding_calls {
        move_result_handling_to_normal_edge(function, block);
    }
    let Some(lowered) = signatures.get(function.signature) else { return changed };
    split_definition(function, cx, lowered);
    true
}

/// An aggregate in memory.
#[derive(Clone, Copy)]
struct Object {
    address: Value,
    size: u32,
    align: u32,
}

impl Object {
    /// A new slot, with room for pieces that reach past the end.
    fn for_pieces(function: &mut Function, size: u32, align: u32, pieces: &[Piece]) -> Object {
        let ends = pieces.iter().map(|piece| piece.offset + piece.ty.bytes());
        Object::temporary(function, ends.fold(size, u32::max), align)
    }

    fn temporary(function: &mut Function, size: u32, align: u32) -> Object {
        let (size, align) = (size.max(1).next_multiple_of(8), align.max(8));
        let slot = function.add_slot(size.into(), align);
        Object { address: function.slot_address(slot), size, align }
    }

    fn holding(cursor: &mut Cursor<'_>, wide: Value) -> Object {
        let ty = cursor.ty(wide);
        let object = Object::temporary(cursor.function, ty.bytes(), ty.align());
        cursor.store(object.address, wide, Access::of(ty));
        object
    }

    fn copy(self, cursor: &mut Cursor<'_>) -> Object {
        self.copy_for_pieces(cursor, &[])
    }

    fn copy_for_pieces(self, cursor: &mut Cursor<'_>, pieces: &[Piece]) -> Object {
        let copy = Object::for_pieces(cursor.function, self.size, self.align, pieces);
        cursor.copy_bytes(copy.address, self.address, self.size.into(), self.align);
        copy
    }

    fn covers(self, pieces: &[Piece]) -> bool {
        pieces.iter().all(|piece| piece.offset + piece.ty.bytes() <= self.size)
    }

    fn load_pieces(self, cursor: &mut Cursor<'_>, pieces: &[Piece], values: &mut ValueList) {
        let source = if self.covers(pieces) { self } else { self.copy_for_pieces(cursor, pieces) };
        let access = Access::aligned(source.align);
        values.extend(
            pieces
                .iter()
                .map(|piece| cursor.load(piece.ty, source.address, access.part(piece.offset))),
        );
    }

    fn store_pieces(self, cursor: &mut Cursor<'_>, pieces: &[Piece], values: &[Value]) {
        let target = if self.covers(pieces) {
            self
        } else {
            Object::for_pieces(cursor.function, self.size, self.align, pieces)
        };
        for (piece, &value) in pieces.iter().zip(values) {
            cursor.store(target.address, value, Access::aligned(target.align).part(piece.offset));
        }
        if target.address != self.address {
            cursor.copy_bytes(self.address, target.address, self.size.into(), self.align);
        }
    }
}

/// Gives what replaces the call. Several results are listed in a stand-in `Return` node.
fn split_call(cursor: &mut Cursor<'_>, cx: &Context<'_>, call: Value, lowered: &Lowered) -> Value {
    let node = cursor.function[call];
    let signature = cx.module.signature(node.signature());
    let operands = ValueList::from_slice(cursor.function.operands(call));
    let (mut args, mut flags, mut result_in_pieces) = (ValueList::new(), node.flags(), None);
    for ((&param, passing), &arg) in
        signature.params.iter().zip(&lowered.passing).zip(&operands[1..])
    {
        let (size, align) = layout(cx.module, param);
        let object = if is_boxed(param, passing) {
            Object::holding(cursor, arg)
        } else {
            Object { address: arg, size, align }
        };
        let is_result = matches!(param, Param::AggregateResult(_));
        match passing {
            Passing::Direct => args.push(arg),
            Passing::Pieces(pieces) if is_result => result_in_pieces = Some((object, pieces)),
            Passing::Pieces(pieces) => object.load_pieces(cursor, pieces, &mut args),
            Passing::Reference if !is_result => args.push(object.copy(cursor).address),
            Passing::Reference | Passing::Stack => args.push(object.address),
        }
        if matches!(passing, Passing::Reference | Passing::Stack) {
            flags = flags.without(Flags::NO_READ | Flags::NO_WRITE);
        }
    }
    let results = cursor.call_with_exact_flags(cx.module, lowered.id, operands[0], &args, flags);
    if let Some((object, pieces)) = result_in_pieces {
        object.store_pieces(cursor, pieces, &results);
    }
    let mut remaining = &results[..];
    let joined: ValueList = signature
        .results
        .iter()
        .map(|result| take_result(cursor, cx, result.ty, &mut remaining))
        .collect();
    match joined[..] {
        [] => DROPPED,
        [only] => only,
        _ => {
            let bundle = cursor.function.list_node(Op::Return, Type::Tuple, joined);
            cursor.function.create(cursor.block, bundle, cursor.location)
        }
    }
}

fn take_result(
    cursor: &mut Cursor<'_>,
    cx: &Context<'_>,
    ty: Type,
    remaining: &mut &[Value],
) -> Value {
    let (taken, rest) = remaining.split_at(if cx.target.splits(ty) { 2 } else { 1 });
    *remaining = rest;
    if !cx.target.splits(ty) {
        return taken[0];
    }
    let object = Object::temporary(cursor.function, ty.bytes(), ty.align());
    object.store_pieces(cursor, &halves(ty), taken);
    cursor.load(ty, object.address, Access::of(ty))
}

/// Replaces the projections of each stand-in that [`split_call`] made.
pub(super) fn forward_projections(function: &mut Function) {
    let wanted = |function: &Function, node: &keel_ir::Node| {
        node.op == Op::Project && function[node.arg(0)].op == Op::Return
    };
    expand_nodes(function, wanted, |cursor, value| {
        let node = cursor.function[value];
        Some(cursor.function.operands(node.arg(0))[node.data as usize])
    });
}

/// Only projections may stand between a call and its `CheckUnwind`.
pub(super) fn move_result_handling_to_normal_edge(function: &mut Function, block: Block) {
    let is_part_of_call = |&value: &Value| matches!(function[value].op, Op::Call | Op::Project);
    let end = function[block].nodes.iter().rposition(is_part_of_call).map_or(0, |last| last + 1);
    let moved = function[block].nodes.split_off(end);
    let normal = function.split_edge(block, 0);
    moved.iter().for_each(|&value| function.set_block_of(value, normal));
    function[normal].nodes = moved;
}

/// What a function's returns must add for an aggregate result.
enum Epilogue<'a> {
    Nothing,
    Load(Object, &'a [Piece]),
    Address(Value),
}

fn split_definition(function: &mut Function, cx: &Context<'_>, lowered: &Lowered) {
    let signature = cx.module.signature(std::mem::replace(&mut function.signature, lowered.id));
    let is_always_guarded = guard_stack::is_unconditional(function, cx);
    let old_params = std::mem::take(&mut function[Block::ENTRY].params);
    let body = std::mem::take(&mut function[Block::ENTRY].nodes);
    let cursor = &mut Cursor::new(function, Block::ENTRY, Location::default());
    let mut epilogue = Epilogue::Nothing;
    for ((&param, passing), &old) in signature.params.iter().zip(&lowered.passing).zip(&old_params)
    {
        let is_result = matches!(param, Param::AggregateResult(_));
        let mut new = match passing {
            Passing::Direct => cursor.function.add_param(Block::ENTRY, param.ty()),
            Passing::Stack | Passing::Reference => {
                let address = cursor.function.add_param(Block::ENTRY, Type::Ptr);
                let (size, align) = layout(cx.module, param);
                // The caller's copy lies above the guard, where an overrun of a buffer reaches it.
                match is_always_guarded && matches!(param, Param::Aggregate(_)) {
                    true => Object { address, size, align }.copy(cursor).address,
                    false => address,
                }
            }
            Passing::Pieces(pieces) => {
                let (size, align) = layout(cx.module, param);
                let object = Object::for_pieces(cursor.function, size, align, pieces);
                if is_result {
                    epilogue = Epilogue::Load(object, pieces);
                } else {
                    let values: ValueList = pieces
                        .iter()
                        .map(|piece| cursor.function.add_param(Block::ENTRY, piece.ty))
                        .collect();
                    object.store_pieces(cursor, pieces, &values);
                }
                object.address
            }
        };
        if is_result
            && !matches!(passing, Passing::Pieces(_))
            && cx.target.lowering.abi.returns_result_address()
        {
            epilogue = Epilogue::Address(new);
        }
        if is_boxed(param, passing) {
            new = cursor.load(param.ty(), new, Access::aligned(8));
        }
        cursor.function.replace(old, new);
    }
    function[Block::ENTRY].nodes.extend(body);
    let cfg = Cfg::of(function);
    for &block in cfg.order() {
        if function.terminator(block).op == Op::Return {
            split_return(function, cx, block, &epilogue);
        }
    }
    function.apply_replacements(cfg.order());
}

fn split_return(function: &mut Function, cx: &Context<'_>, block: Block, epilogue: &Epilogue<'_>) {
    let terminator = function[block].terminator;
    let cursor = &mut Cursor::new(function, block, function.location(terminator));
    let mut results = ValueList::new();
    match *epilogue {
        Epilogue::Nothing => {}
        Epilogue::Load(object, pieces) => object.load_pieces(cursor, pieces, &mut results),
        Epilogue::Address(address) => results.push(address),
    }
    for result in ValueList::from_slice(cursor.function.operands(terminator)) {
        match cursor.ty(result) {
            ty if cx.target.splits(ty) => {
                Object::holding(cursor, result).load_pieces(cursor, &halves(ty), &mut results)
            }
            _ => results.push(result),
        }
    }
    function[terminator] = function.list_node(Op::Return, Type::Void, results);
}
