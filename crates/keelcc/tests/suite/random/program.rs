//! Generates a module: data, functions that call those before them, and a `main` that prints.
//!
//! A program has no undefined behaviour and always ends. Every statement draws from its own stream
//! of random numbers, whose seed also names it, so that leaving one out changes no other. The names
//! that other objects can see end in the program's seed, so that many programs can be linked together.

use std::collections::BTreeSet;

use fastrand::Rng;
use keel_ir::{
    Access, Aggregate, AliasClass, Block, Data, Extension, Field, Flags, FunctionBuilder, Inlining,
    Linkage, Module, Op, Param, Scalar, Signature, SignatureId, Symbol, SymbolKind, Type, Value,
    Variable,
};

/// Every pointer leads to an object of this size and alignment.
pub const OBJECT_BYTES: u32 = 32;
pub const OBJECT_ALIGN: u32 = 16;

/// How many jumps of unstructured control flow one call of a function may take.
const FUEL: i64 = 24;

const OPTIONAL_TYPES: [Type; 7] =
    [Type::I8, Type::I16, Type::I128, Type::F32, Type::F64, Type::F80, Type::F128];

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Small,
    Large,
    /// Of another kind: see [`super::arrays`].
    Arrays,
}

pub struct Program {
    pub module: Module,
    /// Outer ones before those that they hold.
    pub statements: Vec<u64>,
}

/// What the functions of a program share.
pub struct Shared<'a> {
    pub module: Module,
    /// Each program keeps to some of the types, which makes its operations meet more often.
    pub types: Vec<Type>,
    pub globals: Vec<Symbol>,
    pub constants: Symbol,
    /// For accesses within the first and the second half of any object.
    pub classes: [AliasClass; 2],
    pub callees: Vec<(Symbol, SignatureId)>,
    pub left_out: &'a BTreeSet<u64>,
    pub statements: Vec<u64>,
    size: Size,
}

/// The state of one function's generation.
pub struct Body<'s, 'a> {
    pub shared: &'s mut Shared<'a>,
    pub builder: FunctionBuilder,
    pub rng: Rng,
    pub variables: Vec<(Variable, Type)>,
    /// The counters of the enclosing loops, which only their loops write.
    pub counters: Vec<Variable>,
    /// Those among them that stay within 0 to 7, and can index an object as they are.
    pub indices: Vec<Variable>,
    /// Variables that point to objects.
    pub pointers: Vec<Variable>,
    /// The addresses of objects that live throughout the function.
    pub objects: Vec<Value>,
    pub fuel: Variable,
    pub restrict_group: u8,
    /// Where a jump out of the current statement may go.
    pub exits: Vec<Block>,
}

