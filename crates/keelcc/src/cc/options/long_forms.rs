//! gcc's long spellings of its short options.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// A short form that ends in a space takes an argument, after `=` or in the next word.
#[rustfmt::skip]
const LONG_FORMS: &[(&str, &str)] = &[
    ("--all-warnings", "-Wall"), ("--ansi", "-ansi"), ("--assemble", "-S"), ("--comments", "-C"),
    ("--compile", "-c"), ("--debug", "-g"), ("--define-macro", "-D "), ("--dependencies", "-M"),
    ("--entry", "-e "), ("--extra-warnings", "-Wextra"), ("--for-assembler", "-Xassembler "),
    ("--for-linker", "-Xlinker "), ("--force-link", "-u "), ("--imacros", "-imacros "),
    ("--include", "-include "), ("--include-barrier", "-I-"), ("--include-directory", "-I "),
    ("--include-directory-after", "-idirafter "), ("--include-prefix", "-iprefix "),
    ("--include-with-prefix", "-iwithprefix "), ("--include-with-prefix-after", "-iwithprefix "),
    ("--include-with-prefix-before", "-iwithprefixbefore "), ("--language", "-x "),
    ("--library-directory", "-L "), ("--no-line-commands", "-P"), ("--no-pie", "-no-pie"),
    ("--no-standard-includes", "-nostdinc"), ("--no-standard-libraries", "-nostdlib"),
    ("--no-warnings", "-w"), ("--optimize", "-O"), ("--output", "-o "), ("--pedantic", "-pedantic"),
    ("--pedantic-errors", "-pedantic-errors"), ("--pie", "-pie"), ("--pipe", "-pipe"), ("--prefix", "-B "),
    ("--preprocess", "-E"), ("--print-missing-file-dependencies", "-MG"), ("--save-temps", "-save-temps"),
    ("--shared", "-shared"), ("--static", "-static"), ("--static-pie", "-static-pie"),
    ("--trigraphs", "-trigraphs"), ("--undefine-macro", "-U "), ("--user-dependencies", "-MM"),
    ("--comments-in-macros", "-CC"), ("--specs", "-specs "), ("--trace-includes", "-H"),
    ("--traditional", "-traditional"), ("--traditional-cpp", "-traditional-cpp"),
    ("--write-dependencies", "-MD"), ("--write-user-dependencies", "-MMD"),
];

/// Those that may have their argument after `=`, though they need none.
const WITH_LEVEL: &[&str] = &["--debug", "--optimize"];

/// The short form of an option; it is one word, or one that the next completes.
pub fn shorten(word: &OsStr) -> Option<OsString> {
    if !word.as_bytes().starts_with(b"--") {
        return None;
    }
    let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=');
    let name = parts.next()?;
    let &(long, short) = LONG_FORMS.iter().find(|(long, _)| long.as_bytes() == name)?;
    let argument = parts.next();
    let takes_argument = short.ends_with(' ') || WITH_LEVEL.contains(&long);
    let parts = [short.trim_end().as_bytes(), argument.unwrap_or_default()];
    argument
        .is_none_or(|argument| takes_argument && !argument.is_empty())
        .then(|| OsStr::from_bytes(&parts.concat()).into())
}

/// The starts of words that are no option of their own, and what gcc reads them as; the first that fits.
const FAMILIES: [(&str, &str); 4] =
    [("--warn-", "-W"), ("--machine-", "-m"), ("--machine=", "-m"), ("--", "-f")];

/// `-Wall` for `--warn-all`, and `-fno-builtin` for `--no-builtin`.
pub fn in_family(word: &OsStr) -> Option<OsString> {
    FAMILIES.iter().find_map(|(long, short)| {
        let rest = word.as_bytes().strip_prefix(long.as_bytes())?;
        Some(OsStr::from_bytes(&[short.as_bytes(), rest].concat()).into())
    })
}

pub fn names() -> impl Iterator<Item = &'static str> {
    LONG_FORMS.iter().map(|&(long, _)| long).chain([
        "--warn-<NAME>",
        "--machine-<NAME>",
        "--<NAME of an -f option>",
    ])
}
