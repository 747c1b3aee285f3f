//! Instructions to bytes. Where there is a choice of encodings, this makes GNU `as`'s.

mod form;
mod local;
#[cfg(test)]
mod tests;

use keel_codegen::emit::Assembler;
use keel_codegen::mir::{Anchor, Reg};
use keel_compiled::fixup::X86_64;
use keel_compiled::{Fixup, RelocationTarget};

pub use self::local::Local;
use super::instruction::{Arg, Instruction, Mem, Reach, runtime};
use super::registers::RAX;
use super::table::{Encoding, Extra, Row, Sizing, Width, X};

const REX: u8 = 0x40;
const REX_W: u8 = 0x48;
const OPERAND_SIZE_PREFIX: u8 = 0x66;
const FS_PREFIX: u8 = 0x64;
const ESCAPE: u8 = 0x0f;
const SHORT_VEX: u8 = 0xc5;
const LONG_VEX: u8 = 0xc4;

/// In the `r/m` field: a scale-index-base byte follows. As an index: none.
const SIB: u8 = 4;
/// With no displacement bits, in the `r/m` field: relative to `rip`. As a base: none.
const NO_BASE: u8 = 5;

/// A register's four-bit code.
fn code(reg: Reg) -> u8 {
    reg.index() as u8 & 15
}

fn fits_byte(value: i64) -> bool {
    i8::try_from(value).is_ok()
}

struct Encoder<'a> {
    out: &'a mut Assembler,
    row: &'static Row,
    size: u8,
    /// A byte register is one that only exists with a `REX` prefix.
    needs_rex: bool,
    /// If there is a VEX prefix: the register that it names, or zero.
    vex: Option<u8>,
    /// An immediate that follows the register or memory operand.
    last_byte: Option<u8>,
}

/// Adds the bytes of an instruction with physical registers, whose address is not in the frame.
pub fn encode(out: &mut Assembler, instruction: &Instruction) {
    let Instruction { op, size, destination, source, .. } = *instruction;
    let row = op.row();
    let is_new_byte = |arg: Arg, width: Width| {
        width.register_bytes(size) == 1
            && arg.reg().is_some_and(|reg| (4..8).contains(&reg.index()))
    };
    let needs_rex = is_new_byte(destination, row.destination) || is_new_byte(source, row.source);
    let vex = instruction.is_vex().then(|| in_prefix(instruction).map_or(0, code));
    let last_byte = match instruction.extra {
        Some(selector) if row.extra == Extra::Selector && vex.is_some() => {
            Some(code(selector) << 4)
        }
        _ => row.has_immediate.then_some(instruction.immediate as u8),
    };
    Encoder { out, row, size, needs_rex, vex, last_byte }.instruction(instruction);
    if let Some(byte) = last_byte {
        out.bytes.push(byte);
    }
}

/// The register that an instruction's VEX prefix names.
fn in_prefix(instruction: &Instruction) -> Option<Reg> {
    let row = instruction.op.row();
    match (row.encoding, row.extra) {
        (Encoding::ShiftLanes(..) | Encoding::ToPrefix(..), _) => instruction.destination.reg(),
        (_, Extra::None | Extra::Selector) => instruction.first_input(),
        _ => instruction.extra,
    }
}

