//! Guards and computed constants as Rust. Numbers are `i128`s: the prover shows that none overflows.

use keel_rules::{Arithmetic, Condition, Limit, Number, TypeOf};

pub fn type_of(ty: &TypeOf) -> String {
    match ty {
        TypeOf::Root => "node.ty".to_owned(),
        TypeOf::Variable(name) => format!("r.ty({})", value(name)),
        TypeOf::Fixed(ty) => format!("Type::{ty:?}"),
    }
}

/// The prefixes keep a rule's names apart from the generated code's own.
pub fn value(name: &str) -> String {
    format!("value_{name}")
}

pub fn signed(name: &str) -> String {
    format!("signed_{name}")
}

pub fn unsigned(name: &str) -> String {
    format!("unsigned_{name}")
}

pub fn condition(it: &Condition) -> String {
    match it {
        Condition::Not(inner) => format!("!{}", condition(inner)),
        Condition::And(first, second) => format!("({} && {})", condition(first), condition(second)),
        Condition::Equal(left, right) => format!("({} == {})", number(left), number(right)),
        Condition::Less(left, right) => format!("({} < {})", number(left), number(right)),
        Condition::IsPowerOfTwo(operand) => format!("is_power_of_two({})", number(operand)),
        Condition::Fits(operand, ty) => format!("fits({}, {})", number(operand), type_of(ty)),
        Condition::IsInt(ty) => format!("{}.is_int()", type_of(ty)),
        Condition::SameType(left, right) => format!("({} == {})", type_of(left), type_of(right)),
        Condition::Has(op) => format!("r.has(Op::{op:?})"),
        Condition::Fact(fact, name) => format!("r.{}({})", fact.name(), value(name)),
    }
}

pub fn number(it: &Number) -> String {
    match it {
        Number::Literal(literal) => format!("({literal}i128)"),
        Number::Signed(name) => signed(name),
        Number::Unsigned(name) => unsigned(name),
        Number::Limit(Limit::Bits) => "limits.bits".to_owned(),
        Number::Limit(Limit::Mask) => "limits.mask".to_owned(),
        Number::Limit(Limit::Min) => "limits.min".to_owned(),
        Number::Limit(Limit::Max) => "limits.max".to_owned(),
        Number::Width(ty) => format!("i128::from({}.bits())", type_of(ty)),
        Number::Ones(name) => format!("r.ones({})", value(name)),
        Number::Log2(operand) => format!("i128::from({}.ilog2())", number(operand)),
        Number::Binary(operator, left, right) => binary(*operator, &number(left), &number(right)),
        Number::Truth(truth) => format!("i128::from({})", condition(truth)),
    }
}

fn binary(operator: Arithmetic, left: &str, right: &str) -> String {
    let symbol = match operator {
        Arithmetic::Add => "+",
        Arithmetic::Subtract => "-",
        Arithmetic::Multiply => "*",
        Arithmetic::And => "&",
        Arithmetic::Or => "|",
        Arithmetic::Xor => "^",
        Arithmetic::ShiftLeft => "<<",
        Arithmetic::ShiftRight => ">>",
        Arithmetic::Lesser => return format!("{left}.min({right})"),
        Arithmetic::Greater => return format!("{left}.max({right})"),
    };
    format!("({left} {symbol} {right})")
}
