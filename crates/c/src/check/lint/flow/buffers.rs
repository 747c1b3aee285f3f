//! Calls that write or read more than their buffers hold.

use super::Flow;
use super::calls::Call;
use super::state::{Object, Pointer, Value};
use crate::ast::{ExprId, ExprKind, GlobalId};
use crate::attributes::Notes;
use crate::check::lint::format::{Amount, Directive};
use crate::check::lint::routines::Routine;
use crate::diagnostics::Warning;

/// The digits after the point of `%f`, unless it says otherwise.
const USUAL_PRECISION: u32 = 6;

impl Flow<'_, '_> {
    pub(super) fn check_buffers(&mut self, call: &Call<'_>, routine: Routine) {
        let count = call.value(2).number().map_or(0, |it| it.least);
        let [first, second] = [0, 1].map(|index| call.value(index).pointer());
        match routine {
            Routine::Fill | Routine::Copy | Routine::Move => {
                if let Some((target, source)) =
                    first.zip(second).filter(|_| routine == Routine::Copy)
                {
                    self.check_overlap(call, count, target, source);
                }
                self.check_room(call, Warning::StringopOverflow, count, first, Pointer::room);
                self.check_room(call, Warning::StringopOverread, count, second, Pointer::room);
            }
            Routine::Compare => [first, second].into_iter().for_each(|it| {
                _ = self.check_room(call, Warning::StringopOverread, count, it, Pointer::room)
            }),
            Routine::CopyText => {
                first.into_iter().for_each(|target| self.check_room_for_terminator(call, target));
                let needed = self.text_length(call.value(1)).map_or(0, |it| it + 1);
                self.check_room(
                    call,
                    Warning::StringopOverflow,
                    needed,
                    first,
                    Pointer::room_for_text,
                );
            }
            Routine::CopyPaddedText => {
                let overflows = self.check_room(
                    call,
                    Warning::StringopOverflow,
                    count,
                    first,
                    Pointer::room_for_text,
                );
                self.state.history.unterminated =
                    (!overflows && self.may_lose_terminator(call)).then_some(call.expr);
            }
            Routine::AppendBoundedText => {
                let is_whole = |it: &Pointer| {
                    it.room_for_text().is_some_and(|room| Some(room) == call.value(2).single())
                };
                if let Some(target) =
                    first.filter(is_whole).filter(|_| self.text_length(call.value(1)).is_none())
                {
                    let message = "the bound is the size of the whole destination, but counts only what is appended";
                    self.report_about(Warning::StringopOverflow, call.expr, target.object, message);
                }
            }
            Routine::CompareText => [(0, 1), (1, 0)]
                .into_iter()
                .for_each(|(array, text)| self.check_compared_text(call, array, text)),
            Routine::MeasureText => self.measures_text = true,
            Routine::Print { is_bounded } => self.check_printing(call, is_bounded),
            _ => {}
        }
    }

    /// Tells whether the bytes do not fit.
    fn check_room(
        &self,
        call: &Call<'_>,
        warning: Warning,
        needed: i128,
        buffer: Option<Pointer>,
        room: fn(Pointer) -> Option<i64>,
    ) -> bool {
        let Some((buffer, room)) =
            buffer.and_then(|it| Some((it, room(it)?))).filter(|&(_, room)| needed > room.into())
        else {
            return false;
        };
        let (verb, noun) = if warning == Warning::StringopOverread {
            ("reads", "source")
        } else {
            ("writes", "destination")
        };
        self.report_about(
            warning,
            call.expr,
            buffer.object,
            format_args!("this {verb} at least {needed} bytes, but the {noun} has only {room}"),
        );
        true
    }

    /// `strcpy(malloc(strlen(text)), text)`.
    fn check_room_for_terminator(&self, call: &Call<'_>, target: Pointer) {
        let check = self.check;
        let only_argument = |expr: ExprId, routine: Routine| {
            let ExprKind::Call(callee, arguments) = check.kind(check.without_conversions(expr))
            else {
                return None;
            };
            match (check.kind(callee), &check.unit.expr_lists[arguments]) {
                (ExprKind::Global(id), &[argument]) if check.routine(id) == Some(routine) => {
                    Some(argument)
                }
                _ => None,
            }
        };
        let Object::Heap(allocation) = target.object else { return };
        let measured = only_argument(allocation, Routine::Allocate)
            .and_then(|size| only_argument(size, Routine::MeasureText))
            .and_then(|text| self.subject(text));
        let copied = call.arguments.get(1).and_then(|&text| self.subject(text));
        if measured == copied
            && copied.is_some_and(|it| self.is_plain(it) && !check.unit.locals[it].assigned)
        {
            let message = "the destination has room for the text, but not for its terminator";
            self.report_about(Warning::StringopOverflow, call.expr, target.object, message);
        }
    }

    fn check_overlap(&self, call: &Call<'_>, count: i128, target: Pointer, source: Pointer) {
        let distance = target.offset.zip(source.offset).map(|(a, b)| a.abs_diff(b));
        if let Some(distance) =
            distance.filter(|&it| target.object == source.object && (1..count).contains(&it.into()))
        {
            let message = format_args!(
                "this copies at least {count} bytes to a place {distance} away; use 'memmove'"
            );
            self.report_about(Warning::Restrict, call.expr, target.object, message);
        }
    }

