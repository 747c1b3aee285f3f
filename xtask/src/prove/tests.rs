//! The prover must refuse wrong rules, and give operations the meaning that `keel_ir::fold` does.

use std::time::Duration;

use keel_ir::{Flags, Op, Type, fold};
use keel_rules::Rule;
use rayon::prelude::*;

use super::claim::Fault::{self, Arithmetic, Poison, Types, Undefined, Value};
use super::operations::{self, Outcome};
use super::smt::{Script, Shifts, all, any, not};
use super::solver::{Answer, Solver};
use super::{complaints, read_rules};

const SOLVER: Solver = Solver { limit: Duration::from_secs(60) };

/// A rule, a part of it, what replaces that part, and the fault that comes of it.
const MUTATIONS: &[(&str, &str, &str, Fault)] = &[
    // Other constants.
    ("add_constants", "c + d", "c - d", Value),
    ("add_to_not", "c - 1", "c + 1", Value),
    ("urem_power", "uc - 1", "uc", Value),
    ("urem_small", "< uc", "<= uc", Value),
    ("shl_twice", "< bits", "<= bits", Poison),
    ("ashr_twice", "bits - 1", "bits", Poison),
    ("rotate_left", "uc == bits", "uc == bits - 1", Value),
    ("sle_max", "== max", "== min", Value),
    ("eq_zext", "uc >> width(x) == 0", "fits(c, x)", Value),
    ("select_mask", "-1", "1", Value),
    ("magnitude_negative", "flt", "fle", Value),
    // Dropped guards.
    ("add_constants_nsw", "if fits(c + d, x)", "", Poison),
    ("sub_constant_nsw", "if c != min", "", Poison),
    ("sdiv_non_negative", "non_negative(y) &&", "", Value),
    ("ashr_non_negative", "if non_negative", "if used_once", Value),
    ("uint_non_negative", "if non_negative(x)", "", Value),
    ("eq_null", "if non_null(p)", "", Value),
    ("lshr_undoes_shl", "if uk < bits", "", Arithmetic),
    ("udiv_power", "if is_power_of_two(uc)", "", Arithmetic),
    ("zext_undoes_trunc", "width(x) <= 64 &&", "", Arithmetic),
    ("eq_both_zext", "if same_type(x, y)", "", Types),
    ("ult_zext", "is_int(x) &&", "", Types),
    // Flags added to a result, or taken from a pattern.
    ("add_constants", "=> (add", "=> (add.nsw", Poison),
    ("sub_neg", "=> (add", "=> (add.nuw", Poison),
    ("mul_power_nsw", "two(c)", "two(uc)", Poison),
    ("udiv_power", "lshr", "lshr.exact", Poison),
    ("mul_undoes_sdiv", ".exact", "", Value),
    ("ashr_undoes_shl", ".nsw", "", Value),
    ("step_int_offset", ".nsw", "", Value),
    // Swapped operands.
    ("neg_sub", "(sub y x)", "(sub x y)", Value),
    ("not_slt", "(sle y x)", "(sle x y)", Value),
    ("select_not", "b y x", "b x y", Poison),
    ("eq_offset", "d - c", "c - d", Value),
];

const WRONG_RULES: &[(&str, Fault)] = &[
    ("r: (select b x 0) if is_pointer(root) => (and x (sext b))", Types),
    ("r: (select b x 0) if is_int(root) => (and x (sext b))", Poison),
    ("r: (neg x) => (sdiv x -1)", Undefined),
    ("r: (and 0 x) => (mul (udiv x x) 0)", Types),
    ("r: (mul x 0) => (mul (udiv x x) 0)", Undefined),
    ("r: (select b x (add x 0)) => (add.nsw (add.nsw x 1) -1)", Poison),
    ("r: (select 0 a@(add x y) x) => (sub a y)", Poison),
    ("r: (feq x x) => 1", Value),
    ("r: (sdiv x 2) => (ashr x 1)", Value),
    // Only at 64 bits, and then only in the compiled guard.
    ("r: (add x #c) if uc * uc == 0 => x", Arithmetic),
    ("r: (add x #c) if uc & 0xffffffff == 0 => x", Value),
];

