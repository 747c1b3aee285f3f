//! Removes what no effect depends on, branches included. `docs/dead-code.md` explains it.
//!
//! ```text
//! b0: branch c, loop(0), done(j)                  b0: branch c, b1, done(j)
//! loop(i): branch (slt i, 999), loop(i + 1), done(0)   =>    b1: jump done(0)
//! ```
//!
//! Everything is dead until shown live. A live node makes live its operands, the stores that it
//! may read, and the branches that decide whether it runs. The conservative mode takes every
//! branch as live, and so needs no control dependence.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Kind, Op, RemarkKind, Value};

use crate::analysis::cache::Holds;
use crate::analysis::control::{ControlDependence, MOST_CONTROLLERS};
use crate::analysis::memory::alias::{Effect, Exposure, Oracle, Place};
use crate::analysis::memory::object::Object;
use crate::context::{Context, Growth, Pass};
use crate::edit::retain_params;

pub const PASS: Pass = Pass { name: "dead-code", run, growth: Growth::NONE };
/// The same in conservative mode.
pub const UNREAD_STORES: Pass =
    Pass { name: "unread-stores", run: unread_stores, growth: Growth::NONE };
/// That, with every store taken as live too: the cheap clean-up between other passes.
pub const SWEEP: Pass = Pass { name: "dead-nodes", run: sweep, growth: Growth::NONE };

/// With more stores to a slot than this, a live read keeps them all without asking which overlap.
const MOST_STORES_COMPARED: usize = 32;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if !cx.options.control_dependence || function[Block::ENTRY].edges.is_empty() {
        return unread_stores(function, cx);
    }
    let cfg = Cfg::of(function);
    let endless = cx.loop_facts(function, &cfg).endless_back_edges(function);
    let Some(control) = ControlDependence::compute(function, &cfg, &endless) else {
        cx.remark(RemarkKind::Missed, function, function[Block::ENTRY].terminator, || {
            format!("kept every branch: blocks depend on over {MOST_CONTROLLERS} branches each")
        });
        return unread_stores(function, cx);
    };
    let mut marker = Marker::new(function, &cfg, private_slots(function, cx, &cfg), Some(&control));
    for &source in endless.iter().chain(control.virtual_exits()) {
        marker.mark(function[source].terminator, Reason::EndlessCycle);
    }
    let reasons = marker.finish();
    if cx.is_dumping() || cx.options.trace {
        explain_live_branches(function, cx, &cfg, &reasons);
    }
    let changed = remove_dead_nodes(function, &cfg, &reasons);
    remove_dead_branches(function, cx, &cfg, &control, &reasons) | changed
}

fn unread_stores(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let oracle = private_slots(function, cx, &cfg);
    if oracle.is_none() && cx.analyses.holds(Holds::SWEPT) {
        return false;
    }
    let reasons = Marker::new(function, &cfg, oracle, None).finish();
    remove_dead_nodes(function, &cfg, &reasons)
}

fn sweep(function: &mut Function, _: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let reasons = Marker::new(function, &cfg, None, None).finish();
    remove_dead_nodes(function, &cfg, &reasons)
}

/// An oracle for the slots that only this function reaches, if it writes any.
fn private_slots<'a>(function: &Function, cx: &Context<'a>, cfg: &Cfg) -> Option<Oracle<'a>> {
    let oracle = Oracle::of_slots(cx, function, cfg);
    let mut uses = (0..function.slots.len()).map(|slot| oracle.pointers.uses(slot));
    uses.any(|uses| uses.is_private() && uses.is_written).then_some(oracle)
}

/// Why a node is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reason {
    Dead,
    Effect,
    EndlessCycle,
    UsedBy(Value),
    ReadBy(Value),
    /// A branch that decides whether this node runs.
    Controls(Value),
    /// A branch that decides which value this parameter gets.
    Selects(Value),
}

struct Marker<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    control: Option<&'a ControlDependence>,
    /// Without one, every store is live.
    oracle: Option<Oracle<'a>>,
    reasons: Vec<Reason>,
    /// The blocks whose controlling branches are all live.
    controlled: Vec<bool>,
    /// For each private slot, the writes that no live node reads yet.
    unread_writes: Vec<Vec<(Value, Place)>>,
    worklist: Vec<Value>,
}

