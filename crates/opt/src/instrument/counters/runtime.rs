//! Hands the counters to libgcov, which adds them to the `.gcda` file when the program ends.

use keel_ir::{ByteOrder, Data, DataWriter, Module, Op, Symbol, SymbolKind};

use super::{COUNTER, Key};
use crate::module::initializer::{self, Argument};

/// libgcov's versions of these keep a process from losing its counts, or from writing them twice.
const PROCESS_CALLS: [&str; 7] = ["fork", "execl", "execle", "execlp", "execv", "execve", "execvp"];

/// The counts of arcs are the first kind, and those of values the others.
const COUNTER_KINDS: usize = 8;
/// The kind that keeps the commonest values of each site. A site has a total, a length, and a list.
const COMMONEST_VALUES: usize = 3;
pub const VALUE_SITE_BYTES: i64 = 3 * COUNTER_BYTES;
const COUNTER_BYTES: i64 = size_of::<u64>() as i64;

/// Below all that programs may ask for, so that their constructors and destructors are counted.
const PRIORITY: u16 = 100;

pub fn wrap_process_calls(module: &mut Module) {
    for name in PROCESS_CALLS {
        let is_foreign = |&symbol: &Symbol| !module.symbols[symbol].is_defined_here();
        let Some(plain) = module.lookup(name).filter(is_foreign) else { continue };
        let wrapper = module.declare(&format!("__gcov_{name}"), SymbolKind::Function);
        for function in module.functions.values_mut().flatten() {
            for call in function.all_values() {
                if function[call].op == Op::Call && function.direct_callee(call) == Some(plain) {
                    let callee = function.symbol_address(wrapper);
                    function.operands_mut(call)[0] = callee;
                }
            }
        }
    }
}

/// libgcov and `gcov` take only the files of their own release.
pub fn version([major, minor]: [u8; 2]) -> u32 {
    u32::from_be_bytes([b'A' + major / 10, b'0' + major % 10, b'0' + minor, b'*'])
}

/// What libgcov is told of one function.
pub struct Record {
    pub key: Key,
    pub arcs: usize,
    pub value_sites: usize,
}

/// What libgcov is told of one object file.
pub struct Unit<'a> {
    /// In the order of their counters.
    pub functions: &'a [Record],
    pub counters: Symbol,
    pub value_counters: Option<Symbol>,
    pub data_file: &'a [u8],
    pub version: u32,
    pub stamp: u32,
    /// A file with another is replaced, and not added to.
    pub checksum: u32,
}

impl Unit<'_> {
    pub fn register(&self, module: &mut Module, order: ByteOrder) {
        let info = module.declare_anonymous();
        let file_name =
            module.define_anonymous(Data::constant([self.data_file, b"\0"].concat(), 1));
        let functions = self.define_functions(module, order, info);

        // `struct gcov_info`, with a routine for each kind of counters that the unit has.
        let mut record = DataWriter::new(order);
        record.int(4, self.version.into()).address(None);
        record.int(4, self.stamp.into()).int(4, self.checksum.into()).address(file_name);
        let mut mergers = [None; COUNTER_KINDS];
        mergers[0] = Some("__gcov_merge_add");
        mergers[COMMONEST_VALUES] = self.value_counters.map(|_| "__gcov_merge_topn");
        for merger in mergers {
            record.address(merger.map(|name| module.declare(name, SymbolKind::Function)));
        }
        record.int(4, self.functions.len() as u64).address(functions);
        module.define_data(info, record.finish());

        let constructor =
            initializer::define(module, PRIORITY, &[("__gcov_init", &[Argument::Address(info)])]);
        module.constructors.push(constructor);
        let destructor = initializer::define(module, PRIORITY, &[("__gcov_exit", &[])]);
        module.destructors.push(destructor);
    }

    /// Defines the counters, and a `struct gcov_fn_info` for each function. Gives the array of pointers to those.
    fn define_functions(&self, module: &mut Module, order: ByteOrder, info: Symbol) -> Symbol {
        let records_symbol = module.declare_anonymous();
        let (mut records, mut pointers) = (DataWriter::new(order), DataWriter::new(order));
        // Each with the bytes that are taken of it.
        let arrays = [self.counters].into_iter().chain(self.value_counters);
        let mut arrays: Vec<(Symbol, i64)> = arrays.map(|array| (array, 0)).collect();
        for function in self.functions {
            pointers.address_within(records_symbol, records.begin_struct() as i64);
            records.address(info);
            function.key.words().into_iter().for_each(|word| _ = records.int(4, word.into()));
            let sizes = [
                function.arcs as i64 * COUNTER_BYTES,
                function.value_sites as i64 * VALUE_SITE_BYTES,
            ];
            for ((array, taken), bytes) in arrays.iter_mut().zip(sizes) {
                records.begin_struct();
                records.int(4, (bytes / COUNTER_BYTES) as u64).address_within(*array, *taken);
                *taken += bytes;
            }
        }
        for (array, bytes) in arrays {
            module.define_data(array, Data::zeroed(bytes as u64, COUNTER.align()));
        }
        module.define_data(records_symbol, records.finish());
        module.define_anonymous(pointers.finish())
    }
}
