//! DWARF's expressions, which say where a variable is or how to compute it.
//!
//! On DWARF's stack of 64-bit words, only the bits of a number's own type mean anything.

use gimli::Register;
use gimli::write::Expression;
use keel_compiled::debug::{Origin, Whereabouts};
use keel_ir::debug::{Formula, Part, Step};
use keel_ir::{ByteOrder, Op, Symbol, SymbolKind, Type};

use super::{Referent, Writer};

impl Writer<'_, '_> {
    /// Where a variable of this size is, or `None` if nothing of it can be found.
    pub(super) fn location(
        &mut self,
        whereabouts: &Whereabouts,
        formulas: &[Formula<Origin>],
        size: Option<u64>,
    ) -> Option<Expression> {
        let [(Part::Whole, formula)] = whereabouts[..] else {
            return self.compose(whereabouts, formulas, size).as_ref().map(trimmed);
        };
        if self.expressions[formula as usize].is_none() {
            self.expressions[formula as usize] = self.compose(whereabouts, formulas, size);
        }
        self.expressions[formula as usize].as_ref().map(trimmed)
    }

    fn compose(
        &mut self,
        whereabouts: &Whereabouts,
        formulas: &[Formula<Origin>],
        size: Option<u64>,
    ) -> Option<Expression> {
        let mut expression = Expression::new();
        let mut covered = 0;
        for &(part, formula) in whereabouts {
            let steps = formulas[formula as usize].steps();
            if !self.can_evaluate(steps) {
                continue;
            }
            match part {
                Part::Address => self.evaluate(&mut expression, steps),
                Part::Piece { offset, bytes } if offset > 0 || Some(bytes.into()) != size => {
                    let (start, end) = (u64::from(offset), u64::from(offset) + u64::from(bytes));
                    // In a big-endian word, what reaches past the variable's end is not its low part.
                    let fits =
                        end <= size? || start < size? && self.unit.byte_order == ByteOrder::Little;
                    if fits && start >= covered {
                        (start > covered).then(|| expression.op_piece(start - covered));
                        self.locate(&mut expression, steps);
                        covered = end.min(size?);
                        (!is_in_halves(steps)).then(|| expression.op_piece(covered - start));
                    }
                    continue;
                }
                _ => self.locate(&mut expression, steps),
            }
            return Some(expression);
        }
        if (1..size?).contains(&covered) {
            expression.op_piece(size? - covered);
        }
        (covered > 0).then_some(expression)
    }

    /// Computes a number, and says nothing of where it is.
    pub(super) fn value(&mut self, formula: &Formula<Origin>) -> Option<Expression> {
        self.can_evaluate(formula.steps()).then(|| {
            let mut expression = Expression::new();
            self.evaluate(&mut expression, formula.steps());
            expression
        })
    }

    pub(super) fn static_location(&mut self, symbol: Symbol) -> Option<Expression> {
        let data = Some(&self.unit.module.symbols[symbol]).filter(|data| data.is_defined_here())?;
        let mut expression = Expression::new();
        if data.kind == SymbolKind::ThreadLocal {
            self.unit.format.thread_offset_syntax?;
            expression.op_addr(self.address(Referent::ThreadOffset(symbol), 0));
            expression.op(gimli::DW_OP_GNU_push_tls_address);
        } else {
            expression.op_addr(self.address(Referent::Symbol(symbol), 0));
        }
        Some(expression)
    }

    /// Naming a symbol from elsewhere could change what is linked.
    fn can_evaluate(&self, steps: &[Step<Origin>]) -> bool {
        let is_foreign = |step: &Step<Origin>| matches!(*step, Step::Push(Origin::Symbol(it), _) if !self.unit.module.symbols[it].is_defined_here());
        let has_halves = steps.len() > 1 && steps.chunks(1).any(is_in_halves);
        !steps.is_empty() && !steps.iter().any(is_foreign) && !has_halves
    }

