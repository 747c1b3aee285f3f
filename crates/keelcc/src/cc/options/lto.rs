//! The options of link-time optimization.

use std::ffi::OsStr;

use anyhow::Result;

use super::actions::number;
use super::row::{Row, switch, value};
use crate::cc::invocation::Invocation;

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    switch("-flto", "Keep IR in objects, and compile it when they are linked; a link needs only -fno-lto, to use their code", |i, on| i.lto.is_wanted = Some(on)),
    value("-flto=<THREADS>", "The same, on so many threads at the link; auto and jobserver choose as usual", threads),
    switch("-ffat-lto-objects", "Such objects have code too, so that any driver can link them", |i, on| i.lto.adds_code = on),
];

fn threads(invocation: &mut Invocation, argument: &OsStr) -> Result<()> {
    let is_left_open = argument == "auto" || argument == "jobserver";
    invocation.lto.threads = (!is_left_open).then(|| number(argument)).transpose()?;
    invocation.lto.is_wanted = Some(true);
    Ok(())
}
