//! Brings loops to their canonical form. Each gets a preheader: the one block outside that leads to
//! the header, and only there. An innermost loop also gets a single edge back.

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Block, Edge, Function, ValueList};

use crate::analysis::cache::Holds;
use crate::context::Context;

/// Returns the flow of the function as it then is. Tidying removes the new blocks that stay empty.
pub fn canonicalize_loops(function: &mut Function, cx: &mut Context<'_>) -> Cfg {
    let (cfg, blocks_before) = (Cfg::of(function), function.block_count());
    for id in cfg.loops().all() {
        let header = cfg.loops().header(id);
        if cfg.preheader(id).is_none_or(|block| function[block].edges.len() > 1) {
            funnel(function, &cfg.entries(id).collect::<Vec<_>>(), header);
        }
        if cfg.loops().is_innermost(id) && cfg.latches(id).nth(1).is_some() {
            funnel(function, &cfg.latches(id).collect::<Vec<_>>(), header);
        }
    }
    if function.block_count() == blocks_before {
        return cfg;
    }
    cx.analyses.keep_only(Holds::SIMPLIFIED | Holds::SWEPT);
    Cfg::of(function)
}

/// Leads edges to their target through one new block, which has a parameter where their arguments differ.
fn funnel(function: &mut Function, edges: &[Predecessor], target: Block) {
    let block = function.add_block();
    let passed: Vec<ValueList> =
        edges.iter().map(|edge| std::mem::take(&mut edge.edge_in_mut(function).args)).collect();
    let mut onward = passed[0].clone();
    for (index, arg) in onward.iter_mut().enumerate() {
        if passed.iter().any(|args| args[index] != *arg) {
            *arg = function.add_param(block, function.ty(*arg));
            for (edge, args) in edges.iter().zip(&passed) {
                edge.edge_in_mut(function).args.push(args[index]);
            }
        }
    }
    edges.iter().for_each(|edge| edge.edge_in_mut(function).target = block);
    function.set_jump(block, Edge::with_args(target, &onward));
}