    /// Says where the value of a formula is.
    fn locate(&mut self, expression: &mut Expression, steps: &[Step<Origin>]) {
        let is_big_endian = self.unit.byte_order == ByteOrder::Big;
        match *steps {
            [Step::Push(Origin::Register(number), _)] => expression.op_reg(Register(number)),
            [Step::Push(Origin::Halves(first), _)] => {
                for number in [first, first + 1] {
                    expression.op_reg(Register(number));
                    expression.op_piece(Type::F32.bytes().into());
                }
            }
            [Step::Push(Origin::Stored { offset, bytes }, ty)] => {
                let skipped =
                    if is_big_endian { u32::from(bytes).saturating_sub(ty.bytes()) } else { 0 };
                expression.op_fbreg(offset + i64::from(skipped));
            }
            [Step::Push(Origin::Constant(halves), ty)] if ty.is_float() || ty.bits() > 64 => {
                let mut bytes = halves.map(u64::to_le_bytes).concat();
                bytes.truncate(ty.bytes() as usize);
                is_big_endian.then(|| bytes.reverse());
                expression.op_implicit_value(bytes.into());
            }
            _ => {
                self.evaluate(expression, steps);
                expression.op(gimli::DW_OP_stack_value);
            }
        }
    }

    fn evaluate(&mut self, expression: &mut Expression, steps: &[Step<Origin>]) {
        for &step in steps {
            match step {
                Step::Push(origin, _) => self.push(expression, origin),
                Step::Apply(op, ty) => apply(expression, op, ty),
            }
        }
    }

    fn push(&mut self, expression: &mut Expression, origin: Origin) {
        match origin {
            Origin::Register(number) => expression.op_breg(Register(number), 0),
            Origin::Entry(number) => {
                let mut register = Expression::new();
                register.op_reg(Register(number));
                expression.op_entry_value(register);
            }
            Origin::Halves(_) => unreachable!("nothing is computed from halves"),
            Origin::Stored { offset, bytes } => {
                expression.op_fbreg(offset);
                expression.op_deref_size(bytes);
            }
            Origin::Address { offset, align } => {
                expression.op_fbreg(offset + i64::from(align) - 1);
                if align > 1 {
                    expression.op_consts(-i64::from(align));
                    expression.op(gimli::DW_OP_and);
                }
            }
            Origin::Constant([low, _]) => expression.op_constu(low),
            Origin::Symbol(symbol) => expression.op_addr(self.address(Referent::Symbol(symbol), 0)),
        }
    }
}

/// A copy has no spare capacity, which would be most of the memory that location lists take.
fn trimmed(expression: &Expression) -> Expression {
    expression.clone()
}

fn is_in_halves(steps: &[Step<Origin>]) -> bool {
    matches!(steps, [Step::Push(Origin::Halves(_), _)])
}

/// `ty` is that of the operands.
fn apply(expression: &mut Expression, op: Op, ty: Type) {
    let (signedness, code) = match op {
        Op::ZeroExtend | Op::SignExtend => return extend(expression, ty, op == Op::SignExtend),
        Op::Truncate | Op::Bitcast => return,
        Op::Neg => (None, gimli::DW_OP_neg),
        Op::Not => (None, gimli::DW_OP_not),
        Op::Add | Op::PtrAdd => (None, gimli::DW_OP_plus),
        Op::Sub => (None, gimli::DW_OP_minus),
        Op::Mul => (None, gimli::DW_OP_mul),
        Op::And => (None, gimli::DW_OP_and),
        Op::Or => (None, gimli::DW_OP_or),
        Op::Xor => (None, gimli::DW_OP_xor),
        Op::Shl => (Some(false), gimli::DW_OP_shl),
        Op::LShr => (Some(false), gimli::DW_OP_shr),
        Op::AShr => (Some(true), gimli::DW_OP_shra),
        Op::Eq => (Some(false), gimli::DW_OP_eq),
        Op::Ne => (Some(false), gimli::DW_OP_ne),
        Op::SLt => (Some(true), gimli::DW_OP_lt),
        Op::SLe => (Some(true), gimli::DW_OP_le),
        _ => unreachable!("no formula holds '{}'", op.name()),
    };
    if let Some(signed) = signedness.filter(|_| ty.bits() < 64) {
        for _ in 0..2 {
            extend(expression, ty, signed);
            expression.op(gimli::DW_OP_swap);
        }
    }
    expression.op(code);
}

/// Extends the top of the stack to 64 bits.
fn extend(expression: &mut Expression, ty: Type, signed: bool) {
    for code in [gimli::DW_OP_shl, if signed { gimli::DW_OP_shra } else { gimli::DW_OP_shr }] {
        expression.op_constu((64 - ty.bits()).into());
        expression.op(code);
    }
}
