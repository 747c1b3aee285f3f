//! What is tested before vector code runs.

use keel_ir::{Cursor, Op, Type, Value};

use super::candidate::Candidate;
use super::lanes::Shape;
use super::memory::{Access, Enclosure, Overlap};
use crate::analysis::loops::{CarriedKind, Extension};

/// About the instructions of one check, and of the count and the branches around the stages.
const PER_CHECK: u32 = 5;
const PER_UNKNOWN_COUNT: u32 = 12;
/// No target has smaller pages.
const PAGE_BYTES: i64 = 4096;

pub fn cost(candidate: &Candidate<'_>) -> u32 {
    let memory = &candidate.memory;
    let checks = candidate.extensions.len() + memory.overlaps.len() + memory.enclosures.len();
    // Aligning takes about as much as checking.
    let checks = checks + 2 * usize::from(memory.within_pages.is_some());
    PER_CHECK * checks as u32 + if candidate.count().is_some() { 0 } else { PER_UNKNOWN_COUNT }
}

/// One condition of running vector code.
pub enum Check<'a> {
    Holds(Value),
    FillsRound(u32),
    /// With more iterations, a distance might wrap, or an iteration's number overflow its lane.
    IsShort,
    IsOne(Value),
    DoesNotWrap(&'a Extension),
    AreApart(&'a Overlap, u32),
    StaysInside(&'a Enclosure),
    /// A load's elements are aligned, and its first round, of so many lanes, is in one page.
    StartsInPage(Access, u32),
}

/// Computes how many iterations the stages may take. Gives the checks too, the likeliest to fail first.
pub fn list<'a>(
    cursor: &mut Cursor<'_>,
    candidate: &'a Candidate<'a>,
    shapes: &[Shape],
) -> (Value, Vec<Check<'a>>) {
    let memory = &candidate.memory;
    let (count, is_counted) = candidate.test.compute(cursor, &candidate.scope);
    let count = cursor.binary_int(Op::Sub, count, candidate.leftovers.is_none().into());
    let mut checks =
        vec![Check::Holds(is_counted), Check::FillsRound(shapes[shapes.len() - 1].lanes)];
    checks.extend(memory.units.iter().copied().map(Check::IsOne));
    let numbers_iterations =
        candidate.carried.iter().any(|it| matches!(it.kind, CarriedKind::Latest { .. }));
    if numbers_iterations || !candidate.extensions.is_empty() || !memory.enclosures.is_empty() {
        checks.push(Check::IsShort);
    }
    checks.extend(memory.overlaps.iter().map(|it| Check::AreApart(it, shapes[0].lanes)));
    checks.extend(candidate.extensions.iter().map(Check::DoesNotWrap));
    checks.extend(memory.enclosures.iter().map(Check::StaysInside));
    checks.extend(memory.within_pages.map(|it| Check::StartsInPage(it, shapes[0].lanes)));
    (count, checks)
}

/// Computes where an access is in the first iteration, as an integer.
pub fn first_address(cursor: &mut Cursor<'_>, candidate: &Candidate<'_>, access: Access) -> Value {
    let line = candidate.scope.first(cursor, candidate.memory.lines.all[access.line].address);
    let line = cursor.convert(Op::Bitcast, Type::I64, line);
    cursor.binary_int(Op::Add, line, access.offset)
}

fn starts_in_page(
    cursor: &mut Cursor<'_>,
    candidate: &Candidate<'_>,
    load: Access,
    lanes: u32,
) -> Value {
    let address = first_address(cursor, candidate, load);
    let [in_element, in_page] =
        [load.size(), PAGE_BYTES].map(|it| cursor.binary_int(Op::And, address, it - 1));
    let is_aligned = cursor.binary_int(Op::Eq, in_element, 0);
    let fits = cursor.binary_int(Op::ULe, in_page, PAGE_BYTES - i64::from(lanes) * load.size());
    cursor.binary(Op::And, is_aligned, fits)
}

impl Check<'_> {
    /// `count` is how many iterations the stages may take.
    pub fn compute(
        &self,
        cursor: &mut Cursor<'_>,
        candidate: &Candidate<'_>,
        count: Value,
    ) -> Value {
        let last = cursor.binary_int(Op::Sub, count, 1);
        let holds = match *self {
            Check::Holds(condition) => return condition,
            Check::FillsRound(lanes) => {
                let fewest = cursor.int(Type::I64, lanes.into());
                return cursor.binary(Op::ULe, fewest, count);
            }
            Check::IsShort => return cursor.binary_int(Op::ULe, count, i32::MAX.into()),
            Check::IsOne(factor) => cursor.binary_int(Op::Eq, factor, 1),
            Check::DoesNotWrap(extension) => does_not_wrap(cursor, candidate, extension, last),
            Check::AreApart(overlap, lanes) => are_apart(cursor, candidate, overlap, lanes, last),
            Check::StaysInside(enclosure) => stays_inside(cursor, candidate, enclosure, last),
            Check::StartsInPage(load, lanes) => starts_in_page(cursor, candidate, load, lanes),
        };
        // An address that only some iterations use may be poison.
        let is_certain =
            candidate.scope.blocks().len() == 1 || cursor.function.as_constant(holds).is_some();
        if is_certain { holds } else { cursor.unary(Op::Freeze, holds) }
    }
}

