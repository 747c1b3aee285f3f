//! Reads a function. A value or block may be used above its definition, so operands are collected
//! as they were written, and filled in at the closing brace.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::module::ModuleParser;
use super::tokens::{Token, Tokens};
use super::{Result, fault};
use crate::text::literal::{parse_constant, parse_vector};
use crate::text::names;
use crate::{
    AggregateId, Block, Function, InlineSite, InlinedCall, Location, Node, Op, Param, Scalar,
    Signature, Slot, Symbol, Type, Value, verify,
};

/// An operand as it was written, at a byte offset.
#[derive(Clone, Copy)]
pub(super) struct Operand<'t> {
    offset: usize,
    spelling: Spelling<'t>,
}

#[derive(Clone, Copy)]
enum Spelling<'t> {
    Name(&'t str),
    Number { negative: bool, digits: &'t str },
    Undefined,
    Leaf(Node),
}

/// Where an operand goes.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Operand { node: Value, index: usize, ty: Type },
    EdgeArgument { block: Block, edge: usize, index: usize },
}

pub(super) struct FunctionParser<'p, 't> {
    pub(super) outer: &'p mut ModuleParser<'t>,
    pub(super) function: Function,
    pub(super) block: Block,
    pub(super) uses: Vec<(Use, Operand<'t>)>,
    /// Where each node's line begins.
    pub(super) node_offsets: SecondaryMap<Value, Option<usize>>,
    values: FxHashMap<&'t str, Value>,
    slots: FxHashMap<&'t str, Slot>,
    blocks: FxHashMap<&'t str, Block>,
    /// The blocks that have been named, where that first happened, and whether they are defined.
    mentions: SecondaryMap<Block, (&'t str, usize, bool)>,
}

pub(super) fn parse(outer: &mut ModuleParser<'_>, symbol: Symbol) -> Result<Function> {
    let start = outer.tokens.offset();
    let mut parser = FunctionParser {
        function: Function::new(symbol, outer.module.add_signature(Signature::default())),
        outer,
        block: Block::ENTRY,
        uses: Vec::new(),
        node_offsets: SecondaryMap::new(),
        values: FxHashMap::default(),
        slots: FxHashMap::default(),
        blocks: FxHashMap::default(),
        mentions: SecondaryMap::new(),
    };
    parser.header()?;
    while parser.preamble_line()? {
        parser.tokens().end_line()?;
    }
    parser.body()?;
    parser.fill_in_operands()?;
    verify::function(&parser.outer.module, &parser.function).or_else(|error| {
        fault(
            error.value.and_then(|value| parser.node_offsets[value]).unwrap_or(start),
            error.message,
        )
    })?;
    Ok(parser.function)
}

impl<'t> FunctionParser<'_, 't> {
    pub(super) fn tokens(&mut self) -> &mut Tokens<'t> {
        &mut self.outer.tokens
    }

    fn header(&mut self) -> Result<()> {
        let (signature, params) = self.signature()?;
        for (param, operand) in signature.params.iter().zip(params) {
            let value = self.function.add_param(Block::ENTRY, param.ty());
            self.define(operand, value)?;
        }
        self.function.signature = self.outer.module.add_signature(signature);
        self.outer.symbol_attributes(self.function.symbol)?;
        self.tokens().expect("{")?;
        self.tokens().end_line()
    }

