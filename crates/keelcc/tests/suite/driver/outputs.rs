//! The objects, assembly, libraries and programs that come out.

use anyhow::{Result, ensure};

use super::{HELLO, contains, trials};
use crate::support::{KEELCC, Scratch, targets};

trials! {
    on targets();
    a_link_s_name_selects_the_target,
    what_is_missing_is_named_by_its_package,
    every_kind_of_definition_works_in_every_kind_of_link,
    assembly_gives_the_symbols_that_the_object_has,
    inline_assembly_leaves_the_other_functions_as_they_are,
    a_shared_library_is_loaded_and_interposed,
    assembly_sources_are_preprocessed_and_linked,
    unused_functions_are_collected_and_the_stack_is_not_executable,
    the_object_is_the_same_at_any_thread_count,
    the_unwinder_walks_through_our_frames,
    the_examples_run,
}

fn a_link_s_name_selects_the_target(scratch: &Scratch) -> Result<()> {
    let triple = scratch.target.triple();
    let link = scratch.path(&format!("{triple}-keelcc"));
    std::os::unix::fs::symlink(KEELCC, &link)?;
    ensure!(scratch.run(&link, "-dumpmachine")?.trim() == triple);
    scratch.write("hello.c", HELLO)?;
    scratch.run(&link, "-O2 -ffp-contract=off -fno-tree-vectorize hello.c")?;
    scratch.prints("hello\n")
}

fn what_is_missing_is_named_by_its_package(scratch: &Scratch) -> Result<()> {
    let target = scratch.target;
    scratch.write("hello.c", HELLO)?;
    scratch.keelcc("-c hello.c")?;
    for input in ["hello.c", "hello.o"] {
        scratch.refuses(
            &format!("{} --sysroot=. {input}", target.option()),
            &format!("(Debian package: {})", target.libc_package()),
        )?;
    }
    let without_tools = scratch
        .attempt("env", &format!("PATH=. {KEELCC} {} hello.o", target.option()))?
        .with_status(1)?;
    contains(&without_tools.stderr, &format!("(Debian package: {})", target.package("binutils")))
}

const DEFINITIONS: &str = include_str!("definitions.c");

const NEEDS_ASSEMBLER: &str = "void with_text(void) { __asm__(\".balign 4\"); }\n";

fn every_kind_of_definition_works_in_every_kind_of_link(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", DEFINITIONS)?;
    scratch.write("mixed.c", format!("{DEFINITIONS}{NEEDS_ASSEMBLER}"))?;
    let links = [
        "",
        "-fPIC",
        "-fno-pie -no-pie",
        "-static",
        "-static-pie",
        "-ffunction-sections -fdata-sections -fcommon",
    ];
    for (link, level) in links.into_iter().zip(["-O0", "-O2"].into_iter().cycle()) {
        // Not every C library has the start file of a static PIE.
        if link == "-static-pie" && !scratch.keelcc("-print-file-name=rcrt1.o")?.starts_with('/') {
            continue;
        }
        scratch.keelcc(&format!("{level} {link} -S main.c"))?;
        for input in ["main.c", "main.s", "mixed.c"] {
            scratch.keelcc(&format!("{level} {link} {input}"))?;
            scratch.prints("first\nsecond\nmain\nlast\n")?;
        }
    }
    Ok(())
}

fn assembly_gives_the_symbols_that_the_object_has(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", DEFINITIONS)?;
    scratch.keelcc("-O2 -fcommon -S main.c")?;
    let symbols = |input: &str| {
        scratch.keelcc(&format!("-O2 -fcommon -c {input}"))?;
        let table = scratch.tool("nm", "main.o")?;
        let lines = table
            .lines()
            // SPARC's assembler also lists the application registers, as symbols without a name.
            .filter(|line| !line.ends_with(" U "))
            .filter(|line| !line.contains(".L") && !line.contains("_GLOBAL_OFFSET_TABLE_"));
        // Without the addresses: the assembler may pick other encodings.
        Ok::<_, anyhow::Error>(
            lines.map(|line| line["0000000000000000".len()..].to_owned()).collect::<Vec<_>>(),
        )
    };
    let (direct, assembled) = (symbols("main.c")?, symbols("main.s")?);
    ensure!(direct == assembled, "{direct:?}\nagainst the assembler's\n{assembled:?}");
    ["B thread_zero", "R table", "C tentative", "W replaceable", "w absent", "i chosen"]
        .iter()
        .try_for_each(|entry| contains(&direct.join("\n"), entry))
}

