//! A loop's loads and stores: how they step through memory, and which orders they must keep.
//!
//! Vector code makes one access for all its lanes before it makes the next. That is wrong only
//! where two accesses, one of them a store, meet in the same bytes in the other order.

use std::ops::Range;

use keel_ir::{Block, Function, Op, Type, Value};
use smallvec::SmallVec;

use super::{Outcome, Refusal, require};
use crate::analysis::loops::{CanonicalLoop, Extension, Factor, Lines, LoopFacts, Stream};
use crate::analysis::memory::address::{self, accessed_type};
use crate::analysis::memory::alias::{Exposure, Oracle};
use crate::analysis::memory::object::Object;
use crate::context::Context;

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

const UNKNOWN_SIZE: &str = "it may leave early, and the size of an array is not known";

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
    pub manner: Manner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// Whole vectors, with shuffles if there are records.
    Dense,
    /// Each lane on its own.
    Scattered,
    /// A store under a condition, whose other lanes get what they had.
    Blended,
}

/// An object that the loop must be checked to stay in, since lanes reach bytes that the scalars may not.
pub struct Enclosure {
    pub line: usize,
    pub start: Value,
    pub size: u64,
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
    pub enclosures: Vec<Enclosure>,
    /// A load from an array of unknown size, in a loop that may leave early. No round of it may cross into
    /// another page, so those after the first are aligned, and the second repeats some iterations.
    pub within_pages: Option<Access>,
    /// Factors of strides, which must be checked to be one.
    pub units: Vec<Value>,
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
            enclosures: Vec::new(),
            within_pages: None,
            units: Vec::new(),
        };
        for &value in scope.blocks().iter().flat_map(|&block| &function[block].nodes) {
            if matches!(function[value].op, Op::Load | Op::Store) {
                require(memory.accesses.len() < MOST_ACCESSES, "it has too many loads and stores")?;
                memory.add(function, facts, scope, value, extensions)?;
            }
        }
        (0..memory.accesses.len()).for_each(|index| memory.find_record(index));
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
        let size = i64::from(lane.bytes());
        // In a nest, a variable stride is mostly the width of a row.
        let may_be_unit = |it: Factor| {
            it.coefficient().unsigned_abs() == size as u64
                && scope.cfg.loops().parent(scope.id).is_none()
        };
        let address = facts.recurrence(function, scope.id, node.arg(0));
        let address = address
            .filter(|it| it.stride.as_constant().is_some() || may_be_unit(it.stride))
            .ok_or(Refusal::Because("an address does not advance by a constant"))?;
        let stride = address.stride.coefficient();
        self.units.extend(address.stride.value().filter(|it| !self.units.contains(it)));
        let fields = stride / size;
        let is_dense = stride % size == 0 && (-1..=MOST_FIELDS).contains(&fields);
        require(
            stride.unsigned_abs() < LARGEST_OFFSET / u64::from(MOST_LANES),
            "an address advances too far",
        )?;
        require(stride.abs() >= size || !is_store, "its iterations store to the same place")?;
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
            manner: if is_dense { Manner::Dense } else { Manner::Scattered },
        });
        Ok(())
    }

    pub fn stride(&self, line: usize) -> i64 {
        self.lines.all[line].recurrence.stride.coefficient()
    }

    /// How many elements an access advances by.
    pub fn fields(&self, access: &Access) -> i64 {
        self.stride(access.line) / access.size()
    }

    fn find_record(&mut self, index: usize) {
        let own = self.accesses[index];
        let (fields, stride) = (self.fields(&own), self.stride(own.line));
        if fields <= 1 || own.manner == Manner::Scattered {
            return;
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
            if !is_full {
                self.accesses[index].manner = Manner::Scattered;
                return;
            }
            self.accesses[index].turn = members.map(|(turn, _)| turn).max().unwrap_or(index);
        }
        self.accesses[index].record = (offsets[0], offsets[offsets.len() - 1]);
    }

    /// All lanes load and store, also where the scalar loop does not.
    pub fn make_unconditional(
        &mut self,
        function: &Function,
        cx: &Context<'_>,
        oracle: &Oracle<'_>,
        scope: &CanonicalLoop<'_>,
        has_early_exits: bool,
    ) -> Outcome<()> {
        for index in 0..self.accesses.len() {
            let own = self.accesses[index];
            if has_early_exits {
                let is_safe = self.enclose(function, cx, scope, own.line)
                    || self.keep_within_pages(function, scope, own);
                require(is_safe, UNKNOWN_SIZE)?;
            } else if !scope.always_runs(function.block_of(own.node)) {
                self.make_access_unconditional(function, cx, oracle, scope, index)?;
            }
        }
        Ok(())
    }

    fn make_access_unconditional(
        &mut self,
        function: &Function,
        cx: &Context<'_>,
        oracle: &Oracle<'_>,
        scope: &CanonicalLoop<'_>,
        index: usize,
    ) -> Outcome<()> {
        let own = self.accesses[index];
        let block = |access: &Access| function.block_of(access.node);
        let is_same = |other: &Access| {
            (other.line, other.offset, other.size()) == (own.line, own.offset, own.size())
        };
        let same: Vec<(usize, Access)> =
            self.accesses.iter().copied().enumerate().filter(|(_, it)| is_same(it)).collect();
        let is_twin = |other: &Access| {
            other.is_like(&own) && are_the_two_arms(scope, function, [block(&own), block(other)])
        };
        let twin = same.iter().find(|(_, other)| is_twin(other));
        let mut sure = same.iter().map(|(_, it)| it).filter(|it| scope.always_runs(block(it)));
        let is_reached = twin.is_some() || sure.clone().next().is_some();
        if !own.is_store {
            let is_safe = is_reached || self.enclose(function, cx, scope, own.line);
            return require(is_safe, "it loads under a condition");
        }
        require(
            own.manner == Manner::Dense && self.fields(&own) <= 1,
            "it stores fields under a condition",
        )?;
        if let Some(&(turn, _)) =
            twin.filter(|_| same.iter().filter(|(_, it)| it.is_store).count() == 2)
        {
            self.accesses[index].turn = turn.max(index);
            return Ok(());
        }
        let place = oracle.accessed_place(function, own.node);
        let is_private = place.slot().is_some() && place.exposure == Exposure::Nothing;
        // Memory that can be loaded may still be read-only.
        let is_writable = matches!(place.object, Object::Slot(_) | Object::Fresh(_))
            || matches!(place.object, Object::Global(it) if cx.module.symbols[it].is_defined_here());
        let is_unnoticed = is_private || cx.options.allow_store_races && is_writable;
        let is_legal = sure.any(|it| it.is_store)
            || is_unnoticed && (is_reached || self.enclose(function, cx, scope, own.line));
        self.accesses[index].manner = Manner::Blended;
        require(is_legal, "it stores under a condition")
    }

    /// Each iteration starts with the header, so the scalar loop too would reach a round's page.
    fn keep_within_pages(
        &mut self,
        function: &Function,
        scope: &CanonicalLoop<'_>,
        own: Access,
    ) -> bool {
        let first = *self.within_pages.get_or_insert(own);
        // Bytes past the array may be a signaling NaN, on which even a quiet comparison traps.
        let has_floats = scope.nodes(function).any(|it| function.ty(it).is_float());
        !has_floats
            && function.block_of(first.node) == scope.header()
            && self.stride(own.line) == own.size()
            && own.is_like(&first)
            && own.offset == first.offset
    }

    /// Has a line checked against the bounds of its object, if those are known.
    fn enclose(
        &mut self,
        function: &Function,
        cx: &Context<'_>,
        scope: &CanonicalLoop<'_>,
        line: usize,
    ) -> bool {
        let mut start = address::root(function, self.lines.all[line].address);
        if let Some(first) = scope.start(function, start) {
            start = address::root(function, first);
        }
        let size = Object::of(cx.module, function, start).sure_size(cx.module, function);
        if self.enclosures.iter().all(|it| it.line != line) {
            self.enclosures.extend(size.map(|size| Enclosure { line, start, size }));
        }
        size.is_some()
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
