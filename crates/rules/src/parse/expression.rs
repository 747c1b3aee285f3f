//! Guards and computed constants. Operators bind as they do in Rust.

use keel_ir::Type;

use super::{Parsed, Parser};
use crate::{Arithmetic, Condition, Fact, Limit, Number, TypeOf};

/// From the loosest to the tightest.
const OPERATORS: [&[(&str, Arithmetic)]; 6] = [
    &[("|", Arithmetic::Or)],
    &[("^", Arithmetic::Xor)],
    &[("&", Arithmetic::And)],
    &[("<<", Arithmetic::ShiftLeft), (">>", Arithmetic::ShiftRight)],
    &[("+", Arithmetic::Add), ("-", Arithmetic::Subtract)],
    &[("*", Arithmetic::Multiply)],
];

pub(super) enum Expression {
    Number(Number),
    Condition(Condition),
}

impl Expression {
    pub(super) fn condition(self) -> Parsed<Condition> {
        match self {
            Expression::Condition(condition) => Ok(condition),
            Expression::Number(_) => Err("a number stands where a condition must".into()),
        }
    }

    fn number(self) -> Parsed<Number> {
        match self {
            Expression::Number(number) => Ok(number),
            Expression::Condition(_) => Err("a condition stands where a number must".into()),
        }
    }

    pub(super) fn into_number_or_truth(self) -> Number {
        match self {
            Expression::Number(number) => number,
            Expression::Condition(condition) => Number::Truth(Box::new(condition)),
        }
    }
}

fn binary(operator: Arithmetic, left: Number, right: Number) -> Number {
    Number::Binary(operator, Box::new(left), Box::new(right))
}

fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        let mut left = self.comparison()?;
        while self.eat("&&") {
            let (first, second) = (left.condition()?, self.comparison()?.condition()?);
            left = Expression::Condition(Condition::And(Box::new(first), Box::new(second)));
        }
        Ok(left)
    }

    fn comparison(&mut self) -> Parsed<Expression> {
        let left = self.arithmetic(0)?;
        let tokens = ["==", "!=", "<=", ">=", "<", ">"];
        let Some(token) = tokens.into_iter().find(|token| self.eat(token)) else { return Ok(left) };
        let (left, right) = (left.number()?, self.arithmetic(0)?.number()?);
        Ok(Expression::Condition(match token {
            "==" => Condition::Equal(left, right),
            "!=" => not(Condition::Equal(left, right)),
            "<" => Condition::Less(left, right),
            ">" => Condition::Less(right, left),
            "<=" => not(Condition::Less(right, left)),
            _ => not(Condition::Less(left, right)),
        }))
    }

    fn arithmetic(&mut self, level: usize) -> Parsed<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.arithmetic(level + 1)?;
        while !self.rest.trim_start().starts_with("&&")
            && let Some(&(_, operator)) = operators.iter().find(|(token, _)| self.eat(token))
        {
            let right = self.arithmetic(level + 1)?;
            left = Expression::Number(binary(operator, left.number()?, right.number()?));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expression> {
        if self.eat("!") {
            return Ok(Expression::Condition(not(self.operand()?.condition()?)));
        }
        if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        let number = if let Some(number) = self.literal()? {
            Number::Literal(number)
        } else if self.eat("-") {
            binary(Arithmetic::Subtract, Number::Literal(0), self.operand()?.number()?)
        } else if self.eat("~") {
            binary(Arithmetic::Xor, self.operand()?.number()?, Number::Literal(-1))
        } else {
            let name = self.word()?;
            if self.eat("(") {
                let call = self.call(name)?;
                self.expect(")")?;
                return Ok(call);
            }
            self.named_number(name)?
        };
        Ok(Expression::Number(number))
    }

    fn named_number(&self, name: &str) -> Parsed<Number> {
        Ok(match name {
            "bits" => Number::Limit(Limit::Bits),
            "mask" => Number::Limit(Limit::Mask),
            "min" => Number::Limit(Limit::Min),
            "max" => Number::Limit(Limit::Max),
            _ if self.constants.contains(&name) => Number::Signed(name.to_owned()),
            _ => match name.strip_prefix('u').filter(|name| self.constants.contains(name)) {
                Some(constant) => Number::Unsigned(constant.to_owned()),
                None => return Err(format!("the pattern names no constant `{name}`")),
            },
        })
    }

    /// Between the parentheses.
    fn call(&mut self, name: &str) -> Parsed<Expression> {
        Ok(Expression::Number(match name {
            "width" => Number::Width(self.type_of()?),
            "ones" => Number::Ones(self.variable()?),
            "log2" => Number::Log2(Box::new(self.number()?)),
            "lesser" => binary(Arithmetic::Lesser, self.first(Self::number)?, self.number()?),
            "greater" => binary(Arithmetic::Greater, self.first(Self::number)?, self.number()?),
            _ => return self.predicate(name).map(Expression::Condition),
        }))
    }

    fn predicate(&mut self, name: &str) -> Parsed<Condition> {
        Ok(match name {
            "is_power_of_two" => Condition::IsPowerOfTwo(self.number()?),
            "fits" => Condition::Fits(self.first(Self::number)?, self.type_of()?),
            "is_int" => Condition::IsInt(self.type_of()?),
            "is_pointer" => Condition::SameType(self.type_of()?, TypeOf::Fixed(Type::Ptr)),
            "same_type" => Condition::SameType(self.first(Self::type_of)?, self.type_of()?),
            "has" => Condition::Has(self.op()?),
            _ => match Fact::ALL.into_iter().find(|fact| fact.name() == name) {
                Some(fact) => Condition::Fact(fact, self.variable()?),
                None => return Err(format!("there is no function `{name}`")),
            },
        })
    }

    /// The first of two arguments.
    fn first<T>(&mut self, argument: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let first = argument(self)?;
        self.expect(",")?;
        Ok(first)
    }

    fn number(&mut self) -> Parsed<Number> {
        self.expression()?.number()
    }

    fn type_of(&mut self) -> Parsed<TypeOf> {
        if self.eat("root") { Ok(TypeOf::Root) } else { self.variable().map(TypeOf::Variable) }
    }
}
