//! Random nests of loops under random OpenMP directives and clauses. Each must give what it gives
//! without its pragmas, which is how gcc compiles it here.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;

use crate::support::{pick, seeds, test_everywhere};

const FUNCTIONS: usize = 24;
const MOST_LOOPS: usize = 3;
const LONGEST_LOOP: i128 = 9;
const LONGEST_STEP: i128 = 4;

/// Each with its least and greatest value. A pointer's are places in `cells`.
const VARIABLE_TYPES: &[(&str, i128, i128)] = &[
    ("int", i32::MIN as i128, i32::MAX as i128),
    ("unsigned", 0, u32::MAX as i128),
    ("long", i64::MIN as i128 + 1, i64::MAX as i128),
    ("unsigned long", 0, u64::MAX as i128),
    ("signed char", i8::MIN as i128, i8::MAX as i128),
    ("unsigned short", 0, u16::MAX as i128),
    (POINTER, 0, 199),
];
const POINTER: &str = "short *";

/// The directives for a loop, and whether they need a team around them.
const DIRECTIVES: &[(&str, bool)] = &[
    ("parallel for", false),
    ("parallel for", false),
    ("parallel for simd", false),
    ("for", true),
    ("for", true),
    ("for simd", true),
    ("simd", false),
    ("taskloop", true),
    ("taskloop simd", true),
];
const SCHEDULES: &[&str] = &[
    "static",
    "static, 1",
    "static, chunk",
    "dynamic",
    "dynamic, chunk",
    "guided",
    "guided, 2",
    "runtime",
    "auto",
];

/// Each reduction with its variable's type, and how an iteration adds the number `h` to it.
const REDUCTIONS: &[(&str, &str, &str)] = &[
    ("+", "unsigned", "r += h"),
    ("-", "long", "r -= h & 0xffff"),
    ("+", "double", "r += h & 0xff"),
    ("+", "long double", "r += h & 0xff"),
    ("*", "unsigned long", "r *= h | 1"),
    ("^", "unsigned char", "r ^= h"),
    ("|", "short", "r |= 1 << h % 15"),
    ("&", "unsigned __int128", "r &= ~(1ul << h % 64)"),
    ("&&", "int", "r = r && h % 64"),
    ("||", "_Bool", "r = r || h % 64 == 0"),
    ("min", "signed char", "if ((signed char)h < r) r = h"),
    ("max", "unsigned", "if (h > r) r = h"),
    ("max", "float", "if (-(float)(h & 0xffff) > r) r = -(float)(h & 0xffff)"),
];

const PRELUDE: &str = r#"#include <stdio.h>
short cells[200];
__attribute__((noipa)) long opaque(long value) { return value; }
static unsigned mix(unsigned h, unsigned long value) { return (h ^ value ^ value >> 32) * 2654435761u + 12345; }
"#;

/// One loop of a nest.
struct Loop {
    declaration: String,
    header: String,
    /// The variable as an integer, which is also what it ends with if it is declared outside.
    value: String,
    name: String,
    runs: bool,
}

/// The parts of a function, which each chosen feature adds to.
#[derive(Default)]
struct Function {
    declarations: String,
    clauses: String,
    body: String,
    results: Vec<String>,
}

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("openmp::{seed}"), move |scratch| {
            let crossing = Crossing::optimizing(scratch.target, seed);
            scratch.compare_with_plain_gcc(
                &format!("openmp-{seed}"),
                &source(seed)?,
                &crossing,
                "-fopenmp",
            )
        })
    };
    seeds(3).flat_map(trial).collect()
}

fn source(seed: u64) -> Result<String> {
    let mut rng = Rng::with_seed(seed);
    let (mut text, mut calls) = (PRELUDE.to_owned(), String::new());
    for number in 0..FUNCTIONS {
        writeln!(text, "static void f{number}(int chunk) {{\n{}}}", function(&mut rng)?)?;
        writeln!(calls, "    printf(\"f{number}:\"); f{number}({}); puts(\"\");", rng.u8(1..6))?;
    }
    Ok(format!("{text}int main(void) {{\n{calls}}}\n"))
}

fn function(rng: &mut Rng) -> Result<String> {
    let (directive, needs_team) = pick(rng, DIRECTIVES);
    let loops: Vec<_> =
        (0..rng.usize(1..=MOST_LOOPS)).map(|level| random_loop(rng, level)).collect();
    let mut function = Function::default();
    function.add_schedule(rng, directive, loops.len())?;
    function.add_reductions(rng)?;
    function.add_privates(rng, directive, &loops)?;
    let Function { declarations, clauses, body, results } = function;
    let mut text: String = loops.iter().map(|it| it.declaration.as_str()).collect();
    text += &declarations;
    if needs_team {
        writeln!(text, "#pragma omp parallel num_threads({})", rng.u8(1..5))?;
    }
    if directive.starts_with("taskloop") {
        writeln!(text, "#pragma omp single")?;
    }
    writeln!(text, "#pragma omp {directive}{clauses}")?;
    loops.iter().try_for_each(|it| writeln!(text, "{}", it.header))?;
    let hash = loops.iter().fold("1".to_owned(), |hash, it| format!("mix({hash}, {})", it.value));
    writeln!(text, "{{\nunsigned h = {hash} >> 7;\n{body}}}")?;
    for result in results {
        writeln!(text, "printf(\" %ld\", (long)({result}));")?;
    }
    Ok(text)
}

