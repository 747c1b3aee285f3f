//! The statements of a table file, and the repetition of entries over the rows of tables.

use std::collections::BTreeMap;

use crate::Result;
use crate::entry::{Entry, evaluate, is_identifier_character};

/// Cells that mention cells more deeply than this are taken to form a cycle.
const MAX_CELL_DEPTH: usize = 16;

/// A line that starts in the first column, with the indented lines after it. It may be blank.
pub struct Statement<'a> {
    pub line: usize,
    head: &'a str,
    continuation: Vec<&'a str>,
}

pub fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut statements: Vec<Statement> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let content = line.trim();
        let continues = !content.is_empty() && line.starts_with(char::is_whitespace);
        match statements.last_mut() {
            _ if content.starts_with('#') => {}
            Some(last) if continues => last.continuation.push(content),
            _ => {
                statements.push(Statement { line: index + 1, head: content, continuation: vec![] })
            }
        }
    }
    statements
}

/// Cells by the name of their column.
type Row = BTreeMap<String, String>;

#[derive(Default)]
pub struct Expander {
    tables: BTreeMap<String, Vec<Row>>,
    /// The cells that every entry may mention.
    definitions: Row,
    needs: String,
    /// The combinations of rows of the `for` in force.
    repetition: Option<Vec<Row>>,
}

impl Expander {
    /// The first pass, by which any file may use the tables of any other.
    pub fn note_table(&mut self, statement: &Statement) -> Result<()> {
        match first_word(statement.head) {
            ("table", heading) => self.define_table(heading, &statement.continuation),
            ("let", definition) => self.define_cell(definition),
            _ => Ok(()),
        }
    }

    /// Carries out a statement, and gives the entries that it defines.
    pub fn run(&mut self, statement: &Statement) -> Result<Vec<Entry>> {
        let (keyword, rest) = first_word(statement.head);
        match keyword {
            "" | "needs" | "for" | "let" if !statement.continuation.is_empty() => {
                return Err("only a table or an entry continues on indented lines".into());
            }
            "" => self.repetition = None,
            "needs" => self.needs = rest.into(),
            "for" => self.repetition = Some(self.chosen_rows(rest)?),
            "table" | "let" => {}
            _ => return self.entries(statement),
        }
        Ok(Vec::new())
    }

    /// Only the tables outlast a file.
    pub fn end_file(&mut self) {
        self.needs.clear();
        self.repetition = None;
    }

    fn define_cell(&mut self, definition: &str) -> Result<()> {
        let (name, text) = definition.split_once('=').ok_or("expected `let name = text`")?;
        match self.definitions.insert(name.trim().into(), text.trim().into()) {
            Some(_) => Err(format!("`{}` is already defined", name.trim())),
            None => Ok(()),
        }
    }

    fn define_table(&mut self, heading: &str, lines: &[&str]) -> Result<()> {
        let (name, columns) = first_word(heading);
        let columns = cells(columns);
        let is_name = |text: &str| !text.is_empty() && text.chars().all(is_identifier_character);
        if let Some(column) = columns.iter().find(|column| !is_name(column)) {
            return Err(format!("`{column}` is not a name for a column of `{name}`"));
        }
        let row = |line: &&str| match cells(line) {
            cells if cells.len() == columns.len() => {
                Ok(columns.iter().cloned().zip(cells).collect())
            }
            cells => Err(format!(
                "`{name}` has {} columns, but the row `{line}` has {} cells",
                columns.len(),
                cells.len()
            )),
        };
        let rows: Vec<Row> = lines.iter().map(row).collect::<Result<_>>()?;
        match rows.first() {
            None => return Err(format!("`{name}` has no rows")),
            Some(row) if row.len() < columns.len() => {
                return Err(format!("two columns of `{name}` have the same name"));
            }
            Some(_) => {}
        }
        match self.tables.insert(name.into(), rows) {
            Some(_) => Err(format!("there is already a table `{name}`")),
            None => Ok(()),
        }
    }

