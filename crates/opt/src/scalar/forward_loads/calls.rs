//! Replaces a call that writes nothing by an equal earlier one, if what it can read is unchanged.
//!
//! ```text
//! a = call strlen, s;  store local, 1;  b = call strlen, s     =>     a = call strlen, s;  store local, 1;  b = a
//! ```

use keel_ir::{Block, Value};

use super::{Forwarder, SEARCH_BUDGET};
use crate::analysis::calls;
use crate::analysis::memory::alias::Effect;
use crate::analysis::memory::walk::{Sight, Start, Verdict};

/// How many earlier calls a call is compared with.
const MOST_CALLS_COMPARED: usize = 16;

impl Forwarder<'_, '_> {
    /// `position` is that of its link, which it lacks if it reads no memory.
    pub(super) fn visit_call(&mut self, block: Block, call: Value, position: Option<usize>) {
        if !calls::is_plain_query(self.function, call) {
            return;
        }
        self.function.resolve_operands(call);
        if let Some(earlier) = self.equal_call(block, call)
            && position.is_none_or(|position| self.reads_the_same(earlier, block, position))
            && self.cx.allows("merge equal calls")
        {
            self.function.replace(call, earlier);
            self.changed = true;
        } else {
            self.queries.push(call);
        }
    }

    /// The closest one that is sure to have run.
    fn equal_call(&self, block: Block, call: Value) -> Option<Value> {
        let function = &*self.function;
        let is_equal = |&other: &Value| {
            function.operands(other) == function.operands(call)
                && function[other].signature() == function[call].signature()
                && self.cfg.dominators().dominates(function.block_of(other), block)
        };
        self.queries.iter().rev().take(MOST_CALLS_COMPARED).copied().find(is_equal)
    }

    /// Whether no path from `earlier` to the call at `position` changes what that can read.
    fn reads_the_same(&mut self, earlier: Value, block: Block, position: usize) -> bool {
        let Effect::ReadsAll(loans) = self.chain.links[position].effect else { return false };
        self.walker.budget = SEARCH_BUDGET;
        self.walker.walk(&self.chain, Start::Before(block, position), |_, sight| match sight {
            Sight::Link(link) if link.value == earlier => Verdict::Settled,
            Sight::Link(link) if self.oracle.may_change_for_call(&link.effect, loans) => {
                Verdict::Failed
            }
            _ => Verdict::GoOn,
        })
    }
}
