//! Passes over the blocks in which there is nothing new to find since the function was last tidied.

use keel_ir::{Block, EntityRef, Op, Value};
use smallvec::SmallVec;

use super::Simplifier;

impl Simplifier<'_, '_> {
    /// Whether the current block's nodes, what they are computed from and what is known of that, are as they were.
    pub(super) fn is_settled(&mut self) -> bool {
        let mut own = self.cx.analyses.tidied.changes(self.function, self.cfg, self.block);
        let above = self.dominators.parent(self.block);
        own.in_entrance |= above.is_some_and(|above| self.changes[above.index()].in_entrance);
        self.changes[self.block.index()] = own;
        let is_news = |&operand: &Value| {
            let node = &self.function[operand];
            node.op == Op::Forward
                || node.is_free()
                    && self.changes[self.function.block_of(operand).index()].in_contents
                || own.in_entrance && self.values.is_tested(operand)
        };
        let has_news = |&value: &Value| self.function.operands(value).iter().any(is_news);
        !own.in_contents && !self.function[self.block].nodes.iter().any(has_news)
    }

    /// The nodes of the dominators that were passed over must serve the current block too.
    pub(super) fn number_dominators(&mut self) {
        let mut passed = SmallVec::<[Block; 8]>::new();
        let mut next = Some(self.block);
        while let Some(block) = next
            && !std::mem::replace(&mut self.is_numbered[block.index()], true)
        {
            passed.extend((block != self.block).then_some(block));
            next = self.dominators.parent(block);
        }
        for &value in passed.iter().flat_map(|&block| &self.function[block].nodes) {
            if self.function[value].is_free() || self.function[value].op.is_division() {
                *self.numbered.latest_like(self.function, value) = value;
            }
        }
    }
}
