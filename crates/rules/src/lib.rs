//! The language of the optimizer's rewrite rules: its syntax and its types. The optimizer's build
//! compiles rules to Rust, and `cargo xtask prove` translates them for a solver.
//!
//! ```text
//! add_constants_nsw: (add.nsw (add.nsw x #c) #d) if fits(c + d, x) => (add.nsw x {c + d})
//! ```
//!
//! "Rules" in `docs/optimizer.md` gives the meaning.

mod parse;
mod syntax;
mod typing;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use syntax::*;
pub use typing::*;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: {message}", path.display())]
    Malformed { path: PathBuf, line: usize, message: String },
}

/// The rules of a folder's `.rules` files, in the order of the files' names.
pub fn read(folder: &Path) -> Result<Vec<Rule>, Error> {
    let unreadable = |path: &Path, cause| Error::Unreadable { path: path.to_owned(), cause };
    let paths: io::Result<BTreeSet<PathBuf>> =
        fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut paths = paths.map_err(|cause| unreadable(folder, cause))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));

    let mut rules: Vec<Rule> = Vec::new();
    for path in paths {
        let source = fs::read_to_string(&path).map_err(|cause| unreadable(&path, cause))?;
        for (line, text) in (1..).zip(source.lines().map(str::trim)) {
            if text.is_empty() || text.starts_with("//") {
                continue;
            }
            let malformed = |message| Error::Malformed { path: path.clone(), line, message };
            let rule: Rule = text.parse().map_err(malformed)?;
            if rules.iter().any(|other| other.name == rule.name) {
                return Err(malformed(format!("two rules are named {}", rule.name)));
            }
            rules.push(rule);
        }
    }
    Ok(rules)
}
