//! Takes one source file through its stages: preprocessing, compiling and assembling.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use keel_backend::{Compiled, Dwarf, Format, FrameSize, Options, Report};
use keel_c::{FileRead, FrameUse, Outcome, WatchedCalls, WatchedFrames};
use keel_ir::pass_clock::PassClock;
use keel_ir::{self as ir, Module, RelocationModel, Target};

use super::invocation::{Invocation, KeptIn, Language, Source, Stage};
use super::jobs::Jobs;
use super::profile::Profile;
use super::toolchain::Toolchain;
use super::{assemble, coverage, front_end, lto, queries, side_files, time_report};
use crate::failure::Reported;
use crate::temporary::Temporary;
use crate::{input, output};

pub struct Unit<'a> {
    invocation: &'a Invocation,
    toolchain: &'a Toolchain<'a>,
    jobs: &'a Jobs,
    source: &'a Source,
    clock: PassClock,
    watched_calls: WatchedCalls,
    watched_frames: WatchedFrames,
}

/// The object for the linker, if there is to be a link.
type Linkable = Option<Temporary>;

impl<'a> Unit<'a> {
    pub fn new(
        invocation: &'a Invocation,
        toolchain: &'a Toolchain<'a>,
        jobs: &'a Jobs,
        source: &'a Source,
    ) -> Self {
        Unit {
            invocation,
            toolchain,
            jobs,
            source,
            clock: PassClock::new(invocation.back_end.optimizer.time_passes),
            watched_calls: WatchedCalls::default(),
            watched_frames: WatchedFrames::default(),
        }
    }

    pub fn run(mut self) -> Result<Linkable> {
        let (stage, path) = (self.invocation.last_stage, &self.source.path);
        let model = self.invocation.relocation_model.unwrap_or_default();
        match self.source.language {
            Language::Assembly if stage >= Stage::Object => self.assemble(path, model),
            Language::Assembly => Ok(None),
            Language::Cxx => unreachable!("the whole command goes to g++"),
            _ if self.invocation.dry_run => {
                (stage == Stage::Link).then(|| Temporary::new(".o", &[])).transpose()
            }
            Language::Ir
                if self.invocation.front_end.coverage
                    || self.invocation.profile.is_wanted()
                    || self.invocation.front_end.profile_calls =>
            {
                Err(anyhow!("{}: coverage, profiles and '-pg' are only for C", path.display()))
            }
            Language::Ir => self.compile(input::read_ir(path)?),
            Language::AssemblyWithMacros if stage >= Stage::Object => {
                let text = self.run_front_end(keel_c::preprocess)?;
                self.assemble(Temporary::new(".s", &text)?.path(), model)
            }
            language if stage == Stage::Preprocess || language == Language::AssemblyWithMacros => {
                let text = self.run_front_end(keel_c::preprocess)?;
                if !self.invocation.dependencies.instead_of_text {
                    self.toolchain.files.write(self.text_output(), &text)?;
                }
                Ok(None)
            }
            language => {
                if self.keeps_stages() && language == Language::C && path.is_file() {
                    self.keep_preprocessed()?;
                }
                let profile = Profile::find(
                    self.invocation,
                    self.toolchain,
                    language,
                    &self.side_file("gcda"),
                )?;
                let mut module = self.run_front_end(|input, options, target| {
                    profile.compile(input, options, target)
                })?;
                profile.instrument(&mut module, self.toolchain)?;
                if language != Language::Header || stage < Stage::Object {
                    return self.compile(module);
                }
                let default = path.with_added_extension("gch");
                self.toolchain.files.write(
                    self.invocation.output.as_ref().unwrap_or(&default),
                    &keel_c::precompiled_header(&std::path::absolute(path)?),
                )?;
                Ok(None)
            }
        }
    }

