//! Compiles the rewrite rules in `src/rules/*.rules` into one Rust function: a `match` on the
//! node's operation, and within each arm the rules in order, each a chain of nested tests.

mod syntax;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use keel_ir::Op;
use syntax::{NodeTerm, Rule, Term};

const RULE_FILES: [&str; 5] = ["arithmetic", "bits", "comparisons", "conversions", "pointers"];

fn main() -> std::io::Result<()> {
    let mut source = String::new();
    for file in RULE_FILES {
        let path = format!("src/rules/{file}.rules");
        println!("cargo::rerun-if-changed={path}");
        source += &fs::read_to_string(path)?;
    }
    let rules = syntax::parse(&source);
    let mut names = BTreeSet::new();
    for rule in &rules {
        assert!(names.insert(&rule.name), "two rules are named {}", rule.name);
    }
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out_dir).join("all.rules"), source)?;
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
        functions += &format!(
            "    let Limits {{ bits, mask, min, max }} = Limits::of(r.ty(node.arg(0)))?;\n{code}    None\n}}\n"
        );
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
    code.tests.extend(rule.guard.iter().map(|guard| format!("({})", rust(guard))));
    code.tests.push(format!("r.allows({:?})", rule.name));
    let result = code.build(&rule.result, "node.ty");
    format!(
        "    if {} {{\n{}        return Some({result});\n    }}\n",
        code.tests.join("\n        && "),
        code.statements
    )
}

/// In a rule's Rust, `$name` is a method of the rewriter.
fn rust(expression: &str) -> String {
    expression.replace('$', "r.")
}

fn flags(node: &NodeTerm) -> String {
    let constant = |flag: &String| match flag.as_str() {
        "nsw" => " | Flags::NO_SIGNED_WRAP",
        "nuw" => " | Flags::NO_UNSIGNED_WRAP",
        "may_trap" => " | Flags::MAY_TRAP",
        "exact" => " | Flags::EXACT",
        other => panic!("unknown flag {other}"),
    };
    format!("Flags::NONE{}", node.flags.iter().map(constant).collect::<String>())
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
        if !pattern.flags.is_empty() {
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
            Term::Constant(name) if self.bound.insert(name.clone()) => {
                self.tests.push(format!("let Some(({name}, u{name})) = r.number({value})"))
            }
            Term::Constant(name) => {
                self.tests.push(format!("r.number({value}) == Some(({name}, u{name}))"))
            }
            Term::Computed(_) => panic!("a pattern cannot compute"),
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
        self.tests.push(if is_new {
            format!("let {name} = {value}")
        } else {
            format!("{name} == {value}")
        });
    }

    /// Emits the statements that build a term of type `ty`, and gives the name of its value.
    fn build(&mut self, term: &Term, ty: &str) -> String {
        let expression = match term {
            Term::Variable(name) => return name.clone(),
            Term::Constant(_) => panic!("a result writes a constant in braces"),
            Term::Literal(number) => format!("r.constant({ty}, {number})"),
            Term::Computed(expression) => {
                format!("r.constant({ty}, i128::from({}))", rust(expression))
            }
            Term::Node(node) => self.build_node(
                node,
                &node.like.as_ref().map_or(ty.to_owned(), |like| format!("r.ty({like})")),
            ),
        };
        let name = self.fresh();
        self.statements += &format!("        let {name} = {expression};\n");
        name
    }

    fn build_node(&mut self, node: &NodeTerm, ty: &str) -> String {
        let own_type =
            || node.operands.iter().find_map(evident_type).expect("an operand shows its type");
        let operand_type = |index: usize| match (node.op, index) {
            (Op::PtrAdd, 1) => "Type::I64".to_owned(),
            (Op::Select, 0) => "Type::Bool".to_owned(),
            (op, _) if op.is_comparison() || op.is_conversion() => own_type(),
            _ => ty.to_owned(),
        };
        let operands: Vec<String> = node
            .operands
            .iter()
            .enumerate()
            .map(|(index, term)| self.build(term, &operand_type(index)))
            .collect();
        if node.op.is_conversion() {
            return format!("r.convert(Op::{:?}, {ty}, {})", node.op, operands[0]);
        }
        format!(
            "r.make(Node::new(Op::{:?}, {ty}, &[{}]).with_flags({}))",
            node.op,
            operands.join(", "),
            flags(node)
        )
    }
}

/// The type of a result term, where its context does not decide it.
fn evident_type(term: &Term) -> Option<String> {
    match term {
        Term::Variable(name) => Some(format!("r.ty({name})")),
        Term::Node(node) if node.op.is_comparison() => Some("Type::Bool".to_owned()),
        Term::Node(node) if node.op.is_conversion() => {
            node.like.as_ref().map(|like| format!("r.ty({like})"))
        }
        Term::Node(node) => {
            node.operands.iter().skip(usize::from(node.op == Op::Select)).find_map(evident_type)
        }
        _ => None,
    }
}
