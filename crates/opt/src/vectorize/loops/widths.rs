//! The lanes in which integers are computed. C widens all to `int`, but narrower lanes do more at
//! once, and give the same bits if the numbers fit them or only the low bits are wanted.

use keel_ir::{Function, Node, Op, Saturation, Type, Value};
use rustc_hash::FxHashMap;

use super::idioms::{self, Clamp, Kind, Shortcut, Term};
use crate::analysis::loops::CanonicalLoop;
use crate::analysis::values::{Bounds, Values};

const LANES: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

fn wider(a: Type, b: Type) -> Type {
    if a.bits() >= b.bits() { a } else { b }
}

fn narrower(a: Type, b: Type) -> Type {
    if a.bits() <= b.bits() { a } else { b }
}

/// The narrowest lane that holds the numbers, as signed or as unsigned ones.
fn lane_for(bounds: Bounds) -> Type {
    let fits = |&lane: &Type| bounds.fits_signed(lane) || bounds.is_within(Bounds::unsigned(lane));
    LANES.into_iter().find(fits).unwrap_or(Type::I64)
}

#[derive(Clone, Copy)]
pub struct Width {
    /// Read as signed, in the lanes whose iterations compute the value.
    pub bounds: Bounds,
    /// A lane that holds the whole value, and all that it is computed from.
    whole: Type,
    /// The widest lane that its computation needs even if just one bit is wanted.
    least: Type,
    /// Whether its lanes may hold parts of a reduction, which need not be values that the scalar loop has.
    is_partial: bool,
}

impl Width {
    /// Of what can be had in any lane, like a value from outside the loop.
    fn adaptable(bounds: Bounds) -> Width {
        Width { bounds, whole: Type::I8, least: Type::I8, is_partial: false }
    }

    fn only_in(lane: Type, bounds: Bounds) -> Width {
        Width { whole: lane, least: lane, ..Width::adaptable(bounds) }
    }

    /// What computing both needs.
    fn with(self, other: Width) -> Width {
        Width {
            bounds: self.bounds.union(other.bounds),
            whole: wider(self.whole, other.whole),
            least: wider(self.least, other.least),
            is_partial: self.is_partial || other.is_partial,
        }
    }

    /// The lane to compute in, if the bits that fit `wanted` are needed.
    pub fn working_lane(&self, wanted: Type) -> Type {
        narrower(self.whole, wider(wanted, self.least))
    }
}

/// Of a loop's integers and pointers, and of those from outside that it uses.
#[derive(Default)]
pub struct Widths {
    known: FxHashMap<Value, Width>,
    shortcuts: FxHashMap<Value, Shortcut>,
}

impl Widths {
    /// Lanes below `narrowest` would not fill a vector.
    pub fn compute(
        function: &Function,
        values: &Values,
        scope: &CanonicalLoop<'_>,
        narrowest: Type,
    ) -> Widths {
        let narrowest = narrowest.same_size_int();
        let mut widths = Widths::default();
        let blocks = scope.blocks().iter().map(|&block| &function[block]);
        for &value in blocks.flat_map(|block| block.params.iter().chain(&block.nodes)) {
            let idiom = idioms::recognize(function, &function[value]).map(|(_, pair)| pair);
            let inputs = function[value].args().iter().copied().chain(idiom.into_iter().flatten());
            for next in inputs.filter(|&it| scope.is_fixed(function, it)).chain([value]) {
                let Some(own) = function.ty(next).as_lane().filter(|lane| lane.is_int()) else {
                    continue;
                };
                let shortcut = widths.find_shortcut(function, scope, next);
                let shortcut = shortcut
                    .filter(|(_, it)| (narrowest.bits()..own.bits()).contains(&it.whole.bits()));
                widths.shortcuts.extend(shortcut.map(|(shortcut, _)| (next, shortcut)));
                let mut width = shortcut
                    .map_or_else(|| widths.find(function, values, scope, next, own), |(_, it)| it);
                let whole = [lane_for(width.bounds), width.least, narrowest]
                    .into_iter()
                    .fold(width.whole, wider);
                width.whole = narrower(whole, own);
                widths.known.insert(next, width);
            }
        }
        widths
    }

    pub fn of(&self, function: &Function, value: Value) -> Width {
        self.known.get(&value).copied().unwrap_or_else(|| opaque(function, value))
    }

    /// The narrowest lane in which two integers can be compared, and the numbers that they can be.
    pub fn of_pair(&self, function: &Function, pair: &[Value]) -> (Type, Bounds) {
        let both = self.of(function, pair[0]).with(self.of(function, pair[1]));
        (wider(both.whole, lane_for(both.bounds)), both.bounds)
    }

    pub fn shortcut(&self, value: Value) -> Option<Shortcut> {
        self.shortcuts.get(&value).copied()
    }

    fn find_shortcut(
        &self,
        function: &Function,
        scope: &CanonicalLoop<'_>,
        value: Value,
    ) -> Option<(Shortcut, Width)> {
        if scope.is_fixed(function, value) {
            return None;
        }
        let (shortcut, width) = match idioms::recognize(function, &function[value]) {
            Some((kind, pair)) => {
                let (lane, bounds) =
                    Some(self.of_pair(function, &pair)).filter(|(_, it)| it.low >= 0)?;
                (
                    Shortcut { kind, terms: pair.map(Term::Value) },
                    Width::only_in(lane, Bounds { low: 0, ..bounds }),
                )
            }
            None => self.as_saturation(function, value)?,
        };
        let is_usable = |term: &Term| match *term {
            Term::Value(value) => idioms::may_use(function, scope, value),
            Term::Number(_) => true,
        };
        shortcut.terms.iter().all(is_usable).then_some((shortcut, width))
    }

