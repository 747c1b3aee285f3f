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
use super::idioms::WideningSum;
use super::lanes::{Emitter, Shape};
use super::memory::Overlap;
use super::reductions::Reduction;
use super::{Outcome, require, transfers};
use crate::analysis::loops::Extension;
use crate::analysis::throughput;
use crate::context::Context;
use crate::edit::Cloner;

/// The odds that the checks pass, and that the first stage takes one more round.
const LIKELY: u32 = 15;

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
    let bounds = [0, 2 * shape.lanes].map(|number| builder.function.int(Type::I64, number.into()));
    let [setup, body, after] = builder.add_stage(shape, entry, exit, bounds)?;
    let [setup, round, after] = throughput::of_live_nodes(function, cx, [setup, body, after]);
    Ok(StageCost { round, once: setup + after })
}

/// Vector code that nothing leads to yet.
pub struct Replacement {
    checks: Block,
    /// Its parameters are the candidate's leftovers.
    done: Block,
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
        let (count, is_safe) = builder.check(checks, shapes);
        let is_sure = builder.function.as_constant(is_safe) == Some(1);
        require(
            is_sure || cx.options.vectorize_eagerly,
            "it would need a check at run time, which only -O3 allows",
        )?;
        let scalar = builder.function[candidate.scope.preheader].edges[0].clone();
        let start = |param| candidate.scope.start(builder.function, param);
        let starts: ValueList =
            candidate.reductions.iter().filter_map(|it| start(it.param)).collect();
        builder.branch(checks, is_safe, LIKELY, Edge::with_args(entry, &starts), scalar);

        let mut taken = builder.function.int(Type::I64, 0);
        for &shape in shapes {
            let end = builder.cursor(checks).binary_int(Op::And, count, -i64::from(shape.lanes));
            let next = builder.new_join();
            builder.add_stage(shape, entry, next, [taken, end])?;
            (entry, taken) = (next, end);
        }
        let done = builder.finish(entry, taken);
        let blocks = function.blocks_since(first_block);
        let size = blocks.map(|block| cx.costs.block(function, block).size).sum();
        Ok(Replacement { checks, done, size })
    }

    pub fn link(self, function: &mut Function, candidate: &Candidate<'_>, cloner: &mut Cloner) {
        function[candidate.scope.preheader].edges[0] = Edge::to(self.checks);
        for (&(original, _), &copy) in candidate.leftovers.iter().zip(&function[self.done].params) {
            cloner.note_copy(original, copy);
        }
    }
}

struct Builder<'a, 'f> {
    function: &'f mut Function,
    candidate: &'a Candidate<'a>,
    location: Location,
}