/// What a program calls its `main`.
pub fn entry_name(seed: u64) -> String {
    format!("main_{seed}")
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Program {
    pub fn generate(seed: u64, size: Size, long_double: Type, left_out: &BTreeSet<u64>) -> Program {
        let rng = &mut Rng::with_seed(seed);
        let mut module = Module::default();
        let optional = OPTIONAL_TYPES
            .into_iter()
            .filter(|ty| rng.u8(..if ty.bits() > 64 { 5 } else { 2 }) == 0);
        let optional = optional.map(|ty| if ty == Type::F80 { long_double } else { ty });
        let types = optional.chain([Type::I32, Type::I32, Type::I64]).collect();
        let globals = (0..3)
            .map(|number| add_object(&mut module, rng, &format!("g{number}_{seed}"), false))
            .collect();
        let constants = add_object(&mut module, rng, &format!("constants_{seed}"), true);
        let classes = [(); 2].map(|()| module.add_alias_class(AliasClass::ANY));
        let mut shared = Shared {
            classes,
            module,
            types,
            globals,
            constants,
            callees: Vec::new(),
            left_out,
            statements: Vec::new(),
            size,
        };

        for number in 0..rng.usize(..if size == Size::Large { 6 } else { 2 }) {
            let earlier = rng.choice(&shared.callees).filter(|_| rng.u8(..3) == 0);
            let signature = earlier
                .map(|&(_, signature)| signature)
                .unwrap_or_else(|| shared.random_signature(rng));
            let symbol = shared.add_function(&format!("f{number}_{seed}"), signature, rng.fork());
            let data = &mut shared.module.symbols[symbol];
            data.linkage = pick(rng, &[Linkage::Internal, Linkage::Internal, Linkage::External]);
            data.attributes.inlining = pick(
                rng,
                &[Inlining::ByBenefit, Inlining::ByBenefit, Inlining::Always, Inlining::Never],
            );
            shared.callees.push((symbol, signature));
        }
        let signature = shared.module.add_signature(Signature::new([Type::I32; 0], [Type::I32]));
        shared.add_function(&entry_name(seed), signature, rng.fork());
        Program { module: shared.module, statements: shared.statements }
    }
}

fn add_object(module: &mut Module, rng: &mut Rng, name: &str, read_only: bool) -> Symbol {
    let kind =
        if !read_only && rng.u8(..8) == 0 { SymbolKind::ThreadLocal } else { SymbolKind::Data };
    let symbol = module.declare(name, kind);
    let mut data = Data::constant((0..OBJECT_BYTES).map(|_| rng.u8(..)).collect(), OBJECT_ALIGN);
    data.read_only = read_only;
    module.define_data(symbol, data);
    module.symbols[symbol].linkage = pick(rng, &[Linkage::Internal, Linkage::External]);
    symbol
}

impl Shared<'_> {
    fn random_signature(&mut self, rng: &mut Rng) -> SignatureId {
        let scalar = |types: &[Type], rng: &mut Rng| {
            let ty = pick(rng, types);
            let extension = if ty.bits() < 32 {
                pick(rng, &[Extension::Sign, Extension::Zero])
            } else {
                Extension::None
            };
            Scalar { ty, extension }
        };
        let mut signature = Signature::default();
        match rng.u8(..6) {
            0 => {}
            1 => signature
                .params
                .push(Param::AggregateResult(self.module.add_aggregate(random_aggregate(rng)))),
            2 => signature
                .results
                .extend([Scalar::from(Type::I64), pick(rng, &[Type::I32, Type::F64]).into()]),
            _ => signature.results.push(scalar(&self.types, rng)),
        }
        let most = pick(rng, &[2, 4, 14]);
        for _ in 0..rng.usize(..=most) {
            signature.params.push(match rng.u8(..8) {
                0 => Param::Aggregate(self.module.add_aggregate(random_aggregate(rng))),
                1 | 2 => Type::Ptr.into(),
                _ => Param::Scalar(scalar(&self.types, rng)),
            });
        }
        self.module.add_signature(signature)
    }

    fn add_function(&mut self, name: &str, signature: SignatureId, mut rng: Rng) -> Symbol {
        let symbol = self.module.declare(name, SymbolKind::Function);
        let mut builder = FunctionBuilder::new(&self.module, symbol, signature);
        let restrict_group = if rng.bool() { builder.create_restrict_group() } else { 0 };
        let (fuel, end) = (builder.create_variable(Type::I32), builder.create_block());
        let (variables, counters, indices, pointers, objects) = Default::default();
        let mut body = Body {
            shared: self,
            builder,
            rng,
            variables,
            counters,
            indices,
            pointers,
            objects,
            fuel,
            restrict_group,
            exits: Vec::new(),
        };
        let signature = body.shared.module.signature(signature).clone();
        body.prologue(&signature);
        let (count, depth) =
            if body.shared.size == Size::Large { (body.rng.usize(1..12), 3) } else { (3, 2) };
        let is_main = name.starts_with("main");
        body.exits.extend((!is_main).then_some(end));
        body.statements(count, depth);
        body.builder.jump(end);
        body.builder.switch_to_block(end);
        if is_main {
            body.main_epilogue()
        } else {
            body.epilogue(&signature)
        }
        body.builder.finish(&mut self.module).expect("the generator builds valid functions");
        symbol
    }
}