impl Encoder<'_> {
    fn instruction(&mut self, instruction: &Instruction) {
        let Instruction { op, destination, source, immediate, .. } = *instruction;
        let condition = if self.row.conditional { u16::from(instruction.condition.0) } else { 0 };
        let field = |arg: Arg| code(arg.reg().expect("a register operand"));
        let full = self.size.min(4);
        match (self.row.encoding, source) {
            (Encoding::Arithmetic(digit), Arg::Imm(value)) if self.size > 1 && fits_byte(value) => {
                self.with_immediate(0x83, digit, destination, value, 1);
            }
            (Encoding::Arithmetic(digit), Arg::Imm(value)) => {
                self.accumulator_or(u16::from(digit) << 3 | 5, (0x81, digit), destination, value);
            }
            (Encoding::Arithmetic(digit), _) => {
                let base = u16::from(digit) << 3;
                self.either(self.sized(base | 3), self.sized(base | 1), destination, source);
            }
            (Encoding::Move, Arg::Imm(value)) => self.move_immediate(destination, value),
            (Encoding::Move, _) => {
                self.either(self.sized(0x8b), self.sized(0x89), destination, source)
            }
            (Encoding::Test, Arg::Imm(value)) => {
                self.accumulator_or(0xa9, (0xf7, 0), destination, value)
            }
            (Encoding::Test, _) => self.modrm(self.sized(0x85), field(source), destination, 0),
            (Encoding::Shift(digit), Arg::Imm(1)) => {
                self.modrm(self.sized(0xd1), digit, destination, 0)
            }
            (Encoding::Shift(digit), Arg::Imm(count)) => {
                self.with_immediate(self.sized(0xc1), digit, destination, count, 1);
            }
            (Encoding::Shift(digit), _) => self.modrm(self.sized(0xd3), digit, destination, 0),
            (Encoding::Unary(opcode, digit), _) => {
                self.modrm(self.sized(opcode) + condition, digit, destination, 0)
            }
            (Encoding::ToReg(_), Arg::Reg(other))
                if op == X::Xchg
                    && self.size > 1
                    && (field(destination) == 0) != (code(other) == 0) =>
            {
                self.plus_register(0x90, field(destination) | code(other));
            }
            (Encoding::ToReg(opcode), _) => {
                self.modrm(self.sized(opcode) + condition, field(destination), source, 0)
            }
            (Encoding::ToRegImmediate(opcode), _) => {
                let (opcode, bytes) =
                    if fits_byte(immediate) { (opcode + 2, 1) } else { (opcode, full) };
                self.with_immediate(opcode, field(destination), source, immediate, bytes);
            }
            (Encoding::FromReg(opcode), _) => {
                self.modrm(self.sized(opcode), field(source), destination, 0)
            }
            (Encoding::Either(load, store), _) => match destination {
                Arg::Mem(_) => self.modrm(store, field(source), destination, 0),
                // The short prefix reaches the upper registers only in the register field.
                _ if self.vex.is_some()
                    && field(destination) < 8
                    && source.reg().is_some_and(|source| code(source) >= 8) =>
                {
                    self.modrm(store, field(source), destination, 0)
                }
                _ => self.modrm(load, field(destination), source, 0),
            },
            (Encoding::ShiftLanes(opcode, digit), _) => self.modrm(
                opcode,
                digit,
                instruction.first_input().map_or(destination, Arg::Reg),
                0,
            ),
            (Encoding::ToPrefix(opcode, digit), _) => self.modrm(opcode, digit, source, 0),
            (Encoding::Blend(sse, vex), _) => {
                self.modrm(self.vex.map_or(sse, |_| vex), field(destination), source, 0)
            }
            (Encoding::Fused(opcode), _) => {
                // The table has the second order, and they lie 16 opcodes apart.
                let opcode = opcode - 16 + 16 * u16::from(instruction.condition.0);
                self.modrm(opcode, field(destination), source, 0)
            }
            (Encoding::Gather(opcode), _) => self.modrm(opcode, field(destination), source, 0),
            (Encoding::PlusReg(opcode), _) => self.plus_register(opcode, field(destination)),
            (Encoding::Direct(opcode), _) => {
                self.out.bytes.push(opcode);
                self.relocated(instruction.memory().expect("a callee"), 0, false);
            }
            (Encoding::Bytes(bytes), _) => self.out.bytes.extend_from_slice(bytes),
            (Encoding::PlusDepth(opcode, first), _) => {
                self.out.bytes.extend([opcode, first + immediate as u8])
            }
            (Encoding::Pseudo, _) => unreachable!("the emitter expands {op:?}"),
        }
    }

    /// The opcode for this size, given the one for the larger sizes.
    fn sized(&self, opcode: u16) -> u16 {
        opcode - u16::from(self.size == 1 && self.row.sizing == Sizing::Integer)
    }

    fn either(&mut self, to_register: u16, from_register: u16, destination: Arg, source: Arg) {
        match (destination.reg(), source.reg()) {
            (_, Some(source)) => self.modrm(from_register, code(source), destination, 0),
            (Some(destination), None) => self.modrm(to_register, code(destination), source, 0),
            (None, None) => unreachable!("two operands in memory"),
        }
    }

    /// An operation with a full immediate, which is a byte shorter on `rax`.
    fn accumulator_or(
        &mut self,
        short: u16,
        (opcode, digit): (u16, u8),
        destination: Arg,
        value: i64,
    ) {
        let bytes = self.size.min(4);
        if destination.reg() == Some(RAX.into()) {
            self.start(self.sized(short), 0);
            self.immediate(value, bytes);
        } else {
            self.with_immediate(self.sized(opcode), digit, destination, value, bytes);
        }
    }

    fn move_immediate(&mut self, destination: Arg, value: i64) {
        match destination.reg() {
            Some(reg) if self.size < 8 || i32::try_from(value).is_err() => {
                self.plus_register(if self.size == 1 { 0xb0 } else { 0xb8 }, code(reg));
                self.immediate(value, self.size);
            }
            _ => self.with_immediate(self.sized(0xc7), 0, destination, value, self.size.min(4)),
        }
    }

    fn with_immediate(&mut self, opcode: u16, field: u8, operand: Arg, value: i64, bytes: u8) {
        self.modrm(opcode, field, operand, bytes);
        self.immediate(value, bytes);
    }

    fn immediate(&mut self, value: i64, bytes: u8) {
        self.out.bytes.extend(value.to_le_bytes().into_iter().take(bytes.into()));
    }

    fn plus_register(&mut self, opcode: u16, register: u8) {
        self.start(opcode + u16::from(register & 7), register >> 3);
    }

    /// Adds the prefixes and the opcode. Returns whether there is a `REX` prefix.
    fn start(&mut self, opcode: u16, extensions: u8) -> bool {
        let (size_prefix, width) = match (self.row.sizing, self.size) {
            (Sizing::Integer, 2) | (Sizing::PackedFloat, 8) => (OPERAND_SIZE_PREFIX, 0),
            (Sizing::Integer | Sizing::Transfer, 8) => (0, REX_W),
            (Sizing::ScalarFloat, 4) => (0xf3, 0),
            (Sizing::ScalarFloat, _) => (0xf2, 0),
            _ => (0, if self.row.is_wide { REX_W } else { 0 }),
        };
        let [map, opcode] = opcode.to_be_bytes();
        if let Some(register) = self.vex {
            self.vex_prefix(
                size_prefix | self.row.prefix,
                map,
                (width | extensions) & !REX,
                register,
            );
            self.out.bytes.push(opcode);
            return false;
        }
        let has_rex = width | extensions != 0 || self.needs_rex;
        let rex = if has_rex { REX | width | extensions } else { 0 };
        let escape = if map > ESCAPE { ESCAPE } else { 0 };
        for byte in [size_prefix, self.row.prefix, rex, escape, map] {
            if byte != 0 {
                self.out.bytes.push(byte);
            }
        }
        self.out.bytes.push(opcode);
        has_rex
    }

    /// Stands for a prefix byte, the bytes of a map, and the four bits of a `REX` prefix.
    fn vex_prefix(&mut self, prefix: u8, map: u8, rex: u8, register: u8) {
        let number =
            |list: [u8; 4], byte| list.iter().position(|&it| it == byte).unwrap_or(0) as u8;
        let map = number([0, ESCAPE, 0x38, 0x3a], map);
        let rest = (!register & 15) << 3
            | u8::from(self.size == 32) << 2
            | number([0, OPERAND_SIZE_PREFIX, 0xf3, 0xf2], prefix);
        let (wide, extensions) = (rex >> 3, rex & 7);
        if map == 1 && wide == 0 && extensions & 3 == 0 {
            self.out.bytes.extend([SHORT_VEX, (!extensions & 4) << 5 | rest]);
        } else {
            self.out.bytes.extend([LONG_VEX, !extensions << 5 | map, wide << 7 | rest]);
        }
    }

    /// An instruction with a register field and a register or memory operand. `trailing` bytes of
    /// immediate will follow.
    fn modrm(&mut self, opcode: u16, field: u8, operand: Arg, trailing: u8) {
        let pack = |high: u8, middle: u8, low: u8| high << 6 | (middle & 7) << 3 | low & 7;
        let Arg::Mem(mem) = operand else {
            let register = code(operand.reg().expect("a register or memory operand"));
            self.start(opcode, (field >> 3) << 2 | register >> 3);
            return self.out.bytes.push(pack(3, field, register));
        };
        let is_segmented = mem.anchor == runtime::THREAD_POINTER;
        if is_segmented {
            self.out.bytes.push(FS_PREFIX);
        }
        let is_relocated = mem.anchor != Anchor::None && !is_segmented;
        let base = mem.base.map(code);
        let (index, scale) =
            mem.index.map_or((SIB, 0), |(index, scale)| (code(index), scale.ilog2() as u8));
        let has_rex =
            self.start(opcode, (field >> 3) << 2 | (index >> 3) << 1 | base.unwrap_or(0) >> 3);
        let (mode, bytes) = match base {
            None => (0, 4),
            Some(_) if is_relocated || !fits_byte(mem.displacement.into()) => (2, 4),
            Some(base) if mem.displacement != 0 || base & 7 == NO_BASE => (1, 1),
            Some(_) => (0, 0),
        };
        match base {
            None if is_relocated => self.out.bytes.push(pack(0, field, NO_BASE)),
            Some(base) if mem.index.is_none() && base & 7 != SIB => {
                self.out.bytes.push(pack(mode, field, base))
            }
            _ => self
                .out
                .bytes
                .extend([pack(mode, field, SIB), pack(scale, index, base.unwrap_or(NO_BASE))]),
        }
        if is_relocated {
            self.relocated(mem, trailing + u8::from(self.last_byte.is_some()), has_rex);
        } else {
            self.immediate(mem.displacement.into(), bytes);
        }
    }

    /// A 32-bit field that the linker fills in.
    fn relocated(&mut self, mem: Mem, trailing: u8, has_rex: bool) {
        let (target, reach, offset) = match mem.anchor {
            Anchor::Symbol(symbol, reach) => {
                (RelocationTarget::Symbol(symbol), Reach::from_number(reach), 0)
            }
            Anchor::Runtime(name, reach) => (
                RelocationTarget::Runtime(runtime::NAMES[usize::from(name)]),
                Reach::from_number(reach),
                0,
            ),
            anchor => {
                (RelocationTarget::Constants, Reach::Relative, self.out.constant_offset(anchor))
            }
        };
        let kind = match reach {
            Reach::Relative => Fixup::Relative32,
            Reach::Plt => Fixup::X86_64(X86_64::Callee),
            Reach::Got if has_rex => Fixup::X86_64(X86_64::GotEntryAfterRex),
            Reach::Got => Fixup::X86_64(X86_64::GotEntry),
            Reach::ThreadOffset => Fixup::X86_64(X86_64::LocalExec),
            Reach::GotThreadOffset => Fixup::X86_64(X86_64::InitialExec),
            Reach::Descriptor => Fixup::X86_64(X86_64::Descriptor),
            Reach::GeneralDynamic => Fixup::X86_64(X86_64::GeneralDynamic),
        };
        let to_next_instruction =
            if reach == Reach::ThreadOffset { 0 } else { 4 + i64::from(trailing) };
        self.out.relocate(
            kind,
            target,
            i64::from(mem.displacement) + i64::from(offset) - to_next_instruction,
        );
        self.immediate(0, 4);
    }
}

/// Fills a gap with the long `nop`s that the processor manuals recommend.
pub fn pad(bytes: &mut Vec<u8>, mut length: usize) {
    const NOPS: [&[u8]; 11] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0x00],
        &[0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
        &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        &[0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    ];
    while length > 0 {
        let nop = NOPS[length.min(NOPS.len()) - 1];
        bytes.extend_from_slice(nop);
        length -= nop.len();
    }
}
