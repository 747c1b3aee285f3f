//! The initial contents of an object in memory. Whatever is not listed is zero.

use serde::{Deserialize, Serialize};

use crate::{ByteOrder, Label, Symbol};

/// Bytes at an offset, in the target's byte order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DataTarget {
    /// Eight bytes: a symbol's address.
    Symbol(Symbol),
    /// Eight bytes: the address of a label of a function.
    Label { function: Symbol, label: Label },
    /// `bytes` bytes: the distance from `base` to `label`, in one function.
    LabelDifference { function: Symbol, label: Label, base: Label, bytes: u8 },
}

/// A value that is known only after code generation or linking. The chunks hold zeros in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataRelocation {
    pub offset: u64,
    pub target: DataTarget,
    pub addend: i64,
}

impl DataRelocation {
    pub fn bytes(&self) -> u64 {
        match self.target {
            DataTarget::Symbol(_) | DataTarget::Label { .. } => 8,
            DataTarget::LabelDifference { bytes, .. } => bytes.into(),
        }
    }

    /// The symbol whose definition this value needs.
    pub fn symbol(&self) -> Symbol {
        match self.target {
            DataTarget::Symbol(symbol) => symbol,
            DataTarget::Label { function, .. } | DataTarget::LabelDifference { function, .. } => {
                function
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Data {
    pub size: u64,
    pub align: u32,
    /// The program never writes it, so loads from it fold.
    pub read_only: bool,
    /// Sorted and disjoint.
    pub chunks: Vec<Chunk>,
    /// Sorted and disjoint.
    pub relocations: Vec<DataRelocation>,
}

impl Data {
    pub fn zeroed(size: u64, align: u32) -> Data {
        Data { size, align, read_only: false, chunks: Vec::new(), relocations: Vec::new() }
    }

    /// Read-only data that holds exactly these bytes.
    pub fn constant(bytes: Vec<u8>, align: u32) -> Data {
        let zeroed = Data::zeroed(bytes.len() as u64, align);
        Data { read_only: true, chunks: vec![Chunk { offset: 0, bytes }], ..zeroed }
    }

    /// A constant with a text, and the zero byte that ends it in C.
    pub fn text(text: &str) -> Data {
        Data::constant([text.as_bytes(), &[0]].concat(), 1)
    }

    /// Whether it holds nothing but zeros.
    pub fn is_zero(&self) -> bool {
        self.relocations.is_empty()
            && self.chunks.iter().all(|chunk| chunk.bytes.iter().all(|&byte| byte == 0))
    }

    /// The byte that its chunks give it there, whatever a relocation adds.
    pub fn byte_at(&self, offset: u64) -> u8 {
        let after = self.chunks.partition_point(|chunk| chunk.offset <= offset);
        let chunk = self.chunks[..after].last();
        chunk
            .and_then(|chunk| chunk.bytes.get((offset - chunk.offset) as usize))
            .copied()
            .unwrap_or(0)
    }

    /// The first relocation that overlaps `size` bytes at `offset`.
    pub fn relocation_within(&self, offset: u64, size: u64) -> Option<&DataRelocation> {
        let first =
            self.relocations.partition_point(|entry| entry.offset + entry.bytes() <= offset);
        self.relocations.get(first).filter(|entry| entry.offset < offset + size)
    }
}

/// Lays out the fields of a C struct, one after the other, each aligned to its size.
#[derive(Clone, Debug)]
pub struct DataWriter {
    order: ByteOrder,
    bytes: Vec<u8>,
    relocations: Vec<DataRelocation>,
}

impl DataWriter {
    const WORD: usize = 8;

    pub fn new(order: ByteOrder) -> DataWriter {
        DataWriter { order, bytes: Vec::new(), relocations: Vec::new() }
    }

    /// An integer of 1, 2, 4 or 8 bytes.
    pub fn int(&mut self, bytes: usize, number: u64) -> &mut DataWriter {
        self.align(bytes);
        match self.order {
            ByteOrder::Little => self.bytes(&number.to_le_bytes()[..bytes]),
            ByteOrder::Big => self.bytes(&number.to_be_bytes()[Self::WORD - bytes..]),
        }
    }

    /// A symbol's address, or a null pointer.
    pub fn address(&mut self, symbol: impl Into<Option<Symbol>>) -> &mut DataWriter {
        match symbol.into() {
            Some(symbol) => self.address_within(symbol, 0),
            None => self.int(Self::WORD, 0),
        }
    }

    pub fn address_within(&mut self, symbol: Symbol, addend: i64) -> &mut DataWriter {
        let offset = self.begin_struct();
        self.relocations.push(DataRelocation {
            offset,
            target: DataTarget::Symbol(symbol),
            addend,
        });
        self.int(Self::WORD, 0)
    }

    /// Aligns the next field like a pointer, and gives its offset.
    pub fn begin_struct(&mut self) -> u64 {
        self.align(Self::WORD);
        self.bytes.len() as u64
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut DataWriter {
        self.bytes.extend_from_slice(bytes);
        self
    }

    fn align(&mut self, bytes: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(bytes), 0);
    }

    /// The fields so far, as data that is aligned like a pointer and may be written.
    pub fn finish(&mut self) -> Data {
        let bytes = std::mem::take(&mut self.bytes);
        let relocations = std::mem::take(&mut self.relocations);
        Data { read_only: false, relocations, ..Data::constant(bytes, Self::WORD as u32) }
    }
}