fn complaints_about(text: &str) -> Vec<String> {
    let rule: Rule = text.parse().unwrap();
    complaints(SOLVER, &rule, &rule.instances()).unwrap()
}

#[test]
#[ignore = "needs z3, which `cargo xtask test` installs"]
fn wrong_rules_are_refuted() {
    let rules = read_rules().unwrap();
    let mutants = MUTATIONS.iter().map(|&(name, old, new, fault)| {
        let rule = rules.iter().find(|rule| rule.name == name).expect(name);
        assert_eq!(rule.text.matches(old).count(), 1, "`{old}` in {name}");
        (rule.text.replace(old, new), fault)
    });
    let others = WRONG_RULES.iter().map(|&(text, fault)| (text.to_owned(), fault));
    let wrong: Vec<(String, Fault)> = mutants.chain(others).collect();
    let missed = wrong.par_iter().filter_map(|(text, fault)| {
        let complaints = complaints_about(text).join("; ");
        (!complaints.contains(fault.describe())).then(|| format!("{text}: {complaints}\n"))
    });
    let missed: String = missed.collect();
    assert!(missed.is_empty(), "{missed}");
}

#[test]
#[ignore = "needs z3, which `cargo xtask test` installs"]
fn a_rule_that_never_applies_is_not_proved() {
    for text in [
        "r: (add x #c) if c > max => 7",
        "r: (shl x #k) if uk >= bits => 7",
        "r: (add (eq x y) z) => 7",
    ] {
        assert_eq!(complaints_about(text), ["it never applies"], "{text}");
    }
}

#[test]
#[ignore = "needs z3, which `cargo xtask test` installs"]
fn a_query_that_runs_out_of_time_is_no_proof() {
    let rule: Rule = "r: (add (mul (udiv x y) y) (urem x y)) => x".parse().unwrap();
    let widest = rule.instances().pop().unwrap();
    let complaints = complaints(Solver { limit: Duration::from_millis(200) }, &rule, &[widest]);
    assert_eq!(complaints.unwrap()[0], "no proof in time for i64 x, i64 y, giving i64");
}

/// `cargo xtask prove` takes the other typings too.
#[test]
#[ignore = "needs z3, which `cargo xtask test` installs"]
fn every_rule_holds_in_the_first_typing_that_it_applies_in() {
    read_rules().unwrap().par_iter().for_each(|rule| {
        let mut instances = rule.instances();
        // At one bit, too many wrong rules hold.
        instances.sort_by_key(|it| it.first_operand_type() == Type::Bool);
        let mut verdicts = instances.into_iter().map(|it| complaints(SOLVER, rule, &[it]).unwrap());
        let first = verdicts.find(|complaints| *complaints != ["it never applies"]);
        assert_eq!(first, Some(Vec::new()), "{}", rule.name);
    });
}

fn samples(ty: Type) -> Vec<u128> {
    let (sign, bits) = (fold::sign_bit(ty), u128::from(ty.bits()));
    let mut samples = vec![0, 1, 6, bits - 1, bits, sign - 1, sign, !0, !2, u128::MAX / 7];
    if ty.is_float() {
        samples.extend(fold::unary(
            Op::FloatConvert,
            Type::F32,
            ty,
            f32::INFINITY.to_bits().into(),
        ));
    }
    samples.iter().map(|sample| sample & ty.mask()).collect()
}

