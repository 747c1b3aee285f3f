//! Skiff: a small language with functions, loops, structs and exceptions. `docs/tutorial.md` walks through it.
//!
//! `cargo run --release --example tutorial [PROGRAM [OBJECT]]` writes an object file, and runs the program by JIT.

mod compiler;
mod tokens;

use std::error::Error;
use std::path::PathBuf;

use keel_backend::ir::Module;
use keel_backend::{Jit, Machine, Options};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SAMPLE: &str = include_str!("fractions.skiff");

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let source = arguments.next().map_or(Ok(SAMPLE.into()), std::fs::read_to_string)?;
    let object = arguments.next().unwrap_or(std::env::current_exe()?.with_file_name("skiff.o"));
    let module = compiler::compile(&source)?;

    let compiled =
        keel_backend::compile(&mut module.clone(), &Machine::host()?, &Options::default())?;
    std::fs::write(&object, compiled.bytes)?;
    println!("Wrote {0}; 'cc {0}' links it. By JIT:", object.display());
    std::process::exit(run(module)? as i32)
}

#[allow(unsafe_code, reason = "it calls compiled code")]
fn run(mut module: Module) -> Result<i64> {
    let mut jit = Jit::new(Options::default())?;
    jit.add(&mut module)?;
    // SAFETY: the compiler has checked that `main` has this type, and the JIT outlives the call.
    let main: extern "C" fn() -> i64 = unsafe { std::mem::transmute(jit.address("main")?) };
    Ok(main())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_runs_by_jit_and_from_its_object() -> Result<()> {
        let mut module = compiler::compile(SAMPLE)?;
        assert_eq!(run(module.clone())?, 0);

        let folder = tempfile::tempdir()?;
        let compiled = keel_backend::compile(&mut module, &Machine::host()?, &Options::default())?;
        std::fs::write(folder.path().join("skiff.o"), compiled.bytes)?;
        let mut shell = std::process::Command::new("sh");
        let output = shell.current_dir(&folder).args(["-c", "cc skiff.o && ./a.out"]).output()?;
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"404\n11\n6\n"[..]));
        Ok(())
    }

    #[test]
    fn the_innermost_handler_catches_and_may_throw_again() -> Result<()> {
        let source = "fn down(n) { if n == 0 { throw 5; } return down(n - 1) + 1; }
            fn main() { try { try { down(50); } catch e { throw e * 3; } } catch e { return e + 1; } }";
        assert_eq!(run(compiler::compile(source)?)?, 16);
        Ok(())
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        let error = compiler::compile("fn main() {\n return x; }").unwrap_err();
        assert_eq!(error.to_string(), "line 2: 'x' is no variable");
    }
}
