//! How many bytes are left in the object that a pointer points into, as far as constants can say.

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, Definition, Function, Linkage, Module, Node, Op, SizeQuery, Value, ValueList,
};
use rustc_hash::FxHashMap;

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
        is_member: bool,
    },
    /// It is another pointer, which now points to a member that goes on to the end of the object.
    OpenEnded(Value),
    Step {
        pointer: Value,
        bytes: Value,
    },
    /// It is a parameter of a block other than the entry, or a selection.
    Merge,
    Unknown,
}

impl Source {
    pub fn of(module: &Module, function: &Function, pointer: Value) -> Source {
        let node = &function[pointer];
        let operand = |index: usize| function.resolve(node.arg(index));
        match node.op {
            Op::SlotAddress => Source::Object(function.slots[node.slot()].size),
            Op::SymbolAddress | Op::ThreadLocalAddress => {
                let symbol = &module.symbols[node.symbol()];
                match (&symbol.definition, symbol.linkage) {
                    (_, Linkage::Weak | Linkage::Common) => Source::Unknown,
                    (Definition::Data(data), _) => Source::Object(data.size),
                    _ => Source::Unknown,
                }
            }
            Op::Alloca => Source::Allocation(operand(0)),
            Op::Extent if function.as_signed(operand(1)) == Some(-1) && node.data == 1 => {
                Source::OpenEnded(operand(0))
            }
            Op::Extent => {
                Source::Extent { pointer: operand(0), size: operand(1), is_member: node.data == 1 }
            }
            Op::PtrAdd => Source::Step { pointer: operand(0), bytes: operand(1) },
            Op::Select => Source::Merge,
            Op::Param if function.block_of(pointer) != Block::ENTRY => Source::Merge,
            _ => Source::Unknown,
        }
    }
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
            Source::Step { pointer, bytes: amount }
            | Source::Extent { pointer, size: amount, .. } => {
                function.as_constant(amount).and(Some(pointer))?
            }
            Source::OpenEnded(pointer) => pointer,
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
        while let Some((pointer, mut offset)) = pending.pop() {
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
                Source::Extent { pointer, is_member: true, .. } if !query.in_member => {
                    pending.push((pointer, offset))
                }
                Source::Extent { pointer, size, is_member } => {
                    // As a pointer does that goes from a member to its struct.
                    let has_left = is_member && matches!(offset, Offset::Exactly(..0));
                    let size = function.as_constant(size).filter(|_| !has_left);
                    answers.push(self.within_extent(pointer, size, offset, query)?);
                }
                Source::OpenEnded(pointer) => answers.push(self.bytes_left(
                    pointer,
                    offset,
                    SizeQuery { in_member: false, ..query },
                )?),
                Source::Step { pointer, bytes } => {
                    if let Offset::Exactly(sum) = &mut offset {
                        *sum = sum.checked_add(function.as_signed(bytes)?)?;
                    }
                    pending.push((pointer, offset));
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
