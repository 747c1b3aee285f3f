//! Splitting: chooses where a web that cannot have one register throughout is in which.
//!
//! The web starts in memory. Each round offers it one register wherever that is free, and a minimum
//! cut takes the offer over the region where the loads and stores saved outweigh those needed to
//! enter and leave the region. So a value keeps its register through a hot loop and gives it up
//! around a cold call inside that loop:
//!
//! ```text
//! loop: use v              loop: use rsi
//!       if rare: call            if rare: store rsi; call; load rsi
//! ```

use smallvec::SmallVec;

use super::assign::{Assignment, Segment};
use super::graph::{Graph, Link};
use super::min_cut::MinCut;
use super::{Problem, Span, cost};
use crate::mir::{Opcode, PhysReg, Reg, RegSet, Weight};

/// How many different registers the cuts may give one web.
const ROUNDS: usize = 4;

/// No further round is tried once all but one part in this many of the cost is saved.
const NEGLIGIBLE_SHARE: Weight = 32;

/// A node or a link of the graph.
#[derive(Clone, Copy, Default)]
struct Part {
    busy: RegSet,
    register: Option<PhysReg>,
}

/// What a mention saves by being in a register.
#[derive(Clone, Copy)]
struct Saving {
    anywhere: Weight,
    /// The register in which it saves a move as well, and that move's cost.
    hint: Option<(PhysReg, Weight)>,
}

#[derive(Default)]
pub struct Splitter {
    graph: Graph,
    cut: MinCut,
    nodes: Vec<Part>,
    links: Vec<Part>,
    /// By link: the registers that are busy before a move could happen on it.
    heads: Vec<RegSet>,
    savings: Vec<Saving>,
    /// The nodes that the best cut of this round chose.
    chosen: Vec<bool>,
    /// The weight of all the web's definitions, or zero if it is never stored.
    definition_weight: Weight,
    reload_cost: Weight,
    /// How many nodes and links have been visited for this function.
    pub work: usize,
}

impl Splitter {
    /// Plans a split among the `allowed` registers, and returns the cost of the code that it adds.
    pub fn plan(
        &mut self,
        problem: &Problem,
        assignment: &Assignment,
        web: Reg,
        mut allowed: RegSet,
    ) -> Weight {
        self.survey(problem, assignment, web);
        let mut cost: Weight = self.savings.iter().map(|saving| saving.anywhere).sum();
        let negligible = cost / NEGLIGIBLE_SHARE;
        for _ in 0..ROUNDS {
            if cost <= negligible {
                break;
            }
            let mut best = None;
            let mut best_gain = 0;
            for register in self.candidates(problem, assignment, web, allowed) {
                let gain = self.offer(register) - assignment.opening_cost(register);
                if gain > best_gain {
                    (best, best_gain) = (Some(register), gain);
                    self.chosen.clear();
                    self.chosen.extend((0..self.graph.node_count).map(|n| self.cut.is_chosen(n)));
                }
            }
            let Some(register) = best else { break };
            self.accept(register);
            allowed.remove(register);
            cost -= best_gain;
        }
        cost
    }

    /// The plan's segments, in no order.
    pub fn segments(&self, problem: &Problem, web: Reg, segments: &mut Vec<Segment>) {
        let mut add = |span: Span, register: Option<PhysReg>| {
            if let Some(register) = register.filter(|_| !span.is_empty()) {
                segments.push(Segment { span, register });
            }
        };
        for (mention, node) in problem.webs.mentions(web).iter().zip(&self.nodes) {
            add(mention.span, node.register);
        }
        for (link, part) in self.graph.links.iter().zip(&self.links) {
            if part.register.is_some() {
                let (head, rest) = divide(link.span);
                add(head, self.nodes[link.from as usize].register);
                add(rest, part.register);
            }
            add(link.exit, self.nodes[link.to as usize].register);
        }
    }

    fn survey(&mut self, problem: &Problem, assignment: &Assignment, web: Reg) {
        self.graph.build(problem, web);
        self.work += self.graph.size();
        let busy = &assignment.occupancy.busy;
        let recomputed = problem.webs.data(web).recompute.is_some();
        self.reload_cost = if recomputed { cost::REMATERIALIZE } else { cost::LOAD };
        self.definition_weight = 0;
        self.nodes.clear();
        self.savings.clear();
        for &mention in problem.webs.mentions(web) {
            self.nodes.push(Part { busy: busy.within(mention.span), register: None });
            let weight = problem.weight_at(mention.inst());
            let is_copy =
                problem.function.code.insts[mention.inst() as usize].opcode == Opcode::COPY;
            let mut each = if is_copy { -cost::MOVE } else { 0 };
            if mention.reads {
                let folds = !is_copy && assignment.can_fold(problem, web, mention);
                each +=
                    if folds { cost::FOLDED_LOAD.min(self.reload_cost) } else { self.reload_cost };
            }
            if mention.writes && recomputed {
                // The definition itself goes if the value is not kept.
                each -= cost::REMATERIALIZE;
            } else if mention.writes {
                each += cost::STORE;
                self.definition_weight += weight;
            }
            let hint =
                assignment.hint(problem, web, mention).map(|hint| (hint, cost::MOVE * weight));
            self.savings.push(Saving { anywhere: each * weight, hint });
        }
        self.nodes.resize(self.graph.node_count as usize, Part::default());
        self.links.clear();
        self.heads.clear();
        for link in &self.graph.links {
            self.heads.push(busy.within(divide(link.span).0));
            self.links.push(Part { busy: busy.within(link.span), register: None });
            self.nodes[link.to as usize].busy |= busy.within(link.exit);
        }
    }

