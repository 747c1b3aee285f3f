//! Collects a function's bytes, and gives each branch the shortest form that reaches.
//!
//! Branches and padding are left out of the bytes until the end. Until then a position is a count
//! of fixed bytes and a count of these *elastic* pieces.

use std::fmt;
use std::ops::Range;

use cranelift_entity::EntityRef;
use keel_compiled::debug::Row;
use keel_compiled::{Assembly, CompiledFunction, Fixup, Relocation, RelocationTarget, UnwindStep};
use keel_ir::{Location, Symbol};

use super::text::LocalName;
use crate::Error;
use crate::mir::{Anchor, Block};

/// After this many rounds of growing branches one by one, all of them take their longest form.
const RELAXATION_ROUNDS: usize = 32;

/// A place in a function's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeLabel(pub(super) u32);

impl From<Block> for CodeLabel {
    fn from(block: Block) -> Self {
        Self(block.as_u32())
    }
}

/// A target's instructions whose bytes depend on distances in the code. `kind` is its own number
/// for one, and `distance` runs from the instruction's first byte.
pub trait Branches {
    /// The length of the shortest form that reaches.
    fn branch_length(kind: u32, distance: i64) -> u32;

    fn write_branch(bytes: &mut Vec<u8>, kind: u32, distance: i64, length: u32);

    /// Instructions that do nothing.
    fn write_padding(bytes: &mut Vec<u8>, length: u32);
}

#[derive(Clone, Copy, Default)]
struct Position {
    fixed: u32,
    elastic: u32,
}

#[derive(Clone, Copy)]
enum Stretch {
    Branch { kind: u32, target: CodeLabel },
    Padding { align_log2: u8, limit: u32 },
}

#[derive(Clone, Copy)]
struct Elastic {
    /// How many fixed bytes come before it.
    fixed: u32,
    stretch: Stretch,
    length: u32,
}

/// Padding that was added, and may still be changed.
#[derive(Clone, Copy)]
pub struct Padding {
    piece: usize,
    text_offset: usize,
}

fn padding_directive(align_log2: u8, limit: u32) -> impl fmt::Display {
    fmt::from_fn(move |out| write!(out, ".p2align {align_log2},,{limit}"))
}

#[derive(Default)]
pub struct Assembler {
    /// The fixed bytes, to which a target adds.
    pub bytes: Vec<u8>,
    elastic: Vec<Elastic>,
    /// Entry `n` is the length of the first `n` elastic pieces.
    growth: Vec<u32>,
    labels: Vec<Position>,
    relocations: Vec<(Position, Relocation)>,
    unwind: Vec<(Position, UnwindStep)>,
    rows: Vec<(Position, Location)>,
    pub(super) literal_offsets: Vec<u32>,
    pub(super) table_offsets: Vec<u32>,
    /// The function and its text, if text is wanted.
    text: Option<(Symbol, Vec<u8>)>,
    /// For a branch: where in the text its long form would go, its number, and that form.
    long_forms: Vec<(Range<usize>, usize, String)>,
    /// For a trace: from which line of the text on each location holds.
    pub(crate) marks: Vec<(usize, Location)>,
    /// How much of the text has been counted for that, and how many lines it will make.
    counted: (usize, usize),
    /// Some of the text has no bytes.
    pub needs_assembler: bool,
    /// Why the function cannot be written, if that turns out only now.
    pub(crate) refusal: Option<Error>,
}

impl Assembler {
    /// Starts a function. Its blocks are the first labels.
    pub fn start(&mut self, function: Symbol, blocks: usize, text: bool) {
        self.bytes.clear();
        self.elastic.clear();
        self.labels.clear();
        self.labels.resize(blocks, Position::default());
        self.relocations.clear();
        self.unwind.clear();
        self.rows.clear();
        self.long_forms.clear();
        self.marks.clear();
        self.counted = (0, 0);
        self.literal_offsets.clear();
        self.table_offsets.clear();
        self.text = text.then(|| (function, Vec::new()));
        self.needs_assembler = false;
        self.refusal = None;
    }

    pub(crate) fn refuse(&mut self, error: Error) {
        self.refusal.get_or_insert(error);
    }

    /// Fails the function if something is wrong with one of its instructions.
    pub fn report_fault(&mut self, instruction: &impl fmt::Debug, fault: Option<&str>) {
        if let Some(fault) = fault {
            self.refuse(Error::internal("encode", format!("{instruction:?} has {fault}")));
        }
    }

    pub fn wants_text(&self) -> bool {
        self.text.is_some()
    }

    /// Adds an indented line of text, if text is wanted.
    pub fn print(&mut self, line: impl fmt::Display) {
        if self.wants_text() {
            self.print_bytes(line.to_string().as_bytes());
        }
    }

