//! Follows the mutable [`Variables`](crate::Variables) of SSA construction without reading them,
//! and gives each node a state that says what they hold. Where a variable is dead, no parameter
//! merges its values, and so it holds nothing known.

use cranelift_entity::EntityRef;

use super::{Atom, Binding, Formula, Instance, Part};
use crate::analysis::{Cfg, Groups};
use crate::{BindingId, Block, Cursor, Function, Location, Op, State, Value, Variable};

/// Of more variables than twice this, only the first and the last so many are looked at.
const WINDOW: usize = 96;

#[derive(Clone, Copy)]
struct Event {
    block: Block,
    /// How many of the block's nodes run before it.
    position: u32,
    /// The statement that it is part of, which must be seen to begin before it.
    statement: Location,
    variable: Variable,
    /// [`Value::NONE`] if nothing is known from here on.
    value: Value,
}

impl Event {
    fn at_start(block: Block, variable: Variable, value: Value) -> Event {
        Event { block, position: 0, statement: Location::default(), variable, value }
    }

    fn precedes(&self, position: usize, location: Location) -> bool {
        let is_part = self.statement.position.is_some() && self.statement == location.detached();
        (self.position as usize) < position + usize::from(!is_part)
    }
}

#[derive(Default)]
pub struct Observer {
    events: Vec<Event>,
    /// By variable: what it is in the source.
    meanings: Vec<Option<(Instance, Part)>>,
}

/// What the variables hold at one place.
pub struct View {
    events: Vec<Event>,
    /// By variable: its last event.
    current: Vec<Option<u32>>,
    /// The variables that have one, in the order of their first.
    started: Vec<Variable>,
    /// What `current` was before each event that has happened.
    undo: Vec<(Variable, Option<u32>)>,
}

impl std::fmt::Debug for Observer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Observer of {} writes", self.events.len())
    }
}

impl Observer {
    pub fn watch(&mut self, variable: Variable, instance: Instance, part: Part) {
        self.meanings.resize(self.meanings.len().max(variable.index() + 1), None);
        self.meanings[variable.index()] = Some((instance, part));
    }

    /// Notes a write after the nodes that the block has so far, if the variable is watched.
    /// With [`Value::NONE`], its scope ends.
    #[inline]
    pub fn note(&mut self, at: &Cursor<'_>, variable: Variable, value: Value) {
        if self.meanings.get(variable.index()).is_some_and(Option::is_some) {
            let (position, statement) =
                (at.function[at.block].nodes.len() as u32, at.location.detached());
            self.events.push(Event { block: at.block, position, statement, variable, value });
        }
    }

    /// Notes that a variable has this value throughout the value's own block.
    pub fn note_definition(&mut self, function: &Function, variable: Variable, value: Value) {
        self.events.push(Event::at_start(function.block_of(value), variable, value));
    }

    /// Adds the watched variables to the nodes' states; with `is_first`, gives every node a state.
    /// `params` are those that SSA construction has added.
    pub fn bind(
        mut self,
        function: &mut Function,
        cfg: &Cfg,
        params: &[(Variable, Value)],
        is_first: bool,
    ) {
        let meanings = std::mem::take(&mut self.meanings);
        let (mut made, mut list) = (Vec::<Option<Option<BindingId>>>::new(), Vec::new());
        self.replay(function, cfg, params, |function, old, view| {
            made.resize(view.events.len(), None);
            list.clear();
            for event in view.latest_events() {
                let Event { variable, value, .. } = view.events[event];
                let bind = || {
                    let (instance, part) = meanings[variable.index()]?;
                    let value = function.resolve(Some(value).filter(|&it| it != Value::NONE)?);
                    let formula = Formula::of(Atom::Value(value), function.ty(value));
                    (function[value].op != Op::Undefined)
                        .then(|| function.bindings.all.push(Binding { instance, part, formula }))
                };
                list.extend(*made[event].get_or_insert_with(bind));
            }
            (is_first || old.is_some()).then(|| function.bindings.add_state(old, &list))
        });
    }

