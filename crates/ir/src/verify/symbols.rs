//! The rules of symbols and their data.

use super::{Check, VerifyError, error, require};
use crate::{Data, DataTarget, Definition, Label, Linkage, Module, Symbol, SymbolKind};

/// As in gcc. The object file is padded to it.
const MAX_ALIGN: u32 = 1 << 28;

/// Checks everything but the bodies of functions.
pub fn symbols(module: &Module) -> Result<(), VerifyError> {
    for symbol in module.symbols.keys() {
        check_symbol(module, symbol).map_err(|message| error(module, symbol, None, message))?;
    }
    let initializers = module.constructors.iter().chain(&module.destructors);
    for symbol in initializers.map(|entry| entry.function).chain(module.personality) {
        if module.symbols.get(symbol).is_none_or(|data| data.kind != SymbolKind::Function) {
            let message = "a constructor, destructor or personality must be a function".to_owned();
            return Err(error(module, symbol, None, message));
        }
    }
    Ok(())
}

fn check_symbol(module: &Module, symbol: Symbol) -> Check {
    let data = &module.symbols[symbol];
    let is_function = data.kind == SymbolKind::Function;
    for name in [data.name()].into_iter().chain(data.section.as_deref()) {
        require!(
            !name.is_empty() && !name.contains(['\0', '\n']),
            "{name:?} is no name for a symbol or section"
        );
    }
    require!(data.attributes.align <= MAX_ALIGN, "the alignment is above {MAX_ALIGN}");
    let has_body = module.function(symbol).is_some();
    require!(
        has_body == (data.definition == Definition::Function),
        "the body and the definition disagree"
    );
    require!(is_function || !has_body, "only a function has a body");
    match &data.definition {
        Definition::None | Definition::Function => Ok(()),
        Definition::Alias(_) | Definition::Resolver(_) => check_alias(module, symbol),
        Definition::Data(contents) => {
            require!(!is_function, "a function cannot be defined by data");
            let is_zero = contents.relocations.is_empty()
                && contents.chunks.iter().flat_map(|chunk| &chunk.bytes).all(|&byte| byte == 0);
            require!(data.linkage != Linkage::Common || is_zero, "common data must be zero");
            check_data(module, contents)
        }
    }
}

fn check_alias(module: &Module, mut symbol: Symbol) -> Check {
    /// Every alias is followed to its end, which must not take quadratic time.
    const LONGEST_CHAIN: usize = 256;
    for _ in 0..=LONGEST_CHAIN {
        let data = module.symbols.get(symbol).filter(|data| data.is_defined_here());
        match data.ok_or("the symbol that this one stands for is not defined")?.definition {
            Definition::Alias(target) | Definition::Resolver(target) => symbol = target,
            _ => return Ok(()),
        }
    }
    Err(format!("the symbol stands for itself, or starts a chain of over {LONGEST_CHAIN} aliases"))
}

fn check_data(module: &Module, data: &Data) -> Check {
    require!(
        data.align.is_power_of_two() && data.align <= MAX_ALIGN,
        "the alignment is no power of two up to {MAX_ALIGN}"
    );
    check_ranges(
        data.size,
        data.chunks.iter().map(|chunk| (chunk.offset, chunk.bytes.len() as u64)),
    )?;
    check_ranges(data.size, data.relocations.iter().map(|entry| (entry.offset, entry.bytes())))?;
    for relocation in &data.relocations {
        let kind = module.symbols.get(relocation.symbol()).map(|symbol| symbol.kind);
        require!(
            kind.is_some_and(|kind| kind != SymbolKind::ThreadLocal),
            "a relocation's symbol has no fixed address"
        );
        let exists = |label: Label| {
            module.function(relocation.symbol()).is_some_and(|body| body.labels.is_valid(label))
        };
        match relocation.target {
            DataTarget::Symbol(_) => {}
            DataTarget::Label { label, .. } => {
                require!(exists(label), "{label} does not exist");
            }
            DataTarget::LabelDifference { label, base, bytes, .. } => {
                require!(exists(label) && exists(base), "{label} or {base} does not exist");
                require!(matches!(bytes, 1 | 2 | 4 | 8), "a difference cannot take {bytes} bytes");
            }
        }
    }
    Ok(())
}

/// Checks that `(offset, length)` pairs are sorted, disjoint and within `size`.
fn check_ranges(size: u64, ranges: impl Iterator<Item = (u64, u64)>) -> Check {
    let mut end = 0;
    for (offset, length) in ranges {
        require!(end <= offset, "the contents at offset {offset} overlap or are not sorted");
        require!(
            offset <= size && length <= size - offset,
            "the contents at offset {offset} pass the end"
        );
        end = offset + length;
    }
    Ok(())
}
