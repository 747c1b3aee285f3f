//! Generates programs for the vectorizers and the selection of vectors: loops and rows of stores
//! over arrays that may overlap, and operations on vectors themselves. Each kernel is a statement.

use std::collections::BTreeSet;

use fastrand::Rng;
use keel_ir::{
    Access, Data, Features, Flags, FunctionBuilder, Inlining, Lanes, Linkage, Module, Op,
    Signature, SymbolKind, Target, Type, Value, VectorBits,
};

use super::program::{Program, entry_name, pick, print_word};

const KERNELS: usize = 6;
const MOST_ITERATIONS: i64 = 80;
/// From an array's start, in either direction: up to four elements of eight bytes an iteration.
const REACH: i64 = 4 * 8 * (MOST_ITERATIONS + 8);
const POOL_BYTES: i64 = 2 * REACH + 512;
const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const ARITHMETIC: [Op; 8] = [Op::Add, Op::Add, Op::Sub, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor];
const COMPARISONS: [Op; 6] = [Op::Eq, Op::Ne, Op::SLt, Op::SLe, Op::ULt, Op::ULe];

pub fn generate(seed: u64, target: &Target, left_out: &BTreeSet<u64>) -> Program {
    let (rng, mut module) = (&mut Rng::with_seed(seed), Module::default());
    let pool = module.declare(&format!("pool_{seed}"), SymbolKind::Data);
    let mut contents = Data::constant(
        (0..POOL_BYTES)
            .map(|_| pick(rng, &[0, 1, 127, 128, 255, rng.clone().u8(..), 77]))
            .collect(),
        32,
    );
    contents.read_only = false;
    module.define_data(pool, contents);
    let signature = module.add_signature(Signature::new([Type::I32; 0], [Type::I32]));
    let main = module.declare(&entry_name(seed), SymbolKind::Function);
    let mut builder = FunctionBuilder::new(&module, main, signature);
    let pool = builder.ins().symbol_address(&module, pool);

    let names: Vec<u64> =
        (0..KERNELS).map(|_| rng.u64(..)).filter(|name| !left_out.contains(name)).collect();
    for &name in &names {
        let rng = &mut Rng::with_seed(name);
        let signature = module.add_signature(Signature::new(
            [Type::Ptr, Type::Ptr, Type::Ptr, Type::I32, Type::I64],
            [Type::I64],
        ));
        let symbol = module.declare(&format!("kernel_{name}_{seed}"), SymbolKind::Function);
        let features = some_features(target, rng);
        let entry = &mut module.symbols[symbol];
        (entry.linkage, entry.attributes.inlining) = (Linkage::External, Inlining::Never);
        entry.attributes.target_features = features.0;
        let kernel = FunctionBuilder::new(&module, symbol, signature);
        Kernel::build(kernel, rng.fork(), target.vector_types(features))
            .finish(&mut module)
            .expect("a kernel is valid");

        let spread = pick(rng, &[0, 4, 64, 64]);
        let mut ins = builder.ins();
        let mut args: Vec<Value> =
            (0..3).map(|_| ins.offset(pool, REACH + 8 * rng.i64(0..=spread))).collect();
        args.extend([
            ins.int(Type::I32, rng.i64(1..=MOST_ITERATIONS)),
            ins.int(Type::I64, rng.i64(..)),
        ]);
        let callee = ins.symbol_address(&module, symbol);
        let result = ins.call(&module, signature, callee, &args, Flags::NONE)[0];
        print_word(&mut builder, &mut module, result);
    }
    let hash = hash_of_pool(&mut builder, pool);
    print_word(&mut builder, &mut module, hash);
    let zero = builder.ins().int(Type::I32, 0);
    builder.ret(&[zero]);
    builder.finish(&mut module).expect("the generator builds valid functions");
    Program { module, statements: names }
}

/// Some that the program can run with.
fn some_features(target: &Target, rng: &mut Rng) -> Features {
    let chosen = target.changed_features(Features::NONE, pick(rng, &["", "sse4.2", "avx", "avx2"]));
    chosen
        .ok()
        .filter(|&set| (target.c.host_features)().contains(set))
        .unwrap_or(target.baseline_features)
}

