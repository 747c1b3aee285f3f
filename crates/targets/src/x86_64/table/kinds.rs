//! The kinds of row, from which the table makes each instruction's by a few changes.

use keel_codegen::mir::Traits;
use keel_ir::Features;

use self::Encoding::*;
use self::Width::*;
use super::row::{Access, Encoding, Extra, Memory, Row, Sizing, Speed, Vex, Width};
use crate::x86_64::features::{AES, AVX, AVX2, CRC32, FMA, SHA, SSE4_1, SSE4_2};

pub const FLAGS: Traits = Traits::WRITES_FLAGS;
pub const COMMUTES: Traits = Traits::COMMUTES;
const LOCK: u8 = 0xf0;
pub const WHOLE: Width = Vector(1);
pub const HALF: Width = Vector(2);

pub const fn plain(mnemonic: &'static str, encoding: Encoding) -> Row {
    Row {
        mnemonic,
        name: "",
        needs: [Features::NONE; 2],
        encoding,
        vex: Vex::Never,
        is_wide: false,
        has_immediate: false,
        extra: Extra::None,
        prefix: 0,
        sizing: Sizing::Unsized,
        sizes: 8,
        access: Access::Write,
        destination: General(8),
        source: General(8),
        memory: Memory::Allowed,
        conditional: false,
        reversed: false,
        merges: false,
        traits: Traits::empty(),
        speed: Speed::Simple,
    }
}

pub const fn integer(mnemonic: &'static str, encoding: Encoding) -> Row {
    plain(mnemonic, encoding).sized(Sizing::Integer, 1 | 2 | 4 | 8).widths(Sized, Sized)
}

/// An integer instruction that Keel uses only at 32 and 64 bits.
pub const fn wide(mnemonic: &'static str, encoding: Encoding) -> Row {
    integer(mnemonic, encoding).sized(Sizing::Integer, 4 | 8)
}

pub const fn arithmetic(mnemonic: &'static str, encoding: Encoding) -> Row {
    integer(mnemonic, encoding).modifies().with(FLAGS)
}

pub const fn locked(mnemonic: &'static str, encoding: Encoding) -> Row {
    let traits = Traits::ORDERED.union(Traits::STORES);
    arithmetic(mnemonic, encoding).prefixed(LOCK).memory(Memory::Always).with(traits)
}

/// Works on `rdx:rax`.
pub const fn double_width(mnemonic: &'static str, digit: u8, speed: Speed) -> Row {
    wide(mnemonic, Unary(0xf7, digit)).reads().with(FLAGS).timed(speed)
}

pub const fn scalar(mnemonic: &'static str, encoding: Encoding, speed: Speed) -> Row {
    let row = plain(mnemonic, encoding).sized(Sizing::ScalarFloat, 4 | 8).widths(Scalar, Scalar);
    row.vex(Vex::Optional).timed(speed)
}

pub const fn float_compare(mnemonic: &'static str, opcode: u16) -> Row {
    let row = scalar(mnemonic, ToReg(opcode), Speed::FloatAdd);
    row.sized(Sizing::PackedFloat, 4 | 8).reads().with(FLAGS)
}

pub const fn vector(mnemonic: &'static str, encoding: Encoding) -> Row {
    let row = plain(mnemonic, encoding).sized(Sizing::Unsized, 16 | 32).widths(WHOLE, WHOLE);
    let vex = if matches!(encoding, Pseudo) { Vex::Never } else { Vex::Optional };
    Row { needs: [Features::NONE, AVX], ..row.vex(vex).timed(Speed::VectorSimple) }
}

/// An operation on two vectors of integers.
pub const fn packed(mnemonic: &'static str, opcode: u16) -> Row {
    let row = vector(mnemonic, ToReg(opcode)).prefixed(0x66).modifies().named();
    Row { needs: [Features::NONE, AVX2], has_immediate: opcode >> 8 == 0x3a, ..row }
}

/// An operation on two floating-point vectors, or on their first lanes, as its name ends.
pub const fn float(mnemonic: &'static str, opcode: u16, speed: Speed) -> Row {
    let row = Row { needs: [Features::NONE, AVX], ..packed(mnemonic, opcode).timed(speed) };
    let (row, prefix) = match mnemonic.as_bytes() {
        [.., b'p', b's'] => (row, 0),
        [.., b's', b's'] => (row.at(16).from(Xmm(4)), 0xf3),
        [.., b's', b'd'] => (row.at(16).from(Xmm(8)), 0xf2),
        _ => (row, 0x66),
    };
    if opcode >> 8 == 0x0f { row.prefixed(prefix) } else { row }
}

pub const fn multiply(mnemonic: &'static str, opcode: u16) -> Row {
    packed(mnemonic, opcode).timed(Speed::VectorMultiply)
}

pub const fn shuffle(mnemonic: &'static str, opcode: u16) -> Row {
    packed(mnemonic, opcode).timed(Speed::Shuffle)
}

pub const fn float_shuffle(mnemonic: &'static str, opcode: u16) -> Row {
    float(mnemonic, opcode, Speed::Shuffle)
}

