//! What nested functions and jumps between frames ask of the linker, and share with gcc's objects.

use anyhow::{Result, ensure};

use super::trials;
use crate::support::{Scratch, targets};

trials! {
    on targets();
    only_a_nested_functions_trampoline_makes_the_stack_executable,
    nonlocal_jumps_go_between_our_code_and_gccs,
}

const NESTED: &str = "
int (*volatile kept)(void);
int main(int count, char **words) {
    int reaching(void) { return count - 1; }
    int plain(void) { return 0; }
    kept = TAKEN;
    return reaching() + kept();
}";

fn only_a_nested_functions_trampoline_makes_the_stack_executable(scratch: &Scratch) -> Result<()> {
    scratch.write("nested.c", NESTED)?;
    for (taken, permissions) in [("plain", " RW "), ("reaching", " RWE ")] {
        for (stage, file) in [("-c", "nested.o"), ("-S", "nested.s")] {
            scratch.keelcc(&format!("-DTAKEN={taken} {stage} nested.c"))?;
            scratch.keelcc(&format!("-Wl,--no-warn-execstack {file}"))?;
            let segments = scratch.tool("readelf", "-lW a.out")?;
            let is_right = |line: &str| line.contains("GNU_STACK") && line.contains(permissions);
            ensure!(segments.lines().any(is_right), "with {taken} and {stage}:\n{segments}");
            scratch.execute()?;
        }
    }
    Ok(())
}

const SETTER: &str = "
void jump(void **buffer, int depth);
int main(void) {
    void *buffer[5];
    int rounds = 0;
    __builtin_setjmp(buffer);
    if (++rounds < 4) jump(buffer, 10);
    return rounds != 4;
}";

const JUMPER: &str = "
void jump(void **buffer, int depth) {
    if (depth == 0) __builtin_longjmp(buffer, 1);
    jump(buffer, depth - 1);
    __builtin_trap();
}";

fn nonlocal_jumps_go_between_our_code_and_gccs(scratch: &Scratch) -> Result<()> {
    scratch.write("setter.c", SETTER)?;
    scratch.write("jumper.c", JUMPER)?;
    for (ours, gccs) in [("setter", "jumper"), ("jumper", "setter")] {
        scratch.tool("gcc", &format!("-O2 -fcf-protection=none -c {gccs}.c"))?;
        scratch.keelcc(&format!("-O2 {ours}.c {gccs}.o"))?;
        scratch.execute()?;
    }
    if scratch.target == xtask::targets::X86_64 {
        // There a third register leads to the frame, and gcc's jump does not set it.
        let moving = SETTER.replace(
            "int rounds = 0;",
            "int rounds = 0; char *volatile more = __builtin_alloca(9);",
        );
        scratch.write("moving.c", moving)?;
        scratch.write(
            "wild.c",
            JUMPER.replace(
                "__builtin_longjmp",
                "__asm__(\"xor %%ebx, %%ebx\" : : : \"rbx\"); if (depth == 0) __builtin_longjmp",
            ),
        )?;
        scratch.tool("gcc", "-O2 -fcf-protection=none -c wild.c")?;
        scratch.keelcc("-O2 -mstackrealign moving.c wild.o")?;
        scratch.execute()?;
    }
    // In one unit, both routines are local symbols, which the global offset table cannot tell apart.
    scratch.write("both.c", format!("{SETTER}{JUMPER}"))?;
    scratch.keelcc("-O2 -fPIC -fno-plt both.c")?;
    scratch.execute()?;
    Ok(())
}
