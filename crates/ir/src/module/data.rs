//! The initial contents of an object in memory. Whatever is not listed is zero.

use crate::{Label, Symbol};

/// Bytes at an offset, in the target's byte order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug, PartialEq, Eq)]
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
