//! Options, probes, and what happens when something is wrong.

use anyhow::{Result, ensure};
use xtask::targets::Target;

use super::{HELLO, contains, trials};
use crate::support::{KEELCC, Scratch, run_in};

trials! {
    on [Target::host()];
    make_builds_a_project_and_follows_its_headers needs "make",
    bad_input_leaves_no_output,
    options_that_would_change_meaning_are_refused,
    everyday_options_are_accepted_in_silence,
    an_unknown_option_gets_the_nearest_known_one,
    every_warning_that_gcc_knows_is_accepted,        an_error_that_is_not_checked_is_told_of,
        data_are_followed_alike_at_every_level,

    stages_are_kept_under_gccs_names,
    comments_and_missing_headers_are_kept,
    probes_find_what_they_look_for,
    response_files_and_standard_input_are_read,
    odd_file_names_stay_text,
    utf_16_is_refused_by_name,
    remarks_come_as_text_and_as_json,
    the_time_report_names_the_passes,
}

fn make_builds_a_project_and_follows_its_headers(scratch: &Scratch) -> Result<()> {
    let makefile =
        "CFLAGS = -O2 -Wall -g -MMD -MP\nLDLIBS = -lm\nmain: main.o root.o\n-include *.d\n";
    scratch.write("Makefile", makefile)?;
    scratch.write("root.c", "#include <math.h>\nint root(int x) { return sqrt(x); }\n")?;
    scratch.write(
        "main.c",
        "#include \"my $ize #1.h\"\nint root(int);\nint main(void) { return root(SIZE); }\n",
    )?;
    for (size, root) in [(49, 7), (81, 9)] {
        scratch.write("my $ize #1.h", format!("#define SIZE {size}\n"))?;
        scratch.run("make", &format!("CC={KEELCC}"))?;
        scratch.attempt("./main", "")?.with_status(root)?;
        scratch.run("touch", "-d yesterday main.c root.c main.o root.o main")?;
    }
    Ok(())
}

fn bad_input_leaves_no_output(scratch: &Scratch) -> Result<()> {
    scratch.write("bad.c", "int main(void) {\n    return missing;\n}\n")?;
    scratch.write("unlinked.c", "int missing(void);\nint main(void) { return missing(); }\n")?;
    scratch.write("bad.s", "no such instruction\n")?;
    let sources = scratch.files()?;
    for stage in ["", "-c", "-S", "-c -MD", "--emit=ir -o bad.kir"] {
        scratch.refuses(&format!("{stage} bad.c"), "bad.c:2:12: error: ")?;
    }
    scratch.refuses("unlinked.c", "undefined reference to `missing'")?;
    scratch.refuses("-c bad.s", "as failed")?;
    scratch.refuses("-c absent.c", "cannot read 'absent.c'")?;
    scratch.refuses("-c unlinked.c -o absent/out.o", "cannot write 'absent/out.o'")?;
    scratch.refuses("-c bad.c unlinked.c -o out.o", "cannot use '-o'")?;
    scratch.refuses("", "no input files")?;
    ensure!(scratch.files()? == sources, "left behind: {:?}", scratch.files()?);
    Ok(())
}

fn options_that_would_change_meaning_are_refused(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    for option in [
        "-m32",
        "-mlong-double-64",
        "-fsplit-stack",
        "-fsplit-stack",
        "-fpcc-struct-return",
        "-fno-inline-atomics",
    ] {
        scratch.refuses(&format!("-c hello.c {option}"), "not supported")?;
    }
    scratch.refuses("-c hello.c -ffp-contract=sometimes", "is not one of off, on, fast")?;
    scratch.refuses("-c hello.c -march=pentium9", "has no architecture 'pentium9'")?;
    scratch.refuses(
        "-c hello.c --target=aarch64-linux-gnu -msse2",
        "'-msse2' for aarch64-linux-gnu",
    )?;
    scratch.refuses("-c hello.c -std=f95", "no edition of C")?;
    scratch.refuses("-c hello.c --target=vax", "unknown target 'vax'")?;
    scratch.refuses("-c hello.c -fkeel-dump=nothing", "no pass named 'nothing'")?;
    scratch.refuses("-c hello.c -I", "'-I' needs an argument")?;
    scratch.refuses("-c hello.f90", "is not C")
}

