//! Follows the address of each stack slot, pointer parameter or other object through its uses.
//!
//! Scalar replacement, the alias oracle and the inliner's credit for locals all ask here, so the
//! inliner predicts exactly what scalar replacement will do.

use std::fmt;

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, CHECK_HEAD, EntityRef, Fault, Flags, Function, Module, Op, Slot, SymbolKind, Type, Value,
};

use super::object::Object;

/// The weight of a load or store through the pointer.
pub const ACCESS_WEIGHT: u32 = 3;
/// The weight of each distinct offset from the pointer other than zero.
pub const OFFSET_WEIGHT: u32 = 1;
/// A longer copy or fill is better left whole than split into values.
pub const LARGEST_SPLIT_COPY: u64 = 128;

/// Why the memory behind a pointer has to stay memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    VariableIndex,
    Stored,
    Volatile,
    LargeCopy,
    Compared,
    Merged,
    UnknownCall,
    Recursion,
    Collected,
    Other(Op),
}

impl Escape {
    /// Whether code that this analysis does not see may get hold of the pointer.
    fn captures(self) -> bool {
        !matches!(
            self,
            Escape::VariableIndex | Escape::LargeCopy | Escape::Compared | Escape::Collected
        )
    }
}

impl fmt::Display for Escape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Escape::VariableIndex => "it is indexed by a variable",
            Escape::Stored => "its address is stored",
            Escape::Volatile => "it has a volatile or atomic access",
            Escape::LargeCopy => "it is in a copy of large or unknown size",
            Escape::Compared => "its address is compared",
            Escape::Merged => "its address is merged with another",
            Escape::UnknownCall => "its address is passed to a function that is not inlined",
            Escape::Recursion => "its address is passed to a recursive call",
            Escape::Collected => "it holds a reference, which a collector may replace",
            Escape::Other(op) => {
                return write!(formatter, "its address is used by '{}'", op.name());
            }
        })
    }
}

/// The number of an object that is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root(u32);

impl Root {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a pointer points. The offset is `None` after a variable step, or a merge of pointers into
/// one object.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub root: Root,
    pub offset: Option<i32>,
}

#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// The first use other than a call that keeps the memory from becoming values.
    pub escape: Option<(Escape, Value)>,
    /// Each call that gets the pointer before it is captured, with the argument's number.
    pub calls: Vec<(Value, usize)>,
    pub captured: bool,
    pub is_written: bool,
    is_computed_with: bool,
    /// A loop merges it with another pointer, which was found out only after following the merge.
    is_mixed: bool,
    accesses: u32,
    offsets: Vec<i32>,
}

impl Uses {
    /// Whether every access to the memory is in this function, and visibly through this pointer.
    pub fn is_private(&self) -> bool {
        !self.captured && self.calls.is_empty()
    }

    /// Whether it serves only for loads and stores at constant offsets, volatile or not.
    pub fn has_only_fixed_accesses(&self) -> bool {
        !self.is_computed_with && self.calls.is_empty()
    }

    /// The use that keeps the memory from becoming values, if no call is inlined.
    pub fn obstacle(&self) -> Option<(Escape, Value)> {
        self.escape.or(self.calls.first().map(|&(call, _)| (Escape::UnknownCall, call)))
    }

    /// What turning the memory into values would save in this function itself. Offsets are
    /// counted only by [`Pointers::of_params`].
    pub fn weight(&self) -> u32 {
        let mut offsets = self.offsets.clone();
        offsets.sort_unstable();
        offsets.dedup();
        ACCESS_WEIGHT
            .saturating_mul(self.accesses)
            .saturating_add(OFFSET_WEIGHT * offsets.len() as u32)
    }
}

#[derive(Default)]
pub struct Pointers {
    origins: Vec<Option<Origin>>,
    uses: Vec<Uses>,
    counts_offsets: bool,
    /// By root, in an analysis of all objects: its address.
    pub addresses: Vec<Value>,
    /// Whether a call may come back by `longjmp` or an exception.
    pub resumes_abnormally: bool,
}

