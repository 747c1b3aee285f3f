//! What packagers add to a command line, and what they link with.

use anyhow::{Context, Result, ensure};

use super::{HELLO, contains, trials};
use crate::support::{Scratch, targets};

trials! {
    on targets();
    default_flags_take_effect,
    hardened_yields_to_the_command_line,
    spec_files_add_options,
    spec_files_yield_as_with_gcc,
    other_spec_files_are_refused,
    gcc_s_intermediate_code_is_refused,
    two_dashes_stand_for_a_family,
    an_edition_of_cxx_is_only_warned_of,
    cxx_is_left_to_its_compiler needs "g++",
    the_older_stack_check_probes_too,
    unused_types_can_be_described,
}

/// What each packager adds on every processor, and what shows that it was heeded.
const FLAGS: [(&str, &str, &[&str]); 6] = [
    (
        "Debian 13",
        "-g -O2 -Werror=implicit-function-declaration -ffile-prefix-map=/b=. -fstack-protector-strong \
         -fstack-clash-protection -Wformat -Werror=format-security -Wdate-time -D_FORTIFY_SOURCE=2 -Wl,-z,relro",
        &["__stack_chk_fail", "__strcpy_chk", ".debug_info"],
    ),
    (
        "Ubuntu 24.04",
        "-g -O2 -fno-omit-frame-pointer -flto=auto -ffat-lto-objects -fstack-protector-strong -fstack-clash-protection \
         -Wformat -Werror=format-security -fdebug-prefix-map=/b=/usr/src -D_FORTIFY_SOURCE=3 -Wl,-Bsymbolic-functions",
        &["__stack_chk_fail", "__strcpy_chk", "__memset_chk"],
    ),
    (
        "Fedora",
        "-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall -Wno-complain-wrong-lang \
         -Werror=format-security -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS -specs=plugin \
         -fstack-protector-strong -fasynchronous-unwind-tables -fstack-clash-protection -Wl,--as-needed -Wl,-z,now",
        &["__stack_chk_fail", "__memset_chk", "NOW"],
    ),
    (
        "Arch",
        "-O2 -pipe -fno-plt -fexceptions -Wp,-D_FORTIFY_SOURCE=3 -Wformat -Werror=format-security \
         -fstack-clash-protection -fno-omit-frame-pointer -Wl,-O1 -Wl,--sort-common -Wl,-z,now",
        &["__memset_chk", "NOW"],
    ),
    (
        "OpenSSF",
        "-O2 -Wall -Wformat=2 -Wconversion -Wimplicit-fallthrough -Wtrampolines -Wbidi-chars=any -Werror=implicit \
         -Werror=incompatible-pointer-types -Werror=int-conversion -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 \
         -fstrict-flex-arrays=3 -fstack-clash-protection -fstack-protector-strong -fzero-init-padding-bits=all -fPIE -pie \
         -fno-delete-null-pointer-checks -fno-strict-overflow -fno-strict-aliasing -ftrivial-auto-var-init=zero \
         -fexceptions -Wl,-z,nodlopen,-z,noexecstack,-z,now -DZEROED",
        &["__stack_chk_fail", "__memset_chk", "NOW"],
    ),
    ("gcc 14", "-O2 -fhardened -DZEROED", &["__stack_chk_fail", "__memset_chk", "NOW"]),
];

const GUARDED: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct padded { char first; long second; };
__thread int calls;
__attribute__((noinline)) static void soil(void) { volatile char dirt[512]; for (int i = 0; i < 512; i++) dirt[i] = 7; (void)dirt; }
__attribute__((noipa)) int sum(const void *bytes, size_t size) { return size ? *(const char *)bytes + sum((const char *)bytes + 1, size - 1) : 0; }
__attribute__((noinline)) static int leftovers(void) {
    struct padded whole = {0, 0};
#ifdef ZEROED
    char unset[64];
    calls += sum(unset, sizeof unset);
#endif
    return calls + sum(&whole, sizeof whole);
}
int main(int count, char **words) {
    char name[512], *block = malloc((size_t)count);
    puts(strcpy(name, words[0]) + strlen(words[0]));
    soil();
    return leftovers() + sum(memset(block, 0, strlen(name) / sizeof name + 1), 1);
}
"#;

