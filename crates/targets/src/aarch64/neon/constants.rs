//! The vector constants that one instruction can make without memory.

use super::{Lane, Neon, V, Width};
use crate::aarch64::immediates;

/// A byte of ones for each bit that is set.
pub fn byte_mask(bits: u8) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| (bits >> byte & 1) * 0xff))
}

/// The instruction, without its register, that puts `bits` in both halves of one.
pub fn constant(bits: u64) -> Option<Neon> {
    let mask = (0..8).fold(0, |mask, byte| mask | ((bits >> (8 * byte) & 1) as u8) << byte);
    if byte_mask(mask) == bits {
        return Some(Neon::new(V::MoviMask, Lane::D, Width::Full).by(mask.into()));
    }
    let mut lanes = Lane::ALL.into_iter().filter(|lane| bits.rotate_right(lane.bits()) == bits);
    lanes.find_map(|lane| {
        let value = immediates::cut(bits as i64, lane.bytes());
        let inverse = immediates::cut(!bits as i64, lane.bytes());
        shifted_byte([V::Movi, V::MoviOnes], lane, value)
            .or_else(|| shifted_byte([V::Mvni, V::MvniOnes], lane, inverse))
            .or_else(|| float(lane, value))
    })
}

/// `ops` shift zeros and ones in below the byte.
fn shifted_byte(ops: [V; 2], lane: Lane, value: u64) -> Option<Neon> {
    let position = value.checked_ilog2().unwrap_or(0) / 8;
    let (byte, below) = (value >> (8 * position), (1 << (8 * position)) - 1);
    let op = match value & below {
        0 => ops[0],
        ones if ones == below && position < 3 => ops[1],
        _ => return None,
    };
    Some(Neon::new(op, lane, Width::Full).by(byte as i64).indexed(position as u8))
        .filter(Neon::exists)
}

fn float(lane: Lane, value: u64) -> Option<Neon> {
    Some(Neon::new(V::Fmov, lane, Width::Full).by(value as i64))
        .filter(|neon| neon.exists() && immediates::float(value, lane.bytes()).is_some())
}
