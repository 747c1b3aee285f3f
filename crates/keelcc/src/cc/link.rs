//! The linker's command line, in the order in which gcc builds it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::invocation::Invocation;
use super::jobs::Jobs;
use super::system::System;
use super::toolchain::Toolchain;
use super::{linker_files, lto};
use crate::temporary::Temporary;
use crate::{input, output};

/// On the command line the last of `-shared`, `-static-pie`, `-no-pie` and `-pie` decides. Between
/// that and what a spec file adds, the first in this list does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Product {
    Library,
    StaticMovableProgram,
    FixedProgram,
    #[default]
    MovableProgram,
}

#[derive(Debug, Default)]
pub struct LinkOptions {
    pub product: Product,
    pub relocatable: bool,
    pub fully_static: bool,
    pub static_libgcc: bool,
    pub pthread: bool,
    pub openmp: bool,
    pub coverage: bool,
    /// `-pg`.
    pub gprof: bool,
    pub runtimes: super::sanitizers::Runtimes,
    /// An executable starts by telling the processor to take subnormal numbers for zero.
    pub flushes_subnormals: bool,
    pub omit_start_files: bool,
    pub omit_default_libraries: bool,
    pub omit_c_library: bool,
    /// What follows `ld.` in the linker's name.
    pub flavor: Option<String>,
    pub library_dirs: Vec<PathBuf>,
    /// Options that go before the inputs, wherever they were given.
    pub leading: Vec<OsString>,
    /// `-T`, which comes last, so that `-L` helps to find the script.
    pub trailing: Vec<OsString>,
}

impl LinkOptions {
    fn is_shared(&self) -> bool {
        self.product == Product::Library
    }

    fn is_static(&self) -> bool {
        self.fully_static || self.product == Product::StaticMovableProgram
    }

    fn is_pie(&self) -> bool {
        match self.product {
            Product::Library | Product::FixedProgram => false,
            Product::MovableProgram => !self.fully_static,
            Product::StaticMovableProgram => true,
        }
    }

    /// The objects that go before and after the user's.
    fn start_and_end_files(&self) -> (Vec<&'static str>, Vec<&'static str>) {
        if self.omit_start_files || self.relocatable {
            return (Vec::new(), Vec::new());
        }
        let (entry, begin, end) = match (self.is_shared(), self.is_static(), self.is_pie()) {
            (true, _, _) => (None, "crtbeginS.o", "crtendS.o"),
            (_, true, true) => (Some("rcrt1.o"), "crtbeginS.o", "crtendS.o"),
            (_, true, false) => (Some("crt1.o"), "crtbeginT.o", "crtend.o"),
            (_, false, true) => (Some("Scrt1.o"), "crtbeginS.o", "crtendS.o"),
            (_, false, false) => (Some("crt1.o"), "crtbegin.o", "crtend.o"),
        };
        let profiling = if self.is_static() && self.is_pie() { "grcrt1.o" } else { "gcrt1.o" };
        let entry = entry.map(|plain| if self.gprof { profiling } else { plain });
        // A library would change the arithmetic of every program that loads it.
        let flushing = (self.flushes_subnormals && !self.is_shared()).then_some("crtfastmath.o");
        (
            entry.into_iter().chain(["crti.o", begin]).collect(),
            flushing.into_iter().chain([end, "crtn.o"]).collect(),
        )
    }

    fn openmp_library(&self) -> Option<&'static str> {
        (self.openmp && !self.omit_default_libraries && !self.relocatable).then_some("-lgomp")
    }

    fn default_libraries(&self) -> Vec<&'static str> {
        if self.omit_default_libraries || self.relocatable {
            return Vec::new();
        }
        let libc: &[_] = match (self.omit_c_library, self.pthread || self.openmp) {
            (true, _) => &[],
            (_, true) => &["-lpthread", "-lc"],
            _ => &["-lc"],
        };
        if self.is_static() || self.static_libgcc {
            return [&["--start-group", "-lgcc", "-lgcc_eh"], libc, &["--end-group"]].concat();
        }
        let libgcc = &["-lgcc", "--push-state", "--as-needed", "-lgcc_s", "--pop-state"];
        [libgcc, libc, libgcc].concat()
    }
}

