//! Writes results so that a failure never leaves half a file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::failure::Reported;
use crate::temporary::Temporary;

/// The file name that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

/// What a new file may be used for, before the umask is applied.
const NEW_FILE_MODE: u32 = 0o666;
const NEW_PROGRAM_MODE: u32 = 0o777;
const SHARED_FILE_MODE: u32 = 0o644;

/// As many symbolic links as Linux follows.
const LONGEST_CHAIN: usize = 40;

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_as(path, bytes, NEW_FILE_MODE)
}

pub fn write_program(path: &Path, bytes: &[u8]) -> Result<()> {
    write_as(path, bytes, NEW_PROGRAM_MODE)
}

/// Writes a file that other processes may be writing and reading too: it is never missing once it was there.
pub fn write_shared(path: &Path, bytes: &[u8]) -> Result<()> {
    let whole = Temporary::create(path.parent().unwrap_or(path), ".part", SHARED_FILE_MODE, bytes);
    let written = whole.and_then(|whole| fs::rename(whole.path(), path));
    written.with_context(|| format!("cannot write '{}'", path.display()))
}

fn write_as(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let result = if path == STANDARD_STREAM {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    } else if let Some(file) = replaceable_file(path) {
        let dir = file.parent().unwrap_or(&file);
        Temporary::create(dir, ".part", mode, bytes).and_then(|whole| {
            // ext4 writes a file to the disk at once if it is renamed over another.
            let _ = fs::remove_file(&file);
            fs::rename(whole.path(), &file)
        })
    } else {
        fs::write(path, bytes)
    };
    // Whoever closed the pipe, as `head` does, has all that it wants.
    ensure!(
        !result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe),
        Reported
    );
    result.with_context(|| format!("cannot write '{}'", path.display()))
}

/// The regular file that a path leads to, which need not exist. There is none behind a device or a
/// pipe, or behind a name for an open file, such as `/dev/stdout`.
fn replaceable_file(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..LONGEST_CHAIN {
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => {
                let dir = Path::new(".").join(path.parent()?).canonicalize().ok();
                path = dir.filter(|dir| !dir.starts_with("/proc"))?.join(path.read_link().ok()?);
            }
            Ok(found) => return found.is_file().then_some(path),
            Err(_) => return Some(path),
        }
    }
    None
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
pub fn tell(message: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(message.as_ref());
}
