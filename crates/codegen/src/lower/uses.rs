//! How each value is used, and which nodes see the same memory.

use cranelift_entity::packed_option::PackedOption;
use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{EntityRef, Flags, Function, Op, Value};

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub count: u32,
    /// How many of the uses are as the address of a load or store.
    pub as_address: u32,
    pub in_other_blocks: bool,
}

#[derive(Clone, Copy, Default)]
struct ValueFacts {
    usage: Usage,
    /// Changes after each effect and between blocks.
    epoch: u32,
    /// Its place among its block's nodes.
    position: u32,
    /// Of a leaf: how often its uses run, in all.
    frequency: f32,
    /// The first sum of it and a constant that is passed to a block.
    step: PackedOption<Value>,
}

#[derive(Default)]
pub struct Facts {
    values: Vec<ValueFacts>,
    /// The flags that any of the calls has.
    pub call_flags: Flags,
}

impl Facts {
    pub fn gather(&mut self, function: &Function, cfg: &Cfg, frequencies: &Frequencies) {
        self.values.clear();
        self.values.resize(function.value_count(), ValueFacts::default());
        self.call_flags = Flags::NONE;
        let mut epoch = 0;
        for &block in cfg.order() {
            epoch += 1;
            let frequency = frequencies.block(block);
            let note = |values: &mut [ValueFacts], operand: Value| {
                values[operand.index()].frequency += frequency;
                let usage = &mut values[operand.index()].usage;
                usage.count += 1;
                usage.in_other_blocks |= function.block_of(operand) != block;
            };
            for (position, value) in (0..).zip(function.nodes_and_terminator(block)) {
                let node = &function[value];
                let facts = &mut self.values[value.index()];
                (facts.epoch, facts.position) = (epoch, position);
                epoch += u32::from(node.has_effect());
                if node.op == Op::Call {
                    self.call_flags |= node.flags();
                }
                function
                    .operands(value)
                    .iter()
                    .for_each(|&operand| note(&mut self.values, operand));
                if matches!(node.op, Op::Load | Op::Store) {
                    self.values[node.arg(0).index()].usage.as_address += 1;
                }
            }
            for &argument in function[block].edges.iter().flat_map(|edge| &edge.args) {
                note(&mut self.values, argument);
                self.note_step(function, argument);
            }
        }
    }

    /// Only a variable that moves on counts. An object's address must not give way to that of its
    /// member: a collector that scans the stack, such as Ruby's, would no longer find the object.
    fn note_step(&mut self, function: &Function, argument: Value) {
        let node = &function[argument];
        let is_variable = |value: Value| {
            function[value].op == Op::Param && function.block_of(value) != keel_ir::Block::ENTRY
        };
        if matches!(node.op, Op::Add | Op::PtrAdd)
            && is_variable(node.arg(0))
            && function[node.arg(1)].op == Op::Constant
        {
            let step = &mut self.values[node.arg(0).index()].step;
            *step = step.expand().unwrap_or(argument).into();
        }
    }

    pub fn frequency(&self, leaf: Value) -> f32 {
        self.values[leaf.index()].frequency
    }

    pub fn step(&self, value: Value) -> Option<Value> {
        self.values[value.index()].step.expand()
    }

    pub fn usage(&self, value: Value) -> Usage {
        self.values[value.index()].usage
    }

    /// Whether two nodes are in one block with no effect between them.
    pub fn same_memory(&self, a: Value, b: Value) -> bool {
        self.values[a.index()].epoch == self.values[b.index()].epoch
    }

    /// A node's place in its block.
    pub fn position(&self, value: Value) -> usize {
        self.values[value.index()].position as usize
    }

    pub fn projections(
        &self,
        function: &Function,
        tuple: Value,
    ) -> impl Iterator<Item = (usize, Value)> {
        let following = function[function.block_of(tuple)].nodes[self.position(tuple) + 1..].iter();
        let projections = following.take_while(|&&value| function[value].op == Op::Project);
        projections.map(|&value| (function[value].data as usize, value))
    }
}
