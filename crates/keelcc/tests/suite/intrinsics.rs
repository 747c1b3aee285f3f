//! Every intrinsic in the tables, called on seeded random operands: Keel's builds must print what
//! gcc's does. Where the processor lacks the instruction, gcc compiles a scalar model in its place.

use std::collections::HashSet;
use std::fmt::Write;

use anyhow::{Result, ensure};
use keel_c::intrinsics::{self, Intrinsic, Parameter};
use libtest_mimic::Trial;
use xtask::packages;

use crate::support::{Scratch, targets, test_on};

/// Intrinsics in one program, so that the programs can be built side by side.
const PROGRAM_SIZE: usize = 600;
/// Up to this many values of an immediate are all tried.
const FEW_VALUES: i64 = 8;
/// Parts of the names whose results differ from run to run, or may be anything.
const UNPREDICTABLE: [&str; 5] = ["undefined", "rdtsc", "rdrand", "rdseed", "getcsr"];
/// Keel makes these of AVX2 and older instructions, so its code runs without them.
const EMULATED: [&str; 4] = ["avx512", "avxvnni", "vaes", "vpclmulqdq"];
/// Their instructions cannot be run on random operands, or leave part of the result open.
const NOT_RUN: [&str; 11] = [
    "clflushopt",
    "clwb",
    "fsgsbase",
    "pku",
    "rdpid",
    "rtm",
    "sse4a",
    "waitpkg",
    "xsavec",
    "xsaveopt",
    "xsaves",
];
/// The last one needs AVX2.
const MODES: [&str; 3] = ["-O0 -DIN_REGISTERS", "-O2", "-O2 -mavx2 -DIN_REGISTERS"];

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for target in targets() {
        let public = intrinsics::all(target.name).filter(|it| !it.name.starts_with("__keel_"));
        let (not_run, run): (Vec<_>, Vec<_>) = public.partition(is_not_run);
        if !not_run.is_empty() {
            let check = move |scratch: &Scratch| compare_instructions(scratch, &not_run);
            tests.push(test_on(target, "intrinsics::that_are_not_run", &[], check));
        }
        let (emulated, native): (Vec<_>, Vec<_>) =
            run.into_iter().partition(|it| needs(it).any(is_emulated));
        for rows in native.chunks(PROGRAM_SIZE).chain(emulated.chunks(PROGRAM_SIZE)) {
            let (name, rows) = (format!("intrinsics::from::{}", rows[0].name), rows.to_vec());
            tests.push(test_on(target, &name, &[packages::simde()], move |scratch| {
                check(scratch, &rows)
            }));
        }
    }
    tests
}

fn needs(row: &Intrinsic) -> impl Iterator<Item = &'static str> + use<> {
    row.needs.split('/').next().unwrap_or_default().split_whitespace()
}

fn is_not_run(row: &Intrinsic) -> bool {
    needs(row).any(|it| NOT_RUN.contains(&it)) || row.parameters().any(|it| it.name == "area")
}

/// Each must become the instruction that it does with gcc, and its option must define gcc's macro.
fn compare_instructions(scratch: &Scratch, rows: &[Intrinsic]) -> Result<()> {
    const COMMON: [&str; 12] = [
        "mov", "movq", "movzbl", "movdqa", "movaps", "movd", "shr", "sar", "xor", "or", "setb",
        "ret",
    ];
    let (mut text, mut options) =
        (String::from("#include <x86intrin.h>\n"), String::from("-w -c f.c"));
    for row in rows {
        let declared: Vec<_> =
            row.parameters().map(|it| format!("{} {}", it.ty, it.name)).collect();
        let passed: Vec<_> = row.parameters().map(|it| it.range.map_or(it.name, |_| "3")).collect();
        let (name, result, set) = (row.name, row.result, needs(row).collect::<String>());
        let (declared, passed) = (declared.join(", "), passed.join(", "));
        _ = writeln!(text, "#ifdef __{}__", set.to_uppercase());
        _ = writeln!(
            text,
            "{result} call{name}({declared}) {{ return {name}({passed}); }}\n#endif"
        );
        _ = write!(options, " -m{set}");
    }
    scratch.write("f.c", text)?;
    let instructions = |row: &Intrinsic| {
        let listing = scratch
            .tool("objdump", &format!("--disassemble=call{} --no-show-raw-insn f.o", row.name))?;
        let names = listing.lines().filter_map(|line| line.split('\t').nth(1)?.split(' ').next());
        anyhow::Ok(
            names.filter(|it| !COMMON.contains(it)).map(str::to_owned).collect::<HashSet<_>>(),
        )
    };
    scratch.tool("gcc", &format!("-O2 {options}"))?;
    let expected = rows.iter().map(instructions).collect::<Result<Vec<_>>>()?;
    for level in ["-O0", "-O2"] {
        scratch.keelcc(&format!("{level} {options}"))?;
        for (row, expected) in rows.iter().zip(&expected) {
            let (name, found) = (row.name, instructions(row)?);
            ensure!(
                !expected.is_empty() && expected.is_subset(&found),
                "{name}: {found:?}, not {expected:?}"
            );
        }
    }
    Ok(())
}

