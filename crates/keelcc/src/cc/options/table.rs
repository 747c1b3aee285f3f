//! The options that are implemented, in the groups that `--help` shows.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use keel_c::{MacroDump, MacroOption};
use keel_ir::{CostModel, RelocationModel};

use super::actions::{self, number, push, set, text};
use super::branch_protection;
use super::row::{Row, flag, instruction_sets, switch, value};
use crate::cc::dependencies;
use crate::cc::floats::FloatOption;
use crate::cc::hardening::Protector;
use crate::cc::invocation::{KeptIn, Stage};
use crate::cc::link::Product;
use crate::cc::queries::Query;

pub(super) const GROUPS: &[(&str, &[Row])] = &[
    ("Stages and files", STAGES),
    ("Preprocessor", PREPROCESSOR),
    ("Language", LANGUAGE),
    ("Floating point", FLOATS),
    ("Debug information", DEBUGGING),
    ("Messages", MESSAGES),
    ("Optimization", OPTIMIZATION),
    ("Seeing and checking decisions", INSIGHT),
    ("Code", CODE),
    ("Hardening", HARDENING),
    ("Linking", LINKING),
    ("Queries", QUERIES),
];

/// The groups of which an `optimize` attribute can give any option.
pub(super) const FOR_FUNCTIONS: &[&[Row]] = &[FLOATS, OPTIMIZATION];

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
    flag("-save-temps, -save-temps=obj", "Keep the .i, .s and .o files, beside the output", |i| i.keep_stages = Some(KeptIn::OutputFolder)),
    flag("-save-temps=cwd", "The same, in the current folder", |i| i.keep_stages = Some(KeptIn::CurrentFolder)),
    value("--target=<TRIPLE>", "x86_64-, aarch64- or sparc64-linux-gnu; a link named TRIPLE-keelcc implies it", |i, v| set(&mut i.target, text(v))),
    value("--sysroot <DIR>, --sysroot=<DIR>", "Find headers and libraries below DIR", |i, v| set(&mut i.sysroot, PathBuf::from(v))),
    value("-specs=<FILE>, -specs <FILE>", "Add the options that a distribution's spec file adds", |i, v| push(&mut i.spec_files, v)),
    value("-B <DIR>", "Look in DIR first for as, ld and start files, and in DIR/include for headers", actions::tool_dir),
    value("-Wa,<OPTIONS>", "Pass options to the assembler, which then makes the objects of C too", |i, v| actions::comma_separated(v).try_for_each(|word| push(&mut i.assembler_options, word))),
    value("-Xassembler <OPTION>", "Pass one option to the assembler", |i, v| push(&mut i.assembler_options, v)),
    value("-fkeel-threads=<N>", "Compile functions on N threads", |i, v| set(&mut i.back_end.threads, Some(number(v)?))),
];

