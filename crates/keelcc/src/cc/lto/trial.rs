//! Asks the linker what it would do with the units, by linking stubs in their place.
//!
//! Each definition of a stub has its number in its size, which every linker copies to the output.
//! So the table of symbols shows which members are taken from archives and which definitions prevail;
//! the dynamic symbols, which are exported; and the relocations, which other objects refer to.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, bail};
use object::read::elf::SectionHeader;
use object::{Object as _, ObjectSymbol, SymbolIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::{Inputs, Object, Unit};
use super::packed::{Elf, Mention, Role};
use super::{Link, stubs};
use crate::temporary::Folder;
use crate::{input, output};

/// No real symbol is so large.
const FIRST_SIZE: u64 = 0x4b45_454c << 32;

/// The number of a definition that is always linked. Without it, the output tells nothing.
const WITNESS: usize = 0;

/// These would hide symbols or relocations, or stop the link for what only the stubs do. mold 1.10
/// crashes if it is to strip debug information and to keep relocations.
const HIDING_OPTIONS: &[&str] =
    &["s", "strip-all", "S", "strip-debug", "x", "discard-all", "gc-sections", "fatal-warnings"];
const HIDING_OPTIONS_WITH_ARGUMENT: &[&str] =
    &["retain-symbols-file", "icf", "oformat", "dependency-file"];

/// Unless the output is an object. What is undefined may yet be optimized away.
const OWN_OPTIONS: [&str; 4] =
    ["--emit-relocs", "--no-gc-sections", "--unresolved-symbols=ignore-all", "--build-id=none"];

/// What has become of a unit's definition.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fate {
    /// No other of its name overrides it.
    pub prevails: bool,
    /// By an object that has no IR.
    pub is_referred_to: bool,
    pub is_exported: bool,
}

pub struct Trial {
    /// By number.
    fates: Vec<Fate>,
    /// What the other objects define.
    native_names: FxHashSet<String>,
    pub has_succeeded: bool,
}

impl Trial {
    /// `late_needs` are looked for too. `None` if the linker is only asked for its version or the like.
    pub fn run(
        link: &Link<'_>,
        inputs: &Inputs<'_>,
        late_needs: &BTreeSet<String>,
    ) -> Result<Option<Trial>> {
        let folder = Folder::new()?;
        let stub = |object: &Object<'_>| {
            stubs::for_trial(&numbered_mentions(object), link.toolchain).map(Some)
        };
        let (mut words, after) = inputs.words_with(&link.words, &folder, stub)?;
        let needs = late_needs.iter().map(|name| (stubs::mention(name, Role::Needed), 0));
        let own: Vec<_> = needs.chain([marker(WITNESS)]).collect();
        words.push(
            folder.write("witness.o".as_ref(), &stubs::for_trial(&own, link.toolchain)?)?.into(),
        );
        words.extend(after);

        let (mut command, result) =
            (Command::new(link.linker), folder.write("trial".as_ref(), &[])?);
        command.args(without_hiding_options(words)).arg("-o").arg(&result);
        command.args(OWN_OPTIONS.iter().filter(|_| !link.is_relocatable()));
        let (has_succeeded, messages) = link.toolchain.run_quietly(&mut command)?;
        if !has_succeeded {
            // A script may object to the stubs alone. Whatever else is wrong, the real link says.
            link.toolchain.run_quietly(command.arg("--noinhibit-exec"))?;
        }

