//! The primitive edits of a graph. Nothing here simplifies: [`Cursor`](crate::Cursor) does.
//!
//! There are no use lists. To replace a value, a pass turns it into a `Forward` node, reads
//! operands through [`Function::resolve`], and ends with [`Function::apply_replacements`].

use super::function::PlacedNode;
use super::{Arity, BlockData, Case, Edge, Function, Location, Node, Op, SlotData, SlotRole};
use crate::{Block, Slot, Symbol, Type, Value, VectorBits};

impl Function {
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_slot(&mut self, size: u64, align: u32) -> Slot {
        self.slots.push(SlotData { size, align, role: SlotRole::Plain, name: None.into() })
    }

    /// Adds a last parameter. The caller gives each edge into the block its argument.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create(block, Node::new(Op::Param, ty, &[]), Location::default());
        self[block].params.push(param);
        param
    }

    /// Creates a node that belongs to `block`, for the caller to list there.
    #[inline]
    pub fn create(&mut self, block: Block, node: Node, location: Location) -> Value {
        self.nodes.push(PlacedNode { node, block, location })
    }

    /// Creates a node after the last one of `block`, before its terminator.
    #[inline]
    pub fn append(&mut self, block: Block, node: Node, location: Location) -> Value {
        let value = self.create(block, node, location);
        self[block].nodes.push(value);
        value
    }

    /// A node of an operation that takes any number of operands. It may be created only once.
    pub fn list_node(
        &mut self,
        op: Op,
        ty: Type,
        operands: impl IntoIterator<Item = Value>,
    ) -> Node {
        let start = self.operand_pool.len();
        self.operand_pool.extend(operands);
        Node::with_list(op, ty, start..self.operand_pool.len())
    }

    /// A copy of one of this function's nodes, whose operands can be changed on their own.
    pub fn duplicate_node(&mut self, value: Value) -> Node {
        let node = self[value];
        if node.op.arity() != Arity::List {
            return node;
        }
        let start = self.operand_pool.len();
        self.operand_pool.extend_from_within(node.list_range());
        node.with_list_start(start)
    }

    /// A copy of another function's node. Its operands and handles are still that function's.
    #[inline]
    pub fn import_node(&mut self, source: &Function, value: Value) -> Node {
        let node = source[value];
        if node.op.arity() != Arity::List {
            return node;
        }
        let start = self.operand_pool.len();
        self.operand_pool.extend_from_slice(source.operands(value));
        node.with_list_start(start)
    }

    /// The function's one copy of a leaf.
    #[inline]
    pub fn leaf(&mut self, node: Node) -> Value {
        debug_assert!(node.is_leaf());
        let placed = PlacedNode { node, block: Block::ENTRY, location: Location::default() };
        *self.leaves.entry(node).or_insert_with(|| self.nodes.push(placed))
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        if ty == Type::V256 {
            return self.constant_vector(VectorBits::from_bits(ty, bits));
        }
        self.leaf(Node::constant(ty, bits))
    }

    /// An integer constant, sign-extended or cut to its type.
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.constant(ty, i128::from(number) as u128)
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.leaf(Node::new(Op::Undefined, ty, &[]))
    }

    pub fn symbol_address(&mut self, symbol: Symbol) -> Value {
        self.leaf(Node::new(Op::SymbolAddress, Type::Ptr, &[]).with_data(symbol.as_u32()))
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.leaf(Node::new(Op::SlotAddress, Type::Ptr, &[]).with_data(slot.as_u32()))
    }

    /// Gives a block a new terminator and edges.
    pub fn terminate(
        &mut self,
        block: Block,
        node: Node,
        edges: impl IntoIterator<Item = Edge>,
        location: Location,
    ) {
        let terminator = self.create(block, node, location);
        let data = &mut self[block];
        data.terminator = terminator;
        data.edges.clear();
        data.edges.extend(edges);
    }

    /// Makes a block end in a jump along `edge`, at the place of the terminator that it had.
    pub fn set_jump(&mut self, block: Block, edge: Edge) {
        let old = self[block].terminator;
        let location = if old == Value::NONE { Location::default() } else { self.location(old) };
        self.terminate(block, Node::new(Op::Jump, Type::Void, &[]), [edge.weighted(0)], location);
    }

    /// Makes a block jump along one of its edges, and drops the others.
    pub fn keep_only_edge(&mut self, block: Block, index: usize) {
        let edge = self[block].edges.swap_remove(index);
        self.set_jump(block, edge);
    }

    /// A `Switch` or `JumpTable` node over a new table.
    pub fn case_node(&mut self, op: Op, operand: Value, cases: Vec<Case>) -> Node {
        let count = cases.len();
        Node::with_cases(op, operand, self.case_tables.push(cases), count)
    }

    /// Moves a node to the end of another block, where it runs apart from its statement.
    pub fn move_to_end(&mut self, value: Value, block: Block) {
        let home = self.block_of(value);
        self[home].nodes.retain(|&it| it != value);
        self.set_block_of(value, block);
        self.detach(value);
        self[block].nodes.push(value);
    }

    /// Puts a new, empty block on an edge, and returns it.
    pub fn split_edge(&mut self, block: Block, index: usize) -> Block {
        let middle = self.add_block();
        let location = self.location(self[block].terminator);
        let edge = &mut self[block].edges[index];
        let onward = std::mem::replace(edge, Edge::to(middle).weighted(edge.weight));
        self.terminate(
            middle,
            Node::new(Op::Jump, Type::Void, &[]),
            [onward.weighted(0)],
            location,
        );
        middle
    }

    /// Moves a block's nodes from `position` on, and its terminator, to a new block, which is
    /// returned. The old block is left without a terminator.
    pub fn split_block(&mut self, block: Block, position: usize) -> Block {
        let head = &mut self[block];
        let tail = BlockData {
            nodes: head.nodes.split_off(position),
            terminator: std::mem::replace(&mut head.terminator, Value::NONE),
            edges: std::mem::take(&mut head.edges),
            ..BlockData::default()
        };
        let tail = self.blocks.push(tail);
        let data = &self.blocks[tail];
        for &value in data.nodes.iter().chain([&data.terminator]) {
            self.nodes[value].block = tail;
        }
        tail
    }

    /// Makes every use of `old` mean `new`. A replaced parameter must also leave its block's list.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        debug_assert!(self.resolve(new) != old && !self[old].is_leaf());
        self[old] = Node::new(Op::Forward, self.ty(new), &[new]);
    }

    /// Takes a node that has no uses out of its block, at the next [`Function::apply_replacements`].
    #[inline]
    pub fn remove(&mut self, value: Value) {
        let nothing = self.undefined(self.ty(value));
        self.replace(value, nothing);
    }

    /// The value that now stands for `value`.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Forward {
            value = self[value].arg(0);
        }
        value
    }

    /// Like [`Function::resolve`], and shortens the way, so that long chains are walked once.
    #[inline]
    fn resolve_and_shorten(&mut self, mut value: Value) -> Value {
        let end = self.resolve(value);
        while value != end {
            value = std::mem::replace(&mut self[value].args_mut()[0], end);
        }
        end
    }

    /// Rewrites each operand of one node.
    #[inline]
    pub fn map_operands(
        &mut self,
        value: Value,
        mut map: impl FnMut(&mut Function, Value) -> Value,
    ) {
        for index in 0..self[value].operand_count() {
            let old = self.operands(value)[index];
            let new = map(self, old);
            if new != old {
                self.operands_mut(value)[index] = new;
            }
        }
    }

    /// Rewrites each argument of a block's edges.
    #[inline]
    pub fn map_edge_args(
        &mut self,
        block: Block,
        mut map: impl FnMut(&mut Function, Value) -> Value,
    ) {
        let mut edges = std::mem::take(&mut self[block].edges);
        for arg in edges.iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(self, *arg);
        }
        self[block].edges = edges;
    }

    #[inline]
    pub fn resolve_operands(&mut self, value: Value) {
        if self.operands(value).iter().any(|&operand| self[operand].op == Op::Forward) {
            self.map_operands(value, Function::resolve_and_shorten);
        }
    }

    #[inline]
    pub fn resolve_edge_args(&mut self, block: Block) {
        if self[block]
            .edges
            .iter()
            .flat_map(|edge| &edge.args)
            .any(|&arg| self[arg].op == Op::Forward)
        {
            self.map_edge_args(block, Function::resolve_and_shorten);
        }
    }

    /// Unlists the replaced nodes of these blocks, and points their uses at the replacements.
    pub fn apply_replacements(&mut self, blocks: &[Block]) {
        for &block in blocks {
            let mut nodes = std::mem::take(&mut self[block].nodes);
            nodes.retain(|&value| {
                let kept = self[value].op != Op::Forward;
                if kept {
                    self.resolve_operands(value);
                }
                kept
            });
            self[block].nodes = nodes;
            self.resolve_operands(self[block].terminator);
            self.resolve_edge_args(block);
        }
    }
}
