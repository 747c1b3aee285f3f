//! Decides which definitions become local to their module, and which to the file that is linked.

use std::os::unix::ffi::OsStrExt;

use keel_ir::link::{assembly_texts, is_runtime_name, words};
use keel_ir::{Linkage, Module, Visibility};
use rustc_hash::FxHashSet;

use super::Link;
use super::groups::Member;
use super::packed::{Mention, Role};
use super::trial::{Fate, Trial};
use crate::cc::linker_files;

/// A linker looks for these by itself.
const USUAL_ENTRIES: [&str; 4] = ["_start", "start", "_init", "_fini"];

pub struct Scope {
    /// What an object, a script, an option or assembly may refer to, or another program.
    needed_outside: FxHashSet<String>,
    /// What the linker would not export.
    unexported: FxHashSet<String>,
    /// What the units that refer to it must not see: the linker redirects only the references from
    /// other objects, and a function of the C library is known only while another object defines it.
    kept_apart: FxHashSet<String>,
    /// What a unit cannot do without, and none defines. In one object with that, a weak reference
    /// would become strong, even if the other is optimized away.
    needed_strongly: FxHashSet<String>,
    /// A later link may refer to anything, and the linker must see what it has to complain of.
    is_open: bool,
}

impl Scope {
    pub fn of(link: &Link<'_>, trial: &Trial, members: &[Member<'_>]) -> Scope {
        let definitions = || members.iter().flat_map(|member| &member.definitions);
        let needed = definitions().filter(|(_, fate)| fate.is_referred_to || fate.is_exported);
        let scripts = linker_files::scripts(&link.words);
        let in_assembly =
            members.iter().flat_map(|member| assembly_texts(&member.module)).flat_map(words);
        let routines = members.iter().flat_map(|member| member.module.routine_names.values());
        let names = needed.map(|(it, _)| &it.name).chain(routines.clone()).map(String::as_str);
        let names = names
            .chain(in_assembly)
            .chain(words(&scripts))
            .chain(in_options(link))
            .chain(USUAL_ENTRIES);

        // In a program that exports nothing, hiding gains nothing and would only show in `nm`.
        let may_hide = !link.makes_program() || definitions().any(|(_, fate)| fate.is_exported);
        let unexported =
            definitions().filter(|(_, fate)| may_hide && fate.prevails && !fate.is_exported);
        Scope {
            needed_outside: names.map(Into::into).collect(),
            unexported: unexported.map(|(it, _)| it.name.clone()).collect(),
            kept_apart: wrapped_names(link, &scripts)
                .into_iter()
                .chain(routines.cloned())
                .collect(),
            needed_strongly: needed_strongly(members),
            is_open: link.is_relocatable() || !trial.has_succeeded,
        }
    }

    /// Whether a unit must be an object of its own.
    pub fn keeps_apart(&self, member: &Member<'_>) -> bool {
        // The linker has yet to complain of such a duplicate.
        let is_duplicate =
            |it: &Mention, fate: &Fate| self.is_open && !it.is_weak && !fate.prevails;
        let mut mentions = member.unit.label.mentions.iter();
        member
            .definitions
            .iter()
            .any(|(it, fate)| is_duplicate(it, fate) || self.kept_apart.contains(&it.name))
            || mentions.any(|it| {
                it.role == Role::Needed && it.is_weak && self.needed_strongly.contains(&it.name)
            })
    }

    /// `is_shared` says whether another module of the link mentions a name.
    pub fn narrow(&self, module: &mut Module, is_shared: impl Fn(&str) -> bool) {
        for symbol in module.symbols.keys().filter(|_| !self.is_open) {
            let data = &mut module.symbols[symbol];
            if !data.is_defined_here() || data.linkage.is_local() || data.linkage == Linkage::Common
            {
                continue;
            }
            let name = data.name();
            // A program may walk through a section.
            let is_kept = data.used || data.retained || data.section.is_some();
            if !(is_kept
                || self.needed_outside.contains(name)
                || is_runtime_name(name)
                || is_shared(name))
            {
                module.internalize(symbol);
            } else if self.unexported.contains(name) {
                data.visibility = Visibility::Hidden;
            }
        }
    }
}

fn needed_strongly(members: &[Member<'_>]) -> FxHashSet<String> {
    let mentions = members.iter().flat_map(|member| &member.unit.label.mentions);
    let (needs, definitions): (Vec<_>, Vec<_>) = mentions.partition(|it| it.role == Role::Needed);
    let mut names: FxHashSet<_> =
        needs.iter().filter(|it| !it.is_weak).map(|it| &it.name).collect();
    definitions.iter().for_each(|it| _ = names.remove(&it.name));
    names.into_iter().cloned().collect()
}

/// As in `-e NAME`, `-uNAME` and `--defsym=OTHER=NAME+4`. The names of files are left out, so that
/// the code does not depend on them.
fn in_options<'l>(link: &'l Link<'_>) -> impl Iterator<Item = &'l str> {
    let pairs = link.words.windows(2).filter(|pair| pair[0] != "-o").map(|pair| pair[1].as_bytes());
    let texts = pairs.filter(|word| !word.contains(&b'/') || word.contains(&b'='));
    let joined = |word: &'l [u8]| word.strip_prefix(b"-e").or(word.strip_prefix(b"-u"));
    texts.flat_map(move |word| [word].into_iter().chain(joined(word))).flat_map(words)
}

/// `files` are the linker's response files, among others.
fn wrapped_names(link: &Link<'_>, files: &[u8]) -> FxHashSet<String> {
    let in_files = files.split(u8::is_ascii_whitespace).flat_map(str::from_utf8);
    let all: Vec<&str> =
        link.words.iter().filter_map(|word| word.to_str()).chain(in_files).collect();
    let name_at = |(index, word): (usize, &&str)| match word
        .strip_prefix('-')?
        .trim_start_matches('-')
        .strip_prefix("wrap")?
    {
        "" => all.get(index + 1).map(|&name| name.to_owned()),
        rest => rest.strip_prefix('=').map(Into::into),
    };
    all.iter().enumerate().filter_map(name_at).collect()
}
