//! The vector loads and stores of a round, with the shuffles for elements that run backwards or
//! alternate with others. None reaches beyond the first or the last byte that the scalars would.

use keel_ir::{Cursor, Lanes, Op, Type, Value, ValueList};
use rustc_hash::FxHashMap;

use super::Outcome;
use super::lanes::Emitter;
use super::memory::{Access, Manner};

/// Emits the accesses in their turns. `lines` are the addresses in the round's first iteration.
pub fn emit(emitter: &mut Emitter<'_, '_>, lines: &[Value]) -> Outcome<()> {
    let accesses = &emitter.candidate.memory.accesses;
    // The fields of the records that were loaded since the last store.
    let mut loaded = FxHashMap::default();
    for (_, access) in accesses.iter().enumerate().filter(|(turn, access)| access.turn == *turn) {
        emitter.locate(access.node);
        let mut transfer = Transfer::new(emitter, access, lines[access.line])?;
        if access.is_store {
            if access.manner == Manner::Scattered {
                transfer.scatter()?
            } else {
                transfer.store()?
            }
            loaded.clear();
        } else if access.manner == Manner::Scattered {
            let own = transfer.collect();
            emitter.made.insert((access.node, access.lane), own);
        } else {
            let fields = loaded
                .entry((access.line, access.record, access.lane))
                .or_insert_with(|| transfer.load());
            let own = fields[((access.offset - access.record.0) / access.size()) as usize].clone();
            emitter.made.insert((access.node, access.lane), own);
        }
    }
    Ok(())
}

struct Transfer<'e, 'a, 'f> {
    emitter: &'e mut Emitter<'a, 'f>,
    access: &'a Access,
    address: Value,
    /// Of one field.
    ty: Type,
    parts: usize,
    fields: i64,
}

impl<'e, 'a, 'f> Transfer<'e, 'a, 'f> {
    fn new(emitter: &'e mut Emitter<'a, 'f>, access: &'a Access, address: Value) -> Outcome<Self> {
        let (ty, parts) = emitter.shape.parts(access.lane)?;
        let fields = emitter.candidate.memory.fields(access);
        Ok(Transfer { emitter, access, address, ty, parts, fields })
    }

    fn part_lanes(&self) -> i64 {
        self.lanes_in_part() as i64
    }

    /// The access that starts this many elements after the first record's.
    fn at(&self, element: i64) -> keel_ir::Access {
        let scalar = self.emitter.function()[self.access.node].access();
        let offset = (self.access.record.0 + element * self.access.size()) as i32;
        let mut access =
            keel_ir::Access::aligned(scalar.align.min(self.access.lane.bytes())).at(offset);
        // Only then does it reach just what this one scalar access does.
        if self.fields <= 1 && self.emitter.candidate.scope.blocks().len() == 1 {
            (access.class, access.scope) = (scalar.class, scalar.scope);
        }
        access
    }

    fn start_of_part(&self, part: usize) -> i64 {
        let (part, lanes) = (part as i64, self.part_lanes());
        if self.fields < 0 { 1 - (part + 1) * lanes } else { part * lanes }
    }

    fn reversed(&mut self, vector: Value) -> Value {
        let last = self.part_lanes() as usize - 1;
        self.emitter.cursor.shuffle(self.access.lane, [vector; 2], |lane| last - lane)
    }

    /// The scalar access of one iteration of the round.
    fn of_iteration(&self, iteration: usize) -> keel_ir::Access {
        let distance = iteration as i64 * self.emitter.candidate.memory.stride(self.access.line);
        let scalar = self.emitter.function()[self.access.node].access();
        keel_ir::Access::aligned(scalar.align).at((self.access.offset + distance) as i32)
    }

    fn collect(&mut self) -> ValueList {
        let count = self.parts * self.lanes_in_part();
        let load = |iteration: usize| {
            let access = self.of_iteration(iteration);
            self.emitter.cursor.load(self.access.lane, self.address, access)
        };
        let scalars: Vec<Value> = (0..count).map(load).collect();
        scalars
            .chunks(self.lanes_in_part())
            .map(|it| self.emitter.cursor.vector_of(self.ty, it))
            .collect()
    }

    fn scatter(&mut self) -> Outcome<()> {
        let (lane, count) = (self.access.lane, self.lanes_in_part());
        let parts = self.emitter.lanes(self.emitter.function()[self.access.node].arg(1), lane)?;
        for iteration in 0..self.parts * count {
            let scalar =
                self.emitter.cursor.extract_lane(lane, parts[iteration / count], iteration % count);
            let access = self.of_iteration(iteration);
            self.emitter.cursor.store(self.address, scalar, access);
        }
        Ok(())
    }

    fn lanes_in_part(&self) -> usize {
        Lanes::of(self.access.lane).count(self.ty)
    }

