//! Judges the answers that differ from gcc's: the watcher's records, and the headers that probes write.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::watcher::ONLY_GCC_ACCEPTS;

/// What keelcc may refuse in a probe without a feature being lost: a part of its message, and the
/// package for which that has been looked into, unless it holds for all.
const NO_FEATURE: &[(&str, Option<&str>)] = &[
    // Only warnings.
    ("'-fanalyzer'", None),
    // It decides on fuzz tests, which Debian does not build.
    ("'-fsanitize=address,undefined'", Some("systemd")),
    // The C library lacks it, but gcc drops the probe's store. It would serve only without strerror.
    ("`sys_errlist'", Some("less")),
    // Without it, the assembly aligns the stack itself.
    ("'-mpreferred-stack-boundary=6'", Some("dav1d")),
    // It decides whether the tests also trace a 32-bit child.
    ("'-m32'", Some("elfutils")),
];

/// The first message of each call that only gcc accepts.
pub fn refusals(package: &str, records: &Path) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for entry in fs::read_dir(records)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(ONLY_GCC_ACCEPTS) {
            let record = String::from_utf8_lossy(&fs::read(entry.path())?).into_owned();
            let message = first_message(&record);
            let excuses = |&(part, only): &(&str, Option<&str>)| {
                message.contains(part) && only.is_none_or(|it| it == package)
            };
            if !NO_FEATURE.iter().any(excuses) {
                found.insert(format!("only gcc accepts: {message}"));
            }
        }
    }
    Ok(found)
}

/// Without its place, so that one cause is reported once.
fn first_message(record: &str) -> &str {
    let of_keel = || record.lines().take_while(|line| *line != "--- gcc");
    let after = |mark| of_keel().find_map(|line| Some(line.split_once(mark)?.1));
    let signs = ["undefined reference to ", "Error: ", "error: ", "warning: "];
    signs.into_iter().find_map(after).or(of_keel().next()).unwrap_or("no message")
}

/// The macros that a `config.h` of gcc's tree defines, and its twin in keelcc's tree does not.
pub fn lost_macros(of_gcc: &Path, of_keel: &Path) -> Result<BTreeSet<String>> {
    let pattern = format!("{}/**/*config.h", glob::Pattern::escape(&of_gcc.to_string_lossy()));
    let mut lost = BTreeSet::new();
    for header in glob::glob(&pattern)?.flatten().filter(|path| path.is_file()) {
        let name = header.strip_prefix(of_gcc)?;
        let Ok(twin) = fs::read(of_keel.join(name)) else { continue };
        let (expected, found) = (switches(&fs::read(&header)?), switches(&twin));
        lost.extend(
            expected.difference(&found).map(|line| format!("{} lacks {line}", name.display())),
        );
    }
    Ok(lost)
}

/// The definitions but for strings, which name the compiler, the time or a folder.
fn switches(header: &[u8]) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(header);
    let is_switch = |line: &&str| line.starts_with("#define ") && !line.contains('"');
    text.lines().filter(is_switch).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_named_by_keels_message() {
        let record =
            "In file included from a.c:1:\nb.h:2:1: error: no such type\n--- gcc\nerror: x\n";
        assert_eq!(first_message(record), "no such type");
        assert_eq!(first_message("--- gcc\na.c:1:1: warning: unused\n"), "no message");
    }
}