#[rustfmt::skip]
const PREPROCESSOR: &[Row] = &[
    value("-D <NAME[=VALUE]>", "Define a macro", |i, v| push(&mut i.front_end.macros, MacroOption::Define(v.as_bytes().into()))),
    value("-U <NAME>", "Undefine a macro", |i, v| push(&mut i.front_end.macros, MacroOption::Undefine(v.as_bytes().into()))),
    value("-I <DIR>", "Search DIR for headers", |i, v| push(&mut i.front_end.include_dirs, v)),
    flag("-I-", "The folders so far are for #include \"...\" only, which no longer looks beside the source", actions::split_include_dirs),
    value("-iquote <DIR>", "The same, for #include \"...\" only", |i, v| push(&mut i.front_end.quote_dirs, v)),
    value("-isystem <DIR>", "The same, as a system folder", |i, v| push(&mut i.front_end.system_dirs, v)),
    value("-idirafter <DIR>", "The same, after the system's folders", |i, v| push(&mut i.last_include_dirs, v)),
    value("-iprefix <PREFIX>", "The start of the folders of the next two", |i, v| set(&mut i.include_prefix, v.to_owned())),
    value("-iwithprefix <DIR>", "As -isystem", |i, v| { let dir = actions::with_prefix(i, v)?; push(&mut i.front_end.system_dirs, dir) }),
    value("-iwithprefixbefore <DIR>", "As -I", |i, v| { let dir = actions::with_prefix(i, v)?; push(&mut i.front_end.include_dirs, dir) }),
    value("-isysroot <DIR>", "As --sysroot, for headers; a folder's leading = stands for it", |i, v| set(&mut i.header_root, PathBuf::from(v))),
    value("-include <FILE>", "Include FILE first", |i, v| push(&mut i.front_end.include_files, v)),
    value("-imacros <FILE>", "Take only its macros", |i, v| push(&mut i.front_end.macro_files, v)),
    flag("-nostdinc", "Do not search the standard folders", |i| i.front_end.embedded_headers = false),
    flag("-undef", "Predefine only the standard's macros", |i| i.front_end.system_macros = false),
    flag("-trigraphs", "Replace trigraphs in GNU C too", |i| i.front_end.trigraphs = true),
    switch("-fpreprocessed", "The source is preprocessed already", |i, on| i.front_end.preprocessed = on),
    switch("-fdirectives-only", "-E obeys directives and expands nothing; with -fpreprocessed, that is made up for", |i, on| i.front_end.directives_only = on),
    flag("-traditional-cpp, -traditional", "Preprocess text as was done before ISO C", |i| i.front_end.traditional = true),
    switch("-fdollars-in-identifiers", "A $ may be part of a name; the default", |i, on| i.front_end.dollars_in_identifiers = on),
    value("-finput-charset=<SET>", "The source's character set, as iconv names it; the default is UTF-8", |i, v| set(&mut i.front_end.input_charset, actions::charset(v))),
    value("-fexec-charset=<SET>", "The same for literals without a prefix; it must extend ASCII", |i, v| set(&mut i.front_end.execution_charset, actions::charset(v))),
    flag("-H", "Print each header that is read, with a dot for each level", |i| i.front_end.list_headers = true),
    switch("-fworking-directory", "With -g, a line marker names the current folder; the default", |i, on| i.front_end.marks_directory = on),
    flag("-P", "Print no line markers", |i| i.front_end.line_markers = false),
    flag("-C", "Keep the comments, but for those in directives and in calls of macros", |i| i.front_end.keep_comments = true),
    flag("-CC", "The same, and those in the bodies of macros", |i| (i.front_end.keep_comments, i.front_end.keep_macro_comments) = (true, true)),
    flag("-dM", "Print the macros instead of the text", |i| i.front_end.macro_dump = MacroDump::Only),
    flag("-dD", "Print the macros with the text", |i| i.front_end.macro_dump = MacroDump::WithText),
    flag("-dN", "The same, with only their names", |i| i.front_end.macro_dump = MacroDump::NamesWithText),
    flag("-dI", "Print the #include lines with the text", |i| i.front_end.keep_includes = true),
    value("-Wp,<OPTIONS>", "Pass options to the preprocessor, after all its others", |i, v| actions::comma_separated(v).try_for_each(|word| push(&mut i.preprocessor_options, word))),
    value("-Xpreprocessor <OPTION>", "The same for one option", |i, v| push(&mut i.preprocessor_options, v)),
    value("-fmacro-prefix-map=<OLD=NEW>", "Rewrite the start of __FILE__", |i, v| actions::prefix_map(&mut i.front_end.file_prefix_map, v)),
    flag("-M", "Print a rule for make instead of the text", |i| actions::dependencies(i, true, true)),
    flag("-MM", "The same, without system headers", |i| actions::dependencies(i, false, true)),
    flag("-MD", "Also write a rule for make", |i| actions::dependencies(i, true, false)),
    flag("-MMD", "The same, without system headers", |i| actions::dependencies(i, false, false)),
    value("-MF <FILE>", "Write the rule to FILE", |i, v| set(&mut i.dependencies.file, PathBuf::from(v))),
    value("-MT <TARGET>", "Name the rule's target", |i, v| push(&mut i.dependencies.targets, v.as_bytes())),
    value("-MQ <TARGET>", "The same, quoted for make", |i, v| push(&mut i.dependencies.targets, dependencies::quote(v.as_ref())?)),
    flag("-MP", "Add an empty rule for each header", |i| i.dependencies.phony_headers = true),
    flag("-MG", "List a missing header, for make to generate", |i| i.front_end.assume_generated = true),
];

