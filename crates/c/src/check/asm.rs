//! GNU `asm` statements: which operands live in memory, and names in templates and constraints.

use keel_ir::{InlineAsm, Target, Type as IrType};

use super::Checker;
use crate::ast::{Asm, AsmOperand, ExprId, ExprKind, LocalId, StmtKind};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Qualifiers, Type};

/// `[name] "constraint" (expr)`.
pub struct WrittenOperand {
    pub name: Symbol,
    pub constraint: Vec<u8>,
    pub expr: ExprId,
    pub is_output: bool,
}

impl Checker<'_> {
    /// `operands` is `None` for an `asm` without a colon.
    pub fn asm_statement(
        &mut self,
        template: Vec<u8>,
        operands: Option<&[WrittenOperand]>,
        clobbers: Vec<String>,
        labels: &[Symbol],
        pos: Pos,
    ) -> Result<()> {
        let mut asm = Asm { template, basic: operands.is_none(), clobbers, ..Asm::default() };
        for &label in labels {
            asm.labels.push(self.jump_target(label, pos)?);
        }
        if let Some(operands) = operands {
            asm.template = self.number_labels(&asm.template, operands, labels, pos)?;
            asm.template = self.number_operands(&asm.template, operands, true, pos)?;
            for operand in operands {
                let constraint = self.number_operands(&operand.constraint, operands, false, pos)?;
                let constraint = String::from_utf8_lossy(&constraint);
                let variable = self.register_variable(operand.expr, operands);
                asm.operands.push(self.asm_operand(
                    operand,
                    &constraint,
                    variable,
                    &asm.operands,
                )?);
            }
        }
        let asm = self.unit.asms.push(asm);
        self.emit(StmtKind::Asm(asm), pos);
        Ok(())
    }

    /// Makes each mention of a label a `%l` that counts the labels alone, from 1. As written, the
    /// operands' numbers are followed by a second one for each that has `+`, and then by the labels'.
    fn number_labels(
        &self,
        mut rest: &[u8],
        operands: &[WrittenOperand],
        labels: &[Symbol],
        pos: Pos,
    ) -> Result<Vec<u8>> {
        let updated: Vec<usize> =
            (0..operands.len()).filter(|&it| operands[it].constraint.contains(&b'+')).collect();
        let mut numbered = Vec::new();
        while let Some(start) = memchr::memchr(b'%', rest) {
            numbered.extend_from_slice(&rest[..start]);
            let Reference { modifier, name, after } = Reference::at(&rest[start..]);
            let number = str::from_utf8(name).ok().and_then(|name| name.parse::<usize>().ok());
            let beyond = number.and_then(|number| number.checked_sub(operands.len()));
            let is_named =
                |&label: &Symbol| format!("[{}]", self.session.text(label)).as_bytes() == name;
            let label = (labels.iter().position(is_named)).or(beyond
                .and_then(|it| it.checked_sub(updated.len()))
                .filter(|&it| it < labels.len()));
            match (label, beyond.and_then(|it| updated.get(it))) {
                (Some(label), _) if matches!(modifier, b"l" | b"c" | b"P" | b"p") => {
                    numbered.extend(format!("%l{}", label + 1).bytes())
                }
                (Some(_), _) => {
                    return Err(self.error(pos, "the template must name a label with '%l'"));
                }
                _ if modifier == b"l" && !labels.is_empty() => {
                    let message = "'%l' in the template names none of the statement's labels";
                    return Err(self.error(pos, message));
                }
                (_, Some(output)) => {
                    numbered.extend([b"%", modifier, output.to_string().as_bytes()].concat())
                }
                _ => numbered.extend_from_slice(&rest[start..rest.len() - after.len()]),
            }
            rest = after;
        }
        Ok([&numbered, rest].concat())
    }

    /// Replaces each `[name]` with the operand's number; in a template, only after `%` and a modifier.
    fn number_operands(
        &self,
        text: &[u8],
        operands: &[WrittenOperand],
        is_template: bool,
        pos: Pos,
    ) -> Result<Vec<u8>> {
        let (mut numbered, mut rest) = (Vec::new(), text);
        loop {
            let prefix = match rest {
                [] => return Ok(numbered),
                [b'[', ..] if !is_template => 0,
                [b'%', b'[', ..] => 1,
                [b'%', modifier, b'[', ..] if modifier.is_ascii_alphabetic() => 2,
                _ => {
                    let (plain, after) = rest.split_at(if rest.starts_with(b"%%") { 2 } else { 1 });
                    numbered.extend_from_slice(plain);
                    rest = after;
                    continue;
                }
            };
            let end = memchr::memchr(b']', rest)
                .ok_or_else(|| self.error(pos, "an operand's name lacks its ']'"))?;
            let name = &rest[prefix + 1..end];
            let Some(number) =
                operands.iter().position(|operand| self.session.bytes(operand.name) == name)
            else {
                return Err(self.error(
                    pos,
                    format_args!("no operand is named '{}'", String::from_utf8_lossy(name)),
                ));
            };
            numbered.extend_from_slice(&rest[..prefix]);
            numbered.extend(number.to_string().bytes());
            rest = &rest[end + 1..];
        }
    }

    /// The variable with a named register that an operand is. A conversion leaves it in that
    /// register, unless another operand needs the variable as it is.
    fn register_variable(&self, operand: ExprId, all: &[WrittenOperand]) -> Option<LocalId> {
        let variable_in = |mut expr: ExprId| loop {
            expr = match self.kind(expr) {
                ExprKind::Local(local) => return Some(local),
                ExprKind::Convert(inner) | ExprKind::Comma(_, inner) => inner,
                _ => return None,
            };
        };
        let local = variable_in(operand)?;
        let (declared, types) = (&self.unit.locals[local], self.types());
        let is_unchanged = types.is_scalar(declared.ty) == types.is_scalar(self.ty(operand))
            && types.is_float(declared.ty) == types.is_float(self.ty(operand))
            && types.size(declared.ty) == types.size(self.ty(operand));
        let uses = || all.iter().filter(|other| variable_in(other.expr) == Some(local)).count();
        let is_resized =
            || [declared.ty, self.ty(operand)].iter().all(|&ty| !types.is_float(ty)) && uses() == 1;
        (!declared.register_name.is_empty() && (is_unchanged || is_resized())).then_some(local)
    }

    fn asm_operand(
        &mut self,
        written: &WrittenOperand,
        constraint: &str,
        variable: Option<LocalId>,
        earlier: &[AsmOperand],
    ) -> Result<AsmOperand> {
        let (mut expr, writes, pos) = (written.expr, written.is_output, self.pos(written.expr));
        if constraint.contains(['=', '+']) != writes {
            return Err(
                self.error(pos, "an output's constraint, and no other, must have '=' or '+'")
            );
        }
        if constraint.contains(['{', '@']) && !constraint.starts_with("=@cc") {
            return Err(self.error(pos, format_args!("'{constraint}' is no valid constraint")));
        }
        let reads = !constraint.contains('=');
        let mut constraint = constraint.replace(['=', '+'], "");
        let global_register =
            self.global_register(expr).map(|it| self.session.text(it).into_owned());
        let tied = constraint.parse().ok().and_then(|output: usize| earlier.get(output));
        let memory = match tied {
            Some(output) if output.in_memory => MemoryUse::Required,
            _ => MemoryUse::of(&constraint, self.session.target),
        };
        if writes {
            expr = self.without_idle_casts(expr);
            if memory == MemoryUse::Uncertain {
                expr = self.array_as_integer(expr)?;
            }
        } else if memory != MemoryUse::Required {
            expr = self.value(expr)?;
            expr = self.folded_if_needed(expr, &constraint);
        }
        // Whether the constraint can be met is for the back end to say, which sees only live code.
        let in_memory = memory == MemoryUse::Required
            || !self.fits_registers(self.ty(expr), memory == MemoryUse::Allowed);
        let name = |it: LocalId| self.session.text(self.unit.locals[it].register_name).into_owned();
        let register = variable.map(name).or(global_register);
        let is_standing =
            register.as_ref().is_some_and(|it| self.session.target.c.is_standing_register(it));
        if in_memory && self.global_register(expr).is_some() {
            return Err(
                self.error(pos, "a global register variable cannot be an operand in memory")
            );
        } else if in_memory {
            expr = self.memory_operand(expr, writes, pos)?;
        } else if writes && !is_standing {
            self.check_modifiable(expr, pos)?;
        }
        if let Some(register) = register.filter(|_| !in_memory) {
            constraint += &format!("{{{}}}", register.trim_start_matches('%'));
        }
        Ok(AsmOperand { constraint, expr, reads, writes, in_memory })
    }

    /// Without the optimizer, nothing later would find the constant that a constraint demands.
    fn folded_if_needed(&mut self, expr: ExprId, constraint: &str) -> ExprId {
        let demands_constant = constraint.chars().all(|it| matches!(it, 'i' | 'n' | 'I'..='P'));
        if self.options.optimize || !demands_constant {
            return expr;
        }
        let folded = self.refold(expr);
        if self.unit.constant(folded).is_some() { folded } else { expr }
    }

    /// An array that has the size of an integer is an output as that integer.
    fn array_as_integer(&mut self, expr: ExprId) -> Result<ExprId> {
        let (types, ty, pos) = (self.types(), self.ty(expr), self.pos(expr));
        if !types.is_array(ty) || IrType::int_of_bytes(types.size(ty)).is_none() {
            return Ok(expr);
        }
        let integer = Type::integer(types.size(ty), false);
        let mut integer = types.innermost_element(ty).reshaped(integer).aligned(types.align(ty));
        integer.may_alias = true;
        let address = self.address_of(expr, pos)?;
        Ok(self.add(ExprKind::Deref(address), integer, pos))
    }

    /// Old code casts its outputs, which gcc allows where that leaves the bits alone.
    fn without_idle_casts(&self, mut expr: ExprId) -> ExprId {
        let types = self.types();
        while let ExprKind::Convert(inner) = self.kind(expr)
            && let [from, to] = [self.ty(inner), self.ty(expr)]
            && types.is_scalar(from)
            && types.is_scalar(to)
            && (types.size(from), types.is_float(from)) == (types.size(to), types.is_float(to))
        {
            expr = inner;
        }
        expr
    }

    /// An aggregate wider than a pair of general registers stays in memory if it may.
    fn fits_registers(&self, ty: Type, may_stay: bool) -> bool {
        const PAIR: u64 = 16;
        const WIDEST: u64 = 32;
        let types = self.types();
        if !types.is_complete(ty) || types.has_variable_size(ty) || types.is_array(ty) {
            return false;
        }
        let size = types.size(ty);
        let is_tuple = types.tuple_member(ty).is_some_and(|it| self.has_vector_registers(it));
        let has_shape = size.is_power_of_two() && size <= WIDEST || is_tuple && size <= 4 * PAIR;
        has_shape && (size <= PAIR || !may_stay)
    }

    /// The operand's address.
    fn memory_operand(&mut self, expr: ExprId, writes: bool, pos: Pos) -> Result<ExprId> {
        if self.types().innermost_element(self.ty(expr)).has(Qualifiers::SEGMENTS) {
            return Err(
                self.error(pos, "an operand of an asm in a segment's memory is not supported")
            );
        }
        if writes || self.is_lvalue(expr) || self.types().is_function(self.ty(expr)) {
            return self.address_of(expr, pos);
        }
        let pointer = self.builder.unit.types.pointer(self.ty(expr));
        Ok(self.add(ExprKind::Address(expr), pointer, pos))
    }
}

