//! A loop whose iterations may run side by side: its shape, its count, and what it leaves behind.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, Function, Lanes, Op, Type, Value, VectorQuery};

use super::memory::Memory;
use super::reductions;
use super::widths::Widths;
use super::{Outcome, Refusal, require};
use crate::analysis::loops::{CanonicalLoop, Carried, ExitTest, Extension, LoopFacts};
use crate::analysis::memory::alias::Oracle;
use crate::analysis::speculation::is_harmless_beside;
use crate::context::Context;

/// All arms run in each round, so a loop with more blocks or nodes would not pay.
const MOST_BLOCKS: usize = 12;
const MOST_NODES: usize = 256;
/// The iterations for each call of the function that are worth the size of vector code.
const LEAST_FREQUENCY: f32 = 0.25;
const NOT_COUNTED: &str = "the number of its iterations is not known when it starts";

/// What code after the loop gets from it.
#[derive(Clone, Copy)]
pub enum Leftover {
    Affine {
        stride: i64,
    },
    /// What is carried in the parameter with this index.
    Reduced(usize),
}

pub struct Candidate<'a> {
    pub scope: CanonicalLoop<'a>,
    /// What ends each iteration.
    pub test: ExitTest,
    pub is_count_exact: bool,
    /// The most iterations that there can be.
    pub most_iterations: u64,
    /// For each entry, if they were measured.
    pub usual_iterations: Option<u64>,
    /// Whether any saving is worth the code.
    pub is_eager: bool,
    /// The other edges that leave, each by its block and index. The scalar loop takes the round that would.
    pub early_exits: Vec<(Block, usize)>,
    /// The operations under a condition whose other lanes must get harmless operands.
    pub guarded: Vec<Value>,
    pub memory: Memory,
    pub carried: Vec<Carried>,
    /// `None` if the scalar loop must run the last iteration, to leave the right values behind.
    pub leftovers: Option<Vec<(Value, Leftover)>>,
    /// All that the addresses, the count and the leftovers rely on.
    pub extensions: Vec<Extension>,
    /// The narrowest lane that is loaded, stored or reduced.
    pub narrowest: Type,
    pub widths: Widths,
    /// Whether the target has an instruction for products of 32-bit lanes.
    pub multiplies_words: bool,
    /// Whether it has one that sums neighbouring products, and one that sums bytes.
    pub sums_products: bool,
    pub packs_clamped_lanes: bool,
}

