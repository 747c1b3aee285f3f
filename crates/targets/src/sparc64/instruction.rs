//! One instruction in SPARC's own terms, and its packing into the machine IR.
//!
//! The machine IR lists the registers that an instruction has in the order `rd`, `rs1`, `rs2`, and
//! then those that it only implies.

use keel_codegen::mir::{Address, Anchor, Code, Inst, Operand, PhysReg, Reg, Role, Traits};
use keel_compiled::fixup::Sparc64;
use smallvec::SmallVec;

use super::registers::{SCRATCH, ZERO};
use super::table::{Format, V9};

pub type Operands = SmallVec<[Operand; 8]>;

/// The bits of [`Inst::form`].
pub mod form {
    pub(super) const RD: u8 = 1;
    pub(super) const RS1: u8 = 1 << 1;
    pub(super) const RS2: u8 = 1 << 2;
    /// It stands just before a transfer of control, and is written in that one's delay slot.
    pub const IN_SLOT: u8 = 1 << 3;
    /// A branch whose delay slot runs only if it is taken.
    pub const ANNULS: u8 = 1 << 4;
    /// A branch whose delay slot holds the first instruction of its target, which it skips.
    pub const SKIPS_FIRST: u8 = 1 << 5;
}

pub fn fits_immediate(number: i64) -> bool {
    (-4096..4096).contains(&number)
}

/// An instruction's second source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Reg(Reg),
    Imm(i64),
}

impl From<Reg> for Source {
    fn from(reg: Reg) -> Source {
        Source::Reg(reg)
    }
}

impl From<PhysReg> for Source {
    fn from(register: PhysReg) -> Source {
        Source::Reg(register.into())
    }
}

impl From<i64> for Source {
    fn from(number: i64) -> Source {
        Source::Imm(number)
    }
}

/// The condition codes that a test reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codes {
    Icc,
    Xcc,
    Fcc0,
    /// None: a `br` tests its register.
    Register,
}

/// The four bits of a test, and the codes that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub test: u8,
    pub codes: Codes,
}

/// Tests of the integer codes. The first three also serve for a register against zero.
pub mod test {
    pub const EQUAL: u8 = 1;
    pub const LESS_OR_EQUAL: u8 = 2;
    pub const LESS: u8 = 3;
    pub const BELOW_OR_EQUAL: u8 = 4;
    pub const BELOW: u8 = 5;
    pub const NOT_EQUAL: u8 = 9;

    pub const FLOAT_NOT_EQUAL: u8 = 1;
    pub const FLOAT_LESS: u8 = 4;
    pub const FLOAT_UNORDERED: u8 = 7;
    pub const FLOAT_EQUAL: u8 = 9;
    pub const FLOAT_LESS_OR_EQUAL: u8 = 13;
}

impl Condition {
    pub fn inverse(self) -> Condition {
        Condition { test: self.test ^ if self.codes == Codes::Register { 4 } else { 8 }, ..self }
    }

    pub fn pack(self) -> u8 {
        self.test | (self.codes as u8) << 4
    }

    pub fn unpack(byte: u8) -> Condition {
        Condition {
            test: byte & 15,
            codes: [Codes::Icc, Codes::Xcc, Codes::Fcc0, Codes::Register][usize::from(byte >> 4)],
        }
    }
}

/// What an instruction takes from the address of its anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part(pub u8);

macro_rules! parts {
    ($($index:literal $name:ident $syntax:literal $fixup:ident;)*) => {
        impl Part {
            $(pub const $name: Part = Part($index);)*
            /// The assembler's operator and the fixup of each.
            pub const ALL: &[(&str, Sparc64)] = &[$(($syntax, Sparc64::$fixup)),*];
        }
    };
}