/// They reach the assembler as bytes, with their relocations, unwind steps and lines.
fn inline_assembly_leaves_the_other_functions_as_they_are(scratch: &Scratch) -> Result<()> {
    let source = "extern __thread int turn; int step(const char *); void undo(int *);\n\
        int first(int x) { static void *to[] = {&&a, &&b};\n\
            __attribute__((cleanup(undo))) int held = turn;\n\
            switch (x) { case 0: step(\"a\"); case 1: step(\"b\"); case 2: step(\"c\");\n\
            case 3: step(\"d\"); case 4: step(\"e\"); case 5: step(\"f\"); }\n\
            goto *to[x & 1]; a: return x * 2.5; b: return 5; }\n";
    let described = |text: &str| {
        scratch.write("main.c", text)?;
        scratch.keelcc("-O2 -g -fPIC -fexceptions -shared main.c")?;
        scratch.tool(
            "objdump",
            "--disassemble=first --line-numbers --no-addresses --no-show-raw-insn a.out",
        )
    };
    let direct = described(&format!("{source}void with_text(void) {{}}\n"))?;
    let assembled = described(&format!("{source}{NEEDS_ASSEMBLER}"))?;
    let outline = |text: &str| -> Vec<String> {
        text.lines().filter_map(|line| line.split_whitespace().next()).map(Into::into).collect()
    };
    contains(&direct, "main.c:5")?;
    ensure!(outline(&direct) == outline(&assembled), "{direct}\nagainst\n{assembled}");
    Ok(())
}

fn a_shared_library_is_loaded_and_interposed(scratch: &Scratch) -> Result<()> {
    let library = "int base = 100; __thread int calls;\nint hook(void) { return 1; }\n\
                   int total(void) { return base + hook() + ++calls; }\n";
    let main = "#include <stdio.h>\nextern int base; extern __thread int calls; int total(void);\n\
                int hook(void) { return 20; }\nint main(void) { base = 300; calls = 3; printf(\"%d\\n\", total()); }\n";
    scratch.write("library.c", library)?;
    scratch.write("main.c", main)?;
    scratch.keelcc("-O2 -shared -fPIC library.c -o libtotal.so -Wl,-z,text")?;
    for options in ["-O0", "-O2 -fno-pie -no-pie"] {
        scratch.keelcc(&format!("{options} main.c -L. -ltotal -Wl,-rpath,$ORIGIN"))?;
        scratch.prints("324\n")?;
    }
    Ok(())
}

fn assembly_sources_are_preprocessed_and_linked(scratch: &Scratch) -> Result<()> {
    scratch.write("seven.S", "# a comment, isn't it\n.data\n.globl seven\nseven: .long SEVEN\n")?;
    scratch.write("main.c", "extern int seven;\nint main(void) { return seven - 7; }\n")?;
    scratch.keelcc("-DSEVEN=7 -Wa,--noexecstack main.c seven.S")?;
    scratch.write("immediate.S", "mov $SEVEN, %eax\n")?;
    ensure!(scratch.run(KEELCC, "-DSEVEN=7 -E immediate.S")?.contains("mov $7, %eax"));
    scratch.prints("")
}

fn unused_functions_are_collected_and_the_stack_is_not_executable(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", format!("{HELLO}double unused(double x) {{ return x * 1.5; }}\n"))?;
    scratch.keelcc("-O2 -ffunction-sections -Wl,--gc-sections main.c")?;
    scratch.prints("hello\n")?;
    ensure!(!scratch.tool("nm", "a.out")?.contains("unused"));
    let segments = scratch.tool("readelf", "-lW a.out")?;
    ensure!(
        segments.lines().any(|line| line.contains("GNU_STACK") && line.contains(" RW  ")),
        "{segments}"
    );
    Ok(())
}

fn the_object_is_the_same_at_any_thread_count(scratch: &Scratch) -> Result<()> {
    let function = |n: usize| {
        let callee = n / 2;
        format!(
            "double f{n}(int x) {{ double s = {n}.5; while (x-- > {n}) s += f{callee}(x / 3) * puts(\"{n}\"); return s; }}\n"
        )
    };
    scratch.write(
        "many.c",
        format!("#include <stdio.h>\n{}", (0..200).map(function).collect::<String>()),
    )?;
    let compile = |threads: u32| {
        let remarks = scratch.attempt(
            KEELCC,
            &format!(
                "-O2 -c -fopt-info-all -fkeel-threads={threads} many.c {}",
                scratch.target.option()
            ),
        )?;
        Ok::<_, anyhow::Error>((remarks.with_status(0)?.stderr, scratch.read("many.o")?))
    };
    let alone = compile(1)?;
    ensure!(compile(2)? == alone && compile(7)? == alone);
    Ok(())
}

fn the_unwinder_walks_through_our_frames(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", include_str!("unwind.c"))?;
    for options in ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"] {
        scratch.keelcc(&format!("{options} -rdynamic -S main.c"))?;
        for input in ["main.c", "main.s"] {
            scratch.keelcc(&format!("{options} -rdynamic {input}"))?;
            scratch.prints("report\naligned\ndynamic\nsaves_registers\nmain\n")?;
        }
    }
    Ok(())
}

fn the_examples_run(scratch: &Scratch) -> Result<()> {
    for entry in xtask::workspace().join("examples").read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().display().to_string();
        scratch.write(&name, std::fs::read(&path)?)?;
        scratch.keelcc(&format!("-O0 {name}"))?;
        let unoptimized = scratch.execute()?;
        ensure!(!unoptimized.is_empty(), "{name} prints nothing");
        scratch.keelcc(&format!("-O2 {name}"))?;
        scratch.prints(&unoptimized)?;
    }
    Ok(())
}
