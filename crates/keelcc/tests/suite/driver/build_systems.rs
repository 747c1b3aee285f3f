//! The small project in `tests/projects`, built by each build system with only `CC` set.

use anyhow::{Result, ensure};
use xtask::targets::Target;

use super::{contains, trials};
use crate::support::Scratch;

trials! {
    on [Target::host()];
    make_builds_a_project needs "make",
    meson_builds_a_project needs "meson" "ninja",
    cargo_builds_a_crate_that_bundles_c,
}

pub mod cross {
    use super::{autoconf_builds_a_project, cmake_builds_a_project, trials};

    trials! {
        on crate::support::targets();
        autoconf_builds_a_project needs "make" "autoconf" "automake" "libtoolize",
        cmake_builds_a_project needs "make" "cmake",
    }
}

impl Scratch {
    /// Copies the project here, runs the commands, and checks the program that they make.
    fn builds(&self, commands: &str, program: &str) -> Result<()> {
        std::os::unix::fs::symlink(xtask::workspace(), self.path("checkout"))?;
        let triple = self.target.triple();
        self.script(&format!(
            "cp -R checkout/tests/projects/. .; ln -s \"$CC\" {triple}-keelcc
             CC=$PWD/{triple}-keelcc; unset MAKEFLAGS CFLAGS
             {commands}
             ln -s {program} a.out"
        ))?;
        contains(&self.tool("readelf", "-p .comment a.out")?, "Keel")?;
        self.prints("5.642\n")
    }
}

fn make_builds_a_project(scratch: &Scratch) -> Result<()> {
    scratch.builds("make -C make", "make/main")
}

fn meson_builds_a_project(scratch: &Scratch) -> Result<()> {
    scratch.builds("meson setup build; meson compile -C build", "build/main")?;
    contains(&scratch.run("ninja", "-C build")?, "no work to do")
}

fn cargo_builds_a_crate_that_bundles_c(scratch: &Scratch) -> Result<()> {
    let build = "\"${CARGO:-cargo}\" build --offline --manifest-path checkout/Cargo.toml \
                 --package circle --target-dir build";
    scratch.builds(build, "build/debug/main")
}

fn autoconf_builds_a_project(scratch: &Scratch) -> Result<()> {
    let target = scratch.target;
    let host = if target.is_host() { String::new() } else { format!("--host={}", target.triple()) };
    let commands =
        format!("autoreconf --install; ./configure --prefix=$PWD/root {host}; make install");
    scratch.builds(&commands, "root/bin/main")?;
    contains(&scratch.tool("readelf", "-d a.out")?, "libcircle.so.0")?;
    ensure!(scratch.dir().join("root/lib/libcircle.a").exists(), "there is no static library");
    Ok(())
}

fn cmake_builds_a_project(scratch: &Scratch) -> Result<()> {
    let target = scratch.target;
    let cross = format!("-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR={}", target.name);
    let system = if target.is_host() { "" } else { &cross };
    let commands =
        format!("cmake -B build -DCMAKE_BUILD_TYPE=Release {system}; cmake --build build");
    scratch.builds(&commands, "build/main")
}
