//! Expansions for what some processors have and others lack: rotations, byte swaps, bit counts,
//! the upper half of a product, and accesses at any alignment.
//!
//! ```text
//! load.i16 p align 1     =>     or (shl (zext (load.i8 p)), 8), (zext (load.i8 p + 1))
//! ```

use keel_ir::{Access, ByteOrder, Cursor, Function, Node, Op, Ordering, Target, Type, Value};

use crate::analysis::memory::address::accessed_type;
use crate::edit::{DROPPED, expand_nodes};

pub fn expand_all(function: &mut Function, target: &Target) -> bool {
    if target.unaligned_access && target.lowering.missing_operations.is_empty() {
        return false;
    }
    let wanted = |function: &Function, node: &Node| match node.op {
        Op::Load | Op::Store => {
            let access = node.access();
            !target.unaligned_access
                && access.ordering == Ordering::NotAtomic
                && access.align < accessed_type(function, node).bytes()
        }
        op => target.lowering.missing_operations.contains(&op),
    };
    expand_nodes(function, wanted, |cursor, value| {
        let node = cursor.function[value];
        Some(match node.op {
            Op::Load | Op::Store => return unaligned_access(cursor, target.byte_order, &node),
            Op::RotateLeft => rotate_left(cursor, node.arg(0), node.arg(1)),
            Op::ByteSwap => swap_bytes(cursor, node.arg(0)),
            Op::LeadingZeros => leading_zeros(cursor, node.arg(0)),
            Op::TrailingZeros => trailing_zeros(cursor, node.arg(0)),
            _ => high_product(cursor, node.arg(0), node.arg(1), node.op == Op::SMulHigh),
        })
    })
}

fn unaligned_access(cursor: &mut Cursor<'_>, byte_order: ByteOrder, node: &Node) -> Option<Value> {
    let (ty, address, access) = (accessed_type(cursor.function, node), node.arg(0), node.access());
    let base = cursor.function[address];
    if base.op == Op::SlotAddress && access.offset % ty.bytes() as i32 == 0 {
        let slot = &mut cursor.function.slots[base.slot()];
        slot.align = slot.align.max(ty.align());
        return None;
    }
    let (whole, part) =
        (Type::int_of_bytes(ty.bytes().into())?, Type::int_of_bytes(access.align.into())?);
    let parts = (0..ty.bytes()).step_by(access.align as usize).map(|offset| -> (Access, i64) {
        let below = if byte_order == ByteOrder::Little {
            offset
        } else {
            ty.bytes() - access.align - offset
        };
        (access.part(offset), 8 * i64::from(below))
    });
    if node.op == Op::Store {
        let bits = cursor.convert(Op::Bitcast, whole, node.arg(1));
        for (access, shift) in parts {
            let shifted = cursor.binary_int(Op::LShr, bits, shift);
            let piece = cursor.convert(Op::Truncate, part, shifted);
            cursor.store(address, piece, access);
        }
        return Some(DROPPED);
    }
    let mut bits = cursor.int(whole, 0);
    for (access, shift) in parts {
        let piece = cursor.load(part, address, access);
        let wide = cursor.convert(Op::ZeroExtend, whole, piece);
        let shifted = cursor.binary_int(Op::Shl, wide, shift);
        bits = cursor.binary(Op::Or, bits, shifted);
    }
    Some(cursor.convert(Op::Bitcast, ty, bits))
}

fn rotate_left(cursor: &mut Cursor<'_>, value: Value, count: Value) -> Value {
    let (mask, negated) = (i64::from(cursor.ty(value).bits()) - 1, cursor.unary(Op::Neg, count));
    let [left, right] = [(Op::Shl, count), (Op::LShr, negated)].map(|(op, count)| {
        let count = cursor.binary_int(Op::And, count, mask);
        cursor.binary(op, value, count)
    });
    cursor.binary(Op::Or, left, right)
}

/// Exchanges neighbouring bytes, then neighbouring pairs, and so on.
fn swap_bytes(cursor: &mut Cursor<'_>, mut value: Value) -> Value {
    let bits = cursor.ty(value).bits();
    for width in [8, 16, 32].into_iter().filter(|&width| width < bits) {
        let low_fields = (u64::MAX / ((1 << width) + 1)) as i64;
        let (low, shifted) = (
            cursor.binary_int(Op::And, value, low_fields),
            cursor.binary_int(Op::LShr, value, width.into()),
        );
        let (raised, lowered) = (
            cursor.binary_int(Op::Shl, low, width.into()),
            cursor.binary_int(Op::And, shifted, low_fields),
        );
        value = cursor.binary(Op::Or, raised, lowered);
    }
    value
}

