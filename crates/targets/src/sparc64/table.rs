//! Every instruction that Keel uses: its name, its encoding, and what passes need to know of it.

use keel_codegen::mir::{Traits, Traits as T};

use self::Format::*;
use self::Speed::{
    Control, Divide, DoubleDivide, FloatArithmetic, FloatMove, Multiply, Read, Simple,
    SingleDivide, Write,
};

/// Which fields an instruction has. The numbers are `op3` or `opf` in the V9 manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Arithmetic(u32),
    /// With the bit that makes it a 64-bit shift.
    Shift(u32, bool),
    Sethi,
    /// With the bytes that it accesses.
    Load(u32, u8),
    Store(u32, u8),
    CompareAndSwap(u32),
    Prefetch,
    FloatUnary(u32),
    FloatBinary(u32),
    FloatCompare(u32),
    MoveIf,
    FloatMoveIf(u32),
    Branch,
    BranchOnRegister,
    Call,
    /// To an address: `jmpl`, or `return`.
    Jump(u32),
    ReadPc,
    /// One fixed word.
    Word(u32),
    /// Stands for several instructions.
    Sequence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speed {
    Simple,
    Multiply,
    Divide,
    Read,
    Write,
    FloatMove,
    FloatArithmetic,
    SingleDivide,
    DoubleDivide,
    Control,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub mnemonic: &'static str,
    pub format: Format,
    pub speed: Speed,
    pub traits: Traits,
}

const fn row(mnemonic: &'static str, format: Format, speed: Speed, traits: &[Traits]) -> Row {
    let (mut all, mut index) = (Traits::empty(), 0);
    while index < traits.len() {
        (all, index) = (all.union(traits[index]), index + 1);
    }
    Row { mnemonic, format, speed, traits: all }
}

