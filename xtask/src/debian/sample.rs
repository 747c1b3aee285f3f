//! Chooses packages that were never tried, and keeps the list of those that were.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

/// A line for each package: its name, the seed that drew it, and how its first try ended.
fn list() -> PathBuf {
    xtask::workspace().join("xtask/src/debian/tried.txt")
}

pub fn record(name: &str, seed: u64, outcome: &str) -> Result<()> {
    let line = format!("{name}\t{seed}\t{outcome}\n");
    Ok(File::options().append(true).open(list())?.write_all(line.as_bytes())?)
}

/// The sources of widely used packages that were never tried, in the seed's order: of those that are
/// installed, and of Debian's standard system with what it depends on.
pub fn fresh(seed: u64) -> Result<Vec<String>> {
    let standard = "?priority(required) | ?priority(important) | ?priority(standard)";
    let pattern = format!("?installed | {standard} | ?reverse-depends({standard})");
    let mut query = Command::new("apt-cache");
    query.args(["show", "--no-all-versions", &pattern]);
    let packages = String::from_utf8(xtask::output_of(&mut query)?)?;
    let mut names = untried(&packages, &fs::read_to_string(list())?);
    fastrand::Rng::with_seed(seed).shuffle(&mut names);
    Ok(names)
}

/// `packages` has a paragraph for each, in the form of Debian's control files.
fn untried(packages: &str, tried: &str) -> Vec<String> {
    let tried: BTreeSet<_> = tried.lines().filter_map(|line| line.split('\t').next()).collect();
    let of_c = packages.split("\n\n").filter(|package| is_of_c(package));
    let sources: BTreeSet<_> = of_c.filter_map(source).collect();
    sources.difference(&tried).map(|name| name.to_string()).collect()
}

/// A package of C is one that needs the C library and not that of C++.
fn is_of_c(package: &str) -> bool {
    let lists = [field(package, "Depends"), field(package, "Pre-Depends")];
    let needs = |library| lists.iter().flatten().any(|list| list.contains(library));
    needs("libc6 ") && !needs("libstdc++")
}

/// Without the version that may follow the name.
fn source(package: &str) -> Option<&str> {
    field(package, "Source").or(field(package, "Package"))?.split(' ').next()
}

fn field<'a>(package: &'a str, name: &str) -> Option<&'a str> {
    package.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_packages_of_c_are_drawn_and_each_once() {
        let packages = "Package: sed\nDepends: libc6 (>= 2)\n\n\
                        Package: acl\nPre-Depends: libc6 (>= 2)\n\n\
                        Package: libacl1\nSource: acl (2.3)\nDepends: libc6 (>= 2)\n\n\
                        Package: apt\nDepends: libc6 (>= 2), libstdc++6\n\n\
                        Package: tzdata\nDepends: debconf\n";
        assert_eq!(untried(packages, "sed\t1\tpasses\n"), ["acl"]);
    }
}
