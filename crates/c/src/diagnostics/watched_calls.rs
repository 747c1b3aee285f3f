//! The `warning` attribute, whose message is due only if optimization leaves the call.

use keel_ir::analysis::Cfg;
use keel_ir::{Function, Location, Module, Op, Position};
use rustc_hash::FxHashMap;

use super::{Severity, Warning};
use crate::names::Symbol;
use crate::session::Session;
use crate::source::Pos;

/// The messages for calls, each of which has a position that nothing else has.
#[derive(Debug, Default)]
pub struct WatchedCalls {
    messages: FxHashMap<Position, Message>,
}

#[derive(Debug)]
struct Message {
    text: Vec<u8>,
    is_error: bool,
    /// Whether a line may follow that says where the call was inlined.
    takes_note: bool,
}

impl WatchedCalls {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// The messages for the calls that an optimized module still has, and whether any is an error.
    pub fn left_in(&self, module: &Module) -> (Vec<u8>, bool) {
        let (mut text, mut has_error) = (Vec::new(), false);
        for function in module.defined_functions().take_while(|_| !self.messages.is_empty()) {
            let cfg = Cfg::of(function);
            let values = cfg.order().iter().flat_map(|&block| function.nodes_and_terminator(block));
            for call in values.filter(|&value| function[value].op == Op::Call) {
                let location = function.location(call);
                let Some(message) =
                    location.position.expand().and_then(|it| self.messages.get(&it))
                else {
                    continue;
                };
                text.extend(&message.text);
                has_error |= message.is_error;
                if let Some(origin) =
                    outermost_call(function, location).filter(|_| message.takes_note)
                {
                    let place = module.sources.describe(origin);
                    text.extend(format!("{place}: note: it is inlined here\n").bytes());
                }
            }
        }
        (text, has_error)
    }
}

fn outermost_call(function: &Function, location: Location) -> Option<Position> {
    let caller = |it: &Location| Some(function.inline_sites[it.inlined_at.expand()?].call);
    std::iter::successors(caller(&location), caller).last()?.position.expand()
}

impl Session<'_> {
    /// Prepares the message for the call of `name` at `pos`, which the IR knows by `position`.
    pub fn watch_call(&self, position: Position, pos: Pos, name: Symbol, reason: Symbol) {
        let warning = Warning::WatchedCall;
        let Some(severity) = self.severity_for_call(warning, pos) else { return };
        let message =
            format_args!("'{}' should not be called: {}", self.text(name), self.text(reason));
        let text = self.render_alone(warning, severity, pos, message);
        let is_json = self.options.json_messages;
        let message = Message { text, is_error: severity == Severity::Error, takes_note: !is_json };
        self.watched_calls.borrow_mut().messages.insert(position, message);
    }

    /// A call in a system header is the doing of its caller, which is not known yet. So a pragma
    /// anywhere may excuse it.
    fn severity_for_call(&self, warning: Warning, pos: Pos) -> Option<Severity> {
        let diagnostics = self.diagnostics.borrow();
        let mut ever =
            diagnostics.history.iter().map(|(_, before)| before).chain([&diagnostics.switches]);
        let is_excused = self.locate(pos).system && ever.any(|switches| !switches.is_on(warning));
        self.switches_at(pos).severity(warning).filter(|_| self.options.warnings && !is_excused)
    }
}
