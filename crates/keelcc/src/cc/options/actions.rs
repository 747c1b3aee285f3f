//! What the options do that take more than a line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use keel_backend::Level;
use keel_c::{MacroOption, Standard, Visibility};
use keel_ir::{Cost, CostModel, CostOverrides, Kind, Node, Op, RelocationModel, TlsModel};

use crate::cc::floats::FloatOption;
use crate::cc::invocation::{Input, Invocation, Language, Source, Stage};
use crate::cc::link::joined;
use crate::output::STANDARD_STREAM;

/// Each language's name for `-x`, and its files' extension.
const LANGUAGES: &[(&str, &str, Language)] = &[
    ("c", "c", Language::C),
    ("cpp-output", "i", Language::PreprocessedC),
    ("c-header", "h", Language::Header),
    ("assembler", "s", Language::Assembly),
    ("assembler-with-cpp", "S", Language::AssemblyWithMacros),
    ("ir", "kir", Language::Ir),
    ("c++", "cpp", Language::Cxx),
    ("c++-header", "hpp", Language::Cxx),
    ("c++-cpp-output", "ii", Language::Cxx),
];

const OTHER_CXX_EXTENSIONS: &[&str] = &["cc", "cxx", "c++", "C", "hh", "hxx"];

/// Sources that gcc would compile, and that the linker would take for scripts.
const FOREIGN_EXTENSIONS: &[&str] = &["m", "mm", "f", "f90", "F", "F90", "go", "adb"];

/// As in gcc.
const LARGEST_FUNCTION_ALIGN: u32 = 1 << 16;

pub fn input_file(invocation: &mut Invocation, path: &OsStr) -> Result<()> {
    let path = PathBuf::from(path);
    let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    let by_extension =
        LANGUAGES.iter().find(|language| language.1 == extension).map(|language| language.2);
    let language = invocation
        .language
        .or(by_extension)
        .or(OTHER_CXX_EXTENSIONS.contains(&extension).then_some(Language::Cxx))
        .or((path.as_os_str() == STANDARD_STREAM).then_some(Language::C));
    ensure!(
        language.is_some() || !FOREIGN_EXTENSIONS.contains(&extension),
        "'{}' is not C, which is all that keelcc compiles",
        path.display()
    );
    invocation.inputs.push(match language {
        Some(language) => Input::Source(Source { path, language }),
        None => Input::LinkerFile(path),
    });
    Ok(())
}

/// The value that an argument names.
pub fn choose<T: Copy>(argument: &OsStr, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|(name, _)| argument == *name).map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> =
            choices.iter().map(|&(name, _)| name).filter(|name| !name.is_empty()).collect();
        anyhow!("'{}' is not one of {}", argument.display(), names.join(", "))
    })
}

pub fn text(argument: &OsStr) -> String {
    argument.to_string_lossy().into_owned()
}

pub fn number<T: FromStr>(argument: &OsStr) -> Result<T> {
    text(argument)
        .parse()
        .ok()
        .with_context(|| format!("'{}' is not a number in range", argument.display()))
}

/// Sets a field, as the last step of an action.
pub fn set<T>(field: &mut T, value: impl Into<T>) -> Result<()> {
    *field = value.into();
    Ok(())
}

/// Adds to a list, as the last step of an action.
pub fn push<T>(list: &mut Vec<T>, value: impl Into<T>) -> Result<()> {
    list.push(value.into());
    Ok(())
}

pub fn language(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    let named = LANGUAGES.iter().map(|&(name, _, language)| (name, Some(language)));
    let choices: Vec<_> = named.chain([("none", None)]).collect();
    set(&mut invocation.language, choose(name, &choices)?)
}

pub fn emit(invocation: &mut Invocation, what: &OsStr) -> Result<()> {
    invocation.stop_after(choose(
        what,
        &[("ir", Stage::FrontEndIr), ("optimized-ir", Stage::OptimizedIr)],
    )?);
    Ok(())
}

