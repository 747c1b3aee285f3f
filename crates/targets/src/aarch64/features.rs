//! The optional extensions of AArch64, and the versions and processors that have them.

use keel_ir::{FeatureGroup, Features};

use crate::features::{all_of, features, groups};

features! {
    FP "fp" [] [];
    SIMD "simd" [FP] ["__ARM_NEON"];
    CRC "crc" [] ["__ARM_FEATURE_CRC32"];
    AES "aes" [SIMD] ["__ARM_FEATURE_AES"];
    SHA2 "sha2" [SIMD] ["__ARM_FEATURE_SHA2"];
    CRYPTO "crypto" [AES SHA2] ["__ARM_FEATURE_CRYPTO"];
    SHA3 "sha3" [SHA2] ["__ARM_FEATURE_SHA3" "__ARM_FEATURE_SHA512"];
    DOTPROD "dotprod" [SIMD] ["__ARM_FEATURE_DOTPROD"];
    LSE "lse" [] ["__ARM_FEATURE_ATOMICS"];
    OTHER_REGS "other-regs" [] [];
}

pub const BASELINE: Features = all_of!(FP SIMD OTHER_REGS);

pub const ARCHITECTURES: &[FeatureGroup] = groups! {
    "armv8-a" [BASELINE];
    "armv8.1-a armv8.2-a armv8.3-a" [BASELINE CRC LSE];
    "armv8.4-a armv8.5-a armv8.6-a armv8.7-a armv8.8-a armv8-r armv9-a" [BASELINE CRC LSE DOTPROD];
    "cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 cortex-a57.cortex-a53 \
     cortex-a72.cortex-a53 cortex-a73.cortex-a35 cortex-a73.cortex-a53" [BASELINE CRC];
    "emag exynos-m1 falkor octeontx thunderx" [BASELINE CRC CRYPTO];
    "a64fx" [BASELINE CRC LSE];
    "octeontx2 thunderx2t99 tsv110" [BASELINE CRC LSE CRYPTO];
    "ampere1 cortex-a55 cortex-a65 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-a78c cortex-a510 \
     cortex-a710 cortex-x1 cortex-x2 cortex-a75.cortex-a55 cortex-a76.cortex-a55 neoverse-e1 \
     neoverse-n1 neoverse-n2 neoverse-v1 neoverse-512tvb" [BASELINE CRC LSE DOTPROD];
};

/// Extensions whose intrinsics Keel lacks. They define no macro, which is how a program asks for those.
pub const ALIASES: &[FeatureGroup] = groups! {
    "rdma rcpc fp16 fp16fml sm4 sve sve2 sve2-aes sve2-sha3 sve2-sm4 sve2-bitperm i8mm bf16 f32mm \
     f64mm profile rng memtag sb ssbs predres tme flagm pauth ls64 mops" [];
    "nocrypto" [AES SHA2];
    "no-other-regs" [FP OTHER_REGS];
};

/// Those of the processor that the compiler runs on.
#[cfg(target_arch = "aarch64")]
pub fn of_host() -> Features {
    use std::arch::is_aarch64_feature_detected as has;
    let found = [
        (has!("crc"), CRC),
        (has!("aes") && has!("sha2"), CRYPTO),
        (has!("sha3"), SHA3),
        (has!("dotprod"), DOTPROD),
        (has!("lse"), LSE),
    ];
    found
        .into_iter()
        .filter(|&(is_there, _)| is_there)
        .fold(BASELINE, |all, (_, feature)| all | feature)
}

#[cfg(not(target_arch = "aarch64"))]
pub fn of_host() -> Features {
    BASELINE
}
