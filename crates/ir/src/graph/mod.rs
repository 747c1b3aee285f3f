//! One function's SSA graph: operations, nodes, blocks, and the edits that every pass shares.

mod access;
mod asm;
mod block;
mod check;
mod compact;
mod edit;
mod flags;
mod function;
mod node;
mod op;
mod outline;
mod size_query;

pub use access::{Access, AliasClass, AtomicOp, Ordering, RestrictScope};
pub use asm::{AsmOperand, AsmRole, InlineAsm};
pub use block::{BlockData, Case, Edge, ValueList};
pub use check::{CHECK_HEAD, Fault};
pub use flags::Flags;
pub use function::{Function, InlinedCall, LikelyCallee, Location, SlotData, SlotRole};
pub use node::Node;
pub use op::{Arity, Kind, Op};
pub use outline::{Landmark, LandmarkKind, Outline};
pub use size_query::{ExtentKind, SizeQuery};
