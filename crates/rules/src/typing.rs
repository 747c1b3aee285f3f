//! The types in which a pattern can match, and those that a result's terms then take.

use keel_ir::{
    Arity, Block, Flags, Function, Location, Module, Node, Op, Signature, SymbolKind, Type, verify,
};

use crate::{NodeTerm, Rule, Term, TypeOf};

/// The widest constant that a rule can read, and the widest first operand of a node that it matches.
pub const WIDEST_OPERAND: u32 = 64;

/// A rule's pattern with a scalar type for each term.
#[derive(Clone, Debug)]
pub struct Instance {
    pub root: TypedNode,
    pub leaves: Vec<Leaf>,
}

/// A variable or a named constant.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub name: String,
    pub ty: Type,
    pub is_constant: bool,
}

#[derive(Clone, Debug)]
pub enum Typed {
    /// An index into [`Instance::leaves`].
    Leaf(usize),
    Literal(Type, i64),
    Node(TypedNode),
}

#[derive(Clone, Debug)]
pub struct TypedNode {
    pub name: Option<String>,
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub operands: Vec<Typed>,
}

impl Instance {
    /// The type that `bits`, `mask`, `min` and `max` describe.
    pub fn first_operand_type(&self) -> Type {
        match &self.root.operands[0] {
            Typed::Leaf(index) => self.leaves[*index].ty,
            Typed::Literal(ty, _) => *ty,
            Typed::Node(node) => node.ty,
        }
    }
}

impl Rule {
    /// Every typing in which the pattern can match, narrow integers first.
    pub fn instances(&self) -> Vec<Instance> {
        let mut all: Vec<Instance> =
            scalar_types().flat_map(|ty| node_typings(&self.pattern, ty, &[])).collect();
        all.retain(|instance| instance.first_operand_type().bits() <= WIDEST_OPERAND);
        all
    }
}

pub fn scalar_types() -> impl Iterator<Item = Type> {
    Type::ALL.into_iter().filter(|ty| ty.bits() > 0)
}

/// Each list of operand types with which an operation can give `result`.
pub fn operand_types(op: Op, result: Type) -> Vec<Vec<Type>> {
    let Arity::Fixed(count) = op.arity() else { return Vec::new() };
    let mut lists: Vec<Vec<Type>> = scalar_types()
        .map(|own| (0..count.into()).map(|index| fixed_type(op, index).unwrap_or(own)).collect())
        .collect();
    lists.retain(|operands| is_well_typed(op, operands, result));
    lists
}

/// Of an operand that has the same type in every node of its operation.
fn fixed_type(op: Op, index: usize) -> Option<Type> {
    match (op, index) {
        (Op::PtrAdd, 1) => Some(Type::I64),
        (Op::Select, 0) => Some(Type::Bool),
        _ => None,
    }
}

/// Asks the verifier, about a function of this one node.
pub fn is_well_typed(op: Op, operands: &[Type], result: Type) -> bool {
    let mut module = Module::default();
    let symbol = module.declare("f", SymbolKind::Function);
    let mut function = Function::new(symbol, module.add_signature(Signature::default()));
    let operands: Vec<_> = operands.iter().map(|&ty| function.constant(ty, 0)).collect();
    let value =
        function.create(Block::ENTRY, Node::new(op, result, &operands), Location::default());
    function[Block::ENTRY].nodes.push(value);
    let end = Node::new(Op::Unreachable, Type::Void, &[]);
    function.terminate(Block::ENTRY, end, [], Location::default());
    verify::function(&module, &function).is_ok()
}

/// Every way to give a node the type `ty`, given the leaves that have theirs.
fn node_typings(node: &NodeTerm, ty: Type, leaves: &[Leaf]) -> Vec<Instance> {
    let NodeTerm { name, op, flags, .. } = node.clone();
    let root = TypedNode { name, op, flags, ty, operands: Vec::new() };
    let mut all = Vec::new();
    for types in operand_types(op, ty) {
        let mut partial = vec![Instance { root: root.clone(), leaves: leaves.to_vec() }];
        for (operand, ty) in node.operands.iter().zip(types) {
            partial = partial.into_iter().flat_map(|it| with_operand(it, operand, ty)).collect();
        }
        all.extend(partial);
    }
    all
}

/// Every way to add an operand of the type `ty` to the root of `partial`.
fn with_operand(mut partial: Instance, operand: &Term, ty: Type) -> Vec<Instance> {
    let is_readable = !ty.is_float() && ty.bits() <= WIDEST_OPERAND;
    let typed = match operand {
        Term::Node(node) => {
            let attach = |inner: Instance| {
                let mut root = partial.root.clone();
                root.operands.push(Typed::Node(inner.root));
                Instance { root, leaves: inner.leaves }
            };
            return node_typings(node, ty, &partial.leaves).into_iter().map(attach).collect();
        }
        Term::Literal(number) if *number == 0 || is_readable => Typed::Literal(ty, *number),
        Term::Literal(_) | Term::Computed(_) => return Vec::new(),
        Term::Constant(_) if !is_readable => return Vec::new(),
        Term::Variable(name) | Term::Constant(name) => {
            match partial.leaves.iter().position(|leaf| leaf.name == *name) {
                Some(index) if partial.leaves[index].ty == ty => Typed::Leaf(index),
                Some(_) => return Vec::new(),
                None => {
                    let is_constant = matches!(operand, Term::Constant(_));
                    partial.leaves.push(Leaf { name: name.clone(), ty, is_constant });
                    Typed::Leaf(partial.leaves.len() - 1)
                }
            }
        }
    };
    partial.root.operands.push(typed);
    vec![partial]
}

impl NodeTerm {
    /// The type of an operand in a result, where this node has the type `own`.
    pub fn operand_type(&self, index: usize, own: &TypeOf) -> TypeOf {
        match fixed_type(self.op, index) {
            Some(ty) => TypeOf::Fixed(ty),
            None if self.changes_type() => self.evident_operand_type().expect("the parser checked"),
            None => own.clone(),
        }
    }

    pub(crate) fn changes_type(&self) -> bool {
        self.op.is_comparison() || self.op.is_conversion()
    }

    /// The type that the operation is applied to, if an operand shows it.
    pub(crate) fn evident_operand_type(&self) -> Option<TypeOf> {
        self.operands.iter().enumerate().find_map(|(index, operand)| match operand {
            _ if fixed_type(self.op, index).is_some() => None,
            Term::Variable(name) => Some(TypeOf::Variable(name.clone())),
            Term::Node(node) if node.op.is_comparison() => Some(TypeOf::Fixed(Type::Bool)),
            Term::Node(node) if !node.op.is_conversion() => node.evident_operand_type(),
            _ => None,
        })
    }
}

/// What a conversion in a result becomes: nothing between equal types, and a truncation where an
/// extension would narrow.
#[inline]
pub fn conversion(op: Op, from: Type, to: Type) -> Option<Op> {
    let narrows = matches!(op, Op::ZeroExtend | Op::SignExtend) && to.bits() < from.bits();
    (from != to).then_some(if narrows { Op::Truncate } else { op })
}
