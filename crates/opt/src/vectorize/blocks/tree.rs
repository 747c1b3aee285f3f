//! The vectors that stand for the values of adjacent stores, and for their operands in turn.

use keel_ir::{
    Access, Cursor, EntityRef, Flags, Function, LaneIndices, Lanes, Node, Op, Type, Value,
    ValueList, VectorBits, VectorQuery,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::throughput;
use crate::context::Context;

/// Past this many operands deep, or this many vectors, scalars are put into lanes as they are.
const DEEPEST: u32 = 8;
const MOST_BUNDLES: usize = 48;
/// For a scalar that has to be put into a lane.
const PER_INSERTION: u32 = 2;

/// How one vector is made of scalars, one for each lane. Operands are indices of earlier bundles.
enum Recipe {
    /// Lane by lane.
    Gather,
    /// From the lowest of these loads, with each lane's element.
    Load(Value, LaneIndices),
    Apply(Op, Lanes, SmallVec<[usize; 2]>),
    /// The first in the even lanes, and the second in the odd ones.
    Alternate([Op; 2], [usize; 2]),
}

struct Bundle {
    scalars: ValueList,
    /// Integers that are wider than this give their low bits.
    lane: Type,
    recipe: Recipe,
}

pub struct Tree {
    /// In the order of their addresses.
    pub stores: Vec<Value>,
    pub loads: Vec<Value>,
    pub last_store: Value,
    /// Each after its operands.
    bundles: Vec<Bundle>,
    /// The scalar nodes that the vectors stand for.
    covered: Vec<Value>,
    widest: Type,
    pub cost: u32,
}

impl Tree {
    pub fn grow(
        function: &Function,
        cx: &Context<'_>,
        stores: &[Value],
        widest: Type,
    ) -> Option<Tree> {
        let stored: ValueList = stores.iter().map(|&store| function[store].arg(1)).collect();
        // `merge-stores` has the better way with constants.
        if stored.iter().all(|&value| function[value].is_leaf()) {
            return None;
        }
        let mut tree = Tree {
            stores: stores.to_vec(),
            loads: Vec::new(),
            last_store: stores[0],
            bundles: Vec::new(),
            covered: Vec::new(),
            widest,
            cost: 1,
        };
        let lane = function.ty(stored[0]);
        Grower { function, cx, tree: &mut tree, block: function.block_of(stores[0]) }
            .add(stored, lane, DEEPEST);
        for list in [&mut tree.loads, &mut tree.covered] {
            list.sort_unstable();
            list.dedup();
        }
        Some(tree)
    }

    /// What the scalar code costs, if nothing else uses it.
    pub fn most_saved(&self, function: &Function, cx: &Context<'_>) -> u32 {
        self.stores
            .iter()
            .chain(&self.covered)
            .map(|&it| throughput::of_node(function, cx, &function[it]))
            .sum()
    }

    /// What the scalar nodes cost that would then be dead.
    pub fn saved(&self, function: &Function, cx: &Context<'_>, uses: &[u8]) -> u32 {
        let mut lost_uses: FxHashMap<Value, u32> = FxHashMap::default();
        let (mut dead, mut saved) = (self.stores.clone(), 0);
        while let Some(value) = dead.pop() {
            saved += throughput::of_node(function, cx, &function[value]);
            for &operand in
                function[value].args().iter().filter(|it| self.covered.binary_search(it).is_ok())
            {
                let lost = lost_uses.entry(operand).or_default();
                *lost += 1;
                if *lost == uses[operand.index()].into() {
                    dead.push(operand);
                }
            }
        }
        saved
    }

    fn vector_of(&self, lane: Type) -> Option<Type> {
        let bytes = self.stores.len() as u64 * u64::from(lane.bytes());
        Type::vector_of_bytes(bytes)
            .filter(|ty| lane.is_lane() && ty.bytes() <= self.widest.bytes())
    }

    pub fn emit(&self, cursor: &mut Cursor<'_>) {
        let unaligned = |node: &Node, lane: Type| {
            Access::aligned(node.access().align.min(lane.bytes())).at(node.offset())
        };
        let mut vectors: Vec<Value> = Vec::new();
        for Bundle { scalars, lane, recipe } in &self.bundles {
            let ty = self.vector_of(*lane).expect("a bundle fills a vector");
            let flags = scalars.iter().map(|&it| cursor.function[it].flags()).reduce(Flags::merged);
            let flags = flags.unwrap_or_default();
            let vector = match recipe {
                Recipe::Gather => {
                    let scalars: ValueList =
                        scalars.iter().map(|&it| cursor.convert(Op::Truncate, *lane, it)).collect();
                    cursor.vector_of(ty, &scalars)
                }
                Recipe::Load(lowest, indices) => {
                    let load = cursor.function[*lowest];
                    let vector = cursor.load(ty, load.arg(0), unaligned(&load, *lane));
                    cursor.shuffle(*lane, [vector; 2], |index| indices[index].into())
                }
                Recipe::Apply(op, lanes, operands) => cursor.vector_with(
                    *op,
                    flags,
                    *lanes,
                    &operands.iter().map(|&it| vectors[it]).collect::<ValueList>(),
                ),
                // Doing both in every lane could raise an exception that the scalars do not.
                Recipe::Alternate(ops, [a, b]) if lane.is_float() => {
                    let sign =
                        |index: usize| u64::from(ops[index % 2] == Op::FSub) << (lane.bits() - 1);
                    let signs =
                        cursor.function.constant_vector(VectorBits::from_lanes(ty, *lane, sign));
                    let terms = cursor.lanewise(Op::Xor, *lane, vectors[*b], signs);
                    let sum = Lanes::each(Op::FAdd, *lane);
                    cursor.vector_with(Op::Lanewise, flags, sum, &[vectors[*a], terms])
                }
                Recipe::Alternate(ops, [a, b]) => {
                    let both = ops.map(|op| cursor.lanewise(op, *lane, vectors[*a], vectors[*b]));
                    cursor.shuffle(*lane, both, |index| index + index % 2 * scalars.len())
                }
            };
            vectors.push(vector);
        }
        let (first, root) = (cursor.function[self.stores[0]], self.bundles.len() - 1);
        cursor.store(first.arg(0), vectors[root], unaligned(&first, self.bundles[root].lane));
    }
}

struct Grower<'a, 'cx> {
    function: &'a Function,
    cx: &'a Context<'cx>,
    tree: &'a mut Tree,
    block: keel_ir::Block,
}

impl Grower<'_, '_> {
    fn add(&mut self, mut scalars: ValueList, lane: Type, depth: u32) -> usize {
        while let Some(inner) = self.without_resizing(&scalars, lane) {
            self.tree.covered.extend(std::mem::replace(&mut scalars, inner));
        }
        if let Some(known) =
            self.tree.bundles.iter().position(|it| it.lane == lane && it.scalars == scalars)
        {
            return known;
        }
        let is_uniform = scalars.iter().all(|&it| it == scalars[0]);
        let may_grow = !is_uniform && depth > 0 && self.tree.bundles.len() < MOST_BUNDLES;
        let (recipe, cost) =
            match may_grow.then(|| self.recipe(&scalars, lane, depth - 1)).flatten() {
                Some(found) => {
                    self.tree.covered.extend_from_slice(&scalars);
                    found
                }
                None if scalars.iter().all(|&it| self.function[it].op == Op::Constant) => {
                    (Recipe::Gather, 1)
                }
                None => (
                    Recipe::Gather,
                    PER_INSERTION * if is_uniform { 1 } else { scalars.len() as u32 },
                ),
            };
        self.tree.cost += cost;
        self.tree.bundles.push(Bundle { scalars, lane, recipe });
        self.tree.bundles.len() - 1
    }

    /// The operands, if all scalars are resizings that keep the bits of a lane.
    fn without_resizing(&self, scalars: &[Value], lane: Type) -> Option<ValueList> {
        let operand = |&scalar: &Value| {
            let node = &self.function[scalar];
            let resizes = matches!(node.op, Op::Truncate | Op::ZeroExtend | Op::SignExtend);
            (resizes && self.function.ty(node.arg(0)).bits() >= lane.bits()).then(|| node.arg(0))
        };
        scalars.iter().map(operand).collect()
    }

    fn cost(&self, query: VectorQuery<'_>) -> Option<u32> {
        query.lanes.result(query.op)?;
        self.cx.vector_cost(&query).map(throughput::of_cost)
    }

    fn recipe(&mut self, scalars: &[Value], lane: Type, depth: u32) -> Option<(Recipe, u32)> {
        let nodes: SmallVec<[&Node; 8]> = scalars.iter().map(|&it| &self.function[it]).collect();
        let (first, ty) = (nodes[0], self.tree.vector_of(lane)?);
        let ops = [first.op, nodes[1].op];
        let operand_type = |node: &Node| node.args().first().map(|&it| self.function.ty(it));
        let is_alike = |(index, node): (usize, &&Node)| {
            node.op == ops[index % 2]
                && node.ty == first.ty
                && (node.is_free() || node.op == Op::Load)
                && operand_type(node) == operand_type(first)
        };
        let keeps_low_bits = matches!(
            first.op,
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Neg | Op::Not
        );
        if !nodes.iter().enumerate().all(is_alike)
            || first.is_leaf()
            || (first.ty != lane && !keeps_low_bits)
        {
            return None;
        }
        let query = |outer, op| VectorQuery::new(outer, ty, Lanes::each(op, lane));
        match (ops, first.args().len()) {
            ([Op::Load, Op::Load], _) => self.load(scalars, ty),
            (
                [Op::Add, Op::Sub]
                | [Op::Sub, Op::Add]
                | [Op::FAdd, Op::FSub]
                | [Op::FSub, Op::FAdd],
                _,
            ) => {
                let indices: LaneIndices =
                    (0..scalars.len()).map(|it| (it + it % 2 * scalars.len()) as u8).collect();
                let cost = 2 * self.cost(query(Op::Lanewise, first.op))?
                    + self.cost(VectorQuery::shuffle(ty, lane, &indices))?;
                Some((Recipe::Alternate(ops, self.add_operands(&nodes, lane, depth)), cost))
            }
            _ if ops[0] != ops[1] => None,
            (_, 2) => {
                let uniform_count = nodes.iter().all(|node| node.arg(1) == first.arg(1));
                let query = VectorQuery { uniform_count, ..query(Op::Lanewise, first.op) };
                let cost = self.cost(query)?;
                Some((
                    Recipe::Apply(
                        query.op,
                        query.lanes,
                        self.add_operands(&nodes, lane, depth).into(),
                    ),
                    cost,
                ))
            }
            (_, 1) => {
                let from = if keeps_low_bits { lane } else { operand_type(first)? };
                let (lanes, from_ty) = (Lanes::each(first.op, from), self.tree.vector_of(from)?);
                let gives_lane = |&outer: &Op| {
                    lanes.result(outer).is_some_and(|it| it == lane || first.op == Op::Not)
                };
                let outer =
                    [Op::LanewiseUnary, Op::Widen, Op::Narrow].into_iter().find(gives_lane)?;
                let cost = self.cost(VectorQuery::new(outer, from_ty, lanes))?;
                let operand = self.add(nodes.iter().map(|node| node.arg(0)).collect(), from, depth);
                Some((Recipe::Apply(outer, lanes, [operand].into_iter().collect()), cost))
            }
            _ => None,
        }
    }

    /// Swaps the operands of a lane where they are then more like those of the first.
    fn add_operands(&mut self, nodes: &[&Node], lane: Type, depth: u32) -> [usize; 2] {
        /// More than two nodes score that have one operation and two operands in common.
        const IDENTICAL: usize = 4;
        let likeness = |a: Value, b: Value| {
            let (left, right) = (&self.function[a], &self.function[b]);
            let shared = left.args().iter().filter(|it| right.args().contains(it)).count();
            if a == b {
                IDENTICAL
            } else if left.op == right.op {
                1 + shared
            } else {
                0
            }
        };
        let fit = |pair: [Value; 2]| {
            likeness(pair[0], nodes[0].arg(0)) + likeness(pair[1], nodes[0].arg(1))
        };
        let ordered = |node: &&Node| {
            let (straight, swapped) = ([node.arg(0), node.arg(1)], [node.arg(1), node.arg(0)]);
            if node.op.is_commutative() && fit(swapped) > fit(straight) {
                swapped
            } else {
                straight
            }
        };
        let pairs: SmallVec<[[Value; 2]; 8]> = nodes.iter().map(ordered).collect();
        [0, 1].map(|side| self.add(pairs.iter().map(|pair| pair[side]).collect(), lane, depth))
    }

    /// Loads that reach the first and the last element of a vector, and none outside it.
    fn load(&mut self, loads: &[Value], ty: Type) -> Option<(Recipe, u32)> {
        let function = self.function;
        let lowest = *loads.iter().min_by_key(|&&load| function[load].offset())?;
        let (first, count) = (&function[lowest], loads.len() as i64);
        let index = |&load: &Value| {
            let (node, size) = (&function[load], i64::from(first.ty.bytes()));
            let distance = i64::from(node.offset()) - i64::from(first.offset());
            let is_near =
                node.arg(0) == first.arg(0) && distance % size == 0 && distance / size < count;
            (is_near && node.is_plain_access() && function.block_of(load) == self.block)
                .then(|| (distance / size) as u8)
        };
        let indices = loads
            .iter()
            .map(index)
            .collect::<Option<LaneIndices>>()
            .filter(|it| it.contains(&(count as u8 - 1)))?;
        let is_in_order = indices.iter().copied().eq(0..count as u8);
        let shuffle =
            if is_in_order { 0 } else { self.cost(VectorQuery::shuffle(ty, first.ty, &indices))? };
        self.tree.loads.extend_from_slice(loads);
        Some((Recipe::Load(lowest, indices), 1 + shuffle))
    }
}
