//! Tells the optimizer which symbols are functions of the C library, so that it may fold their calls
//! or make cheaper ones.

use std::sync::LazyLock;

use keel_ir::fold::{mathematics, strings};
use rustc_hash::FxHashSet;

use super::ModuleLowering;
use crate::ast::{Global, GlobalId, Linkage};
use crate::builtins;
use crate::float_rules::FloatRules;
use crate::names::Symbol;

const PRINTERS: &[&str] = &["puts", "putchar"];
const WRITERS: &[&str] = &["fputs", "fputc"];
/// What a loop may become.
const LOOPS: &[&str] = &["memcpy", "memmove", "memset", "strlen"];
/// The optimizer knows their calls, and makes no others of them.
const KNOWN: &str =
    "bcopy bzero calloc free malloc mempcpy sprintf stpcpy __stpcpy_chk strcpy strncpy";

/// For a function whose calls the optimizer knows, those that it may call instead.
fn substitutes(name: &[u8]) -> Option<&'static [&'static str]> {
    static PLAIN: LazyLock<FxHashSet<&[u8]>> = LazyLock::new(|| {
        KNOWN.split_whitespace().chain(strings::NAMES.iter().copied()).map(str::as_bytes).collect()
    });
    Some(match name {
        b"printf" | b"vprintf" | b"__printf_chk" | b"__vprintf_chk" => PRINTERS,
        b"fprintf" | b"vfprintf" | b"__fprintf_chk" | b"__vfprintf_chk" => WRITERS,
        b"ceil" => &["ceilf"],
        b"floor" => &["floorf"],
        b"round" => &["roundf"],
        b"roundeven" => &["roundevenf"],
        b"trunc" => &["truncf"],
        b"sin" | b"cos" => &["sincos"],
        b"sinf" | b"cosf" => &["sincosf"],
        _ => return PLAIN.contains(name).then_some(&[]),
    })
}

impl ModuleLowering<'_, '_> {
    /// Lists only what bears on the functions that the module uses.
    pub(super) fn list_library_functions(&mut self) {
        let session = self.session;
        for &(routine, name) in &self.unit.renamed_routines {
            self.list(routine, name);
        }
        let used = self.symbols.iter().filter(|(_, symbol)| symbol.is_some());
        let known: Vec<_> = used
            .map(|(id, _)| &self.unit.globals[id])
            .filter(|global| global.linkage == Linkage::External)
            .filter_map(|global| {
                let is_folded = || {
                    self.may_be_mathematical(global)
                        && mathematics::is_known(&session.text(global.name))
                };
                Some((
                    global.name,
                    substitutes(session.bytes(global.name))
                        .or_else(|| is_folded().then_some(&[]))?,
                ))
            })
            .collect();
        for (name, substitutes) in known {
            if self.library_symbol(name) != Some(name) {
                continue;
            }
            self.list(name, name);
            self.list_substitutes(substitutes);
        }
        if self.may_have_loops {
            self.list_substitutes(LOOPS);
        }
    }

    fn list_substitutes(&mut self, names: &[&'static str]) {
        for name in names {
            let name = self.session.intern(name.as_bytes());
            if self.session.library_function(name).is_some()
                && let Some(symbol) = self.library_symbol(name)
            {
                self.list(name, symbol);
            }
        }
    }

    /// Whether it is a mathematical function whose calls have no effect under these rules.
    pub(super) fn is_const_library_function(&self, id: GlobalId, rules: FloatRules) -> bool {
        let global = &self.unit.globals[id];
        global.linkage == Linkage::External
            && self.may_be_mathematical(global)
            && builtins::is_const_under(self.session.bytes(global.name), rules)
            && (global.is_builtin || self.session.library_function(global.name).is_some())
            && !self.has_definition(global)
    }

    /// A quick test, which spares most calls the search for their name.
    fn may_be_mathematical(&self, global: &Global) -> bool {
        let types = &self.unit.types;
        types.as_function(global.ty).is_some_and(|it| {
            types.parameters(it).iter().any(|&ty| !types.is_integer(ty) && !types.is_pointer(ty))
        })
    }

    fn list(&mut self, function: Symbol, symbol: Symbol) {
        let text = |name| self.session.text(name).into_owned();
        self.module.routine_names.insert(text(function), text(symbol));
    }

    /// The link name of the library's function, unless its name means something else in this unit.
    fn library_symbol(&self, name: Symbol) -> Option<Symbol> {
        let is_known = self.session.library_function(name).is_some();
        let is_other = |id: GlobalId, global: &Global| {
            let is_plain_use = !global.is_builtin && self.symbols[id].is_some();
            global.linkage != Linkage::External
                || !self.unit.types.is_function(global.ty)
                || self.has_definition(global)
                || (is_plain_use && !is_known)
        };
        let mut link_name = name;
        for (id, global) in &self.unit.globals {
            if global.name == name && global.linkage != Linkage::None {
                if is_other(id, global) {
                    return None;
                }
                link_name = global.link_name;
            }
        }
        Some(link_name)
    }
}
