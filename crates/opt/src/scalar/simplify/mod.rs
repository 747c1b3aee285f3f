//! One sweep down the dominator tree that folds constants, applies the rules, merges equal nodes,
//! uses what branches have established, and drops edges that cannot be taken. It passes over the
//! blocks that nothing has touched since the last.
//!
//! ```text
//! a = add x, 0;  branch (slt a, 5), b1, b2          branch (slt x, 5), b1, b2
//! b1: c = slt x, 9;  branch c, b3, b4         =>    b1: jump b3
//! ```

mod call;
mod float;
mod memory;
mod numbering;
mod precision;
mod skip;
mod vector;

use keel_ir::analysis::{Cfg, Dominators, Predecessor};
use keel_ir::{Block, EntityRef, Function, Location, Node, Op, Type, Value};

use crate::analysis::dirty::Changes;
use crate::analysis::memory::object::Object;
use crate::analysis::memory::{address, object_size};
use crate::analysis::uses;
use crate::analysis::values::Values;
use crate::context::{Context, Growth, Pass};
use crate::edit::retain_params;
use crate::rules::{self, Rewriter};
use numbering::Numbering;

pub const PASS: Pass = Pass { name: "simplify", run, growth: Growth::factor(4) };

/// Rules that feed each other deeper than this are cut off, so that a cycle of them cannot hang.
const DEEPEST_REWRITE: u32 = 16;
/// Looking for equal parameters is quadratic, so it is done only in blocks with at most this many.
const MOST_PARAMS_COMPARED: usize = 16;
/// Few blocks have more.
const USUAL_BLOCK_NODES: usize = 64;

/// What the sweep has found out about a block's way out. Edges change only at the end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    NotVisited,
    Unreachable,
    Any,
    Only(u32),
    /// The block calls a function that does not return.
    None,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let dominators = cfg.dominators();
    let mut simplifier = Simplifier {
        exits: vec![Exit::NotVisited; function.block_count()],
        use_counts: uses::use_counts(function, &cfg),
        values: Values::for_sweep(function, &cfg),
        numbered: Numbering::new(function),
        is_numbered: vec![false; function.block_count()],
        changes: vec![Changes::default(); function.block_count()],
        function,
        cx,
        cfg: &cfg,
        dominators,
        block: Block::ENTRY,
        location: Location::default(),
        nodes: Vec::with_capacity(USUAL_BLOCK_NODES),
        depth: 0,
        changed: false,
    };
    for &block in dominators.preorder() {
        simplifier.visit_block(block);
    }
    let Simplifier { exits, mut changed, .. } = simplifier;
    if changed {
        // Every operand was defined, and so replaced, before the sweep came to its use.
        retain_params(function, &cfg, |function, param| function[param].op != Op::Forward);
        cfg.order().iter().for_each(|&block| function.resolve_edge_args(block));
    }
    for &block in cfg.order() {
        changed |= finish_terminator(function, block, exits[block.index()]);
    }
    changed
}

fn finish_terminator(function: &mut Function, block: Block, exit: Exit) -> bool {
    let terminator = function[block].terminator;
    match exit {
        Exit::Only(index) => function.keep_only_edge(block, index as usize),
        Exit::None => function.terminate(
            block,
            Node::new(Op::Unreachable, Type::Void, &[]),
            [],
            function.location(terminator),
        ),
        Exit::Any
            if function[terminator].op == Op::Branch
                && function[function[terminator].arg(0)].op == Op::Not =>
        {
            function[terminator].args_mut()[0] = function[function[terminator].arg(0)].arg(0);
            function[block].edges.swap(0, 1);
        }
        _ => return false,
    }
    true
}

struct Simplifier<'a, 'cx> {
    function: &'a mut Function,
    cx: &'a mut Context<'cx>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    exits: Vec<Exit>,
    /// As of the start of the sweep, and carried over to replacements. Only a guide to profit.
    use_counts: Vec<u8>,
    values: Values,
    numbered: Numbering,
    /// By block: whether its nodes have been offered to `numbered`.
    is_numbered: Vec<bool>,
    /// By block, once it is visited.
    changes: Vec<Changes>,
    block: Block,
    location: Location,
    /// The current block's new list of nodes.
    nodes: Vec<Value>,
    depth: u32,
    changed: bool,
}

