//! Every option that `keelcc` knows, in the groups that `--help` shows.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;
use keel_backend::ir::{CostModel, RelocationModel};
use keel_c::{MacroDump, MacroOption};

use super::actions::{self, number, only, push, set, text};
use super::{Action, Row};
use crate::cc::dependencies;
use crate::cc::invocation::{Invocation, Stage};
use crate::cc::queries::Query;

pub(super) const GROUPS: &[(&str, &[Row])] = &[
    ("Stages and files", STAGES),
    ("Preprocessor", PREPROCESSOR),
    ("Language", LANGUAGE),
    ("Messages", MESSAGES),
    ("Optimization", OPTIMIZATION),
    ("Seeing and checking decisions", INSIGHT),
    ("Code", CODE),
    ("Linking", LINKING),
    ("Queries", QUERIES),
    ("Accepted, without effect", IGNORED),
    ("Refused, because ignoring them would change a program's meaning, ABI or hardening", REFUSED),
];

type Text = &'static str;

const fn flag(spellings: Text, help: Text, action: fn(&mut Invocation)) -> Row {
    Row { spellings, help, action: Action::Flag(action) }
}

const fn switch(spellings: Text, help: Text, action: fn(&mut Invocation, bool)) -> Row {
    Row { spellings, help, action: Action::Switch(action) }
}

const fn value(
    spellings: Text,
    help: Text,
    action: fn(&mut Invocation, &OsStr) -> Result<()>,
) -> Row {
    Row { spellings, help, action: Action::Value(action) }
}

const fn ignore(spellings: Text, help: Text) -> Row {
    Row { spellings, help, action: Action::Ignore }
}

const fn refuse(spellings: Text, help: Text) -> Row {
    Row { spellings, help, action: Action::Refuse }
}

#[rustfmt::skip]
const STAGES: &[Row] = &[
    flag("-E", "Only preprocess", |i| i.stop_after(Stage::Preprocess)),
    flag("-fsyntax-only", "Only check the source", |i| i.stop_after(Stage::Check)),
    value("--emit=<WHAT>", "Print the front end's 'ir', or the 'optimized-ir'", actions::emit),
    flag("-S", "Write assembly", |i| i.stop_after(Stage::Assembly)),
    flag("-c", "Write objects, and do not link", |i| i.stop_after(Stage::Object)),
    value("-o <FILE>", "Name the output; '-' is standard output", |i, v| set(&mut i.output, PathBuf::from(v))),
    value("-x <LANGUAGE>", "Read the next files as c, cpp-output, c-header, assembler[-with-cpp] or ir", actions::language),
    flag("-v, --verbose", "Show the search paths and the commands that are run", |i| i.verbose = true),
    flag("-###", "Show the commands, and run nothing", |i| (i.verbose, i.dry_run) = (true, true)),
    value("--target=<TRIPLE>", "x86_64-, aarch64- or sparc64-linux-gnu; a link named TRIPLE-keelcc implies it", |i, v| set(&mut i.target, text(v))),
    value("--sysroot <DIR>, --sysroot=<DIR>", "Find headers and libraries below DIR", |i, v| set(&mut i.sysroot, PathBuf::from(v))),
    value("-B <DIR>", "Look in DIR first for as, ld and start files", |i, v| push(&mut i.tool_dirs, v)),
    value("-Wa,<OPTIONS>", "Pass options to the assembler", |i, v| actions::comma_separated(v).try_for_each(|word| push(&mut i.assembler_options, word))),
    value("-Xassembler <OPTION>", "Pass one option to the assembler", |i, v| push(&mut i.assembler_options, v)),
    value("-fkeel-threads=<N>", "Compile functions on N threads", |i, v| set(&mut i.back_end.threads, Some(number(v)?))),
];

