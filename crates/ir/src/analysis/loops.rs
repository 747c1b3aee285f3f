//! The forest of natural loops. A cycle with several entries is not a loop here, though it may
//! lie inside one. Nor is a cycle that comes before a nest of [`Loops::DEEPEST`] loops, or around it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;

use super::{Cfg, Groups};
use crate::Block;

/// An inner loop has a lower number than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

type Worklist = SmallVec<[Block; 16]>;

#[derive(Clone, Debug)]
struct LoopData {
    header: Block,
    parent: PackedOption<Loop>,
    depth: u32,
    /// The levels of the deepest nest that starts with this loop.
    height: u32,
}

#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<PackedOption<Loop>>,
    blocks: Groups<Loop, Block>,
}

impl Loops {
    /// Each block is listed, and looked at by passes, once for every loop around it.
    pub const DEEPEST: u32 = 64;

    pub(super) fn compute(cfg: &Cfg) -> Loops {
        let blocks = Groups::default();
        let mut forest = Loops { loops: PrimaryMap::new(), innermost: Vec::new(), blocks };
        let mut worklist = Worklist::new();
        for &header in cfg.order().iter().rev() {
            let sources = cfg.predecessors(header).iter().map(|edge| edge.block);
            let from_below = sources.filter(|&source| cfg.is_back_edge(source, header));
            worklist
                .extend(from_below.filter(|&source| cfg.dominators().dominates(header, source)));
            if !worklist.is_empty() {
                forest.add_loop(cfg, header, &mut worklist);
            }
            if forest.cut_off_at().is_some() {
                break;
            }
        }
        if forest.loops.is_empty() {
            return forest;
        }
        for id in forest.all().rev() {
            forest.loops[id].depth =
                1 + forest.parent(id).map_or(0, |parent| forest.loops[parent].depth);
        }
        let mut members = SmallVec::<[_; 64]>::new();
        for &block in cfg.order() {
            forest.enclosing(block).for_each(|id| members.push((id, block)));
        }
        forest.blocks = Groups::collect(forest.loops.len(), members.iter().copied());
        forest
    }

    /// Walks back from the latches in `worklist`, stepping over the inner loops already found.
    fn add_loop(&mut self, cfg: &Cfg, header: Block, worklist: &mut Worklist) {
        let id = self.loops.push(LoopData { header, parent: None.into(), depth: 0, height: 1 });
        self.innermost.resize(cfg.block_count(), None.into());
        self.innermost[header.index()] = id.into();
        while let Some(block) = worklist.pop() {
            let entered = match self.enclosing(block).last() {
                None => {
                    self.innermost[block.index()] = id.into();
                    block
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = id.into();
                    self.loops[id].height = self.loops[id].height.max(self.loops[inner].height + 1);
                    self.header(inner)
                }
                Some(_) => continue,
            };
            worklist.extend(cfg.predecessors(entered).iter().map(|edge| edge.block));
        }
    }

    /// The header of the nest that was too deep for the search to go on.
    pub fn cut_off_at(&self) -> Option<Block> {
        let (_, last) = self.loops.last()?;
        (last.height == Loops::DEEPEST).then_some(last.header)
    }

    /// Inner loops first.
    pub fn all(&self) -> cranelift_entity::Keys<Loop> {
        self.loops.keys()
    }

    pub fn count(&self) -> usize {
        self.loops.len()
    }

    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent.expand()
    }

    pub fn is_innermost(&self, id: Loop) -> bool {
        self.loops[id].height == 1
    }

    /// The blocks of a loop and of those inside it, in reverse postorder: the header is first.
    #[inline]
    pub fn blocks(&self, id: Loop) -> &[Block] {
        self.blocks.get(id)
    }

    /// The innermost loop around a block.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block.index())?.expand()
    }

    /// The loops around a block, from the inside out.
    #[inline]
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> + Clone + '_ {
        std::iter::successors(self.loop_of(block), |&id| self.parent(id))
    }

    /// The loop that this block is the header of.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.loop_of(block).filter(|&id| self.header(id) == block)
    }

    /// How many loops are around a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.loop_of(block).map_or(0, |id| self.loops[id].depth)
    }

    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.enclosing(block).find(|&around| around >= id) == Some(id)
    }
}
