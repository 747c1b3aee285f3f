//! What the IR's operations mean to the solver. A test holds this to `keel_ir::fold`.

use anyhow::{Result, bail};
use keel_ir::{Flags, Op, Type, fold};

use super::smt::{Bits, FALSE, Script, all, any, not};

/// What computing a term gives.
#[derive(Clone)]
pub struct Outcome {
    pub ty: Type,
    pub bits: Bits,
    /// When it is poison.
    pub poison: String,
    /// When computing it is undefined behaviour.
    pub undefined: String,
    /// Of an `add.nsw`. Its extension is written as the sum of theirs, which a solver can multiply out.
    addends: Option<[Bits; 2]>,
}

impl Outcome {
    pub fn defined(ty: Type, bits: Bits) -> Outcome {
        Outcome { ty, bits, poison: FALSE.into(), undefined: FALSE.into(), addends: None }
    }

    pub fn constant(ty: Type, number: i128) -> Outcome {
        Outcome::defined(ty, Bits::constant(number, ty.bits()))
    }
}

/// A well-typed node with a result of the type `ty`.
pub fn apply(
    script: &mut Script,
    op: Op,
    flags: Flags,
    ty: Type,
    operands: &[Outcome],
) -> Result<Outcome> {
    let known = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP | Flags::EXACT | Flags::MAY_TRAP;
    anyhow::ensure!(known.contains(flags), "the prover does not know a flag of '{}'", op.name());
    let (bits, poison) = match operands {
        [a] => {
            let poison = any(&[&a.poison, &gives_poison(op, flags, &a.bits, &a.bits)]);
            (unary(script, op, a, ty)?, poison)
        }
        [a, b] => {
            let poison = any(&[&a.poison, &b.poison, &gives_poison(op, flags, &a.bits, &b.bits)]);
            (binary(script, op, a.ty, &a.bits, &b.bits)?, poison)
        }
        [condition, a, b] if op == Op::Select => {
            let holds = condition.bits.is(1);
            let chosen_poison = format!("(ite {holds} {} {})", a.poison, b.poison);
            (a.bits.when(&holds, &b.bits), any(&[&condition.poison, &chosen_poison]))
        }
        _ => return unknown(op),
    };
    let own = is_undefined(op, operands);
    let undefined: Vec<&str> = operands.iter().map(|it| &*it.undefined).chain([&*own]).collect();
    let is_exact_sum = op == Op::Add && flags.contains(Flags::NO_SIGNED_WRAP);
    let addends = is_exact_sum.then(|| [operands[0].bits.clone(), operands[1].bits.clone()]);
    Ok(Outcome { ty, bits, poison, undefined: any(&undefined), addends })
}

fn unknown<T>(op: Op) -> Result<T> {
    bail!("the prover does not know what `{}` means; teach {}", op.name(), file!())
}

fn unary(script: &mut Script, op: Op, operand: &Outcome, to: Type) -> Result<Bits> {
    let a = &operand.bits;
    let sign = a.like(fold::sign_bit(operand.ty) as i128);
    Ok(match op {
        Op::Neg => a.unary("bvneg"),
        Op::Not => a.unary("bvnot"),
        Op::ByteSwap => {
            (1..a.width / 8).fold(a.field(0, 8), |high, byte| high.above(&a.field(byte * 8, 8)))
        }
        Op::ZeroExtend | Op::Truncate | Op::Bitcast => a.unsigned(to.bits()),
        Op::SignExtend => match &operand.addends {
            Some([x, y]) => x.signed(to.bits()).binary("bvadd", &y.signed(to.bits())),
            None => a.signed(to.bits()),
        },
        Op::FNeg => a.binary("bvxor", &sign),
        Op::FAbs => a.binary("bvand", &sign.unary("bvnot")),
        Op::SIntToFloat => int_to_float(script, "to_fp", a, to),
        Op::UIntToFloat => int_to_float(script, "to_fp_unsigned", a, to),
        _ => return unknown(op),
    })
}

fn binary(script: &Script, op: Op, ty: Type, a: &Bits, b: &Bits) -> Result<Bits> {
    let width = a.width;
    let high_product = |extend: fn(&Bits, u32) -> Bits| {
        extend(a, 2 * width).binary("bvmul", &extend(b, 2 * width)).field(width, width)
    };
    Ok(match op {
        Op::Add | Op::PtrAdd => a.binary("bvadd", b),
        Op::Sub => a.binary("bvsub", b),
        Op::Mul => a.binary("bvmul", b),
        Op::UMulHigh => high_product(Bits::unsigned),
        Op::SMulHigh => high_product(Bits::signed),
        Op::SDiv => signed_division("bvsdiv", "bvudiv", a, b),
        Op::SRem => signed_division("bvsrem", "bvurem", a, b),
        Op::UDiv => a.binary("bvudiv", b),
        Op::URem => a.binary("bvurem", b),
        Op::And => a.binary("bvand", b),
        Op::Or => a.binary("bvor", b),
        Op::Xor => a.binary("bvxor", b),
        Op::Shl => script.shift_left(a, b),
        Op::LShr => a.binary("bvlshr", b),
        Op::AShr => a.binary("bvashr", b),
        Op::RotateLeft => {
            let count = b.binary("bvand", &b.like((width - 1).into()));
            let rest = b.like(width.into()).binary("bvsub", &count);
            a.binary("bvshl", &count).binary("bvor", &a.binary("bvlshr", &rest))
        }
        _ if op.is_float_comparison() => Bits::truth(&float_comparison(op, ty, a, b)?),
        Op::Eq => Bits::truth(&a.relation("=", b)),
        Op::Ne => Bits::truth(&a.relation("distinct", b)),
        Op::SLt => Bits::truth(&a.relation("bvslt", b)),
        Op::SLe => Bits::truth(&a.relation("bvsle", b)),
        Op::ULt => Bits::truth(&a.relation("bvult", b)),
        Op::ULe => Bits::truth(&a.relation("bvule", b)),
        _ => return unknown(op),
    })
}

