//! Keeps each reference that outlives a call in a root slot, where a collector can replace it.
//!
//! ```text
//! p = call new;  reference p              p = call new;  store $root, p
//! q = ptr_add p, i;  call f         =>    q = ptr_add p, i;  call f
//! load q                                  p2 = load $root;  q2 = ptr_add p2, i;  load q2
//! ```
//!
//! Afterwards no pass needs to know of references: what is loaded after a call is another value.
//! Load forwarding takes away the reloads that follow no call, once inlining has shown which those are.

use keel_ir::analysis::Cfg;
use keel_ir::{Access, Block, Cursor, EntityRef, Function, Op, SlotRole, Type, Value};

use crate::context::{Context, Growth, Pass};
use crate::edit::{DROPPED, expand_nodes};

pub const PASS: Pass = Pass { name: "root-references", run, growth: Growth::Required };

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Plain,
    Reference,
    /// A `PtrAdd` of a reference, or of such a sum.
    Derived,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let mut marked = Vec::new();
    let take_mark = |cursor: &mut Cursor<'_>, mark: Value| {
        marked.push(cursor.function[mark].arg(0));
        Some(DROPPED)
    };
    if !expand_nodes(function, |_, node| node.op == Op::Reference, take_mark) {
        return false;
    }
    // What a call gives, or passes on, is stored and loaded on its way out.
    for &block in Cfg::of(function).order() {
        if function.terminator(block).op == Op::CheckUnwind {
            function.split_edge(block, 0);
        }
    }
    let cfg = Cfg::of(function);
    let roles = find_roles(function, &cfg, &marked);
    if let Some((at, what)) = find_misuse(function, &cfg, &roles) {
        cx.unsupported(function, at, what);
        return false;
    }
    let count = roles.len();
    let mut rooter =
        Rooter { roles, fresh: vec![(0, Value::NONE); count], slots: vec![None; count], epoch: 0 };
    cfg.order().iter().for_each(|&block| rooter.reload_uses(function, block));
    cfg.order().iter().for_each(|&block| rooter.store_definitions(function, block));
    true
}

fn find_roles(function: &Function, cfg: &Cfg, marked: &[Value]) -> Vec<Role> {
    let mut roles = vec![Role::Plain; function.value_count()];
    for value in marked.iter().filter(|&&value| !function[value].is_leaf()) {
        roles[value.index()] = Role::Reference;
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut assign = |roles: &mut [Role], value: Value, role| {
            if roles[value.index()] == Role::Plain {
                (roles[value.index()], changed) = (role, true);
            }
        };
        for &block in cfg.order() {
            for &value in &function[block].nodes {
                let node = &function[value];
                if node.op == Op::PtrAdd && roles[node.arg(0).index()] != Role::Plain {
                    assign(&mut roles, value, Role::Derived);
                }
            }
            for (source, merged) in merges(function, block) {
                if roles[source.index()] == Role::Reference {
                    assign(&mut roles, merged, Role::Reference);
                }
            }
        }
    }
    roles
}

/// Each value that a block's selects and edges pass on, with the value that it becomes.
fn merges(function: &Function, block: Block) -> impl Iterator<Item = (Value, Value)> {
    let selects = function[block].nodes.iter().filter(|&&value| function[value].op == Op::Select);
    let arms = selects.flat_map(|&select| [1, 2].map(|arm| (function[select].arg(arm), select)));
    let args = function[block].edges.iter().flat_map(|edge| {
        edge.args.iter().copied().zip(function[edge.target].params.iter().copied())
    });
    arms.chain(args)
}

fn find_misuse(function: &Function, cfg: &Cfg, roles: &[Role]) -> Option<(Value, &'static str)> {
    cfg.order().iter().find_map(|&block| {
        let mut sources = merges(function, block).map(|(source, _)| source);
        if let Some(derived) = sources.find(|source| roles[source.index()] == Role::Derived) {
            return Some((derived, "merging a pointer into the middle of a collected object"));
        }
        let data = &function[block];
        let unwinds = function.terminator(block).op == Op::CheckUnwind;
        (unwinds && data.edges[1].args.iter().any(|arg| roles[arg.index()] != Role::Plain))
            .then_some((data.terminator, "passing a reference to a landing pad"))
    })
}

