//! The downward half of code motion: each free node goes to the least frequent block that still
//! lies above all its uses, and stays where the source put it in a tie.
//!
//! ```text
//! b0: t = mul x, y;  branch c, b1, b2          b0: branch c, b1, b2
//! b1: return t                           =>    b1: t = mul x, y;  return t
//! ```
//!
//! A load follows its uses into a successor if nothing in between writes memory, and so does what may
//! trap, since a call may test for the exception. A comparison is made again in each block that branches or selects on it, where it costs no register.

use cranelift_entity::packed_option::PackedOption;
use std::rc::Rc;

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{Block, EntityRef, Function, Op, Value};

use crate::analysis::memory::lets_loads_pass;
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "place-nodes", run, growth: Growth::factor(3) };

/// A block must run at most this often, relative to a node's own, to be worth the move.
const MOST_FREQUENT: f32 = 0.9;
/// How many blocks above a node's uses are considered.
const MOST_CANDIDATES: usize = 32;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    for &block in cfg.order() {
        repeat_comparisons(function, cx, block);
    }
    let cfg = Cfg::of(function);
    let mut placer = Placer {
        frequencies: cx.frequencies(function, &cfg),
        lowest_common: vec![None.into(); function.value_count()],
        moved: Vec::new(),
        cfg: &cfg,
    };
    for &block in cfg.order().iter().rev() {
        placer.place_block(function, cx, block);
    }
    // Nodes were moved last first, and belong before those that the block already has.
    placer.moved.reverse();
    placer.moved.sort_by_key(|&value| function.block_of(value));
    for group in placer
        .moved
        .chunk_by(|&a, &b| function.block_of(a) == function.block_of(b))
        .collect::<Vec<_>>()
    {
        let block = function.block_of(group[0]);
        let start = function[block]
            .nodes
            .iter()
            .take_while(|&&value| function[value].op == Op::LandingPad)
            .count();
        function[block].nodes.splice(start..start, group.iter().copied());
    }
    true
}

fn repeat_comparisons(function: &mut Function, cx: &Context<'_>, block: Block) {
    let is_cheap = |condition: Value| {
        cx.costs.node(&function[condition]).size
            <= cx.costs.operation(Op::Load, keel_ir::Type::I64).size
    };
    let wants_copy = |user: &Value| {
        let condition = || function[*user].arg(0);
        matches!(function[*user].op, Op::Branch | Op::Select)
            && function.block_of(condition()) != block
            && function[condition()].op.is_comparison()
            && function[condition()].is_free()
            && is_cheap(condition())
    };
    let users: Vec<Value> = function.nodes_and_terminator(block).filter(wants_copy).collect();
    if users.is_empty() {
        return;
    }
    let mut users = users.into_iter().peekable();
    let terminator = function[block].terminator;
    for value in std::mem::take(&mut function[block].nodes).into_iter().chain([terminator]) {
        if users.next_if_eq(&value).is_some() {
            let copy =
                function.append(block, function[function[value].arg(0)], function.location(value));
            function[value].args_mut()[0] = copy;
        }
        function[block].nodes.extend(Some(value).filter(|&value| value != terminator));
    }
}

struct Placer<'a> {
    cfg: &'a Cfg,
    frequencies: Rc<Frequencies>,
    /// The lowest block that dominates the uses of each value that were placed so far.
    lowest_common: Vec<PackedOption<Block>>,
    moved: Vec<Value>,
}

impl Placer<'_> {
    #[inline]
    fn note_use(&mut self, function: &Function, used: Value, block: Block) {
        if function[used].is_free() || function[used].op == Op::Load {
            let common = &mut self.lowest_common[used.index()];
            *common = common
                .expand()
                .map_or(block, |other| self.cfg.dominators().common(other, block))
                .into();
        }
    }

    fn place_block(&mut self, function: &mut Function, cx: &mut Context<'_>, block: Block) {
        let data = &function[block];
        for &used in
            data.edges.iter().flat_map(|edge| &edge.args).chain(function.operands(data.terminator))
        {
            self.note_use(function, used, block);
        }
        let mut nodes = std::mem::take(&mut function[block].nodes);
        let mut is_written_below = false;
        for listed in nodes.iter_mut().rev() {
            let (value, node) = (*listed, function[*listed]);
            let is_movable_load = node.op == Op::Load && node.is_plain_access();
            is_written_below |= !lets_loads_pass(&node);
            let home = match self.lowest_common[value.index()].expand() {
                None if node.is_free() || is_movable_load => {
                    *listed = Value::NONE;
                    continue;
                }
                Some(lowest) if node.is_speculable() => self.best_block(lowest, block, |_| true),
                Some(lowest) if (is_movable_load || node.is_free()) && !is_written_below => self
                    .best_block(
                        lowest,
                        block,
                        |next| matches!(self.cfg.predecessors(next), [only] if only.block == block),
                    ),
                _ => block,
            };
            if home != block && cx.allows("sink a node") {
                function.set_block_of(value, home);
                function.detach(value);
                self.moved.push(value);
                *listed = Value::NONE;
            }
            function
                .operands(value)
                .iter()
                .for_each(|&used| self.note_use(function, used, function.block_of(value)));
        }
        nodes.retain(|&value| value != Value::NONE);
        function[block].nodes = nodes;
    }

    /// The least frequent allowed block from `lowest` up to `own`, and never one in a deeper loop.
    fn best_block(&self, lowest: Block, own: Block, is_allowed: impl Fn(Block) -> bool) -> Block {
        let loops = self.cfg.loops();
        let candidates =
            std::iter::successors(Some(lowest), |&block| self.cfg.dominators().parent(block))
                .take_while(|&block| block != own);
        let (mut best, mut to_beat) = (own, MOST_FREQUENT * self.frequencies.block(own));
        for block in candidates.take(MOST_CANDIDATES) {
            let is_outside_new_loops =
                loops.loop_of(block).is_none_or(|id| loops.contains(id, own));
            if self.frequencies.block(block) < to_beat && is_outside_new_loops && is_allowed(block)
            {
                (best, to_beat) = (block, self.frequencies.block(block));
            }
        }
        best
    }
}