impl Simplifier<'_, '_> {
    fn visit_block(&mut self, block: Block) {
        self.block = block;
        let enters = |edge: &Predecessor| {
            self.may_take(*edge) && !self.dominators.dominates(block, edge.block)
        };
        if block != Block::ENTRY && !self.cfg.predecessors(block).iter().any(enters) {
            self.exits[block.index()] = Exit::Unreachable;
            return;
        }
        if block != Block::ENTRY {
            (0..self.function[block].params.len()).for_each(|index| self.simplify_param(index));
        }
        self.values.enter(self.function, block);
        if self.is_settled() {
            self.exits[block.index()] = self.visit_terminator();
            return;
        }
        self.cx.analyses.tidied.forget_contents(block);
        self.number_dominators();
        let mut old_nodes = std::mem::take(&mut self.function[block].nodes);
        let goes_on = old_nodes.drain(..).all(|value| self.visit_node(value));
        self.exits[block.index()] = if goes_on { self.visit_terminator() } else { Exit::None };
        old_nodes.append(&mut self.nodes);
        self.function[block].nodes = old_nodes;
    }

    fn may_take(&self, edge: Predecessor) -> bool {
        match self.exits[edge.block.index()] {
            Exit::NotVisited | Exit::Any => true,
            Exit::Only(index) => index as usize == edge.edge(),
            Exit::Unreachable | Exit::None => false,
        }
    }

    fn incoming(&self, index: usize) -> impl Iterator<Item = Value> + '_ {
        let edges = self.cfg.predecessors(self.block).iter().filter(|edge| self.may_take(**edge));
        edges.map(move |edge| self.function.resolve(edge.edge_in(self.function).args[index]))
    }

    fn simplify_param(&mut self, index: usize) {
        let param = self.function[self.block].params[index];
        if let Some(same) = self.only_incoming_value(index).or_else(|| self.equal_param(index))
            && self.cx.allows("merge a parameter")
        {
            self.replace(param, same);
        }
    }

    /// An undefined argument can be taken to be any value that is available here.
    fn only_incoming_value(&self, index: usize) -> Option<Value> {
        let param = self.function[self.block].params[index];
        let (mut defined, mut undefined) = (None, None);
        for value in self.incoming(index).filter(|&value| value != param) {
            if self.function[value].op == Op::Undefined {
                undefined = Some(value);
            } else if *defined.get_or_insert(value) != value {
                return None;
            }
        }
        let Some(defined) = defined else { return undefined };
        let home = self.function.block_of(defined);
        // In a cycle whose entries were all just cut, a value that is yet to be visited may be
        // computed from this very parameter.
        let is_visited = self.exits[home.index()] != Exit::NotVisited;
        let is_available = self.dominators.strictly_dominates(home, self.block);
        (undefined.is_none() && is_visited || is_available).then_some(defined)
    }

    fn equal_param(&self, index: usize) -> Option<Value> {
        let params = Some(&self.function[self.block].params)
            .filter(|params| params.len() <= MOST_PARAMS_COMPARED)?;
        let is_equal = |&other: &usize| {
            self.function[params[other]].op == Op::Param
                && self.incoming(other).eq(self.incoming(index))
        };
        (0..index).find(is_equal).map(|other| params[other])
    }

    fn replace(&mut self, old: Value, new: Value) {
        let uses = self.use_counts.get(old.index()).copied().unwrap_or(1);
        self.use_counts.resize(self.use_counts.len().max(new.index() + 1), 0);
        self.use_counts[new.index()] = self.use_counts[new.index()].saturating_add(uses);
        self.function.replace(old, new);
        self.changed = true;
    }

    /// Points a node's operands at their replacements, and at the constants that they are known to equal.
    #[inline]
    fn update_operands(&mut self, value: Value) {
        let is_stale = |&operand: &Value| {
            self.function[operand].op == Op::Forward || self.values.is_tested(operand)
        };
        if !self.function.operands(value).iter().any(is_stale) {
            return;
        }
        let Simplifier { values, changed, block, .. } = self;
        self.function.map_operands(value, |function, operand| {
            let operand = function.resolve(operand);
            let Some(bits) = values.tested_constant(function, operand, *block) else {
                return operand;
            };
            *changed = true;
            function.constant(function.ty(operand), bits.into())
        });
    }

    /// Says whether execution can go on after the node.
    fn visit_node(&mut self, value: Value) -> bool {
        self.update_operands(value);
        self.location = self.function.location(value);
        let node = self.function[value];
        let replacement = if node.is_free() || node.op.is_division() {
            let node = self.with_defined_operands(node);
            let node = canonical(self.function, node);
            self.function[value] = node;
            self.rewritten(&node).or_else(|| self.number(value))
        } else if node.op == Op::Call {
            return self.visit_call(value);
        } else {
            self.simplify_memory(value)
        };
        match replacement {
            Some(new) => self.replace(value, new),
            None => self.nodes.push(value),
        }
        true
    }

    /// `undef` may differ from use to use, but a number computed from it is one value, even if a rule
    /// or a pass repeats the computation. Any bits will do, and zero folds best.
    #[inline]
    fn with_defined_operands(&mut self, mut node: Node) -> Node {
        for index in 0..node.args().len() {
            let Node { op, ty, .. } = self.function[node.arg(index)];
            if op == Op::Undefined
                && !ty.is_vector()
                && is_scalar_computation(node.op)
                && self.cx.allows("take undef for zero")
            {
                node.args_mut()[index] = self.function.constant(ty, 0);
                self.changed = true;
            }
        }
        node
    }

    fn visit_terminator(&mut self) -> Exit {
        let terminator = self.function[self.block].terminator;
        self.update_operands(terminator);
        let node = &self.function[terminator];
        match matches!(node.op, Op::Branch | Op::Switch | Op::JumpTable)
            .then(|| self.function.as_constant(node.arg(0)))
        {
            Some(Some(operand)) if self.cx.allows("fold a branch") => {
                self.changed = true;
                Exit::Only(self.function.edge_taken(self.block, operand) as u32)
            }
            _ => Exit::Any,
        }
    }

    /// A simpler value that a pure node equals.
    fn rewritten(&mut self, node: &Node) -> Option<Value> {
        if let Some(bits) = self.function.fold(node).or_else(|| self.evident_value(node)) {
            return self
                .cx
                .allows("fold a constant")
                .then(|| self.function.constant(node.ty, bits));
        }
        if self.depth >= DEEPEST_REWRITE || node.args().is_empty() || node.ty == Type::I128 {
            return None;
        }
        self.depth += 1;
        let result = if node.op.has_lanes() {
            self.rewrite_vector(node)
        } else if matches!(node.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv) {
            self.rewrite_float(node)
        } else {
            rules::rewrite(self, node).or_else(|| self.with_less_precision(node))
        };
        self.depth -= 1;
        result
    }

    fn evident_value(&mut self, node: &Node) -> Option<u128> {
        match node.op {
            Op::Eq | Op::Ne
                if self.function.ty(node.arg(0)) == Type::Ptr
                    && Object::start_apart(
                        self.cx.module,
                        self.function,
                        [node.arg(0), node.arg(1)],
                    ) =>
            {
                Some((node.op == Op::Ne).into())
            }
            op if op.is_comparison() => {
                self.values.decide(self.function, node, self.block).map(u128::from)
            }
            Op::IsConstant => self.function.as_constant(node.arg(0)).map(|_| 1),
            Op::ObjectSize => {
                object_size::settled(self.cx.module, self.function, node).map(u128::from)
            }
            _ => None,
        }
    }

    /// An equal node that is available here. If there is none, `value` serves later ones.
    fn number(&mut self, value: Value) -> Option<Value> {
        let function = &mut *self.function;
        let node = function[value];
        let latest = self.numbered.latest_like(function, value);
        if *latest == value
            || !self.dominators.dominates(function.block_of(*latest), self.block)
            || !self.cx.allows("merge equal nodes")
        {
            *latest = value;
            return None;
        }
        let flags = node.flags().merged(function[*latest].flags());
        if flags != function[*latest].flags() {
            function[*latest] = node.with_flags(flags);
            self.values.forget_answers();
        }
        Some(*latest)
    }
}

