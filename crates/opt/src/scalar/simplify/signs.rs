//! Whether an integer can be negative where the sweep is, given the branches above and the loops around.

use keel_ir::{Flags, Op, Value};

use super::Simplifier;
use crate::analysis::bits;

/// How many sums, products and parameters deep the look goes.
const DEPTH: u32 = 5;
/// A parameter with more incoming edges is not looked into.
const MOST_EDGES: usize = 3;

impl Simplifier<'_, '_> {
    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        self.is_non_negative_within(value, DEPTH, true)
    }

    /// Branches speak of the values as they are now, not as they were on an earlier iteration.
    fn is_non_negative_within(&self, value: Value, depth: u32, is_current: bool) -> bool {
        let function = &*self.function;
        let value = function.resolve(value);
        let node = &function[value];
        if bits::is_non_negative(function, value)
            || is_current && self.facts.ranges(function, value).any(|range| range.is_non_negative())
        {
            return true;
        }
        let operand =
            |index: usize| self.is_non_negative_within(node.arg(index), depth - 1, is_current);
        match node.op {
            _ if depth == 0 => false,
            Op::Add | Op::Mul if node.flags().contains(Flags::NO_SIGNED_WRAP) => {
                operand(0) && operand(1)
            }
            Op::SDiv => operand(0) && operand(1),
            Op::SignExtend | Op::AShr | Op::SRem => operand(0),
            Op::Param => self.only_gets_non_negative(value, depth - 1),
            _ => false,
        }
    }

    /// Each argument of the parameter is not negative, or is the parameter plus such a number.
    fn only_gets_non_negative(&self, param: Value, depth: u32) -> bool {
        let (function, block) = (&*self.function, self.function.block_of(param));
        let edges = self.cfg.predecessors(block);
        let Some(index) = function.param_index(block, param) else {
            return false;
        };
        (1..=MOST_EDGES).contains(&edges.len())
            && edges.iter().all(|edge| {
                let arg = function.resolve(edge.edge_in(function).args[index]);
                let node = &function[arg];
                let is_step = node.op == Op::Add
                    && node.flags().contains(Flags::NO_SIGNED_WRAP)
                    && function.resolve(node.arg(0)) == param;
                arg == param
                    || self.is_non_negative_within(
                        if is_step { node.arg(1) } else { arg },
                        depth,
                        false,
                    )
            })
    }
}
