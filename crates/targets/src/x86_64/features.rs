//! The optional instruction sets of x86-64, and the processors that have them.

use keel_ir::{Architecture, Features};

use crate::features::{all_of, features};

features! {
    MMX "mmx" [] ["__MMX__"];
    SSE "sse" [] ["__SSE__"];
    SSE2 "sse2" [SSE] ["__SSE2__"];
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
    FMA "fma" [AVX] ["__FMA__" "__FP_FAST_FMA" "__FP_FAST_FMAF"];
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
    VPCLMULQDQ "vpclmulqdq" [] ["__VPCLMULQDQ__"];
}

pub const BASELINE: Features = all_of!(MMX SSE SSE2 FXSR);
const LEVEL_2: Features = all_of!(BASELINE SSE4_2 CX16 SAHF);
const LEVEL_3: Features = all_of!(LEVEL_2 AVX2 BMI BMI2 F16C FMA LZCNT MOVBE);
const LEVEL_4: Features = all_of!(LEVEL_3 AVX512BW AVX512CD AVX512DQ AVX512VL);

pub const ARCHITECTURES: &[Architecture] = &[
    Architecture { name: "x86-64", features: BASELINE },
    Architecture { name: "x86-64-v2", features: LEVEL_2 },
    Architecture { name: "x86-64-v3", features: LEVEL_3 },
    Architecture { name: "x86-64-v4", features: LEVEL_4 },
];
