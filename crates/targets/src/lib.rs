//! The processors that Keel compiles for: one folder and one Cargo feature each, and one line in [`BACKENDS`].

#[cfg(feature = "aarch64")]
mod aarch64;
#[cfg(any(feature = "aarch64", feature = "x86_64"))]
mod features;
#[cfg(feature = "sparc64")]
mod sparc64;
#[cfg(test)]
mod system_assembler;
#[cfg(feature = "x86_64")]
mod x86_64;

use keel_codegen::Generator;
use keel_compiled::ObjectFormat;
use keel_ir::Target;

/// Everything that belongs to one target.
#[derive(Debug)]
#[non_exhaustive]
pub struct Backend {
    /// Its triple, such as `x86_64-linux-gnu`.
    pub name: &'static str,
    pub target: fn() -> Target,
    pub object_format: ObjectFormat,
    pub generator: fn() -> Box<dyn Generator + Send>,
}

pub static BACKENDS: &[Backend] = &[
    #[cfg(feature = "x86_64")]
    x86_64::BACKEND,
    #[cfg(feature = "aarch64")]
    aarch64::BACKEND,
    #[cfg(feature = "sparc64")]
    sparc64::BACKEND,
];

/// The back end for a triple, which may name a vendor: `x86_64-unknown-linux-gnu`.
pub fn lookup(triple: &str) -> Option<&'static Backend> {
    let plain = triple.replace("-unknown-", "-").replace("-pc-", "-");
    BACKENDS.iter().find(|backend| backend.name == plain)
}
