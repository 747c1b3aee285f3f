//! Keeps a command from overwriting what it reads, by whatever name.
//!
//! Which headers a command reads is known only when its last source has been read. So an output that
//! would replace a file waits until then.

use std::cell::RefCell;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use keel_c::FileRead;

use crate::output::{self, STANDARD_STREAM};

/// Device and inode.
type Identity = (u64, u64);

#[derive(Default)]
pub struct Files {
    inputs: RefCell<Vec<(Identity, PathBuf)>>,
    waiting: RefCell<Vec<(PathBuf, Vec<u8>)>>,
}

/// Only a regular file has contents to lose. It is not opened: that would disturb a named pipe.
fn identity(path: &Path) -> Option<Identity> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|it| (it.dev(), it.ino()))
}

fn replaced_by(output: &Path) -> Option<Identity> {
    (output != STANDARD_STREAM).then(|| identity(output))?
}

impl Files {
    pub fn add_input(&self, path: &Path) {
        let path = if path == STANDARD_STREAM { "/dev/stdin".as_ref() } else { path };
        self.inputs.borrow_mut().extend(identity(path).map(|it| (it, path.to_owned())));
    }

    pub fn add_read(&self, files: &[FileRead]) {
        let known = files.iter().filter_map(|file| {
            Some((file.identity.or_else(|| identity(&file.path))?, file.path.clone()))
        });
        self.inputs.borrow_mut().extend(known);
    }

    pub fn add_inputs_of(&self, other: Files) {
        self.inputs.borrow_mut().extend(other.inputs.into_inner());
    }

    /// Fails if writing there would destroy one of the inputs so far.
    pub fn check(&self, output: &Path) -> Result<()> {
        let (replaced, inputs) = (replaced_by(output), self.inputs.borrow());
        match inputs.iter().find(|&&(input, _)| Some(input) == replaced) {
            Some((_, input)) => {
                bail!("input file '{}' is the same as the output file", input.display())
            }
            None => Ok(()),
        }
    }

    /// Writes now, or in [`Files::finish`].
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        if replaced_by(path).is_none() {
            return output::write(path, bytes);
        }
        self.check(path)?;
        self.waiting.borrow_mut().push((path.to_owned(), bytes.to_owned()));
        Ok(())
    }

    /// Adds to what [`Files::finish`] will write there.
    pub fn append(&self, path: &Path, bytes: &[u8]) {
        let mut waiting = self.waiting.borrow_mut();
        match waiting.iter_mut().find(|(earlier, _)| earlier == path) {
            Some((_, contents)) => contents.extend(bytes),
            None => waiting.push((path.to_owned(), bytes.to_owned())),
        }
    }

    /// Writes what has waited, once every input is known.
    pub fn finish(&self) -> Result<()> {
        let waiting = self.waiting.take();
        waiting.iter().try_for_each(|(path, _)| self.check(path))?;
        waiting.iter().try_for_each(|(path, bytes)| output::write(path, bytes))
    }
}