fn default_flags_take_effect(scratch: &Scratch) -> Result<()> {
    let (of_processor, marks) = match scratch.target.name {
        "x86_64" => (
            "-m64 -march=x86-64 -mtune=generic -fcf-protection -mtls-dialect=gnu2 -mno-omit-leaf-frame-pointer",
            "IBT, SHSTK",
        ),
        "aarch64" => ("-mbranch-protection=standard -mno-omit-leaf-frame-pointer", "BTI, PAC"),
        _ => ("", ""),
    };
    scratch.write("a.c", GUARDED)?;
    scratch.write(
        "plugin",
        "*cc1_options:\n+ %{!iplugindir*:%:find-plugindir()} -fplugin=annobin\n",
    )?;
    for (packager, flags, signs) in FLAGS {
        scratch.keelcc(&format!("{flags} {of_processor} -c a.c"))?;
        contains(&scratch.tool("readelf", "-n a.o")?, marks).context(packager)?;
        scratch.keelcc(&format!("{flags} {of_processor} a.o"))?;
        scratch.prints("\n").context(packager)?;
        let contents = scratch.tool("readelf", "-WdsS a.out")?;
        signs.iter().try_for_each(|sign| contains(&contents, sign)).context(packager)?;
    }
    Ok(())
}

fn hardened_yields_to_the_command_line(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "_FORTIFY_SOURCE __SSP_STRONG__\n")?;
    for (options, expected) in [
        ("-O2 -fhardened", "3 3\n"),
        ("-fhardened", "_FORTIFY_SOURCE 3\n"),
        ("-O2 -fno-stack-protector -Wp,-D_FORTIFY_SOURCE=1 -fhardened", "1 __SSP_STRONG__\n"),
    ] {
        let printed = scratch.keelcc(&format!("{options} -E -P a.c"))?;
        ensure!(printed == expected, "{options} gives {printed}");
    }
    Ok(())
}

fn spec_files_add_options(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "a.c",
        format!("{HELLO}#if defined __PIE__ != WANTED || !ADDED\n#error\n#endif\n"),
    )?;
    scratch.write(
        "compile",
        "\u{feff}# A comment.\r\n*cc1_options:\r\n+ %{!fPIE:-fno-PIE} \\\r\n-DADDED\r\n",
    )?;
    scratch.write("link", "*self_spec:\n+ %{!shared:%{!pie:-no-pie}}\n\n*link:\n+ -z now -rpath /%:getenv(SPEC_NAME /lib)\n")?;
    let cc = format!(
        "SPEC_NAME=x $CC --target={} -specs=compile --specs link a.c",
        scratch.target.triple()
    );
    for (options, kind) in [("-DWANTED=0", "EXEC"), ("-DWANTED=1 -fPIE -pie", "DYN")] {
        scratch.script(&format!("{cc} {options}"))?;
        scratch.prints("hello\n")?;
        let headers = scratch.tool("readelf", "-hd a.out")?;
        [kind, "NOW", "[/x/lib]"].iter().try_for_each(|part| contains(&headers, part))?;
    }
    Ok(())
}

fn spec_files_yield_as_with_gcc(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", HELLO)?;
    scratch.write("movable", "*self_spec:\n+ %{!static:%{!shared:-pie}}\n")?;
    scratch.write("fixed", "*self_spec:\n+ %{!shared:-no-pie}\n")?;
    let shape = "readelf -hl a.out | grep -o 'Type: *[A-Z]*\\|INTERP'";
    for file in ["movable", "fixed"] {
        for kind in ["", "-pie", "-no-pie", "-static-pie", "--shared"] {
            let link =
                |cc| scratch.script(&format!("{cc} -specs={file} -fPIC {kind} a.c && {shape}"));
            ensure!(link("$CC")? == link("gcc")?, "{file} with '{kind}'");
        }
    }
    scratch.write(
        "order",
        "*cc1:\n+ -fno-stack-protector\n\n*cpp:\n+ -DEARLY=1\n\n*cpp_options:\n+ -ULATE\n",
    )?;
    scratch.write("b.c", "__SSP_STRONG__ EARLY LATE\n")?;
    let printed =
        scratch.keelcc("-specs=order -fstack-protector-strong -UEARLY -DLATE -E -P b.c")?;
    ensure!(printed == "3 EARLY LATE\n", "it prints:\n{printed}");
    Ok(())
}

