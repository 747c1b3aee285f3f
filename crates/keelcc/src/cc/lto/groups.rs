//! Sorts the units into modules, and gives each function the options of its unit.
//!
//! Most options belong to functions. Units that differ in one that holds for a whole object, such as
//! a sanitizer, go to different modules, and so does a unit that the linker must see by itself.

use std::ffi::OsString;
use std::rc::Rc;

use anyhow::{Context, Result};
use keel_backend::{Dwarf, Level, Options};
use keel_ir::{Module, RelocationModel, SymbolKind, link};
use rustc_hash::FxHashMap;

use super::Link;
use super::inputs::Unit;
use super::packed::Mention;
use super::scope::Scope;
use super::trial::{Fate, Trial};
use crate::cc::invocation::Invocation;
use crate::cc::options::per_function;

/// What a module of several units is called, in its object and in messages.
const JOINT_NAME: &str = "lto";

const BY_ZEAL: [Level; 4] = [Level::Debug, Level::Basic, Level::Size, Level::Speed];

/// A unit that the linker takes.
pub struct Member<'a> {
    pub unit: &'a Unit<'a>,
    pub module: Module,
    pub definitions: Vec<(&'a Mention, Fate)>,
}

impl<'a> Member<'a> {
    pub fn of(unit: &'a Unit<'a>, trial: &Trial) -> Result<Member<'a>> {
        let mut module =
            unit.module.module().with_context(|| format!("cannot read '{}'", unit.origin))?;
        let definitions = trial.definitions(unit);
        let overridden = definitions
            .iter()
            .filter(|(it, fate)| !fate.prevails && (it.is_weak || trial.has_succeeded));
        let overridden: Vec<_> = overridden.filter_map(|(it, _)| module.lookup(&it.name)).collect();
        link::withdraw(&mut module, &overridden);
        Ok(Member { unit, module, definitions })
    }
}

/// A module that is ready to be compiled.
pub struct Group {
    /// Of its object.
    pub name: OsString,
    pub module: Module,
    pub options: Options,
    /// The options of its first unit, for the assembler.
    pub settings: Rc<Invocation>,
}

/// The units of one module.
struct Gathering<'a> {
    members: Vec<Member<'a>>,
    settings: Rc<Invocation>,
    is_open: bool,
}

pub fn form(link: &Link<'_>, members: Vec<Member<'_>>, scope: &Scope) -> Result<Vec<Group>> {
    let mut reader = Reader { link, known: FxHashMap::default() };
    let gatherings = gather(members, scope, &mut reader)?;
    // By name: the one module that mentions it, if there is only one.
    let mut owners = FxHashMap::<&str, Option<usize>>::default();
    for (index, gathering) in gatherings.iter().enumerate() {
        for mention in gathering.members.iter().flat_map(|member| &member.unit.label.mentions) {
            let owner = owners.entry(&mention.name).or_insert(Some(index));
            *owner = owner.filter(|&owner| owner == index);
        }
    }
    let finish = |Gathering { mut members, settings, .. }: Gathering<'_>| {
        let options = reader.options_for(&mut members)?;
        let (name, module_name) = match &members[..] {
            [only] => (only.unit.object_name.to_owned(), only.module.name.clone()),
            _ => (format!("{JOINT_NAME}.o").into(), JOINT_NAME.to_owned()),
        };
        let mut module =
            link::link(&module_name, members.into_iter().map(|it| it.module).collect())?;
        scope.narrow(&mut module, |name| owners.get(name) == Some(&None));
        Ok(Group { name, module, options, settings })
    };
    gatherings.into_iter().map(finish).collect()
}

fn gather<'a>(
    members: Vec<Member<'a>>,
    scope: &Scope,
    reader: &mut Reader<'_>,
) -> Result<Vec<Gathering<'a>>> {
    let (mut gatherings, makes_program) =
        (Vec::<Gathering<'_>>::new(), reader.link.makes_program());
    for mut member in members {
        if makes_program {
            // Nothing can replace a program's definitions.
            member.module.ignore_interposition = false;
            if member.module.relocation_model == RelocationModel::Pic {
                member.module.relocation_model = RelocationModel::Pie;
            }
        }
        let (settings, is_open) = (reader.read(member.unit, "")?, !scope.keeps_apart(&member));
        let admits = |it: &&mut Gathering<'_>| {
            it.is_open
                && is_open
                && can_share_an_object(&it.settings, &settings)
                && link::difference(&it.members[0].module, &member.module).is_none()
        };
        match gatherings.iter_mut().find(admits) {
            Some(gathering) => gathering.members.push(member),
            None => gatherings.push(Gathering { members: vec![member], settings, is_open }),
        }
    }
    Ok(gatherings)
}