fn hash_of_pool(builder: &mut FunctionBuilder, pool: Value) -> Value {
    let [offset, hash] = [(); 2].map(|()| builder.create_variable(Type::I64));
    let (zero, body, end) =
        (builder.ins().int(Type::I64, 0), builder.create_block(), builder.create_block());
    builder.write(offset, zero);
    builder.write(hash, zero);
    builder.jump(body);
    builder.switch_to_block(body);
    let (at, so_far) = (builder.read(offset), builder.read(hash));
    let mut ins = builder.ins();
    let address = ins.binary(Op::PtrAdd, pool, at);
    let (word, mixed) = (
        ins.load(Type::I64, address, Access::of(Type::I64)),
        ins.binary_int(Op::RotateLeft, so_far, 13),
    );
    let (sum, next) = (ins.binary(Op::Add, mixed, word), ins.binary_int(Op::Add, at, 8));
    let goes_on = ins.binary_int(Op::ULt, next, POOL_BYTES);
    builder.write(offset, next);
    builder.write(hash, sum);
    builder.branch(goes_on, body, end);
    builder.switch_to_block(end);
    sum
}

#[derive(Clone, Copy)]
struct Array {
    start: Value,
    element: Type,
    /// In elements.
    stride: i64,
}

struct Kernel {
    builder: FunctionBuilder,
    rng: Rng,
    arrays: [Array; 3],
    /// The type that expressions mostly have, as `int` is in C.
    usual: Type,
    /// The iteration, as an `I64`.
    index: Value,
}

impl Kernel {
    fn build(mut builder: FunctionBuilder, mut rng: Rng, vectors: &[Type]) -> FunctionBuilder {
        let elements = [pick(&mut rng, &INTEGERS), pick(&mut rng, &INTEGERS)];
        let arrays = [0, 1, 2].map(|number| Array {
            start: builder.params()[number],
            element: elements[usize::from(rng.u8(..4) == 0)],
            stride: pick(&mut rng, &[1, 1, 1, 1, 1, 1, 1, 1, -1, 2, 3, 4]),
        });
        let (usual, index) =
            (pick(&mut rng, &[elements[0], Type::I32]), builder.ins().int(Type::I64, 0));
        let mut kernel = Kernel { builder, rng, arrays, usual, index };
        let result = match kernel.rng.u8(..6) {
            0 => kernel.row(),
            1 if !vectors.is_empty() => kernel.vectors(vectors),
            _ => kernel.counted_loop(),
        };
        let result = kernel.resized(result, Type::I64);
        kernel.builder.ret(&[result]);
        kernel.builder
    }

    fn resized(&mut self, value: Value, ty: Type) -> Value {
        self.builder.ins().resize(ty, value, self.rng.bool())
    }

    fn address(&mut self, array: Array, shift: i64) -> Value {
        let (size, mut ins) = (i64::from(array.element.bytes()), self.builder.ins());
        let distance = ins.binary_int(Op::Mul, self.index, array.stride * size);
        let address = ins.binary(Op::PtrAdd, array.start, distance);
        ins.offset(address, shift * size)
    }

    fn load(&mut self, array: Array, ty: Type) -> Value {
        let shift = pick(&mut self.rng, &[0, 0, 0, 1, 2, -1]);
        let address = self.address(array, shift);
        self.builder.ins().load(ty, address, Access::aligned(array.element.bytes()))
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let value = match self.rng.u8(..10) {
            0 => self
                .builder
                .ins()
                .int(ty, pick(&mut self.rng, &[0, 1, 3, -1, 100, 255, 256, -128, 32767, 65535])),
            1 => {
                let fixed = self.builder.params()[4];
                self.builder.ins().resize(pick(&mut self.rng, &INTEGERS), fixed, false)
            }
            2 => self.index,
            _ => {
                let array = pick(&mut self.rng, &self.arrays);
                self.load(array, array.element)
            }
        };
        self.resized(value, ty)
    }