    /// The rows of `tables unless left = right unless ...`.
    fn chosen_rows(&self, text: &str) -> Result<Vec<Row>> {
        let Some((others, exception)) = text.rsplit_once(" unless ") else {
            return self.combinations(text);
        };
        let (left, right) = exception.split_once(" = ").ok_or("expected `unless left = right`")?;
        let mut rows = Vec::new();
        for row in self.chosen_rows(others)? {
            if substitute(left, &row, 0)? != substitute(right, &row, 0)? {
                rows.push(row);
            }
        }
        Ok(rows)
    }

    fn combinations(&self, names: &str) -> Result<Vec<Row>> {
        let mut combined = vec![self.definitions.clone()];
        for name in names.split_whitespace() {
            let rows = self.tables.get(name).ok_or(format!("there is no table `{name}`"))?;
            if let Some(column) = rows[0].keys().find(|&column| combined[0].contains_key(column)) {
                return Err(format!("`{name}` and an earlier table both have a column `{column}`"));
            }
            let join = |left: &Row, right: &Row| left.clone().into_iter().chain(right.clone());
            combined = combined
                .iter()
                .flat_map(|left| rows.iter().map(move |right| join(left, right).collect()))
                .collect();
        }
        Ok(combined)
    }

    fn entries(&self, statement: &Statement) -> Result<Vec<Entry>> {
        let text = format!("{} {}", statement.head, statement.continuation.join(" "));
        let entry = |row: &Row| {
            let text = spell_out_lists(&substitute(&text, row, 0)?)?;
            Entry::parse(&text, &substitute(&self.needs, row, 0)?)
                .map_err(|message| format!("{message}\n  in: {text}"))
        };
        let once = std::slice::from_ref(&self.definitions);
        self.repetition.as_deref().unwrap_or(once).iter().map(entry).collect()
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

fn cells(line: &str) -> Vec<String> {
    line.split('|').map(|cell| cell.trim().into()).collect()
}

fn substitute(text: &str, row: &Row, depth: usize) -> Result<String> {
    if depth > MAX_CELL_DEPTH {
        return Err(format!("the cell `{text}` mentions itself"));
    }
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, mention)) = rest.split_once('$') {
        let (column, after) = split_mention(mention, row)?;
        let column = substitute(column, row, depth + 1)?;
        let cell = row.get(&column).ok_or(format!("no table in force has a column `{column}`"))?;
        result += before;
        result += &substitute(cell, row, depth + 1)?;
        rest = after;
    }
    Ok(result + rest)
}

/// Splits what follows a `$` into a column's name and the rest. An underscore may end the name.
fn split_mention<'a>(text: &'a str, row: &Row) -> Result<(&'a str, &'a str)> {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}').ok_or("`${` lacks its `}`".into());
    }
    let end = text.find(|character| !is_identifier_character(character)).unwrap_or(text.len());
    let shorter = text[..end].rmatch_indices('_').map(|(index, _)| index);
    let column_end = [end].into_iter().chain(shorter).find(|&end| row.contains_key(&text[..end]));
    Ok(text.split_at(column_end.unwrap_or(end)))
}

/// Replaces each `` `first..last: item` `` with the items, in which `#` counts up or down.
fn spell_out_lists(text: &str) -> Result<String> {
    const SHAPE: &str = "expected `first..last: item` between backquotes";
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, list)) = rest.split_once('`') {
        let (list, after) = list.split_once('`').ok_or(SHAPE)?;
        let (range, item) = list.split_once(':').ok_or(SHAPE)?;
        let (first, last) = range.split_once("..").ok_or(SHAPE)?;
        let (first, last) = evaluate(first).zip(evaluate(last)).ok_or(SHAPE)?;
        let numbers = (0..=(last - first).abs()).map(|step| first + step * (last - first).signum());
        let items: Vec<_> =
            numbers.map(|number| item.trim().replace('#', &number.to_string())).collect();
        result += before;
        result += &items.join(", ");
        rest = after;
    }
    Ok(result + rest)
}