pub fn level(invocation: &mut Invocation, level: &OsStr) -> Result<()> {
    invocation.back_end.optimizer.vectorize_eagerly =
        level == "fast" || text(level).parse().is_ok_and(|level: u32| level >= 3);
    invocation.floats.is_level_fast = level == "fast";
    invocation.back_end.optimizer.level = match text(level).as_str() {
        "" => Level::Basic,
        "g" => Level::Debug,
        "s" | "z" => Level::Size,
        "fast" => Level::Speed,
        digits => match digits.parse::<u32>() {
            Ok(0) => Level::None,
            Ok(1) => Level::Basic,
            Ok(_) => Level::Speed,
            Err(_) => bail!("the level is a number, 'g', 's', 'z' or 'fast'"),
        },
    };
    Ok(())
}

pub fn standard(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    let name = text(name);
    // Makefiles often give one set of flags to both languages.
    if ["c++", "gnu++"].iter().any(|prefix| name.starts_with(prefix)) {
        invocation.warnings.push(format!("'-std={name}' is for C++, and has no effect on C"));
        return Ok(());
    }
    let edition = ["gnu", "c", "iso9899:"].iter().find_map(|prefix| name.strip_prefix(prefix));
    // gcc 12's draft of C23 still has them.
    invocation.front_end.trigraphs = name == "c2x";
    invocation.front_end.gnu = name.starts_with("gnu");
    invocation.front_end.is_draft = edition == Some("2x");
    invocation.front_end.standard = match edition.unwrap_or_default() {
        "89" | "90" | "1990" => Standard::C89,
        "199409" => Standard::C94,
        "99" | "9x" | "1999" => Standard::C99,
        "11" | "1x" | "2011" => Standard::C11,
        "17" | "18" | "2017" | "2018" => Standard::C17,
        "23" | "2x" | "2024" => Standard::C23,
        _ => bail!("'{name}' is no edition of C, such as c99 or gnu17"),
    };
    Ok(())
}

/// `None` for UTF-8, which needs no conversion.
pub fn charset(name: &OsStr) -> Option<String> {
    let is_utf8 = name.eq_ignore_ascii_case("UTF-8") || name.eq_ignore_ascii_case("UTF8");
    (!is_utf8).then(|| text(name))
}

pub fn stack_check(invocation: &mut Invocation, kind: &OsStr) -> Result<()> {
    let kinds = [("specific", true), ("generic", true), ("no", false)];
    set(&mut invocation.hardening.checks_stack, choose::<bool>(kind, &kinds)?)
}

/// Of this and `-fwrapv`, the later one counts.
pub fn trap_overflow(invocation: &mut Invocation, on: bool) {
    let functions = &mut invocation.front_end.functions;
    (functions.trapv, functions.wrapv) = (on, functions.wrapv && !on);
}

pub fn local_fill(invocation: &mut Invocation, fill: &OsStr) -> Result<()> {
    use keel_c::LocalFill::{Pattern, Zero};
    let fills = [("uninitialized", None), ("zero", Some(Zero)), ("pattern", Some(Pattern))];
    set(&mut invocation.front_end.functions.local_fill, choose(fill, &fills)?)
}

pub fn member_align(invocation: &mut Invocation, bytes: &OsStr) -> Result<()> {
    let aligns = [("1", 1), ("2", 2), ("4", 4), ("8", 8), ("16", 16)];
    set(&mut invocation.front_end.member_align, choose::<u32>(bytes, &aligns)?)
}

pub fn flexible_arrays(invocation: &mut Invocation, level: &OsStr) -> Result<()> {
    let levels = [("0", 0), ("1", 1), ("2", 2), ("3", 3)];
    set(&mut invocation.front_end.flexible_arrays, choose::<u8>(level, &levels)?)
}

pub fn gnuc_version(invocation: &mut Invocation, version: &OsStr) -> Result<()> {
    invocation.front_end.gnuc_version = [0; 3];
    for (field, digits) in
        invocation.front_end.gnuc_version.iter_mut().zip(text(version).splitn(3, '.'))
    {
        *field = number(digits.as_ref())?;
    }
    Ok(())
}

pub fn visibility(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    let choices = [
        ("default", Visibility::Default),
        ("protected", Visibility::Protected),
        ("hidden", Visibility::Hidden),
        ("internal", Visibility::Internal),
    ];
    set(&mut invocation.front_end.visibility, choose(name, &choices)?)
}

pub fn relocation(invocation: &mut Invocation, model: RelocationModel, on: bool, level: u8) {
    invocation.front_end.position_level = level;
    invocation.relocation_model = Some(if on { model } else { RelocationModel::Static });
}

