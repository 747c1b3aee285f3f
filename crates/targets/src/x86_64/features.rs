//! The optional instruction sets of x86-64, and the processors that have them.

use keel_ir::{FeatureGroup, Features};

use crate::features::{all_of, features, groups};

features! {
    MMX "mmx" [] ["__MMX__"];
    SSE "sse" [] ["__SSE__" "__SSE_MATH__"];
    SSE2 "sse2" [SSE] ["__SSE2__" "__SSE2_MATH__"];
    FXSR "fxsr" [] ["__FXSR__"];
    SSE3 "sse3" [SSE2] ["__SSE3__"];
    SSSE3 "ssse3" [SSE3] ["__SSSE3__"];
    SSE4_1 "sse4.1" [SSSE3] ["__SSE4_1__"];
    POPCNT "popcnt" [] ["__POPCNT__"];
    CRC32 "crc32" [] ["__CRC32__"];
    SSE4_2 "sse4.2" [SSE4_1 POPCNT CRC32] ["__SSE4_2__"];
    XSAVE "xsave" [] ["__XSAVE__"];
    AVX "avx" [SSE4_2 XSAVE] ["__AVX__"];
    AVX2 "avx2" [AVX] ["__AVX2__"];
    FMA "fma" [AVX] ["__FMA__" "__FP_FAST_FMA" "__FP_FAST_FMAF" "__FP_FAST_FMAF32" "__FP_FAST_FMAF32x" "__FP_FAST_FMAF64"];
    F16C "f16c" [AVX] ["__F16C__"];
    LZCNT "lzcnt" [] ["__LZCNT__"];
    BMI "bmi" [] ["__BMI__"];
    BMI2 "bmi2" [] ["__BMI2__"];
    ADX "adx" [] ["__ADX__"];
    MOVBE "movbe" [] ["__MOVBE__"];
    PCLMUL "pclmul" [SSE2] ["__PCLMUL__"];
    AES "aes" [SSE2] ["__AES__"];
    SHA "sha" [SSE2] ["__SHA__"];
    RDRND "rdrnd" [] ["__RDRND__"];
    RDSEED "rdseed" [] ["__RDSEED__"];
    CX16 "cx16" [] ["__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16"];
    SAHF "sahf" [] ["__LAHF_SAHF__"];
    PRFCHW "prfchw" [] ["__PRFCHW__"];
    AVX512F "avx512f" [AVX2] ["__AVX512F__"];
    AVX512CD "avx512cd" [AVX512F] ["__AVX512CD__"];
    AVX512BW "avx512bw" [AVX512F] ["__AVX512BW__"];
    AVX512DQ "avx512dq" [AVX512F] ["__AVX512DQ__"];
    AVX512VL "avx512vl" [AVX512F] ["__AVX512VL__"];
    AVX512VNNI "avx512vnni" [AVX512F] ["__AVX512VNNI__"];
    AVXVNNI "avxvnni" [AVX2] ["__AVXVNNI__"];
    VPCLMULQDQ "vpclmulqdq" [] ["__VPCLMULQDQ__"];
    VAES "vaes" [] ["__VAES__"];
    ABM "abm" [LZCNT POPCNT] ["__ABM__"];
    SSE4A "sse4a" [SSE3] ["__SSE4A__"];
    XSAVEOPT "xsaveopt" [XSAVE] ["__XSAVEOPT__"];
    XSAVEC "xsavec" [XSAVE] ["__XSAVEC__"];
    XSAVES "xsaves" [XSAVE] ["__XSAVES__"];
    CLFLUSHOPT "clflushopt" [] ["__CLFLUSHOPT__"];
    CLWB "clwb" [] ["__CLWB__"];
    FSGSBASE "fsgsbase" [] ["__FSGSBASE__"];
    RDPID "rdpid" [] ["__RDPID__"];
    PKU "pku" [] ["__PKU__"];
    RTM "rtm" [] ["__RTM__"];
    WAITPKG "waitpkg" [] ["__WAITPKG__"];
    // The processor has AVX-512, and so gcc passes 64-byte vectors in registers.
    ZMM "zmm" [AVX2] [];
    X87 "80387" [] [];
}

