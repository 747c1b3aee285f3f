//! Which calls are of the C library, and what those give for constant data.
//!
//! A name alone means nothing: only what the front end lists in `Module::routine_names` counts.

use keel_ir::fold::mathematics::{self, Folded};
use keel_ir::fold::strings::{self, Answer, Operand};

use keel_ir::{Function, Module, Symbol, SymbolData, SymbolKind, Value};

use super::constant_data::ConstantData;

/// The standard name of the function that a call goes to, if it is the library's.
pub fn callee<'a>(module: &'a Module, function: &Function, call: Value) -> Option<&'a str> {
    let symbol = Some(&module.symbols[function.direct_callee(call)?]).filter(|it| is_import(it))?;
    let (standard, _) = module.routine_names.iter().find(|(_, name)| *name == symbol.name())?;
    let convention = module.signature(function[call].signature()).convention;
    (convention == keel_ir::Convention::Standard).then_some(standard)
}

/// The name of the symbol by which new code may call one of the library's functions.
pub fn symbol_name<'a>(module: &'a Module, caller: &Function, standard: &str) -> Option<&'a str> {
    let name = module.routine_names.get(standard)?;
    // A program that gives the function another name may define it under that name.
    let is_usable = |symbol: Symbol| {
        let data = &module.symbols[symbol];
        let is_redirected = name != standard && data.kind == SymbolKind::Function;
        is_import(data) || is_redirected && !data.linkage.is_local() && symbol != caller.symbol
    };
    module.lookup(name).is_none_or(is_usable).then_some(name)
}

/// Whether new code may call the function, and this module has no part in it.
pub fn is_defined_elsewhere(module: &Module, standard: &str) -> bool {
    let is_elsewhere =
        |name: &String| module.lookup(name).is_none_or(|it| is_import(&module.symbols[it]));
    module.routine_names.get(standard).is_some_and(is_elsewhere)
}

/// A module that defines a function may do so with the very call that it would replace.
fn is_import(symbol: &SymbolData) -> bool {
    symbol.kind == SymbolKind::Function && !symbol.is_defined_here() && !symbol.linkage.is_local()
}

/// What a call gives, if it only measures, compares or searches constant data.
pub fn answer_on_data(module: &Module, function: &Function, call: Value) -> Option<Answer> {
    let arguments = &function.operands(call)[1..];
    ConstantData::at(module, function, *arguments.first()?)?;
    let name = callee(module, function, call)?;
    let operand = |&argument: &Value| match function.ty(argument) {
        keel_ir::Type::Ptr => {
            ConstantData::at(module, function, argument).map(|it| Operand::Bytes(it.bytes()))
        }
        _ => function.as_constant(argument).map(|bits| Operand::Number(bits as u64)),
    };
    let answer =
        strings::evaluate(name, &arguments.iter().map(operand).collect::<Option<Vec<_>>>()?)?;
    let ty = function.ty(call);
    let fits =
        if matches!(answer, Answer::Number(_)) { ty.is_int() } else { ty == keel_ir::Type::Ptr };
    fits.then_some(answer)
}

/// What a call gives, if it is of a mathematical function on constants. It then has no other effect.
pub fn mathematical_result(module: &Module, function: &Function, call: Value) -> Option<Folded> {
    let arguments = &function.operands(call)[1..];
    let constant =
        |&argument: &Value| Some((function.ty(argument), function.as_constant(argument)?));
    constant(arguments.first()?).filter(|(ty, _)| ty.is_float())?;
    let constants: Vec<_> = arguments.iter().map(constant).collect::<Option<_>>()?;
    mathematics::evaluate(callee(module, function, call)?, &constants, function.ty(call))
}
