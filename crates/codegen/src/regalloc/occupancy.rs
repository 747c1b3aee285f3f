//! Which registers are taken at each point, and by what.

use std::ops::Range;

use super::{Point, Span};
use crate::mir::{Function, PhysReg, Reg, RegSet, Traits};

/// How many points one chunk covers, and how many chunks one region.
const CHUNK: usize = 32;
const REGION: usize = CHUNK * CHUNK;

/// A set of registers for each point, with summaries that make long spans quick to query.
#[derive(Default)]
pub struct PointSets {
    points: Vec<RegSet>,
    chunks: Vec<RegSet>,
    regions: Vec<RegSet>,
}

fn union(sets: &[RegSet]) -> RegSet {
    sets.iter().fold(RegSet::EMPTY, |all, &set| all | set)
}

/// The union of some of `sets`. `summarize` gives that of whole runs of [`CHUNK`] sets.
#[inline]
fn union_over(
    sets: &[RegSet],
    Range { start, end }: Range<usize>,
    summarize: impl FnOnce(Range<usize>) -> RegSet,
) -> RegSet {
    let whole = start.div_ceil(CHUNK)..end / CHUNK;
    if whole.is_empty() {
        return union(&sets[start..end]);
    }
    union(&sets[start..whole.start * CHUNK])
        | union(&sets[whole.end * CHUNK..end])
        | summarize(whole)
}

impl PointSets {
    pub fn reset(&mut self, points: usize) {
        let chunks = points.div_ceil(CHUNK);
        self.regions.clear();
        self.regions.resize(points.div_ceil(REGION), RegSet::EMPTY);
        self.chunks.clear();
        self.chunks.resize(chunks, RegSet::EMPTY);
        self.points.clear();
        self.points.resize(chunks * CHUNK, RegSet::EMPTY);
    }

    fn copy_from(&mut self, other: &Self) {
        self.points.clone_from(&other.points);
        self.chunks.clone_from(&other.chunks);
        self.regions.clone_from(&other.regions);
    }

    pub fn at(&self, point: Point) -> RegSet {
        self.points[point as usize]
    }

    /// The registers that are present anywhere in `span`.
    pub fn within(&self, span: Span) -> RegSet {
        union_over(&self.points, span.start as usize..span.end as usize, |chunks| {
            union_over(&self.chunks, chunks, |regions| union(&self.regions[regions]))
        })
    }

    /// The members of `candidates` that are absent throughout `spans`.
    pub fn absent(&self, spans: &[Span], mut candidates: RegSet) -> RegSet {
        for &span in spans {
            if candidates.is_empty() {
                break;
            }
            candidates = candidates & !self.within(span);
        }
        candidates
    }

    /// The first point of `span` at which `register` is present.
    pub fn find(&self, span: Span, register: PhysReg) -> Option<Point> {
        let mut point = span.start as usize;
        while point < span.end as usize {
            if !self.regions[point / REGION].contains(register) {
                point = (point / REGION + 1) * REGION;
            } else if !self.chunks[point / CHUNK].contains(register) {
                point = (point / CHUNK + 1) * CHUNK;
            } else if self.points[point].contains(register) {
                return Some(point as Point);
            } else {
                point += 1;
            }
        }
        None
    }

    pub fn insert(&mut self, span: Span, registers: RegSet) {
        let (start, end) = (span.start as usize, span.end as usize);
        self.points[start..end].iter_mut().for_each(|set| *set |= registers);
        self.chunks[start / CHUNK..end.div_ceil(CHUNK)]
            .iter_mut()
            .for_each(|set| *set |= registers);
        self.regions[start / REGION..end.div_ceil(REGION)]
            .iter_mut()
            .for_each(|set| *set |= registers);
    }

    pub fn remove(&mut self, span: Span, register: PhysReg) {
        let (start, end) = (span.start as usize, span.end as usize);
        self.points[start..end].iter_mut().for_each(|set| set.remove(register));
        for chunk in start / CHUNK..end.div_ceil(CHUNK) {
            self.chunks[chunk] = union(&self.points[chunk * CHUNK..][..CHUNK]);
        }
        for region in start / REGION..end.div_ceil(REGION) {
            let chunks = &self.chunks[region * CHUNK..];
            self.regions[region] = union(&chunks[..CHUNK.min(chunks.len())]);
        }
    }
}

#[derive(Default)]
pub struct Occupancy {
    /// The registers that instructions name outright or that calls overwrite.
    pub fixed: PointSets,
    /// Those, and the ones given to webs.
    pub busy: PointSets,
    /// By register and point. Meaningful only where a web has the register.
    owners: Vec<Vec<Reg>>,
    /// The registers that the function writes anywhere, calls aside.
    pub used: RegSet,
}

impl Occupancy {
    /// Starts over, with only what the function's instructions demand.
    pub fn reset(&mut self, function: &Function, allocatable: RegSet, call_clobbered: RegSet) {
        self.fixed.reset(2 * function.code.insts.len());
        self.owners.resize(PhysReg::LIMIT, Vec::new());
        self.used = RegSet::EMPTY;
        let mut live = RegSet::EMPTY;
        for (index, inst) in function.code.insts.iter().enumerate().rev() {
            let mut by_role = [RegSet::EMPTY; 4];
            for operand in function.code.operands(inst) {
                if let Some(register) = operand.reg().physical() {
                    by_role[operand.role() as usize].insert(register);
                }
            }
            let [uses, late_uses, defs, early_defs] = by_role.map(|set| set & allocatable);
            self.used |= defs | early_defs;
            let clobbered = if inst.is(Traits::CALL) { call_clobbered } else { RegSet::EMPTY };
            let writing = live | defs | early_defs | late_uses | clobbered;
            live = live & !(defs | early_defs) | uses | late_uses;
            self.fixed.points[2 * index + 1] = writing;
            self.fixed.points[2 * index] = live | early_defs;
            self.fixed.chunks[2 * index / CHUNK] |= writing | live;
            self.fixed.regions[2 * index / REGION] |= writing | live;
        }
        self.busy.copy_from(&self.fixed);
    }

    pub fn occupy(&mut self, span: Span, register: PhysReg, web: Reg) {
        self.busy.insert(span, register.into());
        self.used.insert(register);
        let owners = &mut self.owners[register.index()];
        if owners.len() < span.end as usize {
            owners.resize(self.busy.points.len(), web);
        }
        owners[span.start as usize..span.end as usize].fill(web);
    }

    /// The web that has `register` at `point`, where it is busy and not fixed.
    pub fn owner(&self, register: PhysReg, point: Point) -> Reg {
        self.owners[register.index()][point as usize]
    }
}
