//! Each name that gcc knows is in a table, the manual comes from the tables, and the names that
//! only the linker or a packager can see at work do their work.

use anyhow::{Result, ensure};
use keel_c::Support;
use xtask::targets::Target;

use super::{HELLO, contains, trials};
use crate::support::{KEELCC, Scratch, targets};

trials! {
    on [Target::host()];
    the_manual_is_what_help_prints,
    feature_tests_follow_the_tables,
    headers_are_searched_as_gcc_does,
    macros_follow_the_options_as_in_gcc,
    the_last_kind_of_link_wins,
    a_format_is_checked_through_a_type,
    linker_options_take_effect,
    the_assembler_s_options_apply_to_c,
    a_warning_is_for_the_calls_that_are_left,
    preprocessed_text_is_left_alone,
    a_newer_dependency_gets_a_warning,
}

pub mod everywhere {
    use super::*;

    trials! {
        on targets();
        every_option_of_gccs_is_in_the_table,
        the_linker_keeps_what_is_retained,
        definitions_keep_their_order_and_stay,
        code_options_take_effect,
        options_reach_the_assembler,
    }
}

/// Each page, and the options whose output its code blocks hold.
const PAGES: [(&str, &[&str]); 2] = [
    ("docs/command-line.md", &["--help", "--help=others"]),
    (
        "docs/names.md",
        &["--help=attributes", "--help=pragmas", "--help=builtins", "--help=warnings"],
    ),
];

fn the_manual_is_what_help_prints(scratch: &Scratch) -> Result<()> {
    for (name, queries) in PAGES {
        let path = xtask::workspace().join(name);
        let page = std::fs::read_to_string(&path)?;
        let mut parts: Vec<String> = page.split("```\n").map(str::to_owned).collect();
        ensure!(
            parts.len() == 2 * queries.len() + 1,
            "{name} needs a block for each of {queries:?}"
        );
        for (block, query) in parts.iter_mut().skip(1).step_by(2).zip(queries) {
            *block = scratch.keelcc(query)?;
        }
        if std::env::var_os("KEEL_BLESS").is_some() {
            std::fs::write(path, parts.join("```\n"))?;
        } else {
            ensure!(parts.join("```\n") == page, "{name} is out of date; KEEL_BLESS=1 updates it");
        }
    }
    Ok(())
}

fn every_option_of_gccs_is_in_the_table(scratch: &Scratch) -> Result<()> {
    if scratch.tool("gcc", "-dumpversion")? != "12\n" {
        return Ok(());
    }
    let classes: &[&str] = if scratch.target.is_host() {
        &["common", "c", "optimizers", "target"]
    } else {
        &["target"]
    };
    let mut unknown = Vec::new();
    for class in classes {
        let listed = scratch.tool("gcc", &format!("--help={class}"))?;
        let names = listed
            .lines()
            .filter_map(|line| line.strip_prefix("  -")?.split([' ', '<', '[']).next());
        let names: Vec<_> = names.filter(|name| !name.starts_with('W')).collect();
        ensure!(!names.is_empty(), "gcc lists no options of the class {class}");
        for name in names {
            let name = if name.ends_with('=') { format!("{name}1") } else { name.to_owned() };
            let ran = scratch
                .attempt(KEELCC, &format!("{} -{name} x -dumpversion", scratch.target.option()))?;
            unknown.extend(ran.stderr.contains("unrecognized").then(|| format!("-{name}")));
        }
    }
    ensure!(unknown.is_empty(), "not in the table: {}", unknown.join(" "));
    Ok(())
}