#[rustfmt::skip]
const LANGUAGE: &[Row] = &[
    value("-std=<EDITION>, --std=<EDITION>", "c89 to c23, or gnu89 to gnu23; the default is gnu17", actions::standard),
    flag("-ansi", "The same as -std=c89", |i| (i.front_end.standard, i.front_end.gnu) = (keel_c::Standard::C89, false)),
    value("-fgnuc-version=<X.Y.Z>", "The version of GCC that __GNUC__ claims", actions::gnuc_version),
    switch("-fwrapv", "Signed overflow wraps around", |i, on| i.front_end.functions.wrapv = on).for_functions(),
    switch("-fstrict-overflow", "The opposite", |i, on| i.front_end.functions.wrapv = !on).for_functions(),
    switch("-ftrapv", "Signed overflow calls abort", actions::trap_overflow).for_functions(),
    value("-ftrivial-auto-var-init=<FILL>", "Locals without an initializer start as zero, as a pattern, or uninitialized", actions::local_fill).for_functions(),
    switch("-fexceptions", "Run cleanup attributes when an exception passes through", |i, on| i.front_end.functions.exceptions = on).for_functions(),
    switch("-fstrict-aliasing", "Assume C's aliasing rules; on at -O2 and -Os", |i, on| i.strict_aliasing = Some(on)).for_functions(),
    switch("-ffinite-loops", "Assume that loops with a condition end", |i, on| i.front_end.functions.finite_loops = on).for_functions(),
    switch("-fopenmp", "Obey OpenMP's directives, and link with libgomp", |i, on| (i.front_end.openmp, i.link.openmp) = (on, on)),
    switch("-fopenmp-simd", "Obey only those about simd", |i, on| i.front_end.openmp_simd = on),
    switch("-fdelete-null-pointer-checks", "No object of another file lies at address zero; the default", |i, on| i.front_end.functions.null_is_vacant = on).for_functions(),
    switch("-fsigned-char", "Plain char is signed", |i, on| i.front_end.char_is_signed = Some(on)),
    switch("-funsigned-char", "Plain char is unsigned", |i, on| i.front_end.char_is_signed = Some(!on)),
    switch("-fsigned-bitfields", "A bit-field of plain int is signed; the default", |i, on| i.front_end.unsigned_bit_fields = !on),
    switch("-funsigned-bitfields", "The opposite", |i, on| i.front_end.unsigned_bit_fields = on),
    switch("-fsingle-precision-constant", "A floating constant without a suffix is a float", |i, on| i.front_end.single_precision_constants = on),
    switch("-fshort-enums", "An enum is as small as its values allow", |i, on| i.front_end.short_enums = on).for_functions(),
    switch("-fshort-wchar", "wchar_t is unsigned short, and wide literals are UTF-16", |i, on| i.front_end.short_wchar = on),
    switch("-fpack-struct", "Every struct and union is packed", |i, on| i.front_end.pack_structs = on),
    value("-fpack-struct=<BYTES>", "As #pragma pack, from the start", actions::member_align),
    switch("-mms-bitfields", "Lay out structs and unions as Microsoft does", |i, on| i.front_end.microsoft_layout = on).on(&["x86_64"]),
    switch("-fms-extensions", "A member without a name may have any struct or union type", |i, on| i.front_end.microsoft_extensions = on),
    switch("-fplan9-extensions", "That; and it goes by its typedef's name, and pointers convert to it", |i, on| i.front_end.plan9_extensions = on),
    switch("-fstrict-flex-arrays", "The same as level 3", |i, on| i.front_end.flexible_arrays = if on { 3 } else { 0 }),
    value("-fstrict-flex-arrays=<LEVEL>", "For object sizes, a last array is flexible at any length (0), up to [1] (1), up to [0] (2), or only as [] (3)", actions::flexible_arrays),
    switch("-fgnu89-inline", "'inline' means what it did in GNU C89", |i, on| i.front_end.gnu89_inline = on),
    switch("-fcommon", "The linker merges tentative definitions", |i, on| i.front_end.common = on),
    switch("-fbuiltin", "Library functions have their standard meaning", |i, on| i.front_end.builtins = on),
    value("-fno-builtin-<NAME>", "That one does not", |i, v| push(&mut i.front_end.disabled_builtins, text(v))),
    switch("-ffreestanding", "Assume no C library", |i, on| (i.front_end.hosted, i.front_end.builtins) = (!on, !on)),
    switch("-fhosted", "The opposite", |i, on| (i.front_end.hosted, i.front_end.builtins) = (on, on)),
    value("-fvisibility=<KIND>", "The visibility of definitions that name none", actions::visibility),
];

#[rustfmt::skip]
const FLOATS: &[Row] = &[
    switch("-ftrapping-math", "No operation that may raise an exception runs unless the program runs it; the default", |i, on| i.floats.switch(FloatOption::Trapping, on)),
    switch("-fsignaling-nans", "The same for those that only a signaling NaN makes raise one", |i, on| i.floats.switch(FloatOption::SignalingNans, on)),
    switch("-frounding-math", "The program may change the rounding mode", |i, on| i.floats.switch(FloatOption::Rounding, on)),
    switch("-fmath-errno", "sqrt sets errno; the default", |i, on| i.floats.switch(FloatOption::Errno, on)),
    switch("-fsigned-zeros", "The sign of a zero matters; the default", |i, on| i.floats.switch(FloatOption::SignedZeros, on)),
    switch("-fassociative-math", "Without traps and signed zeros, sums and products may be reordered", |i, on| i.floats.switch(FloatOption::Associative, on)),
    switch("-ffinite-math-only", "With that, it may also reorder the search for a least or greatest", |i, on| i.floats.switch(FloatOption::Finite, on)),
    switch("-freciprocal-math", "Multiply by the reciprocal of a constant divisor", |i, on| i.floats.switch(FloatOption::Reciprocal, on)),
    switch("-fcx-limited-range", "Multiply and divide complex numbers by the plain formulas", |i, on| i.floats.switch(FloatOption::LimitedRange, on)),
    switch("-funsafe-math-optimizations", "Associative and reciprocal, without traps and signed zeros; an executable flushes subnormals to zero", |i, on| i.floats.switch(FloatOption::Unsafe, on)),
    switch("-ffast-math", "That, finite, of limited range, and without errno, rounding modes and signaling NaNs", |i, on| i.floats.switch(FloatOption::Fast, on)),
    value("-ffp-contract=<MODE>", "With fast, the default of GNU C, AArch64 and x86-64's FMA fuse products into sums; or off or on", actions::contraction),
    value("-fexcess-precision=<MODE>", "With standard, __FAST_MATH__ is not defined; with 16, each operation on _Float16 is rounded; or fast", actions::excess_precision),
];

