//! How a pass over functions gets new symbols.
//!
//! No symbol can be added while threads run. So before the pass's stage, its row has [`create`] ask each
//! function what it may want. Symbols are made in the order of the functions, which is the same at any
//! thread count, and the pass looks them up in [`Created`]. Those that it does not use are dropped at the end.

use keel_ir::{Data, Function, Module, Signature, SignatureId, Symbol, SymbolKind, Target};
use rustc_hash::FxHashMap;

use super::{ModuleContext, flat_map};

/// Read-only data, whose address nothing compares: equal ones are one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Constant {
    pub bytes: Vec<u8>,
    pub align: u32,
}

/// A function of another module.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Import {
    pub name: String,
    pub signature: Signature,
}

pub enum Wanted {
    Constant(Constant),
    Import(Import),
}

/// A pass may have come to want more than it asked for; it then leaves the code as it is.
#[derive(Default)]
pub struct Created {
    constants: FxHashMap<Constant, Symbol>,
    imports: FxHashMap<Import, (Symbol, SignatureId)>,
}

impl Created {
    pub fn constant(&self, constant: &Constant) -> Option<Symbol> {
        self.constants.get(constant).copied()
    }

    pub fn import(&self, import: &Import) -> Option<(Symbol, SignatureId)> {
        self.imports.get(import).copied()
    }
}

pub fn create(
    cx: &mut ModuleContext<'_>,
    wanted_by: fn(&Module, &Function, &Target) -> Vec<Wanted>,
) {
    let (module, target) = (&*cx.module, cx.shared.target);
    let functions: Vec<&Function> = module.defined_functions().collect();
    let all = flat_map(cx.pool, &functions, |function| wanted_by(module, function, target));
    let (module, created) = (&mut *cx.module, &mut cx.shared.created);
    for wanted in all {
        match wanted {
            Wanted::Constant(constant) => {
                created.constants.entry(constant).or_insert_with_key(|constant| {
                    module.define_anonymous(Data::constant(constant.bytes.clone(), constant.align))
                });
            }
            Wanted::Import(import) => {
                created.imports.entry(import).or_insert_with_key(|import| {
                    let symbol = module.declare(&import.name, SymbolKind::Function);
                    (symbol, module.add_signature(import.signature.clone()))
                });
            }
        }
    }
}