/// It stays in its type's range, often at one of that's ends.
fn random_loop(rng: &mut Rng, level: usize) -> Loop {
    let (ty, least, greatest) = pick(rng, VARIABLE_TYPES);
    let (count, distance) = (rng.i128(0..=LONGEST_LOOP), rng.i128(1..=LONGEST_STEP));
    let (span, margin) = (count * distance, LONGEST_STEP + 1);
    let low = pick(rng, &[least + margin, least.max(-10) + margin, greatest - span - margin]);
    let (goes_up, is_inclusive) = (rng.bool(), rng.bool());
    let (start, sign) = if goes_up { (low, 1) } else { (low + span, -1) };
    let bound = start + sign * (span - rng.i128(0..distance) - i128::from(is_inclusive));
    // A loop that never runs may have a bound that its variable could not hold.
    let is_beyond = count == 0 && ty != POINTER && greatest <= u32::MAX.into() && rng.bool();
    let beyond = if goes_up { least - 1 } else { greatest + 1 };
    let (bound, bound_type) = if is_beyond { (beyond, "long") } else { (bound, ty) };
    let mut spell = |value: i128, ty: &str| {
        let number = format!("{}l", value as i64);
        let number = if rng.bool() { format!("opaque({number})") } else { number };
        if ty == POINTER { format!("cells + {number}") } else { format!("({ty}){number}") }
    };
    let (start, bound, distance) =
        (spell(start, ty), spell(bound, bound_type), spell(distance, "int"));
    let name = format!("i{level}");
    let equal = if is_inclusive { "=" } else { "" };
    let (relation, mirrored, operator) = if goes_up { ("<", ">", "+") } else { (">", "<", "-") };
    let tests =
        [format!("{name} {relation}{equal} {bound}"), format!("{bound} {mirrored}{equal} {name}")];
    let signed = if goes_up { distance.clone() } else { format!("-{distance}") };
    let changes = [
        format!("{name} {operator}= {distance}"),
        format!("{name} = {name} {operator} {distance}"),
        format!("{name} = {signed} + {name}"),
        format!("{name} += {signed}"),
    ];
    let (inside, declaration) =
        if rng.bool() { (ty, String::new()) } else { ("", format!("{ty} {name};\n")) };
    let header =
        format!("for ({inside} {name} = {start}; {}; {})", pick(rng, &tests), pick(rng, &changes));
    let value = if ty == POINTER { format!("{name} - cells") } else { name.clone() };
    Loop { declaration, header, value, name, runs: count > 0 }
}

impl Function {
    fn add_schedule(&mut self, rng: &mut Rng, directive: &str, depth: usize) -> Result<()> {
        write!(self.clauses, " collapse({depth})")?;
        if directive.starts_with("parallel") {
            write!(self.clauses, " num_threads({})", rng.u8(1..5))?;
        }
        if directive.starts_with("taskloop") {
            self.clauses +=
                pick(rng, &["", " grainsize(chunk)", " num_tasks(3)", " if(chunk & 1)"]);
        }
        if directive.contains("for") {
            write!(self.clauses, " schedule({})", pick(rng, SCHEDULES))?;
        }
        if directive.ends_with("for") && rng.u8(..3) == 0 {
            self.declarations += "unsigned sequence = 0;\n";
            self.clauses += " ordered";
            self.body += "#pragma omp ordered\nsequence = mix(sequence, h);\n";
            self.results.push("sequence".into());
        }
        Ok(())
    }

    fn add_reductions(&mut self, rng: &mut Rng) -> Result<()> {
        for number in 0..rng.u8(1..3) {
            let (name, (operator, ty, update)) = (format!("r{number}"), pick(rng, REDUCTIONS));
            let first = if operator == "&" {
                "-1"
            } else if operator == "max" {
                "0"
            } else {
                "1"
            };
            let (size, item, element) = match rng.u8(..4) {
                0 => ("[4]", "", "[h % 4]"),
                1 => ("[4]", "[1:chunk > 0 ? 2 : 1]", "[1 + h % 2]"),
                _ => ("", "", ""),
            };
            let values = if size.is_empty() { first.to_owned() } else { [first; 4].join(", ") };
            writeln!(self.declarations, "{ty} {name}{size} = {{ {values} }};")?;
            write!(self.clauses, " reduction({operator}: {name}{item})")?;
            writeln!(self.body, "#define r {name}{element}\n{update};\n#undef r")?;
            match size {
                "" => self.results.push(name),
                _ => self.results.extend((0..4).map(|index| format!("{name}[{index}]"))),
            }
        }
        Ok(())
    }

    fn add_privates(&mut self, rng: &mut Rng, directive: &str, loops: &[Loop]) -> Result<()> {
        if directive != "simd" && rng.bool() {
            self.declarations += "unsigned table[chunk + 1], total = 0;\n";
            self.declarations += "for (int k = 0; k <= chunk; k++) table[k] = k * k;\n";
            self.clauses += " firstprivate(table)";
            self.body += "#pragma omp atomic\ntotal += table[h % (chunk + 1)];\n";
            self.results.push("total".into());
        }
        // After a loop that never runs, the last values are not specified.
        if !loops.iter().all(|it| it.runs) {
            return Ok(());
        }
        if rng.bool() {
            self.declarations += "struct { char tag; unsigned h; } last;\n";
            self.clauses += " lastprivate(last)";
            self.body += "last.h = h;\n";
            self.results.push("last.h".into());
        }
        if directive != "taskloop" && rng.bool() {
            self.declarations += "long line = 5, weighted = 0;\n";
            self.clauses += " linear(line: chunk) reduction(+: weighted)";
            self.body += "weighted += line * (h & 0xff);\nline += chunk;\n";
            self.results.extend(["line".into(), "weighted".into()]);
        }
        for it in loops.iter().filter(|it| !it.declaration.is_empty() && rng.bool()) {
            write!(self.clauses, " lastprivate({})", it.name)?;
            self.results.push(it.value.clone());
        }
        Ok(())
    }
}
