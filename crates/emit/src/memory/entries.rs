//! Addresses that stand for functions, and can be pointed at other code while threads call them.
//!
//! A page of jumps never changes. Each takes its target from the same place in the page that follows.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::pages::{Pages, page_size};
use super::relocate::{JUMP_BYTES, jump_through};

#[derive(Debug, Default)]
pub struct Entries {
    pages: Vec<Pages>,
    unused: Vec<Entry>,
}

#[derive(Debug)]
pub struct Entry(usize);

impl Entry {
    pub fn address(&self) -> usize {
        self.0
    }
}

impl Entries {
    pub fn allocate(&mut self) -> io::Result<Entry> {
        if let Some(entry) = self.unused.pop() {
            return Ok(entry);
        }
        let size = page_size();
        let mut pages = Pages::new(2 * size)?;
        let jumps = pages.range().start..pages.range().start + size;
        pages.bytes_mut()[..size].as_chunks_mut().0.fill(jump_through(size));
        pages.seal_code(jumps.clone())?;
        self.pages.push(pages);
        self.unused.extend(jumps.clone().step_by(JUMP_BYTES).skip(1).rev().map(Entry));
        Ok(Entry(jumps.start))
    }

    /// Calls that start after this go to `target`.
    pub fn point(&self, entry: &Entry, target: usize) {
        assert!(self.pages.iter().any(|pages| pages.range().contains(&entry.0)));
        // SAFETY: the cell is an aligned word of our writable page, which only this writes.
        let cell = unsafe { AtomicUsize::from_ptr((entry.0 + page_size()) as *mut usize) };
        cell.store(target, Ordering::Release);
    }

    pub fn release(&mut self, entry: Entry) {
        self.unused.push(entry);
    }
}
