//! `-specs=`: the files with which distributions add options under conditions.
//!
//! ```text
//! *self_spec:
//! + %{!static:%{!shared:-pie}}
//! ```
//!
//! What replaces a part of gcc's driver, as musl's file does, is refused.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// Conditions are not nested deeper.
const DEEPEST: usize = 100;

#[derive(Debug, Default)]
pub struct Added {
    pub path: PathBuf,
    /// For the compiler. The command line prevails over these.
    pub before: Vec<OsString>,
    /// As if they ended the command line, so that later files see them.
    pub own: Vec<OsString>,
    /// For the compiler, after all others.
    pub after: Vec<OsString>,
    pub for_assembler: Vec<OsString>,
    pub for_linker: Vec<OsString>,
}

/// What each file adds to a command line with these options.
pub fn read_all(paths: &[PathBuf], options: &[String]) -> Result<Vec<Added>> {
    let (mut options, mut all) = (options.to_vec(), Vec::new());
    for path in paths {
        let added = read(path, &options).with_context(|| place(path))?;
        options.extend(added.own.iter().map(|word| word.to_string_lossy().into_owned()));
        all.push(added);
    }
    Ok(all)
}

pub fn place(path: &Path) -> String {
    format!("in the spec file '{}'", path.display())
}

fn read(path: &Path, options: &[String]) -> Result<Added> {
    let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
    let switches: Vec<_> = options.iter().filter_map(|word| word.strip_prefix('-')).collect();
    let mut added = Added { path: path.to_owned(), ..Added::default() };
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.starts_with('#')).collect();
    for paragraph in lines.split(|line| line.is_empty()) {
        let Some((heading, body)) = paragraph.split_first() else { continue };
        let body: Vec<_> = body.iter().map(|line| line.trim_end_matches('\\')).collect();
        let body = body.join(" ");
        let list = match *heading {
            "*self_spec:" => &mut added.own,
            "*cc1:" | "*cpp:" => &mut added.before,
            "*cc1_options:" | "*cpp_options:" | "*cpp_unique_options:" => &mut added.after,
            "*asm:" => &mut added.for_assembler,
            "*link:" => &mut added.for_linker,
            "*cc1plus:" => continue,
            _ => bail!("'{heading}' is not supported"),
        };
        let spec = body.strip_prefix('+').or((*heading == "*self_spec:").then_some(&body));
        let spec = spec.with_context(|| format!("'{heading}' can only be added to, with '+'"))?;
        list.extend(expand(spec, &switches, 0)?.into_iter().map(OsString::from));
    }
    Ok(added)
}

/// The words that a spec stands for.
fn expand(spec: &str, switches: &[&str], depth: usize) -> Result<Vec<String>> {
    ensure!(depth < DEEPEST, "conditions are nested deeper than the limit of {DEEPEST}");
    let mut words = vec![String::new()];
    let mut rest = spec;
    while let Some(first) = rest.chars().next() {
        let (pieces, after) = match (first, &rest[first.len_utf8()..]) {
            ('%', inner) if inner.starts_with('{') => {
                let (inside, after) = enclosed(&inner[1..], '{', '}')?;
                (expand(chosen(inside, switches)?, switches, depth + 1)?, after)
            }
            ('%', inner) if inner.starts_with(':') => {
                let (name, arguments) = inner[1..].split_once('(').context("'(' is missing")?;
                let (inside, after) = enclosed(arguments, '(', ')')?;
                (call(name, &expand(inside, switches, depth + 1)?)?, after)
            }
            ('%', inner) if !inner.starts_with('%') => {
                bail!("'%{}' is not supported", inner.split(' ').next().unwrap_or_default())
            }
            ('%' | '\\', inner) => {
                let length = inner.chars().next().map_or(0, char::len_utf8);
                (vec![inner[..length].to_owned()], &inner[length..])
            }
            (' ' | '\t', after) => (vec![String::new(); 2], after),
            (other, after) => (vec![other.into()], after),
        };
        // The first piece goes on with the word that has begun.
        let mut pieces = pieces.into_iter();
        words.last_mut().into_iter().zip(pieces.next()).for_each(|(word, piece)| *word += &piece);
        words.extend(pieces);
        rest = after;
    }
    words.retain(|word| !word.is_empty());
    Ok(words)
}

