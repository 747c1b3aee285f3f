//! Debug information changes no code, and tools other than gdb can read it.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::packages::{self, Package};
use xtask::programs::LUA;
use xtask::targets::Target;

use crate::support::{Scratch, targets, test, test_on};

const OVERRUN: &str = "#include <stdlib.h>
static inline void put(volatile int *to) {
    *to = 1;
}
int main(void) {
    put((int *)malloc(8) + 2);
}
";

pub fn tests() -> Vec<Trial> {
    let (name, needs) = ("debug::is_valid_and_changes_no_code", [packages::llvm()]);
    let mut tests: Vec<_> =
        targets().into_iter().map(|it| test_on(it, name, &needs, large_unit)).collect();
    let (name, needs) =
        ("debug::split_off_it_says_the_same", [&needs[..], &packages::debuggers()].concat());
    tests.extend(targets().into_iter().map(|it| test_on(it, name, &needs, split)));
    let valgrind = [Package::command("valgrind")];
    tests.push(test_on(
        Target::host(),
        "debug::valgrind_and_addr2line_find_lines",
        &valgrind,
        lines,
    ));
    tests.push(test("debug::paths_can_be_mapped", mapped_paths));
    tests.push(test("debug::macros_come_with_level_3", macro_levels));
    tests
}

fn large_unit(scratch: &Scratch) -> Result<()> {
    let sources = LUA.fetch()?;
    let interpreter = LUA.files(&sources)?.into_iter().find(|file| file.ends_with("lvm.c"));
    let source = interpreter.unwrap_or_default().display().to_string();
    for level in ["-O0", "-O2"] {
        let code = |debug: &str| {
            scratch.keelcc(&format!("{level} {debug} -c {source} -o unit.o"))?;
            scratch.tool("objdump", "--disassemble --reloc unit.o")
        };
        let plain = code("-g0")?;
        for debug in ["-g", "-gdwarf-4", "-g1", "-g3"] {
            ensure!(code(debug)? == plain, "{debug} changes the code at {level}");
            scratch.run("llvm-dwarfdump-19", "--verify unit.o")?;
        }
    }
    Ok(())
}

const SPLIT: &str = "struct pair { long first, second; };
static struct pair last = {1, 2};
__thread int calls = 3;
__attribute__((noipa)) void stop(const void *any) {}
static inline void visit(struct pair *pair, int step) {
    for (int left = 3; left > 0; left--) { pair->first += step * left; stop(pair); }
}
int main(int count, char **words) {
    const long *second = &last.second;
    stop(words);
    visit(&last, count + calls);
#ifdef TEXT
    __asm__ volatile(\".if 0; .endif\");
#endif
    stop(second);
}
";

fn split(scratch: &Scratch) -> Result<()> {
    scratch.write("split.c", SPLIT)?;
    scratch.write("empty.c", "")?;
    let mut commands = vec!["break stop".to_owned()];
    for _ in 0..5 {
        commands.extend(
            ["continue", "echo @", "backtrace -frame-arguments presence -full", "print last"]
                .map(String::from),
        );
    }
    commands.push("info address calls".into());
    for options in ["-O0", "-O2 -ffunction-sections", "-O2 -DTEXT", "-O2 -save-temps"] {
        let session = |more: &str| -> Result<String> {
            scratch.keelcc(&format!("{options} -g {more} -c split.c empty.c"))?;
            scratch.keelcc("empty.o split.o")?;
            Ok(super::debug(scratch, &commands)?.split_once('@').unwrap_or_default().1.to_owned())
        };
        let (whole, split) = (session("")?, session("-gsplit-dwarf")?);
        let stays = |line: &&str| !line.contains("0x") || line.contains("second");
        ensure!(whole.contains("left = ") && whole.contains("thread-local"), "{whole}");
        let is_same = whole.lines().filter(stays).eq(split.lines().filter(stays));
        ensure!(is_same, "with {options}:\n{split}\ninstead of:\n{whole}");
        scratch.run("llvm-dwarfdump-19", "--verify split.dwo a.out")?;
        let left = scratch.tool("readelf", "--debug-dump=info,no-follow-links -S split.o")?;
        ensure!(!left.contains("DW_TAG_subprogram") && !left.contains("info.dwo"), "{left}");
    }
    scratch.keelcc("-g -gsplit-dwarf -S split.c -o text.s")?;
    scratch.keelcc("-gsplit-dwarf -c text.s")?;
    ensure!(scratch.tool("readelf", "-SW text.dwo")?.contains(".debug_info.dwo"));
    Ok(())
}

fn lines(scratch: &Scratch) -> Result<()> {
    scratch.write("overrun.c", OVERRUN)?;
    scratch.keelcc("-O2 -g -no-pie overrun.c")?;
    let report = scratch.attempt("valgrind", "-q ./a.out")?.stderr;
    ensure!(
        report.contains("put (overrun.c:3)") && report.contains("main (overrun.c:6)"),
        "{report}"
    );
    let address = report.split_once(" at ").and_then(|(_, rest)| rest.split(':').next());
    let places = scratch.run("addr2line", &format!("-fis {}", address.unwrap_or_default()))?;
    ensure!(places == "put\noverrun.c:3\nmain\noverrun.c:6\n", "{places}");
    Ok(())
}

fn mapped_paths(scratch: &Scratch) -> Result<()> {
    scratch.write("unit.c", "int f(int n) { return n; }\n")?;
    let folder = scratch.dir().canonicalize()?.display().to_string();
    scratch.keelcc(&format!("-g -c -ffile-prefix-map={folder}=/source {folder}/unit.c"))?;
    let entries = scratch.tool("readelf", "--debug-dump unit.o")?;
    ensure!(entries.contains("/source/unit.c") && !entries.contains(&folder), "{entries}");
    Ok(())
}

fn macro_levels(scratch: &Scratch) -> Result<()> {
    scratch.write("no_code.c", "#define ODD \"\\\"\\\\ é\0 rest\"\n")?;
    let cases = [
        ("-g3", true),
        ("-g3 -g", true),
        ("-ggdb3 -gdwarf-4 -save-temps", true),
        ("-g3 -g2", false),
        ("-g3 -g0 -g", false),
    ];
    for (options, has_macros) in cases {
        scratch.keelcc(&format!("{options} -w -c no_code.c"))?;
        let ran = scratch.attempt("readelf", "--debug-dump=macro no_code.o")?;
        let is_shown = ran.stdout.contains("lineno : 1 macro : ODD \"\\\"\\\\ é");
        ensure!(is_shown == has_macros && ran.stderr.is_empty(), "with {options}: {ran:?}");
    }
    Ok(())
}
