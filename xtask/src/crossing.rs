//! Seeded choices of options that leave a program's meaning alone, with which tests and campaigns
//! cross their programs. gcc takes them too.
//!
//! ```text
//! -O3 -msse4.1 -mbmi2 -fno-pie -no-pie -fstack-protector-strong -g
//! ```

use std::fmt;
use std::hash::Hasher;

use fastrand::Rng;

use crate::targets::{AARCH64, Target, X86_64};

/// The common ones come several times.
const OPTIMIZING_LEVELS: [&str; 8] = ["-O2", "-O2", "-O2", "-O3", "-O3", "-Os", "-O1", "-Og"];

/// One of each row is chosen.
const ANYWHERE: &[&[&str]] = &[
    &["", "", "-fPIC", "-fno-pie -no-pie"],
    &["", "", "", "-fstack-protector", "-fstack-protector-strong", "-fstack-protector-all"],
    &["", "", "-fstack-clash-protection"],
    &["", "", "-g", "-g", "-gdwarf-4"],
    &["", "", "-fno-omit-frame-pointer", "-fomit-frame-pointer"],
    &["", "", "", "-fno-plt"],
    &["", "", "", "-ffunction-sections -fdata-sections"],
    // The object is then the work of the system's assembler.
    &["", "", "", "", "", "-save-temps"],
];
const FILLING: &[&str] =
    &["", "", "", "-ftrivial-auto-var-init=zero", "-ftrivial-auto-var-init=pattern"];
/// With code too, since gcc links some of the objects.
const LINKING: &[&str] = &["", "", "", "-flto -ffat-lto-objects"];
const ZEROING: &[&str] =
    &["", "", "", "", "-fzero-call-used-regs=used-gpr", "-fzero-call-used-regs=all"];

const ON_X86_64: &[&[&str]] = &[
    &["", "", "-fcf-protection"],
    &["", "", "", "-mno-red-zone"],
    &["", "", "", "", "-mstackrealign"],
    &["", "", "-mtls-dialect=gnu2"],
    &["", "", "", "", "-mcmodel=medium", "-mcmodel=large"],
    ZEROING,
];
const ON_AARCH64: &[&[&str]] = &[
    &["", "", "-mtune=cortex-a53", "-mtune=cortex-a55"],
    &["", "", "-mbranch-protection=standard", "-mbranch-protection=pac-ret+leaf"],
    &["", "", "-mtls-dialect=trad"],
    ZEROING,
];
const ON_SPARC64: &[&[&str]] = &[&["", "-mtune=niagara4"]];

/// qemu has them all.
const EMULATED_AARCH64: [&str; 3] =
    ["", "-march=armv8-a+crc", "-march=armv8.2-a+crypto+sha3+dotprod"];

/// Its text is the options, separated by spaces. A program's own go after them, and so prevail.
#[derive(Clone, Debug)]
pub struct Crossing {
    level: &'static str,
    /// Those that programs can use here. They bear on how vectors are passed.
    pub instruction_sets: String,
    others: String,
    filling: &'static str,
    linking: &'static str,
    fortifies: bool,
    /// If the program is also to be built with its profile, the seed of a random one to follow that.
    pub profile_seed: Option<u64>,
}

impl Crossing {
    /// At any level.
    pub fn new(target: Target, seed: u64) -> Crossing {
        let crossing = Crossing::optimizing(target, seed);
        if Rng::with_seed(!seed).u8(..4) == 0 { crossing.at("-O0") } else { crossing }
    }

    /// At any level but `-O0`.
    pub fn optimizing(target: Target, seed: u64) -> Crossing {
        let rng = &mut Rng::with_seed(seed).fork();
        let own = match target {
            X86_64 => ON_X86_64,
            AARCH64 => ON_AARCH64,
            _ => ON_SPARC64,
        };
        Crossing {
            level: pick(rng, &OPTIMIZING_LEVELS),
            others: joined(ANYWHERE.iter().chain(own).map(|row| pick(rng, row))),
            fortifies: rng.u8(..3) == 0,
            instruction_sets: instruction_sets(target, rng),
            filling: pick(rng, FILLING),
            linking: pick(rng, LINKING),
            profile_seed: (rng.u8(..6) == 0).then_some(seed),
        }
    }

