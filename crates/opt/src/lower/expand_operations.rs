//! Expands the operations that processors lack, or do slowly, into ones that they all have:
//! copies and fills, division by constants, narrow division and bit counts, unsigned and narrow
//! conversions, binary128 arithmetic, `resume`, and whatever else this target says that it lacks.
//!
//! ```text
//! uint_to_float.f64 (x: i32)     =>     sint_to_float.f64 (zext.i64 x)
//! ```

use keel_ir::{Access, ByteOrder, Cursor, Function, Node, Op, Type, Value, fold};

use super::{division, memory, missing, rounding};
use crate::Level;
use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};

pub const PASS: Pass = Pass { name: "expand-operations", run, growth: Growth::Required };

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let expanded = expand_nodes(function, may_need_expansion, |cursor, value| {
        let node = cursor.function[value];
        expand(cursor, cx, &node)
    });
    // Second, as the first expansions use these operations too.
    expanded | missing::expand_all(function, cx.target) | expand_resumes(function, cx)
}

fn expand_resumes(function: &mut Function, cx: &Context<'_>) -> bool {
    let mut changed = false;
    for block in function.all_blocks() {
        let terminator = function[block].terminator;
        if terminator != Value::NONE && function[terminator].op == Op::Resume {
            let (exception, location) =
                (function[terminator].arg(0), function.location(terminator));
            cx.shared.runtime.resume(
                &mut Cursor::new(function, block, location),
                cx.module,
                exception,
            );
            function[terminator] = Node::new(Op::Unreachable, Type::Void, &[]);
            changed = true;
        }
    }
    changed
}

