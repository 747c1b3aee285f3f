//! Gives loops a preheader: the one block outside that leads to the header, and only there.

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Edge, Function, ValueList};

/// Returns the flow of the function as it then is. Clean-up removes the preheaders that stay empty.
pub fn add_preheaders(function: &mut Function) -> Cfg {
    let cfg = Cfg::of(function);
    let mut changed = false;
    for id in cfg
        .loops()
        .all()
        .filter(|&id| cfg.preheader(id).is_none_or(|block| function[block].edges.len() > 1))
        .collect::<Vec<_>>()
    {
        let header = cfg.loops().header(id);
        let entries: Vec<Predecessor> = cfg.entries(id).collect();
        let preheader = function.add_block();
        let params = function[header].params.clone();
        let args: ValueList =
            params.iter().map(|&param| function.add_param(preheader, function.ty(param))).collect();
        function.set_jump(preheader, Edge::with_args(header, &args));
        for entry in &entries {
            entry.edge_in_mut(function).target = preheader;
        }
        if let [entry] = entries[..] {
            function[preheader].params.clear();
            function[preheader].edges[0].args =
                std::mem::take(&mut entry.edge_in_mut(function).args);
        }
        changed = true;
    }
    if changed { Cfg::of(function) } else { cfg }
}
