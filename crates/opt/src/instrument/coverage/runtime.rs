//! Hands the counters to libgcov, which adds them to the `.gcda` file when the program ends.

use keel_ir::{ByteOrder, Data, DataWriter, Module, Op, Symbol, SymbolKind};

use super::notes::Notes;
use super::{COUNTER, Counted};
use crate::module::initializer::{self, Argument};

/// libgcov's versions of these keep a process from losing its counts, or from writing them twice.
const PROCESS_CALLS: [&str; 7] = ["fork", "execl", "execle", "execlp", "execv", "execve", "execvp"];

/// The counts of arcs are the first kind, and those of values the others.
const COUNTER_KINDS: usize = 8;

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

/// What libgcov is told of one object file.
pub struct Unit<'a> {
    pub functions: &'a [Counted],
    pub counters: Symbol,
    pub data_file: &'a [u8],
    pub notes: &'a Notes,
}

impl Unit<'_> {
    pub fn register(&self, module: &mut Module, order: ByteOrder) {
        let info = module.declare_anonymous();
        let file_name =
            module.define_anonymous(Data::constant([self.data_file, b"\0"].concat(), 1));
        let functions = self.define_functions(module, order, info);

        // `struct gcov_info`. A file with another checksum is replaced, and not added to.
        let (mut record, stamp) = (DataWriter::new(order), self.notes.stamp.into());
        record.int(4, self.notes.version.into()).address(None).int(4, stamp).int(4, stamp);
        record.address(file_name).address(module.declare("__gcov_merge_add", SymbolKind::Function));
        (1..COUNTER_KINDS).for_each(|_| _ = record.address(None));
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
        let mut counter_bytes = 0;
        for function in self.functions {
            let count = function.graph.counted_arcs().count() as u32;
            pointers.address_within(records_symbol, records.begin_struct() as i64);
            records.address(info);
            function.key.words().into_iter().for_each(|word| _ = records.int(4, word.into()));
            records.begin_struct();
            records.int(4, count.into()).address_within(self.counters, counter_bytes);
            counter_bytes += i64::from(count) * i64::from(COUNTER.bytes());
        }
        module.define_data(self.counters, Data::zeroed(counter_bytes as u64, COUNTER.align()));
        module.define_data(records_symbol, records.finish());
        module.define_anonymous(pointers.finish())
    }
}
