//! gcc's command line. One table says of every option that it is implemented, harmless to ignore
//! or refused; the parser and `--help` both read it. An option that is not in it is an error.

mod actions;
mod branch_protection;
pub mod completion;
mod coverage;
pub mod help;
mod long_forms;
mod lto;
mod others;
pub mod page;
pub mod per_function;
pub mod recorded;
mod row;
mod sanitizers;
mod specs;
mod suggest;
mod table;

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, anyhow, ensure};

use super::invocation::Invocation;
use super::{floats, hardening, memory_limit, response_file};
use row::{Action, Row};

/// A title, and the rows below it.
type Group = (&'static str, &'static [Row]);

/// A row's reading of a word.
struct Match<'a> {
    row: &'static Row,
    /// The length of the spelling without its argument; the longest wins.
    length: usize,
    negated: bool,
    /// `None` if the next word is the argument.
    argument: Option<&'a OsStr>,
}

pub fn parse(words: Vec<OsString>) -> Result<Invocation> {
    let mut response_files = Vec::new();
    let words = response_file::expand(words, &mut response_files)?;
    let mut invocation = read_all(&words)?;
    if invocation.hardening.is_all_wanted {
        invocation = read_all(&[hardening::implied_options(&invocation)?, words.clone()].concat())?;
    }
    invocation.response_files = response_files;
    invocation.words = words;
    invocation.dependencies.heed_environment();
    memory_limit::configure(&mut invocation);
    invocation.back_end.omit_unwind_tables = omits_unwind_tables(&invocation);
    floats::configure(&mut invocation);
    recorded::configure(&mut invocation);
    super::code_model::configure(&mut invocation)?;
    super::registers::configure(&mut invocation)?;
    super::coverage::configure(&mut invocation)?;
    super::profile::configure(&mut invocation);
    hardening::configure(&mut invocation);
    super::sanitizers::configure(&mut invocation)?;
    invocation.back_end.generator.realign_stack |= invocation.has_low_stack_boundary;
    // gdb finds the end of an x86-64 prologue only if it sets up a frame pointer.
    let is_unoptimized = invocation.back_end.optimizer.level == keel_backend::Level::None;
    invocation.back_end.generator.frame_pointer =
        invocation.frame_pointer.unwrap_or(is_unoptimized);
    invocation.back_end.mix_cold_functions =
        !invocation.reorder_functions.unwrap_or(!is_unoptimized);
    invocation.front_end.links_modules = invocation.lto.is_wanted == Some(true) && !is_unoptimized;
    let optimizer = &mut invocation.back_end.optimizer;
    optimizer.unroll_loops = invocation.unroll_loops.unwrap_or(optimizer.vectorize_eagerly);
    optimizer.unroll_hot_loops = invocation.unroll_loops != Some(false);
    optimizer.vectorize_eagerly |= invocation.vectorize == Some(true);
    Ok(invocation)
}

fn read_all(words: &[OsString]) -> Result<Invocation> {
    let mut invocation = before_options();
    apply(&mut invocation, words.to_vec())?;
    if !invocation.spec_files.is_empty() {
        let added = specs::read_all(&invocation.spec_files, &invocation.switches)?;
        invocation = read_among(words, invocation.target, &added)?;
    }
    apply_preprocessor_options(&mut invocation)?;
    Ok(invocation)
}

fn before_options() -> Invocation {
    let mut invocation = Invocation::default();
    invocation.back_end.optimizer.level = keel_backend::Level::None;
    invocation.front_end.color = wants_color();
    invocation
}

/// Reads a command line with what spec files put before and after it.
fn read_among(
    words: &[OsString],
    target: Option<String>,
    added: &[specs::Added],
) -> Result<Invocation> {
    let mut invocation = Invocation { target, ..before_options() };
    for file in added {
        apply(&mut invocation, file.before.clone()).with_context(|| specs::place(&file.path))?;
    }
    apply(&mut invocation, words.to_vec())?;
    for file in added {
        let product = invocation.link.product;
        apply(&mut invocation, [&file.own[..], &file.after].concat())
            .with_context(|| specs::place(&file.path))?;
        invocation.link.product = invocation.link.product.min(product);
        invocation.assembler_options.extend_from_slice(&file.for_assembler);
        invocation.link.leading.extend_from_slice(&file.for_linker);
    }
    Ok(invocation)
}

/// In this place, `-MD` and `-MMD` take a file.
fn apply_preprocessor_options(invocation: &mut Invocation) -> Result<()> {
    let with_file = |word: OsString| {
        let takes_file = word == "-MD" || word == "-MMD";
        [word].into_iter().chain(takes_file.then(|| "-MF".into()))
    };
    let (words, inputs) =
        (std::mem::take(&mut invocation.preprocessor_options), invocation.inputs.len());
    apply(invocation, words.into_iter().flat_map(with_file).collect())?;
    ensure!(
        invocation.inputs.len() == inputs,
        "a word for the preprocessor is none of its options"
    );
    Ok(())
}

/// A debugger needs them too, and so do exceptions.
fn omits_unwind_tables(invocation: &Invocation) -> bool {
    let Invocation { asynchronous_unwind_tables, unwind_tables, front_end, .. } = invocation;
    *asynchronous_unwind_tables == Some(false)
        && !unwind_tables.unwrap_or_else(|| {
            invocation.machine().is_ok_and(|it| it.target().architecture_name() == "aarch64")
        })
        && !front_end.functions.exceptions
        && !front_end.debug
}

fn wants_color() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|v| v.is_empty())
}

