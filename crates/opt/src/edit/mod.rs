//! Ways of changing a graph that several passes share.

mod clone;
mod expand;
mod guess;
mod loop_form;
mod params;
mod rename;
mod version;
pub mod weights;

pub use clone::Cloner;
pub use expand::{DROPPED, Detour, expand_nodes, insert_at};
pub use guess::Guess;
pub use loop_form::canonicalize_loops;
pub use params::{apply_replacements, retain_params};
pub use version::{copy_loop, version_loop};
