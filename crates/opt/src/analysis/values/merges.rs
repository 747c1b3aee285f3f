//! What a block's parameter may be. For one of a loop, a guess stands once it is shown by induction:
//! it holds on entry, and if it holds in one iteration, then it does in the next.

use keel_ir::Value;
use keel_ir::analysis::Predecessor;

use super::evaluate::Evaluator;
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
                    guess = widened(&guess, &reached, self.excluded(param, back_edges[0]))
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
            let passed = self.at(edge.edge_in(self.function).args[index], &self.along(edge));
            let all = others.map_or(passed, |others| others.union(&passed));
            if all.is_any() {
                return None;
            }
            others = Some(all);
        }
        others
    }

    /// The value of the parameter with which the loop does not go on, if its test is for inequality.
    fn excluded(&self, param: Value, back_edge: Predecessor) -> Option<Range> {
        self.claims(param, &self.along(back_edge)).find_map(|claim| match claim {
            Claim::Within(range) => range.complement().filter(|gap| gap.span == 0),
            _ => None,
        })
    }
}

/// Moves each end that the guess got wrong out to zero, to the excluded value or to the end of the type.
fn widened(guess: &Possible, reached: &Possible, excluded: Option<Range>) -> Possible {
    let mask = guess.range.mask;
    let (old, new, all) =
        (guess.range.signed(), reached.range.signed(), Range::full(mask).signed());
    let excluded = excluded.map(|it| it.signed().low);
    let low = match new.low < old.low {
        true => {
            excluded.into_iter().chain([0]).filter(|&it| it <= new.low).max().unwrap_or(all.low)
        }
        false => old.low,
    };
    let high = match new.high > old.high {
        true => excluded.filter(|&it| it >= new.high).unwrap_or(all.high),
        false => old.high,
    };
    let bits = guess.bits.union(reached.bits).low_end(mask);
    Possible::new(Range::wrapping(Bounds { low, high }, mask), bits)
}
