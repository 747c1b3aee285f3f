//! `--coverage` and its kin: the names of the notes and of the counts, and which sources are counted.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use keel_backend::coverage;
use keel_ir::Module;
use object::{Object, ObjectSection};
use regex_lite::Regex;

use super::invocation::Invocation;
use super::toolchain::Toolchain;

/// The gcc whose formats Keel writes, and its last release that is assumed if none is installed.
const GCC_VERSION: [u8; 2] = [12, 2];

#[derive(Debug, Default)]
pub struct CoverageOptions {
    /// `-fprofile-arcs` and `-ftest-coverage`.
    pub counts: bool,
    pub writes_notes: bool,
    /// `-fprofile-update=`; by default, `-pthread` decides.
    pub is_atomic: Option<bool>,
    pub has_absolute_names: bool,
    pub notes_file: Option<PathBuf>,
    /// `-fprofile-dir=`, and the start of the object's path that the names in it leave out.
    pub data_dir: Option<PathBuf>,
    pub omitted_prefix: Option<PathBuf>,
    pub prefix_map: Vec<(PathBuf, PathBuf)>,
    pub included_files: Vec<Regex>,
    pub excluded_files: Vec<Regex>,
}

/// Regular expressions with semicolons between them.
pub fn patterns(argument: &OsStr) -> Result<Vec<Regex>> {
    let list = argument.to_string_lossy();
    let read = |pattern| {
        Regex::new(pattern).with_context(|| format!("'{pattern}' is no regular expression"))
    };
    list.split(';').filter(|pattern| !pattern.is_empty()).map(read).collect()
}

pub fn configure(invocation: &mut Invocation) -> Result<()> {
    let coverage = &invocation.coverage;
    ensure!(
        coverage.included_files.is_empty() || coverage.excluded_files.is_empty(),
        "'-fprofile-filter-files=' and '-fprofile-exclude-files=' exclude each other"
    );
    invocation.front_end.coverage = coverage.counts || coverage.writes_notes;
    invocation.link.coverage = coverage.counts;
    if invocation.front_end.profile_calls {
        let is_for_kernels = |switch: &&String| {
            ["-mfentry", "-mnop-mcount", "-mrecord-mcount"].iter().any(|it| switch.starts_with(it))
        };
        let refused = invocation.switches.iter().find(is_for_kernels);
        refused
            .map_or(Ok(()), |switch| anyhow::bail!("'{switch}' is not supported yet with '-pg'"))?;
    }
    Ok(())
}

/// Adds the counters, and gives the notes. `data_file` is the object's name with the extension of the counts.
pub fn instrument(
    module: &mut Module,
    invocation: &Invocation,
    toolchain: &Toolchain,
    data_file: &Path,
) -> Result<Vec<u8>> {
    let options = &invocation.coverage;
    let directory = std::env::current_dir().context("cannot find the current folder")?;
    let data_file = options.data_path(&directory, data_file);
    let counting = coverage::Options {
        data_file: options.counts.then_some(data_file.as_os_str().as_bytes()),
        directory: directory.as_os_str().as_bytes(),
        is_atomic: is_atomic(invocation),
        gcc_version: library_version(toolchain)?,
        is_counted: &|file| options.is_counted(file),
        shown_name: &|file| options.shown_name(&directory, file.as_ref()),
    };
    Ok(coverage::count_edges(module, toolchain.machine.target(), &counting))
}

pub fn is_atomic(invocation: &Invocation) -> bool {
    invocation.coverage.is_atomic.unwrap_or(invocation.link.pthread || invocation.link.openmp)
}

impl CoverageOptions {
    pub fn is_counted(&self, file: &str) -> bool {
        let matches = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(file));
        (self.included_files.is_empty() || matches(&self.included_files))
            && !matches(&self.excluded_files)
    }

    fn shown_name(&self, directory: &Path, file: &OsStr) -> Vec<u8> {
        let mapped = self.prefix_map.iter().rev().find_map(|(old, new)| {
            let rest = file.as_bytes().strip_prefix(old.as_os_str().as_bytes())?;
            Some(OsString::from_vec([new.as_os_str().as_bytes(), rest].concat()))
        });
        let name = mapped.unwrap_or_else(|| file.to_owned());
        if self.has_absolute_names { directory.join(name).into_os_string() } else { name }
            .into_vec()
    }

    /// In a folder of their own, the counts are named for the object's whole path, with `#` for `/` and `^` for `..`.
    pub fn data_path(&self, directory: &Path, file: &Path) -> PathBuf {
        let whole = directory.join(file);
        let Some(folder) = &self.data_dir else { return whole };
        if file.is_absolute() {
            return [folder.as_os_str(), file.as_os_str()].join(OsStr::new("/")).into();
        }
        let short = self.omitted_prefix.as_ref().and_then(|prefix| whole.strip_prefix(prefix).ok());
        let parts = short.unwrap_or(&whole).as_os_str().as_bytes().split(|&byte| byte == b'/');
        let parts: Vec<&[u8]> = parts.map(|part| if part == b".." { b"^" } else { part }).collect();
        folder.join(OsStr::from_bytes(&parts.join(&b'#')))
    }
}

/// libgcov takes only the objects of its own release. The start file beside it names that.
pub fn library_version(toolchain: &Toolchain) -> Result<[u8; 2]> {
    let start_file =
        toolchain.find_library("libgcov.a".as_ref()).map(|it| it.with_file_name("crtbegin.o"));
    let Some([major, minor]) = start_file.as_deref().and_then(compiler_of) else {
        return Ok(GCC_VERSION);
    };
    ensure!(
        major == GCC_VERSION[0],
        "counting needs the libgcov of gcc {}, and this is gcc {major}'s; name its folder with -B",
        GCC_VERSION[0]
    );
    Ok([major, minor])
}

/// From a comment like `GCC: (Debian 12.2.0-14) 12.2.0`.
fn compiler_of(object: &Path) -> Option<[u8; 2]> {
    let bytes = std::fs::read(object).ok()?;
    let file = object::File::parse(&bytes[..]).ok()?;
    let comment = String::from_utf8_lossy(file.section_by_name(".comment")?.data().ok()?);
    let mut numbers = comment.split_once(") ")?.1.split('.').map(|part| part.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}
