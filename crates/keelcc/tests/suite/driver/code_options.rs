//! The options that bound what code may use or assume, and those that report on it.

use anyhow::{Result, ensure};
use xtask::targets::{AARCH64, X86_64};

use super::{contains, trials};
use crate::support::{Scratch, targets};

trials! {
    on targets();
    general_registers_suffice_for_integers,
    far_objects_are_reached,
    no_option_undoes_another_s_limit,
    fixed_registers_are_refused_where_they_are_needed,
    stack_usage_is_listed,
    options_are_recorded,
}

/// With each set of options, these macros must be as gcc has them.
fn macros_are_gccs(scratch: &Scratch, names: &str, options: &str) -> Result<()> {
    scratch.write("macros.c", names)?;
    let arguments = format!("{options} -E -P macros.c");
    let (ours, gccs) = (scratch.keelcc(&arguments)?, scratch.tool("gcc", &arguments)?);
    ensure!(ours.trim() == gccs.trim(), "with {options}: {ours}instead of {gccs}");
    Ok(())
}

fn general_registers_suffice_for_integers(scratch: &Scratch) -> Result<()> {
    let (choices, registers): (&[&str], &[&str]) = match scratch.target {
        X86_64 => {
            (&["-mgeneral-regs-only", "-mno-sse -mno-mmx -msoft-float", "-mno-sse2"], &["%xmm"])
        }
        AARCH64 => (
            &[
                "-mgeneral-regs-only",
                "-march=armv8-a+nofp",
                "-mgeneral-regs-only -mcpu=cortex-a53+crypto",
            ],
            &["\tq", " q", "\td", "\tv", " v"],
        ),
        _ => return Ok(()),
    };
    let has_vectors = |text: &str| {
        let is_numbered =
            |prefix| text.split(prefix).skip(1).any(|it| it.starts_with(char::is_numeric));
        registers.iter().any(is_numbered)
    };
    scratch.write("main.c", include_str!("integers_only.c"))?;
    scratch.write("floats.c", "int half(int n) {\n    return n * 0.5;\n}\n")?;
    ensure!(has_vectors(&scratch.keelcc("-O3 -S -o - main.c")?));
    for choice in choices {
        for level in ["-O0", "-O3 -fzero-call-used-regs=all", "-Os"] {
            let text = scratch.keelcc(&format!("{choice} {level} -S -o - main.c"))?;
            ensure!(!has_vectors(&text), "with {choice} {level}:\n{text}");
            scratch.keelcc(&format!("{choice} {level} -fkeel-verify main.c"))?;
            scratch.prints("")?;
        }
        scratch
            .refuses(&format!("{} {choice} -c floats.c", scratch.target.option()), "floats.c:2:")?;
        macros_are_gccs(
            scratch,
            "__MMX__ __SSE__ __SSE2__ _SOFT_FLOAT __ARM_FP __ARM_NEON",
            choice,
        )?;
    }
    if scratch.target == AARCH64 {
        let source = "struct big { long words[8]; }; void *place[5];\n\
            __attribute__((target(\"+crypto\"))) void more(struct big *to) { to[0] = to[1]; }\n\
            __attribute__((target(\"arch=armv8.1-a\"))) void newer(struct big *to) { to[0] = to[1]; }\n\
            int save(void) { return __builtin_setjmp(place); }\n";
        scratch.write("barred.c", source)?;
        let text = scratch.keelcc("-O2 -mgeneral-regs-only -S -o - barred.c")?;
        ensure!(!has_vectors(&text) && !text.contains(" d8"), "{text}");
    }
    let both = "struct big { long words[8]; };\n\
        static void copy(struct big *to, struct big *from) { *to = *from; }\n\
        void (*keep)(struct big *, struct big *) = copy;\n\
        __attribute__((target(\"general-regs-only\"))) void own(struct big *to) { copy(to, to + 1); to[2] = to[3]; }\n";
    scratch.write("both.c", both)?;
    let text = scratch.keelcc("-O2 -S -o - both.c")?;
    let own = text.split("own:").nth(1).and_then(|rest| rest.split(".cfi_endproc").next());
    ensure!(has_vectors(&text) && own.is_some_and(|own| !has_vectors(own)), "{text}");
    Ok(())
}

