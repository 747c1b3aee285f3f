//! Shuffles with constant indices: the cheapest sequences are tried first.

use keel_ir::Type;

use super::{Input, Pattern, Recipe};
use crate::x86_64::table::X;

const LANES: [Type; 4] = [Type::I64, Type::I32, Type::I16, Type::I8];
/// Orders of four lanes.
const EVEN_LANES: u8 = 0x88;
const MIDDLE_SWAPPED: u8 = 0xd8;
/// For `pshufb`.
const ZERO_BYTE: u64 = 0x80;

type Method = fn(&mut Recipe, &Pattern, Input, Input) -> Option<Input>;

/// The immediate that picks these four lanes.
fn order(lanes: &[u8]) -> u8 {
    lanes.iter().rev().fold(0, |order, lane| order << 2 | lane & 3)
}

impl Recipe {
    pub fn shuffle(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        if !pattern.reads(0) && pattern.reads(1) {
            return self.shuffle(&pattern.swapped(), b, b);
        }
        if a == b && pattern.reads(1) {
            return self.shuffle(&pattern.map(|_, index| index % pattern.size()), a, a);
        }
        let b = if pattern.reads(1) { b } else { a };
        if pattern.is(|place| place) {
            return Some(a);
        }
        let methods: [Method; 7] = [
            Self::blend_lanes,
            Self::in_one_step,
            Self::across_halves,
            Self::look_up_one,
            Self::in_several_steps,
            Self::within_then_across,
            Self::look_up_all,
        ];
        self.first_of(&methods, pattern, a, b)
    }

    fn first_of(
        &mut self,
        methods: &[Method],
        pattern: &Pattern,
        a: Input,
        b: Input,
    ) -> Option<Input> {
        let swapped = pattern.swapped();
        methods.iter().find_map(|method| {
            let direct = self.attempt(|recipe| method(recipe, pattern, a, b));
            direct.or_else(|| {
                self.attempt(|recipe| method(recipe, &swapped, b, a).filter(|_| a != b))
            })
        })
    }

    fn in_one_step(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let methods: [Method; 5] =
            [Self::permute, Self::unpack, Self::two_and_two, Self::replace_first, Self::rotate];
        self.first_of(&methods, &pattern.in_each_half()?, a, b)
    }

    fn in_several_steps(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let methods: [Method; 6] = [
            Self::pack,
            Self::any_double_words,
            Self::permute_words,
            Self::rotate_by_shifts,
            Self::bytes_through_words,
            Self::blend_by_mask,
        ];
        self.first_of(&methods, &pattern.in_each_half()?, a, b)
    }

    /// Every lane keeps its place.
    fn blend_lanes(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let from_second = |lanes: &[u8]| {
            let count = lanes.len() as u8;
            (0..).zip(lanes).try_fold(0, |mask: u8, (place, &lane)| match lane {
                _ if lane == place || lane == Pattern::ANY => Some(mask),
                _ => (lane == count + place).then_some(mask | 1 << place),
            })
        };
        match pattern.lanes(4) {
            Some(lanes) => self.any(&[X::Pblendd, X::Blendps], &[a, b], from_second(&lanes)?),
            None => self.with_immediate(
                X::Pblendw,
                &[a, b],
                from_second(&pattern.in_each_half()?.lanes(2)?)?,
            ),
        }
    }

    fn permute(&mut self, pattern: &Pattern, a: Input, _: Input) -> Option<Input> {
        let lanes = pattern.lanes(4).filter(|_| !pattern.reads(1))?;
        self.any(&[X::Pshufd, X::Permilps], &[a], order(&lanes))
    }

    fn unpack(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let second = if a == b { 0 } else { 16 };
        let mut candidates = LANES.into_iter().flat_map(|lane| [(lane, false), (lane, true)]);
        let (lane, is_high) = candidates.find(|&(lane, is_high)| {
            let width = lane.bytes() as u8;
            pattern.is(|place| {
                8 * u8::from(is_high)
                    + place / (2 * width) * width
                    + place % width
                    + place / width % 2 * second
            })
        })?;
        self.interleave(lane, is_high, a, b)
    }