fn feature_tests_follow_the_tables(scratch: &Scratch) -> Result<()> {
    let mut text = String::new();
    let tables = [
        ("__has_attribute", keel_c::attribute_table()),
        ("__has_builtin", keel_c::builtin_table()),
    ];
    for (test, entries) in tables {
        for entry in entries {
            let is_here =
                entry.only_for.is_empty() || entry.only_for.contains(&scratch.target.name);
            let expected = u8::from(is_here && entry.support != Support::Refused);
            // What is refused on other targets may have a row of its own for this one.
            if !is_here && entry.support == Support::Refused {
                continue;
            }
            for name in &entry.names {
                let prefix =
                    if test == "__has_builtin" && !is_whole_name(name) { "__builtin_" } else { "" };
                text +=
                    &format!("#if !!{test}({prefix}{name}) != {expected}\n#error {name}\n#endif\n");
            }
        }
    }
    ensure!(text.contains("(retain) != 1") && text.contains("(__builtin_apply) != 0"));
    scratch.write("tests.c", text)?;
    scratch.keelcc("-E tests.c").map(drop)
}

fn is_whole_name(builtin: &str) -> bool {
    builtin.starts_with("__atomic") || builtin.starts_with("__sync")
}

/// With each set of options, `-E` must print the words that gcc's does.
fn preprocesses_as_gcc(scratch: &Scratch, file: &str, sets: &[&str]) -> Result<()> {
    for options in sets {
        let arguments = format!("-E -P {options} {file}");
        let (ours, gccs) = (scratch.keelcc(&arguments)?, scratch.tool("gcc", &arguments)?);
        ensure!(
            ours.split_whitespace().eq(gccs.split_whitespace()),
            "with {options}:\n{ours}instead of\n{gccs}"
        );
    }
    Ok(())
}

fn headers_are_searched_as_gcc_does(scratch: &Scratch) -> Result<()> {
    scratch.script(
        "for d in . a b root/a root/include; do mkdir -p $d; echo \"in $d\" > $d/h.h; done",
    )?;
    scratch.write("main.c", "#include \"h.h\"\n#include <h.h>\n")?;
    preprocesses_as_gcc(
        scratch,
        "main.c",
        &[
            "-Ia -I- -Ib",
            "-I- -Ib -Ia",
            "-Wp,-Ia -Ib",
            "-Xpreprocessor -I -Xpreprocessor a",
            "-iprefix root/ -iwithprefix a",
            "-iprefix root/ -iwithprefix a -Ib",
            "-isystem b -iprefix root/ -iwithprefixbefore a",
            "--sysroot=root -I=/a",
            "-isysroot root -isystem $SYSROOT/a",
            "-Broot/ -idirafter a",
            "--include-directory=b --include a/h.h",
        ],
    )
}

fn macros_follow_the_options_as_in_gcc(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "main.c",
        "A _REENTRANT __PIC__ __PIE__ __NO_INLINE__ __STDC__ __linux__ ??=x\n\
                             __SSE4_1__ __SSE4_2__ __POPCNT__ __AVX__ __ABM__\n#ident \"kept\"\n",
    )?;
    preprocesses_as_gcc(
        scratch,
        "-w main.c",
        &[
            "-Wp,-DA=1 -UA",
            "-Wp,-UA -DA=2",
            "-U_REENTRANT -pthread",
            "-fpic",
            "-fPIC -fpie",
            "-O2 -fno-inline",
            "-undef",
            "-trigraphs",
            "--define-macro A=3 --optimize=2",
        ],
    )?;
    scratch.write("arm.c", "__ARM_FEATURE_CRC32 __ARM_FEATURE_ATOMICS __ARM_FEATURE_AES")?;
    for (options, expected) in [
        ("-mcpu=cortex-a72", "1 __ARM_FEATURE_ATOMICS __ARM_FEATURE_AES"),
        ("-mcpu=neoverse-n1+crypto", "1 1 1"),
        ("-march=armv8.1-a+crypto+nocrypto", "1 1 __ARM_FEATURE_AES"),
    ] {
        contains(
            &scratch.keelcc(&format!("--target=aarch64-linux-gnu -nostdinc {options} -E arm.c"))?,
            expected,
        )?;
    }
    if scratch.target.name != "x86_64" {
        return Ok(());
    }
    let sets = [
        "-mavx -mno-sse4",
        "-mno-sse4 -march=haswell",
        "-msse4.2 -mno-popcnt",
        "-mno-popcnt -mavx",
        "-mabm",
    ];
    preprocesses_as_gcc(scratch, "-w main.c", &sets)?;
    scratch.keelcc("-mno-gfni -w -E main.c")?;
    scratch.refuses("-mgfni -w -E main.c", "not supported")
}

