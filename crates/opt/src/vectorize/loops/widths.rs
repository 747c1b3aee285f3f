//! The lanes in which integers are computed. C widens all to `int`, but narrower lanes do more at
//! once, and give the same bits if the numbers fit them or only the low bits are wanted.

use keel_ir::{Function, Node, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::affine::Scope;
use super::idioms;
use crate::analysis::bits::{is_non_negative, possible_ones};
use crate::analysis::bounds::Bounds;

/// How many sums deep the bounds of a value from outside the loop are followed.
const DEEPEST_FIXED: u32 = 2;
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
    pub bounds: Bounds,
    /// A lane that holds the whole value, and all that it is computed from.
    whole: Type,
    /// The widest lane that its computation needs even if just one bit is wanted.
    least: Type,
}

impl Width {
    /// The lane to compute in, if the bits that fit `wanted` are needed.
    pub fn working_lane(&self, wanted: Type) -> Type {
        narrower(self.whole, wider(wanted, self.least))
    }
}

pub struct Widths<'a> {
    scope: Scope<'a>,
    /// Narrower lanes would not fill a vector.
    narrowest: Type,
    known: FxHashMap<Value, Width>,
}

impl<'a> Widths<'a> {
    pub fn new(scope: Scope<'a>, narrowest: Type) -> Widths<'a> {
        let narrowest = Type::int_of_bytes(narrowest.bytes().into()).unwrap_or(Type::I64);
        Widths { scope, narrowest, known: FxHashMap::default() }
    }

    /// Of an integer or a pointer.
    pub fn of(&mut self, function: &Function, value: Value) -> Width {
        if let Some(&width) = self.known.get(&value) {
            return width;
        }
        let own = function.ty(value).as_lane().unwrap_or(Type::I64);
        let width = if self.scope.is_fixed(function, value) {
            Some(Width {
                bounds: of_fixed(function, value, DEEPEST_FIXED),
                whole: Type::I8,
                least: Type::I8,
            })
        } else {
            self.of_node(function, value, own)
        };
        let mut width =
            width.unwrap_or(Width { bounds: Bounds::signed(own), whole: own, least: own });
        if !width.bounds.fits_signed(own) {
            width.bounds = Bounds::signed(own);
        }
        let whole = [lane_for(width.bounds), width.least, self.narrowest]
            .into_iter()
            .fold(width.whole, wider);
        width.whole = narrower(whole, own);
        self.known.insert(value, width);
        width
    }

    /// The narrowest lane in which two integers can be compared, and the numbers that they can be.
    pub fn of_pair(&mut self, function: &Function, pair: &[Value]) -> (Type, Bounds) {
        let [a, b] = [0, 1].map(|index| self.of(function, pair[index]));
        let bounds = a.bounds.union(b.bounds);
        (wider(wider(a.whole, b.whole), lane_for(bounds)), bounds)
    }

    /// For an idiom: a lane that is narrower than a node's, and holds the two as unsigned numbers.
    pub fn unsigned_lane(
        &mut self,
        function: &Function,
        node: &Node,
        pair: [Value; 2],
    ) -> Option<Type> {
        let (lane, bounds) = self.of_pair(function, &pair);
        let is_usable = pair.iter().all(|&it| self.scope.may_use(function, it));
        (is_usable && bounds.low >= 0 && lane.bits() < node.ty.bits()).then_some(lane)
    }

    fn of_node(&mut self, function: &Function, value: Value, own: Type) -> Option<Width> {
        let node = &function[value];
        if let Some((_, pair)) = idioms::recognize(function, node)
            && let Some(lane) = self.unsigned_lane(function, node, pair)
        {
            let bounds = Bounds { low: 0, ..self.of_pair(function, &pair).1 };
            return Some(Width { bounds, whole: lane, least: lane });
        }
        let from = node.args().first().map(|&operand| function.ty(operand));
        let narrow = |bounds| Some(Width { bounds, whole: Type::I8, least: Type::I8 });
        match node.op {
            Op::Param => {
                self.scope.counter(function, value).and_then(|_| narrow(Bounds::signed(own)))
            }
            Op::ZeroExtend if from == Some(Type::Bool) => narrow(Bounds { low: 0, high: 1 }),
            Op::SignExtend if from == Some(Type::Bool) => narrow(Bounds { low: -1, high: 0 }),
            Op::ZeroExtend | Op::SignExtend | Op::Truncate | Op::Neg | Op::Not => {
                let operand = self.of(function, node.arg(0));
                let Bounds { low, high } = operand.bounds;
                let bounds = match node.op {
                    Op::ZeroExtend if low < 0 => Bounds::unsigned(from?),
                    Op::Neg => Bounds { low: -high, high: -low },
                    Op::Not => Bounds { low: !high, high: !low },
                    _ => operand.bounds,
                };
                Some(Width { bounds, ..operand })
            }
            Op::Select => Some(self.of_selection(function, node)),
            Op::Add | Op::PtrAdd | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
                let [a, b] = [0, 1].map(|index| self.of(function, node.arg(index)));
                let bounds =
                    Bounds::of_result(node.op, a.bounds, b.bounds).unwrap_or(Bounds::signed(own));
                Some(Width {
                    bounds,
                    whole: wider(a.whole, b.whole),
                    least: wider(a.least, b.least),
                })
            }
            Op::Shl | Op::LShr | Op::AShr | Op::SDiv | Op::UDiv | Op::SRem | Op::URem => {
                self.by_constant(function, node)
            }
            _ => None,
        }
    }

