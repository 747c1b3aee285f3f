//! Gives the webs their registers, one web at a time.
//!
//! Any value can vacate a register anywhere for a price proportional to the frequency there. So the
//! order is by loads and stores saved per *weighted* instruction in a register: temporaries first,
//! then what hot code uses, and last what hot code only carries along.
//!
//! Eviction is bounded, and nothing is queued twice. A few whole webs may move to other free
//! registers to make room. An instruction that must have a register takes one from a value that is
//! only passing by, which loses it between its two nearest mentions.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::liveness::{Mention, span_of};
use super::occupancy::{Occupancy, PointSets};
use super::split::Splitter;
use super::{Effort, Point, Problem, Span, cost};
use crate::Error;
use crate::mir::{ENTRY_WEIGHT, Opcode, PhysReg, Reg, RegClass, RegSet, Traits, Weight};

/// How many webs may change register to make room for another.
const EVICTION_LIMIT: usize = 6;

/// A web of more spans than this is not worth the search for another register.
const EVICTED_SPAN_LIMIT: usize = 16;

/// The charge for the first use of a callee-saved register. It is below the true cost of a save and
/// a restore, because the webs that come later use the register for nothing.
const OPENING_COST: Weight = cost::STORE * ENTRY_WEIGHT;

/// A stretch that a split web spends in a register.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub span: Span,
    pub register: PhysReg,
}

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Undecided,
    Register(PhysReg),
    /// An index into [`Assignment::splits`].
    Split(u32),
}

#[derive(Default)]
pub struct Assignment {
    pub occupancy: Occupancy,
    /// The registers that webs yet to come would like, which the others leave free if they can.
    wanted: PointSets,
    homes: Vec<Home>,
    /// Each split web and its ascending segments. It is in memory wherever it has none.
    pub splits: Vec<(Reg, Vec<Segment>)>,
    /// By instruction: whether it has been promised a memory operand.
    folded: Vec<bool>,
    allocatable: [RegSet; 2],
    callee_saved: RegSet,
    /// By instruction: the weight of all those before it.
    elapsed: Vec<Weight>,
    queue: Vec<(Reverse<u32>, Reg)>,
    splitter: Option<Box<Splitter>>,
}

/// The register of the segment that holds `point`.
pub fn register_in(segments: &[Segment], point: Point) -> Option<PhysReg> {
    let index = segments.partition_point(|segment| segment.span.end <= point);
    segments.get(index).filter(|segment| segment.span.start <= point).map(|s| s.register)
}

impl Assignment {
    pub fn run(&mut self, problem: &Problem, effort: Effort) -> Result<(), Error> {
        self.reset(problem);
        self.note_wishes(problem);
        self.order_webs(problem);
        let mut splitter = self.splitter.take().unwrap_or_default();
        splitter.work = 0;
        let budget = problem.budget(effort);
        for next in 0..self.queue.len() {
            let splitter = (splitter.work < budget).then_some(&mut *splitter);
            self.place(problem, self.queue[next].1, splitter)?;
        }
        self.splitter = Some(splitter);
        Ok(())
    }

    /// The register that a web, or a physical register, is in at `point`.
    pub fn register_at(&self, web: Reg, point: Point) -> Option<PhysReg> {
        match self.homes[web.index()] {
            Home::Undecided => web.physical(),
            Home::Register(register) => Some(register),
            Home::Split(index) => register_in(&self.splits[index as usize].1, point),
        }
    }

    pub fn opening_cost(&self, register: PhysReg) -> Weight {
        if self.unopened().contains(register) { OPENING_COST } else { 0 }
    }

