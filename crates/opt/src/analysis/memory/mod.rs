//! Memory: objects and their sizes, where their addresses go, and what may overlap.

pub mod address;
pub mod alias;
pub mod chain;
pub mod escape;
pub mod footprint;
pub mod object;
pub mod object_size;
pub mod stretch;
pub mod walk;

/// Whether any load may move past a node. It serves the passes for which the oracle would cost too much.
#[inline]
pub fn lets_loads_pass(node: &keel_ir::Node) -> bool {
    node.is_free()
        || node.op.is_division()
        || node.op == keel_ir::Op::Load && node.is_plain_access()
}
