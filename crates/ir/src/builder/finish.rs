//! From what the builder has collected to a function of the module.

use super::FunctionBuilder;
use crate::analysis::Cfg;
use crate::verify::{self, Check, VerifyError, require};
use crate::{Block, Edge, Function, Module, Node, Op, SymbolKind, Type, Value};

/// Finishing.
impl FunctionBuilder {
    /// Checks the function, and defines it in the module, in place of any earlier body. Blocks that
    /// nothing reaches are dropped.
    pub fn finish(self, module: &mut Module) -> Result<(), VerifyError> {
        self.define(module, true)
    }

    /// For a well-tested front end in a hurry: reports only what the builder has noticed on its way.
    /// A block without a terminator ends in `unreachable`; any other fault may give wrong code.
    pub fn finish_unverified(self, module: &mut Module) -> Result<(), VerifyError> {
        self.define(module, false)
    }

    fn define(mut self, module: &mut Module, verifies: bool) -> Result<(), VerifyError> {
        self.finish_dispatch_block();
        let mut function = self.function;
        let symbol = function.symbol;
        let misuse = |(block, message)| VerifyError {
            block: Some(block),
            ..verify::error(module, symbol, None, message)
        };
        self.misuse.map_or(Ok(()), |first| Err(misuse(first)))?;
        if module.symbols.get(symbol).is_none_or(|data| data.kind != SymbolKind::Function) {
            return Err(verify::error(module, symbol, None, "it is no function".to_owned()));
        }
        let cfg = Cfg::of(&function);
        for &block in cfg.order().iter().filter(|_| verifies) {
            check_end(&function, block).map_err(|message| misuse((block, message)))?;
        }
        for block in function.all_blocks() {
            if function[block].terminator == Value::NONE {
                let node = Node::new(Op::Unreachable, Type::Void, &[]);
                function.terminate(block, node, [], self.location);
            }
        }
        let params = self.variables.resolve(&mut function, &cfg);
        if let Some(observer) = self.observer {
            observer.bind(&mut function, &cfg, &params, true);
        }
        function.apply_replacements(cfg.order());
        if verifies {
            verify::function(module, &function)?;
        }
        function.compact(cfg.order());
        module.define_function(function);
        Ok(())
    }

    fn finish_dispatch_block(&mut self) {
        let Some((dispatch, target)) = self.dispatch else { return };
        let edges: Vec<Edge> =
            self.function.labels.values().filter_map(|block| block.map(Edge::to)).collect();
        self.switch_to_block(dispatch);
        if edges.is_empty() {
            return self.unreachable();
        }
        let address = self.read(target);
        self.terminate(Node::new(Op::IndirectJump, Type::Void, &[address]), edges);
    }
}

/// What must be checked before variables add their parameters.
fn check_end(function: &Function, block: Block) -> Check {
    require!(function[block].terminator != Value::NONE, "the block has no terminator");
    for Edge { target, args, .. } in &function[block].edges {
        let (given, wanted) = (args.len(), function[*target].params.len());
        require!(given == wanted, "the edge to {target} has {given} arguments, not {wanted}");
    }
    if function.terminator(block).op == Op::CheckUnwind {
        let pad = function[block].edges[1].target;
        let first = function[pad].nodes.first().map(|&value| function[value].op);
        require!(first == Some(Op::LandingPad), "{pad} does not begin with a landing_pad");
    }
    Ok(())
}
