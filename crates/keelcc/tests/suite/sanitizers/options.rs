//! The sanitizers' options, and their objects among gcc's.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::directives::matches;
use crate::support::{KEELCC, Ran, Scratch, test};

const OVERFLOW: &str = "int puts(const char *);\nint main(int count, char **words) { count += 2147483647; puts(\"on\"); }";

pub fn tests() -> Vec<Trial> {
    vec![
        test("sanitizers::an_embedder_needs_one_option", an_embedder_needs_one_option),
        test("sanitizers::a_fault_recovers_ends_or_traps", a_fault_recovers_ends_or_traps),
        test("sanitizers::bad_options_are_refused", bad_options_are_refused),
        test("sanitizers::a_report_begins_at_its_own_place", a_report_begins_at_its_own_place),
        test("sanitizers::macros_and_headers_tell_of_them", macros_and_headers_tell_of_them),
        test("sanitizers::objects_mix_with_gccs", objects_mix_with_gccs),
        test("sanitizers::parameters_choose_the_checks", parameters_choose_the_checks),
        test("sanitizers::a_fuzzer_is_told_what_runs", a_fuzzer_is_told_what_runs),
        test("sanitizers::a_debugger_finds_protected_locals", a_debugger_finds_protected_locals),
    ]
}

fn says(text: &str, pattern: &str) -> Result<()> {
    ensure!(matches(pattern, &text.replace('\n', " ")), "no '{pattern}' in:\n{text}");
    Ok(())
}

fn build_and_run(scratch: &Scratch, arguments: &str) -> Result<Ran> {
    scratch.keelcc(arguments)?;
    scratch.execute_in(scratch.dir(), &[])
}

fn an_embedder_needs_one_option(scratch: &Scratch) -> Result<()> {
    let source = "keel 1\nfunction @main(%count: i32) -> i32 {\n$pair = slot size 8 align 4 named \"pair\" line 7\n\
        store i64 $pair, 0\n%index = sext i32 %count to i64\n%offset = mul i64 %index, 8\n\
        %place = ptr_add $pair, %offset\n%item = load i32 %place\nreturn %item\n}\n";
    let mut options = keel_backend::Options::default();
    options.optimizer.sanitizer = Some(keel_backend::Sanitizer::Address);
    let mut module = keel_backend::ir::text::parse(source.as_bytes())?;
    scratch.write(
        "a.o",
        keel_backend::compile(&mut module, &keel_backend::Machine::host()?, &options)?.bytes,
    )?;
    let ran = build_and_run(scratch, "-fsanitize=address a.o")?.with_status(1)?;
    says(&ran.stderr, "stack-buffer-overflow...'pair' (line 7)")
}

fn a_fault_recovers_ends_or_traps(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", OVERFLOW)?;
    for options in
        ["", "-static-libubsan", "-static", "-fno-sanitize-recover -fsanitize-recover=undefined"]
    {
        let ran = build_and_run(scratch, &format!("-fsanitize=undefined {options} a.c"))?
            .with_status(0)?;
        says(&ran.stderr, "a.c:2:...signed integer overflow: 1 + 2147483647")?;
    }
    let ran = build_and_run(scratch, "-fsanitize=undefined -fno-sanitize-recover=all a.c")?
        .with_status(1)?;
    ensure!(ran.stdout.is_empty() && ran.stderr.contains("overflow"));
    for options in ["-fsanitize-trap=undefined", "-fsanitize-undefined-trap-on-error"] {
        let ran = build_and_run(scratch, &format!("-O2 -fsanitize=undefined {options} a.c"))?;
        ensure!(ran.status != Some(0) && ran.stdout.is_empty() && !ran.stderr.contains("overflow"));
        ensure!(!scratch.tool("readelf", "-d a.out")?.contains("ubsan"));
    }
    let ran =
        build_and_run(scratch, "-fsanitize=undefined -fno-sanitize=signed-integer-overflow a.c")?;
    ensure!(ran.with_status(0)?.stderr.is_empty());
    Ok(())
}

/// The reports of these accesses end in the same instructions.
fn a_report_begins_at_its_own_place(scratch: &Scratch) -> Result<()> {
    let source = "void *malloc(unsigned long);\nint main(int count, char **words) {\n\
        long *block = malloc(8), *volatile past = block + 1, *pointer = past;\n\
        if (count == 1) return *pointer + 1;\n\
        if (count == 2) return *pointer * 3 + *block;\n\
        return *pointer >> count;\n}\n";
    scratch.write("a.c", source)?;
    let path = scratch.path("a.c");
    for options in ["-O1", "-O2 -fno-plt", "-Os -fno-plt -gdwarf-4"] {
        scratch.keelcc(&format!("-g -fsanitize=address {options} {path}"))?;
        for (line, words) in [(4, &[][..]), (5, &["a"]), (6, &["a", "b"])] {
            let ran = scratch.execute_in(scratch.dir(), words)?.with_status(1)?;
            says(&ran.stderr, &format!("heap-buffer-overflow {path}:{line} in main"))?;
        }
    }
    Ok(())
}