pub const BASELINE: Features = all_of!(MMX SSE SSE2 FXSR X87);
const LEVEL_2: Features = all_of!(BASELINE SSE4_2 CX16 SAHF);
const LEVEL_3: Features = all_of!(LEVEL_2 AVX2 BMI BMI2 F16C FMA LZCNT MOVBE);
const WESTMERE: Features = all_of!(LEVEL_2 PCLMUL);
const SANDY_BRIDGE: Features = all_of!(WESTMERE AVX XSAVEOPT);
const IVY_BRIDGE: Features = all_of!(SANDY_BRIDGE F16C RDRND FSGSBASE);
const HASWELL: Features = all_of!(IVY_BRIDGE LEVEL_3);
const BROADWELL: Features = all_of!(HASWELL ADX RDSEED PRFCHW);
const SKYLAKE: Features = all_of!(BROADWELL AES XSAVEC XSAVES CLFLUSHOPT);
const ICE_LAKE: Features = all_of!(SKYLAKE SHA PKU RDPID VAES VPCLMULQDQ);
const ALDER_LAKE: Features = all_of!(ICE_LAKE CLWB AVXVNNI WAITPKG);
const CORE_2: Features = all_of!(BASELINE SSSE3 CX16 SAHF);
const SILVERMONT: Features = all_of!(WESTMERE MOVBE RDRND PRFCHW);
const GOLDMONT: Features =
    all_of!(SILVERMONT AES SHA RDSEED XSAVEOPT XSAVEC XSAVES CLFLUSHOPT FSGSBASE);
const BARCELONA: Features = all_of!(BASELINE SSE4A ABM CX16 SAHF PRFCHW);
const BULLDOZER: Features = all_of!(BARCELONA PCLMUL AES AVX);
const PILEDRIVER: Features = all_of!(BULLDOZER BMI F16C FMA);
const ZEN: Features = all_of!(SKYLAKE BARCELONA SHA);

/// None has AVX-512, of which Keel has only a part: a program that saw its macros could ask for more.
pub const ARCHITECTURES: &[FeatureGroup] = groups! {
    "x86-64 k8 opteron athlon64 athlon-fx" [BASELINE];
    "x86-64-v2 nehalem corei7" [LEVEL_2];
    "x86-64-v3" [LEVEL_3];
    "x86-64-v4" [LEVEL_3 ZMM];

    "nocona" [BASELINE SSE3 CX16];
    "core2" [CORE_2];
    "westmere" [WESTMERE];
    "sandybridge corei7-avx" [SANDY_BRIDGE];
    "ivybridge core-avx-i" [IVY_BRIDGE];
    "haswell core-avx2" [HASWELL];
    "broadwell" [BROADWELL];
    "knl knm" [BROADWELL ZMM];
    "skylake" [SKYLAKE];
    "skylake-avx512 cascadelake cooperlake" [SKYLAKE CLWB PKU ZMM];
    "cannonlake" [SKYLAKE SHA PKU ZMM];
    "icelake-client rocketlake" [ICE_LAKE ZMM];
    "icelake-server tigerlake" [ICE_LAKE CLWB ZMM];
    "alderlake" [ALDER_LAKE];
    "sapphirerapids" [ALDER_LAKE ZMM];
    "bonnell atom" [CORE_2 MOVBE];
    "silvermont slm" [SILVERMONT];
    "goldmont" [GOLDMONT];
    "goldmont-plus" [GOLDMONT RDPID];
    "tremont" [GOLDMONT RDPID CLWB WAITPKG];

    "k8-sse3 opteron-sse3 athlon64-sse3" [BASELINE SSE3];
    "amdfam10 barcelona" [BARCELONA];
    "btver1" [BARCELONA SSSE3 XSAVE];
    "btver2" [BULLDOZER BMI F16C MOVBE XSAVEOPT];
    "bdver1" [BULLDOZER];
    "bdver2" [PILEDRIVER];
    "bdver3" [PILEDRIVER XSAVEOPT FSGSBASE];
    "bdver4" [PILEDRIVER HASWELL];
    "znver1" [ZEN];
    "znver2" [ZEN CLWB RDPID];
    "znver3" [ZEN CLWB RDPID PKU VAES VPCLMULQDQ];

    "eden-x2" [BASELINE SSE3 SAHF];
    "nano nano-1000 nano-2000" [BASELINE SSSE3 SAHF];
    "nano-3000 nano-x2 nano-x4 eden-x4" [BASELINE SSE4_1 SAHF];
};

