//! What a command line asks for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use keel_backend::Machine;
use keel_ir::{CostModel, Features, Module, RelocationModel, SymbolKind, Target, TlsModel};

use super::dependencies::DependencyOptions;
use super::floats::FloatOptions;
use super::hardening::Hardening;
use super::link::LinkOptions;
use super::options;
use super::queries::Query;
use crate::files::Files;
use crate::remarks::RemarkOptions;

/// The instruction sets that come with others, which do not need them. They go when those others go, and
/// saying no to one holds wherever it is said, and takes nothing else away.
const LOOSE_SETS: [&str; 2] = ["popcnt", "crc32"];

/// Where the work stops, earliest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Preprocess,
    Check,
    /// The IR as the front end builds it.
    FrontEndIr,
    OptimizedIr,
    Assembly,
    Object,
    #[default]
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    PreprocessedC,
    Header,
    Assembly,
    AssemblyWithMacros,
    /// Keel's IR, as text.
    Ir,
    /// Left to g++.
    Cxx,
}

/// Where the preprocessed text, the assembly and the object are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptIn {
    OutputFolder,
    CurrentFolder,
}

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
}

/// Something whose place on the command line matters to the linker.
#[derive(Debug)]
pub enum Input {
    Source(Source),
    LinkerFile(PathBuf),
    LinkerOption(OsString),
}

impl Input {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Input::Source(Source { path, .. }) | Input::LinkerFile(path) => Some(path),
            Input::LinkerOption(_) => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Invocation {
    /// The command line, with its response files read.
    pub words: Vec<OsString>,
    /// Its options in their short forms, without the arguments that are words of their own.
    pub switches: Vec<String>,
    pub response_files: Vec<PathBuf>,
    /// `-specs=`.
    pub spec_files: Vec<PathBuf>,
    /// What is odd about the command line.
    pub warnings: Vec<String>,
    pub last_stage: Stage,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    /// The last `-x`, which applies to the files after it.
    pub language: Option<Language>,
    pub query: Option<Query>,
    pub verbose: bool,
    /// `-###`: show the commands and run nothing.
    pub dry_run: bool,
    /// `-save-temps`.
    pub keep_stages: Option<KeptIn>,

    pub target: Option<String>,
    /// `-march=`.
    pub architecture: Option<String>,
    /// `-mcpu=`, without its extensions.
    pub processor: Option<String>,
    /// The options such as `-mavx2` and `-mno-fma`, without their `-m`.
    pub instruction_sets: Vec<String>,
    pub floats: FloatOptions,
    /// From `-ftree-vectorize`.
    pub vectorize: Option<bool>,
    /// From `-funroll-loops`, which counts for more than the level.
    pub unroll_loops: Option<bool>,
    pub sysroot: Option<PathBuf>,
    /// `-isysroot`, which is `sysroot` for headers alone.
    pub header_root: Option<PathBuf>,
    /// `-iprefix`.
    pub include_prefix: Option<OsString>,
    /// The words of `-Wp,` and `-Xpreprocessor`, which count after all others.
    pub preprocessor_options: Vec<OsString>,
    /// `-B`.
    pub tool_dirs: Vec<PathBuf>,
    /// `-idirafter`.
    pub last_include_dirs: Vec<PathBuf>,
    /// `-f[no-]strict-aliasing`; by default, it depends on the optimization level.
    pub strict_aliasing: Option<bool>,
    /// `-f[no-]omit-frame-pointer`; the same.
    pub frame_pointer: Option<bool>,
    /// `-fPIC` and its kin; by default, C is compiled for a PIE, and IR as its text says.
    pub relocation_model: Option<RelocationModel>,
    /// `-fno-semantic-interposition`.
    pub ignore_interposition: bool,
    /// For thread-local symbols that name no model of their own.
    pub tls_model: Option<TlsModel>,
    /// `-f[no-]reorder-functions`; by default, it depends on the optimization level.
    pub reorder_functions: Option<bool>,
    /// `-ffixed-`.
    pub fixed_registers: Vec<String>,
    /// `-mno-fp-ret-in-387`, which no other option takes back.
    pub forbids_x87: bool,
    /// Whether `-mincoming-stack-boundary=` is below the ABI's.
    pub has_low_stack_boundary: bool,
    /// `-mcmodel=`.
    pub code_model: super::code_model::CodeModel,
    /// `-fstack-usage`.
    pub lists_stack_usage: bool,
    /// `-frecord-gcc-switches` and `-grecord-gcc-switches`.
    pub records_switches: bool,
    pub describes_switches: bool,
    /// `-falign-functions=`.
    pub function_align: u32,
    /// `-f[no-]asynchronous-unwind-tables` and `-f[no-]unwind-tables`.
    pub asynchronous_unwind_tables: Option<bool>,
    pub unwind_tables: Option<bool>,
    /// `-gsplit-dwarf`.
    pub splits_dwarf: bool,
    /// Costs in place of the target's.
    pub costs: Option<CostModel>,

    pub front_end: keel_c::Options,
    pub back_end: keel_backend::Options,
    pub remarks: RemarkOptions,
    pub hardening: Hardening,
    pub coverage: super::coverage::CoverageOptions,
    pub profile: super::profile::ProfileOptions,
    pub address_choices: super::sanitizers::AddressChoices,
    pub dependencies: DependencyOptions,
    pub assembler_options: Vec<OsString>,
    pub link: LinkOptions,
    pub lto: super::lto::LtoOptions,
}

impl Invocation {
    /// The earliest stage asked for wins, whatever the order.
    pub fn stop_after(&mut self, stage: Stage) {
        self.last_stage = self.last_stage.min(stage);
    }