fn other_spec_files_are_refused(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", HELLO)?;
    for (text, message) in [
        ("*startfile:\n/lib/crt1.o\n", "in the spec file 's': '*startfile:' is not supported"),
        ("%rename cpp old\n", "'%rename cpp old' is not supported"),
        ("*link:\n-z now\n", "can only be added to"),
        (
            "*cc1:\n+ -fno-such\n",
            "in the spec file 's': unrecognized command-line option '-fno-such'",
        ),
    ] {
        scratch.write("s", text)?;
        scratch.refuses("-specs=s -c a.c", message)?;
    }
    scratch.refuses("-specs=none -c a.c", "in the spec file 'none': No such file")
}

fn gcc_s_intermediate_code_is_refused(scratch: &Scratch) -> Result<()> {
    scratch.write("f.c", "int f(void) { return 0; }\n")?;
    scratch.tool("gcc", "-flto -fPIC -c f.c")?;
    scratch.write("plain.c", "int plain;\n")?;
    scratch.keelcc("-fPIC -c plain.c")?;
    scratch.tool("ar", "rcS libf.a plain.o f.o")?;
    scratch.tool("ar", "rcST thin.a plain.o f.o")?;
    let target = scratch.target.triple();
    for (input, name) in [("f.o", "'f.o'"), ("-L. -lf", "libf.a'"), ("thin.a", "'thin.a'")] {
        let message = format!("{name} holds gcc's intermediate code");
        scratch.refuses(&format!("--target={target} -shared {input}"), &message)?;
    }
    scratch.tool("gcc", "-flto -ffat-lto-objects -fPIC -c f.c")?;
    scratch.keelcc("-shared f.o -o f.so")?;
    contains(&scratch.tool("nm", "-D f.so")?, " T f")
}

fn two_dashes_stand_for_a_family(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "__PIC__ __FILE__ __STDC_VERSION__ __STDC_HOSTED__\n")?;
    let printed = scratch
        .keelcc("--pic --macro-prefix-map=a=b --std c99 --no-hosted --warn-all -E -P a.c")?;
    ensure!(printed == "1 \"b.c\" 199901L 0\n", "it prints:\n{printed}");
    scratch.refuses("--splendid -c a.c", "unrecognized command-line option '--splendid'")
}

fn an_edition_of_cxx_is_only_warned_of(scratch: &Scratch) -> Result<()> {
    let printed =
        scratch.script("echo __STDC_VERSION__ | $CC -std=c99 -std=gnu++17 -E -P - 2>&1")?;
    let expected = "keelcc: warning: '-std=gnu++17' is for C++, and has no effect on C\n199901L\n";
    ensure!(printed == expected, "it prints:\n{printed}");
    scratch.write("a.c", HELLO)?;
    scratch.refuses("-Werror -std=c++17 -c a.c", "has no effect on C [-Werror]")
}

fn the_older_stack_check_probes_too(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", include_str!("stack_clash.c"))?;
    for (options, outcome) in [
        ("-fstack-check", "stopped\n"),
        ("-fstack-check=generic -fstack-check=no", "leapt\n"),
        ("-fstack-clash-protection -fno-stack-check", "stopped\n"),
    ] {
        scratch.keelcc(&format!("-O2 {options} -pthread main.c"))?;
        contains(&scratch.execute_in(scratch.dir(), &["fixed"])?.with_status(0)?.stdout, outcome)?;
    }
    Ok(())
}

fn unused_types_can_be_described(scratch: &Scratch) -> Result<()> {
    let source = "struct lonely { int inner; }; typedef const long alias; enum { ONLY };\n\
                  int f(int n) { typedef char row[n]; return sizeof(row); }\n";
    scratch.write("a.c", source)?;
    for (option, is_kept) in [("", false), ("-fno-eliminate-unused-debug-types", true)] {
        scratch.keelcc(&format!("-g -c a.c {option}"))?;
        let entries = scratch.tool("readelf", "--debug-dump=info a.o")?;
        for name in ["lonely", "inner", "alias", "ONLY"] {
            ensure!(entries.contains(name) == is_kept, "{name} with '{option}':\n{entries}");
        }
    }
    Ok(())
}

fn cxx_is_left_to_its_compiler(scratch: &Scratch) -> Result<()> {
    let printed =
        scratch.script("echo __cplusplus | $CC -fkeel-verify -x c++ -std=c++11 -E -P - 2>&1")?;
    ensure!(printed == "201103L\n", "it prints:\n{printed}");
    scratch.write("a.cc", "int new;\n")?;
    scratch.write("b.c", HELLO)?;
    scratch.refuses("-c a.cc", "a.cc:1")?;
    scratch
        .refuses("-c a.cc b.c", "'a.cc' is C++, which is left to g++; compile it apart from 'b.c'")
}
