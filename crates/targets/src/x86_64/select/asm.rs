//! Inline assembly: its constraints become the operands of one instruction.

use keel_codegen::Error;
use keel_codegen::lower::Select;
use keel_codegen::mir::{Operand, PhysReg, Reg, RegClass, RegSet, Role};
use keel_ir::{AsmOperand, AsmRole, InlineAsm, Op, Value};

use super::{Selector, exact_size};
use crate::x86_64::inline_asm::{Binding, Piece, Statement, parse_template};
use crate::x86_64::instruction::{Condition, Instruction, Mem, Reach};
use crate::x86_64::registers::{RAX, RBX, RCX, RDI, RDX, RSI, RSP, is_xmm, named};
use crate::x86_64::table::X;

/// As in gcc.
const OPERAND_LIMIT: usize = 30;

/// Where a constraint puts an operand.
#[derive(Clone, Copy)]
enum Demand {
    Class(RegClass),
    Fixed(PhysReg),
    /// The register of the output with this number.
    Tied(usize),
    Constant(Binding),
    Flag(Condition),
}

/// The machine instruction's operands so far, and what to do once it has run.
#[derive(Default)]
struct Operands {
    list: Vec<Operand>,
    bindings: Vec<Binding>,
    /// For each result: its register, or the condition that it is.
    results: Vec<Result<Reg, Condition>>,
    /// The registers that constraints and clobbers name.
    named: RegSet,
}

impl Operands {
    fn add(&mut self, operand: Operand) -> usize {
        self.list.push(operand);
        self.list.len() - 1
    }
}

fn fixed_register(constraint: &str) -> Option<PhysReg> {
    if let Some((_, name)) = constraint.split_once('{') {
        return named(name.trim_start_matches('%').trim_end_matches('}'));
    }
    let letters = [('a', RAX), ('b', RBX), ('c', RCX), ('d', RDX), ('S', RSI), ('D', RDI)];
    let found = letters.into_iter().find(|&(letter, _)| constraint.contains(letter));
    found.filter(|_| !constraint.starts_with('@')).map(|(_, register)| register)
}

/// The condition of a flag output such as `@ccnz`.
fn flag_condition(name: &str) -> Option<Condition> {
    let direct = |name: &str| {
        let name = match name {
            "c" => "b",
            "z" => "e",
            other => other,
        };
        (0..16).map(Condition).find(|condition| condition.name() == name)
    };
    direct(name).or_else(|| Some(direct(name.strip_prefix('n')?)?.inverse()))
}

/// Whether a letter of a constraint admits this number.
fn admits(letter: char, number: i64) -> bool {
    match letter {
        'i' | 'n' | 'X' => true,
        'g' | 'e' => i32::try_from(number).is_ok(),
        'Z' => u32::try_from(number).is_ok(),
        'I' => (0..32).contains(&number),
        'J' => (0..64).contains(&number),
        'K' => i8::try_from(number).is_ok(),
        'L' => [0xff, 0xffff, 0xffff_ffff].contains(&number),
        'M' => (0..4).contains(&number),
        'N' => u8::try_from(number).is_ok(),
        _ => false,
    }
}