    /// What `access` attributes say.
    pub(super) fn check_sized_arguments(&self, call: &Call<'_>, callee: GlobalId) {
        let (check, attributes) = (self.check, &self.check.unit.globals[callee].attributes);
        if attributes.sized_parameters.is_empty() {
            return;
        }
        for pair in check.session.bytes(attributes.sized_parameters).chunks_exact(2) {
            let [pointer, count] = [pair[0], pair[1]].map(|it| usize::from(it) - 1);
            let element =
                call.arguments.get(pointer).and_then(|&it| check.types().pointee(check.ty(it)));
            let count = call.value(count).number().map_or(0, |it| it.least);
            let needed =
                count.saturating_mul(element.map_or(0, |it| check.types().size(it)).into());
            let warning = match (
                attributes.contract.unwritten.contains(pointer),
                attributes.contract.unread.contains(pointer),
            ) {
                (true, true) => continue,
                (true, false) => Warning::StringopOverread,
                (false, _) => Warning::StringopOverflow,
            };
            self.check_room(call, warning, needed, call.value(pointer).pointer(), Pointer::room);
        }
    }

    fn text(&self, pointer: Value) -> Option<&[u8]> {
        let Pointer { object: Object::String(id), offset, .. } = pointer.pointer()? else {
            return None;
        };
        let rest = self.check.unit.strings[id].bytes.get(usize::try_from(offset?).ok()?..)?;
        Some(&rest[..memchr::memchr(0, rest)?])
    }

    fn text_length(&self, pointer: Value) -> Option<i128> {
        self.text(pointer).map(|it| it.len() as i128)
    }

    /// Whether a call of `strncpy` fills a whole array with a text that may be as long.
    fn may_lose_terminator(&self, call: &Call<'_>) -> bool {
        let (check, Some(count)) = (self.check, call.value(2).single()) else { return false };
        let ExprKind::Address(array) = check.kind(check.without_conversions(call.arguments[0]))
        else {
            return false;
        };
        let may_be_long = match self.text_length(call.value(1)) {
            Some(length) => length >= count.into(),
            None => {
                !self.measures_text
                    && call
                        .value(1)
                        .pointer()
                        .and_then(Pointer::room_for_text)
                        .is_none_or(|it| it > count)
            }
        };
        may_be_long
            && call.value(0).pointer().and_then(Pointer::room_for_text) == Some(count)
            && !check.attributes_of_operand(array).notes.contains(Notes::NON_STRING)
    }

    pub(super) fn report_unterminated(&mut self) {
        if let Some(call) = self.state.history.unterminated.take() {
            self.report(
                Warning::StringopTruncation,
                self.check.extent(call),
                "this may fill the whole destination, and leave it without a terminator",
            );
        }
    }

    fn check_compared_text(&self, call: &Call<'_>, array: usize, text: usize) {
        if let Some(length) = self.text_length(call.value(text))
            && let Some(array) =
                call.value(array).pointer().filter(|it| !matches!(it.object, Object::String(_)))
            && let Some(room) = array.room_for_text().filter(|&it| length >= it.into())
        {
            let message = format_args!(
                "an array of {room} bytes never holds this text of {length} characters"
            );
            self.report_about(Warning::StringCompare, call.expr, array.object, message);
        }
    }

    fn check_printing(&self, call: &Call<'_>, is_bounded: bool) {
        let (buffer, format) = (call.value(0).pointer(), 1 + usize::from(is_bounded));
        let needed = self.least_printed(call, format) + 1;
        if !is_bounded {
            self.check_room(call, Warning::FormatOverflow, needed, buffer, Pointer::room_for_text);
        } else if let Some(bound) = call.value(1).single().filter(|&it| it > 0)
            && !self.check_room(
                call,
                Warning::StringopOverflow,
                bound.into(),
                buffer,
                Pointer::room_for_text,
            )
            && needed > bound.into()
            && self.discarded == Some(call.expr)
        {
            let message =
                format_args!("this prints at least {needed} bytes, which are cut to {bound}");
            self.report_about(
                Warning::FormatTruncation,
                call.expr,
                Object::Opaque(call.expr),
                message,
            );
        }
    }

    /// The least number of characters that the format at this index and the arguments after it give.
    fn least_printed(&self, call: &Call<'_>, format: usize) -> i128 {
        let Some(text) = self.text(call.value(format)) else { return 0 };
        let (mut reader, mut last, mut length) = (self.check.format_reader(text, false), format, 0);
        loop {
            length += reader.plain_text().len() as i128;
            let Some(directive) = reader
                .directive()
                .ok()
                .filter(|it| it.wanted.iter().all(|(number, _)| number.is_none()))
            else {
                return length;
            };
            last += directive.wanted.len();
            let width = if let Amount::Given(width) = directive.width { width } else { 0 };
            length += self.least_converted(&directive, call.value(last)).max(width.into());
        }
    }

    fn least_converted(&self, directive: &Directive<'_>, value: Value) -> i128 {
        let precision = |usual: u32| match directive.precision {
            Amount::Absent => i128::from(usual),
            Amount::Given(digits) => digits.into(),
            Amount::FromArgument => 0,
        };
        let digits = |radix: u128| {
            let number = value.single().filter(|&it| it != 0 && !directive.size.starts_with(b"h"));
            let own = number
                .map_or(0, |it| u128::from(it.unsigned_abs()).ilog(radix) + 1 + u32::from(it < 0));
            precision(1).max(own.into())
        };
        match directive.letter {
            b'%' | b'c' => 1,
            b'd' | b'i' | b'u' => digits(10),
            b'x' | b'X' => digits(16),
            b'o' => digits(8),
            b's' if directive.size.is_empty() => {
                self.text_length(value).map_or(0, |it| it.min(precision(u32::MAX)))
            }
            // No number is shorter than "inf".
            b'e' | b'E' | b'f' | b'F' => (precision(USUAL_PRECISION) + 1).min(3),
            _ => 0,
        }
    }
}
