//! The contents of the files that options ask for beside an object: `.dwo` and `.su`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use keel_ir::{self as ir, Module};

use super::toolchain::Toolchain;
use crate::input;
use crate::temporary::Temporary;

/// Moves the sections that are meant for it from an object into the file at `path`.
pub fn split_dwarf(toolchain: &Toolchain, object: &Path, path: &Path) -> Result<()> {
    let (part, objcopy) =
        (Temporary::new(".dwo", &[])?, toolchain.find_program("objcopy".as_ref()));
    toolchain.run(Command::new(&objcopy).arg("--extract-dwo").args([object, part.path()]))?;
    toolchain.run(Command::new(&objcopy).arg("--strip-dwo").arg(object))?;
    toolchain.files.write(path, &input::read(part.path())?)
}

/// In gcc's format: a line for each function.
pub fn stack_usage(module: &Module, frames: &[(ir::Symbol, keel_backend::FrameSize)]) -> String {
    let line = |(symbol, frame): &(ir::Symbol, keel_backend::FrameSize)| {
        let function = &module.symbols[*symbol];
        let place = function.position.map(|it| format!("{}:", module.sources.describe(it)));
        let kind = if frame.is_dynamic { "dynamic" } else { "static" };
        format!("{}{}\t{}\t{kind}\n", place.unwrap_or_default(), function.name(), frame.bytes)
    };
    frames.iter().map(line).collect()
}
