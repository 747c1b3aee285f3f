//! The stores of a loop as fills and copies of whole arrays.

use keel_ir::{Access, Block, Cursor, Function, Op, Type, Value};

use crate::analysis::library;
use crate::analysis::loops::{CanonicalLoop, Lines, LoopFacts};
use crate::analysis::memory::alias::{Effect, Oracle, Place};
use crate::context::Context;

/// Each is compared with every other.
const MOST_PIECES: usize = 16;

/// Where a store or a load is in the first iteration.
#[derive(Clone, Copy)]
struct Start {
    line: usize,
    /// From the line.
    offset: i64,
    align: u32,
}

#[derive(Clone, Copy)]
enum Source {
    /// A constant, or a fixed `I8`.
    Byte(Byte),
    Memory(Start, Place),
}

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Constant(u8),
    Fixed(Value),
}

/// What one node writes in one iteration.
#[derive(Clone, Copy)]
struct Piece {
    start: Start,
    size: i64,
    place: Place,
    source: Source,
}

/// One end of a transfer: an address that the loop computes, and what is added to it.
#[derive(Clone, Copy)]
struct End {
    address: Value,
    offset: i64,
}

enum Filling {
    Byte(Byte),
    Copy { source: End, may_overlap: bool },
}

pub struct Transfer {
    destination: End,
    filling: Filling,
    stride: i64,
    align: u32,
    /// Whether the last iteration stores too, before it leaves.
    precedes_test: bool,
}

/// The transfers that do all that `effects` do. `exit` is the block that leaves the loop.
pub fn find(
    function: &Function,
    cx: &Context<'_>,
    scope: &CanonicalLoop<'_>,
    exit: Block,
    effects: &[Value],
) -> Option<Vec<Transfer>> {
    let Some(&first) = effects.first() else { return Some(Vec::new()) };
    let precedes_test =
        |value: Value| scope.cfg.dominators().dominates(function.block_of(value), exit);
    let is_plain = |&value: &Value| match function[value].op {
        Op::Store => {
            let stored = function[value].arg(1);
            function[stored].op == Op::Load || scope.is_fixed(function, stored)
        }
        op => matches!(op, Op::MemSet | Op::MemCopy),
    };
    // One of these routines may be written in terms of another.
    let is_hosted = || {
        ["memset", "memcpy", "memmove"]
            .iter()
            .all(|it| library::is_defined_elsewhere(cx.module, it))
    };
    let are_alike =
        effects.iter().all(|it| is_plain(it) && precedes_test(*it) == precedes_test(first));
    if effects.len() > MOST_PIECES || !are_alike || !is_hosted() {
        return None;
    }
    let (facts, oracle) = (cx.loop_facts(function, scope.cfg), cx.oracle(function, scope.cfg));
    let mut reader =
        Reader { function, facts: &facts, oracle: &oracle, scope, lines: Lines::default() };
    let mut pieces: Vec<Piece> =
        effects.iter().map(|&it| reader.piece(it)).collect::<Option<_>>()?;
    pieces.sort_by_key(|piece| (piece.start.line, piece.start.offset));
    let rows: Vec<&[Piece]> = pieces.chunk_by(|a, b| a.start.line == b.start.line).collect();
    let are_apart =
        |index: usize| rows[..index].iter().all(|other| reader.are_apart(rows[index], other));
    if !(0..rows.len()).all(are_apart) {
        return None;
    }
    rows.iter().map(|row| reader.transfer(row, precedes_test(first))).collect()
}

struct Reader<'a> {
    function: &'a Function,
    facts: &'a LoopFacts,
    oracle: &'a Oracle<'a>,
    scope: &'a CanonicalLoop<'a>,
    lines: Lines,
}

