//! The hardening options stop the faults that they are for, and leave other programs alone.

use anyhow::{Result, ensure};
use xtask::targets::{AARCH64, X86_64};

use super::{contains, trials};
use crate::support::{Scratch, targets};

trials! {
    on targets();
    the_stack_protector_stops_an_overflow,
    fortified_calls_stop_an_overflow,
    the_guard_is_left_in_no_register,
    large_frames_are_probed,
    indirect_branches_find_their_marks,
    branch_protection_stops_stray_jumps_and_returns,
    registers_are_cleared_on_return,
    each_dialect_finds_thread_local_data,
}

const OVERFLOWS: &str = include_str!("overflows.c");

impl Scratch {
    /// Checks that `overflows.c` may write a few bytes in this way, and is stopped if it writes more.
    fn stops(&self, way: &str, bytes: &str, message: &str) -> Result<()> {
        self.execute_in(self.dir(), &[way, "4"])?.with_status(0)?;
        let ran = self.execute_in(self.dir(), &[way, bytes])?;
        ensure!(ran.status != Some(0) && ran.stderr.contains(message), "{way} goes on: {ran:?}");
        Ok(())
    }
}

fn the_stack_protector_stops_an_overflow(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", OVERFLOWS)?;
    for (options, ways) in [
        ("-O0 -fstack-protector", "array dynamic indexed"),
        ("-O2 -fstack-protector-strong", "array dynamic indexed small"),
        ("-O2 -fstack-protector-all -fPIC -save-temps", "array small"),
        ("-Os -fstack-protector --param ssp-buffer-size=4 -static", "small"),
    ] {
        scratch.keelcc(&format!("{options} -w main.c"))?;
        ways.split(' ').try_for_each(|way| scratch.stops(way, "100", "stack smashing detected"))?;
    }
    Ok(())
}

fn the_guard_is_left_in_no_register(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", include_str!("guard_in_registers.c"))?;
    for level in ["-O0", "-O2", "-Os -fPIC"] {
        scratch.keelcc(&format!("{level} -fstack-protector-all main.c"))?;
        scratch.prints("0 0\n")?;
    }
    Ok(())
}

fn fortified_calls_stop_an_overflow(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", OVERFLOWS)?;
    for level in [2, 3] {
        scratch.keelcc(&format!("-O2 -D_FORTIFY_SOURCE={level} -w main.c"))?;
        for way in ["copy", "format", "address", "heap", "member"] {
            scratch.stops(way, "16", "buffer overflow detected")?;
        }
        scratch.execute_in(scratch.dir(), &["trailing", "100"])?.with_status(0)?;
    }
    Ok(())
}

fn large_frames_are_probed(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", include_str!("stack_clash.c"))?;
    for (options, outcome) in [
        ("-O2", "leapt\n"),
        ("-O0 -fstack-clash-protection", "stopped\n"),
        ("-O2 -fstack-clash-protection", "stopped\n"),
        ("-O2 -fstack-clash-protection -fstack-protector-strong -save-temps", "stopped\n"),
    ] {
        scratch.keelcc(&format!("{options} -pthread main.c"))?;
        for way in ["fixed", "dynamic"] {
            contains(&scratch.execute_in(scratch.dir(), &[way])?.with_status(0)?.stdout, outcome)?;
        }
    }
    Ok(())
}

fn indirect_branches_find_their_marks(scratch: &Scratch) -> Result<()> {
    let source = "#include <setjmp.h>\nint step(int); jmp_buf back;\n\
        int table(int x) { switch (x) { case 0: step(7); case 1: step(3); case 2: step(9);\n\
                                        case 3: step(1); case 4: step(8); case 5: step(2); } return 0; }\n\
        int labels(int x) { static void *to[] = {&&a, &&b}; goto *to[x]; a: return 4; b: return 5; }\n\
        int twice(void) { return setjmp(back) + 1; }\n";
    scratch.write("main.c", source)?;
    if scratch.target != X86_64 {
        let options = format!("{} -fcf-protection -c main.c", scratch.target.option());
        return scratch.refuses(&options, "'-fcf-protection' is not supported for");
    }
    scratch.write("text.S", "#include <cet.h>\nentry: _CET_ENDBR\n")?;
    scratch.keelcc("-O2 -fcf-protection -S main.c")?;
    for input in ["main.c", "main.s"] {
        scratch.keelcc(&format!("-O2 -fcf-protection -r {input} text.S -Wa,--noexecstack"))?;
        contains(&scratch.tool("readelf", "-n a.out")?, "x86 feature: IBT, SHSTK")?;
        let code = scratch.tool("objdump", "-d a.out")?;
        contains(&code, "notrack jmp")?;
        // Four entries, two labels, and the return from `setjmp`.
        ensure!(code.matches("endbr64").count() == 7, "{code}");
    }
    Ok(())
}

