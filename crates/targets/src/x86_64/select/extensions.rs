//! What ordinary code gains from BMI, BMI2, MOVBE and FMA. A method that gives a `bool` says whether it
//! has selected the node.

use keel_codegen::lower::{Select, exact_size, op_size};
use keel_ir::{Op, Type, Value};

use super::Selector;
use crate::x86_64::features::{BMI, BMI2, FMA, MOVBE};
use crate::x86_64::instruction::{Addend, Condition, Instruction};
use crate::x86_64::recipes::Input;
use crate::x86_64::table::X;

impl Selector<'_> {
    pub(super) fn with_extensions(&mut self, value: Value) -> bool {
        let node = &self.ir[value];
        let is_word = matches!(node.ty, Type::I32 | Type::I64);
        match node.lane_op().unwrap_or(node.op) {
            Op::And | Op::Xor if is_word => self.bit_trick(value),
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft if is_word => {
                self.shift_without_flags(value)
            }
            Op::FAdd | Op::FSub => self.contraction(value),
            Op::ByteSwap if is_word && self.features.contains(MOVBE) => self.swapped_load(value),
            Op::Store if self.features.contains(MOVBE) => self.swapped_store(value),
            _ => false,
        }
    }

    fn swapped_load(&mut self, value: Value) -> bool {
        let (load, size) = (self.ir[value].arg(0), exact_size(self.ir.ty(value)));
        let is_folded = self.is_memory_operand(load, size);
        if is_folded {
            let (result, mem) = (self.result(value), self.accessed(load));
            self.emit(Instruction::new(X::Movbe, size, result, mem));
        }
        is_folded
    }

    fn swapped_store(&mut self, store: Value) -> bool {
        let stored = self.ir[store].arg(1);
        let swap = self.ir[stored];
        let is_folded = swap.op == Op::ByteSwap
            && matches!(swap.ty, Type::I32 | Type::I64)
            && self.lowering.is_private(stored)
            && self.ir[store].is_plain_access();
        if is_folded {
            let (mem, source) = (self.accessed(store), self.reg(swap.arg(0)));
            self.emit(Instruction::new(X::Movbe, exact_size(swap.ty), mem, source));
        }
        is_folded
    }

    fn on_values(&mut self, op: X, value: Value, operands: &[Value]) -> Instruction {
        let inputs: Vec<Input> = operands.iter().copied().map(Input::Value).collect();
        let result = self.result(value);
        self.with_inputs(op, op_size(self.ir.ty(value)), result, &inputs, &[])
    }

    fn bit_trick(&mut self, value: Value) -> bool {
        let node = self.ir[value];
        let orders = [(node.arg(0), node.arg(1)), (node.arg(1), node.arg(0))];
        let found = orders.into_iter().find_map(|(x, other)| self.as_bit_trick(node.op, x, other));
        let Some((op, operands)) =
            found.filter(|(op, _)| self.features.contains(op.row().needs[0]))
        else {
            return false;
        };
        let instruction = self.on_values(op, value, &operands);
        self.emit(instruction);
        true
    }

    fn as_bit_trick(&self, op: Op, x: Value, other: Value) -> Option<(X, Vec<Value>)> {
        let node = Some(&self.ir[other])
            .filter(|_| self.features.contains(BMI) || self.features.contains(BMI2))?;
        let is = |value: Value, number| self.ir.as_signed(value) == Some(number);
        // The count in `start << count`.
        let count_in = |shift: Value, start| {
            let shift = &self.ir[shift];
            (shift.op == Op::Shl && is(shift.arg(0), start)).then(|| shift.arg(1))
        };
        let low_bits = |count| (X::Bzhi, vec![x, count]);
        match (op, node.op) {
            (_, Op::Add) if node.arg(0) == x && is(node.arg(1), -1) => {
                Some((if op == Op::And { X::Blsr } else { X::Blsmsk }, vec![x]))
            }
            (Op::And, Op::Neg) if node.arg(0) == x => Some((X::Blsi, vec![x])),
            (Op::And, Op::Add) if is(node.arg(1), -1) => count_in(node.arg(0), 1).map(low_bits),
            (Op::And, Op::Not) => match count_in(node.arg(0), -1)
                .filter(|_| self.features.contains(BMI2))
            {
                Some(count) => Some(low_bits(count)),
                None => self.lowering.is_private(other).then(|| (X::Andn, vec![node.arg(0), x])),
            },
            _ => None,
        }
    }

    fn shift_without_flags(&mut self, value: Value) -> bool {
        let (node, size) = (self.ir[value], op_size(self.ir.ty(value)));
        let op = match (node.op, self.ir.as_signed(node.arg(1))) {
            _ if !self.features.contains(BMI2) => return false,
            (Op::RotateLeft, Some(count)) => {
                let rotation = self.on_values(X::Rorx, value, &[node.arg(0)]);
                self.emit(Instruction {
                    immediate: count.wrapping_neg() & (8 * i64::from(size) - 1),
                    ..rotation
                });
                return true;
            }
            (Op::Shl, None) => X::Shlx,
            (Op::LShr, None) => X::Shrx,
            (Op::AShr, None) => X::Sarx,
            _ => return false,
        };
        let shift =
            self.on_values(op, value, &[node.arg(0), self.lowering.shift_count(node.arg(1), size)]);
        self.emit(shift);
        true
    }

    /// A sum or difference with a product that nothing else needs.
    fn contraction(&mut self, value: Value) -> bool {
        let node = self.ir[value];
        let lane = if node.ty.is_vector() { node.lanes().ty } else { node.ty };
        let side = self.features.contains(FMA).then(|| self.lowering.contracted_side(&node));
        let Some(side) = side.flatten() else { return false };
        let ops = match (node.lane_op().unwrap_or(node.op), side) {
            (Op::FAdd, _) => [X::Fmaddss, X::Fmaddsd, X::Fmaddps, X::Fmaddpd],
            (_, 0) => [X::Fmsubss, X::Fmsubsd, X::Fmsubps, X::Fmsubpd],
            _ => [X::Fnmaddss, X::Fnmaddsd, X::Fnmaddps, X::Fnmaddpd],
        };
        let op = ops[2 * usize::from(node.ty.is_vector()) + usize::from(lane == Type::F64)];
        let product = self.ir[node.arg(side)];
        self.fused(
            op,
            exact_size(node.ty).max(16),
            value,
            [product.arg(0), product.arg(1)],
            node.arg(1 - side),
        );
        true
    }

    /// Overwrites the addend, which is most often an accumulator, unless that is a constant or in memory.
    pub(super) fn fused(
        &mut self,
        op: X,
        size: u8,
        value: Value,
        [a, b]: [Value; 2],
        addend: Value,
    ) {
        let is_elsewhere = |it: Value| self.ir[it].is_leaf() || self.lowering.is_foldable_load(it);
        let (a, b) = if is_elsewhere(a) { (b, a) } else { (a, b) };
        let (order, operands) = match (is_elsewhere(addend), is_elsewhere(b)) {
            (false, _) => (Addend::Destination, [addend, a, b]),
            (true, false) => (Addend::Source, [a, b, addend]),
            (true, true) => (Addend::Extra, [a, addend, b]),
        };
        let (result, inputs) = (self.result(value), operands.map(|it| self.input(it)));
        let instruction = self.with_inputs(op, size, result, &inputs, &[]);
        self.emit(instruction.when(Condition(order as u8)));
    }
}
