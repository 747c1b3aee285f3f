//! A function of a sanitizer's or a profiler's runtime.

use keel_ir::{
    Cursor, Flags, Module, Op, Signature, SignatureId, Symbol, SymbolKind, Type, Value, ValueList,
};

use crate::Error;

/// The sizes of the accesses for which the runtimes have routines of their own.
pub const SIZES: [u32; 5] = [1, 2, 4, 8, 16];

/// The index among those of an access, if it is as aligned as they expect.
pub fn size_class(size: u32, align: u32) -> Option<usize> {
    SIZES.iter().position(|&it| it == size).filter(|_| align >= size.min(Type::I64.bytes()))
}

#[derive(Clone, Copy)]
pub struct Routine {
    symbol: Symbol,
    signature: SignatureId,
}

impl Routine {
    pub fn declare(
        module: &mut Module,
        name: &str,
        params: &[Type],
        result: Option<Type>,
    ) -> Result<Routine, Error> {
        let signature = module.add_signature(Signature::new(params.iter().copied(), result));
        Ok(Routine { symbol: declare_symbol(module, name, SymbolKind::Function)?, signature })
    }

    /// One for each of these sizes, which stands for the `#` in the name.
    pub fn family(
        module: &mut Module,
        name: &str,
        sizes: impl IntoIterator<Item = u32>,
        params: &[Type],
        result: Option<Type>,
    ) -> Result<Vec<Routine>, Error> {
        let declare = |size: u32| {
            Routine::declare(module, &name.replace('#', &size.to_string()), params, result)
        };
        sizes.into_iter().map(declare).collect()
    }

    pub fn call(self, cursor: &mut Cursor<'_>, module: &Module, args: &[Value]) -> ValueList {
        self.call_with(cursor, module, args, Flags::NONE)
    }

    pub fn call_with(
        self,
        cursor: &mut Cursor<'_>,
        module: &Module,
        args: &[Value],
        flags: Flags,
    ) -> ValueList {
        let callee = cursor.function.symbol_address(self.symbol);
        cursor.call_with_exact_flags(module, self.signature, callee, args, flags)
    }
}

pub fn declare_symbol(module: &mut Module, name: &str, kind: SymbolKind) -> Result<Symbol, Error> {
    let symbol = module.declare(name, kind);
    if module.symbols[symbol].kind == SymbolKind::ThreadLocal {
        return Err(Error::ReservedName(name.to_owned()));
    }
    Ok(symbol)
}

/// A scalar of up to 64 bits, with zeros above it.
pub fn as_word(cursor: &mut Cursor<'_>, value: Value) -> Value {
    let bits = as_integer(cursor, value);
    cursor.resize(Type::I64, bits, false)
}

/// A scalar's bits.
pub fn as_integer(cursor: &mut Cursor<'_>, value: Value) -> Value {
    let integer = Type::int_of_bytes(cursor.ty(value).bytes().into()).unwrap_or(Type::I64);
    cursor.convert(Op::Bitcast, integer, value)
}