    /// Prints the branch just added, for an assembler that does not choose its length itself.
    pub fn print_either(&mut self, short: impl fmt::Display, long: impl fmt::Display) {
        if let Some((_, text)) = &mut self.text {
            let start = text.len();
            text.extend(format!("\t{short}\n").bytes());
            self.long_forms.push((
                start..text.len(),
                self.elastic.len() - 1,
                format!("\t{long}\n"),
            ));
        }
    }

    /// Says where in the source the text from here on belongs.
    pub(super) fn mark_text(&mut self, location: Location) {
        let Some((_, text)) = &self.text else { return };
        let (length, lines) = self.counted;
        self.counted =
            (text.len(), lines + text[length..].iter().filter(|&&it| it == b'\n').count());
        self.marks.push((self.counted.1, location));
    }

    /// A number that differs with each call, and from those of other functions.
    pub fn unique_number(&mut self, function: Symbol) -> u64 {
        u64::from(function.as_u32()) << 32 | u64::from(self.new_label().0)
    }

    fn finish_text<B: Branches>(&mut self, draft: &[u8]) -> Vec<u8> {
        let (mut text, mut copied) = (Vec::new(), 0);
        for (place, index, long) in &self.long_forms {
            let Elastic { stretch, length, .. } = self.elastic[*index];
            if matches!(stretch, Stretch::Branch { kind, .. } if length > B::branch_length(kind, 0))
            {
                text.extend(&draft[copied..place.start]);
                if !self.marks.is_empty() {
                    let line = text.iter().filter(|&&it| it == b'\n').count();
                    let later = self.marks.iter_mut().filter(|mark| mark.0 > line);
                    later.for_each(|mark| mark.0 += long.lines().count() - 1);
                }
                text.extend(long.as_bytes());
                copied = place.end;
            }
        }
        text.extend_from_slice(&draft[copied..]);
        text
    }

    pub fn print_bytes(&mut self, line: &[u8]) {
        if let Some((_, text)) = &mut self.text {
            text.extend([b"\t", line, b"\n"].concat());
        }
    }

    fn here(&self) -> Position {
        Position { fixed: self.bytes.len() as u32, elastic: self.elastic.len() as u32 }
    }

