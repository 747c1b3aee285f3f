//! Builds the sections that gimli does not write.

use gimli::write::{EndianVec, Result, Writer};
use gimli::{RunTimeEndian, SectionId};

use super::{Field, Referent, Section};

pub(super) const OFFSET_BYTES: u8 = 4;

/// An address, as something with a distance from it.
pub(super) type Target = (Referent, i64);

/// A section that is being written.
pub(super) struct Builder {
    pub(super) bytes: EndianVec<RunTimeEndian>,
    pub(super) fields: Vec<Field>,
}

impl Builder {
    pub(super) fn new(endian: RunTimeEndian) -> Builder {
        Builder { bytes: EndianVec::new(endian), fields: Vec::new() }
    }

    pub(super) fn field(&mut self, bytes: u8, (referent, addend): Target) -> Result<()> {
        self.fields.push(Field { offset: self.bytes.len(), bytes, referent, addend });
        self.bytes.write_udata(0, bytes)
    }

    pub(super) fn offset(&mut self, section: SectionId, offset: i64) -> Result<()> {
        self.field(OFFSET_BYTES, (Referent::Section(section.name()), offset))
    }

    pub(super) fn string(&mut self, text: &[u8]) -> Result<()> {
        self.bytes.write(&[text, &[0]].concat())
    }

    pub(super) fn finish(self, name: &'static str) -> Section {
        Section { name, bytes: self.bytes.into_vec(), fields: self.fields }
    }
}
