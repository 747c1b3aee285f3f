//! The control-flow analyses that most passes need together.

use keel_ir::analysis::{Cfg, Dominators, Frequencies, Loop, Loops, Predecessor};
use keel_ir::{Block, Function};

pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn compute(function: &Function) -> Flow {
        let cfg = Cfg::compute(function);
        let dominators = Dominators::compute(&cfg);
        let loops = Loops::compute(&cfg, &dominators);
        Flow { cfg, dominators, loops }
    }

    pub fn frequencies(&self, function: &Function) -> Frequencies {
        Frequencies::compute(function, &self.cfg, &self.loops)
    }

    /// The edges into a loop's header from outside.
    pub fn entries(&self, id: Loop) -> impl Iterator<Item = Predecessor> + '_ {
        let edges = self.cfg.predecessors(self.loops.header(id)).iter().copied();
        edges.filter(move |edge| !self.loops.contains(id, edge.block))
    }

    /// The edges back to a loop's header.
    pub fn latches(&self, id: Loop) -> impl Iterator<Item = Predecessor> + '_ {
        let edges = self.cfg.predecessors(self.loops.header(id)).iter().copied();
        edges.filter(move |edge| self.loops.contains(id, edge.block))
    }

    /// The source of a loop's only entry.
    pub fn preheader(&self, id: Loop) -> Option<Block> {
        let mut entries = self.entries(id);
        entries.next().filter(|_| entries.next().is_none()).map(|entry| entry.block)
    }
}
