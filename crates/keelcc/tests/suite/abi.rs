//! Calls between gcc's code and ours, both ways, with random types and signatures.
//!
//! One generated file is both sides: `-DCALLEE` gives functions that check every member of their
//! arguments, and without it, a `main` that calls them and checks their results.

use std::fmt::Write;

use anyhow::{Context, Result};
use fastrand::Rng;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;
use xtask::targets::{Target, X86_64};

use crate::support::{Scratch, keep, pick, seeds, test_everywhere};

const AGGREGATES: usize = 16;
const FUNCTIONS: usize = 24;

/// Types that `...` passes as they are come first.
const SCALARS: &[&str] = &[
    "int",
    "long",
    "double",
    "double",
    "void *",
    "long double",
    "__int128",
    "_Float128",
    "float _Complex",
    "double _Complex",
    "long double _Complex",
    "float",
    "float",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "_Bool",
];
const UNPROMOTED_SCALARS: usize = 11;
/// Aggregates mostly hold these, so that many are small enough for registers.
const SMALL_SCALARS: &[&str] = &["float", "float", "double", "int", "char", "short", "long"];

/// The types that only some targets have, and `ms_abi` does not. `...` passes all as they are.
fn rare_scalars(target: Target) -> &'static [&'static str] {
    match target.name {
        "x86_64" => &[
            "_Float16",
            "_Float16",
            "_Float16 _Complex",
            "_Decimal32",
            "_Decimal64",
            "_Decimal128",
        ],
        "aarch64" => &["_Float16", "_Float16", "_Float16 _Complex"],
        _ => &[],
    }
}

/// The lanes' type and their number.
const VECTORS: &[(&str, usize)] = &[
    ("short", 2),
    ("char", 8),
    ("long", 1),
    ("float", 2),
    ("int", 4),
    ("double", 2),
    ("float", 8),
    ("long", 4),
];

/// gcc's own `va_arg` forgets that its callers pass most types by address under `ms_abi`.
const MS_VA_ARG: &str = "#ifdef __KEEL__
#define MS_VA_ARG va_arg
#else
#define MS_VA_ARG(list, type) *(type *)(list += 8, \\
    sizeof(type) <= 8 && __builtin_popcount(sizeof(type)) == 1 ? list - 8 : *(char **)(list - 8))
#endif
";

/// A type's name, and the paths and types of the scalars that hold its value.
#[derive(Clone)]
struct CType {
    name: String,
    leaves: Vec<(String, &'static str)>,
}

impl CType {
    fn scalar(name: &'static str) -> CType {
        CType { name: name.to_owned(), leaves: vec![(String::new(), name)] }
    }
}

struct Generator {
    rng: Rng,
    target: Target,
    /// Half of the programs have these among their types.
    rare: &'static [&'static str],
    aggregates: Vec<CType>,
    shared: String,
    callee: String,
    caller: String,
}

pub fn tests() -> Vec<Trial> {
    let trial = |seed| {
        test_everywhere(&format!("abi::{seed}"), move |scratch| {
            let source = Generator::source(seed, scratch.target)?;
            check(&source, &Crossing::optimizing(scratch.target, seed), scratch)
                .with_context(|| format!("in {:?}", keep(&format!("abi-{seed}.c"), &source)))
        })
    };
    seeds(12).flat_map(trial).collect()
}

fn check(source: &str, crossing: &Crossing, scratch: &Scratch) -> Result<()> {
    scratch.write("abi.c", source)?;
    let sets = &crossing.instruction_sets;
    for half in ["CALLER", "CALLEE"] {
        match scratch.tool("gcc", &format!("-w -Wno-psabi {sets} -c -D{half} abi.c -o {half}.o")) {
            // gcc crashes on a few aggregates with vectors, and then its other half is no oracle either.
            Err(error) if format!("{error:#}").contains("internal compiler error") => return Ok(()),
            compiled => compiled?,
        };
    }
    for (ours, theirs) in [("-DCALLEE", "CALLER.o"), ("-DCALLER", "CALLEE.o")] {
        for options in [crossing.clone().at("-O0"), crossing.clone()] {
            scratch.keelcc(&format!("-w {options} -fkeel-verify {ours} abi.c {theirs}"))?;
            scratch.execute().with_context(|| format!("with keelcc {options} {ours}"))?;
        }
    }
    Ok(())
}

