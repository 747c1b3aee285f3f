//! Finds registers for a statement's operands.
//!
//! The allocator knows two classes, single registers, and no way to back out of a choice. So an
//! operand that needs a smaller set or a tuple gets its registers here, by search. The others are
//! left to the allocator if there are enough for each to have its own; else they join the search.

use super::{Dialect, Tuple};
use crate::mir::{PhysReg, RegClass, RegSet};

/// The search gives up after trying this many registers. Its order makes the first try good
/// unless sets overlap in odd ways.
const SEARCH_LIMIT: usize = 500;

/// With fewer registers to spare, nothing may be computed while the operands are in place.
const ELBOW_ROOM: usize = 4;

#[derive(Clone, Copy)]
pub struct Request {
    pub class: RegClass,
    pub allowed: RegSet,
    /// The register of its variable, with which it must start.
    pub first: Option<PhysReg>,
    pub count: usize,
    /// The bytes in each register.
    pub size: u8,
    /// Whether it needs its registers when inputs are read, and when results are written.
    pub is_held_before: bool,
    pub is_held_after: bool,
    /// It only brings a value to the text or takes one from it, so it may be in a clobbered register.
    pub is_carrier: bool,
}

impl Request {
    /// For any one register, to be read.
    pub fn any(class: RegClass, size: u8) -> Self {
        Self {
            class,
            allowed: !RegSet::EMPTY,
            first: None,
            count: 1,
            size,
            is_held_before: true,
            is_held_after: false,
            is_carrier: false,
        }
    }
}

/// The registers that a statement has to choose from.
pub struct Pool<'d> {
    pub dialect: &'d Dialect,
    pub clobbered: RegSet,
    /// These go only to the variables that name them.
    pub withheld: RegSet,
}

pub struct Assignment {
    /// By request: its registers, unless the allocator chooses.
    pub pinned: Vec<Option<Tuple>>,
    pub is_crowded: bool,
}

struct Search<'r> {
    requests: &'r [Request],
    /// The requests to settle, each with its number and its candidates, the fewest first.
    pending: Vec<(usize, Vec<Tuple>)>,
    /// Whether a result should take an input's register while others are free.
    prefers_sharing: bool,
    tries_left: usize,
}

impl Pool<'_> {
    /// Fails with the class that has too few registers.
    pub fn assign(&self, requests: &[Request]) -> Result<Assignment, RegClass> {
        let mut assignment = Assignment { pinned: vec![None; requests.len()], is_crowded: false };
        for class in RegClass::ALL {
            let all = (0..requests.len()).filter(|&number| requests[number].class == class);
            let (free, bound): (Vec<_>, Vec<_>) =
                all.clone().partition(|&number| self.is_free(&requests[number]));
            let mut taken = self.search(requests, bound, false, &mut assignment).ok_or(class)?;
            let mut spare = self.dialect.file.allocatable(class) & !self.withheld & !taken;
            // The allocator may find that the function needs its frame pointer.
            spare = spare & !self.dialect.frame_pointer.into_iter().collect::<RegSet>();
            let has_wide = free.iter().any(|&number| requests[number].size > 8);
            let unfit = if has_wide { self.dialect.narrow } else { RegSet::EMPTY };
            if free.len() > (spare & !self.clobbered & !unfit).len() {
                taken = self.search(requests, all.collect(), true, &mut assignment).ok_or(class)?;
            }
            assignment.is_crowded |= (spare & !taken).len() < ELBOW_ROOM;
        }
        Ok(assignment)
    }

    /// Whether any one register of its class will do.
    fn is_free(&self, request: &Request) -> bool {
        request.first.is_none()
            && request.count == 1
            && (self.dialect.file.allocatable(request.class) & !request.allowed).is_empty()
    }

    fn candidates(&self, request: &Request) -> Vec<Tuple> {
        let file = self.dialect.file;
        let mut usable = file.allocatable(request.class) & request.allowed;
        if request.first.is_none() {
            usable = usable & !self.withheld;
        }
        if !request.is_carrier {
            usable = usable & !self.clobbered;
        }
        let firsts = file.order[request.class as usize].iter().copied();
        firsts
            .filter(|&first| request.first.is_none_or(|named| named == first))
            .filter_map(|first| (self.dialect.tuple)(first, request.count))
            .filter(|tuple| tuple.iter().all(|&register| usable.contains(register)))
            .collect()
    }

    /// Pins the requests with these numbers, and gives the registers that they take.
    fn search(
        &self,
        requests: &[Request],
        numbers: Vec<usize>,
        prefers_sharing: bool,
        assignment: &mut Assignment,
    ) -> Option<RegSet> {
        let with_candidates = |number: usize| (number, self.candidates(&requests[number]));
        let mut pending: Vec<_> = numbers.into_iter().map(with_candidates).collect();
        pending.sort_by_key(|(number, candidates)| {
            let Request { is_held_before, is_held_after, .. } = requests[*number];
            (candidates.len(), !(is_held_before && is_held_after))
        });
        let mut search = Search { requests, pending, prefers_sharing, tries_left: SEARCH_LIMIT };
        if search.is_hopeless() {
            return None;
        }
        search.settle(0, (RegSet::EMPTY, RegSet::EMPTY), &mut assignment.pinned)
    }
}

impl Search<'_> {
    /// Whether the requests that are confined to one request's registers outnumber those.
    fn is_hopeless(&self) -> bool {
        let reach = |candidates: &Vec<Tuple>| candidates.iter().flatten().copied().collect();
        let all: Vec<(&Request, RegSet)> =
            self.pending.iter().map(|it| (&self.requests[it.0], reach(&it.1))).collect();
        all.iter().any(|&(_, set)| {
            let confined = || all.iter().filter(|it| (it.1 & !set).is_empty()).map(|it| it.0);
            let before: usize = confined().filter(|it| it.is_held_before).map(|it| it.count).sum();
            let after: usize = confined().filter(|it| it.is_held_after).map(|it| it.count).sum();
            before.max(after) > set.len()
        })
    }

    /// Settles the requests from `depth` on, given the registers that are held before and after.
    fn settle(
        &mut self,
        depth: usize,
        (before, after): (RegSet, RegSet),
        pinned: &mut [Option<Tuple>],
    ) -> Option<RegSet> {
        let Some((number, mut candidates)) = self.pending.get(depth).cloned() else {
            return Some(before | after);
        };
        let request = self.requests[number];
        let only_if = |holds: bool, set: RegSet| if holds { set } else { RegSet::EMPTY };
        let busy = only_if(request.is_held_before, before) | only_if(request.is_held_after, after);
        candidates.retain(|tuple| (RegSet::of(tuple) & busy).is_empty());
        candidates.sort_by_key(|tuple| (before | after).contains(tuple[0]) != self.prefers_sharing);
        for tuple in candidates {
            self.tries_left = self.tries_left.checked_sub(1)?;
            let own = RegSet::of(&tuple);
            let held = (
                before | only_if(request.is_held_before, own),
                after | only_if(request.is_held_after, own),
            );
            pinned[number] = Some(tuple);
            if let Some(taken) = self.settle(depth + 1, held, pinned) {
                return Some(taken);
            }
        }
        None
    }
}
