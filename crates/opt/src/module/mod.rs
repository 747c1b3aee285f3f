//! What looks across functions: the call graph, summaries of callees, inlining and constants.

pub mod arguments;
pub mod initializer;
pub mod inline;
pub mod promote_calls;
pub mod references;
pub mod specialize;
pub mod summary;
pub mod symbols;
pub mod variables;

use keel_ir::{Module, Remark};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::Error;
use crate::context::Shared;

/// A pass over a whole module. Its own module defines it.
pub struct ModulePass {
    pub name: &'static str,
    pub run: fn(&mut ModuleContext<'_>) -> Result<(), Error>,
    /// Whether code generation needs it, so that it cannot be switched off.
    pub is_required: bool,
}

pub struct ModuleContext<'a> {
    pub module: &'a mut Module,
    pub shared: Shared<'a>,
    pub pool: Option<&'a ThreadPool>,
    pub remarks: Vec<Remark>,
}

/// What `find` gives for each item, in the items' order.
fn flat_map<T: Sync, I: IntoIterator<Item: Send>>(
    pool: Option<&ThreadPool>,
    items: &[T],
    find: impl Fn(&T) -> I + Sync,
) -> Vec<I::Item> {
    match pool {
        Some(pool) => pool.install(|| items.par_iter().flat_map_iter(&find).collect()),
        None => items.iter().flat_map(find).collect(),
    }
}