/// After an opening bracket: the text up to its partner, and the text after that.
fn enclosed(text: &str, open: char, close: char) -> Result<(&str, &str)> {
    let end = outside_brackets(text, (open, close), close)
        .with_context(|| format!("'{close}' is missing"))?;
    Ok((&text[..end], &text[end + 1..]))
}

fn outside_brackets(text: &str, (open, close): (char, char), wanted: char) -> Option<usize> {
    let mut depth = 0;
    text.find(|character| {
        let is_found = depth == 0 && character == wanted;
        depth += i32::from(character == open) - i32::from(character == close);
        is_found
    })
}

/// The text of the first clause of `S:X;T:Y;:Z` whose condition holds.
fn chosen<'t>(mut clauses: &'t str, switches: &[&str]) -> Result<&'t str> {
    while !clauses.is_empty() {
        let (condition, rest) = clauses
            .split_once(':')
            .with_context(|| format!("'%{{{clauses}}}' is not supported"))?;
        let end = outside_brackets(rest, ('{', '}'), ';').unwrap_or(rest.len());
        let is_understood = !condition.contains(['%', '.', ',', '&']);
        ensure!(is_understood, "the condition '{condition}' is not supported");
        if condition.split('|').any(|test| holds(test.trim(), switches)) {
            return Ok(&rest[..end]);
        }
        clauses = rest.get(end + 1..).unwrap_or_default();
    }
    Ok("")
}

fn holds(test: &str, switches: &[&str]) -> bool {
    if let Some(opposite) = test.strip_prefix('!') {
        return !holds(opposite, switches);
    }
    let fits = |switch: &str| {
        test.strip_suffix('*').map_or(switch == test, |start| switch.starts_with(start))
    };
    let stands =
        |index: usize| !switches[index..].iter().any(|later| are_opposite(switches[index], later));
    test.is_empty() || (0..switches.len()).any(|index| fits(switches[index]) && stands(index))
}

/// Such as `fpic` and `fno-pic`, in either order.
fn are_opposite(first: &str, second: &str) -> bool {
    let denies = |negative: &str, positive: &str| {
        let name = positive.strip_prefix(['f', 'm', 'W']);
        name.is_some_and(|name| negative == format!("{}no-{name}", &positive[..1]))
    };
    denies(first, second) || denies(second, first)
}

fn call(name: &str, arguments: &[String]) -> Result<Vec<String>> {
    match (name, arguments) {
        ("getenv", [variable, after]) => {
            let value =
                std::env::var(variable).with_context(|| format!("cannot read {variable}"))?;
            Ok(vec![value + after])
        }
        ("find-plugindir", []) => Ok(Vec::new()),
        _ => bail!("'%:{name}' with {} arguments is not supported", arguments.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(spec: &str, switches: &str) -> String {
        let switches: Vec<_> = switches.split(' ').collect();
        expand(spec, &switches, 0).unwrap().join("|")
    }

    #[test]
    fn conditions_choose_words() {
        assert_eq!(words("-a %{!r:%{!fpic:-fPIE -pie}} -b", "c"), "-a|-fPIE|-pie|-b");
        assert_eq!(words("%{!r:%{!fpic:-fPIE}}", "c fpic"), "");
        assert_eq!(words("%{!fpic:-fPIE}", "fpic fno-pic"), "-fPIE");
        assert_eq!(words("%{static|r:-x;O*:-y%{g:z};:-w}", "O2 g"), "-yz");
        assert_eq!(words("%{static:-x;:-w}", "c"), "-w");
        assert_eq!(words(r#"--note={\"a\ b\":100%%}"#, "c"), r#"--note={"a b":100%}"#);
    }

    #[test]
    fn what_is_not_understood_is_refused() {
        for spec in ["%(cc1)", "%{r", "%{D*}", "%{.c:-x}", "%:getenv(A)", "%<pie", "%"] {
            assert!(expand(spec, &[], 0).is_err(), "{spec}");
        }
    }
}