    fn two_and_two(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let lanes = pattern
            .lanes(4)
            .filter(|_| pattern.known().all(|(place, index)| place / 8 == index / 16))?;
        self.with_immediate(X::Shufps, &[a, b], order(&lanes))
    }

    fn replace_first(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let fits = pattern.is(|place| if place < 4 { 16 + place } else { place });
        self.op(Some(X::Movss).filter(|_| fits)?, &[a, b])
    }

    /// By how many bytes the two sources, joined, are shifted down.
    fn rotation(pattern: &Pattern, is_single: bool) -> Option<u8> {
        let span = if is_single { 16 } else { 32 };
        (1..16).find(|count| pattern.is(|place| (place + count) % span))
    }

    fn rotate(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let count = Self::rotation(pattern, a == b)?;
        match pattern.known().all(|(place, _)| place + count < 16) {
            true => self.with_immediate(X::Psrldq, &[a], count),
            false => self.with_immediate(X::Palignr, &[b, a], count),
        }
    }

    fn rotate_by_shifts(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let count = Self::rotation(pattern, a == b)?;
        let low = self.with_immediate(X::Psrldq, &[a], count)?;
        let high = self.with_immediate(X::Pslldq, &[b], 16 - count)?;
        self.or(low, high)
    }

    /// The even or the odd bytes or words.
    fn pack(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let span = if a == b { 16 } else { 32 };
        let (width, parity) =
            [(1, 0), (1, 1), (2, 0), (2, 1)].into_iter().find(|&(width, parity)| {
                pattern.is(|place| ((place / width * 2 + parity) * width + place % width) % span)
            })?;
        let can_mask = width == 1 || self.has(X::Packusdw);
        let mut isolate = |source| match (width, parity) {
            (1, 0) => self.and(source, self.uniform(Type::I16, 0xff)),
            (1, _) => self.with_immediate(X::Psrlw, &[source], 8),
            (_, 0) if can_mask => self.and(source, self.uniform(Type::I32, 0xffff)),
            (_, 0) => {
                let raised = self.with_immediate(X::Pslld, &[source], 16)?;
                self.with_immediate(X::Psrad, &[raised], 16)
            }
            _ => self.with_immediate(X::Psrad, &[source], 16),
        };
        let first = isolate(a)?;
        let second = if a == b { first } else { isolate(b)? };
        let op = match (width, parity) {
            (1, _) => X::Packuswb,
            (_, 0) if can_mask => X::Packusdw,
            _ => X::Packssdw,
        };
        self.op(op, &[first, second])
    }

    /// Gathers each pair of lanes in a vector of its own, unless the pair has one source.
    fn any_double_words(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let lanes = pattern.lanes(4)?;
        let source = |lane: u8| if lane < 4 { a } else { b };
        let mut pair = |first: u8, second: u8| {
            if source(first) == source(second) {
                return Some((source(first), order(&[first, second])));
            }
            let both = self.with_immediate(
                X::Shufps,
                &[source(first), source(second)],
                order(&[first, 0, second]),
            )?;
            Some((both, EVEN_LANES & 0xf))
        };
        let (low, high) = (pair(lanes[0], lanes[1])?, pair(lanes[2], lanes[3])?);
        self.with_immediate(X::Shufps, &[low.0, high.0], low.1 | high.1 << 4)
    }

    /// Works if each four words come from two double words.
    fn permute_words(&mut self, pattern: &Pattern, a: Input, _: Input) -> Option<Input> {
        let mut words = pattern.lanes(2).filter(|_| !pattern.reads(1))?;
        let mut vector = a;
        if pattern.known().any(|(place, index)| place / 8 != index / 8) {
            let mut pairs = [Pattern::ANY; 4];
            for (place, word) in
                words.iter_mut().enumerate().filter(|(_, word)| **word != Pattern::ANY)
            {
                let own = &mut pairs[place / 4 * 2..][..2];
                let slot =
                    own.iter().position(|&pair| pair == *word / 2 || pair == Pattern::ANY)?;
                own[slot] = *word / 2;
                *word = 2 * slot as u8 + *word % 2;
            }
            vector = self.with_immediate(X::Pshufd, &[a], order(&pairs))?;
        }
        for (op, words) in [X::Pshuflw, X::Pshufhw].into_iter().zip(words.chunks(4)) {
            if (0..).zip(words).any(|(place, &word)| word != Pattern::ANY && word % 4 != place) {
                vector = self.with_immediate(op, &[vector], order(words))?;
            }
        }
        Some(vector)
    }