    fn run_front_end<T>(
        &mut self,
        stage: impl FnOnce(keel_c::Input, &keel_c::Options, &Target) -> Outcome<T>,
    ) -> Result<T> {
        let options = front_end::options(self.invocation, self.toolchain, self.source.language)?;
        if self.invocation.verbose {
            output::tell(queries::search_list(&options));
        }
        let (input, name) = (front_end::input(self.source)?, self.source.path.to_string_lossy());
        let outcome = self
            .clock
            .run("front end", &name, || stage(input, &options, self.toolchain.machine.target()));
        output::tell(&outcome.messages);
        self.toolchain.files.add_read(&outcome.files_read);
        let missing = || {
            self.toolchain.missing_headers().filter(|_| options.embedded_headers && options.hosted)
        };
        let result = outcome
            .result
            .ok_or_else(|| missing().map_or(anyhow!(Reported), anyhow::Error::msg))?;
        self.watched_calls = outcome.watched_calls;
        self.watched_frames = outcome.watched_frames;
        self.write_dependencies(&outcome.files_read)?;
        Ok(result)
    }

    fn write_dependencies(&self, files: &[FileRead]) -> Result<()> {
        let options = &self.invocation.dependencies;
        if !options.wanted {
            return Ok(());
        }
        let preprocessing = self.invocation.last_stage == Stage::Preprocess;
        let object = if preprocessing { self.default_output("o") } else { self.output("o") };
        let file = match &options.file {
            Some(file) => file.clone(),
            None if options.instead_of_text => self.text_output().to_owned(),
            None if self.invocation.output.is_none() => self.side_file("d"),
            None => self.output("o").with_extension("d"),
        };
        let earlier =
            if options.appends && file.is_file() { input::read(&file)? } else { Vec::new() };
        self.toolchain.files.write(&file, &[earlier, options.rule(&object, files)?].concat())
    }

    fn compile(&self, mut module: Module) -> Result<Linkable> {
        let Unit { invocation, toolchain, .. } = self;
        if invocation.front_end.coverage && invocation.last_stage > Stage::Check {
            self.add_coverage(&mut module)?;
        }
        invocation.configure(&mut module, toolchain.machine.target());
        let mut options = invocation.back_end_for(&module)?;
        options.split_dwarf_file = self.split_dwarf_file().filter(|_| module.debug.is_some());
        ensure!(
            options.split_dwarf_file.is_none() || options.dwarf == Dwarf::Version5,
            "'-gsplit-dwarf' is supported only with DWARF 5"
        );
        let (ir, obstacle) = self.ir_for_link(&mut module);
        if let Some(ir) = ir.as_ref().filter(|_| !self.needs_code()) {
            return self.deliver(Format::Object, &ir.alone(toolchain)?, module.relocation_model);
        }
        let lease = self.jobs.lease_for(&module, &mut options);
        let linkable = match invocation.last_stage {
            Stage::Preprocess | Stage::Check => None,
            Stage::FrontEndIr | Stage::OptimizedIr => {
                if invocation.last_stage == Stage::OptimizedIr {
                    let report = keel_backend::optimize(&mut module, &toolchain.machine, &options)?;
                    self.print_report(&module, &report, &options)?;
                }
                self.toolchain
                    .files
                    .write(self.text_output(), ir::text::print_module(&module).as_bytes())?;
                None
            }
            stage => {
                options.format = if stage == Stage::Assembly
                    || self.keeps_stages()
                    || assemble::has_own_options(invocation)
                {
                    Format::Assembly
                } else {
                    Format::Object
                };
                let mut compiled =
                    keel_backend::compile(&mut module, &toolchain.machine, &options)?;
                drop(lease);
                compiled.report.remarks.extend(obstacle);
                self.print_report(&module, &compiled.report, &options)?;
                if invocation.lists_stack_usage {
                    self.keep("su", side_files::stack_usage(&module, &compiled.frames).as_bytes())?;
                }
                self.check_frames(&module, &compiled.frames)?;
                if self.keeps_stages() && stage != Stage::Assembly {
                    self.keep("s", &compiled.bytes)?;
                }
                match ir {
                    Some(ir) => self.deliver_with_ir(&compiled, &ir, module.relocation_model)?,
                    None => {
                        self.deliver(compiled.format, &compiled.bytes, module.relocation_model)?
                    }
                }
            }
        };
        if invocation.inputs.len() == 1 {
            // The process is about to end, which frees the module much faster.
            std::mem::forget(module);
        }
        Ok(linkable)
    }