fn apply(invocation: &mut Invocation, words: Vec<OsString>) -> Result<()> {
    // What an `-m` option means depends on the target, wherever that is named.
    let named = words.iter().rev().find_map(|word| word.to_str()?.strip_prefix("--target="));
    invocation.target = named.map(str::to_owned).or(invocation.target.take());
    let triple = invocation.machine()?.target().triple;
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word.len() < 2 || !word.as_bytes().starts_with(b"-") {
            actions::input_file(invocation, word)?;
            continue;
        }
        let shown = word.display();
        let in_family = || long_forms::in_family(word).filter(|_| find(word).is_empty());
        let short = long_forms::shorten(word).or_else(in_family);
        let readings = find(short.as_ref().unwrap_or(word));
        ensure!(!readings.is_empty(), suggest::unknown(&word.to_string_lossy()));
        let is_here = |found: &Match<'_>| found.row.exists_on(triple);
        let found = readings
            .into_iter()
            .find(is_here)
            .or_else(|| find_among(others::GROUPS, word.as_bytes()).into_iter().find(is_here));
        let found = found
            .with_context(|| format!("unrecognized command-line option '{shown}' for {triple}"))?;
        let mut switch = short.as_ref().unwrap_or(word).to_string_lossy().into_owned();
        match found.row.action {
            Action::Flag(set) => set(invocation),
            Action::Switch(set) => set(invocation, !found.negated),
            Action::Value(set) => {
                let argument = found.argument.or_else(|| words.next().map(OsString::as_os_str));
                let argument = argument.ok_or_else(|| anyhow!("'{shown}' needs an argument"))?;
                set(invocation, argument).with_context(|| format!("in option '{shown}'"))?;
                if switch == "--param" {
                    switch = format!("--param={}", argument.display());
                }
            }
            Action::InstructionSet => {
                invocation.instruction_sets.push(word.to_string_lossy()[2..].to_owned())
            }
            Action::Ignore => {}
            Action::Usual => ensure!(!found.negated, "'{shown}' is not supported yet"),
            Action::Only(usual) => {
                let is_usual = usual.iter().any(|it| found.argument == Some(it.as_ref()));
                ensure!(is_usual || found.negated, "'{shown}' is not supported yet")
            }
            Action::Refuse => ensure!(found.negated, "'{shown}' is not supported yet"),
        }
        invocation.switches.push(switch);
    }
    Ok(())
}

/// The rows that a word matches best: one, or one for each of several targets.
fn find(word: &OsStr) -> Vec<Match<'_>> {
    let mut word = word.as_bytes();
    if word.starts_with(b"--print-") || word.starts_with(b"--dump") {
        word = &word[1..];
    }
    let implemented = find_among(table::GROUPS, word);
    if implemented.is_empty() { find_among(others::GROUPS, word) } else { implemented }
}

fn find_among<'a>(groups: &'static [Group], word: &'a [u8]) -> Vec<Match<'a>> {
    let rows = groups.iter().flat_map(|(_, rows)| *rows);
    let readings = rows.flat_map(|row| row.spellings().filter_map(move |it| read(row, it, word)));
    let mut readings: Vec<_> = readings.collect();
    let longest = readings.iter().map(|found| found.length).max();
    readings.retain(|found| Some(found.length) == longest);
    readings
}

fn all_groups() -> impl Iterator<Item = &'static Group> {
    table::GROUPS.iter().chain(others::GROUPS)
}

fn read<'a>(row: &'static Row, spelling: &str, word: &'a [u8]) -> Option<Match<'a>> {
    // A spelling's first two bytes rule out nearly every row.
    let (family, rest) = spelling.split_at(2);
    let word = word.strip_prefix(family.as_bytes())?;
    let has_no_form = matches!(family, "-f" | "-m" | "-g")
        && !matches!(row.action, Action::Flag(_) | Action::Value(_));
    let positive = word.strip_prefix(b"no-").filter(|_| has_no_form && !rest.starts_with("no-"));

    let (name, takes_argument) =
        rest.split_once('<').map_or((rest, false), |(name, _)| (name, true));
    let remainder = positive.unwrap_or(word).strip_prefix(name.trim_end().as_bytes())?;
    let fits = match row.action {
        Action::InstructionSet => is_instruction_set(remainder),
        _ if (family, name) == ("-W", "") && takes_argument => is_warning_switch(remainder),
        _ => takes_argument || remainder.is_empty(),
    };
    if !fits {
        return None;
    }
    let in_next_word = name.ends_with(' ') && remainder.is_empty();
    Some(Match {
        row,
        length: name.trim_end().len(),
        negated: positive.is_some(),
        argument: (!in_next_word).then_some(OsStr::from_bytes(remainder)),
    })
}

/// `sse4` is gcc's name for two of them.
fn is_instruction_set(name: &[u8]) -> bool {
    let machine = keel_backend::Machine::named("x86_64-linux-gnu");
    let is_feature = |it: keel_backend::Machine| {
        it.target().features.iter().any(|it| it.name.as_bytes() == name)
    };
    name == b"sse4" || machine.is_ok_and(is_feature)
}

fn is_among<'a>(word: &[u8], mut names: impl Iterator<Item = &'a str>) -> bool {
    names.any(|name| {
        word == name.as_bytes() || name.ends_with('=') && word.starts_with(name.as_bytes())
    })
}

/// As in gcc, any warning can be switched off: it may be a newer compiler's.
fn is_warning_switch(switch: &[u8]) -> bool {
    let name = switch.strip_prefix(b"error=").unwrap_or(switch);
    let name = if name.starts_with(b"larger-than-") { b"larger-than=" } else { name };
    let with_value = [name, b"="].concat();
    switch.starts_with(b"no-")
        || is_among(name, keel_c::warning_names())
        || name != switch && is_among(&with_value, keel_c::warning_names())
}
