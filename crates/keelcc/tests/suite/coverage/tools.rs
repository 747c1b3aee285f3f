//! The options, the files, and the tools that read them.

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use xtask::packages::Package;
use xtask::targets::Target;

use crate::support::{KEEL, KEELCC, Scratch, run_in, test, test_everywhere, test_on};

const MAIN: &str = "int part(int);
int main(void) {
    int sum = 0;
    for (int i = 0; i < 5; i++)
        sum += part(i);
    return sum != 2;
}
";
const PART: &str = "int part(int n) {
    if (n % 2)
        return 1;
    return 0;
}
";

pub fn tests() -> Vec<Trial> {
    let with = |name, command, body: fn(&Scratch) -> Result<()>| {
        test_on(Target::host(), name, &[Package::command(command)], body)
    };
    let mut trials = vec![
        test("coverage::adds_up_runs_and_mixes_with_gcc", adds_up_runs_and_mixes_with_gcc),
        test("coverage::files_have_gcc_s_names", files_have_gcc_s_names),
        test("coverage::sources_are_named_and_chosen", sources_are_named_and_chosen),
        test("coverage::counts_atomically_as_asked", counts_atomically_as_asked),
        test("coverage::lists_what_it_does_not_link", lists_what_it_does_not_link),
        test("coverage::takes_odd_names", takes_odd_names),
        test("coverage::replaces_stale_counts", replaces_stale_counts),
        test("coverage::says_what_it_cannot_do", says_what_it_cannot_do),
        with("coverage::lcov_agrees", "lcov", |scratch| {
            agrees(scratch, "lcov", "-q --rc lcov_branch_coverage=1 -c -d . -o -", "BRDA:2,")
        }),
        with("coverage::gcovr_agrees", "gcovr", |scratch| {
            agrees(scratch, "gcovr", "--json", "\"count\": 3")
        }),
    ];
    trials.extend(test_everywhere("coverage::gprof_counts_calls", gprof_counts_calls));
    trials
}

fn write_sources(scratch: &Scratch) -> Result<()> {
    scratch.write("main.c", MAIN)?;
    scratch.write("part.c", PART)
}

fn count(scratch: &Scratch, notes: &str, file: &str, line: u64) -> Result<u64> {
    let report = scratch.gcov(notes)?;
    Ok(report
        .get(&(file.to_owned(), line))
        .with_context(|| format!("no {file}:{line} in {report:?}"))?
        .count)
}

fn adds_up_runs_and_mixes_with_gcc(scratch: &Scratch) -> Result<()> {
    write_sources(scratch)?;
    scratch.tool("gcc", "--coverage -c main.c")?;
    scratch.keelcc("-O2 -fPIC -shared -fprofile-arcs -ftest-coverage part.c -o libpart.so")?;
    scratch.keelcc("-coverage main.o ./libpart.so")?;
    (0..3).try_for_each(|_| scratch.execute().map(drop))?;
    ensure!(count(scratch, "main.gcno", "main.c", 5)? == 15);
    ensure!(count(scratch, "libpart.so-part.gcno", "part.c", 3)? == 6);
    scratch.keelcc("--coverage -c part.c")?;
    scratch.tool("gcc", "--coverage -static main.o part.o")?;
    scratch.execute()?;
    ensure!(count(scratch, "part.gcno", "part.c", 4)? == 3);
    Ok(())
}