fn a_format_is_checked_through_a_type(scratch: &Scratch) -> Result<()> {
    let format = "(const char *, ...) __attribute__((format(printf, 1, 2)))";
    for (declarations, callee) in [
        (format!("typedef int Log{format}; Log say;"), "say"),
        (format!("typedef int Log{format}; Log *hooks[2];"), "(*hooks[1])"),
        (format!("typedef int (*Log){format}; Log choose(void);"), "choose()"),
        (format!("int (*hook){format};"), "hook"),
        (format!("struct {{ int (*say){format}; }} *log;"), "log->say"),
    ] {
        let check = "-Wformat -Werror=format -Werror=format-security -c log.c";
        let write = |arguments| {
            scratch.write(
                "log.c",
                format!("{declarations} void f(char *s) {{ {callee}({arguments}); }}"),
            )
        };
        write("s")?;
        scratch.refuses(check, "the format is not a literal")?;
        write("\"%d\", s")?;
        scratch.refuses(check, "%d")?;
        write("\"%s\", s")?;
        scratch.keelcc(check)?;
    }
    Ok(())
}

fn the_last_kind_of_link_wins(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    for (options, is_movable, has_loader) in [
        ("-static-pie -pie", true, true),
        ("-static-pie -no-pie", false, true),
        ("-static-pie -no-pie -static", false, false),
        ("-pie -static", false, false),
        ("-no-pie -pie", true, true),
        ("-shared -pie", true, true),
        ("-pie -shared", true, false),
    ] {
        scratch.keelcc(&format!("-fPIC hello.c {options}"))?;
        let headers = scratch.tool("readelf", "-lW a.out")?;
        let found = (headers.contains("type is DYN"), headers.contains("INTERP"));
        ensure!(found == (is_movable, has_loader), "with {options}:\n{headers}");
    }
    Ok(())
}

fn linker_options_take_effect(scratch: &Scratch) -> Result<()> {
    scratch.write("bare.c", "int value = 1; void other(void) {} void begin(void) {}\n")?;
    let link = "-nostdlib -static -fno-pie -e begin bare.c";
    scratch.keelcc(&format!("{link} -Ttext=0x2000000 -Tdata 0x3000000"))?;
    let symbols = scratch.tool("nm", "a.out")?;
    contains(&symbols, "2000000 T other")?;
    contains(&symbols, "3000000 D value")?;
    scratch.script(
        "mkdir scripts; echo 'SECTIONS { .data 0x5000 : { *(.data) } }' > scripts/map.ld",
    )?;
    scratch.keelcc(&format!("{link} -T map.ld -Lscripts"))?;
    contains(&scratch.tool("nm", "a.out")?, "5000 D value")?;
    scratch.write("hello.c", HELLO)?;
    scratch.refuses("hello.c -nolibc", "undefined reference to `puts'")
}

fn the_assembler_s_options_apply_to_c(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    scratch.keelcc("-c hello.c -Wa,--defsym,given=7 -Xassembler -al=listing")?;
    contains(&scratch.tool("nm", "hello.o")?, "7 a given")?;
    contains(&String::from_utf8(scratch.read("listing")?)?, "main:")?;
    scratch.refuses("-c hello.c -Wa,--no-such-option", "as failed")
}

