//! Runs z3.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::smt::Script;
use crate::process::attempt;

pub const COMMAND: &str = "z3";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Possible,
    Impossible,
    OutOfTime,
}

#[derive(Clone, Copy)]
pub struct Solver {
    /// Of CPU time, for one query.
    pub limit: Duration,
}

impl Solver {
    /// Whether all that the script assumes can hold at once.
    pub fn check(self, script: &Script) -> Result<Answer> {
        Ok(match self.run(script, "")?.as_deref().map(str::trim) {
            Some("sat") => Answer::Possible,
            Some("unsat") => Answer::Impossible,
            None => Answer::OutOfTime,
            Some(other) => bail!("{COMMAND} answers {other}, to this:\n{}", script.text),
        })
    }

    /// Values for which a script that can hold does, like `(x #x80) (x is poison false)`.
    pub fn example(self, script: &Script) -> Result<String> {
        let request = format!("(get-value ({}))", script.names().join(" "));
        let output = self.run(script, &request)?.unwrap_or_default().replace('|', "");
        let values = output.split_whitespace().skip(1).collect::<Vec<_>>().join(" ");
        Ok(values.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or_default().into())
    }

    /// What it prints, unless it runs out of time.
    fn run(self, script: &Script, request: &str) -> Result<Option<String>> {
        let mut file = tempfile::NamedTempFile::new()?;
        writeln!(file, "{}(check-sat)\n{request}", script.text)?;
        let ran = attempt(Command::new(COMMAND).arg("-smt2").arg(file.path()), self.limit)?;
        if ran.status.is_none() { Ok(None) } else { ran.output().map(Some) }
    }
}