    /// Reads a slot, a label or an inlined call, if one comes next.
    fn preamble_line(&mut self) -> Result<bool> {
        let offset = self.tokens().offset();
        if let Token::Slot(name) = self.tokens().peek() {
            self.tokens().advance();
            self.tokens().expect("=")?;
            self.tokens().expect("slot")?;
            let (size, align) = self.tokens().layout()?;
            let slot = self.function.add_slot(size, align);
            self.function.slots[slot].role =
                self.tokens().keyword(names::SLOT_ROLES).unwrap_or_default();
            if self.tokens().eat("named") {
                let (text, line) = (self.tokens().string()?, self.tokens().field("line")?);
                self.function.slots[slot].name =
                    self.outer.module.sources.add_name(text, line).into();
            }
            if self.slots.insert(name, slot).is_some() {
                return fault(offset, format!("${name} is defined twice"));
            }
        } else if self.tokens().eat("&") {
            self.outer.tokens.next_index(self.function.labels.len())?;
            self.tokens().expect("=")?;
            let block = if self.tokens().eat("undef") { None } else { Some(self.block_name()?) };
            self.function.labels.push(block.into());
        } else if self.tokens().eat("inlined") {
            self.outer.tokens.next_index(self.function.inline_sites.len())?;
            let inlined = InlinedCall { callee: self.outer.symbol()?, call: self.location()? };
            self.function.inline_sites.push(inlined);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn at_block_header(&mut self) -> bool {
        self.tokens().line().last() == Some(Token::Word(":"))
    }

    fn body(&mut self) -> Result<()> {
        if self.at_block_header() {
            if let Token::Word(name) = self.tokens().peek() {
                self.blocks.entry(name).or_insert(Block::ENTRY);
            }
            self.block_header()?;
        }
        loop {
            while self.function[self.block].terminator == Value::NONE {
                if self.at_block_header() || self.tokens().peek() == Token::Word("}") {
                    return self.tokens().expected("a terminator, such as 'jump' or 'return'");
                }
                self.node()?;
                self.tokens().end_line()?;
            }
            if self.tokens().eat("}") {
                return Ok(());
            }
            if !self.at_block_header() {
                return self.tokens().expected("a new block or '}' after a terminator");
            }
            self.block_header()?;
        }
    }

    pub(super) fn block_name(&mut self) -> Result<Block> {
        let offset = self.tokens().offset();
        let name = self.tokens().require("a block", |token| match token {
            Token::Word(name) if name.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                Some(name)
            }
            _ => None,
        })?;
        Ok(*self.blocks.entry(name).or_insert_with(|| {
            let block = self.function.add_block();
            self.mentions[block] = (name, offset, false);
            block
        }))
    }

    fn block_header(&mut self) -> Result<()> {
        let offset = self.tokens().offset();
        let block = self.block_name()?;
        if std::mem::replace(&mut self.mentions[block].2, true) {
            return fault(offset, "this block is defined twice");
        }
        self.block = block;
        if block != Block::ENTRY && self.tokens().eat("(") {
            while self.outer.tokens.has_entry(self.function[block].params.len(), ")")? {
                let name = self.operand()?;
                self.tokens().expect(":")?;
                let ty = self.tokens().ty()?;
                let param = self.function.add_param(block, ty);
                self.node_offsets[param] = Some(name.offset);
                self.define(name, param)?;
            }
        }
        self.function[block].must_progress = self.tokens().eat("must_progress");
        if self.tokens().eat("unroll") {
            self.function[block].unroll = self.tokens().number()?;
        }
        self.tokens().expect(":")?;
        self.tokens().end_line()
    }

    pub(super) fn define(&mut self, name: Operand<'t>, value: Value) -> Result<()> {
        let Spelling::Name(text) = name.spelling else {
            return fault(name.offset, "expected a value's name, such as '%x'");
        };
        match self.values.insert(text, value) {
            None => Ok(()),
            Some(_) => fault(name.offset, format!("%{text} is defined twice")),
        }
    }

    pub(super) fn location(&mut self) -> Result<Location> {
        let position = self.outer.position()?.into();
        let count = self.function.inline_sites.len();
        let site = self.tokens().eat("in").then(|| self.tokens().index("inlined call", count));
        Ok(Location {
            position,
            inlined_at: site.transpose()?.map(InlineSite::from_u32).into(),
            ..Location::default()
        })
    }

    pub(super) fn slot(&mut self) -> Result<Slot> {
        self.outer.tokens.require("a slot that is defined", |token| match token {
            Token::Slot(name) => self.slots.get(name).copied(),
            _ => None,
        })
    }

    pub(super) fn operand(&mut self) -> Result<Operand<'t>> {
        let offset = self.tokens().offset();
        let address = |op, data| Spelling::Leaf(Node::new(op, Type::Ptr, &[]).with_data(data));
        let negative = self.tokens().eat("-");
        let spelling = match self.tokens().peek() {
            Token::Symbol(_) if !negative => {
                address(Op::SymbolAddress, self.outer.symbol()?.as_u32())
            }
            Token::Slot(_) if !negative => address(Op::SlotAddress, self.slot()?.as_u32()),
            Token::Word("&") if !negative => {
                address(Op::LabelAddress, self.outer.label()?.as_u32())
            }
            _ => self.tokens().require("an operand", |token| match token {
                Token::Number(digits) => Some(Spelling::Number { negative, digits }),
                _ if negative => None,
                Token::Value(name) => Some(Spelling::Name(name)),
                Token::Word("undef") => Some(Spelling::Undefined),
                Token::Word("false") => Some(Spelling::Leaf(Node::constant(Type::Bool, 0))),
                Token::Word("true") => Some(Spelling::Leaf(Node::constant(Type::Bool, 1))),
                _ => None,
            })?,
        };
        Ok(Operand { offset, spelling })
    }

