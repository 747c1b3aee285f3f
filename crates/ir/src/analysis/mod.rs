//! The analyses of control flow that the builder, the optimizer and the code generator share.
//! Each is a snapshot: it describes the function as it was when it was computed.

mod cfg;
mod dominators;
mod flow;
mod frequency;
mod groups;
mod loops;
mod probability;
mod roots;

pub(crate) use cfg::LastCfg;
pub use cfg::{Cfg, Predecessor};
pub use dominators::{Dominators, immediate_dominators};
pub use frequency::Frequencies;
pub use groups::Groups;
pub use loops::{Loop, Loops};
pub use roots::LiveRoots;
