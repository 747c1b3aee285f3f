//! Removes block parameters together with their arguments.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Function, Value, ValueList};
use smallvec::SmallVec;

/// Keeps the parameters that pass `keep`, in every block but the entry. `cfg` must be current.
pub fn retain_params(
    function: &mut Function,
    cfg: &Cfg,
    keep: impl Fn(&Function, Value) -> bool,
) -> bool {
    let mut changed = false;
    for &block in cfg.order().iter().filter(|&&block| block != Block::ENTRY) {
        if function[block].params.iter().all(|&param| keep(function, param)) {
            continue;
        }
        let kept: SmallVec<[bool; 16]> =
            function[block].params.iter().map(|&param| keep(function, param)).collect();
        let filter = |values: &mut ValueList| {
            let mut kept = kept.iter();
            values.retain(|_| kept.next() == Some(&true));
        };
        filter(&mut function[block].params);
        cfg.predecessors(block)
            .iter()
            .for_each(|edge| filter(&mut edge.edge_in_mut(function).args));
        changed = true;
    }
    changed
}

/// Ends a pass that replaced nodes and parameters.
pub fn apply_replacements(function: &mut Function, cfg: &Cfg) {
    retain_params(function, cfg, |function, param| function[param].op != keel_ir::Op::Forward);
    function.apply_replacements(cfg.order());
}