/// A shuffle of 32 bytes that may move lanes from one half to the other.
pub const fn crossing(mnemonic: &'static str, opcode: u16, feature: Features) -> Row {
    float(mnemonic, opcode, Speed::Crossing).at(32).since_avx(feature)
}

pub const fn broadcast(mnemonic: &'static str, opcode: u16, bytes: u8) -> Row {
    packed(mnemonic, opcode).unary().from(Xmm(bytes)).since_avx(AVX2).timed(Speed::Crossing)
}

pub const fn extend(mnemonic: &'static str, opcode: u16, factor: u8) -> Row {
    shuffle(mnemonic, opcode).unary().from(Vector(factor)).needs(SSE4_1)
}

pub const fn shift_lanes(mnemonic: &'static str, opcode: u16, digit: u8) -> Row {
    let row = packed(mnemonic, opcode).immediate().memory(Memory::Never);
    Row { encoding: ShiftLanes(opcode, digit), ..row }
}

pub const fn shift_by_register(mnemonic: &'static str, opcode: u16) -> Row {
    packed(mnemonic, opcode).from(Xmm(16))
}

pub const fn blend_by_mask(row: Row, sse: u16, vex: u16) -> Row {
    Row { encoding: Blend(sse, vex), ..row.extra(Extra::Selector).needs(SSE4_1) }
}

pub const fn insert(mnemonic: &'static str, opcode: u16, bytes: u8) -> Row {
    let row = packed(mnemonic, opcode).at(16).from(Lane(bytes)).immediate();
    Row { is_wide: bytes == 8, ..row.timed(Speed::Crossing) }
}

pub const fn extract(mnemonic: &'static str, opcode: u16, bytes: u8) -> Row {
    insert(mnemonic, opcode, bytes).unary().widths(Lane(bytes), WHOLE).stores().needs(SSE4_1)
}

/// Gathers the sign bits of the lanes.
pub const fn signs(row: Row) -> Row {
    row.unary().widths(General(4), WHOLE).memory(Memory::Never).timed(Speed::Crossing)
}

pub const fn convert_lanes(mnemonic: &'static str, prefix: u8, opcode: u16) -> Row {
    float(mnemonic, opcode, Speed::Convert).prefixed(prefix).unary()
}

pub const fn narrow_lanes(mnemonic: &'static str, prefix: u8, opcode: u16) -> Row {
    convert_lanes(mnemonic, prefix, opcode).widths(HALF, WHOLE).sized(Sizing::Narrowing, 16 | 32)
}

pub const fn fused(mnemonic: &'static str, opcode: u16) -> Row {
    let row = float(mnemonic, opcode, Speed::FloatMultiply).extra(Extra::Middle).since_avx(FMA);
    Row { encoding: Fused(opcode), is_wide: matches!(mnemonic.as_bytes(), [.., b'd']), ..row }
}

pub const fn gather(mnemonic: &'static str, opcode: u16, result: Width, indices: Width) -> Row {
    let row = packed(mnemonic, opcode).widths(result, indices).extra(Extra::Last).since_avx(AVX2);
    Row { encoding: Gather(opcode), ..row.through_pointer().timed(Speed::Gather) }
}

pub const fn masked_load(mnemonic: &'static str, opcode: u16, feature: Features) -> Row {
    float(mnemonic, opcode, Speed::Crossing).since_avx(feature).through_pointer()
}

pub const fn masked_store(mnemonic: &'static str, opcode: u16, feature: Features) -> Row {
    masked_load(mnemonic, opcode, feature).unary().stores().extra(Extra::Middle)
}

/// A store that bypasses the caches.
pub const fn stream(mnemonic: &'static str, opcode: u16) -> Row {
    float(mnemonic, opcode, Speed::Move).unary().stores().through_pointer()
}

pub const fn compare_strings(mnemonic: &'static str, opcode: u16) -> Row {
    packed(mnemonic, opcode).at(16).reads().with(FLAGS).needs(SSE4_2).timed(Speed::VectorSlow)
}

pub const fn aes(mnemonic: &'static str, opcode: u16) -> Row {
    multiply(mnemonic, opcode).at(16).needs(AES)
}

pub const fn sha(mnemonic: &'static str, opcode: u16) -> Row {
    multiply(mnemonic, opcode).at(16).prefixed(0).vex(Vex::Never).needs(SHA)
}

pub const fn crc(name: &'static str, size: u8) -> Row {
    let row = integer("crc32", ToReg(0x38f1)).at(size).prefixed(0xf2).modifies().needs(CRC32);
    Row { name, destination: General(if size == 8 { 8 } else { 4 }), ..row.timed(Speed::Multiply) }
}

pub const fn count_bits(mnemonic: &'static str, opcode: u16, feature: Features) -> Row {
    let row = wide(mnemonic, ToReg(opcode)).prefixed(0xf3).with(FLAGS);
    row.named().needs(feature).timed(Speed::Multiply)
}

/// An instruction of BMI or BMI2.
pub const fn bits(mnemonic: &'static str, prefix: u8, encoding: Encoding, set: Features) -> Row {
    wide(mnemonic, encoding).prefixed(prefix).vex(Vex::Always).needs(set).named()
}

