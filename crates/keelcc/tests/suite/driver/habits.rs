//! What configure scripts and makefiles count on with gcc, though no manual promises all of it.

use anyhow::{Result, ensure};
use xtask::targets::Target;

use super::{contains, trials};
use crate::support::Scratch;

trials! {
    on [Target::host()];
    built_ins_count_as_declared,
    a_precompiled_header_stands_for_its_source,
    text_is_not_spaced_out,
    a_variable_asks_for_dependencies,
    old_spellings_are_taken,
    assembly_gets_its_constants_at_cold_calls,
    asm_can_be_a_name,
    a_small_inline_function_needs_no_definition,
    cpuid_has_gcc_s_names,
    the_libgcc_of_another_abi_is_passed_over,
    another_compiler_s_d_option_is_only_warned_of,
    formats_know_a_short_wchar_t,
    a_rule_is_named_after_the_program,
    headers_are_found_under_fakeroot needs "fakeroot",
}

fn built_ins_count_as_declared(scratch: &Scratch) -> Result<()> {
    let probe = |name: &str| scratch.write("a.c", format!("int main(void) {{ (void) {name}; }}\n"));
    for name in ["__builtin_clz", "__builtin_expect", "__sync_fetch_and_add", "__atomic_load_n"] {
        probe(name)?;
        scratch.keelcc("-Wall -Werror a.c")?;
    }
    probe("__builtin_nonsense")?;
    scratch.refuses("a.c", "is undeclared")
}

fn a_precompiled_header_stands_for_its_source(scratch: &Scratch) -> Result<()> {
    scratch.script("mkdir source built && echo '#define ZERO 0' > source/all.h")?;
    scratch.write("a.c", "int main(void) { return ZERO; }\n")?;
    scratch.write("b.c", "#include \"all.h\"\nint b = ZERO;\n")?;
    scratch.keelcc("-x c-header -c source/all.h -o built/all.h.gch")?;
    scratch.keelcc("-Ibuilt -include all.h a.c")?;
    scratch.keelcc("-Ibuilt -c b.c")?;
    scratch.tool("gcc", "-x c-header -c source/all.h -o built/all.h.gch")?;
    scratch.refuses("-Ibuilt -c b.c", "all.h: No such file")
}

/// There, the user's own folders seem to belong to root.
fn headers_are_found_under_fakeroot(scratch: &Scratch) -> Result<()> {
    let printed = scratch.script(
        r#"cp "$CC" keelcc && chmod 777 .
        as_user=$(test "$(id -u)" != 0 || echo setpriv --reuid=4321)
        XDG_CACHE_HOME=$PWD $as_user fakeroot ./keelcc -print-file-name=include"#,
    )?;
    contains(&printed, "keel-include-")
}

fn text_is_not_spaced_out(scratch: &Scratch) -> Result<()> {
    scratch.write("a.txt", "#define D /usr\n#define MINUS -\ncd ../x; D/../lib -MINUS it's\n")?;
    let printed = scratch.keelcc("-w -E -P -x c a.txt")?;
    ensure!(printed.trim() == "cd ../x; /usr/../lib - - it's", "it prints: {printed}");
    Ok(())
}

fn a_variable_asks_for_dependencies(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "#include <stddef.h>\n")?;
    let rules = scratch.script(
        "DEPENDENCIES_OUTPUT=d $CC -c a.c && DEPENDENCIES_OUTPUT='d all' $CC -c a.c && cat d",
    )?;
    ensure!(rules == "a.o: a.c\nall: a.c\n", "{rules}");
    Ok(())
}

fn a_rule_is_named_after_the_program(scratch: &Scratch) -> Result<()> {
    scratch.write("m.c", "int main(void) {}\n")?;
    contains(&scratch.script("$CC -MMD m.c && cat a-m.d")?, "m.o: m.c")
}

