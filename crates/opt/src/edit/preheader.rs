//! Gives loops a preheader: the one block outside that leads to the header, and only there.

use keel_ir::analysis::Predecessor;
use keel_ir::{Edge, Function, ValueList};

use crate::analysis::Flow;

/// Returns the flow of the function as it then is. Clean-up removes the preheaders that stay empty.
pub fn add_preheaders(function: &mut Function) -> Flow {
    let flow = Flow::compute(function);
    let mut changed = false;
    for id in flow
        .loops
        .all()
        .filter(|&id| flow.preheader(id).is_none_or(|block| function[block].edges.len() > 1))
        .collect::<Vec<_>>()
    {
        let header = flow.loops.header(id);
        let entries: Vec<Predecessor> = flow.entries(id).collect();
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
    if changed { Flow::compute(function) } else { flow }
}
