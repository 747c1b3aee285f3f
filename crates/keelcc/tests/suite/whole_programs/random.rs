//! The programs of the test of aliasing, with their functions strewn over files that are compiled
//! with different options, and that each have their own names for the structs.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::aliasing::{self, DECLARATIONS, DEFINITIONS};
use crate::support::{Scratch, keep, pick, seeds, test_everywhere};

const FILES: usize = 4;

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("whole_programs::random::{seed}"), move |scratch| {
            check(scratch, seed)
        })
    };
    seeds(3).flat_map(trial).collect()
}

fn files(rng: &mut Rng, seed: u64) -> Result<Vec<String>> {
    let start =
        |index| format!("#define inner inner_{index}\n#define outer outer_{index}\n{DECLARATIONS}");
    let mut files: Vec<String> = (0..FILES).map(start).collect();
    let program = aliasing::Program::random(seed)?;
    files[rng.usize(..FILES)] += DEFINITIONS;
    for function in &program.functions {
        files[rng.usize(1..FILES)] +=
            &format!("{}{function}", pick(rng, &["", "", "__attribute__((noinline)) "]));
        files[0] += &format!("{};\n", function.split_once(" {").context("it has a body")?.0);
    }
    files[0] += &program.main;
    Ok(files)
}

fn check(scratch: &Scratch, seed: u64) -> Result<()> {
    let rng = &mut Rng::with_seed(seed);
    let (files, common) = (files(rng, seed)?, Crossing::optimizing(scratch.target, seed));
    let mut commands = Vec::new();
    for (index, text) in files.iter().enumerate() {
        scratch.write(&format!("{index}.c"), text)?;
        let own = pick(
            rng,
            &[
                "",
                "",
                "",
                "-g",
                "-O3",
                "-Os",
                "-fno-lto",
                "-fno-strict-aliasing",
                "-ffat-lto-objects",
            ],
        );
        commands.push(format!("-w -fkeel-verify {common} -flto {own} -c {index}.c"));
    }
    let named =
        |extension| (0..FILES).map(|index| format!("{index}.{extension} ")).collect::<String>();
    commands.push(format!("{common} {}", named("o")));
    scratch.tool("gcc", &format!("-w {}", named("c")))?;
    let expected = scratch.execute()?;
    let compare = || {
        commands.iter().try_for_each(|command| scratch.keelcc(command).map(drop))?;
        ensure!(scratch.execute()? == expected, "the program prints something else");
        Ok(())
    };
    compare().with_context(|| {
        let kept = files
            .iter()
            .enumerate()
            .map(|(index, text)| keep(&format!("whole-{seed}-{index}.c"), text));
        format!("with {commands:#?} on {:?}", kept.collect::<Vec<_>>())
    })
}
