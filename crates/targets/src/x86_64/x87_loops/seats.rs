//! Which homes a loop keeps on the x87 stack, and which of them share a register there.

use keel_codegen::mir::{Block, Function, Inst, Slot};

use super::{Region, X, accessed_slot, is_x87};

/// Of the homes that the loop uses, by their numbers.
type Set = u64;

/// One register.
#[derive(Default)]
pub struct Seat {
    slots: Vec<Slot>,
    /// The slot whose value it has when the loop starts.
    pub arriving: Option<Slot>,
    /// The slots that get its value when the loop ends.
    pub leaving: Vec<Slot>,
}

pub struct Seats {
    /// From the top of the stack down.
    pub all: Vec<Seat>,
}

/// A load or store of a home.
#[derive(Clone, Copy)]
struct Use {
    home: usize,
    is_store: bool,
    /// For a store: the home that was loaded just before.
    copied: Option<usize>,
}

/// Homes that can have one register.
#[derive(Clone, Copy)]
struct Group {
    members: Set,
    /// The homes that hold other values while a member is needed.
    rivals: Set,
    uses: usize,
}

impl Seats {
    pub fn of(&self, slot: Slot) -> Option<usize> {
        self.all.iter().position(|seat| seat.slots.contains(&slot))
    }

    pub fn assign(function: &Function, region: &Region, all_homes: &Homes, most: usize) -> Seats {
        let insts = region.blocks.iter().flat_map(|&block| function.insts(block));
        let mut homes: Vec<Slot> = insts
            .filter_map(accessed_slot)
            .filter(|it| all_homes.all.binary_search(it).is_ok())
            .collect();
        homes.sort_unstable();
        homes.dedup();
        homes.truncate(Set::BITS as usize);
        if homes.is_empty() {
            return Seats { all: Vec::new() };
        }
        let uses: Vec<_> =
            region.blocks.iter().map(|&it| uses_in(function.insts(it), &homes)).collect();
        let leaving = set_of(uses.iter().flatten().filter(|it| it.is_store))
            & all_homes.loaded_elsewhere(&homes, &uses);
        let (arriving, mut groups) = find_rivals(function, region, &uses, leaving, homes.len());
        for copy in uses.iter().flatten() {
            copy.copied.into_iter().for_each(|source| join(&mut groups, [source, copy.home]));
        }
        for (first, second) in (0..homes.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            join(&mut groups, [first, second]);
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.uses));
        let slots_of = |set: Set| members(set).map(|home| homes[home]);
        let seat = |group: &Group| Seat {
            slots: slots_of(group.members).collect(),
            arriving: slots_of(group.members & arriving).next(),
            leaving: slots_of(group.members & leaving).collect(),
        };
        Seats { all: groups.iter().take(most).map(seat).collect() }
    }
}

fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..Set::BITS as usize).filter(move |home| set >> home & 1 != 0)
}

fn set_of<'a>(uses: impl Iterator<Item = &'a Use>) -> Set {
    uses.fold(0, |set, it| set | 1 << it.home)
}

fn uses_in(insts: &[Inst], homes: &[Slot]) -> Vec<Use> {
    let (mut uses, mut on_top) = (Vec::new(), None);
    for inst in insts.iter().filter(|inst| is_x87(inst)) {
        let home = accessed_slot(inst).and_then(|slot| homes.binary_search(&slot).ok());
        let is_store = inst.opcode == X::X87Store.opcode();
        uses.extend(home.map(|home| Use { home, is_store, copied: on_top.filter(|_| is_store) }));
        on_top = home.filter(|_| !is_store);
    }
    uses
}

/// A function's slots for values of the type `F80`.
pub struct Homes {
    /// Sorted.
    all: Vec<Slot>,
    /// By home: how many loads there were before any loop was changed.
    loads: Vec<usize>,
}

impl Homes {
    pub fn new(function: &Function, mut all: Vec<Slot>) -> Homes {
        all.sort_unstable();
        let mut loads = vec![0; all.len()];
        let uses = function.blocks.keys().flat_map(|block| uses_in(function.insts(block), &all));
        uses.filter(|it| !it.is_store).for_each(|it| loads[it.home] += 1);
        Homes { all, loads }
    }

    /// Of a loop's own homes, with its uses of them.
    fn loaded_elsewhere(&self, own: &[Slot], uses: &[Vec<Use>]) -> Set {
        let is_loaded_elsewhere = |&home: &usize| {
            let inside = uses.iter().flatten().filter(|it| it.home == home && !it.is_store).count();
            self.all.binary_search(&own[home]).is_ok_and(|index| self.loads[index] > inside)
        };
        (0..own.len()).filter(is_loaded_elsewhere).fold(0, |all, home| all | 1 << home)
    }
}

/// Gives the homes that are live when the loop starts, and a group for each home.
fn find_rivals(
    function: &Function,
    region: &Region,
    uses: &[Vec<Use>],
    leaving: Set,
    count: usize,
) -> (Set, Vec<Group>) {
    let mut rivals: Vec<Set> = vec![0; count];
    let mut live_before: Vec<Set> = vec![0; region.blocks.len()];
    // One sweep reaches the header, and a second takes what it has found around the loop.
    for index in (0..2).flat_map(|_| (0..region.blocks.len()).rev()) {
        let live_at = |block: Block| {
            region.blocks.binary_search(&block).map_or(leaving, |it| live_before[it])
        };
        let edges = &function.blocks[region.blocks[index]].successors;
        let mut live = edges.iter().fold(0, |all, edge| all | live_at(edge.to));
        for it in uses[index].iter().rev() {
            if it.is_store {
                live &= !(1 << it.home);
                rivals[it.home] |= live & !it.copied.map_or(0, |source| 1 << source);
            } else {
                live |= 1 << it.home;
            }
        }
        live_before[index] = live;
    }
    let arriving = live_before[0];
    members(arriving).for_each(|home| rivals[home] |= arriving & !(1 << home));
    let group = |(home, rivals): (usize, Set)| {
        let uses = uses.iter().flatten().filter(|it| it.home == home).count();
        Group { members: 1 << home, rivals, uses }
    };
    (arriving, rivals.into_iter().enumerate().map(group).collect())
}

/// Makes one group of those of two homes, if they are no rivals.
fn join(groups: &mut Vec<Group>, homes: [usize; 2]) {
    let place = |home: usize| groups.iter().position(|group| group.members >> home & 1 != 0);
    let [Some(first), Some(second)] = homes.map(place) else { return };
    let [a, b] = [groups[first], groups[second]];
    if first != second && a.rivals & b.members == 0 && b.rivals & a.members == 0 {
        groups[first] = Group {
            members: a.members | b.members,
            rivals: a.rivals | b.rivals,
            uses: a.uses + b.uses,
        };
        groups.remove(second);
    }
}
