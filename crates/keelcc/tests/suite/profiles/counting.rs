//! The counts must be exact, however control leaves and enters functions.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::targets::X86_64;

use super::{annotated, function, train};
use crate::support::{Scratch, test, test_everywhere, test_on};

/// A measured edge weighs this much for each time that it was taken.
const UNIT: u64 = keel_ir::Edge::LIKELY as u64;

pub fn tests() -> Vec<Trial> {
    let mut trials = vec![
        test("profiles::count_in_threads", count_in_threads),
        test("profiles::count_across_forks", count_across_forks),
        test("profiles::count_bodies_for_inlining", count_bodies_for_inlining),
        test("profiles::do_not_depend_on_the_level", do_not_depend_on_the_level),
        test_on(X86_64, "profiles::count_resolvers", &[], count_resolvers),
    ];
    trials.extend(test_everywhere("profiles::count_jumps_and_exits", count_jumps_and_exits));
    trials
}

/// A function must have so many calls, and edges that were taken so often.
fn expect(module: &str, name: &str, calls: u64, edges: &[u64]) -> Result<()> {
    let text = function(module, name)?;
    ensure!(text.contains(&format!(" calls {calls} ")), "not {calls} calls:\n{text}");
    let weights = text.split("weight ").skip(1);
    let number = |it: &str| it.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok();
    let mut found: Vec<u64> = weights.filter_map(number).map(|weight| weight / UNIT).collect();
    found.sort_unstable();
    ensure!(found == edges, "the edges have {found:?}, not {edges:?}:\n{text}");
    Ok(())
}

fn count_jumps_and_exits(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "#include <setjmp.h>
        #include <stdlib.h>
        static jmp_buf back;
        static volatile int turn, sum;
        void leave(int n) { if (n % 5 == 0) longjmp(back, 1); }
        void pass(int n) { leave(n); if (n & 1) sum++; }
        void finish(int n) { if (n == 23) exit(0); }
        int threaded(int n) {
            static void *const places[] = {&&one, &&two};
            goto *places[n % 3 == 0];
            one: return 1;
            two: return 2;
        }
        int unused(int n) { return n ? 1 : sum; }
        int main(void) {
            if (setjmp(back)) sum++;
            for (;;) { turn++; sum += threaded(turn); finish(turn); pass(turn); }
        }";
    train(scratch, SOURCE, "")?;
    scratch.execute()?;
    let module = annotated(scratch, "")?;
    expect(&module, "leave", 44, &[8, 36])?;
    expect(&module, "pass", 44, &[18, 18])?;
    expect(&module, "finish", 46, &[2, 44])?;
    expect(&module, "threaded", 46, &[14, 32])?;
    expect(&module, "unused", 0, &[])?;
    expect(&module, "main", 2, &[2, 8])?;
    scratch.write("a.kir", &module)?;
    let again = scratch.keelcc("--emit=ir a.kir")?;
    ensure!(function(&again, "main")? == function(&module, "main")?, "{again}");
    scratch.keelcc("-O2 -fkeel-verify -fprofile-use -Werror -c a.c")?;
    scratch.keelcc("a.o")?;
    scratch.execute().map(drop)
}

fn count_in_threads(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "#include <pthread.h>
        static _Thread_local volatile int sum;
        void step(int n) { if (n % 4 == 0) sum += 100 / (n + 1); }
        void (*volatile stepper)(int) = step;
        void *work(void *unused) { for (int i = 0; i < 20000; i++) stepper(i); return 0; }
        int main(void) {
            pthread_t threads[4];
            for (int i = 0; i < 4; i++) pthread_create(threads + i, 0, work, 0);
            for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
        }";
    train(scratch, SOURCE, "-pthread")?;
    expect(&annotated(scratch, "-pthread")?, "step", 80_000, &[20_000, 60_000])?;
    std::fs::remove_file(scratch.path("a.gcda"))?;
    train(scratch, SOURCE, "-pthread -fprofile-update=single")?;
    scratch.keelcc("-O2 -pthread -fprofile-use -fprofile-correction -fkeel-verify -c a.c").map(drop)
}

fn count_across_forks(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "#include <sys/wait.h>
        #include <unistd.h>
        volatile int sum;
        void step(int n) { if (n < 3) sum++; }
        int main(void) {
            step(0);
            if (fork() == 0) { step(1); step(5); return 0; }
            wait(0);
            step(2);
        }";
    train(scratch, SOURCE, "")?;
    let module = annotated(scratch, "")?;
    expect(&module, "step", 4, &[1, 3])?;
    expect(&module, "main", 1, &[1, 1])
}

fn count_bodies_for_inlining(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "#include <string.h>
        volatile int sum;
        inline void offered(int n) { if (n < 3) sum++; }
        static inline __attribute__((always_inline)) void forced(int n) { if (n < 4) sum++; }
        __attribute__((const)) int constant(int n) { return n < 2 ? n * n * n : 7; }
        __attribute__((no_profile_instrument_function)) void exempt(int n) { if (n) sum++; }
        int main(void) {
            char text[16];
            for (volatile int i = 0; i < 10; i++) {
                offered(i), forced(i), exempt(i);
                sum += constant(i) + *(char *)memset(text, 1, i + 1);
            }
        }";
    const OPTIONS: &str = "-D_FORTIFY_SOURCE=2";
    train(scratch, SOURCE, OPTIONS)?;
    let module = annotated(scratch, OPTIONS)?;
    expect(&module, "offered", 10, &[3, 7])?;
    expect(&module, "forced", 10, &[4, 6])?;
    expect(&module, "constant", 10, &[2, 8])?;
    ensure!(!function(&module, "exempt")?.contains(" calls "), "{module}");
    Ok(())
}

fn do_not_depend_on_the_level(scratch: &Scratch) -> Result<()> {
    train(scratch, &crate::coverage::program::generate(0), "-w")?;
    for options in ["-O1", "-O3 -g", "-Os -fPIC", "-O2 -fno-profile-values"] {
        scratch.keelcc(&format!(
            "{options} -fprofile-use -Werror=missing-profile -fkeel-verify -c a.c"
        ))?;
    }
    Ok(())
}

/// In a static program, a resolver runs before threads have storage, and before the library's own do.
fn count_resolvers(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "volatile int ten = 10;
        static int one(void) { return 1; }
        int helper(void) { return ten; }
        int (*volatile helping)(void) = helper;
        static int (*choose(void))(void) { return 100 / helping() == 10 ? one : 0; }
        int chosen(void) __attribute__((ifunc(\"choose\")));
        int main(void) { return chosen() - 1; }";
    train(scratch, SOURCE, "-static")?;
    expect(&annotated(scratch, "")?, "choose", 1, &[0, 1])
}