#[rustfmt::skip]
const DEBUGGING: &[Row] = &[
    flag("-g, -g2, -g3, -ggdb, -ggdb2, -ggdb3, -gdwarf", "Write debug information; macros are not part of it", |i| (i.front_end.debug, i.front_end.describe_variables) = (true, true)),
    flag("-g1, -ggdb1", "Only lines and functions", |i| (i.front_end.debug, i.front_end.describe_variables) = (true, false)),
    flag("-g0, -ggdb0", "None", |i| i.front_end.debug = false),
    value("-gdwarf-<VERSION>", "Write it in DWARF 5, the default, or 4, which is also the answer to 2 and 3", actions::dwarf),
    switch("-gsplit-dwarf", "With -g, put most of it in a .dwo file, which the linker need not read; in DWARF 5 only", |i, on| i.splits_dwarf = on),
    value("-gz<[=FORMAT]>", "Have the assembler and the linker compress it: zlib, zlib-gnu or none", actions::compress_debug_sections),
    switch("-grecord-gcc-switches", "Name the options that bear on the code after the compiler", |i, on| i.describes_switches = on),
    switch("-feliminate-unused-debug-types", "Describe only the types that are used; the default", |i, on| i.front_end.describe_unused_types = !on),
    value("-fdebug-prefix-map=<OLD=NEW>", "Rewrite the start of the file names in it", |i, v| actions::prefix_map(&mut i.front_end.debug_prefix_map, v)),
    value("-ffile-prefix-map=<OLD=NEW>", "The same, and the start of __FILE__", actions::both_prefix_maps),
];

#[rustfmt::skip]
const MESSAGES: &[Row] = &[
    flag("-w", "Print no warnings", |i| i.front_end.warnings = false),
    flag("-Werror", "Warnings are errors", |i| i.front_end.warnings_are_errors = true),
    flag("-Wno-error", "They are not", |i| i.front_end.warnings_are_errors = false),
    flag("-W", "The same as -Wextra", |i| i.front_end.warning_switches.push("extra".into())),
    value("-W<NAME>", "Switch on one of gcc 12's warnings; also -Wno-NAME and -Werror=NAME", |i, v| push(&mut i.front_end.warning_switches, text(v))),
    flag("-pedantic", "Warn of extensions that break a constraint of ISO C", |i| i.front_end.warning_switches.push("pedantic".into())),
    flag("-pedantic-errors", "Every broken constraint is an error", |i| i.front_end.warning_switches.push("error=pedantic".into())),
    value("-fmax-errors=<N>", "Stop at this many errors, and not at 20; 0 sets no limit", actions::max_errors),
    flag("-Wfatal-errors", "Stop at the first", |i| i.front_end.max_errors = 1),
    value("-fdiagnostics-format=<FORM>", "text or json", actions::message_format),
    switch("-fdiagnostics-color", "Colour the messages", |i, on| i.front_end.color = on),
    value("-fdiagnostics-color=<WHEN>", "always, never or auto", actions::color),
];

