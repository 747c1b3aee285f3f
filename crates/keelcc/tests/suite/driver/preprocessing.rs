//! The preprocessor as tools and scripts use it, on C and on other text.

use anyhow::{Result, ensure};

use super::{contains, trials};
use crate::support::{Scratch, targets};

trials! {
    on targets();
    line_markers_name_files_that_compile,
    the_folder_of_headers_serves_without_the_system,
    the_headers_of_gcc_s_libraries_are_found,
    other_forms_of_output_are_gcc_s,
    traditional_text_is_gcc_s,
    traditional_misuse_is_reported,
    assembly_gets_no_spaces_of_its_own,
    directives_can_be_obeyed_in_one_run_and_macros_in_another,
    headers_are_listed,
    macros_make_the_names_of_headers_as_in_gcc,
    character_sets_are_converted,
}

impl Scratch {
    /// Both compilers must print the same lines, but for those that `is_compared` leaves out.
    fn prints_as_gcc(&self, arguments: &str, is_compared: fn(&&str) -> bool) -> Result<()> {
        let [found, expected] = [self.keelcc(arguments)?, self.tool("gcc", arguments)?]
            .map(|text| text.lines().filter(is_compared).collect::<Vec<_>>().join("\n"));
        ensure!(
            found == expected,
            "with {arguments}, keelcc prints:\n{found}\nand gcc:\n{expected}"
        );
        Ok(())
    }
}

fn has_text(line: &&str) -> bool {
    !line.trim().is_empty()
}

fn line_markers_name_files_that_compile(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "#include <stddef.h>\n#include <float.h>\nsize_t digits = DBL_DIG;\n")?;
    let text = scratch.keelcc("-g -E a.c")?;
    let names = text.lines().filter_map(|line| line.strip_prefix("# 1 \"")?.split('"').next());
    let headers: Vec<_> =
        names.filter(|name| name.contains("stddef") || name.contains("float")).collect();
    ensure!(headers.len() == 2, "the markers name {headers:?}");
    let includes: String = headers.iter().map(|name| format!("#include \"{name}\"\n")).collect();
    scratch.write("b.c", includes + "size_t digits = DBL_DIG;\n")?;
    scratch.keelcc("-c b.c")?;

    // Where the copies lie shows in no object.
    scratch.write("a.i", text)?;
    scratch.keelcc("-g -S a.i")?;
    contains(&String::from_utf8(scratch.read("a.s")?)?, "<keel/stddef.h>")
}

fn the_folder_of_headers_serves_without_the_system(scratch: &Scratch) -> Result<()> {
    let script = format!(
        r##"CC="$CC --target={}"
        for home in "$PWD" /dev/null; do
            dir=$(XDG_CACHE_HOME= HOME=$home TMPDIR=$PWD $CC -print-file-name=include)
            echo "${{dir#$PWD}}"
            for header in "$dir"/*.h; do
                test "${{header##*/}}" = varargs.h || test "${{header##*/}}" = mm_malloc.h ||
                    echo "#include <${{header##*/}}>"
            done > all.c
            $CC -ffreestanding -nostdinc -isystem "$dir" -c all.c
        done
        chmod o+w keel-*
        ! XDG_CACHE_HOME= HOME=/dev/null TMPDIR=$PWD $CC -print-file-name=include 2>&1"##,
        scratch.target.triple()
    );
    let printed = scratch.script(&script)?;
    contains(&printed, "/.cache/keel/keel-include-")?;
    contains(&printed, "\n/keel-")?;
    contains(&printed, "others can change the headers")
}

fn the_headers_of_gcc_s_libraries_are_found(scratch: &Scratch) -> Result<()> {
    let source = "#include <omp.h>\n#if __has_include(<stdfix.h>)\n#error needs gcc\n#endif\n\
                  #include <stdio.h>\nint main(void) { printf(\"%d\", omp_get_thread_num()); }\n";
    scratch.write("a.c", source)?;
    scratch.keelcc("a.c -lgomp")?;
    scratch.prints("0")?;
    scratch.refuses("-nostdinc -c a.c", "omp.h: No such file")
}

