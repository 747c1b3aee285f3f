//! Reads the line of one node or terminator.

use super::function::{FunctionParser, Operand, Use};
use super::tokens::Token;
use super::{Result, fault};
use crate::shape::{Family, Place, Shape};
use crate::text::literal::parse_constant;
use crate::text::names::{self, LaneFields, Payload};
use crate::{
    Access, Arity, AsmOperand, AsmRole, Case, Edge, Fault, Flags, InlineAsm, Instruction, Kind,
    Lanes, Node, Op, RestrictScope, Type, Value,
};

/// Operands, each with the type that it must have.
type Operands<'t> = Vec<(Operand<'t>, Type)>;

impl<'t> FunctionParser<'_, 't> {
    pub(super) fn node(&mut self) -> Result<()> {
        let offset = self.tokens().offset();
        let mut name = None;
        if matches!(self.tokens().peek(), Token::Value(_)) {
            name = Some(self.operand()?);
            self.tokens().expect("=")?;
        }
        let is_written =
            |op: &Op| !matches!(op.kind(), Kind::Leaf | Kind::Param) && *op != Op::Forward;
        let op = self.tokens().require("an operation", |token| {
            Op::ALL.iter().copied().filter(is_written).find(|op| token == Token::Word(op.name()))
        })?;
        let (mut node, operands) = match Shape::of(op) {
            Some(shape) => self.fixed_operands(op, shape)?,
            None if op == Op::Call => self.call()?,
            None if op == Op::InlineAsm => self.asm()?,
            None if op == Op::Check => self.check()?,
            None if op != Op::Return => self.instruction(op)?,
            None => self.returned_values()?,
        };
        if op.kind() == Kind::Terminator && op != Op::Return {
            node = self.edges(node, &operands)?;
        } else if !op.has_access() {
            node = node.with_flags(
                std::iter::from_fn(|| self.tokens().flag()).fold(Flags::NONE, |a, b| a | b),
            );
        }

        let location = self.location()?;
        let value = self.function.create(self.block, node, location);
        self.node_offsets[value] = Some(offset);
        if op.kind() == Kind::Terminator {
            self.function[self.block].terminator = value;
        } else {
            self.function[self.block].nodes.push(value);
        }
        for (index, (operand, ty)) in operands.into_iter().enumerate() {
            self.uses.push((Use::Operand { node: value, index, ty }, operand));
        }
        match name {
            Some(_) if node.ty == Type::Void => {
                fault(offset, format!("this {} gives no value", op.name()))
            }
            Some(name) => self.define(name, value),
            None => Ok(()),
        }
    }

    /// A node whose operands are yet to be filled in.
    fn blank(&mut self, op: Op, ty: Type, count: usize) -> Node {
        match op.arity() {
            Arity::Fixed(_) => Node::new(op, ty, &[]),
            Arity::List => self.function.list_node(op, ty, std::iter::repeat_n(Value::NONE, count)),
        }
    }

    fn fixed_operands(&mut self, op: Op, shape: Shape) -> Result<(Node, Operands<'t>)> {
        let own = if shape.family == Family::Untyped { Type::Void } else { self.tokens().ty()? };
        let mut access = Access::of(own);
        let mut node = Node::new(op, own, &[]);
        if op.has_lanes() {
            node = node.with_lanes(self.lanes(op)?);
        }
        let mut operands = Vec::new();
        for (index, place) in shape.operands.iter().enumerate() {
            if index > 0 {
                self.tokens().expect(",")?;
            }
            operands.push((self.operand()?, place.given(own, &node)));
            if index == 0 && matches!(op, Op::Load | Op::Store) {
                access.offset = self.tokens().displacement()?;
            }
        }
        node.ty = shape.result.given(own, &node);
        if let Place::Converted(_) = shape.result {
            self.tokens().expect("to")?;
            node.ty = self.tokens().ty()?;
        }
        if !op.has_lanes() {
            node.data = self.payload(op)?;
        }
        Ok((if op.has_access() { node.with_access(self.access(access)?) } else { node }, operands))
    }

    fn lanes(&mut self, op: Op) -> Result<Lanes> {
        Ok(match names::lane_fields(op) {
            LaneFields::None => Lanes::ANY,
            LaneFields::Half => Lanes::half(self.tokens().field("index")?),
            LaneFields::Type => Lanes::of(self.tokens().ty()?),
            LaneFields::TypeAndIndex => {
                Lanes::at(self.tokens().ty()?, self.tokens().field("index")?)
            }
            LaneFields::OpAndType => Lanes::each(self.operation()?, self.tokens().ty()?),
        })
    }

    fn operation(&mut self) -> Result<Op> {
        self.tokens().require("an operation", |token| {
            Op::ALL.iter().copied().find(|op| token == Token::Word(op.name()))
        })
    }

    fn typed_operands(&mut self) -> Result<Operands<'t>> {
        let mut operands = Vec::new();
        self.tokens().expect("(")?;
        while self.tokens().has_entry(operands.len(), ")")? {
            let ty = self.tokens().ty()?;
            operands.push((self.operand()?, ty));
        }
        Ok(operands)
    }

    fn check(&mut self) -> Result<(Node, Operands<'t>)> {
        let fault = match self.tokens().keyword(names::PLAIN_FAULTS) {
            Some(fault) => fault,
            None if self.tokens().eat("overflow") => Fault::Overflow(self.operation()?),
            None if self.tokens().eat("pointer") => {
                self.tokens().expect("align")?;
                let align = self.tokens().alignment()?;
                Fault::BadPointer { align, may_be_null: self.tokens().eat("or_null") }
            }
            None => return self.tokens().expected("a fault, such as 'stated' or 'overflow'"),
        };
        let operands = self.typed_operands()?;
        self.outer.module.has_checks = true;
        Ok((self.blank(Op::Check, Type::Void, operands.len()).with_data(fault.data()), operands))
    }

    fn instruction(&mut self, op: Op) -> Result<(Node, Operands<'t>)> {
        let mut instruction = Instruction { name: self.tokens().string()?, results: Vec::new() };
        let operands = self.typed_operands()?;
        while self.tokens().eat("to") {
            instruction.results.push(self.tokens().ty()?);
        }
        let mut node = self.blank(op, instruction.node_type(), operands.len());
        if op == Op::Instruction {
            if operands.len() > node.args().len() {
                return self.tokens().expected("an instruction with at most three operands");
            }
            node.args_mut().fill(self.function.undefined(Type::Bool));
        }
        Ok((node.with_data(self.outer.module.add_instruction(instruction)), operands))
    }

    fn payload(&mut self, op: Op) -> Result<u32> {
        match names::payload(op) {
            Payload::None => Ok(0),
            Payload::Symbol => Ok(self.outer.symbol()?.as_u32()),
            Payload::Slot => Ok(self.slot()?.as_u32()),
            Payload::Number(keyword) => self.tokens().field(keyword),
            Payload::OptionalNumber(keyword) => {
                if self.tokens().eat(keyword) {
                    self.tokens().number()
                } else {
                    Ok(0)
                }
            }
            Payload::AtomicOp => match self.tokens().keyword(names::ATOMIC_OPS) {
                Some(update) => Ok(update as u32),
                None => self.tokens().expected("an update, such as 'add' or 'exchange'"),
            },
        }
    }

    fn access(&mut self, mut access: Access) -> Result<Access> {
        loop {
            if let Some(ordering) = self.tokens().keyword(names::ORDERINGS) {
                access.ordering = ordering;
            } else if self.tokens().eat("volatile") {
                access.volatile = true;
            } else if self.tokens().eat("align") {
                access.align = self.tokens().alignment()?;
            } else if self.tokens().eat("class") {
                access.class = self.outer.alias_class()?;
            } else if self.tokens().eat("restrict") {
                let (group, member) = (self.tokens().number()?, self.tokens().field(":")?);
                access.scope = RestrictScope { group, member };
                self.function.restrict_groups = self.function.restrict_groups.max(group);
            } else {
                return Ok(access);
            }
        }
    }

    fn call(&mut self) -> Result<(Node, Operands<'t>)> {
        let mut operands = vec![(self.operand()?, Type::Ptr)];
        let (signature, arguments) = self.signature()?;
        operands.extend(arguments.into_iter().zip(signature.params.iter().map(|param| param.ty())));
        let node = self.blank(Op::Call, signature.call_type(), operands.len());
        Ok((node.with_data(self.outer.module.add_signature(signature).as_u32()), operands))
    }

    fn asm(&mut self) -> Result<(Node, Operands<'t>)> {
        let template = self.tokens().bytes()?;
        let mut asm =
            InlineAsm { template, basic: self.tokens().eat("basic"), ..InlineAsm::default() };
        let mut operands = Vec::new();
        self.tokens().expect("(")?;
        while self.tokens().has_entry(asm.operands.len(), ")")? {
            let Some(role) = self.tokens().keyword(names::ASM_ROLES) else {
                return self.tokens().expected("'in', 'out', 'inout' or 'memory'");
            };
            let (constraint, ty) = (self.tokens().string()?, self.tokens().ty()?);
            asm.operands.push(AsmOperand { role, constraint, ty });
            if role != AsmRole::Output {
                operands
                    .push((self.operand()?, if role == AsmRole::Memory { Type::Ptr } else { ty }));
            }
        }
        while self.tokens().eat("clobber") {
            asm.clobbers.push(self.tokens().string()?);
        }
        let ty = asm.result_types().reduce(|_, _| Type::Tuple).unwrap_or(Type::Void);
        let node = self.blank(Op::InlineAsm, ty, operands.len());
        Ok((node.with_data(self.function.asms.push(asm).as_u32()), operands))
    }

    fn returned_values(&mut self) -> Result<(Node, Operands<'t>)> {
        let mut operands = Vec::new();
        for result in self.outer.module.signature(self.function.signature).results.clone() {
            if !operands.is_empty() {
                self.tokens().expect(",")?;
            }
            operands.push((self.operand()?, result.ty));
        }
        Ok((self.blank(Op::Return, Type::Void, operands.len()), operands))
    }

    /// Gives the block its edges, and a switch its cases.
    fn edges(&mut self, node: Node, operands: &Operands<'t>) -> Result<Node> {
        let is_switch = matches!(node.op, Op::Switch | Op::JumpTable);
        let mut cases = Vec::new();
        let mut needs_comma = !matches!(node.op, Op::Jump | Op::CheckUnwind);
        while !std::mem::replace(&mut needs_comma, true) || self.tokens().eat(",") {
            if is_switch && self.tokens().eat("[") {
                self.cases(operands[0].1, &mut cases)?;
            }
            self.edge()?;
        }
        cases.sort_by_key(|case: &Case| case.low);
        Ok(if is_switch { self.function.case_node(node.op, Value::NONE, cases) } else { node })
    }

    fn cases(&mut self, ty: Type, cases: &mut Vec<Case>) -> Result<()> {
        let (edge, before) = (self.function[self.block].edges.len() as u32, cases.len());
        while self.tokens().has_entry(cases.len() - before, "]")? {
            let low = self.case_bound(ty)?;
            let high = if self.tokens().eat("..") { self.case_bound(ty)? } else { low };
            cases.push(Case { low, high, edge });
        }
        Ok(())
    }

    fn case_bound(&mut self, ty: Type) -> Result<u64> {
        let negative = self.tokens().eat("-");
        self.tokens().require(&format!("a constant of type {ty}"), |token| match token {
            Token::Number(digits) => parse_constant(ty, negative, digits)?.try_into().ok(),
            _ => None,
        })
    }

    fn edge(&mut self) -> Result<()> {
        let (block, number) = (self.block, self.function[self.block].edges.len());
        let mut edge = Edge::to(self.block_name()?);
        if self.tokens().eat("(") {
            while self.tokens().has_entry(edge.args.len(), ")")? {
                let place = Use::EdgeArgument { block, edge: number, index: edge.args.len() };
                let operand = self.operand()?;
                self.uses.push((place, operand));
                edge.args.push(Value::NONE);
            }
        }
        if self.tokens().eat("weight") {
            edge.weight = self.tokens().number()?;
        }
        self.function[block].edges.push(edge);
        Ok(())
    }
}
