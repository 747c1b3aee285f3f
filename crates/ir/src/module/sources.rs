//! The places in source files that a module's nodes and symbols refer to.

use cranelift_entity::PrimaryMap;

use crate::{FileId, Position};

/// Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: PrimaryMap<FileId, String>,
    positions: PrimaryMap<Position, LineColumn>,
}

impl Sources {
    pub fn add_file(&mut self, name: impl Into<String>) -> FileId {
        self.files.push(name.into())
    }

    pub fn add_position(&mut self, file: FileId, line: u32, column: u32) -> Position {
        let place = LineColumn { file, line, column };
        match self.positions.last() {
            Some((position, &last)) if last == place => position,
            _ => self.positions.push(place),
        }
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = (FileId, &str)> {
        self.files.iter().map(|(file, name)| (file, name.as_str()))
    }

    pub fn file_name(&self, file: FileId) -> &str {
        &self.files[file]
    }

    pub fn line_column(&self, position: Position) -> LineColumn {
        self.positions[position]
    }

    /// `file:line:column`.
    pub fn describe(&self, position: Position) -> String {
        let LineColumn { file, line, column } = self.positions[position];
        format!("{}:{line}:{column}", self.files[file])
    }
}