fn everyday_options_are_accepted_in_silence(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    scratch.keelcc(
        "hello.c -O3 -g3 -pipe -Wall -Wextra -Wno-anything -pedantic -std=gnu11 -m64 -march=native -flto=auto \
         -fno-stack-protector -fstack-clash-protection -Wdate-time -Werror=format-security -fno-lto -ggdb3 -gdwarf-4 \
         -ffat-lto-objects -falign-loops=32 -ffile-prefix-map=a=b -fexcess-precision=standard -fcf-protection=none -fno-omit-frame-pointer -fno-strict-aliasing -funroll-loops \
         -fno-plt -fvisibility=hidden --param ssp-buffer-size=4 -Wp,-DX=1 -Wl,-z,relro -pthread -L. -lm",
    )?;
    scratch.prints("hello\n")
}

fn an_unknown_option_gets_the_nearest_known_one(scratch: &Scratch) -> Result<()> {
    for (written, meant) in [
        ("-fwarpv", "-fwrapv"),
        ("-fno-strict-alising", "-fno-strict-aliasing"),
        ("-ftree-vectorise", "-ftree-vectorize"),
        ("-Wshadw", "-Wshadow"),
        ("-Werror=fromat", "-Werror=format"),
        ("-fvisibilty=hidden", "-fvisibility=hidden"),
        ("--verison", "--version"),
    ] {
        scratch.refuses(written, &format!("option '{written}'; did you mean '{meant}'?"))?;
    }
    scratch.refuses("-Qunused-arguments", "option '-Qunused-arguments'\n")
}

fn every_warning_that_gcc_knows_is_accepted(scratch: &Scratch) -> Result<()> {
    let listed = scratch.tool("gcc", "-Q --help=warnings")?;
    let names = listed.lines().filter_map(|line| line.split_whitespace().next());
    let is_plain =
        |name: &&str| name.starts_with("-W") && !name.contains(['<', '[']) && !name.ends_with('-');
    let names: Vec<_> = names.filter(is_plain).collect();
    ensure!(names.contains(&"-Wshadow"));
    if scratch.tool("gcc", "-dumpversion")? == "12\n" {
        scratch.keelcc(&format!("{} --version", names.join(" ")))?;
    }
    scratch
        .keelcc("-W -Wformat=2 -Werror=format=2 -Wframe-larger-than=99 -Werror=vla --version")
        .map(drop)
}

fn an_error_that_is_not_checked_is_told_of(scratch: &Scratch) -> Result<()> {
    for name in ["a.c", "b.c", "conftest.c"] {
        scratch.write(name, "int number;\n")?;
    }
    let printed = |options: &str| scratch.script(&format!("$CC -Werror -c {options} 2>&1"));
    let once = printed("-Werror=inline -Werror=vla -Werror=array-bounds=2 -Werror=inline a.c b.c")?;
    ensure!(
        once == "keelcc: note: Keel does not check -Werror=inline, -Werror=array-bounds=2\n",
        "{once}"
    );
    for options in [
        "-Winline a.c",
        "-Werror=inline -Wno-error=inline a.c",
        "-Werror=reorder a.c",
        "-Werror=inline conftest.c",
    ] {
        ensure!(printed(options)?.is_empty(), "there is a message for {options}");
    }
    scratch.write("pragma.c", "#pragma GCC diagnostic error \"-Winline\"\nint number;\n")?;
    contains(&printed("pragma.c")?, "note: Keel does not check -Winline")?;
    scratch.refuses("-Werror=missing-include-dirs -I. -Inowhere -c a.c", "no folder 'nowhere'")?;
    scratch.write("implicit.c", "int f(void) { return g(); }\n")?;
    scratch.refuses("-Werror-implicit-function-declaration -c implicit.c", "implicit declaration")
}

fn data_are_followed_alike_at_every_level(scratch: &Scratch) -> Result<()> {
    let source = xtask::workspace().join("tests/errors/misused_memory.c");
    let printed = |options: &str| {
        scratch
            .script(&format!("$CC -Wall -Wextra -fsyntax-only {options} {} 2>&1", source.display()))
    };
    let unoptimized = printed("-O0")?;
    contains(&unoptimized, "[-Wuse-after-free]")?;
    for options in ["-O1", "-O3", "-Os", "-O1 -fsanitize=undefined"] {
        ensure!(printed(options)? == unoptimized, "{options} gives other messages");
    }
    Ok(())
}

fn stages_are_kept_under_gccs_names(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    for options in
        ["", "-c", "-c -o out/x.o", "-o out/x", "-o hello", "-S", "-save-temps=cwd -o out/x"]
    {
        let files = |compiler: &str| {
            scratch.script(&format!(
                "rm -rf new; mkdir -p new/out; cd new; {compiler} -save-temps {options} ../hello.c; find | sort"
            ))
        };
        let (ours, gccs) = (files("\"$CC\"")?, files("gcc")?);
        ensure!(ours == gccs, "with '{options}':\n{ours}instead of\n{gccs}");
    }
    Ok(())
}