#[rustfmt::skip]
const OPTIMIZATION: &[Row] = &[
    value("-O<LEVEL>", "0 (the default), g, 1, 2, 3 or s; z means s, and fast adds -ffast-math to 3", actions::level),
    switch("-ftree-vectorize", "Vectorize as -O3 does, also for a small saving", |i, on| actions::vectorize(i, &["vectorize-loops", "vectorize-blocks"], on)),
    switch("-ftree-loop-vectorize", "The same, for loops", |i, on| actions::vectorize(i, &["vectorize-loops"], on)),
    switch("-ftree-slp-vectorize", "Vectorize straight-line code", |i, on| actions::switch_passes(i, &["vectorize-blocks"], on)),
    switch("-finline", "Inline calls by their benefit", |i, on| actions::switch_passes(i, &["inline"], on)),
    value("-finline-limit=<SIZE>, -finline-limit-<SIZE>", "The most that inlining one call may add", |i, v| set(&mut i.back_end.optimizer.inline_limit, Some(number(v)?))),
    switch("-fkeel-local-credit", "Credit a call for the locals that inlining frees from memory", |i, on| i.back_end.optimizer.local_address_credit = on),
    switch("-ftree-sra", "Turn locals in memory into values", |i, on| actions::switch_passes(i, &["scalarize"], on)),
    switch("-ftree-dce", "Remove dead code", |i, on| actions::switch_passes(i, &["dead-code", "dead-nodes", "unread-stores"], on)),
    switch("-ftree-dse", "Remove dead stores", |i, on| actions::switch_passes(i, &["dead-stores"], on)),
    switch("-fstore-merging", "Join neighbouring stores", |i, on| actions::switch_passes(i, &["merge-stores"], on)),
    switch("-fthread-jumps", "Skip branches whose outcome a path decides", |i, on| actions::switch_passes(i, &["thread-jumps"], on)),
    switch("-funroll-loops, -funroll-all-loops", "Repeat the bodies of small loops, as -O3 does", |i, on| i.unroll_loops = Some(on)),
    switch("-funswitch-loops", "Make a loop twice, for the outcomes of a test that it does not change", |i, on| actions::switch_passes(i, &["unswitch-loops"], on)),
    switch("-floop-interchange", "Exchange two loops of a nest", |i, on| actions::switch_passes(i, &["interchange-loops"], on)),
    switch("-ftree-loop-distribute-patterns", "Replace loops by memset, memcpy, strlen and formulas", |i, on| actions::switch_passes(i, &["replace-loops"], on)),
    switch("-fallow-store-data-races", "A vectorized loop may store a value back that it has just loaded", |i, on| i.back_end.optimizer.allow_store_races = on),
    switch("-fallocation-dce", "Keep small allocations that do not escape in the frame", |i, on| actions::switch_passes(i, &["localize-allocations"], on)),
    switch("-ftree-pre", "Remove partial redundancies", |i, on| actions::switch_passes(i, &["partial-redundancies"], on)),
    switch("-ftree-reassoc", "Shorten the chains that loops carry", |i, on| actions::switch_passes(i, &["shorten-chains"], on)),
    switch("-fipa-cp-clone", "Copy a function for constant arguments", |i, on| actions::switch_passes(i, &["specialize"], on)),
    switch("-fpartial-inlining", "Inline a function's early exit", |i, on| actions::switch_passes(i, &["inline-exits"], on)),
    switch("-fif-conversion", "Turn small branches into selections", |i, on| actions::switch_passes(i, &["convert-ifs"], on)),
    switch("-ftree-switch-conversion", "Turn switches that pick constants into tables", |i, on| actions::switch_passes(i, &["tabulate-switches"], on)),
    switch("-fjump-tables", "A switch may use a table of either kind; the default", |i, on| i.back_end.optimizer.jump_tables = on),
    switch("-fkeel-control-dependence", "Remove dead branches and loops too", |i, on| i.back_end.optimizer.control_dependence = on),
    switch("-foptimize-sibling-calls", "Turn calls in tail position into jumps", |i, on| i.back_end.optimizer.tail_calls = on),
    switch("-fschedule-insns", "Schedule before register allocation", |i, on| i.back_end.generator.schedule_before = on),
    switch("-fschedule-insns2", "Schedule after it", |i, on| i.back_end.generator.schedule_after = on),
    value("-mtune=<CPU>", "Schedule for this processor, or else for a generic one", |i, v| set(&mut i.back_end.generator.cpu, text(v))),
    value("-mcpu=<CPU>", "The same, and allow its extensions: on SPARC in assembly; on AArch64 without -march=, and with +EXTENSIONS", actions::cpu),
    value("-fkeel-selector=<NAME>", "Schedule by source, pressure, latency or random:SEED", actions::selector),
    switch("-fkeel-cost-model", "Decide by the target's costs, and not by counting nodes", actions::cost_model),
    value("-fkeel-disable=<PASSES>", "Skip these passes; 'keel passes' lists them", |i, v| actions::add_names(&mut i.back_end.optimizer.disabled_passes, v)),
];