parts! {
    0 CALL "" Call;
    1 GOT_HIGH "gdop_hix22" GotHigh;
    2 GOT_LOW "gdop_lox10" GotLow;
    3 GOT_LOAD "gdop" GotLoad;
    4 PC_HIGH "pc22" RelativeHigh;
    5 PC_LOW "pc10" RelativeLow;
    6 LOCAL_EXEC_HIGH "tle_hix22" LocalExecHigh;
    7 LOCAL_EXEC_LOW "tle_lox10" LocalExecLow;
    8 INITIAL_EXEC_HIGH "tie_hi22" InitialExecHigh;
    9 INITIAL_EXEC_LOW "tie_lo10" InitialExecLow;
    10 INITIAL_EXEC_LOAD "tie_ldx" InitialExecLoad;
    11 INITIAL_EXEC_ADD "tie_add" InitialExecAdd;
    12 DYNAMIC_HIGH "tgd_hi22" GeneralDynamicHigh;
    13 DYNAMIC_LOW "tgd_lo10" GeneralDynamicLow;
    14 DYNAMIC_ADD "tgd_add" GeneralDynamicAdd;
    15 DYNAMIC_CALL "tgd_call" GeneralDynamicCall;
}

/// The names that [`Anchor::Runtime`] numbers.
pub const RUNTIME: [&str; 2] = ["_GLOBAL_OFFSET_TABLE_", "__tls_get_addr"];
pub const GLOBAL_OFFSET_TABLE: Anchor = Anchor::Runtime(0, 0);
pub const TLS_GET_ADDR: &str = RUNTIME[1];

/// `anchor + base + offset`. With an anchor, which is then in the frame, there is no base.
#[derive(Clone, Copy, Debug)]
pub struct Mem {
    pub anchor: Anchor,
    pub base: Option<Reg>,
    pub offset: Source,
}

impl Mem {
    pub fn based(base: impl Into<Reg>, offset: impl Into<Source>) -> Mem {
        Mem { anchor: Anchor::None, base: Some(base.into()), offset: offset.into() }
    }

