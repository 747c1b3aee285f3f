//! Which locals a part of the tree mentions, and which of those it assigns to.

use std::collections::BTreeMap;

use crate::ast::{
    Definition, ExprId, ExprKind, Function, GlobalId, InitId, LocalId, Primitive, StmtId, StmtKind,
    Unit,
};
use crate::types::{Length, Type, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    Named,
    Assigned,
}

#[derive(Clone, Copy)]
pub enum Part {
    Expr(ExprId),
    Stmt(StmtId),
    /// What an inner function needs from outside it.
    Captures(GlobalId),
}

impl Function {
    /// Its statements, and what it must hand to its nested functions.
    pub fn parts<'u>(&'u self, unit: &'u Unit) -> impl Iterator<Item = Part> + 'u {
        let statements = unit.stmt_lists[self.body].iter().map(|&it| Part::Stmt(it));
        statements.chain(self.nest.functions.iter().map(|&it| Part::Captures(it)))
    }
}

pub fn mentions(unit: &Unit, parts: impl IntoIterator<Item = Part>) -> BTreeMap<LocalId, Mention> {
    walk(unit, parts, |_| {})
}

/// An expression, and all that lie within it.
pub fn subexpressions(unit: &Unit, expr: ExprId) -> Vec<ExprId> {
    expressions_in(unit, [Part::Expr(expr)])
}

pub fn expressions_in(unit: &Unit, parts: impl IntoIterator<Item = Part>) -> Vec<ExprId> {
    let mut all = Vec::new();
    walk(unit, parts, |expr| all.push(expr));
    all
}

fn walk(
    unit: &Unit,
    parts: impl IntoIterator<Item = Part>,
    mut visit: impl FnMut(ExprId),
) -> BTreeMap<LocalId, Mention> {
    let mut walk = Walk { unit, waiting: parts.into_iter().collect(), found: BTreeMap::new() };
    while let Some(part) = walk.waiting.pop() {
        match part {
            Part::Expr(expr) => {
                visit(expr);
                walk.expr(expr)
            }
            Part::Stmt(statement) => walk.statement(statement),
            Part::Captures(function) => walk.captures(function),
        }
    }
    walk.found
}

struct Walk<'u> {
    unit: &'u Unit,
    waiting: Vec<Part>,
    found: BTreeMap<LocalId, Mention>,
}

impl Walk<'_> {
    fn exprs(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        self.waiting.extend(exprs.into_iter().map(Part::Expr));
    }

    fn statements(&mut self, statements: impl IntoIterator<Item = StmtId>) {
        self.waiting.extend(statements.into_iter().map(Part::Stmt));
    }

    fn local(&mut self, local: LocalId) {
        self.found.entry(local).or_insert(Mention::Named);
    }

    fn target(&mut self, target: ExprId) {
        if let ExprKind::Local(local) = self.unit.exprs[target].kind {
            self.found.insert(local, Mention::Assigned);
        }
        self.exprs([target]);
    }

    /// Lowering and debuggers read the sizes of variable types from the locals that hold them.
    fn sizes(&mut self, mut ty: Type) {
        let types = &self.unit.types;
        while types.is_variably_modified(ty) {
            types.size_holder(ty).into_iter().for_each(|holder| self.local(holder));
            ty = match types.kind(ty) {
                TypeKind::Array(element, Length::Variable(holder)) => {
                    self.local(holder);
                    element
                }
                TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => inner,
                _ => return,
            };
        }
    }

    fn captures(&mut self, function: GlobalId) {
        if let Definition::Function(body) = &self.unit.globals[function].definition {
            for capture in body.environment.iter().flat_map(|it| &it.captures) {
                self.local(capture.local);
            }
        }
    }

    fn initializer(&mut self, id: InitId) {
        let initializer = &self.unit.initializers[id];
        self.exprs(initializer.shared.iter().copied());
        self.exprs(initializer.items.iter().filter_map(|item| item.value));
    }

    fn expr(&mut self, id: ExprId) {
        use ExprKind::*;
        let unit = self.unit;
        self.sizes(unit.exprs[id].ty);
        match unit.exprs[id].kind {
            Constant(_) | String(_) | LabelAddress(_) | Bound(_) => {}
            Global(global) => {
                unit.globals[global].chain.into_iter().for_each(|it| self.local(it.local))
            }
            Local(local) => self.local(local),
            CompoundLiteral(_, initializer) => self.initializer(initializer),
            Deref(a) | Member(a, _) | Address(a) | Convert(a) | Reinterpret(a) => self.exprs([a]),
            Unary(_, _, a) | Not(a) => self.exprs([a]),
            Element(a, b) | Binary(_, _, a, b) | And(a, b) | Or(a, b) | Comma(a, b) | Let(a, b) => {
                self.exprs([a, b])
            }
            Compare { left, right, .. } => self.exprs([left, right]),
            Conditional(a, b, c) => self.exprs([a, b, c]),
            Assign(target, value) | Update { target, result: value, .. } => {
                self.target(target);
                self.exprs([value]);
            }
            Call(callee, list) => self.exprs(unit.expr_lists[list].iter().copied().chain([callee])),
            Primitive(primitive, list) => {
                if let self::Primitive::Capture(function) = primitive {
                    self.captures(function);
                }
                self.exprs(unit.expr_lists[list].iter().copied());
            }
            Compose(list) | Vector(_, list) => self.exprs(unit.expr_lists[list].iter().copied()),
            Statements(list, value) => {
                self.statements(unit.stmt_lists[list].iter().copied());
                self.exprs(value);
            }
        }
    }

    fn declaration(&mut self, local: LocalId) {
        self.sizes(self.unit.locals[local].ty);
        self.exprs(self.unit.locals[local].cleanup);
    }

    fn statement(&mut self, id: StmtId) {
        use StmtKind::*;
        let unit = self.unit;
        match unit.stmts[id].kind {
            DeclareStatic(_) | Label(_) | Goto(_) | Break | Continue => {}
            Expr(expr) | GotoAddress(expr) => self.exprs([expr]),
            Return(value) => self.exprs(value),
            Declare(local, initializer) => {
                self.declaration(local);
                initializer.into_iter().for_each(|it| self.initializer(it));
            }
            DeclareArray(local, size) => {
                self.declaration(local);
                self.exprs([size]);
            }
            Block(list) => self.statements(unit.stmt_lists[list].iter().copied()),
            If(condition, then, otherwise) => {
                self.exprs([condition]);
                self.statements(otherwise.into_iter().chain([then]));
            }
            Loop { condition, step, body, .. } => {
                self.exprs(condition.into_iter().chain(step));
                self.statements([body]);
            }
            Switch(switch, body) => {
                self.exprs([unit.switches[switch].value]);
                self.statements([body]);
            }
            Asm(asm) => {
                for operand in &unit.asms[asm].operands {
                    if operand.writes {
                        self.target(operand.expr)
                    } else {
                        self.exprs([operand.expr])
                    }
                }
            }
        }
    }
}
