//! Translates a rule, in one of its typings, into the ways in which it could be wrong.

use std::collections::BTreeMap;

use anyhow::Result;
use keel_ir::{Flags, Type};
use keel_rules::{Instance, NodeTerm, Rule, Term, TypeOf, Typed, TypedNode};

use super::operations::{self, Outcome};
use super::smt::{Bits, Script, Shifts, all, any, not};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Arithmetic,
    Types,
    Undefined,
    Poison,
    Value,
}

impl Fault {
    pub fn describe(self) -> &'static str {
        match self {
            Fault::Arithmetic => "an expression overflows, or has an operand out of range",
            Fault::Types => "the result is ill-typed",
            Fault::Undefined => "the result adds undefined behaviour",
            Fault::Poison => "the result adds poison",
            Fault::Value => "the result has another value",
        }
    }
}

/// The rule is a refinement if none of the faults' conditions can hold.
pub struct Claim {
    pub script: Script,
    /// When the rule applies to a value that is neither poison nor undefined.
    pub matters: String,
    pub faults: Vec<(Fault, String)>,
    /// The pattern's variables and named constants.
    pub leaves: Vec<Bits>,
}

impl Claim {
    pub fn of(rule: &Rule, instance: &Instance, shifts: Shifts) -> Result<Claim> {
        let mut translator = Translator::new(instance, shifts);
        let before = translator.pattern(&instance.root, instance)?;
        let guard = rule.guard.as_ref().map_or(all(&[]), |guard| translator.condition(guard));
        let after = translator.only_if(&guard, |this| this.result(&rule.result, &TypeOf::Root))?;

        let runs = all(&[&guard, &not(&before.undefined)]);
        let matters = all(&[&runs, &not(&before.poison)]);
        let arithmetic: Vec<&str> = translator.bad_arithmetic.iter().map(String::as_str).collect();
        let mut faults = vec![(Fault::Arithmetic, any(&arithmetic))];
        match after {
            None => faults.push((Fault::Types, guard)),
            Some(after) => faults.extend([
                (Fault::Undefined, all(&[&runs, &after.undefined])),
                (Fault::Poison, all(&[&matters, &after.poison])),
                (Fault::Value, all(&[&matters, &before.bits.relation("distinct", &after.bits)])),
            ]),
        }
        let leaves = instance.leaves.iter().map(|leaf| translator.values[&leaf.name].bits.clone());
        Ok(Claim { leaves: leaves.collect(), script: translator.script, matters, faults })
    }

    pub fn any_fault(&self) -> String {
        any(&self.faults.iter().map(|(_, condition)| &**condition).collect::<Vec<_>>())
    }
}

pub struct Translator {
    pub script: Script,
    /// What the pattern names.
    pub values: BTreeMap<String, Outcome>,
    pub first_operand_type: Type,
    root_type: Type,
    /// When the compiled rule gets as far as what is being translated.
    reached: String,
    bad_arithmetic: Vec<String>,
}

impl Translator {
    fn new(instance: &Instance, shifts: Shifts) -> Translator {
        let (mut script, mut values) = (Script::new(shifts), BTreeMap::new());
        for leaf in &instance.leaves {
            let mut value = Outcome::defined(leaf.ty, script.bits(&leaf.name, leaf.ty.bits()));
            if !leaf.is_constant {
                value.poison = script.truth(&format!("{} is poison", leaf.name));
            }
            values.insert(leaf.name.clone(), value);
        }
        Translator {
            script,
            values,
            first_operand_type: instance.first_operand_type(),
            root_type: instance.root.ty,
            reached: all(&[]),
            bad_arithmetic: Vec::new(),
        }
    }

    pub fn type_of(&self, ty: &TypeOf) -> Type {
        match ty {
            TypeOf::Root => self.root_type,
            TypeOf::Variable(name) => self.values[name].ty,
            TypeOf::Fixed(ty) => *ty,
        }
    }

    /// Notes what the arithmetic at hand needs.
    pub fn require(&mut self, condition: &str) {
        self.bad_arithmetic.push(all(&[&self.reached, &not(condition)]));
    }

    /// Translates what the compiled rule computes only under a condition.
    pub fn only_if<T>(&mut self, condition: &str, translate: impl FnOnce(&mut Self) -> T) -> T {
        let inner = all(&[&self.reached, condition]);
        let outer = std::mem::replace(&mut self.reached, inner);
        let translated = translate(self);
        self.reached = outer;
        translated
    }

    fn pattern(&mut self, node: &TypedNode, instance: &Instance) -> Result<Outcome> {
        let operand = |operand: &Typed| match operand {
            Typed::Leaf(index) => Ok(self.values[&instance.leaves[*index].name].clone()),
            Typed::Literal(ty, number) => Ok(Outcome::constant(*ty, (*number).into())),
            Typed::Node(inner) => self.pattern(inner, instance),
        };
        let operands: Vec<Outcome> = node.operands.iter().map(operand).collect::<Result<_>>()?;
        let mut outcome =
            operations::apply(&mut self.script, node.op, node.flags, node.ty, &operands)?;
        if let Some(name) = &node.name {
            // The result may reuse this node, with flags that the pattern does not mention.
            let breaks_other_promise = self.script.truth(&format!("{name} is poison"));
            outcome.poison = any(&[&outcome.poison, &breaks_other_promise]);
            self.values.insert(name.clone(), outcome.clone());
        }
        Ok(outcome)
    }

    /// `None` if it is ill-typed.
    fn result(&mut self, term: &Term, wanted: &TypeOf) -> Result<Option<Outcome>> {
        let ty = self.type_of(wanted);
        Ok(match term {
            Term::Variable(name) => Some(self.values[name].clone()).filter(|value| value.ty == ty),
            Term::Constant(_) => unreachable!("only a pattern names constants"),
            Term::Literal(number) => Some(Outcome::constant(ty, (*number).into())),
            Term::Computed(number) => Some(Outcome::defined(ty, self.constant(number, ty))),
            Term::Node(node) => self.result_node(node, wanted)?,
        })
    }

    fn result_node(&mut self, node: &NodeTerm, wanted: &TypeOf) -> Result<Option<Outcome>> {
        let mut operands = Vec::new();
        for (index, operand) in node.operands.iter().enumerate() {
            let Some(operand) = self.result(operand, &node.operand_type(index, wanted))? else {
                return Ok(None);
            };
            operands.push(operand);
        }
        let (mut op, ty) = (node.op, self.type_of(wanted));
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        if op.is_conversion() && node.flags == Flags::NONE {
            let Some(needed) = keel_rules::conversion(op, types[0], ty) else {
                return Ok(operands.pop());
            };
            op = needed;
        }
        if !keel_rules::is_well_typed(op, &types, ty) {
            return Ok(None);
        }
        operations::apply(&mut self.script, op, node.flags, ty, &operands).map(Some)
    }
}
