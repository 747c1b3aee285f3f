//! The C interface, and what only other front ends put in an object file.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xtask::targets::Target;

use super::trials;
use crate::support::Scratch;

trials! {
    on [Target::host()];
    the_header_is_what_cbindgen_writes,
    c_programs_use_either_library needs "pkg-config",
}

fn source(path: &str) -> PathBuf {
    xtask::workspace().join(path)
}

fn copy_in(scratch: &Scratch, path: &str) -> Result<()> {
    scratch.write(path.rsplit('/').next().unwrap_or(path), std::fs::read(source(path))?)
}

fn the_header_is_what_cbindgen_writes(_: &Scratch) -> Result<()> {
    let config = cbindgen::Config::from_file(source("crates/capi/cbindgen.toml"))
        .map_err(anyhow::Error::msg)?;
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(source("crates/capi/src/lib.rs"));
    let (mut text, path) = (Vec::new(), source("crates/capi/include/keel.h"));
    builder.generate()?.write(&mut text);
    if std::env::var_os("KEEL_BLESS").is_some() {
        std::fs::write(&path, &text)?;
    }
    ensure!(std::fs::read(path)? == text, "keel.h is out of date; KEEL_BLESS=1 rewrites it");
    Ok(())
}

fn c_programs_use_either_library(scratch: &Scratch) -> Result<()> {
    let this = std::env::current_exe()?;
    let built = this.parent().context("the libraries are beside the tests")?;
    xtask::c_library::install(built, &scratch.dir().join("prefix"))?;
    copy_in(scratch, "crates/capi/examples/power.c")?;
    copy_in(scratch, "tests/library/c_interface.c")?;
    let printed = scratch.script(
        "export PKG_CONFIG_PATH=prefix/lib/pkgconfig LD_LIBRARY_PATH=prefix/lib
        $CC -O2 -Wall -Wextra -Werror power.c $(pkg-config --cflags --libs keel) && ./a.out
        nm --format=just-symbols power.o
        $CC c_interface.c $(pkg-config --cflags --libs keel) && ./a.out
        rm prefix/lib/libkeel.so
        $CC power.c $(pkg-config --static --cflags --libs keel) && ./a.out",
    )?;
    ensure!(printed == "5.0625\nevaluate\nok\n5.0625\n", "{printed}");
    Ok(())
}

pub mod everywhere {
    use super::*;

    trials! {
        on crate::support::targets();
        a_collector_reads_the_section_of_roots,
        results_go_through_memory_when_registers_run_out,
    }

    fn a_collector_reads_the_section_of_roots(scratch: &Scratch) -> Result<()> {
        copy_in(scratch, "crates/backend/tests/library/trees.kir")?;
        copy_in(scratch, "tests/library/collector.c")?;
        scratch.tool("gcc", "-O1 -funwind-tables -c collector.c")?;
        for options in ["-O0", "-O2", "-Os -fPIC", "-O2 -save-temps -fstack-protector-all"] {
            scratch.keelcc(&format!("{options} -fkeel-verify trees.kir collector.o"))?;
            scratch.prints("26 1\n").context(options)?;
        }
        Ok(())
    }

    fn results_go_through_memory_when_registers_run_out(scratch: &Scratch) -> Result<()> {
        copy_in(scratch, "tests/library/many_results.kir")?;
        ["-O0", "-O2"].into_iter().try_for_each(|level| {
            scratch.keelcc(&format!("{level} -fkeel-verify many_results.kir"))?;
            scratch.prints("42 -9 2.5\n")
        })
    }
}
