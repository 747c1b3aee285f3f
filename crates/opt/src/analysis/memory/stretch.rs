//! What a loop, or a run of nodes, may do to memory as a whole.

use keel_ir::{Block, Function, Value};

use super::alias::{Effect, Oracle, Place};
use super::chain::Link;

#[derive(Default)]
pub struct Stretch {
    /// In the order of their blocks.
    pub links: Vec<Link>,
}

impl Stretch {
    /// The links of these blocks that are wanted, unless there are more than `most`.
    pub fn of_blocks(
        function: &Function,
        oracle: &Oracle<'_>,
        blocks: &[Block],
        most: usize,
        is_wanted: impl Fn(&Link) -> bool,
    ) -> Option<Stretch> {
        let mut links = Vec::new();
        for &block in blocks {
            links.extend(Link::all_in(function, oracle, block).filter(&is_wanted));
            if links.len() > most {
                return None;
            }
        }
        Some(Stretch { links })
    }

    fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.links.iter().map(|link| &link.effect)
    }

    pub fn may_not_return(&self) -> bool {
        self.effects().any(Effect::may_not_return)
    }

    /// Whether a load from the place may give another value after the stretch than before it.
    pub fn may_change(&self, oracle: &Oracle<'_>, place: &Place) -> bool {
        self.effects().any(|effect| oracle.may_change(effect, place))
    }

    /// The same for a call that only reads.
    pub fn may_change_call(&self, oracle: &Oracle<'_>, function: &Function, call: Value) -> bool {
        match oracle.effect(function, call) {
            Some(Effect::ReadsAll(loans)) => {
                self.effects().any(|effect| oracle.may_change_for_call(effect, loans))
            }
            other => other.is_some(),
        }
    }

    /// Whether any link but the excepted ones may change the place, or read what is stored there.
    pub fn may_touch(
        &self,
        oracle: &Oracle<'_>,
        function: &Function,
        place: &Place,
        is_excepted: impl Fn(&Link) -> bool,
    ) -> bool {
        self.links.iter().filter(|link| !is_excepted(link)).any(|link| {
            oracle.may_change(&link.effect, place)
                || oracle.may_read(function, link.value, &link.effect, place)
        })
    }

    /// Whether all of it, which is loads and stores, can wait until after a later effect.
    pub fn can_sink_below(&self, oracle: &Oracle<'_>, later: &Effect) -> bool {
        self.effects().all(|effect| match (effect, later) {
            (Effect::Reads(read), _) => !oracle.may_overwrite(later, read),
            (Effect::Writes(written), Effect::Reads(read)) => !oracle.may_feed(written, read),
            (Effect::Writes(written), Effect::Writes(other)) => !oracle.may_overlap(written, other),
            _ => false,
        })
    }
}
