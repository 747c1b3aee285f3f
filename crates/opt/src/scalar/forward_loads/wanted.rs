//! What each access on the way back from a load says of the value that the load wants.

use keel_ir::{ByteOrder, Function, Op, Type, Value};

use crate::analysis::memory::alias::{Effect, Oracle, Place};
use crate::analysis::memory::chain::Link;
use crate::analysis::memory::walk::Verdict;
use crate::context::Context;

pub struct Wanted<'a> {
    pub function: &'a mut Function,
    oracle: &'a Oracle<'a>,
    byte_order: ByteOrder,
    place: &'a Place,
    ty: Type,
}

impl<'a> Wanted<'a> {
    pub fn new(
        function: &'a mut Function,
        cx: &Context<'_>,
        oracle: &'a Oracle<'a>,
        place: &'a Place,
        load: Value,
    ) -> Wanted<'a> {
        Wanted { ty: function.ty(load), function, oracle, byte_order: cx.target.byte_order, place }
    }

    /// Settles the path, and tells `found`, if the link shows a value that can serve.
    #[inline]
    pub fn judge(&mut self, link: &Link, found: impl FnOnce(Value)) -> Verdict {
        if let Effect::Reads(other) | Effect::Writes(other) = &link.effect
            && other.covers(self.place)
            && let Some(value) = self.value_from(link)
        {
            found(value);
            return Verdict::Settled;
        }
        if self.oracle.may_change(&link.effect, self.place) {
            Verdict::Failed
        } else {
            Verdict::GoOn
        }
    }

    /// What an access that covers the place leaves there, if one conversion can make it a `ty`.
    fn value_from(&mut self, link: &Link) -> Option<Value> {
        let (place, ty) = (self.place, self.ty);
        let (value, other) = match link.effect {
            Effect::Writes(_) if self.function[link.value].op == Op::MemSet => {
                let byte = self.function.as_constant(self.function[link.value].arg(1))?;
                return Some(self.function.filled_constant(ty, byte as u8));
            }
            Effect::Writes(other) => (self.function[link.value].arg(1), other),
            Effect::Reads(other) => (link.value, other),
            _ => return None,
        };
        let value = self.function.resolve(value);
        let from = self.function.ty(value);
        let low_end =
            if self.byte_order == ByteOrder::Little { 0 } else { other.size - place.size };
        let is_low_part =
            place.offset == other.offset + i64::from(low_end) && from.is_int() && ty.is_int();
        let is_same_bits = other.size == place.size
            && (from == ty || (ty.bits() <= 64 && (from.is_int() || ty.is_int())));
        (is_low_part || is_same_bits).then_some(value)
    }
}
