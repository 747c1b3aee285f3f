//! Fetches other people's sources into the cache, from crates and from Debian.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::output_of;
use crate::packages::{self, Package};

fn folder(name: &str) -> Result<PathBuf> {
    let dir = crate::cache_dir().join("sources").join(name);
    fs::create_dir_all(&dir)?;
    Ok(dir)
}

/// Has cargo download a crate, unless it has it already, and gives its folder.
pub fn of_crate(package: &str, version: &str) -> Result<PathBuf> {
    // A package that is never built and exists only to depend on the crate.
    let manifest = folder(package)?.join("Cargo.toml");
    let text = format!(
        "package = {{ name = 'sources', edition = '2024' }}\n\
         lib.path = 'none.rs'\n\
         dependencies.{package} = {{ version = '={version}', default-features = false }}\n\
         [workspace]\n"
    );
    fs::write(&manifest, text)?;
    let mut cargo = crate::cargo();
    cargo.args(["metadata", "--format-version=1", "--manifest-path"]).arg(&manifest);
    let metadata: serde_json::Value = serde_json::from_slice(&output_of(&mut cargo)?)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let found = packages
        .find(|found| found["name"] == package)
        .and_then(|found| Path::new(found["manifest_path"].as_str()?).parent());
    Ok(found.with_context(|| format!("cargo does not say where {package} is"))?.to_owned())
}

/// Downloads a source package of this system's Debian release, unless that was done before, and
/// gives the folder of the upstream sources, to which none of Debian's patches is applied.
pub fn of_debian_package(package: &str) -> Result<PathBuf> {
    let unpacked = folder("debian")?.join(package);
    if unpacked.exists() {
        return Ok(unpacked);
    }
    packages::install(&[Package::new("dpkg-dev", "dpkg-source")])?;
    let download = download_source(&[package])?;
    let mut files = fs::read_dir(&download)?.flatten().map(|entry| entry.path());
    let description = files.find(|path| path.extension().is_some_and(|found| found == "dsc"));
    let tree = download.path().join("tree");
    let mut unpack = Command::new("dpkg-source");
    unpack.args(["--skip-patches", "--extract"]).arg(description.context("apt gave no .dsc")?);
    output_of(unpack.arg(&tree))?;
    fs::rename(tree, &unpacked)?;
    Ok(unpacked)
}

/// The upstream tarball of one of Debian 12's source packages. Debian's own updates leave it as it is.
#[derive(Hash)]
pub struct Tarball {
    pub package: &'static str,
    pub version: &'static str,
    pub sha256: &'static str,
}

/// Downloads, checks and unpacks a tarball, unless that was done before, and gives its folder.
pub fn of_tarball(&Tarball { package, version, sha256 }: &Tarball) -> Result<PathBuf> {
    let unpacked = folder("upstream")?.join(format!("{package}-{version}"));
    if unpacked.exists() {
        return Ok(unpacked);
    }
    let download = download_source(&["--tar-only", package])?;
    let mut files = fs::read_dir(&download)?.flatten().map(|entry| entry.path());
    let stem = format!("{package}_{version}.orig.tar");
    let tarball = files.find(|path| path.file_stem().is_some_and(|found| *found == *stem));
    let tarball = tarball.with_context(|| {
        format!("this system's Debian release does not have {package} {version}; Debian 12 does")
    })?;
    let line = String::from_utf8(output_of(Command::new("sha256sum").arg(&tarball))?)?;
    let found = line.split(' ').next().unwrap_or_default();
    ensure!(found == sha256, "the SHA-256 of {package} {version} is {found}, not {sha256}");
    let tree = download.path().join("tree");
    fs::create_dir(&tree)?;
    let mut unpack = Command::new("tar");
    unpack.args(["--extract", "--no-same-owner", "--strip-components=1", "--file"]).arg(tarball);
    output_of(unpack.current_dir(&tree))?;
    fs::rename(tree, &unpacked)?;
    Ok(unpacked)
}

/// Runs `apt-get source` in a new folder of the cache.
fn download_source(arguments: &[&str]) -> Result<TempDir> {
    let download = tempfile::tempdir_in(folder("debian")?)?;
    output_of(private_apt()?.arg("update"))?;
    output_of(
        private_apt()?.args(["source", "--download-only"]).args(arguments).current_dir(&download),
    )?;
    Ok(download)
}

/// An `apt-get` with a list of sources and state of its own, so that the system's stay as they are.
fn private_apt() -> Result<Command> {
    let list = folder("apt")?.join("sources.list");
    fs::write(&list, release_entry()?)?;
    let mut apt = Command::new("apt-get");
    for (setting, path) in [
        ("Dir::Etc::SourceList", list),
        ("Dir::Etc::SourceParts", folder("apt/parts")?),
        ("Dir::State::Lists", folder("apt/lists")?),
        ("Dir::Cache", folder("apt/cache")?),
    ] {
        apt.arg("-o").arg(format!("{setting}={}", path.display()));
    }
    Ok(apt)
}

/// The system's entry for its release, without the suites of updates, as an entry for sources.
fn release_entry() -> Result<String> {
    let mut apt = Command::new("apt-get");
    apt.args(["indextargets", "--format", "$(REPO_URI) $(CODENAME)", "Label: Debian"]);
    let entries = String::from_utf8(output_of(&mut apt)?)?;
    let is_release = |entry: &&str| entry.rsplit(' ').next().is_some_and(|it| !it.contains('-'));
    let entry = entries.lines().find(is_release);
    Ok(format!(
        "deb-src {} main\n",
        entry.context("apt knows no Debian release; run 'apt-get update'")?
    ))
}
