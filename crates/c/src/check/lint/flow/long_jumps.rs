//! `-Wclobbered`: a local that is changed between `setjmp` and a call that may jump back, and that is
//! read after the second return, when its value is indeterminate.

use rustc_hash::FxHashMap;

use super::Flow;
use super::state::{FactId, State, Value};
use crate::ast::{ExprId, ExprKind, LocalId};
use crate::diagnostics::Warning;

#[derive(Default)]
pub struct LongJumps {
    /// The assignments after a first return that no call has followed yet, and the others.
    recent: Vec<(LocalId, ExprId)>,
    changed: FxHashMap<LocalId, ExprId>,
    /// The reads after a second return.
    pub reads: Vec<(LocalId, ExprId)>,
}

impl LongJumps {
    pub fn note_call(&mut self) {
        self.changed.extend(self.recent.drain(..));
    }
}

impl Flow<'_, '_> {
    pub(super) fn is_setjmp(&self, expr: ExprId) -> bool {
        let ExprKind::Call(callee, _) = self.check.kind(expr) else { return false };
        let ExprKind::Global(id) = self.check.kind(callee) else { return false };
        let name = self.check.session.bytes(self.check.unit.globals[id].name);
        name.ends_with(b"setjmp") && crate::builtins::returns_twice(name)
    }

    /// The current state and `other` follow the two returns. The current one is the second if `is_second`.
    pub(super) fn part_returns(&mut self, other: &mut State, is_second: bool) {
        let restored = self.certain(Value::Restored);
        let (second, first) =
            if is_second { (&mut self.state, other) } else { (other, &mut self.state) };
        first.history.may_jump_back = true;
        second
            .slots
            .iter_mut()
            .filter(|it| it.fact == FactId::UNKNOWN)
            .for_each(|it| it.fact = restored);
    }

    pub(super) fn note_change(&mut self, local: LocalId, target: ExprId) {
        if self.state.history.may_jump_back {
            self.long_jumps.recent.push((local, target));
        }
    }

    pub(super) fn report_clobbered(&mut self) {
        let (check, session) = (self.check, self.check.session);
        for (local, read) in std::mem::take(&mut self.long_jumps.reads) {
            if let Some(change) = self.long_jumps.changed.remove(&local) {
                let name = session.text(check.unit.locals[local].name);
                let message = format_args!(
                    "'{name}' may have lost its value in 'longjmp'; make it 'volatile'"
                );
                session.warn_in_hindsight(Warning::Clobbered, check.extent(read), message);
                session.note(check.extent(change), "it is changed here, after 'setjmp'");
            }
        }
    }
}
