//! The instructions that the IR names: what intrinsics are made of.
//!
//! A name is that of a row, a dot, and the letter of its lanes: `sqadd.h`. The types say how much of
//! each register is meant. The operands are the row's inputs, and last its immediate. The forms on
//! high halves and by element have no names: they are chosen where the operands allow.

use std::sync::LazyLock;

use keel_codegen::Error;
use keel_codegen::lower::Select;
use keel_codegen::mir::{Reg, Traits};
use keel_ir::{Op, Type, Value};
use rustc_hash::FxHashMap;

use super::Selector;
use crate::aarch64::neon::{Lane, Neon, Row, Shape, V, Width};
use crate::aarch64::registers::v;

static BY_NAME: LazyLock<FxHashMap<&str, V>> =
    LazyLock::new(|| V::ALL.iter().map(|&op| (op.row().name, op)).collect());

/// The allocator cannot find consecutive registers, so a list always starts here.
const FIRST_OF_LIST: u8 = 27;

fn list_registers(count: usize) -> impl Iterator<Item = Reg> {
    (FIRST_OF_LIST..).take(count).map(|number| v(number).into())
}

/// The shape of each register in these fields.
fn each_register(shapes: impl Iterator<Item = Shape>) -> impl Iterator<Item = Shape> {
    shapes.flat_map(|shape| std::iter::repeat_n(shape, shape.register_count()))
}

/// The arrangement of a row that has these results and then these operands.
fn arrangement(op: V, lane: Lane, types: &[Type]) -> Option<Neon> {
    let row: &Row = op.row();
    let repeated = row.fields.first().filter(|_| row.accumulates).map(|field| field.0);
    let shapes = each_register(repeated.into_iter().chain(row.fields.iter().map(|field| field.0)));
    let shapes: Vec<Shape> = shapes.collect();
    let width = shapes
        .iter()
        .zip(types)
        .find(|(shape, _)| shape.follows_width())
        .map(|(_, &ty)| Width::of(ty));
    let neon = Neon::new(op, lane, width.unwrap_or(Width::Full));
    let number = neon.immediates().map(|_| Shape::General(4));
    let classes = shapes.into_iter().chain(number).map(|shape| !shape.is_general());
    let is_plain = neon.reads_destination() == row.accumulates && !row.takes_index();
    (neon.exists() && is_plain && classes.eq(types.iter().map(|ty| ty.is_in_float_register())))
        .then_some(neon)
}

impl<'a> Selector<'a> {
    /// The instruction without its registers, and the operands that go in them.
    fn look_up(&self, value: Value) -> Result<(Neon, &'a [Value]), Error> {
        let instruction = self.lowering.module.instruction(&self.ir[value]);
        let (name, operands) = (&instruction.name, self.ir.instruction_operands(value));
        let types =
            instruction.results.iter().copied().chain(operands.iter().map(|&it| self.ir.ty(it)));
        let found = name.rsplit_once('.').and_then(|(row, letter)| {
            let lane = Lane::ALL[["b", "h", "s", "d"].iter().position(|&it| it == letter)?];
            arrangement(*BY_NAME.get(row)?, lane, &types.collect::<Vec<_>>())
        });
        let refuse = |message| self.lowering.unsupported(message);
        let neon = found.filter(|neon| neon.result_count() == instruction.results.len());
        let neon = neon.ok_or_else(|| {
            refuse(format!("AArch64 has no instruction '{name}' with these operands"))
        })?;
        if !self.lowering.features().contains(neon.op.row().needs) {
            return Err(refuse(format!(
                "the instruction '{name}' needs a target feature that is off"
            )));
        }
        let Some((range, (&last, registers))) = neon.immediates().zip(operands.split_last()) else {
            return Ok((neon, operands));
        };
        match self.ir.as_signed(last).filter(|number| range.contains(number)) {
            Some(number) => Ok((neon.by(number), registers)),
            None => Err(refuse(format!(
                "the last argument of the intrinsic for '{name}' must be a constant from {} to {}",
                range.start(),
                range.end()
            ))),
        }
    }

    pub(super) fn named(&mut self, value: Value) -> Result<(), Error> {
        let (mut neon, operands) = self.look_up(value)?;
        if self.ir[value].op == Op::EffectInstruction {
            neon = neon.with(Traits::ORDERED);
        }
        if neon.op.row().fields.iter().any(|field| field.0.register_count() > 1)
            || neon.result_count() == 0
        {
            self.with_list(value, neon, operands);
            return Ok(());
        }
        let mut operands = operands.to_vec();
        self.use_high_halves(&mut neon, &mut operands);
        if let Some((&last, others)) = operands.split_last() {
            neon = self.applied(neon, others);
            neon = self.with_last_factor(neon, last);
        }
        self.define_neon(value, neon);
        Ok(())
    }

    fn use_high_halves(&self, neon: &mut Neon, operands: &mut [Value]) {
        let row = neon.op.row();
        if !row.changes_size() || row.is_narrowing() || neon.width != Width::Half {
            return;
        }
        let whole = |(position, (shape, &operand)): (usize, (Shape, &Value))| {
            let is_element = position + 1 == operands.len()
                && neon.has_element_form()
                && self.as_element(operand, neon.lane).is_some();
            if shape == Shape::Wide || is_element {
                Some(operand)
            } else {
                self.whole_of_high_half(operand)
            }
        };
        if let Some(wholes) =
            neon.inputs().zip(&*operands).enumerate().map(whole).collect::<Option<Vec<_>>>()
        {
            operands.copy_from_slice(&wholes);
            neon.width = Width::Full;
        }
    }

    /// The form of an instruction that narrows lanes which puts them above `low`.
    pub(super) fn narrowing_above(
        &mut self,
        low: Value,
        high: Value,
    ) -> Result<Option<Neon>, Error> {
        let (neon, operands) = self.look_up(high)?;
        Ok((neon.op.row().is_narrowing() && neon.width == Width::Half).then(|| {
            let neon = self.applied(Neon { width: Width::Full, ..neon }, &[low]);
            self.applied(neon, operands)
        }))
    }

    fn with_list(&mut self, value: Value, mut neon: Neon, operands: &[Value]) {
        let results = neon.result_count();
        match results {
            1 => neon.regs.push(self.result(value)),
            _ => neon.regs.extend(list_registers(results)),
        }
        let mut listed = list_registers(operands.len());
        let mut copies = Vec::new();
        for (shape, &operand) in each_register(neon.inputs()).zip(operands) {
            let fixed = (shape.register_count() > 1).then(|| listed.next()).flatten();
            copies.extend(fixed.map(|reg| (reg, operand)));
            neon.regs.push(fixed.unwrap_or_else(|| self.reg(operand)));
        }
        copies.into_iter().for_each(|(reg, operand)| self.copy_into(reg, operand));
        neon.add_to(&mut self.lowering.mir.code);
        for (number, value) in self.lowering.results().into_iter().filter(|_| results > 1) {
            if self.lowering.is_demanded(value) {
                let result = self.result(value);
                self.lowering.mir.code.push_copy(result, neon.regs[number], 0);
            }
        }
    }
}
