//! Which calls are of the C library, and what those give for constant data.
//!
//! A name alone means nothing: only what the front end lists in `Module::routine_names` counts.

use std::cmp::Ordering;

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

/// What a call gives, if it only measures or compares constant data.
pub fn constant_result(module: &Module, function: &Function, call: Value) -> Option<i64> {
    let arguments = &function.operands(call)[1..];
    if !function.ty(call).is_int() {
        return None;
    }
    let data = |address: Value| ConstantData::at(module, function, address);
    let limit = |count: Value| usize::try_from(function.as_constant(count)?).ok();
    let first = data(*arguments.first()?)?;
    let order = match (callee(module, function, call)?, arguments) {
        ("strlen", [_]) => return Some(first.text()?.len() as i64),
        ("strcmp", &[_, second]) => compare(first, data(second)?, usize::MAX, End::AtZero),
        ("strncmp", &[_, second, count]) => {
            compare(first, data(second)?, limit(count)?, End::AtZero)
        }
        ("memcmp" | "bcmp", &[_, second, count]) => {
            compare(first, data(second)?, limit(count)?, End::AtLimit)
        }
        _ => None,
    };
    order.map(|order| order as i64)
}

#[derive(PartialEq)]
enum End {
    AtZero,
    AtLimit,
}

fn compare(
    left: ConstantData<'_>,
    right: ConstantData<'_>,
    limit: usize,
    end: End,
) -> Option<Ordering> {
    let mut pairs = left.bytes().zip(right.bytes());
    for _ in 0..limit {
        let (a, b) = pairs.next()?;
        if a != b || (a == 0 && end == End::AtZero) {
            return Some(a.cmp(&b));
        }
    }
    Some(Ordering::Equal)
}
