//! What packagers add to a command line, and what they link with.

use anyhow::{Result, ensure};

use super::{HELLO, contains, trials};
use crate::support::{Scratch, targets};

trials! {
    on targets();
    spec_files_add_options,
    other_spec_files_are_refused,
    gcc_s_intermediate_code_is_refused,
    an_edition_of_cxx_is_only_warned_of,
    the_older_stack_check_probes_too,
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
    scratch.tool("ar", "rcS libf.a f.o")?;
    let target = scratch.target.triple();
    for (input, name) in [("f.o", "'f.o'"), ("-L. -lf", "libf.a'")] {
        let message = format!("{name} holds gcc's intermediate code");
        scratch.refuses(&format!("--target={target} -shared {input}"), &message)?;
    }
    scratch.tool("gcc", "-flto -ffat-lto-objects -fPIC -c f.c")?;
    scratch.keelcc("-shared f.o -o f.so")?;
    contains(&scratch.tool("nm", "-D f.so")?, " T f")
}

fn an_edition_of_cxx_is_only_warned_of(scratch: &Scratch) -> Result<()> {
    let printed =
        scratch.script("echo __STDC_VERSION__ | $CC -std=c99 -std=gnu++17 -E -P - 2>&1")?;
    let expected = "keelcc: warning: '-std=gnu++17' is for C++, and has no effect on C\n199901L\n";
    ensure!(printed == expected, "it prints:\n{printed}");
    Ok(())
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