/// A struct without padding, which calls need not preserve.
fn random_aggregate(rng: &mut Rng) -> Aggregate {
    let (align, choices): (u32, &[Type]) = match rng.u8(..3) {
        0 => (1, &[Type::I8]),
        1 => (4, &[Type::I32, Type::F32]),
        _ => (8, &[Type::I64, Type::F64]),
    };
    let count = rng.u32(1..=if align == 1 { 18 } else { 4 });
    Aggregate::new(
        count * align,
        align,
        (0..count).map(|index| Field::new(index * align, pick(rng, choices))).collect(),
    )
}

impl Body<'_, '_> {
    fn prologue(&mut self, signature: &Signature) {
        let fuel = self.builder.ins().int(Type::I32, FUEL);
        self.builder.write(self.fuel, fuel);
        for index in 0..self.shared.globals.len() {
            let address =
                self.builder.ins().symbol_address(&self.shared.module, self.shared.globals[index]);
            self.objects.push(address);
        }
        for _ in 0..self.rng.u8(..4) {
            let slot = self.builder.create_slot(OBJECT_BYTES.into(), OBJECT_ALIGN);
            let address = self.builder.ins().slot_address(slot);
            self.initialize(address);
            self.objects.extend([address; 2]);
        }
        for (&param, value) in signature.params.iter().zip(self.builder.params().to_vec()) {
            match param {
                Param::Scalar(Scalar { ty: Type::Ptr, .. }) => self.objects.extend([value; 3]),
                Param::Scalar(_) => self.add_variable(value),
                Param::Aggregate(id) => {
                    let (object, size) = (
                        pick(&mut self.rng, &self.objects),
                        self.shared.module.aggregates[id].size,
                    );
                    let zero = self.builder.ins().int(Type::I8, 0);
                    self.builder.ins().copy_bytes(object, value, size.into(), 1);
                    self.builder.ins().store(value, zero, Access::of(Type::I8));
                }
                _ => {}
            }
        }
        let pointer = self.builder.create_variable(Type::Ptr);
        self.builder.write(pointer, pick(&mut self.rng, &self.objects));
        self.pointers.push(pointer);

        let extra =
            if self.shared.size == Size::Large { pick(&mut self.rng, &[0, 2, 6, 24]) } else { 0 };
        for ty in self
            .shared
            .types
            .clone()
            .into_iter()
            .cycle()
            .take(self.shared.types.len() + extra)
            .chain([Type::Bool])
        {
            let value = if self.rng.bool() { self.constant(ty) } else { self.load(ty) };
            self.add_variable(value);
        }
    }

    fn add_variable(&mut self, value: Value) {
        let ty = self.builder.ty(value);
        let variable = self.builder.create_variable(ty);
        self.builder.write(variable, value);
        self.variables.push((variable, ty));
    }

    /// Fills a new object, with one byte or with a copy.
    pub fn initialize(&mut self, address: Value) {
        if self.rng.bool() {
            let source = pick(&mut self.rng, &self.objects);
            return self.builder.ins().copy_bytes(
                address,
                source,
                OBJECT_BYTES.into(),
                OBJECT_ALIGN,
            );
        }
        let (byte, size) =
            (self.constant(Type::I8), self.builder.ins().int(Type::I64, OBJECT_BYTES.into()));
        self.builder.ins().block_operation(
            Op::MemSet,
            address,
            byte,
            size,
            Access::aligned(OBJECT_ALIGN),
        );
    }

    /// A hash of some of the variables; the others may be dead.
    fn digest(&mut self) -> Value {
        let share = self.rng.f32();
        let mut hash = self.builder.ins().int(Type::I64, 0);
        for (variable, _) in self.variables.clone() {
            if self.rng.f32() < share {
                let value = self.builder.read(variable);
                let word = self.word_of(value);
                let scaled = self.builder.ins().binary_int(Op::Mul, hash, 31);
                hash = self.builder.ins().binary(Op::Add, scaled, word);
            }
        }
        hash
    }

