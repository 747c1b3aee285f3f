//! Generates statements: assignments, memory operations, calls, and control flow of every shape.

use fastrand::Rng;
use keel_ir::{
    Access, AtomicOp, Block, Edge, Flags, Op, Ordering, Param, SignatureId, Symbol, Type, Value,
    ValueList,
};

use super::program::{Body, OBJECT_ALIGN, OBJECT_BYTES, pick};

const EXPRESSION_DEPTH: u32 = 3;

impl Body<'_, '_> {
    /// Statements that nest no deeper than `depth`.
    pub fn statements(&mut self, count: usize, depth: u32) {
        for _ in 0..count {
            let name = self.rng.u64(..);
            if !self.shared.left_out.contains(&name) {
                self.shared.statements.push(name);
                let outer = std::mem::replace(&mut self.rng, Rng::with_seed(name));
                self.statement(depth);
                self.rng = outer;
            }
        }
    }

    fn nested(&mut self, depth: u32) {
        let count = self.rng.usize(..4);
        self.statements(count, depth - 1);
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u8(..if depth == 0 { 24 } else { 44 }) {
            0..10 => self.assignment(),
            10..15 => self.store(),
            15 => self.block_operation(),
            16 => self.pointer_assignment(),
            17 => {
                let ty = self.any_type();
                let value = self.expression(ty, 1);
                self.print(value);
            }
            18..22 => {
                let Some(&(symbol, signature)) = self.rng.choice(&self.shared.callees) else {
                    return;
                };
                for value in self.call(symbol, signature) {
                    self.assign_somewhere(value);
                }
            }
            22 => self.early_exit(),
            23 => self.atomic_update(),
            24..30 => self.conditional(depth),
            30..35 => self.counted_loop(depth),
            35 | 36 => self.switch(depth),
            37 | 38 => self.tangle(depth),
            39..43 => self.idiom(),
            _ => self.scoped_object(depth),
        }
    }

    fn any_expression(&mut self, ty: Type) -> Value {
        let depth = self.rng.u32(..=EXPRESSION_DEPTH);
        self.expression(ty, depth)
    }

    fn assignment(&mut self) {
        let (variable, ty) = pick(&mut self.rng, &self.variables);
        let mut value = self.any_expression(ty);
        if ty.is_int() && self.rng.u8(..3) == 0 {
            let old = self.builder.read(variable);
            value = self.builder.ins().binary(Op::Add, old, value);
        }
        self.builder.write(variable, value);
    }

    pub fn assign_somewhere(&mut self, value: Value) {
        let (variable, ty) = pick(&mut self.rng, &self.variables);
        let converted = self.convert(value, ty);
        self.builder.write(variable, converted);
    }

    fn pointer_assignment(&mut self) {
        let condition = self.any_expression(Type::Bool);
        let (first, second) =
            (pick(&mut self.rng, &self.objects), pick(&mut self.rng, &self.objects));
        let chosen = self.builder.ins().select(condition, first, second);
        self.builder.write(self.pointers[0], chosen);
    }

    pub fn store(&mut self) {
        let (ty, object) = (self.any_type(), self.object());
        let (address, mut access) = self.place(object, ty);
        // A target may take an access that is wide or misaligned apart.
        let is_single = ty.bits() <= 64 && ty.is_int() && access.align >= ty.bytes();
        access.volatile = is_single && self.rng.u8(..16) == 0 && object == self.objects[0];
        let mut value = self.any_expression(ty);
        if ty.is_int() && self.rng.u8(..3) == 0 {
            let old = self.builder.ins().load(ty, address, access);
            value = self.builder.ins().binary(
                pick(&mut self.rng, &[Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor]),
                old,
                value,
            );
        }
        let value = self.without_nan(value);
        self.builder.ins().store(address, value, access);
    }

    fn atomic_update(&mut self) {
        let ty = Some(self.int_type()).filter(|ty| ty.bits() <= 64).unwrap_or(Type::I64);
        let (object, operand) = (self.object(), self.any_expression(ty));
        let old = if self.rng.u8(..4) == 0 {
            let expected = self.builder.ins().load(
                ty,
                object,
                Access::of(ty).at(self.rng.i32(0..2) * ty.bytes() as i32),
            );
            self.builder.ins().compare_exchange(object, expected, operand, Ordering::Sequential)
        } else {
            self.builder.ins().atomic_update(
                pick(&mut self.rng, &AtomicOp::ALL),
                object,
                operand,
                Ordering::Sequential,
            )
        };
        self.assign_somewhere(old);
    }

    fn block_operation(&mut self) {
        let length = self.rng.u32(1..=OBJECT_BYTES);
        let mut size = self.builder.ins().int(Type::I64, length.into());
        if self.rng.u8(..4) == 0 {
            let number = self.any_expression(Type::I64);
            size = self.builder.ins().binary(Op::URem, number, size);
        }
        let [destination, source] = [(); 2].map(|()| {
            let object = self.object();
            self.builder.ins().offset(object, self.rng.u32(..=OBJECT_BYTES - length).into())
        });
        let (op, source) = if self.rng.bool() {
            (Op::MemMove, source)
        } else {
            (Op::MemSet, self.any_expression(Type::I8))
        };
        self.builder.ins().block_operation(op, destination, source, size, Access::aligned(1));
    }