#[rustfmt::skip]
const PREPROCESSOR: &[Row] = &[
    value("-D <NAME[=VALUE]>", "Define a macro", |i, v| push(&mut i.front_end.macros, MacroOption::Define(v.as_bytes().into()))),
    value("-U <NAME>", "Undefine a macro", |i, v| push(&mut i.front_end.macros, MacroOption::Undefine(v.as_bytes().into()))),
    value("-I <DIR>", "Search DIR for headers", |i, v| push(&mut i.front_end.include_dirs, v)),
    value("-iquote <DIR>", "The same, for #include \"...\" only", |i, v| push(&mut i.front_end.quote_dirs, v)),
    value("-isystem <DIR>", "The same, as a system folder", |i, v| push(&mut i.front_end.system_dirs, v)),
    value("-idirafter <DIR>", "The same, after the system's folders", |i, v| push(&mut i.last_include_dirs, v)),
    value("-include <FILE>", "Include FILE first", |i, v| push(&mut i.front_end.include_files, v)),
    value("-imacros <FILE>", "Take only its macros", |i, v| push(&mut i.front_end.macro_files, v)),
    flag("-nostdinc", "Do not search the standard folders", |i| i.front_end.embedded_headers = false),
    flag("-P", "Print no line markers", |i| i.front_end.line_markers = false),
    flag("-dM", "Print the macros instead of the text", |i| i.front_end.macro_dump = MacroDump::Only),
    flag("-dD", "Print the macros with the text", |i| i.front_end.macro_dump = MacroDump::WithText),
    value("-Wp,<OPTIONS>", "Pass options to the preprocessor", actions::preprocessor_options),
    value("-fmacro-prefix-map=<OLD=NEW>, -ffile-prefix-map=<OLD=NEW>", "Rewrite the start of __FILE__", actions::prefix_map),
    flag("-M", "Print a rule for make instead of the text", |i| actions::dependencies(i, true, true)),
    flag("-MM", "The same, without system headers", |i| actions::dependencies(i, false, true)),
    flag("-MD", "Also write a rule for make", |i| actions::dependencies(i, true, false)),
    flag("-MMD", "The same, without system headers", |i| actions::dependencies(i, false, false)),
    value("-MF <FILE>", "Write the rule to FILE", |i, v| set(&mut i.dependencies.file, PathBuf::from(v))),
    value("-MT <TARGET>", "Name the rule's target", |i, v| push(&mut i.dependencies.targets, v.as_bytes())),
    value("-MQ <TARGET>", "The same, quoted for make", |i, v| push(&mut i.dependencies.targets, dependencies::quote(v.as_ref())?)),
    flag("-MP", "Add an empty rule for each header", |i| i.dependencies.phony_headers = true),
];

#[rustfmt::skip]
const LANGUAGE: &[Row] = &[
    value("-std=<EDITION>, --std=<EDITION>", "c89 to c23, or gnu89 to gnu23; the default is gnu17", actions::standard),
    flag("-ansi", "The same as -std=c89", |i| (i.front_end.standard, i.front_end.gnu) = (keel_c::Standard::C89, false)),
    value("-fgnuc-version=<X.Y.Z>", "The version of GCC that __GNUC__ claims", actions::gnuc_version),
    switch("-fwrapv", "Signed overflow wraps around", |i, on| i.front_end.wrapv = on),
    switch("-fexceptions", "Run cleanup attributes when an exception passes through", |i, on| i.front_end.exceptions = on),
    switch("-fstrict-overflow", "The opposite", |i, on| i.front_end.wrapv = !on),
    switch("-fstrict-aliasing", "Assume C's aliasing rules; on at -O2 and -Os", |i, on| i.strict_aliasing = Some(on)),
    switch("-ffinite-loops", "Assume that loops with a condition end", |i, on| i.front_end.finite_loops = on),
    switch("-fsigned-char", "Plain char is signed", |i, on| i.front_end.char_is_signed = Some(on)),
    switch("-funsigned-char", "Plain char is unsigned", |i, on| i.front_end.char_is_signed = Some(!on)),
    switch("-fshort-enums", "An enum is as small as its values allow", |i, on| i.front_end.short_enums = on),
    switch("-fgnu89-inline", "'inline' means what it did in GNU C89", |i, on| i.front_end.gnu89_inline = on),
    switch("-fcommon", "The linker merges tentative definitions", |i, on| i.front_end.common = on),
    switch("-fbuiltin", "Library functions have their standard meaning", |i, on| i.front_end.builtins = on),
    value("-fno-builtin-<NAME>", "That one does not", |i, v| push(&mut i.front_end.disabled_builtins, text(v))),
    switch("-ffreestanding", "Assume no C library", |i, on| (i.front_end.hosted, i.front_end.builtins) = (!on, !on)),
    switch("-fhosted", "The opposite", |i, on| (i.front_end.hosted, i.front_end.builtins) = (on, on)),
    value("-fvisibility=<KIND>", "The visibility of definitions that name none", actions::visibility),
];

