//! Microsoft's layout of records, for `ms_struct` and `-mms-bitfields`.
//!
//! Neighbouring bit-fields share a unit only if their types have one size, and whatever follows
//! starts after the whole unit.
//!
//! ```text
//! struct { char a : 1; int b : 1; char c; }    =>    a at 0, b at 4, c at 8
//! ```

use super::record::align_up;
use super::{Member, RecordLayout, Types};
use crate::session::Session;

/// The bit-fields that came last.
#[derive(Clone, Copy)]
pub struct Run {
    unit_bits: u64,
    /// How many of those are still free.
    pub free_bits: u64,
    /// Whether the first has width zero.
    is_empty: bool,
}

/// Where a member goes.
pub struct Placement {
    pub start: u64,
    pub align: u32,
    /// What it asks of the record.
    pub record_align: u32,
}

impl Types {
    /// Places a member after one that ends at the bit `end`, and brings `run` up to date.
    pub(super) fn place_as_microsoft(
        &self,
        session: &Session<'_>,
        member: &Member,
        end: u64,
        run: &mut Option<Run>,
        layout: RecordLayout,
    ) -> Placement {
        let (packed, natural) = (layout.packed || member.packed, self.align(member.ty));
        let (width, unit_bits) = (member.width.map(u64::from), self.size(member.ty) * 8);
        let of_unit = if packed { 1 } else { layout.limit(natural) };
        let own = match width {
            None => of_unit,
            // One that is a whole integer, at a place that suits that integer, is aligned as one.
            Some(width @ 8..)
                if width.is_power_of_two() && end.is_multiple_of(width) && !packed =>
            {
                width as u32 / 8
            }
            Some(_) => 0,
        };
        let align = layout.limit(own.max(member.align));
        let is_misaligned = align > 0 && align_up(end, align) != end;
        let aligned = |bit| if is_misaligned { align_up(bit, align) } else { bit };

        let before = run.filter(|it| !it.is_empty);
        let shares_type = before.is_some_and(|it| it.unit_bits == unit_bits);
        let after_unit = end + before.map_or(0, |it| it.free_bits);
        let (start, free_bits) = match (before, width) {
            (Some(it), Some(width @ 1..)) if shares_type && width <= it.free_bits => {
                (end, it.free_bits)
            }
            (Some(_), Some(_)) if shares_type => (aligned(after_unit), unit_bits),
            (None, Some(0)) => (aligned(end), 0),
            _ => {
                let applied = if is_misaligned { align } else { 0 };
                (layout.align_unit(session, aligned(after_unit), end, applied, of_unit), unit_bits)
            }
        };
        *run = width.map(|width| Run {
            unit_bits,
            free_bits: if width == 0 { 0 } else { free_bits - width },
            is_empty: width == 0,
        });
        let record_align = match width {
            None => align,
            Some(0) if before.is_none() => 1,
            Some(1..) if packed => 1,
            Some(_) => layout.limit(natural.max(align)),
        };
        Placement { start, align: align.max(1), record_align }
    }
}
