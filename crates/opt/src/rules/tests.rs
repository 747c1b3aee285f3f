//! Holds the compiled rules, which the prover does not see, to the IR's meaning, as `keel_ir::fold`
//! computes it.
//!
//! Each pattern is built in each of its types; whenever the rule fires, both sides run. Bytes take
//! every value while the combinations stay below a limit, and other operands take telling values.

use std::path::Path;

use keel_ir::{
    Block, EntityRef, Flags, Function, Location, Node, Op, SignatureId, Symbol, Type, Value, fold,
};
use keel_rules::{Instance, Leaf, Rule, Typed, TypedNode};
use rayon::prelude::*;

use super::{Rewriter, rewrite};

const MOST_COMBINATIONS: usize = 1 << 16;
/// Masks on the inputs let the guards that ask for known bits pass.
const INPUT_MASKS: [[u128; 2]; 3] = [[u128::MAX; 2], [0x0f, 0x7f00], [0x70, 0x0f]];

fn telling_values(ty: Type) -> Vec<u128> {
    let (top, bits) = (fold::sign_bit(ty), u128::from(ty.bits()));
    let small = [0, 1, 2, 3, 4, bits - 1, bits, 0x0f, 0x7f, 0x80, 0xff, 0x5a5a];
    let mut values: Vec<u128> = small
        .into_iter()
        .chain([top - 1, top, top + 1, !0, !1, !0x7f])
        .map(|value| value & ty.mask())
        .collect();
    values.sort_unstable();
    values.dedup();
    values
}

/// Whole bytes for as many leaves as the limit allows, inputs before constants.
fn domains(leaves: &[Leaf]) -> Vec<Vec<u128>> {
    let mut domains: Vec<Vec<u128>> = leaves.iter().map(|leaf| telling_values(leaf.ty)).collect();
    for index in (0..leaves.len()).filter(|&index| leaves[index].ty == Type::I8) {
        if domains.iter().map(Vec::len).product::<usize>() / domains[index].len() * 256
            <= MOST_COMBINATIONS
        {
            domains[index] = (0..256).collect();
        }
    }
    domains
}

/// Calls `visit` with each choice of values for the leaves in `indices`.
fn for_each_choice(
    domains: &[Vec<u128>],
    indices: &[usize],
    values: &mut [u128],
    visit: &mut dyn FnMut(&mut [u128]),
) {
    let Some((&index, rest)) = indices.split_first() else { return visit(values) };
    for &value in &domains[index] {
        values[index] = value;
        for_each_choice(domains, rest, values, visit);
    }
}

/// Applies only the rule under test, and leaves its result as written.
struct Bench<'a> {
    function: Function,
    rule: &'a str,
}

impl Bench<'_> {
    fn build(&mut self, typed: &Typed, leaves: &[Value]) -> Value {
        match typed {
            Typed::Leaf(index) => leaves[*index],
            Typed::Literal(ty, number) => self.function.int(*ty, *number),
            Typed::Node(node) => self.build_node(node, leaves),
        }
    }

    fn build_node(&mut self, typed: &TypedNode, leaves: &[Value]) -> Value {
        let operands: Vec<Value> =
            typed.operands.iter().map(|operand| self.build(operand, leaves)).collect();
        let node = Node::new(typed.op, typed.ty, &operands).with_flags(typed.flags);
        // A pattern that repeats a node means the same node.
        let existing = self.function.all_values().find(|&value| self.function[value] == node);
        existing.unwrap_or_else(|| self.make(node))
    }

    fn leaf(&mut self, index: usize, leaf: &Leaf, constant: u128, mask: u128) -> Value {
        if leaf.is_constant {
            return self.function.constant(leaf.ty, constant);
        }
        let input = self.make(Node::new(Op::Param, leaf.ty, &[]).with_data(index as u32));
        if mask == u128::MAX || !leaf.ty.is_int() {
            return input;
        }
        let mask = self.function.constant(leaf.ty, mask);
        self.make(Node::new(Op::And, leaf.ty, &[input, mask]))
    }

    /// `None` for poison or a trap.
    fn evaluate(&self, value: Value, inputs: &[u128]) -> Option<u128> {
        let node = &self.function[value];
        let operand = |index: usize| self.evaluate(node.arg(index), inputs);
        match node.op {
            Op::Constant => Some(node.bits()),
            Op::Param => Some(inputs[node.data as usize])
                .filter(|&input| input != 0 || !self.non_null(value)),
            Op::Select => operand(if operand(0)? != 0 { 1 } else { 2 }),
            op => {
                let (ty, a) = (self.ty(node.arg(0)), operand(0)?);
                let b = if node.args().len() == 2 { Some(operand(1)?) } else { None };
                let result = b.map_or_else(
                    || fold::unary(op, ty, node.ty, a),
                    |b| fold::binary(op, ty, a, b),
                );
                result.filter(|_| {
                    node.flags() == Flags::NONE
                        || !fold::breaks_promise(op, node.flags(), ty, a, b.unwrap_or(0))
                })
            }
        }
    }
}