/// Its tables are by value, and cover those that the function had to begin with.
struct Rooter {
    roles: Vec<Role>,
    /// The value's stand-in, and the epoch in which that holds.
    fresh: Vec<(u32, Value)>,
    /// The address of its root slot, once it needs one.
    slots: Vec<Option<Value>>,
    /// Changes with each block and each call.
    epoch: u32,
}

impl Rooter {
    fn reload_uses(&mut self, function: &mut Function, block: Block) {
        self.epoch += 1;
        function[block].params.iter().for_each(|&it| self.fresh[it.index()] = (self.epoch, it));
        for value in std::mem::take(&mut function[block].nodes) {
            function.map_operands(value, |function, used| self.current(function, used, value));
            function[block].nodes.push(value);
            self.epoch += u32::from(function[value].op == Op::Call);
            self.fresh[value.index()] = (self.epoch, value);
        }
        let end = function[block].terminator;
        function.map_operands(end, |function, used| self.current(function, used, end));
        function.map_edge_args(block, |function, used| self.current(function, used, end));
    }

    /// What `user`, which comes next in its block, is to read in place of `used`.
    fn current(&mut self, function: &mut Function, used: Value, user: Value) -> Value {
        if self.roles[used.index()] == Role::Plain {
            return used;
        }
        let cursor = &mut Cursor::new(function, function.block_of(user), function.location(user));
        let (mut base, mut steps) = (used, Vec::new());
        while self.fresh[base.index()].0 != self.epoch && self.roles[base.index()] == Role::Derived
        {
            steps.push(base);
            base = self.original(cursor.function[base].arg(0));
        }
        if self.fresh[base.index()].0 != self.epoch {
            let slot = *self.slots[base.index()].get_or_insert_with(|| new_root(cursor.function));
            let loaded = cursor.load(Type::Ptr, slot, Access::of(Type::Ptr));
            self.stand_in(base, loaded);
        }
        let mut current = self.fresh[base.index()].1;
        for step in steps.into_iter().rev() {
            current = cursor.binary(Op::PtrAdd, current, cursor.function[step].arg(1));
            self.stand_in(step, current);
        }
        current
    }

    /// Until the next epoch. A stand-in's own entry leads back to its original.
    fn stand_in(&mut self, original: Value, new: Value) {
        self.fresh[original.index()] = (self.epoch, new);
        self.fresh.resize(self.fresh.len().max(new.index() + 1), (0, Value::NONE));
        self.fresh[new.index()] = (0, original);
    }

    fn original(&self, value: Value) -> Value {
        if value.index() < self.roles.len() { value } else { self.fresh[value.index()].1 }
    }

    fn store_definitions(&self, function: &mut Function, block: Block) {
        let mut waiting = function[block].params.to_vec();
        for value in std::mem::take(&mut function[block].nodes) {
            if !matches!(function[value].op, Op::Project | Op::LandingPad) {
                self.store(function, block, &mut waiting);
            }
            function[block].nodes.push(value);
            waiting.push(value);
        }
        if function.terminator(block).op != Op::CheckUnwind {
            return self.store(function, block, &mut waiting);
        }
        let normal = function[block].edges[0].target;
        let reloads = std::mem::take(&mut function[normal].nodes);
        self.store(function, normal, &mut waiting);
        function[normal].nodes.extend(reloads);
    }

    fn store(&self, function: &mut Function, block: Block, values: &mut Vec<Value>) {
        for value in values.drain(..) {
            if let Some(&Some(slot)) = self.slots.get(value.index()) {
                let mut cursor = Cursor::new(function, block, function.location(value).detached());
                cursor.store(slot, value, Access::of(Type::Ptr));
            }
        }
    }
}

fn new_root(function: &mut Function) -> Value {
    let slot = function.add_slot(Type::Ptr.bytes().into(), Type::Ptr.align());
    function.slots[slot].role = SlotRole::Root;
    function.slot_address(slot)
}
