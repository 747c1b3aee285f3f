//! Makes the constructors and destructors by which a module tells a runtime of itself.

use keel_ir::{
    Flags, FunctionBuilder, Initializer, Linkage, Module, Signature, Symbol, SymbolKind, Type,
    ValueList,
};

#[derive(Clone, Copy)]
pub enum Argument {
    Address(Symbol),
    Count(usize),
}

/// A routine's name, and its arguments.
pub type Call<'c> = (&'c str, &'c [Argument]);

/// Defines a function that makes these calls, and is named after the first.
pub fn define(module: &mut Module, priority: u16, calls: &[Call<'_>]) -> Initializer {
    let mut name = format!("{}.call", calls[0].0);
    while module.lookup(&name).is_some() {
        name.push('_');
    }
    let function = module.declare(&name, SymbolKind::Function);
    module.symbols[function].linkage = Linkage::Internal;
    let signature = module.add_signature(Signature::default());
    let mut builder = FunctionBuilder::new(module, function, signature);
    let mut ins = builder.ins();
    for &(routine, arguments) in calls {
        let value = |argument: &Argument| match *argument {
            Argument::Address(symbol) => ins.symbol_address(module, symbol),
            Argument::Count(count) => ins.int(Type::I64, count as i64),
        };
        let values: ValueList = arguments.iter().map(value).collect();
        let signature =
            module.add_signature(Signature::new(values.iter().map(|&it| ins.ty(it)), None::<Type>));
        let routine = module.declare(routine, SymbolKind::Function);
        let callee = ins.symbol_address(module, routine);
        ins.call(module, signature, callee, &values, Flags::NONE);
    }
    builder.ret(&[]);
    builder.finish(module).expect("it is only calls and a return");
    Initializer { function, priority: Some(priority) }
}
