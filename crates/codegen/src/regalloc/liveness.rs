//! Where each virtual register is live.
//!
//! Each register's liveness is traced backwards from its uses, so the work is proportional to the
//! answer and not to blocks times registers.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Point, Span};
use crate::Error;
use crate::machine::OperandMask;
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

/// Which register each fact about a block was last true of.
#[derive(Clone, Copy, Default)]
struct Marks {
    listed: u32,
    defined: u32,
    live_in: u32,
    live_out: u32,
}

#[derive(Default)]
pub struct Liveness {
    pub mentions: Mentions,
    /// By register. Coalescing gathers a web's spans under its representative.
    pub spans: Vec<Spans>,
    block_of_inst: Vec<Block>,
    marks: Vec<Marks>,
    /// The blocks in which the current register is mentioned or live.
    blocks: Vec<Block>,
    worklist: Vec<Block>,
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
        for reg in (0..function.reg_count()).map(Reg::from_index) {
            let spans = match self.mentions.of(reg) {
                [] => Spans::new(),
                [first, rest @ ..] if self.is_local(first, rest) => {
                    Spans::from_slice(&[Span::new(
                        first.span.start,
                        rest.last().unwrap_or(first).span.end,
                    )])
                }
                _ => {
                    self.mark_blocks(function, reg)?;
                    self.spans_in_marked_blocks(function, reg)
                }
            };
            self.spans.push(spans);
        }
        Ok(())
    }

    /// Whether a definition is followed only by uses in its own block, as most are.
    fn is_local(&self, first: &Mention, rest: &[Mention]) -> bool {
        let block = self.block_of(first.inst());
        !first.reads
            && rest.last().is_none_or(|last| self.block_of(last.inst()) == block)
            && rest.iter().all(|mention| mention.reads)
    }

    fn mark_blocks(&mut self, function: &Function, reg: Reg) -> Result<(), Error> {
        let stamp = reg.index() as u32;
        self.blocks.clear();
        for mention in self.mentions.of(reg) {
            let block = self.block_of_inst[mention.inst() as usize];
            let marks = &mut self.marks[block.index()];
            if std::mem::replace(&mut marks.listed, stamp) != stamp {
                self.blocks.push(block);
                if mention.reads {
                    marks.live_in = stamp;
                    self.worklist.push(block);
                }
            }
            if mention.writes {
                marks.defined = stamp;
            }
        }
        while let Some(block) = self.worklist.pop() {
            for &predecessor in &function.blocks[block].predecessors {
                let marks = &mut self.marks[predecessor.index()];
                marks.live_out = stamp;
                if std::mem::replace(&mut marks.listed, stamp) != stamp {
                    self.blocks.push(predecessor);
                }
                if marks.defined != stamp && marks.live_in != stamp {
                    marks.live_in = stamp;
                    self.worklist.push(predecessor);
                }
            }
        }
        if self.marks[Block::ENTRY.index()].live_in == stamp {
            return Err(Error::internal(
                "liveness",
                format!("{reg:?} is used before it is defined"),
            ));
        }
        self.sort_blocks(stamp);
        Ok(())
    }

    /// Sorts the listed blocks. Reading the marks in order is faster when most blocks have one.
    fn sort_blocks(&mut self, stamp: u32) {
        const DENSE: usize = 16;
        if self.blocks.len() * DENSE > self.marks.len() {
            self.blocks.clear();
            let listed = self.marks.iter().enumerate().filter(|(_, marks)| marks.listed == stamp);
            self.blocks.extend(listed.map(|(index, _)| Block::new(index)));
        } else {
            self.blocks.sort_unstable();
        }
    }

    fn spans_in_marked_blocks(&self, function: &Function, reg: Reg) -> Spans {
        let stamp = reg.index() as u32;
        let mut spans = Spans::new();
        let mut mentions = self.mentions.of(reg).iter().peekable();
        for &block in &self.blocks {
            let whole = span_of(&function.blocks[block]);
            let mut live_since = whole.start;
            while let Some(mention) = mentions.next_if(|next| next.span.start < whole.end) {
                if !mention.reads {
                    live_since = mention.span.start;
                }
                append(&mut spans, Span::new(live_since, mention.span.end));
            }
            if self.marks[block.index()].live_out == stamp {
                append(&mut spans, Span::new(live_since, whole.end));
            }
        }
        spans
    }
}