fn files_have_gcc_s_names(scratch: &Scratch) -> Result<()> {
    let commands = [
        "$CC --coverage main.c part.c -o out/prog; out/prog",
        "$CC --coverage -c main.c -o out/m.x.o; $CC -ftest-coverage -S part.c; $CC -fprofile-arcs out/m.x.o part.s; ./a.out",
        "$CC -fprofile-arcs main.c part.c; ./a.out",
        "$CC --coverage -E main.c -o out/main.i; $CC -ftest-coverage -fno-test-coverage -c part.c",
        "$CC --coverage -fprofile-note=out/notes -c part.c",
        "$CC --coverage -fprofile-dir=out/counts -c main.c -o out/../main.o; $CC --coverage main.o part.c; ./a.out",
        "$CC --coverage -fprofile-dir=out -c main.c -o $PWD/main.o; $CC --coverage main.o part.c; ./a.out",
        "$CC --coverage -fprofile-dir=out -fprofile-prefix-path=$PWD main.c part.c -o out/prog; out/prog",
    ];
    write_sources(scratch)?;
    for command in commands {
        let files = |compiler: &str| {
            let script = format!(
                "rm -rf w; mkdir -p w/out; cp *.c w; cd w; CC={compiler}; {command}; find . -size +0 | sort"
            );
            anyhow::Ok(run_in(scratch.dir(), "sh", ["-ec", &script])?.with_status(0)?.stdout)
        };
        let (ours, gccs) = (files(KEELCC)?, files("gcc")?);
        ensure!(ours == gccs, "{command}\nleaves\n{ours}instead of\n{gccs}");
    }
    Ok(())
}

fn sources_are_named_and_chosen(scratch: &Scratch) -> Result<()> {
    write_sources(scratch)?;
    scratch.write("both.c", "#include \"main.c\"\n#include \"part.c\"\n")?;
    let whole = ["main.c", "part.c"].map(|name| scratch.path(name)).join(" ");
    let cases = [
        ("", "main.c part.c"),
        ("-fprofile-abs-path", &whole),
        ("-fprofile-prefix-map=ma=src/ma", "part.c src/main.c"),
        ("-ffile-prefix-map=pa=src/pa", "main.c src/part.c"),
        ("-fprofile-filter-files=none;^pa.*\\.c$", "part.c"),
        ("-fprofile-exclude-files=rt", "main.c"),
    ];
    for (options, expected) in cases {
        scratch.keelcc(&format!("--coverage {options} -c both.c"))?;
        let mut files: Vec<_> =
            scratch.gcov("both.gcno")?.into_keys().map(|(file, _)| file).collect();
        files.dedup();
        ensure!(files.join(" ") == expected, "with {options} the notes have {files:?}");
    }
    Ok(())
}

fn counts_atomically_as_asked(scratch: &Scratch) -> Result<()> {
    write_sources(scratch)?;
    let cases = [
        ("", false),
        ("-pthread", true),
        ("-pthread -fprofile-update=single", false),
        ("-fprofile-update=atomic", true),
        ("-fprofile-update=prefer-atomic", true),
    ];
    for (options, is_atomic) in cases {
        let ir = scratch.keelcc(&format!("-fprofile-arcs {options} --emit=ir part.c"))?;
        ensure!(ir.contains("atomic_update") == is_atomic, "with '{options}':\n{ir}");
    }
    Ok(())
}

fn lists_what_it_does_not_link(scratch: &Scratch) -> Result<()> {
    let source = "int missing(void), absent(int) __attribute__((const));\n\
        static int unused(void) { return missing(); }\n\
        int main(int count, char **words) { absent(count); }\n";
    scratch.write("a.c", source)?;
    scratch.keelcc("-O2 --coverage a.c")?;
    scratch.execute()?;
    let report = scratch.tool("gcov", "-t a.gcda")?;
    ensure!(report.contains("#####:    2:"), "{report}");
    Ok(())
}

fn takes_odd_names(scratch: &Scratch) -> Result<()> {
    let name = "é \"a\\b'\n;#.c";
    scratch.write(name, format!("{PART}{MAIN}"))?;
    run_in(scratch.dir(), KEELCC, ["--coverage", "-save-temps", "-g", "-c", name])?
        .with_status(0)?;
    run_in(scratch.dir(), KEELCC, ["--coverage", &name.replace(".c", ".o")])?.with_status(0)?;
    scratch.execute()?;
    let shown = run_in(scratch.dir(), "gcov", ["-t", name])?.with_status(0)?.stdout;
    ensure!(shown.contains("2:    3:        return 1;"), "{shown}");
    Ok(())
}

