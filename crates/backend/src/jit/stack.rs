//! The frames of the calling thread, by the system's unwinder.
#![allow(unsafe_code, reason = "the unwinder has a C interface")]

use std::ffi::{c_int, c_void};

const GO_ON: c_int = 0;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        step: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
}

/// For each frame: where it will go on, and its canonical frame address.
pub fn frames() -> impl Iterator<Item = (usize, usize)> {
    extern "C" fn step(context: *mut c_void, steps: *mut c_void) -> c_int {
        // SAFETY: the unwinder gives a live context, and the vector that it was given.
        unsafe {
            let step = (_Unwind_GetIP(context), _Unwind_GetCFA(context));
            (*steps.cast::<Vec<(usize, usize)>>()).push(step);
        }
        GO_ON
    }
    let mut steps = Vec::<(usize, usize)>::new();
    // SAFETY: the vector outlives the walk.
    unsafe { _Unwind_Backtrace(step, (&raw mut steps).cast()) };
    // A step's frame address is that of the frame which it has called.
    (1..steps.len()).map(move |outer| (steps[outer - 1].0, steps[outer].1))
}