#[rustfmt::skip]
const MESSAGES: &[Row] = &[
    flag("-w", "Print no warnings", |i| i.front_end.warnings = false),
    flag("-Werror", "Warnings are errors", |i| i.front_end.warnings_are_errors = true),
    flag("-Wno-error", "They are not", |i| i.front_end.warnings_are_errors = false),
    value("-W<NAME>", "Switch a warning on; also -Wno-NAME and -Werror=NAME", |i, v| push(&mut i.front_end.warning_switches, text(v))),
    switch("-fdiagnostics-color", "Colour the messages", |i, on| i.front_end.color = on),
    value("-fdiagnostics-color=<WHEN>", "always, never or auto", actions::color),
];

#[rustfmt::skip]
const OPTIMIZATION: &[Row] = &[
    value("-O<LEVEL>", "0 (the default), g, 1, 2 or s; 3 and fast mean 2, and z means s", actions::level),
    switch("-finline", "Inline calls by their benefit", |i, on| actions::switch_passes(i, &["inline"], on)),
    value("-finline-limit=<SIZE>", "The most that inlining one call may add", |i, v| set(&mut i.back_end.optimizer.inline_limit, Some(number(v)?))),
    switch("-fkeel-local-credit", "Credit a call for the locals that inlining frees from memory", |i, on| i.back_end.optimizer.local_address_credit = on),
    switch("-ftree-sra", "Turn locals in memory into values", |i, on| actions::switch_passes(i, &["scalarize"], on)),
    switch("-ftree-dce", "Remove dead code", |i, on| actions::switch_passes(i, &["dead-code", "dead-nodes"], on)),
    switch("-fkeel-control-dependence", "Remove dead branches and loops too", |i, on| i.back_end.optimizer.control_dependence = on),
    switch("-foptimize-sibling-calls", "Turn calls in tail position into jumps", |i, on| i.back_end.optimizer.tail_calls = on),
    switch("-fschedule-insns", "Schedule before register allocation", |i, on| i.back_end.generator.schedule_before = on),
    switch("-fschedule-insns2", "Schedule after it", |i, on| i.back_end.generator.schedule_after = on),
    value("-mcpu=<CPU>, -mtune=<CPU>", "Schedule for this processor; one without a model gets the generic one", actions::cpu),
    value("-fkeel-selector=<NAME>", "Schedule by source, pressure, latency or random:SEED", actions::selector),
    switch("-fkeel-cost-model", "Decide by the target's costs, and not by counting nodes", actions::cost_model),
    value("-fkeel-disable=<PASSES>", "Skip these passes; 'keel passes' lists them", |i, v| actions::add_names(&mut i.back_end.optimizer.disabled_passes, v)),
];

#[rustfmt::skip]
const INSIGHT: &[Row] = &[
    value("-fopt-info<[-WORD]...[=FILE]>", "Explain decisions; a word is optimized, missed, note, all, json or a pass", actions::opt_info),
    value("-fkeel-dump=<PASSES>", "Print the IR with its costs after these passes, or after 'all'", |i, v| actions::add_names(&mut i.back_end.optimizer.dump_after, v)),
    switch("-fkeel-dump-machine", "Print the machine instructions before and after allocation", |i, on| i.back_end.generator.dump_machine = on),
    switch("-fkeel-dump-schedule", "Print each instruction's delay, earliest time and issue cycle", |i, on| i.back_end.generator.dump_schedule = on),
    switch("-ftime-report", "Show the time that each pass takes", |i, on| i.back_end.optimizer.time_passes = on),
    switch("-fkeel-verify", "Verify the IR after every pass, and check the register allocation", |i, on| i.back_end.optimizer.verify = on),
    value("-fkeel-bisect=<N>", "Make only the first N optional rewrites, and name the last", |i, v| set(&mut i.back_end.optimizer.bisect_limit, Some(number(v)?))),
    value("-fkeel-random-costs=<SEED>", "Decide by arbitrary costs, for testing", |i, v| set(&mut i.costs, CostModel::randomized(number(v)?))),
];

