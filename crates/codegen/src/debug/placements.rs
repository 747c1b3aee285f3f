//! From the moments of the instructions as they were written out, to rows and ranges of rows.

use keel_compiled::debug::{DebugCode, Origin, Placement, Row, Whereabouts};
use keel_ir::debug::{Formula, Part, Step};
use keel_ir::{EntityRef, Type};

use super::{Entry, Notes, Operand, Spot, Written};
use crate::emit::Output;
use crate::frame::STACK_ALIGN;
use crate::mir::{Function, PhysReg, Slot};

/// What only the target knows of a finished function.
pub trait Geography {
    /// Whether a double takes two of DWARF's registers.
    const SPLITS_DOUBLES: bool = false;

    /// From the frame address to a slot.
    fn slot_offset(&self, slot: Slot) -> i64;

    /// What stands for the frame address in that, if the slots lie at no fixed distance from it:
    /// DWARF's number for a register, and a distance.
    fn frame_base(&self) -> Option<(u16, i32)> {
        None
    }

    /// DWARF's number for a register, if a debugger finds a value of this type under it.
    fn dwarf_register(&self, register: PhysReg, ty: Type) -> Option<u16>;
}

/// `rows` are as the assembler recorded them, some without code.
pub fn describe(
    &Output { module, source, function, options, .. }: &Output<'_>,
    mut rows: Vec<Row>,
    calls: &[Written],
    geography: &impl Geography,
) -> DebugCode {
    let Some(notes) = &function.debug else { return DebugCode::default() };
    let sites = calls.iter().filter_map(|call| notes.call_site(module, call, &rows, geography));
    let sites: Vec<_> = sites.collect();
    let tail_call_ends = sites.iter().filter(|it| it.is_tail_call).map(|it| it.after).collect();
    let calls = options.optimize.then_some(sites);
    rows.dedup_by(|later, earlier| {
        let is_empty = earlier.offset == later.offset;
        if later.location.position.is_none() {
            later.location.position = earlier.location.position;
        }
        *earlier = if is_empty { *later } else { *earlier };
        is_empty
    });
    let translate = |formula: &Formula<Operand>| {
        let push = |operand, ty, new: &mut Formula<Origin>| {
            new.push(Step::Push(origin(function, geography, operand, ty)?, ty))
        };
        formula.map(push).unwrap_or_default()
    };
    let formulas = notes.formulas.iter().map(translate).collect();
    let frame_base = geography.frame_base();
    let mut code = DebugCode {
        placements: ranges(notes, &mut rows),
        rows,
        formulas,
        frame_base,
        calls,
        tail_call_ends,
    };
    let mut at_entry = notes.parameters_at_entry((module, source), geography, &mut code.formulas);
    let is_first = |it: &&Placement| it.rows.as_ref().is_some_and(|rows| rows.start == 0);
    for known in code.placements.iter().filter(is_first) {
        at_entry.retain(|it| it.instance != known.instance);
    }
    code.placements.extend(at_entry);
    for home in &source.bindings.homes {
        let Some(slot) = notes.slots[home.slot.index()] else { continue };
        let offset = geography.slot_offset(slot);
        let address = if home.holds_address {
            Origin::Stored { offset, bytes: Type::Ptr.bytes() as u8 }
        } else {
            slot_address(function, slot, offset)
        };
        let whereabouts = Whereabouts::from_buf([(Part::Address, code.formulas.len() as u32)]);
        let mut formula = Formula::of(address, Type::Ptr);
        if home.offset != 0 {
            formula.push(Step::Push(Origin::Constant([home.offset.into(), 0]), Type::I64));
            formula.push(Step::Apply(keel_ir::Op::PtrAdd, Type::Ptr));
        }
        code.formulas.push(formula);
        code.placements.push(Placement { instance: home.instance, rows: None, whereabouts });
    }
    code.placements.sort_by_cached_key(|it| (it.instance, it.rows.as_ref().map(|rows| rows.start)));
    code
}

