//! A module: the symbols of one object file, their definitions, and the tables that they share.

mod classes;
mod data;
mod profile;
mod signature;
mod sources;
mod symbol;

use std::collections::BTreeMap;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

pub use classes::Member;
pub use data::{Chunk, Data, DataRelocation, DataTarget, DataWriter};
pub use profile::Profile;
pub use signature::{Aggregate, Convention, Extension, Field, Param, Scalar, Signature};
pub use sources::{LineColumn, Sources};
pub use symbol::{
    DeclaredType, Definition, Exemptions, FunctionAttributes, Inlining, Linkage, SymbolData,
    SymbolKind, TlsModel, Visibility, ZeroedKind, Zeroing,
};

use crate::debug::DebugInfo;
use crate::{AggregateId, Function, Node, SignatureId, Symbol, Type};

/// What kind of file the code will be linked into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RelocationModel {
    /// An executable at a fixed address.
    Static,
    /// A position-independent executable.
    #[default]
    Pie,
    /// A shared library.
    Pic,
}

/// A function that runs before `main` or after it. Constructors with a lower priority run first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Initializer {
    pub function: Symbol,
    pub priority: Option<u16>,
}

/// A register in which no function of the module keeps anything of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixedRegister {
    /// As inline assembly names it.
    pub name: String,
    /// An undefined symbol that stands for it. Its only use is as the whole address of volatile
    /// loads and stores, which read and write the register.
    pub variable: Option<Symbol>,
}

/// One of the target's own instructions, by the name that the target gives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instruction {
    pub name: String,
    pub results: Vec<Type>,
}

impl Instruction {
    /// The type of its node.
    pub fn node_type(&self) -> Type {
        self.results.iter().copied().reduce(|_, _| Type::Tuple).unwrap_or(Type::Void)
    }
}

/// The functions and data of one object file, or of one addition to a JIT.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Module {
    /// The name of the source file, for the object's symbol table.
    pub name: String,
    pub relocation_model: RelocationModel,
    /// In a shared library, assume that a definition that replaces ours does the same thing.
    pub ignore_interposition: bool,
    /// A symbol that another module defines may have the address zero.
    pub symbols_at_null: bool,
    /// Its code writes other code on the stack and runs that, so the object asks the linker to allow it.
    pub executable_stack: bool,
    /// An object of more bytes than this, or of an unknown size, may lie too far away for a relative address.
    pub largest_near_object: Option<u64>,
    pub sources: Sources,
    /// The text form leaves this out.
    pub debug: Option<Box<DebugInfo>>,
    /// The routine that the unwinder calls for each frame with exception edges. By default it is
    /// libgcc's `__gcc_personality_v0`, which runs them as cleanups, and catches nothing.
    pub personality: Option<Symbol>,
    /// Functions of the C library, by their standard names, with the names of their symbols. Passes may
    /// fold calls of these, and make new ones. `memcpy`, `memmove` and `memset` are called even if unlisted.
    pub routine_names: BTreeMap<String, String>,
    pub fixed_registers: Vec<FixedRegister>,
    pub constructors: Vec<Initializer>,
    pub destructors: Vec<Initializer>,
    /// Assembly outside any function, passed on as it is.
    pub top_level_asm: Vec<u8>,
    /// An object file mentions an undefined symbol only if something refers to it.
    pub symbols: PrimaryMap<Symbol, SymbolData>,
    /// The body of each symbol whose definition is [`Definition::Function`].
    #[doc(hidden)]
    #[serde(with = "crate::binary::sparse")]
    pub functions: SecondaryMap<Symbol, Option<Box<Function>>>,
    pub aggregates: PrimaryMap<AggregateId, Aggregate>,
    signatures: PrimaryMap<SignatureId, Signature>,
    /// Entry `n` is the parent of class `n + 1`; a parent's number is below its children's.
    classes: Vec<classes::Class>,
    #[serde(skip)]
    symbol_ids: FxHashMap<String, Symbol>,
    #[serde(skip)]
    signature_ids: FxHashMap<Signature, SignatureId>,
    #[serde(skip)]
    aggregate_ids: FxHashMap<Aggregate, AggregateId>,
    pub(crate) instructions: IndexSet<Instruction, FxBuildHasher>,
    pub(crate) has_checks: bool,
}

impl Module {
    pub fn new(name: impl Into<String>) -> Module {
        Module { name: name.into(), ..Module::default() }
    }

    /// Fills the tables that the binary form leaves out.
    pub(crate) fn index(&mut self) {
        self.symbol_ids = self.symbols.iter().map(|(id, it)| (it.name().to_owned(), id)).collect();
        self.signature_ids = self.signatures.iter().map(|(id, it)| (it.clone(), id)).collect();
        self.aggregate_ids = self.aggregates.iter().map(|(id, it)| (it.clone(), id)).collect();
        self.functions.values_mut().flatten().for_each(|function| function.index_leaves());
    }

    /// The symbol of this name, which starts out external and undefined if it is new.
    pub fn declare(&mut self, name: &str, kind: SymbolKind) -> Symbol {
        if let Some(symbol) = self.lookup(name) {
            return symbol;
        }
        let symbol = self.symbols.push(SymbolData::new(name, kind));
        self.symbol_ids.insert(name.to_owned(), symbol);
        symbol
    }

