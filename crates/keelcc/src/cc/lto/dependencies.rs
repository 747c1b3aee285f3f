//! Mends the rule that the linker writes for `--dependency-file`, which names temporary objects in
//! place of the inputs with IR.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use crate::cc::dependencies::quote;
use crate::cc::linker_files::Operand;
use crate::{input, output};

pub fn mend(file: &Path, temporary_folder: &Path, inputs: &[Operand]) -> Result<()> {
    let folder = temporary_folder.as_os_str().as_bytes();
    let mut text = Vec::new();
    for word in input::read(file)?.split_inclusive(u8::is_ascii_whitespace) {
        let is_target = word.trim_ascii_end().ends_with(b":");
        let is_first_target = is_target && !text.contains(&b':');
        // The space or the end of the line stays.
        text.extend(if word.starts_with(folder) {
            &word[word.trim_ascii_end().len()..]
        } else {
            word
        });
        if is_first_target {
            for input in inputs {
                text.extend([&quote(&input.path)?[..], b" "].concat());
            }
        }
    }
    output::write(file, &text)
}
