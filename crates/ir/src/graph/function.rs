//! A function: flat arrays of nodes and blocks.
//!
//! Only what the entry block reaches counts. Unreachable blocks and unlisted nodes are garbage,
//! may be malformed, and stay in the arrays until [`Function::compact`].

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::{Arity, BlockData, Case, InlineAsm, Node, Op, Outline};
use crate::analysis::LastCfg;
use crate::debug::Bindings;
use crate::{
    AsmId, Block, CaseTable, InlineSite, Label, Name, Position, SignatureId, Slot, State, Symbol,
    Type, Value, VectorBits,
};

/// Where a node came from: a place in the source, and the inlined call that brought it here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub position: PackedOption<Position>,
    pub inlined_at: PackedOption<InlineSite>,
    /// With debug information: what the source's variables hold there.
    pub state: PackedOption<State>,
}

impl Location {
    /// For a node that runs apart from the statement that it is made for.
    #[must_use]
    pub fn detached(self) -> Location {
        Location { state: None.into(), ..self }
    }
}

impl From<Position> for Location {
    fn from(position: Position) -> Location {
        Location { position: position.into(), ..Location::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlinedCall {
    pub callee: Symbol,
    pub call: Location,
}

/// The function that an indirect call was mostly seen to reach.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LikelyCallee {
    pub call: Value,
    /// Of its [`Profile`](crate::Profile).
    pub id: u32,
    pub hits: u64,
    pub misses: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
    pub role: SlotRole,
    pub name: PackedOption<Name>,
}

/// Orders the slots of a frame, from low addresses to high, so that an overflowing buffer reaches
/// the guard before anything else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SlotRole {
    #[default]
    Plain,
    /// Holds a reference, which any call may read and replace. It is only ever loaded and stored.
    Root,
    /// Something indexes it, or points to it.
    Buffer,
    /// It is an array, or holds one.
    Array,
    /// It holds an array of characters among other members.
    Record,
    /// It is an array of characters, which is what most often overflows.
    Characters,
    Guard,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PlacedNode {
    pub(super) node: Node,
    pub(super) block: Block,
    pub(super) location: Location,
}

/// Indexing with a [`Value`] gives its node, and with a [`Block`] that block's contents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub symbol: Symbol,
    pub signature: SignatureId,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// A label that no indirect jump can reach has an unreachable block or none; its address is
    /// then any address in the function.
    pub labels: PrimaryMap<Label, PackedOption<Block>>,
    pub case_tables: PrimaryMap<CaseTable, Vec<Case>>,
    pub asms: PrimaryMap<AsmId, InlineAsm>,
    pub inline_sites: PrimaryMap<InlineSite, InlinedCall>,
    /// The highest [`RestrictScope`](crate::RestrictScope) group in use.
    pub restrict_groups: u8,
    pub bindings: Bindings,
    pub outline: Option<Box<Outline>>,
    /// Whether its symbol has a [`Profile`](crate::Profile). The optimizer sets it as it begins.
    pub is_measured: bool,
    /// The optimizer's first pass takes these away. The text form leaves them out.
    pub likely_callees: Vec<LikelyCallee>,
    pub(super) nodes: PrimaryMap<Value, PlacedNode>,
    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) operand_pool: Vec<Value>,
    #[serde(skip)]
    pub(super) leaves: FxHashMap<Node, Value>,
    pub(crate) wide_constants: IndexSet<VectorBits, FxBuildHasher>,
    #[serde(skip)]
    pub(crate) last_cfg: LastCfg,
}

impl Function {
    /// A function with an empty entry block, which still needs its parameters.
    pub fn new(symbol: Symbol, signature: SignatureId) -> Function {
        Function {
            symbol,
            signature,
            slots: PrimaryMap::new(),
            labels: PrimaryMap::new(),
            case_tables: PrimaryMap::new(),
            asms: PrimaryMap::new(),
            inline_sites: PrimaryMap::new(),
            restrict_groups: 0,
            bindings: Bindings::default(),
            outline: None,
            is_measured: false,
            likely_callees: Vec::new(),
            nodes: PrimaryMap::new(),
            blocks: std::iter::once(BlockData::default()).collect(),
            operand_pool: Vec::new(),
            leaves: FxHashMap::default(),
            wide_constants: IndexSet::default(),
            last_cfg: LastCfg::default(),
        }
    }

    /// Changes every node, garbage and leaves included. No two leaves may become equal.
    pub(crate) fn rewrite_nodes(&mut self, mut rewrite: impl FnMut(&mut Node, &mut Location)) {
        self.nodes.values_mut().for_each(|it| rewrite(&mut it.node, &mut it.location));
        self.index_leaves();
    }