    /// A new data symbol that the object's symbol table does not list, as for a string literal.
    pub fn declare_anonymous(&mut self) -> Symbol {
        let mut number = self.symbols.len();
        while self.lookup(&format!(".L{number}")).is_some() {
            number += 1;
        }
        let symbol = self.declare(&format!(".L{number}"), SymbolKind::Data);
        self.symbols[symbol].linkage = Linkage::Private;
        symbol
    }

    /// Gives the `data` of the nodes that stand for this instruction.
    pub(crate) fn add_instruction(&mut self, instruction: Instruction) -> u32 {
        self.instructions.insert_full(instruction).0 as u32
    }

    /// Of an `Instruction` or `EffectInstruction`.
    pub fn instruction(&self, node: &Node) -> &Instruction {
        &self.instructions[node.data as usize]
    }

    /// The name of that instruction.
    pub fn instruction_name(&self, node: &Node) -> &str {
        &self.instruction(node).name
    }

    pub fn lookup(&self, name: &str) -> Option<Symbol> {
        self.symbol_ids.get(name).copied()
    }

    /// Makes a definition local, because nothing outside the module refers to it. The optimizer then
    /// knows all its uses.
    pub fn internalize(&mut self, symbol: Symbol) {
        let data = &mut self.symbols[symbol];
        if data.is_defined_here() && !data.linkage.is_local() {
            (data.linkage, data.visibility) = (Linkage::Internal, Visibility::Default);
            data.is_internalized = true;
        }
    }

    pub fn define_data(&mut self, symbol: Symbol, data: Data) {
        self.symbols[symbol].definition = Definition::Data(data);
    }

    /// Defines data under a new name that the object's symbol table does not list.
    pub fn define_anonymous(&mut self, data: Data) -> Symbol {
        let symbol = self.declare_anonymous();
        self.define_data(symbol, data);
        symbol
    }

    /// Whether any function was given an [`Op::Check`](crate::Op::Check).
    pub fn has_checks(&self) -> bool {
        self.has_checks
    }

    pub fn add_signature(&mut self, signature: Signature) -> SignatureId {
        let entry = self.signature_ids.entry(signature);
        *entry.or_insert_with_key(|signature| self.signatures.push(signature.clone()))
    }

    #[inline]
    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id]
    }

    /// Every signature that has been added.
    pub fn signatures(&self) -> impl ExactSizeIterator<Item = (SignatureId, &Signature)> {
        self.signatures.iter()
    }

    pub fn add_aggregate(&mut self, aggregate: Aggregate) -> AggregateId {
        let entry = self.aggregate_ids.entry(aggregate);
        *entry.or_insert_with_key(|aggregate| self.aggregates.push(aggregate.clone()))
    }

    /// Whether the symbol is sure to end up in the same executable or library as this module.
    pub fn binds_locally(&self, symbol: Symbol) -> bool {
        let data = &self.symbols[symbol];
        if data.linkage.is_local() {
            return true;
        }
        if self.is_resolved_at_load(symbol) {
            return false;
        }
        match (data.is_defined_here(), data.visibility) {
            (true, Visibility::Default) => self.relocation_model != RelocationModel::Pic,
            (true, _) => true,
            (false, Visibility::Default) => false,
            (false, _) => data.linkage != Linkage::Weak,
        }
    }

    pub fn is_resolved_at_load(&self, symbol: Symbol) -> bool {
        matches!(self.symbols[symbol].definition, Definition::Resolver(_))
    }

    /// Whether an object may lie beyond the reach of a relative address. A private one has no entry
    /// in the offset table, and so must not.
    pub fn is_far(&self, symbol: Symbol) -> bool {
        let (Some(largest), mut data) = (self.largest_near_object, &self.symbols[symbol]) else {
            return false;
        };
        if data.kind != SymbolKind::Data || data.linkage == Linkage::Private {
            return false;
        }
        while let Definition::Alias(target) = data.definition {
            data = &self.symbols[target];
        }
        !matches!(&data.definition, Definition::Data(contents) if contents.size <= largest)
    }

    /// Whether code can reach the symbol by a relative address.
    pub fn is_within_reach(&self, symbol: Symbol) -> bool {
        self.binds_locally(symbol) && !self.is_far(symbol)
    }

    /// Whether the symbol's address may be zero.
    pub fn may_be_null(&self, symbol: Symbol) -> bool {
        let data = &self.symbols[symbol];
        data.linkage == Linkage::Weak || (self.symbols_at_null && !data.is_defined_here())
    }

    /// Whether a definition with another meaning may replace this one, at link time or load time.
    pub fn is_interposable(&self, symbol: Symbol) -> bool {
        let data = &self.symbols[symbol];
        match data.linkage {
            _ if data.attributes.opaque => true,
            Linkage::Private | Linkage::Internal | Linkage::InlineOnly => false,
            Linkage::Weak | Linkage::Common => true,
            Linkage::External => !self.binds_locally(symbol) && !self.ignore_interposition,
        }
    }
}

/// The bodies of functions, which embedders make with a builder and never see.
#[doc(hidden)]
impl Module {
    pub fn define_function(&mut self, function: Function) {
        let symbol = function.symbol;
        self.symbols[symbol].definition = Definition::Function;
        self.functions[symbol] = Some(Box::new(function));
    }

    pub fn function(&self, symbol: Symbol) -> Option<&Function> {
        self.functions[symbol].as_deref()
    }

    /// The functions that have a body, in the order of their symbols.
    pub fn defined_functions(&self) -> impl Iterator<Item = &Function> {
        self.functions.values().filter_map(Option::as_deref)
    }
}
