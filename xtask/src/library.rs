//! `cargo xtask library`: the back end as other projects get it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use xtask::targets::AARCH64;
use xtask::{cargo, packages, target_dir, workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Subcommand)]
pub enum Task {
    /// Build the C interface, and copy it to PREFIX/include and PREFIX/lib
    Install { prefix: PathBuf },
    /// Run the library's tests for AArch64 under qemu, with the oldest Rust that Keel supports
    Aarch64,
    /// Run the front page's example in new projects: from the last commit, and from packaged crates
    Packages,
    /// Compare the JIT with Cranelift's
    Cranelift,
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Install { prefix } => {
            xtask::run(cargo().args(["build", "--release", "--package=keel-capi"]))?;
            xtask::c_library::install(&target_dir().join("release"), prefix)
        }
        Task::Aarch64 => test_on_aarch64(),
        Task::Packages => from_git().and_then(|()| from_packages()),
        Task::Cranelift => xtask::run(cargo().args([
            "run",
            "--release",
            "--package=xtask",
            "--features=cranelift",
            "--bin=cranelift",
        ])),
    }
}

fn test_on_aarch64() -> Result<()> {
    const TRIPLE: &str = "aarch64-unknown-linux-gnu";
    packages::install(&packages::toolchain(AARCH64))?;
    const FOLDER: &str = "rust-aarch64";
    let version = env!("CARGO_PKG_RUST_VERSION");
    let (rust, library) = (format!("rust={version}"), format!("rust-std-{TRIPLE}={version}"));
    let cargo = xtask::conda::install(FOLDER, &[&rust, &library], "cargo")?;
    let mut test = Command::new(&cargo);
    test.current_dir(workspace()).env("RUSTC", cargo.with_file_name("rustc"));
    test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", AARCH64.tool("gcc"));
    test.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
        AARCH64.emulator().join(" ".as_ref()),
    );
    test.args(["test", "--locked", "--package=keel-backend", "--test=library", "--target", TRIPLE]);
    test.args(["--no-default-features", "--features=aarch64,jit", "--target-dir"])
        .arg(target_dir().join(FOLDER).join("build"));
    // The tests fork, which qemu does not survive while other threads run.
    xtask::run(test.args(["--", "--test-threads=1"]))
}

fn from_git() -> Result<()> {
    let url = format!("file://{}", workspace().display());
    run_example(&format!("[dependencies]\nkeel-backend = {{ git = {url:?} }}\n"))
}

fn from_packages() -> Result<()> {
    xtask::run(cargo().args(["package", "--workspace", "--exclude=xtask"]))?;
    let unpacked = tempfile::tempdir()?;
    let mut manifest = format!("[dependencies]\nkeel-backend = \"{VERSION}\"\n[patch.crates-io]\n");
    let ending = format!("-{VERSION}.crate");
    for entry in target_dir().join("package").read_dir()? {
        let archive = entry?;
        let file_name = archive.file_name();
        let Some(name) = file_name.to_str().and_then(|it| it.strip_suffix(&ending)) else {
            continue;
        };
        xtask::run(Command::new("tar").arg("-xzf").arg(archive.path()).current_dir(&unpacked))?;
        let folder = unpacked.path().join(format!("{name}-{VERSION}"));
        manifest += &format!("{name} = {{ path = {folder:?} }}\n");
    }
    run_example(&manifest)
}

/// Makes a project outside the checkout, with this end of its manifest.
fn run_example(dependencies: &str) -> Result<()> {
    let project = tempfile::tempdir()?;
    let manifest = format!("[package]\nname = \"user\"\nedition = \"2024\"\n{dependencies}");
    fs::write(project.path().join("Cargo.toml"), manifest)?;
    fs::create_dir(project.path().join("src"))?;
    let example = first_example(&workspace().join("crates/backend/src/lib.rs"))?;
    fs::write(project.path().join("src/main.rs"), example)?;
    xtask::run(cargo().arg("run").current_dir(&project).env_remove("CARGO_TARGET_DIR"))
}

fn first_example(source: &Path) -> Result<String> {
    let text = fs::read_to_string(source)?;
    let example = text.split("```").nth(1).context("the front page has no example")?;
    Ok(example.replace("\n//!", "\n"))
}