impl<'a> Marker<'a> {
    fn new(
        function: &'a Function,
        cfg: &'a Cfg,
        oracle: Option<Oracle<'a>>,
        control: Option<&'a ControlDependence>,
    ) -> Marker<'a> {
        let mut marker = Marker {
            function,
            cfg,
            control,
            oracle,
            reasons: vec![Reason::Dead; function.value_count()],
            controlled: vec![false; control.map_or(0, |_| function.block_count())],
            unread_writes: vec![Vec::new(); function.slots.len()],
            worklist: Vec::with_capacity(function.value_count()),
        };
        for &block in cfg.order() {
            marker.mark_roots(block);
        }
        marker
    }

    fn mark_roots(&mut self, block: Block) {
        let function = self.function;
        for &value in function[block].nodes.iter().filter(|&&value| function[value].has_effect()) {
            match self.private_write(value) {
                Some(
                    place @ Place {
                        object: Object::Slot(slot), exposure: Exposure::Nothing, ..
                    },
                ) => self.unread_writes[slot.index()].push((value, place)),
                _ => self.mark(value, Reason::Effect),
            }
        }
        let op = function.terminator(block).op;
        if op == Op::CheckUnwind {
            let call = function[block].nodes.iter().rfind(|&&value| function[value].op == Op::Call);
            call.into_iter().for_each(|&call| self.mark(call, Reason::Effect));
        }
        if self.control.is_none()
            || !matches!(op, Op::Jump | Op::Branch | Op::Switch | Op::JumpTable)
        {
            self.mark(function[block].terminator, Reason::Effect);
        }
    }

    fn private_write(&self, value: Value) -> Option<Place> {
        let oracle = self.oracle.as_ref()?;
        oracle.pointers.slot_of(*self.function[value].args().first()?)?;
        match oracle.effect(self.function, value)? {
            Effect::Writes(place) | Effect::Copies(place) => Some(place),
            _ => None,
        }
    }

    #[inline]
    fn mark(&mut self, value: Value, reason: Reason) {
        if self.reasons[value.index()] == Reason::Dead {
            self.reasons[value.index()] = reason;
            if !self.function[value].is_leaf() {
                self.worklist.push(value);
            }
        }
    }

    fn finish(mut self) -> Vec<Reason> {
        let function = self.function;
        while let Some(value) = self.worklist.pop() {
            match function[value].op.kind() {
                Kind::Param => self.propagate_from_param(value),
                _ => {
                    function
                        .operands(value)
                        .iter()
                        .for_each(|&operand| self.mark(operand, Reason::UsedBy(value)));
                    if self.oracle.is_some() {
                        self.mark_writes_read_by(value);
                    }
                    self.mark_controllers(function.block_of(value), Reason::Controls(value));
                }
            }
        }
        self.reasons
    }

    fn mark_writes_read_by(&mut self, reader: Value) {
        let (Some(oracle), node) = (&self.oracle, &self.function[reader]) else { return };
        let address = match node.op {
            Op::Load => node.arg(0),
            Op::MemCopy | Op::MemMove => node.arg(1),
            _ => return,
        };
        let Some(slot) = oracle.pointers.slot_of(address) else { return };
        let mut writes = std::mem::take(&mut self.unread_writes[slot.index()]);
        let function = self.function;
        let effect =
            oracle.effect(function, reader).filter(|_| writes.len() <= MOST_STORES_COMPARED);
        let is_read = |(_, place): &mut (Value, Place)| {
            // A computed base differs between iterations, so offsets from it prove nothing here.
            let comparable = effect.filter(|_| function[place.base].is_leaf());
            comparable.is_none_or(|effect| oracle.may_read(function, reader, &effect, place))
        };
        for (write, _) in writes.extract_if(.., is_read).collect::<Vec<_>>() {
            self.mark(write, Reason::ReadBy(reader));
        }
        self.unread_writes[slot.index()] = writes;
    }

    #[inline]
    fn mark_controllers(&mut self, block: Block, reason: Reason) {
        if let Some(control) = self.control
            && !std::mem::replace(&mut self.controlled[block.index()], true)
        {
            control
                .controllers(block)
                .iter()
                .for_each(|&branch| self.mark(self.function[branch].terminator, reason));
        }
    }

    /// A live parameter depends on its arguments, and on which edge is taken.
    fn propagate_from_param(&mut self, param: Value) {
        let (function, block) = (self.function, self.function.block_of(param));
        let index = function.param_index(block, param).expect("a parameter is listed in its block");
        let edges = self.cfg.predecessors(block);
        let arg = |edge: &keel_ir::analysis::Predecessor| edge.edge_in(function).args[index];
        edges.iter().for_each(|edge| self.mark(arg(edge), Reason::UsedBy(param)));
        let Some(control) =
            self.control.filter(|_| edges.iter().any(|edge| arg(edge) != arg(&edges[0])))
        else {
            return;
        };
        for pair in edges
            .windows(2)
            .filter(|pair| pair[0].block == pair[1].block && arg(&pair[0]) != arg(&pair[1]))
        {
            self.mark(function[pair[0].block].terminator, Reason::Selects(param));
        }
        for edge in edges {
            self.mark_edge(control, edge.block, block, Reason::Selects(param));
        }
    }

    /// Marks what a block on this edge would be control dependent on, if the edge were split.
    fn mark_edge(
        &mut self,
        control: &ControlDependence,
        source: Block,
        target: Block,
        reason: Reason,
    ) {
        if self.function[source].edges.len() == 1 {
            self.mark_controllers(source, reason);
        } else if control.immediate_post_dominator(source) != Some(target) {
            self.mark(self.function[source].terminator, reason);
        } else {
            let others = control.controllers(source).iter().filter(|&&branch| branch != source);
            others.for_each(|&branch| self.mark(self.function[branch].terminator, reason));
        }
    }
}

