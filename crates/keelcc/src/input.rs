//! Reads the files that the commands take whole.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use keel_ir::{self as ir, Module};

use crate::failure::Reported;
use crate::output::{self, STANDARD_STREAM};

/// What messages call standard input.
pub const STANDARD_INPUT_NAME: &str = "<stdin>";

/// How much of a long line is shown before and after an error's place.
const EXCERPT_BYTES: usize = 100;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let result = if path == STANDARD_STREAM {
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    result.with_context(|| format!("cannot read '{}'", path.display()))
}

/// Reads a module in the text form. An error is printed with its line and a caret.
pub fn read_ir(path: &Path) -> Result<Module> {
    let text = read(path)?;
    ir::text::parse(&text).map_err(|error| {
        let name = if path == STANDARD_STREAM { STANDARD_INPUT_NAME.as_ref() } else { path };
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let line = text.split(|&byte| byte == b'\n').nth(error.line - 1).unwrap_or_default();
        let (before, after) = line.split_at(error.column - 1);
        let before = String::from_utf8_lossy(&before[before.len().saturating_sub(EXCERPT_BYTES)..]);
        let after = String::from_utf8_lossy(&after[..after.len().min(EXCERPT_BYTES)]);
        let indent = before.replace(|c| c != '\t', " ");
        output::tell(format!(
            "{}:{error}\n{before}{}\n{indent}^\n",
            name.display(),
            after.trim_end()
        ));
        anyhow!(Reported)
    })
}