fn can_share_an_object(a: &Invocation, b: &Invocation) -> bool {
    fn checks(it: &Invocation) -> impl PartialEq {
        let own = &it.back_end.optimizer;
        (
            own.sanitizer,
            &own.address_checks,
            own.thread_checks,
            own.trace_blocks,
            own.trace_comparisons,
        )
    }
    fn marks(it: &Invocation) -> impl PartialEq {
        let own = &it.back_end.generator;
        (own.marks_branch_targets(), own.shadow_stack, own.sign_returns)
    }
    fn sections(it: &Invocation) -> impl PartialEq {
        let own = &it.back_end;
        (own.mix_cold_functions, own.omit_unwind_tables, own.omit_producer, &it.processor)
    }
    fn library(it: &Invocation) -> impl PartialEq {
        (it.front_end.builtins && it.front_end.hosted, &it.front_end.disabled_builtins)
    }
    checks(a) == checks(b)
        && marks(a) == marks(b)
        && sections(a) == sections(b)
        && library(a) == library(b)
}

/// Reads the options that units have recorded. Most have the same.
struct Reader<'l> {
    link: &'l Link<'l>,
    known: FxHashMap<(Vec<String>, String), Rc<Invocation>>,
}

impl Reader<'_> {
    /// `own` are those of one function.
    fn read(&mut self, unit: &Unit<'_>, own: &str) -> Result<Rc<Invocation>> {
        let key = (unit.label.switches.clone(), own.to_owned());
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let target = format!("--target={}", self.link.toolchain.system.triple);
        let words: Vec<OsString> =
            [&target].into_iter().chain(&unit.label.switches).map(Into::into).collect();
        let mut invocation = per_function::parse(&words, own)
            .with_context(|| format!("in the options of '{}'", unit.origin))?;
        heed_link(&mut invocation.back_end, self.link.invocation);
        Ok(self.known.entry(key).or_insert(invocation.into()).clone())
    }

    /// The module's options. If its units' differ, each function names its own among them.
    fn options_for(&mut self, members: &mut [Member<'_>]) -> Result<Options> {
        let all: Vec<_> = members.iter().map(|it| self.read(it.unit, "")).collect::<Result<_>>()?;
        // These decide which passes over the whole module run.
        let zeal = |it: &&Rc<Invocation>| {
            BY_ZEAL.iter().position(|&level| level == it.back_end.optimizer.level)
        };
        let mut options =
            all.iter().rev().max_by_key(zeal).expect("a module has a unit").back_end.clone();
        let are_alike = all.iter().all(|it| make_the_same_code(&it.back_end, &options));
        for (member, settings) in members.iter_mut().zip(&all) {
            options.function_sections |= settings.back_end.function_sections;
            options.data_sections |= settings.back_end.data_sections;
            if settings.back_end.dwarf == Dwarf::Version4 {
                options.dwarf = Dwarf::Version4;
            }
            let functions =
                member.module.symbols.values_mut().filter(|it| it.kind == SymbolKind::Function);
            for own in functions
                .map(|it| &mut it.attributes.options)
                .filter(|it| it.is_some() || !are_alike)
            {
                let settings = match own {
                    Some(own) => &self.read(member.unit, own)?,
                    None => settings,
                };
                *own = Some(name_among(&mut options.named, &settings.back_end));
            }
        }
        Ok(options)
    }
}

fn make_the_same_code(a: &Options, b: &Options) -> bool {
    a.optimizer == b.optimizer && a.generator == b.generator
}

fn name_among(named: &mut Vec<(String, Options)>, options: &Options) -> String {
    let index = named
        .iter()
        .position(|(_, known)| make_the_same_code(known, options))
        .unwrap_or_else(|| {
            named.push((named.len().to_string(), options.clone()));
            named.len() - 1
        });
    named[index].0.clone()
}

/// What is shown of the work, and on how many threads it is done, is for the link to say.
fn heed_link(options: &mut Options, link: &Invocation) {
    let (own, asked) = (&mut options.optimizer, &link.back_end.optimizer);
    (own.remarks, own.time_passes, own.bisect_limit) =
        (asked.remarks, asked.time_passes, asked.bisect_limit);
    own.dump_after.clone_from(&asked.dump_after);
    own.verify |= asked.verify;
    options.threads = link.back_end.threads.or(link.lto.threads);
    options.function_sections |= link.back_end.function_sections;
    options.data_sections |= link.back_end.data_sections;
}
