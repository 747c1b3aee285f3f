//! Typed `u32` handles. A handle means something only to the function or module that made it.

use cranelift_entity::entity_impl;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);

        /// One more than its number, so that the common "none", which is all ones, takes one byte.
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_u32(self.0.wrapping_add(1))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                u32::deserialize(deserializer).map(|number| $name(number.wrapping_sub(1)))
            }
        }
    )*};
}

handles! {
    /// A node of a function's graph, and the value that it computes.
    Value = "v";
    /// A basic block of a function.
    Block = "b";
    /// A piece of a function's frame.
    Slot = "slot";
    /// A block whose address is taken. Blocks are renumbered; labels never are.
    Label = "label";
    /// A mutable variable of the builder.
    Variable = "var";
    /// The cases of one `switch` or `jump_table`.
    CaseTable = "cases";
    /// One inline assembly statement of a function.
    AsmId = "asm";
    /// A call that was inlined into a function.
    InlineSite = "inlined";
    /// A named function or object of a module.
    Symbol = "symbol";
    /// A signature of a module. Equal signatures have equal handles.
    SignatureId = "sig";
    /// The layout of a struct or union that calls pass by value.
    AggregateId = "aggregate";
    /// A source file of a module.
    FileId = "file";
    /// A file, line and column of a module.
    Position = "position";
    /// The name and line of a variable, for a sanitizer's reports.
    Name = "name";
    /// A type of the source language, in a module's debug information.
    SourceType = "type";
    /// A variable of the source, there.
    SourceVariable = "source_var";
    /// A function's body or a block in it, there.
    Scope = "scope";
    /// What the source's variables hold at some place in a function.
    State = "state";
    /// What one of them holds there.
    BindingId = "binding";
}

impl Value {
    /// Stands in an operand slot that is not used, and for a terminator that is not yet set.
    #[doc(hidden)]
    pub const NONE: Value = Value(u32::MAX);

    /// Packs a number into an operand slot that the node's operation does not use as an operand.
    pub(crate) const fn from_payload(payload: u32) -> Value {
        Value(payload)
    }

    pub(crate) const fn payload(self) -> u32 {
        self.0
    }
}

impl Block {
    /// Where every function starts. No edge leads to it; its parameters are the function's.
    pub const ENTRY: Block = Block(0);
}
