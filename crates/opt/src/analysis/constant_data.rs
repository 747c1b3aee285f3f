//! What lies at an address in data that never changes.

use keel_ir::fold::strings::LONGEST_READ;
use keel_ir::{Data, Definition, Function, Module, Value};

use super::memory::object::Object;

/// A place in read-only data.
#[derive(Clone, Copy)]
pub struct ConstantData<'a> {
    pub data: &'a Data,
    pub offset: u64,
}

impl<'a> ConstantData<'a> {
    pub fn at(module: &'a Module, function: &Function, address: Value) -> Option<ConstantData<'a>> {
        let (base, offset) = function.split_offset(function.resolve(address));
        ConstantData::after(module, function, base, offset.try_into().ok()?)
    }

    /// At an offset from a value that is itself a symbol's address.
    #[inline]
    pub fn after(
        module: &'a Module,
        function: &Function,
        base: Value,
        offset: i32,
    ) -> Option<ConstantData<'a>> {
        let object = Object::of(module, function, base);
        let Object::Constant(symbol) = object else { return None };
        let Definition::Data(data) = &module.symbols[symbol].definition else { return None };
        // The linker may not replace it. As in gcc, one that does at load time is taken to be equal.
        object.defined_size(module, function)?;
        Some(ConstantData { data, offset: u64::try_from(offset).ok()? })
    }

    /// The bytes from here on, as far as they are known.
    pub fn bytes(self) -> impl Iterator<Item = u8> + Clone + 'a {
        let relocation = self.data.relocation_within(self.offset, LONGEST_READ);
        let end = relocation.map_or(self.data.size.min(self.offset + LONGEST_READ), |it| it.offset);
        (self.offset..end).map(move |offset| self.data.byte_at(offset))
    }

    /// The bytes before the first zero.
    pub fn text(self) -> Option<Vec<u8>> {
        let length = self.bytes().position(|byte| byte == 0)?;
        Some(self.bytes().take(length).collect())
    }
}
