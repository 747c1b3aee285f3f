//! The tables of traps and of roots, as data of the module. An entry is an address and a 64-bit number.

use keel_compiled::CompiledFunction;
use keel_ir::{ByteOrder, Chunk, Data, DataRelocation, DataTarget, Label, Module};

use crate::generate::Generated;

/// With names like these, the linker defines `__start_NAME` and `__stop_NAME`.
pub(crate) const TRAPS_SECTION: &str = "keel_traps";
pub(crate) const ROOTS_SECTION: &str = "keel_roots";

const WORD_BYTES: u32 = 8;

pub(crate) fn define(module: &mut Module, generated: &Generated, order: ByteOrder) {
    define_table(module, TRAPS_SECTION, table(generated, order, |function| &function.traps));
    define_table(module, ROOTS_SECTION, table(generated, order, |function| &function.roots));
}

fn table(
    generated: &Generated,
    order: ByteOrder,
    entries: impl Fn(&CompiledFunction) -> &[(Label, i64)],
) -> Data {
    let (mut bytes, mut data) = (Vec::new(), Data::zeroed(0, WORD_BYTES));
    for (function, compiled) in generated.functions.iter() {
        for &(label, number) in compiled.iter().flat_map(&entries) {
            let target = DataTarget::Label { function, label };
            data.relocations.push(DataRelocation { offset: bytes.len() as u64, target, addend: 0 });
            bytes.extend([0; WORD_BYTES as usize]);
            bytes.extend(match order {
                ByteOrder::Little => number.to_le_bytes(),
                ByteOrder::Big => number.to_be_bytes(),
            });
        }
    }
    data.size = bytes.len() as u64;
    data.chunks.push(Chunk { offset: 0, bytes });
    data
}

fn define_table(module: &mut Module, section: &str, data: Data) {
    if data.size > 0 {
        let symbol = module.declare_anonymous();
        module.symbols[symbol].section = Some(section.to_owned());
        module.define_data(symbol, data);
    }
}
