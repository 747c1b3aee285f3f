//! Compiles modules into this process: each goes through an object in memory, and is linked against
//! the earlier ones.

mod host;
mod names;
mod prepare;
mod profile;
mod stack;

use std::collections::BTreeMap;
use std::ffi::{OsStr, c_void};
use std::sync::Mutex;

use keel_emit::memory::{Image, LoadError};
use keel_ir::Module;

use crate::compile::compile_with;
use crate::tables::{ROOTS_SECTION, TRAPS_SECTION};
use crate::workers::SpareGenerator;
use crate::{Error, ErrorKind, Format, Machine, Options, Report};
use names::{Claims, Names};
use profile::PerfMap;

/// Compiles modules, and keeps their code in this process's memory, on x86-64 and AArch64.
///
/// A module sees the functions and data that earlier ones export, then what
/// [`define_symbol`](Self::define_symbol) and [`load_library`](Self::load_library) offer, and then the
/// symbols of the process. Its frames are known to the unwinder and to gdb. No page is ever writable
/// and executable at once. Dropping the JIT frees all its code.
///
/// # Redefining
///
/// Add a module that defines an exported function again. Its address stays the same, and all calls
/// from other modules, or through that address, go to the new code, while those under way finish in
/// the old. Calls within the first module follow only if it made the function
/// [`Weak`](crate::ir::Linkage::Weak), since others may have been inlined.
pub struct Jit {
    machine: Machine,
    options: Options,
    /// The lock is never taken; it lets threads share a JIT to look up traps and roots.
    generator: Mutex<SpareGenerator>,
    /// By the address of their memory.
    units: BTreeMap<usize, Loaded>,
    names: Names,
    added: u64,
    perf_map: Option<PerfMap>,
}

/// A module in a JIT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    address: usize,
    /// Tells it from a later unit at the same address.
    serial: u64,
}

/// What [`Jit::add`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Added {
    /// For [`Jit::free`].
    pub unit: Unit,
    /// The remarks and dumps that the options ask for.
    pub report: Report,
    /// The module's constructors, in the order in which to call them. The JIT calls none.
    pub constructors: Vec<*const c_void>,
    /// Its destructors, likewise.
    pub destructors: Vec<*const c_void>,
}

struct Loaded {
    serial: u64,
    image: Image,
    claims: Claims,
    /// Both are sorted by address.
    traps: Vec<(usize, isize)>,
    roots: Vec<(usize, isize)>,
}

impl Jit {
    /// A JIT for the processor that this program runs on.
    pub fn new(options: Options) -> Result<Jit, Error> {
        Jit::for_machine(Machine::host()?, options)
    }

