//! `keel run`: compiles one file in memory, and runs its `main` in this process.
#![allow(unsafe_code, reason = "it calls the program that it has compiled")]

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Context, Result, bail};
use keel_backend::{Added, Jit};

use super::invocation::{Input, Invocation};
use super::toolchain::Toolchain;
use super::{front_end, options};
use crate::output;

/// The libraries that are part of the C library, or are loaded anyway.
const BUILT_IN_LIBRARIES: &[&str] = &["c", "m", "dl", "pthread", "rt", "util"];
const MATH_LIBRARY: &str = "libm.so.6";
const OPENMP_LIBRARY: &str = "libgomp.so.1";

type Main = extern "C" fn(c_int, *const *mut c_char, *const *mut c_char) -> c_int;

unsafe extern "C" {
    static environ: *const *mut c_char;
    fn at_quick_exit(handler: extern "C" fn()) -> c_int;
}

/// `words` are keelcc's options, the file, and the program's arguments. Returns only on an error.
pub fn run(mut words: Vec<OsString>, for_perf: bool) -> Result<std::convert::Infallible> {
    let (mut invocation, file) = parse(&words)?;
    // There is no object file for `#ident` to leave its text in.
    invocation.front_end.idents = false;
    let arguments = words.split_off(file);
    let toolchain = Toolchain::new(&invocation)?;
    let mut module = front_end::module_of(&invocation, &toolchain, arguments[0].as_ref())?;

    let mut jit = Jit::for_machine(toolchain.machine.clone(), invocation.back_end_for(&module)?)?;
    if for_perf {
        jit.write_perf_map()?;
    }
    load_libraries(&mut jit, &invocation)?;
    // The C library has these only as an archive.
    jit.define_symbol("atexit", libc::atexit as *const c_void);
    jit.define_symbol("at_quick_exit", at_quick_exit as *const c_void);
    jit.define_symbol("pthread_atfork", libc::pthread_atfork as *const c_void);
    let added = jit.add(&mut module)?;
    invocation.remarks.print(&module, &added.report, &toolchain.files);
    toolchain.files.finish()?;
    start(jit.address("main")?, &added, arguments)
}

/// Gives the options, and the file's place among the words: the first that is no option or value.
fn parse(words: &[OsString]) -> Result<(Invocation, usize)> {
    let may_be_file =
        |word: &OsString| word == output::STANDARD_STREAM || !word.as_bytes().starts_with(b"-");
    for file in (0..words.len()).filter(|&index| may_be_file(&words[index])) {
        let invocation = options::parse([&["-O2".into()], &words[..=file]].concat())?;
        if invocation.inputs.iter().any(|input| !matches!(input, Input::LinkerOption(_))) {
            return Ok((invocation, file));
        }
    }
    bail!("no file to run")
}

fn load_libraries(jit: &mut Jit, invocation: &Invocation) -> Result<()> {
    let mut paths = vec![MATH_LIBRARY.into()];
    paths.extend(invocation.link.openmp.then(|| OPENMP_LIBRARY.into()));
    for input in &invocation.inputs {
        let Input::LinkerOption(option) = input else { continue };
        let option = option.to_string_lossy();
        let name =
            option.strip_prefix("-l").with_context(|| format!("'{option}' needs a linker"))?;
        if !BUILT_IN_LIBRARIES.contains(&name) {
            let file = format!("lib{name}.so");
            let mut nearby = invocation.link.library_dirs.iter().map(|dir| dir.join(&file));
            paths.push(nearby.find(|path| path.exists()).unwrap_or(file.clone().into()));
        }
    }
    // SAFETY: the user has asked to run these libraries.
    paths.iter().try_for_each(|path| Ok(unsafe { jit.load_library(path) }?))
}

fn start(
    main: *const c_void,
    added: &Added,
    arguments: Vec<OsString>,
) -> Result<std::convert::Infallible> {
    let count = arguments.len() as c_int;
    let texts =
        arguments.into_iter().map(|word| CString::new(word.into_vec()).map(CString::into_raw));
    let pointers: Vec<_> = texts.chain([Ok(std::ptr::null_mut())]).collect::<Result<_, _>>()?;
    // SAFETY: the user has asked to run the program, whose code stays mapped until the process ends.
    // Constructors and `main` may take these arguments, or fewer.
    unsafe {
        // Rust's run-time support has changed what these do.
        for signal in [libc::SIGPIPE, libc::SIGSEGV, libc::SIGBUS] {
            libc::signal(signal, libc::SIG_DFL);
        }
        for &destructor in added.destructors.iter().rev() {
            libc::atexit(std::mem::transmute::<*const c_void, extern "C" fn()>(destructor));
        }
        let call = |code| {
            std::mem::transmute::<*const c_void, Main>(code)(count, pointers.as_ptr(), environ)
        };
        added.constructors.iter().for_each(|&constructor| _ = call(constructor));
        libc::exit(call(main))
    }
}
