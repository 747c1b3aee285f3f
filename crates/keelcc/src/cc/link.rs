//! The linker's command line, in the order in which gcc builds it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::invocation::Invocation;
use super::system::System;
use super::toolchain::Toolchain;
use crate::temporary::Temporary;

#[derive(Debug, Default)]
pub struct LinkOptions {
    pub shared: bool,
    pub relocatable: bool,
    pub fully_static: bool,
    /// By default, an executable is position-independent unless it is static.
    pub position_independent: Option<bool>,
    pub static_libgcc: bool,
    pub pthread: bool,
    /// An executable starts by telling the processor to take subnormal numbers for zero.
    pub flushes_subnormals: bool,
    pub omit_start_files: bool,
    pub omit_default_libraries: bool,
    /// What follows `ld.` in the linker's name.
    pub flavor: Option<String>,
    pub library_dirs: Vec<PathBuf>,
    /// Options that go before the inputs, wherever they were given.
    pub leading: Vec<OsString>,
}

impl LinkOptions {
    fn is_pie(&self) -> bool {
        !self.shared && self.position_independent.unwrap_or(!self.fully_static)
    }

    /// The objects that go before and after the user's.
    fn start_and_end_files(&self) -> (Vec<&'static str>, Vec<&'static str>) {
        if self.omit_start_files || self.relocatable {
            return (Vec::new(), Vec::new());
        }
        let (entry, begin, end) = match (self.shared, self.fully_static, self.is_pie()) {
            (true, _, _) => (None, "crtbeginS.o", "crtendS.o"),
            (_, true, true) => (Some("rcrt1.o"), "crtbeginS.o", "crtendS.o"),
            (_, true, false) => (Some("crt1.o"), "crtbeginT.o", "crtend.o"),
            (_, false, true) => (Some("Scrt1.o"), "crtbeginS.o", "crtendS.o"),
            (_, false, false) => (Some("crt1.o"), "crtbegin.o", "crtend.o"),
        };
        // A library would change the arithmetic of every program that loads it.
        let flushing = (self.flushes_subnormals && !self.shared).then_some("crtfastmath.o");
        (
            entry.into_iter().chain(["crti.o", begin]).collect(),
            flushing.into_iter().chain([end, "crtn.o"]).collect(),
        )
    }

    fn default_libraries(&self) -> Vec<&'static str> {
        if self.omit_default_libraries || self.relocatable {
            return Vec::new();
        }
        let libc: &[_] = if self.pthread { &["-lpthread", "-lc"] } else { &["-lc"] };
        if self.fully_static || self.static_libgcc {
            return [&["--start-group", "-lgcc", "-lgcc_eh"], libc, &["--end-group"]].concat();
        }
        let libgcc = &["-lgcc", "--push-state", "--as-needed", "-lgcc_s", "--pop-state"];
        [libgcc, libc, libgcc].concat()
    }
}

pub fn run(invocation: &Invocation, toolchain: &Toolchain, inputs: Vec<OsString>) -> Result<()> {
    let options = &invocation.link;
    let name = options.flavor.as_ref().map_or("ld".into(), |flavor| format!("ld.{flavor}"));
    let mut ld = Command::new(toolchain.find_program(name.as_ref()));
    ld.args(["-m", toolchain.system.emulation]);
    ld.args(toolchain.sysroot().map(|sysroot| joined("--sysroot=", sysroot)));
    add_output_kind(&mut ld, options, toolchain);
    ld.arg("-o").arg(operand(invocation.linked_file())).args(&options.leading);

    let (start_files, end_files) = options.start_and_end_files();
    let library_dirs = options.library_dirs.iter().chain(toolchain.library_dirs());
    ld.args(find_all(&start_files, toolchain)?);
    ld.args(library_dirs.map(|dir| joined("-L", dir)));
    ld.args(inputs).args(options.default_libraries());
    ld.args(find_all(&end_files, toolchain)?);
    let output = (!invocation.dry_run).then(|| Temporary::adopt(invocation.linked_file()));
    toolchain.run(&mut ld)?;
    output.into_iter().for_each(Temporary::keep);
    Ok(())
}

fn add_output_kind(ld: &mut Command, options: &LinkOptions, toolchain: &Toolchain) {
    if options.relocatable {
        ld.arg("-r");
        return;
    }
    ld.args(["--build-id", "--eh-frame-hdr", "--hash-style=gnu", "--as-needed"]);
    ld.args(toolchain.system.linker_options);
    ld.args(options.fully_static.then_some("-static"));
    ld.args(options.is_pie().then_some("-pie"));
    if options.shared {
        ld.arg("-shared");
    } else if !options.fully_static {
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
                ["crtbegin", "crtend", "crtfastmath"].iter().any(|it| name.starts_with(it));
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