fn origin<G: Geography>(
    function: &Function,
    geography: &G,
    operand: Operand,
    ty: Type,
) -> Option<Origin> {
    Some(match operand {
        Operand::Held(Spot::Register(register)) => {
            let number = geography.dwarf_register(register, ty)?;
            if G::SPLITS_DOUBLES && ty == Type::F64 {
                Origin::Halves(number)
            } else {
                Origin::Register(number)
            }
        }
        Operand::Held(Spot::Slot(slot, bytes)) => {
            Origin::Stored { offset: geography.slot_offset(slot), bytes }
        }
        Operand::Entry(register) => Origin::Entry(geography.dwarf_register(register, ty)?),
        Operand::Slot(slot) => slot_address(function, slot, geography.slot_offset(slot)),
        Operand::Constant(bits) => Origin::Constant(bits),
        Operand::Symbol(symbol) => Origin::Symbol(symbol),
    })
}

fn slot_address(function: &Function, slot: Slot, offset: i64) -> Origin {
    let align = function.slots[slot].align;
    Origin::Address { offset, align: if align > STACK_ALIGN { align } else { 1 } }
}

/// Also marks the rows that begin statements.
fn ranges(notes: &Notes, rows: &mut [Row]) -> Vec<Placement> {
    let statements =
        notes.moments.iter().map(|moment| moment.statement as usize).max().unwrap_or(0);
    let mut has_begun = vec![false; statements + 1];
    has_begun[0] = true;
    let mut ranges = Ranges { notes, since: vec![0; notes.pieces.len()], ended: Vec::new() };
    let mut current = 0..0;
    for (index, row) in (0..).zip(rows) {
        let moment = row.location.state.map(|moment| &notes.moments[moment.index()]);
        row.begins_statement =
            index == 0 || moment.is_some_and(|it| !has_begun[it.statement as usize]);
        moment.into_iter().for_each(|it| has_begun[it.statement as usize] = true);
        let entries = moment.map_or(0..0, |moment| moment.entries.clone());
        if entries != current {
            ranges.change(&notes.entries[current], &notes.entries[entries.clone()], index);
            current = entries;
        }
    }
    ranges.ended
}

struct Ranges<'a> {
    notes: &'a Notes,
    /// By the piece of a variable's first entry: the row since which its entries hold.
    since: Vec<u32>,
    ended: Vec<Placement>,
}

impl Ranges<'_> {
    /// Ends the ranges that `new` does not continue, and starts new ones, at `row`.
    fn change(&mut self, old: &[Entry], new: &[Entry], row: u32) {
        let pieces = &self.notes.pieces;
        let instance = |entry: &Entry| pieces[entry.piece as usize].0;
        // Most variables stay as they are, so only what lies between the changes is looked at.
        let is_between = |list: &[Entry], at: usize| {
            at == 0 || at == list.len() || instance(&list[at - 1]) != instance(&list[at])
        };
        let same = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let head = (0..=same).rfind(|&at| is_between(old, at) && is_between(new, at)).unwrap_or(0);
        let (old, new) = (&old[head..], &new[head..]);
        let same = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
        let fits = |&it: &usize| is_between(old, old.len() - it) && is_between(new, new.len() - it);
        let tail = (0..=same).rfind(fits).unwrap_or(0);

        let is_one_variable = |a: &Entry, b: &Entry| instance(a) == instance(b);
        let mut old = old[..old.len() - tail].chunk_by(is_one_variable).peekable();
        for new in new[..new.len() - tail].chunk_by(is_one_variable) {
            let mut goes_on = false;
            while let Some(earlier) = old.next_if(|it| instance(&it[0]) <= instance(&new[0])) {
                if earlier == new { goes_on = true } else { self.end(earlier, row) }
            }
            if !goes_on {
                self.since[new[0].piece as usize] = row;
            }
        }
        old.for_each(|earlier| self.end(earlier, row));
    }

    fn end(&mut self, entries: &[Entry], row: u32) {
        let (pieces, first) = (&self.notes.pieces, entries[0].piece as usize);
        let whereabouts =
            entries.iter().map(|it| (pieces[it.piece as usize].1, it.formula)).collect();
        let rows = Some(self.since[first]..row);
        self.ended.push(Placement { instance: pieces[first].0, rows, whereabouts });
    }
}
