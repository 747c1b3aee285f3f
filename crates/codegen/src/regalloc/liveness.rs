//! Where each virtual register is live.
//!
//! Liveness is traced backwards from the uses, for a batch of registers at once, one to a bit. So only
//! the blocks where some of them live are visited, and those that many pass through, once for all.

use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Point, Span};
use crate::Error;
use crate::instruction_info::OperandMask;
use crate::mir::{Block, BlockData, Function, Inst, Reg, Role};

/// Ascending spans that neither overlap nor touch.
pub type Spans = SmallVec<[Span; 2]>;

/// Everything that one instruction does to one value.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    /// The points at which the instruction needs the value's place.
    pub span: Span,
    pub reads: bool,
    pub writes: bool,
    pub operands: OperandMask,
}

impl Mention {
    const NONE: Self =
        Self { span: Span { start: 0, end: 0 }, reads: false, writes: false, operands: 0 };

    fn new(inst: u32, position: usize, role: Role) -> Self {
        let (start, end) = match role {
            Role::Use => (0, 1),
            Role::Def => (1, 2),
            Role::LateUse | Role::EarlyDef => (0, 2),
        };
        let reads = matches!(role, Role::Use | Role::LateUse);
        let operands = (1 as OperandMask).checked_shl(position as u32).unwrap_or(OperandMask::MAX);
        Self { span: Span::new(2 * inst + start, 2 * inst + end), reads, writes: !reads, operands }
    }

    fn absorb(&mut self, other: Self) {
        self.span.start = self.span.start.min(other.span.start);
        self.span.end = self.span.end.max(other.span.end);
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.operands |= other.operands;
    }

    pub fn inst(self) -> u32 {
        self.span.start / 2
    }
}

/// The mentions of each of a set of values, in program order.
#[derive(Default)]
pub struct Mentions {
    all: Vec<Mention>,
    ranges: Vec<(u32, u32)>,
}

impl Mentions {
    /// Collects the mentions of virtual registers under the index that `key` gives each.
    pub fn collect(
        &mut self,
        function: &Function,
        key: impl Fn(Reg) -> usize,
        skip: impl Fn(&Inst) -> bool,
    ) {
        let code = &function.code;
        self.ranges.clear();
        self.ranges.resize(function.reg_count(), (0, 0));
        for operand in code.operands.iter().filter(|operand| operand.reg().is_virtual()) {
            self.ranges[key(operand.reg())].1 += 1;
        }
        let mut total = 0;
        for range in &mut self.ranges {
            let room = range.1;
            *range = (total, total);
            total += room;
        }
        self.all.resize(self.all.len().max(total as usize), Mention::NONE);
        for (index, inst) in (0..).zip(&code.insts).filter(|(_, inst)| !skip(inst)) {
            for (position, operand) in code.operands(inst).iter().enumerate() {
                if operand.reg().is_virtual() {
                    self.add(key(operand.reg()), Mention::new(index, position, operand.role()));
                }
            }
        }
    }

    fn add(&mut self, key: usize, mention: Mention) {
        let (start, end) = &mut self.ranges[key];
        if end > start && self.all[*end as usize - 1].inst() == mention.inst() {
            self.all[*end as usize - 1].absorb(mention);
        } else {
            self.all[*end as usize] = mention;
            *end += 1;
        }
    }

    pub fn of(&self, reg: Reg) -> &[Mention] {
        let (start, end) = self.ranges[reg.index()];
        &self.all[start as usize..end as usize]
    }
}

/// The points of a block.
pub fn span_of(block: &BlockData) -> Span {
    Span::new(2 * block.insts.start, 2 * block.insts.end)
}

/// Adds a span that starts no earlier than the last one does.
fn append(spans: &mut Spans, span: Span) {
    match spans.last_mut() {
        Some(last) if last.end >= span.start => last.end = span.end,
        _ => spans.push(span),
    }
}

/// Some of the registers in a batch, by their places in it.
type Members = u64;
const BATCH: usize = Members::BITS as usize;

fn places_of(mut members: Members) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (members != 0).then(|| members.trailing_zeros() as usize);
        members &= members.wrapping_sub(1);
        place
    })
}

/// What is true of a block. All are empty between batches.
#[derive(Clone, Copy, Default)]
struct Marks {
    mentioned: Members,
    defined: Members,
    live_in: Members,
    live_out: Members,
    /// Those live in that the predecessors have yet to learn of.
    news: Members,
}

impl Marks {
    fn is_listed(&self) -> bool {
        self.mentioned | self.live_out != 0
    }

    /// Whether the block must now be queued.
    fn add_live_in(&mut self, members: Members) -> bool {
        let (had_news, added) = (self.news != 0, members & !self.live_in);
        self.live_in |= added;
        self.news |= added;
        added != 0 && !had_news
    }
}

#[derive(Default)]
pub struct Liveness {
    pub mentions: Mentions,
    /// By register. Coalescing gathers a web's spans under its representative.
    pub spans: Vec<Spans>,
    block_of_inst: Vec<Block>,
    marks: Vec<Marks>,
    /// The blocks in which a register of the batch is mentioned or live.
    blocks: Vec<Block>,
    /// Later blocks come first, so that news from several uses travels together.
    queue: BinaryHeap<Block>,
}

