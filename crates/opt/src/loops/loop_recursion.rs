//! Turns a function's last call of itself into a jump back to its start. If the result is then only
//! added to or multiplied, a new parameter of the loop collects those terms.
//!
//! ```text
//! f(n): ...;  r = call f(n - 1);  return mul n, r     =>     start(n, product = 1): ...;  jump start(n - 1, mul product, n)
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Cursor, Edge, Flags, Function, Op, RemarkKind, Type, Value, ValueList};

use crate::analysis::calls::{is_marker, returned_values, shows_its_frame};
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "loop-recursion", run, growth: Growth::factor(3) };

/// A call that becomes a jump.
struct Site {
    call: Value,
    /// The sums, or the products, that lead from the call to what is returned.
    steps: Vec<Value>,
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    // Each call has its own `restrict` promises, which iterations of one loop would share.
    if !cx.options.tail_calls || function.restrict_groups > 0 || !calls_itself(function, cx) {
        return false;
    }
    let cfg = Cfg::of(function);
    let mut sites: Vec<Site> =
        cfg.order().iter().filter_map(|&block| Site::find(function, block)).collect();
    let collecting = sites.iter().find_map(|site| Some(function[*site.steps.first()?].op));
    sites.retain(|site| site.steps.iter().all(|&step| Some(function[step].op) == collecting));
    if sites.is_empty()
        || shows_its_frame(cx.module, function, &cfg)
        || !cx.allows("turn recursion into a loop")
    {
        return false;
    }
    let start = open_loop(function);
    let collector = collecting.map(|op| {
        let ty = cx.module.signature(function.signature).results[0].ty;
        let neutral = function.int(ty, (op == Op::Mul).into());
        function[Block::ENTRY].edges[0].args.push(neutral);
        Collector { op, neutral, total: function.add_param(start, ty) }
    });
    for site in &sites {
        cx.remark(RemarkKind::Optimized, function, site.call, || {
            format!(
                "turned a recursive call into a jump, with {} operations after it",
                site.steps.len()
            )
        });
        site.jump_back(function, start, collector);
    }
    let cfg = Cfg::of(function);
    for &block in cfg.order() {
        if let (Some(collector), Op::Return) = (collector, function.terminator(block).op) {
            let terminator = function[block].terminator;
            function.operands_mut(terminator)[0] =
                collector.add(function, block, function.operands(terminator)[0]);
        }
    }
    function.apply_replacements(cfg.order());
    true
}

/// Whether the function may make a call that is sure to come back to this very body.
pub fn calls_itself(function: &Function, cx: &Context<'_>) -> bool {
    !cx.module.is_interposable(function.symbol)
        && cx.module.symbols[function.symbol].is_defined_here()
        && function.all_values().any(|value| is_recursive_call(function, value))
}

pub fn is_recursive_call(function: &Function, value: Value) -> bool {
    function[value].op == Op::Call
        && function.direct_callee(value) == Some(function.symbol)
        && function[value].signature() == function.signature
}

/// Moves all of the entry block, its parameters too, into a new block, which is returned.
fn open_loop(function: &mut Function) -> Block {
    let start = function.split_block(Block::ENTRY, 0);
    let params = std::mem::take(&mut function[Block::ENTRY].params);
    params.iter().for_each(|&param| function.set_block_of(param, start));
    let args: ValueList =
        params.iter().map(|&param| function.add_param(Block::ENTRY, function.ty(param))).collect();
    function[start].params = params;
    function.set_jump(Block::ENTRY, Edge::with_args(start, &args));
    start
}

#[derive(Clone, Copy)]
struct Collector {
    op: Op,
    neutral: Value,
    /// What the outer calls would have done to the result.
    total: Value,
}

impl Collector {
    fn add(self, function: &mut Function, block: Block, term: Value) -> Value {
        let location = function.location(function[block].terminator);
        Cursor::new(function, block, location).binary(self.op, self.total, term)
    }
}

impl Site {
    fn find(function: &Function, block: Block) -> Option<Site> {
        let nodes = &function[block].nodes;
        let position = nodes
            .iter()
            .rposition(|&value| !function[value].is_free() && !is_marker(function, value))?;
        let call = Some(nodes[position]).filter(|&call| is_recursive_call(function, call))?;
        let (mut steps, mut last) = (Vec::new(), call);
        for &value in &nodes[position + 1..] {
            let node = &function[value];
            match node.args().iter().filter(|&arg| *arg == call || steps.contains(arg)).count() {
                0 => continue,
                1 if matches!(node.op, Op::Add | Op::Mul) && node.args().contains(&last) => {
                    steps.push(value)
                }
                _ => return None,
            }
            last = value;
        }
        let results = returned_values(function, block)?;
        let returns_it = results[..] == [last] || function.ty(call) == Type::Void;
        returns_it.then_some(Site { call, steps })
    }

    fn jump_back(&self, function: &mut Function, start: Block, collector: Option<Collector>) {
        let block = function.block_of(self.call);
        // What follows the call now runs before it, without its result.
        let rest = function.nodes_and_terminator(block).skip_while(|&value| value != self.call);
        rest.collect::<Vec<_>>().into_iter().for_each(|value| function.detach(value));
        let mut edge = Edge::with_args(start, &function.operands(self.call)[1..]);
        match collector {
            Some(collector) => {
                // The terms now come in another order, in which a partial result may overflow.
                self.steps
                    .iter()
                    .for_each(|&step| function[step] = function[step].with_flags(Flags::NONE));
                function.replace(self.call, collector.neutral);
                edge.args.push(collector.add(
                    function,
                    block,
                    *self.steps.last().unwrap_or(&self.call),
                ));
            }
            None => function[block].nodes.retain(|&value| value != self.call),
        }
        function.set_jump(block, edge);
    }
}
