//! What a target says of its optional instruction sets and its vectors.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use crate::{Cost, FunctionAttributes, Lanes, Op, Target, Type};

/// A set of a target's instruction sets: bit `n` is entry `n` of [`Target::features`]. The highest
/// bit says that the first of the baseline's is lacking, the next says so of the second, and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(pub u64);

impl Features {
    pub const NONE: Features = Features(0);

    /// How many features a target may have. The other bits say what is lacking.
    pub const LIMIT: usize = 58;
    const LACKS: u64 = u64::MAX << Features::LIMIT;

    /// Each member of a baseline, with the bit that says that it is lacking.
    fn with_lacks(self) -> impl Iterator<Item = (Features, Features)> {
        let members =
            (0..u64::BITS).map(|bit| Features(1 << bit)).filter(move |&it| self.contains(it));
        members.zip((0..u64::BITS).rev().map(|bit| Features(1 << bit)))
    }

    /// The same and those of a target's baseline that it does not say are lacking.
    #[must_use]
    pub fn completed(self, baseline: Features) -> Features {
        if self.0 & Features::LACKS == 0 {
            return self | baseline;
        }
        let present = baseline.with_lacks().filter(|&(_, lack)| !self.contains(lack));
        present.fold(self, |all, (member, _)| all | member)
    }

    /// A complete set, in which the bits for what is lacking are made to agree with the others.
    fn restated(self, baseline: Features) -> Features {
        let lacking = baseline.with_lacks().filter(|&(member, _)| !self.contains(member));
        lacking.fold(Features(self.0 & !Features::LACKS), |all, (_, lack)| all | lack)
    }

    /// Whether code that was made for `others` can be part of a function with these.
    pub const fn allow(self, others: Features) -> bool {
        Features(self.0 ^ Features::LACKS).contains(Features(others.0 ^ Features::LACKS))
    }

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

/// The alias for what `general-regs-only` takes away.
const NO_OTHER_REGISTERS: &str = "no-other-regs";

/// If a target has a feature of this name, nothing gives those registers back.
const OTHER_REGISTERS: &str = "other-regs";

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

/// Names for a set of features, such as those of a processor or of a level of the architecture.
#[derive(Clone, Copy, Debug)]
pub struct FeatureGroup {
    /// Separated by spaces.
    pub names: &'static str,
    pub features: Features,
}

fn group_named(groups: &[FeatureGroup], name: &str) -> Option<Features> {
    groups
        .iter()
        .find(|group| group.names.split(' ').any(|it| it == name))
        .map(|group| group.features)
}

impl Features {
    /// The macros that C defines for this set.
    pub fn macros(self, target: &Target) -> impl Iterator<Item = &'static str> + use<> {
        let present =
            (0..).zip(target.features).filter(move |(bit, _)| self.contains(Features(1 << bit)));
        present.flat_map(|(_, feature)| feature.macros).copied()
    }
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

    /// Applies a request in the form of gcc's `target` attribute, such as `avx2,no-fma` or
    /// `arch=armv8-a+crc`. An error is a message.
    pub fn changed_features(&self, set: Features, request: &str) -> Result<Features, String> {
        let mut words = request.split([',', '+']).map(str::trim).filter(|word| !word.is_empty());
        words
            .try_fold(set.completed(self.baseline_features), |set, word| {
                let changed = match word.split_once('=') {
                    Some(("arch", name)) => self.architecture(name)?,
                    Some(("tune" | "cpu" | "prefer-vector-width", _) | ("fpmath", "sse")) => set,
                    _ if word == "default" => set,
                    _ if word == "nothing" => self.baseline_features,
                    _ if word == "general-regs-only" => {
                        self.switch_feature(set, NO_OTHER_REGISTERS)?
                    }
                    _ if word.ends_with(OTHER_REGISTERS) => return Err(self.lacks(word)),
                    _ => self.switch_feature(set, word)?,
                };
                let is_barred = self.feature(OTHER_REGISTERS).is_some_and(|it| !set.contains(it));
                if is_barred {
                    self.switch_feature(changed, NO_OTHER_REGISTERS)
                } else {
                    Ok(changed)
                }
            })
            .map(|changed| changed.restated(self.baseline_features))
    }

