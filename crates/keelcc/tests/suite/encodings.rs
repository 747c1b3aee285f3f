//! Holds whole programs against GNU `as`: the code that Keel encodes must be what `as` makes of
//! Keel's text, with only the chosen instruction sets allowed. That covers what the tests of the
//! tables cannot, which is every expansion and the operands that selection really asks for.

use std::path::Path;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::crossing::{Crossing, seed_for};
use xtask::targets::X86_64;

use crate::c_files;
use crate::support::{KEELCC, Scratch, run_on, seeds, test_on};

/// Each list is in the spelling of both `-mSET` and the assembler's `-march`.
const X86_64_SETS: [&str; 8] = [
    "sse2",
    "ssse3",
    "sse4.1 lzcnt",
    "sse4.2 popcnt bmi",
    "avx",
    "avx fma f16c bmi2",
    "avx2",
    "avx2 fma bmi bmi2 lzcnt adx movbe",
];

/// What Keel uses on any processor: the old ones take these for `nop` and `bsf`.
const HARMLESS_SETS: &str = "+ibt+shstk+bmi";

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for (name, file, target) in c_files::programs() {
        let seeds = seeds(if target == X86_64 { 2 } else { 1 });
        let check_all = move |scratch: &Scratch| {
            let first = seed_for(&file.file_name().unwrap_or_default().to_string_lossy(), 0);
            // Half of the sets have AVX, and two seeds in a row meet both halves.
            seeds.into_iter().try_for_each(|it| check(&file, first.wrapping_add(5 * it), scratch))
        };
        tests.push(test_on(target, &name.replacen("c/", "encodings::", 1), &[], check_all));
    }
    tests
}

fn check(file: &Path, seed: u64, scratch: &Scratch) -> Result<()> {
    let mut crossing = Crossing::new(scratch.target, seed).unfortified();
    let mut limit = String::new();
    let own = c_files::options_of(file)?;
    if scratch.target == X86_64 {
        let sets = X86_64_SETS[seed as usize % X86_64_SETS.len()];
        crossing.instruction_sets = format!("-m{}", sets.replace(' ', " -m"));
        let source = String::from_utf8_lossy(&std::fs::read(file)?).into_owned();
        let asks_for_more = ["target(", "target (", "asm", " -m", "intrin.h", "cpuid.h"];
        if !asks_for_more.iter().any(|it| source.contains(it)) {
            limit = format!("-march=generic64+{}{HARMLESS_SETS}", sets.replace(' ', "+"));
        }
    }
    let mut options = crossing.words();
    options.retain(|option| option != "-save-temps");
    // With a section for each function, the assembler shortens no jump from one to another.
    options.extend([scratch.target.option(), "-ffunction-sections".into(), "-w".into()]);
    options.extend(own);
    let options: Vec<_> = options.iter().map(String::as_str).collect();
    for (stage, output) in [("-c", "direct.o"), ("-S", "text.s")] {
        let before = [stage, "-fkeel-verify", "-o", &scratch.path(output)];
        run_on(file, KEELCC, &before, &options)?.with_status(0)?;
    }
    let dialect = if scratch.target.name == "sparc64" { "-64 -Av9" } else { &limit };
    scratch.tool("as", &format!("{dialect} text.s -o text.o"))?;
    let [ours, theirs] = [code_of("direct.o", scratch)?, code_of("text.o", scratch)?];
    let difference = ours.iter().zip(&theirs).find(|(ours, theirs)| !ours.agrees_with(theirs));
    ensure!(
        difference.is_none() && ours.len() == theirs.len(),
        "with {}, Keel and as differ: {difference:#?}",
        options.join(" ")
    );
    Ok(())
}

/// One instruction, as `objdump` shows it.
#[derive(Debug)]
struct Line {
    offset: String,
    bytes: String,
    text: String,
    /// For a jump of x86-64: how many instructions of its function come before its target.
    target: Option<usize>,
}

impl Line {
    /// The assembler may find a shorter jump across padding. It also resolves a function's mention
    /// of itself, which Keel leaves to the linker.
    fn agrees_with(&self, theirs: &Line) -> bool {
        let mnemonic = |line: &Line| line.text.split([' ', '\t']).next().map(str::to_owned);
        let names_function = ["call", "bl\t", "lea"].iter().any(|it| theirs.text.starts_with(it))
            && theirs.text.ends_with('>')
            && !theirs.text.contains("+0x");
        let is_same_jump = self.target.is_some() && self.target == theirs.target;
        self.bytes == theirs.bytes
            || mnemonic(self) == mnemonic(theirs) && (names_function || is_same_jump)
    }
}

/// Where the last function in a section's listing ends, by what `nm -S` says.
fn end_of_code(section: &str, symbols: &str) -> Option<u64> {
    let (_, last) = section.lines().rev().find_map(|it| it.strip_suffix(">:")?.split_once('<'))?;
    let mut fields = symbols.lines().find(|it| it.rsplit(' ').next() == Some(last))?.split(' ');
    let mut number = || u64::from_str_radix(fields.next().filter(|it| it.len() > 1)?, 16).ok();
    Some(number()? + number()?)
}

/// The instructions of all functions, without padding.
fn code_of(object: &str, scratch: &Scratch) -> Result<Vec<Line>> {
    let listing = scratch.tool("objdump", &format!("-d -z --insn-width=16 {object}"))?;
    let parse = |line: &str| {
        let mut fields = line.splitn(3, '\t').map(|field| field.trim().to_owned());
        let (offset, bytes, text) = (fields.next()?, fields.next()?, fields.next()?);
        let is_padding = text.contains("nop") || text == "xchg   %ax,%ax";
        (!is_padding || scratch.target != X86_64).then_some(Line {
            offset,
            bytes,
            text,
            target: None,
        })
    };
    let symbols = scratch.tool("nm", &format!("-S {object}"))?;
    let mut code = Vec::new();
    for section in listing.split("Disassembly of section") {
        let mut lines: Vec<_> = section.lines().filter_map(parse).collect();
        let address = |text: &str| u64::from_str_radix(text.trim_end_matches(':'), 16).ok();
        // SPARC's assembler fills a section up to its alignment, with a branch if that is far.
        if let Some(end) =
            end_of_code(section, &symbols).filter(|_| scratch.target.name == "sparc64")
        {
            lines.retain(|line| address(&line.offset) < Some(end));
        }
        let offsets: Vec<_> = lines.iter().map(|line| address(&line.offset)).collect();
        for line in lines.iter_mut().filter(|line| line.text.starts_with('j')) {
            let target = line.text.split_whitespace().nth(1).and_then(address);
            line.target = target.map(|target| offsets.partition_point(|&it| it < Some(target)));
        }
        code.append(&mut lines);
    }
    Ok(code)
}
