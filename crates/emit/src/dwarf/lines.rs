//! The table of lines: one sequence for each function.

use gimli::LineEncoding;
use gimli::write::{LineProgram, LineString};
use keel_compiled::debug::Row;
use keel_ir::{FileId, Symbol};

use super::Writer;

impl Writer<'_, '_> {
    pub(super) fn begin_lines(&mut self, directory: &[u8], name: &[u8]) {
        let [directory, name] = [directory, name].map(|text| self.line_string(text.into()));
        let encoding = self.dwarf.unit.encoding();
        self.dwarf.unit.line_program =
            LineProgram::new(encoding, LineEncoding::default(), directory, None, name, None);
    }

    fn line_string(&mut self, text: Vec<u8>) -> LineString {
        LineString::new(text, self.dwarf.unit.encoding(), &mut self.dwarf.line_strings)
    }

    pub(super) fn file(&mut self, file: FileId) -> gimli::write::FileId {
        if let Some(known) = self.files[file] {
            return known;
        }
        let name = self.line_string(self.path(self.unit.module.sources.file_name(file).as_ref()));
        let program = &mut self.dwarf.unit.line_program;
        *self.files[file].insert(program.add_file(name, program.default_directory(), None))
    }

    pub(super) fn add_lines(&mut self, function: Symbol, rows: &[Row]) {
        let Some((end, rows)) = rows.split_last().filter(|(_, rows)| !rows.is_empty()) else {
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