fn a_warning_is_for_the_calls_that_are_left(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "fill.h",
        r#"#pragma GCC system_header
        int fill_any(int) __asm__("fill");
        int fill_too_much(int) __asm__("fill") __attribute__((warning("too much")));
        #define FILL(n) (__builtin_constant_p(n) && n > 4 ? fill_too_much(n) : fill_any(n))
        static inline __attribute__((always_inline)) int checked(int n) { return FILL(n); }"#,
    )?;
    scratch.write(
        "f.c",
        "#include \"fill.h\"\nint fits(void) { return checked(4); }\n\
                          int unknown(int n) { return checked(n); }\n\
                          int overruns(void) { return checked(5); }\n",
    )?;
    let options = "-O2 -c f.c";
    let messages = scratch.attempt(KEELCC, options)?.with_status(0)?.stderr;
    ensure!(messages.matches("[-Wattribute-warning]").count() == 1, "{messages}");
    contains(&messages, "f.c:4:")?;
    scratch.keelcc(&format!("{options} -Werror -Wno-attribute-warning"))?;
    std::fs::remove_file(scratch.path("f.o"))?;
    scratch.refuses(&format!("{options} -Werror"), "[-Werror=attribute-warning]")?;
    ensure!(scratch.files()? == ["f.c", "fill.h"]);
    Ok(())
}

