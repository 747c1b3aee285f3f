//! Writes results so that a failure never leaves half a file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::failure::Reported;
use crate::temporary::Temporary;

/// The file name that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

/// What a new file may be used for, before the umask is applied.
const NEW_FILE_MODE: u32 = 0o666;

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let result = if path == STANDARD_STREAM {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    } else if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        // Renaming would replace the device, pipe or link itself.
        fs::write(path, bytes)
    } else {
        replace(path, bytes)
    };
    // Whoever closed the pipe, as `head` does, has all that it wants.
    ensure!(
        !result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe),
        Reported
    );
    result.with_context(|| format!("cannot write '{}'", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    fs::rename(Temporary::create(dir, ".part", NEW_FILE_MODE, bytes)?.path(), path)
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
pub fn tell(message: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(message.as_ref());
}

/// Refuses to overwrite a file that is being read, by whatever name.
pub fn protect_input(input: &Path, output: &Path) -> Result<()> {
    let same = input.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
    ensure!(!same, "input file '{}' is the same as the output file", input.display());
    Ok(())
}