    fn epilogue(&mut self, signature: &Signature) {
        let hash = self.digest();
        if let Some(&Param::AggregateResult(id)) = signature.params.first() {
            let (destination, source) =
                (self.builder.params()[0], pick(&mut self.rng, &self.objects));
            self.builder.ins().store(source, hash, Access::of(Type::I64));
            self.builder.ins().copy_bytes(
                destination,
                source,
                self.shared.module.aggregates[id].size.into(),
                1,
            );
        }
        if self.rng.u8(..3) == 0 {
            self.tail_call(signature);
        }
        let results: Vec<_> =
            signature.results.iter().map(|result| self.convert(hash, result.ty)).collect();
        self.builder.ret(&results);
    }

    /// May return what a function with the same results does, or a sum or product of it: an earlier one, or this one while a
    /// count in memory lasts.
    fn tail_call(&mut self, own: &Signature) {
        let mut callees = self.shared.callees.clone();
        callees.retain(|&(_, signature)| {
            self.shared.module.signature(signature).results == own.results
        });
        callees.push((self.builder.symbol(), self.builder.signature()));
        let (symbol, signature) = pick(&mut self.rng, &callees);

        let count = self.shared.module.declare("recursions", SymbolKind::Data);
        self.shared.module.define_data(count, Data::zeroed(4, 4));
        self.shared.module.symbols[count].linkage = Linkage::Internal;
        let mut cursor = self.builder.ins();
        let address = cursor.symbol_address(&self.shared.module, count);
        let old = cursor.load(Type::I32, address, Access::of(Type::I32));
        let new = cursor.binary_int(Op::Add, old, 1);
        cursor.store(address, new, Access::of(Type::I32));
        let phase = cursor.binary_int(Op::And, new, 3);
        let goes_on = cursor.binary_int(Op::Ne, phase, 0);
        let (call, end) = (self.builder.create_block(), self.builder.create_block());
        self.builder.branch(goes_on, call, end);

        self.builder.switch_to_block(call);
        let mut results = self.call(symbol, signature);
        if let [result] = &mut results[..]
            && let ty = self.builder.ty(*result)
            && ty.is_int()
        {
            for _ in 0..self.rng.u8(..3) {
                let term = self.expression(ty, 0);
                *result = self.builder.ins().binary(
                    pick(&mut self.rng, &[Op::Add, Op::Add, Op::Mul]),
                    *result,
                    term,
                );
            }
        }
        if matches!(own.params.first(), Some(Param::AggregateResult(_))) {
            self.builder.jump(end)
        } else {
            self.builder.ret(&results)
        }
        self.builder.switch_to_block(end);
    }

    fn main_epilogue(&mut self) {
        let hash = self.digest();
        self.print(hash);
        for index in 0..self.rng.usize(..=self.shared.globals.len()) {
            for offset in (0..OBJECT_BYTES as i32).step_by(8) {
                let word = self.builder.ins().load(
                    Type::I64,
                    self.objects[index],
                    Access::of(Type::I64).at(offset),
                );
                self.print(word);
            }
        }
        let zero = self.builder.ins().int(Type::I32, 0);
        self.builder.ret(&[zero]);
    }

    pub fn print(&mut self, value: Value) {
        let word = self.word_of(value);
        print_word(&mut self.builder, &mut self.shared.module, word);
    }
}

pub fn print_word(builder: &mut FunctionBuilder, module: &mut Module, word: Value) {
    let (printf, format) = (
        module.declare("printf", SymbolKind::Function),
        module.declare("format", SymbolKind::Data),
    );
    module.define_data(format, Data::constant(b"%lx\n\0".to_vec(), 1));
    module.symbols[format].linkage = Linkage::Internal;
    let mut signature = Signature::new([Type::Ptr, Type::I64], [Type::I32]);
    signature.fixed_params = Some(1);
    let signature = module.add_signature(signature);
    let mut cursor = builder.ins();
    let (callee, format) =
        (cursor.symbol_address(module, printf), cursor.symbol_address(module, format));
    cursor.call(module, signature, callee, &[format, word], Flags::NONE);
}
