//! Tells the optimizer which symbols are functions of the C library, so that it may fold their calls
//! or make cheaper ones.

use super::ModuleLowering;
use crate::ast::{Global, GlobalId, Linkage};
use crate::names::Symbol;

const PRINTERS: &[&str] = &["puts", "putchar"];
const WRITERS: &[&str] = &["fputs", "fputc"];

/// For a function whose calls the optimizer knows, those that it may call instead.
fn substitutes(name: &[u8]) -> Option<&'static [&'static str]> {
    Some(match name {
        b"printf" | b"vprintf" | b"__printf_chk" | b"__vprintf_chk" => PRINTERS,
        b"fprintf" | b"vfprintf" | b"__fprintf_chk" | b"__vfprintf_chk" => WRITERS,
        b"ceil" => &["ceilf"],
        b"floor" => &["floorf"],
        b"round" => &["roundf"],
        b"roundeven" => &["roundevenf"],
        b"trunc" => &["truncf"],
        b"strlen" | b"strcmp" | b"strncmp" | b"memcmp" | b"bcmp" | b"stpcpy" | b"__stpcpy_chk" => {
            &[]
        }
        _ => return None,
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
            .filter_map(|global| Some((global.name, substitutes(session.bytes(global.name))?)))
            .collect();
        for (name, substitutes) in known {
            if self.library_symbol(name) != Some(name) {
                continue;
            }
            self.list(name, name);
            for substitute in substitutes {
                let substitute = session.intern(substitute.as_bytes());
                if session.library_function(substitute).is_some()
                    && let Some(symbol) = self.library_symbol(substitute)
                {
                    self.list(substitute, symbol);
                }
            }
        }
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