fn branch_protection_stops_stray_jumps_and_returns(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", include_str!("stray_branches.c"))?;
    if scratch.target != AARCH64 {
        let options = format!("{} -mbranch-protection=standard -c main.c", scratch.target.option());
        return scratch.refuses(&options, "unrecognized");
    }
    for (kinds, features, stopped) in [
        ("none", "", ""),
        ("standard", "feature: BTI, PAC\n", "call saved"),
        ("standard -O1 -save-temps", "feature: BTI, PAC\n", "call saved"),
        ("bti", "feature: BTI\n", "call"),
        ("pac-ret+leaf", "feature: PAC\n", "saved leaf"),
    ] {
        scratch.keelcc(&format!("-O2 -mbranch-protection={kinds} -static -nostdlib main.c"))?;
        contains(&scratch.tool("readelf", "-n a.out")?, features)?;
        // Only the emulator is sure to have these checks.
        for way in ["none", "call", "saved", "leaf"].into_iter().filter(|_| !AARCH64.is_host()) {
            // A signature has few bits, so a forged one passes now and then.
            let mut runs = (0..3).map(|_| scratch.execute_in(scratch.dir(), &[way]));
            let is_stopped = runs.any(|ran| ran.is_ok_and(|ran| ran.status != Some(0)));
            ensure!(
                is_stopped == stopped.contains(way),
                "under {kinds}, {way} is stopped: {is_stopped}"
            );
        }
        let macros = format!("-mbranch-protection={kinds} -E -P macros.c");
        scratch.write("macros.c", "__ARM_FEATURE_BTI_DEFAULT __ARM_FEATURE_PAC_DEFAULT\n")?;
        ensure!(scratch.keelcc(&macros)?.trim() == scratch.tool("gcc", &macros)?.trim());
    }
    scratch.write("main.c", include_str!("unwind.c"))?;
    scratch.keelcc("-O2 -rdynamic -mbranch-protection=pac-ret+leaf main.c")?;
    scratch.prints("report\naligned\ndynamic\nsaves_registers\nmain\n")
}

fn registers_are_cleared_on_return(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", include_str!("cleared_registers.c"))?;
    if scratch.target != X86_64 && scratch.target != AARCH64 {
        scratch.write("main.c", "void f(void) {}")?;
        let options = format!("{} -fzero-call-used-regs=all -c main.c", scratch.target.option());
        return scratch.refuses(&options, "cannot clear registers");
    }
    for (name, _) in keel_ir::Zeroing::NAMED {
        let options = format!("-O2 -fzero-call-used-regs={name} main.c");
        scratch.tool("gcc", &options)?;
        let expected = scratch.execute()?;
        scratch.keelcc(&options)?;
        scratch.prints(&expected)?;
    }
    Ok(())
}

fn each_dialect_finds_thread_local_data(scratch: &Scratch) -> Result<()> {
    let dialects: &[_] = match scratch.target {
        X86_64 => &[("gnu", false), ("gnu2", true)],
        AARCH64 => &[("trad", false), ("desc", true)],
        _ => &[],
    };
    scratch.write(
        "library.c",
        "__thread int shared = 3; static __thread int own = 4;\n\
        double sum(double x) { return x + shared++ + own++; }\n",
    )?;
    scratch.write(
        "main.c",
        "extern __thread int shared; double sum(double);\n\
        int main(void) { return sum(0.5) != 7.5 || shared != 4; }\n",
    )?;
    for (dialect, has_descriptors) in dialects {
        for more in ["", "-save-temps"] {
            let options = format!("-O2 -fPIC -mtls-dialect={dialect} {more}");
            scratch.keelcc(&format!("{options} -shared library.c -o libsum.so"))?;
            let relocations = scratch.tool("readelf", "-rW libsum.so")?;
            ensure!(relocations.contains("TLSDESC") == *has_descriptors, "{relocations}");
            // The linker rewrites the sequence in an executable, in one way for each.
            for rest in ["library.c", "-L. -lsum -Wl,-rpath,$ORIGIN"] {
                scratch.keelcc(&format!("{options} main.c {rest}"))?;
                scratch.prints("")?;
            }
        }
    }
    Ok(())
}
