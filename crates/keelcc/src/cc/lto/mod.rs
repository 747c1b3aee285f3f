//! `-flto`: objects keep their IR, and the driver compiles it as one before the link. So any linker serves.
//!
//! | Step | File |
//! |---|---|
//! | A unit that can be merged with others is packed into its object. | `obstacles.rs`, `packed.rs` |
//! | The link's objects and archives with IR are found and read. | `lists.rs`, `inputs.rs` |
//! | A trial link, with stubs in their place, shows which are needed and what refers to them. | `trial.rs`, `stubs.rs` |
//! | Units whose options allow it are linked into one module. | `groups.rs` |
//! | What nothing outside a module refers to becomes local. | `scope.rs` |
//! | The modules are compiled, and their objects take the place of the inputs. | this one |

mod dependencies;
mod groups;
mod inputs;
mod lists;
mod obstacles;
mod packed;
mod scope;
mod stubs;
mod trial;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use keel_ir::link;
use object::{Object, ObjectSymbol};
pub use obstacles::{obstacle, remark};
pub use packed::Packed;
use rustc_hash::FxHashSet;

use self::groups::{Group, Member};
use self::inputs::Inputs;
use self::scope::Scope;
use self::trial::Trial;
use super::invocation::Invocation;
use super::jobs::Jobs;
use super::linker_files::{self, Operand};
use super::toolchain::Toolchain;
use super::{assemble, intermediate_code, time_report};
use crate::failure::Reported;
use crate::temporary::Folder;
use crate::{input, output};

#[derive(Debug, Default)]
pub struct LtoOptions {
    /// `-f[no-]lto`. By default objects get no IR, and a link takes what it finds.
    pub is_wanted: Option<bool>,
    /// `-ffat-lto-objects`.
    pub adds_code: bool,
    pub threads: Option<NonZero<usize>>,
}

/// The link that is left to do.
pub struct Optimized {
    pub command: Command,
    files: Folder,
    operands: Vec<Operand>,
}

impl Optimized {
    /// After that link.
    pub fn finish(self) -> Result<()> {
        let rule =
            linker_files::dependency_file(self.command.get_args()).filter(|file| file.is_file());
        rule.map_or(Ok(()), |file| dependencies::mend(file, self.files.path(), &self.operands))
    }
}

/// A link, as it was asked for.
struct Link<'a> {
    invocation: &'a Invocation,
    toolchain: &'a Toolchain<'a>,
    linker: &'a Path,
    words: Vec<OsString>,
    /// Those that hold IR.
    operands: Vec<Operand>,
}

/// `None` if no input among the command's `own_words` has IR to use.
pub fn optimize(
    invocation: &Invocation,
    toolchain: &Toolchain,
    jobs: &Jobs,
    command: &Command,
    own_words: Range<usize>,
) -> Result<Option<Optimized>> {
    let mut words =
        lists::Words { all: command.get_args().map(Into::into).collect(), own: own_words };
    words.spell_out()?;
    let lists::Words { all: words, own } = words;
    let (mut operands, mut others) = (Vec::new(), Vec::new());
    for operand in linker_files::operands(&words, own) {
        let has_ir = intermediate_code::has_keel_ir(&operand.path)?;
        if has_ir { &mut operands } else { &mut others }.push(operand);
    }
    if operands.is_empty() || invocation.dry_run {
        return Ok(None);
    }
    let has_archives = operands.iter().chain(&others).any(|it| linker_files::is_archive(&it.path));
    let link =
        Link { invocation, toolchain, linker: command.get_program().as_ref(), words, operands };
    let Some(plan) = link.compile_until_settled(jobs, has_archives)? else { return Ok(None) };
    invocation.remarks.finish(&toolchain.files);
    toolchain.files.finish()?;
    let mut command = Command::new(link.linker);
    command.args(plan.before).args(plan.after);
    Ok(Some(Optimized { command, files: plan.files, operands: link.operands }))
}

/// What is to be compiled, and the linker's words around the objects that come of it.
struct Plan {
    groups: Vec<Group>,
    before: Vec<OsString>,
    after: Vec<OsString>,
    /// The external symbols that the units have.
    mentioned: FxHashSet<String>,
    trial: Trial,
    files: Folder,
}

