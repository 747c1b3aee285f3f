//! The hardening options stop the faults that they are for, and leave other programs alone.

use anyhow::{Result, ensure};
use xtask::targets::X86_64;

use super::{contains, trials};
use crate::support::{Scratch, targets};

trials! {
    on targets();
    the_stack_protector_stops_an_overflow,
    fortified_calls_stop_an_overflow,
    the_guard_is_left_in_no_register,
    large_frames_are_probed,
    indirect_branches_find_their_marks,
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
