//! The files that the linker's options make it read and write.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files::Files;

/// The options whose argument is a file to read, and those whose argument is one to write.
const READING: &[&str] = &[
    "T",
    "dT",
    "script",
    "default-script",
    "version-script",
    "dynamic-list",
    "just-symbols",
    "retain-symbols-file",
    "export-dynamic-symbol-list",
];
const WRITING: &[&str] = &["o", "output", "Map", "dependency-file", "out-implib"];

/// Fails if a linker that is given these words would overwrite an input, its own or the compiler's.
pub fn check<'a>(words: impl Iterator<Item = &'a OsStr>, files: &Files) -> Result<()> {
    let (mut folders, mut libraries, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
    let (mut words, mut is_static) = (words.map(OsStr::as_bytes), false);
    let path = |bytes| Path::new(OsStr::from_bytes(bytes));
    let mut after_option = false;
    while let Some(word) = words.next() {
        let may_be_argument = std::mem::replace(&mut after_option, word.starts_with(b"-"));
        let Some(option) = word.strip_prefix(b"--").or(word.strip_prefix(b"-")) else {
            // An option's argument, such as a soname, may well be the output's name.
            if !may_be_argument
                || word.starts_with(b"@")
                || word.ends_with(b".o")
                || word.ends_with(b".a")
            {
                files.add_input(path(word.strip_prefix(b"@").unwrap_or(word)));
            }
            continue;
        };
        let mut parts = option.splitn(2, |&byte| byte == b'=');
        let name = str::from_utf8(parts.next().unwrap_or_default()).unwrap_or_default();
        let mut argument = || parts.next().or_else(|| words.next()).map(path);
        match (name, option) {
            _ if READING.contains(&name) => {
                argument().into_iter().for_each(|it| files.add_input(it))
            }
            _ if WRITING.contains(&name) => outputs.extend(argument()),
            ("Bstatic" | "static" | "dn" | "non_shared", _) => is_static = true,
            ("Bdynamic" | "dy" | "call_shared", _) => is_static = false,
            (_, [b'L', folder @ ..]) => folders.push(path(folder)),
            (_, [b'l', library @ ..]) => libraries.push((library, is_static)),
            (_, [b'T', script @ ..]) => files.add_input(path(script)),
            _ => {}
        }
    }
    // Searching for libraries takes time, and a new file is none of them.
    outputs.retain(|output| output.is_file());
    for (library, is_static) in libraries.into_iter().filter(|_| !outputs.is_empty()) {
        find_library(library, is_static, &folders).inspect(|found| files.add_input(found));
    }
    outputs.into_iter().try_for_each(|output| files.check(output))
}

fn find_library(name: &[u8], is_static: bool, folders: &[&Path]) -> Option<PathBuf> {
    let file = |suffix: &[u8]| OsStr::from_bytes(&[b"lib", name, suffix].concat()).to_owned();
    let names: Vec<OsString> = match name.strip_prefix(b":") {
        Some(exact) => vec![OsStr::from_bytes(exact).into()],
        None if is_static => vec![file(b".a")],
        None => vec![file(b".so"), file(b".a")],
    };
    let mut paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    paths.find(|path| path.exists())
}