impl Rewriter for Bench<'_> {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn make(&mut self, node: Node) -> Value {
        if let ([a, b], false) = (node.args(), node.op == Op::PtrAdd) {
            assert_eq!(
                self.ty(*a),
                self.ty(*b),
                "{} builds a {:?} of mixed types",
                self.rule,
                node.op
            );
        }
        self.function.create(Block::ENTRY, node, Location::default())
    }

    fn allows(&mut self, rule: &'static str) -> bool {
        rule == self.rule
    }

    /// What the masks on the inputs show, through one sum.
    fn ones(&self, value: Value) -> i128 {
        let node = &self.function[value];
        let all = node.ty.mask() as i128;
        match node.op {
            Op::Constant => node.bits() as i128,
            Op::And => self.ones(node.arg(0)) & self.ones(node.arg(1)),
            Op::Add => {
                let bound = self.ones(node.arg(0)) + self.ones(node.arg(1));
                all & u128::MAX.unbounded_shr(bound.leading_zeros()) as i128
            }
            _ => all,
        }
    }

    fn non_negative(&self, value: Value) -> bool {
        self.ones(value) < fold::sign_bit(self.ty(value)) as i128
    }

    fn non_null(&self, pointer: Value) -> bool {
        self.rule.ends_with("_null") && self.ty(pointer) == Type::Ptr
    }

    fn has(&self, _: Op) -> bool {
        true
    }

    fn used_once(&self, _: Value) -> bool {
        true
    }
}

/// Returns how many results were compared.
fn check_instance(rule: &Rule, instance: &Instance, masks: [u128; 2]) -> usize {
    let leaves = &instance.leaves;
    let domains = domains(leaves);
    let (constants, inputs): (Vec<usize>, Vec<usize>) =
        (0..leaves.len()).partition(|&index| leaves[index].is_constant);
    let mut compared = 0;
    for_each_choice(&domains, &constants, &mut vec![0; leaves.len()], &mut |values| {
        let mut bench = Bench {
            function: Function::new(Symbol::new(0), SignatureId::new(0)),
            rule: &rule.name,
        };
        let built: Vec<Value> = (0..leaves.len())
            .map(|index| bench.leaf(index, &leaves[index], values[index], masks[index % 2]))
            .collect();
        let before = bench.build_node(&instance.root, &built);
        let node = bench.function[before];
        let Some(after) = rewrite(&mut bench, &node) else { return };
        assert_eq!(bench.ty(after), node.ty, "{} changes the type", rule.name);
        for_each_choice(&domains, &inputs, values, &mut |values| {
            if let Some(expected) = bench.evaluate(before, values) {
                compared += 1;
                assert_eq!(
                    bench.evaluate(after, values),
                    Some(expected),
                    "{} on {values:x?} in {}",
                    rule.name,
                    node.ty
                );
            }
        });
    });
    compared
}

#[test]
fn every_rule_fires_and_keeps_the_meaning() {
    let rules = keel_rules::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rules")).unwrap();
    rules.par_iter().for_each(|rule| {
        let asks_for_bits = rule.text.contains("ones(") || rule.text.contains("non_negative(");
        let mut compared = 0;
        for instance in rule.instances() {
            for &masks in &INPUT_MASKS[..if asks_for_bits { INPUT_MASKS.len() } else { 1 }] {
                compared += check_instance(rule, &instance, masks);
            }
        }
        assert!(compared > 0, "{} never fired", rule.name);
    });
}
