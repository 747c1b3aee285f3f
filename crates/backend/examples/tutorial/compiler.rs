//! Compiles Skiff in one pass, straight from its tokens to Keel's builder.

use std::collections::HashMap;

use keel_backend::ir::{self, Access, Aggregate, Block, Field, Flags, FunctionBuilder, Linkage};
use keel_backend::ir::{Module, Op, Param, Signature, SignatureId, SymbolKind, Type, Value};

use crate::Result;
use crate::tokens::Tokens;

const RUNTIME: &str = include_str!("runtime.kir");
const WORD: u32 = 8;
const DIVISION_BY_ZERO: u32 = 1;

/// By rising precedence.
const OPERATORS: [&[(&str, Op)]; 3] = [
    &[("==", Op::Eq), ("!=", Op::Ne), ("<", Op::SLt)],
    &[("+", Op::Add), ("-", Op::Sub)],
    &[("*", Op::Mul), ("/", Op::SDiv), ("%", Op::SRem)],
];

/// The name of a struct, or `None` for a 64-bit number.
type Kind<'a> = Option<&'a str>;

/// A number, or the address of a struct.
type Operand<'a> = (Value, Kind<'a>);

struct Program<'a> {
    tokens: Tokens<'a>,
    module: Module,
    /// The names of the fields.
    structs: HashMap<&'a str, Vec<&'a str>>,
    /// The parameters and the result.
    functions: HashMap<&'a str, (Vec<Kind<'a>>, Kind<'a>)>,
}

pub fn compile(source: &str) -> Result<Module> {
    let mut program = Program {
        tokens: Tokens::new(source),
        module: ir::text::parse(RUNTIME.as_bytes())?,
        structs: HashMap::new(),
        functions: ["print", "throw"].map(|name| (name, (vec![None], None))).into(),
    };
    while !program.tokens.peek(0).is_empty() {
        if program.tokens.eat("struct") { program.structure()? } else { program.function()? }
    }
    if program.functions.get("main") != Some(&(Vec::new(), None)) {
        return program.tokens.fail("there is no 'fn main()'");
    }
    Ok(program.module)
}

impl<'a> Program<'a> {
    fn structure(&mut self) -> Result<()> {
        let (name, mut fields) = (self.tokens.take()?, Vec::new());
        self.tokens.expect("{")?;
        while self.tokens.has_item("}") {
            fields.push(self.tokens.take()?);
        }
        self.structs.insert(name, fields);
        Ok(())
    }

    fn size_of(&self, name: &str) -> u32 {
        self.structs[name].len() as u32 * WORD
    }

    /// Reads the name of a struct, if `sign` comes first.
    fn kind_after(&mut self, sign: &str) -> Result<Kind<'a>> {
        match self.tokens.eat(sign).then(|| self.tokens.take()).transpose()? {
            Some(name) if !self.structs.contains_key(name) => self.tokens.fail("no such struct"),
            kind => Ok(kind),
        }
    }

    /// We only describe a struct. Keel passes it as the target's C compiler would.
    fn signature(&mut self, function: &str) -> SignatureId {
        let (params, result) = self.functions[function].clone();
        let mut layout = |name: &str| {
            let size = self.size_of(name);
            let fields = (0..size).step_by(WORD as usize).map(|at| Field::new(at, Type::I64));
            self.module.add_aggregate(Aggregate::new(size, WORD, fields.collect()))
        };
        let mut all: Vec<_> = result.iter().map(|it| Param::AggregateResult(layout(it))).collect();
        all.extend(
            params.iter().map(|it| it.map_or(Type::I64.into(), |it| Param::Aggregate(layout(it)))),
        );
        self.module.add_signature(Signature::new(all, result.is_none().then_some(Type::I64)))
    }

    fn function(&mut self) -> Result<()> {
        self.tokens.expect("fn")?;
        let (name, mut names, mut kinds) = (self.tokens.take()?, Vec::new(), Vec::new());
        self.tokens.expect("(")?;
        while self.tokens.has_item(")") {
            names.push(self.tokens.take()?);
            kinds.push(self.kind_after(":")?);
        }
        let result = self.kind_after("->")?;
        if self.module.lookup(name).is_some() {
            return self.tokens.fail(&format!("the name '{name}' is taken"));
        }
        self.functions.insert(name, (kinds.clone(), result));
        let symbol = self.module.declare(name, SymbolKind::Function);
        if name != "main" {
            self.module.symbols[symbol].linkage = Linkage::Internal;
        }

        let signature = self.signature(name);
        let builder = FunctionBuilder::new(&self.module, symbol, signature);
        let params = builder.params()[usize::from(result.is_some())..].to_vec();
        let mut body =
            Body { program: self, builder, result, variables: Vec::new(), handler: None };
        for (name, operand) in names.into_iter().zip(params.into_iter().zip(kinds)) {
            body.declare(name, operand);
        }
        body.block()?;
        let zero = body.builder.ins().int(Type::I64, 0);
        if result.is_some() {
            body.builder.trap(0)
        } else {
            body.builder.ret(&[zero])
        }
        Ok(body.builder.finish(&mut self.module)?)
    }
}