    pub(crate) fn index_leaves(&mut self) {
        self.leaves.clear();
        for (value, placed) in self.nodes.iter().filter(|(_, placed)| placed.node.is_leaf()) {
            self.leaves.entry(placed.node).or_insert(value);
        }
    }

    /// The size that a side table over values needs.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// The size that a side table over blocks needs.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Every value ever created, garbage included.
    pub fn all_values(&self) -> cranelift_entity::Keys<Value> {
        self.nodes.keys()
    }

    /// Whether any node, garbage included, has such an operation: a quick way to rule out work.
    #[inline]
    pub fn may_have(&self, is_wanted: impl Fn(Op) -> bool) -> bool {
        self.nodes.values().any(|placed| is_wanted(placed.node.op))
    }

    /// Every block ever created, unreachable ones included.
    pub fn all_blocks(&self) -> cranelift_entity::Keys<Block> {
        self.blocks.keys()
    }

    /// The blocks that were created since there were `count`.
    pub fn blocks_since(&self, count: usize) -> impl Iterator<Item = Block> + use<> {
        (count..self.block_count()).map(|index| Block::from_u32(index as u32))
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// The block that lists this node; for a leaf, the entry block.
    #[inline]
    pub fn block_of(&self, value: Value) -> Block {
        self.nodes[value].block
    }

    /// The place of a value among a block's parameters, if it is one of them.
    #[inline]
    pub fn param_index(&self, block: Block, value: Value) -> Option<usize> {
        let params = &self[block].params;
        // There may be thousands, and they nearly always stand in the order of their numbers.
        let search = || {
            params.binary_search(&value).ok().or_else(|| params.iter().position(|&it| it == value))
        };
        (self[value].op == Op::Param && self.block_of(value) == block).then(search)?
    }

    #[inline]
    pub fn set_block_of(&mut self, value: Value, block: Block) {
        self.nodes[value].block = block;
    }

    #[inline]
    pub fn location(&self, value: Value) -> Location {
        self.nodes[value].location
    }

    #[inline]
    pub fn set_state(&mut self, value: Value, state: Option<State>) {
        self.nodes[value].location.state = state.into();
    }

    /// A node's operands. A terminator's edge arguments are not among them.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        let node = &self.nodes[value].node;
        match node.op.arity() {
            Arity::Fixed(_) => node.args(),
            Arity::List => &self.operand_pool[node.list_range()],
        }
    }

    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let node = &mut self.nodes[value].node;
        match node.op.arity() {
            Arity::Fixed(_) => node.args_mut(),
            Arity::List => &mut self.operand_pool[node.list_range()],
        }
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> &Node {
        &self[self[block].terminator]
    }

    /// A block's nodes in order, then its terminator.
    #[inline]
    pub fn nodes_and_terminator(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Value> + '_ {
        let data = &self[block];
        data.nodes.iter().copied().chain([data.terminator])
    }

    /// The target of each of a block's edges, repeats included.
    #[inline]
    pub fn successors(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + '_ {
        self[block].edges.iter().map(|edge| edge.target)
    }

    /// The bits of a constant, zero-extended.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u128> {
        let node = &self[value];
        (node.op == Op::Constant).then(|| node.bits())
    }

    /// A constant of up to 64 bits, sign-extended.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let node = &self[value];
        (node.op == Op::Constant && node.ty.bits() <= 64)
            .then(|| node.ty.signed(node.bits()) as i64)
    }

    /// The symbol that a call names directly.
    #[inline]
    pub fn direct_callee(&self, call: Value) -> Option<Symbol> {
        let callee = &self[self.operands(call)[0]];
        (callee.op == Op::SymbolAddress).then(|| callee.symbol())
    }

    /// What a check looks at.
    #[inline]
    pub fn subjects(&self, check: Value) -> &[Value] {
        &self.operands(check)[super::CHECK_HEAD..]
    }

    /// The cases of the `Switch` or `JumpTable` that ends a block.
    pub fn cases(&self, block: Block) -> &[Case] {
        &self.case_tables[self.terminator(block).case_table()]
    }

    /// The edge that a block's `Branch`, `Switch` or `JumpTable` takes for this operand.
    pub fn edge_taken(&self, block: Block, operand: u128) -> usize {
        if self.terminator(block).op == Op::Branch {
            return usize::from(operand == 0);
        }
        let (cases, operand) = (self.cases(block), operand as u64);
        let candidate = cases.get(cases.partition_point(|case| case.high < operand));
        candidate.filter(|case| case.low <= operand).map_or(0, |case| case.edge as usize)
    }
}

impl Index<Value> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value].node
    }
}

/// Leaves are shared, and must not be changed.
impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value].node
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
