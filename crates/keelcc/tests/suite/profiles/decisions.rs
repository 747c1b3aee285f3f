//! What a profile makes the optimizer do, that it would not do without one.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use super::{function, train};
use crate::support::{KEELCC, Scratch, test, test_everywhere};

pub fn tests() -> Vec<Trial> {
    let mut trials = vec![
        test("profiles::inline_hot_calls", inline_hot_calls),
        test("profiles::place_functions", place_functions),
        test("profiles::unroll_hot_loops", unroll_hot_loops),
        test("profiles::agree_on_what_is_hot", agree_on_what_is_hot),
        test("profiles::keep_what_programs_count_on", keep_what_programs_count_on),
        test("profiles::set_cold_code_aside", set_cold_code_aside),
        test("profiles::spare_definitions_whose_copies_ran", spare_definitions_whose_copies_ran),
        test("profiles::follow_tangled_loops", follow_tangled_loops),
        test("profiles::keep_weights_through_passes", keep_weights_through_passes),
    ];
    trials.extend(test_everywhere("profiles::reach_across_files", reach_across_files));
    trials.extend(test_everywhere("profiles::guess_values", guess_values));
    trials
}

/// Trains, builds with the profile, and checks that the program prints the same. Gives the remarks.
fn remarks(scratch: &Scratch, source: &str) -> Result<String> {
    let expected = train(scratch, source, "")?;
    let options = "-O2 -fprofile-use -fkeel-verify -fopt-info-all -c a.c";
    let ran = scratch.attempt(KEELCC, &format!("{} {options}", scratch.target.option()))?;
    let remarks = ran.with_status(0)?.stderr;
    scratch.keelcc("a.o")?;
    ensure!(scratch.execute()? == expected, "the program prints something else");
    Ok(remarks)
}

fn has_line(remarks: &str, parts: &[&str]) -> Result<()> {
    let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
    ensure!(remarks.lines().any(has_all), "no line has {parts:?}:\n{remarks}");
    Ok(())
}

fn inline_hot_calls(scratch: &Scratch) -> Result<()> {
    let steps = "n = n * 33 ^ n >> 7;".repeat(40);
    let source = format!(
        "volatile unsigned sum;
        unsigned large(unsigned n) {{ {steps} return n; }}
        void hot(void) {{ for (int i = 0; i < 100000; i++) sum = large(sum + i); }}
        void once(void) {{ sum = large(sum) + 1; }}
        int main(int count, char **words) {{ hot(); once(); if (count > 5) sum = large(count); }}"
    );
    let remarks = remarks(scratch, &source)?;
    has_line(&remarks, &["inlined 'large' into 'hot'", "it ran 100000 times, which is hot"])?;
    has_line(&remarks, &["did not inline 'large' into 'once'", "it ran 1 times"])?;
    has_line(&remarks, &["did not inline 'large' into 'main', as the call is cold"])
}

fn place_functions(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "volatile int sum;
        __attribute__((noinline)) void busy(void) { sum++; }
        __attribute__((noinline)) void once(void) { sum++; }
        int idle(int n) { return n / 7; }
        int main(void) { once(); for (int i = 0; i < 1000; i++) busy(); }";
    remarks(scratch, SOURCE)?;
    let symbols = scratch.tool("objdump", "-t a.o")?;
    has_line(&symbols, &[".text.hot", " busy"])?;
    has_line(&symbols, &[".text\t", " once"])?;
    has_line(&symbols, &[".text.unlikely", " idle"])?;
    let is_small = |options: &str| -> Result<bool> {
        let module =
            scratch.keelcc(&format!("-O2 -fprofile-use {options} --emit=optimized-ir a.c"))?;
        Ok(function(&module, "idle")?.contains("sdiv"))
    };
    ensure!(is_small("")? && !is_small("-fprofile-partial-training")?);
    scratch.keelcc("-O2 -fprofile-use -fprofile-partial-training -c a.c")?;
    has_line(&scratch.tool("objdump", "-t a.o")?, &[".text\t", " idle"])
}

/// A loop of 100 rounds is the busiest of its own unit, and nothing beside the other's.
fn agree_on_what_is_hot(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "a.c",
        "volatile int sum; void calm(void) { for (int i = 0; i < 100; i++) sum++; }",
    )?;
    scratch.write(
        "b.c",
        "extern volatile int sum; void calm(void);
        int main(void) { calm(); for (int i = 0; i < 5000000; i++) sum++; }",
    )?;
    scratch.keelcc("-O2 -fprofile-generate -c a.c b.c")?;
    scratch.keelcc("-fprofile-generate a.o b.o")?;
    scratch.execute()?;
    for unit in ["a.c", "b.c"] {
        has_line(
            &scratch.keelcc(&format!("-O2 -fprofile-use --emit=ir {unit}"))?,
            &["hot_count 500 "],
        )?;
    }
    Ok(())
}

