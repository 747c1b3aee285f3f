//! What keelcc says that it is: the predefined macros, and the version of GCC that it claims.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::{contains, trials};
use crate::support::{KEELCC, Scratch, targets};

trials! {
    on targets();
    the_predefined_macros_are_gccs,
    each_processor_has_gccs_instruction_sets,
    another_version_of_gcc_is_claimed_everywhere,
}

/// The starts of gcc's macros that promise what Keel does not have.
#[rustfmt::skip]
const LEFT_OUT: &[&str] = &[
    // Instructions and their intrinsics.
    "__SSE", "__MMX", "__FXSR", "__k8", "__ATOMIC_HLE", "__ARM_NEON", "__ARM_FEATURE_FMA",
    "__ARM_FEATURE_NUMERIC_MAXMIN", "__FP_FAST_FMA", "__ARM_FP16_FORMAT",
    // Extensions.
    "__SEG_",
];

/// The starts of the macros that gcc 12 lacks; the last only on SPARC, where it writes no unwind tables.
const ADDED: &[&str] =
    &["__KEEL__", "__BITINT_MAXWIDTH__", "__STDC_EMBED_", "__GCC_HAVE_DWARF2_CFI_ASM"];

const DIALECTS: &[&str] = &[
    "",
    "-std=c89",
    "-std=gnu89",
    "-std=iso9899:199409",
    "-std=c99",
    "-std=gnu99 -O2 -fPIC",
    "-std=c11 -Os -fno-pie",
    "-std=c17 -pthread -fexceptions",
    "-std=c2x -funsigned-char",
    "-std=gnu2x -ffreestanding -fsigned-char",
    "-x assembler-with-cpp",
];

fn the_predefined_macros_are_gccs(scratch: &Scratch) -> Result<()> {
    scratch.write("empty.c", "")?;
    let definitions = |text: String| -> BTreeSet<String> {
        text.lines().map(|line| line.trim_start_matches("#define ").trim().to_owned()).collect()
    };
    for dialect in DIALECTS {
        let arguments = format!("{dialect} -dM -E empty.c");
        let ours = definitions(scratch.keelcc(&arguments)?);
        let gccs = definitions(scratch.tool("gcc", &arguments)?);
        let unless = |starts: &'static [&str]| {
            move |line: &&String| !starts.iter().any(|start| line.starts_with(start))
        };
        let missing: Vec<_> = gccs.difference(&ours).filter(unless(LEFT_OUT)).collect();
        // gcc tells assembly less than we do, which does no harm.
        let is_c = !dialect.contains("assembler");
        let extra: Vec<_> = ours.difference(&gccs).filter(unless(ADDED)).filter(|_| is_c).collect();
        ensure!(
            missing.is_empty() && extra.is_empty(),
            "with '{dialect}', only gcc has {missing:?}, and only we have {extra:?}"
        );
    }
    Ok(())
}

/// The macros of the sets that Keel has in full on x86-64.
const SET_MACROS: &str = "__SSE3__ __SSSE3__ __SSE4_1__ __SSE4_2__ __SSE4A__ __POPCNT__ __CRC32__ \
    __AVX__ __AVX2__ __AVXVNNI__ __FMA__ __F16C__ __LZCNT__ __ABM__ __BMI__ __BMI2__ __ADX__ \
    __MOVBE__ __PCLMUL__ __VPCLMULQDQ__ __AES__ __VAES__ __SHA__ __RDRND__ __RDSEED__ __PRFCHW__ \
    __LAHF_SAHF__ __XSAVE__ __XSAVEOPT__ __XSAVEC__ __XSAVES__ __CLFLUSHOPT__ __CLWB__ __PKU__ \
    __FSGSBASE__ __RDPID__ __RTM__ __WAITPKG__ __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16";

fn each_processor_has_gccs_instruction_sets(scratch: &Scratch) -> Result<()> {
    if scratch.target.name != "x86_64" {
        return Ok(());
    }
    scratch.write("sets.c", SET_MACROS)?;
    let complaint = scratch.attempt("gcc", "-march=unknown -E sets.c")?.stderr;
    let list = complaint.lines().find_map(|line| line.split_once("are: ")?.1.split(';').next());
    let names = list.context("gcc lists no processors")?.split(' ');
    let single_sets = ["-mvaes", "-mvpclmulqdq", "-mfma", "-mcx16"].map(String::from);
    for option in names.map(|name| format!("-march={name}")).chain(single_sets) {
        let arguments = format!("{option} -E -P sets.c");
        let (ours, gccs) = (scratch.keelcc(&arguments)?, scratch.tool("gcc", &arguments)?);
        ensure!(ours.trim() == gccs.trim(), "with {option}:\n{ours}instead of\n{gccs}");
    }
    contains(&scratch.keelcc("-mfma -dM -E sets.c")?, "__FP_FAST_FMA 1")
}

fn another_version_of_gcc_is_claimed_everywhere(scratch: &Scratch) -> Result<()> {
    scratch.write("claim.c", "__GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__ __VERSION__\n")?;
    contains(&scratch.keelcc("-fgnuc-version=4.9 -E claim.c")?, "4 9 0 \"4.9.0\"")?;
    contains(&scratch.keelcc("-fgnuc-version=0 -E claim.c")?, "__GNUC__ __GNUC_MINOR__")?;
    ensure!(scratch.keelcc("-fgnuc-version=4.9 -dumpversion")? == "4\n");
    contains(&scratch.attempt(KEELCC, "-fgnuc-version=4.9 -v")?.stderr, "gcc version 4.9.0 (")
}
