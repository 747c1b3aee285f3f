//! Where the compiler's headers are on the disk, for the tools that open what it names.
//!
//! Keel's own are part of the binary, and compiling reads them there. Copies are written only when
//! `-E` prints line markers, or a script asks for the folder.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

use super::system::System;
use super::toolchain::{self, Toolchain};
use crate::output;

/// The bits of a mode that let others write.
const WRITABLE_BY_OTHERS: u32 = 0o022;
const FOLDER_MODE: u32 = 0o755;

#[derive(Debug)]
pub struct HeaderFolders {
    system: &'static System,
    sysroot: Option<PathBuf>,
    copies: OnceLock<Option<PathBuf>>,
}

impl HeaderFolders {
    pub fn new(toolchain: &Toolchain) -> HeaderFolders {
        let sysroot = toolchain.sysroot().map(Path::to_owned);
        HeaderFolders { system: toolchain.system, sysroot, copies: OnceLock::new() }
    }

    /// The folder of the copies. Builders of packages often have no home folder.
    pub fn write_copies(&self) -> Result<PathBuf> {
        let cache = dirs::cache_dir().context("there is no home folder");
        cache
            .and_then(|cache| self.write_in(&cache.join("keel")))
            .or_else(|_| self.write_in(&std::env::temp_dir().join(format!("keel-{}", user()))))
    }

    fn write_in(&self, parent: &Path) -> Result<PathBuf> {
        let machine = keel_backend::Machine::named(self.system.triple)?;
        let dir = parent.join(keel_c::embedded_folder_name(machine.target()));
        make_folder(parent)?;
        let found = fs::symlink_metadata(parent)?;
        let is_private = found.uid() == user() && found.mode() & WRITABLE_BY_OTHERS == 0;
        ensure!(is_private, "others can change the headers in '{}'", parent.display());
        make_folder(&dir)?;
        for (name, text) in keel_c::embedded_headers(machine.target()) {
            let copy = dir.join(name);
            if !fs::metadata(&copy).is_ok_and(|found| found.len() == text.len() as u64) {
                output::write_shared(&copy, text)?;
            }
        }
        Ok(dir)
    }
}

fn make_folder(path: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(FOLDER_MODE).create(path);
    made.with_context(|| format!("cannot make '{}'", path.display()))
}

/// Asked of the C library, since `fakeroot` changes its answer along with the owners of files.
#[expect(unsafe_code, reason = "it is a function of the C library")]
fn user() -> u32 {
    // SAFETY: it has no arguments, and cannot fail.
    unsafe { libc::geteuid() }
}

impl keel_c::HeaderFolders for HeaderFolders {
    fn of_libraries(&self) -> Option<PathBuf> {
        Some(toolchain::libgcc_dir(self.system, self.sysroot.as_deref())?.join("include"))
    }

    fn of_embedded(&self) -> Option<PathBuf> {
        self.copies.get_or_init(|| self.write_copies().ok()).clone()
    }
}