#[inline]
fn may_need_expansion(function: &Function, node: &Node) -> bool {
    match node.op {
        Op::MemCopy | Op::MemMove | Op::MemSet | Op::PopCount => true,
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => true,
        Op::SIntToFloat | Op::UIntToFloat | Op::FloatToSInt | Op::FloatToUInt => true,
        Op::SMulHigh | Op::UMulHigh | Op::LeadingZeros | Op::TrailingZeros => is_narrow(node.ty),
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FSqrt | Op::FNeg | Op::FAbs => {
            node.ty == Type::F128
        }
        op if op == Op::FloatConvert || op.is_float_comparison() => {
            node.ty == Type::F128 || function.ty(node.arg(0)) == Type::F128
        }
        op => rounding::is_expanded_here(op),
    }
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn expand(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) -> Option<Value> {
    match node.op {
        Op::MemCopy | Op::MemMove | Op::MemSet => {
            memory::expand(cursor, cx, node);
            Some(DROPPED)
        }
        Op::SIntToFloat | Op::UIntToFloat => int_to_float(cursor, cx, node),
        Op::FloatToSInt | Op::FloatToUInt => float_to_int(cursor, cx, node),
        Op::PopCount if cx.target.counts_ones(cx.features) => {
            is_narrow(node.ty).then(|| widen(cursor, cx, node))
        }
        Op::PopCount => Some(missing::count_ones(cursor, node.arg(0))),
        op if rounding::is_expanded_here(op) => (!rounding::is_native(cx, op, node.ty))
            .then(|| rounding::expand_scalar(cursor, cx, node)),
        _ if is_narrow(node.ty) => Some(widen(cursor, cx, node)),
        op if op.is_division() => divide_by_constant(cursor, cx, node),
        _ => Some(binary128(cursor, cx, node)),
    }
}

fn divide_by_constant(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) -> Option<Value> {
    let divisor = cursor.function.as_constant(node.arg(1)).filter(|&divisor| divisor != 0)?;
    let start = cursor.function[cursor.block].nodes.len();
    let result = division::by_constant(cursor, node.op, node.flags(), node.arg(0), divisor as u64);
    let emitted = cursor.function[cursor.block].nodes[start..].iter();
    let cost: keel_ir::Cost = emitted.map(|&value| cx.costs.node(&cursor.function[value])).sum();
    let pays = match cx.options.level {
        Level::Size => cost.size <= cx.costs.node(node).size + 1,
        _ => cost.cycles <= cx.costs.node(node).cycles,
    };
    if !pays {
        cursor.function[cursor.block].nodes.truncate(start);
    }
    pays.then_some(result)
}

/// Does an operation on 8 or 16 bits in 32.
fn widen(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) -> Value {
    let signed = matches!(node.op, Op::SDiv | Op::SRem | Op::SMulHigh);
    let mut wide = Node::new(node.op, Type::I32, node.args());
    wide.args_mut().iter_mut().for_each(|arg| *arg = cursor.resize(Type::I32, *arg, signed));
    let bits = i64::from(node.ty.bits());
    let result = match node.op {
        Op::SMulHigh | Op::UMulHigh => {
            let product = cursor.binary(Op::Mul, wide.arg(0), wide.arg(1));
            cursor.binary_int(Op::LShr, product, bits)
        }
        Op::LeadingZeros => {
            let count = cursor.append(wide);
            cursor.binary_int(Op::Sub, count, 32 - bits)
        }
        Op::TrailingZeros | Op::PopCount => cursor.append(wide),
        _ => divide_by_constant(cursor, cx, &wide).unwrap_or_else(|| cursor.append(wide)),
    };
    cursor.convert(Op::Truncate, node.ty, result)
}

/// A conversion that keeps the original's demand to stay in place.
fn convert(cursor: &mut Cursor<'_>, op: Op, ty: Type, operand: Value, original: &Node) -> Value {
    cursor.append(Node::new(op, ty, &[operand]).with_flags(original.flags()))
}

fn power_of_two(cursor: &mut Cursor<'_>, ty: Type, exponent: u32) -> Value {
    let bits = fold::unary(Op::UIntToFloat, Type::I128, ty, 1 << exponent)
        .expect("every integer converts");
    cursor.constant(ty, bits)
}

fn int_to_float(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) -> Option<Value> {
    let (operand, signed) = (node.arg(0), node.op == Op::SIntToFloat);
    let from = cursor.ty(operand);
    if node.ty == Type::F128 {
        let wide = cursor.resize(Type::I64, operand, signed);
        return Some(
            cx.shared.runtime.call(cursor, cx.module, (node.op, Type::I64, node.ty), &[wide])[0],
        );
    }
    if signed && !is_narrow(from) {
        return None;
    }
    if from != Type::I64 {
        let wide =
            cursor.resize(if from == Type::I32 { Type::I64 } else { Type::I32 }, operand, signed);
        return Some(convert(cursor, Op::SIntToFloat, node.ty, wide, node));
    }
    let is_large = cursor.binary_int(Op::SLt, operand, 0);
    let converted = convert(cursor, Op::SIntToFloat, node.ty, operand, node);
    let large = if node.ty == Type::F80 {
        let correction = power_of_two(cursor, node.ty, 64);
        cursor.binary(Op::FAdd, converted, correction)
    } else {
        // Halve, and keep the lost bit as a sticky one, so that the only rounding is the right one.
        let (half, lost) =
            (cursor.binary_int(Op::LShr, operand, 1), cursor.binary_int(Op::And, operand, 1));
        let sticky = cursor.binary(Op::Or, half, lost);
        let half = convert(cursor, Op::SIntToFloat, node.ty, sticky, node);
        cursor.binary(Op::FAdd, half, half)
    };
    Some(cursor.select(is_large, large, converted))
}

fn float_to_int(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) -> Option<Value> {
    let (operand, signed) = (node.arg(0), node.op == Op::FloatToSInt);
    let from = cursor.ty(operand);
    let wide = if from == Type::F128 {
        cx.shared.runtime.call(cursor, cx.module, (node.op, from, Type::I64), &[operand])[0]
    } else if signed && !is_narrow(node.ty) {
        return None;
    } else if node.ty != Type::I64 {
        convert(
            cursor,
            Op::FloatToSInt,
            if node.ty == Type::I32 { Type::I64 } else { Type::I32 },
            operand,
            node,
        )
    } else {
        // One exact subtraction and one conversion, so that no exception is raised in passing.
        let (limit, zero) = (power_of_two(cursor, from, 63), cursor.constant(from, 0));
        let is_large = cursor.binary_with(Op::FLe, node.flags(), limit, operand);
        let offset = cursor.select(is_large, limit, zero);
        let rest = cursor.binary_with(Op::FSub, node.flags(), operand, offset);
        let rest = convert(cursor, Op::FloatToSInt, Type::I64, rest, node);
        let top = cursor.convert(Op::ZeroExtend, Type::I64, is_large);
        let top = cursor.binary_int(Op::Shl, top, 63);
        cursor.binary(Op::Xor, rest, top)
    };
    Some(cursor.convert(Op::Truncate, node.ty, wide))
}

fn binary128(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) -> Value {
    if matches!(node.op, Op::FNeg | Op::FAbs) {
        return change_sign(cursor, cx.target.byte_order, node);
    }
    if node.op != node.op.signaling() {
        return compare_quietly(cursor, cx, node);
    }
    let key = (node.op, cursor.ty(node.arg(0)), node.ty);
    let result = cx.shared.runtime.call(cursor, cx.module, key, node.args())[0];
    // Each comparison routine gives an integer that stands to zero as the operands stand to each other.
    match node.op {
        Op::FEq => cursor.binary_int(Op::Eq, result, 0),
        Op::FNe | Op::FUnordered => cursor.binary_int(Op::Ne, result, 0),
        Op::FLt => cursor.binary_int(Op::SLt, result, 0),
        Op::FLe => cursor.binary_int(Op::SLe, result, 0),
        _ => result,
    }
}

/// libgcc's ordered comparisons signal, so they get zeros in place of unordered operands.
fn compare_quietly(cursor: &mut Cursor<'_>, cx: &Context<'_>, node: &Node) -> Value {
    let is_unordered = binary128(cursor, cx, &Node::new(Op::FUnordered, Type::Bool, node.args()));
    let zero = cursor.constant(Type::F128, 0);
    let operands = [0, 1].map(|index| cursor.select(is_unordered, zero, node.arg(index)));
    let holds = binary128(cursor, cx, &Node::new(node.op.signaling(), Type::Bool, &operands));
    let is_ordered = cursor.unary(Op::Not, is_unordered);
    cursor.binary(Op::And, is_ordered, holds)
}

fn change_sign(cursor: &mut Cursor<'_>, byte_order: ByteOrder, node: &Node) -> Value {
    let slot = cursor.function.add_slot(node.ty.bytes().into(), node.ty.align());
    let (address, whole) = (cursor.slot_address(slot), Access::of(node.ty));
    let upper_half = whole.part(if byte_order == ByteOrder::Little { 8 } else { 0 });
    cursor.store(address, node.arg(0), whole);
    let bits = cursor.load(Type::I64, address, upper_half);
    let (op, mask) = if node.op == Op::FNeg { (Op::Xor, i64::MIN) } else { (Op::And, i64::MAX) };
    let changed = cursor.binary_int(op, bits, mask);
    cursor.store(address, changed, upper_half);
    cursor.load(node.ty, address, whole)
}
