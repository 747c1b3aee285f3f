//! `keelcc`: reads gcc's command line, takes each input through the stages that it needs, and links.

mod assemble;
mod code_model;
mod coverage;
mod cxx;
mod dependencies;
mod floats;
pub mod front_end;
mod hardening;
mod header_folders;
mod intermediate_code;
pub mod invocation;
mod jobs;
mod link;
mod linker_files;
mod lto;
mod memory_limit;
pub mod options;
mod profile;
mod queries;
mod registers;
mod response_file;
mod sanitizers;
pub mod script;
mod side_files;
mod system;
mod time_report;
pub mod toolchain;
mod unit;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::failure::{self, Reported};
use crate::output;
use crate::temporary::Temporary;
use invocation::{Input, Invocation, Stage};
use jobs::Jobs;
use toolchain::Toolchain;
use unit::Unit;

pub const NAME: &str = "keelcc";

/// The name that the process was started by, without its folder.
fn command_name() -> String {
    let command = std::env::args_os().next().unwrap_or_default();
    Path::new(&command).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The process's arguments. A command named `TRIPLE-keelcc` compiles for that triple.
pub fn arguments() -> Vec<OsString> {
    let name = command_name();
    let triple = name.strip_suffix("-keelcc").filter(|prefix| prefix.contains("-linux"));
    let target = triple.map(|triple| format!("--target={triple}").into());
    target.into_iter().chain(std::env::args_os().skip(1)).collect()
}

pub fn run(arguments: Vec<OsString>) -> Result<()> {
    let jobs = Jobs::from_environment();
    let invocation = options::parse(arguments)?;
    let toolchain = Toolchain::new(&invocation)?;
    if cxx::is_wanted(&invocation)? {
        return cxx::run(&invocation, &toolchain);
    }
    let has_source = invocation.inputs.iter().any(|input| matches!(input, Input::Source(_)));
    for warning in
        invocation.warnings.iter().filter(|_| invocation.front_end.warnings && has_source)
    {
        ensure!(!invocation.front_end.warnings_are_errors, "{warning} [-Werror]");
        output::tell(format!("{NAME}: warning: {warning}\n"));
    }
    tell_of_unchecked_errors(&invocation);
    if invocation.verbose {
        output::tell(queries::identity(&toolchain, &invocation.front_end));
    }
    if let Some(query) = &invocation.query {
        return output::write(
            output::STANDARD_STREAM.as_ref(),
            &query.answer(&toolchain, &invocation.front_end)?,
        );
    }
    if invocation.inputs.is_empty() {
        ensure!(invocation.verbose, "no input files");
        return Ok(());
    }
    check_inputs(&invocation, &toolchain)?;

    let mut temporaries = Vec::new();
    let link_arguments = translate_all(&invocation, &toolchain, &jobs, &mut temporaries);
    // What did compile is written, even if the rest did not.
    toolchain.files.finish()?;
    let link_arguments = link_arguments?;
    if invocation.last_stage == Stage::Link && !link_arguments.is_empty() {
        link::run(&invocation, &toolchain, &jobs, link_arguments)?;
    }
    Ok(())
}

/// A note, since a build must not fail for it. autoconf may take any output for a failure, and so
/// its test programs get none.
fn tell_of_unchecked_errors(invocation: &Invocation) {
    let is_of_project = |input: &Input| matches!(input, Input::Source(source) if source.path.file_stem() != Some("conftest".as_ref()));
    let names = keel_c::unchecked_errors(&invocation.front_end.warning_switches);
    if !names.is_empty()
        && invocation.front_end.warnings
        && invocation.inputs.iter().any(is_of_project)
    {
        output::tell(format!(
            "{NAME}: note: Keel does not check -Werror={}\n",
            names.join(", -Werror=")
        ));
    }
}

fn check_inputs(invocation: &Invocation, toolchain: &Toolchain) -> Result<()> {
    let linking = invocation.last_stage == Stage::Link;
    let output =
        if linking { Some(invocation.linked_file()) } else { invocation.output.as_deref() };
    ensure!(
        invocation.dependencies.instead_of_text || !invocation.front_end.assume_generated,
        "'-MG' needs '-M' or '-MM'"
    );
    let mut sources = 0;
    for input in &invocation.inputs {
        let path: &Path = match input {
            Input::Source(source) => {
                sources += 1;
                &source.path
            }
            Input::LinkerFile(path) => path,
            Input::LinkerOption(_) => continue,
        };
        if path != output::STANDARD_STREAM
            && let Err(error) = path.metadata()
        {
            bail!("cannot read '{}': {error}", path.display());
        }
        if !linking && matches!(input, Input::LinkerFile(_)) {
            output::tell(format!(
                "{NAME}: warning: '{}' is unused because nothing is linked\n",
                path.display()
            ));
        }
    }
    output.map_or(Ok(()), |output| toolchain.files.check(output))?;
    let one_output_each = !linking && invocation.last_stage != Stage::Check;
    ensure!(
        !(one_output_each && output.is_some() && sources > 1),
        "cannot use '-o' with '-c', '-S' or '-E' and several files"
    );
    Ok(())
}

/// Translates every source, going on after errors, and returns what the linker is to be given.
fn translate_all(
    invocation: &Invocation,
    toolchain: &Toolchain,
    jobs: &Jobs,
    temporaries: &mut Vec<Temporary>,
) -> Result<Vec<OsString>> {
    let mut link_arguments = Vec::new();
    let mut failed = false;
    for input in &invocation.inputs {
        match input {
            Input::LinkerFile(path) => link_arguments.push(link::operand(path)),
            Input::LinkerOption(option) => link_arguments.push(option.clone()),
            Input::Source(source) => match Unit::new(invocation, toolchain, jobs, source).run() {
                Ok(object) => {
                    link_arguments.extend(object.as_ref().map(|object| object.path().into()));
                    temporaries.extend(object);
                }
                Err(error) => {
                    failure::report(NAME, &error);
                    failed = true;
                }
            },
        }
    }
    ensure!(!failed, Reported);
    invocation.remarks.finish(&toolchain.files);
    Ok(link_arguments)
}