    /// A function's parameters or a call's arguments, with their types, and the results.
    pub(super) fn signature(&mut self) -> Result<(Signature, Vec<Operand<'t>>)> {
        let (mut signature, mut operands) = (Signature::default(), Vec::new());
        self.tokens().expect("(")?;
        while self.tokens().has_entry(operands.len() + signature.fixed_params.iter().len(), ")")? {
            if signature.fixed_params.is_none() && self.tokens().eat("...") {
                signature.fixed_params = Some(operands.len() as u32);
                continue;
            }
            operands.push(self.operand()?);
            self.tokens().expect(":")?;
            signature.params.push(self.param()?);
        }
        signature.convention = self.tokens().keyword(names::CONVENTIONS).unwrap_or_default();
        while self.tokens().eat(if signature.results.is_empty() { "->" } else { "," }) {
            signature.results.push(self.scalar()?);
        }
        Ok((signature, operands))
    }

    fn param(&mut self) -> Result<Param> {
        let (tokens, count) = (&mut self.outer.tokens, self.outer.module.aggregates.len());
        Ok(if tokens.eat("aggregate") {
            Param::Aggregate(AggregateId::from_u32(tokens.index("aggregate", count)?))
        } else if tokens.eat("result") {
            Param::AggregateResult(AggregateId::from_u32(tokens.index("aggregate", count)?))
        } else if tokens.eat("stack") {
            let (size, align) = tokens.layout()?;
            Param::Stack { size, align }
        } else if tokens.eat("result_address") {
            Param::ResultAddress
        } else if tokens.eat("static_chain") {
            Param::StaticChain
        } else {
            Param::Scalar(self.scalar()?)
        })
    }

    fn scalar(&mut self) -> Result<Scalar> {
        let ty = self.tokens().ty()?;
        Ok(Scalar { ty, extension: self.tokens().keyword(names::EXTENSIONS).unwrap_or_default() })
    }

    fn fill_in_operands(&mut self) -> Result<()> {
        for block in self.function.all_blocks().skip(1) {
            if let (name, offset, false) = self.mentions[block] {
                return fault(offset, format!("block '{name}' is not defined"));
            }
        }
        for (place, operand) in std::mem::take(&mut self.uses) {
            match place {
                Use::Operand { node, index, ty } => {
                    self.function.operands_mut(node)[index] = self.resolve(operand, ty)?;
                }
                Use::EdgeArgument { block, edge, index } => {
                    let target = self.function[block].edges[edge].target;
                    let Some(&param) = self.function[target].params.get(index) else {
                        return fault(
                            operand.offset,
                            "the block has no parameter for this argument",
                        );
                    };
                    self.function[block].edges[edge].args[index] =
                        self.resolve(operand, self.function.ty(param))?;
                }
            }
        }
        Ok(())
    }

    fn resolve(&mut self, Operand { offset, spelling }: Operand<'t>, ty: Type) -> Result<Value> {
        let value = match spelling {
            Spelling::Undefined => self.function.undefined(ty),
            Spelling::Leaf(node) => self.function.leaf(node),
            Spelling::Name(name) => match self.values.get(name) {
                Some(&value) => value,
                None => return fault(offset, format!("%{name} is not defined")),
            },
            Spelling::Number { negative: false, digits } if ty.is_vector() => {
                match parse_vector(ty, digits) {
                    Some(bits) => self.function.constant_vector(bits),
                    None => return fault(offset, format!("this is no constant of type {ty}")),
                }
            }
            Spelling::Number { negative, digits } => match parse_constant(ty, negative, digits) {
                Some(bits) => self.function.constant(ty, bits),
                None => return fault(offset, format!("this is no constant of type {ty}")),
            },
        };
        match self.function.ty(value) {
            found if found == ty => Ok(value),
            found => fault(offset, format!("expected an operand of type {ty}, found {found}")),
        }
    }
}
