//! The comments of the form `// name: text` by which a test file says what to expect of it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use libtest_mimic::Trial;

use xtask::targets::{Target, X86_64};

/// Stands for any text within a line.
const WILDCARD: &str = "...";

/// The directives that [`Directives::check`] applies to a text.
pub const CHECKS: &[&str] = &["in", "has", "then", "lacks", "count"];

pub struct Directive {
    pub line: usize,
    pub name: String,
    pub text: String,
}

pub struct Directives(pub Vec<Directive>);

impl Directives {
    /// `own` are the names that the file's kind of test has, besides `flags`.
    pub fn read(file: &Path, own: &[&[&str]]) -> Result<Directives> {
        Directives::parse(&String::from_utf8_lossy(&std::fs::read(file)?), own)
    }

    fn parse(source: &str, own: &[&[&str]]) -> Result<Directives> {
        let known = [own.concat(), vec!["flags"]].concat();
        let mut directives = Vec::new();
        for (line, text) in (1..).zip(source.lines()) {
            let Some((written, text)) = labelled_comment(text) else { continue };
            let name = written.trim();
            ensure!(
                known.contains(&name) && written == format!(" {name}"),
                "line {line}: '//{written}:' is none of this test's directives: {}",
                known.join(", ")
            );
            if name == "targets" {
                let mut names = target_names(text).filter(|&name| name != "host");
                names
                    .try_for_each(|name| Target::named(name).map(drop))
                    .map_err(|error| anyhow!("line {line}: {error}"))?;
            }
            directives.push(Directive { line, name: name.to_owned(), text: text.to_owned() });
            if name == "expected" {
                break;
            }
        }
        Ok(Directives(directives))
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Directive> {
        self.0.iter().filter(move |directive| directive.name == name)
    }

    /// Whether the file is for this target: `// targets:` lists them, if not all are meant.
    pub fn includes(&self, target: Target) -> bool {
        self.named("targets").all(|list| {
            target_names(&list.text)
                .any(|name| name == target.name || name == "host" && target.is_host())
        })
    }

    pub fn flags(&self) -> Vec<&str> {
        self.named("flags").flat_map(|directive| directive.text.split_whitespace()).collect()
    }

    /// Applies `in`, `has`, `then`, `lacks` and `count` to `first`, and after each `look` to what
    /// `look` gives for its options, unless that is nothing. Says whether there was anything to check.
    pub fn check(
        &self,
        first: &str,
        look: impl Fn(&[&str]) -> Result<Option<String>>,
    ) -> Result<bool> {
        let mut whole = first.to_owned();
        let mut scope = whole.clone();
        let mut next_line = 0;
        let mut checked = false;
        let mut is_looking = true;
        for Directive { line, name, text } in &self.0 {
            let found = |pattern: &str| -> Vec<usize> {
                scope
                    .lines()
                    .enumerate()
                    .filter(|(_, line)| matches(pattern, line))
                    .map(|(index, _)| index)
                    .collect()
            };
            let holds = match name.as_str() {
                "look" => {
                    let seen = look(&text.split_whitespace().collect::<Vec<_>>())?;
                    is_looking = seen.is_some();
                    whole = seen.unwrap_or_default();
                    (scope, next_line) = (whole.clone(), 0);
                    continue;
                }
                _ if !is_looking => continue,
                "in" => {
                    scope = function_text(&whole, text)
                        .with_context(|| format!("line {line}: no function {text} in:\n{whole}"))?;
                    next_line = 0;
                    continue;
                }
                "has" | "then" => {
                    let from = if name == "then" { next_line } else { 0 };
                    found(text)
                        .into_iter()
                        .find(|&index| index >= from)
                        .map(|index| next_line = index + 1)
                        .is_some()
                }
                "lacks" => !scope.is_empty() && found(text).is_empty(),
                "count" => {
                    let (count, pattern) =
                        text.split_once(' ').context("'count' takes a number and a text")?;
                    found(pattern).len() == count.parse::<usize>()?
                }
                _ => continue,
            };
            ensure!(holds, "line {line}: '{name}: {text}' is not true of:\n{scope}");
            checked = true;
        }
        Ok(checked)
    }
}

/// The two parts of a comment that begins with one word and a colon; the word keeps its blanks.
fn labelled_comment(line: &str) -> Option<(&str, &str)> {
    line.match_indices("//").find_map(|(start, slashes)| {
        let (label, text) = line[start + slashes.len()..].split_once(':')?;
        let word = label.trim();
        let is_word = word.chars().all(|it| it.is_ascii_alphabetic() || "-_".contains(it));
        (is_word && !word.is_empty()).then_some((label, text.trim()))
    })
}

fn target_names(list: &str) -> impl Iterator<Item = &str> {
    list.split([' ', ',']).filter(|name| !name.is_empty())
}

pub fn tests() -> Vec<Trial> {
    let parse = |source| Directives::parse(source, &[CHECKS, &["targets"]]);
    vec![crate::support::test("directives::a_misspelt_one_is_an_error", move |_| {
        let good = parse("// Two words: prose\nint x; // has: a: b\n// targets: x86_64, host")?;
        ensure!(good.0.len() == 2 && good.0[0].text == "a: b");
        for bad in
            ["// hass: x", "//has: x", "// Has: x", "// has : x", "// gdb: x", "// targets: arm"]
        {
            ensure!(parse(bad).is_err(), "'{bad}' is accepted");
        }
        Ok(())
    })]
}

/// The target that options name. What a test expects to see must not depend on the host.
pub fn target_of(options: &[&str]) -> Target {
    let named = options
        .iter()
        .rev()
        .find_map(|option| Target::named(option.strip_prefix("--target=")?).ok());
    named.unwrap_or(X86_64)
}

/// Whether a line holds the pieces of a pattern, in order.
pub fn matches(pattern: &str, line: &str) -> bool {
    let line = line.replace('\t', " ");
    pattern
        .split(WILDCARD)
        .try_fold(line.as_str(), |rest, piece| Some(rest.split_once(piece)?.1))
        .is_some()
}

/// The lines of one function, in IR or in assembly, without the line that names it.
fn function_text(text: &str, name: &str) -> Option<String> {
    let begins =
        |line: &str| line.starts_with(&format!("function @{name}(")) || line == format!("{name}:");
    let mut lines = text.lines().skip_while(|line| !begins(line));
    lines.next()?;
    Some(
        lines
            .take_while(|&line| line != "}" && line != "\t.cfi_endproc")
            .flat_map(|line| [line, "\n"])
            .collect(),
    )
}
