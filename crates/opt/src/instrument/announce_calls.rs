//! For `gprof`: a function that is [profiled](keel_ir::FunctionAttributes::profiled) begins by calling
//! the C library's routine that counts the calls from each caller. The pass runs after inlining, so
//! that the callers are the functions that are left.
//!
//! ```text
//! f(x): …    =>    f(x): call _mcount(return_address); …
//! ```

use keel_ir::{Block, Cursor, Flags, Function, Module, Node, Signature, Target, Type};

use crate::Error;
use crate::context::{Context, Growth, Pass};
use crate::module::symbols::{self, Import, Wanted};
use crate::module::{ModuleContext, ModulePass};

pub const PASS: Pass = Pass { name: "announce-calls", run, growth: Growth::Required };
pub const DECLARE: ModulePass =
    ModulePass { name: "declare-call-counter", run: declare, is_required: true };

fn routine(module: &Module, function: &Function, target: &Target) -> Option<Import> {
    module.symbols[function.symbol].attributes.profiled.then(|| Import {
        name: target.lowering.call_counter.name.to_owned(),
        signature: Signature::new([Type::Ptr], None::<Type>),
    })
}

fn declare(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    symbols::create(cx, |module, function, target| {
        routine(module, function, target).map(Wanted::Import).into_iter().collect()
    });
    // The resolver of an indirect function may run before the linkage table works.
    let is_wanted = cx.module.symbols.values().any(|symbol| symbol.attributes.profiled);
    if let Some(counter) =
        cx.module.lookup(cx.shared.target.lowering.call_counter.name).filter(|_| is_wanted)
    {
        cx.module.symbols[counter].attributes.no_plt = true;
    }
    Ok(())
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let target = cx.shared.target;
    let import = routine(cx.module, function, target);
    let Some((symbol, signature)) = import.and_then(|it| cx.shared.created.import(&it)) else {
        return false;
    };
    let body = std::mem::take(&mut function[Block::ENTRY].nodes);
    let callee = function.symbol_address(symbol);
    let mut cursor = Cursor::new(function, Block::ENTRY, Default::default());
    let link = cursor.append(Node::new(target.lowering.call_counter.link, Type::Ptr, &[]));
    cursor.call_with_exact_flags(cx.module, signature, callee, &[link], Flags::NONE);
    function[Block::ENTRY].nodes.extend(body);
    true
}