#[rustfmt::skip]
const INSIGHT: &[Row] = &[
    value("-fopt-info<[-WORD]...[=FILE]>", "Explain decisions; a word is optimized, missed, note, all, json, vec or a pass", actions::opt_info),
    switch("-fstack-usage", "List the size of each function's frame in a .su file", |i, on| i.lists_stack_usage = on),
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
    switch("-fPIC", "Code for a shared library", |i, on| actions::relocation(i, RelocationModel::Pic, on, 2)),
    switch("-fpic", "The same, and __PIC__ is 1", |i, on| actions::relocation(i, RelocationModel::Pic, on, 1)),
    switch("-fPIE", "Code for a position-independent executable; the default", |i, on| actions::relocation(i, RelocationModel::Pie, on, 2)),
    switch("-fpie", "The same, and __PIE__ is 1", |i, on| actions::relocation(i, RelocationModel::Pie, on, 1)),
    switch("-fsemantic-interposition", "A library's functions may be replaced by different ones", |i, on| i.ignore_interposition = !on),
    switch("-fplt", "Call other modules through the procedure linkage table", |i, on| i.back_end.generator.plt = on).for_functions(),
    switch("-fomit-frame-pointer", "Use the frame pointer as an ordinary register; the default above -O0", |i, on| i.frame_pointer = Some(!on)).for_functions(),
    value("-march=<NAME>", "Use the instruction sets of a processor or level, with +EXTENSIONS on AArch64", |i, v| set(&mut i.architecture, Some(text(v)))).on(&["x86_64", "aarch64"]),
    instruction_sets("-m<SET>", "Use an instruction set, such as sse4.2, avx2 or bmi2").on(&["x86_64"]),
    flag("-mgeneral-regs-only", "Use no floating-point or vector register; code that needs one is an error", |i| i.instruction_sets.push("general-regs-only".into())).on(&["x86_64", "aarch64"]),
    switch("-mhard-float, -mfp-ret-in-387", "The same as -m80387, without which long double is an error", actions::x87).on(&["x86_64"]),
    switch("-msoft-float", "The opposite", |i, on| actions::x87(i, !on)).on(&["x86_64"]),
    value("-mcmodel=<MODEL>", "small, the default; with medium, large objects may lie anywhere; large also calls through the offset table; kernel", actions::code_model).on(&["x86_64"]),
    value("-mcmodel=<MODEL>", "small or tiny, the default; with large, any object may lie anywhere", actions::aarch64_code_model).on(&["aarch64"]),
    switch("-mred-zone", "Leaf functions may use memory below the stack pointer", |i, on| i.back_end.generator.red_zone = on).on(&["x86_64"]),
    switch("-mstackrealign", "Callers may align the stack to only 8 bytes", |i, on| i.back_end.generator.realign_stack = on).on(&["x86_64"]),
    value("-mincoming-stack-boundary=<N>", "The same if N is 3; they align it to 2 to this power", actions::incoming_stack_boundary).on(&["x86_64"]),
    value("-mpreferred-stack-boundary=<N>", "The same; N is 3 or 4, and calls are aligned to 16 bytes either way", actions::preferred_stack_boundary).on(&["x86_64"]),
    value("-ffixed-<REGISTER>", "Keep nothing in this register", |i, v| push(&mut i.fixed_registers, text(v))),
    switch("-finstrument-functions", "Call __cyg_profile_func_enter and _exit in each function", |i, on| i.front_end.instrument_functions = on),
    switch("-ffunction-sections", "Give each function its own section", |i, on| i.back_end.function_sections = on),
    switch("-fdata-sections", "Give each object its own section", |i, on| i.back_end.data_sections = on),
    value("-falign-functions=<BYTES>", "Align each function that names no alignment of its own", actions::function_align).for_functions(),
    switch("-falign-functions", "Leave that to the target", |i, _| i.function_align = 0).for_functions(),
    switch("-ftoplevel-reorder, -funit-at-a-time", "Reorder definitions, and drop unused static ones; the default above -O0", |i, on| i.front_end.keep_order = Some(!on)).for_functions(),
    switch("-freorder-functions", "Put cold functions in .text.unlikely; the default above -O0", |i, on| i.reorder_functions = Some(on)).for_functions(),
    switch("-fkeep-static-functions", "Emit unused static functions that are not inline", |i, on| i.front_end.keep_static_functions = on),
    switch("-fkeep-inline-functions", "Emit unused static inline functions", |i, on| i.front_end.keep_inline_functions = on),
    switch("-fzero-initialized-in-bss", "Variables whose initializer is zero go in .bss; the default", |i, on| i.front_end.zeros_in_bss = on),
    switch("-fasynchronous-unwind-tables", "Write .eh_frame; the default", |i, on| i.asynchronous_unwind_tables = Some(on)).for_functions(),
    switch("-funwind-tables", "The same; AArch64 goes without only if both are off", |i, on| i.unwind_tables = Some(on)).for_functions(),
    switch("-frecord-gcc-switches", "Keep the options that bear on the code in .GCC.command.line", |i, on| i.records_switches = on),
    switch("-fident", "Name the compiler in .comment, and obey #ident; the default", actions::identify),
    flag("-Qy", "The same", |i| actions::identify(i, true)),
    flag("-Qn", "The opposite", |i| actions::identify(i, false)),
    value("-mtls-dialect=<NAME>", "A library reaches thread-local data by calls for gnu, the default, and by descriptors for gnu2", |i, v| actions::tls_dialect(i, v, ["gnu", "gnu2"])).on(&["x86_64"]),
    value("-mtls-dialect=<NAME>", "The same for trad and desc, the default", |i, v| actions::tls_dialect(i, v, ["trad", "desc"])).on(&["aarch64"]),
    value("-ftls-model=<MODEL>", "The slowest way in which thread-local data is reached", actions::tls_model),
];

