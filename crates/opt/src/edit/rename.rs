//! After blocks are copied, makes each state of the debug information name the copy of a value that
//! reaches it. Where copies meet and the code has no use for the value, it is lost.

use keel_ir::analysis::Cfg;
use keel_ir::debug::{Atom, Binding, Observer, Step, View};
use keel_ir::{BindingId, EntityRef, Function, Value, Variable};
use rustc_hash::FxHashMap;

pub struct Renaming {
    observer: Observer,
    /// By value: the variable that follows it and its copies.
    variables: Vec<Option<Variable>>,
    /// By binding: whether it names such a value.
    is_affected: Vec<bool>,
}

impl Renaming {
    /// `copies` are pairs of an original and a copy.
    pub fn new(
        function: &mut Function,
        cfg: &Cfg,
        copies: &[(Value, Value)],
        mut variable_of: impl FnMut(Value) -> Variable,
    ) -> Renaming {
        let mut is_copied = vec![false; function.value_count()];
        copies.iter().for_each(|(original, _)| is_copied[original.index()] = true);
        spell_out_dead_values(function, cfg, is_copied.clone());
        let mut variables = vec![None; function.value_count()];
        let mut observer = Observer::default();
        let mut is_affected = Vec::new();
        for binding in function.bindings.all.values() {
            let mut copied = values_in(binding).filter(|value| is_copied[value.index()]).peekable();
            is_affected.push(copied.peek().is_some());
            for original in copied {
                variables[original.index()].get_or_insert_with(|| {
                    let variable = variable_of(original);
                    observer.note_definition(function, variable, original);
                    variable
                });
            }
        }
        for &(original, copy) in copies {
            if let Some(variable) = variables[original.index()] {
                observer.note_definition(function, variable, copy);
            }
        }
        Renaming { observer, variables, is_affected }
    }

    /// `params` are those that the repair of SSA form has added.
    pub fn apply(self, function: &mut Function, cfg: &Cfg, params: &[(Variable, Value)]) {
        let Renaming { observer, variables, is_affected } = self;
        if !is_affected.contains(&true) {
            return;
        }
        let mut renamed = FxHashMap::default();
        observer.replay(function, cfg, params, |function, state, view| {
            let old = function.bindings.of(state?);
            if !old.iter().any(|id| is_affected[id.index()]) {
                return state;
            }
            let mut new = old.to_vec();
            new.retain_mut(|id| {
                let found = if is_affected[id.index()] {
                    rename(function, *id, (&variables, view), &mut renamed)
                } else {
                    Some(*id)
                };
                found.map(|found| *id = found).is_some()
            });
            Some(function.bindings.add_state(None, &new))
        });
    }
}

fn rename(
    function: &mut Function,
    id: BindingId,
    (variables, view): (&[Option<Variable>], &View),
    renamed: &mut FxHashMap<BindingId, BindingId>,
) -> Option<BindingId> {
    let binding = &function.bindings.all[id];
    let formula = binding.formula.map(|atom, ty, new| {
        let atom = match atom {
            Atom::Value(value) => match variables[value.index()] {
                Some(variable) => Atom::Value(view.value_of(variable)?),
                None => atom,
            },
            other => other,
        };
        new.push(Step::Push(atom, ty))
    })?;
    // Neighbouring states mostly agree, and can share one binding.
    let last = renamed.entry(id).or_insert(id);
    if function.bindings.all[*last].formula != formula {
        *last = function.bindings.all.push(Binding { formula, ..*binding });
    }
    Some(*last)
}

fn values_in(binding: &Binding) -> impl Iterator<Item = Value> {
    binding.formula.steps().iter().filter_map(|step| match *step {
        Step::Push(Atom::Value(value), _) => Some(value),
        _ => None,
    })
}

/// A dead node has no copies, so formulas must name its operands instead.
fn spell_out_dead_values(function: &mut Function, cfg: &Cfg, mut is_alive: Vec<bool>) {
    for &block in cfg.order() {
        let data = &function[block];
        data.params.iter().chain(&data.nodes).for_each(|value| is_alive[value.index()] = true);
    }
    for id in function.bindings.all.keys() {
        let binding = &function.bindings.all[id];
        if values_in(binding).any(|value| !is_alive[value.index()]) {
            let kept = |value: Value| is_alive[value.index()].then_some(value);
            let formula = function.restate(&binding.formula, kept, Some);
            function.bindings.all[id].formula = formula.unwrap_or_default();
        }
    }
}
