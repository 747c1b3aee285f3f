//! gdb's interface for JITs: a list of objects in memory, and a function that it stops at whenever
//! the list changes. Both have names that gdb looks for, so there is one list in a process.

use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use object::elf::{FileHeader64, SectionHeader64};
use object::{LittleEndian, pod};

const ADDED: u32 = 1;
const REMOVED: u32 = 2;

#[repr(C)]
struct Node {
    next: *mut Node,
    previous: *mut Node,
    object: *const u8,
    length: u64,
}

#[repr(C)]
struct List {
    version: u32,
    action: u32,
    subject: *mut Node,
    first: *mut Node,
}

#[unsafe(export_name = "__jit_debug_descriptor")]
static mut LIST: List = List { version: 1, action: 0, subject: null_mut(), first: null_mut() };

/// Guards [`LIST`] and the links of its nodes.
static LOCK: Mutex<()> = Mutex::new(());

#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn tell_debugger() {
    // SAFETY: it does nothing, but keeps the call, and the stores before it.
    unsafe { std::arch::asm!("") };
}

/// An object's place in the list.
#[derive(Debug)]
pub struct Registration {
    node: usize,
    _object: Vec<u8>,
}

impl Registration {
    pub fn new(object: Vec<u8>) -> Registration {
        let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let (previous, length) = (null_mut(), object.len() as u64);
        // SAFETY: we hold the lock, and each node in the list lives until its registration is dropped.
        unsafe {
            let next = LIST.first;
            let node =
                Box::into_raw(Box::new(Node { next, previous, object: object.as_ptr(), length }));
            next.as_mut().into_iter().for_each(|next| next.previous = node);
            (LIST.first, LIST.subject, LIST.action) = (node, node, ADDED);
            tell_debugger();
            Registration { node: node as usize, _object: object }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let node = self.node as *mut Node;
        // SAFETY: as in `new`, whose box this takes back once the list and the debugger are done with it.
        unsafe {
            let Node { next, previous, .. } = *node;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => LIST.first = next,
            }
            (LIST.subject, LIST.action) = (node, REMOVED);
            tell_debugger();
            drop(Box::from_raw(node));
        }
    }
}

/// Writes into an object where each section was loaded. From that, gdb relocates the rest.
pub fn note_addresses(object: &mut [u8], addresses: &[usize]) {
    const VALID: &str = "the object has been read before";
    let (header, _) = pod::from_bytes::<FileHeader64<LittleEndian>>(object).expect(VALID);
    let table = header.e_shoff.get(LittleEndian) as usize;
    let (sections, _) = pod::slice_from_bytes_mut::<SectionHeader64<LittleEndian>>(
        &mut object[table..],
        addresses.len(),
    )
    .expect(VALID);
    for (section, &address) in sections.iter_mut().zip(addresses) {
        section.sh_addr.set(LittleEndian, address as u64);
    }
}
