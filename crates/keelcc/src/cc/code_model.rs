//! What `-mcmodel=` means for the module and for the predefined macros.
//!
//! All code is relative to its own address, and so serves wherever a model puts it. A larger model
//! only reaches more in other ways.

use anyhow::{Result, ensure};
use keel_c::MacroOption;

use super::invocation::Invocation;

/// gcc's `-mlarge-data-threshold=`.
const LARGEST_NEAR_OBJECT: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CodeModel {
    Tiny,
    #[default]
    Small,
    Kernel,
    Medium,
    Large,
}

impl CodeModel {
    /// For [`keel_ir::Module::largest_near_object`].
    pub fn largest_near_object(self, architecture: &str) -> Option<u64> {
        match self {
            // It has no sections for large objects, so any may lie beyond one.
            CodeModel::Large if architecture == "aarch64" => Some(0),
            CodeModel::Medium | CodeModel::Large => Some(LARGEST_NEAR_OBJECT),
            _ => None,
        }
    }
}

/// Completes the options, once all have been read.
pub fn configure(invocation: &mut Invocation) -> Result<()> {
    let model = invocation.code_model;
    if model == CodeModel::Small {
        return Ok(());
    }
    let is_x86 = invocation.machine()?.target().architecture_name() == "x86_64";
    ensure!(
        model != CodeModel::Kernel || invocation.hardening.protector.is_none(),
        "the stack protector is not supported with '-mcmodel=kernel'"
    );
    ensure!(
        is_x86
            || model != CodeModel::Large
            || invocation.relocation_model == Some(keel_ir::RelocationModel::Static),
        "'-mcmodel=large' needs '-fno-pie'"
    );
    invocation.back_end.generator.plt &= !(is_x86 && model == CodeModel::Large);

    let name_of = |model: CodeModel| match is_x86 {
        true => format!("__code_model_{model:?}__").to_lowercase(),
        false => format!("__AARCH64_CMODEL_{model:?}__").to_uppercase(),
    };
    let macros = [
        MacroOption::Undefine(name_of(CodeModel::Small).into()),
        MacroOption::Define(name_of(model).into()),
    ];
    invocation.front_end.macros.splice(..0, macros);
    Ok(())
}
