//! The places in source files that a module's nodes and symbols refer to.

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use serde::{Deserialize, Serialize};

use crate::link::{Shift, SourceShifts};
use crate::{FileId, Name, Position, Scope};

/// Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineColumn {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    files: PrimaryMap<FileId, String>,
    positions: PrimaryMap<Position, (LineColumn, PackedOption<Scope>)>,
    names: PrimaryMap<Name, (String, u32)>,
}

impl Sources {
    pub fn add_file(&mut self, name: impl Into<String>) -> FileId {
        self.files.push(name.into())
    }

    pub fn add_position(&mut self, file: FileId, line: u32, column: u32) -> Position {
        self.add_position_in(LineColumn { file, line, column }, None)
    }

    /// A position that a debugger is to see inside a scope.
    pub fn add_position_in(&mut self, place: LineColumn, scope: Option<Scope>) -> Position {
        let place = (place, scope.into());
        match self.positions.last() {
            Some((position, &last)) if last == place => position,
            _ => self.positions.push(place),
        }
    }

    /// Adds all of another module's, whose scopes come after `scopes` others.
    pub(crate) fn append(&mut self, other: Sources, scopes: Shift) -> SourceShifts {
        let shifts = SourceShifts {
            files: Shift::past(&self.files),
            positions: Shift::past(&self.positions),
            names: Shift::past(&self.names),
        };
        other.files.into_iter().for_each(|(_, file)| _ = self.files.push(file));
        other.names.into_iter().for_each(|(_, name)| _ = self.names.push(name));
        for (_, (mut place, mut scope)) in other.positions {
            shifts.files.apply(&mut place.file);
            scopes.apply_packed(&mut scope);
            self.positions.push((place, scope));
        }
        shifts
    }

    /// The same place, as a position that nothing else has or will get.
    #[doc(hidden)]
    pub fn set_apart(&mut self, position: Position) -> Position {
        let place = self.positions[position];
        let own = self.positions.push(place);
        // The last position is the one that may be handed out again.
        self.positions.push(place);
        own
    }

    /// For [`FunctionBuilder::name_slot`](crate::FunctionBuilder::name_slot). The line is zero if it is not known.
    pub fn add_name(&mut self, name: impl Into<String>, line: u32) -> Name {
        self.names.push((name.into(), line))
    }

    pub fn name(&self, name: Name) -> (&str, u32) {
        let (text, line) = &self.names[name];
        (text, *line)
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = (FileId, &str)> {
        self.files.iter().map(|(file, name)| (file, name.as_str()))
    }

    pub fn file_name(&self, file: FileId) -> &str {
        &self.files[file]
    }

    pub fn line_column(&self, position: Position) -> LineColumn {
        self.positions[position].0
    }

    pub fn scope(&self, position: Position) -> Option<Scope> {
        self.positions[position].1.expand()
    }

    /// `file:line:column`.
    pub fn describe(&self, position: Position) -> String {
        let LineColumn { file, line, column } = self.line_column(position);
        format!("{}:{line}:{column}", self.files[file])
    }
}