fn formats_know_a_short_wchar_t(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "#include <stdio.h>\nvoid f(void) { printf(\"%ls\", L\"a\"); }\n")?;
    scratch.keelcc("-Wall -Werror -fshort-wchar -c a.c").map(drop)
}

fn another_compiler_s_d_option_is_only_warned_of(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "int main(void) {}\n")?;
    contains(&scratch.script("$CC -dynamic a.c 2>&1 && ./a.out")?, "'-dynamic' is not gcc's")?;
    scratch.refuses("-dx a.c", "not supported")
}

fn the_libgcc_of_another_abi_is_passed_over(scratch: &Scratch) -> Result<()> {
    let script = format!(
        r#"for place in {0}-vendor-linux/98 {0}-linux-gnux32/99 {0}_be-linux-gnu/99 {0}-linux-musl/99; do
            mkdir -p usr/lib/gcc/$place && : > usr/lib/gcc/$place/libgcc.a
        done
        $CC --sysroot=. -print-libgcc-file-name"#,
        scratch.target.name
    );
    contains(&scratch.script(&script)?, "-vendor-linux/98/libgcc.a")
}

fn old_spellings_are_taken(scratch: &Scratch) -> Result<()> {
    let source = "#include <math.h>\nint add();\nint count;\n\
        int main(int n, char **v) { __sync_fetch_and_add(&count, add(1, 2), count++); return round(n) + pow(n, 1) + count != 5; }\n\
        int add(int a, int b) { return a + b; }\n";
    scratch.write("a.c", source)?;
    scratch
        .keelcc("-O2 -std=gnu2x -Wlarger-than-65500 -fno-default-inline -R /usr/lib -R/lib a.c")?;
    scratch.prints("")
}

fn cpuid_has_gcc_s_names(scratch: &Scratch) -> Result<()> {
    if !cfg!(target_arch = "x86_64") {
        return Ok(());
    }
    let macros = scratch.tool("gcc", "-E -dM -include cpuid.h -x c /dev/null")?;
    let definitions =
        macros.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    let of_cpuid =
        definitions.filter(|(name, _)| name.starts_with("bit_") || name.starts_with("signature_"));
    let checks: Vec<_> = of_cpuid
        .map(|(name, value)| format!("_Static_assert({name} == {value}, \"{name}\");"))
        .collect();
    contains(&checks.concat(), "bit_LM")?;
    scratch.write("a.c", checks.join("\n"))?;
    scratch.keelcc("-include cpuid.h -fsyntax-only a.c").map(drop)
}

fn a_small_inline_function_needs_no_definition(scratch: &Scratch) -> Result<()> {
    let source = "#include <stdlib.h>\nint table[4];\ninline int mix(int n) { return n * 3 + table[n & 3]; }\n\
        int main(int n, char **v) { if (n > 9) { table[0] = mix(n) + mix(table[1]); abort(); } }\n";
    scratch.write("a.c", source)?;
    scratch.keelcc("-O1 a.c")?;
    scratch.keelcc("-O2 a.c").map(drop)
}

fn assembly_gets_its_constants_at_cold_calls(scratch: &Scratch) -> Result<()> {
    let source = "void die(void) __attribute__((noreturn)); int sink;\n\
        static inline int mark(int x, int n) { __asm__(\"/* %0 %1 */\" : \"+r,r\"(x) : \"n,i\"(n + 1)); return x * sink; }\n\
        int f(int x) { if (x > 9) { sink = mark(x, 1) + mark(x, 2); die(); } return mark(x, 3); }\n";
    scratch.write("a.c", source)?;
    ["-O1", "-O2", "-Os", "-Og"]
        .iter()
        .try_for_each(|level| scratch.keelcc(&format!("{level} -fkeel-verify -c a.c")).map(drop))
}

fn asm_can_be_a_name(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "int asm, typeof; __typeof__(asm) more __asm__(\"other\");\n")?;
    scratch.keelcc("-fno-asm -c a.c")?;
    scratch.refuses("-c a.c", "a.c:1:")
}