struct Body<'p, 'a> {
    program: &'p mut Program<'a>,
    builder: FunctionBuilder,
    result: Kind<'a>,
    /// Those in scope, innermost last. That of a struct holds its address.
    variables: Vec<(&'a str, ir::Variable, Kind<'a>)>,
    /// Inside `try`: where exceptions go.
    handler: Option<Block>,
}

impl<'a> Body<'_, 'a> {
    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.program.tokens
    }

    fn block(&mut self) -> Result<()> {
        let outer = self.variables.len();
        self.tokens().expect("{")?;
        while !self.tokens().eat("}") {
            self.statement()?;
        }
        self.variables.truncate(outer);
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        match (self.tokens().peek(0), self.tokens().peek(1)) {
            ("if" | "while", _) => return self.conditional(),
            ("try", _) => return self.try_catch(),
            ("let", name) => {
                ["let", name, "="].iter().try_for_each(|token| self.tokens().expect(token))?;
                let operand = self.expression(0)?;
                self.declare(name, operand);
            }
            ("return", _) => {
                self.tokens().take()?;
                let value = self.expression_of(self.result)?;
                let address = self.builder.params().first().copied();
                self.result.zip(address).into_iter().for_each(|(it, to)| self.copy(it, to, value));
                self.builder.ret(self.result.is_none().then_some(value).as_slice());
            }
            ("throw", _) => {
                self.tokens().take()?;
                let number = self.expression_of(None)?;
                self.call("throw", vec![number]);
                self.builder.unreachable();
            }
            (_, "=") => self.assignment()?,
            _ => _ = self.expression(0)?,
        }
        self.tokens().expect(";")
    }

    fn declare(&mut self, name: &'a str, (mut value, kind): Operand<'a>) {
        if let Some(structure) = kind {
            let copy = self.new_struct(structure);
            self.copy(structure, copy, value);
            value = copy;
        }
        let variable = self.builder.create_variable(self.builder.ty(value));
        self.builder.write(variable, value);
        self.variables.push((name, variable, kind));
    }

    fn variable(&mut self, name: &str) -> Result<(ir::Variable, Kind<'a>)> {
        match self.variables.iter().rfind(|found| found.0 == name) {
            Some(&(_, variable, kind)) => Ok((variable, kind)),
            None => self.tokens().fail(&format!("'{name}' is no variable")),
        }
    }

    fn assignment(&mut self) -> Result<()> {
        let name = self.tokens().take()?;
        let (variable, kind) = self.variable(name)?;
        self.tokens().expect("=")?;
        let (value, old) = (self.expression_of(kind)?, self.builder.read(variable));
        match kind {
            Some(structure) => self.copy(structure, old, value),
            None => self.builder.write(variable, value),
        }
        Ok(())
    }

    /// A `while` is an `if` that goes back to its test.
    fn conditional(&mut self) -> Result<()> {
        let is_loop = self.tokens().take()? == "while";
        let [test, body, end] = [(); 3].map(|()| self.builder.create_block());
        self.builder.jump(test);
        self.builder.switch_to_block(test);
        let number = self.expression_of(None)?;
        let condition = self.builder.ins().binary_int(Op::Ne, number, 0);
        self.builder.branch(condition, body, end);
        self.builder.switch_to_block(body);
        self.block()?;
        self.builder.jump(if is_loop { test } else { end });
        self.builder.switch_to_block(end);
        Ok(())
    }

    fn try_catch(&mut self) -> Result<()> {
        let (handler, end) = (self.builder.create_block(), self.builder.create_block());
        let exception = self.builder.add_block_param(handler, Type::Ptr);
        self.tokens().expect("try")?;
        let outer = self.handler.replace(handler);
        self.block()?;
        self.handler = outer;
        self.builder.jump(end);

        self.builder.switch_to_block(handler);
        self.tokens().expect("catch")?;
        let signature = self.program.module.add_signature(Signature::new([Type::Ptr], [Type::I64]));
        let (name, number) =
            (self.tokens().take()?, self.call_as("caught", signature, &[exception])[0]);
        self.declare(name, (number, None));
        self.block()?;
        self.variables.pop();
        self.builder.jump(end);
        self.builder.switch_to_block(end);
        Ok(())
    }

    fn expression_of(&mut self, wanted: Kind<'a>) -> Result<Value> {
        let operand = self.expression(0)?;
        self.check(operand, wanted)
    }

    fn check(&mut self, (value, kind): Operand<'a>, wanted: Kind<'a>) -> Result<Value> {
        let message = || format!("expected a {}", wanted.unwrap_or("number"));
        if kind == wanted { Ok(value) } else { self.tokens().fail(&message()) }
    }

    fn expression(&mut self, level: usize) -> Result<Operand<'a>> {
        let Some(operators) = OPERATORS.get(level) else { return self.primary() };
        let mut left = self.expression(level + 1)?;
        while let Some(&(_, op)) = operators.iter().find(|(sign, _)| self.tokens().eat(sign)) {
            let right = self.expression(level + 1)?;
            let (a, b) = (self.check(left, None)?, self.check(right, None)?);
            let mut ins = self.builder.ins();
            let result = match op {
                Op::SDiv | Op::SRem => ins.divide(op, a, b, DIVISION_BY_ZERO),
                _ => ins.binary(op, a, b),
            };
            left = (ins.resize(Type::I64, result, false), None);
        }
        Ok(left)
    }

    fn primary(&mut self) -> Result<Operand<'a>> {
        let token = self.tokens().take()?;
        let operand = if let Ok(number) = token.parse() {
            (self.builder.ins().int(Type::I64, number), None)
        } else if token == "(" {
            let inner = self.expression(0)?;
            self.tokens().expect(")").map(|()| inner)?
        } else if self.tokens().eat("(") {
            self.application(token)?
        } else {
            let (variable, kind) = self.variable(token)?;
            (self.builder.read(variable), kind)
        };
        if self.tokens().eat(".") { self.field(operand) } else { Ok(operand) }
    }

    fn field(&mut self, (address, kind): Operand<'a>) -> Result<Operand<'a>> {
        let name = self.tokens().take()?;
        let index = kind.and_then(|it| self.program.structs[it].iter().position(|&it| it == name));
        let Some(index) = index else { return self.tokens().fail(&format!("no field '{name}'")) };
        Ok((self.builder.ins().load(Type::I64, address, field_access(index)), None))
    }

    /// A call, or the making of a struct.
    fn application(&mut self, name: &'a str) -> Result<Operand<'a>> {
        let kinds = match (self.program.structs.get(name), self.program.functions.get(name)) {
            (Some(fields), _) => vec![None; fields.len()],
            (_, Some((params, _))) => params.clone(),
            _ => return self.tokens().fail(&format!("'{name}' is no function or struct")),
        };
        let mut args = Vec::new();
        for kind in kinds {
            self.tokens().eat(",");
            args.push(self.expression_of(kind)?);
        }
        self.tokens().expect(")")?;
        if !self.program.structs.contains_key(name) {
            return Ok(self.call(name, args));
        }
        let address = self.new_struct(name);
        for (index, value) in args.into_iter().enumerate() {
            self.builder.ins().store(address, value, field_access(index));
        }
        Ok((address, Some(name)))
    }

    fn call(&mut self, name: &str, mut args: Vec<Value>) -> Operand<'a> {
        let (result, signature) = (self.program.functions[name].1, self.program.signature(name));
        if let Some(structure) = result {
            args.insert(0, self.new_struct(structure));
        }
        let results = self.call_as(name, signature, &args);
        self.handler.into_iter().for_each(|handler| self.builder.on_unwind(handler));
        (if result.is_some() { args[0] } else { results[0] }, result)
    }

    fn call_as(&mut self, name: &str, signature: SignatureId, args: &[Value]) -> ir::ValueList {
        let symbol = self.program.module.declare(name, SymbolKind::Function);
        let callee = self.builder.ins().symbol_address(&self.program.module, symbol);
        self.builder.ins().call(&self.program.module, signature, callee, args, Flags::NONE)
    }

    /// Structs live in the frame; the optimizer moves them to registers.
    fn new_struct(&mut self, name: &str) -> Value {
        let slot = self.builder.create_slot(self.program.size_of(name).into(), WORD);
        self.builder.ins().slot_address(slot)
    }

    fn copy(&mut self, name: &str, to: Value, from: Value) {
        self.builder.ins().copy_bytes(to, from, self.program.size_of(name).into(), WORD);
    }
}

fn field_access(index: usize) -> Access {
    Access::of(Type::I64).at((index as u32 * WORD) as i32)
}
