//! The blocks around vector code.
//!
//! ```text
//! checks ──> stage ──> stage ──> finish ──> done ──> the loop's exit
//!    └──────────────> the scalar loop <──┘
//! ```
//!
//! A stage is a vector loop that takes iterations for as long as it can fill its lanes.

use keel_ir::{Block, Cursor, Edge, Function, Location, Node, Op, Type, Value, ValueList};

use super::candidate::{Candidate, Leftover};
use super::lanes::{Emitter, Shape};
use super::{Outcome, checks, require};
use crate::analysis::throughput;
use crate::context::Context;
use crate::edit::{Cloner, weights};

/// The odds that one check passes.
const CHECK_ODDS: u32 = 31;
/// The odds that the first stage takes one more round.
const ROUND_ODDS: u32 = 15;

#[derive(Clone, Copy)]
pub struct StageCost {
    pub round: u32,
    /// Before and after the loop.
    pub once: u32,
}

/// Builds a stage only to learn its cost.
pub fn try_out(
    function: &mut Function,
    cx: &Context<'_>,
    candidate: &Candidate<'_>,
    shape: Shape,
) -> Outcome<StageCost> {
    let mut builder = Builder::new(function, candidate);
    let (entry, exit) = (builder.new_join(), builder.new_join());
    builder.add_way_back();
    let bounds = [0, 2 * shape.lanes].map(|number| builder.function.int(Type::I64, number.into()));
    let blocks = builder.add_stage(shape, entry, exit, bounds)?;
    let [setup, body, latch, after] = throughput::of_live_nodes(function, cx, blocks);
    Ok(StageCost { round: body + latch, once: setup + after })
}

/// Vector code that nothing leads to yet.
pub struct Replacement {
    checks: Block,
    /// Leaves the loop, if the scalar one need not. Its parameters are the candidate's leftovers.
    done: Option<Block>,
    pub size: u32,
}

impl Replacement {
    pub fn build(
        function: &mut Function,
        cx: &Context<'_>,
        candidate: &Candidate<'_>,
        shapes: &[Shape],
    ) -> Outcome<Replacement> {
        let first_block = function.block_count();
        let mut builder = Builder::new(function, candidate);
        let (checks, mut entry) = (builder.function.add_block(), builder.new_join());
        builder.has_one_stage = shapes.len() == 1;
        let (count, conditions) = checks::list(&mut builder.cursor(checks), candidate, shapes);
        let (scalar, mut passed) =
            (builder.function[candidate.scope.preheader].edges[0].clone(), checks);
        for check in conditions {
            let holds = check.compute(&mut builder.cursor(passed), candidate, count);
            let next = builder.function.add_block();
            builder.branch(passed, holds, CHECK_ODDS, Edge::to(next), scalar.clone());
            passed = next;
        }
        let start = |param| candidate.scope.start(builder.function, param);
        let starts: ValueList = candidate.carried.iter().filter_map(|it| start(it.param)).collect();
        builder.jump(passed, Edge::with_args(entry, &starts));
        builder.add_way_back();

        let mut taken = builder.function.int(Type::I64, 0);
        for &shape in shapes {
            let end = builder.whole_rounds(entry, count, shape);
            let next = builder.new_join();
            builder.add_stage(shape, entry, next, [taken, end])?;
            (entry, taken) = (next, end);
        }
        let done = builder.finish(entry, taken, count);
        let blocks = function.blocks_since(first_block);
        let size = blocks.map(|block| cx.costs.block(function, block).size).sum();
        Ok(Replacement { checks, done, size })
    }

    pub fn link(self, function: &mut Function, candidate: &Candidate<'_>, cloner: &mut Cloner) {
        function[candidate.scope.preheader].edges[0] = Edge::to(self.checks);
        function[candidate.scope.header()].unroll = 1;
        if candidate.early_exits.is_empty() && candidate.memory.units.is_empty() {
            // It is now mostly left with a few iterations.
            function[candidate.scope.latch].edges.iter_mut().for_each(|edge| edge.weight = 1);
        }
        let Some((leftovers, done)) = candidate.leftovers.as_ref().zip(self.done) else { return };
        for (&(original, _), &copy) in leftovers.iter().zip(&function[done].params) {
            cloner.note_copy(original, copy);
        }
    }
}

struct Builder<'a, 'f> {
    function: &'f mut Function,
    candidate: &'a Candidate<'a>,
    location: Location,
    /// Goes on with the scalar loop. Its parameters are what is carried, and the number of the iteration.
    way_back: Option<Block>,
    /// Then the checks have shown that it takes a round.
    has_one_stage: bool,
}