#[rustfmt::skip]
const CODE: &[Row] = &[
    switch("-fPIC, -fpic", "Code for a shared library", |i, on| actions::relocation(i, RelocationModel::Pic, on)),
    switch("-fPIE, -fpie", "Code for a position-independent executable; the default", |i, on| actions::relocation(i, RelocationModel::Pie, on)),
    switch("-fsemantic-interposition", "A library's functions may be replaced by different ones", |i, on| i.ignore_interposition = !on),
    switch("-fplt", "Call other modules through the procedure linkage table", |i, on| i.back_end.generator.plt = on),
    switch("-fomit-frame-pointer", "Use the frame pointer as an ordinary register", |i, on| i.back_end.generator.frame_pointer = !on),
    switch("-mred-zone", "Leaf functions may use memory below the stack pointer", |i, on| i.back_end.generator.red_zone = on),
    switch("-finstrument-functions", "Call __cyg_profile_func_enter and _exit in each function", |i, on| i.front_end.instrument_functions = on),
    switch("-ffunction-sections", "Give each function its own section", |i, on| i.back_end.function_sections = on),
    switch("-fdata-sections", "Give each object its own section", |i, on| i.back_end.data_sections = on),
    value("-ftls-model=<MODEL>", "The slowest way in which thread-local data is reached", actions::tls_model),
];

#[rustfmt::skip]
const LINKING: &[Row] = &[
    value("-l <NAME>", "Link with a library", actions::library),
    value("-L <DIR>", "Search DIR for libraries", |i, v| push(&mut i.link.library_dirs, v)),
    value("-Wl,<OPTIONS>", "Pass options to the linker", |i, v| actions::linker_options(i, actions::comma_separated(v))),
    value("-Xlinker <OPTION>", "Pass one option to the linker", |i, v| actions::linker_options(i, [v.into()])),
    flag("-shared", "Make a shared library", |i| i.link.shared = true),
    flag("-static", "Use no shared library", |i| i.link.fully_static = true),
    flag("-static-pie", "The same, and be position-independent", |i| (i.link.fully_static, i.link.position_independent) = (true, Some(true))),
    flag("-pie", "Make a position-independent executable; the default", |i| i.link.position_independent = (!i.link.fully_static).then_some(true)),
    flag("-no-pie", "Make an executable at a fixed address", |i| i.link.position_independent = Some(false)),
    flag("-r", "Join objects into one", |i| i.link.relocatable = true),
    flag("-pthread", "Define _REENTRANT, and link with the thread library", actions::pthread),
    flag("-rdynamic", "Export every symbol of an executable", |i| i.link.leading.push("--export-dynamic".into())),
    flag("-s", "Strip the symbol table", |i| i.link.leading.push("-s".into())),
    flag("-static-libgcc", "Use the static libgcc", |i| i.link.static_libgcc = true),
    flag("-nostartfiles", "Leave out the start files", |i| i.link.omit_start_files = true),
    flag("-nodefaultlibs", "Leave out the C library and libgcc", |i| i.link.omit_default_libraries = true),
    flag("-nostdlib", "Leave out both", |i| (i.link.omit_start_files, i.link.omit_default_libraries) = (true, true)),
    value("-fuse-ld=<NAME>", "Link with ld.NAME", |i, v| set(&mut i.link.flavor, text(v))),
    value("-T <SCRIPT>", "Use a linker script", |i, v| actions::leading_linker_option(i, "-T", v)),
    value("-u <SYMBOL>", "Pull in a symbol's definition", |i, v| actions::leading_linker_option(i, "-u", v)),
    value("-z <KEYWORD>", "Pass a keyword to the linker", |i, v| actions::leading_linker_option(i, "-z", v)),
];