fn the_linker_keeps_what_is_retained(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", "#define KEPT __attribute__((retain))\n\
                             KEPT int kept_zero; KEPT const int kept_constant = 1; KEPT void kept_code(void) {}\n\
                             KEPT __attribute__((section(\"own\"))) int kept_named = 1;\n\
                             int dropped_zero; int main(void) {}\n")?;
    for options in ["", "-save-temps"] {
        scratch.keelcc(&format!("-O2 {options} -Wl,--gc-sections main.c"))?;
        let symbols = scratch.tool("nm", "a.out")?;
        ensure!(
            symbols.matches("kept_").count() == 4 && !symbols.contains("dropped_"),
            "{symbols}"
        );
    }
    Ok(())
}

fn definitions_keep_their_order_and_stay(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "f.c",
        "static int plain = 1; static volatile int changing = 2;\n\
                          static void called_by_none(void) { static int inner = 3; }\n\
                          static inline void inlined(void) { static int within = 4; }\n",
    )?;
    for options in [
        "-O0",
        "-O2",
        "-O0 -ftoplevel-reorder",
        "-O2 -fno-toplevel-reorder",
        "-O2 -fkeep-static-functions",
        "-O2 -fkeep-inline-functions",
    ] {
        let names = || {
            let symbols = scratch.tool("nm", "-j f.o")?;
            let known = ["plain", "changing", "called_by_none", "inner", "inlined", "within"];
            anyhow::Ok(known.into_iter().filter(|name| symbols.contains(name)).collect::<Vec<_>>())
        };
        scratch.tool("gcc", &format!("{options} -c f.c"))?;
        let expected = names()?;
        scratch.keelcc(&format!("{options} -c f.c"))?;
        ensure!(names()? == expected, "with {options}, {:?} stay, not {expected:?}", names()?);
    }
    scratch.write("main.c", "extern char before[], after[]; void late(void);\n\
                             asm(\".globl before, after; .balign 16; before: nop\"); void early(void) { late(); } asm(\"after: nop\");\n\
                             void late(void) {}\n\
                             int main(void) { char *volatile at[] = {before, (char *)early, after, (char *)late};\n\
                             return !(at[0] < at[1] && at[1] < at[2] && at[2] < at[3]); }\n")?;
    scratch.keelcc("-O2 -fno-toplevel-reorder main.c")?;
    scratch.prints("")
}

fn code_options_take_effect(scratch: &Scratch) -> Result<()> {
    scratch.write("f.c", "int zero = 0, tentative; int other(int); __attribute__((cold)) void rare(void) {}\n#ident R\"(my version)\"\n\
                          int f(int x) { switch (x) { case 0: return other(1) + 1; case 1: return other(5) * 3; case 2: return other(8) - 4;\n\
                          case 3: return other(2) ^ 9; case 4: return other(0) | 2; case 5: return other(7) & 6; case 6: return 3; } return 0; }\n")?;
    let has = |options: &str, tool: &str, text: &str| {
        scratch.keelcc(&format!("-O2 -c f.c {options}"))?;
        let (tool, arguments) = tool.split_once(' ').unwrap_or((tool, ""));
        anyhow::Ok(scratch.tool(tool, &format!("{arguments} f.o"))?.contains(text))
    };
    for (option, tool, text) in [
        ("-fno-zero-initialized-in-bss", "nm", "B zero"),
        ("-fno-jump-tables", "readelf -S", ".rodata"),
        ("-fno-reorder-functions", "readelf -SW", ".text.unlikely"),
        ("-fno-ident", "readelf -p.comment", "my version"),
        ("-Qn", "readelf -S", ".comment"),
        ("-fno-asynchronous-unwind-tables -fno-unwind-tables", "readelf -S", "_frame"),
        ("-fno-asynchronous-unwind-tables -fno-unwind-tables -fno-ident", "readelf -S", "_frame"),
    ] {
        ensure!(has("", tool, text)? && !has(option, tool, text)?, "{option} has no effect");
    }
    ensure!(has("-fno-zero-initialized-in-bss", "nm", "B tentative")?);

    scratch.write(
        "main.c",
        "__attribute__((noplt)) int puts(const char *); int putchar(int);\n\
                             int main(void) { puts(\"direct\"); putchar('\\n'); }\n",
    )?;
    scratch.keelcc("-O2 main.c")?;
    scratch.prints("direct\n\n")?;
    let relocations = scratch.tool("readelf", "-rW a.out")?;
    let has_slot =
        |name| relocations.lines().any(|line| line.contains("_SLOT") && line.contains(name));
    ensure!(has_slot("putchar") && !has_slot("puts"), "{relocations}");
    Ok(())
}

fn options_reach_the_assembler(scratch: &Scratch) -> Result<()> {
    if scratch.target.name == "sparc64" {
        scratch.write("visual.s", "fzero %f0\n")?;
        scratch.keelcc("-mcpu=ultrasparc -c visual.s")?;
    }
    scratch.write("code.S", "#define NAME idle\n.text\nNAME: nop\n")?;
    scratch
        .keelcc(&format!("-g -fdebug-prefix-map={}=/mapped -c code.S", scratch.dir().display()))?;
    let described = scratch.tool("readelf", "--debug-dump=info code.o")?;
    contains(&described, "code.S")?;
    contains(&described, "/mapped")?;

    scratch.write("main.c", format!("{HELLO}FILE stream;\n"))?;
    for stage in ["-c", ""] {
        scratch.keelcc(&format!("-g -gz {stage} main.c -o result"))?;
        contains(&scratch.tool("readelf", "-t result")?, "COMPRESSED")?;
    }
    Ok(())
}

fn preprocessed_text_is_left_alone(scratch: &Scratch) -> Result<()> {
    scratch.write("f.c", "int unix;\n")?;
    scratch.keelcc("-fpreprocessed -c f.c")?;
    let names_folder = |options| anyhow::Ok(scratch.keelcc(options)?.contains("//\""));
    ensure!(names_folder("-E -g f.c")? && !names_folder("-E -g -fno-working-directory f.c")?);
    Ok(())
}

fn a_newer_dependency_gets_a_warning(scratch: &Scratch) -> Result<()> {
    scratch.write("grammar.y", "")?;
    scratch.write("parser.c", "#pragma GCC dependency \"grammar.y\" run yacc\n")?;
    scratch.keelcc("-E parser.c")?;
    scratch.run("touch", "-d yesterday parser.c")?;
    let messages = scratch.attempt(KEELCC, "-E parser.c")?.with_status(0)?.stderr;
    contains(&messages, "older than grammar.y run yacc")
}