    pub fn new_label(&mut self) -> CodeLabel {
        self.labels.push(Position::default());
        CodeLabel(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: CodeLabel) {
        self.labels[label.0 as usize] = self.here();
        if let Some((function, text)) = &mut self.text {
            text.extend(format!("{}:\n", LocalName::code(*function, label)).bytes());
        }
    }

    /// Adds an instruction that refers to a label. The target prints it.
    pub fn branch(&mut self, kind: u32, target: CodeLabel) {
        self.add_elastic(Stretch::Branch { kind, target });
    }

    /// Pads to a multiple of two to this power, unless that takes more than `limit` bytes.
    pub fn align(&mut self, align_log2: u8, limit: u32) -> Padding {
        let text_offset = self.text.as_ref().map_or(0, |(_, text)| text.len());
        self.print(padding_directive(align_log2, limit));
        self.add_elastic(Stretch::Padding { align_log2, limit });
        Padding { piece: self.elastic.len() - 1, text_offset }
    }

    /// If the code since some padding fits a line, changes that padding so that it crosses no line's end.
    pub(super) fn keep_within_line<B: Branches>(&mut self, padding: Padding, line_log2: u8) {
        let Elastic { fixed, stretch: Stretch::Padding { limit, .. }, .. } =
            self.elastic[padding.piece]
        else {
            return;
        };
        let length = |(index, piece): (usize, &Elastic)| match piece.stretch {
            // The last goes back, and any other may leave for far away.
            Stretch::Branch { kind, .. } if index + 1 == self.elastic.len() => {
                B::branch_length(kind, 0)
            }
            Stretch::Branch { kind, .. } => B::branch_length(kind, i32::MAX.into()),
            Stretch::Padding { .. } => 0,
        };
        let branches: u32 = self.elastic.iter().enumerate().skip(padding.piece).map(length).sum();
        let size = self.bytes.len() as u32 - fixed + branches;
        if size > 1 << line_log2 {
            return;
        }
        let limit = size.saturating_sub(1).max(limit);
        self.elastic[padding.piece].stretch = Stretch::Padding { align_log2: line_log2, limit };
        if let Some((_, text)) = &mut self.text {
            let old = text[padding.text_offset..].iter().take_while(|&&byte| byte != b'\n').count();
            let directive = format!("\t{}", padding_directive(line_log2, limit));
            text.splice(padding.text_offset..padding.text_offset + old, directive.into_bytes());
        }
    }

    fn add_elastic(&mut self, stretch: Stretch) {
        self.elastic.push(Elastic { fixed: self.bytes.len() as u32, stretch, length: 0 });
    }

    /// Has the field that the next bytes form filled in later.
    pub fn relocate(&mut self, kind: Fixup, target: RelocationTarget, addend: i64) {
        self.relocations.push((self.here(), Relocation { offset: 0, kind, target, addend }));
    }

    /// Records the effect on the frame of the instruction just added.
    pub fn unwind(&mut self, step: UnwindStep) {
        self.unwind.push((self.here(), step));
        self.print(step);
    }

    pub(super) fn begin_row(&mut self, location: Location) {
        if self.rows.last().is_some_and(|row| row.1 == location) && location != Location::default()
        {
            return;
        }
        if let Some((function, text)) = &mut self.text {
            text.extend(format!("{}:\n", Row::label(*function, self.rows.len() as u32)).bytes());
        }
        self.rows.push((self.here(), location));
    }

    pub(super) fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Where a literal or a table is among the function's constants.
    pub fn constant_offset(&self, anchor: Anchor) -> u32 {
        match anchor {
            Anchor::Literal(literal) => self.literal_offsets[literal.index()],
            Anchor::Table(table) => self.table_offsets[table.index()],
            _ => unreachable!("{anchor:?} is not a constant"),
        }
    }

    fn resolve(&self, position: Position) -> u32 {
        position.fixed + self.growth[position.elastic as usize]
    }

    /// Valid after [`Assembler::finish`].
    pub fn offset_of(&self, label: CodeLabel) -> u32 {
        self.resolve(self.labels[label.0 as usize])
    }

    /// Sets the padding and the running totals for the branches' present lengths.
    fn measure(&mut self) {
        self.growth.clear();
        let mut total = 0;
        for piece in &mut self.elastic {
            self.growth.push(total);
            if let Stretch::Padding { align_log2, limit } = piece.stretch {
                let offset = piece.fixed + total;
                let gap = offset.next_multiple_of(1 << align_log2) - offset;
                piece.length = if gap <= limit { gap } else { 0 };
            }
            total += piece.length;
        }
        self.growth.push(total);
    }

    fn distance(&self, index: usize, target: CodeLabel) -> i64 {
        i64::from(self.offset_of(target))
            - i64::from(self.elastic[index].fixed + self.growth[index])
    }

    /// Gives each branch room for the distance that `needed` expects of it, and says if any grew.
    fn grow<B: Branches>(&mut self, needed: impl Fn(&Self, usize, CodeLabel) -> i64) -> bool {
        let mut grew = false;
        for index in 0..self.elastic.len() {
            if let Stretch::Branch { kind, target } = self.elastic[index].stretch {
                let length = B::branch_length(kind, needed(self, index, target));
                grew |= length > self.elastic[index].length;
                self.elastic[index].length = self.elastic[index].length.max(length);
            }
        }
        self.measure();
        grew
    }

    pub fn finish<B: Branches>(&mut self) -> CompiledFunction {
        self.grow::<B>(|_, _, _| 0);
        if (0..RELAXATION_ROUNDS).all(|_| self.grow::<B>(Self::distance)) {
            self.grow::<B>(|_, _, _| i32::MAX.into());
        }
        let mut compiled =
            CompiledFunction { needs_assembler: self.needs_assembler, ..Default::default() };
        let bytes = &mut compiled.code.bytes;
        bytes.reserve_exact(self.resolve(self.here()) as usize);
        let mut copied = 0;
        for (index, piece) in self.elastic.iter().enumerate() {
            bytes.extend_from_slice(&self.bytes[copied..piece.fixed as usize]);
            copied = piece.fixed as usize;
            match piece.stretch {
                Stretch::Branch { kind, target } => {
                    B::write_branch(bytes, kind, self.distance(index, target), piece.length);
                }
                Stretch::Padding { align_log2, .. } => {
                    compiled.code.align_log2 = compiled.code.align_log2.max(align_log2);
                    B::write_padding(bytes, piece.length);
                }
            }
        }
        bytes.extend_from_slice(&self.bytes[copied..]);
        let placed = |&(at, relocation): &(_, Relocation)| Relocation {
            offset: self.resolve(at),
            ..relocation
        };
        compiled.code.relocations = self.relocations.iter().map(placed).collect();
        compiled.unwind = self.unwind.iter().map(|&(at, step)| (self.resolve(at), step)).collect();
        let row = |(number, &(at, location))| Row {
            offset: self.resolve(at),
            number,
            location,
            begins_statement: false,
        };
        compiled.debug.rows = (0..).zip(&self.rows).map(row).collect();
        compiled.assembly = self.text.take().map(|(_, draft)| Assembly {
            code: self.finish_text::<B>(&draft),
            constants: Vec::new(),
        });
        compiled
    }
}