fn other_forms_of_output_are_gcc_s(scratch: &Scratch) -> Result<()> {
    scratch.write("mine.h", "#define MINE_A 1\n")?;
    scratch.write("a.c", "#include \"mine.h\"\n#define MINE_F(x) x\n#undef MINE_A\nMINE_F(2)\n")?;
    scratch.prints_as_gcc("-E -P -dN a.c", |line| line.contains("MINE"))?;
    scratch.prints_as_gcc("-E -P -dI a.c", has_text)?;

    scratch.write("a.c", "#define N 4\nmov $N, a$N\n")?;
    scratch.prints_as_gcc("-E -P -fno-dollars-in-identifiers a.c", has_text)?;

    scratch.write("a.c", "#define A /* one */ 1 // two\n#if A + 1 == 2\nA\n#endif\n")?;
    scratch.prints_as_gcc("-E -P -CC -nostdinc a.c", has_text)?;

    let mut source =
        String::from("#assert fruit(red apple)\n#assert fruit(pear)\n#unassert fruit(pear)\n");
    let tests = "system(linux) system(sun) cpu(x86_64) machine(sparc64) cpu fruit fruit(pear) tree";
    for (index, test) in tests.split(' ').chain(["fruit( red  apple )"]).enumerate() {
        source += &format!("#if #{test} && 1\nholds{index}\n#endif\n");
    }
    scratch.write("a.c", source + "#unassert fruit\n#if !#fruit\ngone\n#endif\n")?;
    scratch.prints_as_gcc("-E -P -w a.c", has_text)
}

fn traditional_text_is_gcc_s(scratch: &Scratch) -> Result<()> {
    scratch.write("inner.h", "\tfrom   inside __LINE__\n")?;
    let source = "#define JOIN(a,b) a/**/b\n#define SHOW(a) \"a\" 'a' #a a ## a\n#define xy joined\n\
                  #define WIDE  one \t two  /* gone */\n#define N 4\n#define TWICE(a) a a\n\
                  \tJOIN(x,y)\tJOIN( 1 , 2 )\nSHOW(N)\n[WIDE] N/**/N \"N\" http://N/N\n\
                  it isn't N\nN again\n  # N indented\n#if N == 4 && !defined __STDC__\n  #if 0\nkept\n#else\n  #endif\n#endif\n\
                  TWICE(TWICE((a,b))) TWICE\n.TH TWICE(\n\"),\") __LINE__ FLAG\nJOIN\n (3,4)\n#include \"inner.h\"\nlast";
    scratch.write("a.txt", source)?;
    scratch.prints_as_gcc("-E -P -traditional-cpp -DFLAG=3 -x c a.txt", has_text)?;
    scratch.write("a.txt", "first\n\n\nlast\n")?;
    contains(&scratch.keelcc("-E -P -traditional -x c a.txt")?, "first\n\n\nlast\n")
}

fn traditional_misuse_is_reported(scratch: &Scratch) -> Result<()> {
    for (source, message) in [
        ("#define A A\nA\n", "a.c:2:1: error: macro \"A\" expands to itself"),
        ("#define F(x) F(x)\nF(1)\n", "macro \"F\" expands to itself"),
        ("#define F(x) x\nF(1,\n", "unterminated argument list"),
        ("#define F(x) x\nF(1,2)\n", "but was given 2"),
    ] {
        scratch.write("a.c", source)?;
        scratch.refuses("-E -traditional-cpp a.c", message)?;
    }
    scratch.refuses("-c -traditional-cpp a.c", "only for preprocessing")
}

fn assembly_gets_no_spaces_of_its_own(scratch: &Scratch) -> Result<()> {
    let source = "#define END(name) .set .Lsize_##name, .-name\n#define IMMEDIATE(x) $x, a$b, L\\@x\n\
                  #define DOT(a, b) a##.##b\nEND(\\sym)\nIMMEDIATE(4)\nDOT(v0, 4s)\n";
    scratch.write("a.S", source)?;
    scratch.prints_as_gcc("-E -P a.S", has_text)
}