    /// The register that would save a move at this mention, as far as is known yet.
    pub fn hint(&self, problem: &Problem, web: Reg, mention: Mention) -> Option<PhysReg> {
        let inst = &problem.function.code.insts[mention.inst() as usize];
        if inst.opcode != Opcode::COPY && !inst.is(Traits::TIED) {
            return None;
        }
        let operands = problem.function.code.operands(inst);
        let inputs = &operands[1..if inst.is(Traits::COMMUTES) { 3 } else { 2 }];
        let result = problem.webs.web_of(operands[0].reg());
        let mut inputs = inputs.iter().map(|input| problem.webs.web_of(input.reg()));
        let reading = 2 * mention.inst();
        let hint = if inputs.clone().any(|input| input == web) {
            if result == web { None } else { self.register_at(result, reading + 1) }
        } else if result == web {
            let is_free = |r: &PhysReg| !self.occupancy.busy.at(reading + 1).contains(*r);
            inputs.find_map(|input| self.register_at(input, reading).filter(is_free))
        } else {
            None
        };
        hint.filter(|&hint| self.allowed(problem, web).contains(hint))
    }

    /// Whether the instruction can do without a register for this mention.
    pub fn can_fold(&self, problem: &Problem, web: Reg, mention: Mention) -> bool {
        let insts = &problem.function.code.insts;
        let inst = &insts[mention.inst() as usize];
        let data = problem.webs.data(web);
        let size = match data.recompute.map(|definition| &insts[definition as usize]) {
            Some(_) if mention.writes => return true,
            Some(definition) if definition.is(Traits::LOADS) => definition.size,
            Some(_) => 0,
            None => data.size,
        };
        let operands = problem.function.code.operands(inst);
        !self.folded[mention.inst() as usize]
            && (inst.opcode == Opcode::COPY
                || size > 0 && problem.isa.can_fold(inst, operands, mention.operands, size))
    }

    /// The registers that can hold a web.
    fn allowed(&self, problem: &Problem, web: Reg) -> RegSet {
        let data = problem.webs.data(web);
        self.allocatable[data.class as usize] & !problem.isa.too_narrow_for(data.size)
    }

    fn unopened(&self) -> RegSet {
        self.callee_saved & !self.occupancy.used
    }

    fn reset(&mut self, problem: &Problem) {
        let (function, registers) = (problem.function, problem.isa.registers());
        self.allocatable =
            RegClass::ALL.map(|class| registers.allocatable(class) & !function.withheld());
        self.callee_saved = function.callee_saved(registers);
        let all = self.allocatable[0] | self.allocatable[1];
        self.occupancy.reset(function, all, registers.call_clobbered);
        self.wanted.reset(2 * function.code.insts.len());
        self.homes.clear();
        self.homes.resize(function.reg_count(), Home::Undecided);
        self.splits.clear();
        self.folded.clear();
        self.folded.resize(function.code.insts.len(), false);
    }

    fn note_wishes(&mut self, problem: &Problem) {
        let code = &problem.function.code;
        for inst in code.insts.iter().filter(|inst| inst.opcode == Opcode::COPY) {
            let [to, from] = [0, 1].map(|position| code.operands(inst)[position].reg());
            let (register, reg) = match (to.physical(), from.physical()) {
                (Some(register), None) => (register, from),
                (None, Some(register)) => (register, to),
                _ => continue,
            };
            let spans = &problem.liveness.spans[problem.webs.web_of(reg).index()];
            if spans.len() <= EVICTED_SPAN_LIMIT
                && !self.occupancy.fixed.absent(spans, register.into()).is_empty()
            {
                spans.iter().for_each(|&span| self.wanted.insert(span, register.into()));
            }
        }
    }