    /// The same, for a [`Machine::host`] with costs of your own.
    pub fn for_machine(machine: Machine, mut options: Options) -> Result<Jit, Error> {
        let triple = machine.target().triple;
        let is_supported = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
        if !is_supported || !triple.starts_with(std::env::consts::ARCH) {
            let message = format!("a JIT cannot run code for {triple} here");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        options.format = Format::Object;
        let (generator, units, names) = (Mutex::default(), BTreeMap::new(), Names::new()?);
        Ok(Jit { machine, options, generator, units, names, added: 0, perf_map: None })
    }

    /// The options for the modules that are added from now on, as to compile hot code at a higher level.
    pub fn options_mut(&mut self) -> &mut Options {
        &mut self.options
    }

    /// Gives later modules a function or object of the host under this name.
    pub fn define_symbol(&mut self, name: &str, address: *const c_void) {
        self.names.host.define(name, address as usize);
    }

    /// Gives later modules the symbols of a shared library, by its path or a name like `libm.so.6`.
    ///
    /// # Safety
    ///
    /// The library's initializers run, and its finalizers when the JIT is dropped.
    #[allow(unsafe_code, reason = "it runs code that is not ours")]
    pub unsafe fn load_library(&mut self, path: impl AsRef<OsStr>) -> Result<(), Error> {
        // SAFETY: the caller vouches for the library.
        unsafe { self.names.host.load(path.as_ref()) }
    }

    /// From now on, lists each function in `/tmp/perf-PID.map`, where `perf` looks for their names.
    pub fn write_perf_map(&mut self) -> Result<(), Error> {
        self.perf_map = Some(PerfMap::open()?);
        Ok(())
    }

    /// Optimizes a module in place, compiles it and links it. After an error, the JIT is as it was.
    pub fn add(&mut self, module: &mut Module) -> Result<Added, Error> {
        keel_ir::verify::symbols(module)?;
        if module.executable_stack {
            return Err(LoadError::Unsupported("code that needs an executable stack".into()).into());
        }
        // The host, which calls the code, uses every register.
        if module.fixed_registers.iter().any(|fixed| fixed.variable.is_some()) {
            return Err(LoadError::Unsupported("a global register variable".into()).into());
        }
        prepare::for_memory(module)?;
        let generator = self.generator.get_mut().expect("nothing takes the lock");
        let compiled = compile_with(module, &self.machine, &self.options, generator)?;
        if compiled.format != Format::Object {
            return Err(
                LoadError::Unsupported("code that needs the system's assembler".into()).into()
            );
        }

        let (serial, mut claims) = (self.added, Claims::default());
        let image =
            Image::load(compiled.bytes, |global| self.names.bind(global, serial, &mut claims))
                .and_then(|image| {
                    self.perf_map.iter().try_for_each(|it| it.list(&image)).map(|()| image)
                });
        let image = image.inspect_err(|_| self.names.release(&claims, serial))?;
        self.names.publish(&claims, serial);
        self.added += 1;

        let unit = Unit { address: image.range().start, serial };
        let constructors = initializers(&image, ".init_array").collect();
        let destructors = initializers(&image, ".fini_array").rev().collect();
        let (traps, roots) = (table(&image, TRAPS_SECTION), table(&image, ROOTS_SECTION));
        self.units.insert(unit.address, Loaded { serial, image, claims, traps, roots });
        Ok(Added { unit, report: compiled.report, constructors, destructors })
    }

    /// The address of a function or object that some module exports. Calling it is up to you.
    pub fn address(&self, name: &str) -> Result<*const c_void, Error> {
        let address = self.names.defined(name).ok_or_else(|| names::undefined(name))?;
        Ok(address as *const c_void)
    }

    /// Frees a module's code and data, which no thread may still be using. It is refused while
    /// another module uses the data. If another calls one of its functions before that is defined
    /// again, the process aborts with a message.
    pub fn free(&mut self, unit: Unit) -> Result<(), Error> {
        let loaded = self.units.get(&unit.address).filter(|loaded| loaded.serial == unit.serial);
        let unknown = || Error::new(ErrorKind::InvalidArgument, "the unit is not in this JIT");
        let claims = &loaded.ok_or_else(unknown)?.claims;
        self.names.check_release(claims, unit.serial)?;
        self.names.release(claims, unit.serial);
        self.units.remove(&unit.address);
        Ok(())
    }

    /// The code of the trap at an address, which a handler of `SIGILL` or `SIGTRAP` finds in
    /// `si_addr`. It neither allocates nor locks.
    pub fn trap_code(&self, address: *const c_void) -> Option<u32> {
        self.entries(address as usize, |loaded| &loaded.traps).next().map(|code| code as u32)
    }

    /// The stack map of the call that returns to an address: the distance of each live reference
    /// from the calling frame's *canonical frame address*, as DWARF defines that.
    pub fn stack_map(&self, return_address: *const c_void) -> impl Iterator<Item = isize> {
        self.entries(return_address as usize, |loaded| &loaded.roots)
    }

    /// Walks this thread's stack, and shows `visit` the place of each live reference in this JIT's
    /// frames. A collector reads it, and writes the object's new address there.
    pub fn visit_roots(&self, mut visit: impl FnMut(*mut *mut c_void)) {
        for (return_address, frame_address) in stack::frames() {
            for offset in self.stack_map(return_address as *const c_void) {
                visit(frame_address.wrapping_add_signed(offset) as *mut *mut c_void);
            }
        }
    }

    fn entries(
        &self,
        address: usize,
        table: fn(&Loaded) -> &[(usize, isize)],
    ) -> impl Iterator<Item = isize> {
        let loaded = self.units.range(..=address).next_back().map(|(_, loaded)| loaded);
        let table = loaded.filter(|it| it.image.range().contains(&address)).map_or(&[][..], table);
        let first = table.partition_point(|entry| entry.0 < address);
        table[first..].iter().take_while(move |entry| entry.0 == address).map(|entry| entry.1)
    }
}

fn table(image: &Image, section: &str) -> Vec<(usize, isize)> {
    let words = image.words(section).filter(|&(name, _)| name == section);
    let pairs = words.flat_map(|(_, words)| words.as_chunks().0);
    let mut table: Vec<_> = pairs.map(|&[address, number]| (address, number as isize)).collect();
    table.sort_unstable();
    table
}

/// Those with a priority, which is in their section's name, come first.
fn initializers<'a>(
    image: &'a Image,
    prefix: &'a str,
) -> impl DoubleEndedIterator<Item = *const c_void> {
    let mut sections: Vec<_> = image.words(prefix).collect();
    sections.sort_by_key(|&(name, _)| (name == prefix, name));
    sections.into_iter().flat_map(|(_, words)| words).map(|&address| address as *const c_void)
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Error {
        let kind = match error {
            LoadError::System(_) => ErrorKind::System,
            LoadError::Unsupported(_) => ErrorKind::Unsupported,
            _ => ErrorKind::Internal,
        };
        Error::new(kind, error)
    }
}
