//! Prints one function: its reachable blocks, in reverse postorder.

use std::fmt::{self, Write};

use cranelift_entity::SecondaryMap;

use super::literal::{Offset, Quoted, print_constant, print_vector};
use super::names::{self, LaneFields, Payload};
use super::print_module::{Writer, comma};
use crate::analysis::Cfg;
use crate::shape::{Family, Place, Shape};
use crate::{
    AliasClass, AsmRole, Block, Edge, Fault, Function, Lanes, Location, Module, Node, Op, Param,
    Scalar, Signature, Type, Value,
};

/// Where the comments of a dump begin.
const COMMENT_COLUMN: usize = 56;

/// Supplies the comments of a dump. `()` supplies none.
pub trait Annotate {
    fn function(&self) -> Option<String> {
        None
    }

    fn block(&self, _block: Block) -> Option<String> {
        None
    }

    fn node(&self, _value: Value) -> Option<String> {
        None
    }
}

impl Annotate for () {}

/// A dump of one function, which need not be in its module's list. Values and blocks keep the
/// numbers of their handles, as in the verifier's messages.
pub fn print_function(module: &Module, function: &Function, notes: &dyn Annotate) -> String {
    Writer::collect(module, |out| {
        FunctionPrinter {
            notes,
            shows_entry_params: false,
            ..FunctionPrinter::of_lines(out, function)
        }
        .function()
    })
}

pub(super) struct FunctionPrinter<'a, 'm> {
    out: &'a mut Writer<'m>,
    function: &'a Function,
    cfg: Cfg,
    /// Each value's place in the text, unless handles are shown.
    numbers: Option<SecondaryMap<Value, Option<u32>>>,
    notes: &'a dyn Annotate,
    /// For lack of the line with the signature.
    shows_entry_params: bool,
}

impl<'a, 'm> FunctionPrinter<'a, 'm> {
    pub(super) fn renumbering(out: &'a mut Writer<'m>, function: &'a Function) -> Self {
        let cfg = Cfg::of(function);
        let blocks = cfg.order().iter().map(|&block| &function[block]);
        let values = blocks.flat_map(|block| block.params.iter().chain(&block.nodes));
        let mut numbers = SecondaryMap::new();
        for (number, &value) in (0..).zip(values.filter(|&&value| function.ty(value) != Type::Void))
        {
            numbers[value] = Some(number);
        }
        FunctionPrinter {
            out,
            function,
            cfg,
            numbers: Some(numbers),
            notes: &(),
            shows_entry_params: false,
        }
    }

    /// For printing single lines, with the numbers of the handles.
    pub(super) fn of_lines(out: &'a mut Writer<'m>, function: &'a Function) -> Self {
        let cfg = Cfg::of(function);
        FunctionPrinter { out, function, cfg, numbers: None, notes: &(), shows_entry_params: true }
    }

    pub(super) fn function(mut self) -> fmt::Result {
        let function = self.function;
        write!(self.out, "function {}", self.out.name(function.symbol))?;
        let signature = self.out.module.signature(function.signature);
        self.signature(signature, &function[Block::ENTRY].params)?;
        self.out.symbol_attributes(function.symbol)?;
        write!(self.out, " {{")?;
        self.end_line(self.notes.function())?;
        self.preamble()?;
        for rank in 0..self.cfg.order().len() {
            self.block(self.cfg.order()[rank])?;
        }
        writeln!(self.out, "}}")
    }

    fn end_line(&mut self, note: Option<String>) -> fmt::Result {
        let Some(note) = note else { return writeln!(self.out) };
        let padding = COMMENT_COLUMN.saturating_sub(self.out.column());
        writeln!(self.out, "{:padding$} // {}", "", note.replace('\n', "; "))
    }