    fn expression(&mut self, ty: Type, depth: u32) -> Value {
        if depth == 0 {
            return self.leaf(ty);
        }
        let (a, bits) = (self.expression(ty, depth - 1), i64::from(ty.bits()));
        let inner = self.rng.u32(..depth);
        let b = self.expression(ty, inner);
        let (rng, mut ins) = (&mut self.rng, self.builder.ins());
        match rng.u8(..16) {
            0 | 1 => ins.binary_int(
                pick(rng, &[Op::Shl, Op::LShr, Op::AShr, Op::RotateLeft]),
                a,
                pick(rng, &[1, 4, 7, 8, 15, 17, 31]) % bits,
            ),
            2 => ins.binary_int(
                pick(rng, &[Op::SDiv, Op::UDiv, Op::SRem, Op::URem]),
                a,
                pick(rng, &[2, 3, 7, 16, 100, 127]),
            ),
            3 => ins.unary(pick(rng, &[Op::Neg, Op::Not]), a),
            4 | 5 => {
                let test = ins.binary(pick(rng, &COMPARISONS), a, b);
                ins.select(test, a, b)
            }
            6 => {
                let difference = ins.binary(Op::Sub, a, b);
                let (test, negated) =
                    (ins.binary_int(Op::SLt, difference, 0), ins.unary(Op::Neg, difference));
                ins.select(test, negated, difference)
            }
            7 => {
                let sum = ins.binary(Op::Add, a, b);
                let rounded = ins.binary_int(Op::Add, sum, rng.i64(0..2));
                ins.binary_int(pick(rng, &[Op::LShr, Op::AShr]), rounded, 1)
            }
            8 => {
                let test = self.condition();
                if self.rng.bool() {
                    self.builder.ins().select(test, a, b)
                } else {
                    self.resized(test, ty)
                }
            }
            9 => {
                let other = ins.resize(pick(rng, &INTEGERS), a, rng.bool());
                self.resized(other, ty)
            }
            10 => self.through_floats(a, b),
            _ => ins.binary(pick(rng, &ARITHMETIC), a, b),
        }
    }

    /// With numbers so small that the result fits.
    fn through_floats(&mut self, a: Value, b: Value) -> Value {
        let (float, ty) = (pick(&mut self.rng, &[Type::F32, Type::F64]), self.builder.ty(a));
        let mut ins = self.builder.ins();
        let [a, b] = [a, b].map(|value| {
            let small = ins.resize(Type::I8, value, true);
            let whole = ins.resize(Type::I32, small, true);
            ins.convert(Op::SIntToFloat, float, whole)
        });
        let result = ins.binary(pick(&mut self.rng, &[Op::FAdd, Op::FSub, Op::FMul]), a, b);
        let test =
            ins.binary(pick(&mut self.rng, &[Op::FLt, Op::FLe, Op::FEq, Op::FNe]), result, a);
        let chosen = ins.select(test, a, result);
        let whole = ins.convert(Op::FloatToSInt, Type::I32, chosen);
        ins.resize(ty, whole, true)
    }

    fn condition(&mut self) -> Value {
        let [a, b] = [(); 2].map(|()| self.leaf(self.usual));
        self.builder.ins().binary(pick(&mut self.rng, &COMPARISONS), a, b)
    }

    fn any_expression(&mut self, ty: Type) -> Value {
        let depth = self.rng.u32(..4);
        let value = self.expression(self.usual, depth);
        self.resized(value, ty)
    }

    fn store(&mut self, array: Array, shift: i64, value: Value) {
        let address = self.address(array, shift);
        self.builder.ins().store(address, value, Access::of(array.element));
    }

    /// The same statement for each of a row of elements.
    fn row(&mut self) -> Value {
        self.arrays.iter_mut().for_each(|array| array.stride = array.stride.signum());
        let (loads_first, same) = (self.rng.bool(), self.rng.fork());
        let mut waiting = Vec::new();
        for index in 0..self.rng.i64(2..=33) {
            (self.rng, self.index) = (same.clone(), self.builder.ins().int(Type::I64, index));
            let value = self.any_expression(self.arrays[0].element);
            if loads_first {
                waiting.push((self.index, value))
            } else {
                self.store(self.arrays[0], 0, value)
            }
        }
        for (index, value) in waiting {
            self.index = index;
            self.store(self.arrays[0], 0, value);
        }
        self.index
    }

