//! The address sanitizer. Its runtime keeps a *shadow* byte for each eight of the program's, which
//! says how many of them may be touched. Objects get *red zones* around them, which may not.
//!
//! ```text
//! $0 = slot 4                     base = a frame with red zones, on the stack or on the runtime's
//! x = load i64 p          =>      if shadow(p) != 0, rarely: call __asan_report_load8(p)
//! call f($0)                      x = load i64 p;  call f(base + 32)
//! ```

mod accesses;
mod allocas;
mod frame;
mod globals;
mod layout;
mod lifetimes;
mod shadow;

use std::sync::OnceLock;

use keel_ir::analysis::Cfg;
use keel_ir::{Data, Flags, Function, Module, Node, Op, RemarkKind, Symbol};
use rustc_hash::FxHashMap;

use super::is_exempt;
use super::routine::Routine;
use crate::analysis::memory::escape::Pointers;
use crate::context::{Context, Growth, Pass};
use crate::edit::expand_nodes;
use crate::module::{ModuleContext, ModulePass};
use crate::{AddressChecks, Error};
pub use globals::REGISTER;
use lifetimes::Lifetimes;
pub use lifetimes::keep_faults;
use shadow::Shadow;

pub const PASS: Pass = Pass { name: "sanitize-addresses", run, growth: Growth::Required };
pub const DECLARE: ModulePass =
    ModulePass { name: "declare-frames", run: declare_frames, is_required: true };

pub struct Library {
    shadow: Shadow,
    accesses: accesses::Library,
    frames: frame::Library,
    allocas: allocas::Library,
    no_return: Routine,
    /// For each function, the text that tells the runtime of its frame. Its pass supplies the contents.
    descriptions: FxHashMap<Symbol, Description>,
}

struct Description {
    symbol: Symbol,
    contents: OnceLock<Data>,
}

impl Library {
    pub fn declare(
        module: &mut Module,
        checks: &AddressChecks,
        usual_offset: u64,
    ) -> Result<Library, Error> {
        Ok(Library {
            shadow: Shadow { offset: checks.shadow_offset.unwrap_or(usual_offset) },
            accesses: accesses::Library::declare(module, checks.recovers)?,
            frames: frame::Library::declare(module)?,
            allocas: allocas::Library::declare(module)?,
            no_return: Routine::declare(module, "__asan_handle_no_return", &[], None)?,
            descriptions: FxHashMap::default(),
        })
    }
}

fn declare_frames(cx: &mut ModuleContext<'_>) -> Result<(), Error> {
    let Some(library) = &mut cx.shared.sanitizers.addresses else { return Ok(()) };
    let functions: Vec<Symbol> = cx.module.defined_functions().map(|it| it.symbol).collect();
    for function in functions {
        let symbol = cx.module.declare_anonymous();
        library.descriptions.insert(function, Description { symbol, contents: OnceLock::new() });
    }
    Ok(())
}

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    let Some(library) = &cx.shared.sanitizers.addresses else { return false };
    if is_exempt(function, cx, |it| it.addresses) {
        return false;
    }
    let (cfg, checks) = (Cfg::of(function), &cx.shared.options.address_checks);
    let pointers = Pointers::of_slots(function, &cfg);
    let lifetimes = Lifetimes::of(function, &cfg, &pointers, checks);
    let plan = accesses::Plan::of(function, &cfg, cx, &lifetimes);
    let layout =
        layout::Layout::of(function, &pointers, &plan.suspect_slots).filter(|_| checks.stack);
    if plan.total > 0 {
        let entry = function[keel_ir::Block::ENTRY].terminator;
        cx.remark(RemarkKind::Note, function, entry, || {
            format!(
                "{} of {} accesses need a check of their address",
                plan.checked.len(),
                plan.total
            )
        });
    }

    // The frames that such a call leaves behind would keep their red zones.
    let never_returns =
        |_: &Function, node: &Node| node.op == Op::Call && node.flags().contains(Flags::NO_RETURN);
    expand_nodes(function, never_returns, |cursor, _| {
        library.no_return.call(cursor, cx.module, &[]);
        None
    });
    accesses::check_calls(function, cx, &library.accesses);
    accesses::check(function, cx, library, &plan);
    if checks.stack && checks.allocas {
        allocas::protect(function, cx, &library.allocas);
    }
    if let Some(layout) = layout {
        frame::build(function, cx, library, &layout);
    }
    true
}