impl<'a, 'f> Builder<'a, 'f> {
    fn new(function: &'f mut Function, candidate: &'a Candidate<'a>) -> Self {
        let location = function.location(function[candidate.scope.latch].terminator).detached();
        Builder { function, candidate, location }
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

    /// A block whose parameters are the reductions so far.
    fn new_join(&mut self) -> Block {
        let block = self.function.add_block();
        for reduction in &self.candidate.reductions {
            self.function.add_param(block, reduction.lane);
        }
        block
    }

    /// Computes the number of iterations, and whether the stages may run.
    fn check(&mut self, block: Block, shapes: &[Shape]) -> (Value, Value) {
        let candidate = self.candidate;
        let cursor = &mut self.cursor(block);
        let (count, is_counted) = candidate.test.compute(cursor, &candidate.scope);
        let fewest = cursor.int(Type::I64, shapes[shapes.len() - 1].lanes.into());
        let mut conditions = vec![is_counted, cursor.binary(Op::ULe, fewest, count)];
        let last = cursor.binary_int(Op::Sub, count, 1);
        for extension in &candidate.extensions {
            conditions.push(does_not_wrap(cursor, candidate, extension, last));
        }
        for overlap in &candidate.memory.overlaps {
            conditions.push(are_apart(cursor, candidate, overlap, shapes[0].lanes, last));
        }
        let is_safe = conditions.into_iter().reduce(|a, b| cursor.binary(Op::And, a, b));
        (count, is_safe.expect("there are some"))
    }

    /// Fills `entry` and leads on to `exit`, with a loop for the iterations from `first` to `end`.
    /// Gives the blocks before the loop, of it and after it.
    fn add_stage(
        &mut self,
        shape: Shape,
        entry: Block,
        exit: Block,
        [first, end]: [Value; 2],
    ) -> Outcome<[Block; 3]> {
        let candidate = self.candidate;
        let [setup, body, after] = [(); 3].map(|()| self.function.add_block());
        let so_far = self.function[entry].params.clone();
        // A later stage has only what the first one leaves.
        let odds = if self.function.as_constant(first) == Some(0) { LIKELY } else { 1 };
        let has_rounds = self.cursor(entry).binary(Op::Ne, first, end);
        self.branch(entry, has_rounds, odds, Edge::to(setup), Edge::with_args(exit, &so_far));

        let mut emitter = Emitter::new(self.cursor(body), candidate, shape, setup, first);
        let iteration = emitter.carry(first);
        let sums = fill_body(&mut emitter, iteration, &so_far)?;
        let next = emitter.cursor.binary_int(Op::Add, iteration, shape.lanes.into());
        emitter.carried[0][1] = next;
        let mut goes_on = emitter.cursor.binary(Op::Ne, next, end);
        let [initial, again] =
            [0, 1].map(|side| emitter.carried.iter().map(|it| it[side]).collect::<ValueList>());
        let known = self.function.as_signed(first).zip(self.function.as_signed(end));
        if known.is_some_and(|(first, end)| end.wrapping_sub(first) == shape.lanes.into()) {
            goes_on = self.function.int(Type::Bool, 0);
        }
        self.jump(setup, Edge::with_args(body, &initial));
        self.branch(body, goes_on, odds, Edge::with_args(body, &again), Edge::to(after));

        let reductions = candidate.reductions.iter().zip(&sums);
        let results: ValueList =
            reductions.map(|(it, parts)| it.gather(&mut self.cursor(after), parts)).collect();
        self.jump(after, Edge::with_args(exit, &results));
        Ok([setup, body, after])
    }

    /// Makes the loop's own test for the last iteration that was taken. Gives the block that leaves.
    fn finish(&mut self, block: Block, taken: Value) -> Block {
        let Candidate { scope, test, reductions, leftovers, .. } = self.candidate;
        let (reduced, params) =
            (self.function[block].params.clone(), self.function[scope.header()].params.clone());
        let cursor = &mut self.cursor(block);
        let resumed = |&param: &Value| match reductions.iter().position(|it| it.param == param) {
            Some(index) => reduced[index],
            None => {
                let counter =
                    scope.counter(cursor.function, param).expect("all others are counters");
                scope.after(cursor, param, counter.step, taken)
            }
        };
        let resumed: ValueList = params.iter().map(resumed).collect();
        let last = cursor.binary_int(Op::Sub, taken, 1);
        let goes_on = test.goes_on(cursor, scope, last);
        let left = |&(value, leftover): &(Value, Leftover)| match leftover {
            Leftover::Affine { stride } => scope.after(cursor, value, stride, last),
            Leftover::Reduced(index) => reduced[index],
        };
        let left: ValueList = leftovers.iter().map(left).collect();

        let done = self.function.add_block();
        let mut exit = self.function[scope.latch].edges[test.exit].clone().weighted(0);
        for &(value, _) in leftovers {
            let param = self.function.add_param(done, self.function.ty(value));
            exit.args.iter_mut().filter(|arg| **arg == value).for_each(|arg| *arg = param);
        }
        self.jump(done, exit);
        self.branch(
            block,
            goes_on,
            1,
            Edge::with_args(scope.header(), &resumed),
            Edge::with_args(done, &left),
        );
        done
    }
}

/// Gives the parts of each reduction after a round.
fn fill_body(
    emitter: &mut Emitter<'_, '_>,
    iteration: Value,
    so_far: &[Value],
) -> Outcome<Vec<ValueList>> {
    let Candidate { scope, memory, reductions, .. } = emitter.candidate;
    let mut slot = emitter.carried.len();
    let widenings: Vec<_> = reductions.iter().map(|it| emitter.as_widening_sum(it)).collect();
    for ((reduction, &start), widening) in reductions.iter().zip(so_far).zip(&widenings) {
        let (ty, count) =
            emitter.shape.parts(widening.map_or(reduction.lane, WideningSum::narrow_lane))?;
        let initial = reduction.spread(&mut emitter.before_loop(), start, ty, count);
        let parts = initial.into_iter().map(|part| emitter.carry(part)).collect();
        emitter.made.insert((reduction.param, reduction.lane), parts);
    }
    let mut lines = Vec::new();
    for (index, line) in memory.lines.all.iter().enumerate() {
        let start = scope.first(&mut emitter.before_loop(), line.address);
        let distance = emitter.cursor.binary_int(Op::Mul, iteration, memory.stride(index));
        lines.push(emitter.cursor.binary(Op::PtrAdd, start, distance));
    }
    transfers::emit(emitter, &lines)?;
    let next = |(reduction, widening): (&Reduction, _)| match widening {
        Some(sum) => emitter.add_widening(sum, reduction),
        None => emitter.lanes(reduction.next, reduction.lane),
    };
    let sums = reductions.iter().zip(widenings).map(next).collect::<Outcome<Vec<_>>>()?;
    for &part in sums.iter().flatten() {
        emitter.carried[slot][1] = part;
        slot += 1;
    }
    Ok(sums)
}

fn does_not_wrap(
    cursor: &mut Cursor<'_>,
    candidate: &Candidate<'_>,
    extension: &Extension,
    last: Value,
) -> Value {
    let node = cursor.function[extension.value];
    let (narrow, is_signed) = (cursor.ty(node.arg(0)), node.op == Op::SignExtend);
    let first = candidate.scope.first(cursor, node.arg(0));
    let first = cursor.resize(Type::I64, first, is_signed);
    let distance = cursor.binary_int(Op::Mul, last, extension.stride);
    let end = cursor.binary(Op::Add, first, distance);
    let wrapped = cursor.convert(Op::Truncate, narrow, end);
    let wrapped = cursor.resize(Type::I64, wrapped, is_signed);
    let fits = cursor.binary(Op::Eq, wrapped, end);
    // With more iterations, the distance itself might wrap.
    let is_short = cursor.binary_int(Op::ULe, last, i32::MAX.into());
    cursor.binary(Op::And, fits, is_short)
}

fn are_apart(
    cursor: &mut Cursor<'_>,
    candidate: &Candidate<'_>,
    overlap: &Overlap,
    lanes: u32,
    last: Value,
) -> Value {
    let memory = &candidate.memory;
    let strides = overlap.lines.map(|line| memory.stride(line));
    let [first, second] = overlap.lines.map(|line| {
        let address = candidate.scope.first(cursor, memory.lines.all[line].address);
        cursor.convert(Op::Bitcast, Type::I64, address)
    });
    // The harmful distances are those of `range`, and for each iteration a step further each way.
    let (range, below, above) = if strides[0] == strides[1] {
        (memory.harmful_range(overlap, lanes), 0, 0)
    } else {
        let [a, b] = overlap.lines.map(|line| memory.extent(line));
        let (below, above) =
            (strides[1].max(0) - strides[0].min(0), strides[0].max(0) - strides[1].min(0));
        (a.start - b.end + 1..a.end - b.start, below, above)
    };
    let distance = cursor.binary(Op::Sub, second, first);
    let distance = cursor.binary_int(Op::Sub, distance, range.start);
    let [below, growth] = [below, below + above].map(|step| cursor.binary_int(Op::Mul, last, step));
    let past_lowest = cursor.binary(Op::Add, distance, below);
    let length = cursor.binary_int(Op::Add, growth, range.end - range.start);
    cursor.binary(Op::ULe, length, past_lowest)
}
