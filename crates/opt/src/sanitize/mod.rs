//! The passes that add the sanitizers' checks, and the parts of gcc's runtimes that those call.

pub mod addresses;
pub mod drop_checks;
pub mod expand_checks;
pub mod routine;
pub mod threads;
pub mod tracing;

use keel_ir::analysis::Cfg;
use keel_ir::{
    Block, Cursor, Definition, Exemptions, Flags, Function, Module, Op, Symbol, Target, Value,
};

use crate::context::{Context, Pass};
use crate::edit::insert_at;
use crate::loops::{replace_loops, unroll_loops};
use crate::scalar::{localize_allocations, merge_stores};
use crate::{Error, Options, Sanitizer, vectorize};

/// As with gcc, a runtime starts before any constructor of the program.
const PRIORITY: u16 = 99;

/// What the module's options and checks need.
#[derive(Default)]
pub struct Library {
    addresses: Option<addresses::Library>,
    threads: Option<threads::Library>,
    tracing: Option<tracing::Library>,
    checks: Option<expand_checks::Library>,
    /// They run while the program is loaded, before a runtime has started.
    resolvers: Vec<Symbol>,
}

impl Library {
    pub fn declare(
        module: &mut Module,
        target: &Target,
        options: &Options,
    ) -> Result<Library, Error> {
        let checks = module.has_checks().then(|| expand_checks::Library::declare(module));
        let mut library = Library { checks, ..Library::default() };
        if options.trace_blocks || options.trace_comparisons {
            library.tracing = Some(tracing::Library::declare(module)?);
        }
        let Some(sanitizer) = options.sanitizer else { return Ok(library) };
        let shadow_offset =
            target.lowering.shadow_offset.ok_or(Error::NoSanitizer(target.triple))?;
        match sanitizer {
            Sanitizer::Address => {
                let checks = &options.address_checks;
                library.addresses =
                    Some(addresses::Library::declare(module, checks, shadow_offset)?)
            }
            Sanitizer::Thread => {
                library.threads =
                    Some(threads::Library::declare(module, options.thread_checks.tells_volatile)?)
            }
        }
        for symbol in module.symbols.values() {
            if let Definition::Resolver(resolver) = symbol.definition {
                library.resolvers.push(resolver);
            }
        }
        Ok(library)
    }
}

/// These passes merge accesses, reach bytes that the program does not, hide a block from the runtime, or
/// make many reports of one.
pub fn is_misled_by(pass: &Pass) -> bool {
    let passes = [
        &localize_allocations::PASS,
        &merge_stores::PASS,
        &replace_loops::PASS,
        &unroll_loops::PASS,
        &vectorize::blocks::PASS,
        &vectorize::loops::PASS,
    ];
    passes.iter().any(|it| it.name == pass.name)
}

fn is_exempt(function: &Function, cx: &Context<'_>, from: fn(Exemptions) -> bool) -> bool {
    let attributes = &cx.module.symbols[function.symbol].attributes;
    from(attributes.exemptions)
        || attributes.naked
        || cx.shared.sanitizers.resolvers.contains(&function.symbol)
}

/// Whether the address of an access stands for a register.
fn is_register(module: &Module, function: &Function, address: Value) -> bool {
    let node = &function[address];
    node.op == Op::SymbolAddress
        && module.fixed_registers.iter().any(|it| it.variable == Some(node.symbol()))
}

/// Puts code at the start of a function, at the place of its name.
fn on_entry<T>(
    function: &mut Function,
    cx: &Context<'_>,
    emit: impl FnOnce(&mut Cursor<'_>) -> T,
) -> T {
    let position = cx.module.symbols[function.symbol].position.expand();
    insert_at(function, (Block::ENTRY, 0), position.map(Into::into).unwrap_or_default(), emit)
}

/// Puts code before each return. Only a call that must be a jump still is one, after that code.
fn on_exit(function: &mut Function, mut emit: impl FnMut(&mut Cursor<'_>)) {
    for &block in Cfg::of(function).order() {
        if function.terminator(block).op != Op::Return {
            continue;
        }
        let mut position = function[block].nodes.len();
        let last_call = function[block].nodes.iter().rposition(|&it| function[it].op == Op::Call);
        if let Some(index) = last_call {
            let call = function[block].nodes[index];
            let flags = function[call].flags();
            if flags.contains(Flags::MUST_TAIL) {
                position = index;
            } else {
                function[call] = function[call].with_flags(flags.without(Flags::TAIL));
            }
        }
        let location = function.location(function[block].terminator);
        insert_at(function, (block, position), location, &mut emit);
    }
}
