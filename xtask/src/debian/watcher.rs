//! Stands where gcc stood in a package's build, and passes each call on to keelcc.
//!
//! A probe of a build system, and any call that fails or warns, is also put to gcc, with its output
//! thrown away. Where the answers differ, a record is left. That finds lost features in any build
//! system, without a second build, and the warnings that `-Werror` would make failures of.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, Output, Stdio};

use anyhow::Result;

/// The file that every name of gcc leads to, where the watcher is installed.
pub const PLACE: &str = "/usr/bin/x86_64-linux-gnu-gcc-12";
pub const GCC: &str = "/usr/bin/x86_64-linux-gnu-gcc-12.real";
pub const KEELCC: &str = "/build/keelcc";
pub const RECORDS: &str = "/build/differences";
/// Grows by a byte with each call.
pub const CALLS: &str = "/build/calls";

/// How the records' names begin.
pub const ONLY_GCC_ACCEPTS: &str = "only-gcc-";
pub const ONLY_KEEL_ACCEPTS: &str = "only-keel-";
pub const ONLY_KEEL_WARNS: &str = "warnings-";

/// Parts of the paths of the probes of autoconf, Meson, CMake and Perl.
const SIGNS_OF_A_PROBE: [&str; 5] =
    ["conftest", "meson-private", "CMakeTmp", "CMakeScratch", "try.c"];

/// A source that is larger is no probe, and is not copied into the record.
const LARGEST_RECORDED_SOURCE: usize = 20_000;

pub fn is_called() -> bool {
    std::env::current_exe().is_ok_and(|path| path == Path::new(PLACE))
}

pub fn run() -> Result<()> {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    File::options().append(true).open(CALLS)?.write_all(b".")?;
    let input = Input::keep(&arguments)?;
    let mut keelcc = Command::new(KEELCC);
    keelcc.args(&arguments).stdin(input.again()?).stdout(Stdio::inherit());
    let answer = keelcc.output()?;
    io::stderr().write_all(&answer.stderr)?;
    if !answer.status.success() || is_probe(&arguments) || warning_names(&answer).next().is_some() {
        compare(&arguments, &input, &answer)?;
    }
    process::exit(answer.status.code().unwrap_or(1))
}

fn is_probe(arguments: &[OsString]) -> bool {
    let folder = std::env::current_dir().unwrap_or_default().into_os_string();
    let mut paths = arguments.iter().chain([&folder]).map(|path| path.to_string_lossy());
    paths.any(|path| SIGNS_OF_A_PROBE.iter().any(|sign| path.contains(sign)))
}

/// Standard input, if the compiler reads it, so that both can.
struct Input(Option<File>);

impl Input {
    fn keep(arguments: &[OsString]) -> Result<Input> {
        let is_input = |(index, word): (usize, &OsString)| {
            (word == "-" || word == "/dev/stdin")
                && (index == 0 || !takes_a_file(&arguments[index - 1]))
        };
        if !arguments.iter().enumerate().any(is_input) {
            return Ok(Input(None));
        }
        let mut copy = tempfile::tempfile_in("/tmp")?;
        io::copy(&mut io::stdin(), &mut copy)?;
        Ok(Input(Some(copy)))
    }

    fn open(&self) -> Result<Option<File>> {
        let Some(copy) = &self.0 else { return Ok(None) };
        let mut copy = copy.try_clone()?;
        copy.rewind()?;
        Ok(Some(copy))
    }

    fn again(&self) -> Result<Stdio> {
        Ok(self.open()?.map_or_else(Stdio::inherit, Stdio::from))
    }
}

fn takes_a_file(option: &OsStr) -> bool {
    option == "-o" || option == "-MF"
}

/// The same command, writing nothing but into `scratch`.
fn redirected(arguments: &[OsString], scratch: &Path) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if takes_a_file(word) {
            words.next();
        } else if !word.as_encoded_bytes().starts_with(b"-o") {
            kept.push(word.clone());
        }
    }
    kept.extend(["-o".into(), scratch.join("output").into()]);
    kept
}

