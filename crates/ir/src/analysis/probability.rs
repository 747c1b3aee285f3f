//! Estimates how likely each edge is, given that its block runs.
//!
//! Weights on the edges win. Then edges into code that ends in an error are all but never taken.
//! Otherwise a few rules of thumb each scale a branch's odds; their hit rates are close to those
//! that gcc has measured for its own.

use cranelift_entity::EntityRef;

use super::{Cfg, Loops};
use crate::{Block, Flags, Function, Op, Type, Value};

/// The odds of an edge into cold code.
const COLD_ODDS: f32 = 1.0 / 2000.0;
/// The odds of leaving a loop, shared among its exits: a loop is taken to run about ten times.
const LOOP_EXIT_ODDS: f32 = 1.0 / 9.0;
/// Beyond this many, a loop's exits do not become less likely.
const MOST_EXITS_COUNTED: u32 = 8;
/// The odds that two pointers are equal; most often, one is null.
const POINTER_EQUAL_ODDS: f32 = 30.0 / 70.0;
/// The odds that an integer has one particular value other than zero.
const INTEGER_EQUAL_ODDS: f32 = 34.0 / 66.0;
/// The odds that an integer is negative.
const NEGATIVE_ODDS: f32 = 30.0 / 70.0;
/// The odds that two floating-point numbers are equal or unordered.
const FLOAT_EQUAL_ODDS: f32 = 10.0 / 90.0;
/// The odds of the arm that makes a call with effects, when the other makes none.
const CALL_ODDS: f32 = 33.0 / 67.0;
/// The odds of an arm that only returns null or a negative number, which mostly means failure.
const FAILURE_ODDS: f32 = 25.0 / 75.0;

#[derive(Clone, Copy, Default)]
struct BlockTraits {
    /// Every path from here makes a cold call or ends the program.
    cold: bool,
    calls: bool,
}

pub(super) struct Estimator<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    traits: Vec<BlockTraits>,
    exit_counts: Vec<u32>,
}

impl<'a> Estimator<'a> {
    pub(super) fn new(function: &'a Function, cfg: &'a Cfg, loops: &'a Loops) -> Estimator<'a> {
        let mut traits = vec![BlockTraits::default(); function.block_count()];
        let mut exit_counts = vec![0; loops.count()];
        for &block in cfg.order().iter().rev() {
            let mut found = BlockTraits::default();
            for node in function[block]
                .nodes
                .iter()
                .map(|&value| &function[value])
                .filter(|node| node.op == Op::Call)
            {
                found.cold |= node.flags().intersects(Flags::COLD | Flags::NO_RETURN);
                found.calls |= node.has_effect();
            }
            found.cold |= match function.terminator(block).op {
                Op::Return => false,
                _ => function.successors(block).all(|next| traits[next.index()].cold),
            };
            traits[block.index()] = found;
            if let Some(id) = loops.loop_of(block) {
                let is_exit =
                    |&next: &Block| !loops.contains(id, next) && !traits[next.index()].cold;
                exit_counts[id.index()] +=
                    function.successors(block).filter(is_exit).count() as u32;
            }
        }
        Estimator { function, cfg, loops, traits, exit_counts }
    }

    /// Appends the probability of each of a block's edges.
    pub(super) fn estimate(&self, block: Block, probabilities: &mut Vec<f32>) {
        let edges = &self.function[block].edges;
        let start = probabilities.len();
        if edges.len() == 1 {
            return probabilities.push(1.0);
        }
        if self.function[block].has_weights() {
            probabilities.extend(edges.iter().map(|edge| edge.weight as f32));
        } else {
            probabilities.extend(edges.iter().map(|edge| self.odds_by_target(block, edge.target)));
            self.weigh_by_terminator(block, &mut probabilities[start..]);
        }
        let total: f32 = probabilities[start..].iter().sum();
        probabilities[start..].iter_mut().for_each(|odds| *odds /= total);
    }

    fn odds_by_target(&self, block: Block, target: Block) -> f32 {
        if self.traits[target.index()].cold {
            return COLD_ODDS;
        }
        match self.loops.loop_of(block) {
            Some(id) if !self.loops.contains(id, target) => {
                LOOP_EXIT_ODDS / self.exit_counts[id.index()].clamp(1, MOST_EXITS_COUNTED) as f32
            }
            _ => 1.0,
        }
    }

    fn weigh_by_terminator(&self, block: Block, odds: &mut [f32]) {
        let terminator = self.function.terminator(block);
        match terminator.op {
            Op::CheckUnwind => odds[1] *= COLD_ODDS,
            Op::Branch if odds[0] == odds[1] => {
                odds[0] *= self.odds_by_condition(terminator.arg(0));
                for (index, odds) in odds.iter_mut().enumerate() {
                    *odds *= self.odds_by_arm(block, index);
                }
            }
            _ => {}
        }
    }

    /// The odds that a condition holds.
    fn odds_by_condition(&self, condition: Value) -> f32 {
        let node = &self.function[condition];
        let constant = |index: usize| self.function.as_signed(node.arg(index));
        let equal_odds = || match self.function.ty(node.arg(0)) {
            Type::Ptr => POINTER_EQUAL_ODDS,
            _ if constant(1) == Some(0) => 1.0,
            _ => INTEGER_EQUAL_ODDS,
        };
        match node.op {
            Op::Eq => equal_odds(),
            Op::Ne => equal_odds().recip(),
            Op::SLt | Op::SLe if matches!(constant(1), Some(0 | 1)) => NEGATIVE_ODDS,
            Op::SLt | Op::SLe if matches!(constant(0), Some(0 | -1)) => NEGATIVE_ODDS.recip(),
            Op::FEq | Op::FUnordered => FLOAT_EQUAL_ODDS,
            Op::FNe => FLOAT_EQUAL_ODDS.recip(),
            _ => 1.0,
        }
    }

    fn odds_by_arm(&self, block: Block, index: usize) -> f32 {
        let edge = &self.function[block].edges[index];
        let arm = &self.function[edge.target];
        if self.traits[edge.target.index()].calls && self.cfg.predecessors(edge.target).len() == 1 {
            return CALL_ODDS;
        }
        if arm.nodes.is_empty()
            && self.function[arm.terminator].op == Op::Return
            && let &[result] = self.function.operands(arm.terminator)
        {
            let result = self
                .function
                .param_index(edge.target, result)
                .map_or(result, |place| edge.args[place]);
            let is_pointer = self.function.ty(result) == Type::Ptr;
            if self.function.as_signed(result).is_some_and(|number| number < 0 || is_pointer) {
                return FAILURE_ODDS;
            }
        }
        1.0
    }
}
