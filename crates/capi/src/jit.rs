//! Running modules in this process.

use std::collections::HashMap;
use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::{null, null_mut};

use keel_backend::{Jit, Unit};

use crate::KeelModule;
use crate::boundary::{c_string, exclusive, give, guard, release, shared, text};

/// Keeps compiled modules in memory. Threads may share one for the functions that take it as `const`.
pub struct KeelJit {
    jit: Jit,
    units: HashMap<KeelUnit, Unit>,
    last_unit: KeelUnit,
}

/// A module in a JIT. It is never zero.
pub type KeelUnit = u64;

/// Gets the place of one reference, and what the caller passed along.
pub type KeelVisitor = Option<extern "C" fn(root: *mut *mut c_void, data: *mut c_void)>;

/// A JIT that compiles at a KeelLevel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_new(level: u32) -> *mut KeelJit {
    guard(null_mut(), || {
        let jit = Jit::new(crate::module::options(level)?)?;
        Ok(give(KeelJit { jit, units: HashMap::new(), last_unit: 0 }))
    })
}

/// Frees it, with all of its code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_free(jit: *mut KeelJit) {
    unsafe { release(jit) }
}

/// Gives later modules a function or object of the host. They see the process's dynamic symbols anyway.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_define_symbol(
    jit: *mut KeelJit,
    name: *const c_char,
    address: *const c_void,
) -> bool {
    guard(false, || {
        unsafe { exclusive(jit) }?.jit.define_symbol(unsafe { text(name) }?, address);
        Ok(true)
    })
}

/// Gives them the symbols of a shared library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_load_library(jit: *mut KeelJit, path: *const c_char) -> bool {
    guard(false, || unsafe {
        exclusive(jit)?.jit.load_library(OsStr::from_bytes(c_string(path)?.to_bytes()))?;
        Ok(true)
    })
}

/// From now on, tells `perf` the names of the functions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_write_perf_map(jit: *mut KeelJit) -> bool {
    guard(false, || Ok(unsafe { exclusive(jit) }?.jit.write_perf_map().map(|()| true)?))
}

/// Compiles and links a module, which may be freed afterwards. An exported function replaces an
/// earlier one of its name, at the same address. It calls no constructors, and gives zero if it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_add(jit: *mut KeelJit, module: *mut KeelModule) -> KeelUnit {
    guard(0, || {
        let this = unsafe { exclusive(jit) }?;
        let added = this.jit.add(&mut unsafe { exclusive(module) }?.0)?;
        this.last_unit += 1;
        this.units.insert(this.last_unit, added.unit);
        Ok(this.last_unit)
    })
}

/// Frees a module's code and data, unless another module uses the data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_remove(jit: *mut KeelJit, unit: KeelUnit) -> bool {
    guard(false, || {
        let this = unsafe { exclusive(jit) }?;
        this.jit.free(*this.units.get(&unit).ok_or("the unit is not in this JIT")?)?;
        Ok(this.units.remove(&unit).is_some())
    })
}

/// The address of an exported function or object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_address(
    jit: *const KeelJit,
    name: *const c_char,
) -> *const c_void {
    guard(null(), || Ok(unsafe { shared(jit) }?.jit.address(unsafe { text(name) }?)?))
}

/// The code of the trap at a signal's `si_addr`, or zero. A signal handler may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_trap_code(jit: *const KeelJit, address: *const c_void) -> u32 {
    guard(0, || Ok(unsafe { shared(jit) }?.jit.trap_code(address).unwrap_or(0)))
}

/// Shows a collector each live reference in this JIT's frames on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn keel_jit_visit_roots(
    jit: *const KeelJit,
    visit: KeelVisitor,
    data: *mut c_void,
) -> bool {
    guard(false, || {
        let visit = visit.ok_or("the visitor is null")?;
        unsafe { shared(jit) }?.jit.visit_roots(|root| visit(root, data));
        Ok(true)
    })
}
