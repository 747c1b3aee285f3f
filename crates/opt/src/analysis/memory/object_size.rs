//! How many bytes are left in the object that a pointer points into, as far as constants can say.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, ExtentKind, Function, Module, Node, Op, SizeQuery, Value, ValueList};
use rustc_hash::FxHashMap;

use super::object::Object;
use crate::analysis::constant_data::ConstantData;
use crate::analysis::library;

/// How many pointers one answer may follow.
pub const MOST_POINTERS: u32 = 1024;
/// A merge that is reached with this many ever farther offsets is in a loop that steps its pointer.
const MOST_VISITS: u32 = 8;

/// How a pointer comes about.
pub enum Source {
    /// It is the start of an object of this size.
    Object(u64),
    /// The same, with a size that a node gives.
    Allocation(Value),
    /// It is another pointer, at which an object or a member of this size starts.
    Extent {
        pointer: Value,
        size: Value,
        kind: ExtentKind,
    },
    /// It is another pointer, which now points to a member that goes on to the end of the object.
    OpenEnded(Value),
    Step {
        pointer: Value,
        bytes: Value,
        leaves_member: LeavesMember,
    },
    /// It is the end of a text of this length that was copied to another pointer.
    EndOfCopy {
        pointer: Value,
        length: i64,
    },
    /// It is a parameter of a block other than the entry, or a selection.
    Merge,
    Unknown,
}

/// Whether a step goes from a member to the object around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LeavesMember {
    Never,
    ForDynamicSizes,
    Always,
}

impl LeavesMember {
    pub fn holds(self, is_dynamic: bool) -> bool {
        self == LeavesMember::Always || is_dynamic && self == LeavesMember::ForDynamicSizes
    }
}

impl Source {
    pub fn of(module: &Module, function: &Function, pointer: Value) -> Source {
        let node = &function[pointer];
        let operand = |index: usize| function.resolve(node.arg(index));
        match node.op {
            Op::Alloca => Source::Allocation(operand(0)),
            Op::Extent => match ExtentKind::from_data(node.data) {
                Some(ExtentKind::Member) if function.as_signed(operand(1)) == Some(-1) => {
                    Source::OpenEnded(operand(0))
                }
                Some(kind) => Source::Extent { pointer: operand(0), size: operand(1), kind },
                None => Source::Unknown,
            },
            Op::PtrAdd => {
                let (step, pointer, bytes) = (pointer, operand(0), operand(1));
                Source::Step {
                    pointer,
                    bytes,
                    leaves_member: leaves_member(function, step, pointer, bytes),
                }
            }
            Op::Call => end_of_copy(module, function, pointer).unwrap_or(Source::Unknown),
            Op::Select => Source::Merge,
            Op::Param if function.block_of(pointer) != Block::ENTRY => Source::Merge,
            _ => {
                let size = Object::of(module, function, pointer).defined_size(module, function);
                size.map_or(Source::Unknown, Source::Object)
            }
        }
    }
}

/// A constant step back from a member to its struct is meant. As in gcc, one on to what follows a header
/// passes only for a dynamic size, and only with an index or in a function that was handed the header.
fn leaves_member(function: &Function, step: Value, start: Value, bytes: Value) -> LeavesMember {
    let Some(bytes) = function.as_signed(bytes) else { return LeavesMember::Never };
    // Simplification puts an index into a body before the step over its header.
    let is_indexed = bytes > 0 && function[start].op == Op::PtrAdd;
    let member = if is_indexed { function.resolve(function[start].arg(0)) } else { start };
    let extent = &function[member];
    if extent.op != Op::Extent {
        return LeavesMember::Never;
    }
    let is_handed_on = function.location(step).inlined_at != function.location(member).inlined_at;
    let is_past = function.as_signed(function.resolve(extent.arg(1))).is_some_and(|it| bytes >= it);
    match ExtentKind::from_data(extent.data) {
        Some(kind) if kind.is_member() && bytes < 0 => LeavesMember::Always,
        Some(ExtentKind::Header) if is_past && (is_handed_on || is_indexed) => {
            LeavesMember::ForDynamicSizes
        }
        _ => LeavesMember::Never,
    }
}

/// What the C library's `stpcpy` gives. Often only inlining shows that its text is a constant.
fn end_of_copy(module: &Module, function: &Function, call: Value) -> Option<Source> {
    library::callee(module, function, call)
        .filter(|&name| matches!(name, "stpcpy" | "__stpcpy_chk"))?;
    let &[_, destination, text, ..] = function.operands(call) else { return None };
    let length = ConstantData::at(module, function, text)?.text()?.len() as i64;
    Some(Source::EndOfCopy { pointer: function.resolve(destination), length })
}

/// The pointers that a merge may give. One that is undefined needs no bound.
pub fn merged_pointers(function: &Function, cfg: &Cfg, merge: Value) -> ValueList {
    let block = function.block_of(merge);
    let mut pointers: ValueList = match function.param_index(block, merge) {
        Some(index) => {
            cfg.predecessors(block).iter().map(|edge| edge.edge_in(function).args[index]).collect()
        }
        None => ValueList::from_slice(&function[merge].args()[1..]),
    };
    pointers.retain(|pointer| function[*pointer].op != Op::Undefined);
    pointers
}

