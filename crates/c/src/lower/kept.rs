//! gcc's rules for the definitions that stay though nothing uses them, and that keep their order.

use super::ModuleLowering;
use crate::ast::{Definition, Global, GlobalId, Linkage};
use crate::attributes::Marks;
use crate::types::Qualifiers;

impl ModuleLowering<'_, '_> {
    fn keeps_order(&self, global: &Global) -> bool {
        let options = self.session.options;
        options.keep_order.unwrap_or(!options.functions.optimize)
            || global.attributes.has(Marks::IN_ORDER)
    }

    /// Whether a static definition stays. One in a function does so only if the function does.
    pub(super) fn is_kept(&self, global: &Global) -> bool {
        let options = self.session.options;
        match global.definition {
            _ if global.linkage == Linkage::External || global.name.is_empty() => false,
            _ if global.intrinsic.is_some() || global.attributes.has(Marks::CONSTEXPR) => false,
            Definition::Function(ref body) if body.forwards_arguments => false,
            Definition::Function(_) if global.attributes.has(Marks::ALWAYS_INLINE) => false,
            Definition::Function(_) if global.inline => options.keep_inline_functions,
            Definition::Function(_) => {
                self.keeps_order(global)
                    || !options.functions.optimize
                    || options.keep_static_functions
            }
            _ => {
                let element = self.unit.types.innermost_element(global.ty);
                self.keeps_order(global) || element.has(Qualifiers::VOLATILE)
            }
        }
    }

    /// Whether a coverage report lists a function even if nothing uses it, as gcc's does at `-O0`.
    pub(super) fn is_always_listed(&self, global: &Global) -> bool {
        self.session.options.coverage
            && matches!(&global.definition, Definition::Function(body) if !body.forwards_arguments)
            && !global.name.is_empty()
            && !global.inline
            && global.intrinsic.is_none()
            && !global.attributes.has(Marks::ALWAYS_INLINE)
    }

    pub(super) fn keep_local_static(&mut self, id: GlobalId) {
        if self.is_kept(&self.unit.globals[id]) {
            self.symbol(id);
        }
    }

    /// Gives the definitions that keep their order their symbols, in whose order they are laid out.
    pub(super) fn declare_in_order(&mut self, roots: &[(GlobalId, &Global)]) {
        let (session, starts) = (self.session, &self.unit.asm_starts);
        let order = |pos| session.sources.borrow().order(pos);
        let mut ordered: Vec<_> =
            roots.iter().filter(|(_, global)| self.keeps_order(global)).collect();
        ordered.sort_by_cached_key(|(_, global)| order(global.pos));
        for &(id, global) in ordered {
            let earlier = starts.partition_point(|&(pos, _)| order(pos) < order(global.pos));
            let symbol = self.symbol(id);
            self.module.symbols[symbol].asm_before = starts.get(earlier).map(|&(_, bytes)| bytes);
        }
    }
}
