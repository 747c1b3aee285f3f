//! Tells a fuzzer which blocks run, and what they compare.
//!
//! ```text
//!                                call __sanitizer_cov_trace_pc()
//! c = slt x, 7            =>     call __sanitizer_cov_trace_const_cmp4(7, x)
//!                                c = slt x, 7
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Cursor, DataWriter, Function, Module, Node, Op, Target, Type};

use super::is_exempt;
use super::routine::Routine;
use crate::Error;
use crate::context::{Context, Growth, Pass};
use crate::edit::{expand_nodes, insert_at};
use crate::module::symbols::{self, Constant, Wanted};
use crate::module::{ModuleContext, ModulePass};

pub const PASS: Pass = Pass { name: "trace-for-fuzzers", run, growth: Growth::Required };
pub const DECLARE: ModulePass =
    ModulePass { name: "declare-cases", run: declare, is_required: true };

const COMPARED: [(Type, &str); 6] = [
    (Type::I8, "1"),
    (Type::I16, "2"),
    (Type::I32, "4"),
    (Type::I64, "8"),
    (Type::F32, "f"),
    (Type::F64, "d"),
];

pub struct Library {
    block: Routine,
    switch: Routine,
    /// For each of [`COMPARED`]: the routine for two variables, and that for a constant and a variable.
    comparisons: Vec<[Routine; 2]>,
}

impl Library {
    pub fn declare(module: &mut Module) -> Result<Library, Error> {
        let mut declare = |name: &str, params: &[Type]| {
            Routine::declare(module, &format!("__sanitizer_cov_trace_{name}"), params, None)
        };
        let mut comparisons = Vec::new();
        for (ty, suffix) in COMPARED {
            // Callers extend narrow arguments, and a fuzzer that clang has built relies on it.
            let params = [if ty.is_int() { ty.max(Type::I32) } else { ty }; 2];
            let constant = if ty.is_int() { "const_" } else { "" };
            comparisons.push([
                declare(&format!("cmp{suffix}"), &params)?,
                declare(&format!("{constant}cmp{suffix}"), &params)?,
            ]);
        }
        let (block, switch) = (declare("pc", &[])?, declare("switch", &[Type::I64, Type::Ptr])?);
        Ok(Library { block, switch, comparisons })
    }
}

fn declare(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    if cx.shared.options.trace_comparisons {
        symbols::create(cx, |_, function, target| {
            let cfg = Cfg::of(function);
            let tables = cfg.order().iter().filter_map(|&block| cases(function, block, target));
            tables.map(Wanted::Constant).collect()
        });
    }
    Ok(())
}

/// For a switch: the number of its bounds, its operand's width, and the bounds.
fn cases(function: &Function, block: Block, target: &Target) -> Option<Constant> {
    let switch = Some(function.terminator(block)).filter(|it| it.op == Op::Switch)?;
    let mut bounds: Vec<u64> =
        function.cases(block).iter().flat_map(|it| [it.low, it.high]).collect();
    bounds.dedup();
    let mut table = DataWriter::new(target.byte_order);
    for word in
        [bounds.len() as u64, function.ty(switch.arg(0)).bits().into()].iter().chain(&bounds)
    {
        table.int(8, *word);
    }
    let mut data = table.finish();
    Some(Constant { bytes: data.chunks.pop()?.bytes, align: data.align })
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let Some(library) = &cx.shared.sanitizers.tracing else { return false };
    if is_exempt(function, cx, |it| it.tracing) {
        return false;
    }
    if cx.shared.options.trace_comparisons {
        expand_nodes(
            function,
            |_, node| node.op.is_comparison(),
            |cursor, comparison| {
                trace_comparison(cursor, cx.module, library, cursor.function[comparison]);
                None
            },
        );
    }
    for &block in Cfg::of(function).order() {
        trace_switch(function, cx, library, block);
        if cx.shared.options.trace_blocks {
            let first = function.nodes_and_terminator(block).next().expect("a block has an end");
            let position = usize::from(function[first].op == Op::LandingPad);
            insert_at(function, (block, position), function.location(first), |cursor| {
                library.block.call(cursor, cx.module, &[]);
            });
        }
    }
    true
}

fn trace_comparison(cursor: &mut Cursor<'_>, module: &Module, library: &Library, comparison: Node) {
    let mut operands = [comparison.arg(0), comparison.arg(1)];
    let ty = cursor.ty(operands[0]);
    let Some(index) = COMPARED.iter().position(|it| it.0 == ty) else { return };
    let constant = operands.iter().position(|&it| cursor.function[it].op == Op::Constant);
    if ty.is_int() {
        operands.swap(0, constant.unwrap_or(0));
        operands = operands.map(|it| cursor.resize(ty.max(Type::I32), it, false));
    }
    library.comparisons[index][usize::from(constant.is_some())].call(cursor, module, &operands);
}

fn trace_switch(function: &mut Function, cx: &Context<'_>, library: &Library, block: Block) {
    let table = cases(function, block, cx.target).filter(|_| cx.shared.options.trace_comparisons);
    let Some(table) = table.and_then(|it| cx.shared.created.constant(&it)) else { return };
    let switch = function[block].terminator;
    let mut cursor = Cursor::new(function, block, function.location(switch));
    let operand = cursor.resize(Type::I64, cursor.function[switch].arg(0), false);
    let table = cursor.function.symbol_address(table);
    library.switch.call(&mut cursor, cx.module, &[operand, table]);
}
