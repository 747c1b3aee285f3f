//! Fits a module for loading at any address, with no help from the system's dynamic loader.

use keel_emit::memory::LoadError;
use keel_ir::{Chunk, RelocationModel, Signature, Symbol, SymbolKind, Type, Visibility};
use keel_ir::{Data, DataRelocation, DataTarget, Definition, Flags, Linkage, Module, Op};
use rustc_hash::FxHashMap;

use crate::Error;

/// libgcc's routine that gives a thread its copy of the variable that a descriptor describes.
const THREAD_ADDRESS: &str = "__emutls_get_address";

/// A descriptor is four words: size, alignment, one for libgcc, and the initial contents' address.
const WORD_BYTES: u64 = 8;

pub fn for_memory(module: &mut Module) -> Result<(), Error> {
    emulate_thread_locals(module);
    module.relocation_model = RelocationModel::Pic;
    module.ignore_interposition = true;
    for symbol in module.symbols.values_mut() {
        if matches!(symbol.definition, Definition::Resolver(_)) {
            let what = format!("the indirect function '{}'", symbol.name());
            return Err(LoadError::Unsupported(what).into());
        }
        if symbol.linkage == Linkage::Common {
            symbol.linkage = Linkage::Weak;
        }
        // Data that nothing can replace is reached directly. A function's address is its entry.
        let is_final = symbol.kind == SymbolKind::Data
            && symbol.linkage == Linkage::External
            && symbol.is_defined_here();
        symbol.visibility = if is_final { Visibility::Protected } else { Visibility::Default };
    }
    Ok(())
}

/// Only the dynamic loader can add to a thread's real storage.
fn emulate_thread_locals(module: &mut Module) {
    let symbols = module.symbols.iter().filter(|(_, data)| data.kind == SymbolKind::ThreadLocal);
    let symbols: Vec<Symbol> = symbols.map(|(symbol, _)| symbol).collect();
    if symbols.is_empty() {
        return;
    }
    let descriptors: FxHashMap<Symbol, Symbol> =
        symbols.iter().map(|&symbol| (symbol, declare_descriptor(module, symbol))).collect();
    for symbol in symbols {
        let definition = match std::mem::take(&mut module.symbols[symbol].definition) {
            Definition::Data(contents) => Definition::Data(describe(module, contents)),
            Definition::Alias(other) => {
                Definition::Alias(*descriptors.get(&other).unwrap_or(&other))
            }
            other => other,
        };
        module.symbols[descriptors[&symbol]].definition = definition;
    }

    let routine = module.declare(THREAD_ADDRESS, SymbolKind::Function);
    let signature = module.add_signature(Signature::new([Type::Ptr], [Type::Ptr]));
    for function in module.functions.values_mut().flatten() {
        for value in function.all_values() {
            if function[value].op == Op::ThreadLocalAddress {
                let descriptor = descriptors[&function[value].symbol()];
                let operands = [routine, descriptor].map(|it| function.symbol_address(it));
                let call = function.list_node(Op::Call, Type::Ptr, operands);
                let flags = Flags::NO_READ | Flags::NO_WRITE | Flags::WILL_RETURN;
                function[value] = call.with_data(signature.as_u32()).with_flags(flags);
            }
        }
    }
}

fn declare_descriptor(module: &mut Module, variable: Symbol) -> Symbol {
    let name = format!("__emutls_v.{}", module.symbols[variable].name());
    let descriptor = module.declare(&name, SymbolKind::Data);
    module.symbols[descriptor].linkage = module.symbols[variable].linkage;
    // libgcc writes it, though the calls promise that nothing visible changes.
    module.symbols[descriptor].used = true;
    descriptor
}

fn describe(module: &mut Module, mut contents: Data) -> Data {
    let bytes = [contents.size, contents.align.into()].map(u64::to_le_bytes).concat();
    let mut descriptor = Data::zeroed(4 * WORD_BYTES, WORD_BYTES as u32);
    descriptor.chunks.push(Chunk { offset: 0, bytes });
    if !contents.chunks.is_empty() || !contents.relocations.is_empty() {
        let template = module.declare_anonymous();
        contents.read_only = true;
        module.define_data(template, contents);
        let target = DataTarget::Symbol(template);
        descriptor.relocations.push(DataRelocation { offset: 3 * WORD_BYTES, target, addend: 0 });
    }
    descriptor
}