/// A `%` in a template, with what belongs to it.
struct Reference<'t> {
    /// One character, or none.
    modifier: &'t [u8],
    /// Digits, a name with its brackets, or nothing.
    name: &'t [u8],
    after: &'t [u8],
}

impl<'t> Reference<'t> {
    fn at(text: &'t [u8]) -> Self {
        let has_modifier = text.get(1).is_some_and(|&it| it == b'%' || it.is_ascii_alphabetic());
        let (modifier, rest) = text[1..].split_at(has_modifier.into());
        let length = match rest.first() {
            _ if modifier == b"%" => 0,
            Some(b'[') => memchr::memchr(b']', rest).map_or(0, |end| end + 1),
            _ => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        };
        let (name, after) = rest.split_at(length);
        Self { modifier, name, after }
    }
}

/// What a constraint says of memory, in all its alternatives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MemoryUse {
    Uncertain,
    Allowed,
    Required,
}

impl MemoryUse {
    fn of(constraint: &str, target: &Target) -> Self {
        let spellings = target.c.memory_constraints.iter().chain(InlineAsm::MEMORY_CONSTRAINTS);
        let plain = spellings.fold(constraint.to_owned(), |text, it| text.replace(it, "m"));
        let of_alternative = |letters: &str| {
            if letters.contains('m') && letters.chars().all(|it| "m&%?!^$* \t".contains(it)) {
                Self::Required
            } else if letters.contains(['m', 'g', 'X']) || letters.is_empty() {
                Self::Allowed
            } else {
                Self::Uncertain
            }
        };
        plain.split(',').map(of_alternative).min().unwrap_or(Self::Uncertain)
    }
}
