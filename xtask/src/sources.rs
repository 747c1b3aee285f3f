//! Fetches other people's sources into the cache, from crates and from Debian.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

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
    let files = of_debian_source(package)?.with_context(|| format!("{package} is not served"))?;
    let scratch = tempfile::tempdir_in(folder("debian")?)?;
    let tree = scratch.path().join("tree");
    let mut unpack = Command::new("dpkg-source");
    unpack.args(["--skip-patches", "--no-copy", "--extract"]).arg(description_in(&files)?);
    output_of(unpack.arg(&tree))?;
    fs::rename(tree, &unpacked)?;
    Ok(unpacked)
}

/// Downloads the files of a source package, and gives their folder; or `None` if the mirror does not
/// serve them. It is asked once, whatever it answers.
pub fn of_debian_source(package: &str) -> Result<Option<PathBuf>> {
    let files = folder("debian-files")?.join(package);
    let refusal = folder("debian-not-served")?.join(package);
    if !files.exists() && !refusal.exists() {
        match download_source(&[package]) {
            Ok(download) => fs::rename(download.keep(), &files)?,
            Err(error) if is_refusal(&error) => fs::write(refusal, error.to_string())?,
            Err(error) => return Err(error),
        }
    }
    Ok(files.exists().then_some(files))
}

fn is_refusal(error: &anyhow::Error) -> bool {
    let answers = [" 403 ", " 404 ", "Unable to find a source package"];
    answers.iter().any(|answer| error.to_string().contains(answer))
}

/// The `.dsc` among the files of a source package.
fn description_in(files: &Path) -> Result<PathBuf> {
    let mut paths = fs::read_dir(files)?.flatten().map(|entry| entry.path());
    let description = paths.find(|path| path.extension().is_some_and(|found| found == "dsc"));
    description.context("apt gave no .dsc")
}

/// The size of a source package's files, without fetching them; `None` if the release lacks it.
pub fn bytes_of_debian_source(package: &str) -> Result<Option<u64>> {
    let mut apt = updated_apt()?;
    match output_of(apt.args(["source", "--only-source", "--print-uris", package])) {
        Ok(listing) => {
            let listing = String::from_utf8(listing)?;
            let files = listing.lines().filter(|line| line.starts_with('\''));
            Ok(Some(files.filter_map(|line| line.split(' ').nth(2)?.parse::<u64>().ok()).sum()))
        }
        Err(error) if is_refusal(&error) => Ok(None),
        Err(error) => Err(error),
    }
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
    let mut apt = updated_apt()?;
    apt.args(["source", "--only-source", "--download-only"]).args(arguments);
    output_of(apt.current_dir(&download))?;
    Ok(download)
}

/// A [`private_apt`] whose lists were fetched by this process.
fn updated_apt() -> Result<Command> {
    static IS_UPDATED: Mutex<bool> = Mutex::new(false);
    let mut is_updated = IS_UPDATED.lock().unwrap_or_else(PoisonError::into_inner);
    if !*is_updated {
        let DebianRelease { mirror, codename } = debian_release()?;
        fs::write(apt_list()?, format!("deb-src {mirror} {codename} main\n"))?;
        output_of(private_apt()?.arg("update"))?;
        *is_updated = true;
    }
    private_apt()
}

fn apt_list() -> Result<PathBuf> {
    Ok(folder("apt")?.join("sources.list"))
}

/// An `apt-get` with a list of sources and state of its own, so that the system's stay as they are.
fn private_apt() -> Result<Command> {
    let mut apt = Command::new("apt-get");
    for (setting, path) in [
        ("Dir::Etc::SourceList", apt_list()?),
        ("Dir::Etc::SourceParts", folder("apt/parts")?),
        ("Dir::State::Lists", folder("apt/lists")?),
        ("Dir::Cache", folder("apt/cache")?),
    ] {
        apt.arg("-o").arg(format!("{setting}={}", path.display()));
    }
    Ok(apt)
}

pub struct DebianRelease {
    pub mirror: String,
    pub codename: String,
}

/// The system's entry for its release, without the suites of updates.
pub fn debian_release() -> Result<DebianRelease> {
    let mut apt = Command::new("apt-get");
    apt.args(["indextargets", "--format", "$(REPO_URI) $(CODENAME)", "Label: Debian"]);
    let entries = String::from_utf8(output_of(&mut apt)?)?;
    let mut entries = entries.lines().filter_map(|entry| entry.split_once(' '));
    let entry = entries.find(|(_, codename)| !codename.contains('-'));
    let (mirror, codename) = entry.context("apt knows no Debian release; run 'apt-get update'")?;
    Ok(DebianRelease { mirror: mirror.into(), codename: codename.into() })
}
