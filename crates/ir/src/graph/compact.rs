//! Drops a function's garbage and renumbers what is left in order, so that side tables stay small
//! and a sweep over the graph reads memory front to back.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};

use super::{Function, Op};
use crate::debug::{Binding, Bindings, Home, Translation};
use crate::{Block, Slot, Value};

impl Function {
    /// Keeps only `order`, the reachable blocks with dominators first, and numbers them in that
    /// order. Slots whose address is not used go too. Every earlier handle but a label is void.
    pub fn compact(&mut self, order: &[Block]) {
        let listed =
            order.iter().map(|&block| self[block].params.len() + self[block].nodes.len() + 1);
        let mut compactor = Compactor {
            new: Function::new(self.symbol, self.signature),
            values: vec![Value::NONE; self.value_count()],
            blocks: vec![None.into(); self.block_count()],
            slots: vec![None.into(); self.slots.len()],
        };
        compactor.new.nodes = PrimaryMap::with_capacity(listed.sum::<usize>() + self.leaves.len());
        compactor.new.blocks = PrimaryMap::with_capacity(order.len());
        compactor.new.leaves.reserve(self.leaves.len());
        for (number, &block) in order.iter().enumerate() {
            compactor.blocks[block.index()] = Block::new(number).into();
        }
        for &block in order {
            compactor.move_block(self, block);
        }
        if !self.slots.is_empty() {
            compactor.renumber_lifetime_markers();
        }
        if self.bindings.are_kept() {
            self.bindings = compactor.move_bindings(self);
        }
        for block in self.labels.values_mut() {
            *block =
                block.expand().and_then(|block| compactor.blocks[block.index()].expand()).into();
        }
        if let Some(outline) = &mut self.outline {
            outline.landmarks.retain_mut(|landmark| {
                let block = compactor.blocks[landmark.block.index()].expand();
                landmark.block = block.unwrap_or(landmark.block);
                block.is_some()
            });
        }
        self.likely_callees.retain_mut(|likely| {
            likely.call = compactor.values[likely.call.index()];
            likely.call != Value::NONE
        });
        let Function { slots, case_tables, nodes, blocks, operand_pool, leaves, .. } =
            compactor.new;
        (self.slots, self.case_tables, self.leaves) = (slots, case_tables, leaves);
        (self.nodes, self.blocks, self.operand_pool) = (nodes, blocks, operand_pool);
    }
}

struct Compactor {
    new: Function,
    values: Vec<Value>,
    blocks: Vec<PackedOption<Block>>,
    slots: Vec<PackedOption<Slot>>,
}

impl Compactor {
    fn move_block(&mut self, old: &mut Function, block: Block) {
        let mut data = std::mem::take(&mut old[block]);
        let new_block = self.new.blocks.next_key();
        for value in data.params.iter_mut().chain(&mut data.nodes).chain([&mut data.terminator]) {
            let mut node = self.new.import_node(old, *value);
            if matches!(node.op, Op::Switch | Op::JumpTable) {
                let cases = old.case_tables[node.case_table()].clone();
                node.data = self.new.case_tables.push(cases).as_u32();
            }
            let moved = self.new.create(new_block, node, old.location(*value));
            for (index, &operand) in old.operands(*value).iter().enumerate() {
                self.new.operands_mut(moved)[index] = self.value(old, operand);
            }
            self.values[value.index()] = moved;
            *value = moved;
        }
        for edge in &mut data.edges {
            edge.target = self.blocks[edge.target.index()]
                .expect("a reachable block's successors are reachable");
            for arg in &mut edge.args {
                *arg = self.value(old, *arg);
            }
        }
        self.new.blocks.push(data);
    }

    #[inline]
    fn value(&mut self, old: &Function, value: Value) -> Value {
        if self.values[value.index()] == Value::NONE {
            self.values[value.index()] = self.move_leaf(old, value);
        }
        self.values[value.index()]
    }

    fn move_leaf(&mut self, old: &Function, value: Value) -> Value {
        let mut node = old[value];
        assert!(node.is_leaf(), "{value} ({}) is used before its definition", node.op.name());
        if node.op == Op::SlotAddress {
            let slot = self.new.slots.push(old.slots[node.slot()]);
            self.slots[node.slot().index()] = slot.into();
            node.data = slot.as_u32();
        }
        self.new.leaf(node)
    }

    fn move_bindings(&mut self, old: &Function) -> Bindings {
        let (mut new, mut translation) = (Bindings::default(), Translation::default());
        // Even with no state left, the tables say that they are kept.
        new.add_state(None, &[]);
        let kept = |value: Value| Some(self.values[value.index()]).filter(|&it| it != Value::NONE);
        let slots = |slot: Slot| self.slots[slot.index()].expand();
        let translate = |binding: &Binding| {
            Some(Binding { formula: old.restate(&binding.formula, kept, slots)?, ..*binding })
        };
        for placed in self.new.nodes.values_mut() {
            let moved =
                |state| translation.state((&old.bindings, &mut new), (state, None), translate);
            placed.location.state = placed.location.state.map(moved).into();
        }
        let homes = old.bindings.homes.iter();
        new.homes.extend(homes.filter_map(|&home| Some(Home { slot: slots(home.slot)?, ..home })));
        new
    }

    fn renumber_lifetime_markers(&mut self) {
        let Function { blocks, nodes, .. } = &mut self.new;
        for data in blocks.values_mut() {
            data.nodes.retain(|&value| {
                let node = &mut nodes[value].node;
                if !matches!(node.op, Op::LifetimeStart | Op::LifetimeEnd) {
                    return true;
                }
                let slot = self.slots[node.slot().index()].expand();
                node.data = slot.map_or(0, Slot::as_u32);
                slot.is_some()
            });
        }
    }
}
