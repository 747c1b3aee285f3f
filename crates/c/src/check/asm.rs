//! GNU `asm` statements: which operands live in memory, and names in templates and constraints.

use super::Checker;
use crate::ast::{Asm, AsmOperand, ExprId, ExprKind, StmtKind};
use crate::diagnostics::Result;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::Type;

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
                asm.operands
                    .push(self.asm_operand(operand, &String::from_utf8_lossy(&constraint))?);
            }
        }
        let asm = self.unit.asms.push(asm);
        self.emit(StmtKind::Asm(asm), pos);
        Ok(())
    }

    /// Makes each `%l[name]` and `%lN` count the labels alone, from 1. As written, their numbers
    /// follow those of the operands, among which one with `+` counts twice.
    fn number_labels(
        &self,
        mut rest: &[u8],
        operands: &[WrittenOperand],
        labels: &[Symbol],
        pos: Pos,
    ) -> Result<Vec<u8>> {
        let first = operands.len()
            + operands.iter().filter(|operand| operand.constraint.contains(&b'+')).count();
        let mut numbered = Vec::new();
        while !rest.is_empty() {
            let is_escape = rest.starts_with(b"%%") || rest.starts_with(b"%l");
            let (plain, after) = rest.split_at(if is_escape { 2 } else { 1 });
            numbered.extend_from_slice(plain);
            rest = after;
            if plain != b"%l" {
                continue;
            }
            let spellings = |(index, &label): (usize, &Symbol)| {
                [format!("[{}]", self.session.text(label)), (first + index).to_string()]
                    .map(|spelling| (index, spelling))
            };
            let length = match rest.first() {
                Some(b'[') => memchr::memchr(b']', rest).map_or(0, |end| end + 1),
                _ => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            };
            let (written, after) = rest.split_at(length);
            let (index, _) = labels
                .iter()
                .enumerate()
                .flat_map(spellings)
                .find(|(_, spelling)| spelling.as_bytes() == written)
                .ok_or_else(|| {
                    self.error(pos, "'%l' in the template names none of the statement's labels")
                })?;
            numbered.extend((index + 1).to_string().bytes());
            rest = after;
        }
        Ok(numbered)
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

    fn asm_operand(&mut self, written: &WrittenOperand, constraint: &str) -> Result<AsmOperand> {
        let (mut expr, writes, pos) = (written.expr, written.is_output, self.pos(written.expr));
        if constraint.contains(['=', '+']) != writes {
            return Err(
                self.error(pos, "an output's constraint, and no other, must have '=' or '+'")
            );
        }
        let reads = !constraint.contains('=');
        let mut constraint = constraint.replace(['=', '+'], "");
        let only_memory =
            !constraint.is_empty() && constraint.chars().all(|letter| "moV<>&%,".contains(letter));
        if !only_memory && !writes {
            expr = self.value(expr)?;
        }
        let (ty, types) = (self.ty(expr), self.types());
        let is_vector = self.has_vector_registers(ty) && types.whole_vector(ty).is_some();
        let fits_register = types.is_scalar(ty)
            || is_vector
            || (super::atomic::is_lock_free(types.size(ty)) && !types.is_array(ty));
        let is_wide = !fits_register
            || (types.size(ty) > types.size(Type::LONG)
                && !(is_vector && constraint.contains(['x', 'v', 'w'])));
        let in_memory = only_memory || (is_wide && constraint.contains(['m', 'o', 'g', 'X']));
        if in_memory && !writes && !self.is_lvalue(expr) {
            expr = self.add(ExprKind::Address(expr), Type::VOID_POINTER, pos);
        } else if in_memory {
            expr = self.address_of(expr, pos)?;
        } else if !fits_register {
            return Err(self.error(
                pos,
                format_args!(
                    "an operand of type '{}' in a register is not supported",
                    self.spell(ty)
                ),
            ));
        } else if writes {
            self.check_modifiable(expr, pos)?;
            self.note_not_read(expr);
        }
        if let ExprKind::Local(local) = self.kind(expr)
            && !self.unit.locals[local].register_name.is_empty()
            && !constraint.contains(|letter: char| letter.is_ascii_digit())
        {
            let register = self.session.text(self.unit.locals[local].register_name);
            let early = if constraint.contains('&') { "&" } else { "" };
            constraint = format!("{early}{{{}}}", register.trim_start_matches('%'));
        }
        Ok(AsmOperand { constraint, expr, reads, writes, in_memory })
    }
}
