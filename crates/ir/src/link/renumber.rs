//! Translates one module's handles into those of the linked module.

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{EntityRef, PrimaryMap};

use super::classes::SharedClasses;
use crate::debug::Atom;
use crate::{
    AggregateId, AliasClass, DataTarget, Definition, Function, Location, Module, Node, Op, Param,
    Signature, SignatureId, Symbol, SymbolData,
};

/// How many entries come before those of a table that is appended to another.
#[derive(Clone, Copy, Default)]
pub struct Shift(usize);

impl Shift {
    pub fn past<K: EntityRef, V>(table: &PrimaryMap<K, V>) -> Shift {
        Shift(table.len())
    }

    pub fn apply<K: EntityRef>(self, handle: &mut K) {
        *handle = K::new(handle.index() + self.0);
    }

    pub fn apply_each<'a, K: EntityRef + 'a>(self, handles: impl IntoIterator<Item = &'a mut K>) {
        handles.into_iter().for_each(|handle| self.apply(handle));
    }

    pub fn apply_packed<K: EntityRef + ReservedValue>(self, handle: &mut PackedOption<K>) {
        *handle = handle.map(|it| K::new(it.index() + self.0)).into();
    }
}

#[derive(Clone, Copy)]
pub struct SourceShifts {
    pub files: Shift,
    pub positions: Shift,
    pub names: Shift,
}

#[derive(Clone, Copy, Default)]
pub struct DebugShifts {
    pub types: Shift,
    pub variables: Shift,
    pub scopes: Shift,
}

/// Each list is by the old handle.
pub struct Renumbering {
    symbols: Vec<Symbol>,
    signatures: Vec<SignatureId>,
    aggregates: Vec<AggregateId>,
    instructions: Vec<u32>,
    classes: Vec<AliasClass>,
    pub sources: SourceShifts,
    pub debug: DebugShifts,
}

impl Renumbering {
    /// Adds the module's tables to those of `linked`, all but the debug information's.
    pub fn new(
        module: &mut Module,
        linked: &mut Module,
        classes: &mut SharedClasses,
        symbols: Vec<Symbol>,
    ) -> Renumbering {
        let aggregates: Vec<_> =
            module.aggregates.values().map(|it| linked.add_aggregate(it.clone())).collect();
        let signatures = module
            .signatures()
            .map(|(_, it)| linked.add_signature(with_aggregates(it, &aggregates)))
            .collect();
        let debug = linked.debug.as_ref().map_or_else(DebugShifts::default, |info| DebugShifts {
            types: Shift::past(&info.types),
            variables: Shift::past(&info.variables),
            scopes: Shift::past(&info.scopes),
        });
        Renumbering {
            symbols,
            signatures,
            aggregates,
            instructions: module
                .instructions
                .iter()
                .map(|it| linked.add_instruction(it.clone()))
                .collect(),
            classes: classes.add(module, linked),
            sources: linked.sources.append(std::mem::take(&mut module.sources), debug.scopes),
            debug,
        }
    }

    pub fn symbol(&self, old: Symbol) -> Symbol {
        self.symbols[old.index()]
    }

    pub fn symbol_data(&self, data: &mut SymbolData) {
        self.sources.positions.apply_packed(&mut data.position);
        match &mut data.definition {
            Definition::Alias(target) | Definition::Resolver(target) => {
                *target = self.symbol(*target)
            }
            Definition::Data(contents) => {
                for relocation in &mut contents.relocations {
                    let (DataTarget::Symbol(symbol)
                    | DataTarget::Label { function: symbol, .. }
                    | DataTarget::LabelDifference { function: symbol, .. }) =
                        &mut relocation.target;
                    *symbol = self.symbol(*symbol);
                }
            }
            Definition::None | Definition::Function => {}
        }
    }

    pub fn function(&self, function: &mut Function) {
        function.symbol = self.symbol(function.symbol);
        function.signature = self.signatures[function.signature.index()];
        function.rewrite_nodes(|node, location| {
            self.node(node);
            self.location(location);
        });
        function
            .slots
            .values_mut()
            .for_each(|slot| self.sources.names.apply_packed(&mut slot.name));
        for site in function.inline_sites.values_mut() {
            site.callee = self.symbol(site.callee);
            self.location(&mut site.call);
        }
        if let Some(outline) = &mut function.outline {
            let landmarks = outline.landmarks.iter_mut().filter_map(|it| it.position.as_mut());
            self.sources
                .positions
                .apply_each(landmarks.chain([&mut outline.start, &mut outline.end]));
        }
        self.bindings(function);
    }

    fn node(&self, node: &mut Node) {
        let old = node.data as usize;
        match node.op {
            Op::SymbolAddress | Op::ThreadLocalAddress => node.data = self.symbols[old].as_u32(),
            Op::Call => node.data = self.signatures[old].as_u32(),
            Op::VaArg => node.data = self.aggregates[old].as_u32(),
            Op::Instruction | Op::EffectInstruction => node.data = self.instructions[old],
            Op::Load | Op::Store => {
                let mut access = node.access();
                access.class = self.classes[usize::from(access.class.0)];
                *node = node.with_access(access);
            }
            _ => {}
        }
    }

    fn location(&self, location: &mut Location) {
        self.sources.positions.apply_packed(&mut location.position);
    }

    fn bindings(&self, function: &mut Function) {
        let homes = function.bindings.homes.iter_mut();
        self.debug.variables.apply_each(homes.map(|home| &mut home.instance.variable));
        for binding in function.bindings.all.values_mut() {
            self.debug.variables.apply(&mut binding.instance.variable);
            for atom in binding.formula.atoms_mut() {
                if let Atom::Symbol(symbol) = atom {
                    *symbol = self.symbol(*symbol);
                }
            }
        }
    }
}

fn with_aggregates(signature: &Signature, aggregates: &[AggregateId]) -> Signature {
    let mut signature = signature.clone();
    for param in &mut signature.params {
        if let Param::Aggregate(id) | Param::AggregateResult(id) = param {
            *id = aggregates[id.index()];
        }
    }
    signature
}