    pub fn at(anchor: Anchor, offset: i32) -> Mem {
        Mem { anchor, base: None, offset: Source::Imm(offset.into()) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: V9,
    /// The result, or what a store stores.
    pub rd: Option<Reg>,
    /// For a conditional move, the value that stays if the test fails.
    pub rs1: Option<Reg>,
    pub rs2: Source,
    pub anchor: Anchor,
    /// A packed [`Condition`], a [`Part`] of a symbol's address, or another number that `op` needs.
    pub variant: u8,
    pub traits: Traits,
}

impl Instruction {
    pub fn bare(op: V9) -> Instruction {
        Instruction {
            op,
            rd: None,
            rs1: None,
            rs2: Source::Imm(0),
            anchor: Anchor::None,
            variant: 0,
            traits: op.row().traits,
        }
    }

    pub fn new(
        op: V9,
        rd: impl Into<Reg>,
        rs1: impl Into<Reg>,
        rs2: impl Into<Source>,
    ) -> Instruction {
        Instruction { rs1: Some(rs1.into()), ..Instruction::unary(op, rd, rs2) }
    }

    pub fn unary(op: V9, rd: impl Into<Reg>, rs2: impl Into<Source>) -> Instruction {
        Instruction { rd: Some(rd.into()), rs2: rs2.into(), ..Instruction::bare(op) }
    }

    /// A load, a store, or an `Add` that takes the address.
    pub fn memory(op: V9, rd: impl Into<Reg>, mem: Mem) -> Instruction {
        Instruction { rs1: mem.base, anchor: mem.anchor, ..Instruction::unary(op, rd, mem.offset) }
    }

    /// A jump, or a branch on a register.
    pub fn reading(op: V9, rs1: impl Into<Reg>, rs2: impl Into<Source>) -> Instruction {
        Instruction { rs1: Some(rs1.into()), rs2: rs2.into(), ..Instruction::bare(op) }
    }

    pub fn copy(to: impl Into<Reg>, from: impl Into<Source>) -> Instruction {
        Instruction::new(V9::Or, to, ZERO, from)
    }

    pub fn when(self, condition: Condition) -> Instruction {
        Instruction { variant: condition.pack(), ..self }
    }

    pub fn taking(self, part: Part, anchor: Anchor) -> Instruction {
        Instruction { variant: part.0, anchor, ..self }
    }

    pub fn with(self, traits: Traits) -> Instruction {
        Instruction { traits: self.traits | traits, ..self }
    }

    pub fn condition(&self) -> Condition {
        Condition::unpack(self.variant)
    }

    /// The part of an address that the linker fills in.
    pub fn part(&self) -> Option<Part> {
        (self.anchor != Anchor::None && !self.anchor.is_in_frame()).then_some(Part(self.variant))
    }

    pub fn add_to(&self, code: &mut Code, implied: &[Operand]) {
        let format = self.op.row().format;
        let size = match format {
            Format::Load(_, bytes) | Format::Store(_, bytes) => bytes,
            _ if self.op == V9::FMoveIfS => 4,
            _ => 8,
        };
        let mut inst = Inst::new(self.op.opcode(), self.traits, size);
        let mut operands = Operands::new();
        let mut add = |bit: u8, reg: Option<Reg>, role: Role| {
            inst.form |= if reg.is_some() { bit } else { 0 };
            operands.extend(reg.map(|reg| Operand::new(reg, role)));
        };
        let index = if let Source::Reg(reg) = self.rs2 { Some(reg) } else { None };
        add(
            form::RD,
            self.rd,
            if matches!(format, Format::Store(..)) { Role::Use } else { Role::Def },
        );
        add(form::RS1, self.rs1, Role::Use);
        add(
            form::RS2,
            index,
            if self.traits.contains(Traits::TIED) { Role::LateUse } else { Role::Use },
        );
        operands.extend_from_slice(implied);
        inst.immediate = if let Source::Imm(number) = self.rs2 { number } else { 0 };
        inst.condition = self.variant;
        inst.address = Address::at(self.anchor, inst.immediate as i32);
        if matches!(format, Format::Load(..) | Format::Store(..)) {
            (inst.address.has_base, inst.address.scale) =
                (self.rs1.is_some(), index.is_some().into());
        }
        code.push(inst, &operands);
    }

    /// The instruction, and the operands that it only implies.
    pub fn unpack<'a>(inst: &Inst, operands: &'a [Operand]) -> (Instruction, &'a [Operand]) {
        let mut rest = operands.iter();
        let mut take = |bit: u8| {
            (inst.form & bit != 0).then(|| rest.next().expect("an operand for each field").reg())
        };
        let (rd, rs1, rs2) = (
            take(form::RD),
            take(form::RS1),
            take(form::RS2).map_or(Source::Imm(inst.immediate), Source::Reg),
        );
        let op = V9::of(inst.opcode).expect("an instruction of SPARC");
        (
            Instruction {
                op,
                rd,
                rs1,
                rs2,
                anchor: inst.address.anchor,
                variant: inst.condition,
                traits: inst.traits,
            },
            rest.as_slice(),
        )
    }
}

/// The instructions that put any number in a register. Only a long one needs the scratch register.
pub fn constant(to: PhysReg, number: i64) -> SmallVec<[Instruction; 6]> {
    let mut steps = SmallVec::new();
    let low = number & 0x3ff;
    if fits_immediate(number) {
        steps.push(Instruction::copy(to, number));
    } else if u32::try_from(number).is_ok() {
        steps.push(Instruction::unary(V9::Sethi, to, number - low));
        steps.extend((low != 0).then(|| Instruction::new(V9::Or, to, to, low)));
    } else if u32::try_from(!number).is_ok() {
        // The sign of the immediate inverts the upper bits again.
        steps.extend([
            Instruction::unary(V9::Sethi, to, !number & !0x3ff),
            Instruction::new(V9::Xor, to, to, low | !0x3ff),
        ]);
    } else if let zeros = number.trailing_zeros()
        && i32::try_from(number >> zeros).is_ok()
    {
        steps = constant(to, number >> zeros);
        steps.push(Instruction::new(V9::Sllx, to, to, i64::from(zeros)));
    } else if number.leading_zeros() + number.trailing_ones() == 64 {
        let zeros = i64::from(number.leading_zeros());
        steps.extend([Instruction::copy(to, -1), Instruction::new(V9::Srlx, to, to, zeros)]);
    } else {
        let lower = i64::from(number as u32);
        steps = constant(to, number >> 32);
        steps.push(Instruction::new(V9::Sllx, to, to, 32));
        steps.extend(
            (!fits_immediate(lower)).then(|| constant(SCRATCH, lower)).into_iter().flatten(),
        );
        steps.push(Instruction::new(
            V9::Or,
            to,
            to,
            if fits_immediate(lower) { lower.into() } else { Source::from(SCRATCH) },
        ));
    }
    steps
}