    /// Runs `arm` on both sides of a branch, and tells it which.
    fn branch(&mut self, mut arm: impl FnMut(&mut Self, bool)) {
        let (test, [yes, no, join]) =
            (self.condition(), [(); 3].map(|()| self.builder.create_block()));
        self.builder.branch(test, yes, no);
        for (block, side) in [(yes, true), (no, false)] {
            self.builder.switch_to_block(block);
            arm(self, side);
            self.builder.jump(join);
        }
        self.builder.switch_to_block(join);
    }

    fn loop_statement(&mut self, total: keel_ir::Variable, ty: Type, op: Op) {
        let array = pick(&mut self.rng, &self.arrays);
        let accumulate = |kernel: &mut Self, term| {
            let so_far = kernel.builder.read(total);
            let mut result = kernel.builder.ins().binary(op, so_far, term);
            if op.is_comparison() {
                result = kernel.builder.ins().select(result, term, so_far);
            }
            kernel.builder.write(total, result);
        };
        match self.rng.u8(..8) {
            0 | 1 => {
                let term = self.any_expression(ty);
                accumulate(self, term);
            }
            2 => {
                let term = self.any_expression(ty);
                self.branch(|kernel, side| {
                    if side {
                        accumulate(kernel, term)
                    }
                });
            }
            3 => {
                let values = [(); 2].map(|()| self.any_expression(array.element));
                self.branch(|kernel, side| kernel.store(array, 0, values[usize::from(side)]));
            }
            _ => {
                let shift = pick(&mut self.rng, &[0, 0, 0, 1, -1, 4]);
                for field in 0..array.stride.abs() {
                    let value = self.any_expression(array.element);
                    self.store(array, shift + field, value);
                }
            }
        }
    }

    fn counted_loop(&mut self) -> Value {
        let (narrow, ty) = (
            pick(&mut self.rng, &[Type::I8, Type::I32, Type::I32, Type::I64]),
            pick(&mut self.rng, &INTEGERS),
        );
        let (counter, total) =
            (self.builder.create_variable(narrow), self.builder.create_variable(ty));
        let (step, test) = (
            pick(&mut self.rng, &[1, 1, 1, -1]),
            pick(&mut self.rng, &[Op::Ne, Op::SLt, Op::SLe, Op::ULt]),
        );
        let mut count = self.builder.params()[3];
        if self.rng.u8(..3) == 0 {
            count =
                self.builder.ins().int(Type::I32, pick(&mut self.rng, &[17, 20, 32, 48, 63, 64]));
        }
        let (count, one) = (self.resized(count, narrow), self.builder.ins().int(narrow, 1));
        let (first, last) = if step > 0 { (one, count) } else { (count, one) };
        let start = self.leaf(ty);
        self.builder.write(counter, first);
        self.builder.write(total, start);
        let [body, end] = [(); 2].map(|()| self.builder.create_block());
        self.builder.jump(body);

        self.builder.switch_to_block(body);
        let current = self.builder.read(counter);
        self.index = self.resized(current, Type::I64);
        let op = pick(
            &mut self.rng,
            &[Op::Add, Op::Add, Op::Add, Op::Sub, Op::Xor, Op::Or, Op::Mul, Op::SLt, Op::ULe],
        );
        for _ in 0..pick(&mut self.rng, &[1, 1, 2, 3]) {
            self.loop_statement(total, ty, op);
        }
        let mut ins = self.builder.ins();
        let next = ins.binary_int(Op::Add, current, step);
        let tested = if test == Op::Ne { current } else { next };
        let goes_on =
            if step > 0 { ins.binary(test, tested, last) } else { ins.binary(test, last, tested) };
        self.builder.write(counter, next);
        self.builder.branch(goes_on, body, end);
        self.builder.switch_to_block(end);
        let (total, next) = (self.builder.read(total), self.resized(next, ty));
        self.builder.ins().binary(Op::Add, total, next)
    }