        let mut bytes = input::read(&result).unwrap_or_default();
        if bytes.is_empty() && has_succeeded {
            return Ok(None);
        }
        if !bytes.is_empty() && !bytes.starts_with(&object::elf::ELFMAG) {
            // A script has asked for another format.
            link.toolchain
                .run_quietly(command.args(["--oformat", link.toolchain.system.format]))?;
            bytes = input::read(&result).unwrap_or_default();
        }
        let count = inputs.units().last().map_or(0, |it| it.number + it.label.mentions.len()) + 1;
        let trial = Elf::parse(&bytes[..]).ok().and_then(|output| Trial::read(&output, count));
        let Some(trial) = trial.filter(|trial| trial.fates[WITNESS].prevails) else {
            output::tell(messages);
            bail!(
                "{} failed in the trial link of '-flto', which must give an ELF file with its symbols",
                link.linker.display()
            );
        };
        Ok(Some(Trial { has_succeeded, ..trial }))
    }

    fn read(output: &Elf<'_>, count: usize) -> Option<Trial> {
        let number_of =
            |size: u64| size.checked_sub(FIRST_SIZE).map(|it| it as usize).filter(|&it| it < count);
        let mut trial = Trial {
            fates: vec![Fate::default(); count],
            native_names: FxHashSet::default(),
            has_succeeded: false,
        };
        for symbol in output.symbols().filter(|it| !it.is_undefined()) {
            match number_of(symbol.size()) {
                Some(number) => trial.fates[number].prevails = true,
                None => trial.native_names.extend(symbol.name().map(Into::into)),
            }
        }
        for number in output.dynamic_symbols().filter_map(|symbol| number_of(symbol.size())) {
            trial.fates[number].is_exported = true;
        }
        let (order, symbols) = (output.endian(), output.elf_symbol_table().section());
        for section in output.elf_section_table().iter() {
            let relocations =
                section.rela(order, output.data()).ok()?.filter(|(_, link)| *link == symbols);
            for relocation in relocations.into_iter().flat_map(|(all, _)| all) {
                let symbol =
                    output.symbol_by_index(SymbolIndex(relocation.r_sym(order, false) as usize));
                if let Some(number) = symbol.ok().and_then(|symbol| number_of(symbol.size())) {
                    trial.fates[number].is_referred_to = true;
                }
            }
        }
        Some(trial)
    }

    pub fn has_linked(&self, unit: &Unit<'_>) -> bool {
        self.fates[unit.number].prevails
    }

    pub fn definitions<'u>(&self, unit: &'u Unit<'_>) -> Vec<(&'u Mention, Fate)> {
        let mentions =
            unit.label.mentions.iter().zip(self.fates[unit.number + 1..].iter().copied());
        mentions.filter(|(mention, _)| mention.role == Role::Defined).collect()
    }

    /// What the units need of other objects. Those stay in the link even if the need is optimized
    /// away, since they may have constructors.
    pub fn native_needs<'i>(&self, inputs: &'i Inputs<'_>) -> impl Iterator<Item = &'i Mention> {
        let mut seen = FxHashSet::default();
        let mentions = inputs
            .units()
            .filter(|unit| self.has_linked(unit))
            .flat_map(|unit| &unit.label.mentions);
        let needs = mentions.filter(|it| {
            it.role == Role::Needed && !it.is_weak && self.native_names.contains(&it.name)
        });
        needs.filter(move |it| seen.insert(&it.name)).collect::<Vec<_>>().into_iter()
    }

    /// Whether the two would have the same units compiled in the same way.
    pub fn agrees_with(&self, other: &Trial) -> bool {
        self.fates == other.fates
    }
}

/// The definition that shows that a unit has been linked.
fn marker(number: usize) -> (Mention, u64) {
    (stubs::mention(&format!("keel.unit.{number}"), Role::Defined), FIRST_SIZE + number as u64)
}

/// Each name once, as in the object that `ld -r` would make of the units.
fn numbered_mentions(object: &Object<'_>) -> Vec<(Mention, u64)> {
    let (mut all, mut places) = (Vec::new(), FxHashMap::default());
    for unit in &object.units {
        all.push(marker(unit.number));
        for (mention, size) in unit.label.mentions.iter().zip(FIRST_SIZE + unit.number as u64 + 1..)
        {
            let place = *places.entry(&mention.name).or_insert(all.len());
            let strength = |it: &Mention| (it.role, !it.is_weak);
            match all.get_mut(place) {
                None => all.push((mention.clone(), size)),
                Some(earlier) if strength(mention) > strength(&earlier.0) => {
                    *earlier = (mention.clone(), size)
                }
                Some(_) => {}
            }
        }
    }
    all
}

fn without_hiding_options(words: Vec<OsString>) -> Vec<OsString> {
    let (mut kept, mut words) = (Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let option = word
            .to_str()
            .filter(|it| it.starts_with('-'))
            .unwrap_or_default()
            .trim_start_matches('-');
        let name = option.split('=').next().unwrap_or_default();
        if HIDING_OPTIONS_WITH_ARGUMENT.contains(&option) {
            words.next();
        } else if !HIDING_OPTIONS.contains(&option) && !HIDING_OPTIONS_WITH_ARGUMENT.contains(&name)
        {
            kept.push(word);
        }
    }
    kept
}
