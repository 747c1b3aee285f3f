//! Which units are compiled at once, as without `-flto`, because they could not share an object with others.

use keel_ir::link::{assembly_texts, words};
use keel_ir::{Module, Remark, RemarkKind};

use crate::cc::assemble;
use crate::cc::invocation::Invocation;

/// Assembly with any other may define a symbol or a macro, or change what follows it.
const LOCAL_DIRECTIVES: &[&str] = &[
    ".byte", ".short", ".word", ".hword", ".long", ".quad", ".xword", ".2byte", ".4byte", ".8byte",
    ".inst", ".align", ".balign", ".p2align", ".skip", ".fill", ".rept", ".endr",
];

pub fn obstacle(module: &Module, invocation: &Invocation) -> Option<&'static str> {
    let is_local =
        |word| module.lookup(word).is_some_and(|it| module.symbols[it].linkage.is_local());
    if !module.top_level_asm.is_empty() {
        Some("it has assembly outside functions")
    } else if assembly_texts(module)
        .flat_map(|text| text.split(|byte| b"\n;".contains(byte)))
        .any(reaches_further)
    {
        Some("its assembly has a named label or a directive")
    } else if assembly_texts(module).flat_map(words).any(is_local) {
        Some("its assembly names a static symbol")
    } else if module.fixed_registers.iter().any(|register| register.variable.is_some()) {
        Some("it has a global register variable")
    } else if assemble::has_own_options(invocation) {
        Some("it has options for the assembler")
    } else if invocation.splits_dwarf && module.debug.is_some() {
        Some("its debug information is split off")
    } else if invocation.costs.is_some() {
        Some("it has costs of its own")
    } else {
        None
    }
}

/// Whether a statement of assembly may mean something to others in its file.
fn reaches_further(statement: &[u8]) -> bool {
    let statement = String::from_utf8_lossy(statement);
    let mut rest = statement.trim_start();
    while let Some((label, after)) =
        rest.split_once(':').filter(|(label, _)| !label.trim_end().contains([' ', '\t']))
    {
        let is_segment = label.starts_with('%');
        if !is_segment
            && !label.contains("%=")
            && !label.trim_end().bytes().all(|byte| byte.is_ascii_digit())
        {
            return true;
        }
        rest = after.trim_start();
    }
    let mut words = rest.split_whitespace();
    let first = words.next().unwrap_or_default();
    let is_assignment =
        first.contains('=') || words.next().is_some_and(|second| second.starts_with('='));
    is_assignment || first.starts_with('.') && !LOCAL_DIRECTIVES.contains(&first)
}

/// It stands at the unit's first definition.
pub fn remark(module: &Module, obstacle: &str) -> Option<Remark> {
    let (symbol, _) = module.symbols.iter().find(|(_, data)| data.is_defined_here())?;
    let message =
        format!("compiled '{}' by itself, and not at the link, as {obstacle}", module.name);
    Some(Remark::new(RemarkKind::Missed, "lto", symbol, None, message))
}
