//! What the fuzzers do with each input. A fault is a panic, a hang or a stack overflow.
//!
//! An option such as `-std=c89` or a target's name counts wherever it stands in a C input, as it
//! does in the comments of our tests. So an input that fails is a plain file for keelcc.

mod mutate;

use std::path::{Path, PathBuf};

use keel_c::{Input, MacroDump, Options, Standard};
use keel_ir::{Target, text, verify};
use keel_targets::BACKENDS;

pub use mutate::mutate;

/// A fuzzer that gives its inputs to `$check`, and draws words from a file in `words/`.
#[macro_export]
macro_rules! program {
    ($check:path, $words:literal) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $check(input));
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, room: usize, seed: u32| {
            let words = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/words/", $words));
            match $crate::mutate(&buffer[..size], words, seed).filter(|new| new.len() <= room) {
                Some(new) => {
                    buffer[..new.len()].copy_from_slice(&new);
                    new.len()
                }
                None => libfuzzer_sys::fuzzer_mutate(buffer, size, room),
            }
        });
    };
}

pub fn preprocess(source: &[u8]) {
    let mut options = options(source);
    options.assembly = mentions(source, "assembler-with-cpp");
    options.line_markers = !mentions(source, "-P");
    if mentions(source, "-dD") {
        options.macro_dump = MacroDump::WithText;
    }
    let outcome = keel_c::preprocess(input(source), &options, &target(source));
    assert!(outcome.result.is_some() || !outcome.messages.is_empty(), "it fails in silence");
}

pub fn compile(source: &[u8]) {
    let outcome = keel_c::compile(input(source), &options(source), &target(source));
    match outcome.result {
        Some(module) => verify::module(&module).unwrap_or_else(|error| panic!("{error}")),
        None => assert!(!outcome.messages.is_empty(), "it fails in silence"),
    }
}

pub fn parse_ir(source: &[u8]) {
    let Ok(module) = text::parse(source) else { return };
    verify::module(&module).unwrap_or_else(|error| panic!("{error}"));
    let printed = text::print_module(&module);
    match text::parse(printed.as_bytes()) {
        Ok(again) => assert_eq!(text::print_module(&again), printed),
        Err(error) => panic!("what is printed does not parse: {error}\n{printed}"),
    }
}

fn mentions(source: &[u8], word: &str) -> bool {
    memchr::memmem::find(source, word.as_bytes()).is_some()
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("fuzz is a folder of the workspace")
}

/// Short stand-ins for the C library's headers, which would take most of each run.
fn stand_in_headers() -> PathBuf {
    checkout().join("fuzz/include")
}

/// The input lies among the tests, so that it finds what they include.
fn input(source: &[u8]) -> Input {
    Input::Bytes { name: checkout().join("tests/c/preprocessor/input.c"), bytes: source.into() }
}

/// Keeps `#include` and `#embed` away from the rest of the machine.
fn is_ours(path: &Path) -> bool {
    let folders = [checkout().join("tests"), stand_in_headers()];
    path.canonicalize().is_ok_and(|path| {
        folders.iter().flat_map(|folder| folder.canonicalize()).any(|ours| path.starts_with(ours))
    })
}

fn target(source: &[u8]) -> Target {
    let backend = BACKENDS.iter().find(|backend| mentions(source, backend.name));
    (backend.unwrap_or(&BACKENDS[0]).target)()
}

fn options(source: &[u8]) -> Options {
    const DIALECTS: [(&str, Standard, bool); 4] = [
        ("-std=c89", Standard::C89, false),
        ("-std=gnu89", Standard::C89, true),
        ("-std=c11", Standard::C11, false),
        ("-std=gnu2x", Standard::C23, true),
    ];
    let mut options = Options::default();
    options.may_read = is_ours;
    options.debug = true;
    options.warning_switches =
        ["all", "extra", "format=2", "pedantic", "shadow"].map(String::from).into();
    options.standard_dirs = vec![stand_in_headers()];
    options.timestamp = Some(0);
    if let Some(&(_, standard, gnu)) = DIALECTS.iter().find(|(name, ..)| mentions(source, name)) {
        (options.standard, options.gnu) = (standard, gnu);
    }
    options.preprocessed = mentions(source, "cpp-output");
    options.functions.optimize = !mentions(source, "-O0");
    options.functions.exceptions = mentions(source, "-fexceptions");
    options.short_enums = mentions(source, "-fshort-enums");
    options
}
