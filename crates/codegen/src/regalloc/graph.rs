//! One web's life as a graph, on which splitting and store placement make their cuts.
//!
//! A node is a mention, or a *junction*: the block ends that edges join. Since there are no
//! critical edges, a junction is either one block's exit with its successors' entries, or one
//! block's entry with its predecessors' exits. A link is a stretch of one block between two nodes.

use cranelift_entity::EntityRef;

use super::liveness::span_of;
use super::{Problem, Span};
use crate::mir::{Block, Function, Reg, Weight};

#[derive(Clone, Copy)]
pub struct Link {
    pub from: u32,
    pub to: u32,
    pub span: Span,
    /// If `to` is a junction, the points of the terminator, which follow `span`. They go with the
    /// junction, so that the value can be put in place before the block is left.
    pub exit: Span,
    pub block: Block,
    pub weight: Weight,
}

#[derive(Default)]
pub struct Graph {
    /// In program order.
    pub links: Vec<Link>,
    /// The first nodes are the web's mentions, in order, and the rest are junctions.
    pub mention_count: u32,
    pub node_count: u32,
    /// By junction: the build that last met it, and its node then.
    junctions: Vec<(u64, u32)>,
    builds: u64,
}

fn entry_junction(function: &Function, block: Block) -> usize {
    match function.blocks[block].predecessors[..] {
        [only] => 2 * only.index() + 1,
        _ => 2 * block.index(),
    }
}

fn exit_junction(function: &Function, block: Block) -> usize {
    match function.blocks[block].successors[..] {
        [only] => entry_junction(function, only.to),
        _ => 2 * block.index() + 1,
    }
}

impl Graph {
    pub fn is_junction(&self, node: u32) -> bool {
        node >= self.mention_count
    }

    pub fn size(&self) -> usize {
        self.node_count as usize + self.links.len()
    }

    pub fn build(&mut self, problem: &Problem, web: Reg) {
        let function = problem.function;
        let mentions = problem.webs.mentions(web);
        self.links.clear();
        self.mention_count = mentions.len() as u32;
        self.node_count = self.mention_count;
        self.builds += 1;
        self.junctions.resize(self.junctions.len().max(2 * function.blocks.len()), (0, 0));

        let mut mentions = (0..).zip(mentions).peekable();
        // The node that the value comes from, if not the block's entry, and where it ends.
        let mut source = None;
        let mut current = None;
        for span in &problem.liveness.spans[web.index()] {
            let first = problem.liveness.block_at(span.start).index();
            let last = problem.liveness.block_at(span.end - 1).index();
            for block in (first..=last).map(Block::new) {
                let whole = span_of(&function.blocks[block]);
                if current.replace(block) != Some(block) {
                    source = None;
                }
                let end = whole.end.min(span.end);
                while let Some((node, mention)) = mentions.next_if(|(_, m)| m.span.start < end) {
                    if mention.reads {
                        self.link(function, block, source, node, mention.span.start, false);
                    }
                    source = Some((node, mention.span.end));
                }
                if end == whole.end && !function.blocks[block].successors.is_empty() {
                    let exit = self.junction(exit_junction(function, block));
                    let mentioned = source.is_some_and(|(_, end)| end > whole.end - 2);
                    let until = if mentioned { whole.end } else { whole.end - 2 };
                    self.link(function, block, source, exit, until, true);
                }
            }
        }
    }

    fn link(
        &mut self,
        function: &Function,
        block: Block,
        source: Option<(u32, u32)>,
        to: u32,
        end: u32,
        is_exit: bool,
    ) {
        let data = &function.blocks[block];
        let whole = span_of(data);
        let (from, start) =
            source.unwrap_or_else(|| (self.junction(entry_junction(function, block)), whole.start));
        let exit = Span::new(end, if is_exit { whole.end } else { end });
        let span = Span::new(start, end);
        self.links.push(Link { from, to, span, exit, block, weight: data.price });
    }

    fn junction(&mut self, id: usize) -> u32 {
        if self.junctions[id].0 != self.builds {
            self.junctions[id] = (self.builds, self.node_count);
            self.node_count += 1;
        }
        self.junctions[id].1
    }
}