    /// The most promising callee-saved register and the most promising other one.
    fn candidates(
        &self,
        problem: &Problem,
        assignment: &Assignment,
        web: Reg,
        allowed: RegSet,
    ) -> SmallVec<[PhysReg; 2]> {
        let mut obstacles = [0; PhysReg::LIMIT];
        let mut useful = RegSet::EMPTY;
        for (node, saving) in self.nodes.iter().zip(&self.savings) {
            if node.register.is_none() {
                useful |= !node.busy;
                (node.busy & allowed)
                    .iter()
                    .for_each(|r| obstacles[r.index()] += saving.anywhere.abs());
                if let Some((hint, saved)) = saving.hint {
                    obstacles[hint.index()] -= saved;
                }
            }
        }
        for (link, part) in self.graph.links.iter().zip(&self.links) {
            let open = |node: u32| self.nodes[node as usize].register.is_none();
            let blocked = part.busy & allowed;
            if blocked != allowed && (open(link.from) || open(link.to)) {
                let detour = self.store_cost(link) + self.reload_cost * link.weight;
                blocked.iter().for_each(|r| obstacles[r.index()] += detour);
            }
        }
        let registers = problem.isa.registers();
        let order = registers.order[problem.webs.data(web).class as usize];
        let best_of = |group: RegSet| {
            let members = order.iter().copied().filter(|&r| (group & allowed & useful).contains(r));
            members.min_by_key(|&r| obstacles[r.index()] + assignment.opening_cost(r))
        };
        let callee_saved = problem.function.callee_saved(registers);
        [!callee_saved, callee_saved].into_iter().filter_map(best_of).collect()
    }

    /// What it costs to leave a register on this link. Where the definitions are colder, stores
    /// after them serve every such link at once.
    fn store_cost(&self, link: &Link) -> Weight {
        if self.definition_weight < link.weight {
            cost::STORE * self.definition_weight / 2
        } else {
            cost::STORE * link.weight
        }
    }

    /// Whether the value can pass along a link from one register to another, with `through` for
    /// most of the way.
    fn can_move(&self, index: usize, from: PhysReg, through: PhysReg) -> bool {
        !self.links[index].busy.contains(through) && !self.heads[index].contains(from)
    }

    /// Cuts the graph for one register, and returns the gain.
    fn offer(&mut self, register: PhysReg) -> Weight {
        self.work += self.graph.size();
        self.cut.reset(self.nodes.len());
        for (node, saving) in (0..).zip(&self.savings) {
            let hinted = saving.hint.filter(|hint| hint.0 == register).map_or(0, |hint| hint.1);
            self.cut.add_gain(node, saving.anywhere + hinted);
        }
        for (index, link) in self.graph.links.iter().enumerate() {
            let store = self.store_cost(link);
            let (load, copy) = (self.reload_cost * link.weight, cost::MOVE * link.weight);
            let registers = [link.from, link.to].map(|node| self.nodes[node as usize].register);
            match registers {
                [None, None] if !self.links[index].busy.contains(register) => {
                    self.cut.add_edge(link.from, link.to, store, load);
                }
                [None, None] => {
                    self.cut.add_gain(link.from, -store);
                    self.cut.add_gain(link.to, -load);
                }
                [Some(from), None] => {
                    let direct = self.can_move(index, from, register);
                    self.cut.add_gain(link.to, if direct { store - copy } else { -load });
                }
                [None, Some(_)] => {
                    let direct = self.can_move(index, register, register);
                    self.cut.add_gain(link.from, if direct { load - copy } else { -store });
                }
                [Some(_), Some(_)] => {}
            }
        }
        for (index, node) in (0..).zip(&self.nodes) {
            if node.register.is_some() || node.busy.contains(register) {
                self.cut.force(index, false);
            }
        }
        self.cut.solve()
    }

    fn accept(&mut self, register: PhysReg) {
        for (node, _) in self.nodes.iter_mut().zip(&self.chosen).filter(|(_, chosen)| **chosen) {
            node.register = Some(register);
        }
        for (index, link) in self.graph.links.iter().enumerate() {
            let ends = [link.from, link.to].map(|node| self.nodes[node as usize].register);
            if let [Some(from), Some(to)] = ends
                && (from == register || to == register)
                && self.can_move(index, from, register)
            {
                self.links[index].register = Some(register);
            }
        }
    }
}

/// Divides a link's span where a move could first happen: after the instruction that it starts in.
fn divide(span: Span) -> (Span, Span) {
    let middle = span.start.next_multiple_of(2).min(span.end);
    (Span::new(span.start, middle), Span::new(middle, span.end))
}
