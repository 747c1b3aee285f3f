//! `known.txt`: the tests that gcc passes and keelcc does not, under their reasons.
//!
//! ```text
//! refused: a parameter of variable size is not supported
//!     gcc.dg/pr34457-1
//!     gcc.dg/torture/pr60092 x86_64 aarch64
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use xtask::targets::{TARGETS, Target};

const HEADER: &str = "\
# The tests of GCC's suite that gcc passes and keelcc does not, on the targets named or else on all.
# 'cargo xtask campaign torture --bless' keeps the refusals up to date, and drops what passes.
# A failure is listed by hand, with its reason.
";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Fails,
    /// It passes with its own options, and is not crossed with others.
    FailsWhenCrossed,
    Refused,
}

impl Kind {
    const ALL: [Kind; 3] = [Kind::Fails, Kind::FailsWhenCrossed, Kind::Refused];

    fn label(self) -> &'static str {
        match self {
            Kind::Fails => "fails",
            Kind::FailsWhenCrossed => "fails when crossed",
            Kind::Refused => "refused",
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Reason {
    kind: Kind,
    text: String,
}

/// By test and the target's name.
type List = BTreeMap<(String, &'static str), Reason>;

/// The list as one target sees it, and what a run finds out about it.
pub struct Known {
    target: Target,
    listed: List,
    /// By test; `None` if it need not be listed.
    findings: Mutex<BTreeMap<String, Option<Reason>>>,
}

impl Known {
    pub fn read(target: Target) -> Result<Known> {
        Ok(Known { target, listed: read()?, findings: Mutex::default() })
    }

    pub fn kind_of(&self, test: &str) -> Option<Kind> {
        self.listed.get(&(test.to_owned(), self.target.name)).map(|reason| reason.kind)
    }

    pub fn note_refusal(&self, test: &str, message: String) {
        self.findings().insert(test.into(), Some(Reason { kind: Kind::Refused, text: message }));
    }

    pub fn note_needless(&self, test: &str) {
        self.findings().insert(test.into(), None);
    }

    pub fn report(&self) {
        for (test, _) in self.findings().iter().filter(|(_, reason)| reason.is_none()) {
            println!("  {test} need no longer be listed; --bless drops it");
        }
    }

    pub fn bless(&self) -> Result<()> {
        // The file may have been edited during the run.
        let mut list = read()?;
        for (test, reason) in std::mem::take(&mut *self.findings()) {
            let key = (test, self.target.name);
            match reason {
                Some(reason) => list.insert(key, reason),
                None => list.remove(&key),
            };
        }
        Ok(fs::write(path(), print(&list)?)?)
    }

    fn findings(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, Option<Reason>>> {
        self.findings.lock().expect("no thread panics while it notes a finding")
    }
}

fn path() -> PathBuf {
    xtask::workspace().join("xtask/src/campaign/torture/known.txt")
}

fn read() -> Result<List> {
    parse(&fs::read_to_string(path())?).with_context(|| format!("in {}", path().display()))
}

fn parse(text: &str) -> Result<List> {
    let (mut list, mut reason) = (List::new(), None);
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        let Some(test) = words.next() else { continue };
        if !line.starts_with(' ') {
            reason = Some(parse_reason(line).with_context(|| format!("'{line}' is no reason"))?);
            continue;
        }
        let named = words.map(Target::named).collect::<Result<Vec<_>, _>>();
        let named = named.map_err(|error| anyhow!("after {test}: {error}"))?;
        let reason = reason.as_ref().with_context(|| format!("{test} has no reason"))?;
        for target in if named.is_empty() { &TARGETS[..] } else { &named } {
            list.insert((test.to_owned(), target.name), reason.clone());
        }
    }
    Ok(list)
}

fn parse_reason(line: &str) -> Option<Reason> {
    let (label, text) = line.split_once(": ")?;
    let kind = Kind::ALL.into_iter().find(|kind| kind.label() == label)?;
    Some(Reason { kind, text: text.to_owned() })
}

fn print(list: &List) -> Result<String> {
    let mut groups: BTreeMap<&Reason, BTreeMap<&str, BTreeSet<&str>>> = BTreeMap::new();
    for ((test, target), reason) in list {
        groups.entry(reason).or_default().entry(test).or_default().insert(target);
    }
    let mut text = HEADER.to_owned();
    for (reason, tests) in groups {
        writeln!(text, "\n{}: {}", reason.kind.label(), reason.text)?;
        for (test, targets) in tests {
            let named = targets.iter().filter(|_| targets.len() < TARGETS.len());
            writeln!(text, "    {test}{}", named.flat_map(|it| [" ", it]).collect::<String>())?;
        }
    }
    Ok(text)
}
