//! Reduces a failing program with C-Vise, to `reduced.c` beside it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xtask::packages::{self, Package};
use xtask::targets::Target;

use super::{FAILING_OPTIONS, FLAGS, SOURCE};

pub fn reduce(case: &Path, target: Target, keelcc: &Path) -> Result<()> {
    // Without that file, it was Csmith or gcc that failed.
    let Ok(options) = fs::read_to_string(case.join(FAILING_OPTIONS)) else { return Ok(()) };
    packages::install(&[Package::command("cvise")])?;
    let test = case.join("interesting.sh");
    fs::write(&test, include_str!("interesting.sh"))?;
    fs::set_permissions(&test, fs::Permissions::from_mode(0o755))?;
    let reduced = case.join("reduced.c");
    fs::copy(case.join(SOURCE), &reduced)?;

    let mut build = Command::new(keelcc);
    build.current_dir(case).args(options.split(' ')).args(FLAGS).arg(SOURCE);
    let fault = if build.output()?.status.success() { "program" } else { "compiler" };
    let mut cvise = Command::new("cvise");
    cvise.current_dir(case).args(["--tidy", "interesting.sh", "reduced.c"]);
    cvise.env("KEELCC", keelcc).env("OPTIONS", options).env("FAULT", fault);
    cvise.env("GCC", target.tool("gcc")).env("EMULATOR", target.emulator().join(" ".as_ref()));
    match xtask::run(&mut cvise) {
        Ok(()) => println!("Reduced: {}", reduced.display()),
        Err(error) => eprintln!("{} is not reduced: {error}", case.display()),
    }
    Ok(())
}