#[rustfmt::skip]
const QUERIES: &[Row] = &[
    flag("--help", "Print this list", |i| i.query = Some(Query::Help)),
    flag("--version", "Print Keel's version", |i| i.query = Some(Query::Version)),
    flag("-dumpversion", "Print the major version of GCC that Keel stands in for", |i| i.query = Some(Query::GccMajorVersion)),
    flag("-dumpfullversion", "Print that version in full", |i| i.query = Some(Query::GccVersion)),
    flag("-dumpmachine, -print-multiarch", "Print the target's triple", |i| i.query = Some(Query::Triple)),
    value("-print-file-name=<FILE>", "Print the path of a library", |i, v| set(&mut i.query, Query::FileName(v.into()))),
    flag("-print-libgcc-file-name", "Print the path of libgcc", |i| i.query = Some(Query::FileName("libgcc.a".into()))),
    value("-print-prog-name=<TOOL>", "Print the path of a tool", |i, v| set(&mut i.query, Query::ProgramName(v.into()))),
    flag("-print-search-dirs", "Print where libraries are looked for", |i| i.query = Some(Query::SearchDirs)),
    flag("-print-multi-directory", "Print '.'", |i| i.query = Some(Query::MultilibDir)),
    flag("-print-multi-os-directory", "Print '../lib'", |i| i.query = Some(Query::MultilibSystemDir)),
    flag("-print-sysroot", "Print the argument of --sysroot", |i| i.query = Some(Query::Sysroot)),
];

#[rustfmt::skip]
const IGNORED: &[Row] = &[
    ignore("-g<...>, -fdebug-prefix-map=<...>, -fvar-tracking<...>", "Keel writes no debug information yet"),
    ignore("-pedantic, -pedantic-errors, -fdiagnostics-show-<...>, -fmessage-length=<N>, -fmax-errors=<N>", "These concern only messages"),
    ignore("-pipe, -flto, -flto=<JOBS>, -ffat-lto-objects, -fuse-linker-plugin, -shared-libgcc, -fident", "These concern only how gcc works"),
    ignore("-ffast-math, -fmath-errno, -ftrapping-math, -ffinite-math-only, -funsafe-math-optimizations", "Keel keeps to IEEE arithmetic"),
    ignore("-ffp-contract=<MODE>, -fexcess-precision=<MODE>, -fsigned-zeros, -fassociative-math, -freciprocal-math", "The same"),
    ignore("-fasynchronous-unwind-tables, -funwind-tables", "Keel always writes unwind tables"),
    ignore("-fdelete-null-pointer-checks", "Keel never concludes from an access that a pointer is not null"),
    ignore("-funroll-<...>, -ftree-<...>, -fipa-<...>, -finline-<...>, -falign-<...>, -fgcse<...>, -freorder-<...>", "Passes that the cost model decides on, or that Keel lacks"),
    ignore("-fmerge-constants, -fmerge-all-constants, -fexpensive-optimizations, -fstrength-reduce, -fpeel-loops", "The same"),
    value("--param <NAME=VALUE>", "The same", |_, _| Ok(())),
    ignore("-march=<CPU>, -m64, -momit-leaf-frame-pointer", "The code runs on every processor of the target"),
    flag("-msse, -msse2, -mmmx, -mfpmath=sse, -mcmodel=small", "The same", |_| ()),
    value("-mpreferred-stack-boundary=<LOG2>", "Only 4, which is the ABI's", |_, v| only(v, &["4"])),
    value("-fcf-protection=<KIND>", "Only none", |_, v| only(v, &["none"])),
];

#[rustfmt::skip]
const REFUSED: &[Row] = &[
    refuse("-fstack-protector<[-KIND]>, -fstack-clash-protection, -fcf-protection, -fsanitize=<KIND>", "Hardening"),
    refuse("-frounding-math, -fsignaling-nans, -ftrapv, -fopenmp, -fshort-wchar, -fpack-struct", "Meaning and ABI"),
    refuse("-m32, -msse3, -mssse3, -msse4<...>, -mavx<...>, -mbmi<...>, -mfma, -maes, -mpclmul, -mpopcnt, -mlzcnt", "Instruction sets"),
    refuse("-pg, --coverage, -fprofile-<...>, -save-temps, -undef, -C, -MG", "Other outputs"),
];