    pub fn call(&mut self, symbol: Symbol, signature: SignatureId) -> ValueList {
        let (mut arguments, mut result) = (Vec::new(), None);
        for param in self.shared.module.signature(signature).params.clone() {
            arguments.push(match param {
                Param::AggregateResult(id) => {
                    let size = self.shared.module.aggregates[id].size.into();
                    let slot = self.builder.create_slot(size, OBJECT_ALIGN);
                    result.insert((self.builder.ins().slot_address(slot), size)).0
                }
                _ if param.ty() == Type::Ptr => self.object(),
                _ => self.expression(param.ty(), 1),
            });
        }
        let mut callee = self.builder.ins().symbol_address(&self.shared.module, symbol);
        if self.rng.u8(..6) == 0 {
            callee = self.through_memory(callee);
        }
        let results = self.builder.ins().call(
            &self.shared.module,
            signature,
            callee,
            &arguments,
            Flags::NONE,
        );
        if let Some((source, size)) = result {
            let destination = self.object();
            self.builder.ins().copy_bytes(destination, source, size, OBJECT_ALIGN);
        }
        results
    }

    /// The same pointer, which only an optimizer that follows memory knows.
    fn through_memory(&mut self, pointer: Value) -> Value {
        let slot = self.builder.create_slot(Type::Ptr.bytes().into(), Type::Ptr.align());
        let mut cursor = self.builder.ins();
        let address = cursor.slot_address(slot);
        cursor.store(address, pointer, Access::of(Type::Ptr));
        cursor.load(Type::Ptr, address, Access::of(Type::Ptr))
    }

    fn branch(&mut self, if_true: Block, if_false: Block) {
        let condition = self.expression(Type::Bool, 2);
        let weights = [
            (0, 0),
            (0, 0),
            (0, 0),
            (Edge::LIKELY, Edge::UNLIKELY),
            (Edge::UNLIKELY, Edge::LIKELY),
        ];
        let (first, second) = pick(&mut self.rng, &weights);
        self.builder.branch(
            condition,
            Edge::to(if_true).weighted(first),
            Edge::to(if_false).weighted(second),
        );
    }

    fn blocks<const COUNT: usize>(&mut self) -> [Block; COUNT] {
        std::array::from_fn(|_| self.builder.create_block())
    }

    fn early_exit(&mut self) {
        let Some(&exit) = self.rng.choice(&self.exits) else { return };
        let [next] = self.blocks();
        self.branch(exit, next);
        self.builder.switch_to_block(next);
    }

    fn conditional(&mut self, depth: u32) {
        let [then, otherwise, end] = self.blocks();
        self.branch(then, otherwise);
        for arm in [then, otherwise] {
            self.builder.switch_to_block(arm);
            self.nested(depth);
            self.builder.jump(end);
        }
        self.builder.switch_to_block(end);
    }

    /// Counts up or down by a constant, with its test at the top or at the bottom.
    fn counted_loop(&mut self, depth: u32) {
        let ty = self.int_type();
        let (stride, start) =
            (pick(&mut self.rng, &[1, 1, 1, 2, 3, -1]), pick(&mut self.rng, &[0, 0, 1, 20, -3]));
        let number = self.any_expression(ty);
        let trips = if self.rng.bool() {
            self.builder.ins().binary_int(Op::And, number, 7)
        } else {
            self.builder.ins().int(ty, self.rng.i64(0..8))
        };
        let tests_first = self.rng.bool();
        let mut cursor = self.builder.ins();
        let distance = cursor.binary_int(Op::Mul, trips, stride);
        let limit =
            cursor.binary_int(Op::Add, distance, start + if tests_first { 0 } else { stride });
        let first = cursor.int(ty, start);
        let counter = self.builder.create_variable(ty);
        self.builder.write(counter, first);
        // A computed jump has an edge to every label, so this block need not dominate the test.
        let bound = self.builder.create_variable(ty);
        self.builder.write(bound, limit);

        let [test, body, step, end] = self.blocks();
        let header = if tests_first { test } else { body };
        if self.rng.bool() {
            self.builder.mark_must_progress(header);
        }
        self.builder.jump(header);
        self.builder.switch_to_block(test);
        let (current, limit) = (self.builder.read(counter), self.builder.read(bound));
        let op = pick(
            &mut self.rng,
            &[Op::Ne, Op::SLt, if start < 0 || stride < 0 { Op::SLt } else { Op::ULt }],
        );
        let (left, right) = if stride < 0 { (limit, current) } else { (current, limit) };
        let goes_on = self.builder.ins().binary(op, left, right);
        self.builder.branch(goes_on, body, end);

        self.builder.switch_to_block(body);
        self.counters.push(counter);
        let outer_indices = self.indices.len();
        self.indices.extend((start == 0 && stride == 1).then_some(counter));
        self.exits.extend([step, end]);
        self.nested(depth);
        self.exits.truncate(self.exits.len() - 2);
        self.counters.pop();
        self.indices.truncate(outer_indices);
        self.builder.jump(step);

        self.builder.switch_to_block(step);
        let (current, stride) = (self.builder.read(counter), self.builder.ins().int(ty, stride));
        let next = self.builder.ins().binary_with(
            Op::Add,
            pick(&mut self.rng, &[Flags::NONE, Flags::NO_SIGNED_WRAP]),
            current,
            stride,
        );
        self.builder.write(counter, next);
        self.builder.jump(test);
        self.builder.switch_to_block(end);
        if self.rng.u8(..4) == 0 {
            let last = self.builder.read(counter);
            self.assign_somewhere(last);
        }
    }