impl Liveness {
    pub fn block_of(&self, inst: u32) -> Block {
        self.block_of_inst[inst as usize]
    }

    pub fn block_at(&self, point: Point) -> Block {
        self.block_of(point / 2)
    }

    pub fn compute(&mut self, function: &Function) -> Result<(), Error> {
        self.block_of_inst.clear();
        for (block, data) in &function.blocks {
            self.block_of_inst.resize(data.insts.end as usize, block);
        }
        self.mentions.collect(function, Reg::index, |_| false);
        self.marks.clear();
        self.marks.resize(function.blocks.len(), Marks::default());
        self.spans.clear();
        self.spans.resize_with(function.reg_count(), Spans::new);
        let mut batch = SmallVec::<[Reg; BATCH]>::new();
        for reg in (0..function.reg_count()).map(Reg::from_index) {
            match self.mentions.of(reg) {
                [] => {}
                [first, rest @ ..] if self.is_local(first, rest) => {
                    let span = Span::new(first.span.start, rest.last().unwrap_or(first).span.end);
                    self.spans[reg.index()].push(span);
                }
                _ => batch.push(reg),
            }
            if batch.len() == BATCH {
                self.trace(function, &batch)?;
                batch.clear();
            }
        }
        self.trace(function, &batch)
    }

    /// Whether a definition is followed only by uses in its own block, as most are.
    fn is_local(&self, first: &Mention, rest: &[Mention]) -> bool {
        let block = self.block_of(first.inst());
        !first.reads
            && rest.last().is_none_or(|last| self.block_of(last.inst()) == block)
            && rest.iter().all(|mention| mention.reads)
    }

    fn trace(&mut self, function: &Function, batch: &[Reg]) -> Result<(), Error> {
        self.mark_mentions(batch);
        self.spread_backwards(function);
        if let Some(place) = places_of(self.marks[Block::ENTRY.index()].live_in).next() {
            let message = format!("{:?} is used before it is defined", batch[place]);
            return Err(Error::internal("liveness", message));
        }
        self.blocks.sort();
        self.take_spans(function, batch);
        Ok(())
    }

    fn mark_mentions(&mut self, batch: &[Reg]) {
        self.blocks.clear();
        for (place, &reg) in batch.iter().enumerate() {
            let member: Members = 1 << place;
            for mention in self.mentions.of(reg) {
                let block = self.block_of_inst[mention.inst() as usize];
                let marks = &mut self.marks[block.index()];
                if !marks.is_listed() {
                    self.blocks.push(block);
                }
                if mention.reads && marks.add_live_in(member & !marks.defined) {
                    self.queue.push(block);
                }
                marks.mentioned |= member;
                if mention.writes {
                    marks.defined |= member;
                }
            }
        }
    }

    fn spread_backwards(&mut self, function: &Function) {
        while let Some(block) = self.queue.pop() {
            let news = std::mem::take(&mut self.marks[block.index()].news);
            for &predecessor in &function.blocks[block].predecessors {
                let marks = &mut self.marks[predecessor.index()];
                if !marks.is_listed() {
                    self.blocks.push(predecessor);
                }
                marks.live_out |= news;
                if marks.add_live_in(news & !marks.defined) {
                    self.queue.push(predecessor);
                }
            }
        }
    }

    /// Turns the marks into spans. A register costs nothing in the blocks that it only passes through.
    fn take_spans(&mut self, function: &Function, batch: &[Reg]) {
        let mut mentions_left: SmallVec<[&[Mention]; BATCH]> =
            batch.iter().map(|&reg| self.mentions.of(reg)).collect();
        let (mut passing, mut passing_since, mut reached): (Members, _, _) = (0, [0; BATCH], 0);
        for &block in &self.blocks {
            let marks = std::mem::take(&mut self.marks[block.index()]);
            let whole = span_of(&function.blocks[block]);
            let passing_here = marks.live_out & !marks.mentioned;
            let going_on = if whole.start == reached { passing & passing_here } else { 0 };
            for place in places_of(passing & !going_on) {
                append(
                    &mut self.spans[batch[place].index()],
                    Span::new(passing_since[place], reached),
                );
            }
            places_of(passing_here & !going_on)
                .for_each(|place| passing_since[place] = whole.start);
            for place in places_of(marks.mentioned) {
                let spans = &mut self.spans[batch[place].index()];
                let is_live_out = marks.live_out >> place & 1 != 0;
                append_within(spans, whole, &mut mentions_left[place], is_live_out);
            }
            (passing, reached) = (passing_here, whole.end);
        }
        for place in places_of(passing) {
            append(&mut self.spans[batch[place].index()], Span::new(passing_since[place], reached));
        }
    }
}

/// Adds a register's spans in one block, and takes its mentions there off the front.
fn append_within(spans: &mut Spans, block: Span, mentions: &mut &[Mention], is_live_out: bool) {
    let mut live_since = block.start;
    while let [mention, rest @ ..] = *mentions
        && mention.span.start < block.end
    {
        if !mention.reads {
            live_since = mention.span.start;
        }
        append(spans, Span::new(live_since, mention.span.end));
        *mentions = rest;
    }
    if is_live_out {
        append(spans, Span::new(live_since, block.end));
    }
}