    /// Has `restate` give the new state for each old one, wherever a statement or a call begins.
    pub fn replay(
        self,
        function: &mut Function,
        cfg: &Cfg,
        params: &[(Variable, Value)],
        mut restate: impl FnMut(&mut Function, Option<State>, &View) -> Option<State>,
    ) {
        let (mut view, dominators) = (self.into_view(function, cfg, params), cfg.dominators());
        let numbered = (0..).zip(&view.events).map(|(index, event)| (event.block, index));
        let by_block: Groups<Block, u32> = Groups::collect(function.block_count(), numbered);
        // By depth in the dominator tree: how many events had happened at the end of the block there.
        let mut marks: Vec<usize> = Vec::new();
        let mut last: Option<(Option<u32>, Option<State>, Option<State>)> = None;
        for &block in dominators.preorder() {
            marks.truncate((dominators.depth(block) - dominators.depth(Block::ENTRY)) as usize);
            view.rewind(marks.last().copied().unwrap_or(0));
            let mut events = by_block.get(block).iter().copied().peekable();
            let mut previous: Option<Location> = None;
            for position in 0..=function[block].nodes.len() {
                let value = function[block]
                    .nodes
                    .get(position)
                    .copied()
                    .unwrap_or(function[block].terminator);
                let location = function.location(value);
                while let Some(event) =
                    events.next_if(|&it| view.events[it as usize].precedes(position, location))
                {
                    view.apply(event);
                }
                let begins =
                    previous.replace(location) != Some(location) || function[value].op == Op::Call;
                let (now, old) = (view.newest(), location.state.expand());
                if begins && last.is_none_or(|(then, before, _)| (then, before) != (now, old)) {
                    last = Some((now, old, restate(function, old, &view)));
                }
                function.set_state(value, last.and_then(|(.., state)| state));
            }
            events.for_each(|event| view.apply(event));
            marks.push(view.undo.len());
        }
    }

    /// Adds an event at the start of each block where a variable's values meet.
    fn into_view(mut self, function: &Function, cfg: &Cfg, params: &[(Variable, Value)]) -> View {
        let count = self.events.iter().map(|event| event.variable.index() + 1).max().unwrap_or(0);
        let is_write = |event: &&Event| event.value != Value::NONE && cfg.is_reachable(event.block);
        let writes = self.events.iter().filter(is_write).map(|event| (event.variable, event.block));
        let writes: Groups<Variable, Block> = Groups::collect(count, writes);
        let Some(frontiers) = cfg.frontiers() else {
            // The variables that change are given up.
            self.events.retain(|event| writes.get(event.variable).len() <= 1);
            return View::new(self.events, count);
        };
        let (mut events, mut met_by) = (Vec::new(), vec![None; function.block_count()]);
        for variable in (0..count).map(Variable::new).filter(|&it| writes.get(it).len() > 1) {
            let mut pending = writes.get(variable).to_vec();
            while let Some(written) = pending.pop() {
                for &block in frontiers.get(written) {
                    if met_by[block.index()].replace(variable) != Some(variable) {
                        events.push(Event::at_start(block, variable, Value::NONE));
                        pending.push(block);
                    }
                }
            }
        }
        for &(variable, value) in
            params.iter().filter(|(it, _)| it.index() < count && !writes.get(*it).is_empty())
        {
            events.push(Event::at_start(function.block_of(value), variable, value));
        }
        events.extend(self.events);
        View::new(events, count)
    }
}

impl View {
    fn new(events: Vec<Event>, count: usize) -> View {
        View { events, current: vec![None; count], started: Vec::new(), undo: Vec::new() }
    }

    pub fn value_of(&self, variable: Variable) -> Option<Value> {
        let event = (*self.current.get(variable.index())?)?;
        Some(self.events[event as usize].value).filter(|&value| value != Value::NONE)
    }

    /// Identifies what all variables hold, since an event always follows the same others.
    fn newest(&self) -> Option<u32> {
        self.undo.last().and_then(|&(variable, _)| self.current[variable.index()])
    }

    fn latest_events(&self) -> impl Iterator<Item = usize> {
        let (first, rest) = self.started.split_at(WINDOW.min(self.started.len()));
        let variables = first.iter().chain(&rest[rest.len().saturating_sub(WINDOW)..]);
        variables.filter_map(|variable| Some(self.current[variable.index()]? as usize))
    }

    fn apply(&mut self, event: u32) {
        let Event { variable, value, .. } = self.events[event as usize];
        let before = self.current[variable.index()];
        if before.is_some() || value != Value::NONE {
            self.current[variable.index()] = Some(event);
            self.started.extend(before.is_none().then_some(variable));
            self.undo.push((variable, before));
        }
    }

    fn rewind(&mut self, length: usize) {
        for (variable, before) in self.undo.drain(length..).rev() {
            self.current[variable.index()] = before;
            self.started.truncate(self.started.len() - usize::from(before.is_none()));
        }
    }
}
