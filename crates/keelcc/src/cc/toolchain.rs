//! Finds what the system supplies: headers, start files, libgcc, the assembler and the linker.
//!
//! Nothing is looked up until it is needed, so that `keelcc -c` starts at once.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail};
use keel_backend::Machine;

use super::invocation::Invocation;
use super::link::joined;
use super::system::{SYSTEMS, System};
use super::{hardening, response_file};
use crate::files::Files;
use crate::output;
use crate::temporary::Temporary;

/// More bytes of arguments go in a response file. Linux promises room for twice as many.
const LONGEST_COMMAND: usize = 64 << 10;

pub struct Toolchain<'a> {
    pub system: &'static System,
    pub machine: Machine,
    pub files: Files,
    invocation: &'a Invocation,
    library_dirs: OnceCell<Vec<PathBuf>>,
}

impl<'a> Toolchain<'a> {
    pub fn new(invocation: &'a Invocation) -> Result<Self> {
        let machine = invocation.machine()?;
        let triple = machine.target().triple;
        let system = SYSTEMS.iter().find(|system| system.triple == triple);
        let system = system.with_context(|| format!("no C library is known for {triple}"))?;
        check_target_options(invocation, system, &machine)?;
        Ok(Toolchain {
            system,
            machine,
            files: invocation.files(),
            invocation,
            library_dirs: OnceCell::new(),
        })
    }

    pub fn sysroot(&self) -> Option<&Path> {
        self.invocation.sysroot.as_deref()
    }

    fn rooted(&self, path: &str) -> PathBuf {
        self.sysroot().unwrap_or("/".as_ref()).join(path)
    }

    /// Whether the root folder is another processor's, whose plain `lib` is of no use.
    fn root_is_foreign(&self) -> bool {
        self.system.is_cross() && self.sysroot().is_none()
    }

    pub fn include_dirs(&self) -> Vec<PathBuf> {
        let triple = self.system.triple;
        let first = if self.root_is_foreign() {
            format!("usr/{triple}/include")
        } else {
            "usr/local/include".to_owned()
        };
        let root = self.header_root().unwrap_or("/".as_ref());
        [&first, &format!("usr/include/{triple}"), "usr/include"].map(|dir| root.join(dir)).into()
    }

    fn header_root(&self) -> Option<&Path> {
        self.invocation.header_root.as_deref().or(self.sysroot())
    }

    /// A folder of headers, in whose name a leading `=` or `$SYSROOT` stands for the root folder.
    pub fn header_dir(&self, dir: &Path) -> PathBuf {
        let name = dir.as_os_str().as_bytes();
        match self.header_root().zip(name.strip_prefix(b"=").or(name.strip_prefix(b"$SYSROOT"))) {
            Some((root, rest)) => {
                [root.as_os_str(), OsStr::from_bytes(rest)].join(OsStr::new("")).into()
            }
            None => dir.to_owned(),
        }
    }

    /// Says what to install, if the target's C library has no headers here.
    pub fn missing_headers(&self) -> Option<String> {
        let has_own_headers = self
            .include_dirs()
            .iter()
            .take(if self.root_is_foreign() { 2 } else { 3 })
            .any(|dir| dir.join("bits").is_dir());
        let System { triple, .. } = self.system;
        (!has_own_headers).then(|| {
            format!(
                "no C library for {triple} is installed (Debian package: {})",
                self.system.libc_package()
            )
        })
    }

    /// Where start files and libraries are looked for, after the `-L` folders.
    pub fn library_dirs(&self) -> &[PathBuf] {
        self.library_dirs.get_or_init(|| {
            let triple = self.system.triple;
            let mut standard = vec![
                format!("usr/{triple}/lib"),
                format!("usr/lib/{triple}"),
                format!("lib/{triple}"),
            ];
            if !self.root_is_foreign() {
                standard.extend(["usr/lib64", "lib64", "usr/lib", "lib"].map(String::from));
            }
            let mut dirs = self.invocation.tool_dirs.clone();
            dirs.extend(path_list("LIBRARY_PATH").into_iter().filter(|_| !self.system.is_cross()));
            dirs.extend(libgcc_dir(self.system, self.sysroot()));
            dirs.extend(standard.iter().map(|dir| self.rooted(dir)));
            dirs.retain(|dir| dir.is_dir());
            dirs
        })
    }

    pub fn find_library(&self, name: &OsStr) -> Option<PathBuf> {
        self.library_dirs().iter().map(|dir| dir.join(name)).find(|path| path.exists())
    }