/// Says where it is the unsigned operation, which a solver takes too long to find out.
fn signed_division(signed: &str, unsigned: &str, a: &Bits, b: &Bits) -> Bits {
    let either_is_negative = a.binary("bvor", b).has_bit(a.width - 1);
    a.binary(signed, b).when(&either_is_negative, &a.binary(unsigned, b))
}

/// When operands that are not poison give it. With one operand, `b` is ignored.
fn gives_poison(op: Op, flags: Flags, a: &Bits, b: &Bits) -> String {
    let promises = [
        (Flags::NO_SIGNED_WRAP, wraps(op, a, b, true)),
        (Flags::NO_UNSIGNED_WRAP, wraps(op, a, b, false)),
        (Flags::EXACT, is_inexact(op, a, b)),
    ];
    let made = promises.iter().filter(|(flag, _)| flags.contains(*flag));
    let mut reasons: Vec<&str> = made.map(|(_, broken)| &**broken).collect();
    let too_far = b.relation("bvuge", &b.like(b.width.into()));
    if matches!(op, Op::Shl | Op::LShr | Op::AShr) {
        reasons.push(&too_far);
    }
    any(&reasons)
}

fn wraps(op: Op, a: &Bits, b: &Bits, is_signed: bool) -> String {
    let (extend, shift_back): (fn(&Bits, u32) -> Bits, _) =
        if is_signed { (Bits::signed, "bvashr") } else { (Bits::unsigned, "bvlshr") };
    let differs_from_exact = |operator: &str, width: u32| {
        let exact = extend(a, width).binary(operator, &extend(b, width));
        exact.relation("distinct", &extend(&a.binary(operator, b), width))
    };
    match op {
        Op::Add => differs_from_exact("bvadd", a.width + 1),
        Op::Sub => differs_from_exact("bvsub", a.width + 1),
        Op::Mul => differs_from_exact("bvmul", a.width * 2),
        Op::Neg if is_signed => wraps(Op::Sub, &a.like(0), a, true),
        Op::Shl => a.binary("bvshl", b).binary(shift_back, b).relation("distinct", a),
        _ => FALSE.into(),
    }
}

fn is_inexact(op: Op, a: &Bits, b: &Bits) -> String {
    match op {
        Op::SDiv => {
            signed_division("bvsdiv", "bvudiv", a, b).binary("bvmul", b).relation("distinct", a)
        }
        Op::UDiv => not(&a.binary("bvurem", b).is(0)),
        Op::LShr | Op::AShr => a.binary("bvlshr", b).binary("bvshl", b).relation("distinct", a),
        _ => FALSE.into(),
    }
}

fn is_undefined(op: Op, operands: &[Outcome]) -> String {
    let ([a, b], true) = (operands, op.is_division()) else { return FALSE.into() };
    let overflows = match op {
        Op::SDiv | Op::SRem => all(&[&a.bits.is(fold::sign_bit(a.ty) as i128), &b.bits.is(-1)]),
        _ => FALSE.into(),
    };
    any(&[&b.poison, &b.bits.is(0), &overflows])
}

/// The bits of a floating-point type's exponent, and of its significand with the leading one.
fn float_format(ty: Type) -> (u32, u32) {
    match ty {
        Type::F32 => (8, 24),
        Type::F64 => (11, 53),
        Type::F80 => (15, 64),
        _ => (15, 113),
    }
}

/// The number that bits with an implicit leading one stand for.
fn as_float(ty: Type, bits: &Bits) -> String {
    let (exponent, significand) = float_format(ty);
    format!("((_ to_fp {exponent} {significand}) {bits})")
}

fn float_comparison(op: Op, ty: Type, a: &Bits, b: &Bits) -> Result<String> {
    if ty == Type::F80 {
        bail!("the prover does not know how the x87's irregular encodings compare");
    }
    let (a, b) = (as_float(ty, a), as_float(ty, b));
    Ok(match op.signaling() {
        Op::FEq => format!("(fp.eq {a} {b})"),
        Op::FNe => format!("(not (fp.eq {a} {b}))"),
        Op::FLt => format!("(fp.lt {a} {b})"),
        Op::FLe => format!("(fp.leq {a} {b})"),
        Op::FUnordered => format!("(or (fp.isNaN {a}) (fp.isNaN {b}))"),
        _ => return unknown(op),
    })
}

/// SMT-LIB has no way from a number to its bits, so these are the unknown bits that stand for it.
fn int_to_float(script: &mut Script, conversion: &str, a: &Bits, to: Type) -> Bits {
    let (exponent, significand) = float_format(to);
    let bits = script.fresh_bits(exponent + significand);
    let number = format!("((_ {conversion} {exponent} {significand}) RNE {a})");
    script.assume(&format!("(= {} {number})", as_float(to, &bits)));
    if to != Type::F80 {
        return bits;
    }
    let fraction = bits.field(0, significand - 1);
    let leading_one = Bits::truth(&not(&a.is(0)));
    bits.field(fraction.width, 1 + exponent).above(&leading_one).above(&fraction)
}
