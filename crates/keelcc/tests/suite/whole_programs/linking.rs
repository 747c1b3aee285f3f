//! The same links with each linker, of objects with and without code.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::packages;
use xtask::targets::Target;

use super::{compile, letter_of, prints, says};
use crate::support::{KEELCC, Scratch, targets, test_on};

/// Gets the options for every command.
type Case = fn(&Scratch, &str) -> Result<()>;

const CASES: &[(&str, Case)] = &[
    ("archives_give_only_what_is_needed", archives_give_only_what_is_needed),
    ("other_objects_see_what_they_use", other_objects_see_what_they_use),
    ("weak_common_and_aliased_symbols", weak_common_and_aliased_symbols),
    ("a_library_exports_the_same", a_library_exports_the_same),
    ("a_program_exports_what_libraries_need", a_program_exports_what_libraries_need),
    ("options_and_scripts_name_symbols", options_and_scripts_name_symbols),
    ("assembly_names_symbols", assembly_names_symbols),
    ("objects_are_joined", objects_are_joined),
    ("lists_name_inputs", lists_name_inputs),
    ("generated_calls_reach_archives", generated_calls_reach_archives),
    ("two_definitions_are_an_error", two_definitions_are_an_error),
];

pub fn tests() -> Vec<Trial> {
    let of_host = ["gold", "lld", "mold"].map(|linker| (Target::host(), linker));
    let mut trials = Vec::new();
    for (target, linker) in targets().into_iter().map(|target| (target, "bfd")).chain(of_host) {
        for &(name, case) in CASES {
            let name = format!("whole_programs::{linker}::{name}");
            trials.push(test_on(target, &name, &packages::linkers(), move |scratch| {
                let mut kinds = ["", "-ffat-lto-objects"].into_iter();
                kinds.try_for_each(|kind| case(scratch, &format!("-flto {kind} -fuse-ld={linker}")))
            }));
        }
    }
    trials
}