#[rustfmt::skip]
const HARDENING: &[Row] = &[
    switch("-fhardened", "Unless said otherwise: _FORTIFY_SOURCE=3, zeroed locals, the strong protector, probes, -fcf-protection, relro and now", |i, on| i.hardening.is_all_wanted = on),
    switch("-fstack-protector", "Check a guard in functions with alloca or a buffer of 8 bytes", |i, on| i.hardening.protector = on.then_some(Protector::LargeBuffers)).for_functions(),
    switch("-fstack-protector-strong", "The same, with a buffer of any size", |i, on| i.hardening.protector = on.then_some(Protector::AnyBuffers)).for_functions(),
    switch("-fstack-protector-all", "The same, in every function", |i, on| i.hardening.protector = on.then_some(Protector::All)).for_functions(),
    switch("-fstack-protector-explicit", "The same, with alloca or the attribute stack_protect", |i, on| i.hardening.protector = on.then_some(Protector::Marked)).for_functions(),
    value("--param <NAME=VALUE>, --param=<NAME=VALUE>", "ssp-buffer-size replaces those 8 bytes; the others tune passes that Keel lacks", actions::parameter),
    switch("-fstack-clash-protection", "Touch each page of a large frame or allocation in turn", |i, on| i.back_end.optimizer.probe_stack = on).for_functions(),
    switch("-fstack-check", "The same", |i, on| i.hardening.checks_stack = on).for_functions(),
    value("-fstack-check=<KIND>", "The same for specific or generic; or no", actions::stack_check),
    switch("-fcf-protection", "Let an x86-64 processor check indirect jumps and returns", |i, on| actions::check_control_flow(i, (on, on))),
    value("-fcf-protection=<KIND>", "The same for full, branch, return or none", actions::control_flow_checks),
    value("-mbranch-protection=<KINDS>", "bti marks the targets of indirect jumps, pac-ret[+leaf] signs return addresses; standard does both", branch_protection::read).on(&["aarch64"]),
    value("-msign-return-address=<WHERE>", "The same as pac-ret for non-leaf, and with +leaf for all; or none", branch_protection::read_signing).on(&["aarch64"]),
    value("-fzero-call-used-regs=<WHICH>", "Clear registers on return: used or all, with -gpr, -arg or -gpr-arg for only those; or skip. Not for SPARC.", |i, v| set(&mut i.back_end.generator.zeroing, actions::choose(v, keel_ir::Zeroing::NAMED)?)).for_functions(),
];

