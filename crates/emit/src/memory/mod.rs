//! Loads one of Keel's own objects into this process, as a linker and a dynamic loader would together.
//!
//! An image is three runs of pages: code with its unwind tables, constants, and variables. All are filled while they are
//! writable, and only then does the first become executable, so no page is ever both.
#![allow(unsafe_code, reason = "it maps pages, and tells the unwinder and gdb of them")]

mod debugger;
mod entries;
mod link;
mod pages;
mod relocate;

use std::ffi::c_void;
use std::ops::Range;

use debugger::Registration;
pub use entries::{Entries, Entry};
use pages::Pages;

unsafe extern "C" {
    fn __register_frame(tables: *const c_void);
    fn __deregister_frame(tables: *const c_void);
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error("cannot map memory for code: {0}")]
    System(#[from] std::io::Error),
    #[error("cannot read the object: {0}")]
    Object(#[from] object::read::Error),
    #[error("a JIT cannot load {0}")]
    Unsupported(String),
}

/// A symbol that other images may define or use.
#[derive(Clone, Copy, Debug)]
pub struct Global<'a> {
    pub name: &'a str,
    pub is_weak: bool,
    /// Where the object itself defines it, if it does.
    pub definition: Option<usize>,
    pub is_function: bool,
}

/// A loaded object. Dropping it frees its memory.
#[derive(Debug)]
pub struct Image {
    sections: Vec<(String, Range<usize>)>,
    /// The address, size and name of each function.
    functions: Vec<(usize, u64, String)>,
    _debugger: Registration,
    pages: Pages,
}

impl Image {
    /// `bind` gives the address by which all images know a global symbol. A call of a function that
    /// the object defines goes straight there all the same, unless the function is weak.
    pub fn load<E: From<LoadError>>(
        mut object: Vec<u8>,
        bind: impl FnMut(Global<'_>) -> Result<usize, E>,
    ) -> Result<Image, E> {
        let link::Linked { pages, sections, functions, addresses } = link::link(&object, bind)?;
        debugger::note_addresses(&mut object, &addresses);
        let image = Image { sections, functions, _debugger: Registration::new(object), pages };
        if let Some(tables) = image.unwind_tables() {
            // SAFETY: they are relocated, end in a zero word, and stay mapped until `drop` withdraws them.
            unsafe { __register_frame(tables) };
        }
        Ok(image)
    }

    pub fn range(&self) -> Range<usize> {
        self.pages.range()
    }

    /// The address, size and name of each function.
    pub fn functions(&self) -> &[(usize, u64, String)] {
        &self.functions
    }

    /// The name and the 64-bit words of each section whose name starts so.
    pub fn words<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a [usize])> {
        let is_table = move |(name, range): &&(String, Range<usize>)| {
            name.starts_with(prefix) && range.start % align_of::<usize>() == 0
        };
        self.sections.iter().filter(is_table).map(|(name, range)| {
            let count = range.len() / size_of::<usize>();
            // SAFETY: the section is aligned, and readable for as long as the image lives.
            (&**name, unsafe { std::slice::from_raw_parts(range.start as *const usize, count) })
        })
    }

    fn unwind_tables(&self) -> Option<*const c_void> {
        let found = self.sections.iter().find(|(name, _)| name == link::UNWIND_SECTION);
        found.map(|(_, range)| range.start as *const c_void)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        if let Some(tables) = self.unwind_tables() {
            // SAFETY: `load` registered them, and the pages go only after this.
            unsafe { __deregister_frame(tables) };
        }
    }
}
