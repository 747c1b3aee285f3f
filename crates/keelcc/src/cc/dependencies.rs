//! The rule for make that `-M` and its kin ask for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use keel_c::FileRead;

#[derive(Debug, Default)]
pub struct DependencyOptions {
    pub wanted: bool,
    /// `-M` and `-MM`: the rule replaces the preprocessed text.
    pub instead_of_text: bool,
    pub system_headers: bool,
    /// Whether the rule goes after what its file has.
    pub appends: bool,
    /// `-MP`: an empty rule for each header, so that make goes on when one is deleted.
    pub phony_headers: bool,
    pub file: Option<PathBuf>,
    /// As they are to be written.
    pub targets: Vec<Vec<u8>>,
}

/// The variables that ask for a rule if no option does, and whether it has the system's headers.
const VARIABLES: [(&str, bool); 2] =
    [("DEPENDENCIES_OUTPUT", false), ("SUNPRO_DEPENDENCIES", true)];

impl DependencyOptions {
    /// Such a variable holds `FILE` or `FILE TARGET`.
    pub fn heed_environment(&mut self) {
        let mut set =
            VARIABLES.iter().filter_map(|&(name, system)| Some((std::env::var_os(name)?, system)));
        let Some((value, system_headers)) = set.next().filter(|_| !self.wanted) else { return };
        let mut words = value.as_bytes().splitn(2, |&byte| byte == b' ');
        let file = words.next().map(|word| OsStr::from_bytes(word).into());
        self.targets.extend(words.map(Vec::from));
        (self.wanted, self.appends, self.system_headers) = (true, true, system_headers);
        self.file = self.file.take().or(file);
    }

    /// The rule that makes `object`, unless other targets were named, depend on `files`.
    pub fn rule(&self, object: &Path, files: &[FileRead]) -> Result<Vec<u8>> {
        let files = files.iter().filter(|file| self.system_headers || !file.system);
        let files = files.map(|file| quote(&file.path)).collect::<Result<Vec<_>>>()?;
        let mut rule =
            if self.targets.is_empty() { quote(object)? } else { self.targets.join(&b' ') };
        rule.extend(b": ");
        // Some characters are special on only one side of the colon.
        let needed: Vec<_> = files.iter().map(|file| replace(file, b'|', br"\|")).collect();
        rule.extend(needed.join(b" \\\n ".as_slice()));
        rule.push(b'\n');
        if self.phony_headers {
            for header in files.iter().skip(1) {
                rule.extend(replace(&replace(header, b'%', br"\%"), b'=', b"$(strip =)"));
                rule.extend(b":\n");
            }
        }
        Ok(rule)
    }
}

fn replace(name: &[u8], special: u8, spelling: &[u8]) -> Vec<u8> {
    name.split(|&byte| byte == special).collect::<Vec<_>>().join(spelling)
}

/// A file's name as make reads it.
pub fn quote(path: &Path) -> Result<Vec<u8>> {
    let mut quoted = Vec::new();
    for &byte in path.strip_prefix(".").unwrap_or(path).as_os_str().as_bytes() {
        ensure!(
            !b"\n;".contains(&byte),
            "make cannot name {path:?}, for its {:?}",
            char::from(byte)
        );
        match byte {
            b'$' => quoted.push(b'$'),
            b' ' | b'\t' | b'#' | b':' => {
                // Backslashes are literal, except in a run that ends at a special character.
                let run = quoted.iter().rev().take_while(|&&earlier| earlier == b'\\').count();
                quoted.extend(std::iter::repeat_n(b'\\', run + 1));
            }
            _ => {}
        }
        quoted.push(byte);
    }
    Ok(quoted)
}
