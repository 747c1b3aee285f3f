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
    },
}

impl Checker<'_> {
    /// Ends the translation unit.
    pub fn finish(mut self) -> Result<Unit> {
        for pragma in std::mem::take(&mut self.symbol_pragmas) {
            self.apply_symbol_pragma(pragma);
        }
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
            let global = &mut self.unit.globals[id];
            global.ty = ty;
            if global.is_defined_here(self.session.gnu89_inline()) || global.is_alias() {
                global.attributes.visibility.get_or_insert(default_visibility);
                self.add_versions(id);
            }
        }
        self.report_inline_violations();
        self.lint_unit();
        Ok(self.unit)
    }

    /// Leaves the `symver` attributes of a definition to the assembler.
    fn add_versions(&mut self, id: GlobalId) {
        let global = &mut self.unit.globals[id];
        let name = self.session.text(global.link_name);
        let versions = self.session.text(global.attributes.versions);
        for version in versions.split_whitespace().collect::<BTreeSet<_>>() {
            global.attributes.marks |= Marks::USED;
            self.unit.top_level_asm.extend(format!(".symver {name}, {version}\n").bytes());
        }
    }

    fn apply_symbol_pragma(&mut self, pragma: SymbolPragma) {
        match pragma {
            SymbolPragma::Rename { name, link_name } => {
                if let Some(global) = self.linked.get(name) {
                    self.unit.globals[global].link_name = link_name;
                }
            }
            SymbolPragma::Weak { name, alias, pos } => {
                let aliased = self.linked.get(alias).map(|target| self.unit.globals[target].ty);
                let declare = || {
                    Some(self.unit.globals.push(Global::new(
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