/// When the solver's outcome is not the one that folding gives.
fn disagreement(outcome: &Outcome, op: Op, flags: Flags, from: Type, operands: &[u128]) -> String {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let folded = match operands {
        [_] => fold::unary(op, from, outcome.ty, a),
        _ => fold::binary(op, from, a, b),
    };
    let runs = not(&outcome.undefined);
    not(&match folded {
        None if op.is_division() => outcome.undefined.clone(),
        Some(bits) if !fold::breaks_promise(op, flags, from, a, b) => {
            all(&[&runs, &not(&outcome.poison), &outcome.bits.is(bits as i128)])
        }
        _ => all(&[&runs, &outcome.poison]),
    })
}

/// Says whether the prover knows the operation.
fn compare_with_folding(op: Op, types: &[Type], to: Type) -> bool {
    let from = types[0];
    let operand_lists: Vec<Vec<u128>> = match types {
        [_] => samples(from).into_iter().map(|a| vec![a]).collect(),
        _ => samples(from)
            .into_iter()
            .flat_map(|a| samples(from).into_iter().map(move |b| vec![a, b]))
            .collect(),
    };
    let flags: &[Flags] = match op {
        Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Shl => {
            &[Flags::NONE, Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP]
        }
        Op::SDiv | Op::UDiv | Op::LShr | Op::AShr => &[Flags::NONE, Flags::EXACT],
        _ => &[Flags::NONE],
    };
    let (mut script, mut disagreements) = (Script::default(), Vec::new());
    for &flags in flags {
        for operands in &operand_lists {
            let constant = |(&ty, &bits): (&Type, &u128)| Outcome::constant(ty, bits as i128);
            let constants: Vec<Outcome> = types.iter().zip(operands).map(constant).collect();
            let Ok(outcome) = operations::apply(&mut script, op, flags, to, &constants) else {
                return false;
            };
            disagreements.push(disagreement(&outcome, op, flags, from, operands));
        }
    }
    let any_disagrees = any(&disagreements.iter().map(String::as_str).collect::<Vec<_>>());
    let answer = SOLVER.check(&script.assuming(&any_disagrees)).unwrap();
    assert_eq!(answer, Answer::Impossible, "{} of {types:?} to {to}", op.name());
    true
}

#[test]
#[ignore = "needs z3, which `cargo xtask test` installs"]
fn operations_mean_what_they_fold_to() {
    let mut typed = Vec::new();
    for &op in Op::ALL.iter().filter(|&&op| op != Op::Select) {
        for to in keel_rules::scalar_types() {
            typed
                .extend(keel_rules::operand_types(op, to).into_iter().map(|types| (op, types, to)));
        }
    }
    typed.retain(|(_, types, _)| matches!(types.len(), 1 | 2));
    let compared = typed.par_iter().filter(|(op, types, to)| compare_with_folding(*op, types, *to));
    assert!(compared.count() > 200);
}

#[test]
#[ignore = "needs z3, which `cargo xtask test` installs"]
fn the_forms_that_help_the_solver_mean_the_same() {
    let mut script = Script::new(Shifts::AsProducts);
    let [x, y] = ["x", "y"].map(|name| Outcome::defined(Type::I8, script.bits(name, 8)));
    let mut apply = |op, flags, ty, operands: &[Outcome]| {
        operations::apply(&mut script, op, flags, ty, operands).unwrap()
    };
    let shifted = apply(Op::Shl, Flags::NONE, Type::I8, &[x.clone(), y.clone()]);
    let sum = apply(Op::Add, Flags::NO_SIGNED_WRAP, Type::I8, &[x.clone(), y.clone()]);
    let extended = apply(Op::SignExtend, Flags::NONE, Type::I32, std::slice::from_ref(&sum));
    let differs = any(&[
        &shifted.bits.relation("distinct", &x.bits.binary("bvshl", &y.bits)),
        &all(&[&not(&extended.poison), &extended.bits.relation("distinct", &sum.bits.signed(32))]),
    ]);
    assert_eq!(SOLVER.check(&script.assuming(&differs)).unwrap(), Answer::Impossible);
}