/// An instruction without operands.
pub const fn effect(mnemonic: &'static str, bytes: &'static [u8]) -> Row {
    plain(mnemonic, Bytes(bytes)).named().with(Traits::ORDERED)
}

/// Floating-point arithmetic must stay on its side of these.
pub const fn control_register(mnemonic: &'static str, digit: u8) -> Row {
    let row = plain(mnemonic, Unary(0x0fae, digit)).widths(Xmm(4), Xmm(4)).vex(Vex::Optional);
    row.named().through_pointer().with(Traits::BARRIER)
}

pub const fn convert(row: Row, prefix: u8, destination: Width, source: Width) -> Row {
    let merges = matches!(destination, Xmm(_));
    let row = row.prefixed(prefix).widths(destination, source).vex(Vex::Optional);
    Row { merges, ..row.timed(Speed::Convert) }
}

pub const fn transfer(encoding: Encoding, destination: Width, source: Width) -> Row {
    let row = plain("mov", encoding).sized(Sizing::Transfer, 4 | 8).memory(Memory::Never);
    row.prefixed(0x66).widths(destination, source).vex(Vex::Optional).timed(Speed::Convert)
}

pub const fn control(mnemonic: &'static str, encoding: Encoding, traits: Traits) -> Row {
    plain(mnemonic, encoding).reads().with(traits).timed(Speed::Control)
}

/// The x87 stack is not modelled: its instructions just keep their order.
pub const fn x87(mnemonic: &'static str, bytes: &'static [u8]) -> Row {
    plain(mnemonic, Bytes(bytes)).with(Traits::ORDERED).timed(Speed::FloatAdd)
}

pub const fn x87_register(mnemonic: &'static str, opcode: u8, first: u8) -> Row {
    Row { encoding: PlusDepth(opcode, first), ..x87(mnemonic, &[]) }
}

pub const fn x87_store(mnemonic: &'static str, opcode: u16, digit: u8) -> Row {
    Row { encoding: Unary(opcode, digit), ..x87(mnemonic, &[]).memory(Memory::Always) }
}

pub const fn x87_load(mnemonic: &'static str, opcode: u16, digit: u8) -> Row {
    x87_store(mnemonic, opcode, digit).reads()
}

pub const fn prefetch(mnemonic: &'static str, digit: u8) -> Row {
    plain(mnemonic, Unary(0x0f18, digit)).reads().memory(Memory::Always).with(Traits::ORDERED)
}

pub const CALL: Traits = Traits::CALL.union(Traits::ORDERED).union(FLAGS);
pub const CONDITIONAL_MOVE: Traits = Traits::READS_FLAGS.union(COMMUTES);

impl Row {
    pub const fn named(self) -> Self {
        Self { name: self.mnemonic, ..self }
    }

    pub const fn needs(self, features: Features) -> Self {
        Self { needs: [features, self.needs[1]], ..self }
    }

    /// It came with AVX or later, and so has no other encoding.
    pub const fn since_avx(self, features: Features) -> Self {
        self.needs(features).vex(Vex::Always)
    }

    pub const fn vex(self, vex: Vex) -> Self {
        Self { vex, ..self }
    }

    pub const fn w(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub const fn at(self, sizes: u8) -> Self {
        Self { sizes, ..self }
    }

    pub const fn immediate(self) -> Self {
        Self { has_immediate: true, ..self }
    }

    pub const fn extra(self, extra: Extra) -> Self {
        Self { extra, ..self }
    }

    pub const fn unary(self) -> Self {
        Self { access: Access::Write, ..self }
    }

    pub const fn commutes(self) -> Self {
        self.with(COMMUTES)
    }

    /// The destination is what may be memory.
    pub const fn stores(self) -> Self {
        let ToReg(opcode) = self.encoding else { panic!("no opcode to store with") };
        Self { encoding: FromReg(opcode), ..self }
    }

    /// Its access is the point of it, and unlike any plain one.
    pub const fn through_pointer(self) -> Self {
        self.memory(Memory::Always).with(Traits::ORDERED)
    }

    pub const fn sized(self, sizing: Sizing, sizes: u8) -> Self {
        Self { sizing, sizes, ..self }
    }

    pub const fn widths(self, destination: Width, source: Width) -> Self {
        Self { destination, source, ..self }
    }

    pub const fn from(self, source: Width) -> Self {
        Self { source, ..self }
    }

    pub const fn prefixed(self, prefix: u8) -> Self {
        Self { prefix, ..self }
    }

    pub const fn reads(self) -> Self {
        Self { access: Access::Read, ..self }
    }

    pub const fn modifies(self) -> Self {
        Self { access: Access::Modify, ..self }
    }

    pub const fn memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    pub const fn conditional(self) -> Self {
        Self { conditional: true, ..self.with(Traits::READS_FLAGS) }
    }

    pub const fn reversed(self) -> Self {
        Self { reversed: true, ..self }
    }

    pub const fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits.union(traits), ..self }
    }

    pub const fn timed(self, speed: Speed) -> Self {
        Self { speed, ..self }
    }
}
