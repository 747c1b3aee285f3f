//! Expands the tables of intrinsics, which `docs/simd.md` describes, for `src/intrinsics.rs`.
//!
//! Each architecture gets a text of records sorted by name, and the offset of each record as four
//! little-endian bytes.

mod entry;
mod tables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use entry::Entry;
use tables::Expander;

const ARCHITECTURES: [&str; 2] = ["aarch64", "x86_64"];

/// An error is a message for whoever edits the tables.
type Result<T> = std::result::Result<T, String>;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=intrinsics");
    match ARCHITECTURES.into_iter().try_for_each(generate) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn generate(architecture: &str) -> Result<()> {
    let entries = read_entries(&Path::new("intrinsics").join(architecture))?;
    let mut text = String::new();
    let mut offsets = Vec::new();
    for (entry, place) in entries.values() {
        if let Some(helper) = entry.helpers().find(|&helper| !entries.contains_key(helper)) {
            return Err(format!("{place}: `{}` uses `{helper}`, which has no entry", entry.name));
        }
        offsets.extend((text.len() as u32).to_le_bytes());
        text += &entry.record();
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let write = |extension, bytes: &[u8]| {
        let path = output.join(architecture).with_extension(extension);
        fs::write(&path, bytes).map_err(|error| format!("{}: {error}", path.display()))
    };
    write("txt", text.as_bytes())?;
    write("offsets", &offsets)
}

/// The entries of a folder's files by name, each with the place that defines it.
fn read_entries(folder: &Path) -> Result<BTreeMap<String, (Entry, String)>> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();

    let read = |path: &PathBuf| {
        fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))
    };
    let texts: Vec<String> = paths.iter().map(read).collect::<Result<_>>()?;

    let mut expander = Expander::default();
    for (path, text) in paths.iter().zip(&texts) {
        for statement in tables::statements(text) {
            let noted = expander.note_table(&statement);
            noted.map_err(|message| format!("{}:{}: {message}", path.display(), statement.line))?;
        }
    }
    let mut entries = BTreeMap::new();
    for (path, text) in paths.iter().zip(&texts) {
        for statement in tables::statements(text) {
            let place = format!("{}:{}", path.display(), statement.line);
            let expanded =
                expander.run(&statement).map_err(|message| format!("{place}: {message}"))?;
            for entry in expanded {
                if let Some((entry, first)) =
                    entries.insert(entry.name.clone(), (entry, place.clone()))
                {
                    return Err(format!("{place}: `{}` is already defined at {first}", entry.name));
                }
            }
        }
        expander.end_file();
    }
    Ok(entries)
}
