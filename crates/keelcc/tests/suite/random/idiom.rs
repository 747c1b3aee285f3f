//! Generates the shapes that single passes look for, and near misses of them. Chance alone would
//! hardly ever make one.

use keel_ir::{Access, Edge, Flags, Op, Type, Value};

use super::program::{Body, OBJECT_BYTES, pick};

impl Body<'_, '_> {
    pub fn idiom(&mut self) {
        match self.rng.u8(..6) {
            0 => self.assemble_bytes(),
            1 => self.scatter_bytes(),
            2 => self.choose_constants(),
            _ => self.sweep(),
        }
    }

    /// The places of an integer's bytes: ascending, descending, or with one out of line.
    fn byte_order(&mut self, count: i32) -> Vec<i32> {
        let mut order: Vec<i32> = (0..count).collect();
        if self.rng.bool() {
            order.reverse();
        }
        if self.rng.u8(..5) == 0 {
            order[self.rng.usize(..count as usize)] = self.rng.i32(0..count);
        }
        order
    }

    /// Now and then, a store that may touch the same memory.
    fn disturb(&mut self) {
        if self.rng.u8(..12) == 0 {
            self.store();
        }
    }

    fn byte_of(&mut self, value: Value, index: i32) -> Value {
        let shifted = self.builder.ins().binary_int(
            pick(&mut self.rng, &[Op::LShr, Op::AShr]),
            value,
            8 * i64::from(index),
        );
        self.builder.ins().convert(Op::Truncate, Type::I8, shifted)
    }

    fn assemble_bytes(&mut self) {
        let (ty, count) =
            pick(&mut self.rng, &[(Type::I32, 2), (Type::I32, 4), (Type::I64, 4), (Type::I64, 8)]);
        let (object, start) = (self.object(), self.rng.i32(0..OBJECT_BYTES as i32 - count));
        let source = self.rng.bool().then(|| self.expression(ty, 1));
        let mut whole = self.builder.ins().int(ty, 0);
        for (position, place) in (0..).zip(self.byte_order(count)) {
            let byte = match source {
                Some(source) => self.byte_of(source, place),
                None => {
                    self.builder.ins().load(Type::I8, object, Access::aligned(1).at(start + place))
                }
            };
            let mut cursor = self.builder.ins();
            let wide = cursor.resize(ty, byte, self.rng.u8(..20) == 0);
            let shifted = cursor.binary_int(Op::Shl, wide, 8 * position);
            whole = cursor.binary(
                pick(&mut self.rng, &[Op::Or, Op::Or, Op::Add, Op::Xor]),
                whole,
                shifted,
            );
            self.disturb();
        }
        self.assign_somewhere(whole);
    }

    fn scatter_bytes(&mut self) {
        let (count, object) = (self.rng.i32(2..=8), self.object());
        let (source, start) =
            (self.expression(Type::I64, 1), self.rng.i32(0..OBJECT_BYTES as i32 - count));
        for (position, place) in (8 - count..).zip(self.byte_order(count)) {
            let byte = self.byte_of(source, position);
            self.builder.ins().store(object, byte, Access::aligned(1).at(start + place));
            self.disturb();
        }
    }

    fn choose_constants(&mut self) {
        let (ty, result_type) =
            (pick(&mut self.rng, &[Type::I8, Type::I32, Type::I64]), self.any_type());
        let (number, end) = (self.expression(ty, 1), self.builder.create_block());
        let operand =
            self.builder.ins().binary_int(Op::And, number, pick(&mut self.rng, &[7, 15, -1]));
        let arms: Vec<_> = (0..self.rng.u8(4..9)).map(|_| self.builder.create_block()).collect();
        let (first, gap) = (self.rng.u64(..3), self.rng.u64(1..3));
        let cases: Vec<_> = (0..)
            .map(|case| first + case * gap)
            .zip(&arms[1..])
            .map(|(case, &arm)| (case, case, arm))
            .collect();
        self.builder.switch(operand, &cases, arms[0]);
        for arm in arms {
            self.builder.switch_to_block(arm);
            let constant = self.constant(result_type);
            self.builder.jump(Edge::with_args(end, &[constant]));
        }
        self.builder.switch_to_block(end);
        let result = self.builder.add_block_param(end, result_type);
        self.assign_somewhere(result);
    }

    /// A loop that reads at one linear address and writes at another: the next element, or a fixed place.
    fn sweep(&mut self) {
        const MOST_STEPS: i64 = 4;
        let (ty, counter_type) = (
            pick(&mut self.rng, &[Type::I8, Type::I16]),
            pick(&mut self.rng, &[Type::I32, Type::I64]),
        );
        let (number, read) = (self.expression(counter_type, 1), self.object());
        let written = if self.rng.bool() { read } else { self.object() };
        let mut cursor = self.builder.ins();
        let last = cursor.binary_int(Op::And, number, MOST_STEPS - 1);
        let stride =
            if self.rng.bool() { last } else { cursor.int(counter_type, self.rng.i64(1..4)) };
        let zero = cursor.int(counter_type, 0);
        let [body, end] = [(); 2].map(|()| self.builder.create_block());
        self.builder.jump(Edge::with_args(body, &[zero]));
        self.builder.switch_to_block(body);
        let counter = self.builder.add_block_param(body, counter_type);

        let mut cursor = self.builder.ins();
        let mut element = |object, steps: Value| {
            let index = cursor.binary_with(Op::Mul, Flags::NO_SIGNED_WRAP, steps, stride);
            let index = cursor.resize(Type::I64, index, true);
            let offset = cursor.binary_int(Op::Mul, index, ty.bytes().into());
            cursor.binary(Op::PtrAdd, object, offset)
        };
        let (from, to) = (
            element(read, counter),
            element(written, pick(&mut self.rng, &[counter, counter, zero])),
        );
        let loaded = cursor.load(ty, from, Access::of(ty));
        let operand = self.expression(ty, 1);
        let (mut cursor, distance) = (self.builder.ins(), self.rng.i32(0..4) * ty.bytes() as i32);
        let sum = cursor.binary(Op::Add, loaded, operand);
        cursor.store(to, sum, Access::of(ty).at(distance));
        let one = cursor.int(counter_type, 1);
        let next = cursor.binary_with(Op::Add, Flags::NO_SIGNED_WRAP, counter, one);
        let goes_on = cursor.binary(Op::SLe, next, last);
        self.builder.branch(goes_on, Edge::with_args(body, &[next]), end);
        self.builder.switch_to_block(end);
    }
}
