//! A loop whose iterations may run side by side: its shape, its count, and what it leaves behind.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Cursor, Function, Lanes, Op, Type, Value, VectorQuery, fold};

use super::affine::{Affine, Extension, Scope};
use super::memory::Memory;
use super::reductions::{self, Reduction};
use super::{Outcome, Refusal, require};
use crate::analysis::comparison::Comparison;
use crate::analysis::memory::alias::Oracle;
use crate::analysis::speculation::is_harmless_beside;
use crate::context::Context;

/// All arms run in each round, so a loop with more blocks or nodes would not pay.
const MOST_BLOCKS: usize = 12;
const MOST_NODES: usize = 256;
const NOT_COUNTED: &str = "the number of its iterations is not known when it starts";

/// What code after the loop gets from it.
#[derive(Clone, Copy)]
pub enum Leftover {
    Affine {
        stride: i64,
    },
    /// The result of the reduction with this index.
    Reduced(usize),
}

pub struct Candidate<'a> {
    pub scope: Scope<'a>,
    pub count: Count,
    pub memory: Memory,
    pub reductions: Vec<Reduction>,
    pub leftovers: Vec<(Value, Leftover)>,
    /// All that the addresses, the count and the leftovers rely on.
    pub extensions: Vec<Extension>,
    /// The narrowest lane that is loaded, stored or reduced.
    pub narrowest: Type,
    /// Whether the target has an instruction for products of 32-bit lanes.
    pub multiplies_words: bool,
    /// Whether it has one that sums neighbouring products, and one that sums bytes.
    pub sums_products: bool,
}

impl<'a> Candidate<'a> {
    /// Makes the tests that need to see only the loop.
    pub fn find(
        function: &Function,
        cx: &Context<'_>,
        cfg: &'a Cfg,
        id: Loop,
    ) -> Outcome<Candidate<'a>> {
        let scope = simple_loop(function, cfg, id)?;
        let mut extensions = Vec::new();
        let count =
            Count::of(function, &scope, &mut extensions).ok_or(Refusal::Because(NOT_COUNTED))?;
        require(
            cx.options.vectorize_eagerly || count.constant.is_some(),
            "it would need a scalar loop for its last iterations, which only -O3 allows",
        )?;
        check_nodes(function, &scope)?;
        check_traps(function, &scope)?;
        let reductions = reductions::find(function, &scope, cx.options.reassociate_floats)?;
        let memory = Memory::of(function, &scope, &mut extensions)?;
        let lanes =
            memory.accesses.iter().map(|it| it.lane).chain(reductions.iter().map(|it| it.lane));
        let narrowest =
            lanes.min_by_key(|lane| lane.bytes()).ok_or(Refusal::Because("it only counts"))?;
        let product = VectorQuery::new(Op::Lanewise, Type::V128, Lanes::each(Op::Mul, Type::I32));
        let multiplies_words = cx.vector_cost(&product).is_some_and(|cost| cost.size == 1);
        Ok(Candidate {
            scope,
            count,
            memory,
            reductions,
            leftovers: Vec::new(),
            extensions,
            narrowest,
            multiplies_words,
            sums_products: cx.target.vectors.is_some_and(|vectors| vectors.sums_products()),
        })
    }

    /// Makes the other tests. `results` are the loop's values that other blocks use.
    pub fn complete(
        &mut self,
        function: &Function,
        cx: &Context<'_>,
        oracle: &Oracle<'_>,
        mut results: Vec<Value>,
    ) -> Outcome<()> {
        let exit = &function[self.scope.latch].edges[self.count.exit];
        results.extend(exit.args.iter().filter(|&&arg| !self.scope.is_fixed(function, arg)));
        results.sort_unstable();
        results.dedup();
        for value in results {
            let leftover = self.leftover(function, value);
            let leftover = leftover
                .ok_or(Refusal::Because("a value of its last iteration is used after it"))?;
            self.leftovers.push((value, leftover));
        }
        self.extensions.sort_unstable_by_key(|extension| extension.value);
        self.extensions.dedup();
        self.memory.find_dependences(function, oracle)?;
        require(
            cx.options.vectorize_eagerly || self.memory.overlaps.is_empty(),
            "it would need a check that its arrays do not overlap, which only -O3 allows",
        )
    }

    fn leftover(&mut self, function: &Function, value: Value) -> Option<Leftover> {
        if let Some(index) = self.reductions.iter().position(|it| it.next == value) {
            return Some(Leftover::Reduced(index));
        }
        let affine = Affine::of(function, &self.scope, value)?;
        self.extensions.extend(affine.extensions);
        Some(Leftover::Affine { stride: affine.stride })
    }

    /// The most iterations that may run together: a power of two.
    pub fn most_lanes(&self, cx: &Context<'_>) -> u32 {
        let fitting = match self.count.constant {
            Some(count) if cx.options.vectorize_eagerly => count.ilog2(),
            Some(count) => count.trailing_zeros(),
            None => u32::MAX,
        };
        self.memory.safe_lanes.min(1 << fitting.min(u32::BITS - 1))
    }
}