impl Pointers {
    pub fn of_slots(function: &Function, cfg: &Cfg) -> Pointers {
        if function.slots.is_empty() {
            return Pointers::default();
        }
        let addresses =
            function.all_values().filter(|&value| function[value].op == Op::SlotAddress);
        let roots = addresses.map(|address| (function[address].slot().index(), address));
        Pointers::default().follow(function, cfg, function.slots.len(), roots)
    }

    /// Slots, which are numbered as they are, then parameters, writable data and fresh memory.
    pub fn of_objects(module: &Module, function: &Function, cfg: &Cfg) -> Pointers {
        let mut addresses = vec![Value::NONE; function.slots.len()];
        addresses.extend(
            function[Block::ENTRY].params.iter().filter(|&&param| function.ty(param) == Type::Ptr),
        );
        for value in function.all_values() {
            match Object::of(module, function, value) {
                Object::Slot(slot) => addresses[slot.index()] = value,
                Object::Global(symbol) if module.symbols[symbol].kind == SymbolKind::Data => {
                    addresses.push(value)
                }
                Object::Fresh(_) => addresses.push(value),
                _ => {}
            }
        }
        let roots =
            addresses.iter().copied().enumerate().filter(|&(_, address)| address != Value::NONE);
        let pointers = Pointers::default().follow(function, cfg, addresses.len(), roots);
        Pointers { addresses, ..pointers }
    }

