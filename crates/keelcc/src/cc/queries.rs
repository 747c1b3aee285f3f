//! What the compiler says about itself. Build systems match these words, so they follow gcc's.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::header_folders::HeaderFolders;
use super::link::joined;
use super::options;
use super::toolchain::Toolchain;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Keel's defaults in gcc's notation. Scripts search it to learn whether `-no-pie` is needed.
const DEFAULT_SPECS: &str = "*self_spec:\n%{!static:%{!shared:%{!r:%{!no-pie:-pie}}}}\n";

#[derive(Debug)]
pub enum Query {
    Help,
    OtherOptions,
    Completion { start: String, has_help: bool },
    Names(fn() -> Vec<keel_c::Entry>),
    Version,
    GccMajorVersion,
    GccVersion,
    Triple,
    FileName(OsString),
    ProgramName(OsString),
    SearchDirs,
    MultilibDir,
    Multilibs,
    MultilibSystemDir,
    Sysroot,
    Specs,
}

impl Query {
    pub fn answer(&self, toolchain: &Toolchain, options: &keel_c::Options) -> Result<Vec<u8>> {
        let gcc_version = gcc_version(options);
        let mut answer: OsString = match self {
            Query::Help => options::help::options().into(),
            Query::OtherOptions => options::help::other_options().into(),
            Query::Completion { start, has_help } => {
                return Ok(
                    options::completion::list(start, *has_help, toolchain.machine.target()).into()
                );
            }
            Query::Names(table) => options::help::names(&table()).into(),
            // Scripts look for "gcc" and its version in the first line.
            Query::Version => format!(
                "{} (Keel, for gcc) {gcc_version}\n\
                 Keel {VERSION} accepts the command line of the Free Software Foundation's GCC\n\
                 and is an independent compiler.",
                super::command_name()
            )
            .into(),
            Query::GccMajorVersion => options.gnuc_version[0].to_string().into(),
            Query::GccVersion => gcc_version.into(),
            Query::Triple => toolchain.system.triple.into(),
            Query::FileName(name) => find_file(toolchain, name)?.map_or(name.clone(), Into::into),
            Query::ProgramName(name) => toolchain.find_program(name).into(),
            Query::SearchDirs => {
                let dirs = toolchain.library_dirs().iter().map(|dir| dir.as_os_str());
                let dirs = dirs.collect::<Vec<_>>().join(OsStr::new(":"));
                joined("programs: =\nlibraries: =", dirs)
            }
            Query::MultilibDir => ".".into(),
            Query::Multilibs => ".;".into(),
            Query::MultilibSystemDir => "../lib".into(),
            Query::Sysroot => toolchain.sysroot().unwrap_or(Path::new("")).into(),
            Query::Specs => format!("*version:\n{gcc_version}\n\n{DEFAULT_SPECS}").into(),
        };
        answer.push("\n");
        Ok(answer.into_vec())
    }
}

/// gcc's folder `include` is of no use to Keel, which has its own.
fn find_file(toolchain: &Toolchain, name: &OsStr) -> Result<Option<PathBuf>> {
    let is_own = |header: &Path| {
        let mut own = keel_c::embedded_headers(toolchain.machine.target());
        header.as_os_str().is_empty() || own.any(|(name, _)| header == Path::new(name))
    };
    match Path::new(name).strip_prefix("include") {
        Ok(header) if is_own(header) => {
            let dir = HeaderFolders::new(toolchain).write_copies()?;
            Ok(Some(dir.iter().chain(header).collect()))
        }
        _ => Ok(toolchain.find_library(name)),
    }
}

/// The version that `__GNUC__` and its kin claim.
fn gcc_version(options: &keel_c::Options) -> String {
    options.gnuc_version.map(|part| part.to_string()).join(".")
}

/// What `-v` begins with.
pub fn identity(toolchain: &Toolchain, options: &keel_c::Options) -> String {
    let (triple, gcc_version) = (toolchain.system.triple, gcc_version(options));
    format!(
        "Target: {triple}\nThread model: posix\ngcc version {gcc_version} (compatible; Keel {VERSION})\n"
    )
}

/// What `-v` prints before a file is preprocessed.
pub fn search_list(options: &keel_c::Options) -> String {
    let lines = |dirs: &[PathBuf]| -> String {
        dirs.iter().filter(|dir| dir.is_dir()).map(|dir| format!(" {}\n", dir.display())).collect()
    };
    let folders = options.header_folders.as_ref().filter(|_| options.embedded_headers);
    let own = folders.and_then(|folders| folders.of_embedded());
    format!(
        "#include \"...\" search starts here:\n{}#include <...> search starts here:\n{}{}{}{}End of search list.\n",
        lines(&options.quote_dirs),
        lines(&options.include_dirs),
        lines(&options.system_dirs),
        lines(own.as_slice()),
        lines(&options.standard_dirs),
    )
}
