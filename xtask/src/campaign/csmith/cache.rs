//! Each seed's program, and what gcc's build of it prints on each target, kept on disk.
//!
//! Making these takes several times as long as keelcc's three builds, and does not depend on keelcc.
//! A file appears whole or not at all, so campaigns may share the cache, and be interrupted.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use xtask::targets::{SPARC64, Target};

use super::FLAGS;
use crate::campaign::runner::Scratch;
use crate::process::{PATIENCE, attempt};

/// Nearly every program either ends within a few milliseconds or runs for years.
const QUICK: Duration = Duration::from_millis(100);

/// Begins a stored [`Answer::None`]. A program's own output never does.
const NO_ANSWER: &str = "no answer: ";

/// This reason is never stored, since the fault may lie in the machine's toolchain.
const NOT_BUILT: &str = "gcc cannot build it";

pub enum Answer {
    Prints(String),
    /// With the reason.
    None(String),
}

pub struct Cache<'a> {
    folder: PathBuf,
    csmith_options: &'a [String],
}

impl<'a> Cache<'a> {
    /// The folder is named after all that a seed's program depends on.
    pub fn open(csmith_options: &'a [String]) -> Result<Self> {
        // Whatever it is asked, Csmith leaves a file where it runs.
        let scratch = tempfile::tempdir()?;
        let mut csmith = Command::new("csmith");
        let version = attempt(csmith.arg("--version").current_dir(&scratch), PATIENCE)?.output()?;
        let version = version.lines().next().context("csmith names no version")?;
        let name = format!("{version}{}", csmith_options.join(" ")).replace([' ', '/'], "_");
        let folder = crate::campaign::folder().join("csmith-cache").join(name);
        fs::create_dir_all(&folder)?;
        Ok(Cache { folder, csmith_options })
    }

    /// The program of a seed that has an answer.
    pub fn source(&self, seed: u64, target: Target) -> PathBuf {
        let form = if target == SPARC64 { "-aligned" } else { "" };
        self.folder.join(format!("{seed}{form}.c"))
    }

    pub fn answer(&self, seed: u64, target: Target, scratch: &Scratch) -> Result<Answer> {
        let path = self.source(seed, target).with_extension(target.name);
        if !path.exists() {
            match self.ask_gcc(seed, target, scratch)? {
                Answer::Prints(output) => self.store(&path, &output)?,
                Answer::None(reason) if reason == NOT_BUILT => return Ok(Answer::None(reason)),
                Answer::None(reason) => self.store(&path, &format!("{NO_ANSWER}{reason}"))?,
            }
        }
        let stored = fs::read_to_string(path)?;
        Ok(match stored.strip_prefix(NO_ANSWER) {
            Some(reason) => Answer::None(reason.to_owned()),
            None => Answer::Prints(stored),
        })
    }

    /// The host goes first: it makes the program, and spares the emulators the endless ones.
    fn ask_gcc(&self, seed: u64, target: Target, scratch: &Scratch) -> Result<Answer> {
        if target.is_host() {
            let mut csmith = scratch.command("csmith");
            csmith.args(["--concise", "--seed", &seed.to_string(), "--output", "generated.c"]);
            let ran = attempt(csmith.args(self.csmith_options), PATIENCE)?;
            if ran.status.is_none_or(|status| status.code().is_none()) {
                return Ok(Answer::None("Csmith crashes or does not finish".into()));
            }
            ran.output()?;
            let program = fs::read_to_string(scratch.path("generated.c"))?;
            self.store(&self.source(seed, target), &program)?;
        } else if let none @ Answer::None(_) = self.answer(seed, Target::host(), scratch)? {
            return Ok(none);
        } else if target == SPARC64 {
            let program = fs::read_to_string(self.source(seed, Target::host()))?;
            self.store(&self.source(seed, target), &with_aligned_pointers(program, scratch)?)?;
        }
        let mut gcc = scratch.command(target.tool("gcc"));
        gcc.args(FLAGS).arg(self.source(seed, target)).args(["-o", "gcc.out"]);
        if !attempt(&mut gcc, PATIENCE)?.succeeded() {
            return Ok(Answer::None(NOT_BUILT.into()));
        }
        let limit = if target.is_host() { QUICK } else { 30 * QUICK };
        let ran = attempt(&mut scratch.program(target, "gcc.out"), limit)?;
        Ok(match ran.status {
            Some(status) if status.success() => Answer::Prints(ran.stdout),
            Some(_) => Answer::None("gcc's build crashes".into()),
            None => Answer::None("gcc's build does not finish quickly".into()),
        })
    }

    fn store(&self, path: &Path, text: &str) -> Result<()> {
        let file = tempfile::NamedTempFile::new_in(&self.folder)?;
        fs::write(&file, text)?;
        file.persist(path)?;
        Ok(())
    }
}

/// Csmith takes the addresses of packed members, which is undefined: on SPARC, whether using one
/// traps is a matter of where the struct lies. Such a program loses its packing.
fn with_aligned_pointers(program: String, scratch: &Scratch) -> Result<String> {
    const PACKING: &str = "#pragma pack(1)\n";
    if !program.contains(PACKING) {
        return Ok(program);
    }
    // gcc points out such an address for the attribute, but not for the pragma.
    let marked = program.replace(&format!("{PACKING}struct"), "struct __attribute__((packed))");
    fs::write(scratch.path("packed.c"), marked)?;
    let mut gcc = scratch.command("gcc");
    let flags = FLAGS.into_iter().filter(|&flag| flag != "-w");
    let ran = attempt(gcc.args(flags).args(["-fsyntax-only", "packed.c"]), PATIENCE)?;
    let is_undefined = ran.stderr.contains("[-Waddress-of-packed-member]");
    Ok(if is_undefined { program.replace(PACKING, "") } else { program })
}
