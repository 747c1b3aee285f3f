//! Fits the threads' stacks and the allocators' reservations into the address space that `ulimit` leaves.

use std::ffi::{c_int, c_long};
use std::num::NonZero;

use super::invocation::Invocation;

/// The front end's stack may take one part in this many.
const STACK_SHARE: usize = 4;

/// For a thread's stack, with room left to work in.
const BYTES_PER_THREAD: usize = 256 << 20;

#[allow(unsafe_code)]
fn limit() -> usize {
    let of = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: it only fills in `limit`, which stays infinite if it fails.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur as usize
    };
    of(libc::RLIMIT_AS).min(of(libc::RLIMIT_DATA))
}

/// mimalloc reserves a gigabyte at a time, and the C library 64 MiB for each thread. Under a limit
/// they must take less. Rust's runtime allocates before `main`, so the loader calls this.
#[allow(unsafe_code)]
extern "C" fn restrain_allocators() {
    /// The number of `mi_option_arena_reserve`, for which the crate has no name.
    const ARENA_RESERVE: c_int = 23;
    const ARENA_KIB: c_long = 32 << 10;
    unsafe extern "C" {
        fn mi_option_set(option: c_int, value: c_long);
    }
    if limit() != libc::RLIM_INFINITY as usize {
        // SAFETY: each only sets a number, and there is no other thread yet.
        unsafe {
            mi_option_set(ARENA_RESERVE, ARENA_KIB);
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}

#[allow(unsafe_code)]
#[used]
// SAFETY: the section holds pointers to functions, and this one needs nothing set up.
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = restrain_allocators;

pub fn configure(invocation: &mut Invocation) {
    let stack = &mut invocation.front_end.stack_bytes;
    *stack = (limit() / STACK_SHARE).min(*stack);
}

pub fn most_threads() -> NonZero<usize> {
    NonZero::new(limit() / BYTES_PER_THREAD).unwrap_or(NonZero::<usize>::MIN)
}
