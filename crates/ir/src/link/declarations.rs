//! Finds the external symbols that modules declare with different types.

use rustc_hash::FxHashMap;

use crate::{DeclaredType, Module, SymbolData};

/// One module's account of a symbol.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub module: &'a Module,
    pub symbol: &'a SymbolData,
    pub ty: &'a DeclaredType,
}

impl Declaration<'_> {
    /// `file:line:column`, or else the module's name.
    pub fn place(&self) -> String {
        let position = self.symbol.position.expand();
        position.map_or_else(|| self.module.name.clone(), |it| self.module.sources.describe(it))
    }
}

/// A declaration, and one that it does not agree with: the definition, if there is one.
pub struct Mismatch<'a> {
    pub found: Declaration<'a>,
    pub expected: Declaration<'a>,
}

/// Among the symbols that have a [`SymbolData::declared_type`].
pub fn mismatches<'a>(modules: impl IntoIterator<Item = &'a Module>) -> Vec<Mismatch<'a>> {
    let declarations = modules.into_iter().flat_map(|module| {
        let external = module.symbols.values().filter(|it| !it.linkage.is_local());
        external.filter_map(move |symbol| {
            Some(Declaration { module, symbol, ty: symbol.declared_type.as_ref()? })
        })
    });
    let (definitions, references): (Vec<_>, Vec<_>) =
        declarations.partition(|it| it.symbol.is_defined_here());
    let (mut first, mut mismatches) = (FxHashMap::default(), Vec::new());
    for found in definitions.into_iter().chain(references) {
        let expected: Declaration<'_> = *first.entry(found.symbol.name()).or_insert(found);
        let (own, other) = (&found.ty.shape, &expected.ty.shape);
        if !own.starts_with(other) && !other.starts_with(own) {
            mismatches.push(Mismatch { found, expected });
        }
    }
    mismatches
}
