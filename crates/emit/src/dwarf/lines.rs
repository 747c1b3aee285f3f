//! The table of lines: one sequence for each function.

use gimli::LineEncoding;
use gimli::write::{LineProgram, LineString};
use keel_compiled::debug::Row;
use keel_ir::{FileId, Symbol};

use super::Writer;

impl Writer<'_, '_> {
    pub(super) fn begin_lines(&mut self, directory: &[u8], name: &[u8]) {
        let (folder, name) = self.split_absolute(name);
        let (directory, encoding) =
            (self.line_string(directory.into()), self.dwarf.unit.encoding());
        self.dwarf.unit.line_program =
            LineProgram::new(encoding, LineEncoding::default(), directory, folder, name, None);
    }

    /// A sanitizer's report puts a folder before each name, so an absolute one must bring its own.
    fn split_absolute(&mut self, path: &[u8]) -> (Option<LineString>, LineString) {
        let last_slash = path.iter().rposition(|&byte| byte == b'/');
        match last_slash.filter(|&last| path[0] == b'/' && last + 1 < path.len()) {
            Some(last) => {
                let folder = self.line_string(path[..last.max(1)].into());
                (Some(folder), self.line_string(path[last + 1..].into()))
            }
            None => (None, self.line_string(path.into())),
        }
    }

    fn line_string(&mut self, text: Vec<u8>) -> LineString {
        LineString::new(text, self.dwarf.unit.encoding(), &mut self.dwarf.line_strings)
    }

    pub(super) fn file(&mut self, file: FileId) -> gimli::write::FileId {
        if let Some(known) = self.files[file] {
            return known;
        }
        let path =
            self.parts.path(file, self.unit.module.sources.file_name(file).as_ref(), self.part);
        let (folder, name) = self.split_absolute(&path);
        let program = &mut self.dwarf.unit.line_program;
        let folder = folder.map_or(program.default_directory(), |it| program.add_directory(it));
        *self.files[file].insert(program.add_file(name, folder, None))
    }

    pub(super) fn add_lines(&mut self, function: Symbol, rows: &[Row]) {
        let has_place = |rows: &[Row]| rows.iter().any(|row| row.location.position.is_some());
        let Some((end, rows)) = rows.split_last().filter(|(_, rows)| has_place(rows)) else {
            return;
        };
        let start = self.row_address(function, &rows[0]);
        self.dwarf.unit.line_program.begin_sequence(Some(start));
        let sources = &self.unit.module.sources;
        let place_of = |row: &Row| row.location.position.map(|it| sources.line_column(it));
        let heading = place_of(&rows[0]);
        let first_of_body =
            rows.iter().find(|row| row.begins_statement && place_of(row) != heading);
        let first_of_body = first_of_body.map(|row| row.number);
        let mut previous = None;
        for row in rows {
            let Some(place) = place_of(row) else { continue };
            // A second entry for the heading would end the prologue before the parameters are stored.
            if previous.replace(place) == Some(place)
                && (!row.begins_statement || Some(place) == heading)
            {
                continue;
            }
            let (file, offset) = (self.file(place.file), self.advance_to(function, row));
            let entry = self.dwarf.unit.line_program.row();
            (entry.file, entry.line, entry.column) = (file, place.line.into(), place.column.into());
            (entry.address_offset, entry.is_statement) = (offset, row.begins_statement);
            entry.prologue_end = first_of_body == Some(row.number);
            self.dwarf.unit.line_program.generate_row();
        }
        let offset = self.advance_to(function, end);
        self.dwarf.unit.line_program.end_sequence(offset);
    }

    /// The row's distance from the address that was last set.
    fn advance_to(&mut self, function: Symbol, row: &Row) -> u64 {
        if !self.is_text(function) {
            return row.offset.into();
        }
        let address = self.row_address(function, row);
        self.dwarf.unit.line_program.set_address(address);
        0
    }
}
