//! Memory as separate objects. The upper half of an address numbers its object, and no number is
//! used twice, so every access out of bounds or after an object's life is caught.

use super::{ARBITRARY_BYTE, Bits, Step, undefined, unsupported};
use crate::{ByteOrder, Symbol, Type};

const OFFSET_BITS: u32 = 32;

/// How many bytes the live objects may hold together.
const MAX_LIVE_BYTES: u64 = 1 << 28;

/// `None` is poison.
pub(super) type Byte = Option<u8>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Symbol(Symbol),
    Stack,
    Heap,
}

struct Object {
    owner: Owner,
    /// Its first byte's offset: its alignment, so that it is aligned no better than promised.
    start: u32,
    bytes: Vec<Byte>,
    alive: bool,
    read_only: bool,
}

pub(super) struct Memory {
    byte_order: ByteOrder,
    objects: Vec<Object>,
    live_bytes: u64,
}

impl Memory {
    pub(super) fn new(byte_order: ByteOrder) -> Memory {
        Memory { byte_order, objects: Vec::new(), live_bytes: 0 }
    }

    /// A new object with arbitrary contents.
    pub(super) fn allocate(&mut self, owner: Owner, size: u64, align: u32) -> Step<u64> {
        self.live_bytes = self.live_bytes.saturating_add(size);
        if self.live_bytes > MAX_LIVE_BYTES {
            return unsupported(format!("more than {MAX_LIVE_BYTES} bytes of memory"));
        }
        let bytes = vec![Some(ARBITRARY_BYTE); size as usize];
        self.objects.push(Object { owner, start: align, bytes, alive: true, read_only: false });
        Ok((self.objects.len() as u64) << OFFSET_BITS | u64::from(align))
    }

    fn index(address: u64) -> usize {
        ((address >> OFFSET_BITS) as usize).wrapping_sub(1)
    }

    /// Ends the life of the object at an address that `allocate` gave.
    pub(super) fn free(&mut self, address: u64) {
        let object = &mut self.objects[Memory::index(address)];
        self.live_bytes -= std::mem::take(&mut object.bytes).len() as u64;
        object.alive = false;
    }

    /// Starts or ends a period in which a stack slot is in use.
    pub(super) fn set_in_use(&mut self, address: u64, in_use: bool) {
        let object = &mut self.objects[Memory::index(address)];
        object.alive = in_use;
        object.bytes.fill(Some(ARBITRARY_BYTE));
    }

    pub(super) fn make_read_only(&mut self, address: u64) {
        self.objects[Memory::index(address)].read_only = true;
    }

    /// The live object that an address points into or near, and the distance from its start.
    pub(super) fn locate(&self, address: u64) -> Option<(Owner, i64)> {
        let object = self.objects.get(Memory::index(address)).filter(|object| object.alive)?;
        Some((object.owner, i64::from(address as u32) - i64::from(object.start)))
    }

    fn range(&self, address: u64, size: u64) -> Step<std::ops::Range<usize>> {
        let Some(object) = self.objects.get(Memory::index(address)) else {
            return undefined(format!("an access at {address:#x}, where there is no object"));
        };
        let Some((_, offset)) = self.locate(address) else {
            return undefined("an access to an object that is not alive");
        };
        let length = object.bytes.len();
        if offset < 0 || (offset as u64).saturating_add(size) > length as u64 {
            return undefined(format!(
                "an access to {size} bytes at offset {offset} of an object of {length}"
            ));
        }
        Ok(offset as usize..offset as usize + size as usize)
    }

    pub(super) fn bytes(&self, address: u64, size: u64) -> Step<&[Byte]> {
        if size == 0 {
            return Ok(&[]);
        }
        let range = self.range(address, size)?;
        Ok(&self.objects[Memory::index(address)].bytes[range])
    }

    pub(super) fn bytes_mut(&mut self, address: u64, size: u64) -> Step<&mut [Byte]> {
        if size == 0 {
            return Ok(&mut []);
        }
        let range = self.range(address, size)?;
        let object = &mut self.objects[Memory::index(address)];
        if object.read_only {
            undefined("a write to read-only data")
        } else {
            Ok(&mut object.bytes[range])
        }
    }

    pub(super) fn copy(&mut self, destination: u64, source: u64, size: u64) -> Step {
        let bytes = self.bytes(source, size)?.to_vec();
        self.bytes_mut(destination, size)?.copy_from_slice(&bytes);
        Ok(())
    }

    /// How far the byte at `index` is shifted in a value of type `ty`.
    fn shift(order: ByteOrder, ty: Type, index: u32) -> u32 {
        8 * if order == ByteOrder::Little { index } else { ty.bytes() - 1 - index }
    }

    pub(super) fn load(&self, address: u64, ty: Type) -> Step<Bits> {
        let placed = |(index, byte): (u32, &Byte)| {
            Some(u128::from((*byte)?) << Memory::shift(self.byte_order, ty, index))
        };
        Ok((0..).zip(self.bytes(address, ty.bytes().into())?).map(placed).sum())
    }

    pub(super) fn store(&mut self, address: u64, ty: Type, bits: Bits) -> Step {
        let order = self.byte_order;
        for (index, byte) in (0..).zip(self.bytes_mut(address, ty.bytes().into())?) {
            *byte = bits.map(|bits| (bits >> Memory::shift(order, ty, index)) as u8);
        }
        Ok(())
    }

    /// The bytes before the first zero, and no more than `limit`.
    pub(super) fn string(&self, address: u64, limit: usize) -> Step<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < limit {
            match self.bytes(address.wrapping_add(text.len() as u64), 1)?[0] {
                None => return undefined("a string holds poison"),
                Some(0) => break,
                Some(byte) => text.push(byte),
            }
        }
        Ok(text)
    }
}