    /// A sum or difference that is clamped to the range of the lanes that its terms fit.
    fn as_saturation(&self, function: &Function, value: Value) -> Option<(Shortcut, Width)> {
        let clamp = Clamp::of(function, value, &|it| self.of(function, it).bounds.low >= 0)?;
        let (terms, subtracts) = clamp.terms(function)?;
        let [a, b] = terms.map(|term| match term {
            Term::Value(value) => self.of(function, value),
            Term::Number(number) => {
                Width::adaptable(Bounds { low: number.into(), high: number.into() })
            }
        });
        let (both, exact) = (a.with(b), self.of(function, clamp.value).bounds);
        let clamped = exact.intersection(clamp.limits)?;
        let options =
            [Type::I8, Type::I16].into_iter().flat_map(|lane| [(lane, false), (lane, true)]);
        let fits = |&(lane, is_signed): &(Type, bool)| {
            let range = if is_signed { Bounds::signed(lane) } else { Bounds::unsigned(lane) };
            both.bounds.is_within(range)
                && both.whole.bits() <= lane.bits()
                && exact.intersection(range) == Some(clamped)
        };
        let (lane, is_signed) = options.into_iter().find(fits)?;
        let kind = Kind::Saturating(Saturation { subtracts, is_signed });
        Some((Shortcut { kind, terms }, Width::only_in(lane, clamped)))
    }

    fn find(
        &self,
        function: &Function,
        values: &Values,
        scope: &CanonicalLoop<'_>,
        value: Value,
        own: Type,
    ) -> Width {
        let node = &function[value];
        if scope.is_fixed(function, value) {
            return Width::adaptable(values.at(function, value, scope.header()).range.signed());
        }
        let is_counter = node.op == Op::Param && scope.counter(function, value).is_some();
        let needs = if is_counter {
            Some(Width::adaptable(Bounds::signed(own)))
        } else {
            self.needs_of(function, node)
        };
        match needs {
            Some(needs) if needs.is_partial => Width { bounds: Bounds::signed(own), ..needs },
            Some(needs) => Width { bounds: values.of(function, value).range.signed(), ..needs },
            None => opaque(function, value),
        }
    }

    /// The lanes that an operation needs for its operands; `None` if it needs its own type's.
    fn needs_of(&self, function: &Function, node: &Node) -> Option<Width> {
        let operand = |index: usize| self.of(function, node.arg(index));
        match node.op {
            Op::ZeroExtend | Op::SignExtend if function.ty(node.arg(0)) == Type::Bool => {
                Some(Width::adaptable(Bounds { low: -1, high: 1 }))
            }
            Op::ZeroExtend | Op::SignExtend | Op::Truncate | Op::Neg | Op::Not => Some(operand(0)),
            Op::Add | Op::PtrAdd | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
                Some(operand(0).with(operand(1)))
            }
            Op::Select => Some(self.needs_of_selection(function, node)),
            Op::Shl | Op::LShr | Op::AShr | Op::SDiv | Op::UDiv | Op::SRem | Op::URem => {
                by_constant(node.op, operand(0), function.as_signed(node.arg(1))?.into())
            }
            _ => None,
        }
    }

    fn needs_of_selection(&self, function: &Function, node: &Node) -> Width {
        let mut needs = self.of(function, node.arg(1)).with(self.of(function, node.arg(2)));
        // In the comparison's own lanes, the target may see a minimum, a maximum or a magnitude.
        let test = &function[node.arg(0)];
        if test.op.is_int_comparison() && test.args().iter().any(|arg| node.args().contains(arg)) {
            needs.least = wider(needs.least, self.of_pair(function, test.args()).0);
        }
        needs
    }
}

/// Of a value that is computed in lanes of its own type, and may be anything there.
fn opaque(function: &Function, value: Value) -> Width {
    let own = function.ty(value).as_lane().unwrap_or(Type::I64);
    let is_partial = function[value].op == Op::Param;
    Width { bounds: Bounds::signed(own), whole: own, least: own, is_partial }
}

/// What a shift or a division by `number` needs.
fn by_constant(op: Op, operand: Width, number: i128) -> Option<Width> {
    let is_signed = matches!(op, Op::Shl | Op::AShr | Op::SDiv | Op::SRem);
    if number < 0 || (operand.bounds.low < 0 && !is_signed) {
        return None;
    }
    if op.is_division() {
        // No target multiplies bytes for their upper halves.
        let divisors = lane_for(Bounds { low: -number, high: number });
        let least = wider(wider(operand.whole, divisors), Type::I16);
        return Some(Width { whole: least, least, ..operand });
    }
    let counted = LANES.into_iter().find(|lane| number < lane.bits().into())?;
    let needed = if op == Op::Shl { operand.least } else { operand.whole };
    Some(Width { least: wider(needed, counted), ..operand })
}