fn is_emulated(feature: &str) -> bool {
    EMULATED.iter().any(|prefix| feature.starts_with(prefix))
}

/// The features of x86-64 that some row needs, and the processor lacks.
fn missing_features(scratch: &Scratch, rows: &[Intrinsic]) -> Result<Vec<&'static str>> {
    let mut features: Vec<_> = rows.iter().flat_map(needs).chain(["avx2"]).collect();
    features.sort_unstable();
    features.dedup();
    let ask = |name: &&str| {
        format!("putchar('0' + !!__builtin_cpu_supports(\"{}\"));", name.replace("crc32", "sse4.2"))
    };
    let questions: String = features.iter().map(ask).collect();
    scratch.write("ask.c", format!("#include <stdio.h>\nint main(void) {{ {questions} }}"))?;
    scratch.tool("gcc", "ask.c")?;
    let answers = scratch.execute()?;
    scratch.keelcc("ask.c")?;
    ensure!(
        scratch.execute()? == answers,
        "__builtin_cpu_supports differs from gcc's for {features:?}"
    );
    Ok(features
        .into_iter()
        .zip(answers.chars())
        .filter(|&(_, has)| has == '0')
        .map(|(name, _)| name)
        .collect())
}

fn check(scratch: &Scratch, rows: &[Intrinsic]) -> Result<()> {
    let folder = xtask::workspace().join("tests/intrinsics");
    for name in ["calls.h", "driver.c", "model.h"] {
        scratch.write(name, std::fs::read(folder.join(name))?)?;
    }
    scratch.tool("gcc", "-O2 -c driver.c")?;
    if scratch.target.name != "x86_64" {
        scratch.write("calls.c", program(rows, false))?;
        return compare(scratch, rows, "", "-march=armv8.2-a+crc+crypto+sha3+dotprod", &MODES[..2]);
    }
    let missing = missing_features(scratch, rows)?;
    let has_avx2 = !missing.contains(&"avx2");
    let modes = if has_avx2 { &MODES[..] } else { &MODES[..2] };
    let (present, absent): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| !needs(row).any(|it| missing.contains(&it)));
    scratch.write("calls.c", program(&present, true))?;
    compare(scratch, &present, "", "", modes)?;

    let modelled = modelled(scratch, absent)?;
    if has_avx2 && !modelled.is_empty() {
        let rename = |row: &Intrinsic| format!("#define {0} simde{0}\n", row.name);
        scratch.write("renamed.h", modelled.iter().map(rename).collect::<String>())?;
        scratch.write("calls.c", program(&modelled, true))?;
        compare(scratch, &modelled, "-DMODEL", "", modes)?;
    }
    Ok(())
}

/// The rows that Keel's code can run on this processor and gcc's cannot, and that have a model.
fn modelled(scratch: &Scratch, mut rows: Vec<Intrinsic>) -> Result<Vec<Intrinsic>> {
    rows.retain(|row| needs(row).any(is_emulated));
    if !rows.is_empty() {
        let model = scratch.tool("gcc", "-E -dD model.h")?;
        let words = model.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let names: HashSet<&str> = words.filter_map(|word| word.strip_prefix("simde")).collect();
        rows.retain(|row| names.contains(row.name));
    }
    Ok(rows)
}

/// Builds `calls.c` with gcc and in each mode with Keel.
fn compare(
    scratch: &Scratch,
    rows: &[Intrinsic],
    for_gcc: &str,
    for_both: &str,
    modes: &[&str],
) -> Result<()> {
    scratch.tool("gcc", &format!("-Og -w -Wno-psabi {for_gcc} {for_both} calls.c driver.o -lm"))?;
    let expected = scratch.execute()?;
    ensure!(expected.lines().count() == rows.len(), "gcc's build prints:\n{expected}");
    for mode in modes {
        scratch
            .keelcc(&format!("{mode} -Wall -Wextra -fkeel-verify {for_both} calls.c driver.o"))?;
        let printed = scratch.execute()?;
        let printed: HashSet<&str> = printed.lines().collect();
        let wrong = expected.lines().filter(|line| !printed.contains(line));
        let names: Vec<_> = wrong.filter_map(|line| line.split(' ').next()).collect();
        ensure!(
            names.is_empty(),
            "with {mode}, these differ from gcc's {for_gcc}: {}",
            names.join(" ")
        );
    }
    Ok(())
}

