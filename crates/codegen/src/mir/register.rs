//! Registers, sets of them, and the operands that name them.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

/// A register of the processor. A target numbers all its classes in one sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysReg(pub u8);

impl PhysReg {
    /// How many registers a target may have: the bits of a [`RegSet`].
    pub const LIMIT: usize = 64;

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A set of physical registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(pub u64);

impl RegSet {
    pub const EMPTY: Self = Self(0);

    pub const fn of(registers: &[PhysReg]) -> Self {
        let (mut bits, mut i) = (0, 0);
        while i < registers.len() {
            bits |= 1 << registers[i].0;
            i += 1;
        }
        Self(bits)
    }

    pub fn contains(self, register: PhysReg) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn insert(&mut self, register: PhysReg) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: PhysReg) {
        self.0 &= !(1 << register.0);
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The members, by ascending number.
    pub fn iter(mut self) -> impl Iterator<Item = PhysReg> {
        std::iter::from_fn(move || {
            let lowest = (!self.is_empty()).then(|| PhysReg(self.0.trailing_zeros() as u8))?;
            self.remove(lowest);
            Some(lowest)
        })
    }
}

impl From<PhysReg> for RegSet {
    fn from(register: PhysReg) -> Self {
        Self(1 << register.0)
    }
}

impl FromIterator<PhysReg> for RegSet {
    fn from_iter<I: IntoIterator<Item = PhysReg>>(registers: I) -> Self {
        registers.into_iter().fold(Self::EMPTY, |set, register| set | register.into())
    }
}

impl BitOr for RegSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for RegSet {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// Registers that can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegClass {
    Integer,
    Float,
}

impl RegClass {
    pub const ALL: [Self; 2] = [Self::Integer, Self::Float];
}

/// A physical or a virtual register. Physical ones come first, so that one table serves both.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reg(u32);

impl Reg {
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn physical(self) -> Option<PhysReg> {
        (!self.is_virtual()).then_some(PhysReg(self.0 as u8))
    }

    pub fn is_virtual(self) -> bool {
        self.index() >= PhysReg::LIMIT
    }
}

impl From<PhysReg> for Reg {
    fn from(register: PhysReg) -> Self {
        Self(register.0.into())
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_virtual() { 'v' } else { 'r' }, self.0)
    }
}

/// What an instruction does to an operand, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Read before any result is written, so a result may take its register.
    Use,
    /// Read after results are written.
    LateUse,
    /// Written after the inputs are read.
    Def,
    /// Written before the inputs are read.
    EarlyDef,
}

/// A register and its role, in one word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand(u32);

impl Operand {
    pub fn new(reg: impl Into<Reg>, role: Role) -> Self {
        Self(reg.into().0 << 2 | role as u32)
    }

    pub fn read(reg: impl Into<Reg>) -> Self {
        Self::new(reg, Role::Use)
    }

    pub fn write(reg: impl Into<Reg>) -> Self {
        Self::new(reg, Role::Def)
    }

    pub fn reg(self) -> Reg {
        Reg(self.0 >> 2)
    }

    /// The register of an operand that has been allocated.
    pub fn physical(self) -> PhysReg {
        debug_assert!(!self.reg().is_virtual());
        PhysReg(self.reg().0 as u8)
    }

    pub fn role(self) -> Role {
        [Role::Use, Role::LateUse, Role::Def, Role::EarlyDef][(self.0 & 3) as usize]
    }

    pub fn is_def(self) -> bool {
        self.0 & Role::Def as u32 != 0
    }

    pub fn is_use(self) -> bool {
        !self.is_def()
    }

    pub fn with_reg(self, reg: impl Into<Reg>) -> Self {
        Self::new(reg, self.role())
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.role(), self.reg())
    }
}