/// Smears the highest bit downward, and counts what is still clear.
fn leading_zeros(cursor: &mut Cursor<'_>, mut value: Value) -> Value {
    for step in 0..cursor.ty(value).bits().ilog2() {
        let shifted = cursor.binary_int(Op::LShr, value, 1 << step);
        value = cursor.binary(Op::Or, value, shifted);
    }
    let clear = cursor.unary(Op::Not, value);
    count_ones(cursor, clear)
}

fn trailing_zeros(cursor: &mut Cursor<'_>, value: Value) -> Value {
    let (less, inverse) = (cursor.binary_int(Op::Sub, value, 1), cursor.unary(Op::Not, value));
    let below_lowest = cursor.binary(Op::And, less, inverse);
    count_ones(cursor, below_lowest)
}

/// Sums neighbouring fields of 1, 2 and 4 bits, then all bytes at once by a multiplication.
pub fn count_ones(cursor: &mut Cursor<'_>, operand: Value) -> Value {
    let ty = cursor.ty(operand);
    let in_each_byte = |byte: u8| i64::from_ne_bytes([byte; 8]);
    let shifted_field = |cursor: &mut Cursor<'_>, value: Value, shift: i64, mask: u8| {
        let shifted = cursor.binary_int(Op::LShr, value, shift);
        cursor.binary_int(Op::And, shifted, in_each_byte(mask))
    };
    let odd_bits = shifted_field(cursor, operand, 1, 0x55);
    let pairs = cursor.binary(Op::Sub, operand, odd_bits);
    let (low, high) = (
        cursor.binary_int(Op::And, pairs, in_each_byte(0x33)),
        shifted_field(cursor, pairs, 2, 0x33),
    );
    let nibbles = cursor.binary(Op::Add, low, high);
    let upper = cursor.binary_int(Op::LShr, nibbles, 4);
    let sums = cursor.binary(Op::Add, nibbles, upper);
    let bytes = cursor.binary_int(Op::And, sums, in_each_byte(0x0f));
    let total = cursor.binary_int(Op::Mul, bytes, in_each_byte(1));
    cursor.binary_int(Op::LShr, total, i64::from(ty.bits()) - 8)
}

/// Long multiplication on 32-bit halves, of which only the upper ones have a sign.
fn high_product(cursor: &mut Cursor<'_>, a: Value, b: Value, signed: bool) -> Value {
    let (ty, down) = (cursor.ty(a), if signed { Op::AShr } else { Op::LShr });
    if ty != Type::I64 {
        let [a, b] = [a, b].map(|factor| cursor.resize(Type::I64, factor, signed));
        let product = cursor.binary(Op::Mul, a, b);
        let high = cursor.binary_int(Op::LShr, product, ty.bits().into());
        return cursor.convert(Op::Truncate, ty, high);
    }
    let halves = |cursor: &mut Cursor<'_>, value: Value| {
        (cursor.binary_int(down, value, 32), cursor.binary_int(Op::And, value, u32::MAX.into()))
    };
    let multiply_add = |cursor: &mut Cursor<'_>, x: Value, y: Value, addend: Value| {
        let product = cursor.binary(Op::Mul, x, y);
        cursor.binary(Op::Add, product, addend)
    };
    let ((a_high, a_low), (b_high, b_low)) = (halves(cursor, a), halves(cursor, b));
    let lowest = cursor.binary(Op::Mul, a_low, b_low);
    let lowest_carry = cursor.binary_int(Op::LShr, lowest, 32);
    let first_cross = multiply_add(cursor, a_high, b_low, lowest_carry);
    let (first_carry, middle) = halves(cursor, first_cross);
    let second_cross = multiply_add(cursor, a_low, b_high, middle);
    let (second_carry, top) = (
        cursor.binary_int(down, second_cross, 32),
        multiply_add(cursor, a_high, b_high, first_carry),
    );
    cursor.binary(Op::Add, top, second_carry)
}
