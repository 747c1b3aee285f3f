//! What the hardening options ask of the front end, the back end and the target.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use keel_backend::ReturnSigning;
use keel_c::MacroOption;

use super::invocation::Invocation;
use super::system::{SYSTEMS, System};

/// The default of gcc's `--param ssp-buffer-size`.
const BUFFER_SIZE: u64 = 8;

/// Which functions the stack protector guards.
#[derive(Clone, Copy, Debug)]
pub enum Protector {
    LargeBuffers,
    AnyBuffers,
    All,
    Marked,
}

#[derive(Debug, Default)]
pub struct Hardening {
    pub protector: Option<Protector>,
    pub buffer_size: Option<u64>,
    /// `-fstack-check`, whose negation leaves `-fstack-clash-protection` alone.
    pub checks_stack: bool,
    /// `-fhardened`.
    pub is_all_wanted: bool,
}

/// What `-fhardened` stands for, as in gcc 14. These go before the command line, which so prevails.
pub fn implied_options(invocation: &Invocation) -> Result<Vec<OsString>> {
    let mut options = vec![
        "-ftrivial-auto-var-init=zero",
        "-fstack-protector-strong",
        "-fstack-clash-protection",
        "-zrelro",
        "-znow",
    ];
    let triple = invocation.machine()?.target().triple;
    if SYSTEMS.iter().any(|system| system.triple == triple && system.checks_control_flow) {
        options.push("-fcf-protection=full");
    }
    let is_fortify = |option: &MacroOption| {
        let (MacroOption::Define(text) | MacroOption::Undefine(text)) = option;
        text.starts_with(b"_FORTIFY_SOURCE")
    };
    let optimizes = invocation.back_end.optimizer.level != keel_backend::Level::None;
    if optimizes && !invocation.front_end.macros.iter().any(is_fortify) {
        options.push("-D_FORTIFY_SOURCE=3");
    }
    Ok(options.into_iter().map(OsString::from).collect())
}

/// Completes the options, once all have been read.
pub fn configure(invocation: &mut Invocation) {
    let Hardening { protector, buffer_size, checks_stack, .. } = invocation.hardening;
    invocation.back_end.optimizer.probe_stack |= checks_stack;
    let guarding = protector.map(|protector| match protector {
        Protector::LargeBuffers => (buffer_size.unwrap_or(BUFFER_SIZE).max(1), "__SSP__=1"),
        Protector::All => (0, "__SSP_ALL__=2"),
        Protector::AnyBuffers => (1, "__SSP_STRONG__=3"),
        Protector::Marked => (u64::MAX, "__SSP_EXPLICIT__=4"),
    });
    invocation.back_end.optimizer.guarded_buffer_size = guarding.map(|(size, _)| size);

    let generator = &invocation.back_end.generator;
    invocation.front_end.checks_branches = generator.mark_branch_targets;
    let checks = match (generator.mark_branch_targets, generator.shadow_stack) {
        (false, false) => None,
        (true, false) => Some("__CET__=1"),
        (false, true) => Some("__CET__=2"),
        (true, true) => Some("__CET__=3"),
    };
    let targets = generator.identify_branch_targets.then_some("__ARM_FEATURE_BTI_DEFAULT=1");
    let returns = match generator.sign_returns {
        ReturnSigning::Never => None,
        ReturnSigning::WhenSaved => Some("__ARM_FEATURE_PAC_DEFAULT=1"),
        ReturnSigning::Always => Some("__ARM_FEATURE_PAC_DEFAULT=5"),
    };
    let guard = guarding.map(|(_, definition)| definition);
    for definition in [guard, checks, targets, returns].into_iter().flatten() {
        invocation.front_end.macros.insert(0, MacroOption::Define(definition.into()));
    }
}

pub fn check_target(invocation: &Invocation, system: &System) -> Result<()> {
    let generator = &invocation.back_end.generator;
    let is_wanted = generator.mark_branch_targets || generator.shadow_stack;
    ensure!(
        !is_wanted || system.checks_control_flow,
        "'-fcf-protection' is not supported for {}",
        system.triple
    );
    Ok(())
}