fn remove_dead_nodes(function: &mut Function, cfg: &Cfg, reasons: &[Reason]) -> bool {
    let is_live = |value: Value| reasons[value.index()] != Reason::Dead;
    let mut changed = retain_params(function, cfg, |_, param| is_live(param));
    for &block in cfg.order() {
        let mut nodes = std::mem::take(&mut function[block].nodes);
        let count = nodes.len();
        nodes.retain(|&value| is_live(value) || function[value].op.kind() == Kind::Marker);
        changed |= nodes.len() != count;
        function[block].nodes = nodes;
    }
    changed
}

/// The shortest way to the exit cannot be a loop, as the nearest post-dominator's side could be.
fn remove_dead_branches(
    function: &mut Function,
    cx: &mut Context<'_>,
    cfg: &Cfg,
    control: &ControlDependence,
    reasons: &[Reason],
) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        let branch = function[block].terminator;
        if function[branch].op == Op::Jump || reasons[branch.index()] != Reason::Dead {
            continue;
        }
        cx.remark(RemarkKind::Optimized, function, branch, || {
            let leaves_loop = cfg.loops().loop_of(block).is_some_and(|id| {
                function.successors(block).any(|next| !cfg.loops().contains(id, next))
            });
            format!(
                "removed a {} that nothing live depends on",
                if leaves_loop { "loop" } else { "branch" }
            )
        });
        let distances = function.successors(block).map(|next| control.distance_to_exit(next));
        let nearest = distances
            .enumerate()
            .min_by_key(|&(_, distance)| distance)
            .map_or(0, |(index, _)| index);
        function.keep_only_edge(block, nearest);
        changed = true;
    }
    changed
}

fn explain_live_branches(function: &Function, cx: &mut Context<'_>, cfg: &Cfg, reasons: &[Reason]) {
    for &block in cfg.order().iter().filter(|&&block| function[block].edges.len() > 1) {
        let branch = function[block].terminator;
        if reasons[branch.index()] != Reason::Dead {
            let chain = chain_of_reasons(function, cx, reasons, branch);
            let message = format!("{} is live: {chain}", describe(function, cx, branch));
            if cx.is_dumping() {
                cx.dump(&message);
            }
            if cx.options.trace {
                cx.remark(RemarkKind::Note, function, branch, || message);
            }
        }
    }
}

/// Follows the reasons from a live node to the root that keeps it.
fn chain_of_reasons(
    function: &Function,
    cx: &Context<'_>,
    reasons: &[Reason],
    mut value: Value,
) -> String {
    /// Each branch of a chain has a chain of its own, so following all of them would be quadratic.
    const MOST_FOLLOWED: usize = 200;
    const MOST_SHOWN: usize = 4;
    let (mut links, mut end) = (Vec::new(), "is live");
    for _ in 0..MOST_FOLLOWED {
        let verb;
        (verb, value) = match reasons[value.index()] {
            Reason::UsedBy(user) => ("is used by", user),
            Reason::ReadBy(reader) => ("is read by", reader),
            Reason::Controls(node) => ("controls", node),
            Reason::Selects(param) => ("selects the value of", param),
            root => {
                let is_cycle = root == Reason::EndlessCycle;
                end = if is_cycle {
                    "closes a cycle that is not known to end"
                } else {
                    "has an effect"
                };
                break;
            }
        };
        links.push((verb, value));
    }
    if links.len() > MOST_SHOWN {
        links.splice(MOST_SHOWN - 1.., [("leads on to", value)]);
    }
    let link =
        |&(verb, node): &(&str, Value)| format!(" {verb} {}, which", describe(function, cx, node));
    format!("it{} {end}", links.iter().map(link).collect::<String>())
}

fn describe(function: &Function, cx: &Context<'_>, value: Value) -> String {
    let line = function
        .location(value)
        .position
        .map(|position| format!(" (line {})", cx.module.sources.line_column(position).line));
    format!(
        "the {} in {}{}",
        function[value].op.name(),
        function.block_of(value),
        line.unwrap_or_default()
    )
}
