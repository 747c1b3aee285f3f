//! The symbols that no module of the JIT defines.
#![allow(unsafe_code, reason = "it opens shared libraries")]

use std::ffi::{OsStr, c_void};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustc_hash::FxHashMap;

use crate::{Error, ErrorKind};

/// Generated code calls it for wide arithmetic, exceptions and thread-local data.
const RUNTIME_LIBRARY: &str = "libgcc_s.so.1";

pub struct Host {
    defined: FxHashMap<String, usize>,
    loaded: Vec<Library>,
    /// The process, and the run-time library.
    last: [Library; 2],
}

impl Host {
    pub fn new() -> Result<Host, Error> {
        // SAFETY: Rust's own unwinder is in this library, so it is loaded already.
        let runtime = unsafe { open(RUNTIME_LIBRARY.as_ref()) }?;
        Ok(Host {
            defined: FxHashMap::default(),
            loaded: Vec::new(),
            last: [Library::this(), runtime],
        })
    }

    pub fn define(&mut self, name: &str, address: usize) {
        self.defined.insert(name.to_owned(), address);
    }

    /// # Safety
    ///
    /// The library's initializers and finalizers must be safe to run.
    pub unsafe fn load(&mut self, path: &OsStr) -> Result<(), Error> {
        // SAFETY: the caller says so.
        self.loaded.push(unsafe { open(path) }?);
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let in_library = |library: &Library| {
            // SAFETY: only its address is taken.
            let symbol = unsafe { library.get::<*mut c_void>(name.as_bytes()) };
            symbol.ok().map(|symbol| symbol.into_raw() as usize)
        };
        let defined = self.defined.get(name).copied();
        defined.or_else(|| self.loaded.iter().chain(&self.last).find_map(in_library))
    }
}

unsafe fn open(path: &OsStr) -> Result<Library, Error> {
    // SAFETY: as for `Host::load`.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
    library
        .map_err(|error| Error::new(ErrorKind::System, format!("cannot load a library: {error}")))
}
