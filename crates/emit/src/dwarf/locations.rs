//! Where a variable is: one expression, or a list of them with the ranges of code in which they hold.

use gimli::write::{AttributeValue, Expression, Location, LocationList, UnitEntryId};
use keel_compiled::debug::{DebugCode, Origin, Placement, Row};
use keel_ir::Symbol;
use keel_ir::debug::Step;

use super::Writer;

/// From a row to so many bytes from another.
#[derive(Clone, Copy)]
struct Span<'a> {
    begin: &'a Row,
    end: &'a Row,
    further: i32,
}

impl Writer<'_, '_> {
    pub(super) fn set_location(
        &mut self,
        entry: UnitEntryId,
        function: Symbol,
        code: &DebugCode,
        placements: &[Placement],
    ) {
        let size = self.info.size_of(self.info.variables[placements[0].instance.variable].ty);
        // In a split-off file, gdb 13 forgets a list's base address.
        let has_base = !self.is_text(function) && self.unit.split_dwarf_file.is_none();
        let mut list = Vec::new();
        for placement in placements {
            let Some(data) = self.location(&placement.whereabouts, &code.formulas, size) else {
                continue;
            };
            let Some(range) = &placement.rows else {
                return self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(data));
            };
            if list.is_empty() && has_base {
                list.reserve_exact(placements.len() + 1);
                list.push(Location::BaseAddress {
                    address: self.row_address(function, &code.rows[0]),
                });
            }
            let (mut begin, end) =
                (&code.rows[range.start as usize], &code.rows[range.end as usize]);
            for after in tail_calls_within(code, begin, end)
                .iter()
                .filter(|_| rests_on_frame(code, placement))
            {
                let span =
                    Span { begin: std::mem::replace(&mut begin, after), end: after, further: -1 };
                list.extend(self.list_entry(function, span, has_base, data.clone()));
            }
            list.extend(self.list_entry(
                function,
                Span { begin, end, further: range.is_empty().into() },
                has_base,
                data,
            ));
        }
        if list.len() > usize::from(has_base) {
            let list = self.dwarf.unit.locations.add(LocationList(list));
            self.set(entry, gimli::DW_AT_location, AttributeValue::LocationListRef(list));
        }
    }

    /// `None` for an empty span.
    fn list_entry(
        &mut self,
        function: Symbol,
        Span { begin, end, further }: Span<'_>,
        has_base: bool,
        data: Expression,
    ) -> Option<Location> {
        let last = end.offset.checked_add_signed(further).filter(|&last| last > begin.offset)?;
        if has_base {
            return Some(Location::OffsetPair {
                begin: begin.offset.into(),
                end: last.into(),
                data,
            });
        }
        let (referent, addend) = self.row_target(function, end);
        let (begin, end) = (
            self.row_address(function, begin),
            self.address(referent, addend + i64::from(further)),
        );
        Some(Location::StartEnd { begin, end, data })
    }
}

/// The rows after them. A debugger looks at a tail call's last byte for the frame that it has made up,
/// whose registers and memory are by then the callee's.
fn tail_calls_within<'a>(code: &'a DebugCode, begin: &Row, end: &Row) -> &'a [Row] {
    let [first, last] =
        [begin, end].map(|row| code.tail_call_ends.partition_point(|it| it.offset <= row.offset));
    &code.tail_call_ends[first..last]
}

fn rests_on_frame(code: &DebugCode, placement: &Placement) -> bool {
    let mut steps =
        placement.whereabouts.iter().flat_map(|&(_, it)| code.formulas[it as usize].steps());
    steps.any(|step| {
        !matches!(
            step,
            Step::Apply(..)
                | Step::Push(Origin::Entry(_) | Origin::Constant(_) | Origin::Symbol(_), _)
        )
    })
}
