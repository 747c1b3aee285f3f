//! Completes the C front end's options from the rest of the command line and the environment.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use keel_backend::Level;
use keel_c::{Input, Options, PositionIndependence};
use keel_ir::{Module, RelocationModel};

use super::header_folders::HeaderFolders;
use super::invocation::{self, Invocation, Language, Source};
use super::options::per_function::Reader;
use super::toolchain::{Toolchain, path_list};
use crate::failure::Reported;
use crate::{input, output};

pub fn options(
    invocation: &Invocation,
    toolchain: &Toolchain,
    language: Language,
) -> Result<Options> {
    let mut options = with_level(invocation);
    options.option_reader = Some(Arc::new(Reader { command_line: invocation.words.clone() }));
    options.header_folders = Some(Arc::new(HeaderFolders::new(toolchain)));
    options.features = invocation.features(toolchain.machine.target())?;
    options.position_independence = match invocation.relocation_model {
        Some(RelocationModel::Static) => PositionIndependence::None,
        Some(RelocationModel::Pic) => PositionIndependence::Library,
        _ => PositionIndependence::Executable,
    };
    options.preprocessed |= language == Language::PreprocessedC;
    options.assembly = language == Language::AssemblyWithMacros;

    options.inlines =
        !invocation.back_end.optimizer.disabled_passes.iter().any(|it| it == "inline");

    options.include_dirs.extend(path_list("CPATH"));
    options.system_dirs.extend(path_list("C_INCLUDE_PATH"));
    if options.embedded_headers {
        options.standard_dirs.extend(toolchain.include_dirs());
    }
    options.standard_dirs.extend(invocation.last_include_dirs.iter().cloned());

    let Options { quote_dirs, include_dirs, system_dirs, standard_dirs, .. } = &mut options;
    for dir in [quote_dirs, include_dirs, system_dirs, standard_dirs].into_iter().flatten() {
        *dir = toolchain.header_dir(dir);
    }

    if options.debug {
        options.directory = std::env::current_dir().context("cannot find the current folder")?;
    }
    if let Some(epoch) = std::env::var_os("SOURCE_DATE_EPOCH") {
        let seconds = epoch.to_string_lossy().parse::<u32>();
        options.timestamp =
            Some(seconds.context("SOURCE_DATE_EPOCH is no number of seconds")?.into());
    }
    Ok(options)
}

/// The front end's own options, and what the level of optimization makes of them.
pub fn with_level(invocation: &Invocation) -> Options {
    let (mut options, level) = (invocation.front_end.clone(), invocation.back_end.optimizer.level);
    options.functions.optimize = level != Level::None;
    options.functions.optimize_size = level == Level::Size;
    options.functions.strict_aliasing =
        invocation.strict_aliasing.unwrap_or(matches!(level, Level::Speed | Level::Size));
    options
}

pub fn input(source: &Source) -> Result<Input> {
    if source.path.as_os_str() != output::STANDARD_STREAM {
        return Ok(Input::File(source.path.clone()));
    }
    Ok(Input::Bytes { name: input::STANDARD_INPUT_NAME.into(), bytes: input::read(&source.path)? })
}

/// The IR of a command's one input, which is C unless it is known to be IR. It may begin with a `#!` line.
pub fn module_of(invocation: &Invocation, toolchain: &Toolchain, path: &Path) -> Result<Module> {
    let is_ir = |input: &invocation::Input| matches!(input, invocation::Input::Source(it) if it.language == Language::Ir);
    ensure!(!super::cxx::is_wanted(invocation)?, "'{}' is not C", path.display());
    let is_measured = invocation.front_end.coverage
        || invocation.front_end.profile_calls
        || invocation.profile.is_wanted();
    ensure!(!is_measured, "coverage, profiles and '-pg' need a program that keelcc links");
    let mut module = if invocation.inputs.iter().any(is_ir) {
        input::read_ir(path)?
    } else {
        let mut bytes = input::read(path)?;
        if let [first @ b'#', second @ b'!', ..] = &mut bytes[..] {
            (*first, *second) = (b'/', b'/');
        }
        let name = if path == output::STANDARD_STREAM {
            input::STANDARD_INPUT_NAME.as_ref()
        } else {
            path
        };
        let options = options(invocation, toolchain, Language::C)?;
        let outcome = keel_c::compile(
            Input::Bytes { name: name.into(), bytes },
            &options,
            toolchain.machine.target(),
        );
        output::tell(&outcome.messages);
        toolchain.files.add_read(&outcome.files_read);
        outcome.result.context(Reported)?
    };
    invocation.configure(&mut module, toolchain.machine.target());
    Ok(module)
}
