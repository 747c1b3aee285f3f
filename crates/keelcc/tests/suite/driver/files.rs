//! No input is ever overwritten, any kind of file serves as an output, and little memory is enough.

use std::os::unix::fs::symlink;

use anyhow::{Result, ensure};
use xtask::targets::Target;

use super::{HELLO, contains, trials};
use crate::support::{KEEL, Scratch};

trials! {
    on [Target::host()];
    an_input_is_never_overwritten,
    the_linker_overwrites_no_input,
    links_pipes_and_devices_are_written_through,
    a_failure_leaves_what_a_link_leads_to,
    little_address_space_is_enough,
}

const SAME_FILE: &str = "is the same as the output file";

fn contents(scratch: &Scratch) -> Result<Vec<(String, Vec<u8>)>> {
    scratch.files()?.into_iter().map(|name| Ok((name.clone(), scratch.read(&name)?))).collect()
}

fn an_input_is_never_overwritten(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    scratch.write("text.s", HELLO)?;
    scratch.write("hello.i", "int preprocessed;\n")?;
    scratch.write("header.h", "extern int declared;\n")?;
    scratch.write("user.c", "#include \"header.h\"\nchar data[] = {\n#embed \"text.s\"\n};\n")?;
    scratch.write("words", "-c hello.c")?;
    scratch.write("blob.s", ".incbin \"header.h\"\n")?;
    symlink("hello.c", scratch.path("link"))?;
    std::fs::hard_link(scratch.path("header.h"), scratch.path("twin"))?;
    let before = contents(scratch)?;
    for arguments in [
        "hello.c -o hello.c",
        "-E hello.c -o ./hello.c",
        "-c hello.c -o link",
        "-c -MD -MF hello.c hello.c",
        "-S -xc text.s",
        "-c user.c -o header.h",
        "user.c hello.c -o twin",
        "-E user.c -o text.s",
        "-fsyntax-only -Wp,-MD,header.h hello.c user.c",
        "-c hello.c -include header.h -o header.h",
        "-c hello.c -o /dev/null -fopt-info=link",
        "-fsyntax-only -fopt-info=header.h hello.c user.c",
        "-fsyntax-only -save-temps hello.c hello.i",
        "--emit=ir user.c -o header.h",
        "@words -o words",
        "-c hello.c -Wa,-al=hello.c",
        "-c hello.c -Wa,--MD,hello.c",
        "header.h -o twin",
        "-c blob.s -o twin",
    ] {
        scratch.refuses(arguments, SAME_FILE)?;
        ensure!(contents(scratch)? == before, "'{arguments}' has changed a file");
    }
    for arguments in
        ["explain user.c -o header.h", "dot user.c -o twin", "run -fopt-info=link hello.c"]
    {
        contains(&scratch.attempt(KEEL, arguments)?.with_status(1)?.stderr, SAME_FILE)?;
    }
    contains(&scratch.script("! $CC -c -xc - -o hello.c < hello.c 2>&1")?, SAME_FILE)?;
    ensure!(contents(scratch)? == before);
    Ok(())
}

fn the_linker_overwrites_no_input(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    scratch.write("outer.ld", "INCLUDE inner.ld\n")?;
    scratch.write("inner.ld", "ENTRY(main) INPUT(hello.o)\n")?;
    scratch.write("versions", "{ global: *; };\n")?;
    scratch.script("$CC -c -fPIC hello.c; ar rc libh.a hello.o; $CC -shared hello.o -o libh.so; ln -s libh.a link; ar rcT thin.a hello.o")?;
    let before = contents(scratch)?;
    for arguments in [
        "-L. -lh -o libh.so",
        "-static -L. -lh -o libh.a",
        "-L. -l:hello.o -o hello.o",
        "-shared hello.o -Wl,--version-script=versions -o versions",
        "hello.o -T versions -o versions",
        "hello.c -Wl,-Map,hello.c",
        "-Wl,hello.o -o hello.o",
        "-Wl,-L,.,--library=h -o libh.so",
        "thin.a -o hello.o",
        "outer.ld -o hello.o",
        "outer.ld -o inner.ld",
        "-Wl,--whole-archive,libh.a,--no-whole-archive -o link",
    ] {
        scratch.refuses(arguments, "same as")?;
        ensure!(contents(scratch)? == before, "'{arguments}' has changed a file");
    }
    scratch.script("$CC outer.ld -o main; $CC outer.ld -o main")?;
    scratch
        .keelcc("-shared -Wl,-soname,libh.so -L. -Wl,-Bstatic -lh -Wl,-Bdynamic -o libh.so")
        .map(drop)
}

fn links_pipes_and_devices_are_written_through(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    scratch.script(
        "mkdir out; ln -s real.o out/link.o; ln -s out/link.o chain.o; ln -s a.out program; mkfifo pipe
         $CC -c hello.c -o chain.o; $CC out/real.o -o program
         test -L chain.o -a -L out/link.o -a -L program
         cat pipe > piped.o & $CC -c hello.c -o pipe; wait; cmp piped.o out/real.o
         cat pipe > piped & $CC piped.o -o pipe; wait; chmod +x piped; ./piped
         cat pipe > rule & $CC -c hello.c -MD -MF pipe; wait; grep -q stdio.h rule
         test -p pipe
         echo older > kept; ln -s kept latest; $CC hello.c -o latest; ./latest; grep -qx older kept
         { $CC -S hello.c -o /dev/stdout; echo last; } >> text; grep -q main: text; grep -q last text
         $CC hello.c -o /dev/null",
    )?;
    scratch.prints("hello\n")
}

fn a_failure_leaves_what_a_link_leads_to(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "large.c",
        "char table[100000] = {1}; int absent(void); int main(void) { absent(); }",
    )?;
    scratch.write("real", "earlier")?;
    symlink("real", scratch.path("link"))?;
    scratch.script("(ulimit -f 20; ! $CC -c large.c -o link); ln -s new dangling")?;
    scratch.script("! $CC large.c -o dangling; ! $CC large.c -o link")?;
    ensure!(scratch.read("real")? == b"earlier");
    ensure!(scratch.files()? == ["dangling", "large.c", "real"]);
    Ok(())
}

fn little_address_space_is_enough(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    let function = |n| format!("int f{n}(int x) {{ return x * {n} + x / 7; }}\n");
    scratch.write("many.c", (0..2000).map(function).collect::<String>())?;
    scratch.write("deep.c", format!("int x = {}1{};", "(".repeat(9000), ")".repeat(9000)))?;
    scratch
        .write("macros.c", format!("#define F(x) x\n{}1{}", "F(".repeat(9000), ")".repeat(9000)))?;
    contains(
        &scratch.script("ulimit -v 200000; $CC -E macros.c 2>&1 || test $? = 1")?,
        "deeper than the limit",
    )?;
    for limit in ["-v 200000", "-v 700000", "-d 200000"] {
        scratch.script(&format!("ulimit {limit}; $CC -O2 -g hello.c many.c"))?;
        scratch.prints("hello\n")?;
        let message =
            scratch.script(&format!("ulimit {limit}; $CC -c deep.c 2>&1 || test $? = 1"))?;
        contains(&message, "nesting is deeper than the limit")?;
    }
    Ok(())
}
