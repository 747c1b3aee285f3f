//! `-fprofile-generate` and `-fprofile-use`: which file has a unit's profile, and what is done with it.

use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use keel_backend::profile::{self, Complaint, Fault};
use keel_c::{Outcome, ProfileFault, ProfileWarning};
use keel_ir::{Module, Target};

use super::coverage;
use super::invocation::{Invocation, Language, Stage};
use super::toolchain::Toolchain;

/// Counters keep most of these from finding anything, and a program that is only trained can do without.
const SKIPPED_IN_TRAINING: &[&str] = &[
    "specialize",
    "inline-exits",
    "inline-recursion",
    "interchange-loops",
    "unswitch-loops",
    "duplicate-tails",
    "pin-places",
    "replace-loops",
    "vectorize-blocks",
    "vectorize-loops",
    "partial-redundancies",
    "shorten-chains",
    "carry-stores",
    "repeat-bodies",
];

#[derive(Debug, Default)]
pub struct ProfileOptions {
    pub generates: bool,
    pub uses: bool,
    pub is_partial: bool,
    pub omits_values: bool,
}

impl ProfileOptions {
    pub fn is_wanted(&self) -> bool {
        self.generates || self.uses
    }
}

pub fn configure(invocation: &mut Invocation) {
    if invocation.profile.generates {
        invocation.link.coverage = true;
        // A profile counts the arcs already.
        invocation.front_end.coverage = invocation.coverage.writes_notes;
        let disabled = &mut invocation.back_end.optimizer.disabled_passes;
        disabled.extend(SKIPPED_IN_TRAINING.iter().map(|&pass| pass.to_owned()));
    }
}

/// The profile of one unit.
pub struct Profile<'a> {
    invocation: &'a Invocation,
    /// `None` if nothing is done with a profile.
    path: Option<PathBuf>,
    contents: Option<Vec<u8>>,
}

impl<'a> Profile<'a> {
    /// `data_file` is the object's name with the extension of the counts.
    pub fn find(
        invocation: &'a Invocation,
        toolchain: &Toolchain,
        language: Language,
        data_file: &Path,
    ) -> Result<Profile<'a>> {
        let options = &invocation.profile;
        let has_code = invocation.last_stage > Stage::Check && language != Language::Header;
        if !options.is_wanted() || !has_code {
            return Ok(Profile { invocation, path: None, contents: None });
        }
        ensure!(
            !(options.generates && options.uses),
            "'-fprofile-generate' and '-fprofile-use' exclude each other"
        );
        ensure!(
            !invocation.front_end.coverage,
            "coverage cannot be measured in a build that makes or uses a profile"
        );
        let directory = std::env::current_dir().context("cannot find the current folder")?;
        let named = invocation.coverage.data_dir.clone().filter(|it| options.uses && it.is_file());
        let path = named.unwrap_or_else(|| invocation.coverage.data_path(&directory, data_file));
        let contents = if options.uses { read(&path)? } else { None };
        contents.iter().for_each(|_| toolchain.files.add_input(&path));
        Ok(Profile { invocation, path: Some(path), contents })
    }

    /// Runs the front end, and puts the counts into its module.
    pub fn compile(
        &self,
        input: keel_c::Input,
        options: &keel_c::Options,
        target: &Target,
    ) -> Outcome<Module> {
        let Invocation { profile, coverage, .. } = self.invocation;
        let Some(path) = self.path.as_ref().filter(|_| profile.uses) else {
            return keel_c::compile(input, options, target);
        };
        let using = profile::Use {
            file_name: &path.to_string_lossy(),
            contents: self.contents.as_deref(),
            is_partial: profile.is_partial,
            uses_values: !profile.omits_values,
            is_counted: &|file| coverage.is_counted(file),
        };
        let apply =
            |module: &mut Module| profile::apply(module, &using).into_iter().map(warning).collect();
        keel_c::compile_and_amend(input, options, target, &apply)
    }

    pub fn instrument(&self, module: &mut Module, toolchain: &Toolchain) -> Result<()> {
        let invocation = self.invocation;
        let Some(path) = self.path.as_ref().filter(|_| invocation.profile.generates) else {
            return Ok(());
        };
        let generating = profile::Generate {
            data_file: path.as_os_str().as_bytes(),
            is_atomic: coverage::is_atomic(invocation),
            watches_values: !invocation.profile.omits_values,
            gcc_version: coverage::library_version(toolchain)?,
            is_counted: &|file| invocation.coverage.is_counted(file),
        };
        Ok(profile::instrument(module, toolchain.machine.target(), &generating)?)
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => {
            other.map(Some).with_context(|| format!("cannot read the profile '{}'", path.display()))
        }
    }
}

fn warning(Complaint { fault, function, message }: Complaint) -> ProfileWarning {
    let fault = match fault {
        Fault::Missing => ProfileFault::Missing,
        Fault::Mismatch => ProfileFault::Mismatch,
    };
    ProfileWarning { fault, function, message }
}
