//! Reads the command line, and compiles the file once for each level and target on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use keel_backend::ir::{Module, Symbol};
use keel_backend::trace::Trace;
use keel_backend::{Format, Report};

use crate::cc::invocation::Input;
use crate::cc::toolchain::Toolchain;
use crate::cc::{front_end, options};
use crate::files::Files;

/// How many names are offered for a wrong one, and how like it they must be, from 0 to 1.
const MOST_SUGGESTIONS: usize = 3;
const LEAST_LIKENESS: f64 = 0.75;

#[derive(Default)]
pub struct Request {
    pub file: PathBuf,
    pub function: Option<String>,
    pub variants: Vec<Variant>,
    output: Option<PathBuf>,
    files: Files,
}

/// One compilation.
pub struct Variant {
    /// Its target and level.
    pub title: String,
    pub module: Module,
    pub report: Report,
}

impl Variant {
    pub fn name_of(&self, symbol: Symbol) -> &str {
        self.module.symbols[symbol].name()
    }
}

impl Request {
    pub fn compile(words: Vec<OsString>) -> Result<Request> {
        let (mut request, mut common) = (Request::default(), Vec::new());
        let (mut levels, mut targets) = (Vec::new(), Vec::new());
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            let (name, value) =
                text.split_once('=').map_or((&*text, None), |it| (it.0, Some(it.1)));
            let mut value = || {
                let next = || Some(words.next()?.to_string_lossy().into_owned());
                value
                    .map(String::from)
                    .or_else(next)
                    .with_context(|| format!("'{name}' needs a value"))
            };
            match name {
                "--function" => request.function = Some(value()?),
                "--target" => targets.push(Some(format!("--target={}", value()?))),
                _ if name.starts_with("-O") => levels.push(text.to_string()),
                _ => common.push(word.clone()),
            }
        }
        levels.extend(levels.is_empty().then(|| "-O2".to_owned()));
        targets.extend(targets.is_empty().then_some(None));
        for (target, level) in
            targets.iter().flat_map(|it| levels.iter().map(move |level| (it, level)))
        {
            let own = target.iter().chain([level]).map(OsString::from);
            request.add_variant(common.iter().cloned().chain(own).collect(), level)?;
        }
        request.check_function()?;
        Ok(request)
    }

    fn add_variant(&mut self, words: Vec<OsString>, level: &str) -> Result<()> {
        let invocation = options::parse(words)?;
        let mut files = invocation.inputs.iter().filter_map(Input::path);
        let (Some(file), None) = (files.next(), files.next()) else {
            bail!("name exactly one file")
        };
        (self.file, self.output) = (file.to_owned(), invocation.output.clone());

        let toolchain = Toolchain::new(&invocation)?;
        let title = format!(
            "{} {level}",
            toolchain.machine.target().triple.split('-').next().unwrap_or_default()
        );
        if self.variants.iter().any(|variant| variant.title == title) {
            return Ok(());
        }
        let mut module = front_end::module_of(&invocation, &toolchain, file)?;
        let mut options = invocation.back_end_for(&module)?;
        (options.format, options.optimizer.remarks, options.optimizer.trace) =
            (Format::Assembly, true, true);
        let report = keel_backend::compile(&mut module, &toolchain.machine, &options)?.report;
        self.files.add_inputs_of(toolchain.files);
        self.variants.push(Variant { title, module, report });
        Ok(())
    }

    fn check_function(&self) -> Result<()> {
        let Some(wanted) = &self.function else { return Ok(()) };
        let names = self
            .variants
            .iter()
            .flat_map(|it| it.report.traces.iter().map(|trace| it.name_of(trace.function)));
        let mut names: Vec<_> =
            names.map(|name| (strsim::jaro_winkler(wanted, name), name)).collect();
        if names.iter().any(|(_, name)| name == wanted) {
            return Ok(());
        }
        names.retain(|&(likeness, _)| likeness >= LEAST_LIKENESS);
        names.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        names.dedup();
        let near: Vec<_> =
            names.iter().take(MOST_SUGGESTIONS).map(|(_, name)| format!("'{name}'")).collect();
        let hint = if near.is_empty() {
            String::new()
        } else {
            format!("; did you mean {}?", near.join(" or "))
        };
        Err(anyhow!("'{}' has no function '{wanted}' that is used{hint}", self.file.display()))
    }

    /// Those of a variant that were asked for.
    pub fn traces<'a>(&'a self, variant: &'a Variant) -> impl Iterator<Item = &'a Trace> {
        let is_wanted = |trace: &&Trace| {
            self.function.as_ref().is_none_or(|it| it == variant.name_of(trace.function))
        };
        variant.report.traces.iter().filter(is_wanted)
    }

    pub fn write(&self, default: &Path, bytes: &[u8]) -> Result<()> {
        let path = self.output.as_deref().unwrap_or(default);
        self.files.write(path, bytes)?;
        self.files.finish()
    }
}