impl Generator {
    fn source(seed: u64, target: Target) -> Result<String> {
        let (shared, callee, caller) = Default::default();
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            target,
            rare: if seed % 2 == 1 { rare_scalars(target) } else { &[] },
            aggregates: Vec::new(),
            shared,
            callee,
            caller,
        };
        for _ in 0..3 {
            generator.vector()?;
        }
        (0..AGGREGATES).try_for_each(|number| generator.aggregate(number))?;
        (0..FUNCTIONS).try_for_each(|number| generator.function(number))?;
        let Generator { shared, callee, caller, .. } = generator;
        Ok(format!(
            "#include <assert.h>\n#include <stdarg.h>\n{MS_VA_ARG}{shared}\
             #ifdef CALLEE\n{callee}#else\nint main(void) {{\n{caller}}}\n#endif\n"
        ))
    }

    fn vector(&mut self) -> Result<()> {
        let (lane, count) = pick(&mut self.rng, VECTORS);
        let name = format!("{lane}{count}");
        let size = format!("{count} * sizeof({lane})");
        writeln!(self.shared, "typedef {lane} {name} __attribute__((vector_size({size})));")?;
        let leaves = (0..count).map(|index| (format!("[{index}]"), lane)).collect();
        self.aggregates.push(CType { name, leaves });
        Ok(())
    }

    fn aggregate(&mut self, number: usize) -> Result<()> {
        let is_union = self.rng.u8(..6) == 0;
        let name = format!("{} t{number}", if is_union { "union" } else { "struct" });
        let mut members = Vec::new();
        write!(self.shared, "{name} {{")?;
        // On SPARC gcc's own callers and `va_arg` disagree about an empty struct on the stack.
        let allows_empty = !is_union && self.target.name != "sparc64";
        for index in 0..self.rng.usize(usize::from(!allows_empty)..=4) {
            members.push(self.member(index)?);
        }
        if !members.is_empty() && self.rng.u8(..6) == 0 {
            write!(self.shared, " int : 0;")?;
        }
        let attribute = pick(
            &mut self.rng,
            &["packed", "aligned(16)", "aligned(8)", "", "", "", "", "", "", "", "", ""],
        );
        writeln!(self.shared, " }} __attribute__(({attribute}));")?;
        let leaves = if is_union { pick(&mut self.rng, &members) } else { members.concat() };
        self.aggregates.push(CType { name, leaves });
        Ok(())
    }

    fn member(&mut self, index: usize) -> Result<Vec<(String, &'static str)>> {
        let small: Vec<_> =
            self.aggregates.iter().filter(|ty| ty.leaves.len() <= 4).cloned().collect();
        let ty = match self.rng.u8(..10) {
            0 => {
                write!(self.shared, " unsigned m{index} : {};", self.rng.u8(7..=32))?;
                return Ok(vec![(format!(".m{index}"), "unsigned")]);
            }
            1 | 2 if !small.is_empty() => pick(&mut self.rng, &small),
            3 => CType::scalar(pick(&mut self.rng, SCALARS)),
            4..8 if !self.rare.is_empty() => CType::scalar(pick(&mut self.rng, self.rare)),
            _ => CType::scalar(pick(&mut self.rng, SMALL_SCALARS)),
        };
        let length = (self.rng.u8(..6) == 0).then(|| self.rng.usize(1..=3));
        write!(
            self.shared,
            " {} m{index}{};",
            ty.name,
            length.map_or(String::new(), |length| format!("[{length}]"))
        )?;
        let elements = length.map_or(vec![String::new()], |length| {
            (0..length).map(|element| format!("[{element}]")).collect()
        });
        let leaves = elements.iter().flat_map(|element| {
            ty.leaves.iter().map(move |(path, leaf)| (format!(".m{index}{element}{path}"), *leaf))
        });
        Ok(leaves.collect())
    }

    fn any_type(&mut self, scalars: &[&'static str]) -> CType {
        match self.rng.bool() {
            true => pick(&mut self.rng, &self.aggregates),
            false if !self.rare.is_empty() && self.rng.bool() => {
                CType::scalar(pick(&mut self.rng, self.rare))
            }
            false => CType::scalar(pick(&mut self.rng, scalars)),
        }
    }

    /// The statements that give a variable a value, and those that check it.
    fn value(&mut self, variable: &str, ty: &CType) -> (String, String) {
        let (mut set, mut check) = (format!("    {} {variable};\n", ty.name), String::new());
        for (path, leaf) in &ty.leaves {
            let number = self.rng.u8(1..=127);
            let value = match *leaf {
                "unsigned" => number.to_string(),
                "void *" => format!("(void *){number}"),
                "__int128" => format!("((__int128){number} << 80 | 5)"),
                _ if leaf.ends_with("_Complex") => format!("({leaf})({number} + 2.5i)"),
                _ => format!("({leaf})-{number}"),
            };
            set += &format!("    {variable}{path} = {value};\n");
            check += &format!("    assert({variable}{path} == {value});\n");
        }
        (set, check)
    }

    fn function(&mut self, number: usize) -> Result<()> {
        let count = self.rng.usize(1..=14);
        let fixed = if self.rng.u8(..3) == 0 { self.rng.usize(1..=count) } else { count };
        let is_microsoft = self.target == X86_64 && self.rare.is_empty() && self.rng.u8(..3) == 0;
        let (convention, va) =
            if is_microsoft { ("__attribute__((ms_abi)) ", "__builtin_ms_va") } else { ("", "va") };
        let (mut params, mut arguments, mut body) = (Vec::new(), Vec::new(), String::new());
        writeln!(self.caller, "  {{")?;
        for index in 0..count {
            let ty = self.any_type(if index + 1 < fixed || fixed == count {
                SCALARS
            } else {
                &SCALARS[..UNPROMOTED_SCALARS]
            });
            let name = format!("a{index}");
            if index == fixed {
                writeln!(body, "    {va}_list list;\n    {va}_start(list, a{});", fixed - 1)?;
            }
            if index < fixed {
                params.push(format!("{} {name}", ty.name));
            } else if is_microsoft {
                writeln!(body, "    {0} {name} = MS_VA_ARG(list, {0});", ty.name)?;
            } else {
                writeln!(body, "    {0} {name} = va_arg(list, {0});", ty.name)?;
            }
            let (set, check) = self.value(&name, &ty);
            self.caller += &set;
            body += &check;
            arguments.push(name);
        }
        params.extend((fixed < count).then(|| "...".to_owned()));

        let result = self.any_type(SCALARS);
        let (set, check) = self.value("result", &result);
        let header = format!("{convention}{} f{number}({})", result.name, params.join(", "));
        // Such a promise is about the values, however they travel.
        let promise = ["", " __attribute__((const))", "", " __attribute__((pure))"][number % 4];
        writeln!(self.shared, "{header}{promise};")?;
        writeln!(self.callee, "{header} {{\n{body}{set}    return result;\n}}")?;
        writeln!(
            self.caller,
            "    {} result = f{number}({});\n{check}  }}",
            result.name,
            arguments.join(", ")
        )?;
        Ok(())
    }
}