/// The answer of an `ObjectSize` node, if no later optimization can make it more exact.
pub fn settled(module: &Module, function: &Function, node: &Node) -> Option<u64> {
    let mut pointer = node.arg(0);
    for _ in 0..MOST_POINTERS {
        pointer = match Source::of(module, function, pointer) {
            Source::Step { pointer, bytes: amount, .. }
            | Source::Extent { pointer, size: amount, .. } => {
                function.as_constant(amount).and(Some(pointer))?
            }
            Source::OpenEnded(pointer) | Source::EndOfCopy { pointer, .. } => pointer,
            Source::Object(_) => {
                let mut search = Search {
                    module,
                    function,
                    cfg: None,
                    budget: MOST_POINTERS,
                    has_merged: false,
                };
                return search.bytes_left(
                    node.arg(0),
                    Offset::Exactly(0),
                    SizeQuery::from_data(node.data),
                );
            }
            _ => return None,
        };
    }
    None
}

/// The most or the least that is left on any path.
pub fn bound(
    module: &Module,
    function: &Function,
    cfg: &Cfg,
    pointer: Value,
    query: SizeQuery,
) -> Option<u64> {
    let mut search =
        Search { module, function, cfg: Some(cfg), budget: MOST_POINTERS, has_merged: false };
    search.bytes_left(pointer, Offset::Exactly(0), query)
}

/// How far the pointer that is asked about is past the one at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Offset {
    Exactly(i64),
    Anywhere,
}

impl Offset {
    fn plus(self, bytes: i64) -> Option<Offset> {
        match self {
            Offset::Exactly(sum) => sum.checked_add(bytes).map(Offset::Exactly),
            Offset::Anywhere => Some(self),
        }
    }

    /// Whether it can give a wider bound than `other` does.
    fn is_beyond(self, other: Offset, query: SizeQuery) -> bool {
        match (self, other) {
            (_, Offset::Anywhere) => false,
            (Offset::Anywhere, _) => true,
            (Offset::Exactly(own), Offset::Exactly(other)) if query.least => {
                own > other || own < 0 && own != other
            }
            (Offset::Exactly(own), Offset::Exactly(other)) => own < other,
        }
    }

    /// What is left of an object that starts at the pointer at hand.
    fn left_of(self, size: u64, query: SizeQuery) -> u64 {
        match self {
            Offset::Exactly(offset @ 0..) => size.saturating_sub(offset as u64),
            _ if query.least => 0,
            _ => size,
        }
    }
}

fn heeds(query: SizeQuery, kind: ExtentKind) -> bool {
    match kind {
        ExtentKind::Object => true,
        ExtentKind::Member | ExtentKind::Header => query.in_member,
        ExtentKind::Promise => query.dynamic,
    }
}

struct Search<'a> {
    module: &'a Module,
    function: &'a Function,
    /// Without it, merges are not followed.
    cfg: Option<&'a Cfg>,
    budget: u32,
    has_merged: bool,
}

impl Search<'_> {
    fn bytes_left(&mut self, start: Value, offset: Offset, query: SizeQuery) -> Option<u64> {
        let function = self.function;
        let mut pending = vec![(start, offset)];
        let mut merges: FxHashMap<Value, (Offset, u32)> = FxHashMap::default();
        let mut answers = Vec::new();
        while let Some((pointer, offset)) = pending.pop() {
            self.budget = self.budget.checked_sub(1)?;
            match Source::of(self.module, function, pointer) {
                // On the only path, the pointer is sure to be outside.
                Source::Object(_) if !self.has_merged && matches!(offset, Offset::Exactly(..0)) => {
                    answers.push(0)
                }
                Source::Object(size) => answers.push(offset.left_of(size, query)),
                Source::Allocation(size) => {
                    answers.push(offset.left_of(function.as_constant(size)? as u64, query))
                }
                Source::Extent { pointer, kind, .. } if !heeds(query, kind) => {
                    pending.push((pointer, offset))
                }
                Source::Extent { pointer, size, kind } => {
                    // As a pointer does that goes from a member to its struct.
                    let has_left = kind.is_member() && matches!(offset, Offset::Exactly(..0));
                    let size = function.as_constant(size).filter(|_| !has_left);
                    answers.push(self.within_extent(pointer, size, offset, query)?);
                }
                Source::OpenEnded(pointer) => answers.push(self.bytes_left(
                    pointer,
                    offset,
                    SizeQuery { in_member: false, ..query },
                )?),
                Source::Step { pointer, bytes, leaves_member } => {
                    let offset = match offset {
                        Offset::Exactly(_) => offset.plus(function.as_signed(bytes)?)?,
                        Offset::Anywhere => offset,
                    };
                    if leaves_member.holds(query.dynamic) && query.in_member {
                        let whole = SizeQuery { in_member: false, ..query };
                        answers.push(self.bytes_left(pointer, offset, whole)?);
                    } else {
                        pending.push((pointer, offset));
                    }
                }
                Source::EndOfCopy { pointer, length } => {
                    pending.push((pointer, offset.plus(length)?))
                }
                Source::Merge => {
                    self.has_merged = true;
                    let (widest, visits) = merges.entry(pointer).or_insert((offset, 0));
                    if *visits == 0 || offset.is_beyond(*widest, query) {
                        *visits += 1;
                        *widest = if *visits > MOST_VISITS { Offset::Anywhere } else { offset };
                        let merged = merged_pointers(function, self.cfg?, pointer);
                        pending.extend(merged.into_iter().map(|it| (it, *widest)));
                    }
                }
                Source::Unknown => return None,
            }
        }
        if query.least { answers.into_iter().min() } else { answers.into_iter().max() }
    }

    /// An extent ends no later than the object that it lies in.
    fn within_extent(
        &mut self,
        start: Value,
        size: Option<u128>,
        offset: Offset,
        query: SizeQuery,
    ) -> Option<u64> {
        let around = self.bytes_left(start, offset, SizeQuery { in_member: false, ..query });
        match size.map(|size| offset.left_of(size as u64, query)) {
            Some(own) => Some(around.map_or(own, |around| around.min(own))),
            None => around.filter(|_| !query.least),
        }
    }
}
