//! The binary form of a module, with its debug information: what `-flto` keeps in an object.
//!
//! It is a *frame*: a mark, a version, a length, a checksum, and then the module's fields as
//! `postcard` writes them. Frames can follow each other with nothing between them.

mod fields;

pub(crate) use fields::{path, path_pairs, sparse};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Module;

const MARK: [u8; 8] = *b"keel ir\0";

/// It rises whenever the fields of a module change, or their meaning does.
pub const VERSION: u32 = 1;

/// Why bytes are not a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    #[error("it is not Keel's binary IR")]
    OtherFormat,
    #[error("its IR has version {0}, and this Keel reads version {VERSION}")]
    OtherVersion(u32),
    #[error("its IR is damaged")]
    Damaged,
}

/// The same module always gives the same bytes.
pub fn write(module: &Module) -> Vec<u8> {
    Frame::of(module)
}

/// Reads what [`write()`] gave. A checksum finds damage, but not bytes that were made to deceive.
pub fn read(bytes: &[u8]) -> Result<Module, ReadError> {
    match Frame::first_of(bytes)? {
        (frame, []) => frame.module(),
        _ => Err(ReadError::Damaged),
    }
}

/// The contents of a frame, which have been checked and not yet decoded.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Frame<'a>(&'a [u8]);

impl<'a> Frame<'a> {
    /// The bytes of a whole frame.
    pub fn of(contents: &impl Serialize) -> Vec<u8> {
        let contents = postcard::to_stdvec(contents).expect("every list knows its length");
        let (length, checksum) = (contents.len() as u64, crc32fast::hash(&contents));
        [
            &MARK[..],
            &VERSION.to_le_bytes(),
            &length.to_le_bytes(),
            &checksum.to_le_bytes(),
            &contents,
        ]
        .concat()
    }

    /// The first frame, and what follows it.
    pub fn first_of(bytes: &'a [u8]) -> Result<(Frame<'a>, &'a [u8]), ReadError> {
        let mut rest = bytes.strip_prefix(&MARK).ok_or(ReadError::OtherFormat)?;
        let version = u32::from_le_bytes(take(&mut rest)?);
        if version != VERSION {
            return Err(ReadError::OtherVersion(version));
        }
        let length = u64::from_le_bytes(take(&mut rest)?) as usize;
        let checksum = u32::from_le_bytes(take(&mut rest)?);
        match rest.split_at_checked(length) {
            Some((own, rest)) if crc32fast::hash(own) == checksum => Ok((Frame(own), rest)),
            _ => Err(ReadError::Damaged),
        }
    }

    pub fn contents<T: DeserializeOwned>(self) -> Result<T, ReadError> {
        match postcard::take_from_bytes(self.0) {
            Ok((contents, [])) => Ok(contents),
            _ => Err(ReadError::Damaged),
        }
    }

    pub fn module(self) -> Result<Module, ReadError> {
        let mut module: Module = self.contents()?;
        module.index();
        Ok(module)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], ReadError> {
    let (first, rest) = bytes.split_first_chunk().ok_or(ReadError::Damaged)?;
    *bytes = rest;
    Ok(*first)
}