fn replaces_stale_counts(scratch: &Scratch) -> Result<()> {
    write_sources(scratch)?;
    scratch.keelcc("--coverage main.c part.c")?;
    let notes = scratch.read("a-part.gcno")?;
    scratch.execute()?;
    scratch.keelcc("--coverage -O2 -g main.c part.c")?;
    ensure!(scratch.read("a-part.gcno")? == notes, "the notes depend on the time or the level");
    scratch.write("part.c", PART.replace("n % 2", "n == 1 || n == 2"))?;
    scratch.keelcc("--coverage main.c part.c")?;
    scratch.execute()?;
    ensure!(count(scratch, "a-part.gcno", "part.c", 2)? == 5);
    Ok(())
}

fn says_what_it_cannot_do(scratch: &Scratch) -> Result<()> {
    write_sources(scratch)?;
    scratch.write("part.kir", scratch.keelcc("--emit=ir part.c")?)?;
    let cases = [
        (KEELCC, "--coverage -x ir -c part.kir", "only for C"),
        (KEELCC, "-fprofile-filter-files=( -c part.c", "'(' is no regular expression"),
        (
            KEELCC,
            "-fprofile-filter-files=a -fprofile-exclude-files=b -c part.c",
            "exclude each other",
        ),
        (KEELCC, "--target=x86_64-linux-gnu -pg -mfentry -c part.c", "'-mfentry' is not supported"),
        (KEELCC, "--coverage -fprofile-note=part.c -c part.c", "part.c"),
        (KEEL, "run --coverage main.c", "need a program that keelcc links"),
    ];
    for (program, arguments, message) in cases {
        let said = scratch.attempt(program, arguments)?.with_status(1)?.stderr;
        ensure!(said.contains(message), "{arguments}: {said}");
    }
    ensure!(scratch.read("part.c")? == PART.as_bytes());
    Ok(())
}

fn agrees(scratch: &Scratch, tool: &str, arguments: &str, sign_of_life: &str) -> Result<()> {
    write_sources(scratch)?;
    let report = |compiler: &str, level: &str| {
        scratch.run(compiler, &format!("{level} --coverage main.c part.c"))?;
        scratch.execute()?;
        let printed = scratch.run(tool, arguments)?;
        scratch.run("rm", "a-main.gcda a-part.gcda")?;
        anyhow::Ok(printed)
    };
    let (ours, gccs) = (report(KEELCC, "-O2")?, report("gcc", "-O0")?);
    ensure!(ours == gccs && ours.contains(sign_of_life), "{tool} says\n{ours}\ninstead of\n{gccs}");
    Ok(())
}

fn gprof_counts_calls(scratch: &Scratch) -> Result<()> {
    let source = "#include <stdarg.h>
        #define KEPT __attribute__((noipa))
        KEPT double leaf(int a, double b, int c, int d, int e, int f, int g) { return a + b + c + d + e + f + g; }
        KEPT __attribute__((no_instrument_function)) int silent(int a) { return a; }
        KEPT double first(int n, ...) { va_list l; va_start(l, n); return va_arg(l, double) + leaf(n, 0, 0, 0, 0, 0, 0); }
        static void *choose(void) { return silent; }
        int chosen(int) __attribute__((ifunc(\"choose\")));
        int (*volatile pointer)(int) = chosen;
        int main(void) {
            double sum = pointer(0);
            for (int i = 0; i < 70; i++) sum += leaf(1, 0.5, 2, 3, 4, 5, silent(6));
            for (int i = 0; i < 30; i++) sum += first(1, 0.5);
            return sum != 70 * 21.5 + 30 * 1.5;
        }";
    scratch.write("calls.c", source)?;
    scratch.keelcc("-O2 -fprofile -c calls.c")?;
    for options in ["-pg calls.c", "-O2 -p calls.c", "-Os --profile -static calls.c", "-pg calls.o"]
    {
        scratch.keelcc(&format!("-fkeel-verify {options}"))?;
        scratch.execute()?;
        let graph = scratch.tool("gprof", "-b -q a.out gmon.out")?;
        let has = |calls: &str, name: &str| {
            graph.lines().any(|line| line.contains(calls) && line.contains(&format!(" {name} [")))
        };
        let is_right =
            has(" 70/100 ", "main") && has(" 30/100 ", "first") && has(" 30/30 ", "main");
        ensure!(is_right && !graph.contains("silent"), "with {options}:\n{graph}");
        scratch.run("rm", "gmon.out")?;
    }
    Ok(())
}
