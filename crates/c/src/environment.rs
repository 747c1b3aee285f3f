//! How an *inner* function, which is a nested one or the body of an OpenMP construct, reaches the
//! locals around it. Its body names them as any others. It is handed the address of an
//! *environment*, which has a cell for each.
//!
//! ```text
//! int n, sum;  { sum += n; }    =>    cells = { n, &sum };  inner(cells) { *cells[1] += cells[0]; }
//! ```

use crate::ast::{GlobalId, LabelId, Local, LocalId};
use crate::types::{Qualifiers, Types};

/// The size of a cell that holds an address.
pub const CELL_BYTES: u64 = 8;

/// A nested function's environment starts with room for a trampoline: some code, and the function's address.
pub const TRAMPOLINE_BYTES: u64 = 24;

/// What leads to a nested function's environment.
#[derive(Clone, Copy)]
pub struct Chain {
    /// It holds the address, in the function itself as in those around it.
    pub local: LocalId,
    /// Whether the function's address is taken.
    pub has_trampoline: bool,
}

/// What a function must provide for those that are nested in it, and for jumps from other frames.
#[derive(Clone, Default)]
pub struct Nest {
    pub functions: Vec<GlobalId>,
    /// The labels that they jump to.
    pub landings: Vec<LabelId>,
    /// Whether it uses `__builtin_setjmp`.
    pub sets_jump: bool,
}

impl Nest {
    pub fn receives_jumps(&self) -> bool {
        self.sets_jump || !self.landings.is_empty()
    }
}

#[derive(Clone)]
pub struct Environment {
    /// The inner function's local that holds the environment's address.
    pub pointer: LocalId,
    pub captures: Vec<Capture>,
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Copy)]
pub struct Capture {
    pub local: LocalId,
    pub offset: u64,
    /// Whether the inner function works on a copy of its own.
    is_copy: bool,
}

impl Environment {
    pub fn new(pointer: LocalId) -> Self {
        Environment { pointer, captures: Vec::new(), size: 0, align: CELL_BYTES as u32 }
    }

    pub fn after_trampoline(pointer: LocalId) -> Self {
        Environment { size: TRAMPOLINE_BYTES, ..Environment::new(pointer) }
    }

    pub fn share(&mut self, local: LocalId) {
        let offset = self.reserve(CELL_BYTES, CELL_BYTES as u32);
        self.captures.push(Capture { local, offset, is_copy: false });
    }

    pub fn copy(&mut self, local: LocalId, size: u64, align: u32) {
        let offset = self.reserve(size, align);
        self.captures.push(Capture { local, offset, is_copy: true });
    }

    fn reserve(&mut self, size: u64, align: u32) -> u64 {
        let offset = self.size.next_multiple_of(align.into());
        (self.size, self.align) = (offset + size, self.align.max(align));
        offset
    }
}

impl Capture {
    /// Whether the cell holds the local's value, and not its address. Whatever could change a shared
    /// local while an inner function runs takes its address; so this is known only when the
    /// outermost function has ended.
    pub fn holds_value(self, local: &Local, types: &Types) -> bool {
        self.is_copy || (fits_cell(local, types) && !local.address_taken)
    }
}

pub fn fits_cell(local: &Local, types: &Types) -> bool {
    types.is_scalar(local.ty)
        && types.size(local.ty) <= CELL_BYTES
        && !local.ty.has(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
}
