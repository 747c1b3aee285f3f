//! What is found across files, and what each keeps as its own.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use super::{compile, letter_of, prints, says};
use crate::support::{KEELCC, Scratch, test, test_everywhere};

pub fn tests() -> Vec<Trial> {
    let mut trials = vec![
        test("whole_programs::files_are_optimized_together", files_are_optimized_together),
        test("whole_programs::declarations_hold_in_their_files", declarations_hold_in_their_files),
        test("whole_programs::a_struct_is_not_one_within_it", a_struct_is_not_one_within_it),
        test("whole_programs::different_types_get_a_warning", different_types_get_a_warning),
        test("whole_programs::sanitizers_and_coverage_stay", sanitizers_and_coverage_stay),
    ];
    trials.extend(test_everywhere(
        "whole_programs::units_keep_their_options",
        units_keep_their_options,
    ));
    trials
        .extend(test_everywhere("whole_programs::units_keep_their_names", units_keep_their_names));
    trials
}

fn files_are_optimized_together(scratch: &Scratch) -> Result<()> {
    // Nothing defines `missing`, so the link shows that each test has been decided.
    compile(scratch, "-flto", &[
        ("main.c", "void missing(void), clear(int *); int square(int), scaled(int, int); extern int setting, untouched;
            int main(int count, char **words) {
                int other;
                untouched = 5;
                clear(&other);
                if (square(3) != 9 || setting != 4 || untouched != 5) missing();
                printf(\"%d\", scaled(count, 3) + other);
            }"),
        ("parts.c", "void missing(void); int setting = 4, untouched; int square(int n) { return n * n; } void unused(void) { missing(); }
            __attribute__((noinline)) void clear(int *p) { *p = 0; }
            __attribute__((noinline)) int scaled(int n, int by) { if (by != 3) missing(); return n * by; }"),
    ])?;
    prints(scratch, "main.o parts.o", "3")?;
    let said = scratch.attempt(KEELCC, "-fopt-info-inline main.o parts.o")?.with_status(0)?.stderr;
    says(&said, "main.c:7...inlined 'square' into 'main'")
}

fn units_keep_their_options(scratch: &Scratch) -> Result<()> {
    compile(scratch, "-flto", &[
        ("main.c -ffast-math", "int is_nan(double), grows(int), punned(int *, float *); double nan_value(void); int own_length(void);
            int main(int count, char **words) {
                union { int i; float f; } both;
                printf(\"%d%d%d%d\", is_nan(nan_value()), grows(2147483646 + count), punned(&both.i, &both.f) != 1, own_length());
            }"),
        ("nan.c", "volatile double zero; double nan_value(void) { return zero / zero; } int is_nan(double x) { return x != x; }"),
        ("wraps.c -fwrapv", "int grows(int n) { return n + 1 > n; }"),
        ("puns.c -fno-strict-aliasing -Os", "int punned(int *i, float *f) { *i = 1; *f = 2; return *i; }"),
        ("length.c -fno-builtin", "unsigned long strspn(const char *, const char *); int own_length(void) { return strspn(\"a\", \"a\"); }"),
        ("own.c -fno-lto", "unsigned long strspn(const char *a, const char *b) { return 7; }"),
    ])?;
    prints(scratch, "main.o nan.o wraps.o puns.o length.o own.o", "1017")
}

fn units_keep_their_names(scratch: &Scratch) -> Result<()> {
    let own = |name: &str, number: u8| {
        format!(
        "static volatile int same = {number}; __attribute__((noinline)) static int get(void) {{ return same; }}
        int {name}(void) {{ return get(); }}
        __attribute__((used, section(\"table\"), aligned(4))) static int entry = {number};"
    )
    };
    compile(scratch, "-flto", &[
        ("main.c", "int two(void), one(void), same = 9, shadows(void); extern int __start_table[], __stop_table[];
            inline int shared(void) { return 5; }
            int main(void) {
                printf(\"line\\n\");
                printf(\"%d%d%d%d%d \", two(), one(), same, shadows(), shared());
                for (int *entry = __start_table; entry < __stop_table; entry++) printf(\"%d\", *entry);
            }"),
        ("one.c", &own("one", 1)),
        ("two.c", &own("two", 2)),
        ("shadows.c -fno-builtin-puts -w", "int shared(void) { return 5; } __attribute__((section(\"table\"))) int last = 3;"),
        ("puts.c -w", "__attribute__((noinline)) static int puts(const char *it) { return *(volatile char *)it; } int shadows(void) { return puts(\"\\4\"); }"),
    ])?;
    prints(scratch, "main.o one.o two.o puts.o shadows.o", "line\n21945 123")
}

fn declarations_hold_in_their_files(scratch: &Scratch) -> Result<()> {
    let inline = |name: &str, result: u8| {
        format!(
            "extern inline __attribute__((gnu_inline)) int both(void) {{ return {result}; }} int {name}(void) {{ return both(); }}"
        )
    };
    compile(scratch, "-flto", &[
        ("one.c", &inline("one", 1)),
        ("two.c", &(inline("two", 2) + "int banned(void) __attribute__((error(\"here\"), noinline)); int banned(void) { return printf(\"b\"); }")),
        ("main.c", "int one(void), two(void), both(void), banned(void), hooked(void); void hook(void); static int never(void) { return 0; }
            int main(void) { if (never()) hook(); banned(); printf(\"%d%d%d%d\", one(), two(), both(), hooked()); }"),
        ("weak.c", "void hook(void) __attribute__((weak)); int hooked(void) { return hook != 0; }"),
        ("real.c -fno-lto", "int both(void) { return 9; }"),
    ])?;
    prints(scratch, "one.o two.o main.o weak.o real.o", "b1290")
}

fn a_struct_is_not_one_within_it(scratch: &Scratch) -> Result<()> {
    let source = "struct c { int z; }; struct b { int y; struct c c; }; struct a { int x; struct b b; } a;
        __attribute__((noipa)) int f(struct a *a, struct b *b) { a->b.y = 1; b->y = 2; return a->b.y; }
        int main(void) { printf(\"%d\", f(&a, &a.b)); }";
    compile(scratch, "-flto", &[("main.c", source)])?;
    prints(scratch, "main.o", "2")
}

fn different_types_get_a_warning(scratch: &Scratch) -> Result<()> {
    compile(scratch, "-flto", &[
        ("main.c", "extern int count; extern char *text; long size(int);\nextern struct pair { int a; } pair;
            extern unsigned same_size, open_array[]; extern struct opaque whole; int old_style(), takes(struct opaque *);
            int main(void) { return !&count + !&text + !size + !&pair + same_size + *open_array + old_style(0) + takes(&whole); }
            void *volatile kept[] = {&count, &text, size, &pair};"),
        ("other.c", "long count; char text[8]; long size(long n) { return n; } struct pair { int a, b; } pair;
            int same_size, open_array[3]; struct whole { int a; } whole; int old_style(int n) { return n; } int takes(void *p) { return 0; }"),
    ])?;
    let said = scratch.attempt(KEELCC, "main.o other.o")?.with_status(0)?.stderr;
    says(
        &said,
        "main.c:2:12: warning: 'count' has the type 'int' here...[-Wlto-type-mismatch] other.c:2:6: note: it is defined as 'long' here",
    )?;
    ["'text'", "'size'", "'pair'"].iter().try_for_each(|name| says(&said, name))?;
    ensure!(said.matches("warning").count() == 4, "{said}");
    scratch.keelcc("-Wno-lto-type-mismatch main.o other.o")?;
    scratch.attempt(KEELCC, "-Werror=lto-type-mismatch main.o other.o")?.with_status(1).map(drop)
}

fn sanitizers_and_coverage_stay(scratch: &Scratch) -> Result<()> {
    compile(
        scratch,
        "-flto -g",
        &[
            (
                "main.c --coverage",
                "int get(int), plain(int); int main(int count, char **words) { return count > 1 ? get(count) : plain(count); }",
            ),
            (
                "checked.c -fsanitize=address",
                "int pair[2] = {1}; int get(int at) {\nreturn pair[at]; }",
            ),
            ("plain.c", "int plain(int n) { return n - 1; }"),
        ],
    )?;
    prints(scratch, "--coverage -fsanitize=address main.o checked.o plain.o", "")?;
    says(&scratch.tool("gcov", "main.c")?, "Lines executed:100.00%")?;
    ensure!(letter_of(scratch, "a.out", "plain")?.is_none());
    let ran = scratch.execute_in(scratch.dir(), &["more"])?.with_status(1)?;
    says(&ran.stderr, "global-buffer-overflow...checked.c:3")
}