    fn load(&mut self) -> Vec<ValueList> {
        let lane = self.access.lane;
        if self.fields == 0 {
            let access = self.at(0);
            let scalar = self.emitter.cursor.load(lane, self.address, access);
            return vec![ValueList::from_elem(
                self.emitter.cursor.splat(self.ty, scalar),
                self.parts,
            )];
        }
        let fields = self.fields.unsigned_abs() as usize;
        let parts: ValueList = (0..self.parts * fields).map(|part| self.load_part(part)).collect();
        deinterleave(&mut self.emitter.cursor, lane, parts, fields)
    }

    fn load_part(&mut self, part: usize) -> Value {
        let (first, last) = self.access.record;
        let end = (i64::from(self.emitter.shape.lanes) - 1) * self.fields
            + (last - first) / self.access.size()
            + 1;
        let start = self.start_of_part(part);
        let excess = if self.fields > 1 { (start + self.part_lanes() - end).max(0) } else { 0 };
        let access = self.at(start - excess);
        let vector = self.emitter.cursor.load(self.ty, self.address, access);
        if self.fields < 0 {
            self.reversed(vector)
        } else if (1..self.part_lanes()).contains(&excess) {
            let zero = self.emitter.cursor.function.filled_constant(self.ty, 0);
            self.emitter
                .cursor
                .shuffle(self.access.lane, [vector, zero], |lane| lane + excess as usize)
        } else {
            vector
        }
    }

    fn store(&mut self) -> Outcome<()> {
        let (candidate, lane) = (self.emitter.candidate, self.access.lane);
        let mut members: Vec<_> =
            candidate.memory.accesses.iter().filter(|it| it.turn == self.access.turn).collect();
        members.sort_by_key(|member| member.offset);
        let mut values = Vec::new();
        for member in &members {
            values.push(self.emitter.lanes(self.emitter.function()[member.node].arg(1), lane)?);
        }
        if self.access.manner == Manner::Blended {
            values.extend(self.load());
        }
        let parts = match &values[..] {
            [first, second] if self.fields <= 1 => {
                let arm = self.emitter.function().block_of(members[0].node);
                let mask = self.emitter.mask_of_block(candidate.scope.header(), arm, lane)?;
                self.emitter.each(Op::Blend, Lanes::of(lane), &[&mask, first, second])
            }
            _ => interleave(&mut self.emitter.cursor, self.ty, lane, &values),
        };
        for (part, vector) in parts.into_iter().enumerate() {
            let vector = if self.fields < 0 { self.reversed(vector) } else { vector };
            let access = self.at(self.start_of_part(part));
            self.emitter.cursor.store(self.address, vector, access);
        }
        Ok(())
    }
}

/// `count` vectors like the parts, whose lane `n` is the parts' lane `source(n)`.
fn pick(
    cursor: &mut Cursor<'_>,
    lane: Type,
    parts: &[Value],
    count: usize,
    source: impl Fn(usize) -> usize,
) -> ValueList {
    let ty = cursor.ty(parts[0]);
    let lanes = Lanes::of(lane).count(ty);
    let part = |part: usize| {
        let indices: Vec<usize> = (part * lanes..(part + 1) * lanes).map(&source).collect();
        cursor.pick_lanes(ty, lane, parts, &indices)
    };
    (0..count).map(part).collect()
}

/// Splits in two where it can: targets have instructions for the even and the odd lanes.
fn deinterleave(
    cursor: &mut Cursor<'_>,
    lane: Type,
    parts: ValueList,
    fields: usize,
) -> Vec<ValueList> {
    if fields == 1 {
        return vec![parts];
    }
    let ways = if fields.is_multiple_of(2) { 2 } else { fields };
    let group = |way| {
        let group = pick(cursor, lane, &parts, parts.len() / ways, |index| index * ways + way);
        deinterleave(cursor, lane, group, fields / ways)
    };
    let groups: Vec<_> = (0..ways).map(group).collect();
    (0..fields).map(|field| groups[field % ways][field / ways].clone()).collect()
}

/// The vectors of type `ty` in which the lanes of the fields alternate.
pub fn interleave(
    cursor: &mut Cursor<'_>,
    ty: Type,
    lane: Type,
    fields: &[ValueList],
) -> ValueList {
    let groups: Vec<ValueList> = match fields.len() {
        1 => return fields[0].clone(),
        count if count.is_multiple_of(2) => {
            let group = |way| fields.iter().skip(way).step_by(2).cloned().collect::<Vec<_>>();
            (0..2).map(|way| interleave(cursor, ty, lane, &group(way))).collect()
        }
        _ => fields.to_vec(),
    };
    let (ways, length) = (groups.len(), groups[0].len() * Lanes::of(lane).count(ty));
    let parts: ValueList = groups.into_iter().flatten().collect();
    pick(cursor, lane, &parts, parts.len(), |index| index % ways * length + index / ways)
}