    /// The IR that the object is to have, or a remark on why it has none.
    fn ir_for_link(&self, module: &mut Module) -> (Option<lto::Packed>, Option<ir::Remark>) {
        if !self.invocation.front_end.links_modules || self.invocation.last_stage < Stage::Object {
            return (None, None);
        }
        match lto::obstacle(module, self.invocation) {
            Some(why) => (None, lto::remark(module, why)),
            None => (Some(lto::Packed::of(module, self.invocation)), None),
        }
    }

    /// Whether an object with IR gets code too: some messages and side files come only of that.
    fn needs_code(&self) -> bool {
        let invocation = self.invocation;
        invocation.lto.adds_code && invocation.last_stage == Stage::Object
            || invocation.lists_stack_usage
            || self.keeps_stages()
            || !self.watched_calls.is_empty()
            || !self.watched_frames.is_empty()
    }

    fn deliver_with_ir(
        &self,
        compiled: &Compiled,
        ir: &lto::Packed,
        model: RelocationModel,
    ) -> Result<Linkable> {
        let object = assemble::object_of(self.invocation, self.toolchain, compiled, model)?;
        ir.add_to(object.path(), self.toolchain)?;
        self.deliver_object(object)
    }

    fn add_coverage(&self, module: &mut Module) -> Result<()> {
        let Unit { invocation, toolchain, .. } = self;
        let notes = coverage::instrument(module, invocation, toolchain, &self.side_file("gcda"))?;
        match &invocation.coverage.notes_file {
            _ if !invocation.coverage.writes_notes => Ok(()),
            Some(file) => toolchain.files.write(file, &notes),
            None => self.keep("gcno", &notes),
        }
    }

    fn print_report(&self, module: &Module, report: &Report, options: &Options) -> Result<()> {
        if self.invocation.back_end.optimizer.time_passes {
            let times = [self.clock.totals(), report.clock.totals()].concat();
            output::tell(time_report::table(&self.source.path, &times));
            output::tell(format!("threads: {}\n", options.threads.map_or(1, NonZero::get)));
        }
        self.invocation.remarks.print(module, report, &self.toolchain.files);
        let (messages, has_error) = self.watched_calls.left_in(module);
        output::tell(messages);
        ensure!(!has_error, Reported);
        Ok(())
    }

    fn check_frames(&self, module: &Module, frames: &[(ir::Symbol, FrameSize)]) -> Result<()> {
        let uses = frames.iter().filter_map(|&(symbol, frame)| {
            let FrameSize { bytes, local_bytes, is_dynamic } = frame;
            let position = module.symbols[symbol].position.expand()?;
            Some((position, FrameUse { bytes, local_bytes, is_dynamic }))
        });
        let (messages, has_error) = self.watched_frames.exceeded_by(uses);
        output::tell(messages);
        ensure!(!has_error, Reported);
        Ok(())
    }

    fn deliver(&self, format: Format, bytes: &[u8], model: RelocationModel) -> Result<Linkable> {
        match (self.invocation.last_stage, format) {
            (Stage::Assembly, _) => self.write_output("s", bytes),
            (_, Format::Assembly) => self.assemble(Temporary::new(".s", bytes)?.path(), model),
            _ if self.invocation.splits_dwarf => self.deliver_object(Temporary::new(".o", bytes)?),
            (Stage::Link, _) => Temporary::new(".o", bytes).map(Some),
            _ => self.write_output("o", bytes),
        }
    }

