//! Ways of changing a graph that several passes share.

mod clone;
mod expand;
mod params;
mod preheader;
mod rename;

pub use clone::Cloner;
pub use expand::{DROPPED, expand_nodes};
pub use params::{apply_replacements, retain_params};
pub use preheader::add_preheaders;
