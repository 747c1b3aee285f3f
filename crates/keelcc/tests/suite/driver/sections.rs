//! Which section holds what, and with which type and flags. The object writer and the assembler must agree.

use anyhow::{Result, ensure};

use super::{contains, trials};
use crate::support::{Scratch, targets};

trials! {
    on targets();
    a_section_s_kind_follows_its_name_and_contents,
    a_name_that_ends_in_a_comment_gives_the_flags,
    what_cannot_share_a_section_is_refused,
    constants_are_never_writable,
    strings_are_merged_and_collected,
}

impl Scratch {
    /// The section must have this type, entry size and flags, whichever way the object is made.
    fn has_section(&self, options: &str, source: &str, name: &str, expected: &str) -> Result<()> {
        self.write("s.c", format!("#define IN(name) __attribute__((section(name)))\n{source}\n"))?;
        self.keelcc(&format!("{options} -S s.c"))?;
        for input in ["s.c", "s.s"] {
            self.keelcc(&format!("{options} -Wa,--no-warn -c {input}"))?;
            let table = self.tool("readelf", "-SW s.o")?;
            let row = table.lines().find_map(|line| line.split_once(&format!(" {name} ")));
            let fields: Vec<_> = row.unwrap_or_default().1.split_whitespace().collect();
            let found = match fields[..] {
                [form, _, _, _, size, ref flags @ .., _, _, _] => {
                    [&[form, size], flags].concat().join(" ")
                }
                _ => String::new(),
            };
            ensure!(
                found == expected,
                "{source}\n{name} from {input} is not '{expected}':\n{table}"
            );
        }
        Ok(())
    }
}

fn a_section_s_kind_follows_its_name_and_contents(scratch: &Scratch) -> Result<()> {
    for (definition, name, expected) in [
        ("const int x = 1", "table", "PROGBITS 00 A"),
        ("int x", "table", "PROGBITS 00 WA"),
        ("__thread int x", "table", "PROGBITS 00 WAT"),
        ("const int x = 1", ".notes", "NOTE 00 A"),
        ("int x = 1", ".note.counter", "NOTE 00 WA"),
        ("int x", ".noinit.log", "NOBITS 00 WA"),
        ("int x", ".persistent.bss", "NOBITS 00 WA"),
        ("const int x = 1", ".data.table", "PROGBITS 00 WA"),
        ("int x = 1", ".text.patched", "PROGBITS 00 WAX"),
        ("const int x = 1", ".init", "PROGBITS 00 AX"),
        ("const long x = 1", ".ctors", "PROGBITS 00 WA"),
    ] {
        let source = format!("IN(\"{name}\") {definition};");
        scratch.has_section("-O2", &source, name, expected)?;
    }
    scratch.has_section("", "__attribute__((noinit)) int x;", ".noinit", "NOBITS 00 WA")?;
    scratch.has_section(
        "",
        "__attribute__((persistent)) int x = 1;",
        ".persistent",
        "PROGBITS 00 WA",
    )?;
    let copied =
        "__attribute__((retain)) extern int model; __attribute__((copy(model))) int x = 1;";
    scratch.has_section("", copied, ".data.x", "PROGBITS 00 WAR")?;
    let mixed = "IN(\"both\") int x = 1; IN(\"both\") int f(void) { return x; }";
    scratch.has_section("-O2", mixed, "both", "PROGBITS 00 WAX")?;
    scratch.has_section("-g", "int x;", ".debug_str", "PROGBITS 01 MS")?;

    let early = "static int ran; static void first(void) { ran = 1; }\n\
                 __attribute__((section(\".preinit_array\"))) void (*const entry)(void) = first;\n\
                 int main(void) { return !ran; }\n";
    scratch.write("early.c", early)?;
    scratch.keelcc("-O2 -c early.c")?;
    contains(&scratch.tool("readelf", "-SW early.o")?, "PREINIT_ARRAY")?;
    scratch.keelcc("early.o")?;
    scratch.prints("")
}

fn a_name_that_ends_in_a_comment_gives_the_flags(scratch: &Scratch) -> Result<()> {
    for (rest, expected) in [
        (r#",\"aw\",%nobits\n\t#"#, "NOBITS 00 WA"),
        (r#", \"ax\", @progbits //"#, "PROGBITS 00 AX"),
        (r#",\"MS\",@progbits,1 !"#, "PROGBITS 01 MS"),
        (r#",\"a\";#"#, "PROGBITS 00 A"),
        (r"\n\t#", "PROGBITS 00"),
    ] {
        scratch.has_section("", &format!("IN(\"own{rest}\") char x[4];"), "own", expected)?;
    }
    let declared =
        r#"asm(".section own,\"aw\",%nobits\n.previous"); IN("own\n#APP\n\t#") char x[4];"#;
    scratch.has_section("", declared, "own", "NOBITS 00 WA")
}

fn what_cannot_share_a_section_is_refused(scratch: &Scratch) -> Result<()> {
    for (source, message) in [
        ("IN(\"s\") int a; IN(\"s\") __thread int b;", "'b' cannot be in section s"),
        ("IN(\".tdata\") int a;", "s.c:2:18: error: 'a' cannot be in section .tdata"),
        ("IN(\".noinit\") int a = 1;", "holds only zeros"),
        ("IN(\".bss.code\") void f(void) {}", "holds only zeros"),
        ("IN(\"s\") const int a = 1; IN(\"s\") int b = 2;", "only one is constant"),
        (r#"IN("s\n.byte 1 #") int a;"#, "is not supported"),
    ] {
        scratch
            .write("s.c", format!("#define IN(name) __attribute__((section(name)))\n{source}\n"))?;
        scratch.refuses(&format!("{} -c s.c", scratch.target.option()), message)?;
    }
    Ok(())
}

fn constants_are_never_writable(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", include_str!("constants.c"))?;
    for options in ["-O0", "-O2 -fPIC", "-O2 -fdata-sections -fcommon", "-O2 -fno-pie -no-pie"] {
        scratch.keelcc(&format!("{options} -Wl,-z,relro main.c"))?;
        scratch.prints("")?;
    }
    Ok(())
}

fn strings_are_merged_and_collected(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "one.c",
        "const char *one(void) { return \"shared text\"; }\n\
                            const char *idle(void) { return \"idle text\"; }\n",
    )?;
    scratch.write("main.c", "const char *one(void);\n\
                             int main(void) { const char *volatile two = \"shared text\"; return one() != two; }\n")?;
    let holds_idle_text =
        || anyhow::Ok(scratch.read("a.out")?.windows(9).any(|it| it == b"idle text"));
    scratch.keelcc("-O2 one.c main.c")?;
    scratch.prints("")?;
    ensure!(holds_idle_text()?);
    scratch.keelcc("-O2 -ffunction-sections -fdata-sections -Wl,--gc-sections one.c main.c")?;
    scratch.prints("")?;
    ensure!(!holds_idle_text()?);
    Ok(())
}