pub fn color(invocation: &mut Invocation, when: &OsStr) -> Result<()> {
    let choices = [("always", true), ("never", false), ("auto", super::wants_color())];
    set(&mut invocation.front_end.color, choose(when, &choices)?)
}

pub fn max_errors(invocation: &mut Invocation, count: &OsStr) -> Result<()> {
    set(&mut invocation.front_end.max_errors, count.to_string_lossy().parse::<usize>()?)
}

pub fn message_format(invocation: &mut Invocation, form: &OsStr) -> Result<()> {
    set(&mut invocation.front_end.json_messages, choose(form, &[("text", false), ("json", true)])?)
}

pub fn pthread(invocation: &mut Invocation) {
    invocation.link.pthread = true;
    invocation.front_end.macros.insert(0, MacroOption::Define(b"_REENTRANT".to_vec()));
}

/// The parts of `OLD=NEW`.
fn split_at_equals(argument: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let bytes = argument.as_bytes();
    let equals = bytes.iter().position(|&byte| byte == b'=')?;
    Some((OsStr::from_bytes(&bytes[..equals]), OsStr::from_bytes(&bytes[equals + 1..])))
}

pub fn prefix_map(map: &mut Vec<(PathBuf, PathBuf)>, argument: &OsStr) -> Result<()> {
    let (old, new) = split_at_equals(argument).context("the argument is OLD=NEW")?;
    push(map, (old.into(), new.into()))
}

pub fn all_prefix_maps(invocation: &mut Invocation, argument: &OsStr) -> Result<()> {
    prefix_map(&mut invocation.front_end.file_prefix_map, argument)?;
    prefix_map(&mut invocation.coverage.prefix_map, argument)?;
    prefix_map(&mut invocation.front_end.debug_prefix_map, argument)
}

pub fn debug_level(invocation: &mut Invocation, level: u8) {
    let options = &mut invocation.front_end;
    (options.debug, options.describe_variables, options.describe_macros) =
        (level > 0, level != 1, level == 3);
}

pub fn dwarf(invocation: &mut Invocation, version: &OsStr) -> Result<()> {
    use keel_backend::Dwarf::{Version4, Version5};
    let choices = [("2", Version4), ("3", Version4), ("4", Version4), ("5", Version5)];
    invocation.front_end.debug = true;
    set(&mut invocation.back_end.dwarf, choose(version, &choices)?)
}

pub fn dependencies(invocation: &mut Invocation, system_headers: bool, instead_of_text: bool) {
    let options = &mut invocation.dependencies;
    options.wanted = true;
    options.system_headers = system_headers;
    options.instead_of_text = instead_of_text;
    if instead_of_text {
        invocation.stop_after(Stage::Preprocess);
    }
}

pub fn comma_separated(argument: &OsStr) -> impl Iterator<Item = OsString> {
    argument.as_bytes().split(|&byte| byte == b',').map(|word| OsStr::from_bytes(word).to_owned())
}

pub fn split_include_dirs(invocation: &mut Invocation) {
    let options = &mut invocation.front_end;
    options.quote_dirs.append(&mut options.include_dirs);
    options.search_beside_source = false;
}

pub fn with_prefix(invocation: &Invocation, dir: &OsStr) -> Result<OsString> {
    let prefix = invocation.include_prefix.as_deref().context("no '-iprefix' comes before it")?;
    Ok([prefix, dir].into_iter().collect())
}

/// What follows a `:` only limits the padding.
pub fn function_align(invocation: &mut Invocation, argument: &OsStr) -> Result<()> {
    let bytes: u32 = number(text(argument).split(':').next().unwrap_or_default().as_ref())?;
    ensure!(bytes <= LARGEST_FUNCTION_ALIGN, "the alignment is at most {LARGEST_FUNCTION_ALIGN}");
    set(&mut invocation.function_align, bytes.next_power_of_two())
}

pub fn identify(invocation: &mut Invocation, on: bool) {
    (invocation.front_end.idents, invocation.back_end.omit_producer) = (on, !on);
}

pub fn trailing_linker_option(
    invocation: &mut Invocation,
    option: &str,
    argument: &OsStr,
) -> Result<()> {
    invocation.link.trailing.extend([option.into(), argument.into()]);
    Ok(())
}