impl Reader<'_> {
    fn start(&mut self, address: Value, access: Access) -> Option<Start> {
        let recurrence = self.facts.exact_recurrence(self.function, self.scope.id, address)?;
        let (line, distance) = self.lines.add(address, recurrence);
        Some(Start { line, offset: distance + i64::from(access.offset), align: access.align })
    }

    fn piece(&mut self, value: Value) -> Option<Piece> {
        let (function, node) = (self.function, &self.function[value]);
        let (Effect::Writes(place) | Effect::Copies(place)) =
            self.oracle.effect(function, value)?
        else {
            return None;
        };
        let operand = node.arg(1);
        let source = if node.op == Op::MemCopy {
            Source::Memory(
                self.start(operand, node.access())?,
                self.oracle.source_of_copy(function, value),
            )
        } else if self.scope.is_fixed(function, operand) {
            Source::Byte(repeated_byte(function, operand)?)
        } else if node.op == Op::Store && function.ty(operand) != Type::F80 {
            let start = self.start(function[operand].arg(0), function[operand].access())?;
            Source::Memory(start, self.oracle.accessed_place(function, operand))
        } else {
            return None;
        };
        let size = Some(place.size).filter(|&size| size != Place::UNBOUNDED)?.into();
        Some(Piece { start: self.start(node.arg(0), node.access())?, size, place, source })
    }

    fn stride(&self, start: Start) -> Option<i64> {
        self.lines.all[start.line].recurrence.stride.as_constant()
    }

    fn end(&self, start: Start) -> End {
        End { address: self.lines.all[start.line].address, offset: start.offset }
    }

    fn are_apart(&self, a: &[Piece], b: &[Piece]) -> bool {
        let disturbs = |writer: &Piece, other: &Piece| {
            let written = writer.place.anywhere();
            let read = if let Source::Memory(_, place) = other.source { Some(place) } else { None };
            [other.place].into_iter().chain(read).any(|it| self.oracle.may_overlap(&written, &it))
        };
        a.iter().all(|a| b.iter().all(|b| !disturbs(a, b) && !disturbs(b, a)))
    }

    /// `row` is the pieces on one line, in order. They must leave no gap, and have one source.
    fn transfer(&self, row: &[Piece], precedes_test: bool) -> Option<Transfer> {
        let (first, stride) = (row[0], self.stride(row[0].start)?);
        let continues = |pair: &[Piece]| {
            let [a, b] = [pair[0], pair[1]];
            b.start.offset == a.start.offset + a.size
                && match (a.source, b.source) {
                    (Source::Byte(a), Source::Byte(b)) => a == b,
                    (Source::Memory(from, _), Source::Memory(next, _)) => {
                        next.line == from.line && next.offset == from.offset + a.size
                    }
                    _ => false,
                }
        };
        let size: i64 = row.iter().map(|piece| piece.size).sum();
        if size == 0
            || size.unsigned_abs() != stride.unsigned_abs()
            || !row.windows(2).all(continues)
        {
            return None;
        }
        let (filling, align) = match first.source {
            Source::Byte(byte) => (Filling::Byte(byte), first.start.align),
            Source::Memory(source, _) => {
                let may_overlap = self.may_overlap_harmlessly(row, source, stride)?;
                (
                    Filling::Copy { source: self.end(source), may_overlap },
                    first.start.align.min(source.align),
                )
            }
        };
        Some(Transfer { destination: self.end(first.start), filling, stride, align, precedes_test })
    }

    /// Whether a copy's ends may overlap; `None` if a load might see one of its stores.
    fn may_overlap_harmlessly(&self, row: &[Piece], source: Start, stride: i64) -> Option<bool> {
        if self.stride(source)? != stride {
            return None;
        }
        if source.line == row[0].start.line {
            let lead = (source.offset - row[0].start.offset) * stride.signum();
            let least_lead = if row.len() == 1 { 0 } else { stride.abs() };
            return (lead >= least_lead).then_some(true);
        }
        let sources = row.iter().filter_map(|it| {
            if let Source::Memory(_, place) = it.source { Some(place) } else { None }
        });
        let pairs: Vec<(Place, Place)> = sources
            .flat_map(|read| row.iter().map(move |it| (it.place.anywhere(), read)))
            .collect();
        let is_fed = pairs.iter().any(|(written, read)| self.oracle.may_feed(written, read));
        (!is_fed)
            .then(|| pairs.iter().any(|(written, read)| self.oracle.may_overlap(written, read)))
    }
}

fn repeated_byte(function: &Function, value: Value) -> Option<Byte> {
    let ty = function.ty(value);
    let Some(bits) = function.as_constant(value).filter(|_| ty != Type::F80) else {
        return (ty == Type::I8).then_some(Byte::Fixed(value));
    };
    let bytes = &bits.to_le_bytes()[..(ty.bytes() as usize).min(size_of::<u128>())];
    bytes.iter().all(|&byte| byte == bytes[0]).then_some(Byte::Constant(bytes[0]))
}

impl Transfer {
    fn op(&self) -> Op {
        match self.filling {
            Filling::Byte(_) => Op::MemSet,
            Filling::Copy { may_overlap: true, .. } => Op::MemMove,
            Filling::Copy { may_overlap: false, .. } => Op::MemCopy,
        }
    }

    pub fn name(&self) -> &'static str {
        match self.op() {
            Op::MemSet => "a fill",
            Op::MemMove => "a move",
            _ => "a copy",
        }
    }

    /// `repeats` is how often the loop's test lets it go on.
    pub fn emit(&self, cursor: &mut Cursor<'_>, scope: &CanonicalLoop<'_>, repeats: Value) {
        let count = cursor.binary_int(Op::Add, repeats, self.precedes_test.into());
        let last = cursor.binary_int(Op::Sub, count, 1);
        let mut lowest = |end: End| {
            let line = match self.stride < 0 {
                true => scope.after(cursor, end.address, self.stride, last),
                false => scope.first(cursor, end.address),
            };
            cursor.offset(line, end.offset)
        };
        let destination = lowest(self.destination);
        let source = match self.filling {
            Filling::Copy { source, .. } => lowest(source),
            Filling::Byte(Byte::Fixed(byte)) => byte,
            Filling::Byte(Byte::Constant(byte)) => cursor.int(Type::I8, byte.into()),
        };
        let size = cursor.binary_int(Op::Mul, count, self.stride.abs());
        cursor.block_operation(self.op(), destination, source, size, Access::aligned(self.align));
    }
}
