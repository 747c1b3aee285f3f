//! A loop whose iterations may run side by side: its shape, its count, and what it leaves behind.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Function, Lanes, Op, Type, Value, VectorQuery};

use super::memory::Memory;
use super::reductions::{self, Reduction};
use super::widths::Widths;
use super::{Outcome, Refusal, require};
use crate::analysis::loops::{CanonicalLoop, ExitTest, Extension, LoopFacts};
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
    pub scope: CanonicalLoop<'a>,
    /// What ends each iteration.
    pub test: ExitTest,
    pub memory: Memory,
    pub reductions: Vec<Reduction>,
    pub leftovers: Vec<(Value, Leftover)>,
    /// All that the addresses, the count and the leftovers rely on.
    pub extensions: Vec<Extension>,
    /// The narrowest lane that is loaded, stored or reduced.
    pub narrowest: Type,
    pub widths: Widths,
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
        let facts = cx.loop_facts(function, cfg);
        let test = facts.exit_tests(function, id).iter().find(|it| it.block == scope.latch);
        let test = test.filter(|it| it.approaches_limit()).ok_or(Refusal::Because(NOT_COUNTED))?;
        let mut extensions = test.recurrence.extensions.to_vec();
        require(
            cx.options.vectorize_eagerly || test.count.is_some(),
            "it would need a scalar loop for its last iterations, which only -O3 allows",
        )?;
        check_nodes(function, &scope)?;
        check_traps(function, &scope)?;
        let reductions = reductions::find(function, &scope, cx.options.reassociate_floats)?;
        let memory = Memory::of(function, &facts, &scope, &mut extensions)?;
        let lanes =
            memory.accesses.iter().map(|it| it.lane).chain(reductions.iter().map(|it| it.lane));
        let narrowest =
            lanes.min_by_key(|lane| lane.bytes()).ok_or(Refusal::Because("it only counts"))?;
        let product = VectorQuery::new(Op::Lanewise, Type::V128, Lanes::each(Op::Mul, Type::I32));
        let multiplies_words = cx.vector_cost(&product).is_some_and(|cost| cost.size == 1);
        Ok(Candidate {
            scope,
            test: test.clone(),
            memory,
            reductions,
            leftovers: Vec::new(),
            extensions,
            narrowest,
            widths: Widths::default(),
            multiplies_words,
            sums_products: cx
                .target
                .lowering
                .vectors
                .is_some_and(|vectors| vectors.sums_products()),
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
        let exit = &function[self.scope.latch].edges[self.test.exit];
        results.extend(exit.args.iter().filter(|&&arg| !self.scope.is_fixed(function, arg)));
        results.sort_unstable();
        results.dedup();
        for value in results {
            let leftover = self.leftover(function, &cx.loop_facts(function, self.scope.cfg), value);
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
        )?;
        let values = cx.values(function, self.scope.cfg);
        self.widths = Widths::compute(function, &values, &self.scope, self.narrowest);
        Ok(())
    }

    fn leftover(
        &mut self,
        function: &Function,
        facts: &LoopFacts,
        value: Value,
    ) -> Option<Leftover> {
        if let Some(index) = self.reductions.iter().position(|it| it.next == value) {
            return Some(Leftover::Reduced(index));
        }
        let recurrence = facts.recurrence(function, self.scope.id, value)?;
        self.extensions.extend(recurrence.extensions);
        Some(Leftover::Affine { stride: recurrence.stride.as_constant()? })
    }

    /// The most iterations that may run together: a power of two.
    pub fn most_lanes(&self, cx: &Context<'_>) -> u32 {
        let fitting = match self.test.count {
            Some(count) if cx.options.vectorize_eagerly => count.ilog2(),
            Some(count) => count.trailing_zeros(),
            None => u32::MAX,
        };
        self.memory.safe_lanes.min(1 << fitting.min(u32::BITS - 1))
    }
}

fn simple_loop<'a>(function: &Function, cfg: &'a Cfg, id: Loop) -> Outcome<CanonicalLoop<'a>> {
    let blocks = cfg.loops().blocks(id);
    require(blocks.len() <= MOST_BLOCKS, "it has too many branches")?;
    let scope =
        CanonicalLoop::of(function, cfg, id).ok_or(Refusal::Because("it has several entries"))?;
    let goes_onward = |&block: &keel_ir::Block| {
        matches!(function.terminator(block).op, Op::Jump | Op::Branch)
            && function
                .successors(block)
                .all(|next| cfg.loops().contains(id, next) && !cfg.is_back_edge(block, next))
    };
    let is_simple = blocks.iter().filter(|&&block| block != scope.latch).all(goes_onward);
    require(is_simple, "it has a switch, or leaves an iteration early")?;
    Ok(scope)
}

fn check_nodes(function: &Function, scope: &CanonicalLoop<'_>) -> Outcome<()> {
    let values = scope.blocks().iter().flat_map(|&block| &function[block].nodes);
    require(values.clone().count() <= MOST_NODES, "it is too large")?;
    for node in values.map(|&value| &function[value]) {
        require(!node.ty.is_vector(), "it works on vectors already")?;
        match node.op {
            Op::Load | Op::Store => {
                require(node.is_plain_access(), "it has a volatile or atomic access")?
            }
            Op::Call => return Err(Refusal::Because("it contains a call")),
            Op::Freeze => return Err(Refusal::Operation(node.op, node.ty)),
            op if op.is_division() && function.as_signed(node.arg(1)).is_some_and(|it| it > 1) => {}
            _ if node.is_free() && (node.ty == Type::Bool || node.ty.as_lane().is_some()) => {}
            op => return Err(Refusal::Operation(op, node.ty)),
        }
    }
    Ok(())
}

/// All arms run for all lanes.
fn check_traps(function: &Function, scope: &CanonicalLoop<'_>) -> Outcome<()> {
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
