//! Inlining at a call with an exception edge: whatever unwinds out of the callee's body must
//! arrive at that call's handler.
//!
//! ```text
//! call f;  check_unwind next, pad          call g;  check_unwind b1, pad
//! f: call g;  ...;  resume e         =>    b1: ...;  jump pad_body(e)
//! ```

use keel_ir::{Block, Edge, Flags, Function, Node, Op, Type, Value, ValueList};

/// Where a call's exceptions go.
pub struct Handler {
    /// To the landing pad, for a call.
    landing: Edge,
    /// Past the landing pad, for a `resume`, which adds its exception as the last argument.
    onward: Edge,
}

impl Handler {
    /// If the call that came just before `after` had an exception edge, takes it away.
    pub fn detach(function: &mut Function, after: Block) -> Option<Handler> {
        let has_own_call =
            function[after].nodes.iter().any(|&value| function[value].op == Op::Call);
        if function.terminator(after).op != Op::CheckUnwind || has_own_call {
            return None;
        }
        let landing = function[after].edges[1].clone();
        function.keep_only_edge(after, 0);
        let onward = Edge::with_args(separate_pad(function, landing.target), &landing.args);
        Some(Handler { landing, onward })
    }

    /// Gives each call in these blocks that has no exception edge this one, and ends each `resume` here.
    pub fn attach(&self, function: &mut Function, blocks: &[Block]) {
        for &block in blocks {
            let terminator = *function.terminator(block);
            if terminator.op == Op::Resume {
                let mut edge = self.onward.clone();
                edge.args.push(terminator.arg(0));
                function.set_jump(block, edge);
            }
            let nodes = function[block].nodes.iter().enumerate();
            let mut calls: Vec<(usize, Value)> = nodes
                .filter(|&(_, &value)| function[value].op == Op::Call)
                .map(|(at, &call)| (at, call))
                .collect();
            if terminator.op == Op::CheckUnwind {
                calls.pop();
            }
            calls.retain(|&(_, call)| !function[call].flags().contains(Flags::WILL_RETURN));
            for (position, call) in calls.into_iter().rev() {
                let projections = function[block].nodes[position + 1..]
                    .iter()
                    .take_while(|&&value| function[value].op == Op::Project)
                    .count();
                let rest = function.split_block(block, position + 1 + projections);
                let edges = [Edge::to(rest), self.landing.clone()];
                function.terminate(
                    block,
                    Node::new(Op::CheckUnwind, Type::Void, &[]),
                    edges,
                    function.location(call),
                );
            }
        }
    }
}

/// Moves all that follows a pad's `landing_pad` to a new block, which takes the pad's parameters
/// and then the exception.
fn separate_pad(function: &mut Function, pad: Block) -> Block {
    let body = function.split_block(pad, 1);
    let params = std::mem::take(&mut function[pad].params);
    params.iter().for_each(|&param| function.set_block_of(param, body));
    let mut args: ValueList =
        params.iter().map(|&param| function.add_param(pad, function.ty(param))).collect();
    function[body].params = params;
    let old = function[pad].nodes.remove(0);
    args.push(function.append(pad, function[old], function.location(old)));
    let exception = function.add_param(body, Type::Ptr);
    function.replace(old, exception);
    function.set_jump(pad, Edge::with_args(body, &args));
    body
}