fn directives_can_be_obeyed_in_one_run_and_macros_in_another(scratch: &Scratch) -> Result<()> {
    let source = "#include <stdio.h>\n#define A 1\n#pragma push_macro(\"A\")\n#undef A\n#define A 2\nint b = A;\n\
                  #pragma pop_macro(\"A\")\nint main(void) {\n#if A == 1\n\
                  printf(\"%d %d %d %d %d\", A, b, FLAG, __LINE__, __INT_WIDTH__);\n#endif\n}\n";
    scratch.write("a.c", source)?;
    let text = scratch.keelcc("-E -fdirectives-only -DFLAG=3 a.c")?;
    contains(&text, "int b = A;")?;
    scratch.write("a.i", text)?;
    scratch.keelcc("-fpreprocessed -fdirectives-only a.i")?;
    scratch.prints("1 2 3 10 32")
}

fn headers_are_listed(scratch: &Scratch) -> Result<()> {
    scratch.write("outer.h", "#pragma once\n#include \"inner.h\"\n")?;
    scratch.write("inner.h", "")?;
    scratch.write("a.c", "#include \"outer.h\"\n#include \"outer.h\"\n#include \"inner.h\"\n")?;
    let listed = scratch.script("$CC -H -c a.c 2>&1")?;
    ensure!(listed == ". outer.h\n.. inner.h\n. inner.h\n", "-H prints:\n{listed}");
    Ok(())
}

fn macros_make_the_names_of_headers_as_in_gcc(scratch: &Scratch) -> Result<()> {
    scratch.write("two.h", "joined\n")?;
    scratch.write("t wo.h", "apart\n")?;
    let source = "#define A t\n#define B wo.h\n#define WHOLE < A B >\n#include WHOLE\n\
                  #define SPACED <A wo.h>\n#include SPACED\n";
    scratch.write("a.c", source)?;
    scratch.prints_as_gcc("-E -P -I. a.c", has_text)
}

fn character_sets_are_converted(scratch: &Scratch) -> Result<()> {
    let show = b"#include <stdio.h>\nint main(void) {\n\
                 for (const char *s = \"\xa4\\u00e9\\xff|\"; *s; s++) printf(\"%x \", *s & 255);\n\
                 printf(\"%x %x\", L'\xa4', u8\"\xe9\"[0] & 255);\n}\n";
    scratch.write("a.c", show)?;
    for (options, expected) in [
        ("-finput-charset=ISO-8859-15", "e2 82 ac c3 a9 ff 7c 20ac c3"),
        ("-finput-charset=latin1", "c2 a4 c3 a9 ff 7c a4 c3"),
        ("-finput-charset=ISO-8859-15 -fexec-charset=CP1252", "80 e9 ff 7c 20ac c3"),
    ] {
        scratch.keelcc(&format!("{options} a.c"))?;
        scratch.prints(expected)?;
        scratch.keelcc(&format!("{options} -E a.c -o a.i"))?;
        scratch.keelcc(&format!("{options} a.i"))?;
        scratch.prints(expected)?;
    }
    scratch.write(
        "b.c",
        "int \u{e9}(void) { return sizeof __func__; }\nint main(void) { return \u{e9}() - 2; }\n",
    )?;
    scratch.keelcc("-fexec-charset=latin1 b.c")?;
    scratch.prints("")?;
    let order = if scratch.target.triple().starts_with("sparc") { "BE" } else { "LE" };
    let narrow = format!("-fshort-wchar -fwide-exec-charset=UCS-2{order}");
    scratch.write("c.c", "_Static_assert(sizeof L\"a\u{20ac}\" == 6 && L'\u{20ac}' == 0x20ac && sizeof u\"\u{1f600}\" == 6, \"\");\n")?;
    scratch.write("d.c", "void *beyond = L\"\u{1f600}\";\n")?;
    scratch.keelcc(&format!("{narrow} -c c.c"))?;
    scratch.refuses(
        &format!("{} {narrow} -c d.c", scratch.target.option()),
        "d.c:1:16: error: this literal cannot be written in UCS-2",
    )?;
    scratch.refuses("-fwide-exec-charset=UCS2 -c d.c", "is not that of wchar_t")?;
    scratch.refuses("-finput-charset=ASCII a.c", "cannot read a.c: line 3 cannot be converted")?;
    scratch.refuses(
        "-finput-charset=ISO-8859-15 -fexec-charset=latin1 a.c",
        "a.c:3:22: error: this literal",
    )?;
    scratch.refuses("-finput-charset=nothing a.c", "no conversion from nothing")?;
    scratch.refuses("-fexec-charset=IBM1047 a.c", "does not extend ASCII")
}