    fn vectors(&mut self, types: &[Type]) -> Value {
        let ty = pick(&mut self.rng, types);
        let mut values = self.arrays.map(|array| self.load(array, ty)).to_vec();
        for _ in 0..self.rng.u8(1..12) {
            let operands = [(); 3].map(|()| pick(&mut self.rng, &values));
            values.push(self.vector_operation(operands, types));
        }
        let address = self.arrays[0].start;
        for (slot, &value) in (0..).zip(&values[3..]) {
            self.builder.ins().store(address, value, Access::aligned(1).at(32 * slot));
        }
        let lane = pick(&mut self.rng, &INTEGERS);
        let lanes = Lanes::at(lane, self.rng.u8(..Lanes::of(lane).count(ty) as u8));
        self.builder.ins().vector(Op::ExtractLane, lanes, &[values[values.len() - 1]])
    }

    fn vector_operation(&mut self, [a, b, c]: [Value; 3], types: &[Type]) -> Value {
        let (lane, ty) = (pick(&mut self.rng, &INTEGERS), self.builder.ty(a));
        let scalar = self.leaf(lane);
        let (rng, mut ins) = (&mut self.rng, self.builder.ins());
        let count = Lanes::of(lane).count(ty);
        match rng.u8(..10) {
            0 => {
                let mask =
                    ins.vector(Op::Lanewise, Lanes::each(pick(rng, &COMPARISONS), lane), &[a, b]);
                ins.vector(Op::Blend, Lanes::of(lane), &[mask, a, pick(rng, &[b, c])])
            }
            1 | 2 => {
                let (start, step, is_regular) = (rng.usize(..count), rng.usize(..3), rng.bool());
                let indices: Vec<usize> = (0..count).map(|it| if is_regular { start + it * step } else { rng.usize(..) } % (2 * count)).collect();
                let indices =
                    ins.vector_constant(VectorBits::from_lanes(ty, lane, |it| indices[it] as u64));
                ins.vector(Op::Shuffle, Lanes::of(lane), &[a, b, indices])
            }
            3 => {
                let counts = if rng.bool() { b } else { ins.splat(ty, scalar) };
                let limit = ins.vector_constant(VectorBits::from_lanes(ty, lane, |_| {
                    u64::from(lane.bits() - 1)
                }));
                let counts = ins.vector(Op::Lanewise, Lanes::each(Op::And, lane), &[counts, limit]);
                ins.vector(
                    Op::Lanewise,
                    Lanes::each(pick(rng, &[Op::Shl, Op::LShr, Op::AShr]), lane),
                    &[a, counts],
                )
            }
            4 => {
                ins.vector(Op::InsertLane, Lanes::at(lane, rng.usize(..count) as u8), &[a, scalar])
            }
            5 => ins.vector(
                Op::LanewiseUnary,
                Lanes::each(pick(rng, &[Op::Neg, Op::Not, Op::PopCount]), lane),
                &[a],
            ),
            6 if lane != Type::I64 && ty != types[0] => {
                let half = ins.vector(Op::Half, Lanes::half(rng.u8(..2)), &[a]);
                ins.vector(
                    Op::Widen,
                    Lanes::each(pick(rng, &[Op::ZeroExtend, Op::SignExtend]), lane),
                    &[half],
                )
            }
            7 if lane != Type::I8 && ty != types[0] => {
                let halves =
                    [a, b].map(|it| ins.vector(Op::Narrow, Lanes::each(Op::Truncate, lane), &[it]));
                ins.vector(Op::Concat, Lanes::ANY, &halves)
            }
            8 => ins.vector(
                Op::Lanewise,
                Lanes::each(pick(rng, &[Op::SMulHigh, Op::UMulHigh]), lane),
                &[a, b],
            ),
            _ => ins.vector(Op::Lanewise, Lanes::each(pick(rng, &ARITHMETIC), lane), &[a, b]),
        }
    }
}
