//! What guards and computed constants mean to the solver.
//!
//! A number is a signed bit-vector that is wide enough never to wrap around. The compiled rule
//! computes in `i128`, so whatever could leave that is a fault, like a shift by too much.

use keel_ir::Type;
use keel_rules::{Arithmetic, Condition, Fact, LONGEST_SHIFT, Limit, Number, WIDEST_OPERAND};

use super::claim::Translator;
use super::smt::{Bits, FALSE, all, any, not};

fn literal(number: i128) -> Bits {
    let magnitude = if number < 0 { !number } else { number };
    Bits::constant(number, i128::BITS - magnitude.leading_zeros() + 1)
}

fn non_negative(bits: &Bits) -> Bits {
    bits.unsigned(bits.width + 1)
}

fn compare(operator: &str, left: &Bits, right: &Bits) -> String {
    let width = left.width.max(right.width);
    left.signed(width).relation(operator, &right.signed(width))
}

impl Translator {
    pub fn condition(&mut self, condition: &Condition) -> String {
        match condition {
            Condition::Not(inner) => not(&self.condition(inner)),
            Condition::And(first, second) => {
                let first = self.condition(first);
                let second = self.only_if(&first, |this| this.condition(second));
                all(&[&first, &second])
            }
            Condition::Equal(left, right) => compare("=", &self.number(left), &self.number(right)),
            Condition::Less(left, right) => {
                compare("bvslt", &self.number(left), &self.number(right))
            }
            Condition::IsPowerOfTwo(number) => {
                let number = self.number(number);
                let below = number.binary("bvsub", &number.like(1));
                all(&[
                    &compare("bvsgt", &number, &literal(0)),
                    &number.binary("bvand", &below).is(0),
                ])
            }
            Condition::Fits(number, ty) => self.number(number).fits(self.type_of(ty).bits()),
            Condition::IsInt(ty) => self.type_of(ty).is_int().to_string(),
            Condition::SameType(a, b) => (self.type_of(a) == self.type_of(b)).to_string(),
            Condition::Has(op) => self.script.truth(&format!("has({})", op.name())),
            Condition::Fact(fact, name) => self.fact(*fact, name),
        }
    }

    /// An analysis may fail to know anything, and may say anything about poison.
    fn fact(&mut self, fact: Fact, name: &str) -> String {
        let value = self.values[name].clone();
        let is_known = self.script.truth(&format!("{}({name})", fact.name()));
        let is_refuted = match fact {
            Fact::NonNegative => value.bits.has_bit(value.bits.width - 1),
            Fact::NonNull => value.bits.is(0),
            Fact::UsedOnce | Fact::IsConstant => FALSE.into(),
        };
        self.script.assume(&any(&[&not(&is_known), &value.poison, &not(&is_refuted)]));
        is_known
    }

    fn ones(&mut self, name: &str) -> Bits {
        let value = self.values[name].clone();
        if value.ty.bits() > WIDEST_OPERAND {
            self.require(FALSE);
        }
        let ones = self.script.bits(&format!("ones({name})"), value.bits.width);
        let covers = value.bits.binary("bvand", &ones.unary("bvnot")).is(0);
        self.script.assume(&any(&[&value.poison, &covers]));
        non_negative(&ones)
    }

    /// A computed constant: the number, cut to the type.
    pub fn constant(&mut self, number: &Number, ty: Type) -> Bits {
        self.number(number).signed(ty.bits())
    }

    fn number(&mut self, number: &Number) -> Bits {
        let mask = self.first_operand_type.mask() as i128;
        match number {
            Number::Literal(number) => literal((*number).into()),
            Number::Signed(name) => self.values[name].bits.clone(),
            Number::Unsigned(name) => non_negative(&self.values[name].bits),
            Number::Limit(Limit::Bits) => literal(self.first_operand_type.bits().into()),
            Number::Limit(Limit::Mask) => literal(mask),
            Number::Limit(Limit::Min) => literal(!(mask >> 1)),
            Number::Limit(Limit::Max) => literal(mask >> 1),
            Number::Width(ty) => literal(self.type_of(ty).bits().into()),
            Number::Ones(name) => self.ones(name),
            Number::Log2(operand) => {
                let operand = self.number(operand);
                self.require(&compare("bvsgt", &operand, &literal(0)));
                operand.highest_bit()
            }
            Number::Binary(operator, left, right) => {
                let (left, right) = (self.number(left), self.number(right));
                let exact = self.arithmetic(*operator, &left, &right);
                if exact.width > i128::BITS {
                    self.require(&exact.fits(i128::BITS));
                }
                exact
            }
            Number::Truth(condition) => non_negative(&Bits::truth(&self.condition(condition))),
        }
    }

    fn arithmetic(&mut self, operator: Arithmetic, left: &Bits, right: &Bits) -> Bits {
        let wider = left.width.max(right.width);
        let apply = |name: &str, width: u32| left.signed(width).binary(name, &right.signed(width));
        let pick_left_if = |relation: &str| {
            left.signed(wider).when(&compare(relation, left, right), &right.signed(wider))
        };
        if matches!(operator, Arithmetic::ShiftLeft | Arithmetic::ShiftRight) {
            self.require(&compare("bvsge", right, &literal(0)));
            self.require(&compare("bvsle", right, &literal(LONGEST_SHIFT.into())));
        }
        match operator {
            Arithmetic::Add => apply("bvadd", wider + 1),
            Arithmetic::Subtract => apply("bvsub", wider + 1),
            Arithmetic::Multiply => apply("bvmul", left.width + right.width),
            Arithmetic::And => apply("bvand", wider),
            Arithmetic::Or => apply("bvor", wider),
            Arithmetic::Xor => apply("bvxor", wider),
            Arithmetic::ShiftLeft => {
                let width = left.width + LONGEST_SHIFT;
                self.script.shift_left(&left.signed(width), &right.signed(width))
            }
            Arithmetic::ShiftRight => apply("bvashr", wider),
            Arithmetic::Lesser => pick_left_if("bvslt"),
            Arithmetic::Greater => pick_left_if("bvsgt"),
        }
    }
}