    fn preamble(&mut self) -> fmt::Result {
        let function = self.function;
        for (slot, data) in &function.slots {
            let number = slot.as_u32();
            write!(self.out, "    ${number} = slot size {} align {}", data.size, data.align)?;
            self.out.keyword(names::SLOT_ROLES, data.role)?;
            if let Some(name) = data.name.expand() {
                let (text, line) = self.out.module.sources.name(name);
                write!(self.out, " named {} line {line}", Quoted(text.as_bytes()))?;
            }
            writeln!(self.out)?;
        }
        for (label, block) in &function.labels {
            write!(self.out, "    &{} =", label.as_u32())?;
            match block.expand().filter(|&block| self.cfg.is_reachable(block)) {
                Some(block) => writeln!(self.out, " {}", self.block_name(block))?,
                None => writeln!(self.out, " undef")?,
            }
        }
        for (site, inlined) in &function.inline_sites {
            write!(self.out, "    inlined {} {}", site.as_u32(), self.out.name(inlined.callee))?;
            self.location(inlined.call)?;
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn block_name(&self, block: Block) -> Block {
        if self.numbers.is_some() { Block::from_u32(self.cfg.rank(block) as u32) } else { block }
    }

    fn block(&mut self, block: Block) -> fmt::Result {
        self.heading(block)?;
        self.end_line(self.notes.block(block))?;
        for value in self.function.nodes_and_terminator(block).filter(|&value| value != Value::NONE)
        {
            self.statement(block, value)?;
            self.location(self.function.location(value))?;
            self.end_line(self.notes.node(value))?;
        }
        Ok(())
    }

    /// Takes what `write` adds to the text, which must be empty.
    pub(super) fn line(&mut self, write: impl FnOnce(&mut Self) -> fmt::Result) -> String {
        write(self).expect("writing to a string cannot fail");
        self.out.take()
    }

    pub(super) fn heading(&mut self, block: Block) -> fmt::Result {
        let data = &self.function[block];
        write!(self.out, "{}", self.block_name(block))?;
        if (block != Block::ENTRY || self.shows_entry_params) && !data.params.is_empty() {
            write!(self.out, "(")?;
            for (index, &param) in data.params.iter().enumerate() {
                self.operand(comma(index), param)?;
                write!(self.out, ": {}", self.function.ty(param))?;
            }
            write!(self.out, ")")?;
        }
        self.out.word_if(data.must_progress, "must_progress")?;
        if data.unroll != 0 {
            write!(self.out, " unroll {}", data.unroll)?;
        }
        write!(self.out, ":")
    }

    pub(super) fn statement(&mut self, block: Block, value: Value) -> fmt::Result {
        self.node(value)?;
        if value == self.function[block].terminator { self.edges(block) } else { Ok(()) }
    }

    fn location(&mut self, location: Location) -> fmt::Result {
        self.out.position(location.position.expand())?;
        location
            .inlined_at
            .expand()
            .map_or(Ok(()), |site| write!(self.out, " in {}", site.as_u32()))
    }

    /// A leaf stands for itself; anything else goes by its name.
    fn operand(&mut self, before: &str, value: Value) -> fmt::Result {
        self.out.write_str(before)?;
        if value == Value::NONE {
            return write!(self.out, "%none");
        }
        let node = &self.function[value];
        if let Some(bits) = self.function.vector_constant(value).filter(|_| node.ty.is_vector()) {
            return self.out.write_str(&print_vector(&bits));
        }
        match node.op {
            Op::Constant => self.out.write_str(&print_constant(node.ty, node.bits())),
            Op::Undefined => write!(self.out, "undef"),
            Op::SymbolAddress => write!(self.out, "{}", self.out.name(node.symbol())),
            Op::SlotAddress => write!(self.out, "${}", node.data),
            Op::LabelAddress => write!(self.out, "&{}", node.data),
            _ => match self.numbers.as_ref().and_then(|numbers| numbers[value]) {
                Some(number) => write!(self.out, "%{number}"),
                None => write!(self.out, "%{value}"),
            },
        }
    }

    fn operands(&mut self, first: &str, values: &[Value]) -> fmt::Result {
        let before = |index| if index == 0 { first } else { ", " };
        values.iter().enumerate().try_for_each(|(index, &value)| self.operand(before(index), value))
    }

    fn node(&mut self, value: Value) -> fmt::Result {
        let node = &self.function[value];
        let operands = self.function.operands(value);
        write!(self.out, "    ")?;
        if node.ty != Type::Void {
            self.operand("", value)?;
            write!(self.out, " = ")?;
        }
        write!(self.out, "{}", node.op.name())?;
        match (node.op, Shape::of(node.op), operands) {
            (_, Some(shape), _) => self.fixed_operands(value, shape)?,
            (Op::Call, _, [callee, arguments @ ..]) => {
                self.operand(" ", *callee)?;
                self.signature(self.out.module.signature(node.signature()), arguments)?;
            }
            (Op::InlineAsm, ..) => self.asm(node, operands)?,
            (Op::Check, ..) => self.check(node, operands)?,
            (Op::Instruction | Op::EffectInstruction, ..) => self.instruction(value)?,
            _ => self.operands(" ", operands)?,
        }
        self.out.flags(node.flags())
    }

    fn fixed_operands(&mut self, value: Value, shape: Shape) -> fmt::Result {
        let node = &self.function[value];
        let own_type = shape.own_type(self.function, node);
        self.out.word_if(shape.family != Family::Untyped, own_type)?;
        if node.op.has_lanes() {
            self.lanes(node)?;
        }
        for (index, &operand) in node.args().iter().enumerate() {
            self.operand(if index == 0 { " " } else { ", " }, operand)?;
            if index == 0 && matches!(node.op, Op::Load | Op::Store) {
                write!(self.out, "{}", Offset(node.offset().into()))?;
            }
        }
        self.out
            .word_if(matches!(shape.result, Place::Converted(_)), format_args!("to {}", node.ty))?;
        match names::payload(node.op) {
            Payload::None => {}
            Payload::Symbol => write!(self.out, " {}", self.out.name(node.symbol()))?,
            Payload::Slot => write!(self.out, " ${}", node.data)?,
            Payload::AtomicOp => self.out.keyword(names::ATOMIC_OPS, node.atomic_op())?,
            Payload::OptionalNumber(_) if node.data == 0 => {}
            Payload::Number(keyword) | Payload::OptionalNumber(keyword) => {
                write!(self.out, " {keyword} {}", node.data)?
            }
        }
        if node.op.has_access() { self.access(node, own_type) } else { Ok(()) }
    }

    fn lanes(&mut self, node: &Node) -> fmt::Result {
        let Lanes { op, ty, index } = node.lanes();
        match names::lane_fields(node.op) {
            LaneFields::None => Ok(()),
            LaneFields::Half => write!(self.out, " index {index}"),
            LaneFields::Type => write!(self.out, " {ty}"),
            LaneFields::TypeAndIndex => write!(self.out, " {ty} index {index}"),
            LaneFields::OpAndType => write!(self.out, " {} {ty}", op.name()),
        }
    }

    fn instruction(&mut self, value: Value) -> fmt::Result {
        let instruction = self.out.module.instruction(&self.function[value]);
        write!(self.out, " {}", Quoted(instruction.name.as_bytes()))?;
        self.typed_operands(self.function.instruction_operands(value))?;
        instruction.results.iter().try_for_each(|ty| write!(self.out, " to {ty}"))
    }

    fn check(&mut self, node: &Node, operands: &[Value]) -> fmt::Result {
        match Fault::from_data(node.data) {
            Some(Fault::Overflow(op)) => write!(self.out, " overflow {}", op.name())?,
            Some(Fault::BadPointer { align, may_be_null }) => {
                write!(self.out, " pointer align {align}")?;
                self.out.word_if(may_be_null, "or_null")?;
            }
            Some(fault) => self.out.keyword(names::PLAIN_FAULTS, fault)?,
            None => {}
        }
        write!(self.out, " ")?;
        self.typed_operands(operands)
    }

    fn typed_operands(&mut self, operands: &[Value]) -> fmt::Result {
        write!(self.out, "(")?;
        for (index, &operand) in operands.iter().enumerate() {
            write!(self.out, "{}{}", comma(index), self.function.ty(operand))?;
            self.operand(" ", operand)?;
        }
        write!(self.out, ")")
    }

    fn access(&mut self, node: &Node, ty: Type) -> fmt::Result {
        let access = node.access();
        let scope = access.scope;
        self.out.word_if(access.align != ty.align(), format_args!("align {}", access.align))?;
        self.out
            .word_if(access.class != AliasClass::ANY, format_args!("class {}", access.class.0))?;
        self.out
            .word_if(scope.group != 0, format_args!("restrict {}:{}", scope.group, scope.member))?;
        self.out.keyword(names::ORDERINGS, access.ordering)
    }

    /// A function's parameters or a call's arguments, with their types, and the results.
    fn signature(&mut self, signature: &Signature, values: &[Value]) -> fmt::Result {
        let is_first_variadic = |index| signature.fixed_params == Some(index as u32);
        write!(self.out, "(")?;
        for (index, &value) in values.iter().enumerate() {
            write!(self.out, "{}", comma(index))?;
            self.operand(if is_first_variadic(index) { "..., " } else { "" }, value)?;
            write!(self.out, ": ")?;
            signature.params.get(index).map_or(Ok(()), |&param| self.param(param))?;
        }
        if is_first_variadic(values.len()) {
            write!(self.out, "{}...", comma(values.len()))?;
        }
        write!(self.out, ")")?;
        self.out.keyword(names::CONVENTIONS, signature.convention)?;
        for (index, &result) in signature.results.iter().enumerate() {
            write!(self.out, "{}", if index == 0 { " -> " } else { ", " })?;
            self.scalar(result)?;
        }
        Ok(())
    }

    fn param(&mut self, param: Param) -> fmt::Result {
        match param {
            Param::Scalar(scalar) => self.scalar(scalar),
            Param::Aggregate(id) => write!(self.out, "aggregate {}", id.as_u32()),
            Param::AggregateResult(id) => write!(self.out, "result {}", id.as_u32()),
            Param::Stack { size, align } => write!(self.out, "stack size {size} align {align}"),
            Param::ResultAddress => write!(self.out, "result_address"),
            Param::StaticChain => write!(self.out, "static_chain"),
        }
    }

    fn scalar(&mut self, scalar: Scalar) -> fmt::Result {
        write!(self.out, "{}", scalar.ty)?;
        self.out.keyword(names::EXTENSIONS, scalar.extension)
    }

    fn asm(&mut self, node: &Node, values: &[Value]) -> fmt::Result {
        let asm = &self.function.asms[node.asm()];
        let mut values = values.iter().copied();
        write!(self.out, " {}", Quoted(&asm.template))?;
        self.out.word_if(asm.basic, "basic")?;
        write!(self.out, " (")?;
        for (index, operand) in asm.operands.iter().enumerate() {
            let role = names::keyword(names::ASM_ROLES, operand.role).unwrap_or_default();
            let constraint = Quoted(operand.constraint.as_bytes());
            write!(self.out, "{}{role} {constraint} {}", comma(index), operand.ty)?;
            if operand.role != AsmRole::Output {
                self.operand(" ", values.next().unwrap_or(Value::NONE))?;
            }
        }
        write!(self.out, ")")?;
        asm.clobbers
            .iter()
            .try_for_each(|name| write!(self.out, " clobber {}", Quoted(name.as_bytes())))
    }

    fn edges(&mut self, block: Block) -> fmt::Result {
        let (terminator, edges) = (self.function.terminator(block), &self.function[block].edges);
        let mut cases = vec![Vec::new(); edges.len()];
        if matches!(terminator.op, Op::Switch | Op::JumpTable) {
            for case in self.function.cases(block) {
                let high =
                    if case.high == case.low { String::new() } else { format!("..{}", case.high) };
                if let Some(list) = cases.get_mut(case.edge as usize) {
                    list.push(format!("{}{high}", case.low));
                }
            }
        }
        for (index, (edge, cases)) in edges.iter().zip(cases).enumerate() {
            write!(self.out, "{}", comma(index + terminator.operand_count()).trim_end())?;
            self.out.word_if(!cases.is_empty(), format_args!("[{}]", cases.join(", ")))?;
            self.edge(edge)?;
        }
        Ok(())
    }

    fn edge(&mut self, edge: &Edge) -> fmt::Result {
        write!(self.out, " {}", self.block_name(edge.target))?;
        if !edge.args.is_empty() {
            self.operands("(", &edge.args)?;
            write!(self.out, ")")?;
        }
        self.out.word_if(edge.weight != 0, format_args!("weight {}", edge.weight))
    }
}