fn comments_and_missing_headers_are_kept(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "main.c",
        "/* one\n*/\n#define N 1 // no\n// two\nint a = N; /* three */ int b; // four\n",
    )?;
    let text = scratch.keelcc("-E -C -P -nostdinc main.c")?;
    ensure!(text == "/* one\n*/\n// two\nint a = 1; /* three */ int b; // four\n", "{text}");
    scratch.write("main.c", "#include \"generated.h\"\n")?;
    contains(&scratch.keelcc("-MM -MG main.c")?, " generated.h\n")
}

fn probes_find_what_they_look_for(scratch: &Scratch) -> Result<()> {
    let version = scratch.keelcc("--version")?;
    ensure!(
        version.starts_with("keelcc (Keel, for gcc) 12.2.0\nKeel ") && !version.contains("clang")
    );
    contains(&version, "Free Software Foundation")?;
    contains(
        &scratch.attempt(KEELCC, "-v")?.with_status(0)?.stderr,
        "gcc version 12.2.0 (compatible; Keel",
    )?;
    ensure!(scratch.keelcc("-dumpversion")? == "12\n");
    contains(&scratch.keelcc("--help")?, "-fvisibility=")?;
    contains(&scratch.keelcc("--print-file-name=crti.o")?, "/crti.o")?;
    contains(&scratch.keelcc("-E -dM -")?, "#define __KEEL__")?;
    contains(
        &scratch.attempt(KEELCC, "-xc -E -v -")?.stderr,
        "#include <...> search starts here:\n",
    )?;
    contains(&scratch.keelcc("-Wl,--version")?, "GNU ld")?;
    contains(&scratch.attempt(KEELCC, "-shared -v -xc -")?.with_status(0)?.stderr, " -lc ")
}

fn response_files_and_standard_input_are_read(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", "#include <stdio.h>\nint main(void) { puts(TEXT); }\n")?;
    scratch.write("outer", "\u{feff}-O1\r\n@inner\r\n")?;
    scratch.write("inner", r#"'-DTEXT="two # words"' -x c -"#)?;
    run_in(scratch.dir(), "sh", ["-c", "\"$0\" @outer < main.c", KEELCC])?.with_status(0)?;
    scratch.prints("two # words\n")?;
    scratch.write("inner", "@outer")?;
    scratch.refuses("@outer", "includes itself")
}

fn odd_file_names_stay_text(scratch: &Scratch) -> Result<()> {
    let stem = "caf\u{e9} \"au\\ lait\"";
    scratch.write(&format!("{stem}.c"), HELLO)?;
    run_in(scratch.dir(), KEELCC, ["-S", &format!("{stem}.c")])?.with_status(0)?;
    run_in(scratch.dir(), KEELCC, [format!("{stem}.s")])?.with_status(0)?;
    scratch.prints("hello\n")
}

fn utf_16_is_refused_by_name(scratch: &Scratch) -> Result<()> {
    let units = "\u{feff}int x;\n".encode_utf16();
    scratch.write("wide.c", units.flat_map(u16::to_le_bytes).collect::<Vec<_>>())?;
    scratch.refuses("-c wide.c", "wide.c is saved as UTF-16")
}

fn remarks_come_as_text_and_as_json(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "f.c",
        "static int twice(int x) { return 2 * x; }\nint f(int x) {\n    return twice(x);\n}\n",
    )?;
    let text = scratch.attempt(KEELCC, "-O2 -c -fopt-info-inline f.c")?.with_status(0)?.stderr;
    ensure!(
        text.starts_with("f.c:3:") && text.contains(": optimized: ") && text.contains("twice"),
        "{text}"
    );
    scratch.keelcc("-O2 -c -fopt-info-inline-missed f.c")?;
    scratch.keelcc("-O2 -c -fopt-info-inline -fno-inline f.c")?;

    scratch.keelcc("-O2 -c -fopt-info-inline-json=remarks.json f.c")?;
    let remark: serde_json::Value = serde_json::from_slice(&scratch.read("remarks.json")?)?;
    ensure!(
        remark["line"] == 3 && remark["pass"] == "inline" && remark["function"] == "f",
        "{remark}"
    );
    ensure!(remark["facts"].as_object().is_some_and(|facts| !facts.is_empty()), "{remark}");
    Ok(())
}

fn the_time_report_names_the_passes(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    let report = scratch.attempt(KEELCC, "-O2 -c -ftime-report hello.c")?.with_status(0)?.stderr;
    ["front end", "inline", "write", "total"].iter().try_for_each(|pass| contains(&report, pass))
}