    pub fn machine(&self) -> Result<Machine, keel_backend::Error> {
        let machine = self.target.as_deref().map_or_else(Machine::host, Machine::named)?;
        Ok(self.costs.iter().cloned().fold(machine, Machine::with_costs))
    }

    /// As in gcc, single instruction sets prevail over `-march=`, whatever the order.
    pub fn features(&self, target: &Target) -> Result<Features, anyhow::Error> {
        let change = |features, request: &str, option: &str| {
            target
                .changed_features(features, request)
                .map_err(|it| anyhow::anyhow!("in option '{option}': {it}"))
        };
        let mut features = Features::NONE;
        if let Some(name) = &self.architecture {
            features = change(features, &format!("arch={name}"), "-march=")?;
        } else if let Some(name) =
            self.processor.as_ref().filter(|_| target.architecture_name() == "aarch64")
        {
            features =
                target.changed_features(features, &format!("arch={name}")).unwrap_or(features);
        }
        let loose = LOOSE_SETS
            .iter()
            .filter_map(|name| target.feature(name))
            .fold(Features::NONE, Features::with);
        let (mut granted, mut denied) = (features.without(features.without(loose)), Features::NONE);
        for set in &self.instruction_sets {
            let negated = set.strip_prefix("no-");
            match target.feature(negated.unwrap_or(set)).filter(|&named| loose.contains(named)) {
                Some(named) if negated.is_some() => denied |= named,
                Some(named) => (granted, denied) = (granted | named, denied.without(named)),
                None => features = change(features, set, &format!("-m{set}"))?,
            }
        }
        Ok((target.with_implied(features.without(loose)) | granted).without(denied))
    }

    /// Applies the options that a module itself records.
    pub fn configure(&self, module: &mut Module, target: &Target) {
        module.relocation_model = self.relocation_model.unwrap_or(module.relocation_model);
        module.ignore_interposition |= self.ignore_interposition;
        let largest = self.code_model.largest_near_object(target.architecture_name());
        module.largest_near_object = largest.or(module.largest_near_object);
        let fixed = |name: &String| keel_ir::FixedRegister { name: name.clone(), variable: None };
        module.fixed_registers.extend(self.fixed_registers.iter().map(fixed));
        for symbol in module.symbols.values_mut() {
            if symbol.kind == SymbolKind::ThreadLocal {
                symbol.tls_model = symbol.tls_model.or(self.tls_model);
            }
            if symbol.kind == SymbolKind::Function
                && symbol.is_defined_here()
                && symbol.attributes.align == 0
            {
                symbol.attributes.align =
                    self.function_align_with(symbol.attributes.options.as_deref());
            }
        }
    }

    /// What the back end is to do, also with the module's functions that have options of their own.
    pub fn back_end_for(&self, module: &Module) -> Result<keel_backend::Options, anyhow::Error> {
        let mut options = self.back_end.clone();
        for name in module.symbols.values().filter_map(|it| it.attributes.options.as_ref()) {
            if options.named.iter().all(|(known, _)| known != name) {
                options.named.push((
                    name.clone(),
                    options::per_function::parse(&self.words, name)?.back_end,
                ));
            }
        }
        Ok(options)
    }

    /// `own` are the options of one function.
    fn function_align_with(&self, own: Option<&str>) -> u32 {
        let own = own.filter(|own| own.contains("align-functions"));
        let invocation = own.and_then(|own| options::per_function::parse(&self.words, own).ok());
        invocation.as_ref().unwrap_or(self).function_align
    }

    /// Knows the inputs that the command line names.
    pub fn files(&self) -> Files {
        let files = Files::default();
        self.inputs.iter().filter_map(Input::path).for_each(|path| files.add_input(path));
        self.response_files.iter().chain(&self.spec_files).for_each(|path| files.add_input(path));
        files
    }

    pub fn linked_file(&self) -> &Path {
        self.output.as_deref().unwrap_or("a.out".as_ref())
    }
}
