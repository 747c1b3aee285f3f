//! The options of the sanitizers.

use std::ffi::OsStr;

use anyhow::{Context, Result, bail, ensure};
use keel_c::Sanitizers;

use super::row::{Row, flag, switch, value};
use crate::cc::invocation::Invocation;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    value("-fsanitize=<GROUPS>", "Check at run time: address, undefined or its groups, thread, leak", check),
    value("-fno-sanitize=<GROUPS>", "Take those back, or 'all'", |i, v| groups(v).map(|it| i.front_end.sanitizing.checked -= it)),
    value("-fsanitize-recover=<GROUPS>", "Go on after a report, as undefined does by default", recover),
    value("-fno-sanitize-recover=<GROUPS>", "End the program after a report", |i, v| groups(v).map(|it| i.front_end.sanitizing.recovered -= it)),
    switch("-fsanitize-recover", "The same, for all of undefined", |i, on| i.front_end.sanitizing.recovered.set(Sanitizers::RULES - Sanitizers::FINAL, on)),
    value("-fsanitize-trap=<GROUPS>", "Trap in place of a report, for undefined's groups; that needs no runtime", trap),
    value("-fno-sanitize-trap=<GROUPS>", "Take those back", |i, v| groups(v).map(|it| i.front_end.sanitizing.trapped -= it)),
    switch("-fsanitize-trap, -fsanitize-undefined-trap-on-error", "The same, for all of them", |i, on| i.front_end.sanitizing.trapped.set(Sanitizers::RULES, on)),
    switch("-fsanitize-address-use-after-scope", "Find uses of a local after its block, as address does by default", |i, on| i.address_choices.use_after_scope = Some(on)),
    value("-fsanitize-sections=<PATTERNS>", "Give red zones to the globals in these named sections too", sections),
    value("-fasan-shadow-offset=<N>", "Where kernel-address finds its shadow", shadow_offset),
    value("-fsanitize-coverage=<KINDS>", "Call a fuzzer in each block (trace-pc), or at each comparison (trace-cmp)", |i, v| trace(i, v, true)),
    value("-fno-sanitize-coverage=<KINDS>", "Take those back", |i, v| trace(i, v, false)),
    flag("-static-libasan", "Link that runtime from its archive", |i| i.link.runtimes.from_archives |= Sanitizers::ADDRESS),
    flag("-static-libtsan", "The same", |i| i.link.runtimes.from_archives |= Sanitizers::THREAD),
    flag("-static-liblsan", "The same", |i| i.link.runtimes.from_archives |= Sanitizers::LEAK),
    flag("-static-libubsan", "The same", |i| i.link.runtimes.from_archives |= Sanitizers::RULES),
];

/// gcc has these for AArch64.
const UNSUPPORTED: [&str; 3] = ["hwaddress", "kernel-hwaddress", "shadow-call-stack"];

fn names(list: &OsStr) -> Result<impl Iterator<Item = &str>> {
    let list = list.to_str().filter(|it| !it.is_empty()).context("it needs a list of names")?;
    Ok(list.split(',').filter(|name| !name.is_empty()))
}

fn group(name: &str) -> Result<Sanitizers> {
    let distance = |known: &&str| strsim::damerau_levenshtein(known, name);
    let known =
        Sanitizers::named(name.as_bytes()).or(UNSUPPORTED.contains(&name).then(Sanitizers::empty));
    known.with_context(|| {
        let closest = Sanitizers::NAMED
            .iter()
            .map(|it| it.0)
            .min_by_key(distance)
            .filter(|it| distance(it) <= 2);
        let hint = closest.map(|it| format!("; did you mean '{it}'?")).unwrap_or_default();
        format!("there is no sanitizer '{name}'{hint}")
    })
}

fn groups(list: &OsStr) -> Result<Sanitizers> {
    names(list)?.map(group).collect()
}

fn check(invocation: &mut Invocation, list: &OsStr) -> Result<()> {
    for name in names(list)? {
        ensure!(name != "all", "not all sanitizers can be on together");
        ensure!(!UNSUPPORTED.contains(&name), "'{name}' is not supported yet");
        invocation.front_end.sanitizing.checked |= group(name)?;
    }
    Ok(())
}

fn recover(invocation: &mut Invocation, list: &OsStr) -> Result<()> {
    for name in names(list)? {
        // A group's name asks only for those of its checks that can recover.
        let group = group(name)?;
        let is_final = Sanitizers::FINAL.contains(group);
        invocation.front_end.sanitizing.recovered |=
            if is_final { group } else { group - Sanitizers::FINAL };
    }
    Ok(())
}

fn trap(invocation: &mut Invocation, list: &OsStr) -> Result<()> {
    for name in names(list)? {
        ensure!(
            group(name)?.intersects(Sanitizers::RULES),
            "'{name}' needs its runtime, and cannot trap"
        );
        invocation.front_end.sanitizing.trapped |= group(name)?;
    }
    Ok(())
}

fn sections(invocation: &mut Invocation, list: &OsStr) -> Result<()> {
    invocation.back_end.optimizer.address_checks.sections =
        names(list)?.map(str::to_owned).collect();
    Ok(())
}

fn shadow_offset(invocation: &mut Invocation, number: &OsStr) -> Result<()> {
    let number = number.to_string_lossy();
    let offset = number
        .strip_prefix("0x")
        .map_or_else(|| number.parse(), |digits| u64::from_str_radix(digits, 16));
    invocation.back_end.optimizer.address_checks.shadow_offset =
        Some(offset.context("the argument is no address")?);
    Ok(())
}

fn trace(invocation: &mut Invocation, list: &OsStr, is_on: bool) -> Result<()> {
    let optimizer = &mut invocation.back_end.optimizer;
    for name in names(list)? {
        match name {
            "trace-pc" => optimizer.trace_blocks = is_on,
            "trace-cmp" => optimizer.trace_comparisons = is_on,
            _ => bail!("'{name}' is neither 'trace-pc' nor 'trace-cmp'"),
        }
    }
    Ok(())
}
