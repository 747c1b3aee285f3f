//! The optional extensions of AArch64, and the versions of the architecture that have them.

use keel_ir::{Architecture, Features};

use crate::features::{all_of, features};

features! {
    FP "fp" [] [];
    SIMD "simd" [FP] ["__ARM_NEON"];
    CRC "crc" [] ["__ARM_FEATURE_CRC32"];
    AES "aes" [SIMD] ["__ARM_FEATURE_AES"];
    SHA2 "sha2" [SIMD] ["__ARM_FEATURE_SHA2"];
    CRYPTO "crypto" [AES SHA2] ["__ARM_FEATURE_CRYPTO"];
    SHA3 "sha3" [SHA2] ["__ARM_FEATURE_SHA3" "__ARM_FEATURE_SHA512"];
    DOTPROD "dotprod" [SIMD] ["__ARM_FEATURE_DOTPROD"];
}

pub const BASELINE: Features = all_of!(FP SIMD);

pub const ARCHITECTURES: &[Architecture] = &[
    Architecture { name: "armv8-a", features: BASELINE },
    Architecture { name: "armv8.1-a", features: all_of!(BASELINE CRC) },
    Architecture { name: "armv8.2-a", features: all_of!(BASELINE CRC) },
    Architecture { name: "armv8.3-a", features: all_of!(BASELINE CRC) },
    Architecture { name: "armv8.4-a", features: all_of!(BASELINE CRC DOTPROD) },
];
