//! What a target says of its optional instruction sets and its vectors.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use crate::{Cost, FunctionAttributes, Lanes, Op, Target, Type};

/// A set of a target's instruction sets: bit `n` is entry `n` of [`Target::features`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(pub u64);

impl Features {
    pub const NONE: Features = Features(0);

    #[inline]
    pub const fn contains(self, all: Features) -> bool {
        self.0 & all.0 == all.0
    }

    #[must_use]
    pub const fn with(self, others: Features) -> Features {
        Features(self.0 | others.0)
    }

    #[must_use]
    pub const fn without(self, others: Features) -> Features {
        Features(self.0 & !others.0)
    }
}

impl BitOr for Features {
    type Output = Features;

    fn bitor(self, others: Features) -> Features {
        self.with(others)
    }
}

impl BitOrAssign for Features {
    fn bitor_assign(&mut self, others: Features) {
        *self = self.with(others);
    }
}

/// An instruction set that a processor may lack.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    /// As gcc's options and attributes spell it.
    pub name: &'static str,
    /// Those that it directly builds on, which come before it in the list.
    pub implies: Features,
    /// The macros that C defines as 1 when it is on.
    pub macros: &'static [&'static str],
}

/// A name for the features of a processor or of a level of the architecture.
#[derive(Clone, Copy, Debug)]
pub struct Architecture {
    pub name: &'static str,
    pub features: Features,
}

impl Target {
    /// The one feature of this name, without those that it implies.
    pub fn feature(&self, name: &str) -> Option<Features> {
        self.features.iter().position(|feature| feature.name == name).map(|bit| Features(1 << bit))
    }

    pub fn with_implied(&self, mut set: Features) -> Features {
        for (bit, feature) in self.features.iter().enumerate().rev() {
            if set.contains(Features(1 << bit)) {
                set |= feature.implies;
            }
        }
        set
    }

    /// What a function with these attributes may use.
    pub fn features_of(&self, attributes: &FunctionAttributes) -> Features {
        self.baseline_features | Features(attributes.target_features)
    }

    /// The vector types that have registers, narrowest first.
    pub fn vector_types(&self, features: Features) -> &'static [Type] {
        self.vectors.map_or(&[], |vectors| vectors.widths(features))
    }
}

/// A `Lanewise`, `LanewiseUnary`, `Widen`, `Narrow`, `Shuffle` or `Blend` node that may be made.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct VectorQuery<'a> {
    pub op: Op,
    /// The type of the first operand.
    pub ty: Type,
    pub lanes: Lanes,
    /// Whether a shift has the same count in every lane.
    pub uniform_count: bool,
    /// Of a shuffle.
    pub indices: &'a [u8],
}

impl VectorQuery<'_> {
    pub fn new(op: Op, ty: Type, lanes: Lanes) -> Self {
        VectorQuery { op, ty, lanes, uniform_count: false, indices: &[] }
    }
}

#[doc(hidden)]
pub trait Vectors: Sync + fmt::Debug {
    /// The vector types that have registers, narrowest first.
    fn widths(&self, features: Features) -> &'static [Type];

    /// `None` if the selector cannot do it; the optimizer then goes lane by lane.
    fn cost(&self, query: &VectorQuery<'_>, features: Features) -> Option<Cost>;
}
