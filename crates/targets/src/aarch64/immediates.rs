//! Which constants fit which instructions.

use smallvec::SmallVec;

use super::table::A;

/// The low `size` bytes.
pub fn cut(value: i64, size: u8) -> u64 {
    value as u64 & u64::MAX >> (64 - 8 * u32::from(size))
}

/// The field of `add` and `sub`: twelve bits, and above them whether they are shifted by twelve.
pub fn arithmetic(value: i64) -> Option<u32> {
    match value {
        0..0x1000 => Some(value as u32),
        0x1000..0x100_0000 if value % 0x1000 == 0 => Some(1 << 12 | value as u32 >> 12),
        _ => None,
    }
}

/// The fields `N`, `immr` and `imms` for a rotated run of ones that repeats across the register.
pub fn logical(value: i64, size: u8) -> Option<u32> {
    let bits = if size == 8 { value as u64 } else { cut(value, 4) * 0x1_0000_0001 };
    if bits == 0 || bits == u64::MAX {
        return None;
    }
    let period =
        [2, 4, 8, 16, 32, 64].into_iter().find(|&period| bits.rotate_right(period) == bits)?;
    let run_start = (bits & !bits.rotate_left(1)).trailing_zeros();
    let element = bits.rotate_right(run_start) & u64::MAX >> (64 - period);
    let ones = element.trailing_ones();
    let length = (!(2 * period - 1) | (ones - 1)) & 0x3f;
    (element >> ones == 0)
        .then_some(u32::from(period == 64) << 12 | ((period - run_start) % period) << 6 | length)
}

/// The field of `fmov`: a sign, three bits of exponent and four of fraction.
pub fn float(bits: u64, size: u8) -> Option<u32> {
    let (fraction_bits, bias) = if size == 8 { (52, 1023) } else { (23, 127) };
    let sign = bits >> (8 * size - 1);
    let exponent = ((bits ^ sign << (8 * size - 1)) >> fraction_bits) as i64 - bias;
    let fits = (-3..=4).contains(&exponent) && bits.trailing_zeros() >= fraction_bits - 4;
    fits.then_some(
        (sign << 7 | ((exponent - 1) as u64 & 7) << 4 | bits >> (fraction_bits - 4) & 15) as u32,
    )
}

/// The steps that build a constant: each an instruction, its immediate, and which 16 bits of the
/// register that is for.
pub fn steps(value: i64, size: u8) -> SmallVec<[(A, i64, u8); 4]> {
    let halves = (0..size / 2).map(|position| (position, value >> (16 * position) & 0xffff));
    let count = |wanted| halves.clone().filter(|half| half.1 == wanted).count();
    let (first, background) =
        if count(0xffff) > count(0) { (A::MovNot, 0xffff) } else { (A::MovZero, 0) };
    let mut steps: SmallVec<[(A, i64, u8); 4]> = halves
        .filter(|half| half.1 != background)
        .map(|(position, half)| (A::MovKeep, half, position))
        .collect();
    match steps.first_mut() {
        Some(step) => *step = (first, step.1 ^ background, step.2),
        None => steps.push((first, 0, 0)),
    }
    if steps.len() > 1 && logical(value, size).is_some() {
        return SmallVec::from_slice(&[(A::MovPattern, value, 0)]);
    }
    steps
}
