//! Installs the C interface: two libraries, a header, and a file for pkg-config.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// `built` is the folder in which cargo has left the libraries.
pub fn install(built: &Path, prefix: &Path) -> Result<()> {
    let (sources, prefix) = (crate::workspace().join("crates/capi"), std::path::absolute(prefix)?);
    let (include, lib) = (prefix.join("include"), prefix.join("lib"));
    for folder in [&include, &lib.join("pkgconfig")] {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    fs::copy(sources.join("include/keel.h"), include.join("keel.h"))?;
    for name in ["libkeel.so", "libkeel.a"] {
        fs::copy(built.join(name), lib.join(name))
            .with_context(|| format!("cannot copy {name}"))?;
    }
    let description = fs::read_to_string(sources.join("keel.pc.in"))?
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replace("@PREFIX@", prefix.to_str().context("the prefix is not UTF-8")?);
    Ok(fs::write(lib.join("pkgconfig/keel.pc"), description)?)
}
