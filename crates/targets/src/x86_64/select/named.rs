//! The instructions that the IR names: what intrinsics are made of.
//!
//! A name is Intel's mnemonic without its `v`, and its operands are in Intel's order without a
//! destination that is only written. A suffix such as `.z` asks for a flag as the result.

use std::sync::LazyLock;

use keel_codegen::Error;
use keel_codegen::asm::SelectAsm;
use keel_codegen::lower::{Select, exact_size};
use keel_codegen::mir::{Operand, Reg, Traits};
use keel_ir::{Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Selector;
use crate::x86_64::inline_asm::flag_condition;
use crate::x86_64::instruction::{Addend, Arg, Condition, Instruction, Mem};
use crate::x86_64::registers::{RAX, RCX, RDX, XMM};
use crate::x86_64::table::{Access, Encoding, Extra, Memory, Row, Sizing, Width, X};

static BY_NAME: LazyLock<FxHashMap<&str, Vec<X>>> = LazyLock::new(|| {
    let mut rows = FxHashMap::<_, Vec<X>>::default();
    X::ALL.iter().for_each(|&op| rows.entry(op.row().name).or_default().push(op));
    rows
});

fn takes_lengths(op: X) -> bool {
    matches!(op, X::Pcmpestri | X::Pcmpestrm)
}

fn stores(row: &Row) -> bool {
    row.memory == Memory::Always && matches!(row.encoding, Encoding::FromReg(_))
}

/// For each operand but an immediate, whether it is in a vector register.
fn operand_classes(op: X) -> SmallVec<[bool; 5]> {
    let row = op.row();
    let own = !row.destination.is_general();
    let source = !row.source.is_general() && row.memory != Memory::Always;
    let mut classes = SmallVec::new();
    match row.encoding {
        Encoding::Bytes(_) => {}
        Encoding::Unary(..) => classes.push(false),
        Encoding::Gather(_) => classes.extend([true, false, true, true]),
        Encoding::ShiftLanes(..) => classes.push(true),
        _ if takes_lengths(op) => classes.extend([true, false, true, false]),
        _ if stores(row) => {
            classes.push(false);
            classes.extend([own; 2].into_iter().take(1 + usize::from(row.extra == Extra::Middle)));
        }
        _ => {
            classes.extend((row.access != Access::Write).then_some(own));
            classes.extend((row.extra == Extra::Middle).then_some(own));
            classes.push(source);
            classes.extend(matches!(row.extra, Extra::Last | Extra::Selector).then_some(own));
        }
    }
    classes
}

fn has_number(row: &Row) -> bool {
    row.has_immediate || matches!(row.encoding, Encoding::Gather(_))
}

/// Whether the result is in a vector register, if there is a result.
fn result_class(op: X) -> Option<bool> {
    let row = op.row();
    match op {
        X::Pcmpestrm | X::Pcmpistrm => Some(true),
        _ if stores(row) || matches!(row.encoding, Encoding::Bytes(_) | Encoding::Unary(..)) => {
            None
        }
        _ => Some(row.access != Access::Read && !row.destination.is_general()),
    }
}

impl Selector<'_> {
    pub(super) fn named(&mut self, value: Value) -> Result<(), Error> {
        let whole_name = &self.lowering.module.instruction(&self.ir[value]).name;
        let (name, flag) = whole_name
            .split_once('.')
            .map_or((&whole_name[..], None), |(name, flag)| (name, Some(flag)));
        let all = self.ir.instruction_operands(value);
        let candidates = BY_NAME.get(name).filter(|_| !name.is_empty()).into_iter().flatten();
        let Some((op, size)) =
            candidates.copied().find_map(|op| Some((op, self.size_if_fitting(op, value, flag)?)))
        else {
            return Err(self.lowering.unsupported(format!(
                "x86-64 has no instruction '{whole_name}' with these operands"
            )));
        };
        if !self.features.contains(op.row().needs_at(size)) {
            return Err(self.lowering.unsupported(format!(
                "the instruction '{name}' needs a target feature that is off"
            )));
        }
        let (operands, last) = all.split_at(all.len() - usize::from(has_number(op.row())));
        let Some(number) = last.first().map_or(Some(0), |&last| self.ir.as_signed(last)) else {
            return Err(self.lowering.unsupported(format!(
                "the last argument of the intrinsic for '{name}' must be a constant"
            )));
        };
        let is_effect = self.ir[value].op == Op::EffectInstruction;
        let traits = if is_effect {
            Traits::ORDERED | Traits::LOADS | Traits::STORES
        } else {
            Traits::empty()
        };
        match op.row().encoding {
            Encoding::Bytes(_) => self.without_operands(op),
            Encoding::Gather(_) => return self.gather(op, size, value, number),
            _ if op.row().memory == Memory::Always => self.through_pointer(op, size, value, traits),
            _ if op.row().access == Access::Read => self.comparison(op, size, value, number, flag),
            Encoding::Fused(_) if size == 32 || op.row().source == Width::Vector(1) => {
                self.fused(op, size, value, [operands[0], operands[1]], operands[2]);
            }
            _ => {
                let inputs: SmallVec<[_; 3]> = operands.iter().map(|&it| self.input(it)).collect();
                let result = self.result(value);
                let mut instruction = self.with_inputs(op, size, result, &inputs, &[]);
                if matches!(op.row().encoding, Encoding::Fused(_)) {
                    instruction.condition = Condition(Addend::Source as u8);
                }
                instruction.immediate = number & 0xff;
                self.emit(instruction.with(traits & Traits::ORDERED));
            }
        }
        Ok(())
    }

    /// The size at which a row carries out a node, if it takes such operands.
    fn size_if_fitting(&self, op: X, value: Value, flag: Option<&str>) -> Option<u8> {
        let (row, result) = (op.row(), self.ir.ty(value));
        let types: SmallVec<[Type; 5]> =
            self.ir.instruction_operands(value).iter().map(|&it| self.ir.ty(it)).collect();
        let classes = operand_classes(op).into_iter().chain(has_number(row).then_some(false));
        let gives_flag = row.access == Access::Read && flag.and_then(flag_condition).is_some();
        let gives = if gives_flag { Some(false) } else { result_class(op) };
        let fits = types.iter().map(|ty| ty.is_in_float_register()).eq(classes)
            && gives == (result != Type::Void).then(|| result.is_in_float_register())
            && result != Type::Tuple
            && (flag.is_none() || gives_flag);
        let size = match (row.sizing, row.source) {
            _ if row.sizes.is_power_of_two() && row.sizes < 16 => row.sizes,
            (Sizing::Integer, Width::Sized) => exact_size(
                *types.get(types.len().checked_sub(1 + usize::from(row.has_immediate))?)?,
            ),
            (Sizing::Integer, _) => exact_size(result),
            _ if result == Type::V256 || types.contains(&Type::V256) => 32,
            _ => 16,
        };
        (fits && row.sizes & size != 0).then_some(size)
    }

    fn without_operands(&mut self, op: X) {
        match op {
            // It would destroy live values, and such a function clears the halves when it is time.
            X::ZeroUpper if self.buffers.has_wide_vectors => {}
            X::ZeroAll => self.emit_with(Instruction::bare(op), &XMM.map(Operand::write)),
            _ => self.emit(Instruction::bare(op)),
        }
    }

    fn through_pointer(&mut self, op: X, size: u8, value: Value, traits: Traits) {
        let operands = self.ir.instruction_operands(value);
        let instruction = match (operands, self.ir.ty(value)) {
            ([pointer, rest @ ..], Type::Void) => {
                let mem = self.address(*pointer, 0);
                let source = rest.last().map_or(Arg::None, |&stored| self.reg(stored).into());
                let extra = (rest.len() == 2).then(|| self.reg(rest[0]));
                Instruction { extra, ..Instruction::new(op, size, mem, source) }
            }
            _ => {
                let (result, mem) =
                    (self.result(value), self.address(operands[operands.len() - 1], 0));
                let destination = if operands.len() == 2 {
                    Arg::Tied(result, self.reg(operands[0]))
                } else {
                    result.into()
                };
                Instruction::new(op, size, destination, mem)
            }
        };
        self.emit(instruction.with(traits));
    }

    /// An instruction that sets the flags, and perhaps a fixed register.
    fn comparison(&mut self, op: X, size: u8, value: Value, number: i64, flag: Option<&str>) {
        let (operands, result) = (self.ir.instruction_operands(value), self.result(value));
        let inputs =
            [operands[0], operands[1 + usize::from(takes_lengths(op))]].map(|it| self.input(it));
        let instruction = Instruction {
            immediate: number & 0xff,
            ..self.with_inputs(op, size, result, &inputs, &[])
        };
        let mut implied = SmallVec::<[Operand; 3]>::new();
        if takes_lengths(op) {
            self.copy_into(RAX.into(), operands[1]);
            self.copy_into(RDX.into(), operands[3]);
            implied.extend([RAX, RDX].map(Operand::read));
        }
        let written = match op {
            X::Pcmpestri | X::Pcmpistri => Some(RCX),
            X::Pcmpestrm | X::Pcmpistrm => Some(XMM[0]),
            _ => None,
        };
        implied.extend(written.map(Operand::write));
        self.emit_with(instruction, &implied);
        match (flag.and_then(flag_condition), written) {
            (None, Some(register)) => self.copy(result, register),
            (condition, _) => self.read_flag(result, condition.unwrap_or(Condition::EQUAL.0)),
        }
    }

    /// The operands are the lanes to keep, the base, the indices, the mask and the scale.
    fn gather(&mut self, op: X, size: u8, value: Value, scale: i64) -> Result<(), Error> {
        if ![1, 2, 4, 8].contains(&scale) {
            return Err(self.lowering.unsupported("the scale of a gather must be 1, 2, 4 or 8"));
        }
        let operands = self.ir.instruction_operands(value);
        let [kept, base, indices]: [Reg; 3] = [0, 1, 2].map(|index| self.reg(operands[index]));
        // The instruction destroys its mask.
        let mask = XMM[XMM.len() - 1];
        self.copy_into(mask.into(), operands[3]);
        let mem = Mem::based(base).indexed(indices, scale as u8);
        let gather = Instruction::new(op, size, Arg::Tied(self.result(value), kept), mem).and(mask);
        self.emit_with(gather, &[Operand::write(mask)]);
        Ok(())
    }
}