impl Selector<'_> {
    pub(super) fn inline_asm(&mut self, value: Value) -> Result<(), Error> {
        let asm = &self.ir.asms[self.ir[value].asm()];
        if asm.operands.len() > OPERAND_LIMIT {
            return Err(self
                .lowering
                .unsupported(format!("an asm may have at most {OPERAND_LIMIT} operands")));
        }
        let template = match asm.basic {
            true => asm.template.iter().copied().map(Piece::Byte).collect(),
            false => parse_template(&asm.template, asm.operands.len())
                .map_err(|why| self.lowering.unsupported(why))?,
        };
        let clobbered = self.clobbered_by(asm)?;
        let mut operands = Operands { named: clobbered, ..Operands::default() };
        asm.operands
            .iter()
            .filter_map(|operand| fixed_register(&operand.constraint))
            .for_each(|r| operands.named.insert(r));
        let mut inputs = self.ir.operands(value).iter().copied();
        let mut copies = Vec::new();
        for operand in &asm.operands {
            let input = if operand.role == AsmRole::Output { None } else { inputs.next() };
            let binding = self.bind(operand, input, &mut operands, &mut copies)?;
            operands.bindings.push(binding);
        }
        copies.into_iter().for_each(|(to, input)| self.copy_into(to, input));
        operands
            .list
            .extend(clobbered.iter().map(|register| Operand::new(register, Role::EarlyDef)));
        let number = self.buffers.statements.len() as i64;
        self.buffers.statements.push(Statement { template, bindings: operands.bindings });
        self.emit_with(
            Instruction { immediate: number, ..Instruction::bare(X::InlineAsm) },
            &operands.list,
        );
        self.take_asm_results(&operands.results);
        Ok(())
    }

    fn clobbered_by(&self, asm: &InlineAsm) -> Result<RegSet, Error> {
        let mut clobbered = RegSet::EMPTY;
        for clobber in asm.clobbers.iter().map(|clobber| clobber.trim_start_matches('%')) {
            let is_unused = ["cc", "memory", "flags", "fpsr", "dirflag"].contains(&clobber)
                || ["st", "mm"].iter().any(|prefix| clobber.starts_with(prefix));
            match named(&clobber.replace("ymm", "xmm")) {
                Some(RSP) => {}
                Some(register) => clobbered.insert(register),
                None if is_unused => {}
                None => {
                    return Err(self
                        .lowering
                        .unsupported(format!("unknown register name '{clobber}' in an asm")));
                }
            }
        }
        Ok(clobbered)
    }

    /// Gives an operand its place. `copies` gets what must be put in a register beforehand.
    fn bind(
        &mut self,
        operand: &AsmOperand,
        input: Option<Value>,
        operands: &mut Operands,
        copies: &mut Vec<(Reg, Value)>,
    ) -> Result<Binding, Error> {
        let size = exact_size(operand.ty);
        if let (AsmRole::Memory, Some(address)) = (operand.role, input) {
            let mem = if self.ir[address].is_leaf() {
                self.address(address, 0)
            } else {
                Mem::based(self.reg(address))
            };
            let base = mem.base.map(|base| operands.add(Operand::new(base, Role::LateUse)));
            return Ok(Binding::Memory {
                anchor: mem.anchor,
                displacement: mem.displacement,
                base,
                size,
            });
        }
        let refusal = |this: &Self| {
            this.lowering.unsupported(format!(
                "the asm constraint '{}' cannot be met for this operand",
                operand.constraint
            ))
        };
        let is_input = operand.role == AsmRole::Input;
        let reg =
            match (self.demand_of(operand, input, operands).ok_or_else(|| refusal(self))?, input) {
                (Demand::Constant(binding), _) => return Ok(binding),
                (Demand::Flag(condition), _) => {
                    operands.results.push(Err(condition));
                    return Ok(Binding::Flag);
                }
                (Demand::Class(_), Some(input)) if is_input => {
                    let position = operands.add(Operand::read(self.reg(input)));
                    return Ok(Binding::Register { position, size });
                }
                (Demand::Class(class), _) => self.lowering.mir.new_reg(class, size.max(4)),
                (Demand::Fixed(register), _) => register.into(),
                (Demand::Tied(output), _) => match operands.bindings.get(output) {
                    Some(&Binding::Register { position, .. }) => operands.list[position].reg(),
                    _ => return Err(refusal(self)),
                },
            };
        let mut position = operands.list.len();
        if !is_input {
            operands.add(Operand::new(
                reg,
                if operand.constraint.contains('&') { Role::EarlyDef } else { Role::Def },
            ));
            operands.results.push(Ok(reg));
        }
        if let Some(input) = input {
            if reg.is_virtual() {
                self.lowering.mir.widen(reg, size);
            }
            position = operands.add(Operand::read(reg));
            copies.push((reg, input));
        }
        Ok(Binding::Register { position, size })
    }

    /// Of a constraint with alternatives, the first counts.
    fn demand_of(
        &self,
        operand: &AsmOperand,
        input: Option<Value>,
        operands: &mut Operands,
    ) -> Option<Demand> {
        let constraint = operand.constraint.split(',').next()?;
        if let Some(name) = constraint.strip_prefix("@cc") {
            return flag_condition(name).map(Demand::Flag);
        }
        let class = Self::register_for(operand.ty)?.class;
        let is_named = constraint.contains('{');
        let has =
            |letters: &str| !is_named && constraint.contains(|letter| letters.contains(letter));
        if let Some(input) = input.filter(|_| operand.role == AsmRole::Input && !is_named) {
            if let Some(number) = self
                .ir
                .as_signed(input)
                .filter(|&n| constraint.chars().any(|letter| admits(letter, n)))
            {
                return Some(Demand::Constant(Binding::Number(number)));
            }
            if self.ir[input].op == Op::SymbolAddress && has("isX") && !has("rg") {
                return Some(Demand::Constant(Binding::Address(Mem::symbol(
                    self.ir[input].symbol(),
                    Reach::Relative,
                ))));
            }
            if let Ok(output) =
                constraint.trim_matches(|letter: char| !letter.is_ascii_digit()).parse()
            {
                return Some(Demand::Tied(output));
            }
        }
        if has("X") || has(if class == RegClass::Float { "xvg" } else { "rqlgp" }) {
            return Some(Demand::Class(class));
        }
        // These classes are too small to be worth the allocator's knowing them.
        let legacy =
            [RAX, RDX, RCX, RBX].into_iter().find(|&register| !operands.named.contains(register));
        let register = fixed_register(constraint).or(legacy.filter(|_| has("QR")))?;
        operands.named.insert(register);
        (is_xmm(register) == (class == RegClass::Float)).then_some(Demand::Fixed(register))
    }

    fn take_asm_results(&mut self, places: &[Result<Reg, Condition>]) {
        let mut results = self.lowering.results();
        // Fixed registers are released first.
        results.sort_by_key(|&(number, _)| !places[number].is_ok_and(|reg| !reg.is_virtual()));
        for (number, value) in results {
            let result = self.result(value);
            match places[number] {
                Ok(reg) => self.copy(result, reg),
                Err(condition) => {
                    let truth = self.temporary(1);
                    self.set(truth, condition);
                    self.emit(Instruction::new(X::MovZeroByte, 4, result, truth));
                }
            }
        }
    }
}
