//! The entries of functions, with their scopes, inlined calls and variables.
//!
//! A scope of a function, or of a call inlined into it, gets an entry only if some code is in it.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use gimli::write::{self, AttributeValue, Expression, RangeList, UnitEntryId};
use keel_compiled::debug::{DebugCode, Placement};
use keel_ir::debug::{FunctionDescription, Instance, Storage};
use keel_ir::{Function, InlineSite, Location, Scope, SourceVariable, Symbol};
use rustc_hash::FxHashMap;

use super::Writer;

/// Name, file, line, type and location.
const VARIABLE_ATTRIBUTES: usize = 5;
/// Origin and location.
const COPY_ATTRIBUTES: usize = 2;

/// A scope in one copy of its function.
type Key = (PackedOption<InlineSite>, Scope);

struct Region {
    key: Key,
    parent: Option<usize>,
    /// Of the function's rows.
    ranges: Vec<Range<usize>>,
}

/// A function that is being written.
#[derive(Clone, Copy)]
struct Body<'a> {
    function: &'a Function,
    code: &'a DebugCode,
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn describe_contents(&mut self) {
        let root = self.dwarf.unit.root();
        for &global in &self.part.own.globals {
            self.add_variable(root, global);
        }
        let mut ranges = Vec::new();
        for &symbol in &self.part.functions {
            let (Some(compiled), Some(function)) =
                (&self.unit.functions[symbol], self.unit.module.function(symbol))
            else {
                continue;
            };
            let [first, .., last] = &compiled.debug.rows[..] else { continue };
            let (begin, end) = (self.row_address(symbol, first), self.row_address(symbol, last));
            ranges.push(write::Range::StartEnd { begin, end });
            self.code.push([first, last].map(|row| self.row_target(symbol, row)));
            self.add_lines(symbol, &compiled.debug.rows);
            self.add_function(Body { function, code: &compiled.debug });
        }
        if !ranges.is_empty() {
            let list = AttributeValue::RangeListRef(self.dwarf.unit.ranges.add(RangeList(ranges)));
            self.set(root, gimli::DW_AT_ranges, list);
            self.set(
                root,
                gimli::DW_AT_low_pc,
                AttributeValue::Address(write::Address::Constant(0)),
            );
        }
    }

    fn description(
        &self,
        function: &Function,
        site: PackedOption<InlineSite>,
    ) -> Option<&'a FunctionDescription> {
        let symbol =
            site.expand().map_or(function.symbol, |site| function.inline_sites[site].callee);
        self.info.functions[symbol].as_ref()
    }

    /// Code of a function that is not described belongs to its call.
    fn key_of(&self, function: &Function, mut location: Location) -> Option<Key> {
        loop {
            if let Some(description) = self.description(function, location.inlined_at) {
                let scope =
                    location.position.expand().and_then(|it| self.unit.module.sources.scope(it));
                return Some((location.inlined_at, scope.unwrap_or(description.scope)));
            }
            location = function.inline_sites[location.inlined_at.expand()?].call;
        }
    }

    fn outer_key(&self, function: &Function, (site, scope): Key) -> Option<Key> {
        match self.info.scopes[scope].parent {
            Some(parent) => Some((site, parent)),
            None => self.key_of(function, function.inline_sites[site.expand()?].call),
        }
    }

    /// The runs of rows that are in one scope.
    fn runs(&self, function: &Function, code: &DebugCode) -> Vec<(Option<Key>, Range<usize>)> {
        let mut runs = Vec::<(_, Range<usize>)>::new();
        let mut location = Location::default();
        for (index, row) in code.rows[..code.rows.len() - 1].iter().enumerate() {
            location = if row.location.position.is_some() { row.location } else { location };
            let key = self.key_of(function, location);
            match runs.last_mut().filter(|(last, _)| *last == key) {
                Some((_, rows)) => rows.end += 1,
                None => runs.push((key, index..index + 1)),
            }
        }
        runs
    }

    /// Outer ones first.
    fn regions(&self, Body { function, code }: Body<'_>) -> Vec<Region> {
        let (mut regions, mut numbers) = (Vec::<Region>::new(), FxHashMap::default());
        for (key, rows) in self.runs(function, code) {
            let mut keys =
                std::iter::successors(key, |&key| self.outer_key(function, key)).peekable();
            let new: Vec<Key> =
                std::iter::from_fn(|| keys.next_if(|key| !numbers.contains_key(key))).collect();
            let mut innermost = keys.next().map(|key| numbers[&key]);
            for key in new.into_iter().rev() {
                numbers.insert(key, regions.len());
                regions.push(Region {
                    key,
                    parent: innermost.replace(regions.len()),
                    ranges: Vec::new(),
                });
            }
            while let Some(region) = innermost.map(|number| &mut regions[number]) {
                match region.ranges.last_mut().filter(|last| last.end == rows.start) {
                    Some(last) => last.end = rows.end,
                    None => region.ranges.push(rows.clone()),
                }
                innermost = region.parent;
            }
        }
        regions
    }

    fn add_function(&mut self, body: Body<'a>) {
        let mut entries = Vec::new();
        let is_one_variable = |a: &Placement, b: &Placement| a.instance == b.instance;
        let lists = body.code.placements.chunk_by(is_one_variable);
        let placements: FxHashMap<_, _> = lists.map(|list| (list[0].instance, list)).collect();
        self.expressions.clear();
        self.expressions.resize(body.code.formulas.len(), None);
        for Region { key: (site, scope), parent, ranges } in self.regions(body) {
            let Some(description) = self.description(body.function, site) else { return };
            let parent = parent.map_or(self.dwarf.unit.root(), |parent| entries[parent]);
            let entry = match (scope == description.scope, site.expand()) {
                (false, _) => self.add(parent, gimli::DW_TAG_lexical_block, ""),
                (true, Some(site)) => {
                    self.add_inlined_call(parent, body.function, site, description)
                }
                (true, None) => self.add_definition(body.function.symbol, description),
            };
            entries.push(entry);
            self.set_ranges(entry, body, &ranges);
            // The lengths of arrays go first, for the others' types to refer to.
            let info = self.info;
            let variables = info.scopes[scope].variables.iter().copied();
            let is_length = |&it: &SourceVariable| info.variables[it].name.is_empty();
            let lengths = variables.clone().filter(is_length);
            for variable in lengths.chain(variables.filter(|it| !is_length(it))) {
                let child = match self.variable_origins[variable].filter(|_| site.is_some()) {
                    Some(origin) => self.add_copy(entry, origin),
                    None => self.add_variable(entry, variable),
                };
                if let Some(placements) = placements.get(&Instance { site, variable }) {
                    self.set_location(child, body.function.symbol, body.code, placements);
                }
            }
            if scope == description.scope && site.is_none() {
                self.add_ellipsis(entry, &description.ty);
                self.add_calls(entry, body.function.symbol, body.code);
            }
        }
    }

    fn add_subprogram(&mut self, symbol: Symbol, description: &FunctionDescription) -> UnitEntryId {
        let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, &description.name);
        self.set_flag(
            entry,
            gimli::DW_AT_external,
            self.unit.module.symbols[symbol].is_external_in_source(),
        );
        self.set_declaration(entry, description.start);
        self.set_result(entry, &description.ty);
        entry
    }

    fn add_definition(&mut self, symbol: Symbol, description: &FunctionDescription) -> UnitEntryId {
        let entry = self.add_subprogram(symbol, description);
        let mut frame = Expression::new();
        match self.unit.functions[symbol].as_ref().and_then(|it| it.debug.frame_base) {
            Some((register, offset)) => frame.op_breg(gimli::Register(register), offset.into()),
            None => frame.op(gimli::DW_OP_call_frame_cfa),
        }
        self.set(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(frame));
        entry
    }

    /// What all inlined copies of a function share. Inner scopes are left to each copy, since gdb
    /// would show the variables of a scope that a copy lacks. So is a scope with an array's length.
    fn add_origin(&mut self, symbol: Symbol, description: &FunctionDescription) -> UnitEntryId {
        let origin = self.add_subprogram(symbol, description);
        self.set(origin, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
        let info = self.info;
        let variables = &info.scopes[description.scope].variables;
        if variables.iter().all(|&it| !info.variables[it].name.is_empty()) {
            for &variable in variables {
                self.variable_origins[variable] = Some(self.add_variable(origin, variable));
            }
        }
        *self.origins[symbol].insert(origin)
    }

    fn add_copy(&mut self, parent: UnitEntryId, origin: UnitEntryId) -> UnitEntryId {
        let entry = self.add(parent, self.dwarf.unit.get(origin).tag(), "");
        self.dwarf.unit.get_mut(entry).reserve(COPY_ATTRIBUTES);
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        entry
    }

    fn add_inlined_call(
        &mut self,
        parent: UnitEntryId,
        function: &Function,
        site: InlineSite,
        description: &FunctionDescription,
    ) -> UnitEntryId {
        let inlined = function.inline_sites[site];
        let origin = self.origins[inlined.callee]
            .unwrap_or_else(|| self.add_origin(inlined.callee, description));
        let entry = self.add(parent, gimli::DW_TAG_inlined_subroutine, "");
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        if let Some(position) = inlined.call.position.expand() {
            self.set_place(entry, [gimli::DW_AT_call_file, gimli::DW_AT_call_line], position);
        }
        entry
    }

    fn set_ranges(
        &mut self,
        entry: UnitEntryId,
        Body { function, code }: Body<'_>,
        ranges: &[Range<usize>],
    ) {
        let (symbol, rows) = (function.symbol, &code.rows);
        if let [only] = ranges {
            let [begin, end] =
                [only.start, only.end].map(|row| self.row_address(symbol, &rows[row]));
            let length =
                AttributeValue::Udata((rows[only.end].offset - rows[only.start].offset).into());
            self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(begin));
            return self.set(
                entry,
                gimli::DW_AT_high_pc,
                if self.is_text(symbol) { AttributeValue::Address(end) } else { length },
            );
        }
        let base = (!self.is_text(symbol))
            .then(|| write::Range::BaseAddress { address: self.row_address(symbol, &rows[0]) });
        let list = ranges.iter().map(|range| match [&rows[range.start], &rows[range.end]] {
            [begin, end] if self.is_text(symbol) => write::Range::StartEnd {
                begin: self.row_address(symbol, begin),
                end: self.row_address(symbol, end),
            },
            [begin, end] => {
                write::Range::OffsetPair { begin: begin.offset.into(), end: end.offset.into() }
            }
        });
        let list = RangeList(base.into_iter().chain(list).collect());
        let list = AttributeValue::RangeListRef(self.dwarf.unit.ranges.add(list));
        self.set(entry, gimli::DW_AT_ranges, list);
    }

    fn add_variable(&mut self, parent: UnitEntryId, id: SourceVariable) -> UnitEntryId {
        let variable = &self.info.variables[id];
        let tag = if variable.storage == Storage::Parameter {
            gimli::DW_TAG_formal_parameter
        } else {
            gimli::DW_TAG_variable
        };
        let entry = self.add(parent, tag, "");
        self.dwarf.unit.get_mut(entry).reserve(VARIABLE_ATTRIBUTES);
        if !variable.name.is_empty() {
            let name = self.variable_names[id].unwrap_or_else(|| self.string(&variable.name));
            self.variable_names[id] = Some(name);
            self.set(entry, gimli::DW_AT_name, AttributeValue::StringRef(name));
        }
        self.set_declaration(entry, variable.position);
        self.set_type(entry, variable.ty);
        if variable.name.is_empty() {
            self.set_flag(entry, gimli::DW_AT_artificial, true);
            self.lengths[id] = Some(entry);
        }
        if let Storage::Static(Some(symbol)) = variable.storage {
            self.set_flag(
                entry,
                gimli::DW_AT_external,
                self.unit.module.symbols[symbol].is_external_in_source(),
            );
            if let Some(location) = self.static_location(symbol) {
                self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
            }
        }
        entry
    }
}
