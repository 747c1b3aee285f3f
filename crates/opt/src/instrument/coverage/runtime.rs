//! Hands the counters to libgcov, which adds them to the `.gcda` file when the program ends.

use keel_ir::{
    ByteOrder, Chunk, Data, DataRelocation, DataTarget, Flags, FunctionBuilder, Initializer,
    Linkage, Module, Op, Signature, Symbol, SymbolKind, Type,
};

use super::notes::Notes;
use super::{COUNTER, Counted};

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

/// Lays out one of libgcov's structs, a member at a time.
struct Record {
    order: ByteOrder,
    bytes: Vec<u8>,
    relocations: Vec<DataRelocation>,
}

impl Record {
    fn new(order: ByteOrder) -> Record {
        Record { order, bytes: Vec::new(), relocations: Vec::new() }
    }

    fn word(&mut self, word: u32) {
        self.bytes.extend(match self.order {
            ByteOrder::Little => word.to_le_bytes(),
            ByteOrder::Big => word.to_be_bytes(),
        });
    }

    fn align(&mut self) {
        self.bytes.resize(self.bytes.len().next_multiple_of(Type::Ptr.align() as usize), 0);
    }

    fn null(&mut self) {
        self.align();
        self.bytes.extend(0u64.to_ne_bytes());
    }

    fn pointer(&mut self, symbol: Symbol, addend: i64) {
        self.align();
        let (offset, target) = (self.bytes.len() as u64, DataTarget::Symbol(symbol));
        self.relocations.push(DataRelocation { offset, target, addend });
        self.null();
    }

    fn define(self, module: &mut Module, symbol: Symbol) {
        let mut data = Data::zeroed(self.bytes.len() as u64, Type::Ptr.align());
        data.chunks = vec![Chunk { offset: 0, bytes: self.bytes }];
        data.relocations = self.relocations;
        module.define_data(symbol, data);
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
        let [info, file_name] = [(); 2].map(|()| module.declare_anonymous());
        module.define_data(file_name, Data::constant([self.data_file, b"\0"].concat(), 1));
        let functions = self.define_functions(module, order, info);

        // `struct gcov_info`. A file with another checksum is replaced, and not added to.
        let mut record = Record::new(order);
        record.word(self.notes.version);
        record.null();
        record.word(self.notes.stamp);
        record.word(self.notes.stamp);
        record.pointer(file_name, 0);
        record.pointer(module.declare("__gcov_merge_add", SymbolKind::Function), 0);
        (1..COUNTER_KINDS).for_each(|_| record.null());
        record.word(self.functions.len() as u32);
        record.pointer(functions, 0);
        record.define(module, info);

        let constructor = define_caller(module, "__gcov_init", Some(info));
        module.constructors.push(constructor);
        let destructor = define_caller(module, "__gcov_exit", None);
        module.destructors.push(destructor);
    }

    /// Defines the counters, and a `struct gcov_fn_info` for each function. Gives the array of pointers to those.
    fn define_functions(&self, module: &mut Module, order: ByteOrder, info: Symbol) -> Symbol {
        let [records_symbol, pointers_symbol] = [(); 2].map(|()| module.declare_anonymous());
        let (mut records, mut pointers) = (Record::new(order), Record::new(order));
        let mut counter_bytes = 0;
        for function in self.functions {
            let count = function.graph.counted_arcs().count() as u32;
            pointers.pointer(records_symbol, records.bytes.len() as i64);
            records.pointer(info, 0);
            function.key.words().into_iter().for_each(|word| records.word(word));
            records.align();
            records.word(count);
            records.pointer(self.counters, counter_bytes);
            counter_bytes += i64::from(count) * i64::from(COUNTER.bytes());
        }
        module.define_data(self.counters, Data::zeroed(counter_bytes as u64, COUNTER.align()));
        records.define(module, records_symbol);
        pointers.define(module, pointers_symbol);
        pointers_symbol
    }
}

/// A function that only calls a routine of libgcov.
fn define_caller(module: &mut Module, routine: &str, argument: Option<Symbol>) -> Initializer {
    let function = module.declare(&format!("{routine}.call"), SymbolKind::Function);
    module.symbols[function].linkage = Linkage::Internal;
    let routine = module.declare(routine, SymbolKind::Function);
    let own_signature = module.add_signature(Signature::default());
    let signature = module.add_signature(Signature::new(argument.map(|_| Type::Ptr), None::<Type>));
    let mut builder = FunctionBuilder::new(module, function, own_signature);
    let callee = builder.ins().symbol_address(module, routine);
    let argument = argument.map(|symbol| builder.ins().symbol_address(module, symbol));
    builder.ins().call(module, signature, callee, argument.as_slice(), Flags::NONE);
    builder.ret(&[]);
    builder.finish(module).expect("it is one call and a return");
    Initializer { function, priority: Some(PRIORITY) }
}
