//! Compiles the rewrite rules in `src/rules/*.rules` into one Rust function: a `match` on the
//! node's operation, and within each arm the rules in order, each a chain of nested tests.

mod expression;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use keel_ir::{Flags, Op};
use keel_rules::{NodeTerm, Rule, Term, TypeOf};

const RULES_FOLDER: &str = "src/rules";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={RULES_FOLDER}");
    let rules = keel_rules::read(Path::new(RULES_FOLDER)).unwrap_or_else(|error| panic!("{error}"));
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out_dir).join("rules.rs"), matcher(&rules))
}

fn matcher(rules: &[Rule]) -> String {
    let mut by_op: BTreeMap<Op, String> = BTreeMap::new();
    for rule in rules {
        for pattern in orderings(&rule.pattern) {
            *by_op.entry(pattern.op).or_default() += &rule_code(rule, &pattern);
        }
    }
    let (mut arms, mut functions) = (String::new(), String::new());
    for (op, code) in by_op {
        arms += &format!("        Op::{op:?} => rewrite_{}(r, node),\n", op.name());
        functions += &format!(
            "fn rewrite_{}(r: &mut impl Rewriter, node: &Node) -> Option<Value> {{\n",
            op.name()
        );
        functions +=
            &format!("    let limits = Limits::of(r.ty(node.arg(0)))?;\n{code}    None\n}}\n");
    }
    let head = "pub fn rewrite(r: &mut impl Rewriter, node: &Node) -> Option<Value>";
    format!("{head} {{\n    match node.op {{\n{arms}        _ => None,\n    }}\n}}\n{functions}")
}

/// The pattern with the operands of its commutative nodes in every order that can occur.
/// A constant is always on the right.
fn orderings(node: &NodeTerm) -> Vec<NodeTerm> {
    let mut variants = vec![node.clone()];
    for (index, operand) in node.operands.iter().enumerate() {
        let Term::Node(inner) = operand else { continue };
        let with_operand = |variant: &NodeTerm, inner: NodeTerm| {
            let mut variant = variant.clone();
            variant.operands[index] = Term::Node(Box::new(inner));
            variant
        };
        variants = variants
            .iter()
            .flat_map(|variant| {
                orderings(inner).into_iter().map(|inner| with_operand(variant, inner))
            })
            .collect();
    }
    if node.op.is_commutative()
        && !matches!(node.operands[1], Term::Constant(_) | Term::Literal(_))
        && node.operands[0] != node.operands[1]
    {
        let swap = |variant: &NodeTerm| NodeTerm {
            operands: variant.operands.iter().rev().cloned().collect(),
            ..variant.clone()
        };
        variants.extend(variants.iter().map(swap).collect::<Vec<_>>());
    }
    variants
}

fn rule_code(rule: &Rule, pattern: &NodeTerm) -> String {
    let mut code = RuleCode::default();
    code.match_node(pattern, "node");
    code.tests.extend(rule.guard.iter().map(expression::condition));
    code.tests.push(format!("r.allows({:?})", rule.name));
    let result = code.build(&rule.result, &TypeOf::Root);
    format!(
        "    if {} {{\n{}        return Some({result});\n    }}\n",
        code.tests.join("\n        && "),
        code.statements
    )
}

fn flags(node: &NodeTerm) -> String {
    let present =
        Flags::NAMED.iter().enumerate().filter(|(_, (flag, _))| node.flags.contains(*flag));
    let terms: String = present.map(|(index, _)| format!(" | Flags::NAMED[{index}].0")).collect();
    format!("Flags::NONE{terms}")
}

#[derive(Default)]
struct RuleCode {
    tests: Vec<String>,
    statements: String,
    bound: BTreeSet<String>,
    temporaries: usize,
}

impl RuleCode {
    fn fresh(&mut self) -> String {
        self.temporaries += 1;
        format!("t{}", self.temporaries)
    }

    /// Operations are tested before anything is bound, as most matches fail there.
    fn match_node(&mut self, pattern: &NodeTerm, node: &str) {
        if pattern.flags != Flags::NONE {
            self.tests.push(format!("{node}.flags().contains({})", flags(pattern)));
        }
        let mut operands: Vec<_> = pattern.operands.iter().enumerate().collect();
        operands.sort_by_key(|(_, operand)| !matches!(operand, Term::Node(_)));
        for (index, operand) in operands {
            self.match_value(operand, &format!("{node}.arg({index})"));
        }
    }

    fn match_value(&mut self, pattern: &Term, value: &str) {
        match pattern {
            Term::Variable(name) => self.bind(name, value),
            Term::Literal(number) => self.tests.push(format!("r.is_literal({value}, {number})")),
            Term::Constant(name) => {
                let both =
                    format!("Some(({}, {}))", expression::signed(name), expression::unsigned(name));
                self.tests.push(if self.bound.insert(name.clone()) {
                    format!("let {both} = r.number({value})")
                } else {
                    format!("r.number({value}) == {both}")
                });
            }
            Term::Computed(_) => unreachable!("only a result computes"),
            Term::Node(inner) => {
                let node = self.fresh();
                self.tests
                    .push(format!("let Some({node}) = r.node_if({value}, Op::{:?})", inner.op));
                inner.name.iter().for_each(|name| self.bind(name, value));
                self.match_node(inner, &node);
            }
        }
    }

    fn bind(&mut self, name: &str, value: &str) {
        let is_new = self.bound.insert(name.to_owned());
        let name = expression::value(name);
        self.tests.push(if is_new {
            format!("let {name} = {value}")
        } else {
            format!("{name} == {value}")
        });
    }

    /// Emits the statements that build a term of type `ty`, and gives the name of its value.
    fn build(&mut self, term: &Term, ty: &TypeOf) -> String {
        let constant =
            |number: String| format!("r.constant({}, {number})", expression::type_of(ty));
        let expression = match term {
            Term::Variable(name) => return expression::value(name),
            Term::Constant(_) => unreachable!("only a pattern names constants"),
            Term::Literal(number) => constant(number.to_string()),
            Term::Computed(number) => constant(expression::number(number)),
            Term::Node(node) => self.build_node(node, ty),
        };
        let name = self.fresh();
        self.statements += &format!("        let {name} = {expression};\n");
        name
    }

    fn build_node(&mut self, node: &NodeTerm, ty: &TypeOf) -> String {
        let build = |(index, term)| self.build(term, &node.operand_type(index, ty));
        let operands: Vec<String> = node.operands.iter().enumerate().map(build).collect();
        let (op, ty, operands) = (node.op, expression::type_of(ty), operands.join(", "));
        if op.is_conversion() && node.flags == Flags::NONE {
            return format!("r.convert(Op::{op:?}, {ty}, {operands})");
        }
        format!("r.make(Node::new(Op::{op:?}, {ty}, &[{operands}]).with_flags({}))", flags(node))
    }
}