impl<'a, 'f> Builder<'a, 'f> {
    fn new(function: &'f mut Function, candidate: &'a Candidate<'a>) -> Self {
        let location = candidate.scope.location(function);
        Builder { function, candidate, location, way_back: None, has_one_stage: false }
    }

    fn cursor(&mut self, block: Block) -> Cursor<'_> {
        Cursor::new(self.function, block, self.location)
    }

    fn branch(&mut self, block: Block, condition: Value, odds: u32, if_true: Edge, if_false: Edge) {
        let node = Node::new(Op::Branch, Type::Void, &[condition]);
        self.function.terminate(
            block,
            node,
            [if_true.weighted(odds), if_false.weighted(1)],
            self.location,
        );
    }

    fn jump(&mut self, block: Block, edge: Edge) {
        self.function.terminate(block, Node::new(Op::Jump, Type::Void, &[]), [edge], self.location);
    }

    /// A block whose parameters are what is carried so far.
    fn new_join(&mut self) -> Block {
        let block = self.function.add_block();
        for carried in &self.candidate.carried {
            self.function.add_param(block, self.function.ty(carried.param));
        }
        block
    }

    /// For a round in which an iteration leaves early.
    fn add_way_back(&mut self) {
        if self.candidate.early_exits.is_empty() {
            return;
        }
        let block = self.new_join();
        let iteration = self.function.add_param(block, Type::I64);
        let edge = self.resume(block, iteration);
        self.jump(block, edge);
        self.way_back = Some(block);
    }

    /// Computes how many of `count` iterations a stage can have taken at its end.
    fn whole_rounds(&mut self, block: Block, count: Value, shape: Shape) -> Value {
        let candidate = self.candidate;
        let cursor = &mut self.cursor(block);
        let Some(skew) = skew(cursor, candidate, shape) else {
            return cursor.binary_int(Op::And, count, -i64::from(shape.lanes));
        };
        let from_boundary = cursor.binary(Op::Add, count, skew);
        let left = cursor.binary_int(Op::And, from_boundary, i64::from(shape.lanes) - 1);
        cursor.binary(Op::Sub, count, left)
    }

    /// Fills `entry` and leads on to `exit`, with a loop for the iterations from `first` to `end`.
    /// Gives the block before the loop, the two of it and the one after it.
    fn add_stage(
        &mut self,
        shape: Shape,
        entry: Block,
        exit: Block,
        [first, end]: [Value; 2],
    ) -> Outcome<[Block; 4]> {
        let candidate = self.candidate;
        let [setup, body, latch, after, early] = [(); 5].map(|()| self.function.add_block());
        let (so_far, is_alone) = (self.function[entry].params.clone(), self.has_one_stage);
        // A later stage has only what the first one leaves.
        let measured =
            candidate.usual_iterations.map(|it| weights::odds_of_rounds(it, shape.lanes));
        let is_first = self.function.as_constant(first) == Some(0);
        let odds = if is_first { measured.unwrap_or(ROUND_ODDS) } else { 1 };
        let has_rounds = match is_alone {
            true => self.function.int(Type::Bool, 1),
            false => self.cursor(entry).binary(Op::Ne, first, end),
        };
        self.branch(entry, has_rounds, odds, Edge::to(setup), Edge::with_args(exit, &so_far));
        self.function[body].unroll = 1;

        let mut emitter = Emitter::new(self.cursor(body), candidate, shape, setup, first);
        let iteration = emitter.carry(first);
        let round = emitter.fill_body(iteration, &so_far)?;
        let leaves_early = emitter.leaves_early()?;
        let next = next_round(&mut emitter, iteration)?;
        emitter.hand_on(&[iteration], &[next]);
        let [initial, again] =
            [0, 1].map(|side| emitter.carried.iter().map(|it| it[side]).collect::<ValueList>());
        let results = emitter.gather(after, &round.after, &so_far)?;
        let unfinished =
            leaves_early.map(|_| emitter.gather(early, &round.before, &so_far)).transpose()?;

        let known = self.function.as_signed(first).zip(self.function.as_signed(end));
        let goes_on =
            match known.is_some_and(|(first, end)| end.wrapping_sub(first) == shape.lanes.into()) {
                true => self.function.int(Type::Bool, 0),
                false => self.cursor(latch).binary(Op::Ne, next, end),
            };
        self.jump(setup, Edge::with_args(body, &initial));
        self.branch(latch, goes_on, odds, Edge::with_args(body, &again), Edge::to(after));
        self.jump(after, Edge::with_args(exit, &results));
        match (leaves_early, unfinished, self.way_back) {
            (Some(leaves), Some(mut args), Some(way_back)) => {
                let stays = self.cursor(body).unary(Op::Not, leaves);
                self.branch(body, stays, ROUND_ODDS, Edge::to(latch), Edge::to(early));
                args.push(iteration);
                self.jump(early, Edge::with_args(way_back, &args));
            }
            _ => {
                self.jump(body, Edge::to(latch));
                self.function.terminate(
                    early,
                    Node::new(Op::Unreachable, Type::Void, &[]),
                    [],
                    self.location,
                );
            }
        }
        Ok([setup, body, latch, after])
    }

    /// The edge on which the scalar loop takes over at an iteration. `block` has what is carried as parameters.
    fn resume(&mut self, block: Block, iteration: Value) -> Edge {
        let Candidate { scope, carried, .. } = self.candidate;
        let (so_far, params) =
            (self.function[block].params.clone(), self.function[scope.header()].params.clone());
        let cursor = &mut self.cursor(block);
        let resumed = |&param: &Value| match carried.iter().position(|it| it.param == param) {
            Some(index) => so_far[index],
            None => {
                let counter =
                    scope.counter(cursor.function, param).expect("all others are counters");
                scope.after(cursor, param, counter.step, iteration)
            }
        };
        Edge::with_args(scope.header(), &params.iter().map(resumed).collect::<ValueList>())
    }

    /// Makes the loop's own test for the last iteration that was taken. Gives the block that leaves.
    fn finish(&mut self, block: Block, taken: Value, count: Value) -> Option<Block> {
        let Candidate { scope, test, leftovers, .. } = self.candidate;
        let resumed = self.resume(block, taken);
        let Some(leftovers) = leftovers else {
            self.jump(block, resumed);
            return None;
        };
        let so_far = self.function[block].params.clone();
        let is_exact = self.candidate.is_count_exact;
        let cursor = &mut self.cursor(block);
        let last = cursor.binary_int(Op::Sub, taken, 1);
        let goes_on = if is_exact {
            cursor.binary(Op::Ne, taken, count)
        } else {
            test.goes_on(cursor, scope, last)
        };
        let left = |&(value, leftover): &(Value, Leftover)| match leftover {
            Leftover::Affine { stride } => scope.after(cursor, value, stride, last),
            Leftover::Reduced(index) => so_far[index],
        };
        let left: ValueList = leftovers.iter().map(left).collect();

        let done = self.function.add_block();
        let mut exit = self.function[scope.latch].edges[test.exit].clone().weighted(0);
        for &(value, _) in leftovers {
            let param = self.function.add_param(done, self.function.ty(value));
            exit.args.iter_mut().filter(|arg| **arg == value).for_each(|arg| *arg = param);
        }
        self.jump(done, exit);
        self.branch(block, goes_on, 1, resumed, Edge::with_args(done, &left));
        Some(done)
    }
}

