//! The ways to pick the next instruction. Our own keep their ready sets in heaps, and never scan them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::State;
use crate::{Candidate, CustomSelector, SelectorKind};

/// Picks the next instruction from those whose predecessors have all issued.
pub trait Selector {
    /// Forgets the previous region.
    fn clear(&mut self);

    /// An instruction has become ready, or one that is ready now has a lower [`State::growth`].
    fn offer(&mut self, node: u32, state: &State);

    /// An instruction that was offered and has not issued, if there is one.
    fn pick(&mut self, state: &State) -> Option<u32>;
}

pub fn create(kind: &SelectorKind) -> Box<dyn Selector> {
    match *kind {
        SelectorKind::Custom(ref rule) => {
            Box::new(Custom { rule: rule.clone(), ready: Vec::new() })
        }
        SelectorKind::Source => Box::new(Source::default()),
        SelectorKind::Pressure => Box::new(Pressure::default()),
        SelectorKind::Latency => Box::new(Latency::default()),
        SelectorKind::Random(seed) => {
            Box::new(Random { generator: fastrand::Rng::with_seed(seed), ready: Vec::new() })
        }
    }
}

/// Instructions by ascending key, then in source order. Those that have issued drop out when met.
#[derive(Clone, Default)]
struct Queue<K>(BinaryHeap<Reverse<(K, u32)>>);

impl<K: Ord + Copy> Queue<K> {
    fn push(&mut self, key: K, node: u32) {
        self.0.push(Reverse((key, node)));
    }

    fn first(&mut self, state: &State) -> Option<(K, u32)> {
        while state.issued(self.0.peek()?.0.1).is_some() {
            self.0.pop();
        }
        self.0.peek().map(|entry| entry.0)
    }
}

#[derive(Default)]
struct Source(Queue<()>);

impl Selector for Source {
    fn clear(&mut self) {
        self.0.0.clear();
    }

    fn offer(&mut self, node: u32, _: &State) {
        self.0.push((), node);
    }

    fn pick(&mut self, state: &State) -> Option<u32> {
        self.0.first(state).map(|(_, node)| node)
    }
}

#[derive(Default)]
struct Pressure(Queue<(i32, u32)>);

impl Selector for Pressure {
    fn clear(&mut self) {
        self.0.0.clear();
    }

    fn offer(&mut self, node: u32, state: &State) {
        self.0.push((state.growth(node), state.demand_rank(node)), node);
    }

    fn pick(&mut self, state: &State) -> Option<u32> {
        self.0.first(state).map(|(_, node)| node)
    }
}

/// The ready instructions that need one kind of unit.
#[derive(Clone, Default)]
struct Lane {
    /// By earliest time: those whose operands are still on their way.
    waiting: Queue<(u32, Reverse<u32>)>,
    /// By descending delay: the others.
    available: Queue<Reverse<u32>>,
}

#[derive(Default)]
struct Latency {
    /// The first is for instructions that need no unit.
    lanes: Vec<Lane>,
    pressure: Pressure,
}

impl Lane {
    /// The first cycle from `free` on in which one of these can issue, and the best one then.
    fn best(&mut self, free: u32, state: &State) -> Option<((u32, Reverse<u32>), u32)> {
        while let Some(((earliest, delay), node)) = self.waiting.first(state)
            && earliest <= free
        {
            self.waiting.0.pop();
            self.available.push(delay, node);
        }
        let now = self.available.first(state).map(|(delay, node)| ((free, delay), node));
        now.or_else(|| self.waiting.first(state))
    }
}

impl Selector for Latency {
    fn clear(&mut self) {
        for lane in &mut self.lanes {
            lane.waiting.0.clear();
            lane.available.0.clear();
        }
        self.pressure.clear();
    }

    fn offer(&mut self, node: u32, state: &State) {
        self.lanes.resize(1 + state.unit_kinds(), Lane::default());
        self.lanes[state.unit(node).map_or(0, |unit| unit + 1)]
            .waiting
            .push((state.earliest(node), Reverse(state.delay(node))), node);
        self.pressure.offer(node, state);
    }

    fn pick(&mut self, state: &State) -> Option<u32> {
        if state.is_at_register_limit() {
            return self.pressure.pick(state);
        }
        let lanes = self.lanes.iter_mut().enumerate();
        let best = lanes.filter_map(|(lane, queue)| {
            queue.best(state.next_cycle_for(lane.checked_sub(1)), state)
        });
        best.min().map(|(.., node)| node)
    }
}

struct Random {
    generator: fastrand::Rng,
    ready: Vec<u32>,
}

impl Selector for Random {
    fn clear(&mut self) {
        self.ready.clear();
    }

    fn offer(&mut self, node: u32, _: &State) {
        self.ready.push(node);
    }

    fn pick(&mut self, state: &State) -> Option<u32> {
        while !self.ready.is_empty() {
            let node =
                self.ready.swap_remove(self.generator.u32(..self.ready.len() as u32) as usize);
            if state.issued(node).is_none() {
                return Some(node);
            }
        }
        None
    }
}

struct Custom {
    rule: Arc<dyn CustomSelector>,
    ready: Vec<Candidate>,
}

impl Selector for Custom {
    fn clear(&mut self) {
        self.ready.clear();
    }

    fn offer(&mut self, node: u32, state: &State) {
        if let Err(place) = self.ready.binary_search_by_key(&node, |it| it.position) {
            let candidate =
                Candidate { position: node, delay: state.delay(node), cycle: 0, growth: 0 };
            self.ready.insert(place, candidate);
        }
    }

    fn pick(&mut self, state: &State) -> Option<u32> {
        let last = self.ready.len().checked_sub(1)?;
        for candidate in &mut self.ready {
            let node = candidate.position;
            candidate.cycle = state.earliest(node).max(state.next_cycle_for(state.unit(node)));
            candidate.growth = state.growth(node);
        }
        Some(self.ready.remove(self.rule.pick(&self.ready).min(last)).position)
    }
}
