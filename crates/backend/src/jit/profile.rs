//! The file in which `perf` looks up the names of code that no file holds.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use keel_emit::memory::Image;

use crate::{Error, ErrorKind};

pub struct PerfMap(File);

fn path() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

fn failure(error: std::io::Error) -> Error {
    Error::new(ErrorKind::System, format!("cannot write {}: {error}", path()))
}

impl PerfMap {
    pub fn open() -> Result<PerfMap, Error> {
        // Anyone may have left a link of that name.
        let mut options = OpenOptions::new();
        options.create(true).append(true).custom_flags(libc::O_NOFOLLOW);
        options.open(path()).map(PerfMap).map_err(failure)
    }

    pub fn list(&self, image: &Image) -> Result<(), Error> {
        let line =
            |(address, size, name): &(usize, u64, String)| format!("{address:x} {size:x} {name}\n");
        let lines: String = image.functions().iter().map(line).collect();
        (&self.0).write_all(lines.as_bytes()).map_err(failure)
    }
}
