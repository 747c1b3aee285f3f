//! A loop's loads and stores: how they step through memory, and which orders they must keep.
//!
//! Vector code makes one access for all its lanes before it makes the next. That is wrong only
//! where two accesses, one of them a store, meet in the same bytes in the other order.

use std::ops::Range;

use keel_ir::{Block, Function, Op, Type, Value};
use smallvec::SmallVec;

use super::{Outcome, Refusal, require};
use crate::analysis::loops::{CanonicalLoop, Extension, Lines, LoopFacts, Stream};
use crate::analysis::memory::address::accessed_type;
use crate::analysis::memory::alias::Oracle;

/// Each access is compared with every other.
const MOST_ACCESSES: usize = 48;
/// The checks for overlap run each time that the loop is entered.
const MOST_CHECKS: usize = 10;
/// The most elements that may lie between those of two iterations.
const MOST_FIELDS: i64 = 8;
/// Leaves room for a vector's distance in an access's offset.
const LARGEST_OFFSET: u64 = 1 << 28;
/// No round takes more iterations.
const MOST_LANES: u32 = 128;

#[derive(Clone, Copy)]
pub struct Access {
    pub node: Value,
    pub is_store: bool,
    pub lane: Type,
    pub line: usize,
    pub offset: i64,
    /// The offsets of the first and the last of the accesses whose elements alternate with its own.
    pub record: (i64, i64),
    /// The index of the access with which it is made. A store may have to wait for others.
    pub turn: usize,
}

impl Access {
    pub fn size(&self) -> i64 {
        self.lane.bytes().into()
    }

    fn is_like(&self, other: &Access) -> bool {
        (self.is_store, self.lane, self.line) == (other.is_store, other.lane, other.line)
    }
}

/// Two lines that only their addresses at run time can show to be apart.
pub struct Overlap {
    pub lines: [usize; 2],
    /// Indices of accesses, the earlier first.
    pairs: Vec<[usize; 2]>,
}

pub struct Memory {
    pub lines: Lines,
    /// In the order of the scalar code.
    pub accesses: Vec<Access>,
    /// The most iterations that the known dependences let run together: a power of two.
    pub safe_lanes: u32,
    pub overlaps: Vec<Overlap>,
}

impl Memory {
    pub fn of(
        function: &Function,
        facts: &LoopFacts,
        scope: &CanonicalLoop<'_>,
        extensions: &mut Vec<Extension>,
    ) -> Outcome<Memory> {
        let mut memory = Memory {
            lines: Lines::default(),
            accesses: Vec::new(),
            safe_lanes: MOST_LANES,
            overlaps: Vec::new(),
        };
        for &value in scope.blocks().iter().flat_map(|&block| &function[block].nodes) {
            if matches!(function[value].op, Op::Load | Op::Store) {
                require(memory.accesses.len() < MOST_ACCESSES, "it has too many loads and stores")?;
                memory.add(function, facts, scope, value, extensions)?;
            }
        }
        for index in 0..memory.accesses.len() {
            memory.find_record(index)?;
            if !scope.always_runs(function.block_of(memory.accesses[index].node)) {
                memory.make_unconditional(function, scope, index)?;
            }
        }
        Ok(memory)
    }

    fn add(
        &mut self,
        function: &Function,
        facts: &LoopFacts,
        scope: &CanonicalLoop<'_>,
        value: Value,
        extensions: &mut Vec<Extension>,
    ) -> Outcome<()> {
        let node = &function[value];
        let is_store = node.op == Op::Store;
        let ty = accessed_type(function, node);
        let lane = ty.as_lane().ok_or(Refusal::Operation(node.op, ty))?;
        let address = facts.recurrence(function, scope.id, node.arg(0));
        let (stride, address) = address
            .and_then(|it| Some((it.stride.as_constant()?, it)))
            .ok_or(Refusal::Because("an address does not advance by a constant"))?;
        let size = i64::from(lane.bytes());
        let fields = stride / size;
        let is_dense = stride % size == 0 && (-1..=MOST_FIELDS).contains(&fields);
        require(is_dense, "the elements that an access reaches lie too far apart")?;
        require(fields != 0 || !is_store, "every iteration stores to the same place")?;
        extensions.extend_from_slice(&address.extensions);

        let (line, distance) = self.lines.add(node.arg(0), address);
        let offset = distance + i64::from(node.offset());
        require(offset.unsigned_abs() < LARGEST_OFFSET, "an access has too large an offset")?;
        let turn = self.accesses.len();
        self.accesses.push(Access {
            node: value,
            is_store,
            lane,
            line,
            offset,
            record: (offset, offset),
            turn,
        });
        Ok(())
    }

    pub fn stride(&self, line: usize) -> i64 {
        self.lines.all[line].recurrence.stride.as_constant().expect("only such lines are added")
    }

    /// How many elements an access advances by.
    pub fn fields(&self, access: &Access) -> i64 {
        self.stride(access.line) / access.size()
    }