    fn of_selection(&mut self, function: &Function, node: &Node) -> Width {
        let [a, b] = [1, 2].map(|index| self.of(function, node.arg(index)));
        let mut least = wider(a.least, b.least);
        // In the comparison's own lanes, the target may see a minimum, a maximum or a magnitude.
        let test = &function[node.arg(0)];
        if test.op.is_int_comparison() && test.args().iter().any(|arg| node.args().contains(arg)) {
            least = wider(least, self.of_pair(function, test.args()).0);
        }
        Width { bounds: a.bounds.union(b.bounds), whole: wider(a.whole, b.whole), least }
    }

    fn by_constant(&mut self, function: &Function, node: &Node) -> Option<Width> {
        let number = i128::from(function.as_signed(node.arg(1))?);
        let operand = self.of(function, node.arg(0));
        let Bounds { low, high } = operand.bounds;
        let is_signed = matches!(node.op, Op::Shl | Op::AShr | Op::SDiv | Op::SRem);
        if number < 0 || (low < 0 && !is_signed) {
            return None;
        }
        if node.op.is_division() {
            let divisors = Bounds { low: -number, high: number };
            let bounds = match node.op {
                Op::SDiv | Op::UDiv => Bounds { low: low / number, high: high / number },
                _ => Bounds { low: low.max(-number).min(0), high: number },
            };
            // No target multiplies bytes for their upper halves.
            let least = wider(wider(operand.whole, lane_for(divisors)), Type::I16);
            return Some(Width { bounds, whole: least, least });
        }
        let counted = LANES.into_iter().find(|lane| number < lane.bits().into())?;
        Some(match node.op {
            Op::Shl => Width {
                bounds: Bounds { low: low << number, high: high << number },
                least: wider(operand.least, counted),
                ..operand
            },
            _ => Width {
                bounds: Bounds { low: low >> number, high: high >> number },
                least: wider(operand.whole, counted),
                ..operand
            },
        })
    }
}

fn of_fixed(function: &Function, value: Value, depth: u32) -> Bounds {
    let node = &function[value];
    let all = Bounds::signed(node.ty.as_lane().unwrap_or(Type::I64));
    let operand = |index: usize| of_fixed(function, node.arg(index), depth - 1);
    match (function.as_signed(value), node.op) {
        (Some(number), _) => Bounds::between(number, number),
        (_, Op::SignExtend) => Bounds::signed(function.ty(node.arg(0))),
        (_, Op::Add | Op::Sub) if depth > 0 => Bounds::of_result(node.op, operand(0), operand(1))
            .filter(|it| it.is_within(all))
            .unwrap_or(all),
        _ if is_non_negative(function, value) => {
            Bounds { low: 0, high: possible_ones(function, value).into() }
        }
        _ => all,
    }
}
