//! Vectors in the interpreter. One of up to 128 bits is its own bits, and a wider one is an index
//! into the state's table.

use super::state::State;
use super::{ARBITRARY_BYTE, Bits, Step};
use crate::{Function, Node, Type, Value, VectorBits};

impl State<'_> {
    /// Poison becomes arbitrary bits.
    pub(super) fn unpack(&self, ty: Type, bits: Bits) -> VectorBits {
        match bits {
            Some(index) if ty == Type::V256 => self.wide_vectors.borrow()[index as usize],
            Some(bits) => VectorBits::from_bits(ty, bits),
            None => VectorBits::from_lanes(ty, Type::I8, |_| ARBITRARY_BYTE.into()),
        }
    }

    pub(super) fn pack(&self, bits: VectorBits) -> u128 {
        if bits.ty() == Type::V256 {
            self.wide_vectors.borrow_mut().insert_full(bits).0 as u128
        } else {
            bits.low_bits()
        }
    }

    pub(super) fn wide_leaf(&self, function: &Function, value: Value) -> u128 {
        self.pack(function.vector_constant(value).unwrap_or_else(|| self.unpack(Type::V256, None)))
    }

    pub(super) fn vector_operation(&self, function: &Function, node: &Node) -> Bits {
        let operand = |&value: &Value| self.unpack(function.ty(value), self.value(value));
        let operands: Vec<_> = node.args().iter().map(operand).collect();
        Some(self.pack(VectorBits::evaluate(node, &operands)))
    }

    pub(super) fn load(&self, address: u64, ty: Type) -> Step<Bits> {
        if !ty.is_vector() {
            return self.memory.load(address, ty);
        }
        let bytes = self.memory.bytes(address, ty.bytes().into())?;
        let byte = |index: usize| bytes[index].unwrap_or(ARBITRARY_BYTE).into();
        Ok(Some(self.pack(VectorBits::from_lanes(ty, Type::I8, byte))))
    }

    pub(super) fn store(&mut self, address: u64, ty: Type, bits: Bits) -> Step {
        if !ty.is_vector() {
            return self.memory.store(address, ty, bits);
        }
        let vector = self.unpack(ty, bits);
        let places = self.memory.bytes_mut(address, ty.bytes().into())?;
        places.iter_mut().zip(vector.bytes()).for_each(|(place, &byte)| *place = Some(byte));
        Ok(())
    }
}