/// If the rounds must be aligned, computes by how many iterations the first one is not.
fn skew(cursor: &mut Cursor<'_>, candidate: &Candidate<'_>, shape: Shape) -> Option<Value> {
    let load = candidate.memory.within_pages?;
    let address = checks::first_address(cursor, candidate, load);
    let index = cursor.binary_int(Op::LShr, address, load.size().ilog2().into());
    Some(cursor.binary_int(Op::And, index, i64::from(shape.lanes) - 1))
}

/// Computes the first iteration of the next round, once the rest of the body is made.
fn next_round(emitter: &mut Emitter<'_, '_>, iteration: Value) -> Outcome<Value> {
    let (candidate, shape) = (emitter.candidate, emitter.shape);
    let cursor = &mut emitter.before_loop();
    let lanes = cursor.int(Type::I64, shape.lanes.into());
    let Some(skew) = skew(cursor, candidate, shape) else {
        return Ok(emitter.cursor.binary(Op::Add, iteration, lanes));
    };
    let second = cursor.binary(Op::Sub, lanes, skew);
    // A sum or a vector of counters would be wrong after iterations that are taken twice.
    let carries_only_iteration = emitter.carried.len() == 1;
    require(
        carries_only_iteration,
        "it sums or counts while it searches an array of unknown size",
    )?;
    let next = emitter.carry(second);
    let after_next = emitter.cursor.binary(Op::Add, next, lanes);
    emitter.hand_on(&[next], &[after_next]);
    Ok(next)
}
