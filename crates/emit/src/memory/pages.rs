//! Pages of our own, which start out writable.

use std::ffi::c_void;
use std::io;
use std::ops::Range;

const LARGEST_POPULATED: usize = 16 << 10;

#[derive(Debug)]
pub struct Pages {
    start: usize,
    length: usize,
}

pub fn page_size() -> usize {
    // SAFETY: it has no requirements.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl Pages {
    /// At least so many zeroed bytes.
    pub fn new(length: usize) -> io::Result<Pages> {
        let length = length.max(1).next_multiple_of(page_size());
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // Of a small image, every page is about to be written, and a fault costs more than asking.
        let at_once = if length <= LARGEST_POPULATED { libc::MAP_POPULATE } else { 0 };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | at_once;
        // SAFETY: a new mapping, wherever there is room, disturbs nothing.
        match unsafe { libc::mmap(std::ptr::null_mut(), length, access, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Pages { start: start as usize, length }),
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.length
    }

    /// Writing to what has been sealed since is a fault.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is ours alone.
        unsafe { std::slice::from_raw_parts_mut(self.start as *mut u8, self.length) }
    }

    /// Makes whole pages, by their addresses, read-only.
    pub fn seal_constants(&mut self, range: Range<usize>) -> io::Result<()> {
        self.protect(range, libc::PROT_READ)
    }

    /// Makes them executable in place of writable.
    pub fn seal_code(&mut self, range: Range<usize>) -> io::Result<()> {
        self.protect(range.clone(), libc::PROT_READ | libc::PROT_EXEC)?;
        #[cfg(target_arch = "aarch64")]
        publish_instructions(range);
        Ok(())
    }

    fn protect(&mut self, range: Range<usize>, access: i32) -> io::Result<()> {
        assert!(self.start <= range.start && range.end <= self.range().end);
        // SAFETY: the pages are ours, and nothing borrows them.
        let failed = !range.is_empty()
            && unsafe { libc::mprotect(range.start as *mut c_void, range.len(), access) } != 0;
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whoever calls code in it vouches that it is still there.
        unsafe { libc::munmap(self.start as *mut c_void, self.length) };
    }
}

/// Instruction caches do not follow stores by themselves, and another core may have fetched what
/// was at these addresses before.
#[cfg(target_arch = "aarch64")]
fn publish_instructions(range: Range<usize>) {
    unsafe extern "C" {
        fn __clear_cache(start: usize, end: usize);
    }
    // SAFETY: the range is mapped, and the barriers touch no memory. A kernel without them refuses.
    unsafe {
        __clear_cache(range.start, range.end);
        for command in [
            libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE,
            libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE,
        ] {
            libc::syscall(libc::SYS_membarrier, command, 0, 0);
        }
    }
}