fn bad_options_are_refused(scratch: &Scratch) -> Result<()> {
    scratch.write("a.c", OVERFLOW)?;
    for (options, message) in [
        ("-fsanitize=adress", "no sanitizer 'adress'; did you mean 'address'?"),
        ("-fsanitize=", "needs a list"),
        ("-fsanitize=all", "not all"),
        ("-fsanitize=hwaddress", "not supported"),
        ("-fsanitize=address,thread", "cannot go with"),
        ("-fsanitize=pointer-compare", "needs '-fsanitize=address'"),
        ("-fsanitize=address -static", "'-static' cannot go with"),
        ("-fsanitize=address -fasan-shadow-offset=0x1000", "needs '-fsanitize=kernel-address'"),
        ("-fsanitize=address --target=sparc64-linux-gnu", "has no runtime"),
        ("-fsanitize-recover=thread", "cannot recover"),
        ("-fsanitize=address --param=asan-stak=0", "no parameter"),
        ("-fsanitize-trap=address", "cannot trap"),
        ("-fsanitize-coverage=edge", "neither"),
    ] {
        says(&scratch.attempt(KEELCC, &format!("{options} a.c"))?.with_status(1)?.stderr, message)?;
    }
    Ok(())
}

fn macros_and_headers_tell_of_them(scratch: &Scratch) -> Result<()> {
    scratch.write("empty.c", "")?;
    says(&scratch.keelcc("-fsanitize=address -E -dM empty.c")?, "__SANITIZE_ADDRESS__ 1")?;
    says(&scratch.keelcc("-fsanitize=thread -E -dM empty.c")?, "__SANITIZE_THREAD__ 1")?;
    ensure!(
        !scratch
            .keelcc("-fsanitize=address -fno-sanitize=all -E -dM empty.c")?
            .contains("SANITIZE")
    );
    let source = "#include <sanitizer/asan_interface.h>\n#include <sanitizer/lsan_interface.h>\n\
        long pool[8];\nint main(int count, char **words) { ASAN_POISON_MEMORY_REGION(pool, 32); return pool[count]; }";
    scratch.write("a.c", source)?;
    for options in ["", "-static-libasan"] {
        let ran =
            build_and_run(scratch, &format!("-fsanitize=address {options} a.c"))?.with_status(1)?;
        says(&ran.stderr, "use-after-poison")?;
    }
    Ok(())
}

/// Each compiler's code must respect the red zones of the other's, also across a shared library.
fn objects_mix_with_gccs(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "reader.c",
        "int table[3] = {1};\nint read_at(int *items, int index) { return items[index]; }",
    )?;
    let main = "int read_at(int *, int), own[3];\nextern int table[];\nint main(int count, char **words) {\n\
        int local[3] = {0}, *all[] = {0, local, own};\nreturn read_at(all[count], 3) + table[2]; }";
    scratch.write("main.c", main)?;
    for (reader, main) in [(KEELCC, "gcc"), ("gcc", KEELCC)] {
        scratch.run(reader, "-O1 -g -fsanitize=address -fPIC -shared reader.c -o libreader.so")?;
        scratch.run(
            main,
            &format!("-O1 -g -fsanitize=address main.c {}", scratch.path("libreader.so")),
        )?;
        for (arguments, report) in [
            (&[][..], "stack-buffer-overflow...read_at...reader.c:2...'local' (line 4)"),
            (
                &["x"],
                "global-buffer-overflow...reader.c:2...0 bytes to the right of global variable 'own'",
            ),
        ] {
            says(&scratch.execute_in(scratch.dir(), arguments)?.with_status(1)?.stderr, report)?;
        }
    }
    Ok(())
}