fn archives_give_only_what_is_needed(scratch: &Scratch, lto: &str) -> Result<()> {
    let announce = |text| {
        format!("__attribute__((constructor)) static void start(void) {{ printf(\"{text} \"); }}")
    };
    compile(scratch, lto, &[
        ("main.c", "int first(void), plain(void), by_dead_code(void); int unused(void) { return by_dead_code(); }
            int main(void) { printf(\"%d\", first() + plain()); }"),
        ("first.c", "int second(void); int first(void) { return second() + 1; }"),
        ("second.c", "int second(void) { return 10; }"),
        ("spare.c", &(announce("spare") + "int spare(void) { return 1; }")),
        ("plain.c -fno-lto", "int last(void); int plain(void) { return last(); }"),
        ("last.c", "int last(void) { return 100; }"),
        ("dead.c -fno-lto", &(announce("dead") + "int by_dead_code(void) { return 1; }")),
    ])?;
    let members = "second.o last.o first.o spare.o plain.o dead.o";
    scratch.tool("ar", &format!("rcs libparts.a {members}"))?;
    scratch.tool("ar", &format!("rcsT libthin.a {members}"))?;
    for archive in [
        "libparts.a",
        "-L. -lparts",
        "-L . -l thin",
        "-L. -l:libparts.a -static",
        "libparts.a libparts.a",
    ] {
        prints(scratch, &format!("{lto} main.o {archive}"), "dead 111")?;
        ensure!(letter_of(scratch, "a.out", "second")?.is_none(), "with {archive}");
    }
    prints(
        scratch,
        &format!("{lto} main.o -Wl,--whole-archive libparts.a -Wl,--no-whole-archive"),
        "spare dead 111",
    )?;
    prints(
        scratch,
        &format!("{lto} main.o -u spare libparts.a -s -Wl,--gc-sections"),
        "spare dead 111",
    )
}

fn other_objects_see_what_they_use(scratch: &Scratch, lto: &str) -> Result<()> {
    compile(scratch, lto, &[
        ("main.c", "int twice(int), from_gcc(void); int count = 3, constant = 4; __thread int own = 5;
            int main(void) { int sum = from_gcc(); printf(\"%d\", sum + twice(count) + own + constant); }"),
        ("twice.c", "int twice(int n) { return 2 * n; } int by_unused(void) { return 1; }"),
    ])?;
    scratch.write("gcc.c", "extern int count; extern __thread int own; int twice(int), by_unused(void);
        int from_gcc(void) { count = 100; own = 1000; return twice(10000); } int unused(void) { return by_unused(); }")?;
    scratch.tool("gcc", "-O2 -ffunction-sections -c gcc.c")?;
    prints(scratch, &format!("{lto} main.o gcc.o twice.o"), "21204")?;
    ensure!(letter_of(scratch, "a.out", "constant")?.is_none());
    ensure!(letter_of(scratch, "a.out", "twice")?.is_some());
    Ok(())
}

fn weak_common_and_aliased_symbols(scratch: &Scratch, lto: &str) -> Result<()> {
    let weak = |name: &str, result: u8| {
        format!("__attribute__((weak)) int {name}(void) {{ return {result}; }}\n")
    };
    let first = [weak("by_ir", 1), weak("by_code", 1), weak("earliest", 1)].concat()
        + "int own(void) __attribute__((alias(\"by_ir\"))); int shared[2], set;";
    compile(scratch, &format!("{lto} -fcommon"), &[
        ("main.c", "int by_ir(void), by_code(void), earliest(void), between(void), own(void), absent(void) __attribute__((weak));
            extern int shared[], set; int after = 7;
            int main(void) { shared[99] = 9; printf(\"%d%d%d%d%d%d%d%d\", by_ir(), by_code(), earliest(), between(), own(), !absent, set, after); }"),
        ("first.c", &first),
        ("code.c -fno-lto", &(weak("between", 3) + "int by_code(void) { return 3; }")),
        ("last.c", &[&weak("earliest", 2), &weak("between", 2), "int by_ir(void) { return 2; } int shared[100], set = 5;"].concat()),
    ])?;
    prints(
        scratch,
        &format!("{lto} -Wno-lto-type-mismatch main.o first.o code.o last.o"),
        "23131157",
    )
}

fn a_library_exports_the_same(scratch: &Scratch, lto: &str) -> Result<()> {
    compile(
        scratch,
        &format!("{lto} -fPIC"),
        &[
            (
                "api.c",
                "int helper(void), hidden(void), hook(void), old(void), excluded(void);
            int api(void) { return helper() + hidden() + hook() + excluded(); }",
            ),
            (
                "helper.c",
                "int helper(void) { return 1; } int hook(void) { return 10; }
            __attribute__((visibility(\"hidden\"))) int hidden(void) { return 100; }",
            ),
            ("excluded.c", "int excluded(void) { return 0; }"),
            (
                "versions.c",
                "int helper(void); __attribute__((symver(\"old@@V1\"))) int old_1(void) { return helper(); }",
            ),
            (
                "main.c",
                "int api(void), old(void); int hook(void) { return 20; } int main(void) { printf(\"%d\", api() + old()); }",
            ),
        ],
    )?;
    scratch.tool("ar", "rcs libexcluded.a excluded.o")?;
    scratch.write("exports", "V1 { global: api; hook; old; excl*; local: *; };")?;
    let options = "-Wl,--version-script=exports,--exclude-libs=libexcluded.a";
    scratch.keelcc(&format!(
        "{lto} -shared {options} api.o helper.o versions.o libexcluded.a -o libapi.so"
    ))?;
    for (symbol, is_exported) in
        [("api", true), ("hook", true), ("old", true), ("helper", false), ("hidden", false)]
    {
        ensure!(letter_of(scratch, "-D libapi.so", symbol)?.is_some() == is_exported, "{symbol}");
    }
    ensure!(letter_of(scratch, "libapi.so", "hidden")?.is_none());
    prints(scratch, &format!("{lto} main.o ./libapi.so"), "122")
}

fn a_program_exports_what_libraries_need(scratch: &Scratch, lto: &str) -> Result<()> {
    compile(
        scratch,
        lto,
        &[
            (
                "plugin.c -fno-lto -fPIC",
                "int callback(void); int plugin(void) { return callback(); }",
            ),
            (
                "main.c",
                "int plugin(void); int callback(void) { return 7; } int by_name(void) { return 8; }
            int main(void) { printf(\"%d\", plugin()); }",
            ),
        ],
    )?;
    scratch.keelcc("-shared plugin.o -o libplugin.so")?;
    for (options, has_all) in
        [("", false), ("-rdynamic", true), ("-no-pie -Wl,--export-dynamic", true)]
    {
        prints(scratch, &format!("{lto} {options} main.o ./libplugin.so"), "7")?;
        ensure!(letter_of(scratch, "-D a.out", "by_name")?.is_some() == has_all, "with {options}");
    }
    Ok(())
}

fn options_and_scripts_name_symbols(scratch: &Scratch, lto: &str) -> Result<()> {
    compile(
        scratch,
        lto,
        &[
            (
                "main.c",
                "int wrapped(void), other_name(void), by_script(void);
            int main(void) { printf(\"%d\", wrapped() + other_name() + by_script()); }",
            ),
            (
                "wrapper.c",
                "int __real_wrapped(void); int __wrap_wrapped(void) { return __real_wrapped() + 1; }",
            ),
            ("wrapped.c", "int wrapped(void) { return 1; }"),
            (
                "named.c",
                "int named(void) { return 30; } int in_script(void) { return 400; }
            __attribute__((externally_visible)) int visible(void) { return 0; }",
            ),
        ],
    )?;
    scratch.write("names.ld", "by_script = in_script;")?;
    let options = "-Wl,--wrap=wrapped -Wl,--defsym,other_name=named names.ld";
    prints(scratch, &format!("{lto} main.o wrapper.o wrapped.o named.o {options}"), "432")?;
    ensure!(letter_of(scratch, "a.out", "visible")?.is_some());
    Ok(())
}

fn assembly_names_symbols(scratch: &Scratch, lto: &str) -> Result<()> {
    let address = |name| {
        format!(
            "asm(\".pushsection .data\\n.balign 8\\n.globl to_{name}\\nto_{name}: .quad {name}\\n.popsection\");"
        )
    };
    let labelled = |name| {
        format!(
            "__attribute__((noinline)) int {name}(void) {{ asm volatile(\"same_label: nop\"); return 0; }}"
        )
    };
    let own_static = "static int same __attribute__((used)) = 20;";
    compile(scratch, lto, &[
        ("main.c", "extern int *to_global, *to_same; int one(void), two(void); static volatile int same = 300; int global = 1;
            int main(void) { ++*to_global; printf(\"%d\", global + *to_same + same + one() + two()); }"),
        ("outside.c", &[&address("global"), own_static, &address("same")].concat()),
        ("one.c", &labelled("one")),
        ("two.c", &labelled("two")),
    ])?;
    prints(scratch, &format!("{lto} main.o outside.o one.o two.o"), "322")?;
    let said = scratch.attempt(KEELCC, "-O2 -flto -fopt-info-missed -c one.c")?.stderr;
    says(&said, "compiled 'one.c' by itself...named label")
}

fn lists_name_inputs(scratch: &Scratch, lto: &str) -> Result<()> {
    compile(
        scratch,
        lto,
        &[
            (
                "main.c",
                "int part(void); int main(void) { printf(\"line\\n\"); printf(\"%d\", part()); }",
            ),
            ("part.c", "int part(void) { return 7; }"),
            ("own.c", "int puts(const char *text) { return printf(\"own %s \", text); }"),
        ],
    )?;
    scratch.tool("ar", "rcs libpart.a part.o")?;
    scratch.write("libboth.so", "/* a list */ GROUP ( libpart.a, -lm )")?;
    scratch.write("input.ld", "INPUT(part.o)")?;
    scratch.write("words", "-L. -lpart")?;
    for inputs in ["-L. -lboth", "input.ld", "-Wl,@words"] {
        prints(scratch, &format!("{lto} main.o own.o {inputs}"), "own line 7")?;
        ensure!(letter_of(scratch, "a.out", "part")?.is_none(), "with {inputs}");
    }
    scratch.keelcc(&format!("{lto} main.o libpart.a -Wl,--dependency-file=rule"))?;
    let rule = String::from_utf8(scratch.read("rule")?)?;
    says(&rule, "a.out: main.o libpart.a ")?;
    ensure!(!rule.contains("lto.o"), "{rule}");
    Ok(())
}

fn objects_are_joined(scratch: &Scratch, lto: &str) -> Result<()> {
    compile(
        scratch,
        lto,
        &[
            (
                "main.c",
                "int outer(void), hidden(void); int main(void) { printf(\"%d\", outer() + hidden()); }",
            ),
            (
                "outer.c",
                "int inner(void); int outer(void) { return inner() + 1; } __attribute__((weak)) int both;",
            ),
            (
                "inner.c",
                "int inner(void) { return 10; } __attribute__((weak)) int both;
            __attribute__((visibility(\"hidden\"))) int hidden(void) { return 100; }",
            ),
        ],
    )?;
    scratch.keelcc(&format!("{lto} -r outer.o inner.o -o joined.o"))?;
    scratch.keelcc("-O2 -c main.c -o plain.o")?;
    scratch.tool("gcc", "plain.o joined.o")?;
    ensure!(scratch.execute()? == "111");
    scratch.tool("ld", "-r outer.o inner.o -o joined.o")?;
    prints(scratch, &format!("{lto} main.o joined.o"), "111")
}

fn generated_calls_reach_archives(scratch: &Scratch, lto: &str) -> Result<()> {
    compile(
        scratch,
        lto,
        &[
            (
                "main.c",
                "volatile unsigned __int128 six = 6; int main(void) { printf(\"%d\", (int)(six / six)); }",
            ),
            (
                "divide.c",
                "int answer(void); unsigned __int128 __udivti3(unsigned __int128 a, unsigned __int128 b) { return answer(); }",
            ),
            ("answer.c", "int answer(void) { return 42; }"),
        ],
    )?;
    scratch.tool("ar", "rcs libown.a divide.o answer.o")?;
    prints(scratch, &format!("{lto} main.o libown.a"), "42")?;
    scratch.keelcc("-O2 -c divide.c")?;
    scratch.tool("ar", "rcs libplain.a divide.o")?;
    prints(scratch, &format!("{lto} main.o answer.o libplain.a"), "42")
}

fn two_definitions_are_an_error(scratch: &Scratch, lto: &str) -> Result<()> {
    compile(
        scratch,
        lto,
        &[
            ("main.c", "int twice(void); int main(void) { printf(\"%d\", twice()); }"),
            ("first.c", "int twice(void) { return 1; }"),
            ("second.c", "int twice(void) { return 2; }"),
            ("code.c -fno-lto", "int twice(void) { return 3; }"),
        ],
    )?;
    let target = scratch.target.option();
    for inputs in
        ["main.o first.o second.o", "code.o main.o first.o", "main.o first.o code.o", "main.o"]
    {
        let ran = scratch.attempt(KEELCC, &format!("{target} {lto} {inputs}"))?.with_status(1)?;
        says(&ran.stderr, "twice")?;
    }
    prints(scratch, &format!("{lto} main.o second.o first.o -Wl,-z,muldefs"), "2")?;
    prints(scratch, &format!("{lto} main.o code.o first.o -Wl,-z,muldefs"), "3")
}
