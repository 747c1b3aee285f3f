//! What looks across functions: the call graph, summaries of callees, inlining and constants.

pub mod arguments;
pub mod inline;
pub mod references;
pub mod summary;
pub mod variables;

use rayon::ThreadPool;
use rayon::prelude::*;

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
