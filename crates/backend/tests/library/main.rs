//! The library as an embedder uses it. `cargo xtask library aarch64` runs the same under qemu.
#![allow(unsafe_code, reason = "the tests call compiled code")]

mod arithmetic;
mod calls;
mod collector;
mod decisions;
mod linking;
mod misuse;

use keel_backend::ir::{Module, text};
use keel_backend::{Jit, Level, Options, Unit};

const LEVELS: [Level; 5] = [Level::None, Level::Debug, Level::Basic, Level::Speed, Level::Size];

fn options(level: Level) -> Options {
    let mut options = Options::default();
    (options.optimizer.level, options.optimizer.verify) = (level, true);
    options
}

fn jit(level: Level) -> Jit {
    Jit::new(options(level)).unwrap()
}

/// Text IR, without its version line.
fn module(lines: &str) -> Module {
    text::parse(format!("keel 1\n{lines}\n").as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

fn add(jit: &mut Jit, lines: &str) -> Unit {
    jit.add(&mut module(lines)).unwrap().unit
}

/// Calls a function that takes at most one `i64`, and gives one.
fn call(jit: &Jit, name: &str, argument: i64) -> i64 {
    // SAFETY: the tests name only such functions.
    let function: extern "C-unwind" fn(i64) -> i64 =
        unsafe { std::mem::transmute(jit.address(name).unwrap()) };
    function(argument)
}

/// Runs what may end its process in a copy of this one, and gives `waitpid`'s status.
fn in_child(work: impl FnOnce()) -> i32 {
    let mut status = 0;
    // SAFETY: the child runs only compiled code and signal handlers, which take no locks.
    unsafe {
        match libc::fork() {
            0 => {
                work();
                libc::_exit(0)
            }
            child => assert_eq!(libc::waitpid(child, &mut status, 0), child),
        }
    }
    status
}