    /// A tool from a `-B` folder, or else its name for the search of `PATH`.
    pub fn find_program(&self, name: &OsStr) -> PathBuf {
        let prefix =
            if self.system.is_cross() { format!("{}-", self.system.triple) } else { String::new() };
        let command = joined(&prefix, name);
        let mut candidates =
            self.invocation.tool_dirs.iter().flat_map(|dir| [dir.join(&command), dir.join(name)]);
        candidates.find(|path| path.is_file()).unwrap_or_else(|| command.clone().into())
    }

    /// Runs the assembler or the linker, which print their own messages.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        let name = command.get_program().display().to_string();
        let status = self.launch(command, |command| command.status())?;
        let failure = status.filter(|status: &ExitStatus| !status.success());
        failure.map_or(Ok(()), |status| bail!("{name} failed ({status})"))
    }

    /// Runs a tool to any end. Says whether it has succeeded, and gives its messages.
    pub fn run_quietly(&self, command: &mut Command) -> Result<(bool, Vec<u8>)> {
        let output = self.launch(command, |command| command.stdout(Stdio::null()).output())?;
        Ok(output.map_or((true, Vec::new()), |it| (it.status.success(), it.stderr)))
    }

    /// `None` if commands are only shown.
    fn launch<T>(
        &self,
        command: &mut Command,
        run: impl Fn(&mut Command) -> std::io::Result<T>,
    ) -> Result<Option<T>> {
        let name = command.get_program().display().to_string();
        if self.invocation.verbose {
            let words: Vec<_> = command.get_args().map(shell_word).collect();
            output::tell(format!(" {name} {}\n", words.join(" ")));
        }
        if self.invocation.dry_run {
            return Ok(None);
        }
        let result = if command.get_args().map(OsStr::len).sum::<usize>() > LONGEST_COMMAND {
            let file = Temporary::new(".rsp", &response_file::join(command.get_args()))?;
            run(Command::new(command.get_program()).arg(joined("@", file.path())))
        } else {
            run(command)
        };
        result.map(Some).with_context(|| {
            format!("cannot run '{name}' (Debian package: {})", self.system.package("binutils"))
        })
    }
}

/// The newest `lib/gcc/TRIPLE/VERSION` that has libgcc. Distributions differ in the triple's vendor.
pub fn libgcc_dir(system: &System, sysroot: Option<&Path>) -> Option<PathBuf> {
    let architecture = system.architecture();
    let is_ours = |dir: &PathBuf| {
        let triple = dir.file_name().and_then(OsStr::to_str).unwrap_or_default();
        // Not `aarch64_be`, nor `linux-gnux32` or `linux-musl`.
        triple.split('-').next() == Some(architecture)
            && (triple.ends_with("-linux") || triple.ends_with("-linux-gnu"))
    };
    let version = |dir: &PathBuf| -> Vec<u32> {
        let name = dir.file_name().and_then(OsStr::to_str).unwrap_or_default();
        name.split('.').map_while(|part| part.parse().ok()).collect()
    };
    // libgcc belongs to the tools, so it may lie outside a sysroot.
    let folders = ["usr/lib/gcc", "usr/lib64/gcc", "usr/lib/gcc-cross"];
    let roots = folders
        .into_iter()
        .flat_map(|dir| [sysroot.unwrap_or("/".as_ref()).join(dir), Path::new("/").join(dir)]);
    let versions = roots.flat_map(entries).filter(is_ours).flat_map(entries);
    versions
        .filter(|dir| dir.join("libgcc.a").exists())
        .max_by_key(|dir| (version(dir), dir.clone()))
}

fn check_target_options(invocation: &Invocation, system: &System, machine: &Machine) -> Result<()> {
    invocation.features(machine.target())?;
    hardening::check_target(invocation, system)
}

/// The folders in an environment variable like `PATH`, where an empty entry is the current folder.
pub fn path_list(variable: &str) -> Vec<PathBuf> {
    let Some(list) = std::env::var_os(variable).filter(|list| !list.is_empty()) else {
        return Vec::new();
    };
    let or_current = |dir: PathBuf| if dir.as_os_str().is_empty() { ".".into() } else { dir };
    std::env::split_paths(&list).map(or_current).collect()
}

/// Quotes a word only if a shell needs that: libtool and CMake read the link command, and know no quotes.
fn shell_word(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let plain = word.chars().all(|c| c.is_alphanumeric() || "+,-./:=@_".contains(c));
    if plain && !word.is_empty() {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn entries(dir: PathBuf) -> impl Iterator<Item = PathBuf> {
    dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