    pub fn of_params(function: &Function, cfg: &Cfg) -> Pointers {
        let params = &function[Block::ENTRY].params;
        let roots = params
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, param)| function.ty(param) == Type::Ptr);
        Pointers { counts_offsets: true, ..Pointers::default() }.follow(
            function,
            cfg,
            params.len(),
            roots,
        )
    }

    #[inline]
    pub fn origin(&self, pointer: Value) -> Option<Origin> {
        let origin = (*self.origins.get(pointer.index())?)?;
        (origin.offset.is_some() || !self.uses[origin.root.index()].is_mixed).then_some(origin)
    }

    /// In an analysis of slots, the slot that a pointer points into.
    #[inline]
    pub fn slot_of(&self, pointer: Value) -> Option<Slot> {
        self.origin(pointer).map(|origin| Slot::from_u32(origin.root.0))
    }

    /// By the number of the root.
    #[inline]
    pub fn uses(&self, index: usize) -> &Uses {
        &self.uses[index]
    }

    fn follow(
        mut self,
        function: &Function,
        cfg: &Cfg,
        count: usize,
        roots: impl Iterator<Item = (usize, Value)>,
    ) -> Pointers {
        self.origins = vec![None; function.value_count()];
        self.uses = vec![Uses::default(); count];
        for (index, value) in roots {
            self.origins[value.index()] =
                Some(Origin { root: Root(index as u32), offset: Some(0) });
            if function.root_slot_at(value).is_some() {
                self.note_escape(Root(index as u32), Escape::Collected, value);
            }
        }
        let mut merges = false;
        for &block in cfg.order() {
            self.follow_merges(function, cfg, block);
            function.nodes_and_terminator(block).for_each(|user| {
                let node = &function[user];
                self.resumes_abnormally |= node.op == Op::LandingPad
                    || node.op == Op::Call && node.flags().contains(Flags::RETURNS_TWICE);
                for (index, &operand) in function.operands(user).iter().enumerate() {
                    if let Some(origin) = self.origins[operand.index()] {
                        self.note_use(function, user, index, origin);
                    }
                }
            });
            merges = merges
                || function[block]
                    .edges
                    .iter()
                    .flat_map(|edge| &edge.args)
                    .any(|&arg| self.root(arg).is_some());
        }
        if merges {
            cfg.order().iter().for_each(|&block| self.check_merges(function, block));
        }
        self
    }

    #[inline]
    fn root(&self, pointer: Value) -> Option<Root> {
        self.origins[pointer.index()].map(|origin| origin.root)
    }

    /// Takes a parameter to point where all its arguments so far do.
    fn follow_merges(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        let params = function[block].params.iter().enumerate();
        for (index, &param) in params.filter(|&(_, &param)| function.ty(param) == Type::Ptr) {
            let entries =
                cfg.predecessors(block).iter().filter(|edge| !cfg.is_back_edge(edge.block, block));
            let mut roots = entries.map(|edge| self.root(edge.edge_in(function).args[index]));
            if let Some(root) =
                roots.next().flatten().filter(|&first| roots.all(|other| other == Some(first)))
            {
                self.origins[param.index()] = Some(Origin { root, offset: None });
                self.note_escape(root, Escape::VariableIndex, function[block].terminator);
            }
        }
    }

    fn check_merges(&mut self, function: &Function, block: Block) {
        for edge in &function[block].edges {
            for (&arg, &param) in edge.args.iter().zip(&function[edge.target].params) {
                let (given, assumed) = (self.root(arg), self.root(param));
                if given != assumed {
                    given.into_iter().chain(assumed).for_each(|root| {
                        self.note_escape(root, Escape::Merged, function[block].terminator)
                    });
                    assumed.into_iter().for_each(|root| self.uses[root.index()].is_mixed = true);
                }
            }
        }
    }

    fn note_use(&mut self, function: &Function, user: Value, index: usize, origin: Origin) {
        let node = &function[user];
        self.uses[origin.root.index()].is_written |=
            index == 0 && node.op.has_access() && node.op != Op::Load;
        let escape = match node.op {
            Op::PtrAdd | Op::Extent => {
                let step = function.constant_step(user).and_then(|step| i32::try_from(step).ok());
                let offset =
                    origin.offset.zip(step).and_then(|(offset, step)| offset.checked_add(step));
                self.origins[user.index()] = Some(Origin { offset, ..origin });
                offset.is_none().then_some(Escape::VariableIndex)
            }
            Op::Store if index == 1 => Some(Escape::Stored),
            op if op.has_access() && !node.is_plain_access() => Some(Escape::Volatile),
            Op::Load | Op::Store => {
                self.note_access(origin, node.offset());
                None
            }
            Op::MemCopy | Op::MemMove | Op::MemSet => {
                self.note_access(origin, 0);
                let is_small = function
                    .as_constant(node.arg(2))
                    .is_some_and(|size| size <= LARGEST_SPLIT_COPY.into());
                (!is_small).then_some(Escape::LargeCopy)
            }
            Op::Eq | Op::Ne if function.as_constant(node.arg(1 - index)) == Some(0) => None,
            op if op.is_int_comparison() => Some(Escape::Compared),
            Op::Check if index >= CHECK_HEAD && node.fault() != Fault::Stated => {
                Some(Escape::Compared)
            }
            Op::Select if self.root(node.arg(1)) == self.root(node.arg(2)) => {
                self.origins[user.index()] = Some(Origin { offset: None, ..origin });
                Some(Escape::VariableIndex)
            }
            Op::Select => Some(Escape::Merged),
            Op::Call if index > 0 => {
                self.note_offset(origin, 0);
                let uses = &mut self.uses[origin.root.index()];
                uses.calls.extend((!uses.captured).then_some((user, index - 1)));
                None
            }
            op => Some(Escape::Other(op)),
        };
        if let Some(escape) = escape {
            self.note_escape(origin.root, escape, user);
        }
    }

    fn note_access(&mut self, origin: Origin, offset: i32) {
        self.uses[origin.root.index()].accesses += 1;
        self.note_offset(origin, offset);
    }

    fn note_offset(&mut self, origin: Origin, offset: i32) {
        let total = origin.offset.map(|base| base.wrapping_add(offset));
        self.uses[origin.root.index()]
            .offsets
            .extend(total.filter(|&total| self.counts_offsets && total != 0));
    }

    fn note_escape(&mut self, root: Root, escape: Escape, user: Value) {
        let uses = &mut self.uses[root.index()];
        uses.escape.get_or_insert((escape, user));
        uses.captured |= escape.captures();
        uses.is_computed_with |= !matches!(escape, Escape::Volatile);
    }
}
