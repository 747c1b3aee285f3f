//! The manual page of `keelcc`, from the tables of options.

use roff::{Inline, Roff, bold, italic, roman};

use super::row::Row;
use super::{Group, long_forms, others, table};
use crate::cc::NAME;

const DESCRIPTION: &[&str] = &[
    "keelcc preprocesses, compiles, assembles and links C, with the command line and the defaults of gcc 12 on Debian: \
     -O0, -std=gnu17, -fno-common and position-independent executables. It links with the system's ld, C library and libgcc.",
    "Each option is implemented, accepted without effect, or refused. One that would change a program's meaning, ABI or \
     hardening is never ignored. An -f or -m option without an argument also has a form that begins with -fno- or -mno-.",
];

const INPUTS: &[(&str, &str)] = &[
    (".c, .i, -", "C; preprocessed C; C on standard input"),
    (".h", "A header, which is checked"),
    (".s, .S", "Assembly, for the system's as; .S is preprocessed first"),
    (".kir", "Keel's IR"),
    (".cc, .cpp and their kin", "C++, for which the whole command is handed to g++"),
    ("@<FILE>", "More arguments"),
    ("Any other", "An input of the linker"),
];

const ENVIRONMENT: &[(&str, &str)] = &[
    ("CPATH, C_INCLUDE_PATH", "Folders of headers, as with -I and -isystem"),
    ("LIBRARY_PATH", "Folders of libraries, unless the target is another machine"),
    ("DEPENDENCIES_OUTPUT, SUNPRO_DEPENDENCIES", "A file that the rule for make is added to"),
    ("SOURCE_DATE_EPOCH", "The time that __DATE__ and __TIME__ give"),
    ("NO_COLOR", "Messages are not coloured unless an option asks for it"),
];

pub fn render() -> String {
    let mut page = Roff::new();
    page.control("TH", [&NAME.to_uppercase(), "1", "", crate::PRODUCT]);
    page.control("nh", []).control("ad", ["l"]);
    page.control("SH", ["NAME"])
        .text([roman(format!("{NAME} - a C compiler that stands in for gcc"))]);
    page.control("SH", ["SYNOPSIS"]).text([
        bold(NAME),
        roman(" ["),
        italic("options"),
        roman("] "),
        italic("file"),
        roman("..."),
    ]);
    page.control("SH", ["DESCRIPTION"]);
    DESCRIPTION.iter().for_each(|&paragraph| _ = page.control("PP", []).text([roman(paragraph)]));
    add_list(&mut page, "INPUTS", INPUTS);
    page.control("SH", ["OPTIONS"]);
    add_groups(&mut page, table::GROUPS);
    page.control("SS", ["Long forms"]);
    add_item(&mut page, long_forms::names(), "The short options that gcc has for them");
    page.control("SH", ["OTHER OPTIONS OF GCC"]);
    add_groups(&mut page, others::GROUPS);
    add_list(&mut page, "ENVIRONMENT", ENVIRONMENT);
    page.control("SH", ["EXIT STATUS"])
        .text([roman("0, or 1 after any error. An output file appears whole or not at all.")]);
    page.control("SH", ["SEE ALSO"]).text([
        bold("keel"),
        roman("(1), "),
        bold("gcov"),
        roman("(1), "),
        bold("ld"),
        roman("(1)"),
    ]);
    page.render()
}

fn add_list(page: &mut Roff, title: &str, items: &[(&str, &str)]) {
    page.control("SH", [title]);
    items.iter().for_each(|(names, note)| add_item(page, names.split(", "), note));
}

fn add_groups(page: &mut Roff, groups: &[Group]) {
    for &(title, rows) in groups {
        page.control("SS", [title]);
        rows.iter().for_each(|row| add_item(page, row.spellings(), &note_of(row)));
    }
}

fn note_of(row: &Row) -> String {
    match row.only_for {
        [] => row.help.to_owned(),
        targets => format!("{} ({})", row.help, targets.join(", ")),
    }
}

fn add_item<'a>(page: &mut Roff, names: impl Iterator<Item = &'a str>, note: &str) {
    let heading = names.flat_map(|name| [roman(", ")].into_iter().chain(styled(name))).skip(1);
    page.control("TP", []).text(heading.collect::<Vec<_>>()).text([roman(note)]);
}

/// What stands in angle brackets is an argument.
fn styled(spelling: &str) -> impl Iterator<Item = Inline> {
    let parts = spelling.split(['<', '>']).enumerate().filter(|(_, part)| !part.is_empty());
    parts.map(|(index, part)| if index % 2 == 0 { bold(part) } else { italic(part) })
}
