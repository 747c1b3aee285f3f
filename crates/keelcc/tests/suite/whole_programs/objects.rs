//! What is in an object, and what becomes of one that is damaged, edited or given to another driver.

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use xtask::targets::X86_64;

use super::{compile, letter_of, prints, says};
use crate::support::{KEELCC, Scratch, test, test_on};

const PROGRAM: &[(&str, &str)] = &[
    ("main.c", "int answer(void); int main(void) { printf(\"%d\", answer()); }"),
    ("answer.c", "int number = 42; int answer(void) { return number; }"),
];

pub fn tests() -> Vec<Trial> {
    vec![
        test("whole_programs::a_link_need_not_give_elf", a_link_need_not_give_elf),
        test_on(X86_64, "whole_programs::marks_are_kept", &[], marks_are_kept),
        test("whole_programs::other_drivers_need_code", other_drivers_need_code),
        test("whole_programs::bad_ir_is_refused_or_passed_over", bad_ir_is_refused_or_passed_over),
        test("whole_programs::an_edited_object_keeps_its_edits", an_edited_object_keeps_its_edits),
        test("whole_programs::the_bytes_are_always_the_same", the_bytes_are_always_the_same),
        test("whole_programs::late_warnings_are_still_given", late_warnings_are_still_given),
    ]
}

fn refused(scratch: &Scratch, arguments: &str, pattern: &str) -> Result<()> {
    says(&scratch.attempt(KEELCC, arguments)?.with_status(1)?.stderr, pattern)
}

fn other_drivers_need_code(scratch: &Scratch) -> Result<()> {
    compile(scratch, "-flto -fPIC", PROGRAM)?;
    ensure!(letter_of(scratch, "answer.o", "answer")? == Some('T'));
    ensure!(letter_of(scratch, "answer.o", "number")? == Some('D'));
    for link in ["main.o answer.o -Wl,--gc-sections", "-shared answer.o"] {
        says(
            &scratch.attempt("gcc", link)?.with_status(1)?.stderr,
            "link_this_object_with_keelcc",
        )?;
    }
    refused(scratch, "-fno-lto main.o answer.o", "'main.o' has no code")?;
    compile(scratch, "-flto -ffat-lto-objects", PROGRAM)?;
    scratch.tool("gcc", "main.o answer.o")?;
    ensure!(scratch.execute()? == "42" && !scratch.tool("readelf", "-S a.out")?.contains("lto"));
    for (options, letter) in [("", None), ("-fno-lto", Some('T'))] {
        prints(scratch, &format!("{options} main.o answer.o"), "42")?;
        ensure!(letter_of(scratch, "a.out", "answer")? == letter);
    }
    Ok(())
}

fn a_link_need_not_give_elf(scratch: &Scratch) -> Result<()> {
    compile(
        scratch,
        "-flto",
        &[(
            "start.c",
            "__attribute__((used)) const char text[] = \"firmware\"; void reset(void) {}",
        )],
    )?;
    says(&scratch.keelcc("start.o -Wl,--version")?, "GNU ld")?;
    scratch.write(
        "flat.ld",
        "OUTPUT_FORMAT(binary) ENTRY(reset) SECTIONS { .text : { *(.rodata*) *(.text*) } }",
    )?;
    scratch.keelcc("-nostdlib -static -Wl,--build-id=none -T flat.ld start.o")?;
    ensure!(scratch.read("a.out")?.starts_with(b"firmware"));
    Ok(())
}

fn marks_are_kept(scratch: &Scratch) -> Result<()> {
    compile(scratch, "-flto -fPIC -fcf-protection -frecord-gcc-switches", PROGRAM)?;
    scratch.keelcc("-shared -nostdlib -Wl,-z,cet-report=error main.o answer.o")?;
    says(&scratch.tool("readelf", "-n -p .GCC.command.line a.out")?, "-fcf-protection...IBT, SHSTK")
}

fn bad_ir_is_refused_or_passed_over(scratch: &Scratch) -> Result<()> {
    const VERSION_OFFSET: usize = 8;
    for (offset, reason) in [(VERSION_OFFSET, "its IR has version"), (40, "its IR is damaged")] {
        for has_code in [false, true] {
            compile(scratch, if has_code { "-flto -ffat-lto-objects" } else { "-flto" }, PROGRAM)?;
            let mut bytes = scratch.read("answer.o")?;
            let start =
                bytes.windows(8).position(|it| it == b"keel ir\0").context("it has no IR")?;
            bytes[start + offset] ^= 0x40;
            scratch.write("answer.o", bytes)?;
            let ran =
                scratch.attempt(KEELCC, "main.o answer.o")?.with_status(i32::from(!has_code))?;
            says(&ran.stderr, &format!("'answer.o'...{reason}"))?;
            ensure!(!has_code || scratch.execute()? == "42");
        }
    }
    Ok(())
}

fn an_edited_object_keeps_its_edits(scratch: &Scratch) -> Result<()> {
    let others = [
        (
            "start.c -fno-lto",
            "__attribute__((constructor)) static void start(void) { printf(\"start \"); }",
        ),
        ("other.c -fno-lto", "int other(void) { return 7; }"),
    ];
    let edits = [
        ("ld", "-r main.o start.o -o edited.o", "start 42"),
        ("objcopy", "--redefine-sym answer=other main.o edited.o", "7"),
    ];
    compile(scratch, "", &others)?;
    for (tool, arguments, printed) in edits {
        compile(scratch, "-flto -ffat-lto-objects", PROGRAM)?;
        scratch.tool(tool, arguments)?;
        prints(scratch, "edited.o answer.o other.o", printed)?;
        compile(scratch, "-flto", PROGRAM)?;
        scratch.tool(tool, arguments)?;
        refused(scratch, "edited.o answer.o other.o", "'edited.o' has no code...edited or joined")?;
    }
    scratch.tool("strip", "--strip-unneeded main.o answer.o")?;
    prints(scratch, "main.o answer.o", "42")
}

fn the_bytes_are_always_the_same(scratch: &Scratch) -> Result<()> {
    let function = |number| {
        format!(
            "int f{number}(int n) {{ int sum = 0; while (n--) sum += printf(\"{number}\"); return sum; }}\n"
        )
    };
    let text: String = (0..200).map(function).collect();
    let mut builds = Vec::new();
    for options in ["-flto=1", "-flto=4", "-flto=auto"] {
        compile(scratch, &format!("{options} -g"), &[PROGRAM, &[("many.c", &text)]].concat())?;
        scratch.keelcc(&format!("{options} -rdynamic main.o answer.o many.o"))?;
        builds.push([scratch.read("many.o")?, scratch.read("a.out")?]);
    }
    ensure!(builds.iter().all(|build| *build == builds[0]));
    Ok(())
}

fn late_warnings_are_still_given(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "a.c",
        "void old(void) __attribute__((warning(\"too old\")));\nvoid f(void) { old(); }",
    )?;
    says(&scratch.attempt(KEELCC, "-O2 -flto -c a.c")?.with_status(0)?.stderr, "a.c:2...too old")?;
    scratch.write(
        "a.c",
        "void bad(void) __attribute__((error(\"too bad\")));\nint main(void) { bad(); }",
    )?;
    refused(scratch, "-O2 -flto a.c", "too bad")
}