fn parameters_choose_the_checks(scratch: &Scratch) -> Result<()> {
    let source = "__attribute__((section(\"mine\"))) int placed[2]; int global[2]; void use(void *);\n\
        int f(int *p, volatile int *q, int n) { { char b[600], v[n]; use(b), use(v); } *q = 1; return *p; }";
    scratch.write("a.c", source)?;
    let address = "-fsanitize=address";
    for (base, option, name, is_there_before) in [
        (address, "--param=asan-stack=0", "__asan_stack_malloc", true),
        (address, "--param=asan-use-after-return=0", "__asan_stack_malloc", true),
        (address, "--param=asan-instrument-allocas=0", "__asan_alloca_poison", true),
        (address, "--param=asan-globals=0", "__asan_register_globals", true),
        (address, "--param=asan-instrument-reads=0", "__asan_report_load4", true),
        (address, "--param=asan-instrument-writes=0", "__asan_report_store4", true),
        (address, "--param=asan-instrumentation-with-call-threshold=0", "__asan_load4", false),
        (address, "-fno-sanitize-address-use-after-scope", "__asan_set_shadow_f8", true),
        (address, "-fsanitize-sections=mi*", "__odr_asan.placed", false),
        (address, "-fsanitize-recover=address", "__asan_report_load4_noabort", false),
        (address, "-fno-sanitize=address -fsanitize=kernel-address", "__asan_init", true),
        (
            "-fsanitize=kernel-address --param=asan-instrumentation-with-call-threshold=99",
            "-fasan-shadow-offset=0x123450",
            "1193040",
            false,
        ),
        (
            "-fsanitize=thread",
            "--param=tsan-instrument-func-entry-exit=0",
            "__tsan_func_entry",
            true,
        ),
        (
            "-fsanitize=thread",
            "--param=tsan-distinguish-volatile=1",
            "__tsan_volatile_write4",
            false,
        ),
    ] {
        let has_name = |more: &str| -> Result<bool> {
            Ok(scratch
                .keelcc(&format!("-O1 --emit=optimized-ir -o- {base} {more} a.c"))?
                .lines()
                .any(|line| {
                    line.contains(name) && (line.starts_with(' ') || name.starts_with("__odr"))
                }))
        };
        ensure!(
            has_name("")? == is_there_before && has_name(option)? != is_there_before,
            "{option}"
        );
    }
    Ok(())
}

fn a_fuzzer_is_told_what_runs(scratch: &Scratch) -> Result<()> {
    let source = r#"int printf(const char *, ...);
#define HOOK __attribute__((no_sanitize_coverage, noinline)) void
HOOK __sanitizer_cov_trace_pc(void) { printf("pc "); }
HOOK __sanitizer_cov_trace_cmp8(unsigned long a, unsigned long b) { printf("cmp8(%lu,%lu) ", a, b); }
HOOK __sanitizer_cov_trace_const_cmp4(unsigned a, unsigned b) { printf("const4(%u,%u) ", a, b); }
HOOK __sanitizer_cov_trace_cmpd(double a, double b) { printf("double(%g,%g) ", a, b); }
HOOK __sanitizer_cov_trace_switch(unsigned long value, unsigned long *cases) {
    printf("switch(%lu;%lu,%lu,%lu,%lu) ", value, cases[0], cases[1], cases[2], cases[4]);
}
volatile long one = 1, two = 2;
volatile double half = 0.5;
int main(int count, char **words) {
    if (count == 77) printf("never");
    if (one < two) printf("less ");
    if (half < 2) printf("small ");
    switch (count) { case 3: printf("a"); break; case 9: printf("b"); break; case 40: one++; }
}"#;
    scratch.write("a.c", source)?;
    for level in ["-O0", "-O2"] {
        let printed =
            build_and_run(scratch, &format!("{level} -fsanitize-coverage=trace-cmp a.c"))?.stdout;
        let expected = "const4(77,1) cmp8(1,2) less double(0.5,2) small switch(1;3,32,3,40) ";
        ensure!(printed == expected, "{printed}");
        let options = "-fsanitize-coverage=trace-pc,trace-cmp -fno-sanitize-coverage=trace-cmp";
        let printed = build_and_run(scratch, &format!("{level} {options} a.c"))?.stdout;
        says(&printed, "pc pc ...less pc ...small pc")?;
        ensure!(!printed.contains('('), "{printed}");
    }
    Ok(())
}

fn a_debugger_finds_protected_locals(scratch: &Scratch) -> Result<()> {
    let source = "__attribute__((noipa)) void stop(void *a, void *b) {}\n\
        int main(void) { int items[2] = {41, 42}; long other = 7; stop(items, &other); }";
    scratch.write("a.c", source)?;
    scratch.write("commands", "set environment ASAN_OPTIONS=detect_stack_use_after_return=1\nbreak stop\nrun\nup\ninfo locals\n")?;
    for level in ["-O0", "-O2"] {
        scratch.keelcc(&format!("{level} -g -fsanitize=address a.c"))?;
        says(
            &scratch.run("gdb-multiarch", "-nx -batch -x commands a.out")?,
            "items = {41, 42} other = 7",
        )?;
    }
    Ok(())
}
