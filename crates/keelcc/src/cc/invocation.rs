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
use crate::remarks::RemarkOptions;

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

#[derive(Debug, Default)]
pub struct Invocation {
    /// The command line, with its response files read.
    pub words: Vec<OsString>,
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
    /// The options that only some targets have, each with the architectures that do.
    pub target_options: Vec<(String, &'static [&'static str])>,
    /// `-march=`.
    pub architecture: Option<String>,
    /// The options such as `-mavx2` and `-mno-fma`, without their `-m`.
    pub instruction_sets: Vec<String>,
    pub floats: FloatOptions,
    /// From `-ftree-vectorize`.
    pub vectorize: Option<bool>,
    pub sysroot: Option<PathBuf>,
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
    /// Costs in place of the target's.
    pub costs: Option<CostModel>,

    pub front_end: keel_c::Options,
    pub back_end: keel_backend::Options,
    pub remarks: RemarkOptions,
    pub hardening: Hardening,
    pub dependencies: DependencyOptions,
    pub assembler_options: Vec<OsString>,
    pub link: LinkOptions,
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
        }
        self.instruction_sets
            .iter()
            .try_fold(features, |features, set| change(features, set, &format!("-m{set}")))
    }

    /// Applies the options that a module itself records.
    pub fn configure(&self, module: &mut Module) {
        module.relocation_model = self.relocation_model.unwrap_or(module.relocation_model);
        module.ignore_interposition |= self.ignore_interposition;
        for symbol in module.symbols.values_mut() {
            if symbol.kind == SymbolKind::ThreadLocal {
                symbol.tls_model = symbol.tls_model.or(self.tls_model);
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

    pub fn linked_file(&self) -> &Path {
        self.output.as_deref().unwrap_or("a.out".as_ref())
    }
}
