//! The scalars that have one form in a function, and another in calls or in memory: halves, and
//! bit-precise integers, whose unused bits may arrive as anything.

use keel_ir::{Type as IrType, Value};

use super::function::FunctionLowering;
use crate::types::Type;

impl FunctionLowering<'_, '_, '_> {
    /// An argument or a result, as its signature has it.
    #[inline]
    pub fn passed(&mut self, value: Value, ty: Type) -> Value {
        match self.types.precise_width(ty) {
            // gcc needs no more than the width, but clang relies on this.
            Some(_) => {
                let (word, is_signed) =
                    (self.types.ir_type(ty).max(IrType::I32), self.types.is_signed(ty));
                self.ins().resize(word, value, is_signed)
            }
            None if ty.is_half() => self.half_to_register(value),
            None => value,
        }
    }

    /// The opposite.
    #[inline]
    pub fn received(&mut self, value: Value, ty: Type) -> Value {
        match self.types.precise_width(ty) {
            Some(_) => {
                let low = self.builder.ins().resize(self.types.ir_type(ty), value, false);
                self.with_padding_set(low, ty)
            }
            None if ty.is_half() => self.half_from_register(value),
            None => value,
        }
    }

    /// The value that a scalar's bytes stand for.
    #[inline]
    pub fn with_padding_set(&mut self, bits: Value, ty: Type) -> Value {
        match self.types.precise_width(ty) {
            Some(width) => self.extract(bits, 0, width, self.types.is_signed(ty)),
            None => bits,
        }
    }
}
