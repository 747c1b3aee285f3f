//! For `-g3`: the macros that were defined and undefined, and in which included files.

use keel_ir::Module;
use keel_ir::debug::MacroStep;
use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::print::Event;
use crate::source::Pos;

impl Preprocessor<'_> {
    /// Does nothing unless the history was kept.
    pub fn describe_macros(&self, module: &mut Module) {
        let (Some(history), Some(info)) = (&self.history, &mut module.debug) else { return };
        let session = self.session;
        let main = history.iter().rposition(|event| matches!(event, Event::Start(_))).unwrap_or(0);
        let mut files = FxHashMap::default();
        let mut enter = |line, name| {
            let file =
                *files.entry(name).or_insert_with(|| module.sources.add_file(session.text(name)));
            MacroStep::Enter { line, file }
        };
        for (index, event) in history.iter().enumerate() {
            // What is read before the main file is on no line.
            let line = |pos: Pos| if index < main { 0 } else { session.locate(pos).line };
            info.macros.push(match *event {
                Event::Define(pos, id) => {
                    MacroStep::Define { line: line(pos), text: self.spell_definition(id) }
                }
                Event::Undefine(pos, name) => {
                    MacroStep::Undefine { line: line(pos), name: session.bytes(name).into() }
                }
                Event::Start(_) if index == main => enter(0, session.main_name()),
                Event::Enter { from, start } if index > main => {
                    enter(line(from), session.locate(start).file)
                }
                Event::Return(_) if index > main => MacroStep::Leave,
                _ => continue,
            });
        }
        info.macros.push(MacroStep::Leave);
    }

    /// For `#pragma pop_macro`.
    pub(super) fn remember_restored(&mut self, pos: Pos, name: crate::names::Symbol) {
        if let Some(history) = &mut self.history {
            history.push(Event::Undefine(pos, name));
            history.extend(self.macros.find(name).map(|id| Event::Define(pos, id)));
        }
    }
}
