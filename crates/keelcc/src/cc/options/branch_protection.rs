//! AArch64's `-mbranch-protection=`, and its older form.

use std::ffi::OsStr;

use anyhow::{Result, bail};
use keel_backend::ReturnSigning;

use super::actions::{choose, set, text};
use crate::cc::invocation::Invocation;

pub fn read(invocation: &mut Invocation, argument: &OsStr) -> Result<()> {
    let argument = text(argument);
    let (mut targets, mut returns) = (false, ReturnSigning::Never);
    let mut previous = "";
    for word in argument.split('+') {
        match word {
            "none" if word == argument => {}
            "standard" if word == argument => (targets, returns) = (true, ReturnSigning::WhenSaved),
            "bti" => targets = true,
            "pac-ret" => returns = ReturnSigning::WhenSaved,
            "leaf" if previous == "pac-ret" => returns = ReturnSigning::Always,
            "b-key" => bail!("'b-key' is not supported"),
            _ => {
                bail!("'{argument}' is not none, standard, or bti and pac-ret[+leaf] joined by '+'")
            }
        }
        previous = word;
    }
    let generator = &mut invocation.back_end.generator;
    (generator.identify_branch_targets, generator.sign_returns) = (targets, returns);
    Ok(())
}

pub fn read_signing(invocation: &mut Invocation, scope: &OsStr) -> Result<()> {
    let scopes = [
        ("none", ReturnSigning::Never),
        ("non-leaf", ReturnSigning::WhenSaved),
        ("all", ReturnSigning::Always),
    ];
    set(&mut invocation.back_end.generator.sign_returns, choose(scope, &scopes)?)
}