fn stays_inside(
    cursor: &mut Cursor<'_>,
    candidate: &Candidate<'_>,
    enclosure: &Enclosure,
    last: Value,
) -> Value {
    let (memory, line) = (&candidate.memory, enclosure.line);
    let extent = memory.extent(line);
    let Some(room) = enclosure.size.checked_sub(extent.start.abs_diff(extent.end)) else {
        return cursor.int(Type::Bool, 0);
    };
    let first = candidate.scope.first(cursor, memory.lines.all[line].address);
    let [first, start] =
        [first, enclosure.start].map(|it| cursor.convert(Op::Bitcast, Type::I64, it));
    let first = cursor.binary(Op::Sub, first, start);
    let first = cursor.binary_int(Op::Add, first, extent.start);
    let distance = cursor.binary_int(Op::Mul, last, memory.stride(line));
    let end = cursor.binary(Op::Add, first, distance);
    let [starts_inside, ends_inside] =
        [first, end].map(|it| cursor.binary_int(Op::ULe, it, room as i64));
    cursor.binary(Op::And, starts_inside, ends_inside)
}

fn does_not_wrap(
    cursor: &mut Cursor<'_>,
    candidate: &Candidate<'_>,
    extension: &Extension,
    last: Value,
) -> Value {
    let node = cursor.function[extension.value];
    let (narrow, is_signed) = (cursor.ty(node.arg(0)), node.op == Op::SignExtend);
    let first = candidate.scope.first(cursor, node.arg(0));
    let first = cursor.resize(Type::I64, first, is_signed);
    let stride = extension.stride.compute(cursor);
    let distance = cursor.binary(Op::Mul, last, stride);
    let end = cursor.binary(Op::Add, first, distance);
    let wrapped = cursor.convert(Op::Truncate, narrow, end);
    let wrapped = cursor.resize(Type::I64, wrapped, is_signed);
    cursor.binary(Op::Eq, wrapped, end)
}

fn are_apart(
    cursor: &mut Cursor<'_>,
    candidate: &Candidate<'_>,
    overlap: &Overlap,
    lanes: u32,
    last: Value,
) -> Value {
    let memory = &candidate.memory;
    let strides = overlap.lines.map(|line| memory.stride(line));
    let [first, second] = overlap.lines.map(|line| {
        let address = candidate.scope.first(cursor, memory.lines.all[line].address);
        cursor.convert(Op::Bitcast, Type::I64, address)
    });
    // The harmful distances are those of `range`, and for each iteration a step further each way.
    let (range, below, above) = if strides[0] == strides[1] {
        (memory.harmful_range(overlap, lanes), 0, 0)
    } else {
        let [a, b] = overlap.lines.map(|line| memory.extent(line));
        let (below, above) =
            (strides[1].max(0) - strides[0].min(0), strides[0].max(0) - strides[1].min(0));
        (a.start - b.end + 1..a.end - b.start, below, above)
    };
    let distance = cursor.binary(Op::Sub, second, first);
    let distance = cursor.binary_int(Op::Sub, distance, range.start);
    let [below, growth] = [below, below + above].map(|step| cursor.binary_int(Op::Mul, last, step));
    let past_lowest = cursor.binary(Op::Add, distance, below);
    let length = cursor.binary_int(Op::Add, growth, range.end - range.start);
    cursor.binary(Op::ULe, length, past_lowest)
}