/// Programs do without the real definition of a small inline function, and without stack for their last calls.
fn keep_what_programs_count_on(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "volatile int sum;
        inline void undefined(int n) { sum = n * 3; sum = n ^ 5; sum = n + 7; }
        void idle(int n) { undefined(n); undefined(n + 1); }
        static int again(int);
        static int stop(int n) { return n; }
        int (*volatile steps[])(int) = {again, stop};
        __attribute__((noinline)) static int dispatch(int n) { return steps[n == 0](n); }
        static int again(int n) { return dispatch(n - 1); }
        int main(void) { return dispatch(5000000); }";
    has_line(&remarks(scratch, SOURCE)?, &["made a direct call of 'again'"])
}

fn set_cold_code_aside(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "volatile int sum;
        #define CALLED(name) __attribute__((noipa)) void name(void) { sum++; }
        CALLED(never) CALLED(often) CALLED(usual)
        __attribute__((noipa)) void choose(int n) {
            if (n != 2000 && n > 1000) never();
            if (n % 3) usual(); else often();
            sum++;
        }
        int main(void) { for (int i = 0; i < 1000; i++) choose(i); }";
    remarks(scratch, SOURCE)?;
    let assembly = scratch.keelcc("-O2 -fprofile-use -S -o- a.c")?;
    let code = assembly.split("\nchoose:").nth(1).and_then(|it| it.split(".size").next());
    let places = ["usual", "often", "never"].map(|name| code?.find(name));
    ensure!(places[0].is_some() && places.is_sorted(), "{assembly}");
    Ok(())
}

fn unroll_hot_loops(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "volatile int sum, many = 100000, few = 2;
        __attribute__((noinline)) void lengthy(int n) { for (int i = 0; i < n; i++) sum = i; }
        __attribute__((noinline)) void brief(int n) { for (int i = 0; i < n; i++) sum = i; }
        int main(void) { lengthy(many); for (int i = 0; i < 5000; i++) brief(few); }";
    let remarks = remarks(scratch, SOURCE)?;
    has_line(&remarks, &["a.c:2:", "copies of a loop's body", "which is hot"])?;
    ensure!(has_line(&remarks, &["a.c:3:", "copies of a loop's body"]).is_err(), "{remarks}");
    let without = "-O2 -fprofile-use -fno-unroll-loops -fopt-info -c a.c";
    ensure!(!scratch.attempt(KEELCC, without)?.with_status(0)?.stderr.contains("copies of a loop"));
    Ok(())
}

/// The cycle has two entries, and so is no loop to the optimizer. What follows it is rare, and yet not cold.
fn follow_tangled_loops(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "volatile int sum;
        void first(void) { sum++; }
        void last(void) { sum += sum * sum; }
        __attribute__((noinline)) void tangle(int n) {
            if (n & 1) goto middle;
            top: first();
            middle: if (--n > 0) goto top;
            last();
        }
        int main(void) { tangle(30000); tangle(20001); }";
    let remarks = remarks(scratch, SOURCE)?;
    has_line(&remarks, &["inlined 'first' into 'tangle'", "it ran 50000 times"])?;
    has_line(&remarks, &["inlined 'last' into 'tangle'", "it ran 2 times"])
}

/// Each `mark` must have the frequency that it was measured to have.
fn keep_weights_through_passes(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = "volatile int sum;
        #define APART __attribute__((noinline))
        APART void mark(void) { sum++; }
        APART void merged(int n) { if (n >= 60 && n < 80) mark(); }
        static int small(int n) { if (n < 70) { sum++; return 0; } return sum & 0 | n & 1; }
        APART void threaded(int n) { if (small(n)) mark(); }
        APART void rotated(int n) { for (int i = n % 5; i > 0; i--) mark(); }
        APART void switched(int n) {
            volatile int chosen = n < 90 ? 3 : n - 90;
            switch (chosen) {
            case 0: sum = 5; break; case 1: sum *= 3; break; case 2: sum ^= 9; break;
            case 3: mark(); case 4: sum -= 2; break; case 5: sum <<= 1; break; case 6: sum = 0;
            }
        }
        int main(void) {
            for (int i = 0; i < 100; i++) merged(i), threaded(i), rotated(i), switched(i);
        }";
    has_line(&remarks(scratch, SOURCE)?, &["tested first for the case of 91% of the runs"])?;
    let dumps = scratch.attempt(KEELCC, "-O2 -fprofile-use -fkeel-dump=tail-calls -c a.c")?.stderr;
    for (name, expected) in
        [("merged", 0.2), ("threaded", 0.15), ("rotated", 2.0), ("switched", 0.91)]
    {
        let text = function(&dumps, name)?;
        let blocks = text.split("\nb").filter(|block| block.contains("@mark"));
        let frequency = |block: &str| {
            let number = block.split("frequency ").nth(1)?.split([',', '\n']).next()?;
            number.trim().parse::<f32>().ok()
        };
        let found: f32 = blocks.filter_map(frequency).sum();
        ensure!((found - expected).abs() < 0.011, "{found}, not {expected}:\n{text}");
    }
    Ok(())
}