fn no_option_undoes_another_s_limit(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", "long double twice(long double x) { return x + x; }\n")?;
    if scratch.target == AARCH64 {
        let options = "-mgeneral-regs-only -march=armv8-a+other-regs -c a.c";
        scratch.refuses(&format!("{} {options}", AARCH64.option()), "no feature 'other-regs'")?;
    }
    if scratch.target != X86_64 {
        return Ok(());
    }
    scratch.refuses("-mno-fp-ret-in-387 -m80387 -c a.c", "a.c:1:")?;
    scratch
        .write("b.c", "void use(void *);\nvoid f(void) { _Alignas(16) char a[16]; use(a); }\n")?;
    let realigned = "$-16, %rsp";
    let low = scratch.keelcc("-O2 -mincoming-stack-boundary=3 -mno-stackrealign -S -o - b.c")?;
    contains(&low, realigned)?;
    let usual = scratch.keelcc("-O2 -mstackrealign -mno-stackrealign -S -o - b.c")?;
    ensure!(!usual.contains(realigned), "{usual}");
    Ok(())
}

fn far_objects_are_reached(scratch: &Scratch) -> Result<()> {
    let (far, near): (&[&str], &[&str]) = match scratch.target {
        X86_64 => (&["medium", "large"], &["small", "kernel"]),
        AARCH64 => (&["large"], &["small", "tiny"]),
        _ => (&[], &["medlow", "medany"]),
    };
    scratch.write("main.c", "static char first[5L << 29], second[5L << 29]; static int small; int puts(const char *);\n\
        __attribute__((noipa)) void mark(char *a, char *b, int *c) { a[5] = 1, b[5] = 2, *c = 3; }\n\
        int main(void) { mark(first, second, &small); puts(\"far\"); return first[5] + second[5] + small != 6; }\n")?;
    for model in far {
        for more in ["", "-save-temps"] {
            scratch.keelcc(&format!("-O2 -fno-pie -no-pie -mcmodel={model} {more} main.c"))?;
            scratch.prints("far\n")?;
        }
    }
    let names = "__code_model_small__ __code_model_kernel__ __code_model_medium__ __code_model_large__\n\
        __AARCH64_CMODEL_TINY__ __AARCH64_CMODEL_SMALL__ __AARCH64_CMODEL_LARGE__";
    let mut models = far.iter().chain(near);
    models.try_for_each(|model| {
        macros_are_gccs(scratch, names, &format!("-fno-pie -mcmodel={model}"))
    })
}

fn fixed_registers_are_refused_where_they_are_needed(scratch: &Scratch) -> Result<()> {
    scratch.write("f.c", "int g(int, int, int); int f(int a) { return g(a, 1, 2) + 1; }\n")?;
    let (register, message) = match scratch.target {
        X86_64 => ("rdx", "needs the register 'rdx'"),
        AARCH64 => ("x2", "needs the register 'x2'"),
        _ => ("o2", "cannot be set aside"),
    };
    let target = scratch.target.option();
    scratch.refuses(&format!("{target} -ffixed-{register} -c f.c"), message)?;
    scratch.refuses(&format!("{target} -ffixed-none -c f.c"), "unknown register name 'none'")
}

fn stack_usage_is_listed(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "f.c",
        "void use(void *);\nvoid fixed(void) { char bytes[1000]; use(bytes); }\n\
        void varying(int n) { char bytes[n]; use(bytes); }\n",
    )?;
    scratch.keelcc("-O2 -fstack-usage -c f.c -o out.o")?;
    let listed = String::from_utf8(scratch.read("out.su")?)?;
    let lines: Vec<Vec<&str>> = listed.lines().map(|line| line.split('\t').collect()).collect();
    let [fixed, varying] = &lines[..] else { anyhow::bail!("{listed}") };
    ensure!([fixed[0], fixed[2]] == ["f.c:2:6:fixed", "static"], "{listed}");
    ensure!([varying[0], varying[2]] == ["f.c:3:6:varying", "dynamic"], "{listed}");
    ensure!((1008..1200).contains(&fixed[1].parse::<u32>()?), "{listed}");
    scratch.keelcc("-O2 -fstack-usage -c f.c -o /dev/null")?;
    ensure!(scratch.read("f.su")? == listed.as_bytes());
    Ok(())
}

fn options_are_recorded(scratch: &Scratch) -> Result<()> {
    scratch.write("f.c", "int value;\n")?;
    for more in ["", "-save-temps"] {
        let options =
            "-O2 -g -Iinclude -DA -Wall -fPIC -ffile-prefix-map=a=b -Xlinker -mnone --param a=1";
        scratch.keelcc(&format!(
            "{options} -frecord-gcc-switches -grecord-gcc-switches {more} -c f.c"
        ))?;
        for part in ["-p .GCC.command.line", "--debug-dump=info"] {
            contains(
                &scratch.tool("readelf", &format!("{part} f.o"))?,
                " -O2 -g -fPIC --param=a=1\n",
            )?;
        }
    }
    Ok(())
}