    /// The same at this level.
    #[must_use]
    pub fn at(self, level: &'static str) -> Crossing {
        Crossing { level, ..self }
    }

    /// The same, and surely with profiles.
    #[must_use]
    pub fn trained(self, seed: u64) -> Crossing {
        Crossing { profile_seed: Some(seed), ..self }
    }

    /// The same without `_FORTIFY_SOURCE`, for a program that defines it, or that it would stop.
    #[must_use]
    pub fn unfortified(self) -> Crossing {
        Crossing { fortifies: false, ..self }
    }

    pub fn words(&self) -> Vec<String> {
        self.to_string().split(' ').map(Into::into).collect()
    }
}

impl fmt::Display for Crossing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fortify =
            if self.fortifies && self.level != "-O0" { "-D_FORTIFY_SOURCE=2" } else { "" };
        formatter.write_str(&joined([
            self.level,
            &self.instruction_sets,
            &self.others,
            self.filling,
            self.linking,
            fortify,
        ]))
    }
}

/// A seed of its own for each of a run's programs that have names.
pub fn seed_for(name: &str, seed: u64) -> u64 {
    let mut hasher = rustc_hash::FxHasher::with_seed(seed as usize);
    hasher.write(name.as_bytes());
    hasher.finish()
}

/// The options by which keelcc decides by arbitrary costs and schedules.
pub fn random_decisions(seed: u64) -> String {
    format!("-fkeel-random-costs={seed} -fkeel-selector=random:{seed}")
}

fn instruction_sets(target: Target, rng: &mut Rng) -> String {
    let chosen = match (target, rng.u8(..5)) {
        (_, 0) => String::new(),
        (X86_64 | AARCH64, 1) if target.is_host() => "-march=native".into(),
        (X86_64, _) => x86_64_sets(rng),
        (AARCH64, _) if !target.is_host() => pick(rng, &EMULATED_AARCH64).into(),
        _ => String::new(),
    };
    // A fused multiplication rounds once, which would change what a program prints.
    let may_fuse = target == X86_64 && (chosen.contains("fma") || chosen.contains("native"));
    if may_fuse { chosen + " -ffp-contract=off" } else { chosen }
}

/// One generation of vector instructions, and some of the sets that stand alone.
#[cfg(target_arch = "x86_64")]
fn x86_64_sets(rng: &mut Rng) -> String {
    macro_rules! present {
        ($($set:tt $option:literal)*) => {
            [$(if is_x86_feature_detected!($set) { $option } else { "" }),*]
        };
    }
    let vectors = present!(
        "sse2" "" "sse3" "-msse3" "ssse3" "-mssse3" "sse4.1" "-msse4.1" "sse4.2" "-msse4.2"
        "avx" "-mavx" "f16c" "-mf16c" "fma" "-mfma" "avx2" "-mavx2" "avx2" "-mavx2"
    );
    let single = present!(
        "popcnt" "-mpopcnt" "lzcnt" "-mlzcnt" "bmi1" "-mbmi" "bmi2" "-mbmi2" "adx" "-madx"
        "movbe" "-mmovbe" "cmpxchg16b" "-mcx16"
    );
    let vector = pick(rng, &vectors);
    joined([vector].into_iter().chain(single.into_iter().filter(|_| rng.bool())))
}

#[cfg(not(target_arch = "x86_64"))]
fn x86_64_sets(_: &mut Rng) -> String {
    String::new()
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

fn joined<'a>(options: impl IntoIterator<Item = &'a str>) -> String {
    options.into_iter().filter(|option| !option.is_empty()).collect::<Vec<_>>().join(" ")
}