keel_codegen::instruction_table! {
    /// An instruction of SPARC V9.
    V9: Row;

    Add = row("add", Arithmetic(0x00), Simple, &[]);
    And = row("and", Arithmetic(0x01), Simple, &[]);
    Or = row("or", Arithmetic(0x02), Simple, &[]);
    Xor = row("xor", Arithmetic(0x03), Simple, &[]);
    Sub = row("sub", Arithmetic(0x04), Simple, &[]);
    AndNot = row("andn", Arithmetic(0x05), Simple, &[]);
    OrNot = row("orn", Arithmetic(0x06), Simple, &[]);
    XorNot = row("xnor", Arithmetic(0x07), Simple, &[]);
    AddCarry = row("addc", Arithmetic(0x08), Simple, &[T::READS_FLAGS]);
    Mul = row("mulx", Arithmetic(0x09), Multiply, &[]);
    UDiv = row("udivx", Arithmetic(0x0d), Divide, &[T::ORDERED]);
    SDiv = row("sdivx", Arithmetic(0x2d), Divide, &[T::ORDERED]);
    AndCc = row("andcc", Arithmetic(0x11), Simple, &[T::WRITES_FLAGS]);
    SubCc = row("subcc", Arithmetic(0x14), Simple, &[T::WRITES_FLAGS]);
    AndNotCc = row("andncc", Arithmetic(0x15), Simple, &[T::WRITES_FLAGS]);
    Save = row("save", Arithmetic(0x3c), Control, &[T::BARRIER]);
    Restore = row("restore", Arithmetic(0x3d), Control, &[T::BARRIER]);
    Sll = row("sll", Shift(0x25, false), Simple, &[]);
    Srl = row("srl", Shift(0x26, false), Simple, &[]);
    Sra = row("sra", Shift(0x27, false), Simple, &[]);
    Sllx = row("sllx", Shift(0x25, true), Simple, &[]);
    Srlx = row("srlx", Shift(0x26, true), Simple, &[]);
    Srax = row("srax", Shift(0x27, true), Simple, &[]);
    Sethi = row("sethi", Sethi, Simple, &[]);
    MoveIf = row("mov", MoveIf, Simple, &[T::READS_FLAGS, T::TIED]);
    ReadPc = row("rd", ReadPc, Control, &[]);

    Lduw = row("lduw", Load(0x00, 4), Read, &[T::LOADS]);
    Ldub = row("ldub", Load(0x01, 1), Read, &[T::LOADS]);
    Lduh = row("lduh", Load(0x02, 2), Read, &[T::LOADS]);
    Ldsw = row("ldsw", Load(0x08, 4), Read, &[T::LOADS]);
    Ldsb = row("ldsb", Load(0x09, 1), Read, &[T::LOADS]);
    Ldsh = row("ldsh", Load(0x0a, 2), Read, &[T::LOADS]);
    Ldx = row("ldx", Load(0x0b, 8), Read, &[T::LOADS]);
    /// From the global offset table, which never changes.
    LoadEntry = row("ldx", Load(0x0b, 8), Read, &[]);
    Ldf = row("ld", Load(0x20, 4), Read, &[T::LOADS]);
    Lddf = row("ldd", Load(0x23, 8), Read, &[T::LOADS]);
    Stw = row("stw", Store(0x04, 4), Write, &[T::STORES]);
    Stb = row("stb", Store(0x05, 1), Write, &[T::STORES]);
    Sth = row("sth", Store(0x06, 2), Write, &[T::STORES]);
    Stx = row("stx", Store(0x0e, 8), Write, &[T::STORES]);
    Stf = row("st", Store(0x24, 4), Write, &[T::STORES]);
    Stdf = row("std", Store(0x27, 8), Write, &[T::STORES]);
    Cas = row("cas", CompareAndSwap(0x3c), Write, &[T::ORDERED]);
    Casx = row("casx", CompareAndSwap(0x3e), Write, &[T::ORDERED]);
    Prefetch = row("prefetch", Prefetch, Write, &[T::ORDERED]);
    Membar = row("membar\t#StoreLoad", Word(0x8143_e002), Control, &[T::ORDERED]);

    FMovS = row("fmovs", FloatUnary(0x01), FloatMove, &[]);
    FMovD = row("fmovd", FloatUnary(0x02), FloatMove, &[]);
    /// Into the odd half of a pair, where the convention puts a single.
    FMovToOdd = row("fmovs", FloatUnary(0x01), FloatMove, &[]);
    FMovFromOdd = row("fmovs", FloatUnary(0x01), FloatMove, &[]);
    FNegS = row("fnegs", FloatUnary(0x05), FloatMove, &[]);
    FNegD = row("fnegd", FloatUnary(0x06), FloatMove, &[]);
    FAbsS = row("fabss", FloatUnary(0x09), FloatMove, &[]);
    FAbsD = row("fabsd", FloatUnary(0x0a), FloatMove, &[]);
    FSqrtS = row("fsqrts", FloatUnary(0x29), SingleDivide, &[]);
    FSqrtD = row("fsqrtd", FloatUnary(0x2a), DoubleDivide, &[]);
    FAddS = row("fadds", FloatBinary(0x41), FloatArithmetic, &[]);
    FAddD = row("faddd", FloatBinary(0x42), FloatArithmetic, &[]);
    FSubS = row("fsubs", FloatBinary(0x45), FloatArithmetic, &[]);
    FSubD = row("fsubd", FloatBinary(0x46), FloatArithmetic, &[]);
    FMulS = row("fmuls", FloatBinary(0x49), FloatArithmetic, &[]);
    FMulD = row("fmuld", FloatBinary(0x4a), FloatArithmetic, &[]);
    FDivS = row("fdivs", FloatBinary(0x4d), SingleDivide, &[]);
    FDivD = row("fdivd", FloatBinary(0x4e), DoubleDivide, &[]);
    FSToX = row("fstox", FloatUnary(0x81), FloatArithmetic, &[]);
    FDToX = row("fdtox", FloatUnary(0x82), FloatArithmetic, &[]);
    FXToS = row("fxtos", FloatUnary(0x84), FloatArithmetic, &[]);
    FXToD = row("fxtod", FloatUnary(0x88), FloatArithmetic, &[]);
    FIToS = row("fitos", FloatUnary(0xc4), FloatArithmetic, &[]);
    FDToS = row("fdtos", FloatUnary(0xc6), FloatArithmetic, &[]);
    FIToD = row("fitod", FloatUnary(0xc8), FloatArithmetic, &[]);
    FSToD = row("fstod", FloatUnary(0xc9), FloatArithmetic, &[]);
    FSToI = row("fstoi", FloatUnary(0xd1), FloatArithmetic, &[]);
    FDToI = row("fdtoi", FloatUnary(0xd2), FloatArithmetic, &[]);
    FCmpS = row("fcmps", FloatCompare(0x51), FloatMove, &[T::WRITES_FLAGS]);
    FCmpD = row("fcmpd", FloatCompare(0x52), FloatMove, &[T::WRITES_FLAGS]);
    /// Signals for a NaN, as C's ordered comparisons do.
    FCmpOrderedS = row("fcmpes", FloatCompare(0x55), FloatMove, &[T::WRITES_FLAGS]);
    FCmpOrderedD = row("fcmped", FloatCompare(0x56), FloatMove, &[T::WRITES_FLAGS]);
    FMoveIfS = row("fmovs", FloatMoveIf(1), FloatMove, &[T::READS_FLAGS, T::TIED]);
    FMoveIfD = row("fmovd", FloatMoveIf(2), FloatMove, &[T::READS_FLAGS, T::TIED]);

    Branch = row("b", Branch, Control, &[T::BRANCH, T::READS_FLAGS]);
    BranchOnRegister = row("br", BranchOnRegister, Control, &[T::BRANCH]);
    Call = row("call", Call, Control, &[T::CALL, T::BARRIER, T::WRITES_FLAGS]);
    CallIndirect = row("jmpl", Jump(0x38), Control, &[T::CALL, T::BARRIER, T::WRITES_FLAGS]);
    TailCall = row("call", Call, Control, &[T::LEAVES]);
    TailCallIndirect = row("jmpl", Jump(0x38), Control, &[T::LEAVES]);
    JumpIndirect = row("jmpl", Jump(0x38), Control, &[T::INDIRECT]);
    Ret = row("jmpl", Jump(0x38), Control, &[T::LEAVES, T::RETURNS]);
    /// Restores the window before its delay slot runs.
    Return = row("return", Jump(0x39), Control, &[T::LEAVES, T::RETURNS]);
    Nop = row("nop", Word(0x0100_0000), Simple, &[]);
    Trap = row("ta\t5", Word(0x91d0_2005), Control, &[T::BARRIER]);

    /// Any 64-bit constant.
    Set = row("set", Sequence, Simple, &[]);
    /// The address of the global offset table.
    GotBase = row("got_base", Sequence, Control, &[]);
    LabelAddress = row("label_address", Sequence, Control, &[]);
    /// Repeats a compare-and-swap until it has applied an `AtomicOp`.
    AtomicLoop = row("atomic_loop", Sequence, Write, &[T::ORDERED, T::WRITES_FLAGS]);
    /// A compare-and-swap of part of a word.
    MaskedCas = row("masked_cas", Sequence, Write, &[T::ORDERED, T::WRITES_FLAGS]);
    InlineAsm = row("asm", Sequence, Control, &[T::BARRIER, T::WRITES_FLAGS]);
}

impl V9 {
    pub fn has_delay_slot(self) -> bool {
        matches!(
            self.row().format,
            Format::Branch | Format::BranchOnRegister | Format::Call | Format::Jump(_)
        )
    }
}