    fn order_webs(&mut self, problem: &Problem) {
        self.elapsed.clear();
        let mut total = 0;
        for block in problem.function.blocks.values() {
            self.elapsed.extend((0..block.insts.len() as Weight).map(|i| total + i * block.price));
            total += block.insts.len() as Weight * block.price;
        }
        self.elapsed.push(total);
        self.queue.clear();
        for web in problem.webs.iter() {
            let elapsed = |inst: u32| self.elapsed[inst as usize];
            let mentions = problem.webs.mentions(web).iter();
            let benefit: Weight = mentions.map(|m| elapsed(m.inst() + 1) - elapsed(m.inst())).sum();
            let spans = problem.liveness.spans[web.index()].iter();
            let time: Weight =
                spans.map(|s| elapsed(s.end.div_ceil(2)) - elapsed(s.start / 2)).sum();
            let each = match problem.webs.data(web).recompute {
                Some(_) => cost::REMATERIALIZE,
                None => cost::LOAD,
            };
            // Positive floats are ordered as their bits are.
            self.queue.push((Reverse(((benefit * each) as f32 / time as f32).to_bits()), web));
        }
        self.queue.sort_unstable();
    }

    fn place(
        &mut self,
        problem: &Problem,
        web: Reg,
        splitter: Option<&mut Splitter>,
    ) -> Result<(), Error> {
        let spans = &problem.liveness.spans[web.index()];
        let allowed = self.allowed(problem, web);
        let free = self.occupancy.busy.absent(spans, allowed);
        let opened = allowed & !self.unopened();
        let mentions = problem.webs.mentions(web);
        let mut choice = self.choose(problem, web, mentions, spans, free & opened);
        if choice.is_none() && splitter.is_some() {
            choice = self.make_room(problem, web, opened);
        }
        let mut segments = Vec::new();
        if choice.is_none() {
            choice = self.choose(problem, web, mentions, spans, free);
            if let Some(splitter) = splitter {
                let among = if choice.is_some() { opened } else { allowed };
                if splitter.plan(problem, self, web, among) < OPENING_COST || choice.is_none() {
                    choice = None;
                    splitter.segments(problem, web, &mut segments);
                }
            }
        }
        match choice {
            Some(register) => self.assign(problem, web, register),
            None => self.split(problem, web, segments)?,
        }
        Ok(())
    }

    /// The best of the `free` registers for some of a web's mentions.
    fn choose(
        &self,
        problem: &Problem,
        web: Reg,
        mentions: &[Mention],
        spans: &[Span],
        free: RegSet,
    ) -> Option<PhysReg> {
        if free.len() <= 1 {
            return free.iter().next();
        }
        let mut votes = SmallVec::<[(PhysReg, Weight); 4]>::new();
        for &mention in mentions {
            if let Some(hint) = self.hint(problem, web, mention).filter(|&hint| free.contains(hint))
            {
                let weight = problem.weight_at(mention.inst());
                match votes.iter_mut().find(|vote| vote.0 == hint) {
                    Some(vote) => vote.1 += weight,
                    None => votes.push((hint, weight)),
                }
            }
        }
        if let Some(vote) = votes.iter().max_by_key(|vote| vote.1) {
            return Some(vote.0);
        }
        let order = problem.isa.registers().order[problem.webs.data(web).class as usize];
        let first_of = |set: RegSet| order.iter().copied().find(|&register| set.contains(register));
        first_of(self.wanted.absent(spans, free & !self.callee_saved)).or_else(|| first_of(free))
    }

    fn assign(&mut self, problem: &Problem, web: Reg, register: PhysReg) {
        self.homes[web.index()] = Home::Register(register);
        for &span in &problem.liveness.spans[web.index()] {
            self.occupancy.occupy(span, register, web);
        }
    }

    /// Frees one of the `allowed` registers for `web` by moving its holders to others of them.
    fn make_room(&mut self, problem: &Problem, web: Reg, allowed: RegSet) -> Option<PhysReg> {
        let spans = &problem.liveness.spans[web.index()];
        let (register, moves) =
            (self.occupancy.fixed.absent(spans, allowed).iter()).find_map(|register| {
                Some((register, self.plan_moves(problem, spans, register, allowed)?))
            })?;
        for (holder, refuge) in moves {
            for &span in &problem.liveness.spans[holder.index()] {
                self.occupancy.busy.remove(span, register);
            }
            self.assign(problem, holder, refuge);
        }
        Some(register)
    }

