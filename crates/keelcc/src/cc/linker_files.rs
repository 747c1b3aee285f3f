//! The files that the linker's options and scripts make it read and write.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use object::read::archive::ArchiveFile;
use rustc_hash::FxHashSet;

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
const WRITING: &[&str] = &["o", "output", "Map", "out-implib"];

/// The commands of a script that list files.
const LISTING: [&[u8]; 3] = [b"INPUT", b"GROUP", b"STARTUP"];

/// The starts of an object and of an archive that holds its members.
const BINARY_STARTS: [&[u8]; 2] = [b"\x7fELF", b"!<ar"];

#[derive(Default)]
struct Named<'a> {
    inputs: Vec<&'a Path>,
    /// Each word that is no option, nor known to be the argument of one, with its index.
    operands: Vec<(usize, &'a Path)>,
    folders: Vec<&'a Path>,
    libraries: Vec<Library<'a>>,
    outputs: Vec<&'a Path>,
    /// It is among the outputs.
    dependency_file: Option<&'a Path>,
}

struct Library<'a> {
    name: &'a [u8],
    is_static: bool,
    /// The words that name it.
    place: Range<usize>,
}

/// An object or a library.
pub struct Operand {
    pub path: PathBuf,
    /// The words that name it.
    pub place: Range<usize>,
}

impl Named<'_> {
    fn library_files(&self) -> impl Iterator<Item = Operand> {
        self.libraries.iter().filter_map(|Library { name, is_static, place }| {
            Some(Operand {
                path: find_library(name, *is_static, &self.folders)?,
                place: place.clone(),
            })
        })
    }

    /// Each file that the linker will read, with its text if it is a script.
    fn visit_inputs(&self, mut visit: impl FnMut(&Path, &[u8])) {
        let locate = |name: &Path| {
            let elsewhere = self.folders.iter().map(|folder| folder.join(name));
            [name.to_owned()].into_iter().chain(elsewhere).find(|path| path.is_file())
        };
        let libraries = self.library_files().map(|library| library.path);
        let mut pending: Vec<PathBuf> =
            self.inputs.iter().copied().filter_map(locate).chain(libraries).collect();
        let mut seen = FxHashSet::default();
        while let Some(input) = pending.pop() {
            if !seen.insert(input.clone()) {
                continue;
            }
            let text = text_with_names(&input).unwrap_or_default();
            if let Ok(thin) = ArchiveFile::parse(&*text) {
                visit(&input, &[]);
                pending.extend(
                    thin.members().flatten().map(|it| input.with_file_name(path(it.name()))),
                );
            } else {
                visit(&input, &text);
                pending.extend(named_in_script(&text).into_iter().filter_map(locate));
            }
        }
    }
}

/// Fails if a linker that is given these words would overwrite an input, its own or the compiler's.
pub fn check<'a>(words: impl Iterator<Item = &'a OsStr>, files: &Files) -> Result<()> {
    let named = read(words.map(OsStr::as_bytes));
    // Searching takes time, and a new file is no input.
    if !named.outputs.iter().any(|output| output.is_file()) {
        return Ok(());
    }
    named.visit_inputs(|input, _| files.add_input(input));
    named.outputs.iter().try_for_each(|output| files.check(output))
}

/// The objects and libraries that the words in `range` name, in their order.
pub fn operands(words: &[OsString], range: Range<usize>) -> Vec<Operand> {
    let mut named = read(words.iter().map(|word| word.as_bytes()));
    named.libraries.retain(|library| range.contains(&library.place.start));
    let files =
        named.operands.iter().filter(|(index, path)| range.contains(index) && path.is_file());
    let files =
        files.map(|&(index, path)| Operand { path: path.to_owned(), place: index..index + 1 });
    let mut all: Vec<_> = files.chain(named.library_files()).collect();
    all.sort_by_key(|operand| operand.place.start);
    all
}

pub fn dependency_file<'a>(words: impl Iterator<Item = &'a OsStr>) -> Option<&'a Path> {
    read(words.map(OsStr::as_bytes)).dependency_file
}

/// The scripts and response files that a linker reads for these words, one after the other.
pub fn scripts(words: &[OsString]) -> Vec<u8> {
    let mut all = Vec::new();
    read(words.iter().map(|word| word.as_bytes()))
        .visit_inputs(|_, text| all.extend(text.iter().chain(b"\n")));
    all
}

fn path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

fn read<'a>(words: impl Iterator<Item = &'a [u8]>) -> Named<'a> {
    let (mut named, mut is_static, mut after_option) = (Named::default(), false, false);
    let (mut words, mut pushed_states) = (words.enumerate(), Vec::new());
    while let Some((index, word)) = words.next() {
        let may_be_argument = std::mem::take(&mut after_option);
        let Some(option) = word.strip_prefix(b"--").or(word.strip_prefix(b"-")) else {
            named.operands.push((index, path(word)));
            // An option's argument, such as a soname, may well be the output's name.
            if !may_be_argument
                || word.starts_with(b"@")
                || word.ends_with(b".o")
                || word.ends_with(b".a")
            {
                named.inputs.push(path(word.strip_prefix(b"@").unwrap_or(word)));
            }
            continue;
        };
        let mut parts = option.splitn(2, |&byte| byte == b'=');
        let name = str::from_utf8(parts.next().unwrap_or_default()).unwrap_or_default();
        let length = if option.contains(&b'=') { 1 } else { 2 };
        let mut argument = || parts.next().or_else(|| Some(words.next()?.1));
        let library = |name, length| Library { name, is_static, place: index..index + length };
        match (name, option) {
            _ if READING.contains(&name) => named.inputs.extend(argument().map(path)),
            _ if WRITING.contains(&name) => named.outputs.extend(argument().map(path)),
            ("dependency-file", _) => {
                named.dependency_file = argument().map(path);
                named.outputs.extend(named.dependency_file);
            }
            ("Bstatic" | "static" | "dn" | "non_shared", _) => is_static = true,
            ("Bdynamic" | "dy" | "call_shared", _) => is_static = false,
            ("push-state", _) => pushed_states.push(is_static),
            ("pop-state", _) => is_static = pushed_states.pop().unwrap_or(is_static),
            ("L" | "library-path", _) => named.folders.extend(argument().map(path)),
            ("l" | "library", _) => {
                named.libraries.extend(argument().map(|it| library(it, length)))
            }
            (_, [b'L', folder @ ..]) => named.folders.push(path(folder)),
            (_, [b'l', name @ ..]) => named.libraries.push(library(name, 1)),
            (_, [b'T', script @ ..]) => named.inputs.push(path(script)),
            _ => after_option = !option.contains(&b'='),
        }
    }
    named
}

pub fn is_archive(input: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(input).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"!<"
}

/// The contents of a script or a thin archive.
pub fn text_with_names(input: &Path) -> Option<Vec<u8>> {
    let mut start = [0; 4];
    fs::File::open(input).and_then(|mut file| file.read_exact(&mut start)).ok()?;
    let is_binary = BINARY_STARTS.iter().any(|binary| start.starts_with(binary));
    (!is_binary).then(|| fs::read(input).ok())?
}

fn named_in_script(script: &[u8]) -> Vec<&Path> {
    let mut names = Vec::new();
    for command in script.split(|&byte| byte == b')') {
        let words = command.split(|byte| byte.is_ascii_whitespace() || b"(,;\"".contains(byte));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        names.extend(
            words.windows(2).filter(|pair| pair[0] == b"INCLUDE").map(|pair| path(pair[1])),
        );
        names
            .extend(words.into_iter().skip_while(|word| !LISTING.contains(word)).skip(1).map(path));
    }
    names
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