pub fn linker_options(
    invocation: &mut Invocation,
    words: impl IntoIterator<Item = OsString>,
) -> Result<()> {
    invocation.inputs.extend(words.into_iter().map(Input::LinkerOption));
    Ok(())
}

pub fn library(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    linker_options(invocation, [joined("-l", name)])
}

pub fn leading_linker_option(
    invocation: &mut Invocation,
    option: &str,
    argument: &OsStr,
) -> Result<()> {
    invocation.link.leading.extend([option.into(), argument.into()]);
    Ok(())
}

pub fn switch_passes(invocation: &mut Invocation, passes: &[&str], on: bool) {
    let disabled = &mut invocation.back_end.optimizer.disabled_passes;
    disabled.retain(|name| !passes.contains(&name.as_str()));
    disabled.extend(passes.iter().filter(|_| !on).map(|&pass| pass.to_owned()));
}

pub fn add_names(list: &mut Vec<String>, names: &OsStr) -> Result<()> {
    list.extend(comma_separated(names).map(|name| text(&name)));
    Ok(())
}

pub fn opt_info(invocation: &mut Invocation, argument: &OsStr) -> Result<()> {
    let (words, file) =
        split_at_equals(argument).map_or((argument, None), |(words, file)| (words, Some(file)));
    if let Some(file) = file {
        invocation.remarks.file = match file.to_str() {
            Some("stderr") => None,
            Some("stdout") => Some(STANDARD_STREAM.into()),
            _ => Some(file.into()),
        };
    }
    invocation.back_end.optimizer.remarks = true;
    invocation.remarks.add(&text(words))
}

/// Chooses the machine model, and on AArch64 the extensions.
pub fn cpu(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    let name = text(name);
    let mut words = name.split('+').map(str::to_owned);
    invocation.back_end.generator.cpu = words.next();
    invocation.processor.clone_from(&invocation.back_end.generator.cpu);
    invocation.instruction_sets.extend(words);
    Ok(())
}

pub fn tool_dir(invocation: &mut Invocation, dir: &OsStr) -> Result<()> {
    invocation.front_end.system_dirs.push(PathBuf::from(dir).join("include"));
    push(&mut invocation.tool_dirs, dir)
}

pub fn compress_debug_sections(invocation: &mut Invocation, argument: &OsStr) -> Result<()> {
    let formats = [("", "zlib"), ("=zlib", "zlib"), ("=zlib-gnu", "zlib-gnu"), ("=none", "none")];
    let option = joined("--compress-debug-sections=", choose(argument, &formats)?);
    invocation.link.leading.push(option.clone());
    push(&mut invocation.assembler_options, option)
}

pub fn selector(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    let selector: keel_backend::SelectorKind = text(name).parse().map_err(anyhow::Error::msg)?;
    set(&mut invocation.back_end.generator.selector, selector)
}

/// What a compiler without a cost model does: it counts nodes.
#[derive(Debug)]
struct CountedNodes;

impl CostOverrides for CountedNodes {
    fn node(&self, node: &Node) -> Option<Cost> {
        let is_code = !matches!(node.op.kind(), Kind::Leaf | Kind::Param | Kind::Marker);
        (is_code && !matches!(node.op, Op::Jump | Op::Unreachable)).then_some(Cost::new(1, 1))
    }
}

pub fn cost_model(invocation: &mut Invocation, on: bool) {
    invocation.costs = (!on).then(|| CostModel::default().overridden(CountedNodes));
}

pub fn tls_model(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    let choices = [
        ("global-dynamic", None),
        ("local-dynamic", None),
        ("initial-exec", Some(TlsModel::InitialExec)),
        ("local-exec", Some(TlsModel::LocalExec)),
    ];
    set(&mut invocation.tls_model, choose(name, &choices)?)
}

pub fn dump_letters(invocation: &mut Invocation, letters: &OsStr) -> Result<()> {
    let is_foreign = |letter: &u8| !b"aADHIMNpPUx".contains(letter);
    ensure!(letters.as_encoded_bytes().iter().any(is_foreign), "it is not supported yet");
    invocation.warnings.push(format!("'-d{}' is not gcc's, and has no effect", letters.display()));
    Ok(())
}