fn simple_loop<'a>(function: &Function, cfg: &'a Cfg, id: Loop) -> Outcome<Scope<'a>> {
    let blocks = cfg.loops().blocks(id);
    require(blocks.len() <= MOST_BLOCKS, "it has too many branches")?;
    let latch = cfg.latches(id).next().expect("a loop has a latch").block;
    let goes_onward = |&block: &keel_ir::Block| {
        matches!(function.terminator(block).op, Op::Jump | Op::Branch)
            && function
                .successors(block)
                .all(|next| cfg.loops().contains(id, next) && !cfg.is_back_edge(block, next))
    };
    let is_simple = blocks.iter().filter(|&&block| block != latch).all(goes_onward);
    require(
        is_simple && cfg.latches(id).count() == 1,
        "it has a switch, or leaves an iteration early",
    )?;
    let preheader = cfg.preheader(id).ok_or(Refusal::Because("it has several entries"))?;
    require(function.terminator(preheader).op == Op::Jump, "it is entered by a computed jump")?;
    Ok(Scope { cfg, id, preheader, latch })
}

fn check_nodes(function: &Function, scope: &Scope<'_>) -> Outcome<()> {
    let values = scope.blocks().iter().flat_map(|&block| &function[block].nodes);
    require(values.clone().count() <= MOST_NODES, "it is too large")?;
    for node in values.map(|&value| &function[value]) {
        require(!node.ty.is_vector(), "it works on vectors already")?;
        match node.op {
            Op::Load | Op::Store => {
                require(node.is_plain_access(), "it has a volatile or atomic access")?
            }
            Op::Call => return Err(Refusal::Because("it contains a call")),
            op if op.is_division() && function.as_signed(node.arg(1)).is_some_and(|it| it > 1) => {}
            _ if node.is_free() && (node.ty == Type::Bool || node.ty.as_lane().is_some()) => {}
            op => return Err(Refusal::Operation(op, node.ty)),
        }
    }
    Ok(())
}

/// All arms run for all lanes.
fn check_traps(function: &Function, scope: &Scope<'_>) -> Outcome<()> {
    let nodes = |always: bool| {
        let blocks = scope.blocks().iter().filter(move |&&it| scope.always_runs(it) == always);
        blocks.flat_map(|&block| &function[block].nodes).copied()
    };
    let guards: Vec<Value> = nodes(true).filter(|&it| function[it].op.signals()).collect();
    let mut guarded = nodes(false).map(|it| &function[it]).filter(|node| node.is_free());
    require(
        guarded.all(|node| is_harmless_beside(function, node, &guards)),
        "a floating-point operation under a condition may trap, unless -fno-trapping-math is given",
    )
}

/// How often a loop runs, from the test that ends each iteration. If the tested value can wrap
/// around, the loop may run more often than this says, but never less.
pub struct Count {
    /// The index of the latch's edge that leaves.
    pub exit: usize,
    stays: Comparison,
    tested: Value,
    stride: i64,
    pub constant: Option<u64>,
}