fn program(rows: &[Intrinsic], with_targets: bool) -> String {
    let mut text = String::from("#include \"calls.h\"\n");
    for (number, row) in rows.iter().enumerate() {
        let features = needs(row).collect::<Vec<_>>().join(",");
        if with_targets && !features.is_empty() {
            _ = write!(text, "TARGET(\"{features}\") ");
        }
        _ = writeln!(text, "static void call{number}(void) {{\n{}}}", calls(row));
    }
    text += "const struct test tests[] = {\n";
    for (number, row) in rows.iter().enumerate() {
        _ = writeln!(text, "{{\"{}\", call{number}}},", row.name);
    }
    text + "{0, 0}};\n"
}

/// What to try for a parameter: constants, or a variable that `calls` declares.
fn arguments(parameter: &Parameter) -> Vec<String> {
    let variable = format!("my_{}", parameter.name);
    let numbers = |numbers: &[i64]| numbers.iter().map(i64::to_string).collect::<Vec<_>>();
    match (parameter.name, parameter.range) {
        ("scale", _) => numbers(&[1, 4, 8]),
        ("bits", None) => numbers(&[0x1f80]),
        (_, Some((low, high))) if high - low < FEW_VALUES => {
            (low..=high).map(|it| it.to_string()).collect()
        }
        (_, Some((low, high))) => {
            let span = high - low;
            numbers(&[
                low,
                low + 1,
                low + 5,
                low + span / 9,
                low + span * 3 / 10,
                low + span / 2 + 1,
                low + span * 7 / 10,
                high,
            ])
        }
        ("count", None) if ["int", "unsigned"].contains(&parameter.ty) => {
            [vec![variable], numbers(&[3, 17, 64])].concat()
        }
        _ if parameter.ty.ends_with('*') => vec![format!("({})memory", parameter.ty)],
        _ => vec![variable],
    }
}

fn calls(row: &Intrinsic) -> String {
    let mut text = String::new();
    for Parameter { ty, name, .. } in row
        .parameters()
        .filter(|it| it.range.is_none() && it.name != "bits" && !it.ty.ends_with('*'))
    {
        let filler = match name {
            "indices" if row.name.contains("i32gather") => "indices_of_4_bytes",
            "indices" => "indices_of_8_bytes",
            "nonzero" => "nonzero",
            _ => "anything",
        };
        _ = writeln!(text, "  OPERAND({ty}, my_{name}, {filler});");
    }
    let choices: Vec<Vec<String>> = row.parameters().map(|it| arguments(&it)).collect();
    for turn in 0..choices.iter().map(Vec::len).max().unwrap_or(1) {
        // Two immediates do not run in step.
        let chosen: Vec<&str> = (0..)
            .zip(&choices)
            .map(|(place, list)| &list[(turn + place) % list.len()][..])
            .collect();
        let call = format!("{}({})", row.name, chosen.join(", "));
        _ = match recorded_bytes(row) {
            Some(bytes) => writeln!(
                text,
                "  RESULT({}, {call}, {bytes}, {});",
                row.result,
                float_bytes(row.result)
            ),
            None => writeln!(text, "  (void){call};"),
        };
    }
    text
}

fn recorded_bytes(row: &Intrinsic) -> Option<&'static str> {
    // A cast to a longer vector leaves the rest undefined.
    let bytes = if row.name.contains("_cast") {
        "SHORTER(sizeof result, sizeof my_a)"
    } else {
        "sizeof result"
    };
    (row.result != "void" && !UNPREDICTABLE.iter().any(|part| row.name.contains(part)))
        .then_some(bytes)
}

/// The size of a type's floating-point lanes, or zero. Which NaN an operation gives is left open.
fn float_bytes(ty: &str) -> u32 {
    match ty {
        "float" | "__m128" | "__m256" | "__m512" => 4,
        "double" | "__m128d" | "__m256d" | "__m512d" => 8,
        _ if ty.starts_with("float32") => 4,
        _ if ty.starts_with("float64") => 8,
        _ => 0,
    }
}
