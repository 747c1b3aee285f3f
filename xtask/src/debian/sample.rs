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

/// The sources of the installed packages that were never tried, in the seed's order.
pub fn fresh(seed: u64) -> Result<Vec<String>> {
    let mut query = Command::new("dpkg-query");
    query.args(["--show", "--showformat=${source:Package}\t${Depends} ${Pre-Depends}\n"]);
    let installed = String::from_utf8(xtask::output_of(&mut query)?)?;
    let mut names = untried(&installed, &fs::read_to_string(list())?);
    fastrand::Rng::with_seed(seed).shuffle(&mut names);
    Ok(names)
}

/// A package of C is one that needs the C library and not that of C++.
fn untried(installed: &str, tried: &str) -> Vec<String> {
    let tried: BTreeSet<_> = tried.lines().filter_map(|line| line.split('\t').next()).collect();
    let packages = installed.lines().filter_map(|line| line.split_once('\t'));
    let of_c =
        packages.filter(|(_, needs)| needs.contains("libc6 ") && !needs.contains("libstdc++"));
    let sources: BTreeSet<_> = of_c.map(|(source, _)| source).collect();
    sources.difference(&tried).map(|name| name.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_packages_of_c_are_drawn_and_each_once() {
        let installed = "sed\tlibc6 (>= 2)\nacl\tlibc6 (>= 2)\nacl\tlibc6 (>= 2), libacl1\n\
                         apt\tlibc6 (>= 2), libstdc++6\ntzdata\tdebconf\n";
        assert_eq!(untried(installed, "sed\t1\tpasses\n"), ["acl"]);
    }
}
