//! Holds every row, in every arrangement, against GNU `as`.

use keel_codegen::emit::Assembler;
use keel_ir::{Module, SymbolKind};

use super::constants::byte_mask;
use super::*;
use crate::aarch64::emit::Emitter;
use crate::aarch64::registers::{v, x};
use crate::system_assembler::compare;

const AS: &[&str] = &["aarch64-linux-gnu-as", "-march=armv8.2-a+crc+crypto+sha3+dotprod"];

/// Gives each field a register of its own. The third is one that every element may be in.
fn with_registers(neon: Neon) -> Neon {
    let group = |(field, first): (&row::Field, u8)| {
        let register = if field.0.is_general() { x } else { v };
        (first..).take(field.0.register_count()).map(register)
    };
    let all: Vec<_> = neon.op.row().fields.iter().zip([21, 26, 13, 18]).flat_map(group).collect();
    let repeated = if neon.reads_destination() { neon.result_count() } else { 0 };
    neon.on(all[..repeated].iter().chain(&all).copied())
}

fn variants(plain: &Neon) -> Vec<Neon> {
    let (row, lane_bytes) = (plain.op.row(), plain.lane.bytes());
    let immediates: Vec<i64> = match row.coding {
        Coding::Shifted | Coding::ShiftedOverOnes | Coding::ByteMask => vec![0, 0x5a, 0xa5],
        Coding::FloatBits if plain.lane == Lane::D => vec![(-0.375_f64).to_bits() as i64],
        Coding::FloatBits => vec![31_f32.to_bits().into()],
        _ => plain.immediates().unwrap_or(0..=0).collect(),
    };
    let lanes = (0..16 / lane_bytes).map(Some);
    let indices: Vec<_> = match row.coding {
        Coding::Shifted => (0..lane_bytes).map(Some).collect(),
        Coding::ShiftedOverOnes => vec![Some(1), Some(2)],
        _ if plain.inputs().any(|shape| shape == Shape::Element) => lanes.collect(),
        _ if plain.has_element_form() => lanes.chain([None]).collect(),
        _ => vec![None],
    };
    let with =
        |immediate| indices.iter().map(move |&index| Neon { immediate, index, ..plain.clone() });
    immediates.into_iter().flat_map(with).collect()
}

#[test]
#[ignore = "needs binutils-aarch64-linux-gnu, which `cargo xtask test` installs"]
fn every_neon_instruction_matches_the_system_assembler() {
    let symbol = Module::new("test").declare("f", SymbolKind::Function);
    let mut assembler = Assembler::default();
    assembler.start(symbol, 0, true);
    let mut lines = Vec::new();
    for &op in V::ALL {
        let arranged = |width| Lane::ALL.map(|lane| Neon::new(op, lane, width));
        let plain = Width::ALL.into_iter().flat_map(arranged).filter(Neon::exists);
        let all: Vec<_> = plain.flat_map(|neon| variants(&with_registers(neon))).collect();
        assert!(!all.is_empty(), "{op:?} is not tested");
        for neon in all {
            assert_eq!(neon.fault(), None, "{neon:?}");
            assembler.print(&neon);
            lines.push((assembler.bytes.len(), neon.to_string()));
            assembler.bytes.extend(neon.encode().to_le_bytes());
        }
    }
    compare(keel_compiled::Architecture::Aarch64, AS, &assembler.finish::<Emitter>(), &lines);
}

#[test]
fn operands_that_a_row_does_not_have_are_faults() {
    let spread = Neon::new(V::Dup, Lane::S, Width::Full);
    assert!(spread.clone().on([v(1), v(2)]).indexed(3).fault().is_none());
    assert!(spread.clone().on([v(1), v(2)]).indexed(4).fault().is_some());
    assert!(spread.clone().on([v(1), x(2)]).indexed(3).fault().is_some());
    assert!(spread.on([v(1)]).indexed(3).fault().is_some());
}

/// One lane of what a constant's instruction makes.
fn lane_made_by(neon: &Neon) -> u64 {
    let (immediate, shift) = (neon.immediate as u64, 8 * neon.index.unwrap_or(0));
    let ones = (1 << shift) - 1;
    match neon.op {
        V::Movi | V::Fmov => immediate << shift,
        V::Mvni => !(immediate << shift),
        V::MoviOnes => immediate << shift | ones,
        V::MvniOnes => !(immediate << shift | ones),
        _ => byte_mask(immediate as u8),
    }
}

#[test]
fn the_instruction_for_a_constant_makes_it() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut used = Vec::new();
    for _ in 0..20_000 {
        let period = 1 << rng.usize(..4);
        let choices = [0, 0, 0xff, 0x40, rng.u8(..)];
        let bytes: [u8; 8] = std::array::from_fn(|_| choices[rng.usize(..choices.len())]);
        let bits = u64::from_le_bytes(std::array::from_fn(|byte| bytes[byte % period]));
        let Some(neon) = constant(bits) else { continue };
        let lane = lane_made_by(&neon).to_le_bytes();
        let made = std::array::from_fn(|byte| lane[byte % usize::from(neon.lane.bytes())]);
        assert_eq!(u64::from_le_bytes(made), bits, "{neon:?}");
        used.push(neon.op);
    }
    for op in [V::Movi, V::Mvni, V::MoviOnes, V::MvniOnes, V::MoviMask, V::Fmov] {
        assert!(used.contains(&op), "{op:?} is never chosen");
    }
}