    /// Another register for each web that has `register` within `spans`.
    fn plan_moves(
        &self,
        problem: &Problem,
        spans: &[Span],
        register: PhysReg,
        allowed: RegSet,
    ) -> Option<SmallVec<[(Reg, PhysReg); EVICTION_LIMIT]>> {
        let mut moves = SmallVec::<[(Reg, PhysReg); EVICTION_LIMIT]>::new();
        for &(mut span) in spans {
            while let Some(point) = self.occupancy.busy.find(span, register) {
                let holder = self.occupancy.owner(register, point);
                let held = &problem.liveness.spans[holder.index()];
                if self.homes[holder.index()] != Home::Register(register)
                    || held.len() > EVICTED_SPAN_LIMIT
                {
                    return None;
                }
                if moves.iter().all(|planned| planned.0 != holder) {
                    if moves.len() == EVICTION_LIMIT {
                        return None;
                    }
                    let free =
                        self.occupancy.busy.absent(held, allowed & self.allowed(problem, holder));
                    let mentions = problem.webs.mentions(holder);
                    moves.push((holder, self.choose(problem, holder, mentions, held, free)?));
                }
                span.start = held.iter().find(|held| held.end > point)?.end;
            }
        }
        Some(moves)
    }

    /// Gives a web the planned segments, and one for each other mention that needs a register.
    fn split(
        &mut self,
        problem: &Problem,
        web: Reg,
        mut segments: Vec<Segment>,
    ) -> Result<(), Error> {
        tidy(&mut segments);
        for segment in &segments {
            self.occupancy.occupy(segment.span, segment.register, web);
        }
        let planned = segments.len();
        // The last mention that was in a register, if the value has not changed since.
        let mut previous: Option<Segment> = None;
        for &mention in problem.webs.mentions(web) {
            if let Some(register) = register_in(&segments[..planned], mention.span.start) {
                previous = Some(Segment { span: mention.span, register });
                continue;
            }
            let extended = previous.and_then(|previous| self.extend(problem, previous, mention));
            previous = extended;
            if extended.is_none() {
                if self.can_fold(problem, web, mention) {
                    self.folded[mention.inst() as usize] = true;
                    continue;
                }
                let register = self.register_for(problem, web, mention)?;
                previous = Some(Segment { span: mention.span, register });
            }
            if let Some(segment) = previous {
                self.occupancy.occupy(segment.span, segment.register, web);
                segments.push(segment);
            }
        }
        tidy(&mut segments);
        self.homes[web.index()] = Home::Split(self.splits.len() as u32);
        self.splits.push((web, segments));
        Ok(())
    }

    /// The segment that carries a value on from `previous` to `mention`, if nothing is in the way.
    fn extend(&self, problem: &Problem, previous: Segment, mention: Mention) -> Option<Segment> {
        let span = Span::new(previous.span.end, mention.span.end);
        let block_at = |point| problem.liveness.block_at(point);
        let possible = mention.reads
            && block_at(previous.span.start) == block_at(mention.span.start)
            && !self.occupancy.busy.within(span).contains(previous.register);
        possible.then_some(Segment { span, register: previous.register })
    }

    /// A register for one mention, taken from another web if need be.
    fn register_for(
        &mut self,
        problem: &Problem,
        web: Reg,
        mention: Mention,
    ) -> Result<PhysReg, Error> {
        let span = mention.span;
        let allowed = self.allowed(problem, web);
        let free = self.occupancy.busy.absent(&[span], allowed);
        if let Some(register) = self.choose(problem, web, &[mention], &[span], free) {
            return Ok(register);
        }
        let holders = |this: &Self, register: PhysReg| -> SmallVec<[(Reg, Point); 2]> {
            let taken =
                (span.start..span.end).filter(|&p| this.occupancy.busy.at(p).contains(register));
            taken.map(|point| (this.occupancy.owner(register, point), point)).collect()
        };
        let price = |register| -> Option<Weight> {
            let holders = holders(self, register).into_iter();
            holders.map(|(holder, _)| eviction_price(problem, holder, mention.inst())).sum()
        };
        let candidates = self.occupancy.fixed.absent(&[span], allowed).iter();
        let (_, register) =
            (candidates.filter_map(|r| Some((price(r)?, r))).min()).ok_or_else(|| {
                let location = problem.function.code.insts[mention.inst() as usize].location;
                Error::unsupported("the operands need more registers than there are", location)
            })?;
        for (holder, point) in holders(self, register) {
            self.evict_around(problem, holder, point);
        }
        Ok(register)
    }

