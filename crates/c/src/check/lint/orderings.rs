//! Orderings that an atomic operation cannot have, or that the thread sanitizer does not see.

use crate::Sanitizers;
use crate::ast::ExprId;
use crate::builtins::Atomic;
use crate::check::Checker;
use crate::diagnostics::{Extent, Warning};
use crate::source::Pos;

/// The values of `__ATOMIC_CONSUME` and its kin.
const CONSUME: i128 = 1;
const ACQUIRE: i128 = 2;
const RELEASE: i128 = 3;
const ACQUIRE_RELEASE: i128 = 4;
const SEQUENTIAL: i128 = 5;

/// The bits above these are hints for the target.
const ORDERING_BITS: i128 = 0xffff;

/// What is wrong with an operation's ordering.
#[derive(Clone, Copy)]
pub struct Misordering {
    warning: Warning,
    place: Extent,
    problem: &'static str,
}

impl Checker<'_> {
    /// `hints` are the arguments that follow the values. An inline function counts only if it is used.
    pub(in crate::check) fn lint_orderings(&mut self, builtin: Atomic, hints: &[ExprId], pos: Pos) {
        let Some(found) = self.misordering(builtin, hints, pos) else { return };
        match self.current_inline_function() {
            _ if self.usage.dormant > 0 => {}
            Some(function) => self.usage.misorderings.push((found, function)),
            None => self.report_misordering(found),
        }
    }

    pub(super) fn report_misordering(&self, found: Misordering) {
        self.session.warn_in_hindsight(found.warning, found.place, found.problem);
    }

    fn sanitizes_threads(&self) -> bool {
        let function = self.function.as_ref().map(|it| &self.unit.globals[it.global]);
        self.sanitizes(Sanitizers::THREAD)
            && function.is_some_and(|it| !it.attributes.unsanitized.contains(Sanitizers::THREAD))
    }

    fn misordering(&self, builtin: Atomic, hints: &[ExprId], pos: Pos) -> Option<Misordering> {
        let value = |argument| Some(self.integer_value(argument)? & ORDERING_BITS);
        let argument = *hints.last()?;
        if builtin == Atomic::ThreadFence && self.sanitizes_threads() {
            let problem =
                "the thread sanitizer ignores fences, and may report races that this rules out";
            return Some(Misordering { warning: Warning::Tsan, place: pos.into(), problem });
        }
        let problem = match (builtin, value(argument)?) {
            (Atomic::Load { .. }, RELEASE | ACQUIRE_RELEASE) => {
                "a load cannot release, as this ordering asks"
            }
            (Atomic::Store { .. } | Atomic::Clear, CONSUME | ACQUIRE | ACQUIRE_RELEASE) => {
                "a store cannot acquire, as this ordering asks"
            }
            (
                Atomic::Load { .. }
                | Atomic::Store { .. }
                | Atomic::Clear
                | Atomic::Update { .. }
                | Atomic::CompareExchange { .. },
                ordering,
            ) if ordering > SEQUENTIAL => "there is no such ordering of memory",
            (Atomic::CompareExchange { .. }, failure) => match (value(hints[1])?, failure) {
                (_, RELEASE | ACQUIRE_RELEASE) => {
                    "an exchange that fails cannot release, as this ordering asks"
                }
                (success, _) if success > SEQUENTIAL => "there is no such ordering for success",
                (success, _) if failure > success => "failure cannot be ordered more than success",
                _ => return None,
            },
            _ => return None,
        };
        Some(Misordering {
            warning: Warning::InvalidMemoryModel,
            place: self.extent(argument),
            problem,
        })
    }
}
