//! Reads the `.gcda` file that libgcov writes.
//!
//! It is a header, and then records of a tag, a length in bytes, and words in the target's byte order.
//! A negative length stands for so many bytes of zeros. A tag of zero ends it.

use rustc_hash::FxHashMap;

use super::STAMP;
use crate::instrument::counters::Key;

const MAGIC: u32 = u32::from_be_bytes(*b"gcda");
const END: u32 = 0;
const SUMMARY: u32 = 0xa100_0000;
const FUNCTION: u32 = 0x0100_0000;
const ARCS: u32 = 0x01a1_0000;
const VALUES: u32 = 0x01a7_0000;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("is no file of counts")]
    NoCounts,
    #[error("was not written by a program that this keelcc built with '-fprofile-generate'")]
    Foreign,
    #[error("is cut short")]
    Truncated,
    #[error("is damaged")]
    Damaged,
}

#[derive(Default)]
pub struct Counts {
    pub runs: u32,
    /// The highest counter of each run of the program, added up.
    pub sum_of_highest: u32,
    /// By the name in their keys.
    pub functions: FxHashMap<u32, FunctionCounts>,
}

pub struct FunctionCounts {
    pub key: Key,
    pub arc_count: usize,
    /// Empty if all are zero.
    pub arcs: Vec<i64>,
    /// For each watched node, if values were recorded.
    pub values: Vec<Commonest>,
}

#[derive(Clone, Copy, Default)]
pub struct Commonest {
    pub value: u64,
    pub hits: u64,
}

struct Reader<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
}

impl<'a> Reader<'a> {
    fn word(&mut self) -> Result<u32, Unreadable> {
        let (&word, rest) = self.rest.split_first_chunk().ok_or(Unreadable::Truncated)?;
        self.rest = rest;
        Ok(if self.is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    }

    /// The low word comes first on every target.
    fn counter(&mut self) -> Result<u64, Unreadable> {
        Ok(u64::from(self.word()?) | u64::from(self.word()?) << 32)
    }

    fn part(&mut self, bytes: usize) -> Result<Reader<'a>, Unreadable> {
        let (part, rest) = self.rest.split_at_checked(bytes).ok_or(Unreadable::Truncated)?;
        self.rest = rest;
        Ok(Reader { rest: part, ..*self })
    }

    /// A site has a total, and a number of values, each with its hits.
    fn commonest(&mut self) -> Result<Commonest, Unreadable> {
        let (_total, mut best) = (self.counter()?, Commonest::default());
        for _ in 0..self.counter()? {
            let next = Commonest { value: self.counter()?, hits: self.counter()? };
            best = std::cmp::max_by_key(next, best, |it| it.hits);
        }
        Ok(best)
    }
}

pub fn read(bytes: &[u8]) -> Result<Counts, Unreadable> {
    let mut reader = Reader { rest: bytes, is_big_endian: bytes.starts_with(&MAGIC.to_be_bytes()) };
    if reader.word()? != MAGIC {
        return Err(Unreadable::NoCounts);
    }
    let (_version, stamp, _checksum) = (reader.word()?, reader.word()?, reader.word()?);
    if stamp != STAMP {
        return Err(Unreadable::Foreign);
    }
    let (mut counts, mut latest) = (Counts::default(), None);
    loop {
        let tag = reader.word()?;
        if tag == END {
            return if counts.runs > 0 { Ok(counts) } else { Err(Unreadable::Damaged) };
        }
        let length = reader.word()? as i32;
        let mut record = reader.part(length.max(0) as usize)?;
        counts.add(tag, length, &mut record, &mut latest).map_err(|_| Unreadable::Damaged)?;
    }
}

impl Counts {
    /// `latest` is the function that counters belong to.
    fn add(
        &mut self,
        tag: u32,
        length: i32,
        record: &mut Reader<'_>,
        latest: &mut Option<u32>,
    ) -> Result<(), Unreadable> {
        match (tag, latest.and_then(|name| self.functions.get_mut(&name))) {
            (SUMMARY, _) => (self.runs, self.sum_of_highest) = (record.word()?, record.word()?),
            (FUNCTION, _) => {
                let key =
                    Key { name: record.word()?, context: record.word()?, graph: record.word()? };
                let empty =
                    FunctionCounts { key, arc_count: 0, arcs: Vec::new(), values: Vec::new() };
                self.functions.insert(key.name, empty);
                *latest = Some(key.name);
            }
            (ARCS, Some(function)) => {
                function.arc_count = length.unsigned_abs() as usize / size_of::<u64>();
                while !record.rest.is_empty() {
                    function.arcs.push(record.counter()? as i64);
                }
            }
            (VALUES, Some(function)) => {
                while !record.rest.is_empty() {
                    function.values.push(record.commonest()?);
                }
            }
            _ => return Err(Unreadable::Damaged),
        }
        Ok(())
    }
}