pub fn run(
    invocation: &Invocation,
    toolchain: &Toolchain,
    jobs: &Jobs,
    inputs: Vec<OsString>,
) -> Result<()> {
    let options = &invocation.link;
    let name = options.flavor.as_ref().map_or("ld".into(), |flavor| format!("ld.{flavor}"));
    let mut ld = Command::new(toolchain.find_program(name.as_ref()));
    ld.args(["-m", toolchain.system.emulation]);
    ld.args(toolchain.sysroot().map(|sysroot| joined("--sysroot=", sysroot)));
    add_output_kind(&mut ld, options, toolchain);
    let output = invocation.linked_file();
    let stand_in = (needs_stand_in(output) && !invocation.dry_run)
        .then(|| Temporary::new("", &[]))
        .transpose()?;
    ld.arg("-o").arg(operand(stand_in.as_ref().map_or(output, Temporary::path)));
    ld.args(&options.leading);

    let (start_files, end_files) = options.start_and_end_files();
    let library_dirs = options.library_dirs.iter().chain(toolchain.library_dirs());
    ld.args(find_all(&start_files, toolchain)?);
    ld.args(library_dirs.map(|dir| joined("-L", dir)));
    let runtimes =
        Some(&options.runtimes).filter(|_| !options.omit_default_libraries && !options.relocatable);
    if let Some(runtimes) = runtimes {
        options.is_static().then(|| runtimes.check_static_link()).transpose()?;
        let start_file = runtimes.start_file().filter(|_| !options.is_shared());
        ld.args(find_all(start_file.as_deref().as_slice(), toolchain)?);
        ld.args(runtimes.before_inputs(options.is_shared()));
    }
    let own_words = ld.get_args().len()..ld.get_args().len() + inputs.len();
    ld.args(inputs).args(options.coverage.then_some("-lgcov")).args(options.openmp_library());
    ld.args(runtimes.iter().flat_map(|it| it.after_inputs(options.is_static())));
    ld.args(options.default_libraries());
    ld.args(find_all(&end_files, toolchain)?);
    ld.args(&options.trailing);
    linker_files::check(
        ld.get_args().chain(["-o".as_ref(), output.as_os_str()]),
        &toolchain.files,
    )?;
    let mut optimized = lto::optimize(invocation, toolchain, jobs, &ld, own_words)?;
    let ld = optimized.as_mut().map_or(&mut ld, |it| &mut it.command);
    match stand_in {
        Some(stand_in) => {
            toolchain.run(ld)?;
            let write = if options.relocatable { output::write } else { output::write_program };
            write(output, &input::read(stand_in.path())?)?;
        }
        None => run_in_place(ld, toolchain, output)?,
    }
    optimized.map_or(Ok(()), lto::Optimized::finish)
}

/// The linker cannot seek in a pipe, and a failure would leave a part behind a link. It replaces a
/// link to a file that has contents, which spares an older library; but `/dev/stdout` must stay.
fn needs_stand_in(output: &Path) -> bool {
    let Ok(named) = fs::symlink_metadata(output) else { return false };
    let has_contents = fs::metadata(output).is_ok_and(|file| file.is_file() && file.len() > 0);
    let is_replaced = has_contents && !output.starts_with("/dev") && !output.starts_with("/proc");
    named.file_type().is_fifo() || named.is_symlink() && !is_replaced
}

/// A linker that fails must leave no part of its output. One that has refused to touch the file,
/// as it does if that is an input, leaves it as it was.
fn run_in_place(ld: &mut Command, toolchain: &Toolchain, output: &Path) -> Result<()> {
    let changed_at = || fs::metadata(output).and_then(|it| it.modified()).ok();
    let (before, unfinished) = (changed_at(), Temporary::adopt(output));
    let result = toolchain.run(ld);
    if result.is_ok() || changed_at() == before {
        unfinished.keep();
    }
    result
}

fn add_output_kind(ld: &mut Command, options: &LinkOptions, toolchain: &Toolchain) {
    if options.relocatable {
        ld.arg("-r").args(options.fully_static.then_some("-static"));
        return;
    }
    ld.args(["--build-id", "--eh-frame-hdr", "--hash-style=gnu"]);
    ld.args((!options.runtimes.are_wanted()).then_some("--as-needed"));
    ld.args(toolchain.system.linker_options);
    ld.args(options.is_static().then_some("-static"));
    ld.args(options.is_pie().then_some("-pie"));
    if options.is_shared() {
        ld.arg("-shared");
    } else if !options.is_static() {
        ld.args(["-dynamic-linker", toolchain.system.dynamic_linker]);
    } else if options.is_pie() {
        ld.args(["--no-dynamic-linker", "-z", "text"]);
    }
}

fn find_all(names: &[&str], toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
    let find = |name: &&str| {
        toolchain.find_library(name.as_ref()).with_context(|| {
            let System { triple, .. } = toolchain.system;
            let from_gcc =
                ["crtbegin", "crtend", "crtfastmath", "lib"].iter().any(|it| name.starts_with(it));
            let package = if from_gcc {
                toolchain.system.package("gcc")
            } else {
                toolchain.system.libc_package()
            };
            format!("cannot find the start file {name} for {triple} (Debian package: {package})")
        })
    };
    names.iter().map(find).collect()
}

/// An option and its argument as one word.
pub fn joined(option: &str, argument: impl AsRef<OsStr>) -> OsString {
    [option.as_ref(), argument.as_ref()].into_iter().collect()
}

/// A file's name, such that a tool takes it for neither an option nor a response file.
pub fn operand(path: &Path) -> OsString {
    match path.as_os_str().as_encoded_bytes() {
        [b'@', ..] | [b'-', _, ..] => Path::new(".").join(path).into(),
        _ => path.into(),
    }
}
