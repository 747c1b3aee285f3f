//! What `-mcmodel=`, and switching registers off, mean for the module and for the predefined macros.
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
    if model == CodeModel::Small
        && invocation.instruction_sets.is_empty()
        && invocation.architecture.is_none()
    {
        return Ok(());
    }
    let machine = invocation.machine()?;
    let target = machine.target();
    let is_x86 = target.architecture_name() == "x86_64";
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
    invocation.largest_near_object = model.largest_near_object(target.architecture_name());
    invocation.back_end.generator.plt &= !(is_x86 && model == CodeModel::Large);

    let name_of = |model: CodeModel| match is_x86 {
        true => format!("__code_model_{model:?}__").to_lowercase(),
        false => format!("__AARCH64_CMODEL_{model:?}__").to_uppercase(),
    };
    let (mut undefined, mut defined) = (Vec::new(), Vec::new());
    if model != CodeModel::Small {
        undefined.push(name_of(CodeModel::Small));
        defined.push(name_of(model));
    }
    let features = invocation.features(target)?.completed(target.baseline_features);
    let lacks = |name| target.feature(name).is_some_and(|it| !features.contains(it));
    defined.extend(lacks("80387").then(|| "_SOFT_FLOAT".into()));
    if lacks("fp") {
        undefined.extend(
            ["__ARM_FP", "__ARM_FEATURE_FMA", "__ARM_FEATURE_NUMERIC_MAXMIN"].map(Into::into),
        );
    }
    let undefined = undefined.into_iter().map(|name| MacroOption::Undefine(name.into()));
    let defined = defined.into_iter().map(|name| MacroOption::Define(name.into()));
    invocation.front_end.macros.splice(..0, undefined.chain(defined));
    Ok(())
}