#[rustfmt::skip]
const LINKING: &[Row] = &[
    value("-l <NAME>", "Link with a library", actions::library),
    value("-L <DIR>", "Search DIR for libraries", |i, v| push(&mut i.link.library_dirs, v)),
    value("-Wl,<OPTIONS>", "Pass options to the linker", |i, v| actions::linker_options(i, actions::comma_separated(v))),
    value("-Xlinker <OPTION>", "Pass one option to the linker", |i, v| actions::linker_options(i, [v.into()])),
    flag("-shared", "Make a shared library", |i| i.link.product = Product::Library),
    flag("-static", "Use no shared library", |i| i.link.fully_static = true),
    flag("-static-pie", "The same, and be position-independent", |i| i.link.product = Product::StaticMovableProgram),
    flag("-pie", "Make a position-independent executable; the default", |i| i.link.product = Product::MovableProgram),
    flag("-no-pie", "Make an executable at a fixed address", |i| i.link.product = Product::FixedProgram),
    flag("-r", "Join objects into one", |i| i.link.relocatable = true),
    flag("-pthread", "Define _REENTRANT, and link with the thread library", actions::pthread),
    flag("-rdynamic, -export-dynamic", "Export every symbol of an executable", |i| i.link.leading.push("--export-dynamic".into())),
    flag("-s", "Strip the symbol table", |i| i.link.leading.push("-s".into())),
    flag("-static-libgcc", "Use the static libgcc", |i| i.link.static_libgcc = true),
    flag("-nostartfiles", "Leave out the start files", |i| i.link.omit_start_files = true),
    flag("-nodefaultlibs", "Leave out the C library and libgcc", |i| i.link.omit_default_libraries = true),
    flag("-nostdlib", "Leave out both", |i| (i.link.omit_start_files, i.link.omit_default_libraries) = (true, true)),
    flag("-nolibc", "Leave out the C library alone", |i| i.link.omit_c_library = true),
    value("-fuse-ld=<NAME>", "Link with ld.NAME", |i, v| set(&mut i.link.flavor, text(v))),
    value("-T <SCRIPT>", "Use a linker script", |i, v| actions::trailing_linker_option(i, "-T", v)),
    value("-Ttext <ADDRESS>, -Ttext=<ADDRESS>", "Put .text there", |i, v| actions::trailing_linker_option(i, "-Ttext", v)),
    value("-Tdata <ADDRESS>, -Tdata=<ADDRESS>", "Put .data there", |i, v| actions::trailing_linker_option(i, "-Tdata", v)),
    value("-Tbss <ADDRESS>, -Tbss=<ADDRESS>", "Put .bss there", |i, v| actions::trailing_linker_option(i, "-Tbss", v)),
    value("-Ttext-segment=<ADDRESS>", "Put the first segment there", |i, v| actions::trailing_linker_option(i, "-Ttext-segment", v)),
    value("-e <SYMBOL>", "Start the program there", |i, v| actions::leading_linker_option(i, "-e", v)),
    value("-h <NAME>", "Give a shared library this soname", |i, v| actions::leading_linker_option(i, "-h", v)),
    flag("-n", "Do not align sections to pages", |i| i.link.leading.push("-n".into())),
    flag("-N", "The same, and make the code writable", |i| i.link.leading.push("-N".into())),
    flag("-t", "Print each file that the linker reads", |i| i.link.leading.push("-t".into())),
    value("-u <SYMBOL>", "Pull in a symbol's definition", |i, v| actions::leading_linker_option(i, "-u", v)),
    value("-z <KEYWORD>", "Pass a keyword to the linker", |i, v| actions::leading_linker_option(i, "-z", v)),
];

#[rustfmt::skip]
const QUERIES: &[Row] = &[
    flag("--help", "Print this list", |i| i.query = Some(Query::Help)),
    flag("--help=others", "Print the options of gcc's that are accepted without effect, or refused", |i| i.query = Some(Query::OtherOptions)),
    flag("--help=attributes", "Print what Keel does with each of gcc's attributes", |i| i.query = Some(Query::Names(keel_c::attribute_table))),
    flag("--help=pragmas", "The same for pragmas", |i| i.query = Some(Query::Names(keel_c::pragma_table))),
    flag("--help=builtins", "The same for built-in functions", |i| i.query = Some(Query::Names(keel_c::builtin_table))),
    value("--help=<CLASS>", "For gcc's classes of options, the same as --help", |i, _| set(&mut i.query, Query::Help)),
    flag("--version", "Print Keel's version", |i| i.query = Some(Query::Version)),
    flag("-dumpversion", "Print the major version of GCC that Keel stands in for", |i| i.query = Some(Query::GccMajorVersion)),
    flag("-dumpfullversion", "Print that version in full", |i| i.query = Some(Query::GccVersion)),
    flag("-dumpmachine, -print-multiarch", "Print the target's triple", |i| i.query = Some(Query::Triple)),
    value("-print-file-name=<FILE>, -print-file-name <FILE>", "Print the path of a library, or for 'include' the folder of Keel's headers", |i, v| set(&mut i.query, Query::FileName(v.into()))),
    flag("-print-libgcc-file-name", "Print the path of libgcc", |i| i.query = Some(Query::FileName("libgcc.a".into()))),
    value("-print-prog-name=<TOOL>, -print-prog-name <TOOL>", "Print the path of a tool", |i, v| set(&mut i.query, Query::ProgramName(v.into()))),
    flag("-print-search-dirs", "Print where libraries are looked for", |i| i.query = Some(Query::SearchDirs)),
    flag("-print-multi-directory", "Print '.'", |i| i.query = Some(Query::MultilibDir)),
    flag("-print-multi-lib", "Print '.;'", |i| i.query = Some(Query::Multilibs)),
    flag("-print-multi-os-directory", "Print '../lib'", |i| i.query = Some(Query::MultilibSystemDir)),
    flag("-dumpspecs", "Print, as a spec file, that executables are position-independent by default", |i| i.query = Some(Query::Specs)),
    flag("-print-sysroot", "Print the argument of --sysroot", |i| i.query = Some(Query::Sysroot)),
];
