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
    FMA "fma" [AVX] ["__FMA__"];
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
    CX16 "cx16" [] [];
    SAHF "sahf" [] ["__LAHF_SAHF__"];
    PRFCHW "prfchw" [] ["__PRFCHW__"];
    AVX512F "avx512f" [AVX2] ["__AVX512F__"];
    AVX512CD "avx512cd" [AVX512F] ["__AVX512CD__"];
    AVX512BW "avx512bw" [AVX512F] ["__AVX512BW__"];
    AVX512DQ "avx512dq" [AVX512F] ["__AVX512DQ__"];
    AVX512VL "avx512vl" [AVX512F] ["__AVX512VL__"];
    AVX512VNNI "avx512vnni" [AVX512F] ["__AVX512VNNI__"];
    AVXVNNI "avxvnni" [AVX2] ["__AVXVNNI__"];
    VPCLMULQDQ "vpclmulqdq" [PCLMUL] ["__VPCLMULQDQ__"];
    VAES "vaes" [AES] ["__VAES__"];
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
}

pub const BASELINE: Features = all_of!(MMX SSE SSE2 FXSR);
const LEVEL_2: Features = all_of!(BASELINE SSE4_2 CX16 SAHF);
const LEVEL_3: Features = all_of!(LEVEL_2 AVX2 BMI BMI2 F16C FMA LZCNT MOVBE);
const WESTMERE: Features = all_of!(LEVEL_2 PCLMUL);
const HASWELL: Features = all_of!(LEVEL_3 PCLMUL RDRND);
const SKYLAKE: Features = all_of!(HASWELL ADX AES RDSEED PRFCHW);
const SILVERMONT: Features = all_of!(WESTMERE MOVBE RDRND);
const BULLDOZER: Features = all_of!(WESTMERE AES AVX ABM SSE4A);

/// None has AVX-512, of which Keel has only a part: a program that saw its macros could ask for more.
pub const ARCHITECTURES: &[FeatureGroup] = groups! {
    "x86-64 k8 opteron athlon64 athlon-fx" [BASELINE];
    "nocona k8-sse3 opteron-sse3 athlon64-sse3" [BASELINE SSE3];
    "amdfam10 barcelona" [BASELINE SSE4A ABM];
    "core2 bonnell atom btver1" [BASELINE SSSE3];
    "x86-64-v2 nehalem corei7" [LEVEL_2];
    "westmere" [WESTMERE];
    "silvermont slm" [SILVERMONT];
    "goldmont goldmont-plus tremont" [SILVERMONT AES SHA RDSEED];
    "sandybridge corei7-avx" [WESTMERE AVX];
    "ivybridge core-avx-i" [WESTMERE AVX F16C RDRND];
    "bdver1" [BULLDOZER];
    "btver2" [BULLDOZER BMI F16C MOVBE];
    "bdver2 bdver3" [BULLDOZER BMI F16C FMA];
    "x86-64-v3" [LEVEL_3];
    "x86-64-v4" [LEVEL_3 ZMM];
    "haswell core-avx2" [HASWELL];
    "bdver4" [HASWELL AES ABM SSE4A];
    "broadwell" [HASWELL ADX RDSEED PRFCHW];
    "skylake" [SKYLAKE];
    "skylake-avx512 cascadelake cooperlake knl knm" [SKYLAKE ZMM];
    "znver1 znver2" [SKYLAKE SHA ABM SSE4A];
    "cannonlake" [SKYLAKE SHA ZMM];
    "znver3" [SKYLAKE SHA ABM SSE4A VAES VPCLMULQDQ];
    "icelake-client icelake-server rocketlake tigerlake" [SKYLAKE SHA VAES VPCLMULQDQ ZMM];
    "alderlake" [SKYLAKE SHA VAES VPCLMULQDQ AVXVNNI];
    "sapphirerapids" [SKYLAKE SHA VAES VPCLMULQDQ AVXVNNI ZMM];
};

/// But for `sse4`, Keel lacks their intrinsics. A `target` attribute may name them, since that
/// defines no macro, and so promises none.
pub const ALIASES: &[FeatureGroup] = groups! {
    "sse4" [SSE4_2];
    "no-sse4" [SSE4_1];
    "fma4 xop" [AVX SSE4A];
    "avx512ifma avx512vbmi2 avx512vpopcntdq avx512bitalg avx512er avx512pf" [AVX512F];
    "avx512vbmi avx512bf16" [AVX512BW];
    "gfni hle mwait 3dnow 3dnowa tbm lwp" [];
};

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
        VPCLMULQDQ "vpclmulqdq" VAES "vaes" ZMM "avx512f"
    )
}

#[cfg(not(target_arch = "x86_64"))]
pub fn of_host() -> Features {
    BASELINE
}
