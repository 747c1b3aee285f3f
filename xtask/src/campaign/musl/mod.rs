//! musl's mathematical functions, built by keelcc as musl's own makefile does it, must give the
//! results and exception flags of Debian's build.
//!
//! Our objects get a prefix on their names, so that one program, `compare.c`, holds both builds.

mod prototypes;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::crossing::Crossing;
use xtask::packages::{self, Package};
use xtask::sources;
use xtask::targets::Target;

use super::runner::{Campaign, Crossed, Verdict, require_success};
use crate::process::{PATIENCE, attempt};
use prototypes::Prototype;

/// Each has a folder of sources and a header.
const PARTS: [&str; 2] = ["math", "complex"];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    crossed: Crossed,
    /// Only the functions with these names
    names: Vec<String>,
    /// How many random operands follow the special ones, in each rounding mode
    #[arg(long, default_value_t = 20_000)]
    count: u32,
}

pub fn run(Options { crossed: Crossed { setup, seed }, names, count }: &Options) -> Result<()> {
    let target = Target::host();
    ensure!(setup.targets()?.contains(&target), "Debian's musl is at hand only for this machine");
    packages::install(&[Package::new("musl-tools", "musl-gcc"), Package::command("make")])?;
    let (keelcc, musl) = (setup.keelcc()?, sources::of_debian_package("musl")?);
    // With those macros, musl has other code for `fma`, `log` and `pow` than in Debian's build.
    let crossing =
        format!("{} -U__FMA__ -U__FP_FAST_FMA", Crossing::optimizing(target, *seed).unfortified());
    let mut tallies = Vec::new();
    for (name, options) in [("musl", ""), ("musl-crossed", &crossing)] {
        eprintln!("Building musl with its own options {options}");
        let build = Build::new(&format!("{name}-build"))?;
        let defined = build.compile(&musl, &keelcc, options)?;
        let mut functions = declared_functions(&musl)?;
        functions.retain(|it| {
            defined.contains(&it.name) && (names.is_empty() || names.contains(&it.name))
        });
        ensure!(!functions.is_empty(), "musl has no such function");
        let compare = build.link(&functions)?;
        let campaign = Campaign::new(name, setup)?;
        campaign.run(&functions, |function, scratch| {
            let arguments = [function.name.clone(), seed.to_string(), count.to_string()];
            attempt(scratch.command(&compare).args(arguments), PATIENCE)?.output()?;
            Ok(Verdict::Passed)
        })?;
        tallies.push(campaign.finish());
    }
    require_success(&tallies)
}

fn declared_functions(musl: &Path) -> Result<Vec<Prototype>> {
    let mut functions = Vec::new();
    for part in PARTS {
        let header = fs::read_to_string(musl.join(format!("include/{part}.h")))?;
        functions.extend(prototypes::read(&header));
    }
    Ok(functions)
}

/// A folder in which musl is built.
struct Build(PathBuf);

impl Build {
    fn new(name: &str) -> Result<Build> {
        let folder = super::folder().join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(Build(folder))
    }

    fn run(&self, command: &mut Command) -> Result<String> {
        attempt(command.current_dir(&self.0), PATIENCE)?.output()
    }

    /// Leaves `keel.o`, and gives the names that it defines, without their prefix.
    fn compile(&self, musl: &Path, keelcc: &Path, options: &str) -> Result<BTreeSet<String>> {
        let mut configure = Command::new(musl.join("configure"));
        self.run(configure.arg("--disable-shared").env("CC", keelcc).env_remove("CFLAGS"))?;
        let wanted = PARTS.map(|part| format!("obj/src/{part}/%")).join(" ");
        let rule =
            format!("include Makefile\nall.o: $(filter {wanted},$(LIBC_OBJS))\n\tld -r -o $@ $^\n");
        fs::write(self.0.join("part.mak"), rule)?;
        let flags = format!("CFLAGS=-fkeel-verify {options}");
        self.run(Command::new("make").args(["--silent", "--file=part.mak", &flags, "all.o"]))?;

        let mut nm = Command::new("nm");
        let names =
            self.run(nm.args(["--extern-only", "--defined-only", "--just-symbols", "all.o"]))?;
        let renamings = names.lines().flat_map(|name| [name, " keel_", name, "\n"]);
        fs::write(self.0.join("names.txt"), renamings.collect::<String>())?;
        self.run(Command::new("objcopy").args(["--redefine-syms=names.txt", "all.o", "keel.o"]))?;
        Ok(names.lines().map(Into::into).collect())
    }

    /// Gives the program that compares.
    fn link(&self, functions: &[Prototype]) -> Result<PathBuf> {
        fs::write(self.0.join("calls.h"), prototypes::calls(functions)?)?;
        fs::write(self.0.join("compare.c"), include_str!("compare.c"))?;
        let options = "-static -fno-builtin -frounding-math compare.c keel.o -o compare";
        self.run(Command::new("musl-gcc").args(options.split(' ')))?;
        Ok(self.0.join("compare"))
    }
}