impl Link<'_> {
    /// Whether the linker is given one of these options, also by `-Wl,`.
    fn has_option(&self, names: &[&str]) -> bool {
        let options = self.words.iter().filter_map(|word| word.to_str()?.strip_prefix('-'));
        options.map(|it| it.trim_start_matches('-')).any(|option| names.contains(&option))
    }

    fn is_relocatable(&self) -> bool {
        self.has_option(&["r", "i", "relocatable", "Ur"])
    }

    fn makes_program(&self) -> bool {
        !self.is_relocatable() && !self.has_option(&["shared", "Bshareable"])
    }

    /// Generated code may call what no source does, such as `memcpy`. The member of an archive that
    /// defines it may have IR, or refer to what has been made local; then the work is done again.
    fn compile_until_settled(&self, jobs: &Jobs, has_archives: bool) -> Result<Option<Plan>> {
        let mut late_needs = BTreeSet::new();
        loop {
            let Some(mut plan) = self.plan(&late_needs)? else { return Ok(None) };
            let needs = self.compile(&mut plan, jobs)?;
            if needs.is_subset(&late_needs) || !has_archives && !self.has_option(&["static"]) {
                return Ok(Some(plan));
            }
            late_needs.extend(needs);
            let contents = inputs::read_files(&self.operands)?;
            let trial = Trial::run(self, &Inputs::of(self, &contents, false)?, &late_needs)?;
            if trial.is_none_or(|trial| trial.agrees_with(&plan.trial)) {
                return Ok(Some(plan));
            }
        }
    }

    fn plan(&self, late_needs: &BTreeSet<String>) -> Result<Option<Plan>> {
        let is_first_time = late_needs.is_empty();
        let contents = inputs::read_files(&self.operands)?;
        let inputs = Inputs::of(self, &contents, is_first_time)?;
        if inputs.units().next().is_none() {
            return Ok(None);
        }
        let Some(trial) = Trial::run(self, &inputs, late_needs)? else { return Ok(None) };
        let linked = inputs.units().filter(|unit| trial.has_linked(unit));
        let members = linked.map(|unit| Member::of(unit, &trial)).collect::<Result<Vec<_>>>()?;
        if is_first_time {
            self.check_types(&members)?;
        }
        let mentions = members.iter().flat_map(|member| &member.unit.label.mentions);
        let mentioned = mentions.map(|mention| mention.name.clone()).collect();
        let scope = Scope::of(self, &trial, &members);
        let groups = groups::form(self, members, &scope)?;

        let files = Folder::new()?;
        let (mut before, after) = inputs.words_with(&self.words, &files, |_| Ok(None))?;
        let references = stubs::references(trial.native_needs(&inputs), self.toolchain)?;
        before.push(files.write("references.o".as_ref(), &references)?.into());
        Ok(Some(Plan { groups, before, after, mentioned, trial, files }))
    }

    fn check_types(&self, members: &[Member<'_>]) -> Result<()> {
        let Some(is_error) = keel_c::is_type_mismatch_an_error(&self.invocation.front_end) else {
            return Ok(());
        };
        let (kind, option) = if is_error { ("error", "-Werror=") } else { ("warning", "-W") };
        let mismatches = link::mismatches(members.iter().map(|member| &member.module));
        for link::Mismatch { found, expected } in &mismatches {
            let (name, own, other) =
                (found.symbol.name(), &found.ty.spelling, &expected.ty.spelling);
            let verb = if expected.symbol.is_defined_here() { "defined" } else { "declared" };
            output::tell(format!(
                "{}: {kind}: '{name}' has the type '{own}' here, and another in another file [{option}lto-type-mismatch]\n\
                 {}: note: it is {verb} as '{other}' here\n",
                found.place(),
                expected.place()
            ));
        }
        ensure!(!is_error || mismatches.is_empty(), Reported);
        Ok(())
    }

    /// Adds the objects to the plan's words, and gives the names that they need and no unit mentions.
    fn compile(&self, plan: &mut Plan, jobs: &Jobs) -> Result<BTreeSet<String>> {
        let (Link { invocation, toolchain, .. }, mut needs) = (self, BTreeSet::new());
        for Group { name, mut module, mut options, settings } in plan.groups.drain(..) {
            let lease = jobs.lease_for(&module, &mut options);
            let compiled = keel_backend::compile(&mut module, &toolchain.machine, &options)?;
            drop(lease);
            if options.optimizer.time_passes {
                output::tell(time_report::table(
                    module.name.as_ref(),
                    compiled.report.clock.totals(),
                ));
            }
            invocation.remarks.print(&module, &compiled.report, &toolchain.files);
            let object =
                assemble::object_of(&settings, toolchain, &compiled, module.relocation_model)?;
            let bytes = input::read(object.path())?;
            let file = object::File::parse(&bytes[..])?;
            let undefined = file.symbols().filter(|it| it.is_undefined() && !it.is_weak());
            let names = undefined.flat_map(|symbol| symbol.name()).filter(|name| !name.is_empty());
            needs.extend(names.filter(|&name| !plan.mentioned.contains(name)).map(Into::into));
            plan.before.push(plan.files.write(&name, &bytes)?.into());
        }
        Ok(needs)
    }
}