fn compare(arguments: &[OsString], input: &Input, answer: &Output) -> Result<()> {
    let scratch = tempfile::tempdir_in("/tmp")?;
    let mut gcc = Command::new(GCC);
    gcc.arg0(PLACE).args(redirected(arguments, scratch.path()));
    let expected = gcc.stdin(input.open()?.map_or_else(Stdio::null, Stdio::from)).output()?;
    let Some(kind) = difference(answer, &expected, is_probe(arguments)) else { return Ok(()) };
    let (mut record, _) = tempfile::Builder::new().prefix(kind).tempfile_in(RECORDS)?.keep()?;
    record.write_all(&answer.stderr)?;
    writeln!(record, "--- gcc")?;
    record.write_all(&expected.stderr)?;
    writeln!(record, "--- in {}", std::env::current_dir()?.display())?;
    writeln!(record, "{}", arguments.join(" ".as_ref()).display())?;
    if let Some(mut source) = input.open()? {
        io::copy(&mut source, &mut record)?;
    }
    for path in arguments.iter().filter(|word| word.as_encoded_bytes().ends_with(b".c")) {
        let source = fs::read(path).unwrap_or_default();
        record.write_all(&source[source.len().saturating_sub(LARGEST_RECORDED_SOURCE)..])?;
    }
    Ok(())
}

/// Some probes take any message for a refusal.
fn difference(keel: &Output, gcc: &Output, is_probe: bool) -> Option<&'static str> {
    match (keel.status.success(), gcc.status.success()) {
        // The reader of its text has left early, which gcc's file does not.
        (false, true) if keel.status.code().is_some() && keel.stderr.is_empty() => None,
        (false, true) => Some(ONLY_GCC_ACCEPTS),
        (true, false) => Some(ONLY_KEEL_ACCEPTS),
        (true, true) if is_probe && gcc.stderr.is_empty() && !keel.stderr.is_empty() => {
            Some(ONLY_GCC_ACCEPTS)
        }
        (true, true) => {
            let expected: Vec<_> = warning_names(gcc).collect();
            warning_names(keel).any(|name| !expected.contains(&name)).then_some(ONLY_KEEL_WARNS)
        }
        (false, false) => None,
    }
}

/// `format` for a message with `-Wformat=` or `-Wformat` at its end.
fn warning_names(answer: &Output) -> impl Iterator<Item = &[u8]> {
    let messages = answer.stderr.split(|&byte| byte == b'\n');
    messages.filter_map(|message| {
        let start = message.windows(2).rposition(|pair| pair == b"-W")?;
        let is_warning = message.windows(b"warning:".len()).any(|word| word == b"warning:");
        let mut parts =
            message[start + 2..].split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'-');
        parts.next().filter(|_| is_warning)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_differs_if_gcc_has_none_of_its_name() {
        let saying = |text: &str| Output {
            status: Default::default(),
            stdout: Vec::new(),
            stderr: text.into(),
        };
        let keel = saying("a.c:1:2: warning: odd [-Wformat]\n  1 | x -W\n");
        assert_eq!(difference(&keel, &saying("a.c:1:3: warning: so [-Wformat=]\n"), false), None);
        assert_eq!(difference(&keel, &saying(""), false), Some(ONLY_KEEL_WARNS));
        assert_eq!(difference(&keel, &saying(""), true), Some(ONLY_GCC_ACCEPTS));
    }

    #[test]
    fn gcc_writes_nothing_that_the_build_could_see() {
        let arguments =
            ["-c", "a.c", "-o", "a.o", "-MD", "-MF", "a.d", "-ob.o"].map(OsString::from);
        assert_eq!(
            redirected(&arguments, Path::new("/s")),
            ["-c", "a.c", "-MD", "-o", "/s/output"]
        );
    }
}
