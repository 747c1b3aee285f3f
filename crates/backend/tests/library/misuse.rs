//! A misused builder names the function, the block and the operand, and never panics.

use keel_backend::ir::{Access, Block, Edge, Flags, FunctionBuilder, Module, Op, Signature};
use keel_backend::ir::{SignatureId, Slot, Symbol, SymbolKind, Type, Value, Variable, VerifyError};
use keel_backend::{ErrorKind, Level, Machine};

/// Builds `f(i32, f64) -> i32`.
fn build(
    body: impl FnOnce(&mut FunctionBuilder, &Module, [Value; 2]),
) -> Result<Module, VerifyError> {
    let mut module = Module::new("misuse");
    let symbol = module.declare("f", SymbolKind::Function);
    let signature = module.add_signature(Signature::new([Type::I32, Type::F64], [Type::I32]));
    let mut builder = FunctionBuilder::new(&module, symbol, signature);
    let params = [0, 1].map(|index| builder.params()[index]);
    body(&mut builder, &module, params);
    builder.finish(&mut module).map(|()| module)
}

#[track_caller]
fn refused(expected: &str, body: impl FnOnce(&mut FunctionBuilder, &Module, [Value; 2])) {
    assert_eq!(
        build(body).unwrap_err().to_string(),
        format!("invalid IR in 'f', block {expected}")
    );
}

#[test]
fn each_misuse_is_named() {
    refused("b0: operand 2 of add has type f64, not i32", |b, _, [n, x]| {
        _ = b.ins().binary(Op::Add, n, x)
    });
    refused("b0: operand 2 of mul is no value of this function", |b, _, [n, _]| {
        b.ins().binary(Op::Mul, n, Value::from_u32(99));
    });
    refused("b0: operand 1 of branch has type i32, not bool", |b, _, [n, _]| {
        b.branch(n, Block::ENTRY, Block::ENTRY)
    });
    refused("b0: the value for var0 has type f64, not i32", |b, _, [_, x]| {
        let variable = b.create_variable(Type::I32);
        b.write(variable, x);
    });
    refused("b0: argument 2 of the call has type i32, not f64", |b, module, [n, _]| {
        let (symbol, signature) = (b.symbol(), b.signature());
        let callee = b.ins().symbol_address(module, symbol);
        b.ins().call(module, signature, callee, &[n, n], Flags::NONE);
    });
    refused("b0 at %v2: operand 1 of return has type f64, not i32", |b, _, [_, x]| b.ret(&[x]));
    refused("b1: the block has no terminator", |b, _, _| {
        let next = b.create_block();
        b.jump(next);
    });
    refused("b0: the edge to b1 has 1 arguments, not 0", |b, _, [n, _]| {
        let next = b.create_block();
        b.jump(Edge::with_args(next, &[n]));
    });
    refused("b2 at %v7: operand 1 is not defined on every path to this use", |b, _, [n, _]| {
        let (side, end) = (b.create_block(), b.create_block());
        let is_zero = b.ins().binary_int(Op::Eq, n, 0);
        b.branch(is_zero, side, end);
        b.switch_to_block(side);
        let negated = b.ins().unary(Op::Neg, n);
        b.jump(end);
        b.switch_to_block(end);
        b.ret(&[negated]);
    });
}

/// One call of the builder. Its operands are often, but not always, what it takes.
fn random_step(rng: &mut fastrand::Rng, b: &mut FunctionBuilder, module: &Module, is_wild: bool) {
    let mut value = || loop {
        let value = Value::from_u32(rng.u32(..12));
        if is_wild || b.ty(value) == Type::I32 {
            break value;
        }
    };
    let (x, y) = (value(), value());
    let (op, ty) = (rng.choice(Op::ALL).unwrap(), rng.choice(Type::ALL).unwrap());
    let (op, ty) = if is_wild { (*op, ty) } else { (Op::Add, Type::I32) };
    let (small, block) = (rng.u32(..2), Block::from_u32(rng.u32(..4)));
    match rng.u32(if is_wild { 0..22 } else { 0..5 }) {
        0 => _ = b.ins().binary(op, x, y),
        1 => _ = b.create_block(),
        2 => _ = b.create_variable(ty),
        3 => _ = b.ins().int(ty, rng.i64(-2..3)),
        4 => _ = b.create_slot(8, 8),
        5 => _ = b.ins().unary(op, x),
        6 => _ = b.ins().convert(op, ty, x),
        7 => _ = b.ins().operation(op, ty, &[x, y][..rng.usize(..3)], small),
        8 => _ = b.ins().load(ty, x, Access::aligned(small)),
        9 => _ = b.ins().slot_address(Slot::from_u32(small)),
        10 => _ = b.ins().symbol_address(module, Symbol::from_u32(small)),
        11 => _ = b.ins().call(module, SignatureId::from_u32(small), x, &[x, y], Flags::NONE),
        12 => _ = b.ins().divide(op, x, y, small),
        13 => _ = b.ins().saturate(ty, x, true),
        14 => _ = b.add_block_param(block, ty),
        15 => _ = b.read(Variable::from_u32(small)),
        16 => b.write(Variable::from_u32(small), x),
        17 => b.switch(x, &[(0, 1, block), (small.into(), 2, block)], block),
        18 => b.on_unwind(block),
        19 => b.indirect_jump(x),
        20 => b.switch_to_block(block),
        _ => {
            b.jump(Edge::with_args(block, &[x][..small as usize]));
            b.switch_to_block(block);
        }
    }
}

#[test]
fn whatever_the_builder_accepts_compiles() {
    let (machine, mut accepted) = (Machine::host().unwrap(), 0);
    for seed in 0..20_000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let built = build(|b, module, [n, _]| {
            for _ in 0..8 {
                let is_wild = rng.u32(..4) == 0;
                random_step(rng, b, module, is_wild);
            }
            b.ret(&[n]);
        });
        let Ok(mut module) = built else { continue };
        accepted += 1;
        let level = if seed % 2 == 0 { Level::None } else { Level::Speed };
        if let Err(error) = keel_backend::compile(&mut module, &machine, &crate::options(level)) {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "seed {seed}: {error}");
        }
    }
    assert!((1000..19_000).contains(&accepted), "{accepted}");
}