/// But for `sse4`, Keel lacks their intrinsics. A `target` attribute may name them, since that
/// defines no macro, and so promises none.
pub const ALIASES: &[FeatureGroup] = groups! {
    "sse4" [SSE4_2];
    "no-sse4" [SSE4_1];
    "other-regs no-other-regs" [MMX SSE X87];
    "fma4 xop" [AVX SSE4A];
    "avx512ifma avx512vbmi2 avx512vpopcntdq avx512bitalg avx512er avx512pf" [AVX512F];
    "avx512vbmi avx512bf16" [AVX512BW];
    "gfni hle mwait 3dnow 3dnowa tbm lwp" [];
};

/// What selection may use. VAES and VPCLMULQDQ are made of their 16-byte forms, which no processor
/// with them lacks, though gcc's options for them promise a program nothing of those.
pub fn usable(chosen: Features) -> Features {
    let forms = [(VAES, AES), (VPCLMULQDQ, PCLMUL)].into_iter();
    forms.filter(|&(wide, _)| chosen.contains(wide)).fold(chosen, |all, (_, narrow)| all | narrow)
}

/// Those of the processor that the compiler runs on, without AVX-512.
#[cfg(target_arch = "x86_64")]
pub fn of_host() -> Features {
    macro_rules! detected {
        ($($feature:ident $name:tt)*) => {
            BASELINE$(.with(if is_x86_feature_detected!($name) { $feature } else { Features::NONE }))*
        };
    }
    detected!(
        SSE3 "sse3" SSSE3 "ssse3" SSE4_1 "sse4.1" SSE4_2 "sse4.2" POPCNT "popcnt" XSAVE "xsave" AVX "avx"
        AVX2 "avx2" FMA "fma" F16C "f16c" LZCNT "lzcnt" BMI "bmi1" BMI2 "bmi2" ADX "adx" MOVBE "movbe"
        PCLMUL "pclmulqdq" AES "aes" SHA "sha" RDRND "rdrand" RDSEED "rdseed" CX16 "cmpxchg16b"
        VPCLMULQDQ "vpclmulqdq" VAES "vaes" ZMM "avx512f" AVXVNNI "avxvnni" SSE4A "sse4a" RTM "rtm"
        XSAVEOPT "xsaveopt" XSAVEC "xsavec" XSAVES "xsaves"
    )
    .with(from_cpuid())
}

/// Those that the standard library does not detect.
#[cfg(target_arch = "x86_64")]
fn from_cpuid() -> Features {
    use std::arch::x86_64::__cpuid;
    const STRUCTURED_LEAF: u32 = 7;
    const EXTENDED_LEAF: u32 = 0x8000_0001;
    let among = |word: u32, bits: &[(u32, Features)]| {
        let present = bits.iter().filter(|(bit, _)| word >> bit & 1 == 1);
        present.fold(Features::NONE, |all, &(_, feature)| all | feature)
    };
    let extended = among(__cpuid(EXTENDED_LEAF).ecx, &[(0, SAHF), (5, ABM), (8, PRFCHW)]);
    if __cpuid(0).eax < STRUCTURED_LEAF {
        return extended;
    }
    let structured = __cpuid(STRUCTURED_LEAF);
    extended
        | among(structured.ebx, &[(0, FSGSBASE), (23, CLFLUSHOPT), (24, CLWB)])
        | among(structured.ecx, &[(4, PKU), (5, WAITPKG), (22, RDPID)])
}

#[cfg(not(target_arch = "x86_64"))]
pub fn of_host() -> Features {
    BASELINE
}

const _: () = assert!(FEATURES.len() <= Features::LIMIT);
