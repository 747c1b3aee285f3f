//! Chooses the set of nodes with the greatest gain, where each node gains or loses by being chosen
//! and each edge costs something if only one of its ends is. That is a minimum cut.
//!
//! Gains are a surplus that flows along edges to cancel losses. Each sweep grows a forest from all
//! the nodes of one sign and draws the other sign towards its roots. Alternating the two signs
//! settles a control-flow graph in a few sweeps, so there is a fixed limit on them.

use crate::mir::Weight;

/// Stands for "must": larger than any sum of real costs.
const CERTAIN: Weight = 1 << 60;

/// After this many sweeps the answer is still legal, though perhaps not the best.
const SWEEP_LIMIT: usize = 24;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    gain: Weight,
    surplus: Weight,
    first_arc: u32,
    /// The arc by which the current forest reached it.
    via: u32,
    reached: bool,
}

/// Half of an edge. Its other half has the index that differs in the lowest bit.
#[derive(Clone, Copy)]
struct Arc {
    to: u32,
    next: u32,
    cost: Weight,
    room: Weight,
}

#[derive(Default)]
pub struct MinCut {
    nodes: Vec<Node>,
    arcs: Vec<Arc>,
    forest: Vec<u32>,
}

impl MinCut {
    pub fn reset(&mut self, nodes: usize) {
        self.nodes.clear();
        let blank = Node { gain: 0, surplus: 0, first_arc: NONE, via: NONE, reached: false };
        self.nodes.resize(nodes, blank);
        self.arcs.clear();
    }

    /// Choosing `node` gains this much, or loses if it is negative.
    pub fn add_gain(&mut self, node: u32, gain: Weight) {
        let node = &mut self.nodes[node as usize];
        node.gain += gain;
        node.surplus += gain;
    }

    pub fn force(&mut self, node: u32, chosen: bool) {
        self.nodes[node as usize].surplus = if chosen { CERTAIN } else { -CERTAIN };
    }

    /// Choosing `a` without `b` costs `only_a`, and the reverse costs `only_b`.
    pub fn add_edge(&mut self, a: u32, b: u32, only_a: Weight, only_b: Weight) {
        for (from, to, cost) in [(a, b, only_a), (b, a, only_b)] {
            let index = self.arcs.len() as u32;
            let next = std::mem::replace(&mut self.nodes[from as usize].first_arc, index);
            self.arcs.push(Arc { to, next, cost, room: cost });
        }
    }

    pub fn is_chosen(&self, node: u32) -> bool {
        self.nodes[node as usize].reached
    }

    /// Makes the choice, the smallest of equally good ones, and returns its gain.
    pub fn solve(&mut self) -> Weight {
        for sweep in 0..SWEEP_LIMIT {
            let sign = if sweep % 2 == 0 { 1 } else { -1 };
            if !self.grow_forest(sign, true) {
                break;
            }
            self.draw_to_roots(sign);
        }
        self.grow_forest(1, false);
        let gains = self.forest.iter().map(|&node| self.nodes[node as usize].gain);
        let cut = self.arcs.chunks_exact(2).map(|edge| {
            match (self.is_chosen(edge[1].to), self.is_chosen(edge[0].to)) {
                (true, false) => edge[0].cost,
                (false, true) => edge[1].cost,
                _ => 0,
            }
        });
        gains.sum::<Weight>() - cut.sum::<Weight>()
    }

    /// Reaches what the nodes whose surplus has this sign can exchange flow with. Returns whether
    /// it met a node of the other sign; it enters those only if `through_opposites`.
    fn grow_forest(&mut self, sign: Weight, through_opposites: bool) -> bool {
        self.forest.clear();
        for (index, node) in (0..).zip(&mut self.nodes) {
            node.reached = node.surplus * sign > 0;
            node.via = NONE;
            if node.reached {
                self.forest.push(index);
            }
        }
        let direction = u32::from(sign < 0);
        let (mut next, mut met_opposite) = (0, false);
        while let Some(&from) = self.forest.get(next) {
            next += 1;
            let mut index = self.nodes[from as usize].first_arc;
            while index != NONE {
                let arc = self.arcs[index as usize];
                let node = &mut self.nodes[arc.to as usize];
                if !node.reached && self.arcs[(index ^ direction) as usize].room > 0 {
                    met_opposite |= node.surplus != 0;
                    if through_opposites || node.surplus == 0 {
                        (node.reached, node.via) = (true, index);
                        self.forest.push(arc.to);
                    }
                }
                index = arc.next;
            }
        }
        met_opposite
    }

    fn draw_to_roots(&mut self, sign: Weight) {
        let direction = u32::from(sign < 0);
        for &index in self.forest.iter().rev() {
            let Node { surplus, via, .. } = self.nodes[index as usize];
            if via == NONE {
                break;
            }
            let flow = (via ^ direction) as usize;
            let amount = (-surplus * sign).min(self.arcs[flow].room);
            self.arcs[flow].room -= amount;
            self.arcs[flow ^ 1].room += amount;
            self.nodes[index as usize].surplus += amount * sign;
            let parent = self.arcs[(via ^ 1) as usize].to;
            self.nodes[parent as usize].surplus -= amount * sign;
        }
    }
}