/// The others ask about their operand, or take `undef` for a lane or an operand that is not there.
fn is_scalar_computation(op: Op) -> bool {
    !op.has_lanes() && !matches!(op, Op::IsConstant | Op::ObjectSize | Op::Instruction)
}

/// Orders commutative operands: a constant last, and otherwise the older first.
#[inline]
fn canonical(function: &Function, mut node: Node) -> Node {
    let rank =
        |value: Value| (matches!(function[value].op, Op::Constant | Op::WideConstant), value);
    if node.lane_op().unwrap_or(node.op).is_commutative() && rank(node.arg(0)) > rank(node.arg(1)) {
        node.args_mut().swap(0, 1);
    }
    node
}

impl Rewriter for Simplifier<'_, '_> {
    #[inline]
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn make(&mut self, node: Node) -> Value {
        let node = canonical(self.function, node);
        self.rewritten(&node).unwrap_or_else(|| {
            let value = self.function.create(self.block, node, self.location);
            self.number(value).unwrap_or_else(|| {
                self.nodes.push(value);
                value
            })
        })
    }

    fn allows(&mut self, rule: &'static str) -> bool {
        self.cx.allows(format_args!("rule {rule}"))
    }

    fn non_null(&self, pointer: Value) -> bool {
        address::is_non_null(self.cx.module, self.function, pointer)
    }

    fn ones(&self, value: Value) -> i128 {
        self.values.at(self.function, value, self.block).ones().into()
    }

    fn non_negative(&self, value: Value) -> bool {
        self.values.at(self.function, value, self.block).is_non_negative()
    }

    fn has(&self, op: Op) -> bool {
        !self.cx.target.lowering.missing_operations.contains(&op)
    }

    fn used_once(&self, value: Value) -> bool {
        self.use_counts.get(value.index()).is_none_or(|&count| count <= 1)
    }
}