    /// Dense or sparse cases and ranges, around zero or not, with arms that may fall through.
    fn switch(&mut self, depth: u32) {
        let ty = Some(self.int_type()).filter(|ty| ty.bits() <= 64).unwrap_or(Type::I64);
        let arms: Vec<_> = (0..self.rng.usize(2..7)).map(|_| self.builder.create_block()).collect();
        let (base, gap) =
            (pick(&mut self.rng, &[0i64, 0, -5, 100]), pick(&mut self.rng, &[1, 2, 9]));
        let (mut cases, mut low) = (Vec::new(), base);
        for _ in 0..self.rng.u8(1..14) {
            let high = low + pick(&mut self.rng, &[0, 0, 0, 0, 3]);
            cases.push((low as u64, high as u64, pick(&mut self.rng, &arms)));
            low = high + self.rng.i64(1..=gap);
        }
        let number = self.any_expression(ty);
        let small =
            self.builder.ins().binary_int(Op::And, number, pick(&mut self.rng, &[3, 15, 31, -1]));
        let operand = self.builder.ins().binary_int(Op::Add, small, base);
        self.builder.switch(operand, &cases, arms[0]);

        let [end] = self.blocks();
        for (index, &arm) in arms.iter().enumerate() {
            self.builder.switch_to_block(arm);
            let count = self.rng.usize(..3);
            self.statements(count, depth.saturating_sub(2));
            let falls_through = self.rng.u8(..4) == 0;
            self.builder
                .jump(arms.get(index + 1).copied().filter(|_| falls_through).unwrap_or(end));
        }
        self.builder.switch_to_block(end);
    }

    /// Blocks that jump to each other at random, directly or by address, while the fuel lasts.
    fn tangle(&mut self, depth: u32) {
        let blocks: Vec<_> =
            (0..self.rng.usize(2..6)).map(|_| self.builder.create_block()).collect();
        let [end] = self.blocks();
        let is_computed = self.rng.u8(..5) == 0;
        self.branch(blocks[0], blocks[1]);
        for (index, &block) in blocks.iter().enumerate() {
            self.builder.switch_to_block(block);
            self.nested(depth.min(2));
            let onward = if self.rng.bool() { &blocks[index + 1..] } else { &blocks[..] };
            let [first, second] = [(); 2].map(|()| self.rng.choice(onward).copied().unwrap_or(end));
            if onward.len() == blocks.len() {
                self.spend_fuel(end);
            }
            if is_computed {
                self.computed_jump(first, second);
            } else {
                self.branch(first, second);
            }
        }
        self.builder.switch_to_block(end);
    }

    fn spend_fuel(&mut self, when_empty: Block) {
        let ([next], fuel) = (self.blocks(), self.builder.read(self.fuel));
        let left = self.builder.ins().binary_int(Op::Sub, fuel, 1);
        self.builder.write(self.fuel, left);
        let is_empty = self.builder.ins().binary_int(Op::SLt, left, 0);
        self.builder.branch(is_empty, when_empty, next);
        self.builder.switch_to_block(next);
    }

    fn computed_jump(&mut self, first: Block, second: Block) {
        let condition = self.expression(Type::Bool, 2);
        let [first, second] = [first, second].map(|block| {
            let label = self.builder.create_label(block);
            self.builder.ins().label_address(label)
        });
        let address = self.builder.ins().select(condition, first, second);
        self.builder.indirect_jump(address);
    }

    /// An object that lives only for some statements, in a slot or on the dynamic stack.
    fn scoped_object(&mut self, depth: u32) {
        let slot = self.builder.create_slot(
            OBJECT_BYTES.into(),
            pick(&mut self.rng, &[OBJECT_ALIGN, OBJECT_ALIGN, 64]),
        );
        let is_dynamic = self.rng.u8(..4) == 0;
        let mut cursor = self.builder.ins();
        let address = if is_dynamic {
            let size = cursor.int(Type::I64, OBJECT_BYTES.into());
            cursor.alloca(size, OBJECT_ALIGN)
        } else {
            cursor.lifetime_start(slot);
            cursor.slot_address(slot)
        };
        self.initialize(address);
        let pointer = self.builder.create_variable(Type::Ptr);
        self.builder.write(pointer, address);
        self.pointers.extend([pointer; 3]);
        self.nested(depth);
        self.pointers.truncate(self.pointers.len() - 3);
        if !is_dynamic {
            self.builder.ins().lifetime_end(slot);
        }
    }
}