impl Count {
    fn of(
        function: &Function,
        scope: &Scope<'_>,
        extensions: &mut Vec<Extension>,
    ) -> Option<Count> {
        let branch = Some(function.terminator(scope.latch)).filter(|node| node.op == Op::Branch)?;
        let exit =
            function.successors(scope.latch).position(|next| !scope.blocks().contains(&next))?;
        let stays = Comparison::of(function, branch.arg(0), exit == 1)?;
        let is_left = scope.is_fixed(function, stays.right);
        let (tested, bound) =
            if is_left { (stays.left, stays.right) } else { (stays.right, stays.left) };
        let (first, limit) =
            (Affine::of(function, scope, tested)?, Affine::of(function, scope, bound)?);
        let approaches =
            stays.op == Op::Ne || (stays.op != Op::Eq && is_left == (first.stride > 0));
        if !scope.is_fixed(function, bound) || first.stride == 0 || !approaches {
            return None;
        }
        let mut count = Count { exit, stays, tested, stride: first.stride, constant: None };
        count.constant = count.between(function.ty(tested), &first, &limit);
        extensions.extend(first.extensions);
        Some(count)
    }

    /// What is taken from the distance before it is divided by the stride, and added afterwards.
    fn corrections(&self) -> (i64, i64) {
        match self.stays.op {
            Op::Ne => (0, 1),
            Op::SLt | Op::ULt => (1, 2),
            _ => (0, 2),
        }
    }

    fn between(&self, ty: Type, first: &Affine, limit: &Affine) -> Option<u64> {
        let (low, high) = if self.stride > 0 { (first, limit) } else { (limit, first) };
        let [low, high] = [low, high].map(|it| it.constant as u128 & ty.mask());
        let is_sure = self.stays.op == Op::Ne
            || (first.terms.is_empty() && fold::binary(self.stays.op, ty, low, high) == Some(1));
        let (taken, added) = self.corrections();
        let distance = (high.wrapping_sub(low).wrapping_sub(taken as u128) & ty.mask()) as u64;
        (distance / self.stride.unsigned_abs())
            .checked_add(added as u64)
            .filter(|_| is_sure && first.terms == limit.terms)
    }

    /// Computes the count as an `I64`, and the condition under which it is right.
    pub fn compute(&self, cursor: &mut Cursor<'_>, scope: &Scope<'_>) -> (Value, Value) {
        let always = cursor.int(Type::Bool, 1);
        if let Some(count) = self.constant {
            return (cursor.constant(Type::I64, count.into()), always);
        }
        let [left, right] = [self.stays.left, self.stays.right].map(|it| scope.first(cursor, it));
        let is_right = if self.stays.op == Op::Ne {
            always
        } else {
            cursor.binary(self.stays.op, left, right)
        };
        let ty = cursor.ty(left).as_lane().expect("an affine value fits a lane");
        let [left, right] = [left, right].map(|it| cursor.convert(Op::Bitcast, ty, it));
        let left_is_low = (self.tested == self.stays.left) == (self.stride > 0);
        let distance = if left_is_low {
            cursor.binary(Op::Sub, right, left)
        } else {
            cursor.binary(Op::Sub, left, right)
        };
        let (taken, added) = self.corrections();
        let distance = cursor.binary_int(Op::Sub, distance, taken);
        let distance = cursor.convert(Op::ZeroExtend, Type::I64, distance);
        let steps = cursor.binary_int(Op::UDiv, distance, self.stride.wrapping_abs());
        (cursor.binary_int(Op::Add, steps, added), is_right)
    }

    /// Computes whether the loop goes on after the iteration with this number.
    pub fn goes_on(&self, cursor: &mut Cursor<'_>, scope: &Scope<'_>, iteration: Value) -> Value {
        let tested = scope.after(cursor, self.tested, self.stride, iteration);
        let [left, right] = [self.stays.left, self.stays.right]
            .map(|it| if it == self.tested { tested } else { it });
        cursor.binary(self.stays.op, left, right)
    }
}