    /// Swaps the bytes of each word, or doubles each low byte, and leaves the rest to words.
    fn bytes_through_words(&mut self, pattern: &Pattern, a: Input, _: Input) -> Option<Input> {
        let (swapped, doubled) =
            (pattern.map(|_, index| index ^ 1), pattern.map(|place, index| 2 * index + place % 2));
        let (words, rest) = if pattern.reads(1) {
            return None;
        } else if swapped.lanes(2).is_some() {
            let (up, down) =
                (self.with_immediate(X::Psllw, &[a], 8)?, self.with_immediate(X::Psrlw, &[a], 8)?);
            (self.or(up, down)?, swapped)
        } else {
            doubled.lanes(2).filter(|_| !doubled.reads(1))?;
            (self.op(X::Punpcklbw, &[a, a])?, doubled)
        };
        self.permute(&rest, words, words).or_else(|| self.permute_words(&rest, words, words))
    }

    fn blend_by_mask(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let keeps_places = pattern.known().all(|(place, index)| index % 16 == place);
        let mask =
            self.constant(Type::I8, |place| if pattern.at(place % 16) < 16 { u64::MAX } else { 0 });
        self.blend(Type::I8, Some(mask).filter(|_| keeps_places)?, a, b)
    }

    fn across_halves(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        if let Some([low, high]) = pattern.lanes(16).as_deref() {
            return self.with_immediate(X::Perm2f128, &[a, b], low & 3 | (high & 3) << 4);
        }
        if pattern.reads(1) {
            return None;
        }
        let broadcasts =
            [(1, X::Pbroadcastb), (2, X::Pbroadcastw), (4, X::Pbroadcastd), (8, X::Pbroadcastq)];
        if let Some((_, op)) =
            broadcasts.into_iter().find(|&(width, _)| pattern.is(|place| place % width))
        {
            return self.op(op, &[a]);
        }
        if let Some(lanes) = pattern.lanes(8) {
            return self.with_immediate(X::Permq, &[a], order(&lanes));
        }
        let lanes = pattern.lanes(4)?;
        self.op(X::Permd, &[self.constant(Type::I32, |place| lanes[place].into()), a])
    }

    /// Such as the even lanes of two long vectors, which each half gathers for itself first.
    fn within_then_across(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        if pattern.size() != 32 {
            return None;
        }
        let before = Pattern::new(32, |place| {
            pattern.at(usize::from([0, 16, 8, 24][usize::from(place / 8)] + place % 8))
        });
        let within = self.first_of(&[Self::in_one_step, Self::in_several_steps], &before, a, b)?;
        self.with_immediate(X::Permq, &[within], MIDDLE_SWAPPED)
    }

    fn look_up_one(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let is_local = pattern.known().all(|(place, index)| index / 16 == place / 16);
        self.look_up_all(Some(pattern).filter(|_| is_local)?, a, b)
    }

    /// `pshufb` reaches only 16 bytes, so each source may be needed with its halves exchanged too.
    fn look_up_all(&mut self, pattern: &Pattern, a: Input, b: Input) -> Option<Input> {
        let (size, mut result) = (pattern.size(), None);
        for (source, crosses) in [(0, false), (1, false), (0, true), (1, true)] {
            let is_here = |place: u8, index: u8| {
                index != Pattern::ANY
                    && index / size == source
                    && (index % size / 16 != place / 16) == crosses
            };
            if !pattern.known().any(|(place, index)| is_here(place, index)) {
                continue;
            }
            let mut table = if source == 0 { a } else { b };
            if crosses {
                table = self.with_immediate(X::Perm2f128, &[table, table], 1)?;
            }
            let indices = self.constant(Type::I8, |place| match pattern.at(place) {
                index if is_here(place as u8, index) => (index % 16).into(),
                _ => ZERO_BYTE,
            });
            let part = self.op(X::Pshufb, &[table, indices])?;
            result = Some(result.map_or(Some(part), |others| self.or(others, part))?);
        }
        result
    }
}
