//! What comes from C is checked, and what goes wrong becomes a message.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// Why the last function that failed on this thread did. It is valid until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn keel_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("an internal error in Keel".into()))
}

/// Gives `failure`, and leaves a message, if the work fails.
pub fn guard<T>(failure: T, work: impl FnOnce() -> Result<T>) -> T {
    catch(work).unwrap_or_else(|error| {
        let message = CString::new(error.to_string().replace('\0', "")).unwrap_or_default();
        // A thread that is ending has nowhere to keep it.
        let _ = LAST_ERROR.try_with(|last| last.replace(message));
        failure
    })
}

const NULL: &str = "a pointer is null";

pub unsafe fn shared<'a, T>(pointer: *const T) -> Result<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| NULL.into())
}

pub unsafe fn exclusive<'a, T>(pointer: *mut T) -> Result<&'a mut T> {
    unsafe { pointer.as_mut() }.ok_or_else(|| NULL.into())
}

pub unsafe fn owned<T>(pointer: *mut T) -> Result<Box<T>> {
    if pointer.is_null() { Err(NULL.into()) } else { Ok(unsafe { Box::from_raw(pointer) }) }
}

pub unsafe fn release<T>(pointer: *mut T) {
    let _ = catch(|| unsafe { owned(pointer) }.map(drop));
}

pub fn give<T>(object: T) -> *mut T {
    Box::into_raw(Box::new(object))
}

pub unsafe fn slice<'a, T>(start: *const T, count: usize) -> Result<&'a [T]> {
    match (count, start.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(NULL.into()),
        _ => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

pub unsafe fn c_string<'a>(text: *const c_char) -> Result<&'a CStr> {
    if text.is_null() { Err(NULL.into()) } else { Ok(unsafe { CStr::from_ptr(text) }) }
}

pub unsafe fn text<'a>(text: *const c_char) -> Result<&'a str> {
    Ok(unsafe { c_string(text) }?.to_str()?)
}

/// A handle from its number. All ones is what a failed function gives.
pub fn handle<T>(make: fn(u32) -> T, number: u32) -> Result<T> {
    if number == crate::KEEL_INVALID {
        Err("a handle is KEEL_INVALID".into())
    } else {
        Ok(make(number))
    }
}