pub fn parameter(invocation: &mut Invocation, argument: &OsStr) -> Result<()> {
    let (name, value) = split_at_equals(argument).context("the argument is NAME=VALUE")?;
    if name == "ssp-buffer-size" {
        invocation.hardening.buffer_size = Some(number(value)?);
    } else if let Some(name) = name.to_str().filter(|name| name.starts_with("asan-")) {
        invocation.address_choices.parameters.push((name.to_owned(), number(value)?));
    } else if name == "tsan-distinguish-volatile" {
        invocation.back_end.optimizer.thread_checks.tells_volatile = number::<u8>(value)? != 0;
    } else if name == "tsan-instrument-func-entry-exit" {
        invocation.back_end.optimizer.thread_checks.omits_calls = number::<u8>(value)? == 0;
    } else if name == "stack-clash-protection-probe-interval" {
        let least = keel_ir::PROBE_STEP.ilog2();
        ensure!(number::<u32>(value)? >= least, "an interval below {least} is not supported");
    }
    Ok(())
}

pub fn check_control_flow(invocation: &mut Invocation, (jumps, returns): (bool, bool)) {
    let generator = &mut invocation.back_end.generator;
    (generator.mark_branch_targets, generator.shadow_stack) = (jumps, returns);
}

pub fn control_flow_checks(invocation: &mut Invocation, kind: &OsStr) -> Result<()> {
    let kinds = [
        ("full", (true, true)),
        ("branch", (true, false)),
        ("return", (false, true)),
        ("none", (false, false)),
    ];
    check_control_flow(invocation, choose(kind, &kinds)?);
    Ok(())
}

pub fn contraction(invocation: &mut Invocation, mode: &OsStr) -> Result<()> {
    let is_on = choose(mode, &[("off", false), ("on", false), ("fast", true)])?;
    set(&mut invocation.floats.contracts, Some(is_on))
}

pub fn vectorize(invocation: &mut Invocation, passes: &[&str], on: bool) {
    invocation.vectorize = Some(on);
    switch_passes(invocation, passes, on);
}

pub fn excess_precision(invocation: &mut Invocation, style: &OsStr) -> Result<()> {
    let is_standard = choose(style, &[("standard", true), ("fast", false), ("16", false)])?;
    invocation.floats.switch(FloatOption::StandardPrecision, is_standard);
    invocation.front_end.excess_precision = style != "16";
    Ok(())
}

/// The ABI aligns the stack to two to this power.
const STACK_BOUNDARY: u32 = 4;

pub fn incoming_stack_boundary(invocation: &mut Invocation, log2: &OsStr) -> Result<()> {
    let log2: u32 = number(log2)?;
    ensure!((3..=12).contains(&log2), "the boundary is between 3 and 12");
    invocation.has_low_stack_boundary |= log2 < STACK_BOUNDARY;
    Ok(())
}

pub fn preferred_stack_boundary(invocation: &mut Invocation, log2: &OsStr) -> Result<()> {
    ensure!(number::<u32>(log2)? <= STACK_BOUNDARY, "a boundary above 4 is not supported");
    incoming_stack_boundary(invocation, log2)
}

pub fn tls_dialect(
    invocation: &mut Invocation,
    name: &OsStr,
    [calls, descriptors]: [&str; 2],
) -> Result<()> {
    let has_descriptors = choose(name, &[(calls, false), (descriptors, true)])?;
    set(&mut invocation.back_end.generator.tls_descriptors, has_descriptors)
}

pub fn x87(invocation: &mut Invocation, on: bool) {
    invocation.instruction_sets.push(if on { "80387" } else { "no-80387" }.into());
}

pub fn code_model(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    use crate::cc::code_model::CodeModel::{Kernel, Large, Medium, Small};
    let models = [("small", Small), ("medium", Medium), ("large", Large), ("kernel", Kernel)];
    set(&mut invocation.code_model, choose(name, &models)?)
}

pub fn aarch64_code_model(invocation: &mut Invocation, name: &OsStr) -> Result<()> {
    use crate::cc::code_model::CodeModel::{Large, Small, Tiny};
    set(
        &mut invocation.code_model,
        choose(name, &[("tiny", Tiny), ("small", Small), ("large", Large)])?,
    )
}
