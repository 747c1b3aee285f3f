//! Conditional constant propagation: assumes that no edge is taken and no parameter varies until
//! shown otherwise, and so sees through loops where `simplify` cannot. Copies count as constants.
//!
//! ```text
//! loop(x = 1):  branch (ne x, 1), a, loop(x);  a: jump loop(2)     =>     x is 1, and a is dead
//! ```
//!
//! Sweeps in reverse postorder until nothing changes. Nodes are left for `simplify` to fold.

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Block, EntityRef, Function, Op, Value};

use crate::context::{Context, Growth, Pass};
use crate::edit::apply_replacements;

pub const PASS: Pass = Pass { name: "propagate-constants", run, growth: Growth::NONE };

/// A function that has not settled by then is left as it is.
const MOST_SWEEPS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Taken {
    Nothing,
    Only(u32),
    Any,
}

fn run(function: &mut Function, _: &mut Context<'_>) -> bool {
    let cfg = Cfg::of(function);
    let carries_values = |&block: &Block| {
        !function[block].params.is_empty()
            && cfg.predecessors(block).iter().any(|edge| cfg.is_back_edge(edge.block, block))
    };
    if !cfg.order().iter().any(carries_values) {
        return false;
    }
    let mut state = State {
        equals: function.all_values().collect(),
        taken: vec![Taken::Nothing; function.block_count()],
    };
    if !(0..MOST_SWEEPS).any(|_| !state.sweep(function, &cfg)) {
        return false;
    }
    let mut changed = false;
    for &block in cfg.order().iter().filter(|block| state.taken[block.index()] != Taken::Nothing) {
        for param in
            function[block].params.clone().into_iter().filter(|&param| state.get(param) != param)
        {
            function.replace(param, state.get(param));
            changed = true;
        }
    }
    if changed {
        apply_replacements(function, &cfg);
        // A parameter may have become a value that dominates it only once dead edges are gone.
        for &block in cfg.order() {
            if let Taken::Only(index) = state.taken[block.index()] {
                function.keep_only_edge(block, index as usize);
            }
        }
    }
    changed
}

struct State {
    /// The constant or other value that each value is taken to equal; itself if it varies.
    equals: Vec<Value>,
    taken: Vec<Taken>,
}

impl State {
    #[inline]
    fn get(&self, value: Value) -> Value {
        self.equals.get(value.index()).copied().unwrap_or(value)
    }

    fn is_taken(&self, edge: Predecessor) -> bool {
        match self.taken[edge.block.index()] {
            Taken::Nothing => false,
            Taken::Only(index) => index as usize == edge.edge(),
            Taken::Any => true,
        }
    }

    /// Says whether an assumption changed.
    fn sweep(&mut self, function: &mut Function, cfg: &Cfg) -> bool {
        let mut changed = false;
        for &block in cfg.order() {
            if block != Block::ENTRY {
                if !cfg.predecessors(block).iter().any(|&edge| self.is_taken(edge)) {
                    continue;
                }
                changed |= self.meet_params(function, cfg, block);
            }
            for position in 0..function[block].nodes.len() {
                let value = function[block].nodes[position];
                self.equals[value.index()] = self.evaluate(function, value).unwrap_or(value);
            }
            let taken = match (self.taken[block.index()], self.edges_taken(function, block)) {
                (Taken::Nothing, now) => now,
                (before, now) if before == now => now,
                _ => Taken::Any,
            };
            changed |= std::mem::replace(&mut self.taken[block.index()], taken) != taken;
        }
        changed
    }

    fn meet_params(&mut self, function: &Function, cfg: &Cfg, block: Block) -> bool {
        let mut changed = false;
        for (index, &param) in function[block].params.iter().enumerate() {
            let edges = cfg.predecessors(block).iter().filter(|&&edge| self.is_taken(edge));
            let args =
                edges.map(|edge| edge.edge_in(function).args[index]).filter(|&arg| arg != param);
            let mut incoming = args.map(|arg| self.get(arg));
            let only = incoming.next().filter(|&first| incoming.all(|other| other == first));
            // A value of this very block is, on entry, the one from the iteration before.
            let equal = only.filter(|&value| function.block_of(value) != block).unwrap_or(param);
            changed |= std::mem::replace(&mut self.equals[param.index()], equal) != equal;
        }
        changed
    }

    #[inline]
    fn evaluate(&self, function: &mut Function, value: Value) -> Option<Value> {
        let mut node = function[value];
        if node.args().iter().all(|&arg| self.get(arg) == arg) {
            return None;
        }
        node.args_mut().iter_mut().for_each(|arg| *arg = self.get(*arg));
        if node.op == Op::Select {
            return function
                .as_constant(node.arg(0))
                .map(|truth| node.arg(if truth != 0 { 1 } else { 2 }));
        }
        function.fold(&node).map(|bits| function.constant(node.ty, bits))
    }

    fn edges_taken(&self, function: &Function, block: Block) -> Taken {
        let node = function.terminator(block);
        let operand = matches!(node.op, Op::Branch | Op::Switch)
            .then(|| function.as_constant(self.get(node.arg(0))));
        operand
            .flatten()
            .map_or(Taken::Any, |operand| Taken::Only(function.edge_taken(block, operand) as u32))
    }
}
