//! Building vector nodes and the target's own instructions.

use super::{Cursor, Ins};
use crate::verify::{self, Check, require};
use crate::{
    Arity, Flags, Instruction, Lanes, Module, Node, Op, Type, Value, ValueList, VectorBits,
};

impl Cursor<'_> {
    /// Any operation with lanes but `Splat`, whose type its operand does not give.
    pub fn vector(&mut self, op: Op, lanes: Lanes, operands: &[Value]) -> Value {
        self.vector_with(op, Flags::NONE, lanes, operands)
    }

    /// The same, with those of a scalar operation's flags that apply to lanes.
    pub fn vector_with(&mut self, op: Op, flags: Flags, lanes: Lanes, operands: &[Value]) -> Value {
        let node = self.function.vector_node(op, lanes, operands);
        self.fold_or_append_vector(node.with_flags(flags.for_lanes()))
    }

    pub fn lanewise(&mut self, op: Op, lane: Type, left: Value, right: Value) -> Value {
        self.vector(Op::Lanewise, Lanes::each(op, lane), &[left, right])
    }

    pub fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        let lanes = Lanes::of(self.ty(scalar));
        self.fold_or_append_vector(Node::new(Op::Splat, ty, &[scalar]).with_lanes(lanes))
    }

    pub fn extract_lane(&mut self, lane: Type, vector: Value, index: usize) -> Value {
        self.vector(Op::ExtractLane, Lanes::at(lane, index as u8), &[vector])
    }

    pub fn insert_lane(&mut self, vector: Value, index: usize, scalar: Value) -> Value {
        self.vector(Op::InsertLane, Lanes::at(self.ty(scalar), index as u8), &[vector, scalar])
    }

    pub fn half(&mut self, vector: Value, index: usize) -> Value {
        self.vector(Op::Half, Lanes::half(index as u8), &[vector])
    }

    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        self.vector(Op::Concat, Lanes::ANY, &[low, high])
    }

    /// A shuffle whose lane `n` is lane `index(n)` of the two vectors.
    pub fn shuffle(
        &mut self,
        lane: Type,
        [a, b]: [Value; 2],
        index: impl Fn(usize) -> usize,
    ) -> Value {
        let indices = VectorBits::from_lanes(self.ty(a), lane, |n| index(n) as u64);
        let indices = self.function.constant_vector(indices);
        self.vector(Op::Shuffle, Lanes::of(lane), &[a, b, indices])
    }

    pub fn fold_or_append_vector(&mut self, node: Node) -> Value {
        match self.function.fold_vector(&node) {
            Some(bits) => self.function.constant_vector(bits),
            None => self.append(node),
        }
    }

    /// An `Instruction` or `EffectInstruction`, which gives its results.
    pub fn instruction(
        &mut self,
        module: &mut Module,
        op: Op,
        flags: Flags,
        instruction: Instruction,
        operands: &[Value],
    ) -> ValueList {
        let ty = instruction.node_type();
        let node = if op == Op::Instruction {
            let mut padded = [self.undefined(Type::Bool); 3];
            padded[..operands.len()].copy_from_slice(operands);
            Node::new(op, ty, &padded)
        } else {
            self.function.list_node(op, ty, operands.iter().copied())
        };
        let node = node.with_flags(flags).with_data(module.add_instruction(instruction));
        let value = self.append(node);
        self.results(value, module.instruction(&node).results.iter().copied())
    }
}

impl Ins<'_> {
    pub fn vector_constant(&mut self, bits: VectorBits) -> Value {
        let check = if bits.ty().is_vector() { Ok(()) } else { Err(not_a_vector(bits.ty())) };
        self.make(check, |cursor| cursor.function.constant_vector(bits))
    }

    /// The vector of type `ty` with `scalar` in every lane.
    pub fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        let check = self.builder.check_operands("splat", &[scalar]).and_then(|()| {
            let lanes = Lanes::of(self.builder.function.ty(scalar));
            let node = Node::new(Op::Splat, ty, &[scalar]).with_lanes(lanes);
            verify::check_shape(&self.builder.function, &node)
        });
        self.make(check, |cursor| cursor.splat(ty, scalar))
    }

    /// Any other operation that takes [`Lanes`].
    pub fn vector(&mut self, op: Op, lanes: Lanes, operands: &[Value]) -> Value {
        self.vector_with(op, Flags::NONE, lanes, operands)
    }

    pub fn vector_with(&mut self, op: Op, flags: Flags, lanes: Lanes, operands: &[Value]) -> Value {
        let check = self.check_vector(op, lanes, operands);
        self.make(check, |cursor| cursor.vector_with(op, flags, lanes, operands))
    }

    fn check_vector(&self, op: Op, lanes: Lanes, operands: &[Value]) -> Check {
        let (name, count) = (op.name(), operands.len());
        require!(
            op.has_lanes() && op != Op::Splat,
            "{name} does not work on the lanes of a vector"
        );
        require!(
            u8::try_from(count).map(Arity::Fixed) == Ok(op.arity()),
            "{name} does not take {count} operands"
        );
        self.builder.check_operands(name, operands)?;
        let function = &self.builder.function;
        verify::check_shape(function, &function.vector_node(op, lanes, operands))
    }

    /// One of the target's own instructions, as `Op::Instruction` or `Op::EffectInstruction`.
    /// Whether the target has it shows when the function is compiled.
    pub fn instruction(
        &mut self,
        module: &mut Module,
        op: Op,
        flags: Flags,
        instruction: Instruction,
        operands: &[Value],
    ) -> ValueList {
        let check = self.check_instruction(op, operands);
        if !self.builder.accepts(check) {
            return instruction.results.iter().map(|_| self.builder.placeholder()).collect();
        }
        self.builder.cursor().instruction(module, op, flags, instruction, operands)
    }

    fn check_instruction(&self, op: Op, operands: &[Value]) -> Check {
        require!(
            op == Op::EffectInstruction || op == Op::Instruction && operands.len() <= 3,
            "{} is no instruction with {} operands",
            op.name(),
            operands.len()
        );
        self.builder.check_operands(op.name(), operands)
    }
}

fn not_a_vector(ty: Type) -> String {
    format!("{ty} is no vector type")
}
