//! The assembler's command line.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use keel_backend::{Compiled, Format};
use keel_ir::RelocationModel;

use super::invocation::Invocation;
use super::link::{joined, operand};
use super::response_file;
use super::toolchain::Toolchain;
use crate::input;
use crate::temporary::Temporary;

/// They ask nothing that our own objects do not give.
const IDLE_OPTIONS: [&str; 5] = ["--noexecstack", "--fatal-warnings", "--no-warn", "-W", "--64"];

/// Whether some option for the assembler may change what it makes of compiled code.
pub fn has_own_options(invocation: &Invocation) -> bool {
    let is_idle = |option: &OsString| IDLE_OPTIONS.iter().any(|idle| option == idle);
    !invocation.assembler_options.iter().all(is_idle)
}

/// The object of compiled code, which may still have to be assembled.
pub fn object_of(
    invocation: &Invocation,
    toolchain: &Toolchain,
    compiled: &Compiled,
    model: RelocationModel,
) -> Result<Temporary> {
    match compiled.format {
        Format::Assembly => {
            run(invocation, toolchain, Temporary::new(".s", &compiled.bytes)?.path(), model, false)
        }
        _ => Temporary::new(".o", &compiled.bytes),
    }
}

/// Gives the object. `is_source` unless the text has been compiled.
pub fn run(
    invocation: &Invocation,
    toolchain: &Toolchain,
    text: &Path,
    model: RelocationModel,
    is_source: bool,
) -> Result<Temporary> {
    let (object, options) = (Temporary::new(".o", &[])?, &invocation.front_end);
    let mut assembler = Command::new(toolchain.find_program("as".as_ref()));
    assembler.args(toolchain.system.assembler_options);
    let mut processors = toolchain.system.processor_options.iter();
    let chosen = processors.find(|(name, _)| invocation.processor.as_deref() == Some(name));
    assembler.args(chosen.map(|(_, option)| option));
    if model != RelocationModel::Static {
        assembler.args(toolchain.system.pic_assembler_options);
    }
    assembler.args(options.include_dirs.iter().map(|dir| joined("-I", dir)));
    assembler.args((!options.warnings).then_some("-W"));
    if is_source && options.debug {
        assembler.arg(format!("--gdwarf-{}", invocation.back_end.dwarf as u8));
        for (old, new) in &options.debug_prefix_map {
            assembler
                .arg("--debug-prefix-map")
                .arg([old.as_os_str(), new.as_os_str()].join(OsStr::new("=")));
        }
    }
    // It names the files of `.include` and `.incbin`.
    let rule = Temporary::new(".d", &[])?;
    assembler.arg("--MD").arg(rule.path());
    assembler.args(&invocation.assembler_options).arg("-o").arg(object.path()).arg(operand(text));

    written_files(&invocation.assembler_options)
        .try_for_each(|file| toolchain.files.check(file))?;
    toolchain.run(&mut assembler)?;
    let words = response_file::split(&input::read(rule.path())?).unwrap_or_default();
    let read = words
        .iter()
        .skip(1)
        .map(|word| Path::new(word.to_str().map_or(&**word, |it| it.trim().as_ref())));
    // The text may be a temporary file, whose inode will soon be another's.
    read.filter(|&path| path != text).for_each(|path| toolchain.files.add_input(path));
    Ok(object)
}

/// The files of options such as `-al=FILE` and `--MD FILE`.
fn written_files(options: &[OsString]) -> impl Iterator<Item = &Path> {
    let is_rule = |pair: &&[OsString]| pair[0] == "--MD" || pair[0] == "-MD";
    let rules = options.windows(2).filter(is_rule).map(|pair| Path::new(&pair[1]));
    options.iter().filter_map(joined_file).chain(rules)
}

fn joined_file(option: &OsString) -> Option<&Path> {
    let (name, file) = option.to_str()?.split_once('=')?;
    (name.starts_with("-a") || name.ends_with("-MD")).then_some(file.as_ref())
}
