//! What switching floating-point registers off means for the predefined macros.

use anyhow::Result;
use keel_c::MacroOption;

use super::invocation::Invocation;

const AARCH64_FLOAT_MACROS: [&str; 3] =
    ["__ARM_FP", "__ARM_FEATURE_FMA", "__ARM_FEATURE_NUMERIC_MAXMIN"];

/// Completes the options, once all have been read.
pub fn configure(invocation: &mut Invocation) -> Result<()> {
    invocation.instruction_sets.extend(invocation.forbids_x87.then(|| "no-80387".into()));
    if invocation.instruction_sets.is_empty() && invocation.architecture.is_none() {
        return Ok(());
    }
    let machine = invocation.machine()?;
    let target = machine.target();
    let features = invocation.features(target)?.completed(target.baseline_features);
    let lacks = |name| target.feature(name).is_some_and(|it| !features.contains(it));
    let macros = &mut invocation.front_end.macros;
    if lacks("80387") {
        macros.insert(0, MacroOption::Define("_SOFT_FLOAT".into()));
    }
    if lacks("fp") {
        macros.splice(..0, AARCH64_FLOAT_MACROS.map(|name| MacroOption::Undefine(name.into())));
    }
    Ok(())
}
