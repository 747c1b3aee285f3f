//! Counters of loops, and what they say about how often a loop runs.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, Flags, Function, Op, Value, fold};

use super::comparison::Comparison;

/// A parameter of a loop's header that every iteration steps by one constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub param: Value,
    /// The parameter's place in the header.
    pub index: usize,
    pub next: Value,
    pub step: i64,
}

impl Counter {
    pub fn at(function: &Function, cfg: &Cfg, id: Loop, index: usize) -> Option<Counter> {
        let param = function[cfg.loops().header(id)].params[index];
        let mut args = cfg.latches(id).map(|latch| latch.edge_in(function).args[index]);
        let next = args.next().filter(|&first| args.all(|other| other == first))?;
        let node = &function[next];
        if !matches!(node.op, Op::Add | Op::PtrAdd) || node.arg(0) != param {
            return None;
        }
        function.as_signed(node.arg(1)).filter(|&step| step != 0).map(|step| Counter {
            param,
            index,
            next,
            step,
        })
    }

    /// The counter that `value` is, before its step or after it.
    fn behind(function: &Function, cfg: &Cfg, id: Loop, value: Value) -> Option<Counter> {
        let node = &function[value];
        let param = if matches!(node.op, Op::Add | Op::PtrAdd) { node.arg(0) } else { value };
        let index = function.param_index(cfg.loops().header(id), param)?;
        Counter::at(function, cfg, id, index)
            .filter(|counter| value == counter.param || value == counter.next)
    }

    /// Whether stepping all the way around is undefined: it gives poison, or leaves the object.
    fn cannot_wrap(&self, function: &Function) -> bool {
        let node = &function[self.next];
        node.op == Op::PtrAdd
            || node.flags().intersects(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP)
    }
}

/// A test of a counter against a fixed bound, which every iteration makes.
#[derive(Clone, Copy, Debug)]
pub struct ExitTest {
    pub block: Block,
    pub counter: Counter,
    /// What holds as long as the loop goes on.
    pub stays: Comparison,
    counter_is_left: bool,
}

pub fn exit_tests<'a>(
    function: &'a Function,
    cfg: &'a Cfg,
    id: Loop,
) -> impl Iterator<Item = ExitTest> + 'a {
    let last_common =
        cfg.latches(id).map(|latch| latch.block).reduce(|a, b| cfg.dominators().common(a, b));
    let always_run = std::iter::successors(last_common, |&block| cfg.dominators().parent(block));
    always_run
        .take_while(move |&block| cfg.loops().contains(id, block))
        .filter_map(move |block| ExitTest::in_block(function, cfg, id, block))
}

impl ExitTest {
    fn in_block(function: &Function, cfg: &Cfg, id: Loop, block: Block) -> Option<ExitTest> {
        let terminator = Some(function.terminator(block)).filter(|node| node.op == Op::Branch)?;
        let stays_on = |index: usize| cfg.loops().contains(id, function[block].edges[index].target);
        if stays_on(0) == stays_on(1) {
            return None;
        }
        let stays = Comparison::of(function, terminator.arg(0), stays_on(0))?;
        let is_fixed = |value: Value| !cfg.loops().contains(id, function.block_of(value));
        let counter_is_left = is_fixed(stays.right);
        let (tested, bound) =
            if counter_is_left { (stays.left, stays.right) } else { (stays.right, stays.left) };
        let counter = Counter::behind(function, cfg, id, tested).filter(|_| is_fixed(bound))?;
        Some(ExitTest { block, counter, stays, counter_is_left })
    }

    fn tested_and_bound(&self) -> (Value, Value) {
        if self.counter_is_left {
            (self.stays.left, self.stays.right)
        } else {
            (self.stays.right, self.stays.left)
        }
    }

    /// Whether the test is sure to fail in the end, wherever the counter starts.
    pub fn must_fail(&self, function: &Function) -> bool {
        let stride = self.counter.step.unsigned_abs();
        // An odd step visits every value; any step lands in a range that is at least as long.
        let leaving = self.stays.negated().range(function).map(|(_, range)| range.span);
        self.counter.cannot_wrap(function)
            || leaving.is_some_and(|span| span >= stride - 1)
            || (stride % 2 == 1 && !matches!(self.stays.op, Op::SLe | Op::ULe))
    }

    /// How often the test runs if no other exit is taken, when that is a constant of at most `limit`.
    pub fn count(&self, function: &Function, start: Value, limit: u32) -> Option<u32> {
        let ((tested, bound), ty) = (self.tested_and_bound(), function.ty(start));
        let (start, bound) = (function.as_constant(start)?, function.as_constant(bound)?);
        (1..=limit).find(|&run| {
            let steps = run - u32::from(tested == self.counter.param);
            let counter = start
                .wrapping_add_signed(i128::from(self.counter.step) * i128::from(steps))
                & ty.mask();
            let (left, right) =
                if self.counter_is_left { (counter, bound) } else { (bound, counter) };
            fold::binary(self.stays.op, ty, left, right) == Some(0)
        })
    }
}

/// The least and the greatest value of a counter that climbs from one constant to another.
pub fn counter_range(
    function: &Function,
    cfg: &Cfg,
    id: Loop,
    counter: Counter,
) -> Option<(i64, i64)> {
    let entry = cfg.preheader(id).and_then(|_| cfg.entries(id).next())?;
    let start = function.as_signed(entry.edge_in(function).args[counter.index])?;
    let bound = |test: ExitTest| {
        let bound = function.as_signed(test.stays.right).filter(|&bound| bound > start)?;
        let is_reached = match test.stays.op {
            Op::Ne => (bound - start) % counter.step == 0,
            op => matches!(op, Op::SLt | Op::ULt),
        };
        (test.stays.left == counter.next && is_reached).then_some(bound)
    };
    (start >= 0 && counter.step > 0).then_some(())?;
    Some((start, exit_tests(function, cfg, id).find_map(bound)? - 1))
}

/// Whether a loop that has no effect may be taken to end.
pub fn is_known_to_end(function: &Function, cfg: &Cfg, id: Loop) -> bool {
    function[cfg.loops().header(id)].must_progress
        || exit_tests(function, cfg, id).any(|test| test.must_fail(function))
}

/// The source of each back edge that closes a cycle which is not known to end.
pub fn endless_back_edges(function: &Function, cfg: &Cfg) -> Vec<Block> {
    let ends: Vec<bool> = cfg.loops().all().map(|id| is_known_to_end(function, cfg, id)).collect();
    let closes_endless_cycle = |source: Block, target: Block| {
        let natural =
            || cfg.loops().headed_by(target).filter(|&id| cfg.loops().contains(id, source));
        cfg.is_back_edge(source, target) && !natural().is_some_and(|id| ends[id.as_u32() as usize])
    };
    let sources = cfg.order().iter().copied();
    sources
        .filter(|&source| {
            function.successors(source).any(|target| closes_endless_cycle(source, target))
        })
        .collect()
}