    fn find_record(&mut self, index: usize) -> Outcome<()> {
        let own = self.accesses[index];
        let (fields, stride) = (self.fields(&own), self.stride(own.line));
        if fields <= 1 {
            return Ok(());
        }
        let is_peer =
            |other: &Access| other.is_like(&own) && (other.offset - own.offset) % own.size() == 0;
        let peers = self.accesses.iter().enumerate().filter(|(_, other)| is_peer(other));
        let lowest = peers.clone().map(|(_, other)| other.offset).min().unwrap_or(own.offset);
        let record_of = |access: &Access| (access.offset - lowest) / stride;
        let members = peers.filter(|(_, other)| record_of(other) == record_of(&own));
        let mut offsets: SmallVec<[i64; 8]> =
            members.clone().map(|(_, other)| other.offset).collect();
        offsets.sort_unstable();
        if own.is_store {
            let is_full =
                offsets.len() as i64 == fields && offsets.windows(2).all(|it| it[0] != it[1]);
            require(is_full, "its stores leave gaps")?;
            self.accesses[index].turn = members.map(|(turn, _)| turn).max().unwrap_or(index);
        }
        self.accesses[index].record = (offsets[0], offsets[offsets.len() - 1]);
        Ok(())
    }

    /// All lanes load and store, so the scalar loop must be sure to reach the same bytes.
    fn make_unconditional(
        &mut self,
        function: &Function,
        scope: &CanonicalLoop<'_>,
        index: usize,
    ) -> Outcome<()> {
        let own = self.accesses[index];
        let block = |access: &Access| function.block_of(access.node);
        let same = self.accesses.iter().enumerate().filter(|(_, other)| {
            (other.line, other.offset, other.size()) == (own.line, own.offset, own.size())
        });
        let mut twins = same.clone().filter(|(_, other)| other.is_like(&own));
        let twin =
            twins.find(|(_, other)| are_the_two_arms(scope, function, [block(&own), block(other)]));
        if !own.is_store {
            let is_reached =
                twin.is_some() || same.clone().any(|(_, other)| scope.always_runs(block(other)));
            return require(is_reached, "it loads under a condition");
        }
        let are_alone =
            same.filter(|(_, other)| other.is_store).count() == 2 && self.fields(&own) <= 1;
        let (turn, _) =
            twin.filter(|_| are_alone).ok_or(Refusal::Because("it stores under a condition"))?;
        self.accesses[index].turn = turn.max(index);
        Ok(())
    }

    pub fn find_dependences(&mut self, function: &Function, oracle: &Oracle<'_>) -> Outcome<()> {
        for later in 0..self.accesses.len() {
            for earlier in 0..later {
                let [a, b] = [earlier, later].map(|index| self.accesses[index]);
                if !(a.is_store || b.is_store) || a.turn == b.turn {
                    continue;
                }
                if a.line == b.line {
                    while self.safe_lanes > 1
                        && self.harmful_distances([earlier, later], self.safe_lanes).contains(&0)
                    {
                        self.safe_lanes /= 2;
                    }
                } else if may_meet(function, oracle, [a, b]) {
                    self.add_overlap([earlier, later]);
                }
            }
        }
        require(self.safe_lanes > 1, "an iteration reaches memory that the one before has used")?;
        require(self.overlaps.len() <= MOST_CHECKS, "too many of its arrays may overlap")
    }

    fn add_overlap(&mut self, pair: [usize; 2]) {
        let mut lines = pair.map(|index| self.accesses[index].line);
        lines.sort_unstable();
        match self.overlaps.iter_mut().find(|overlap| overlap.lines == lines) {
            Some(overlap) => overlap.pairs.push(pair),
            None => self.overlaps.push(Overlap { lines, pairs: vec![pair] }),
        }
    }

    /// For accesses with one stride: how far the later one's line may not be past the earlier one's.
    fn harmful_distances(&self, pair: [usize; 2], lanes: u32) -> Range<i64> {
        let [a, b] = pair.map(|index| self.accesses[index]);
        let reach = i64::from(lanes) - 1;
        // By how many iterations `a` is ahead where the two change places.
        let leads = if a.turn < b.turn { 1..=reach } else { -reach..=0 };
        let [a, b] = [a, b].map(|it| Stream {
            offset: it.offset,
            size: it.size(),
            stride: self.stride(it.line),
        });
        a.meeting_distances(b, leads)
    }

    /// How far the second of two lines with one stride may not be past the first.
    pub fn harmful_range(&self, overlap: &Overlap, lanes: u32) -> Range<i64> {
        let ranges = overlap.pairs.iter().map(|&pair| {
            let range = self.harmful_distances(pair, lanes);
            let is_in_order = self.accesses[pair[0]].line == overlap.lines[0];
            if is_in_order { range } else { 1 - range.end..1 - range.start }
        });
        ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
    }

    /// The bytes that one iteration reaches on a line.
    pub fn extent(&self, line: usize) -> Range<i64> {
        let accesses = self.accesses.iter().filter(|access| access.line == line);
        let ranges = accesses.map(|access| access.offset..access.offset + access.size());
        ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
    }
}

/// Whether it matters that the access with the earlier turn overtakes the other's earlier iterations.
fn may_meet(function: &Function, oracle: &Oracle<'_>, [a, b]: [Access; 2]) -> bool {
    let (first, second) = if a.turn < b.turn { (a, b) } else { (b, a) };
    // Only one is made `anywhere`: two such would seem to share a base.
    let rising = oracle.accessed_place(function, first.node).anywhere();
    let passed = oracle.accessed_place(function, second.node);
    if first.is_store {
        oracle.may_overlap(&passed, &rising)
    } else {
        oracle.may_feed(&passed, &rising)
    }
}

/// Whether each iteration runs just one of these blocks.
fn are_the_two_arms(scope: &CanonicalLoop<'_>, function: &Function, arms: [Block; 2]) -> bool {
    let [[first], [second]] = arms.map(|arm| &function[arm].edges[..]) else { return false };
    arms[0] != arms[1]
        && first.target == second.target
        && scope.cfg.predecessors(first.target).len() == 2
        && scope.always_runs(first.target)
}