    /// Puts a web in memory from its last mention before `point` to its next, within the block.
    fn evict_around(&mut self, problem: &Problem, web: Reg, point: Point) {
        if let Home::Register(register) = self.homes[web.index()] {
            let spans = problem.liveness.spans[web.index()].iter();
            self.homes[web.index()] = Home::Split(self.splits.len() as u32);
            self.splits.push((web, spans.map(|&span| Segment { span, register }).collect()));
        }
        let Home::Split(index) = self.homes[web.index()] else { return };
        let segments = &mut self.splits[index as usize].1;
        let position = segments.partition_point(|segment| segment.span.end <= point);
        let Some(&Segment { span, register }) =
            segments.get(position).filter(|s| s.span.start <= point)
        else {
            return;
        };
        let gap = gap_around(problem, web, point / 2);
        let hole = Span::new(gap.start.max(span.start), gap.end.min(span.end));
        let rest = [Span::new(span.start, hole.start), Span::new(hole.end, span.end)];
        let rest = rest.into_iter().filter(|span| !span.is_empty());
        segments.splice(position..=position, rest.map(|span| Segment { span, register }));
        self.occupancy.busy.remove(hole, register);
    }
}

/// The points around an instruction, in its block, where the web is not mentioned. The terminator
/// is left out if possible, so that the value is back in its register before the block ends.
fn gap_around(problem: &Problem, web: Reg, inst: u32) -> Span {
    let block = span_of(&problem.function.blocks[problem.liveness.block_of(inst)]);
    let mentions = problem.webs.mentions(web);
    let (before, after) = mentions.split_at(mentions.partition_point(|m| m.inst() < inst));
    let start = before.last().map_or(0, |mention| mention.span.end).max(block.start);
    let limit = (block.end - 2).max(2 * inst + 2);
    Span::new(start, after.first().map_or(limit, |mention| mention.span.start.min(limit)))
}

/// What it costs a web to do without its register at an instruction, unless that mentions it.
fn eviction_price(problem: &Problem, web: Reg, inst: u32) -> Option<Weight> {
    let mentions = problem.webs.mentions(web);
    if mentions.binary_search_by_key(&inst, |mention| mention.inst()).is_ok() {
        return None;
    }
    let weight = problem.weight_at(inst);
    let gap = gap_around(problem, web, inst);
    // Between equals, a longer gap leaves more room for others.
    let room = Weight::from(gap.end - gap.start).min(weight);
    if problem.webs.data(web).recompute.is_some() {
        return Some(cost::REMATERIALIZE * weight - room);
    }
    /// A web with more mentions than this is taken to be defined often.
    const SURVEY_LIMIT: usize = 32;
    let definitions = mentions.iter().filter(|mention| mention.writes);
    let store_weight = match mentions.len() {
        0..=SURVEY_LIMIT => {
            definitions.map(|m| problem.weight_at(m.inst())).sum::<Weight>().min(weight)
        }
        _ => weight,
    };
    Some(cost::LOAD * weight + cost::STORE * store_weight - room)
}

/// Sorts segments and joins those that continue each other.
fn tidy(segments: &mut Vec<Segment>) {
    segments.sort_by_key(|segment| segment.span.start);
    segments.dedup_by(|next, previous| {
        let continues = previous.span.end == next.span.start && previous.register == next.register;
        if continues {
            previous.span.end = next.span.end;
        }
        continues
    });
}