impl<'a> Candidate<'a> {
    /// Makes the tests that need to see only the loop.
    pub fn find(
        function: &Function,
        cx: &Context<'_>,
        cfg: &'a Cfg,
        id: Loop,
    ) -> Outcome<Candidate<'a>> {
        let (scope, early_exits) = simple_loop(function, cfg, id)?;
        let facts = cx.loop_facts(function, cfg);
        let test = facts.exit_tests(function, id).iter().find(|it| it.block == scope.latch);
        let test = test.filter(|it| it.approaches_limit()).ok_or(Refusal::Because(NOT_COUNTED))?;
        let mut extensions = test.recurrence.extensions.to_vec();
        check_nodes(function, &scope)?;
        let guarded = guarded_nodes(function, &scope, !early_exits.is_empty())?;
        let carried = reductions::find(function, &scope, cx.options.reassociate_floats)?;
        let memory = Memory::of(function, &facts, &scope, &mut extensions)?;
        check_early_exits(function, &early_exits, &memory, &carried)?;
        let frequencies = cx.frequencies(function, cfg);
        let frequency = frequencies.block(scope.header());
        let is_eager = cx.options.vectorize_eagerly || cx.is_hot(frequency);
        let is_frequent = is_eager || frequency >= LEAST_FREQUENCY;
        require(is_frequent && !frequencies.is_cold(scope.header()), "it rarely runs")?;
        let lanes = memory.accesses.iter().map(|it| it.lane);
        let lanes = lanes.chain(carried.iter().map(|it| reductions::lane(function, it)));
        let narrowest =
            lanes.min_by_key(|lane| lane.bytes()).ok_or(Refusal::Because("it only counts"))?;
        let product = VectorQuery::new(Op::Lanewise, Type::V128, Lanes::each(Op::Mul, Type::I32));
        let multiplies_words = cx.vector_cost(&product).is_some_and(|cost| cost.size == 1);
        Ok(Candidate {
            usual_iterations: scope.measured_iterations(function, &frequencies),
            is_eager,
            scope,
            test: test.clone(),
            most_iterations: test.most_runs(function, &cx.values(function, cfg)),
            is_count_exact: facts.exact_test(function, id, scope.latch).is_some(),
            early_exits,
            guarded,
            memory,
            carried,
            leftovers: None,
            extensions,
            narrowest,
            widths: Widths::default(),
            multiplies_words,
            packs_clamped_lanes: cx
                .target
                .lowering
                .vectors
                .is_some_and(|it| it.packs_clamped_lanes()),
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
        results: &[Value],
    ) -> Outcome<()> {
        let facts = cx.loop_facts(function, self.scope.cfg);
        let with_leftover = |&value: &Value| Some((value, self.leftover(function, &facts, value)?));
        self.leftovers = results.iter().map(with_leftover).collect();
        self.extensions.sort_unstable_by_key(|extension| extension.value);
        self.extensions.dedup();
        let has_early_exits = !self.early_exits.is_empty();
        self.memory.make_unconditional(function, cx, oracle, &self.scope, has_early_exits)?;
        self.memory.find_dependences(function, oracle)?;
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
        if let Some(index) = self.carried.iter().position(|it| it.next == value) {
            return Some(Leftover::Reduced(index));
        }
        let recurrence = facts.recurrence(function, self.scope.id, value)?;
        self.extensions.extend(recurrence.extensions);
        Some(Leftover::Affine { stride: recurrence.stride.as_constant()? })
    }

    /// How many iterations vector code may take, if that is a constant.
    pub fn count(&self) -> Option<u64> {
        self.test.count.map(|count| count - u64::from(self.leftovers.is_none()))
    }

    /// The most iterations that may run together: a power of two.
    pub fn most_lanes(&self) -> u32 {
        let count =
            self.count().unwrap_or(self.most_iterations).clamp(1, self.memory.safe_lanes.into());
        1 << count.ilog2()
    }
}

/// Gives the edges by which other blocks than the latch leave, too.
fn simple_loop<'a>(
    function: &Function,
    cfg: &'a Cfg,
    id: Loop,
) -> Outcome<(CanonicalLoop<'a>, Vec<(Block, usize)>)> {
    let blocks = cfg.loops().blocks(id);
    require(blocks.len() <= MOST_BLOCKS, "it has too many branches")?;
    let scope =
        CanonicalLoop::of(function, cfg, id).ok_or(Refusal::Because("it has several entries"))?;
    let mut early_exits = Vec::new();
    for &block in blocks.iter().filter(|&&block| block != scope.latch) {
        let is_plain = matches!(function.terminator(block).op, Op::Jump | Op::Branch)
            && function
                .successors(block)
                .all(|next| !scope.contains(next) || !cfg.is_back_edge(block, next));
        require(is_plain, "it has a switch, or a cycle inside")?;
        early_exits.extend(
            function.successors(block).position(|next| !scope.contains(next)).map(|it| (block, it)),
        );
    }
    Ok((scope, early_exits))
}

/// A round runs all its lanes before it knows whether one leaves.
fn check_early_exits(
    function: &Function,
    exits: &[(Block, usize)],
    memory: &Memory,
    carried: &[Carried],
) -> Outcome<()> {
    let has_stores = memory.accesses.iter().any(|it| it.is_store);
    require(exits.is_empty() || !has_stores, "it stores, and may leave early")?;
    let depends = |it: &Carried| {
        exits.iter().any(|&(block, _)| it.dependents.contains(&function[block].terminator))
    };
    require(!carried.iter().any(depends), "what it carries decides when it leaves")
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
            op if op.is_division()
                && node.ty.is_lane()
                && function.as_signed(node.arg(1)).is_some_and(|it| it > 1) => {}
            _ if node.is_free() && (node.ty == Type::Bool || node.ty.as_lane().is_some()) => {}
            op => return Err(Refusal::Operation(op, node.ty)),
        }
    }
    Ok(())
}

/// All arms run for all lanes. Gives the nodes that could then raise an exception that the loop does not.
fn guarded_nodes(
    function: &Function,
    scope: &CanonicalLoop<'_>,
    has_early_exits: bool,
) -> Outcome<Vec<Value>> {
    let is_sure = |value: &Value| scope.always_runs(function.block_of(*value)) && !has_early_exits;
    let guards: Vec<Value> =
        scope.nodes(function).filter(|it| is_sure(it) && function[*it].op.signals()).collect();
    let may_trap = |it: &Value| {
        !is_sure(it)
            && function[*it].is_free()
            && !is_harmless_beside(function, &function[*it], &guards)
    };
    let guarded: Vec<Value> = scope.nodes(function).filter(may_trap).collect();
    require(
        guarded.is_empty() || !has_early_exits,
        "a floating-point operation after an exit may trap, unless -fno-trapping-math is given",
    )?;
    Ok(guarded)
}
