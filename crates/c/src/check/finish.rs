//! What is settled only at the end of the unit: tentative definitions, visibility, symbol versions,
//! and the pragmas that name symbols.

use std::collections::BTreeSet;

use keel_ir::Visibility;

use super::Checker;
use crate::ast::{Definition, Global, GlobalId, Linkage, Unit};
use crate::attributes::{Attributes, Marks};
use crate::diagnostics::{Result, Warning};
use crate::names::Symbol;
use crate::options;
use crate::source::Pos;
use crate::types::{Length, TypeKind};

/// The functions of the C library that the back end calls of its own accord.
const GENERATED_CALLS: [&[u8]; 3] = [b"memcpy", b"memmove", b"memset"];

pub enum SymbolPragma {
    /// The alias is empty in the plain form.
    Weak {
        name: Symbol,
        alias: Symbol,
        pos: Pos,
    },
    Rename {
        name: Symbol,
        link_name: Symbol,
        pos: Pos,
    },
}

impl Checker<'_> {
    /// Ends the translation unit.
    pub fn finish(mut self) -> Result<Unit> {
        for pragma in std::mem::take(&mut self.symbol_pragmas) {
            self.apply_symbol_pragma(pragma);
        }
        self.rename_library_functions();
        let default_visibility = match self.session.options.visibility {
            options::Visibility::Default => Visibility::Default,
            options::Visibility::Protected => Visibility::Protected,
            options::Visibility::Hidden | options::Visibility::Internal => Visibility::Hidden,
        };
        for id in self.unit.globals.keys() {
            let &Global { name, pos, mut ty, ref definition, .. } = &self.unit.globals[id];
            if matches!(definition, Definition::Tentative) {
                if let TypeKind::Array(element, Length::Unknown) = self.types().kind(ty) {
                    self.session.warn(
                        Warning::Unnamed,
                        pos,
                        "the array is assumed to have one element",
                    );
                    ty = self.unit.types.array(element, Length::Fixed(1));
                }
                self.require_size(name, pos, ty)?;
            }
            let global = &mut self.builder.unit.globals[id];
            global.ty = ty;
            if global.is_defined_here(self.session.gnu89_inline()) || global.is_alias() {
                global.attributes.visibility.get_or_insert(default_visibility);
                self.add_versions(id);
            } else if !global.attributes.versions.is_empty() && self.is_used(id) {
                let name = self.session.text(name);
                self.error(pos, format_args!("'{name}' has 'symver', which needs a definition"));
            }
        }
        self.define_vector_variants()?;
        self.report_inline_violations();
        self.lint_unit();
        Ok(self.builder.unit)
    }

    /// Gives a global another symbol, unless it has been given one before.
    pub(super) fn rename(&mut self, id: GlobalId, link_name: Symbol, pos: Pos) {
        let global = &mut self.builder.unit.globals[id];
        if global.link_name == global.name {
            global.link_name = link_name;
        } else if global.link_name != link_name {
            let earlier = self.session.text(global.link_name);
            let message =
                format_args!("the name is ignored, because the symbol is already '{earlier}'");
            self.session.warn(Warning::Pragmas, pos, message);
        }
    }

    /// The compiler's own calls of a library function go to the symbol that the program declares for it.
    fn rename_library_functions(&mut self) {
        let is_renamed = |global: &&Global| {
            global.link_name != global.name
                && global.linkage == Linkage::External
                && self.types().is_function(global.ty)
                && self.session.library_function(global.name).is_some()
        };
        let renamed = self.unit.globals.values().filter(is_renamed);
        let renamed: Vec<_> =
            renamed.map(|it| (it.name, it.link_name, it.attributes.visibility)).collect();
        for (name, link_name, visibility) in renamed {
            if GENERATED_CALLS.contains(&self.session.bytes(name)) {
                self.unit.renamed_routines.push((name, link_name));
            }
            if let Some(&hidden) = self.library.get(&name) {
                let hidden = &mut self.unit.globals[hidden];
                (hidden.link_name, hidden.attributes.visibility) = (link_name, visibility);
            }
        }
    }

    /// Leaves the `symver` attributes of a definition to the assembler.
    fn add_versions(&mut self, id: GlobalId) {
        let global = &mut self.builder.unit.globals[id];
        let name = self.session.text(global.link_name);
        let versions = self.session.text(global.attributes.versions);
        for version in versions.split_whitespace().collect::<BTreeSet<_>>() {
            global.attributes.marks |= Marks::USED;
            self.builder.unit.top_level_asm.extend(format!(".symver {name}, {version}\n").bytes());
        }
    }

    fn apply_symbol_pragma(&mut self, pragma: SymbolPragma) {
        match pragma {
            SymbolPragma::Rename { name, link_name, pos } => {
                let is_external =
                    |&id: &GlobalId| self.unit.globals[id].linkage == Linkage::External;
                if let Some(global) = self.linked.get(name).filter(is_external) {
                    self.rename(global, link_name, pos);
                }
            }
            SymbolPragma::Weak { name, alias, pos } => {
                let aliased = self.linked.get(alias).map(|target| self.unit.globals[target].ty);
                let declare = || {
                    Some(self.builder.unit.globals.push(Global::new(
                        name,
                        pos,
                        aliased?,
                        Linkage::External,
                    )))
                };
                if let Some(global) = self.linked.get(name).or_else(declare) {
                    self.unit.globals[global].attributes.merge(&Attributes {
                        marks: Marks::WEAK,
                        alias,
                        ..Attributes::default()
                    });
                }
            }
        }
    }
}