    fn architecture(&self, name: &str) -> Result<Features, String> {
        let native = (name == "native").then(self.c.host_features);
        let features = native.or_else(|| group_named(self.c.architectures, name));
        let features =
            features.ok_or_else(|| format!("{} has no architecture '{name}'", self.triple))?;
        Ok(self.with_implied(features))
    }

    fn lacks(&self, feature: &str) -> String {
        format!("{} has no feature '{feature}'", self.triple)
    }

    fn switch_feature(&self, set: Features, word: &str) -> Result<Features, String> {
        let negated = word.strip_prefix("no-").or(word.strip_prefix("no"));
        let name = negated.unwrap_or(word);
        let named = self.feature(name).or_else(|| group_named(self.c.feature_aliases, name));
        let named = named.ok_or_else(|| self.lacks(name))?;
        if negated.is_none() {
            return Ok(self.with_implied(set | named));
        }
        // An alias may also say what its negation takes away.
        let removed = group_named(self.c.feature_aliases, word).or(self.feature(name));
        let Some(removed) = removed else { return Ok(set) };

        let each = (0..self.features.len()).map(|bit| Features(1 << bit));
        Ok(each.filter(|&it| self.with_implied(it).0 & removed.0 != 0).fold(set, Features::without))
    }

    /// What a function with these attributes may use.
    pub fn features_of(&self, attributes: &FunctionAttributes) -> Features {
        Features(attributes.target_features).completed(self.baseline_features)
    }

    /// Whether a function with these features may use floating-point and vector registers.
    pub fn has_float_registers(&self, features: Features) -> bool {
        features.contains(self.lowering.float_features)
    }

    /// Whether `PopCount` is an instruction.
    pub fn counts_ones(&self, features: Features) -> bool {
        self.feature("popcnt").is_some_and(|needed| features.contains(needed))
    }

    /// The vector types that have registers, narrowest first.
    pub fn vector_types(&self, features: Features) -> &'static [Type] {
        self.lowering.vectors.map_or(&[], |vectors| vectors.widths(features))
    }
}

/// A `Lanewise`, `LanewiseUnary`, `Widen`, `Narrow`, `Shuffle` or `Blend` node that may be made.
#[derive(Clone, Copy, Debug)]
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

impl<'a> VectorQuery<'a> {
    pub fn shuffle(ty: Type, lane: Type, indices: &'a [u8]) -> Self {
        VectorQuery { indices, ..VectorQuery::new(Op::Shuffle, ty, Lanes::of(lane)) }
    }

    pub fn new(op: Op, ty: Type, lanes: Lanes) -> Self {
        VectorQuery { op, ty, lanes, uniform_count: false, indices: &[] }
    }
}

pub trait Vectors: Sync + fmt::Debug {
    /// The vector types that have registers, narrowest first.
    fn widths(&self, features: Features) -> &'static [Type];

    /// `None` if the selector cannot do it; the optimizer then goes lane by lane.
    fn cost(&self, query: &VectorQuery<'_>, features: Features) -> Option<Cost>;

    /// Whether [`Idiom::SumOfProducts`](crate::Idiom) of 32-bit lanes is one instruction, and so is the
    /// sum of the bytes in each 64-bit lane.
    fn sums_products(&self) -> bool {
        false
    }

    /// Whether one instruction narrows the signed lanes of two `V128`s that are clamped to fit.
    fn packs_clamped_lanes(&self) -> bool {
        false
    }

    /// Whether an operation on a `V64` also works on whatever the rest of its register holds.
    fn computes_unused_lanes(&self) -> bool {
        false
    }
}
