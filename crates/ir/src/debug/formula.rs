//! Short computations in postfix order, by which a debugger works out a value that the code does
//! not hold: one that is dead, folded into an instruction, or not yet computed.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Atom;
use crate::{EntityRef, Function, Op, Type, Value};

/// A longer formula takes more room than its value is worth.
const MOST_STEPS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step<A> {
    Push(A, Type),
    /// An integer operation on one or two operands, of which the first has this type.
    Apply(Op, Type),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Formula<A>(SmallVec<[Step<A>; 1]>);

impl<A> Default for Formula<A> {
    fn default() -> Self {
        Formula(SmallVec::new())
    }
}

impl<A: Copy> Formula<A> {
    pub fn of(atom: A, ty: Type) -> Self {
        Formula(SmallVec::from_buf([Step::Push(atom, ty)]))
    }

    pub fn steps(&self) -> &[Step<A>] {
        &self.0
    }

    pub(crate) fn atoms_mut(&mut self) -> impl Iterator<Item = &mut A> {
        self.0.iter_mut().filter_map(|step| match step {
            Step::Push(atom, _) => Some(atom),
            Step::Apply(..) => None,
        })
    }

    pub fn push(&mut self, step: Step<A>) -> Option<()> {
        (self.0.len() < MOST_STEPS).then(|| self.0.push(step))
    }

    /// The same computation, with what `replace` adds in place of each atom.
    pub fn map<B: Copy>(
        &self,
        mut replace: impl FnMut(A, Type, &mut Formula<B>) -> Option<()>,
    ) -> Option<Formula<B>> {
        let mut new = Formula::default();
        for &step in self.steps() {
            match step {
                Step::Push(atom, ty) => replace(atom, ty, &mut new)?,
                Step::Apply(op, ty) => new.push(Step::Apply(op, ty))?,
            }
        }
        Some(new)
    }

    /// Adds the steps that give `value`, computing it from its operands if `find` has no atom for it.
    pub fn push_value(
        &mut self,
        function: &Function,
        value: Value,
        find: &mut impl FnMut(Value) -> Option<A>,
    ) -> Option<()> {
        self.push_within(function, value, find, MOST_STEPS)
    }

    fn push_within(
        &mut self,
        function: &Function,
        value: Value,
        find: &mut impl FnMut(Value) -> Option<A>,
        depth: usize,
    ) -> Option<()> {
        let value = function.resolve(value);
        let node = &function[value];
        if let Some(atom) = find(value) {
            return self.push(Step::Push(atom, node.ty));
        }
        let is_word = |ty: Type| !ty.is_in_float_register() && ty.bits() <= 64;
        let first = function.ty(*node.args().first().filter(|_| is_computable(node.op))?);
        let depth = depth.checked_sub(1).filter(|_| is_word(node.ty) && is_word(first))?;
        node.args().iter().try_for_each(|&arg| self.push_within(function, arg, find, depth))?;
        self.push(Step::Apply(node.op, first))
    }
}

impl Function {
    /// By value: whether some binding could be worked out from it.
    pub fn observed_values(&self) -> Vec<bool> {
        let steps = self.bindings.all.values().flat_map(|binding| binding.formula.steps());
        let named = |step: &Step<Atom>| match *step {
            Step::Push(Atom::Value(value), _) => Some(value),
            _ => None,
        };
        let mut pending: Vec<Value> = steps.filter_map(named).collect();
        let mut is_observed = vec![false; self.value_count()];
        while let Some(value) = pending.pop().map(|value| self.resolve(value)) {
            let is_new = !std::mem::replace(&mut is_observed[value.index()], true);
            if is_new && is_computable(self[value].op) {
                pending.extend(self[value].args());
            }
        }
        is_observed
    }
}

fn is_computable(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | PtrAdd | And | Or | Xor | Shl | LShr | AShr | Neg | Not)
        || matches!(op, ZeroExtend | SignExtend | Truncate | Bitcast | Eq | Ne | SLt | SLe)
}
