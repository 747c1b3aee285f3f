//! Fits the threads' stacks into the address space that `ulimit` leaves.

use std::num::NonZero;

use super::invocation::Invocation;
use crate::allocator::address_space;

/// The front end's stack may take one part in this many.
const STACK_SHARE: usize = 4;

/// For a thread's stack, with room left to work in.
const BYTES_PER_THREAD: usize = 256 << 20;

pub fn configure(invocation: &mut Invocation) {
    let stack = &mut invocation.front_end.stack_bytes;
    *stack = (address_space() / STACK_SHARE).min(*stack);
}

pub fn most_threads() -> NonZero<usize> {
    NonZero::new(address_space() / BYTES_PER_THREAD).unwrap_or(NonZero::<usize>::MIN)
}
