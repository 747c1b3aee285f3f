//! The options of an `optimize` attribute or pragma, which count as if they ended the command line.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use keel_c::{FunctionOptions, OptionReader};

use super::{Action, find, table};
use crate::cc::front_end;
use crate::cc::invocation::Invocation;

/// `more` are separated by spaces.
pub fn parse(command_line: &[OsString], more: &str) -> Result<Invocation> {
    for option in more.split_whitespace() {
        ensure!(is_for_functions(option), "'{option}' is no option of single functions");
        ensure!(
            !option.ends_with("short-enums"),
            "'{option}' is not supported for single functions"
        );
    }
    super::parse(
        command_line.iter().cloned().chain(more.split_whitespace().map(Into::into)).collect(),
    )
}

/// Among them are those that are refused, so that they are refused here too.
fn is_for_functions(option: &str) -> bool {
    let found = find(option.as_ref())
        .pop()
        .filter(|_| option.starts_with("-f") || option.starts_with("-O"));
    found.is_some_and(|found| {
        let mut rows = table::FOR_FUNCTIONS.iter().copied().flatten();
        found.row.is_for_functions
            || matches!(
                found.row.action,
                Action::Ignore | Action::Usual | Action::Only(_) | Action::Refuse
            )
            || rows.any(|row| row.spellings == found.row.spellings)
    })
}

#[derive(Debug)]
pub struct Reader {
    pub command_line: Vec<OsString>,
}

impl OptionReader for Reader {
    fn is_for_functions(&self, option: &str) -> bool {
        is_for_functions(option)
    }

    fn read(&self, more: &str) -> Result<FunctionOptions, String> {
        let invocation = parse(&self.command_line, more).map_err(|error| format!("{error:#}"))?;
        Ok(front_end::with_level(&invocation).functions)
    }
}
