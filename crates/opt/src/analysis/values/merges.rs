//! What a block's parameter may be. For one of a loop, a guess stands once it is shown by induction:
//! it holds on entry, and if it holds in one iteration, then it does in the next.

use keel_ir::Value;
use keel_ir::analysis::Predecessor;

use super::evaluate::{Evaluator, Point};
use super::facts::Claim;
use super::{Bounds, Possible, Range};

/// Each guess moves an end of the range to the next of a few limits, so few are needed.
const MOST_GUESSES: usize = 5;

impl Evaluator<'_> {
    pub(super) fn of_param(&mut self, param: Value) -> Possible {
        let any = Possible::any_of(self.function.ty(param));
        let block = self.function.block_of(param);
        let Some(index) = self.function.param_index(block, param) else { return any };
        let edges = self.cfg.predecessors(block);
        // They are in the order of their sources, so those that close a cycle come last.
        let (entries, back_edges) =
            edges.split_at(edges.partition_point(|edge| !self.cfg.is_back_edge(edge.block, block)));
        let Some(start) = self.incoming(entries, index, None) else { return any };
        if back_edges.is_empty() {
            return start;
        }
        let mut guess = start;
        for _ in 0..MOST_GUESSES {
            // What is found under a guess must not outlive it.
            let certain = self.memo.len();
            self.memo.insert(self.function, param, guess);
            let reached = self.incoming(back_edges, index, Some(start));
            self.memo.truncate(certain);
            match reached {
                Some(reached) if guess.contains(&reached) => return reached,
                Some(reached) => {
                    let read = reading_of(reached.range);
                    let limits = self.limits(param, index, back_edges[0], read);
                    guess = widened(&guess, &reached, limits, read);
                }
                None => break,
            }
        }
        any
    }

    /// What these edges pass, together with `others`. `None` if that may be anything.
    fn incoming(
        &mut self,
        edges: &[Predecessor],
        index: usize,
        mut others: Option<Possible>,
    ) -> Option<Possible> {
        for &edge in edges {
            self.fuel = self.fuel.checked_sub(1)?;
            let passed = self.at(edge.edge_in(self.function).args[index], &self.arriving_by(edge));
            let all = others.map_or(passed, |others| others.union(&passed));
            if all.is_any() {
                return None;
            }
            others = Some(all);
        }
        others
    }

    /// The end of an edge. A sweep that is at a loop's header has yet to learn what its test establishes.
    fn arriving_by(&self, edge: Predecessor) -> Point {
        let (mut point, header) = (self.along(edge), edge.edge_in(self.function).target);
        if self.cfg.is_back_edge(edge.block, header) {
            for next in self.function.successors(header) {
                if let &[only] = self.cfg.predecessors(next)
                    && self.cfg.dominators().dominates(next, edge.block)
                {
                    self.suppose_edge(&mut point, only);
                }
            }
        }
        point
    }

    /// Where a parameter would stop on its way down or up, if its loop tests it against a constant.
    fn limits(
        &self,
        param: Value,
        index: usize,
        back_edge: Predecessor,
        read: Reading,
    ) -> Option<Bounds> {
        let point = self.arriving_by(back_edge);
        let staying = |value: Value| {
            self.claims(value, &point).find_map(|claim| match claim {
                Claim::Within(range) => Some(range),
                Claim::LowWithin(low) => {
                    Some(low.zero_extended(self.function.ty(value).mask() as u64))
                }
                _ => None,
            })
        };
        let next = self.function.resolve(back_edge.edge_in(self.function).args[index]);
        // A parameter that is tested before its step goes one further.
        let (range, beyond) =
            staying(next).map(|it| (it, 0)).or_else(|| Some((staying(param)?, 1)))?;
        let [first, last] =
            [range.start, range.last()].map(|end| read(Range::only(end, range.mask)).low);
        Some(Bounds { low: first - beyond, high: last + beyond })
    }
}

/// As signed or as unsigned.
type Reading = fn(Range) -> Bounds;

/// Signed, unless the range has already passed the greatest signed number.
fn reading_of(range: Range) -> Reading {
    if range.has(range.sign_bit()) && range.has(range.sign_bit() - 1) {
        Range::unsigned
    } else {
        Range::signed
    }
}

/// Moves each end that the guess got wrong out to its limit, to zero or to the end of the type.
fn widened(
    guess: &Possible,
    reached: &Possible,
    limits: Option<Bounds>,
    read: Reading,
) -> Possible {
    let mask = guess.range.mask;
    let (old, new, all) = (read(guess.range), read(reached.range), read(Range::full(mask)));
    let mut bounds = old;
    if new.low < old.low {
        let lows = limits.map(|it| it.low).into_iter().chain([0]);
        bounds.low = lows.filter(|&low| low <= new.low).max().unwrap_or(all.low);
    }
    if new.high > old.high {
        bounds.high = limits.map(|it| it.high).filter(|&high| high >= new.high).unwrap_or(all.high);
    }
    Possible::new(Range::wrapping(bounds, mask), guess.bits.union(reached.bits).low_end(mask))
}