fn guess_values(scratch: &Scratch) -> Result<()> {
    const SOURCE: &str = r#"#include <stdio.h>
        #include <string.h>
        #define APART __attribute__((noipa))
        struct wide { long parts[3]; };
        static struct wide often(int n) { return (struct wide){{n, 1, 2}}; }
        static struct wide seldom(int n) { return (struct wide){{3, n, 4}}; }
        APART long call(struct wide callee(int), int n) { return callee(n).parts[0] + callee(1).parts[1]; }
        APART int divide(int n, int by) { return n / by + n % by; }
        APART void copy(char *to, const char *from, size_t size) { memcpy(to, from, size); }
        int main(void) {
            long sum = 0;
            for (int i = 0; i < 1000; i++) {
                char text[16] = "";
                copy(text, "abcdefghijklmno", i % 10 ? 8 : i % 13);
                sum += call(i % 10 ? often : seldom, i) + divide(i, i % 10 ? -7 : i + 1) + strlen(text);
            }
            printf("%ld\n", sum);
        }"#;
    let remarks = remarks(scratch, SOURCE)?;
    has_line(&remarks, &["made a direct call of 'often', where 900 of 1000 calls went"])?;
    has_line(&remarks, &["inlined 'often' into 'call'"])?;
    let module = super::annotated(scratch, "")?;
    has_line(function(&module, "divide")?, &["sdiv", ", -7"])?;
    has_line(function(&module, "copy")?, &["= eq ", ", 8"])?;
    let plain = super::annotated(scratch, "-fno-vpt")?;
    ensure!(!function(&plain, "divide")?.contains("-7"), "{plain}");
    Ok(())
}

/// The callee is static, and has a namesake in the file of the call.
fn reach_across_files(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "a.c",
        "static int step(int n) { return n - 1; }
        int (*volatile chosen)(int) = step;
        void choose(void);
        int main(void) {
            int sum = chosen(1);
            choose();
            for (int i = 0; i < 1000; i++) sum = chosen(sum);
            return sum != 3000;
        }",
    )?;
    scratch.write(
        "b.c",
        "static int step(int n) { return n + 3; }
        extern int (*volatile chosen)(int);
        void choose(void) { chosen = step; }",
    )?;
    for training in ["", "-flto"] {
        scratch.keelcc(&format!("-O2 -fkeel-verify -fprofile-generate {training} -c a.c b.c"))?;
        scratch.keelcc(&format!("-O2 -fkeel-verify -fprofile-generate {training} a.o b.o"))?;
        scratch.execute()?;
    }
    scratch.keelcc("-O2 -flto -fprofile-use -c a.c b.c")?;
    let link =
        format!("{} -O2 -flto -fkeel-verify -fopt-info -rdynamic a.o b.o", scratch.target.option());
    let remarks = scratch.attempt(KEELCC, &link)?.with_status(0)?.stderr;
    has_line(&remarks, &["a.c:7:", "made a direct call of 'step", "2000 of 2000 calls"])?;
    has_line(&remarks, &["a.c:7:", "inlined 'step", "it ran 2000 times"])?;
    scratch.execute().map(drop)
}

/// The link keeps only the real definition of an inline function, which the training never called.
fn spare_definitions_whose_copies_ran(scratch: &Scratch) -> Result<()> {
    const INLINE: &str = "inline int seventh(int n) { return n / 7; }";
    scratch.write(
        "a.c",
        format!("{INLINE} extern int seventh(int); int idle(int n) {{ return n / 9; }}"),
    )?;
    scratch.write(
        "b.c",
        format!("{INLINE} volatile int sum; int main(void) {{ for (int i = 0; i < 99; i++) sum = seventh(sum + i); }}"),
    )?;
    scratch.keelcc("-O2 -fprofile-generate -c a.c b.c")?;
    scratch.keelcc("-fprofile-generate a.o b.o")?;
    scratch.execute()?;
    has_line(&super::annotated(scratch, "")?, &["@seventh(", " calls 0 "])?;
    scratch.keelcc("-O2 -flto -fprofile-use -c a.c b.c")?;
    scratch.keelcc("-O2 -flto -ffunction-sections -rdynamic -Wl,-Map=map a.o b.o")?;
    let map = String::from_utf8(scratch.read("map")?)?;
    ensure!(map.contains(".text.unlikely.idle") && map.contains(".text.seventh"), "{map}");
    Ok(())
}
