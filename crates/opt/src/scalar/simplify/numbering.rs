//! The table by which equal nodes are found.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use keel_ir::{Flags, Function, Value};
use rustc_hash::FxBuildHasher;

/// The latest node of each shape. It can be reused where its block dominates.
pub struct Numbering(HashTable<Value>);

impl Numbering {
    pub fn new(function: &Function) -> Numbering {
        Numbering(HashTable::with_capacity(function.value_count() / 2))
    }

    /// The entry for nodes that differ from this one at most in their flags. A new one holds the node.
    #[inline]
    pub fn latest_like(&mut self, function: &Function, value: Value) -> &mut Value {
        let shape = |value: Value| function[value].with_flags(Flags::NONE);
        let hash = |&value: &Value| FxBuildHasher.hash_one(shape(value));
        let entry = self.0.entry(hash(&value), |&other| shape(other) == shape(value), hash);
        entry.or_insert(value).into_mut()
    }
}