    fn assemble(&self, text: &Path, model: RelocationModel) -> Result<Linkable> {
        let is_source = self.is_assembly();
        let object = assemble::run(self.invocation, self.toolchain, text, model, is_source)?;
        self.deliver_object(object)
    }

    fn split_dwarf_file(&self) -> Option<PathBuf> {
        let Invocation { splits_dwarf, front_end, dry_run, .. } = self.invocation;
        let may_have_dwarf = front_end.debug || self.is_assembly();
        let is_wanted = *splits_dwarf && may_have_dwarf && !dry_run;
        (is_wanted && !self.is_output_a_stream()).then(|| self.side_file("dwo"))
    }

    fn is_assembly(&self) -> bool {
        matches!(self.source.language, Language::Assembly | Language::AssemblyWithMacros)
    }

    /// Nothing can lie beside standard output, or beside `/dev/null`, which probes compile to.
    fn is_output_a_stream(&self) -> bool {
        self.invocation.output.as_ref().is_some_and(|path| {
            path == output::STANDARD_STREAM || path.metadata().is_ok_and(|found| !found.is_file())
        })
    }

    fn deliver_object(&self, object: Temporary) -> Result<Linkable> {
        if let Some(path) = self.split_dwarf_file() {
            side_files::split_dwarf(self.toolchain, object.path(), &path)?;
        }
        match self.invocation.last_stage {
            Stage::Link if self.keeps_stages() => {
                self.keep("o", &input::read(object.path())?).map(|()| Some(object))
            }
            Stage::Link => Ok(Some(object)),
            _ if self.invocation.dry_run => Ok(None),
            _ => self.write_output("o", &input::read(object.path())?),
        }
    }

    fn keeps_stages(&self) -> bool {
        self.invocation.keep_stages.is_some() && !self.invocation.dry_run
    }

    /// Saves what a stage gave.
    fn keep(&self, extension: &str, bytes: &[u8]) -> Result<()> {
        self.toolchain.files.write(&self.side_file(extension), bytes)
    }

    /// gcc's name for a further output: the object's, or the program's and the source's.
    fn side_file(&self, extension: &str) -> PathBuf {
        let Invocation { last_stage, keep_stages, output, .. } = self.invocation;
        if self.is_output_a_stream() {
            return self.default_output(extension);
        }
        let mut path = self.output(extension).with_extension(extension);
        if *last_stage == Stage::Link {
            let program = output.clone().unwrap_or("a".into());
            let source = self.default_output(extension);
            let is_alone =
                self.invocation.inputs.len() == 1 && program.file_name() == source.file_stem();
            path = if is_alone {
                path
            } else {
                [program.as_os_str(), source.as_os_str()].join("-".as_ref()).into()
            };
        }
        if *keep_stages == Some(KeptIn::CurrentFolder) {
            path = path.file_name().unwrap_or_default().into();
        }
        path
    }

    /// The messages come when the source is compiled.
    fn keep_preprocessed(&self) -> Result<()> {
        let options = front_end::options(self.invocation, self.toolchain, self.source.language)?;
        let input = keel_c::Input::File(self.source.path.clone());
        let outcome = keel_c::preprocess(input, &options, self.toolchain.machine.target());
        outcome.result.map_or(Ok(()), |text| self.keep("i", &text))
    }

    fn write_output(&self, extension: &str, bytes: &[u8]) -> Result<Linkable> {
        let path = self.output(extension);
        self.toolchain.files.write(&path, bytes).map(|()| None)
    }

    fn output(&self, extension: &str) -> PathBuf {
        self.invocation.output.clone().unwrap_or_else(|| self.default_output(extension))
    }

    /// The source's name with another extension, in the current folder.
    fn default_output(&self, extension: &str) -> PathBuf {
        Path::new(self.source.path.file_name().unwrap_or_default()).with_extension(extension)
    }

    fn text_output(&self) -> &'a Path {
        self.invocation.output.as_deref().unwrap_or(output::STANDARD_STREAM.as_ref())
    }
}
